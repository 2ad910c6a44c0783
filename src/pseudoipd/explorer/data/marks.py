"""The cells and rows of a sheet that the user should notice."""

from functools import lru_cache
from typing import NamedTuple

from pseudoipd.display.prose.words import sentence
from pseudoipd.explorer import typed
from pseudoipd.explorer.data.state import Mapper
from pseudoipd.notes import Note
from pseudoipd.review import Review
from pseudoipd.review.cells import corrections_by_cell
from pseudoipd.trials.measurements import Cell

_SEVERITIES = ("error", "warning", "note")


class Mark(NamedTuple):
    """`kind` is the worst severity among the doubts, and `edit` says what the user changed."""

    kind: str | None = None
    doubts: tuple[str, ...] = ()
    edit: str = ""

    @property
    def is_edited(self) -> bool:
        return bool(self.edit)

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [*self.doubts, self.edit]))


@lru_cache(maxsize=1)  # several cards ask, and picking changes no review
def marks_of(review: Review) -> dict[Cell, Mark]:
    """In the sheet's order."""
    assert review.sheet is not None
    marks = {
        cell: Mark(
            min((note.severity for note in notes), key=_SEVERITIES.index),
            tuple(dict.fromkeys(map(_said, notes))),
        )
        for cell, notes in review.sheet.doubts(measurements=review.data.corrected).items()
    }
    edits = {
        Cell(
            index, cell.row, cell.column
        ): f"You corrected this cell. The file has {f'“{cell.was}”' if cell.was else 'nothing'}."
        for index, table in enumerate(review.sheet.plan.tables)
        for cell in table.cells
    }
    for cell, corrections in corrections_by_cell(review).items():
        values = (
            one.value if isinstance(one.value, str) else typed.written(one.value) for one in corrections
        )
        edits[cell] = (
            f"In a table of trials you changed this to {', '.join(own or 'nothing' for own in values)}."
        )
    marks |= {cell: marks.get(cell, Mark())._replace(edit=edit) for cell, edit in edits.items()}
    return dict(sorted(marks.items()))


def _said(note: Note) -> str:
    return sentence(note.facts.get("reason") or note.message)


def unused_rows(mapper: Mapper) -> dict[int, str]:
    """Those on this page, each with its reason. A blank row needs none."""
    table = mapper.table
    reasons = {dropped.row: dropped.reason for dropped in table.dropped}

    def reason(row: int) -> str | None:
        if row in table.header_rows:
            return None
        if not any(mapper.grid.rows[row]):
            return ""
        if row < table.body[0]:
            return reasons.get(row, "above the headers")
        return reasons.get(row, "below the table" if row >= table.body[1] else None)

    return {row: why for row in mapper.rows if (why := reason(row)) is not None}
