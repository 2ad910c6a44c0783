"""Questions that the numbers raise about what their headers say."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from pseudoipd.reading.apply.numbers import ENDS, THREE, tidy
from pseudoipd.reading.headers.parsing import CENTRES, alone
from pseudoipd.reading.meaning import STATISTICS, field_of
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.reading.propose.names import is_descriptor
from pseudoipd.reading.propose.sets import has_sizes
from pseudoipd.trials.columnar import Values, variety
from pseudoipd.wording import listed

_PAIR_IN_NOTE = re.compile(
    r"(?i)\b(?:means?|medians?) ?(?:\([^()]+\)|\[[^\[\]]+\]|(?:±|\+/-|and) ?(?:standard )?\w+)"
)
_SIGNED = ("ci", "ci_low", "ci_high", "q1", "q3", "iqr", "min", "max", *CENTRES)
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
    sizes, doubted = [entry for entry in draft.open if entry.statistics == ("n",)], {}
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


def find_changes_in_names(draft: Draft) -> None:
    """An outcome that is given once, under a name such as "Weight change", is a change."""
    dated = {entry.outcome for entry in draft.results if entry.visit}
    has_baseline = any(entry.place[::2] == ("", "baseline") for entry in draft.results)
    for entry in (entry for entry in draft.open if entry.outcome and entry.outcome not in dated):
        parse = alone(entry.outcome)
        if parse.visit == "change" and (
            has_baseline or re.match("change|delta|cfb", parse.spelling("visit"))
        ):
            entry.visit, entry.marks = "change", entry.marks | (parse.marks & {"percent", "reduction"})
            entry.doubt("Its name says that it is a change.")


def find_changes_by_value(draft: Draft) -> None:
    """A mean that names no visit is a change if it is the follow-up less the baseline."""
    for entry in [entry for entry in draft.open if entry.is_centre and not entry.visit]:
        main = replace(entry, outcome="")
        change = _means(draft, main, "followup") - _means(draft, main, "baseline")
        gaps = np.abs(entry.numbers - change)[~np.isnan(entry.numbers + change)]
        if len(gaps) > 3 and np.median(gaps) < 0.1 * np.nanmedian(np.abs(change)):
            for other in [
                other for other in draft.open if other.place == entry.place and not other.is_shared
            ]:
                other.outcome, other.visit = "", "change"
                other.doubt("It is the follow-up less the baseline.")


def _means(draft: Draft, entry: Entry, visit: str) -> Values:
    """The same arm's and outcome's means at a visit; NaN if there are none."""
    own = (e for e in draft.results if e.is_centre and e.place[:3] == (entry.outcome, entry.arm, visit))
    return next((e.numbers for e in own if entry.time in ("", e.time) or not e.time), entry.numbers * np.nan)


def ask_about_changes(draft: Draft) -> None:
    """A reduction has the opposite sign to a change. Beside a baseline, a mean that names no visit may be a change."""
    backwards, bare = set(), set()
    for entry in (entry for entry in draft.open if entry.is_centre and entry.visit in ("", "change")):
        own, before, after = entry.numbers, _means(draft, entry, "baseline"), _means(draft, entry, "followup")
        is_known, gaps = ~np.isnan(own + before), [np.abs(own - sign * (after - before)) for sign in (1, -1)]
        if entry.visit:
            is_reduction = "reduction" in entry.marks and not np.isnan([before, after]).all()
            backwards |= (
                {entry.outcome}
                if is_reduction or (gaps[1] < 0.2 * gaps[0]).sum() > (gaps[0] < gaps[1]).sum()
                else set()
            )
        elif np.isnan(_means(draft, entry, "change")).all() and not draft.said("visit", "visit", "statistic"):
            is_far = (np.abs(own) < 0.25 * np.abs(before)) | (own * before < 0)
            bare |= {entry.outcome} if 2 * is_far.sum() > is_known.sum() else set()
    if columns := [
        e for e in draft.open if e.outcome in backwards and e.visit == "change" and e.first in _SIGNED
    ]:
        options = {
            "if it is baseline minus follow-up": {
                e: "mean_reduction" if e.statistics == ("mean",) else e.but(marks=("negated",))
                for e in columns
            },
            "if it is follow-up minus baseline": {entry: field_of(entry.but(arm="")) for entry in columns},
        }
        draft.ask("sign", "Which way round is the change under {}?", columns, options)
    if columns := [
        e for e in draft.open if e.outcome in bare and not e.visit and (e.is_centre or e.is_spread)
    ]:
        visits = {"if changes from baseline": "change", "if values at follow-up": "followup"}
        options = {
            why: {e: field_of(e.but(visit=visit, arm="")) for e in columns} for why, visit in visits.items()
        }
        draft.ask(
            "bare_mean", "The numbers under {} are far from the baseline's. What are they?", columns, options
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


def say_what_is_unused(draft: Draft) -> None:
    """Columns with a statistic's header that give nothing are named beside the result."""
    described = [e for e in draft.free if e.parse.statistics and not (e.is_weak or is_descriptor(e.outcome))]
    whole = {e.outcome for e in described if e.is_centre} & {e.outcome for e in described if e.is_spread}
    unused = [
        e
        for e in draft.entries
        if (e.kind == "ignore" and e.status == "proposed") or (e in described and e.outcome in whole)
    ]
    if unused:
        headers = [entry.header for entry in unused]
        message = f"These columns look like results, but are not used as such: {listed(headers, 8)}."
        draft.say("unused_statistic", message, "warning", headers=headers)


