"""`read`, and `survey` for programs that ask the user its questions."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.reading.account import Account
from pseudoipd.reading.arrays import Array, distinct, key_of
from pseudoipd.reading.headers import LOCATIONS, parse
from pseudoipd.reading.locating import find_tables
from pseudoipd.reading.pipeline import read_table
from pseudoipd.reading.request import Request, ask, several
from pseudoipd.reading.sources import load, name_of
from pseudoipd.reading.tables import Table
from pseudoipd.reading.vocabulary import DESCRIPTORS
from pseudoipd.trials import Trials
from pseudoipd.trials.provenance import Reading
from pseudoipd.wording import listed

Label = str | int | float


def read(
    source: Any,
    *,
    name: str | None = None,
    sheet: str | int | Sequence[str] | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    columns: Mapping[str, str | None] | None = None,
    study: str | Sequence[str] | None = None,
    control: Label | Sequence[Label] | Mapping[str, Any] | None = None,
    arms: Label | Sequence[Label] | Mapping[str, Any] | None = None,
    outcome: Label | Sequence[Label] | None = None,
    time: Label | Mapping[str, Label] | None = None,
    where: Mapping[str, Any] | None = None,
    contrast: str | None = None,
) -> Trials:
    """Read an extraction sheet as it is. Display the result to see how it was read.

    What would change the answer is never guessed: a `DataError` lists the choices and the argument to pass.

    Args:
        source: a path, a DataFrame, pasted text, bytes or an open file; or a list of these, to be joined.
        name: what to call the source in the display.
        sheet: the worksheet's name or position, or several names, to be joined.
        encoding: of a text file that is not UTF-8, UTF-16 or Windows-1252.
        decimal: "." or ",", if cells such as 1,234 leave it open.
        columns: {"your header": "field"}; the field may also be "ignore" or "moderator".
        study: the column, or columns, that name the study.
        control: the control's label, a list of labels, or {"study": label}.
        arms: the arms to keep, as a list or {"study": list}. Controls stay unless one is named.
        outcome: an outcome or scale, or a list from which each trial gives the first that it has.
        time: "first", "last", a visit's name, a time (the nearest visit is taken), or {"study": one of these}.
        where: {"your header": value or list}, to keep only some rows.
        contrast: what a ready-made difference is: "ancova", "change", "followup" or "smd".
    """
    request = Request(
        name, sheet, encoding, decimal, columns, study, control, arms, outcome, time, where, contrast
    )
    return _read(source, request, Account())


@dataclass(frozen=True)
class Survey:
    """A reading or its failure, with the headers and the choices that the reader met on its way."""

    trials: Trials | None
    error: DataError | None
    headers: dict[str, str]
    choices: dict[str, list[Any]]
    _cells: dict[str, Array]

    def values(self, header: str) -> list[str]:
        """A column's distinct entries."""
        return distinct(self._cells[header]) if header in self._cells else []


def survey(source: Any, **keywords: Any) -> Survey:
    """`read`, but a `DataError` is returned instead of raised."""
    account = Account()
    trials, error = None, None
    try:
        trials = _read(source, Request(**keywords), account)
    except DataError as raised:
        error = raised
    choices = {keyword: values for keyword, values in account.choices.items() if values}
    return Survey(trials, error, account.headers, choices, account.values)


