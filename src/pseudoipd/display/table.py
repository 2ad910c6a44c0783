"""One description of a table, from which the page, the terminal and the workbook are all made."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    import rich.console

# Colours follow the surrounding text, so that this works on a dark theme too.
TABLE_CSS = """
.ipd-table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums;
  border-top: 1.5px solid currentColor; border-bottom: 1.5px solid currentColor; }
.ipd-table th, .ipd-table td { padding: .3em .55em; text-align: left; vertical-align: top; }
.ipd-table thead th { vertical-align: bottom; font-weight: 600; border-bottom: 1px solid currentColor; }
.ipd-table .number { text-align: right; }
.ipd-table td.number { white-space: nowrap; }
.ipd-table thead .group { border-bottom: 0; padding-bottom: 0; }
.ipd-table .group:not(.number) { text-align: center; }
.ipd-table tbody tr + tr > * { border-top: 1px solid color-mix(in srgb, currentColor 12%, transparent); }
.ipd-table .chosen { font-weight: 600; background: color-mix(in srgb, currentColor 7%, transparent); }
.ipd-table .ipd-mark { display: inline-block; width: 0; line-height: 0; text-indent: .1em; }
.ipd-note { font-size: .9em; opacity: .8; margin: .4em 0 0; }
"""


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


class Row(NamedTuple):
    """In a row that is too short, the last cell is a remark that spans the remaining columns."""

    cells: Sequence[Cell | str]
    chosen: bool = False


@dataclass(frozen=True, repr=False)
class Table:
    """Every string in it is plain text, and stays so in each form."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()

    def html(self) -> str:
        """The table and its notes, without the title. `TABLE_CSS` styles it."""
        body = "".join(map(self._html_row, self.rows))
        notes = f'<p class="ipd-note">{escape(" ".join(self.notes))}</p>' if self.notes else ""
        return (
            f'<table class="ipd-table"><thead>{self._html_head()}</thead><tbody>{body}</tbody></table>{notes}'
        )

    def rich(self) -> "rich.console.Group":
        """The table for a terminal, with its title and notes."""
        import rich.box
        import rich.console
        import rich.table
        from rich.text import Text

        grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in self.columns:
            title = Text(f"{column.group} {column.title}".strip())
            grid.add_column(title, justify="right" if column.parts else "left", overflow="fold")
        remarks = []
        for row in self.rows:
            texts = [cell.text + (cell.mark and f" [{cell.mark}]") for cell in _cells(row)]
            if self._is_short(row):
                remarks.append(": ".join(texts))
            else:
                grid.add_row(*map(Text, texts), style="bold" if row.chosen else None)
        notes = [Text(note, style="dim") for note in (*remarks, *self.notes)]
        return rich.console.Group(Text(self.title, style="bold"), grid, *notes)

    def frame(self) -> pd.DataFrame:
        """The unrounded numbers, one to a column."""
        return pd.DataFrame([self._record(row) for row in self.rows])

    def _record(self, row: Row) -> dict[str, object]:
        record: dict[str, object] = {}
        cells = _cells(row)
        remark = cells.pop().text if self._is_short(row) else None
        for column, cell in zip(self.columns, cells, strict=False):
            values: Sequence[object] = cell.values if column.parts else [cell.text]
            for index, part in enumerate(column.parts or [column.title]):
                record[f"{column.group} {part}".strip()] = values[index] if index < len(values) else None
        return record if remark is None else {**record, "Remark": remark}

    def _is_short(self, row: Row) -> bool:
        return len(row.cells) < len(self.columns)

    def _html_head(self) -> str:
        titles = "".join(
            f'<th scope="col"{_alignment(column)}>{escape(column.title)}</th>' for column in self.columns
        )
        if not any(column.group for column in self.columns):
            return f"<tr>{titles}</tr>"
        spans = [
            (group, len(list(members)))
            for group, members in groupby(self.columns, lambda column: column.group)
        ]
        groups = "".join(
            f'<th class="{"group" if span > 1 else "group number"}" colspan="{span}">{escape(group)}</th>'
            for group, span in spans
        )
        return f"<tr>{groups}</tr><tr>{titles}</tr>"

    def _html_row(self, row: Row) -> str:
        cells = _cells(row)
        attributes = [_alignment(column) for column in self.columns[: len(cells)]]
        if self._is_short(row):
            attributes[-1] = f' colspan="{len(self.columns) - len(cells) + 1}"'
        html = "".join(
            f"<td{attribute}>{escape(cell.text)}{cell.mark and _mark(cell.mark)}</td>"
            for attribute, cell in zip(attributes, cells, strict=True)
        )
        return f'<tr class="chosen">{html}</tr>' if row.chosen else f"<tr>{html}</tr>"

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


def _mark(letter: str) -> str:
    return f'<sup class="ipd-mark">{escape(letter)}</sup>'


def _alignment(column: Column) -> str:
    return ' class="number"' if column.parts else ""
