"""Let each trial choose which arm's residual variance absorbs its misfit.

With a variance per arm, a trial whose two slopes disagree has two maxima: either arm can be the noisy one.
K trials then have up to 2^K, which no set of starts can cover. But once the shared parameters are held, trials
are independent, so each can be searched by itself.
"""

from dataclasses import replace

import numpy as np

from pseudoipd.arrays import Mask
from pseudoipd.models.linalg import inverse_factor, times
from pseudoipd.models.one_stage.blocks import Blocks
from pseudoipd.models.one_stage.fixed_point import residual_parts
from pseudoipd.models.one_stage.likelihood import Likelihood, Variances

_UPDATES = 6
NOISY = 8  # the log of a residual variance that is far above its first guess
_GUESSES = NOISY * np.eye(2, 3, 1)[:, :, None, None]  # neither arm noisy, or either one


@np.errstate(all="ignore")
def better_modes(blocks: Blocks, point: Variances) -> tuple[Variances, Mask]:
    """The point with each trial at its best mode, and the members in which any trial moved."""
    fit, rows = Likelihood(blocks, point), len(blocks.data)
    design = blocks.data[:, :-1]
    columns = (blocks.data[:, -1] - np.einsum("ipbk,pb->ibk", design, fit.coefficients))[:, None]
    if blocks.restricted:
        # The tangent to log|X'V⁻¹X|, which lies above it: what gains here gains in the real objective.
        columns = np.concatenate([columns, np.einsum("pqb,iqbk->ipbk", fit.factor, design)], 1)
    between = point.between.transpose(1, 2, 0)[:, :, None, :, None]
    dof, rss = blocks.dof[:, None], blocks.rss[:, None]

    log_scale = np.concatenate([point.log_scale[:, None], _GUESSES + np.zeros(dof.shape)], 1)
    for update in range(_UPDATES + 1):
        scale = np.exp(log_scale)
        within = blocks.within[:, :, :, None] * scale[:, None, None]
        whitener, log_det = inverse_factor(within.sum(0) + between)
        whitened = times(whitener[:rows, :rows], columns[:, :, None])
        if update == _UPDATES:
            break
        squares, share = residual_parts(whitener, within, whitened)
        log_scale[:, 1:] = np.log((rss + scale * squares) / (dof + share))[:, 1:]

    value = log_det + (whitened**2).sum((0, 1)) + (dof * log_scale + rss * np.expm1(-log_scale)).sum(0)
    value[0] -= 1e-3
    best = np.where(np.isnan(value), np.inf, value).argmin(0)
    chosen = np.take_along_axis(log_scale, best[None, None], 1)[:, 0]
    return replace(point, log_scale=chosen), best.any(-1)
