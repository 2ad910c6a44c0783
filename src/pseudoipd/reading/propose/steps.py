"""The steps by which one table's plan is proposed, in their order."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pseudoipd.reading.answers import corrections_in, told_for
from pseudoipd.reading.apply.body import corrected, turned
from pseudoipd.reading.files import Grid
from pseudoipd.reading.headers.roles import role_of
from pseudoipd.reading.meaning import Meaning
from pseudoipd.reading.plan import HEADINGS, TablePlan
from pseudoipd.reading.propose import (
    arms,
    blocks,
    cells,
    contrasts,
    descriptions,
    doubts,
    results,
    rows,
    studies,
    visits,
)
from pseudoipd.reading.propose.banners import combine, told_apart
from pseudoipd.reading.propose.draft import MODERATOR, Draft, Entry
from pseudoipd.reading.propose.names import find_named_arms, is_descriptor, is_location
from pseudoipd.trials.columnar import Values, each
from pseudoipd.trials.completed import COMPLETION_COLUMNS


def plan_table(
    grid: Grid, table: TablePlan, place: int, first_row: int, answers: Mapping[str, Any], name: str
) -> tuple[TablePlan, Draft]:
    grid = turned(grid) if table.transposed else grid
    corrections = corrections_in(answers, place, grid)
    draft = _begin(corrected(grid, corrections), table, place, answers)
    only = bool(answers.get("only"))

    descriptions.find_bias(draft)
    studies.name_trials(draft)
    rows.drop_remarks(draft, table, first_row)
    for entry in (entry for entry in draft.entries if entry.position == HEADINGS):
        _tell(entry, answers)
    draft.find_trials()
    rows.drop_unwanted(draft)
    studies.tell_trials_apart(draft)
    _find_one_trial(draft, name or table.name or "unnamed trial")
    if not only or not any(entry.told and entry.told.arm for entry in draft.entries):
        arms.find_arms_down(draft)
    if only:
        for entry in (entry for entry in draft.entries if entry.is_free):
            entry.read_as(Meaning("moderator"))
    descriptions.find_statistics(draft)
    descriptions.find_design(draft)
    descriptions.find_direction(draft)
    visits.find_visits(draft)
    descriptions.find_outcomes(draft)

    across = _read_numbers(draft, only)
    cells.read_labels(draft)
    cells.flag_comments(draft)
    decimal = cells.decimal_mark(draft)
    rows.drop_totals(draft)
    _flag_shifted(draft, table)
    doubts.ask_what_is_missing(draft, bool(across) or _rows_are_arms(draft))
    for entry in draft.entries:
        if (
            not entry.values
            and entry.meaning.kind in ("moderator", "bias")
            and not (entry.told or entry.meaning.marks)
        ):
            entry.read_as(Meaning("ignore"))
    plan = replace(
        table,
        columns=tuple(entry.column() for entry in draft.entries),
        dropped=tuple(sorted(draft.dropped, key=lambda dropped: dropped.row)),
        headings=tuple(draft.headings),
        cells=corrections,
        roles=draft.roles,
        sides=draft.sides,
        decimal=decimal,
        study=draft.name,
    )
    return plan, draft


def _begin(grid: Grid, table: TablePlan, place: int, answers: Mapping[str, Any]) -> Draft:
    texts = combine(grid.cells[list(table.header_rows)])
    body = np.arange(*table.body)
    body = body[(grid.cells[body] != "").any(axis=1)]
    columns = enumerate(zip(told_apart(texts), texts, strict=True))
    entries = [Entry(at, header, text, grid.cells[body, at]) for at, (header, text) in columns]
    for entry in entries:
        _tell(entry, answers)
    draft = Draft(place, grid, body, entries, answers)
    _leave_completion_columns(draft)
    return draft


def _tell(entry: Entry, answers: Mapping[str, Any]) -> None:
    entry.told, entry.is_told_whole = told_for(answers, entry.header)
    if entry.told:
        entry.read_as(entry.told)


def _leave_completion_columns(draft: Draft) -> None:
    """The columns that end a completed table are handed on as they are."""
    by_header = {entry.header: entry for entry in draft.entries}
    for header in by_header.keys() & COMPLETION_COLUMNS if {"role", "filled"} <= by_header.keys() else ():
        by_header[header].read_as(Meaning("moderator", marks=("ours",)))


def _find_one_trial(draft: Draft, name: str) -> None:
    """Without a column of names, rows that have roles are one trial's, and other rows are a trial each."""
    named = draft.of_kind("study")
    is_serial = len(named) == 1 and named[0].text.lower() == "id" and len(named[0].entries) == len(draft.rows)
    if (named and not is_serial) or any(entry.told for entry in named):
        return
    own, draft.trial = draft.trial, np.zeros(len(draft.rows), int)
    if any(arms.marks_controls(draft, entry) for entry in draft.free):
        draft.name = name
        for entry in named:
            entry.meaning = MODERATOR
    else:
        draft.trial = own
    if not draft.of_kind("study"):
        draft.say("no_study", "No column names the trials.", is_caution=True)


