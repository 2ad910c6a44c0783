"""Settings under which an analysis saved in format version 1 has the headline that it had.

Each step spells out a choice that version 1 made silently, so that the user can see it and undo it.
"""

from pseudoipd.errors import DataError
from pseudoipd.models.request import TWIN_OF, is_default
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials


def from_version_1(trials: Trials, settings: Settings) -> Settings:
    # One stage's settings never reached the other's, and the headline was always a treatment effect.
    if not all(is_default(settings, name) for name, _ in TWIN_OF):
        settings = settings.replace(stages="one")
    if settings.effect in ("baseline", "interaction"):
        settings = settings.replace(effect="best")
    settings = _clusters_at_full_weight(trials, settings)
    if trials.kind == "continuous" and settings.measure is None and trials.summaries(settings).mixed_scales:
        settings = settings.replace(measure="MD")
    return _scales_as_they_stand(trials, _direction_of_trials_in_use(trials, settings))


def _clusters_at_full_weight(trials: Trials, settings: Settings) -> Settings:
    """A cluster trial was not corrected unless both its ICC and its clusters' size were known."""
    if not isinstance(settings.icc, float):
        summaries = trials.summaries(settings.replace(cluster_size=1))
        lacking = [
            name for name, none in zip(summaries.studies, summaries.designs.icc_assumed, strict=True) if none
        ]
        settings = settings.replace(icc={**dict.fromkeys(lacking, 0), **(settings.icc or {})} or settings.icc)
    try:
        trials.summaries(settings)
    except DataError as error:
        if error.note.code != "cluster_size":
            raise
        return settings.replace(cluster_size=dict.fromkeys(error.note.facts["studies"], 1))
    return settings


def _direction_of_trials_in_use(trials: Trials, settings: Settings) -> Settings:
    """Signs followed the commoner direction among the trials that were not excluded, and a tie went to "lower"."""
    summaries = trials.summaries(settings)
    if settings.direction is not None or not summaries.flipped.any():
        return settings
    unknown = sum(len(note.facts["studies"]) for note in summaries.notes if note.code == "no_direction")
    lead = 2 * summaries.flipped.sum() - (len(summaries.studies) - unknown)
    if summaries.direction == "lower":
        return settings.replace(direction="higher") if lead > 0 else settings
    return settings.replace(direction="lower") if lead >= 0 else settings


def _scales_as_they_stand(trials: Trials, settings: Settings) -> Settings:
    """A trial with no direction, among others that had one, was not asked about and never reversed."""
    summaries = trials.summaries(settings)
    try:
        _ = summaries.direction_notes
    except DataError:
        # One that was chosen replaced all that the table gave.
        chosen = isinstance(settings.direction, str) and dict.fromkeys(trials.studies, settings.direction)
        return settings.replace(direction=chosen or summaries.direction)
    return settings
