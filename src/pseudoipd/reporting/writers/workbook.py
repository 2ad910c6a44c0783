"""Every table as a workbook, with its numbers unrounded."""

import io
import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import pandas as pd
import xlsxwriter

from pseudoipd.display.methods import methods
from pseudoipd.display.presenter import presenter
from pseudoipd.display.table import Table
from pseudoipd.files import REPORT_AUTHOR
from pseudoipd.review import Analysis

_WIDEST = 70  # characters
_LONGEST_NAME = 31


class _Sheet(NamedTuple):
    frame: pd.DataFrame
    chosen: Iterable[bool] = ()


def write(analysis: Analysis, title: str | None) -> bytes:
    """A sheet of words, then one for each table that applies."""
    own = presenter(analysis)
    tables = {_name(key): found for key, build in own.tables.items() if (found := build(analysis))}
    described = methods(analysis)
    words = [
        *([("Title", title)] if title else []),
        ("Finding", own.headline(analysis)),
        ("Verdict", analysis.sensitivity.verdict),
        *(("Note", note) for note in own.caveats(analysis)),
        *(("Methods", paragraph) for paragraph in described.paragraphs),
        *((f"Reference {number}", cited) for number, cited in enumerate(described.references, 1)),
        *((f"Sheet: {name}", _explanation(table)) for name, table in tables.items()),
    ]
    return _bytes(
        {
            "Summary": _Sheet(pd.DataFrame(words, columns=["Item", "Text"])),
            **{
                name: _Sheet(table.frame(), [row.chosen for row in table.rows])
                for name, table in tables.items()
            },
            "Values by origin": _Sheet(analysis.trials.origins()),
        }
    )


def _name(key: str) -> str:
    return key.replace("_", " ").capitalize()[:_LONGEST_NAME]


def _explanation(table: Table) -> str:
    named = (f"{name}: {detail.rstrip('.')}." for name, detail in (*table.preamble, *table.footnotes))
    return " ".join([f"{table.title}.", *table.notes, *named])


def _bytes(sheets: Mapping[str, _Sheet]) -> bytes:
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"author": REPORT_AUTHOR})
        styles = [
            book.add_format({"bold": bold, "text_wrap": True, "valign": "top"}) for bold in (False, True)
        ]
        for name, (frame, chosen) in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            bold = {0, *(row for row, is_chosen in enumerate(chosen, 1) if is_chosen)}
            for column, (heading, values) in enumerate(frame.items()):
                cells = [heading, *values]
                longest = max(len(cell) if isinstance(cell, str) else 10 for cell in cells)
                sheet.set_column(column, column, min(longest + 2, _WIDEST))
                for row, cell in enumerate(cells):
                    _write(sheet, row, column, cell, styles[row in bold])
    return file.getvalue()


def _write(sheet: Any, row: int, column: int, cell: Any, style: Any) -> None:
    """Left to itself, xlsxwriter turns some text into formulas and links."""
    if isinstance(cell, Real) and math.isfinite(cell):
        sheet.write_number(row, column, cell, style)
    elif not pd.isna(cell) and cell != "":
        sheet.write_string(row, column, str(cell), style)
