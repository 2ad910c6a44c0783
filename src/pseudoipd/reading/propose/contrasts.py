"""Ready-made differences between arms."""

import numpy as np

from pseudoipd.notes import Remedy
from pseudoipd.reading.meaning import CONTRASTS
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.reading.propose.sets import has_sizes
from pseudoipd.trials.columnar import Values

_DIFFERENCES = ("difference", "between")


def find_contrasts(draft: Draft) -> None:
    """A "difference" that every arm has is its own change. Any other compares two arms."""
    effects = [entry for entry in draft.open if entry.effect]
    plain = [entry for entry in effects if entry.effect == "difference" and entry.is_location]
    on_controls = draft.is_control is None or any(
        np.nansum(np.abs(e.numbers[draft.is_control])) for e in plain
    )
    is_within = len({entry.arm for entry in plain} - {""}) > 1 or (draft.is_long and on_controls and plain)
    said = draft.labels("statistic").get("contrast")
    for entry in effects:
        if entry.effect == "difference" and is_within and (draft.is_long or entry.arm):
            entry.visit, entry.effect, entry.statistics = "change", "", entry.statistics or ("mean",)
        elif entry.effect == "ratio" or (said == "ratio").all():
            draft.skip(entry, "a ratio is worked out from counts of events, and cannot be pooled ready-made")
        elif (
            (entry.is_flag and len(draft.rows) > 4)
            or entry.first in ("n", "sd", "r", "value")
            or (entry.arm and entry.effect != "difference")
        ):
            entry.read_as("moderator")
        else:
            kind = "ancova" if "adjusted" in entry.marks else entry.visit * (entry.effect in _DIFFERENCES)
            entry.contrast = "smd" if entry.effect == "smd" else kind if kind in CONTRASTS else "unknown"
            is_bare = not entry.statistics or (entry.holds_pairs and not entry.is_location)
            entry.statistics, entry.visit, entry.arm = ("mean",) * is_bare + entry.statistics, "", ""
    for entry in (entry for entry in effects if entry.contrast == "unknown"):
        kinds = {e.contrast for e in effects if e.outcome == entry.outcome and e.contrast and e.is_location}
        entry.contrast = kinds.pop() if len(kinds) == 1 else "unknown"


def settle_contrasts(draft: Draft) -> None:
    """Beside the arms' own numbers, a difference is used only if its kind is known."""
    columns = [e for e in draft.of_kind("numbers") if e.contrast and not (e.told or e.is_whole)]
    said = draft.labels("statistic").get("contrast")
    later = [entry for entry in draft.results if entry.visit != "baseline"]
    has_one_visit = {e.visit for e in draft.results} <= {"", "followup"} and not draft.said(
        "visit", "visit", "statistic"
    )
    for outcome, kind in dict.fromkeys((entry.outcome, entry.contrast) for entry in columns):
        own = [entry for entry in columns if (entry.outcome, entry.contrast) == (outcome, kind)]
        estimates = [entry for entry in own if entry.is_location]
        results = [e for e in later if e.outcome == outcome] or [
            e for e in later if not (e.outcome and outcome)
        ]
        # A test alone adds only what is needed to work out a missing SD.
        has_own = _filled(
            draft, [e for e in results if (e.is_location if estimates else e.is_spread)], draft.arms
        )
        is_needed = (
            _filled(draft, estimates or own, []) & ~has_own & (draft.is_control is None or ~draft.is_control)
        )
        if kind == "unknown":
            kind = draft.answers.get("contrast", "followup" if has_one_visit and not estimates else kind)
        is_known = kind == "smd" or (own[0].effect in _DIFFERENCES and (kind != "unknown" or any(said)))
        if is_opposed := bool(estimates) and _opposes(draft, estimates[0], results):
            is_known = False
        has_precision = any(entry.is_spread or entry.first in ("t", "p") for entry in own)
        has_precision |= (
            kind in ("unknown", "smd")
            and has_sizes(draft)
            and not (draft.is_long or any(e.is_location for e in later))
        )
        for entry in own:
            entry.marks |= {"by_row"} if entry.contrast == "unknown" and any(said) else set()
            entry.contrast = kind
            entry.marks |= {"fallback"} if has_own.any() and not is_known else set()
            if not has_precision or not (is_known or is_needed.any()):
                draft.skip(
                    entry, "the arms' own numbers are used" if has_own.any() else "it has no SE or interval"
                )
        if is_opposed and has_precision and is_needed.any() and kind != "unknown":
            reversed_ = {entry: entry.but(marks=("negated",)) for entry in own}
            options: dict[str, object] = {
                "to reverse it": reversed_,
                "to use it as it is": {e: e.meaning for e in own},
            }
            draft.ask(
                "sign",
                "The sign under {} is opposite to that of the arms' own numbers.",
                own,
                options,
                rows=is_needed,
            )
        elif (
            kind == "unknown"
            and has_precision
            and (rows := is_needed & np.isin(said, ["", "difference"])).any()
        ):
            options = {
                f"if it is the {words.lower()}": Remedy("contrast", name) for name, words in CONTRASTS.items()
            }
            draft.ask(
                "contrast",
                "The sheet does not say what kind of difference is under {}.",
                own,
                options,
                rows=rows,
            )


def _opposes(draft: Draft, effect: Entry, results: list[Entry]) -> bool:
    """Whether an effect mostly has the sign of control minus treated."""
    for means in (
        [e for e in results if e.is_centre and e.visit == visit] for visit in ("change", "followup", "")
    ):
        roles = [draft.roles.get(entry.arm) or draft.sides.get(entry.arm) for entry in means]
        if len(means) == 2 and roles.count("control") == 1:
            control = roles.index("control")
            signs = np.sign(effect.numbers * (means[not control].numbers - means[control].numbers))
            return bool(np.nansum(signs) * (-1 if "negated" in effect.marks else 1) < 0)
    return False


def _filled(draft: Draft, columns: list[Entry], arms: list[str]) -> Values:
    """The rows in which one of these columns has a value, for at least two arms if arms run across."""
    none = np.zeros(len(draft.rows), bool)
    by_arm = [
        np.any([none, *(e.is_filled for e in columns if not arms or e.arm == arm)], axis=0)
        for arm in arms or [""]
    ]
    return np.sum(by_arm, axis=0) >= min(len(by_arm), 2)
