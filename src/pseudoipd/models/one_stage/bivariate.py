"""The bivariate random-effects model for two arms with known variances, by REML."""

from dataclasses import dataclass

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.models.one_stage.blocks import ARM_WEIGHTS, Blocks
from pseudoipd.models.one_stage.likelihood import Likelihood
from pseudoipd.models.one_stage.search import best_of, maximise
from pseudoipd.models.one_stage.starts import placed, spreads


@dataclass(frozen=True)
class Bivariate:
    """Fits in the order (difference, average): `mean` (B, 2), its `covariance` and `between` (B, 2, 2)."""

    mean: Array
    covariance: Array
    between: Array
    loglik: Array
    converged: Mask


@np.errstate(all="ignore")
def fit_bivariate(y: Array, v: Array, start: Array | None = None) -> Bivariate:
    """Fit to arm estimates and variances (B, K, 2). `start`, an earlier `between`, replaces the usual starts."""
    batch, k, _ = y.shape
    data = np.zeros((2, 3, batch, k))
    data[0, 0] = data[1, 1] = 1
    data[:, 2] = np.einsum("as,bka->sbk", ARM_WEIGHTS, y)
    within = np.einsum("as,at,bka->stbk", ARM_WEIGHTS, ARM_WEIGHTS, v)[None]
    nothing = np.zeros((1, batch, k))
    blocks = Blocks(data, within, nothing, nothing, (0, 1), diagonal=False, restricted=True, known=True)
    if start is None:
        optimum = maximise(blocks)
    else:
        sd = spreads(blocks)[0]
        values, vectors = np.linalg.eigh(np.nan_to_num(start / (sd[:, None] * sd[:, :, None])))
        optimum = best_of(blocks, placed(blocks, sd, vectors * np.sqrt(np.abs(values))[:, None]))
    fit = Likelihood(blocks, optimum.point)
    loglik = -(fit.value + (2 * k - 2) * np.log(2 * np.pi)) / 2
    covariance = fit.covariance.transpose(2, 0, 1)
    return Bivariate(fit.coefficients.T, covariance, optimum.point.between, loglik, optimum.converged)
