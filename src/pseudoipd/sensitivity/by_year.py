"""The pool as it stood when each trial appeared."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pseudoipd.errors import DataError
from pseudoipd.models.estimators import Results
from pseudoipd.models.fit import Fit
from pseudoipd.models.two_stage.fit import pool_by
from pseudoipd.models.two_stage.heterogeneity import estimate_tau2, i_squared
from pseudoipd.notes import Note
from pseudoipd.sensitivity.question import Question
from pseudoipd.trials import Trials

_POOLS_AT_ONCE = 32


def cumulative(trials: Trials, **options: Any) -> pd.DataFrame:
    """The two-stage pool of the headline's trials, adding one `study` at a time in order of `year`.

    `k` counts the trials so far. Those with no year come last, so that the last row is the pool of all.
    """
    return by_year(Question.of(trials, options).primary, trials.years())


def by_year(fit: Fit, years: Mapping[str, int]) -> pd.DataFrame:
    own = fit.contributions
    year = np.array([years.get(name, np.nan) for name in own.names], float)
    dated = year[~np.isnan(year)]
    if 2 * len(dated) <= fit.k or not np.ptp(dated):
        message = (
            "A cumulative pool needs trials from different years, given in a Year column or in their names."
        )
        raise DataError(Note(message, code="no_years"))
    order = np.argsort(year, kind="stable")
    y, v = own.estimate[order], own.variance[order]
    frames = []
    for first in range(0, fit.k, _POOLS_AT_ONCE):
        sizes = np.arange(first, min(first + _POOLS_AT_ONCE, fit.k)) + 1
        last = sizes[-1]
        so_far = np.where(np.arange(last) < sizes[:, None], v[:last], np.inf)
        conversion = None if own.conversion is None else own.conversion[order[:last]]
        pooled = pool_by(fit.settings, np.broadcast_to(y[:last], so_far.shape), so_far, conversion=conversion)
        rows = order[first:last]
        with np.errstate(divide="ignore", invalid="ignore"):
            # A common effect sets tau2 to 0, so its I² is Q's, as DerSimonian and Laird's is.
            from_q = fit.settings.tau2_method == "FE" or fit.settings.i2_method == "q"
            i2 = i_squared(pooled.data, estimate_tau2(pooled.data, "DL") if from_q else pooled.tau2)
        frames.append(
            Results(pooled.effect, pooled.tau2).frame(
                study=[own.names[row] for row in rows],
                year=year[rows],
                k=sizes,
                i2=np.where(sizes > 1, i2, np.nan),
            )
        )
    return pd.concat(frames, ignore_index=True)
