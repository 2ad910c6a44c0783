"""Ready-made differences between arms."""

import numpy as np

from pseudoipd.notes import Remedy
from pseudoipd.reading.headers.parsing import SPREADS
from pseudoipd.reading.meaning import CONTRASTS
from pseudoipd.reading.propose.blocks import release
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.reading.propose.names import is_location
from pseudoipd.reading.propose.results import is_spread, of_arms
from pseudoipd.trials.columnar import Values
from pseudoipd.wording import listed

_RATIO = "a ratio is worked out from counts of events, and cannot be pooled ready-made"


def find_contrasts(draft: Draft, rows_are_arms: bool, is_control: Values | None) -> None:
    """A "difference" that every arm has is its own change. Any other compares two arms."""
    effects = [
        entry
        for entry in draft.of_kind("numbers")
        if entry.parse.effect and not entry.told and not entry.meaning.contrast
    ]
    differences = [
        entry for entry in effects if entry.parse.effect == "difference" and is_location(entry.meaning)
    ]
    on_controls = is_control is None or any(
        (entry.is_filled & is_control & (entry.numbers != 0)).any() for entry in differences
    )
    is_within = len({entry.meaning.arm for entry in differences} - {""}) > 1 or (
        rows_are_arms and on_controls and bool(differences)
    )
    for entry in effects:
        meaning, effect = entry.meaning, entry.parse.effect
        if effect == "difference" and is_within and (rows_are_arms or meaning.arm):
            entry.change(visit="change", statistics=meaning.statistics or ("mean",))
            entry.parse = entry.parse._replace(effect="", marks=entry.parse.marks | {"difference"})
        elif effect == "ratio":
            draft.skip(entry, _RATIO)
        elif meaning.statistics[:1] in (("n",), ("sd",), ("r",), ("value",)) or (
            meaning.arm and "iv" not in entry.parse.spelling("arm") and effect != "difference"
        ):
            release(entry)
        else:
            is_difference = effect in ("difference", "between")
            kind = (
                "smd"
                if effect == "smd"
                else "ancova"
                if "adjusted" in meaning.marks
                else meaning.visit
                if is_difference
                else ""
            )
            names = (
                meaning.statistics
                if is_location(meaning) or not entry.holds_pairs
                else ("mean", *meaning.statistics)
            )
            entry.change(
                statistics=names or ("mean",),
                contrast=kind if kind in CONTRASTS else "unknown",
                visit="",
                arm="",
            )
    for entry in (entry for entry in draft.of_kind("numbers") if entry.meaning.contrast == "unknown"):
        kinds = {
            e.meaning.contrast
            for e in draft.of_kind("numbers")
            if e.meaning.outcome == entry.meaning.outcome and is_location(e.meaning)
        } - {""}
        if len(kinds) == 1:
            entry.change(contrast=kinds.pop())


def settle_contrasts(draft: Draft, arms: list[str], is_control: Values | None) -> None:
    """Beside the arms' own numbers, a difference is used only if its kind is known."""
    columns = [entry for entry in draft.of_kind("numbers") if entry.meaning.contrast]
    said = draft.labels("statistic").get("contrast")
    for entry in columns if len(said) and (said == "ratio").all() else ():
        draft.skip(entry, _RATIO)
    columns = [entry for entry in columns if entry.meaning.contrast]
    unknown: list[Entry] = []
    rows = np.zeros(len(draft.rows), bool)
    for entry in columns:
        meaning = entry.meaning
        own = [
            other
            for other in columns
            if other.meaning.outcome == meaning.outcome and other.meaning.contrast == meaning.contrast
        ]
        results = [
            e
            for e in of_arms(draft)
            if e.meaning.visit != "baseline"
            and (e.meaning.outcome == meaning.outcome or not _has_results(draft, meaning.outcome))
        ]
        estimates = [other for other in own if is_location(other.meaning)]
        # A test alone adds only what is needed to work out a missing SD.
        has_own = _filled(
            draft, [e for e in results if (is_location(e.meaning) if estimates else is_spread(e))], arms
        )
        is_needed = _filled(draft, estimates or own, []) & ~has_own & (is_control is None or ~is_control)
        has_precision = any(
            not SPREADS.isdisjoint(e.meaning.statistics) or e.meaning.statistics in (("t",), ("p",))
            for e in own
        )
        is_difference = entry.parse.effect in ("difference", "between")
        kind = draft.answers.get("contrast") if meaning.contrast == "unknown" else meaning.contrast
        if entry.told or entry.text.endswith(tuple(f"diff_{kind}" for kind in CONTRASTS)):
            continue
        if (
            not kind
            and not estimates
            and {e.meaning.visit for e in of_arms(draft)} <= {"", "followup"}
            and not draft.of_kind("visit", "statistic")
        ):
            kind = "followup"
        is_known = is_difference and (kind not in (None, "smd") or any(said))
        if not has_precision or (not is_known and not is_needed.any()):
            entry.parse = entry.parse._replace(marks=frozenset({"spare"}))
            continue
        entry.parse = entry.parse._replace(marks=frozenset({"kind " + (kind or "unknown")}))
        if not is_known and results:
            entry.mark("fallback")
        if not kind and (is_needed & (said == "")).any():
            unknown.append(entry)
            rows |= is_needed & (said == "")
    for entry in columns:
        if "spare" in entry.parse.marks:
            draft.skip(
                entry,
                "the arms' own numbers are used" if of_arms(draft) else "it has no SE, variance or interval",
            )
        elif kind := next((mark[5:] for mark in entry.parse.marks if mark.startswith("kind ")), ""):
            entry.status = (
                "answered" if kind != entry.meaning.contrast and "contrast" in draft.answers else entry.status
            )
            entry.change(contrast=kind)
    if unknown:
        remedies = [
            Remedy("contrast", kind, f"if it is the {words[0].lower()}{words[1:]}")
            for kind, words in CONTRASTS.items()
        ]
        question = (
            "The sheet does not say what kind of difference is under "
            f"{listed(entry.header for entry in unknown)}."
        )
        draft.ask("contrast", question, unknown, remedies, rows=draft.rows[rows].tolist())


def _has_results(draft: Draft, outcome: str) -> bool:
    """Whether an effect's name is an outcome's, in a sheet that has no unnamed one."""
    return bool(outcome) and not any(is_location(e.meaning) and not e.meaning.outcome for e in of_arms(draft))


def _filled(draft: Draft, columns: list[Entry], arms: list[str]) -> Values:
    """The rows in which one of these columns has a value, for at least two arms if arms run across."""
    count = np.zeros(len(draft.rows), int)
    for arm in arms or [None]:
        count += np.any([e.is_filled for e in columns if arm in (None, e.meaning.arm)] or [count < 0], axis=0)
    return count >= min(max(len(arms), 1), 2)


def give_to_treated(draft: Draft, arms: list[str], rows_are_arms: bool) -> None:
    """A difference is kept with the arm that is compared with the control."""
    treated = next(
        (arm for arm in arms if draft.roles.get(arm, draft.sides.get(arm)) != "control"), "treatment"
    )
    for entry in draft.of_kind("numbers"):
        if entry.meaning.contrast and not rows_are_arms and not entry.meaning.arm:
            entry.change(arm=treated)
