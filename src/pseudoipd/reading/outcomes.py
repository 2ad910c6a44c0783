"""Choosing one outcome for each trial."""

from typing import Any

import numpy as np

from pseudoipd.errors import Problem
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
)  # fmt: skip
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import ask, listed, several
from pseudoipd.reading.timing import PERCENT

_COUNTS = ("events", "nonevents")
_MEANS = "means"


def choose_outcome(records: Records, outcome: Any) -> tuple[Records, Records]:
    """The records of the chosen outcome, and those of the sheet's others."""
    records = _counts_apart(records)
    has_data = records.has_outcome | records.has_contrast
    facets = [records[name] for name in ("outcome", "scale", "kind")]
    name = joined(joined(facets[0], facets[1], ": "), facets[2], ": ")
    name = np.where(name == "", _MEANS, name).astype(object)
    records = records.replace(name=name)
    trial, offered = records.by("study"), _offered(records, has_data)
    records.account.choices["outcome"] = offered
    wanted = [key_of(item) for item in several(outcome)]
    rank = np.zeros(len(records))
    if wanted:
        rank = _ranks(records, several(outcome), offered)
    # A percentage change, or a count made from the same scale, is taken only if asked for or alone.
    is_open, is_plain = ~np.isnan(rank) & has_data, records["kind"] == ""
    asks_kind = np.isin(each(key_of, records["kind"]), wanted) | np.isin(each(key_of, name), wanted)
    if (is_open & is_plain).any():
        is_implicit = ~is_plain & (bool(wanted) | (records["kind"] == PERCENT))
        rank[
            is_plain if (asks_kind & ~is_plain).any() and _MEANS not in wanted else is_implicit & ~asks_kind
        ] = np.nan
    elif is_open.any():
        rank[is_plain & anywhere(trial, has_data)] = np.nan
    is_chosen = rank == smallest(
        trial, np.where(has_data | ~anywhere(trial, has_data & ~np.isnan(rank)), rank, np.nan)
    )
    _check_one(records, is_chosen & has_data, wanted, offered)
    is_chosen &= anywhere(groups(trial, name), has_data) | ~anywhere(trial, is_chosen & has_data)
    only_percent = anywhere(trial, (records["kind"] == PERCENT) & is_open) & ~anywhere(
        trial, is_chosen & has_data
    )
    others = records.take(~is_chosen)
    if only_percent.any() and not (records["kind"][is_chosen] == PERCENT).any():
        reason = f"gives only a percentage change, which is not mixed with absolute values; see outcome={PERCENT!r}"
        records = records.set_aside(dict.fromkeys(records["study"][only_percent], reason))
        is_chosen, trial = is_chosen[~only_percent], trial[~only_percent]
    if (lacking := ~anywhere(trial, is_chosen)).any():
        records.account.notes.append(
            f"These studies do not report the chosen outcome: {listed(records['study'][lacking])}."
        )
    return _described(records.without(~is_chosen, "another outcome", "name")), others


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
    has_scales = anywhere(
        records.by("outcome"), variety(records.by("study", "outcome"), records["scale"], has_data) > 1
    )
    scale = np.where(has_scales, records["scale"], "")
    names = joined(joined(records["outcome"], scale, ": "), records["kind"], ": ")
    names = np.where(names == "", _MEANS, names).astype(object)[has_data]
    trials = variety(groups(names), records["study"][has_data]) if len(names) else np.zeros(0)
    offered = distinct(names[np.lexsort([-trials, records["kind"][has_data] != ""])])
    return [] if offered == [_MEANS] else offered


def _ranks(records: Records, wanted: list[Any], offered: list[str]) -> Array:
    """Each record's place in the priority list, NaN if it is not on it."""
    outcome, scale, kind = (records[name] for name in ("outcome", "scale", "kind"))
    forms = [outcome, scale, kind, records["name"], joined(outcome, scale, ": "), joined(outcome, kind, ": ")]
    forms.append(np.where(kind == "", _MEANS, "").astype(object))
    keys = [each(key_of, form) for form in forms]
    rank = np.zeros(len(records))
    named, is_listed = np.zeros((3, len(records)), dtype=bool), np.zeros(len(records), dtype=bool)
    for place, item in enumerate(wanted):
        matches = [key == key_of(item) for key in keys]
        if not np.any(matches) or not key_of(item):
            ask(
                f"The sheet has no outcome called {item!r}."
                + " It has only one, so leave this out." * (not offered),
                outcome=offered,
            )
        is_match = np.any(matches, axis=0)
        # An earlier item outweighs all later ones together, so ["pain", "VAS"] prefers pain on a VAS.
        rank -= is_match * 0.5 ** min(place, 1000)
        is_listed |= is_match
        for facet in (0, 2):
            named[facet] |= is_match & (matches[facet] | matches[3] | matches[4] * (facet == 0) | matches[5])
    if named[0].any():
        is_listed &= named[0]
    if (named[2] & (kind != "")).any() and (named[0] | (keys[1] != "")).any():
        is_kind_only = np.isin(keys[2], list(map(key_of, wanted))) & ~np.isin(
            keys[1], list(map(key_of, wanted))
        )
        if np.isin(keys[1], list(map(key_of, wanted))).any():
            is_listed &= ~is_kind_only
    return np.where(is_listed, rank, np.nan)


def _check_one(records: Records, is_chosen: Array, wanted: list[str], offered: list[str]) -> None:
    trial = records.by("study")
    is_mixed = is_chosen & (variety(trial, records["name"], is_chosen) > 1)
    names_outcome = (
        np.isin(each(key_of, records["outcome"]), wanted).any()
        or np.isin(each(key_of, records["name"]), wanted).any()
    )
    kinds = set(zip(records["kind"][is_chosen] == PERCENT, records.has(_COUNTS)[is_chosen], strict=True))
    is_unlike = len(kinds) > 1 or (not wanted and len(set(records["kind"][is_chosen])) > 1)
    if not (
        is_mixed.any()
        or is_unlike
        or (not names_outcome and len(distinct(records["outcome"][is_chosen])) > 1)
    ):
        return
    options = offered if not wanted else distinct(records["name"][is_chosen])
    plain = [name for name in options if name in set(records["name"][records["kind"] == ""])]
    hint = "A list takes, from each trial, the first that it reports"
    if len(distinct(records["outcome"][is_chosen])) > 1 or not plain:
        ask(
            "The sheet holds several outcomes.",
            f"{hint}; list only those that measure the same thing.",
            outcome=options,
        )
    if not is_mixed.any() or len(plain) < 2:
        ask("The sheet holds outcomes of several kinds.", outcome=options)
    ask(
        f"These trials have several scales: {listed(records['study'][is_mixed])}.",
        f"{hint}. To keep every trial, put them all in your order of preference:\n    outcome={plain!r}",
        outcome=options,
    )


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
            Problem(
                f"The trials give different units ({listed(units)}); convert them if they are not the same."
            )
        )
    name = " / ".join(outcomes) + (f" ({' / '.join(kinds)})" if kinds and outcomes else " / ".join(kinds))
    return records.replace(outcome=blank(len(records), name), scale=scale, unit=unit)
