"""A sheet's cells, which can be corrected in the sheet itself or in an analysis's table of trials."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pseudoipd.trials.measurements import Cell, Correction

if TYPE_CHECKING:
    from pseudoipd.review.record import Review


def corrections_by_cell(review: "Review") -> dict[Cell, list[Correction]]:
    """Those made in a table of trials, each under the cell whose value it replaces."""
    assert review.sheet is not None
    measurements = review.sheet.measurements
    found: dict[Cell, list[Correction]] = {}
    for correction in review.data.corrections:
        for record, field, _, _ in measurements.with_corrections([correction]).corrected[:1]:
            if (numbers := measurements.records.cells.get(field)) is not None and numbers[record] >= 0:
                found.setdefault(measurements.cell(numbers[record]), []).append(correction)
    return found


def with_cell(review: "Review", cell: Cell, text: str | None) -> "Review":
    """Other text in a cell, or with None its own again. Either replaces any correction of its value."""
    assert review.sheet is not None
    replaced = corrections_by_cell(review).get(cell, [])
    kept = tuple(one for one in review.data.corrections if one not in replaced)
    sheet, table = review.sheet, review.sheet.plan.tables[cell.table]
    # Answers name a column by its header, so they are given again once a header has changed.
    answered = {one.position: one.meaning for one in table.columns if one.status == "answered"}
    if is_renaming := bool(answered) and cell.row in table.header_rows:
        sheet = sheet.with_columns(dict.fromkeys(answered), cell.table)
    sheet = sheet.with_cell(cell.row, cell.column, text, cell.table)
    sheet = sheet.with_columns(answered, cell.table) if is_renaming else sheet
    return replace(review, data=replace(review.data, corrections=kept)).with_sheet(sheet)
