"""Quantile estimation (McGrath et al. 2020): least squares between reported and theoretical quantiles."""

import numpy as np

from pseudoipd.arrays import Array, Index
from pseudoipd.quantiles.candidates import Candidate, best_fit, eligible
from pseudoipd.quantiles.families import Family
from pseudoipd.quantiles.rounding import unrounded
from pseudoipd.quantiles.samples import Samples


def match_family(kind: type[Family], arms: Samples) -> Candidate:
    """Fit one family, with the minimum and maximum at probabilities 1/n and 1 - 1/n."""
    rows = eligible(kind, arms, touching=True)
    arms = arms.take(rows)
    x, edge = arms.values - arms.origin, 1 / arms.n[:, None]
    p = np.where(arms.p == 0, edge, np.where(arms.p == 1, 1 - edge, arms.p))
    span = x[:, -1:] - x[:, :1]

    def loss(family: Family, among: Index) -> Array:
        return (((family.quantile(p[among]) - x[among]) / span[among]) ** 2).sum(axis=-1)

    # Only the start needs values clear of the support's edges.
    inner = unrounded(arms, None).values - arms.origin
    inner = np.where(x >= 0, np.maximum(inner, 1e-2 * span * p), inner)
    family, found = best_fit(kind, arms, loss, kind.guess(inner, p, arms.width))
    mean, sd = (moment[:, 0] for moment in family.moments())
    return Candidate(family, rows, mean + arms.origin, sd, -found.value, arms.origin)
