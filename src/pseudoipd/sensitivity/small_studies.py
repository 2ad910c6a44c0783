"""Whether small trials tell a different story from large ones."""

import numpy as np

from pseudoipd.errors import DataError
from pseudoipd.models.fit import Estimate, Fit, estimate_of
from pseudoipd.models.two_stage.pooling import pool

EGGER_FEWEST_TRIALS = 10


def egger(fit: Fit) -> Estimate:
    """Egger's test of a fit's trials: the weighted slope of their effects on their standard errors."""
    y, v = fit.contributions.estimate[None], fit.contributions.variance[None]
    if fit.k < EGGER_FEWEST_TRIALS or np.ptp(v) <= 1e-9 * v.max():
        raise DataError(f"Egger's test needs at least {EGGER_FEWEST_TRIALS} trials of differing precision.")
    design = np.array([np.ones(v.shape), np.sqrt(v)])
    return estimate_of(
        pool(y, v, design=design, tau2_method="FE", test="knha", level=fit.level).terms, (1, 0)
    )
