"""A column is a statistic only as part of a set, and with values that such a statistic could have."""

import re
from collections import defaultdict

import numpy as np

from pseudoipd.reading.headers.fields import own_field
from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.vocabulary import PLAIN_COUNTS, WEAK, YES
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.reading.propose.names import is_descriptor
from pseudoipd.trials.columnar import groups

FRACTION = re.compile(r"\d+ ?/ ?\d+")
_SIZES = ("n", "n_enrolled")


def has_sizes(draft: Draft) -> bool:
    is_in_labels = any(
        key[:2] in ("n", "n@") for e in draft.entries for own in e.codes.values() for key in own
    )
    return is_in_labels or any({*_SIZES, "nonevents"} & set(entry.statistics) for entry in draft.results)


def _beside(draft: Draft, entry: Entry) -> list[Entry]:
    return [other for other in draft.results if other.place == entry.place and other is not entry]


def check_values(draft: Draft) -> None:
    texts, has_spreads = {entry.text for entry in draft.open}, any(entry.is_spread for entry in draft.results)
    for entry in draft.open:
        if "loose" in entry.marks and not entry.holds_pairs:
            entry.statistics = entry.statistics[1:]
        if entry.statistics in (("n",), () if not entry.outcome else None) and entry.marks & {
            "enrolled",
            "completed",
        }:
            entry.statistics = ("n_enrolled",)
        elif not entry.statistics and not entry.outcome and "analysed" in entry.marks:
            entry.statistics = ("n",)
        # Under one banner, "n" and "N" are the events and the total.
        if (
            entry.statistics == ("n",)
            and not has_spreads
            and re.sub(r"\bn\b", "N", entry.text) in texts - {entry.text}
        ):
            entry.statistics = ("events",)
        values = entry.numbers[~np.isnan(entry.numbers)]
        if len(values) and (
            (entry.first in (*_SIZES, "clusters") and ("percent" in entry.marks or values.max() <= 1))
            or (entry.first in ("p", "icc") and np.median(values) > 1)
            or (entry.is_weak and entry.is_flag and (entry.is_centre or entry.is_spread))
        ):
            entry.read_as("moderator")


def find_people(draft: Draft) -> None:
    """Rows without an n, several to an arm, are people."""
    lone = np.ones(len(draft.rows), bool)
    for entry in draft.results:
        lone &= (
            bool(entry.outcome)
            or not (entry.first in _SIZES or entry.is_centre or entry.is_spread)
            or ~entry.is_filled
        )
    arms = groups(draft.trial[lone], *(entry.cells[lone] for entry in draft.of_kind("arm", "role")))
    if draft.is_long and lone.sum() >= max(3 * len(set(arms)), 1) and not draft.said("spread", "statistic"):
        values = [e for e in draft.open if e.first == "value" or (e.visit and not e.statistics)]
        values = [
            e
            for e in values
            if not (e.is_flag or e.holds_pairs or is_descriptor(e.outcome)) and any(e.is_filled[lone])
        ]
        flags = [
            e
            for e in (*draft.open, *draft.free)
            if e.is_flag and alone(e.text).statistics in (("events",), ("value",))
        ]
        for entry in values or flags * (not has_sizes(draft)):
            entry.read_as("numbers")
            entry.statistics, entry.is_whole = ("value",) if values else ("event",), True
            entry.outcome = entry.outcome if values else entry.text * (len(flags) > 1)
    for entry in (entry for entry in draft.results if entry.first == "event" and entry.is_flag):
        entry.encode(lambda value: {"text": str(int(value.lower() in YES))})
    if any(entry.first in ("value", "event") and (entry.is_whole or entry.told) for entry in draft.results):
        for entry in [e for e in (*draft.open, *draft.free) if e.is_headed("person", "code")][
            : not draft.of_kind("person")
        ]:
            entry.read_as("person")


