"""A table's plan while it is being worked out."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pseudoipd.notes import Note, Remedy
from pseudoipd.reading.answers import place_key
from pseudoipd.reading.apply.labels import Labels
from pseudoipd.reading.apply.numbers import holds_two, is_missing, is_numeric, plain_numbers, read_cells, tidy
from pseudoipd.reading.files import Grid
from pseudoipd.reading.headers.parsing import Parse
from pseudoipd.reading.headers.vocabulary import NO, YES
from pseudoipd.reading.headers.words import labels_in
from pseudoipd.reading.meaning import Meaning, as_answer
from pseudoipd.reading.plan import Column, DroppedRow, Status
from pseudoipd.trials.columnar import Values, blank, distinct, each, groups, variety
from pseudoipd.trials.times import time_in

_SAMPLE = 150
_LABEL = re.compile(r"^(sd|sem?|iqr|mean|median)[ =:]+", re.IGNORECASE)
MODERATOR = Meaning("moderator")


@dataclass(eq=False)
class Entry:
    """A column. It is a moderator until something else is made of it."""

    position: int
    header: str
    text: str  # the header as written, which may repeat
    cells: Values
    meaning: Meaning = MODERATOR
    status: Status = "certain"
    reason: str = ""
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    told: Meaning | None = None  # what the user said that it is
    is_told_whole: bool = False  # as a whole meaning, and not as a field that leaves names open
    parse: Parse = field(default_factory=Parse)

    def keep(self, rows: Values) -> None:
        self.cells = self.cells[rows]
        for name in ("entries", "values", "has_numbers", "numbers"):
            vars(self).pop(name, None)

    @cached_property
    def entries(self) -> list[str]:
        return [value for value in distinct(self.cells) if not is_missing(value)]

    @cached_property
    def values(self) -> list[str]:
        """Its first distinct entries, which is enough to tell what kind of column it is."""
        return [
            value
            for value in distinct(self.cells[self.cells != ""][: 10 * _SAMPLE])[:_SAMPLE]
            if not is_missing(value)
        ]

    @cached_property
    def has_numbers(self) -> bool:
        return self.share(_starts_as_number) >= 0.25

    @cached_property
    def numbers(self) -> Values:
        """The first number in each cell, roughly."""
        if (plain := plain_numbers(self.cells)) is not None:
            return plain
        found = read_cells(self.cells, ("mean", "iqr"), "," if "." not in "".join(self.values) else ".")[0]
        return found.get("mean", np.full(len(self.cells), np.nan))

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(value)) for value in self.values) / max(len(self.values), 1)

    @property
    def is_free(self) -> bool:
        return self.meaning is MODERATOR and self.told is None

    @property
    def is_text(self) -> bool:
        return bool(self.values) and not self.has_numbers

    @property
    def is_numbers(self) -> bool:
        return self.share(is_numeric) > 0.5

    @property
    def is_flag(self) -> bool:
        return self.share(lambda value: value.lower() in YES | NO) == 1

    @property
    def holds_pairs(self) -> bool:
        return self.share(holds_two) > 0.5

    @property
    def is_filled(self) -> Values:
        return ~each(is_missing, self.cells, bool)

    @property
    def is_yes(self) -> Values:
        return each(lambda cell: cell.lower() in YES, self.cells, bool)

    def is_headed(self, *labels: str, also: Iterable[str] = ("name",), other_words: int = 0) -> bool:
        """Whether its header has one of these labels, and little else."""
        own, others = labels_in(self.text)
        return not own.isdisjoint(labels) and own <= {*labels, *also} and len(others) <= other_words

    def read_as(self, meaning: Meaning, status: Status = "certain", reason: str = "") -> None:
        self.meaning, self.status, self.reason = meaning, "answered" if self.told else status, reason

    def change(self, **parts: Any) -> None:
        self.meaning = replace(self.meaning, **parts)

    def mark(self, mark: str) -> None:
        self.change(marks=tuple(sorted({*self.meaning.marks, mark})))

    def unmark(self, *marks: str) -> None:
        self.change(marks=tuple(mark for mark in self.meaning.marks if mark not in marks))

    def encode(self, say: Callable[[str], Mapping[str, str] | None]) -> None:
        """Add to what each entry stands for."""
        for value in self.entries:
            if said := say(value):
                self.codes[value] = {**self.codes.get(value, {}), **said}

    def column(self) -> Column:
        return Column(self.position, self.header, self.meaning, self.status, self.reason, self.codes)


def _starts_as_number(value: str) -> bool:
    if not is_numeric(value) and (time_in(value, whole=True) or len(re.findall(r"[^\W\d]{3,}", value)) > 2):
        return False
    return _LABEL.sub("", tidy(value)).lstrip("-+<>=~±([.,nN ")[:1].isdigit()


@dataclass
class Draft:
    table: int  # its place in the plan
    grid: Grid
    rows: Values  # the grid's rows that are still in use
    entries: list[Entry]
    answers: Mapping[str, Any]
    name: str = ""  # of the trial, if no column names one
    remarks: list[str] = field(default_factory=list)  # titles and notes
    dropped: list[DroppedRow] = field(default_factory=list)
    headings: list[tuple[int, str]] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    sides: dict[str, str] = field(default_factory=dict)
    questions: list[Note] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    trial: Values = field(default_factory=lambda: np.zeros(0, int))  # a code for each row's trial

    @property
    def free(self) -> list[Entry]:
        """The columns with something in them, of which nothing has been made."""
        return [entry for entry in self.entries if entry.is_free and entry.values]

    def of_kind(self, *kinds: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.meaning.kind in kinds]

    def labels(self, *kinds: str) -> Labels:
        names = (
            blank(len(self.rows), self.name) if self.name or self.of_kind("study") else each(str, self.rows)
        )
        return Labels(((entry, entry.cells) for entry in self.of_kind("study", *kinds)), names)

    def find_trials(self) -> None:
        self.trial = groups(self.labels().study)

    def share_of_trials(self, rows: Values) -> float:
        """The fraction of trials that have one of these rows."""
        return len(np.unique(self.trial[rows])) / max(len(np.unique(self.trial)), 1)

    def varies(self, entry: Entry) -> float:
        """The fraction of trials within which a column varies."""
        return self.share_of_trials(variety(self.trial, entry.cells, entry.cells != "") > 1)

    def drop(self, rows: Values, reason: str, status: Status = "certain", is_data: bool = True) -> None:
        """Leave out these rows, but not those that the user has kept."""
        if not rows.any():
            return
        rows = rows & np.array([self.answer_for_row(row) != "keep" for row in self.rows.tolist()])
        self.dropped += [DroppedRow(row, reason, status, is_data) for row in self.rows[rows].tolist()]
        for entry in self.entries:
            for at in (
                np.flatnonzero(rows[:-1]) if is_data and entry.meaning.kind in ("study", "outcome") else ()
            ):
                entry.cells[at + 1] = entry.cells[at + 1] or entry.cells[at]
            entry.keep(~rows)
        self.rows = self.rows[~rows]
        self.trial = self.trial[~rows] if len(self.trial) else self.trial

    def answer_for_row(self, row: int) -> str | None:
        return self.answers.get("rows", {}).get(place_key(self.table, str(row + 1)))

    def ask(
        self, code: str, question: str, about: Sequence[Entry], remedies: Iterable[Remedy], **facts: Any
    ) -> None:
        """The columns that it is about become proposals."""
        for entry in about:
            if not entry.told:
                entry.status, entry.reason = "proposed", question
        facts = {"table": self.table, "headers": [entry.header for entry in about], **facts}
        if about and all(entry.meaning.kind == "numbers" for entry in about):
            facts["positions"] = [entry.position for entry in about]
        self.questions.append(Note(question, code=code, severity="error", facts=facts, remedies=remedies))

    def say(self, code: str, message: str, is_caution: bool = False, **facts: Any) -> None:
        severity = "warning" if is_caution else "note"
        self.notes.append(Note(message, code=code, severity=severity, facts={"table": self.table, **facts}))  # type: ignore[arg-type]

    def flag(self, code: str, message: str, at: int, entry: Entry) -> None:
        """A doubt about one cell, to be listed among the checks."""
        self.say(code, message, True, cell=[self.table, int(self.rows[at]), entry.position])

    def skip(self, entry: Entry, reason: str, is_caution: bool = False) -> None:
        entry.read_as(Meaning("ignore"), "proposed" if is_caution else "certain", reason)
        if is_caution and entry.values:
            self.say(
                "unused_statistic",
                f"The column {entry.header!r} is not used: {reason}.",
                True,
                header=entry.header,
            )


def choice(purpose: str, fields: Mapping[Entry, str | Meaning]) -> Remedy:
    """An answer that says what some columns are."""
    return Remedy(
        "columns", {entry.header: as_answer(field) for entry, field in fields.items()} or None, purpose
    )
