"""The profile-likelihood interval for the treatment effect's between-trial variance."""

import numpy as np
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.models.crossing import refine
from pseudoipd.models.one_stage.search import best_of
from pseudoipd.models.one_stage.solution import Solution
from pseudoipd.models.one_stage.starts import placed, spreads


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


def tau2_interval(solution: Solution) -> tuple[float, float]:
    """The least and greatest tau2 that a likelihood-ratio test does not reject."""
    limit = special.chdtri(1, 1 - solution.settings.level)
    sd, least, _ = (values[0, 0] for values in spreads(solution.model.blocks))
    far = 10 * sd * np.exp(limit / 2)
    grid = np.unique([0, np.sqrt(solution.tau2[0]), *np.geomspace(0.1 * least, far, 20)])
    inside = np.flatnonzero(profile(solution, grid) <= limit)
    below = np.array([inside[0] - 1, inside[-1]])
    closed = (below >= 0) & (below < len(grid) - 1)
    ends = np.array([0, np.inf])
    if closed.any():
        left = below[closed]
        ends[closed] = refine(lambda tau: profile(solution, tau) - limit, grid[left], grid[left + 1]) ** 2
    return float(ends[0]), float(ends[1])