def _rows_are_arms(draft: Draft) -> bool:
    named = any(not entry.meaning.arm for entry in draft.of_kind("arm", "role"))
    return named or any("arm" in said for entry in draft.of_kind("study") for said in entry.codes.values())


def _arms_across(columns: list[Entry]) -> list[str]:
    """The arms that have a result or an n of their own."""
    own = (e.meaning for e in columns if e.meaning.kind == "numbers" and not is_descriptor(e.meaning.outcome))
    return list(
        dict.fromkeys(
            m.arm for m in own if m.arm and (m.statistics == ("n",) or is_location(m) or m.contrast)
        )
    )


def _is_long(draft: Draft, columns: list[Entry]) -> bool:
    """Whether each row is one arm. Arms in the headers overrule a column that seems to name them."""
    if any(entry.told and entry.told.arm for entry in columns) or not _rows_are_arms(draft):
        return False
    results = [
        e
        for e in columns
        if not e.told
        and is_location(e.meaning)
        and not is_descriptor(e.meaning.outcome)
        and (e.meaning.statistics or e.meaning.visit)
    ]
    if any(entry.told for entry in draft.of_kind("arm", "role")):
        return not any(entry.parse.arm for entry in results)
    if any(role_of(entry.parse.arm or entry.meaning.outcome) == "control" for entry in results):
        return False
    has_controls = any(arms.marks_controls(draft, entry) for entry in draft.of_kind("arm", "role"))
    return has_controls or len({entry.parse.number for entry in results} - {""}) < 2


def _control_rows(draft: Draft) -> Values:
    labels = draft.labels("arm", "role")
    is_named = each(lambda name: draft.roles.get(name) == "control", labels.get("arm"), bool)
    return is_named | (labels.get("role") == "control")


def _read_numbers(draft: Draft, only: bool) -> list[str]:
    """Returns the arms that run across the sheet, if any do."""
    columns = blocks.read_headers(draft)
    visits.date_columns(columns)
    columns = [entry for entry in columns if entry.meaning.kind == "numbers"]
    is_long, is_control = _is_long(draft, columns), None
    if is_long:
        blocks.number_visits(draft, columns)
        arms.give_roles(draft, [])
        is_control = _control_rows(draft) if _control_rows(draft).any() else None
    else:
        blocks.place_repeated_sets(draft, columns)
        find_named_arms(draft, columns)
        _name_unmarked_arm(columns)
    blocks.ask_about_letters(draft, columns)
    blocks.take_answers(columns, only)
    results.check_values(draft)
    blocks.attach_spreads(draft, draft.of_kind("numbers"), is_long, is_control)
    contrasts.find_contrasts(draft, is_long, is_control)
    doubts.find_changes_in_names(draft)
    results.name_locations(draft, is_long)
    blocks.attach_sizes(draft.of_kind("numbers"))
    results.name_counts(draft)
    across = [] if is_long else _arms_across(draft.entries)
    results.keep_whole_sets(draft, across)
    across = [] if is_long else _arms_across(draft.entries)
    blocks.settle_visits(draft, draft.of_kind("numbers"))
    visits.date_visits(draft)
    if not is_long:
        is_contrasted = any(entry.meaning.contrast for entry in draft.entries)
        across = across or arms.arms_of_contrasts(draft) * is_contrasted
        arms.find_arms_across(draft, across)
    arms.give_roles(draft, across)
    contrasts.settle_contrasts(draft, across, is_control)
    contrasts.give_to_treated(draft, across, is_long)
    results.settle_pairs(draft)
    results.one_for_each_field(draft)
    results.check_sizes(draft, across)
    results.link_people(draft)
    doubts.ask_about_signs(draft)
    doubts.ask_about_bare_means(draft)
    doubts.ask_about_rows_statistics(draft)
    doubts.ask_about_uneven_arms(draft, across)
    results.tidy_marks(draft)
    return across


def _name_unmarked_arm(columns: list[Entry]) -> None:
    """Beside "mean_control", a plain "mean" is the treated arm's."""
    found = {
        entry.meaning.arm for entry in columns if is_location(entry.meaning) and entry.meaning.statistics
    } - {""}
    if len(found) == 1 and role_of(control := found.pop()) == "control":
        twins = {replace(entry.meaning, arm="") for entry in columns if entry.meaning.arm == control}
        for entry in (entry for entry in columns if entry.meaning in twins and not entry.parse.effect):
            entry.change(arm="treatment")


def _flag_shifted(draft: Draft, table: TablePlan) -> None:
    """A line of text with too many cells, or too few if it was split at spaces, is out of line with its header."""
    grid = draft.grid
    if not grid.lengths or not len(draft.rows):
        return
    lengths = np.array(grid.lengths)
    width = lengths[list(table.header_rows)].max()
    is_shifted = (grid.cells[draft.rows, width:] != "").any(axis=1) | (
        grid.spaced & (lengths[draft.rows] < width)
    )
    for at in np.flatnonzero(is_shifted & ~is_shifted.all()):
        message = f"the cells of row {draft.rows[at] + 1} do not line up with the headers"
        if not draft.answer_for_row(int(draft.rows[at])):
            draft.say("shifted", message, True, rows=[int(draft.rows[at])])
