"""Rows that are not about a trial, and rows that the reviewer may have meant to leave out."""

import re

import numpy as np

from pseudoipd.notes import Remedy
from pseudoipd.reading.apply.body import heading_of
from pseudoipd.reading.apply.numbers import holds_two, is_missing, is_numeric
from pseudoipd.reading.headers.roles import role_of
from pseudoipd.reading.meaning import Meaning
from pseudoipd.reading.plan import HEADINGS, DroppedRow, TablePlan
from pseudoipd.reading.propose.draft import MODERATOR, Draft, Entry, choice
from pseudoipd.reading.propose.studies import is_citation
from pseudoipd.trials.columnar import Values, blank, each, key_of
from pseudoipd.wording import listed

SECTION = "section heading"
_TOTAL = re.compile(
    r"((sub|grand)[ -]?)?(totals?|overall|pooled|summary|average|mean|median|sum|all (studies|trials))"
    r"( (events|effect|estimate|result|mean|n|participants|patients|sample))?\s*(\(.*\))?:?"
    r"|(heterogeneity|test for|(fixed|random|common)[ -]effects?)\b.*",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"[*†‡§#]|(foot)?notes?\b|n\.?b\b|sources?\b|abbreviations?\b|legend\b|key:|"
    r"(values|data) (are|were)|(extracted|exported|generated|updated|printed|last updated|checked)\b",
    re.IGNORECASE,
)
_AFTER_CROSSING = re.compile(r"(post|after)[ .-]?cross[ .-]?over")


def drop_remarks(draft: Draft, table: TablePlan, first_row: int) -> None:
    """Titles, notes, totals and repeated headers go. Section headings become a column."""
    grid = draft.grid.cells
    for row in range(first_row, table.header_rows[0]):
        if text := " ".join(dict.fromkeys(filter(None, grid[row]))):
            draft.dropped.append(DroppedRow(row, "a title"))
            draft.remarks.append(text)
    if not len(draft.rows):
        return
    cells, place = grid[draft.rows], np.arange(len(draft.rows))
    filled = cells != ""
    first = cells[place, filled.argmax(axis=1)]
    names = next((entry.cells for entry in draft.of_kind("study")), blank(len(first)))
    is_lone = ((cells == first[:, None]) | ~filled).all(axis=1)

    def among(rows: Values, test: object) -> Values:
        rows[rows] = list(map(test, cells[rows]))  # type: ignore[call-overload]
        return rows

    headers = {tuple(map(key_of, grid[row])) for row in table.header_rows}
    openings = [next(filter(None, grid[row]), "") for row in table.header_rows]
    is_header = among(np.isin(first, openings), lambda row: tuple(map(key_of, row)) in headers)
    is_note = among(
        each(lambda cell: bool(_NOTE.match(cell)), first, bool), lambda row: sum(map(is_numeric, row)) < 2
    )
    is_note |= among(each(is_missing, first, bool), lambda row: all(map(is_missing, row)))
    is_note[0] |= _is_help(cells[0])
    is_total = each(lambda cell: bool(_TOTAL.fullmatch(cell)), np.where(names != "", names, first), bool)
    is_total &= (names != "") | (filled.argmax(axis=1) == 0) | (not draft.of_kind("study"))
    # A name alone on its row is a trial's if its arms follow, or if it looks like a citation.
    is_text = is_lone & ~(is_note | is_total | is_header)
    is_nested = _nests_arms(names, is_text)
    if not is_nested:
        is_text &= ~((names != "") & np.r_[(names[1:] == "") & ~is_lone[1:], False])
        is_text[is_text] = [not (is_citation(cell) or is_numeric(cell)) for cell in first[is_text]]
    data = np.flatnonzero(~(is_lone | is_note | is_total | is_header))
    is_note |= is_text & (place > data.max(initial=-1))
    is_text &= ~is_note
    titles = [(dropped.row, text) for dropped, text in zip(draft.dropped, draft.remarks, strict=True)]
    draft.remarks += [" ".join(dict.fromkeys(row)) for row in cells[is_note | is_text]]
    headings = [*titles[-1:], *zip(draft.rows[is_text].tolist(), first[is_text], strict=True)]
    sections = heading_of(draft.rows, headings, len(grid))
    if is_nested or (len(set(sections[data])) > 1 and all(sections[data])):
        _add_headings(draft, headings, sections, is_nested)
    else:
        is_text[is_text] = [
            not name or len(name.split()) > 3 or bool(re.search(r":$|^\d+\.\d", name))
            for name in names[is_text]
        ]
    reasons = ["a repeated header", "a note", "a total, not a trial", "a heading"]
    reason = np.select([is_header, is_note, is_total, is_text], reasons, "")
    why = dict(zip(draft.rows[reason != ""].tolist(), reason[reason != ""].tolist(), strict=True))
    for kind in set(why.values()):
        draft.drop(np.isin(draft.rows, [row for row in why if why[row] == kind]), kind, is_data=False)


def _nests_arms(names: Values, is_lone: Values) -> bool:
    """One column may hold each trial's name on a row of its own, and its arms under that."""
    if not is_lone[0]:
        return False
    is_control = ~is_lone & (each(role_of, names) == "control")
    return 2 * len(np.unique(np.cumsum(is_lone)[is_control])) > is_lone.sum()


