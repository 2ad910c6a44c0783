"""One comparison of a network, as a fit in its own right, and what each trial gives to it."""

from dataclasses import dataclass

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.contrasts.network_model import Network
from pseudoipd.models.contrasts.solver import Solution
from pseudoipd.models.fit import Contributions, Fit


@dataclass(frozen=True, kw_only=True, repr=False)
class ComparisonFit(Fit):
    """`treatment` minus `versus`. Its trials are those that inform it, directly or not. `tau2` is the network's."""

    treatment: str
    versus: str
    heterogeneity_df: int

    @property
    def prediction_df(self) -> float | None:
        if not self.varies:
            return None
        return np.inf if self.interval_rule == "z" else self.heterogeneity_df

    i2 = tau2_ci = tau2_ci_rule = None  # type: ignore[assignment]


def trial_weights(model: Network, solution: Solution) -> Array:
    """(q, K): each trial's share of the variance of each of `every_pair`. In one comparison, inverse variances."""
    fit = solution.fit
    loadings = model.combinations(model.every_pair) @ fit.data.to_terms @ fit.factor[0].T @ fit.loadings[0]
    parts = fit.total(loadings**2 * fit.diagonal[0])
    return parts / parts.sum(-1, keepdims=True)


def contributions(model: Network, weights: Array) -> Contributions:
    """The trials that have weight. None has an estimate of its own, since it may compare other treatments."""
    unknown, pairs = np.full(len(weights), np.nan), model.pairs
    everyone = Contributions(pairs.studies, unknown, unknown, weights, pairs.routes_by_trial)
    return everyone.take(np.flatnonzero(weights > 1e-20))
