"""The profile-likelihood interval for the treatment effect's between-trial variance."""

import numpy as np
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.models.one_stage.search import best_of
from pseudoipd.models.one_stage.solution import Solution
from pseudoipd.models.one_stage.starts import placed, spreads

_HOPELESS = 10  # times the limit, in the expected rise
_CLOSE, _MAX_STEPS = 1e-4, 40


def profile(solution: Solution, tau: Array) -> Array:
    """The rise in -2 log-likelihood when a single fit's treatment SD is held at each value of `tau`."""
    blocks, point = solution.model.blocks, solution.optimum.point
    sd = spreads(blocks)[0]
    size = sd.shape[1]
    factor = (point.axes @ point.root)[0, list(blocks.random)] / sd.T
    guesses = [np.linalg.cholesky(factor @ factor.T + 1e-6 * np.eye(size))]
    guesses += [np.eye(size), 0.1 * np.eye(size)] if size > 1 else []
    root = np.repeat(guesses, tau.size, axis=0)
    root[:, 0, 0] = np.tile(tau.ravel() / sd[0, 0], len(guesses))
    start = placed(blocks, np.repeat(sd, len(root), axis=0), root)
    start.log_scale[:, : tau.size] = point.log_scale
    held = best_of(blocks.take(np.zeros(tau.size, dtype=int)), start, pinned=1)
    return held.value.reshape(tau.shape) - solution.fit.value[0]


def _hopeful(solution: Solution, grid: Array, limit: float) -> Array:
    """The part of the grid in which the limits can be expected, with a point beyond it on each side."""
    within = solution.within[0, 0]
    ratio = (within + solution.tau2[0]) / (within + grid[:, None] ** 2)
    near = np.flatnonzero((ratio - 1 - np.log(ratio)).sum(-1) < _HOPELESS * limit)
    return grid[max(near[0] - 1, 0) : near[-1] + 2]


def _crossings(solution: Solution, tau: Array, rise: Array, limit: float) -> Array:
    """Where the profile meets the limit, within brackets (2, n). Secant steps on its root, which is nearly straight."""
    low, high = tau
    miss = np.sqrt(np.maximum(rise, 0)) - np.sqrt(limit)
    rising = miss[1] > 0
    for _ in range(_MAX_STEPS):
        with np.errstate(all="ignore"):
            secant = tau[1] - miss[1] * (tau[1] - tau[0]) / (miss[1] - miss[0])
        arrived = np.abs(miss[1]) < _CLOSE
        step = np.where(
            (low <= secant) & (secant <= high), secant, np.where(arrived, tau[1], (low + high) / 2)
        )
        if arrived.all():
            break
        found = np.sqrt(np.maximum(profile(solution, step), 0)) - np.sqrt(limit)
        beyond = (found > 0) == rising
        low, high = np.where(beyond, low, step), np.where(beyond, step, high)
        tau, miss = np.array([tau[1], step]), np.array([miss[1], found])
    return step


def tau2_interval(solution: Solution) -> tuple[float, float]:
    """The least and greatest tau2 that a likelihood-ratio test does not reject."""
    limit = special.chdtri(1, 1 - solution.settings.level)
    sd, least, _ = (values[0, 0] for values in spreads(solution.model.blocks))
    far = 10 * sd * np.exp(limit / 2)
    whole = np.unique([0, np.sqrt(solution.tau2[0]), *np.geomspace(0.1 * least, far, 20)])
    for grid in (_hopeful(solution, whole, limit), whole):
        rise = profile(solution, grid)
        if not ((rise <= limit) & (grid > 0))[[0, -1]].any():
            break
    inside = np.flatnonzero(rise <= limit)
    below = np.array([inside[0] - 1, inside[-1]])
    closed = (below >= 0) & (below < len(grid) - 1)
    ends = np.array([0, np.inf])
    if closed.any():
        brackets = below[closed] + [[0], [1]]
        ends[closed] = _crossings(solution, grid[brackets], rise[brackets], limit) ** 2
    return float(ends[0]), float(ends[1])
