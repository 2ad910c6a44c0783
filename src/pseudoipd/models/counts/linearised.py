"""The models that treat each arm's logit as normal: the bivariate two-step, and penalised quasi-likelihood.

PQL fits a linear mixed model by REML to working data, moves the logits to that model's predictions, and
repeats until they stand still. The dispersion is fixed at 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.models.counts.solution import Solution, slope_only
from pseudoipd.models.counts.tables import (
    NO_INFORMATION,
    arm_logits,
    trial_contrasts,
    working_contrasts,
    working_data,
)
from pseudoipd.models.one_stage.bivariate import fit_bivariate
from pseudoipd.models.two_stage.heterogeneity import estimate_tau2
from pseudoipd.models.two_stage.regression import Observations

_TOLERANCE = 1e-6
_MAX_CYCLES = 200
_CODING = np.array([[-0.5, 1], [0.5, 1]])  # (control, treatment) by (slope, intercept)


class _Working(NamedTuple):
    """One linear fit: its `mean` (B, 2) as (slope, intercept), and the `logits` that it predicts."""

    mean: Array
    se: Array
    between: Array
    logits: Array
    converged: Mask


def _random_intercepts(y: Array, v: Array, start: Array | None) -> _Working:
    fit = fit_bivariate(y, v, start)
    shared = (_CODING @ fit.between @ _CODING.T)[:, None]
    total, cross = v + shared[..., [0, 1], [0, 1]], shared[..., 0, 1:]
    residual = y - (fit.mean @ _CODING.T)[:, None]
    pull = (total[..., ::-1] * residual - cross * residual[..., ::-1]) / (
        total.prod(-1)[..., None] - cross**2
    )
    return _Working(fit.mean, np.sqrt(fit.covariance[:, 0, 0]), fit.between, y - v * pull, fit.converged)


def _own_intercepts(y: Array, v: Array, start: Array | None) -> _Working:
    # A trial's own intercept absorbs the average of its arms, which leaves a pool of their differences.
    difference, within = y[..., 1] - y[..., 0], v.sum(axis=-1)
    tau2 = estimate_tau2(Observations(difference, within))
    weight = 1 / (within + tau2[:, None])
    effect = np.vecdot(weight, difference) / weight.sum(axis=-1)
    pull = (weight * (difference - effect[:, None]))[..., None] * [-1, 1]
    mean = np.column_stack([effect, np.full_like(effect, np.nan)])
    return _Working(mean, weight.sum(axis=-1) ** -0.5, slope_only(tau2), y - v * pull, np.isfinite(effect))


def _pql(events: Array, n: Array, linear: Callable[[Array, Array, Array | None], _Working]) -> Solution:
    logits = arm_logits(events, n)[0]
    fit = linear(*working_data(events, n, logits), None)
    cycles, settled = np.ones(len(n), dtype=int), np.zeros(len(n), dtype=bool)
    last_gap, last_target = np.zeros_like(logits), fit.logits.copy()
    for _ in range(_MAX_CYCLES):
        gap = np.where(n > 0, fit.logits - logits, 0)
        size = np.abs(gap).max(axis=(1, 2))
        settled = size < _TOLERANCE
        rows = np.flatnonzero(size >= _TOLERANCE)
        if not rows.size:
            break
        # Plain cycles can crawl or swing. A secant step through the last two (Anderson's) cures both.
        change = gap - last_gap
        mix = (gap * change).sum(axis=(1, 2)) / (change**2).sum(axis=(1, 2))
        mix = np.where((size < 0.3) & (mix < 0.9), np.maximum(mix, -10), 0)[:, None, None]
        step = fit.logits - mix * (fit.logits - last_target) - logits
        last_gap, last_target = gap, fit.logits.copy()
        logits[rows] += np.clip(step[rows], -2, 2)
        update = linear(*working_data(events[rows], n[rows], logits[rows]), fit.between[rows])
        for old, new in zip(fit, update, strict=True):
            old[rows] = new
        cycles[rows] += 1
    return Solution(
        fit.mean[:, 0],
        fit.se,
        *working_contrasts(events, n, logits),
        settled & fit.converged,
        fit.between,
        intercept=fit.mean[:, 1] if linear is _random_intercepts else None,
        iterations=cycles,
    )


def pql_random(events: Array, n: Array) -> Solution:
    """A random intercept and a random slope, by PQL."""
    return _pql(events, n, _random_intercepts)


def pql_stratified(events: Array, n: Array) -> Solution:
    """One intercept per trial and a random slope, by PQL."""
    return _pql(events, n, _own_intercepts)


def bivariate(events: Array, n: Array) -> Solution:
    """Pool each trial's observed intercept and slope together, with their within-trial covariance."""
    logits, variances = arm_logits(events, n)
    fit = fit_bivariate(logits, np.where(n > 0, variances, NO_INFORMATION))
    k = (n[..., 0] > 0).sum(axis=1)
    # metafor's convention adds log|X'X|/2 = log K. An absent trial's constant density is taken back out.
    loglik = fit.loglik + np.log(k) + (n.shape[1] - k) * np.log(2 * np.pi * NO_INFORMATION)
    return Solution(
        fit.mean[:, 0],
        np.sqrt(fit.covariance[:, 0, 0]),
        *trial_contrasts(events, n),
        fit.converged,
        fit.between,
        intercept=fit.mean[:, 1],
        loglik=loglik,
    )
