"""One trial's effect, treatment minus control, and its variance, from arm summaries.

Arguments broadcast together, with a last axis of (control, treatment) that the results lack.
"""

import numpy as np
from scipy.special import poch

from pseudoipd.arrays import Array


def _both(values: Array) -> Array:
    return values[..., 0] + values[..., 1]


def _contrast(values: Array) -> Array:
    return values[..., 1] - values[..., 0]


def mean_difference(n: Array, mean: Array, sd: Array) -> tuple[Array, Array]:
    """With the unpooled variance. For the follow-up, the change or the baseline."""
    return _contrast(mean), _both(sd**2 / n)


def pooled_sd(n: Array, sd: Array) -> Array:
    return np.sqrt(_both((n - 1) * sd**2) / (_both(n) - 2))


def _within_arms(n: Array, sd_baseline: Array, sd_followup: Array, r: Array) -> tuple[Array, Array, Array]:
    """The common slope, the baseline's sum of squares, and the residual one."""
    baseline, followup = (n - 1) * sd_baseline, (n - 1) * sd_followup
    squares, products = np.vecdot(baseline, sd_baseline), np.vecdot(baseline, r * sd_followup)
    slope = products / squares
    return slope, squares, np.vecdot(followup, sd_followup) - slope * products


def common_slope(n: Array, sd_baseline: Array, sd_followup: Array, r: Array) -> Array:
    """The within-arm regression of follow-up on baseline."""
    return _within_arms(n, sd_baseline, sd_followup, r)[0]


def ancova(
    n: Array, mean_baseline: Array, sd_baseline: Array, mean_followup: Array, sd_followup: Array, r: Array
) -> tuple[Array, Array]:
    """The least-squares coefficient of treatment in followup ~ baseline + treatment."""
    slope, squares, unexplained = _within_arms(n, sd_baseline, sd_followup, r)
    residual = unexplained / (_both(n) - 3)
    imbalance = _contrast(mean_baseline)
    return _contrast(mean_followup) - slope * imbalance, residual * (_both(1 / n) + imbalance**2 / squares)


def interaction(n: Array, sd_baseline: Array, sd_followup: Array, r: Array) -> tuple[Array, Array]:
    """The difference in slope, from followup ~ baseline * treatment."""
    residual = _both((n - 1) * sd_followup**2 * (1 - r**2)) / (_both(n) - 4)
    return _contrast(r * sd_followup / sd_baseline), residual * _both(1 / ((n - 1) * sd_baseline**2))


def hedges_g(
    estimate: Array, variance: Array, standardiser: Array, df: Array, people: Array, as_revman: bool = False
) -> tuple[Array, Array]:
    """A difference in SDs, less its small-sample bias. No argument has an axis of arms."""
    correction = 1 - 3 / (4 * df - 1) if as_revman else poch((df - 1) / 2, 0.5) / np.sqrt(df / 2)
    g = correction * estimate / standardiser
    # RevMan's N - 3.94, scaled to stay positive where a design leaves few independent people.
    size = people * (1 - 3.94 / (df + 2)) if as_revman else people
    return g, variance / standardiser**2 + g**2 / (2 * size)


def adjusted_for_imbalance(
    estimate: Array,
    variance: Array,
    imbalance: Array,
    imbalance_variance: Array,
    covariance: Array,
    people: Array,
) -> tuple[Array, Array]:
    """Any effect, less its regression on the difference at baseline (Koch et al. 1998). No axis of arms.

    The variance allows for the estimated slope as least squares does.
    """
    slope = covariance / imbalance_variance
    allowance = (people - 2 + imbalance**2 / imbalance_variance) / (people - 3)
    return estimate - slope * imbalance, (variance - slope * covariance) * allowance
