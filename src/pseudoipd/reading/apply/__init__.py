"""From grids and a plan to Measurements. Nothing is guessed here, and no word is interpreted."""

from collections.abc import Sequence

import numpy as np

from pseudoipd.completion.fields import FIELDS
from pseudoipd.notes import Note
from pseudoipd.reading.apply.account import cell_notes, reading_of
from pseudoipd.reading.apply.body import Body
from pseudoipd.reading.apply.labels import joined, without_missing
from pseudoipd.reading.apply.numbers import is_missing, plain_numbers
from pseudoipd.reading.apply.records import records_of
from pseudoipd.reading.files import Grid
from pseudoipd.reading.plan import Column, Plan
from pseudoipd.trials.columnar import (
    COLUMNS_IN_LINE,
    Records,
    Values,
    anywhere,
    blank,
    distinct,
    each,
    first_in,
    groups,
    is_first,
)
from pseudoipd.trials.completed import COMPLETION_COLUMNS
from pseudoipd.trials.measurements import UNNAMED, Measurements, is_later, no_records

_DESCRIBES = ("moderator", "bias")


def apply(grids: Sequence[Grid], plan: Plan, source: str = "") -> Measurements:
    bodies = [Body(grids[table.grid], table) for table in plan.tables]
    starts = np.cumsum([0, *(len(body.rows) for body in bodies)])
    parts = [
        records for body, start in zip(bodies, starts, strict=False) if (records := records_of(body, start))
    ]
    records = _all_named(_kinds_apart(Records.joined(parts)), plan) if parts else no_records()
    lines = np.array(
        [(table, row) for table, body in enumerate(bodies) for row in body.rows.tolist()], int
    ).reshape(-1, 2)
    columns: dict[str, Values] = {}
    kinds: dict[str, str] = {}
    for body, start in zip(bodies, starts, strict=False):
        for column in body.table.columns:
            if column.meaning.kind != "ignore":
                name = _name(column)
                kinds[name] = _kind(column)
                columns.setdefault(name, blank(len(lines)))[start : start + len(body.rows)] = _text(
                    body, column
                )
    notes = [*plan.notes, *(note for table, body in enumerate(bodies) for note in cell_notes(body, table))]
    notes = [_placed(note, records, lines) for note in notes]
    return Measurements(
        records,
        lines,
        columns,
        kinds,
        questions=tuple(_placed(question, records, lines) for question in plan.questions),
        notes=tuple(notes),
        reading=reading_of(bodies, plan, source, notes),
        choices=_choices(grids, plan),
    )


def _name(column: Column) -> str:
    is_taken = _kind(column) in _DESCRIBES and column.header in FIELDS
    return f"{column.header} (sheet)" if is_taken else column.header


def _kind(column: Column) -> str:
    return (
        "moderator"
        if "if_shared" in column.meaning.marks or "describes" in column.meaning.marks
        else column.meaning.kind
    )


def _text(body: Body, column: Column) -> Values:
    cells = body.cells(column)
    if _kind(column) not in _DESCRIBES:
        return cells if column.meaning.kind == "numbers" else body.labels.filled(column.meaning.kind, cells)
    # In a rating, "?" and "-" are not missing; among abbreviations, NR is one of them.
    is_abbreviated = all(len(cell) < 6 and cell.isupper() and cell.isalpha() for cell in set(cells) - {""})
    kept = (
        {"?", "-", "/"}
        if column.meaning.kind == "bias"
        else {"NR"}
        if is_abbreviated and len(set(cells) - {"", "NA"}) > 1
        else ()
    )
    cells = without_missing(cells, lambda cell: is_missing(cell) and cell not in kept)
    trial = body.trial
    if (
        not any(cells[~is_first(trial)])
        and column.header not in COMPLETION_COLUMNS
        and set(cells) - {"", "x", "X", "1"}
    ):
        cells = cells[first_in(trial)]
    if body.table.decimal == "," and plain_numbers(cells, ",") is not None:
        return each(lambda cell: cell.replace(",", "."), cells)
    return cells


def _kinds_apart(records: Records) -> Records:
    """Counts and means under one name are two outcomes."""
    if records["is_binary"].all() or not records["is_binary"].any():
        return records
    # An SMD that was worked out from a row's counts is no further outcome.
    line, own = (
        records.by("line"),
        records.has(f for f in records.numbers if is_later(f) and "diff_" not in f),
    )
    records = records.take(
        records["is_binary"] | anywhere(line, own & ~records["is_binary"]) | ~anywhere(line, own)
    )
    outcome, is_binary = records["outcome"], records["is_binary"]
    has_result = records.has(filter(is_later, records.numbers))
    group = groups(outcome)
    is_mixed = anywhere(group, is_binary & has_result) & anywhere(group, ~is_binary & has_result)
    kind = np.where(is_binary, "events", np.where(outcome == "", UNNAMED, "")).astype(object)
    records = records.labelled(outcome=np.where(is_mixed, joined(outcome, kind, ": "), outcome))
    has_kind = anywhere(groups(records["outcome"], is_binary), has_result)
    return records.take(has_kind | ~anywhere(groups(records["outcome"]), has_result))


def _all_named(records: Records, plan: Plan) -> Records:
    """Among several outcomes, each needs a name."""
    is_unnamed = records["outcome"] == ""
    if is_unnamed.all() or not is_unnamed.any():
        return records
    has_column = any(column.meaning.kind == "outcome" for column in plan.columns)
    name = "unnamed outcome" if has_column else np.where(records["is_binary"], "events", UNNAMED)
    return records.labelled(outcome=np.where(is_unnamed, name, records["outcome"]))


def _placed(note: Note, records: Records, lines: Values) -> Note:
    """A note about some rows or columns is about the outcomes that those give."""
    facts = note.facts
    if not len(records) or not facts.keys() & {"rows", "positions", "cell"}:
        return note
    table, rows, positions = facts.get("table", 0), facts.get("rows"), facts.get("positions")
    if "cell" in facts:
        table, rows, positions = facts["cell"][0], [facts["cell"][1]], [facts["cell"][2]]
    is_line = (lines[:, 0] == table) & (rows is None or np.isin(lines[:, 1], rows))
    at = np.flatnonzero(is_line[records["line"]])
    if positions is not None and records.cells:
        sources = np.array([cells[at] for cells in records.cells.values()])
        is_fed = (np.isin(sources % COLUMNS_IN_LINE, positions) & (sources >= 0)).any(axis=0)
        at = at[is_fed] if is_fed.any() else at
    if not len(at):
        return note
    study = records["study"][at[0]] if rows is not None and len(rows) == 1 and not note.remedies else None
    return note.changed(
        facts={**facts, "outcomes": distinct(each(str, records["outcome"][at])) or [""]},
        study=note.study or study,
    )


def _choices(grids: Sequence[Grid], plan: Plan) -> dict[str, object]:
    marks = {mark for column in plan.columns for mark in column.meaning.marks}
    sizes = [c for c in plan.columns if c.meaning.statistics == ("n",)]
    return {
        **{
            keyword: plan.answers[keyword]
            for keyword in ("control", "arms", "where")
            if keyword in plan.answers
        },
        "outcome_headers": [
            c.header
            for t in plan.tables
            for c in t.columns
            if c.meaning.kind == "outcome" and not grids[t.grid].program
        ],
        "as_exported": any(grids[table.grid].program for table in plan.tables),
        "repeated": plan.answers.get("rows", {}).get("repeated"),
        "control_size": next(iter(marks & {"whole", "divided"}), None),
        "size_header": min(reversed(sizes), key=lambda c: c.meaning.arm != "control").header
        if sizes
        else None,
    }
