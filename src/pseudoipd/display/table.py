"""One description of a table, from which the page, the terminal and the workbook are all made."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from pseudoipd.display.document import Alignment, Entry, Line, Tabular
from pseudoipd.display.html import TABLE_CSS, table_html

if TYPE_CHECKING:
    import rich.console


class Cell(NamedTuple):
    """`text` is what is printed and `values` the unrounded numbers behind it. `mark` refers to a note."""

    text: str
    values: tuple[float | None, ...] = ()
    mark: str = ""


class Column(NamedTuple):
    """`parts` names each of a cell's values, and is empty for text. Neighbours may share a `group` title."""

    title: str
    parts: tuple[str, ...] = ()
    group: str = ""

    @property
    def align(self) -> Alignment:
        return "right" if self.parts else "left"


class Row(NamedTuple):
    """In a row that is too short, the last cell is a remark that spans the remaining columns.

    Consecutive rows of one `section` are printed under its name.
    """

    cells: Sequence[Cell | str]
    chosen: bool = False
    section: str = ""


@dataclass(frozen=True, repr=False)
class Table:
    """Every string in it is plain text, and stays so in each form. The last three fields are `Tabular`'s."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    preamble: Sequence[tuple[str, str]] = ()
    footnotes: Sequence[tuple[str, str]] = ()
    wide: bool = False

    def html(self) -> str:
        """The table and its notes, without the title. `TABLE_CSS` styles it."""
        return table_html(self.tabular())

    def tabular(self) -> Tabular:
        """The table as printed."""
        head = [Line([Entry(column.title, column.align) for column in self.columns])]
        if any(column.group for column in self.columns):
            groups = [list(members) for _, members in groupby(self.columns, lambda column: column.group)]
            spanning = [
                Entry(first.group, "center" if rest else first.align, across=1 + len(rest))
                for first, *rest in groups
            ]
            head.insert(0, Line(spanning))
        body = []
        for section, rows in groupby(self.rows, lambda row: row.section):
            if section:
                body.append(Line([Entry(section, across=len(self.columns))], "heading"))
            body.extend(map(self._line, rows))
        return Tabular(head, body, self.preamble, self.notes, self.footnotes, self.wide)

    def _line(self, row: Row) -> Line:
        pairs = zip(self.columns, _cells(row), strict=False)
        entries = [Entry(cell.text, column.align, cell.mark) for column, cell in pairs]
        if self._is_short(row):
            entries[-1] = entries[-1]._replace(align="left", across=len(self.columns) - len(entries) + 1)
        return Line(entries, "chosen" if row.chosen else "")

    def rich(self) -> "rich.console.Group":
        """The table for a terminal, with its title and notes."""
        import rich.box
        import rich.console
        import rich.table
        from rich.text import Text

        grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in self.columns:
            title = Text(f"{column.group} {column.title}".strip())
            grid.add_column(title, justify=column.align, overflow="fold")
        remarks = []
        for section, rows in groupby(self.rows, lambda row: row.section):
            if section:
                grid.add_row(Text(section, style="bold"))
            for row in rows:
                texts = [cell.text + (cell.mark and f" [{cell.mark}]") for cell in _cells(row)]
                if self._is_short(row):
                    remarks.append(": ".join(filter(None, [section, *texts])))
                else:
                    grid.add_row(*map(Text, texts), style="bold" if row.chosen else None)
        preamble = [Text(f"{name}: {detail}") for name, detail in self.preamble]
        footnotes = [f"[{mark}] {meaning}" for mark, meaning in self.footnotes]
        notes = [Text(note, style="dim") for note in (*remarks, *self.notes, *footnotes)]
        return rich.console.Group(Text(self.title, style="bold"), *preamble, grid, *notes)

    def frame(self) -> pd.DataFrame:
        """The unrounded numbers, one to a column. A column with marks is followed by a column of them."""
        marked = {index for row in self.rows for index, cell in enumerate(_cells(row)) if cell.mark}
        sections = any(row.section for row in self.rows)
        return pd.DataFrame([self._record(row, marked, sections) for row in self.rows])

    def _record(self, row: Row, marked: set[int], sections: bool) -> dict[str, object]:
        record: dict[str, object] = {"Section": row.section} if sections else {}
        cells = _cells(row)
        remark = cells.pop().text if self._is_short(row) else None
        cells += [Cell("")] * (len(self.columns) - len(cells))
        for place, (column, cell) in enumerate(zip(self.columns, cells, strict=True)):
            values: Sequence[object] = cell.values if column.parts else [cell.text]
            names = [f"{column.group} {part}".strip() for part in column.parts or [column.title]]
            record |= {
                name: values[index] if index < len(values) else None for index, name in enumerate(names)
            }
            if place in marked:
                record[f"{names[0]} mark"] = cell.mark
        return record if remark is None else {**record, "Remark": remark}

    def _is_short(self, row: Row) -> bool:
        return len(row.cells) < len(self.columns)

    def _repr_html_(self) -> str:
        return f"<style>{TABLE_CSS}</style><p><b>{escape(self.title)}</b></p>{self.html()}"

    def __repr__(self) -> str:
        from rich.console import Console

        console = Console(width=110, color_system=None, force_jupyter=False)
        with console.capture() as captured:
            console.print(self.rich())
        return captured.get()


def _cells(row: Row) -> list[Cell]:
    return [Cell(cell) if isinstance(cell, str) else cell for cell in row.cells]
