"""Choosing one outcome for each trial."""

from typing import Any

import numpy as np

from pseudoipd.notes import Note
from pseudoipd.reading.arrays import (
    Array,
    anywhere,
    blank,
    distinct,
    each,
    groups,
    is_first,
    joined,
    key_of,
    smallest,
    variety,
)
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import ask, several
from pseudoipd.reading.timing import PERCENT
from pseudoipd.wording import listed

_COUNTS = ("events", "nonevents")
_MEANS = "means"


def choose_outcome(records: Records, outcome: Any) -> tuple[Records, Records]:
    """The records of the chosen outcome, and those of the sheet's others."""
    records = _counts_apart(records)
    records = records.replace(name=_names(records, records["scale"]))
    trial, has_data = records.by("study"), records.has_outcome | records.has_contrast
    offered = records.account.choices["outcome"] = _offered(records, has_data)
    wanted = several(outcome)
    rank = _ranks(records, wanted, offered) if wanted else np.zeros(len(records))
    is_percent = (records["kind"] == PERCENT) & has_data & ~np.isnan(rank)
    rank[_is_wrong_kind(records, wanted, has_data & ~np.isnan(rank))] = np.nan
    # A trial's best outcome is one for which it has results, if there is any such.
    counts = has_data | ~anywhere(trial, has_data & ~np.isnan(rank))
    is_chosen = rank == smallest(trial, np.where(counts, rank, np.nan))
    is_chosen &= anywhere(groups(trial, records["name"]), counts)
    _check_one(records, is_chosen & has_data, wanted, offered)
    others = records.take(~is_chosen)
    if (is_stranded := anywhere(trial, is_percent) & ~anywhere(trial, is_chosen & has_data)).any():
        reason = f"gives only a percentage change, which is not mixed with absolute values; see outcome={PERCENT!r}"
        records = records.set_aside(dict.fromkeys(records["study"][is_stranded], reason))
        is_chosen, trial = is_chosen[~is_stranded], trial[~is_stranded]
    if lacking := listed(records["study"][~anywhere(trial, is_chosen)]):
        records.account.notes.append(f"These studies do not report the chosen outcome: {lacking}.")
    return _described(records.without(~is_chosen, "another outcome", "name")), others


def _names(records: Records, scale: Array) -> Array:
    names = joined(joined(records["outcome"], scale, ": "), records["kind"], ": ")
    return np.where(names == "", _MEANS, names)


def _is_wanted(labels: Array, wanted: list[Any]) -> Array:
    keys = set(map(key_of, wanted))
    return each(lambda label: key_of(label) in keys, labels, bool)


def _counts_apart(records: Records) -> Records:
    """Counts and means are different outcomes, even on one row."""
    counted = records.has(_COUNTS)
    measured = records.replace({f: v for f, v in records.numbers.items() if f not in _COUNTS}).has_outcome
    if not (counted.any() and measured.any()):
        return records
    is_both = counted & measured
    rows = np.repeat(np.arange(len(records)), 1 + is_both)
    records = records.take(rows)
    is_count = counted[rows] & ~(is_both[rows] & is_first(rows))
    numbers = {
        field: values if field.startswith("n_") else np.where(is_count == (field in _COUNTS), values, np.nan)
        for field, values in records.numbers.items()
    }
    is_unnamed = is_count & (records["kind"] == "") & anywhere(records.by("outcome"), measured[rows])
    return records.replace(numbers, kind=np.where(is_unnamed, "events", records["kind"]).astype(object))


def _offered(records: Records, has_data: Array) -> list[str]:
    """Outcomes, the most widely reported first. A scale is named only where a trial has several."""
    has_several = variety(records.by("study", "outcome"), records["scale"], has_data) > 1
    scale = np.where(anywhere(records.by("outcome"), has_several), records["scale"], "")
    names = _names(records, scale)
    if len(distinct(names)) > 1:
        trials = variety(groups(names), records["study"], has_data)
        order = np.lexsort([-trials, records["kind"] != ""])
        return distinct(names[order][has_data[order]])
    return [name for name in distinct(names) if name != _MEANS]


