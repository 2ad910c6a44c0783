"""Writing tables to CSV and Excel, so that a label such as `=1+1` stays text."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from pseudoipd.errors import DataError
from pseudoipd.files import TRIALS, TRIALS_AUTHOR, PathName, replacing
from pseudoipd.notes import Note

# A CSV file has no types, so spreadsheets run whatever starts like a formula, unless an apostrophe leads.
# Text that already looks guarded gains another apostrophe, so that reading can always take one off.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def guard(cell: object) -> object:
    """A cell that no spreadsheet takes for a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(text: str) -> str:
    """The text that `guard` was given."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_trials(frame: pd.DataFrame, path: PathName, inputs: Iterable[PathName] = ()) -> Path:
    """Write a table of arms as .csv, .tsv or .xlsx, without its empty columns.

    It replaces only an earlier table of ours, and never one of the `inputs`.
    """
    path = Path(path)
    frame = frame.dropna(axis="columns", how="all")
    suffix = path.suffix.lower()
    if suffix != ".xlsx" and suffix not in _SEPARATORS:
        raise DataError(
            Note(f"Cannot write {path.name}: end its name in .csv, .tsv or .xlsx.", code="file_type")
        )
    with replacing(path, TRIALS, inputs) as scratch:
        if suffix == ".xlsx":
            _write_sheet(frame, scratch)
        else:
            # Excel needs the byte-order mark to see that the file is UTF-8.
            guarded = frame.map(guard).rename(columns=guard)
            guarded.to_csv(scratch, sep=_SEPARATORS[suffix], index=False, encoding="utf-8-sig")
    return path.expanduser()


def _write_sheet(frame: pd.DataFrame, path: Path) -> None:
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        writer.book.set_properties({"author": TRIALS_AUTHOR})
        sheet = writer.book.add_worksheet("Trials")
        # Left to itself, xlsxwriter turns some text into formulas and links.
        sheet.add_write_handler(str, _write_text)
        frame.to_excel(writer, sheet_name="Trials", index=False, freeze_panes=(1, 0))
        sheet.autofit()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int | None:
    return sheet.write_string(row, column, text, *style) if text else None
