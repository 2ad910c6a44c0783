"""From text to rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from pseudoipd.errors import DataError
from pseudoipd.reading.headers import parse
from pseudoipd.reading.limits import HEADER_ROWS, check_shape

Rows = list[list[str]]

_NUMBER = re.compile(r"[-+−]?\d*[.,]?\d+")
_CHUNK = re.compile(r"\S+(?: \S+)*")
_TOKEN = re.compile(r'"[^"]*"|\S+(?: ?± ?\S+| [(\[][^)\]]*[)\]])*')
_LONGEST_ALIGNED_LINE = 5_000


def split_rows(text: str) -> tuple[Rows, bool]:
    """The rows, and whether they were split at spaces, so that a missing cell shifts the others."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_shape(text.count("\n"), 0)
    opening = text[:200_000]
    try:
        fits = {
            mark: _fit(list(islice(_reader(opening, mark), HEADER_ROWS)))
            for mark in "\t;,|"
            if mark in opening
        }
        best = max(fits, key=lambda mark: fits[mark], default="")
        if not best or (
            not fits[best][0] and fits[best] < _fit(_at(_TOKEN, opening.split("\n")[:HEADER_ROWS]))
        ):
            rows, exact = _split_at_spaces(text.split("\n")), True
        else:
            rows, exact = list(_reader(text, best)), False
    except csv.Error as error:
        raise DataError(f"The text is not a table ({error}). Look for a quotation mark left open.") from None
    return _with_row_names(rows), exact


def _reader(text: str, mark: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True)


def _fit(rows: Rows) -> tuple[int, int]:
    """How much of a table this split makes: the known headers in the first lines, then the numbers."""
    numbers = [sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in row) for row in rows]
    common = Counter(len(row) for row, count in zip(rows, numbers, strict=True) if count).most_common(1)
    # A title with commas in it is not as wide as the rows that hold numbers.
    least = max(3, common[0][0] // 2) if common else 3
    headers = [row for row, count in zip(rows, numbers, strict=True) if len(row) >= least and count < 2]
    known = max((sum(parse(cell).is_known for cell in row[:200]) for row in headers[:20]), default=0)
    return known if known >= 3 and any(len(row) >= 3 for row in rows[1:]) else 0, sum(numbers)


def _at(pattern: re.Pattern[str], lines: list[str]) -> Rows:
    return [[cell.strip('"') for cell in pattern.findall(line)] for line in lines]


def _split_at_spaces(lines: list[str]) -> Rows:
    lines = [line.expandtabs() for line in lines]
    tokens = _at(_TOKEN, lines)
    data = [i for i, row in enumerate(tokens) if sum(bool(_NUMBER.match(cell)) for cell in row) >= 2]
    above = range(min(data[len(data) // 2], HEADER_ROWS)) if data else range(0)
    if not above:
        return tokens
    header = max(above, key=lambda i: sum(parse(cell).is_known for cell in tokens[i]))
    table = [header, *(i for i in data if i > header)]
    for rows in (_at(_CHUNK, lines), tokens):
        if len({len(rows[i]) for i in table}) == 1 and len(rows[header]) >= 3:
            return rows
    if max(map(len, lines)) > _LONGEST_ALIGNED_LINE or not any("  " in lines[i] for i in table):
        return tokens
    starts = _column_starts([lines[i] for i in table])
    in_table = set(table)
    return [_cut(line, starts, i in in_table) for i, line in enumerate(lines)]


def _column_starts(lines: list[str]) -> list[int]:
    """Where each column begins, from the gutters that run through the header and all the data."""
    width = max(map(len, lines))
    ink = np.array([line.ljust(width) for line in lines]).view("U1").reshape(len(lines), width) != " "
    edges = np.flatnonzero(np.diff(ink.any(axis=0), prepend=False, append=False))
    starts: list[int] = []
    last_end, last_is_whole = -2, True
    for start, end in edges.reshape(-1, 2):
        is_whole = bool(ink[0, start:end].any() and ink[1:, start:end].any())
        # The space in "Smith 2010" or "Mean pre" can happen to line up all the way down.
        if start - last_end > 1 or (is_whole and last_is_whole):
            starts.append(int(start))
            last_is_whole = is_whole
        last_end, last_is_whole = end, last_is_whole or is_whole
    return starts


def _cut(line: str, starts: list[int], in_table: bool) -> list[str]:
    if in_table:
        return [line[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    cells = [""] * len(starts)
    for chunk in _CHUNK.finditer(line):
        cells[max(int(np.searchsorted(starts, chunk.start() + 1, side="right")) - 1, 0)] += f" {chunk[0]}"
    return cells


def _with_row_names(rows: Rows) -> Rows:
    """R writes row names under no header, which leaves the first line one cell short."""
    body = [row for row in rows[1:] if row]
    if body and all(len(row) == len(rows[0]) + 1 and row[0].isdigit() and row[-1] for row in body):
        return [["", *rows[0]], *rows[1:]]
    return rows
