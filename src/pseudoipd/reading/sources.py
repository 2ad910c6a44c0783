"""From a file, bytes, pasted text or a DataFrame to grids of text."""

import io
import re
import zipfile
import zlib
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pseudoipd.errors import DataError
from pseudoipd.reading.arrays import Array, each, text_of
from pseudoipd.reading.limits import MAX_BYTES, check_bytes, check_shape, check_unpacked
from pseudoipd.reading.request import Request, ask
from pseudoipd.reading.splitting import split_rows
from pseudoipd.trials.writing import unguard

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OTHER_ENCODINGS = ["cp1252", "utf-16-le", "cp1251", "gbk"]


@dataclass(frozen=True)
class Grid:
    """One sheet's cells, from A1."""

    name: str
    cells: Array
    typed: bool = False  # numbers were stored as numbers, so their point is a decimal point
    hidden: bool = False
    lengths: Array | None = None  # cells on each line of a text file
    exact: bool = False  # a line with too few cells has lost its alignment


def name_of(source: Any) -> str:
    if isinstance(source, pd.DataFrame):
        return "a DataFrame"
    if _is_pasted(source):
        return "pasted text"
    path = source if isinstance(source, str | PathLike) else getattr(source, "name", "")
    return Path(path).name if isinstance(path, str | PathLike) else ""


def load(source: Any, request: Request) -> list[Grid]:
    """Every sheet of the source. The format is told by the content, since names are often wrong."""
    if isinstance(source, pd.DataFrame):
        return [_from_frame(source)]
    content = _content(source)
    check_bytes(len(content))
    if isinstance(content, str):
        return [_from_text(content)]
    if content.startswith((_ZIP, _OLD_EXCEL)):
        return _from_workbook(content)
    return [_from_text(_decode(content, request.encoding))]


def _is_pasted(source: Any) -> bool:
    return isinstance(source, str) and ("\n" in source or "\r" in source)


def _content(source: Any) -> str | bytes:
    if _is_pasted(source):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    try:
        if isinstance(source, str | PathLike):
            with Path(source).expanduser().open("rb") as file:
                return file.read(MAX_BYTES + 1)
        if hasattr(source, "read"):
            return source.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot open {source}: {getattr(error, 'strerror', None) or error}.") from None
    raise DataError(f"Cannot read a {type(source).__name__}: give a path, a DataFrame or pasted text.")


def _decode(content: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            ask(f"The file cannot be read as {encoding}: {error}.", encoding=_ENCODINGS)
    if (match := from_bytes(content, cp_isolation=_ENCODINGS).best()) is None:
        ask("This is neither a workbook nor text in a usual encoding.", encoding=_OTHER_ENCODINGS)
    return str(match)


def _from_text(text: str) -> Grid:
    rows, exact = split_rows(text.lstrip("\ufeff"))
    lengths = np.array([len(row) for row in rows], dtype=int)
    cells = _as_text(rows)
    if "'" in text:
        cells = each(unguard, cells.ravel()).reshape(cells.shape)
    return Grid("", cells, lengths=lengths, exact=exact)


def _from_frame(frame: pd.DataFrame) -> Grid:
    check_shape(*frame.shape)
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        names = [name or ("study" if frame.index.nlevels == 1 else "") for name in frame.index.names]
        if not set(names) & set(frame.columns):
            frame = frame.reset_index(names=names, allow_duplicates=True)
    levels = [list(map(text_of, frame.columns.get_level_values(i))) for i in range(frame.columns.nlevels)]
    if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        levels = []
    cells = np.full((len(levels) + len(frame), frame.shape[1]), "", dtype=object)
    for row, level in enumerate(levels):
        cells[row] = [_as_in_the_file(header, level) for header in level]
    for column, (_, values) in enumerate(frame.items()):
        present = values.notna().to_numpy()
        cells[len(levels) :, column][present] = list(map(text_of, values.to_numpy()[present]))
    return Grid("", cells, typed=True)


def _as_in_the_file(header: str, headers: list[str]) -> str:
    """Undo the names that pandas gives to blank and repeated headers."""
    stem = re.sub(r"\.\d+$", "", header)
    return "" if header.startswith("Unnamed: ") else stem if stem in headers else header


def _from_workbook(content: bytes) -> list[Grid]:
    try:
        if content.startswith(_ZIP):
            check_unpacked(zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        grids = []
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                check_shape(*(last + 1 for last in sheet.end or (0, 0)))
                cells = _as_text(sheet.to_python(skip_empty_area=False))
                grids.append(Grid(about.name, cells, True, about.visible != SheetVisibleEnum.Visible))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise DataError(f"This workbook is damaged, locked by a password, or no workbook: {error}") from None
    return grids


def _as_text(rows: list[list[Any]]) -> Array:
    width = max(map(len, rows), default=0)
    check_shape(len(rows), width)
    padded = (row if len(row) == width else [*row, *[""] * (width - len(row))] for row in rows)
    cells = np.fromiter(chain.from_iterable(padded), object, len(rows) * width)
    return each(text_of, cells).reshape(len(rows), width)