def _read(source: Any, request: Request, account: Account) -> Trials:
    sources = list(source) if isinstance(source, list | tuple) else [source]
    tables = [(one, table) for one in sources for table in _tables(one, request, account)]
    if not tables:
        raise DataError("There is nothing to read.")
    parts = [
        read_table(table, _about(table, request) if len(tables) > 1 else request, account)
        for _, table in tables
    ]
    frames = [part.frame for part in parts]
    counts = Counter(study for frame in frames for study in set(frame["study"].to_numpy()))
    if twice := [study for study, count in counts.items() if count > 1]:
        raise DataError(
            f"These trials are in more than one table, and would be counted twice: {listed(twice)}."
        )
    frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
    if frame.empty:
        problems = [Note(reason, study) for study, reason in account.set_aside.items()]
        raise DataError(
            "No trial in the sheet can be used." + " Each is set aside:" * bool(problems), problems
        )
    names = [request.name or name_of(one) for one, _ in tables]
    reading = Reading(
        source=listed(
            ", ".join(filter(None, [name, table.name]))
            for name, (_, table) in zip(names, tables, strict=True)
        ),
        layout=", ".join(dict.fromkeys(account.layout)),
        columns=tuple(
            (header, f"{field} ({detail})" if (detail := account.details.get(header)) else field)
            for header, field in account.headers.items()
            if field != "ignore"
        ),
        unused=tuple(account.unused),
        notes=tuple(dict.fromkeys(account.notes)),
    )
    known = {None, *counts, *account.set_aside}
    flags = [flag for flag in account.flags if flag.study in known]
    context = next((part.context for part in parts if part.context is not None), None)
    return Trials.from_frame(
        frame, set_aside=account.set_aside, reading=reading, context=context, flags=flags
    )


def _about(table: Table, request: Request) -> Request:
    """When tables are joined, a column need only be in some of them."""
    own = set(map(key_of, table.headers))

    def within(mapping: Mapping[Any, Any] | None) -> dict[Any, Any]:
        return {header: value for header, value in (mapping or {}).items() if key_of(header) in own}

    return replace(request, columns=within(request.columns), where=within(request.where))


def _tables(source: Any, request: Request, account: Account) -> list[Table]:
    """The table that holds trials, or those that `sheet=` names."""
    named = {key_of(header) for header in request.columns or {}}
    grids = load(source, request)
    found = {grid.name: find_tables(grid, named) for grid in grids}
    tables = [table for own in found.values() for table in own]
    if not tables:
        raise DataError("No table was found: there should be a row of headers, with trials under it.")
    if len(tables) > 1:
        account.choices["sheet"] = [table.name for table in tables]
    if request.sheet is not None and any(table.name for table in tables):
        return [_named_table(wanted, found) for wanted in several(request.sheet)]
    fullest = max(tables, key=lambda table: sum(parse(text).is_known for text in table.texts))
    likely = [table for table in tables if _holds_trials(table, named)] or [fullest]
    likely = [table for table in likely if not table.hidden] or likely
    if len(likely) > 1:
        ask("Several sheets or tables could hold the trials.", sheet=[table.name for table in likely])
    if len(tables) > 1:
        account.notes.append(f"Not read: {listed(table.name for table in tables if table is not likely[0])}.")
    return likely


def _named_table(wanted: Any, found: dict[str, list[Table]]) -> Table:
    tables = [table for own in found.values() for table in own]
    matches = [table for table in tables if key_of(table.name) == key_of(wanted)]
    for place, (name, own) in enumerate(found.items()):
        if not matches and (key_of(name) == key_of(wanted) or wanted == place):
            matches = [table for table in own if _holds_trials(table, set())] or own
    if len(matches) != 1:
        problem = "holds several tables" if matches else "is not a sheet with a table on it"
        ask(f"{wanted!r} {problem}.", sheet=[table.name for table in matches or tables])
    return matches[0]


def _holds_trials(table: Table, named: set[str]) -> bool:
    """Whether it has numbers under a header that sounds like a result, and not like a description."""
    results = 0
    for place, text in enumerate(table.texts):
        meaning = parse(text)
        is_result = LOCATIONS & set(meaning.statistics) or meaning.effect or meaning.visit == "baseline"
        is_result = (
            (is_result and not DESCRIPTORS & set(meaning.rest)) or key_of(text) in named or text == "ai"
        )
        results += bool(is_result and any(re.match(r"\W?\d", cell) for cell in table.cells[:200, place]))
    return results > 0 and len(table.headers) > 2
