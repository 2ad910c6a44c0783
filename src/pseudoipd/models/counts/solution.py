"""What a solver returns for a batch of reviews, before any interval is chosen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.models.intervals import Inference


@dataclass(frozen=True)
class Solution:
    """`estimate`, `se` and the optional scalars have shape (B,).

    `contrasts` and `within` (B, K) are the trials' effects and their variances as the model sees them; the
    variance is infinite for a trial that is not used. `between` (B, 2, 2) is the covariance of the random
    slope and intercept, in that order, and `intercept` is the mean of the latter. `quadrature_error` gives
    how far, in standard errors, a finer grid would move the estimate or its standard error.
    """

    estimate: Array
    se: Array
    contrasts: Array
    within: Array
    converged: Mask
    between: Array
    intercept: Array | None = None
    loglik: Array | None = None
    iterations: Index | None = None
    quadrature_error: Callable[[], Array] | None = None
    effect: Inference | None = None  # set by a solver that makes its own interval
    q: Array | None = None  # set by a solver that takes Cochran's Q about an estimate of its own

    @property
    def tau2(self) -> Array:
        return np.where(self.between[:, 0, 0] < 1e-10, 0, self.between[:, 0, 0])


def slope_only(tau2: Array) -> Array:
    """`between` for a model without a random intercept."""
    return tau2[:, None, None] * np.array([[1.0, 0], [0, 0]])
