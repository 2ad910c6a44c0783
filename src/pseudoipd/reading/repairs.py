"""Habits of hand-made sheets that would otherwise pass for more trials, more arms or missing numbers."""

import re

import numpy as np

from pseudoipd.reading.arrays import Array, anywhere, each, first_where, groups, is_first, total, variety
from pseudoipd.reading.records import Records
from pseudoipd.reading.timing import days_of, visit_named
from pseudoipd.reading.words import find_time, time_name
from pseudoipd.wording import listed

_WORDED = re.compile(r"\d[ _-]?[dwmyh]|day|week|wk|month|pre|post|base|follow")
_SIZE = re.compile(r",? ?[(\[]?\bn ?= ?(\d+)[)\]]?", re.IGNORECASE)
_VISIT = re.compile(
    r"\b(baseline|pre|post|follow-? ?up)(?:[ -]?(?:test|treatment|intervention))?\b", re.IGNORECASE
)


def repair(records: Records) -> Records:
    records = _sizes_in_labels(_without_placeholders(records))
    for name in ("study", "arm"):
        records = _times_in_labels(records, name)
    return _carry_sizes(_without_bare_totals(records))


def _without_placeholders(records: Records) -> Records:
    """Forest plots list a trial without data as nothing but zeros."""
    is_empty = records.number("n_") == 0
    if not is_empty.any():
        return records
    is_empty &= ~np.nan_to_num(list(records.numbers.values())).any(axis=0)
    return records.replace(
        {field: np.where(is_empty, np.nan, values) for field, values in records.numbers.items()},
        fault=np.where(is_empty, "an arm has nothing but zeros", records["fault"]),
    )


def _sizes_in_labels(records: Records) -> Records:
    """An arm written as "Yoga (n = 24)"."""
    sizes = each(
        lambda arm: float(match[1]) if (match := _SIZE.search(arm)) else np.nan, records["arm"], float
    )
    if np.isnan(sizes).all():
        return records
    arm = each(lambda arm: _SIZE.sub("", arm) or arm, records["arm"])
    return records.replace(
        {**records.numbers, "n_enrolled": np.where(np.isnan(sizes), records.number("n_enrolled"), sizes)},
        arm=arm,
    )


def _split(label: str) -> tuple[str, str]:
    """A label without the visit in it, and that visit."""
    if found := find_time(label):
        amount, unit, rest = found
        stem, time = rest, time_name(amount, unit)
    elif match := _VISIT.search(label):
        stem, time = _VISIT.sub(" ", label), match[0]
    else:
        return label, ""
    return " ".join(re.sub(r"\(\s*\)|\[\s*\]|\bat\b", " ", stem).split()).strip(" ,:;_-"), time


def _times_in_labels(records: Records, name: str) -> Records:
    """The names "Lee 2020 (6 months)" and "Lee 2020 (12 months)" are one trial, as two such controls are one arm."""
    if any(records["time"]) or not _WORDED.search("\n".join(set(records[name])).lower()):
        return records
    stem, time = np.array(each(_split, records[name]).tolist(), dtype=object).T
    trial = groups(stem) if name == "study" else records.by("study")
    same = groups(trial, stem)
    is_repeated = (variety(same, time, time != "") > 1) & (stem != "")
    if name == "arm":
        # Treatments that last 8 or 12 weeks are two arms; it is the control's repeats that show visits.
        is_repeated &= ~anywhere(trial, ~is_repeated)
    if not is_repeated.any():
        return records
    records.account.notes.append(
        f"Visits are read from the {name} labels of {listed(records['study'][is_repeated])}."
    )
    days = days_of(time)
    is_early = is_repeated & (each(visit_named, time) == "baseline")
    numbers = dict(records.numbers)
    for field in [field for field in numbers if field.endswith("_followup") and is_early.any()]:
        early = field.replace("_followup", "_baseline")
        numbers[early] = np.where(is_early, numbers[field], records.number(early))
        numbers[field] = np.where(is_early, np.nan, numbers[field])
    return records.replace(
        numbers,
        **{name: np.where(is_repeated, stem, records[name])},
        time=np.where(is_repeated, time, ""),
        days=np.where(is_repeated, days, np.nan),
        visit=np.where(is_early, "baseline", records["visit"]),
        is_firm=records["is_firm"] | is_repeated,
    )


def _without_bare_totals(records: Records) -> Records:
    """A last row that only adds up the n of the rows above."""
    is_last = records["row"] == records["row"].max(initial=0)
    n = np.nan_to_num(records.number("n_"))
    side = records.by("side")
    is_sum = is_last & (n > 0) & (total(side, n) == 2 * n) & (total(side, n > 0) > 2)
    is_unnamed = anywhere(records.by("study"), ~is_last)
    is_total = (
        is_last
        & is_unnamed
        & is_sum[is_last].all()
        & (~records.has_outcome | (records["side"] != "") | (records["arm"] == ""))
    )
    return records.without(is_total, "a total, not a trial")


def _carry_sizes(records: Records) -> Records:
    """An n that is written only on its arm's first row holds for the arm's other outcomes and visits."""
    n = records.number("n_")
    arm, is_given = records.by("study", "arm"), ~np.isnan(n)
    is_first_row: Array = is_first(arm)
    if is_first_row.all() or not is_given.any() or (is_given & ~is_first_row).any():
        return records
    return records.replace({**records.numbers, "n_": first_where(arm, n, is_given)})
