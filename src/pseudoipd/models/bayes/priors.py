"""The prior that the settings ask for."""

import numpy as np

from pseudoipd.completion.fields import VISITS
from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import SettingsError
from pseudoipd.models.bayes.posterior import Prior
from pseudoipd.notes import Note, Remedy
from pseudoipd.settings import Measure, Settings, TauPrior


def tau_prior_of(settings: Settings) -> TauPrior:
    return settings.tau_prior or ("half-normal" if settings.tau_scale else "jeffreys")


def usual_tau_scale(summaries: Summaries, scale: Measure) -> float | None:
    """0.5 for an SMD or a log ratio, and the like of that in other units; None if no arm reports an SD."""
    if scale != "MD":
        return 0.1 if scale == "RD" else 0.5
    for visit in ("followup", *VISITS):
        sds = getattr(summaries, f"sd_{visit}")[0][~summaries.is_imputed(f"sd_{visit}")]
        if np.isfinite(sds).any():
            return float(f"{np.nanmedian(sds) / 2:.2g}")
    return None


def prior_for(summaries: Summaries, settings: Settings, scale: Measure) -> Prior:
    family, tau_scale = tau_prior_of(settings), None
    if family == "half-normal" and not (tau_scale := settings.tau_scale or usual_tau_scale(summaries, scale)):
        message = "The half-normal prior needs a scale, and no arm reports an SD to suggest one."
        raise SettingsError(Note(message, code="no_tau_scale", remedies=[Remedy("tau_scale")]))
    return Prior(family, tau_scale, settings.effect_prior_mean, settings.effect_prior_sd)
