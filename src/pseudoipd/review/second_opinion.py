"""Each trial's ANCOVA, fitted again by statsmodels to people made up to match its summaries."""

import warnings

import numpy as np
import pandas as pd

from pseudoipd.errors import DataError, PseudoIPDWarning
from pseudoipd.models.effects.formulas import ancova
from pseudoipd.models.people import pseudo_ipd
from pseudoipd.review.analysis import Analysis

# Of the standard error.
TOLERANCE = 1e-6


def refitted(analysis: Analysis) -> pd.DataFrame | None:
    """study, estimate, se, their_estimate, their_se and agrees, for the headline's trials that take an ANCOVA.

    The numbers are in each trial's own units. A trial with a fractional size has no people, and no row.
    """
    trials, summaries = analysis.primary.contributions, analysis.summaries
    wanted = {name for name, route in zip(trials.names, trials.routes, strict=True) if route == "ancova"}
    if not wanted or analysis.primary.scale == "ROM":
        return None
    from statsmodels.regression.linear_model import OLS

    try:
        with warnings.catch_warnings(action="ignore", category=PseudoIPDWarning):
            people = pseudo_ipd(analysis.trials)
    except DataError:  # cluster and cross-over trials take an ANCOVA, but have no pseudo IPD
        return None
    arms = (summaries.mean_baseline, summaries.sd_baseline, summaries.mean_followup, summaries.sd_followup)
    (estimates,), (variances,) = ancova(summaries.n, *arms, summaries.r)
    design = np.column_stack([people.treated, np.ones(len(people)), people.baseline])
    followup, members, rows = people.followup.to_numpy(), people.groupby("study", sort=False).indices, []
    for study, n, estimate, variance in zip(
        summaries.studies, summaries.n, estimates, variances, strict=True
    ):
        own = members.get(study, [])
        if study in wanted and len(own) == n.sum() and not (n % 1).any():
            theirs = OLS(followup[own], design[own], hasconst=True).fit()
            rows.append((study, estimate, variance**0.5, theirs.params[0], theirs.bse[0]))
    if not rows:
        return None
    frame = pd.DataFrame(rows, columns=["study", "estimate", "se", "their_estimate", "their_se"])
    gap = np.maximum(abs(frame.estimate - frame.their_estimate), abs(frame.se - frame.their_se))
    return frame.assign(agrees=gap <= TOLERANCE * frame.se)
