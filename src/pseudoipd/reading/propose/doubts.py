"""Questions that the numbers raise about what their headers say."""

import re
from collections import defaultdict

import numpy as np

from pseudoipd.reading.apply.numbers import ENDS, THREE, tidy
from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.meaning import CENTRES, STATISTICS
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.trials.columnar import variety
from pseudoipd.wording import listed

_PAIR_IN_NOTE = re.compile(
    r"(?i)\b(?:means?|medians?) ?(?:\([^()]+\)|\[[^\[\]]+\]|(?:±|\+/-|and) ?(?:standard )?\w+)"
)
_NUMBERED = {"treatment": "arm 1", "control": "arm 2"}
_NAMED_SPREADS = frozenset({"sd", "se", "var", "iqr", "range"})


def settle_pairs(draft: Draft) -> None:
    """Cells such as "12.3 (4.5)" are split as their header, their row or a note says. Otherwise it is asked."""
    said = draft.said("spread", "statistic")
    noted = {alone(words).statistics for remark in draft.remarks for words in _PAIR_IN_NOTE.findall(remark)}
    unnamed = []
    for entry in draft.open:
        if entry.statistics in (("mean",), ("median",)) and entry.holds_pairs:
            entry.statistics = min(noted) if len(noted) == 1 and not said else (entry.first, "spread")
        elif entry.statistics == ("var",) and said and "var" not in said:
            entry.statistics = ("spread",)
        if {"spread", "any"} & set(entry.statistics):
            entry.marks.add("by_row")
            unnamed += [entry] if entry.values and not said else []
    if unnamed:
        has_ends = any(
            e.share(lambda v: THREE.fullmatch(tidy(v)) or ENDS.fullmatch(tidy(v))) > 0.5 for e in unnamed
        )
        pairs = (
            {"iqr": "median", "range": "median", "ci": "mean"}
            if has_ends
            else {"sd": "mean", "se": "mean", "iqr": "median"}
        )
        options = {
            f"if {centre} and {STATISTICS[spread]}": {
                e: f"{centre} ({spread})" if e.is_centre else spread for e in unnamed
            }
            for spread, centre in pairs.items()
        }
        draft.ask("spread_kind", "Nothing says what kind of spread is under {}.", unnamed, options)


def one_for_each_field(draft: Draft) -> None:
    """Of two columns for one field, a copy or a lesser one gives way. Otherwise it is asked which to use."""
    rivals = defaultdict(list)
    for e in draft.of_kind("numbers"):
        visit = e.visit or ("" if draft.said("visit", "visit", "statistic") or e.first == "n" else "followup")
        rivals[e.first, e.outcome, e.arm, visit, e.time, e.contrast, "percent" in e.marks].append(e)

    def standing(e: Entry) -> tuple[bool, ...]:
        is_vague = (e.is_weak and e.first != "mean") or not (e.parse.statistics or e.contrast)
        marks = ("adjusted" in e.marks, "analysed" not in e.marks, "total" in e.marks, "completed" in e.marks)
        return not e.told, not e.values, *marks, is_vague

    has_counts = any(entry.is_count for entry in draft.results)
    for own in (own for own in rivals.values() if len(own) > 1):
        best = min(own, key=standing)
        others = [entry for entry in own if not np.array_equal(entry.cells, best.cells)]
        equals = [best, *(entry for entry in others if standing(entry) == standing(best))]
        if len(equals) > 1 and best.first != "n_enrolled":
            options = {
                f"to use {kept.header!r}": {e: "ignore" for e in equals if e is not kept} for kept in equals
            }
            draft.ask(
                "rival_columns", f"{{}} seem to hold the same thing: {best.meaning.words}.", equals, options
            )
        for entry in (
            e for e in own if e is not best and not e.told and not (has_counts and "total" in e.marks)
        ):
            if entry.is_shared or not entry.parse.statistics:
                entry.read_as("moderator")
            else:
                draft.skip(entry, f"{best.header!r} is used instead", entry in others and entry not in equals)


def check_sizes(draft: Draft) -> None:
    """A trial's total is not given to each of its arms."""
    sizes = [
        entry
        for entry in draft.results
        if {"n", "n_enrolled", "clusters", "nonevents"} & set(entry.statistics)
    ]
    has_own = any(entry.arm for entry in sizes) or any("sizes" in entry.marks for entry in draft.entries)
    for entry in (
        e
        for e in sizes
        if e in draft.open and e.is_shared and e.values and not e.arm and "each" not in e.marks
    ):
        is_total = "total" in entry.marks and entry.text.lower() != "total"
        if not (draft.arms or (is_total and (variety(draft.trial, entry.cells) == 1).all())):
            continue
        if (
            has_own
            or entry.first != "n"
            or not any(e.is_location for e in draft.results)
            or (draft.is_long and len(sizes) > 1)
        ):
            entry.read_as("moderator")
        else:
            question = (
                "{} gives one number for a trial's arms. A total cannot be used: each arm needs its own n."
            )
            draft.ask("one_size", question, [entry], {"if it is the size of each arm": {entry: "n per arm"}})


