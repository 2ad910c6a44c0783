"""Ready-made differences may be control minus treated, or positive for a benefit. They are not pooled so unasked."""

from collections.abc import Mapping

import numpy as np

from pseudoipd.completion.fields import CONTRAST_KINDS
from pseudoipd.notes import Remedy
from pseudoipd.trials.columnar import Records, Values, anywhere, blank, distinct, each
from pseudoipd.trials.selection.opposition import CENTRES, LATER, as_typed, evidence
from pseudoipd.trials.selection.work import Work
from pseudoipd.wording import listed

_WAYS = {
    "reverse": "to reverse the ready-made differences",
    "drop": "to do without them",
    "keep": "to use them as they are",
}
_OPPOSITES = {"": "", "t_": "t_", "ci_low_": "ci_high_", "ci_high_": "ci_low_"}


def with_one_sign(work: Work, arms: Records) -> Records:
    """Each outcome is answered alone: a column may run with the arms for one outcome or scale, and not for another."""
    for kind in (kind for kind in CONTRAST_KINDS if _has_sign(arms, kind).any()):
        trial, outcome = arms.by("study"), work.measurements.records["outcome"][arms["record"]]
        agreeing, opposing, is_borrowed, is_of_scales = evidence(work, arms, kind, outcome)
        if not (is_doubted := _has_sign(arms, kind) & (2 * opposing > agreeing)).any():
            continue
        is_plain, is_used = (
            is_doubted & (opposing > agreeing),
            is_doubted & anywhere(trial, ~_gives(arms, kind)),
        )
        way = _answers(work, outcome, is_borrowed)
        for at in np.flatnonzero(is_open := is_used & (way == ""))[:1]:
            where = " in the sheet" if is_borrowed[at] else " on like scales" if is_of_scales[at] else ""
            count = f"{opposing[at]:g} of {agreeing[at] + opposing[at]:g} comparisons{where}"
            question = (
                f"In {count}, the ready-made difference has the opposite sign to the arms' own numbers. "
            )
            question += f"It could be used for {listed(arms['study'][is_open], 4)}."
            ways = [way for way in _WAYS if way != "reverse" or is_plain[is_open].any()]
            work.ask("sign", question, [_remedy(work, distinct(outcome[is_open]), way) for way in ways])
        if (is_reversed := is_plain & (way == "reverse")).any():
            arms = _reversed(work, arms, kind, is_reversed)
            work.notes.append(
                f"Ready-made differences are reversed for {listed(arms['study'][is_reversed], 6)}."
            )
        # A lone difference of means stays, for the checks to show.
        is_spare = is_plain & ((kind == "smd") | (opposing > 1))
        if (is_dropped := (is_used | is_spare) & ~is_reversed & (way != "keep")).any():
            names = listed(arms["study"][is_dropped], 6)
            work.notes.append(
                f"Ready-made differences that run against the arms' numbers are not used for {names}."
            )
            is_lost = is_dropped & anywhere(trial, ~arms.has(CENTRES))
            arms = arms.without(
                [field for field in arms.numbers if field.endswith(f"diff_{kind}")], is_dropped
            )
            arms = work.set_aside(
                arms, dict.fromkeys(arms["study"][is_lost], "its difference has no sure sign")
            )
    return arms


def _has_sign(arms: Records, kind: str) -> Values:
    return arms.has(f"{prefix}diff_{kind}" for prefix in _OPPOSITES)


def _gives(arms: Records, kind: str) -> Values:
    """The arms whose own numbers are preferred to a ready-made difference of this kind."""
    if kind != "smd":
        return arms.has([f"mean_{kind}"])
    whole = (arms.has([f"mean_{visit}"]) & arms.has([f"sd_{visit}", f"se_{visit}"]) for visit in LATER)
    return np.logical_or(*whole)


def _answers(work: Work, outcome: Values, is_borrowed: Values) -> Values:
    """One answer for all is not taken for an outcome that only the others cast doubt on."""
    if isinstance(said := work.choices.get("opposed", ""), Mapping):
        return each(lambda name: said.get(name, ""), outcome)
    is_meant = ~is_borrowed | (said != "reverse") | (len(work.measurements.outcomes) == 1)
    return np.where(is_meant, blank(len(outcome), said), "")


def _remedy(work: Work, outcomes: list[str], way: str) -> Remedy:
    every, said = work.measurements.outcomes, work.choices.get("opposed", {})
    earlier = said if isinstance(said, Mapping) else dict.fromkeys(every, said)
    return Remedy(
        "rows",
        {"opposed": {**earlier, **dict.fromkeys(outcomes, way)} if len(every) > 1 else way},
        _WAYS[way],
    )


def _reversed(work: Work, arms: Records, kind: str, rows: Values) -> Records:
    """A corrected value stays as it was typed."""
    fields = {f"{new}diff_{kind}": f"{old}diff_{kind}" for new, old in _OPPOSITES.items()}
    fields = {new: old for new, old in fields.items() if arms.numbers.keys() >= {new, old}}
    typed = as_typed(work, arms, arms["record"], kind).numbers
    numbers = {new: np.where(rows, -typed[old], arms.numbers[new]) for new, old in fields.items()}
    for at, field, *_ in work.measurements.corrected:
        if field in fields:
            numbers[field] = np.where(arms["record"] == at, arms.numbers[field], numbers[field])
    return arms.with_numbers(
        numbers, {new: np.where(rows, arms.cells[old], arms.cells[new]) for new, old in fields.items()}
    )
