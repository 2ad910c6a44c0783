"""Finding the tables in a grid: their headers, however many rows these take, and their bodies."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pseudoipd.reading.arrays import Array, each, key_of
from pseudoipd.reading.banners import combine
from pseudoipd.reading.headers import parse
from pseudoipd.reading.limits import HEADER_ROWS
from pseudoipd.reading.sources import Grid
from pseudoipd.reading.tables import Table, is_numeric

_LONGEST_BANNER = 6  # words


def find_tables(grid: Grid, named: Collection[str]) -> list[Table]:
    """The tables of a sheet, top to bottom. `named` holds the headers that the user has explained."""
    lines = np.flatnonzero((grid.cells != "").any(axis=1))
    if not len(lines):
        return []
    down = [_score(row, named) for row in grid.cells[lines[:HEADER_ROWS]]]
    if len(lines) < HEADER_ROWS and _runs_across(grid.cells[lines]):
        turned = replace(grid, cells=grid.cells.T, lengths=None)
        return [replace(table, line_word="column") for table in find_tables(turned, named)]
    widths = [
        0 if any(map(is_numeric, row)) else (row != "").sum() for row in grid.cells[lines[:HEADER_ROWS]]
    ]
    header = int(np.argmax(down if max(down) >= 2 else widths))
    # The best header may be that of a later table.
    header = next(
        (i for i in range(header) if down[i] >= 4 and _has_data(grid.cells[lines[i:header]])), header
    )
    tables = []
    while len(lines):
        table, used, header = _table_at(grid, lines, header)
        tables.append(table)
        lines = lines[used:]
    if len(tables) > 1:
        spans = [f"rows {t.lines[0]}-{t.lines[-1]}" if len(t.lines) else "" for t in tables]
        tables = [replace(t, name=f"{t.name} {span}".strip()) for t, span in zip(tables, spans, strict=True)]
    return [table for table in tables if len(table.lines) or max(down) >= 3]


def _runs_across(cells: Array) -> bool:
    """Whether the headers are in a column, with a trial in each of the others."""

    def statistics(line: Array) -> int:
        meanings = [parse(cell) for cell in line[:HEADER_ROWS] if not is_numeric(cell)]
        return len({meaning.statistics for meaning in meanings if meaning.is_known} - {()})

    return max(map(statistics, cells[:, :2].T)) >= 3 and max(map(statistics, cells)) < 2


def _score(row: Array, named: Collection[str] = ()) -> int:
    """How many of a row's cells are known headers; 0 for a row of data."""
    cells = [cell for cell in row if cell]
    if 4 * sum(map(is_numeric, cells)) > len(cells):
        return 0
    return sum(parse(cell).is_known or key_of(cell) in named for cell in cells)


def _has_data(rows: Array) -> bool:
    return any(sum(map(is_numeric, row)) >= 2 for row in rows)


def _table_at(grid: Grid, lines: Array, header: int) -> tuple[Table, int, int]:
    """The table with this header row, how many lines it takes, and the next header's place after them."""
    cells = grid.cells[lines]
    top = bottom = header
    while bottom + 1 < len(cells) and _continues(cells[bottom], cells[bottom + 1]):
        bottom += 1
    while top > 0 and bottom - top < 3 and _is_banner(cells[top - 1], cells[top : bottom + 1]):
        top -= 1
    texts = combine(cells[top : bottom + 1])
    own = {tuple(map(key_of, row)) for row in cells[top : bottom + 1]}
    body = np.arange(bottom + 1, len(cells))
    measured = [i for i, text in enumerate(texts) if parse(text).statistics] or list(range(len(texts)))
    wordy = body
    for column in measured:
        wordy = wordy[~each(is_numeric, cells[wordy, column], bool)]
    repeats = [row for row in wordy if tuple(map(key_of, cells[row])) in own]
    others = (row for row in wordy if row not in repeats and row > bottom + 2)
    following = next((row for row in others if _is_other_header(cells[row])), len(cells))
    end = following
    while following < len(cells) and end - 1 > bottom + 1 and not _has_data(cells[end - 1 : end]):
        end -= 1
    body = np.setdiff1d(body[body < end], repeats)
    shifted = np.zeros(len(body), dtype=bool)
    if grid.lengths is not None:
        width, lengths = grid.lengths[lines[top : bottom + 1]].max(), grid.lengths[lines[body]]
        shifted = (cells[body, width:] != "").any(axis=1) | (grid.exact & (lengths < width))
    titles = [(int(lines[row]) + 1, " ".join(filter(None, cells[row]))) for row in range(top)]
    table = Table(
        grid.name,
        _distinct(texts),
        texts,
        cells[body],
        lines[body] + 1,
        shifted,
        titles,
        grid.typed,
        grid.hidden,
    )
    return table, int(end), int(following - end)


def _is_other_header(row: Array) -> bool:
    meanings = [parse(cell) for cell in row if cell]
    statistics = {meaning.statistics for meaning in meanings if meaning.statistics and not meaning.rest}
    return len(statistics) >= 2 and _score(row) >= 4 and not any(map(is_numeric, row))


def _continues(header: Array, below: Array) -> bool:
    """Whether the row below is more header: known words, under blanks or under a repeated banner."""
    if any(map(is_numeric, below)):
        return False
    counts = Counter(header)
    known = [i for i, cell in enumerate(below) if parse(cell).is_numeric and parse(cell).is_known]
    return len(known) >= 2 and any(not header[i] or counts[header[i]] > 1 for i in known)


def _is_banner(row: Array, below: Array) -> bool:
    """Whether a row labels groups of columns, and is not a title."""
    filled = np.flatnonzero(row != "")
    if not any(parse(cell).is_numeric for cell in below[:, filled].ravel()) or row[filled[0]].endswith(":"):
        return False
    if len(set(row[filled])) > 1:
        # A title that a comma has cut in two starts at the edge, above a header of its own.
        is_cut = filled[0] == 0 and below[0, 0] != "" and filled[-1] == len(filled) - 1 < len(row) // 2
        return not is_cut and not _has_data(row[None])
    return filled[0] > np.argmax((below != "").any(axis=0)) and len(row[filled[0]].split()) <= _LONGEST_BANNER


def _distinct(texts: list[str]) -> list[str]:
    """Blank and repeated headers are named by their column's letter."""
    counts = Counter(texts)
    return [
        text if text and counts[text] == 1 else f"{text} [{_letter(column)}]".strip()
        for column, text in enumerate(texts)
    ]


def _letter(column: int) -> str:
    return (_letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
