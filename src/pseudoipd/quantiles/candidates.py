"""What fitting a distribution to some arms gives, and which arms a family can take."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pseudoipd.arrays import Array, Index
from pseudoipd.quantiles.families import Beta, Distribution, Family, Normal
from pseudoipd.quantiles.samples import Samples
from pseudoipd.quantiles.search import Minimum, newton

# With less relative spread than this, the skewed families' formulas lose their digits.
_LEAST_VARIATION = 2.0**-10


@dataclass(frozen=True)
class Candidate:
    """One distribution, fitted to some rows of a batch. Parameters are (len(rows), 1), from the origin."""

    distribution: Distribution
    rows: Index
    mean: Array
    sd: Array
    score: Array  # the log-likelihood, or minus the sum of squares
    origin: float = 0.0
    mean_variance: Array | float = np.nan


def eligible(kind: type[Family], arms: Samples, *, touching: bool = False) -> Index:
    """The arms whose values lie inside the family's support or, with `touching`, on its edge."""
    if kind is Normal:
        return np.arange(len(arms))
    if arms.signed or (kind is Beta and np.isinf(arms.width)):
        return np.arange(0)
    x, mean = arms.values - arms.origin, arms.mean - arms.origin
    top = arms.width if kind is Beta else np.inf
    inside = (x >= 0) & (x <= top) if touching else (x > 0) & (x < top)
    varied = x[:, -1] - x[:, 0] > _LEAST_VARIATION * x[:, -1]
    return np.flatnonzero(inside.all(axis=1) & varied & ~(mean <= 0) & ~(mean >= top))


def best_fit(
    kind: type[Family], arms: Samples, loss: Callable[[Family, Index], Array], start: tuple[Array, Array]
) -> tuple[Family, Minimum]:
    """The member of a family with the least loss, among those that have an arm's reported mean."""
    fixed = ~np.isnan(arms.mean)
    location = np.where(fixed, kind.link(arms.mean - arms.origin, arms.width), start[0])
    found = newton(lambda at, by, rows: loss(kind.at(at, by, arms.width), rows), location, start[1], fixed)
    return kind.at(found.location[:, None], found.spread[:, None], arms.width), found
