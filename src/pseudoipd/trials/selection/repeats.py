"""From records to arms: rows about one arm are joined, and rows that contradict each other are not."""

import re
from collections import defaultdict
from itertools import combinations

import numpy as np

from pseudoipd.notes import Remedy
from pseudoipd.trials.columnar import (
    Records,
    Values,
    anywhere,
    distinct,
    first_in,
    groups,
    is_first,
    least,
    members,
    variety,
)
from pseudoipd.trials.selection.shared import name_shared_controls, whole_controls, without_subtotals
from pseudoipd.trials.selection.work import Work, has_result
from pseudoipd.wording import listed

# Rows that differ in one of these are the same people again.
_ANALYSIS = re.compile(
    r"\b(m?itt|pp|per[ -]protocol|completers?|locf|intention|(un)?adjusted)\b", re.IGNORECASE
)
_OCCASION = re.compile(r"assessment|evaluation|time|visit|follow|outcome|measure", re.IGNORECASE)
_TEXT = ("scale", "design", "direction", "unit", "visit", "time")
_MEASURED = re.compile(r"[-+]?\d*[.,]\d{2,}%?|.*\d ?%\)?")
_MOST_VALUES = 24


def into_arms(work: Work, records: Records) -> Records:
    """One record for each arm."""
    records = _without_imputed(work, records)
    if not is_first(records.by("study", "arm")).all():
        _flag_duplicates(work, records)
        records = _merged(work, _refuse_clashes(work, _name_further_arms(work, records)))
    renamed = name_shared_controls(work, records)
    return without_subtotals(work, records if renamed is records else _merged(work, renamed))


def _merged(work: Work, records: Records) -> Records:
    arm = records.by("study", "arm")
    records = whole_controls(work, records, arm).filled(arm, records.numbers)
    leader = first_in(arm, has_result(records) & ~records["is_baseline"])
    leader = np.where(records["is_baseline"][leader], first_in(arm), leader)[first_in(arm)]
    records = records.labelled(
        **{label: records[label][first_in(arm, records[label] != "")] for label in (*_TEXT, "gap")}
    )
    return records.take(leader[is_first(arm)])


def _clashes(records: Records, arm: Values, fields: tuple[str, ...] = ()) -> Values:
    """The records of arms whose rows give different values for one field."""
    # The n of a shared control may have been divided between its rows.
    may_be_divided = (records["role"] == "control") & ~records["is_binary"]
    clashes = np.zeros(len(records), dtype=bool)
    for field in fields or records.numbers:
        low, high = least(arm, records.number(field)), -least(arm, -records.number(field))
        is_size = field == "n" or field.startswith(("n_", "cluster"))
        clashes |= (high - low > 1e-9 * np.abs(high)) & ~(may_be_divided & is_size)
    return clashes


def _without_imputed(work: Work, records: Records) -> Records:
    is_imputed = records["imputed"] != ""
    if not is_imputed.any():
        return records
    is_spare = is_imputed & anywhere(records.by("study"), ~is_imputed & has_result(records))
    for study in distinct(records["study"][is_imputed & ~is_spare]):
        work.flag("imputed_in_sheet", "the sheet marks its follow-up values as imputed", study)
    return work.leave(records, is_spare, "imputed by the reviewer from values that are used instead")


def _flag_duplicates(work: Work, records: Records) -> None:
    """A row that only repeats another is counted once. Across, arms repeat by design if there are three."""
    is_copy = has_result(records) & ~is_first(groups(records.by("study", "arm"), *records.numbers.values()))
    is_copy &= ~anywhere(records.by("line"), ~is_copy)
    is_copy &= (records["columns"] == "") | (variety(records.by("study"), records["arm"]) == 2)
    for at in np.flatnonzero(is_copy & is_first(records.by("line"))):
        work.flag(
            "duplicate_row",
            f"{work.rows([records['line'][at]])} duplicates an earlier one, and is counted once",
            records["study"][at],
        )


def _name_further_arms(work: Work, records: Records) -> Records:
    """Across the sheet, rows with other numbers under one name are further arms, if the other role stays the same."""
    trial, arm, role = records.by("study"), records.by("study", "arm"), records.by("study", "role")
    clashes = _clashes(records, arm)
    is_steady = anywhere(role, has_result(records)) & ~anywhere(role, clashes)
    is_further = (
        clashes
        & (records["columns"] != "")
        & anywhere(trial, is_steady)
        & ~anywhere(arm, records["is_baseline"])
    )
    if not is_further.any():
        return records
    is_further &= ~_are_same_people(work, records, arm)
    version, names = groups(arm, *records.numbers.values()), records["arm"].copy()
    for rows in members(arm, is_further):
        versions = list(dict.fromkeys(version[rows]))
        names[rows] = [f"{names[row]} {versions.index(version[row]) + 1}" for row in rows]
    if studies := listed(records["study"][is_further]):
        work.notes.append(
            f"Further rows against one comparator are further arms in: {studies}. The comparator is counted once."
        )
    return records.labelled(
        arm=names, group=np.where(records["group"] == records["arm"], names, records["group"])
    )


