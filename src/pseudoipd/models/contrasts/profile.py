"""The profile-likelihood interval for the sum of the two variances, however it is split between them."""

import numpy as np
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.models.contrasts.likelihood import Likelihood
from pseudoipd.models.contrasts.solver import Solution

_STEPS = np.linspace(0, 1, 7)[:, None]
_ZOOMS = 3


def _profile(solution: Solution, totals: Array) -> Array:
    """The lowest deviance at each total (T,), by a grid of splits that closes in on the best."""
    fit, at = solution.fit, np.arange(len(totals))
    low, high = np.full((2, len(totals)), [[0.0 if solution.free[1, 0] else 1.0], [1.0]])
    for _ in range(_ZOOMS):
        shares = low + (high - low) * _STEPS
        theta = np.stack([totals * shares, totals * (1 - shares)], axis=-1)[..., None, :]
        deviance = Likelihood(fit.data, theta, fit.scale).deviance[..., 0]
        best = deviance.argmin(0)
        low, high = (shares[np.clip(best + step, 0, len(_STEPS) - 1), at] for step in (-1, 1))
    return deviance.min(0)


def total_interval(solution: Solution, level: float) -> tuple[float, float]:
    """For a batch of one. The upper end is infinite if the data hardly bound it."""
    total, limit = solution.theta[:, 0].sum(), solution.fit.deviance[0] + special.chdtri(1, 1 - level)
    # On this scale, which runs from 0 to 1 much as I² does, the deviance is nearly quadratic.
    unit = total + np.median(solution.fit.sampling[0])

    def excess(places: Array) -> Array:
        return _profile(solution, (unit * places / (1 - places)).ravel()).reshape(places.shape) - limit

    inner, outer, both = np.full(2, total / (total + unit)), np.array([0, 1 - 1e-6]), np.arange(2)
    for zoom in range(_ZOOMS):
        places = inner + (outer - inner) * _STEPS
        found = excess(places)
        if zoom == 0:
            is_bounded = (found > 0).any(0)
        beyond = np.where(is_bounded, (found > 0).argmax(0), 1)
        inner, outer = places[beyond - 1, both], places[beyond, both]
    under, over = found[beyond - 1, both], found[beyond, both]
    place = inner + (outer - inner) * under / np.where(is_bounded, under - over, np.inf)
    low, high = np.where(is_bounded, unit * place / (1 - place), [0, np.inf]).tolist()
    return low, high