def ask_about_totals(draft: Draft) -> None:
    """People with and without an event should add up to the n."""
    counts = {(entry.first, entry.place): entry for entry in draft.results}
    sizes, doubted = [entry for entry in draft.open if entry.statistics == ("n",)], dict[Entry, Entry]()
    for entry, size in ((e, size) for e in draft.open if e.first == "nonevents" for size in sizes):
        if (
            (events := counts.get(("events", entry.place)))
            and size.arm == entry.arm
            and size.outcome in ("", entry.outcome)
        ):
            doubted |= (
                {entry: size} if (np.abs(events.numbers + entry.numbers - size.numbers) > 0.5).any() else {}
            )
    if doubted:
        options = {
            f"to use {listed(size.header for size in doubted.values())}": dict.fromkeys(doubted, "ignore"),
            "to use their sum": {entry: entry.meaning for entry in doubted},
        }
        draft.ask(
            "totals",
            "The people under {}, and those with the event, do not add up to the n.",
            [*doubted],
            options,
        )


def ask_about_rows_statistics(draft: Draft) -> None:
    """A row marked SE or median, with its numbers under SD or mean, may or may not have been converted."""
    marking = [
        e
        for e in draft.of_kind("statistic")
        if any({"centre", "spread"} & own.keys() for own in e.codes.values())
    ]
    present = {name for entry in draft.results for name in entry.statistics}
    present |= {"iqr", "range"} if "median" in present else set()
    labels, rows = draft.labels("statistic"), np.zeros(len(draft.rows), bool)
    for label, kind in (("centre", CENTRES), ("spread", _NAMED_SPREADS)) if marking else ():
        for entry in (e for e in draft.open if kind.intersection(e.statistics) and "by_row" not in e.marks):
            rows |= (own := np.isin(labels.get(label), list(kind - present)) & entry.is_filled)
            entry.marks |= {"by_row"} if own.any() else set()
    if rows.any() and not all(entry.told for entry in marking):
        kinds = {
            "if the numbers are as the rows say": "statistic",
            "if they have been converted": "moderator",
        }
        options = {purpose: dict.fromkeys(marking, kind) for purpose, kind in kinds.items()}
        draft.ask(
            "row_statistic",
            "For some rows, {} names another statistic than the headers do.",
            marking,
            options,
            rows=rows,
        )


def ask_about_uneven_arms(draft: Draft) -> None:
    """Arms that are not given at the same visits suggest that a header has been misread."""
    for outcome in dict.fromkeys(entry.outcome for entry in draft.results):
        own = [
            entry for entry in draft.results if entry.is_location and entry.arm and entry.outcome == outcome
        ]
        visits = {
            frozenset((e.visit or "followup", e.time) for e in own if e.arm == entry.arm) for entry in own
        }
        if len(visits) > 1 and not any(entry.told for entry in own):
            question = (
                f"The arms {listed(e.arm for e in own)} do not have the same columns. "
                "Are the headers read rightly?"
            )
            options = {"if they are": {own[0]: own[0].meaning}}
            if set(draft.arms) == {*_NUMBERED, *_NUMBERED.values()}:
                renamed = {e: e.but(arm=_NUMBERED[e.arm]) for e in draft.results if e.arm in _NUMBERED}
                options = {"if arm 1 is the treated arm, and arm 2 the control": renamed} | options
            draft.ask("uneven", question, own, options)


def tidy_marks(draft: Draft) -> None:
    """A change in a percentage is no percentage change. Adjusted means are said beside the result."""
    results = draft.results
    in_percent = {
        e.outcome
        for e in results
        if e.visit != "change" and ("percent" in e.marks or e.share(lambda v: "%" in v))
    }
    for entry in (entry for entry in draft.of_kind("numbers") if not entry.told):
        if entry.visit != "change" or entry.outcome in in_percent or entry.is_shared:
            entry.marks.discard("percent")
        elif entry.is_location and "percent" not in entry.marks:
            entry.codes |= {
                v: {f"variant@{entry.outcome}": "percent change"} for v in entry.entries if "%" in v
            }
    adjusted = listed((e.header for e in results if e.is_centre and "adjusted" in e.marks and e.values), 4)
    if adjusted and not any(entry.first == "r_covariate" for entry in results):
        message = (
            f"The means under {adjusted} are adjusted ones. "
            "An SD that follows from their SE is too small for an SMD."
        )
        draft.say("adjusted_means", message, "warning")
