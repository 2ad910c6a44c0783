"""Sizes far above any review's, past which a file is refused before it can exhaust memory."""

import re
import zipfile

from pseudoipd.errors import DataError

MAX_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 250_000_000
MAX_ROWS = 100_000
MAX_COLUMNS = 2_000
MAX_CELLS = 10_000_000
HEADER_ROWS = 100  # how far down a header is looked for

_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><(?!/)')


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"The file is over the limit of {MAX_BYTES // 10**6} MB.")


def check_shape(rows: int, columns: int, cells: int = 0) -> None:
    for count, limit, what in (
        (rows - HEADER_ROWS, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells or rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise DataError(
                f"The sheet is over the limit of {limit:,} {what}. "
                "If the table itself is smaller, look for a stray cell far below or beside it."
            )


def check_unpacked(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise DataError(f"The workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB.")
    # The workbook library allocates the whole rectangle around a sheet's cells, so measure it first.
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (cells := _FILLED_CELL.findall(archive.read(name))):
            letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
            columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
            check_shape(int(cells[-1][1]), columns)
