"""Numbers whose footnote or comment says that they are not what their header says."""

import re
from dataclasses import replace

from pseudoipd.notes import Note
from pseudoipd.reading.account import Account, shortened
from pseudoipd.reading.arrays import Array, distinct, each
from pseudoipd.reading.cells import summary_named
from pseudoipd.reading.columns import Column
from pseudoipd.reading.words import words_of

_NOTE = re.compile(r"(?:^|(?<=[ ;.]))([*†‡§¶]+)[ =:]*([^*†‡§¶]+)")
_MARK = re.compile(r"[*†‡§¶]+")
_PREAMBLE = re.compile(r"\b(values?|are|were|given|presented|shown|as)\b", re.IGNORECASE)
_COMMENTS = re.compile(r"(notes?|comments?|remarks?)[ _.]?\d?", re.IGNORECASE)
_MISFIT = re.compile(
    r"\b(SEM?s?|IQRs?)\b(?![ =]*\d)|(?i:standard errors?|\bmedians?\b|(%|percent\w*) change|geometric)"
)
_DONE = re.compile(r"from|conver|calculat|comput|deriv|estimat|transform|imput|\bto SD|→|->", re.IGNORECASE)
_TELLING = frozenset({"se", "var", "median", "iqr", "range", "ci", "change", "reduction", "percent"})


def with_footnotes(
    measures: list[Column], remarks: list[str], study: Array, account: Account
) -> list[Column]:
    """A note that only names a statistic relabels its cells. Any note that speaks of one is shown in the checks."""
    notes = {mark: note.strip(" ;.") for remark in remarks for mark, note in _NOTE.findall(remark)}
    for mark, note in notes.items():
        if not _TELLING.isdisjoint(word.meaning for word in words_of(note)):
            measures = [_annotated(measure, mark, note, study, account) for measure in measures]
    return measures


def flag_comments(columns: list[Column], study: Array, account: Account) -> None:
    """A row's comment such as "SE, not SD" cannot be acted on, but must not go unnoticed."""
    for column in (column for column in columns if _COMMENTS.fullmatch(column.text) and not column.fixed):
        is_telling = each(
            lambda cell: bool(_MISFIT.search(cell) and not _DONE.search(cell)), column.cells, bool
        )
        for name, cell in dict(zip(study[is_telling], column.cells[is_telling], strict=True)).items():
            message = f"says {shortened(cell)!r}; check that the row's numbers are what their headers say"
            account.flags.append(Note(message, name, column=column.header))


def _annotated(measure: Column, mark: str, note: str, study: Array, account: Account) -> Column:
    is_marked = each(lambda cell: mark in _MARK.findall(cell), measure.cells, bool)
    label = _PREAMBLE.sub("", note).strip()
    is_label = bool(summary_named(label)) and "n" not in measure.meaning.statistics[:1]
    verdict = "it is read accordingly" if is_label else "check that the number is what its header says"
    for name in distinct(study[is_marked]):
        account.flags.append(
            Note(f"its footnote says {shortened(note)!r}; {verdict}", name, column=measure.header)
        )
    if not (is_label and is_marked.any()):
        return measure
    cells = measure.cells.copy()
    cells[is_marked] = [f"{_MARK.sub('', cell).strip()} ({label})" for cell in cells[is_marked]]
    return replace(measure, cells=cells)