def _add_headings(draft: Draft, headings: list[tuple[int, str]], sections: Values, is_nested: bool) -> None:
    entry = Entry(HEADINGS, SECTION, SECTION, sections)
    if is_nested:
        draft.of_kind("study")[0].read_as(Meaning("arm"))
        entry.read_as(Meaning("study"))
    draft.headings = headings
    draft.entries.append(entry)


def _is_help(row: Values) -> bool:
    """A row of instructions or units, under the header."""
    cells = [cell for cell in row if cell]
    if len(cells) < 2 or any(is_numeric(cell) or holds_two(cell) for cell in cells) or is_citation(cells[0]):
        return False
    return 2 * sum(len(cell.split()) > 2 or cell.startswith(("(", "[")) for cell in cells) >= len(cells)


def drop_unwanted(draft: Draft) -> None:
    """Rows that are hidden, struck through or marked for leaving out are asked about."""
    answers = draft.answers.get("rows", {})
    if answers:
        draft.drop(
            np.array([draft.answer_for_row(row) == "drop" for row in draft.rows.tolist()], bool),
            "left out by you",
            "answered",
        )
    numeric = {
        entry.position for entry in draft.entries if entry.has_numbers or entry.meaning.kind == "study"
    }
    struck = [row for row, column in draft.grid.struck if column in numeric]
    for look, words, rows in (
        ("struck", "struck through", struck),
        ("hidden", "hidden", draft.grid.hidden_rows),
    ):
        is_so = np.isin(draft.rows, [row for row in rows if not draft.answer_for_row(row)])
        if answers.get(look) == "drop":
            draft.drop(is_so, words, "answered")
        elif is_so.any() and look not in answers:
            found = draft.rows[is_so].tolist()
            remedies = [
                Remedy("rows", {look: "drop"}, "to leave them out"),
                Remedy("rows", {look: "keep"}, "to use them"),
            ]
            draft.ask(
                look,
                f"Some rows are {words}: {listed((row + 1 for row in found), 8)}. Are they to be used?",
                [],
                remedies,
                rows=found,
            )
    for entry in draft.free:
        if _AFTER_CROSSING.fullmatch(key_of(entry.text)):
            entry.read_as(Meaning("drop"))
    for entry in draft.of_kind("drop", "keep"):
        draft.drop(_is_marked(entry, entry.meaning.kind), f"marked in {entry.header!r}", entry.status)
    for entry in draft.free:
        kind = next(
            (kind for kind in ("drop", "keep") if entry.is_headed(kind, also=("study",), other_words=2)), None
        )
        if kind and entry.is_flag and 0 < (is_marked := _is_marked(entry, kind)).sum() < len(is_marked):
            remedies = [
                choice("to leave them out", {entry: kind}),
                choice("to use every row", {entry: "moderator"}),
            ]
            question = (
                f"The column {entry.header!r} seems to mark {is_marked.sum()} of the rows for leaving out."
            )
            draft.ask("drop_column", question, [entry], remedies, rows=draft.rows[is_marked].tolist())
            entry.meaning = MODERATOR


def _is_marked(entry: Entry, kind: str) -> Values:
    if kind == "keep":
        return ~entry.is_yes & (entry.is_filled | all(entry.is_yes[entry.is_filled]))
    return entry.is_yes if entry.is_flag else entry.is_filled


def drop_totals(draft: Draft) -> None:
    """A row whose n is the sum of the others' is no trial, whatever its label."""
    for entry in (entry for entry in draft.of_kind("arm") if not entry.meaning.arm):
        draft.drop(
            each(lambda arm: key_of(arm) in ("total", "overall"), entry.cells, bool), "a total, not an arm"
        )
    sizes = [
        entry for entry in draft.of_kind("numbers") if entry.meaning.statistics == ("n",) and entry.values
    ]
    if not sizes or len(draft.rows) < 3:
        return
    n = np.nan_to_num([entry.numbers for entry in sizes])
    is_sum = ((2 * n == n.sum(axis=1, keepdims=True)) & (n > 0)).all(axis=0)
    if not is_sum.any():
        return
    at = int(is_sum.argmax())
    others = np.arange(len(is_sum)) != at
    means = [
        e.numbers
        for e in draft.of_kind("numbers")
        if e.meaning.statistics[0] == "mean" and not np.isnan(e.numbers[others]).all()
    ]
    is_within = all(not (m[at] < np.nanmin(m[others]) or m[at] > np.nanmax(m[others])) for m in means)
    is_unnamed = not any(entry.cells[at] for entry in draft.of_kind("study", "arm"))
    is_own_trial = len(set(draft.trial[others])) > 1 and draft.trial[at] not in draft.trial[others]
    name = draft.labels().study[at]
    if (is_unnamed and len(set(draft.trial)) > 1) or (
        is_own_trial and is_within and not is_citation(name) and others.sum() > 2
    ):
        draft.drop(is_sum, "a total, not a trial: its n is the sum of the others'", "proposed", is_data=False)
        draft.say(
            "total_row",
            f"The row of {name} is left out as a total: its n is the sum of the others'.",
            not is_unnamed,
        )
    elif (
        is_own_trial
        and is_within
        and not draft.answer_for_row(row := int(draft.rows[at]))
        and others.sum() > 2
    ):
        remedies = [
            Remedy("rows", {str(row + 1): answer}, why)
            for answer, why in (("drop", "if it is"), ("keep", "if it is a trial"))
        ]
        draft.ask(
            "total_row",
            f"The n of {name} is the sum of the others'. Is it their total?",
            [],
            remedies,
            rows=[row],
        )
