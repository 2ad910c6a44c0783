"""Rows that are not arms: titles, notes, section headings and totals."""

import re
from dataclasses import replace

import numpy as np

from pseudoipd.reading.account import Account, shortened
from pseudoipd.reading.arm_names import control_strength
from pseudoipd.reading.arrays import Array, anywhere, blank, each, filled_down, groups
from pseudoipd.reading.cells import holds_two, is_missing
from pseudoipd.reading.tables import Table, is_numeric
from pseudoipd.reading.vocabulary import NOTE_ROW, SUMMARY_ROW
from pseudoipd.trials.provenance import Unused

SECTION = "section heading"
_ARM_IN_NAME = re.compile(r"(.+?)(?: ?[(\[]| [-–] |[_:] ?|(?<=\d{4}),? )([^\W\d_][^()\[\]]*)[)\]]?")
_NUMBERED = re.compile(r"\d+(\.\d+)+ ")  # as a forest plot's subgroups are
_CITATION = re.compile(r"[^\W\d_].*\b(19|20)\d\d[a-z]?\)?|.* et al\.?")


def skip_rows(table: Table, mask: Array, reason: str, account: Account) -> Table:
    for line, cells in zip(table.lines[mask], table.cells[mask], strict=True):
        account.unused.append(Unused(f"{table.line_word} {line}", _opening(cells), reason))
    return table.take(~mask) if mask.any() else table


def _opening(cells: Array) -> str:
    return shortened(", ".join(filter(None, cells)))


def without_remarks(table: Table, study: str | None, account: Account) -> tuple[Table, list[str]]:
    """The rows about trials, with any section headings as a column; and the text of titles and notes."""
    account.unused += [
        Unused(f"{table.line_word} {n}", shortened(text), "a title") for n, text in table.titles
    ]
    filled = table.cells != ""
    first = table.cells[np.arange(len(filled)), filled.argmax(axis=1)]
    names = table.column(study) if study else blank(len(first))
    is_lone = filled.sum(axis=1) == 1
    is_note = each(lambda cell: bool(NOTE_ROW.match(cell)), first, bool)
    is_note[is_note] = [sum(map(is_numeric, row)) < 2 for row in table.cells[is_note]]
    is_note[0] |= _is_help(table.cells[0])
    is_rule = each(is_missing, first, bool)
    is_rule[is_rule] = [all(map(is_missing, row)) for row in table.cells[is_rule]]
    is_note |= is_rule
    is_total = each(lambda cell: bool(SUMMARY_ROW.fullmatch(cell)), np.where(names != "", names, first), bool)
    is_total &= (names != "") | (filled.argmax(axis=1) == 0) | (table.cells[:, 0] == "") & (study is None)
    # A name alone on its row is a study if its arms follow, or if it looks like a citation.
    is_study = is_lone & (names != "") & np.r_[(names[1:] == "") & ~is_lone[1:], False]
    is_study[is_lone] |= each(_is_citation, names[is_lone], bool)
    is_text = is_lone & ~is_study & ~is_note & ~is_total
    is_text[is_text] = ~each(is_numeric, first[is_text], bool)
    data = np.flatnonzero(~is_lone & ~is_note & ~is_total)
    is_note |= is_text & (np.arange(len(first)) > data.max(initial=-1))
    is_note |= (np.arange(len(first)) > data.max(initial=-1)) & np.maximum.accumulate(is_note) & is_lone
    remarks = [text for _, text in table.titles] + [" ".join(row) for row in table.cells[is_note | is_text]]
    is_heading = is_text & ~is_note
    sections = filled_down(np.where(is_heading, first, ""))
    if is_heading.any() and table.titles:
        sections = np.where(sections == "", table.titles[-1][1], sections)
    if len(set(sections[data])) > 1 and (sections[data] != "").all():
        table = table.plus(SECTION, sections)
    else:
        is_heading[is_heading] = each(_is_heading, names[is_heading], bool)
    reasons = np.select([is_note, is_total, is_heading], ["a note", "a total, not a trial", "a heading"], "")
    for row in np.flatnonzero(reasons != ""):
        cells = table.cells[row, : filled.shape[1]]
        account.unused.append(
            Unused(f"{table.line_word} {table.lines[row]}", _opening(cells), str(reasons[row]))
        )
    return table.take(reasons == "") if (reasons != "").any() else table, remarks


def _is_heading(name: str) -> bool:
    """Whether a name alone on its row is no study's."""
    return not name or len(name.split()) > 3 or name.endswith(":") or bool(_NUMBERED.match(name))


def _is_citation(text: str) -> bool:
    return len(text.split()) <= 6 and bool(_CITATION.fullmatch(text))


def _is_help(row: Array) -> bool:
    """A row of instructions or units, under the header."""
    cells = [cell for cell in row if cell]
    if len(cells) < 2 or any(is_numeric(cell) or holds_two(cell) for cell in cells) or _is_citation(cells[0]):
        return False
    return 2 * sum(len(cell.split()) > 2 or cell.startswith(("(", "[")) for cell in cells) >= len(cells)


def with_arms_unnested(table: Table) -> Table:
    """One column may hold each trial's name on a row of its own, and its arms under that."""
    place = int(np.argmax((table.cells != "").any(axis=0)))
    first = table.cells[:, place]
    is_name = (first != "") & ((table.cells != "").sum(axis=1) == 1)
    if not (len(first) and is_name[0]):
        return table
    trial = np.cumsum(is_name)
    is_control = ~is_name & (each(control_strength, first, int) > 1)
    if 2 * len(np.unique(trial[is_control])) <= trial[-1]:
        return table
    table = table.minus(table.headers[place]).plus("study", np.where(is_name, first, ""))
    return table.plus("arm", np.where(is_name, "", first))


def with_arms_out_of_names(table: Table, study: str) -> Table:
    """Rows named "Lee 2020 (yoga)" and "Lee 2020 (control)" are the arms of one trial."""
    names = table.column(study)
    if "arm" in table.headers or not any(
        control_strength(match[2]) > 1 for name in names[:20] if (match := _ARM_IN_NAME.fullmatch(name))
    ):
        return table
    parts = [match.groups() if (match := _ARM_IN_NAME.fullmatch(name)) else (name, "") for name in names]
    stems, arms = np.array(parts, dtype=object).T
    trial, is_control = groups(stems), each(control_strength, arms, int) > 1
    if (anywhere(trial, is_control) & anywhere(trial, ~is_control)).mean() < 0.6:
        return table
    return table.minus(study).plus(study, stems).plus("arm", arms)


def without_filled_values(table: Table, account: Account) -> Table:
    """A completed table names the values that were not reported. Reading must not promote them."""
    if "filled" not in table.headers or "role" not in table.headers:
        return table
    cells, lists = table.cells.copy(), table.column("filled")
    fields = [field for field in table.headers if any(field in names.split() for names in set(lists))]
    for field in fields:
        cells[[field in names.split() for names in lists], table.headers.index(field)] = ""
    if fields:
        account.notes.append(
            f"This table had been completed. The values that its 'filled' column names ({', '.join(fields)}) "
            "were not reported, and are worked out afresh; delete that column to treat them as reported."
        )
    cells[:, table.headers.index("filled")] = ""
    return replace(table, cells=cells)
