"""Closed forms for normal data: the mean of Luo et al. (2018), and the SDs of Wan (2014) and Shi (2020).

Values are (B, k), at the probabilities of one of the three usual reports.
"""

import numpy as np
from scipy.special import ndtri

from pseudoipd.arrays import Array, Mask

_REPORTS = ([0, 0.25, 0.5, 0.75, 1], [0.25, 0.5, 0.75], [0, 0.5, 1])


def usual_columns(p: Array, *, need_median: bool = True) -> Mask | None:
    """The fullest of the three usual reports that these quantiles include."""
    for report in _REPORTS:
        if set(report) <= set(p.tolist()) | (set() if need_median else {0.5}):
            return np.isin(p, report)
    return None


def luo_mean(n: Array, p: Array, x: Array) -> Array:
    middle, outer = x[:, len(p) // 2], (x[:, 0] + x[:, -1]) / 2
    if len(p) == 5:
        inner = (x[:, 1] + x[:, 3]) / 2
        return middle + 2.2 / (2.2 + n**0.75) * (outer - middle) + (0.7 - 0.72 / n**0.55) * (inner - middle)
    weight = 4 / (4 + n**0.75) if p[0] == 0 else 0.7 + 0.39 / n
    return middle + weight * (outer - middle)


def sd_from_widths(n: Array, iqr: Array, span: Array, *, shi: bool = False) -> Array:
    """Wan's SD from whichever width is not NaN. Given both, Wan takes their average and Shi weights them."""
    by_range = span / (2 * ndtri((n - 0.375) / (n + 0.25)))
    by_iqr = iqr / (2 * ndtri((0.75 * n - 0.125) / (n + 0.25)))
    weight = 1 / (1 + 0.07 * n**0.6) if shi else 0.5
    both = weight * by_range + (1 - weight) * by_iqr
    return np.where(np.isnan(both), np.fmax(by_range, by_iqr), both)


def wan_sd(n: Array, p: Array, x: Array, *, shi: bool = False) -> Array:
    value = dict(zip(p.tolist(), x.T, strict=True))
    absent = np.full(len(n), np.nan)
    iqr, span = (value.get(1 - tail, absent) - value.get(tail, absent) for tail in (0.25, 0))
    return sd_from_widths(n, iqr, span, shi=shi)
