"""From records to arms: rows about one arm are joined, and rows that contradict each other are not."""

import re
from collections import defaultdict

import numpy as np

from pseudoipd.notes import Note
from pseudoipd.reading.arrays import Array, anywhere, distinct, groups, is_first, joined, spread_of, variety
from pseudoipd.reading.columns import Column
from pseudoipd.reading.double_counting import (
    name_shared_controls,
    rejoin_split_controls,
    restore_divided_controls,
    without_subtotals,
)
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import ask
from pseudoipd.wording import listed

_ANALYSIS = re.compile(r"\b(m?itt|pp|per[ -]protocol|completers?|locf|intention|(un)?adjusted)\b", re.I)
_OCCASION = re.compile(r"assessment|evaluation|time ?point|visit|follow", re.IGNORECASE)
_LONGEST_ANALYSIS_NAME = 40
_SIZES = ("n_", "cluster", "all_clusters")


def into_arms(
    records: Records, spare: list[Column], study_headers: list[str], sizes: list[Column]
) -> Records:
    """One record an arm.

    `spare` holds the unused columns, which may explain why an arm appears twice; `sizes` those that give an n.
    """
    records = _without_reviewers_imputations(records)
    if not is_first(records.by("study", "arm")).all():
        _flag_duplicates(records)
        records = _name_extra_arms(_name_roles_apart(records), spare)
        records = _one_each(_refuse_clashes(records, spare, study_headers), sizes)
    renamed = name_shared_controls(records)
    return without_subtotals(records if renamed is records else _one_each(renamed, sizes))


def _one_each(records: Records, sizes: list[Column]) -> Records:
    return rejoin_split_controls(restore_divided_controls(records, sizes)).merged(records.by("study", "arm"))


def _clashes(records: Records, arm: Array) -> Array:
    """The records of arms whose rows give different values for one field."""
    # The n of a shared control may have been divided between its rows.
    may_be_divided = (records["role"] == "control") & ~anywhere(arm, records.has(["events"]))
    clashes = np.zeros(len(records), dtype=bool)
    for field, values in records.numbers.items():
        low, high = spread_of(arm, values)
        clashes |= (high - low > 1e-9 * np.abs(high)) & ~(may_be_divided & field.startswith(_SIZES))
    return clashes


def _without_reviewers_imputations(records: Records) -> Records:
    is_imputed = records["visit"] == "imputed"
    if not is_imputed.any():
        return records
    is_spare = is_imputed & anywhere(records.by("study"), ~is_imputed & records.has_outcome)
    for study in distinct(records["study"][is_imputed & ~is_spare]):
        records.account.flags.append(Note("the sheet marks its follow-up values as imputed", study))
    return records.without(is_spare, "imputed by the reviewer from values that are used instead")


def _flag_duplicates(records: Records) -> None:
    """A row that only repeats another is counted once. Across, arms repeat by design if there are three."""
    is_copy = records.has_outcome & ~is_first(groups(records.by("study", "arm"), *records.numbers.values()))
    is_copy &= ~anywhere(records.by("row"), ~is_copy)
    is_copy &= (records["side"] == "") | (variety(records.by("study"), records["arm"]) == 2)
    for at in np.flatnonzero(is_copy & is_first(records["row"])):
        message = f"{records.place([records['row'][at]])} duplicates an earlier one, and is counted once"
        records.account.flags.append(Note(message, records["study"][at]))


def _name_roles_apart(records: Records) -> Records:
    """A drug and its own low dose, as control, may share a label."""
    trial, names = records.by("study"), records["arm"]
    for extra in (records["detail"], "(" + records["role"] + ")"):
        names = np.where(variety(groups(trial, names), records["role"]) > 1, joined(names, extra), names)
    return records.replace(arm=names)


def _name_extra_arms(records: Records, spare: list[Column]) -> Records:
    """Rows with one label and different numbers are different arms, if the other role stays the same."""
    trial, arm, role = records.by("study"), records.by("study", "arm"), records.by("study", "role")
    clashes = _clashes(records, arm)
    if not clashes.any():
        return records
    is_steady = anywhere(role, records.has_outcome) & ~anywhere(role, clashes)
    has_anchor = clashes & anywhere(trial, is_steady)
    is_named = ~anywhere(arm, _clashes(records, groups(arm, records["detail"])))
    all_are_named = (records["side"] == "") & ~anywhere(trial, clashes & ~is_named)
    by_name = clashes & is_named & (has_anchor | all_are_named)
    by_number = has_anchor & ~is_named & ~_is_one_arm(records, arm, spare)
    names = np.where(by_name, joined(records["arm"], records["detail"], ": "), records["arm"])
    version = groups(arm, *records.numbers.values())
    seen: dict[int, dict[int, int]] = defaultdict(dict)
    for at in np.flatnonzero(by_number):
        names[at] += f" {seen[arm[at]].setdefault(version[at], len(seen[arm[at]]) + 1)}"
    if studies := listed(records["study"][by_number]):
        records.account.notes.append(
            f"Further rows against one comparator are further arms in: {studies}. The comparator is counted once."
        )
    return records.replace(arm=names)


def _is_one_arm(records: Records, arm: Array, spare: list[Column]) -> Array:
    """Rows that are the same people again: they share a baseline, or differ in visit or in analysis."""
    baseline = groups(arm, *map(records.number, ("mean_baseline", "sd_baseline", "n_")))
    is_same = anywhere(arm, records.has(["sd_baseline"]) & (variety(baseline, records.results) > 1))
    is_same |= variety(arm, records["visit"]) > 1
    for column in spare:
        is_analysis = column.share(_ANALYSIS.search) and max(map(len, column.values)) < _LONGEST_ANALYSIS_NAME
        if is_analysis or _OCCASION.search(column.text):
            is_same |= variety(arm, column.cells[records["row"]]) > 1
    return is_same


def _refuse_clashes(records: Records, spare: list[Column], study_headers: list[str]) -> Records:
    """Ask what repeated rows are. If they are few, or nothing tells them apart, set their trials aside."""
    clashing = records.take(_clashes(records, records.by("study", "arm")))
    if not len(clashing):
        return records
    arm, rows = clashing.by("study", "arm"), defaultdict(list)
    for study, row in zip(clashing["study"], clashing["row"], strict=True):
        rows[study].append(row)
    tellers = [c for c in spare if not _clashes(clashing, groups(arm, c.cells[clashing["row"]])).any()]
    tellers = sorted(tellers, key=lambda column: (column.has_numbers, len(column.values)))[:3]
    headers = [column.header for column in tellers]
    if tellers and 4 * len(rows) > len(distinct(records["study"])):
        ask(
            f"In {listed(rows)}, an arm has several rows, which differ in their numbers and in {listed(headers)}.",
            "where= keeps one set of rows; columns= says that they are outcomes or visits; study= makes them "
            "separate trials, which is right only if they are different people.",
            where=[{c.header: cell} for c in tellers for cell in distinct(c.cells[clashing["row"]])[:8]],
            columns=[{header: field} for header in headers for field in ("outcome", "time")],
            study=[[*study_headers, header] for header in headers],
        )
    advice = "keep one, or add a column for the outcome, visit or arm"
    if tellers:
        advice = f"they differ in {headers[0]!r}: see where= and study="
    reason = f" give different numbers for the same arm; {advice}"
    return records.set_aside({study: records.place(own) + reason for study, own in rows.items()})
