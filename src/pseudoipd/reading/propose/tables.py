"""Finding the tables in a grid: their headers, however many rows these take, and their bodies."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pseudoipd.reading.apply.body import turned, upright
from pseudoipd.reading.apply.numbers import holds_two, is_numeric
from pseudoipd.reading.files import Grid
from pseudoipd.reading.files.limits import HEADER_ROWS
from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.vocabulary import DESCRIPTORS
from pseudoipd.reading.meaning import CENTRES
from pseudoipd.reading.plan import TablePlan
from pseudoipd.reading.propose.banners import combine, is_known
from pseudoipd.trials.columnar import Values, key_of

_LONGEST_BANNER = 6  # words
_DEEPEST = 4


def find_tables(grid: Grid, place: int, named: Collection[str]) -> list[TablePlan]:
    """The tables of a sheet, top to bottom, without their columns. `named` are headers that the user has explained."""
    lines = np.flatnonzero((grid.cells != "").any(axis=1))
    if not len(lines):
        return []
    is_turned = len(lines) < HEADER_ROWS and _runs_across(grid.cells[lines])
    cells = turned(grid).cells if is_turned else grid.cells
    lines = np.flatnonzero((cells != "").any(axis=1))
    top = cells[lines[:HEADER_ROWS]]
    scores = [_score(row, named) for row in top]
    header = int(
        np.argmax(
            scores
            if max(scores) >= 2
            else [not any(map(is_numeric, row)) and np.sum(row != "") for row in top]
        )
    )
    # The best header may be that of a later table.
    header = next((at for at in range(header) if scores[at] >= 4 and _has_data(top[at:header])), header)
    tables = []
    while len(lines):
        header_rows, end, following = _table_at(cells[lines], header)
        rows = tuple(lines[header_rows].tolist())
        body = (rows[-1] + 1, int(lines[end - 1]) + 1)
        tables.append(
            TablePlan(
                place, grid.name, rows, body, (), "certain" if max(scores) >= 3 else "proposed", is_turned
            )
        )
        lines, header = lines[end:], following - end
    if len(tables) > 1:
        tables = [replace(t, name=f"{t.name} rows {t.body[0] + 1}-{t.body[1]}".strip()) for t in tables]
    return tables


def table_under(grid: Grid, table: TablePlan, rows: list[int]) -> TablePlan:
    """The table with the header rows that the user named. If there is one, banners above it are looked for."""
    cells = upright(grid, table).cells
    top, bottom = min(rows), max(rows)
    while (
        len(rows) == 1
        and top > 0
        and bottom - top < _DEEPEST - 1
        and _is_banner(cells[top - 1], cells[top : bottom + 1])
    ):
        top -= 1
    end = table.body[1] if table.body[1] > bottom + 1 else len(cells)
    return replace(
        table,
        header_rows=tuple(range(max(top, 0), bottom + 1)),
        body=(bottom + 1, end),
        header_status="answered",
    )


def results_in(grid: Grid, table: TablePlan, named: Collection[str]) -> int:
    """How many columns have numbers under a header that sounds like a result, and not like a description."""
    cells = upright(grid, table).cells
    texts, count = combine(cells[list(table.header_rows)]), 0
    for text, column in zip(texts, cells[slice(*table.body)][:200].T, strict=True):
        parse = alone(text)
        is_result = {*CENTRES, "events"} & set(parse.statistics) or parse.effect or parse.visit == "baseline"
        is_result = (is_result and not DESCRIPTORS & set(parse.key)) or key_of(text) in named or text == "ai"
        count += bool(is_result and any(re.match(r"\W?\d", cell) for cell in column))
    return count if len(texts) > 2 else 0


def _runs_across(cells: Values) -> bool:
    """Whether the headers are in a column, with a trial in each of the others."""

    def statistics(line: Values) -> int:
        words = [cell for cell in line[:HEADER_ROWS] if not is_numeric(cell) and len(cell) < 60]
        return len({alone(cell).statistics for cell in words if is_known(cell)} - {()})

    return (
        statistics(cells[0]) < 2
        and max(map(statistics, cells[:, :2].T)) >= 3
        and max(map(statistics, cells)) < 2
    )


def _score(row: Values, named: Collection[str] = ()) -> int:
    """How many of a row's cells are known headers; 0 for a row of data."""
    cells = list(dict.fromkeys(cell for cell in row if cell))
    if 4 * sum(map(is_numeric, cells)) > len(cells):
        return 0
    return sum(is_known(cell) or key_of(cell) in named for cell in cells)


def _has_data(rows: Values) -> bool:
    return any(sum(map(is_numeric, row)) >= 2 for row in rows)


def _table_at(cells: Values, header: int) -> tuple[slice, int, int]:
    """The header rows around this one, the row after the table, and the next table's header row."""
    top = bottom = header
    while bottom + 1 < len(cells) and _continues(cells[bottom], cells[bottom + 1]):
        bottom += 1
    while top > 0 and bottom - top < _DEEPEST - 1 and _is_banner(cells[top - 1], cells[top : bottom + 1]):
        top -= 1
    texts = combine(cells[top : bottom + 1])
    own = {tuple(map(key_of, row)) for row in cells[top : bottom + 1]}
    wordy = np.arange(bottom + 3, len(cells))
    for column in [at for at, text in enumerate(texts) if alone(text).statistics] or range(len(texts)):
        wordy = wordy[np.array([not cell[:1].isdecimal() for cell in cells[wordy, column].tolist()], bool)]
    others = (row for row in wordy.tolist() if tuple(map(key_of, cells[row])) not in own)
    end = following = next((row for row in others if _is_other_header(cells[row])), len(cells))
    while following < len(cells) and end - 1 > bottom + 1 and not _has_data(cells[end - 1 : end]):
        end -= 1
    return slice(top, bottom + 1), end, following


def _is_other_header(row: Values) -> bool:
    if any(map(is_numeric, row)):
        return False
    return (
        len({alone(cell).statistics for cell in row if not alone(cell).key} - {()}) >= 2 and _score(row) >= 4
    )


def _continues(header: Values, below: Values) -> bool:
    """Whether the row below is more header: known words, under blanks or under a repeated banner."""
    if any(is_numeric(cell) or holds_two(cell) for cell in below):
        return False
    counts = Counter(header)
    known = [at for at, cell in enumerate(below) if alone(cell).is_about_numbers and is_known(cell)]
    return len(known) >= 2 and any(not header[at] or counts[header[at]] > 1 for at in known)


def _is_banner(row: Values, below: Values) -> bool:
    """Whether a row labels groups of columns, and is not a title."""
    filled = np.flatnonzero(row != "")
    if not any(alone(cell).is_about_numbers for cell in below[:, filled].ravel()) or row[filled[0]].endswith(
        ":"
    ):
        return False
    if len(set(row[filled])) > 1:
        # A title that a comma has cut in two starts at the edge, above a header of its own.
        is_cut = filled[0] == 0 and below[0, 0] != "" and filled[-1] == len(filled) - 1 < len(row) // 2
        return not is_cut and not _has_data(row[None])
    return filled[0] > np.argmax((below != "").any(axis=0)) and len(row[filled[0]].split()) <= _LONGEST_BANNER
