"""I², the share of the variation between trials' effects that is not chance, and its intervals. In percent."""

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.intervals import quantile
from pseudoipd.models.two_stage.heterogeneity import i_squared
from pseudoipd.models.two_stage.regression import Observations


def i2_from_tau2(within: Array, tau2: float) -> float:
    """For trials with variances `within` (K,)."""
    return float(i_squared(Observations(np.zeros(within.shape), within), np.array(tau2)))


def i2_from_q(q: float, k: int) -> float:
    return 100 * (1 - (k - 1) / q) if q > k - 1 else 0.0


def higgins_thompson_interval(q: float, k: int, level: float) -> tuple[float, float] | None:
    """Higgins and Thompson's (2002), from the SE of log H. Two trials with a small Q give none."""
    if q > k:
        se = np.log(q / (k - 1)) / (2 * (np.sqrt(2 * q) - np.sqrt(2 * k - 3)))
    elif k > 2:
        se = np.sqrt((1 - 1 / (3 * (k - 2) ** 2)) / (2 * (k - 2)))
    else:
        return None
    factor = float(np.exp(2 * quantile(np.inf, level) * se))
    return i2_from_q(max(q, k - 1) / factor, k), i2_from_q(max(q, k - 1) * factor, k)
