"""From text to rows of cells, at a separator or at spaces."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from statistics import median_low

import numpy as np

from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.reading.files.grid import Grid, text_of
from pseudoipd.reading.files.limits import HEADER_ROWS, check_shape
from pseudoipd.trials.writing import unguard

Rows = list[list[str]]

_SEPARATORS = "\t;,|"
_NUMBER = re.compile(r"[-+−]?\d*[.,]?\d+")
# Also "5.1 (2.2)", "9/50" and "20, 5.1 (2.2)".
_SUMMARY = re.compile(rf"(?:\d+, )?{_NUMBER.pattern}%?(?: ?[±/(\[][^\t|]{{,30}})?")
_WORD = re.compile(r"[^\W\d]")
_CHUNK = re.compile(r"\S+(?: \S+)*")
_TOKEN = re.compile(r'"[^"]*"|\S+(?: ?± ?\S+| [(\[][^)\]]{,80}[)\]])*')
_OPENING = 100_000  # characters after the first line, from which the separator is told
_LONGEST_HEADER = 1_000_000  # characters
_LARGEST_ALIGNED = 20_000_000  # characters


def read_text(text: str) -> Grid:
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    check_shape(text.count("\n"), 0)
    separator = _separator(text[: text.find("\n", 0, _LONGEST_HEADER) + _OPENING])
    rows = _with_row_names(_split_at(separator, text) if separator else _split_at_spaces(text.split("\n")))
    while rows and not rows[-1]:
        rows.pop()
    lengths = tuple(map(len, rows))
    width = max(lengths, default=0)
    check_shape(len(rows), width)
    tidy = {cell: unguard(text_of(cell)) for cell in set().union(*rows)}
    padded = tuple((*map(tidy.__getitem__, row), *[""] * (width - len(row))) for row in rows)
    return Grid(rows=padded, lengths=lengths, spaced=not separator)


def _reader(separator: str, text: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _split_at(separator: str, text: str) -> Rows:
    rows: Rows = []
    width = 0
    try:
        for row in _reader(separator, text + "\n\n"):
            rows.append(row)
            if len(row) > width:
                check_shape(len(rows), width := len(row))
    except csv.Error:
        rows.append(["an endless cell"])
    # The blank line that was added comes back as a row of its own, unless a quotation swallowed it.
    if rows[-1]:
        raise DataError(Note("A quotation mark is left open.", row=len(rows), code="open_quote"))
    return rows


def _separator(opening: str) -> str:
    """The mark that makes the most of a table, or none if spaces do better."""
    marks = (mark for mark in _SEPARATORS if mark in opening)
    fits = {mark: _fit(list(islice(_reader(mark, opening), HEADER_ROWS))) for mark in marks}
    fits[""] = (False, _fit(_at(_TOKEN, opening.split("\n")[:HEADER_ROWS]))[1])
    return max(fits, key=fits.__getitem__)


def _fit(rows: Rows) -> tuple[bool, int]:
    """Whether a row of words stands over rows about as wide, and how many cells are numbers."""
    numbers = [sum(bool(_SUMMARY.fullmatch(cell.strip())) for cell in row) for row in rows]
    widths = [len(row) for row, count in zip(rows, numbers, strict=True) if count]
    # A title with commas in it is not as wide as the rows that hold numbers.
    width = median_low(widths or [len(row) for row in rows if row] or [0])
    words = (sum(bool(_WORD.match(cell)) for cell in row) for row in rows if 2 * len(row) >= width)
    is_pair = {len(row) for row in rows if row} == {2}
    return is_pair or (width >= 3 and max(words) >= 3), sum(numbers)


def _at(pattern: re.Pattern[str], lines: list[str]) -> Rows:
    return [[cell.strip('"') for cell in pattern.findall(line)] for line in lines]


def _split_at_spaces(lines: list[str]) -> Rows:
    lines = [line.expandtabs() for line in lines]
    tokens, chunks = _at(_TOKEN, lines), _at(_CHUNK, lines)
    numbers = [sum(bool(_NUMBER.match(cell)) for cell in row) for row in tokens]
    data = [i for i, count in enumerate(numbers) if count >= 2 and not lines[i].startswith("# ")]
    above = range(min(data[len(data) // 2], HEADER_ROWS)) if data else range(0)
    wordy = [i for i in above if 2 * numbers[i] < len(tokens[i])]
    if not wordy:
        return tokens
    header = max(wordy, key=lambda i: (len(chunks[i]), len(tokens[i]) == len(tokens[data[-1]]), -numbers[i]))
    table = [header, *(i for i in data if i > header)]
    for rows in (chunks, tokens):
        if len({len(rows[i]) for i in table}) == 1 and len(rows[header]) >= 3:
            return rows
    if max(map(len, lines)) * len(table) > _LARGEST_ALIGNED or not any("  " in lines[i] for i in table):
        return tokens
    starts = _column_starts([lines[i] for i in table])
    check_shape(len(lines), len(starts))
    in_table = set(table)
    return [_cut(line, starts, i in in_table) if line else [] for i, line in enumerate(lines)]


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
