"""Why a trial is left out of an analysis, and what to say of those that are used."""

from collections.abc import Iterable, Iterator

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.cells import DERIVED
from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.models.effects.routes import REGRESSION_FIELDS
from pseudoipd.notes import Note
from pseudoipd.settings import Effect, Settings
from pseudoipd.wording import listed

# Some trials, as a mask (K,), and something to say about them.
Remark = tuple[Mask, str]
# For each effect, its routes in order of preference, and why a trial would have none.
ORDERS: dict[Effect, tuple[tuple[str, ...], str]] = {
    "best": (
        ("reported_ancova", "ancova", "change", "followup", "reported_smd"),
        "lacks an SD, and there is none to borrow",
    ),
    "ancova": (("ancova", "reported_ancova", "change"), "lacks a mean or an SD at baseline or follow-up"),
    "change": (("change",), "lacks the mean or the SD of the change"),
    "followup": (("followup",), "lacks the mean or the SD at follow-up"),
    "baseline": (("baseline",), "lacks the mean or the SD at baseline"),
    "interaction": (("interaction",), "lacks an SD at baseline or follow-up"),
}
PAIRED = "a cross-over trial, which gives only a paired effect"
UNRECONCILED = "its other values cannot reproduce its reported change SD or SE"
UNSIZED = "gives no sample size"
BORROWED = "An SD was borrowed"


def recovered_instead(summaries: Summaries, recovered: Mask) -> Iterator[Remark]:
    if reported := summaries.layout.contrasts.get("ancova"):
        words = "ANCOVA is recovered from the arms, and the adjusted difference that the trial reported is not used"
        yield recovered & np.isfinite(reported.estimate + reported.variance), words


def is_known(values: Array) -> Mask:
    return np.asarray(np.isfinite(values[..., 0] + values[..., 1]).any(axis=0))


def _assumed(summaries: Summaries) -> Mask:
    """The trials whose r or SDs were assumed, by us or by whoever made the sheet."""
    grades = np.array([summaries.grades[field] for field in REGRESSION_FIELDS])
    return (grades > DERIVED).any(axis=(0, 2)) | summaries.layout.r_was_imputed_before


def manufactured(summaries: Summaries, settings: Settings) -> Remark:
    """Imputing r or an SD would manufacture the interaction, so that is done only for an explicit r."""
    asked = np.array([settings.r is not None or name in settings.r_by_study for name in summaries.studies])
    return _assumed(summaries) & ~asked, "its r or an SD is assumed, and the interaction is made of them"


def what_if(summaries: Summaries, used: Mask) -> list[str]:
    words = "This interaction is a what-if, not an estimate, since it is made of r and SDs that are assumed"
    return sentences(summaries, used, [(_assumed(summaries), words)])


def names_of(summaries: Summaries, trials: Mask) -> list[str]:
    studies = summaries.studies
    return [studies[k] for k in np.flatnonzero(trials).tolist()]


def leave_out(summaries: Summaries, barred: list[Remark], analysis: str) -> tuple[Mask, dict[str, str]]:
    """The trials that remain, and the first reason against each of the others."""
    used = np.ones(len(summaries.studies), bool)
    reasons = {}
    for trials, reason in barred:
        if trials.any():
            reasons.update(dict.fromkeys(np.flatnonzero(used & trials).tolist(), reason))
            used &= ~trials
    left_out = {**summaries.left_out, **{summaries.studies[k]: reasons[k] for k in sorted(reasons)}}
    if not used.any():
        problems = [Note(reason, study) for study, reason in left_out.items()]
        raise DataError(f"No trial can be used for {analysis}:", problems)
    return used, left_out


def sentences(summaries: Summaries, used: Mask, remarks: Iterable[Remark]) -> list[str]:
    about = [(used & trials, words) for trials, words in remarks]
    return [f"{words}: {listed(names_of(summaries, trials))}." for trials, words in about if trials.any()]
