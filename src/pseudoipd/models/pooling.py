"""Random-effects pooling and meta-regression of effects with known variances, a batch at a time.

y ~ N(X b, diag(v) + tau2). `y` and `v` have shape (B, K), and `design` (p, B, K) or (p, 1, K); without one
there is an intercept alone. A trial with infinite v is absent from that member of the batch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import special

from pseudoipd.models.intervals import Array, Inference, capped, wald
from pseudoipd.models.linalg import inverse_factor, times
from pseudoipd.settings import PoolTest, Tau2Method

_MAX_STEPS = 100
_LAST_STEP = 2e-5  # after a Newton step of this relative size, the error is about its square
_SCAN = np.linspace(0, 1, 24)[:, None]
_NEIGHBOURS = np.clip(np.arange(len(_SCAN)) + np.array([[-1], [0], [1]]), 0, len(_SCAN) - 1)


class Regression:
    """Weighted least squares at given weights. P is the REML projection W - W X (X'W X)⁻¹ X'W."""

    def __init__(self, y: Array, weight: Array, design: Array) -> None:
        self.weight, self._design, self._root = weight, design, np.sqrt(weight)
        # Gram-Schmidt, column by column: with an intercept alone it is a handful of array operations.
        self.residual = y * self._root
        self.basis: list[Array] = []
        self.scores: list[Array] = []
        self._lengths: list[Array] = []
        for column in design:
            column = column * self._root
            for earlier in self.basis:
                column -= np.vecdot(column, earlier)[..., None] * earlier
            self._lengths.append(np.sqrt(np.vecdot(column, column)))
            column /= self._lengths[-1][..., None]
            self.basis.append(column)
            self.scores.append(np.vecdot(column, self.residual))
            self.residual -= self.scores[-1][..., None] * column
        self.q = np.vecdot(self.residual, self.residual)

    @property
    def log_det(self) -> Array:
        """log|X'W X|."""
        return 2 * np.log(reduce(np.multiply, self._lengths))

    @cached_property
    def factor(self) -> Array:
        whitened = self._design * self._root
        return inverse_factor(np.vecdot(whitened[:, None], whitened))[0]

    @property
    def leverage(self) -> Array:
        return reduce(np.add, [column * column for column in self.basis])

    @property
    def coefficients(self) -> Array:
        return np.einsum("ij...,i...->j...", self.factor, self.scores)

    @property
    def covariance(self) -> Array:
        return times(self.factor.swapaxes(0, 1), self.factor)

    @property
    def loadings(self) -> Array:
        """Each coefficient as a combination of the whitened responses, shape (p, B, K)."""
        return np.einsum("ij...,i...k->j...k", self.factor, self.basis)

    @property
    def trace_p(self) -> Array:
        return np.vecdot(self.weight, 1 - self.leverage)

    def traces(self) -> tuple[Array, Array]:
        """tr P and tr PP."""
        first, second = self.weight.sum(-1), np.vecdot(self.weight, self.weight)
        for position, column in enumerate(self.basis):
            weighted = self.weight * column
            own = np.vecdot(weighted, column)
            first, second = first - own, second - 2 * np.vecdot(weighted, weighted) + own * own
            for earlier in self.basis[:position]:
                second += 2 * np.vecdot(weighted, earlier) ** 2
        return first, second

    def unexplained(self, values: Array) -> Array:
        """The squared length of whitened values (..., B, K) once the design is projected out."""
        length = np.vecdot(values, values)
        for column in self.basis:
            length = length - np.vecdot(column, values) ** 2
        return length


class Effects:
    """A batch of data sets, and the fits that do not depend on tau2."""

    def __init__(self, y: Array, v: Array, design: Array | None = None) -> None:
        self.present = np.isfinite(v)
        self.y = np.where(self.present, y, 0)
        self.v = v
        self.design = np.ones((1, 1, y.shape[-1])) if design is None else design
        self.k = self.present.sum(-1)
        self.df = self.k - len(self.design)

    def at(self, tau2: Array) -> Regression:
        """The fit at tau2, of shape (B,) or (n, B)."""
        return Regression(self.y, 1 / (self.v + tau2[..., None]), self.design)

    @cached_property
    def common(self) -> Regression:
        return self.at(np.zeros(len(self.y)))

    @cached_property
    def unweighted(self) -> Regression:
        return Regression(self.y, self.present.astype(float), self.design)

    def total_variance(self, tau2: Array) -> Array:
        return np.where(self.present, self.v + tau2[..., None], 0)

    def deviance(self, fit: Regression, restricted: bool) -> Array:
        """-2 log-likelihood, without its constants."""
        log_v = -np.log(np.where(self.present, fit.weight, 1)).sum(-1)
        return log_v + fit.q + restricted * fit.log_det

    def tau2_at_q(self, target: Array) -> Array:
        """The tau2 at which the generalised Q falls to `target`, or 0."""
        tau2 = np.zeros(target.shape)
        for _ in range(_MAX_STEPS):
            fit = self.at(tau2)
            excess = fit.q / target - 1
            # Newton on 1/Q, which is concave and nearly straight, so no step overshoots.
            tau2 = tau2 + np.where(excess > 0, excess * fit.q / np.vecdot(fit.weight, fit.residual**2), 0)
            if not (excess > _LAST_STEP).any():
                break
        return tau2


def _likelihood_tau2(data: Effects, restricted: bool) -> Array:
    # The likelihood can have two maxima: scan for both, then take Newton steps inside their brackets.
    smallest = 0.02 * data.v.min(-1)
    grid = smallest * (2 + 2 * data.unweighted.q / smallest) ** _SCAN
    grid[0] = 0
    scan = data.deviance(data.at(grid), restricted)
    dips = np.ones(scan.shape, dtype=bool)
    dips[1:] = scan[1:] < scan[:-1]
    dips[:-1] &= ~dips[1:]
    members, best = np.arange(scan.shape[1]), scan.argmin(0)[None]
    dips[best, members] = False
    if dips.any():
        best = np.array([best[0], np.where(dips.any(0), np.where(dips, scan, np.inf).argmin(0), best[0])])
    around = _NEIGHBOURS[:, best], members
    (low, tau2, high), (left, middle, right) = grid[around], scan[around]
    # Start at the lowest point of the parabola through the three, in log tau2.
    tau2 = np.where(
        low > 0, tau2 * (tau2 / low) ** ((left - right) / (2 * (left + right) - 4 * middle)), tau2
    )
    moving = data.df > 0
    for _ in range(_MAX_STEPS):
        fit = data.at(tau2)
        pull = fit.weight * fit.residual
        trace, information = fit.traces() if restricted else (fit.weight.sum(-1), (fit.weight**2).sum(-1))
        slope = trace - np.vecdot(pull, fit.residual)
        rising = slope < 0
        low, high = np.where(rising, tau2, low), np.where(rising, high, tau2)
        newton = tau2 - slope / (2 * fit.unexplained(pull) - information)
        inside = (low <= newton) & (newton <= high)
        tolerance: Array | float = _LAST_STEP
        if not inside.all():
            newton, tolerance = (
                np.where(inside, newton, (low + high) / 2),
                np.where(inside, _LAST_STEP, 1e-11),
            )
        step = np.where(moving, newton - tau2, 0)
        tau2 = tau2 + step
        moving = np.abs(step) > tolerance * (tau2 + smallest)
        if not moving.any():
            break
    return tau2[data.deviance(fit, restricted).argmin(0), members] if len(tau2) > 1 else tau2[0]


def _hedges_tau2(data: Effects) -> Array:
    fit = data.unweighted
    return (fit.q - np.vecdot(data.total_variance(np.zeros(1)), 1 - fit.leverage)) / data.df


def _sidik_jonkman_tau2(data: Effects) -> Array:
    crude = Effects(data.y, data.v).unweighted.q / data.k
    return crude * data.at(crude).q / data.df


TAU2_ESTIMATORS: dict[Tau2Method, Callable[[Effects], Array]] = {
    "REML": lambda data: _likelihood_tau2(data, restricted=True),
    "ML": lambda data: _likelihood_tau2(data, restricted=False),
    "DL": lambda data: (data.common.q - data.df) / data.common.trace_p,
    "PM": lambda data: data.tau2_at_q(np.maximum(data.df, 1.0)),
    "HE": _hedges_tau2,
    "SJ": _sidik_jonkman_tau2,
    "FE": lambda data: np.zeros(len(data.y)),
}


def _tau2(data: Effects, method: Tau2Method) -> Array:
    return np.where(data.df > 0, np.maximum(TAU2_ESTIMATORS[method](data), 0), 0)


def equal_weights_se(data: Effects, tau2: Array) -> Array:
    """The SEs (p, B) of unweighted least squares, which cap Kenward-Roger's interval."""
    return np.sqrt(np.vecdot(data.unweighted.loadings**2, data.total_variance(tau2)))


@dataclass(frozen=True)
class Pooled:
    """A batch of fits. `terms` has shape (p, B), `weights` (B, K) and the rest (B,)."""

    data: Effects
    fit: Regression
    tau2: Array
    tau2_method: Tau2Method
    terms: Inference

    @property
    def effect(self) -> Inference:
        return self.terms[0]

    @property
    def weights(self) -> Array:
        return self.fit.weight

    @property
    def q(self) -> Array:
        return np.where(self.data.df > 0, self.data.common.q, 0)

    @property
    def i2(self) -> Array:
        if self.tau2_method == "FE":
            return 100 * np.maximum(self.q - self.data.df, 0) / np.maximum(self.q, 1)
        return i_squared(self.data, self.tau2)

    @property
    def loglik(self) -> Array:
        """Restricted under REML, with metafor's log|X'X| term."""
        restricted = self.tau2_method == "REML"
        deviance = self.data.deviance(self.fit, restricted) - restricted * self.data.unweighted.log_det
        return -(deviance + (self.data.df if restricted else self.data.k) * np.log(2 * np.pi)) / 2


def i_squared(data: Effects, tau2: Array) -> Array:
    """tau2 as a percentage of itself plus Higgins and Thompson's typical within-trial variance."""
    ratio = tau2 * data.common.trace_p / np.maximum(data.df, 1)
    return 100 * ratio / (1 + ratio)


def _infer(data: Effects, fit: Regression, tau2: Array, test: PoolTest, level: float) -> Inference:
    estimate, loadings = fit.coefficients, fit.loadings
    variance = np.vecdot(loadings, loadings)
    df = np.where((data.df > 0) & (test != "z"), data.df, np.inf)
    if test in ("knha", "adhoc"):
        scale = np.where(data.df > 0, fit.q / data.df, 1)
        variance = variance * (np.maximum(scale, 1) if test == "adhoc" else scale)
    if test not in ("capped-kr", "kenward-roger"):
        return wald(estimate, np.sqrt(variance), df, level)

    information = np.where(data.df > 0, np.maximum(fit.traces()[1], 0), np.inf)
    pull = loadings * fit.weight
    inflated = variance + 4 * np.maximum(fit.unexplained(pull), 0) / information
    kr_df = information * (variance / np.vecdot(pull, loadings)) ** 2
    inference = wald(estimate, np.sqrt(inflated), kr_df, level)
    if test == "kenward-roger":
        return inference
    return capped(inference, wald(estimate, equal_weights_se(data, tau2), df, level))


@np.errstate(divide="ignore", invalid="ignore")
def pool(
    y: Array,
    v: Array,
    *,
    design: Array | None = None,
    tau2_method: Tau2Method = "REML",
    test: PoolTest = "capped-kr",
    level: float = 0.95,
    tau2: Array | None = None,
) -> Pooled:
    """Estimate the coefficients, and tau2 unless it is given. With no residual df the interval is normal."""
    data = Effects(y, v, design)
    tau2 = _tau2(data, tau2_method) if tau2 is None else tau2
    fit = data.at(tau2)
    if tau2_method == "FE" and test in ("capped-kr", "kenward-roger"):
        test = "z"
    return Pooled(data, fit, tau2, tau2_method, _infer(data, fit, tau2, test, level))


@np.errstate(divide="ignore", invalid="ignore")
def estimate_tau2(y: Array, v: Array, method: Tau2Method = "REML") -> Array:
    """tau2 alone, shape (B,)."""
    return _tau2(Effects(y, v), method)


@np.errstate(divide="ignore", invalid="ignore")
def tau2_interval(y: Array, v: Array, level: float = 0.95) -> Array:
    """The Q-profile interval, shape (B, 2)."""
    data = Effects(y, v)
    return data.tau2_at_q(special.chdtri(data.df, np.array([[1 - level], [1 + level]]) / 2)).T
