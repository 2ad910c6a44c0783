"""Why a trial is set aside from an analysis, and what to say of those that are used."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.cells import DERIVED
from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.models.effects.routes import REGRESSION_FIELDS
from pseudoipd.notes import Note, Remedy, about
from pseudoipd.settings import Effect, Settings

# Some trials, as a mask (K,), and something to say about them.
Remark = tuple[Mask, Note]

# Reasons for setting a trial aside.
_LACKS: dict[Effect, str] = {
    "ancova": "lacks a mean or an SD at baseline or follow-up",
    "change": "lacks the mean or the SD of the change",
    "followup": "lacks the mean or the SD at follow-up",
    "baseline": "lacks the mean or the SD at baseline",
    "interaction": "lacks an SD at baseline or follow-up",
}
ONLY_PAIRED = Note("a cross-over trial, which gives only a paired effect", code="only_paired")
UNRECONCILED = Note("its other values cannot reproduce its reported change SD or SE", code="unreconciled")
UNSIZED = Note("gives no sample size", code="unsized")
GEOMETRIC = Note(
    "reports geometric means, which give only a ratio of geometric means",
    code="geometric",
    remedies=[Remedy("measure", "GMR")],
)
_MANUFACTURED = Note(
    "its r or an SD is assumed, and the interaction is made of them",
    code="assumed_interaction",
    remedies=[Remedy("r", purpose="to see it as a what-if")],
)

# Remarks on trials that are used.
BORROWED = Note("An SD was borrowed", code="borrowed_sd")
CLUSTER_UNCORRECTED = Note(
    "Cluster-randomised, but not corrected for clustering",
    code="cluster_uncorrected",
    severity="warning",
)
CROSSOVER_AS_PARALLEL = Note(
    "Marked as cross-over, but analysed as parallel for want of a paired SE or the correlation between periods, "
    "which is right only for first-period data",
    code="crossover_as_parallel",
    severity="warning",
)
_RECOVERED = Note(
    "ANCOVA is recovered from the arms, and the adjusted difference that the trial reported is not used",
    code="recovered_instead",
)
_WHAT_IF = Note(
    "This interaction is a what-if, not an estimate, since it is made of r and SDs that are assumed",
    code="what_if",
    severity="warning",
)


def lacking(effect: Effect) -> Note:
    return Note(_LACKS.get(effect, "lacks an SD, and there is none to borrow"), code="lacks_values")


def recovered_instead(summaries: Summaries, recovered: Mask) -> Iterator[Remark]:
    if reported := summaries.layout.contrasts.get("ancova"):
        yield recovered & np.isfinite(reported.estimate + reported.variance), _RECOVERED


def is_known(values: Array) -> Mask:
    return np.asarray(np.isfinite(values[..., 0] + values[..., 1]).any(axis=0))


def _assumed(summaries: Summaries) -> Mask:
    """The trials whose r or SDs were assumed, by us or by whoever made the sheet."""
    grades = np.array([summaries.grades[field] for field in REGRESSION_FIELDS])
    return (grades > DERIVED).any(axis=(0, 2)) | summaries.layout.r_was_imputed_before


def manufactured(summaries: Summaries, settings: Settings) -> Remark:
    """Imputing r or an SD would manufacture the interaction, so that is done only for an explicit r."""
    asked = np.array([settings.r is not None or name in settings.r_by_study for name in summaries.studies])
    return _assumed(summaries) & ~asked, _MANUFACTURED


def what_if(summaries: Summaries) -> Remark:
    return _assumed(summaries), _WHAT_IF


def names_of(summaries: Summaries, trials: Mask) -> list[str]:
    studies = summaries.studies
    return [studies[k] for k in np.flatnonzero(trials).tolist()]


def set_aside(summaries: Summaries, reasons: Iterable[Remark], analysis: str) -> tuple[Mask, dict[str, Note]]:
    """The trials that remain, and the first reason against each of the others."""
    used = np.ones(len(summaries.studies), bool)
    first = {}
    for trials, reason in reasons:
        if trials.any():
            first.update(dict.fromkeys(np.flatnonzero(used & trials).tolist(), reason))
            used &= ~trials
    found = {**summaries.set_aside_reasons, **{summaries.studies[k]: first[k] for k in sorted(first)}}
    if not used.any():
        message = f"No trial can be used for {analysis}."
        raise DataError(
            Note(message, code="no_trials", remedies=ways_out(found.values())), as_problems(found)
        )
    return used, found


def ways_out(reasons: Iterable[Note]) -> list[Remedy]:
    """When no trial is left."""
    lack_sd = any(reason.code == "no_standardiser" for reason in reasons)
    return [Remedy("standardiser", "change", "if they give only changes")] * lack_sd


def as_problems(reasons: Mapping[str, Note]) -> list[Note]:
    """Each reason, placed at its trial."""
    return [reason.changed(study=study) for study, reason in reasons.items()]


def notes_on(summaries: Summaries, used: Mask, remarks: Iterable[Remark]) -> list[Note]:
    """The remarks that touch any of the trials used."""
    touched = [(used & trials, note) for trials, note in remarks]
    return [about(names_of(summaries, trials), note) for trials, note in touched if trials.any()]
