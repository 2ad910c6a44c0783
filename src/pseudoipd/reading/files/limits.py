"""Sizes far above any review's, past which a file is refused before it can exhaust memory."""

from typing import NoReturn
from zipfile import ZipFile

from pseudoipd.errors import DataError
from pseudoipd.notes import Note

MAX_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 250_000_000
MAX_ROWS = 100_000
MAX_COLUMNS = 2_000
MAX_CELLS = 10_000_000  # in all the sheets of a file, counting the empty cells from A1 to the last one filled
MAX_FILLED = 2_000_000  # in all the sheets of a workbook
HEADER_ROWS = 100  # how far down a header is looked for

_STRAY = " If the table itself is smaller, look for a stray cell far below or beside it."


class LimitError(DataError):
    """A file or one of its sheets is too large."""


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        _refuse("The file is over", MAX_BYTES // 10**6, "MB")


def check_unpacked(archive: ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        _refuse("The file unpacks to more than", MAX_UNPACKED_BYTES // 10**6, "MB")


def check_shape(rows: int, columns: int, spent: int = 0) -> None:
    """`spent` counts the cells of the file's other sheets."""
    if rows > MAX_ROWS + HEADER_ROWS:
        _refuse("The sheet is over", MAX_ROWS, "rows", _STRAY)
    if columns > MAX_COLUMNS:
        _refuse("The sheet is over", MAX_COLUMNS, "columns", _STRAY)
    if spent + rows * columns > MAX_CELLS:
        _refuse("The sheet takes the file over", MAX_CELLS, "cells", _STRAY)


def check_filled(cells: int) -> None:
    if cells > MAX_FILLED:
        _refuse("The sheet takes the file over", MAX_FILLED, "filled cells")


def _refuse(what: str, limit: int, unit: str, hint: str = "") -> NoReturn:
    statement = f"{what} the limit of {limit:,} {unit}.{hint}"
    raise LimitError(Note(statement, code="over_limit", facts={"limit": limit, "unit": unit}))