def name_locations(draft: Draft) -> None:
    """Columns such as "Baseline" or "x" say no statistic. Their set, or their cells, must show it."""
    has_means = any(e.is_centre and not is_descriptor(e.outcome) for e in draft.of_kind("numbers"))
    by_row, visits = draft.said("spread", "statistic"), defaultdict(set)
    for entry in (entry for entry in draft.results if entry.is_location and entry.visit):
        visits[entry.outcome].add(entry.visit)
    for entry in (entry for entry in draft.open if entry.first in ("", "value", "x", "r")):
        beside, is_letter = _beside(draft, entry), entry.first in ("x", "r")
        is_counted = (
            is_letter
            and not (has_means or entry.outcome)
            and entry.values
            and not np.nansum(entry.numbers % 1)
        )
        if entry.first == "r" and not is_counted:
            continue
        if entry.is_headed("code", also=["arm"], others=1):
            entry.read_as("moderator")
        elif entry.share(FRACTION.match) > 0.5 and (entry.arm or (draft.is_long and not has_means)):
            entry.statistics = ("events", "n")
        elif any(other.is_centre for other in beside) or (is_letter and has_means):
            entry.read_as("moderator")
        elif any(other.is_spread for other in beside) or (
            entry.holds_pairs and (entry.visit or entry.arm or not has_means)
        ):
            entry.statistics = ("mean",)
        elif is_counted and len(visits[entry.outcome]) < 2:
            entry.statistics = ("events",)
        elif entry.first == "value" and by_row:
            entry.statistics = ("any",)
        elif entry.visit and len(visits[entry.outcome]) > 1 and has_sizes(draft):
            entry.statistics = ("mean",)
            entry.doubt("Its header names no statistic.")
        else:
            entry.read_as("moderator")


def name_counts(draft: Draft) -> None:
    """Deaths are told from responders by their word. A share of the people is not a count of them."""
    counts = [entry for entry in draft.open if "events" in entry.statistics]
    words = {entry: entry.parse.spelling("statistic").split() for entry in counts if not entry.outcome}
    names = {
        e: "".join(w for w in own if alone(w).statistics == ("events",) and w not in PLAIN_COUNTS)
        for e, own in words.items()
    }
    for entry, name in names.items() if len({name.rstrip("s") for name in names.values()} - {""}) > 1 else ():
        entry.outcome = name.capitalize()
    shares = []
    for entry in counts:
        is_proportion = np.nanmax(entry.numbers, initial=0) <= 1 and np.nansum(entry.numbers % 1)
        is_marked = entry.marks & {"percent", "proportion"} or entry.share(lambda value: "%" in value)
        if (is_marked or is_proportion) and not (entry.holds_pairs or entry.share(FRACTION.match)):
            shares.append(entry)
        elif re.search(r"% ?\([nN]\b", entry.text):
            entry.encode(lambda value: (count := re.search(r"\((.*)\)", value)) and {"text": count[1]})
    counted = {entry.outcome for entry in counts if entry not in shares}
    for entry in shares:
        if entry.outcome in counted:
            entry.read_as("moderator")
        elif all(other.share(lambda value: "%" in value) == 1 for other in shares):
            entry.statistics = ("events_percent",)
    if shares := [entry for entry in shares if entry.kind == "numbers" and entry.first == "events"]:
        kinds = {
            "if percentages": "events_percent",
            "if proportions": "events_proportion",
            "if counts": "events",
        }
        options = {purpose: dict.fromkeys(shares, field) for purpose, field in kinds.items()}
        draft.ask("shares", "Are the numbers under {} counts of people, or shares?", shares, options)


