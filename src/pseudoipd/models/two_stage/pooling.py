"""Random-effects pooling and meta-regression: the coefficients, and their intervals by each test."""

from dataclasses import dataclass

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.intervals import Inference, capped, wald
from pseudoipd.models.two_stage.heterogeneity import estimate_tau2
from pseudoipd.models.two_stage.regression import Observations, Regression
from pseudoipd.settings import PoolTest, Tau2Method


def equal_weights_se(data: Observations, tau2: Array) -> Array:
    """The SEs (p, B) of unweighted least squares, which cap Kenward-Roger's interval."""
    return np.sqrt(np.vecdot(data.unweighted.loadings() ** 2, data.total_variance(tau2)))


@dataclass(frozen=True)
class Pooled:
    """A batch of fits. `terms` has shape (p, B), `weights` (B, K) and the rest (B,)."""

    data: Observations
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
    def loglik(self) -> Array:
        """Restricted under REML, with metafor's log|X'X| term."""
        restricted = self.tau2_method == "REML"
        deviance = self.data.deviance(self.fit, restricted) - restricted * self.data.unweighted.log_det
        return -(deviance + (self.data.df if restricted else self.data.k) * np.log(2 * np.pi)) / 2


def _infer(data: Observations, fit: Regression, tau2: Array, test: PoolTest, level: float) -> Inference:
    loadings = fit.loadings()
    estimate, variance = fit.coefficients(loadings), np.vecdot(loadings, loadings)
    small_sample = (data.df > 1) & (tau2 > 0) if test == "knha-or-z" else (data.df > 0) & (test != "z")
    df = np.where(small_sample, data.df, np.inf)
    if test in ("knha", "knha-or-z", "adhoc"):
        scale = np.where(small_sample, fit.q / data.df, 1)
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
    data = Observations(y, v, design)
    tau2 = estimate_tau2(data, tau2_method) if tau2 is None else tau2
    fit = data.at(tau2)
    if tau2_method == "FE" and test in ("capped-kr", "kenward-roger"):
        test = "z"
    return Pooled(data, fit, tau2, tau2_method, _infer(data, fit, tau2, test, level))
