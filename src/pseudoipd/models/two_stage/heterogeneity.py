"""The between-trial variance of effects with known variances: its estimators and its interval."""

from collections.abc import Callable

import numpy as np
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.models.two_stage.regression import Observations
from pseudoipd.settings import Tau2Method

_MAX_STEPS = 100
_LAST_STEP = 1e-4  # after a Newton step of this relative size, the error is less than its square
_SCAN = np.linspace(0, 1, 24)[:, None]
_NEIGHBOURS = np.clip(np.arange(len(_SCAN)) + np.array([[-1], [0], [1]]), 0, len(_SCAN) - 1)


def _dips(scan: Array) -> Array:
    """The place (1, B) of each member's lowest deviance; and of its next dip (2, B), if any member has one."""
    best, falling = scan.argmin(0, keepdims=True), scan[1:] < scan[:-1]
    if not np.count_nonzero(falling[1:] > falling[:-1]):
        return best
    is_dip = np.diff(falling.astype(int), axis=0, prepend=1, append=0) < 0
    np.put_along_axis(is_dip, best, False, 0)
    return np.vstack([best, np.where(is_dip.any(0), np.where(is_dip, scan, np.inf).argmin(0), best)])


def _likelihood_tau2(data: Observations, restricted: bool) -> Array:
    # The likelihood can have two maxima: scan for both, then take Newton steps inside their brackets.
    smallest = 0.02 * np.minimum.reduce(data.v, -1)
    grid = smallest * (2 + 2 * data.unweighted.q / smallest) ** _SCAN
    grid[0] = 0
    scan = data.deviance(data.at(grid), restricted)
    members = np.arange(scan.shape[1])
    around = _NEIGHBOURS.take(_dips(scan), 1), members
    (low, tau2, high), (left, middle, right) = grid[around], scan[around]
    # Start at the lowest point of the parabola through the three, in log tau2.
    rise, fall = right - middle, left - middle
    tau2 = np.where(low, tau2 * np.sqrt(tau2 / low) ** ((fall - rise) / (fall + rise)), tau2)
    moving = data.df > 0
    for _ in range(_MAX_STEPS):
        fit = data.at(tau2)
        pull = fit.weight * fit.residual
        trace, information = fit.traces() if restricted else (fit.weight.sum(-1), (fit.weight**2).sum(-1))
        slope = trace - np.vecdot(pull, fit.residual)
        rising = slope < 0
        low, high = np.where(rising, tau2, low), np.where(rising, high, tau2)
        # Newton on slope / information, which is a straight line when the variances are equal.
        newton = tau2 - slope / (2 * (fit.unexplained(pull) + slope * information / trace) - information)
        inside = (low <= newton) & (newton <= high)
        tolerance: Array | float = _LAST_STEP
        if np.count_nonzero(inside) < inside.size:
            newton, tolerance = (
                np.where(inside, newton, (low + high) / 2),
                np.where(inside, _LAST_STEP, 1e-11),
            )
        earlier, tau2 = tau2, np.where(moving, newton, tau2)
        moving = np.abs(tau2 - earlier) > tolerance * (tau2 + smallest)
        if not np.count_nonzero(moving):
            break
    return tau2[data.deviance(fit, restricted).argmin(0), members] if len(tau2) > 1 else tau2[0]


def _tau2_at_q(data: Observations, target: Array) -> Array:
    """The tau2 at which the generalised Q falls to `target`, or 0."""
    # The answer if every trial had the typical variance.
    tau2 = np.fmax(data.unweighted.q / target - data.df / data.common.trace_p, 0.0)
    for _ in range(_MAX_STEPS):
        fit = data.at(tau2)
        excess = fit.q / target - 1
        # Newton on 1/Q, which is concave and nearly straight, so that no step ends beyond the answer.
        step = excess * fit.q / np.vecdot(fit.weight * fit.residual, fit.residual)
        tau2, earlier = np.fmax(tau2 + step, 0.0), tau2
        if not np.count_nonzero((np.abs(excess) > _LAST_STEP) & (tau2 != earlier)):
            break
    return tau2


def _hedges_tau2(data: Observations) -> Array:
    fit = data.unweighted
    return (fit.q - np.vecdot(data.total_variance(np.zeros(1)), 1 - fit.leverage)) / data.df


def _sidik_jonkman_tau2(data: Observations) -> Array:
    crude = Observations(data.y, data.v).unweighted.q / data.k
    return crude * data.at(crude).q / data.df


TAU2_ESTIMATORS: dict[Tau2Method, Callable[[Observations], Array]] = {
    "REML": lambda data: _likelihood_tau2(data, restricted=True),
    "ML": lambda data: _likelihood_tau2(data, restricted=False),
    "DL": lambda data: (data.common.q - data.df) / data.common.trace_p,
    "PM": lambda data: _tau2_at_q(data, np.maximum(data.df, 1.0)),
    "HE": _hedges_tau2,
    "SJ": _sidik_jonkman_tau2,
    "FE": lambda data: np.zeros(len(data.y)),
}


@np.errstate(divide="ignore", invalid="ignore")
def estimate_tau2(data: Observations, method: Tau2Method = "REML") -> Array:
    """Shape (B,)."""
    return np.where(data.df > 0, np.maximum(TAU2_ESTIMATORS[method](data), 0.0), 0.0)


@np.errstate(divide="ignore", invalid="ignore")
def tau2_interval(data: Observations, level: float) -> Array:
    """The Q-profile interval, shape (B, 2)."""
    return _tau2_at_q(data, special.chdtri(data.df, [[(1 - level) / 2], [(1 + level) / 2]])).T


def i_squared(data: Observations, tau2: Array) -> Array:
    """tau2 as a percentage of itself plus Higgins and Thompson's typical within-trial variance."""
    return 100 - 100 / (1 + tau2 * data.common.trace_p / np.maximum(data.df, 1))