def ask_what_is_missing(draft: Draft) -> None:
    """Each question offers the columns that could fill the gap; the mapper can say anything else."""
    columns, other = draft.of_kind("numbers"), {"to say what each column holds": {}}
    numeric = [entry for entry in draft.free if entry.has_numbers]
    whole = [e for e in numeric if not np.nansum(e.numbers % 1) and np.nanmin(e.numbers, initial=0) == 0]
    if not len(draft.rows):
        draft.ask("no_rows", "The sheet has headers, but no trials under them.", [], {})
    elif not any(entry.visit != "baseline" and (entry.is_location or entry.contrast) for entry in columns):
        question = (
            "No column was found with a result after baseline: a mean, a median, "
            "counts of events or a difference."
        )
        draft.ask("no_results", question, [], _could_be_results(draft, numeric, whole) | other)
    elif not (draft.arms or draft.is_long):
        varying = sorted(
            (entry for entry in draft.free if draft.varies(entry) >= 0.5), key=lambda e: not e.is_text
        )
        options = {f"if it is {entry.header!r}": {entry: "arm"} for entry in varying[:8]}
        draft.ask(
            "no_arms", "No column was found that says which arm each row is about.", [], options or other
        )
    elif not has_sizes(draft) and not any(
        e.first in ("value", "event", "any") or e.contrast or e.share(re.compile("[/=]").search)
        for e in columns
    ):
        options = {
            f"if it is {e.header!r}": {e: "n"}
            for e in whole[:8]
            if draft.is_long and np.nanmedian(e.numbers) > 2
        }
        draft.ask(
            "no_size", "No column was found that gives each arm's number of people.", [], options or other
        )


def _could_be_results(
    draft: Draft, numeric: list[Entry], whole: list[Entry]
) -> dict[str, dict[Entry, object]]:
    """Sets of columns that were taken to describe the trials, but have an outcome's shape."""
    options: dict[str, dict[Entry, object]] = {}
    for name in dict.fromkeys(entry.outcome for entry in numeric):
        own = [entry for entry in numeric if entry.outcome == name and (draft.is_long or entry.arm)]
        counted = [
            entry
            for entry in own
            if entry in whole and entry.first in ("", "n") and "%" not in entry.text + entry.values[0]
        ]
        shares = [entry for entry in own if "%" in entry.text]
        for purpose, found, statistic in (
            (f"if {name} is the outcome", own * any(entry.is_spread for entry in own), ""),
            (f"if {name} counts the people with an event", counted, "events"),
            (f"if {name} is the percentage with an event", shares, "events_percent"),
        ):
            if found and (not statistic or len(found) == max(len(draft.arms), 1)):
                parts = {
                    e: {"statistics": (statistic or e.first or "mean",), "arm": e.arm, "outcome": name}
                    for e in found
                }
                options[purpose] = {entry: entry.but(**own) for entry, own in parts.items()}
    return dict(list(options.items())[:12])
