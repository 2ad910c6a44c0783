"""Changes that are not follow-up minus baseline: percentages, reductions, and those headed only "mean"."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NoReturn

import numpy as np

from pseudoipd.reading.account import Account
from pseudoipd.reading.arrays import each
from pseudoipd.reading.columns import Column
from pseudoipd.reading.request import ask
from pseudoipd.reading.slots import MIRRORED, Slot

_PERCENT_CHANGE = re.compile(
    r"(%|percent\w*|pct|perc|relative)[ _.]*(change|chg|diff|reduction)", re.IGNORECASE
)


def _percent_is_unit(columns: Iterable[Column]) -> bool:
    """Whether the visits themselves are in percent, as HbA1c is."""
    return any(
        "percent" in column.meaning.marks or any("%" in value for value in column.values)
        for column in columns
        if column.meaning.visit != "change" and {"mean", "median"} & set(column.meaning.statistics)
    )


def without_percent_units(measures: list[Column]) -> list[Column]:
    """In "change in HbA1c (%)" the sign is only the unit."""
    if not _percent_is_unit(measures):
        return measures
    changes = [m for m in measures if m.meaning.visit == "change" or "difference" in m.meaning.marks]
    absolute = [measure for measure in changes if not _PERCENT_CHANGE.search(measure.text)]
    return [m.changed(marks=m.meaning.marks - {"percent"}) if m in absolute else m for m in measures]


def split_percent_cells(slots: list[Slot]) -> list[Slot]:
    """Take the rows whose change is written as "-12%" out of a column of absolute changes."""
    changes = [slot for slot in slots if slot.field.endswith("_change") and slot.field != "n_change"]
    changes = [slot for slot in changes if not slot.is_percent]
    centres = [slot.column.cells for slot in changes if slot.field in ("mean_change", "median_change")]
    signs = [each(lambda cell: "%" in cell, cells, bool) for cells in centres if "%" in "".join(cells)]
    if not signs or _percent_is_unit(slot.column for slot in slots):
        return slots
    is_percent = np.any(signs, axis=0)
    return [
        *(slot for slot in slots if slot not in changes),
        *(replace(slot, numbers=np.where(is_percent, np.nan, slot.numbers)) for slot in changes),
        *(Slot(s.column, s.field, np.where(is_percent, s.numbers, np.nan), {}, True) for s in changes),
    ]


def _ask_visit(question: str, slots: Iterable[Slot], *visits: str) -> NoReturn:
    columns = [slot.column for slot in slots]
    ask(question, columns=[{c.header: f"{c.statistic_words} {visit}" for c in columns} for visit in visits])


def check_signs(slots: list[Slot], account: Account) -> None:
    """A "reduction" of 3 may be a change of -3 or of 3, and so may a "difference"."""
    signed = [
        slot for slot in slots if slot.field.removesuffix("_change") in MIRRORED and not slot.column.fixed
    ]
    reductions = [slot for slot in signed if "reduction" in slot.column.meaning.marks]
    if reductions:
        header = reductions[0].column.header
        if any(slot.column.is_location and "reduction" not in slot.column.meaning.marks for slot in slots):
            question = f"Under {header!r}, is a fall of 3 written as 3 (a reduction) or as -3 (a change)?"
            _ask_visit(question, reductions, "reduction", "change")
        account.notes.append(f"The outcome is {header!r}, with its signs as they are written.")
    means = {
        (slot.field, slot.place[0], slot.place[2]): slot.numbers for slot in slots if not slot.is_percent
    }
    backward = forward = 0
    for change in signed:
        side, _, outcome = change.place
        before, after = (means.get((f"mean_{visit}", side, outcome)) for visit in ("baseline", "followup"))
        is_open = change.field == "mean_change" != change.column.text and not change.is_percent
        if is_open and before is not None and after is not None:
            fall = before - after
            backward += (np.abs(change.numbers - fall) < 0.1 * np.abs(fall)).sum()
            forward += (np.abs(change.numbers + fall) < 0.1 * np.abs(fall)).sum()
    if backward > max(forward, 1):
        question = (
            f"{signed[0].column.header!r} seems to be baseline minus follow-up: a reduction, not a change."
        )
        _ask_visit(question, signed, "reduction", "change")


def check_bare_means(slots: list[Slot]) -> None:
    """A mean without a visit is taken for follow-up, unless it is far more like a change."""
    baselines = {slot.place[0]: slot.numbers for slot in slots if slot.field == "mean_baseline"}
    bare = [
        slot for slot in slots if slot.field.endswith("_") and slot.field != "n_" and "diff" not in slot.field
    ]
    for slot in bare:
        if slot.field == "mean_" and slot.place[0] in baselines and not slot.column.fixed:
            before = baselines[slot.place[0]]
            is_compared = (before > 0) & ~np.isnan(slot.numbers)
            if is_compared.any() and (slot.numbers < 0.1 * before)[is_compared].mean() > 0.5:
                question = (
                    f"{slot.column.header!r} names no visit, and beside baseline it looks like a change."
                )
                _ask_visit(question, bare, "change", "followup")
