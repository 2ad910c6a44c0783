"""The common-effect estimators that need no iteration."""

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.counts.solution import Solution
from pseudoipd.models.counts.tables import corrected, trial_contrasts


def _solution(estimate: Array, variance: Array, contrasts: Array, weight: Array) -> Solution:
    between = np.zeros((len(estimate), 2, 2))
    return Solution(estimate, np.sqrt(variance), contrasts, 1 / weight, np.isfinite(estimate), between)


def mantel_haenszel(events: Array, n: Array, measure: str, as_revman: bool = False) -> Solution:
    """With the variances of Robins, Breslow and Greenland (OR), Greenland and Robins (RR) and Sato (RD).

    RevMan adds 0.5 to the cells of a trial with a zero, and has Greenland and Robins' variance for RD too.
    """
    contrasts, within = trial_contrasts(events, n, measure, as_revman)
    if as_revman:
        present = n > 0
        events, n = (cells * present for cells in corrected(events, n))
    (c, a), (n0, n1) = np.moveaxis(events, -1, 0), np.moveaxis(n, -1, 0)
    b, d, total = n1 - a, n0 - c, np.maximum(n0 + n1, 1)
    if measure == "RD":
        weight = n1 * n0 / total
        if as_revman:
            share = weight / weight.sum(-1, keepdims=True)
            variance = np.vecdot(share**2, np.where(weight > 0, within, 0))
            return _solution(np.vecdot(share, contrasts), variance, contrasts, weight)
        estimate = ((a * n0 - c * n1) / total).sum(-1) / weight.sum(-1)
        p = ((n1**2 * c - n0**2 * a + n1 * n0 * (n0 - n1) / 2) / total**2).sum(-1)
        q = ((a * d + c * b) / (2 * total)).sum(-1)
        return _solution(estimate, (estimate * p + q) / weight.sum(-1) ** 2, contrasts, weight)

    above, below = (a * d / total, b * c / total) if measure == "OR" else (a * n0 / total, c * n1 / total)
    r, s = above.sum(-1), below.sum(-1)
    if measure == "OR":
        shares = above / r[:, None] + below / s[:, None]
        variance = (shares * ((a + d) / r[:, None] + (b + c) / s[:, None]) / total).sum(-1) / 2
    else:
        variance = ((n1 * n0 * (a + c) - a * c * total) / total**2).sum(-1) / (r * s)
    return _solution(np.log(r / s), variance, contrasts, below)


def peto(events: Array, n: Array) -> Solution:
    """Observed minus expected events under treatment, over their hypergeometric variance."""
    cases, total = events.sum(-1), np.maximum(n.sum(-1), 2)
    excess = events[..., 1] - cases * n[..., 1] / total
    weight = n.prod(-1) * cases * (total - cases) / (total**2 * (total - 1))
    return _solution(excess.sum(-1) / weight.sum(-1), 1 / weight.sum(-1), excess / weight, weight)
