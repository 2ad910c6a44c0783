"""Interval regression (Rand and Estévez-Carrillo): maximum likelihood from reported order statistics.

Values x(1) < ... < x(k) of known rank leave k + 1 gaps, and gap i hides o(i) observations:

    loglik = sum log f(x(i)) + sum o(i) log(F(x(i)) - F(x(i - 1)))
"""

import numpy as np

from pseudoipd.arrays import Array, Index
from pseudoipd.quantiles.candidates import Candidate, best_fit, eligible
from pseudoipd.quantiles.families import Family, gap_masses
from pseudoipd.quantiles.samples import Samples


def hidden_counts(n: Array, ranks: Array) -> Array:
    """How many observations lie below, between and above the reported ones: (B, k + 1)."""
    hidden = np.diff(ranks, prepend=0, append=n[:, None] + 1) - 1
    return np.where(hidden > 1e-9, hidden, 0)


def first_upper(p: Array) -> int:
    """The first column above the median."""
    return int(np.searchsorted(p, 0.5, side="right"))


def loglik(family: Family, x: Array, hidden: Array, upper: int) -> Array:
    mass = np.where(hidden > 0, gap_masses(family, x, upper), 1)
    return family.logpdf(x).sum(axis=-1) + (hidden * np.log(mass)).sum(axis=-1)


def fit_family(kind: type[Family], arms: Samples, *, conditional: bool) -> Candidate:
    """Fit one family to those arms that it can take. Values must not tie."""
    rows = eligible(kind, arms)
    arms = arms.take(rows)
    x, n, upper = arms.values - arms.origin, arms.n, first_upper(arms.p)
    hidden = hidden_counts(n, arms.ranks)

    def loss(family: Family, among: Index) -> Array:
        return -loglik(family, x[among], hidden[among], upper)

    start = kind.guess(x, arms.positions, arms.width)
    family, found = best_fit(kind, arms, loss, start)
    mean, sd = (moment[:, 0] for moment in family.moments())

    nudge = 1e-3 * found.spread
    slope = (kind.at(found.location + nudge, found.spread, arms.width).moments()[0] - mean) / nudge
    if conditional:
        mean, sd = _sample_moments(family, x, n, hidden, upper)
    mean = np.where(np.isnan(arms.mean), mean + arms.origin, arms.mean)
    return Candidate(family, rows, mean, sd, -found.value, arms.origin, slope**2 * found.location_variance)


def _sample_moments(family: Family, x: Array, n: Array, hidden: Array, upper: int) -> tuple[Array, Array]:
    """The mean and SD to expect of the sample itself, given the values that it is known to hold."""
    centres, variances = (np.where(hidden > 0, each, 0) for each in family.within_gaps(x, upper))
    points, counts = np.hstack([x, centres]), np.hstack([np.ones_like(x), hidden])
    mean = (counts * points).sum(axis=1) / n
    between = (counts * (points - mean[:, None]) ** 2).sum(axis=1)
    within = (hidden * np.maximum(variances, 0)).sum(axis=1)
    return mean, np.sqrt((between + (1 - 1 / n) * within) / (n - 1))