def _ranks(records: Records, wanted: list[Any], offered: list[str]) -> Array:
    """Each record's place in the priority list, the lowest best; NaN if it is not on it."""
    outcome, scale, kind = (records[name] for name in ("outcome", "scale", "kind"))
    whole = [outcome, records["name"], joined(outcome, scale, ": "), joined(outcome, kind, ": ")]
    keys = [each(key_of, form) for form in (*whole, scale, np.where(kind == "", _MEANS, kind))]
    rank = np.zeros(len(records))
    for place, item in enumerate(wanted):
        is_match = np.any([key == key_of(item) for key in keys], axis=0)
        if not is_match.any() or not key_of(item):
            advice = "" if offered else " It has only one, so leave this out."
            ask(f"The sheet has no outcome called {item!r}.{advice}", outcome=offered)
        # An earlier item outweighs all later ones together, so ["pain", "VAS"] prefers pain on a VAS.
        rank -= is_match * 0.5 ** min(place, 1000)
    # Once an outcome or a scale is named, a matching scale or kind does not bring in the others.
    by_outcome = np.any([_is_wanted(form, wanted) for form in whole], axis=0)
    is_listed = next((mask for mask in (by_outcome, _is_wanted(scale, wanted)) if mask.any()), rank < 0)
    return np.where(is_listed | (_is_wanted(scale, wanted) & (outcome == "")), rank, np.nan)


def _is_wrong_kind(records: Records, wanted: list[Any], is_open: Array) -> Array:
    """Plain values come first. A percentage change, or a count made from a named scale, must be asked for."""
    kind = records["kind"]
    is_plain = kind == ""
    is_asked = ~is_plain & (_is_wanted(kind, wanted) | _is_wanted(records["name"], wanted))
    is_asked |= ~is_plain & _is_wanted(joined(records["outcome"], kind, ": "), wanted)
    if is_asked.any():
        return ~is_asked & ~(is_plain & (_MEANS in wanted))
    if (is_open & is_plain).any():
        return ~is_plain if wanted else kind == PERCENT
    return is_plain & anywhere(records.by("study"), is_open)


def _check_one(records: Records, is_chosen: Array, wanted: list[Any], offered: list[str]) -> None:
    """Ask, unless each trial has one outcome, and these are of one kind and either the same or listed."""
    chosen = records.take(is_chosen)
    outcomes, names = distinct(chosen["outcome"]), distinct(chosen["name"])
    is_listed = _is_wanted(chosen["outcome"], wanted) | _is_wanted(chosen["name"], wanted)
    has_several = variety(chosen.by("study"), chosen["name"]) > 1
    kinds = groups(chosen["kind"] == PERCENT if wanted else chosen["kind"], chosen.has(_COUNTS))
    options = names if wanted else offered
    hint = "A list takes, from each trial, the first that it reports."
    if len(outcomes) > 1 and not is_listed.any():
        hint += " List only those that measure one thing."
        headers = [header for header, field in records.account.headers.items() if field == "outcome"]
        for header in [] if has_several.any() else headers:
            hint += f" If all do, and differ only in wording, pass columns={{{header!r}: 'moderator'}}."
        ask(
            "The sheet holds several outcomes.",
            hint,
            outcome=options,
        )
    first_kind = set(chosen["name"][chosen["kind"] == min(chosen["kind"], default="")])
    scales = [name for name in options if name in first_kind]
    if has_several.any() and len(scales) > 1:
        hint = (
            f"{hint} To keep every trial, put them all in your order of preference:\n    outcome={scales!r}"
        )
        ask(
            f"These trials have several scales: {listed(chosen['study'][has_several])}.",
            hint,
            outcome=options,
        )
    if has_several.any() or kinds.any():
        ask("The sheet holds outcomes of several kinds.", outcome=options)


def _described(records: Records) -> Records:
    """Give the table one outcome name. Outcomes chosen from a priority list become its scales."""
    outcomes, kinds = distinct(records["outcome"]), distinct(records["kind"])
    scale, unit = records["scale"], records["unit"]
    if len(outcomes) > 1:
        scale = np.where(scale == "", records["outcome"], scale)
    if PERCENT in kinds:
        unit = blank(len(records), "%")
        records = records.replace(
            {f: v for f, v in records.numbers.items() if f.endswith(("change", "_")) or f[:2] == "n_"}
        )
        records.account.notes.append("The outcome is the percentage change, so absolute values are not used.")
    elif len(units := distinct(each(key_of, unit))) > 1 and len(distinct(scale)) < 2:
        records.account.flags.append(
            Note(f"The trials give different units ({listed(units)}); convert them if they are not the same.")
        )
    name = " / ".join(outcomes) + (f" ({' / '.join(kinds)})" if kinds and outcomes else " / ".join(kinds))
    return records.replace(outcome=blank(len(records), name), scale=scale, unit=unit)
