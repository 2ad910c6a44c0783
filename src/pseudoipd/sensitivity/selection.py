"""The step selection model of Hedges (1992) and Vevea and Hedges (1995), by maximum likelihood.

A trial's effect is y ~ N(mu, s²), with s² = v + tau2. It is published with relative probability w_j when its
one-sided p lies in the j-th interval, and w_1 = 1. With P_j the chance of that interval,

    -log L = Σ [log s + (y - mu)² / 2s² - log w(y) + log Σ_j w_j P_j]
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from pseudoipd.arrays import Array
from pseudoipd.errors import DataError, SettingsError
from pseudoipd.models.fit import Estimate, Fit, estimate_of
from pseudoipd.models.intervals import wald
from pseudoipd.models.two_stage.pooling import pool
from pseudoipd.notes import Note

_WIDEST_LOG_WEIGHT = 12
_STEP = 1e-5


@dataclass(frozen=True, kw_only=True)
class Selection(Estimate):
    """The pooled effect if publication `favours` significantly "lower" or "higher" effects.

    `weights` are the chances of publication beyond each of the `steps`, relative to that of the smallest p values,
    and `counts` the trials in each interval. `selection_p` is the likelihood-ratio test that all are 1.
    """

    tau2: float
    favours: Literal["lower", "higher"]
    steps: tuple[float, ...]
    weights: tuple[float, ...]
    counts: tuple[int, ...]
    selection_p: float


class _Likelihood:
    """Of (mu, tau2, log w_2, ...), for effects whose favoured side is the positive one."""

    def __init__(self, y: Array, v: Array, steps: Array) -> None:
        self.y, self.v = y, v
        self.cuts = -ndtri(steps)[:, None] * np.sqrt(v)
        self.counts = np.bincount((y < self.cuts).sum(axis=0), minlength=len(steps) + 1)

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        """The negative log-likelihood and its gradient."""
        mu, tau2, log_weights = parameters[0], parameters[1], parameters[2:]
        weights, variance = np.exp(np.append(0, log_weights)), self.v + tau2
        sd, residual = np.sqrt(variance), self.y - mu
        z = (self.cuts - mu) / sd
        chances = np.vstack([ndtr(-z[0]), -np.diff(ndtr(z), axis=0, append=0)])
        published = weights @ chances
        slopes = np.diff(weights)[:, None] * np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * published)
        value = np.sum(np.log(sd * published) + residual**2 / (2 * variance)) - self.counts[1:] @ log_weights
        by_mu = -np.sum(residual / variance + slopes.sum(axis=0) / sd)
        by_tau2 = np.sum((1 - residual**2 / variance - (slopes * z).sum(axis=0)) / (2 * variance))
        by_weights = weights[1:] * (chances[1:] / published).sum(axis=1) - self.counts[1:]
        return float(value), np.array([by_mu, by_tau2, *by_weights])

    def variance_of_mu(self, parameters: Array) -> float:
        """From the observed information. Where that is not positive, as it can be at a tau2 of 0, tau2 is held."""
        moves = _STEP * np.eye(len(parameters))
        information = np.array([self(parameters + move)[1] - self(parameters - move)[1] for move in moves])
        if np.linalg.eigvalsh(information)[0] <= 0:
            information = np.delete(np.delete(information, 1, axis=0), 1, axis=1)
        return float(np.linalg.pinv(information)[0, 0] * 2 * _STEP)


def selection_model(fit: Fit, steps: Sequence[float] = (0.025,)) -> Selection:
    """Pool a fit's trials, letting the chance of publication change at these one-sided p values.

    Publication is taken to favour results in the direction of the fit's estimate. The interval is Wald's.
    """
    from scipy.optimize import minimize

    cuts = np.unique(np.asarray(steps, float))
    if not len(cuts) or not ((cuts > 0) & (cuts < 1)).all():
        raise SettingsError(Note("Each step must be a one-sided p value between 0 and 1.", code="steps"))
    own = fit.contributions
    # In units of a typical standard error, so that the search's tolerances suit any scale.
    unit = np.sqrt(np.median(own.variance)) * (-1 if fit.estimate < 0 else 1)
    likelihood = _Likelihood(own.estimate / unit, own.variance / unit**2, cuts)
    if not likelihood.counts.all() or fit.k < len(cuts) + 3:
        message = (
            "A selection model needs several trials, and some on each side of every step in the p value."
        )
        raise DataError(Note(message, code="too_few_trials", facts={"counts": likelihood.counts.tolist()}))

    plain = pool(likelihood.y[None], likelihood.v[None], tau2_method="ML", test="z")
    start = np.array([plain.effect.estimate[0], plain.tau2[0], *np.zeros(len(cuts))])
    bounds = [(None, None), (0, None), *[(-_WIDEST_LOG_WEIGHT, _WIDEST_LOG_WEIGHT)] * len(cuts)]
    found = minimize(
        likelihood, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-14, "gtol": 1e-7}
    )
    mu, tau2, log_weights = found.x[0], found.x[1], found.x[2:]
    variance = likelihood.variance_of_mu(found.x)
    if (
        not variance > 0
        or np.abs(log_weights).max() >= _WIDEST_LOG_WEIGHT
        or abs(found.jac[0]) * variance**0.5 > 1e-3
    ):
        raise DataError(Note("These trials do not identify a selection model.", code="not_converged"))
    return Selection(
        **vars(estimate_of(wald(np.array([mu * unit]), np.sqrt([variance * unit**2]), np.inf, fit.level))),
        tau2=float(tau2 * unit**2),
        favours="lower" if unit < 0 else "higher",
        steps=tuple(cuts.tolist()),
        weights=tuple(np.exp(log_weights).tolist()),
        counts=tuple(likelihood.counts.tolist()),
        selection_p=float(chdtrc(len(cuts), max(2 * (likelihood(start)[0] - found.fun), 0))),
    )
