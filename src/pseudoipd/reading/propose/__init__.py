"""From grids to a Plan. Every guess is made here, and what would change a number becomes a question."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pseudoipd.notes import Note, Remedy
from pseudoipd.reading.answers import check_headers, named_headers
from pseudoipd.reading.files import Grid
from pseudoipd.reading.plan import Plan, TablePlan
from pseudoipd.reading.propose.steps import plan_table
from pseudoipd.reading.propose.tables import find_tables, results_in, table_under
from pseudoipd.trials.columnar import key_of, several
from pseudoipd.wording import listed


def propose(
    grids: Sequence[Grid], answers: Mapping[str, Any], sources: Sequence[int] = (), name: str = ""
) -> Plan:
    """`sources` has the number of the file that each grid came from, if there are several. Each gives a table."""
    named = named_headers(answers)
    found = [find_tables(grid, place, named) for place, grid in enumerate(grids)]
    tables: list[TablePlan] = []
    questions: list[Note] = []
    notes: list[Note] = []
    for source in dict.fromkeys(sources or [0]):
        places = [place for place in range(len(grids)) if not sources or sources[place] == source]
        chosen, said = _choose(grids, [found[place] for place in places], places, answers)
        tables += chosen
        questions += [note for note in said if note.severity == "error"]
        notes += [note for note in said if note.severity != "error"]
    if "header" in answers and tables:
        rows = [row - 1 for row in several(answers["header"])]
        tables[0] = table_under(grids[tables[0].grid], tables[0], rows)
    studies = []
    for place, table in enumerate(tables):
        earlier = [
            other.body[1] for other in found[table.grid] if other.body[1] <= min(table.header_rows, default=0)
        ]
        tables[place], draft = plan_table(
            grids[table.grid], table, place, max(earlier, default=0), answers, name
        )
        questions += [note for note in draft.notes if note.severity == "error"]
        notes += [note for note in (*grids[table.grid].notes, *draft.notes) if note.severity != "error"]
        studies.append(set(draft.study))
    if not questions or questions[0].code != "sheet":
        check_headers(answers, [column.header for table in tables for column in table.columns])
    if sum(map(len, studies)) > len(set().union(*studies)):
        tables = _as_outcomes(tables, questions, studies)
    questions.sort(key=lambda question: question.code not in ("sheet", "no_arms"))
    names = tuple(table.name for own in found for table in own)
    return Plan(tuple(tables), answers, tuple(questions), tuple(notes), names)


def _ask(question: str, tables: Sequence[TablePlan], may_join: bool = False) -> Note:
    remedies = [Remedy("sheet", table.name) for table in tables]
    remedies += [Remedy("sheet", [table.name for table in tables], "to read them all")] * may_join
    return Note(question, code="sheet", severity="error", remedies=remedies)


def _choose(
    grids: Sequence[Grid], found: list[list[TablePlan]], places: list[int], answers: Mapping[str, Any]
) -> tuple[list[TablePlan], list[Note]]:
    """The table of one file that holds trials, or those that the user named."""
    tables = [table for own in found for table in own]
    refusals = [refusal for place in places if (refusal := grids[place].refusal)]
    if not tables:
        empty = Note(
            "No table was found: there should be a row of headers, with trials under it.", code="no_table"
        )
        return [], [next(iter(refusals), empty).changed(severity="error")]
    results = (
        {table.name: results_in(grids[table.grid], table, named_headers(answers)) for table in tables}
        if len(tables) > 1
        else {}
    )
    likely = [table for table in tables if results.get(table.name)] or tables[:1]
    likely = [table for table in likely if not grids[table.grid].hidden] or likely
    if "sheet" in answers and any(table.name for table in tables):
        chosen: list[TablePlan] = []
        for wanted in (name for own in several(answers["sheet"]) for name in several(own)):
            own = [
                at
                for at, place in enumerate(places)
                if wanted == at or key_of(wanted) == key_of(grids[place].name)
            ]
            if own and (refusal := grids[places[own[0]]].refusal):
                return likely[:1], [refusal.changed(severity="error")]
            matches = [table for table in tables if key_of(table.name) == key_of(wanted)] or [
                t for at in own for t in found[at]
            ]
            matches = [table for table in matches if results.get(table.name)] or matches
            if len(matches) != 1:
                problem = "holds several tables" if matches else "is not a sheet with a table on it"
                return likely[:1], [_ask(f"{wanted!r} {problem}.", matches or tables)]
            chosen += [table for table in matches if table not in chosen]
        return chosen, []
    if len(likely) > 1:
        return likely[:1], [_ask("Several sheets or tables could hold the trials.", likely, may_join=True)]
    others = [table.name for table in tables if table is not likely[0]]
    unread = [Note(f"Not read: {listed(others)}.", code="other_tables")] if others else []
    return likely, [*unread, *(refusal.changed(severity="warning") for refusal in refusals[:1])]


def _as_outcomes(tables: list[TablePlan], questions: list[Note], studies: list[set[str]]) -> list[TablePlan]:
    """Tables that share trials are different outcomes, if they have names to tell them by."""
    names = [table.name for table in tables]
    if len(set(names)) == len(names) and all(names):
        return [replace(table, outcome=table.name) for table in tables]
    twice = sorted(name for name in set().union(*studies) if sum(name in own for own in studies) > 1)
    message = f"These trials are in more than one table, and would be counted twice: {listed(twice)}."
    questions.append(Note(message, code="counted_twice", severity="error"))
    return tables
