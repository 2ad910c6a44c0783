"""The profile-likelihood interval for tau2 in a logistic model, for a batch of reviews.

The likelihood is restricted as REML's is, by Cox and Reid's adjustment for the estimated effect.
"""

import hashlib
from dataclasses import replace

import numpy as np
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.memory import Memory
from pseudoipd.models.counts.likelihood import Design, maximise, with_tau
from pseudoipd.models.counts.logistic import starts_for
from pseudoipd.models.counts.tables import trial_contrasts

# Log odds ratios that vary more than this are as good as unbounded, and quadrature fails on them.
_LARGEST_TAU = 10.0
_COARSE, _FINER, _PLOTTED = np.linspace(0, 1, 7), (np.arange(4) + 0.4) / 4, np.linspace(0, 1, 801)
_NODES, _TOLERANCE = 5, 1e-3
_FOUND = Memory()


def deviance_at(design: Design, events: Array, n: Array, tau: Array) -> Array:
    """-2 restricted log likelihood, up to a constant, with tau held at each of its values (G, B)."""
    start = starts_for(design, events, n, np.array([[0.7, 0.8]]))
    members = np.tile(np.arange(len(n)), len(tau))
    start = type(start)(*(part[members] for part in start))
    start = start._replace(shared=with_tau(design, start.shared, tau.reshape(-1, 1)))
    held, events, n = replace(design, held=True), events[members], n[members]
    # Laplace's approximation gets close, at a fraction of the cost.
    near = maximise(held, start, events, n, 1, 30 * _TOLERANCE).point
    top = maximise(held, near, events, n, _NODES, _TOLERANCE)
    return (-2 * top.loglik - np.log(top.covariance[:, 0, 0])).reshape(tau.shape)


def profile_limits(design: Design, events: Array, n: Array, level: float) -> Array:
    """(B, 2). Several methods of fitting share one model, and so one interval."""
    counts = hashlib.sha256(np.array([events, n]).tobytes()).digest()
    return _FOUND.recall((design.tau_axes, n.shape, counts, level), lambda: _limits(design, events, n, level))


@np.errstate(all="ignore")
def _limits(design: Design, events: Array, n: Array, level: float) -> Array:
    """The deviance is smooth in u = asinh(tau / unit), so it is found at a dozen points and interpolated."""
    limit = special.chdtri(1, 1 - level)
    unit = np.sqrt(trial_contrasts(events, n)[1].min(axis=1))
    farthest = np.arcsinh(_LARGEST_TAU / unit)

    def at(u: Array) -> Array:
        return deviance_at(design, events, n, unit * np.sinh(np.maximum(u, 0.01)))

    coarse = _COARSE[:, None] * farthest
    first = at(coarse)
    inside = first <= first.min(axis=0) + limit
    low = np.maximum(np.where(inside, coarse, np.inf).min(axis=0) - coarse[1], 0)
    high = np.minimum(np.where(inside, coarse, 0).max(axis=0) + coarse[1], farthest)
    points, deviance, further = coarse, first, low + (high - low) * _FINER[:, None]
    # The second round is at the limits that the first has found.
    for _ in range(2):
        points, deviance = np.vstack([points, further]), np.vstack([deviance, at(further)])
        ends = np.array(
            [_crossings(*one, limit) for one in zip(points.T, deviance.T, low, high, strict=True)]
        )
        further = np.nan_to_num(ends.T)
    return np.where(ends >= farthest[:, None] * (1 - 1e-9), np.inf, (unit[:, None] * np.sinh(ends)) ** 2)


def _crossings(u: Array, deviance: Array, low: float, high: float, limit: float) -> tuple[float, float]:
    """The least and greatest u, from `low` to `high`, at which the deviance is within `limit` of its lowest."""
    from scipy.interpolate import CubicSpline

    known = np.isfinite(deviance)
    # Points that nearly coincide would turn the optimiser's noise into slopes.
    _, first = np.unique(u[known].round(2), return_index=True)
    if len(first) < 2:
        return np.nan, np.nan
    fine = low + (high - low) * _PLOTTED
    curve = CubicSpline(u[known][first], deviance[known][first])(fine)
    inside = fine[curve <= curve.min() + limit]
    return inside[0], inside[-1]
