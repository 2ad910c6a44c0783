"""Cells that hold both arms or both visits, as "22.4 (7.3) vs 28.1 (6.6)" does, are parted into two columns."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from pseudoipd.notes import Note
from pseudoipd.reading.apply.numbers import is_missing, is_numeric
from pseudoipd.reading.files import Grid
from pseudoipd.reading.headers.entries import visit_named
from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.roles import lettered, role_of
from pseudoipd.reading.meaning import ROLES
from pseudoipd.reading.plan import TablePlan
from pseudoipd.reading.propose.names import is_descriptor
from pseudoipd.reading.propose.tables import find_tables

Pair = tuple[str, str]

_PAIR = re.compile(r"[(\[]?\b([A-Za-z]+) ?(?:/|vs\.?|:|→) ?([A-Za-z]+)\b[)\]]?")
_LABELLED = re.compile(r"([^\W\d][^:=]*?) ?[:=] ?([^:=]+?)[ ;,/]+([^\W\d][^:=]*?) ?[:=] ?([^:=]+)")
_VERSUS = re.compile(r"(?i) ?(?:\bvs?\b\.?|versus|→) ?")
_SEPARATORS = (_VERSUS, re.compile(r" ?; ?(?![^(\[]*[)\]])"), re.compile(r" ?/ ?(?![^(\[]*[)\]])"))
_BY_PLACE = ("first", "second")
_PRE_POST = ("pre", "post")
_VISITS = ("baseline", "followup")
_MARK = re.compile(r"(?i)[/;:=v→]")
_SAMPLE = 30
_LONGEST = 80
_PARTED = "Each column whose cells hold both arms, or both visits, is read as two."


class Halves(NamedTuple):
    names: tuple[str, ...]
    part: Callable[[str], Pair | None]


def pair_in(header: str) -> tuple[str, tuple[str, ...]]:
    """A header such as "N (I/C)" or "Mean (pre/post)" without its pair, and the pair's roles or visits in order."""
    for match in _PAIR.finditer(header):
        roles, visits = (tuple(map(named, match.groups())) for named in (_role, visit_named))
        if {*roles} == {*ROLES} or visits == _VISITS:
            rest = f"{header[: match.start()]} {header[match.end() :]}".strip(" ,")
            return rest, _PRE_POST if visits == _VISITS else roles
    return header, ()


def _role(name: str) -> str:
    return role_of(alone(name).arm or name)


def _labelled(cell: str) -> Pair | None:
    """From "I: 22.4; C: 28.1", the treated arm first."""
    if not (match := _LABELLED.fullmatch(cell)) or lettered(labels := match.group(1, 3)):
        return None
    first, second = (_role(label) == "control" for label in labels)
    return None if first == second else (match[4], match[2]) if first else (match[2], match[4])


def _in_order(cell: str) -> Pair | None:
    parts = next((own for separator in _SEPARATORS if len(own := separator.split(cell)) > 1), [])
    return (parts[0], parts[1]) if len(parts) == 2 and any(map(is_numeric, parts)) else None


def _halves(header: str, cells: list[str]) -> Halves | None:
    named, most = pair_in(header)[1], 0.6 * len(cells)
    if sum(bool(pair and is_numeric(pair[0])) for pair in map(_labelled, cells)) > most:
        return Halves(ROLES, _labelled)
    in_order = [cell for cell in cells if _in_order(cell) and (named or _VERSUS.search(cell))]
    unnamed = _PRE_POST if all("→" in cell for cell in in_order) else _BY_PLACE
    return Halves(named or unnamed, _in_order) if len(in_order) > most else None


def _statistics_in(header: str) -> set[str]:
    """Those of a result after baseline. A visit's name stands for its mean."""
    parse = alone(pair_in(header)[0])
    if parse.visit == "baseline" or is_descriptor(" ".join(parse.key)):
        return set()
    return {*parse.statistics} - {"n"} or ({"mean"} if alone(header).visit else set())


def _columns_to_part(grid: Grid, table: TablePlan) -> dict[int, Halves]:
    """None unless the results are among them, and are not given in columns of their own too."""
    headers, cells = grid.cells[table.header_rows[0]], grid.cells[slice(*table.body)][:_SAMPLE]
    samples = ([cell for cell in own if not is_missing(cell)] for own in cells.T)
    found = {at: own for at, sample in enumerate(samples) if (own := _halves(headers[at], sample))}
    results = {
        own.names for at, own in found.items() if _statistics_in(headers[at]) or own.names == _PRE_POST
    }
    others = (_statistics_in(header) for at, header in enumerate(headers) if at not in found)
    if not results or any(statistics & {"sd", "se", "events"} for statistics in others):
        return {}
    # The order of "N (I/C)" does not say which result is the control's, but it does say whose each n is.
    by_place = {Halves(ROLES, _in_order): Halves(_BY_PLACE, _in_order)} if results == {_BY_PLACE} else {}
    return {at: by_place.get(own, own) for at, own in found.items()}


def halved(grid: Grid) -> Grid:
    """The first half stays in its place, so that every cell keeps its address."""
    top = (cell for row in grid.rows[:_SAMPLE] for cell in row if 2 < len(cell) < _LONGEST)
    if grid.program or not any(_in_order(cell) or _labelled(cell) for cell in filter(_MARK.search, top)):
        return grid
    table, *others = find_tables(grid, 0, ())
    if others or len(table.header_rows) > 1 or not (parted := _columns_to_part(grid, table)):
        return grid
    rows, body = [[*row, *[""] * len(parted)] for row in grid.rows], range(*table.body)
    for end, (at, halves) in enumerate(parted.items(), grid.shape[1]):
        header = rows[table.header_rows[0]]
        header[at], header[end] = (f"{pair_in(header[at])[0]} {name}" for name in halves.names)
        for row, cell in zip(body, grid.cells[body, at], strict=True):
            # A lone number is neither half's, and must not pass for one.
            whole = cell if is_missing(cell) else f"{cell} [one entry for two]"
            rows[row][at], rows[row][end] = halves.part(cell) or (whole, whole)
    typed = [(row, end) for row in body for end in range(grid.shape[1], len(rows[0])) if grid.typed]
    notes = (*grid.notes, Note(_PARTED, code="halved"))
    as_text = (*grid.typed_as_text, *typed)
    return replace(grid, rows=tuple(map(tuple, rows)), typed_as_text=as_text, lengths=(), notes=notes)