def _are_same_people(work: Work, records: Records, arm: Values) -> Values:
    """Rows that share a baseline or a result, or that differ in their visit or their analysis."""
    is_same = np.zeros(len(records), bool)
    for fields in (("mean_baseline", "sd_baseline", "n"), ("mean_followup", "n"), ("mean_change", "n")):
        shared = groups(arm, *map(records.number, fields))
        is_same |= anywhere(arm, records.has(fields[:1]) & _clashes(records, shared))
    for header in work.measurements.moderators:
        cells = work.measurements.columns[header][records["line"]]
        if _OCCASION.search(header) or any(
            len(cell) < 40 and _ANALYSIS.search(cell) for cell in distinct(cells)
        ):
            is_same |= variety(arm, cells) > 1
    return is_same


def _refuse_clashes(work: Work, records: Records) -> Records:
    """Ask what repeated rows are. If nothing tells them apart, or they are few, their trials are set aside."""
    arm = records.by("study", "arm")
    clashes = _clashes(records, arm)
    if not clashes.any():
        return records
    # With every pair of three arms on a row of its own, an arm is typed twice, and may be mistyped once.
    is_retyped = (
        clashes
        & (variety(arm, records["columns"]) > 1)
        & ~_clashes(records, arm, ("n", "mean_followup", "mean_change"))
    )
    is_retyped |= (
        clashes
        & (variety(records.by("study"), arm) > 2)
        & (records["columns"] != "")
        & ~_clashes(records, arm, ("n", "mean_followup", "mean_change", "events"))
        & records.has(["mean_followup", "mean_change"])
    )
    if is_retyped.any():
        return _refuse_clashes(work, _one_typing(work, records, arm, is_retyped))
    clashing = records.take(clashes)
    lines = defaultdict(list)
    for study, line in zip(clashing["study"], clashing["line"], strict=True):
        lines[study].append(line)
    tellers = _tellers(work, clashing)
    if tellers and (4 * len(lines) > len(distinct(records["study"])) or len(lines) > 2):
        _ask_about_rows(work, clashing, tellers)
    why = f"; they differ in {tellers[0][0]!r}" if tellers else ", and no column tells them apart"
    return work.set_aside(
        records,
        {
            study: f"{work.rows(own)} give different numbers for the same arm{why}"
            for study, own in lines.items()
        },
    )


def _one_typing(work: Work, records: Records, arm: Values, is_retyped: Values) -> Records:
    if not (repeated := work.choices.get("repeated")):
        rows = members(arm, is_retyped)[0]
        fields = [field for field in records.numbers if _clashes(records, arm, (field,))[rows[0]]]
        values = listed(f"{value:g}" for value in records.numbers[fields[0]][rows])
        question = (
            f"In {records['study'][rows[0]]}, {work.rows(records['line'][rows])} give the arm "
            f"{records['arm'][rows[0]]!r} two values of {fields[0]}: {values}."
        )
        work.ask(
            "repeated",
            question,
            [Remedy("rows", {"repeated": which}, f"to use its {which} row") for which in ("first", "last")],
        )
    order = np.arange(len(arm))[:: -1 if repeated == "last" else 1]
    is_used = (first_in(arm[order], has_result(records)[order]) == np.arange(len(arm)))[order]
    return work.leave(records, is_retyped & ~is_used, f"the arm's {repeated} row is used")


def _tellers(work: Work, clashing: Records) -> list[tuple[str, ...]]:
    """The columns that tell an arm's rows apart: each alone if any can, or else two or three together."""
    measurements, arm = work.measurements, clashing.by("study", "arm")
    cells = {header: measurements.columns[header][clashing["line"]] for header in measurements.moderators}
    varying = [header for header, own in cells.items() if (variety(arm, own) > 1).any()]

    def is_label(header: str) -> bool:
        """Not a measured number, nor a name for each row."""
        values = set(cells[header]) - {""}
        is_measured = any(_MEASURED.fullmatch(value) for value in values)
        return not is_measured and len(values) <= max(
            0.6 * len(set(clashing["line"])), 4 * np.bincount(arm).max()
        )

    labels = sorted(
        filter(is_label, varying), key=lambda header: (min(cells[header]) < "A", len(set(cells[header])))
    )
    for pool, size in ((labels, 1), (labels[:8], 2), (labels[:6], 3)):
        found = [
            own
            for own in combinations(pool, size)
            if not _clashes(clashing, groups(arm, *map(cells.__getitem__, own))).any()
        ]
        if found:
            return found[: 4 - size]
    return [(header,) for header in labels[:3]]


def _ask_about_rows(work: Work, clashing: Records, tellers: list[tuple[str, ...]]) -> None:
    measurements, where = work.measurements, work.choices.get("where") or {}
    named = [header for header, kind in measurements.kinds.items() if kind == "study"]
    remedies = []
    for headers in tellers:
        found = dict.fromkeys(
            zip(*(measurements.columns[header][clashing["line"]] for header in headers), strict=True)
        )
        remedies += [
            Remedy("where", {**where, **dict(zip(headers, own, strict=True))}, "to keep only those rows")
            for own in list(found)[:_MOST_VALUES]
        ]
    for header in dict.fromkeys(header for headers in tellers for header in headers):
        remedies += [
            Remedy("columns", {header: field}, f"if it names the {what}")
            for field, what in (("outcome", "outcome"), ("time", "visit"), ("arm", "arm"))[
                : 2 if any(clashing["columns"]) else 3
            ]
        ]
    remedies += [Remedy("study", [*named, *headers], "if they are different people") for headers in tellers]
    headers = listed(dict.fromkeys(header for own in tellers for header in own))
    question = (
        f"In {listed(clashing['study'], 6)}, an arm has several rows, "
        f"which differ in their numbers and in {headers}."
    )
    work.ask("rival_rows", question, remedies)
