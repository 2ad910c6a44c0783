"""The steps by which one table's plan is proposed, in their order."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pseudoipd.reading.answers import corrections_in, told_for
from pseudoipd.reading.apply.body import corrected, upright
from pseudoipd.reading.files import Grid
from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.roles import role_of
from pseudoipd.reading.plan import Column, TablePlan
from pseudoipd.reading.propose import (
    arms,
    cells,
    changes,
    contrasts,
    descriptions,
    directions,
    doubts,
    gaps,
    placing,
    rows,
    sets,
    studies,
    visits,
)
from pseudoipd.reading.propose.banners import combine, told_apart
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.reading.propose.names import find_named_arms, is_descriptor, is_result
from pseudoipd.trials.columnar import blank
from pseudoipd.trials.completed import COMPLETION_COLUMNS


def plan_table(
    grid: Grid, table: TablePlan, place: int, first_row: int, answers: Mapping[str, Any], name: str
) -> tuple[TablePlan, Draft]:
    grid = upright(grid, table)
    corrections = corrections_in(answers, place, grid)
    draft = _begin(corrected(grid, corrections), table, place, answers)
    descriptions.find_bias(draft)
    studies.name_trials(draft)
    rows.drop_remarks(draft, table, first_row)
    if draft.headings:
        _tell(draft.entries[-1], answers)
    draft.find_trials()
    rows.drop_unwanted(draft)
    studies.tell_trials_apart(draft)
    arms.find_one_trial(draft, name or table.name or "unnamed trial")
    arms.find_arms_down(draft)
    for entry in draft.free if answers.get("only") else ():
        entry.read_as("moderator", "unasked")
    for step in (*_LABELS, _read_headers, *_NUMBERS, *_DOUBTS):
        step(draft)
    rows.flag_shifted(draft, table)
    # A question lapses if none of its columns is used after all.
    used = {entry.position for entry in draft.of_kind("numbers")}
    draft.notes = [n for n in draft.notes if "positions" not in n.facts or used & {*n.facts["positions"]}]
    table = replace(table, arms=tuple(draft.arms), roles=draft.roles, sides=draft.sides, study=draft.name)
    table = replace(table, headings=tuple(draft.headings), decimal=cells.decimal_mark(draft))
    columns = tuple(_column(entry, answers) for entry in draft.entries)
    dropped = tuple(sorted(draft.dropped, key=lambda dropped: dropped.row))
    return replace(table, columns=columns, dropped=dropped, cells=corrections), draft


def _begin(grid: Grid, table: TablePlan, place: int, answers: Mapping[str, Any]) -> Draft:
    texts = combine(grid.cells[list(table.header_rows)])
    body = np.arange(*table.body)
    body = body[(grid.cells[body] != "").any(axis=1)]
    entries = [
        Entry(at, header, texts[at], grid.cells[body, at]) for at, header in enumerate(told_apart(texts))
    ]
    for entry in entries:
        if entry.text in COMPLETION_COLUMNS and {"role", "filled"} <= set(texts):
            entry.read_as("moderator", "describes")
        _tell(entry, answers)
    return Draft(place, grid, body, blank(len(body)), np.zeros(len(body), int), entries, answers)


def _tell(entry: Entry, answers: Mapping[str, Any]) -> None:
    entry.told, entry.is_whole = told_for(answers, entry.header)
    entry.codes = dict(answers.get("codes", {}).get(entry.header, {}))
    if entry.told:
        entry.take(entry.told)


def _column(entry: Entry, answers: Mapping[str, Any]) -> Column:
    if entry.kind == "moderator" and not (entry.values or entry.told or entry.marks):
        entry.read_as("ignore")
    codes = entry.codes | answers.get("codes", {}).get(entry.header, {})
    meaning = entry.told if entry.told and entry.is_whole else entry.meaning
    return Column(
        entry.position, entry.header, meaning, "answered" if entry.told else entry.status, entry.reason, codes
    )


def _read_headers(draft: Draft) -> None:
    """Arms in the headers overrule a column that seems to name them. If rows are arms, no header names one."""
    unread = [
        e for e in draft.entries if e.kind == "moderator" and e.text and not (e.told or e.marks or e.is_text)
    ]
    columns = [
        e for e in draft.entries if e.kind == "numbers" or (e in unread and not draft.answers.get("only"))
    ]
    placing.read_headers(columns, may_name_arms=True)
    results = [
        entry
        for entry in columns
        if is_result(entry) and (entry.statistics or entry.visit) and not entry.told
    ]
    naming = [entry for entry in draft.of_kind("arm", "role") if not entry.arm]
    is_sure = any(entry.told or arms.splits(draft, entry) for entry in naming)
    across = {(e.outcome, e.parse.arm or e.parse.number * (not is_sure)) for e in results}
    named = [outcome for outcome, arm in across if arm]
    shapes = Counter((entry.statistics, entry.visit) for entry in results)
    twinned = (entry for entry in results if shapes[entry.statistics, entry.visit] > 1)
    has_control = any(role_of(entry.outcome or entry.parse.arm) == "control" for entry in twinned)
    is_wide = (
        len(named) > len(set(named)) or has_control or any(entry.told and entry.told.arm for entry in columns)
    )
    is_wide |= not (is_sure or results) and any(
        e.effect not in ("", "difference") or (e.told and e.told.contrast) for e in columns
    )
    draft.is_long = bool(naming or draft.said("arm", "study")) and not is_wide
    if draft.is_long:
        placing.read_headers(columns, may_name_arms=False)
        arms.give_roles(draft)
    columns = visits.without_times(columns)
    if not draft.is_long:
        placing.place_repeated_sets(draft, columns)
        find_named_arms(draft, columns)
    placing.find_coded_visits(draft, columns)
    placing.take_answers(draft, columns)


def _list_arms(draft: Draft) -> None:
    own = (
        e
        for e in draft.of_kind("numbers")
        if e.first == "n" or e.is_location
        if e.told or not is_descriptor(e.outcome)
    )
    draft.arms = list(dict.fromkeys(entry.arm for entry in own if entry.arm))


def _name_arms(draft: Draft) -> None:
    _list_arms(draft)
    located = [entry for entry in draft.of_kind("numbers") if entry.is_location]
    if not (draft.is_long or draft.arms) and located and all(entry.contrast for entry in located):
        numbers = {
            alone(entry.text).number for entry in draft.free if entry.is_text and not alone(entry.text).key
        }
        draft.arms = ["arm 1", "arm 2"] if numbers >= {"1", "2"} else ["treatment", "control"]
    if not draft.is_long:
        arms.find_arms_across(draft)
    if not draft.is_long or draft.said("arm", "arm"):
        arms.give_roles(draft)


_LABELS = (
    descriptions.find_statistics, descriptions.find_design, directions.find_direction, visits.find_visits,
    descriptions.find_outcomes, placing.find_both_sizes,
)  # fmt: skip
_NUMBERS = (
    sets.check_values, placing.attach_spreads, contrasts.find_contrasts, changes.find_changes_in_names,
    sets.find_people, sets.name_locations, changes.find_changes_by_value,
    placing.attach_sizes, sets.name_counts, _list_arms, sets.keep_whole_sets,
    placing.name_follow_ups, visits.date_visits, _name_arms, contrasts.settle_contrasts,
)  # fmt: skip
_DOUBTS = (
    doubts.settle_pairs, doubts.one_for_each_field, doubts.check_sizes, doubts.ask_about_totals,
    changes.ask_about_changes, doubts.ask_about_rows_statistics, doubts.ask_about_uneven_arms, doubts.tidy_marks,
    cells.read_labels, cells.flag_comments, rows.drop_totals, gaps.say_what_is_unused,
    gaps.ask_what_is_missing,
)  # fmt: skip