def keep_whole_sets(draft: Draft) -> None:
    """An outcome needs a result after baseline, for two arms. Other columns describe the trial."""
    for entry in [entry for entry in draft.open if draft.arms and not (entry.arm or entry.is_shared)]:
        _give_up(draft, entry, "it does not say which arm it is about")
    ranks = {name: _rank(draft, name) for name in dict.fromkeys(entry.outcome for entry in draft.results)}
    contrasted = {entry.outcome for entry in draft.of_kind("numbers") if entry.contrast}
    best = max([1, *ranks.values(), 2 * bool(contrasted)])
    outcomes = [name for name, rank in ranks.items() if rank == best]
    _pair_baselines(draft, outcomes)
    for entry in (entry for entry in draft.open if entry.outcome not in outcomes):
        if ranks[entry.outcome]:
            entry.read_as("moderator", doubt="It is taken to describe the trial, and not to be an outcome.")

        elif not entry.is_shared or (entry.outcome and entry.outcome not in contrasted):
            _give_up(draft, entry, "it is not part of a result after baseline for both arms")
    has_two_visits = any(e.visit in ("baseline", "change") for e in draft.results) or draft.of_kind(
        "visit", "statistic"
    )
    for entry in draft.open:
        beside = _beside(draft, entry)
        if entry.first in ("t", "p"):
            is_stray, entry.visit = entry.visit != "change" and "paired" not in entry.text.lower(), "change"
        elif entry.first == "r":
            is_stray = not (has_two_visits or entry.text == "r") or _follows_from_d(draft, entry)
        elif entry.parse.spelling("statistic") == "no":
            is_stray = not any(other.parse.spelling("statistic") == "yes" for other in beside)
        elif partner := {"min": "max", "max": "min"}.get(entry.first):
            is_stray = entry.parse.spelling("statistic").split(" ")[0] in WEAK and not own_field(entry.text)
            is_stray &= not any(other.first == partner for other in beside)
        else:
            is_stray = entry.is_spread and entry.is_weak and not any(other.is_location for other in beside)
        if is_stray:
            entry.read_as("moderator")
        elif "sd" in entry.statistics and [e.first for e in (entry, *beside) if e.is_location] == ["gmean"]:
            entry.statistics = tuple("gsd" if name == "sd" else name for name in entry.statistics)


def _rank(draft: Draft, name: str) -> int:
    """2 for an outcome, 1 for what is one only if there is nothing better, and 0 for what is not."""
    own = [entry for entry in draft.results if entry.outcome == name]
    located = [entry for entry in own if entry.is_location and (entry.values or entry.told)]
    later = [entry for entry in located if entry.visit != "baseline"]
    if any(entry.told for entry in located):
        return 2
    if not later or (draft.arms and len({entry.arm for entry in later}) < 2):
        return 0
    if not name or len({entry.visit for entry in located}) > 1:
        return 2
    if is_descriptor(name) or not any(
        entry.is_spread or entry.holds_pairs or entry.is_count for entry in own
    ):
        return 0
    has_main = (
        draft.of_kind("outcome")
        or len({e.visit for e in draft.results if e.is_centre and not e.outcome} - {""}) > 1
    )
    return (
        1
        if alone(name).visit == "baseline" or (has_main and not later[0].visit and not later[0].is_count)
        else 2
    )


def _pair_baselines(draft: Draft, outcomes: list[str]) -> None:
    """A baseline that names no outcome is that of the one which lacks a baseline."""
    orphans = [entry for entry in draft.open if entry.place[::2] == ("", "baseline") and "" not in outcomes]
    lacking = [
        name for name in outcomes if not any(e.place[::2] == (name, "baseline") for e in draft.results)
    ]
    if len(lacking) > 1 and any(entry.is_location for entry in orphans):
        sets = {name: [entry for entry in draft.results if entry.outcome == name] for name in lacking}
        options = {
            f"if it is that of {name}": {e: e.but(outcome="") for e in own} for name, own in sets.items()
        }
        ignored = {"to leave it out": dict.fromkeys(orphans, "ignore")}
        draft.ask(
            "whose_baseline",
            "The headers do not say which outcome has the baseline under {}.",
            orphans,
            options | ignored,
            positions=[e.position for e in draft.results],
        )
    for entry in orphans if lacking else ():
        entry.outcome = lacking[0]


def _give_up(draft: Draft, entry: Entry, reason: str) -> None:
    """A statistic that goes unused is said beside the result, unless its header describes the trial."""
    is_dated = (
        entry.visit in ("followup", "change") and entry.parse.statistics and not is_descriptor(entry.outcome)
    )
    is_vague = (
        entry.is_weak
        or entry.is_flag
        or entry.first in ("p", "t")
        or (entry.marks and not entry.parse.statistics)
    )
    if is_vague or (entry.outcome and not is_dated):
        entry.read_as("moderator")
    else:
        draft.skip(entry, reason, is_caution=True)


def _follows_from_d(draft: Draft, entry: Entry) -> bool:
    """An effect size, r = d / √(d² + 4), is no correlation between visits."""
    effects = (np.abs(e.numbers) for e in draft.entries if e.effect in ("smd", "estimate") and e.values)
    return any(
        np.nanmax(np.abs(np.abs(entry.numbers) - d / np.sqrt(d**2 + 4)), initial=0) < 0.03 for d in effects
    )
