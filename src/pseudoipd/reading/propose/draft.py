"""A table's plan while it is being worked out."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pseudoipd.notes import Note, Remedy, Severity
from pseudoipd.reading.answers import as_answer, place_key
from pseudoipd.reading.apply.labels import Labels
from pseudoipd.reading.apply.numbers import THREE, holds_two, is_missing, is_numeric, read_cells, tidy
from pseudoipd.reading.files import Grid
from pseudoipd.reading.headers.parsing import SPREADS, Parse
from pseudoipd.reading.headers.vocabulary import NO, WEAK, YES
from pseudoipd.reading.headers.words import labels_in
from pseudoipd.reading.meaning import CENTRES, COUNTED, MARKS, SHARED, Kind, Meaning
from pseudoipd.reading.plan import DroppedRow, Status
from pseudoipd.trials.columnar import Values, blank, distinct, each, first_in, groups
from pseudoipd.trials.times import time_in
from pseudoipd.wording import listed

_SAMPLE = 150
_LABEL = re.compile(r"(?i)\b(sd|sem?|iqr|ci|range|mean|median|nr|na|to|n|p)\b")
_NUMBER_FIRST = re.compile(r"[\W]*\d[\W\d]*(?:(?<![-\d])[^\W\d]+|[a-z]+|[^\W\d])?(?:/\w+)*[\W\d]*")
_NOT_LOCATIONS = SPREADS | SHARED | {"t", "p"}
_PARTS = ("kind", "statistics", "visit", "time", "arm", "outcome", "contrast", "level")


@dataclass(eq=False)
class Entry:
    """A column, with the parts of its meaning open to change. It is a moderator until more is made of it."""

    position: int
    header: str
    text: str  # the header as written, which may repeat
    cells: Values
    kind: Kind = "moderator"
    statistics: tuple[str, ...] = ()
    visit: str = ""
    time: str = ""
    arm: str = ""
    outcome: str = ""
    contrast: str = ""
    level: float | None = None
    marks: set[str] = field(default_factory=set)
    effect: str = ""  # the header's kind of word for a ready-made effect
    parse: Parse = field(default_factory=Parse)
    status: Status = "certain"
    reason: str = ""
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    told: Meaning | None = None  # what the user said that it is
    is_whole: bool = False  # its meaning is given in full, and no step may change it

    @property
    def meaning(self) -> Meaning:
        marks = tuple(sorted(self.marks & MARKS.keys()))
        if self.kind != "numbers":
            is_arm, is_visit = self.kind in ("arm", "role"), self.kind == "visit"
            return Meaning(self.kind, arm=self.arm * is_arm, time=self.time * is_visit, marks=marks)
        return Meaning(**{part: getattr(self, part) for part in _PARTS}, marks=marks)

    def take(self, meaning: Meaning) -> None:
        vars(self).update({part: getattr(meaning, part) for part in _PARTS}, marks=set(meaning.marks))

    def read_as(self, kind: Kind, *marks: str, doubt: str = "") -> None:
        self.kind, self.marks = kind, set(marks)
        self.status, self.reason = "proposed" if doubt else "certain", doubt

    def doubt(self, reason: str) -> None:
        self.status, self.reason = "proposed", reason

    def but(self, **parts: Any) -> Meaning:
        return replace(self.meaning, **{"kind": "numbers", **parts})

    def encode(self, say: Callable[[str], Any]) -> None:
        """Add to what each entry stands for."""
        self.codes |= {v: self.codes.get(v, {}) | said for v in self.entries if (said := say(v))}

    def keep(self, rows: Values) -> None:
        self.cells = self.cells[rows]
        for name in ("entries", "values", "has_numbers", "numbers", "is_filled", "holds_pairs"):
            vars(self).pop(name, None)

    @cached_property
    def entries(self) -> list[str]:
        return [value for value in distinct(self.cells) if not is_missing(value)]

    @cached_property
    def values(self) -> list[str]:
        """Its first distinct entries, which is enough to tell what kind of column it is."""
        first = distinct(self.cells[: 10 * _SAMPLE])[:_SAMPLE]
        return [value for value in first if not is_missing(value)] or self.entries[:_SAMPLE]

    @cached_property
    def has_numbers(self) -> bool:
        return self.share(_is_about_a_number) >= 0.25

    @cached_property
    def numbers(self) -> Values:
        """The first number in each cell, roughly."""
        spread = "iqr" if self.share(THREE.fullmatch) else "sd"
        found = read_cells(self.cells, ("mean", spread), "." if "." in "".join(self.values) else ",")[0]
        return found.get("mean", np.full(len(self.cells), np.nan))

    @cached_property
    def is_filled(self) -> Values:
        is_filled = ~np.isnan(self.numbers) if self.has_numbers else np.zeros(len(self.cells), bool)
        is_filled[~is_filled] = ~each(is_missing, self.cells[~is_filled], bool)
        return is_filled

    @cached_property
    def holds_pairs(self) -> bool:
        return self.share(holds_two) > 0.5

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(value)) for value in self.values) / max(len(self.values), 1)

    def is_headed(self, *labels: str, also: Iterable[str] = ("name",), others: int = 0) -> bool:
        """Whether its header has one of these labels, and at most so many other words."""
        own, rest = labels_in(self.text)
        return not own.isdisjoint(labels) and own <= {*labels, *also} and len(rest) <= others

    @property
    def is_text(self) -> bool:
        return bool(self.values) and not self.has_numbers

    @property
    def is_flag(self) -> bool:
        return bool(self.values) and all(value.lower() in YES | NO for value in self.values)

    @property
    def is_yes(self) -> Values:
        return each(lambda cell: cell.lower() in YES, self.cells, bool)

    @property
    def first(self) -> str:
        return next(iter(self.statistics), "")

    @property
    def place(self) -> tuple[str, str, str, str]:
        return self.outcome, self.arm, self.visit, self.time

    @property
    def is_centre(self) -> bool:
        return self.first in CENTRES

    @property
    def is_count(self) -> bool:
        return not COUNTED.isdisjoint(self.statistics)

    @property
    def is_location(self) -> bool:
        """Whether it could say where an arm's values lie, as a mean or a count of events does."""
        return self.first not in _NOT_LOCATIONS or self.is_count

    @property
    def is_spread(self) -> bool:
        return not SPREADS.isdisjoint(self.statistics)

    @property
    def is_shared(self) -> bool:
        """Whether one such column may serve several arms, outcomes or visits, as an n does."""
        return self.first in SHARED and not self.is_count

    @property
    def is_weak(self) -> bool:
        """Whether its header names the statistic by a word that often means something else."""
        return self.parse.spelling("statistic") in WEAK


def _is_about_a_number(value: str) -> bool:
    """As "12 kg" and "median 5 (IQR 3-8)" are, and "12 weeks", "1RM" and "6-minute walk" are not."""
    if is_numeric(value):
        return True
    text = _LABEL.sub("", tidy(value))
    return bool(_NUMBER_FIRST.fullmatch(text)) and not time_in(text, whole=True)


@dataclass
class Draft:
    table: int  # its place in the plan
    grid: Grid
    rows: Values  # the grid's rows that are still in use
    study: Values  # the name of each one's trial
    trial: Values  # and a code for it
    entries: list[Entry]
    answers: Mapping[str, Any]
    name: str = ""  # of the trial, if no column names one
    is_long: bool = False  # each row is one arm
    arms: list[str] = field(default_factory=list)  # those that run across the sheet
    is_control: Values | None = None  # the rows of controls, if rows are arms and it is known
    remarks: list[str] = field(default_factory=list)  # titles and notes
    dropped: list[DroppedRow] = field(default_factory=list)
    headings: list[tuple[int, str]] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    sides: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)  # those that are errors are questions

    def of_kind(self, *kinds: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind in kinds]

    @property
    def free(self) -> list[Entry]:
        """The columns with something in them, of which nothing has been made."""
        return [e for e in self.entries if e.kind == "moderator" and not (e.told or e.marks) and e.values]

    @property
    def results(self) -> list[Entry]:
        """The columns of the arms' own numbers."""
        return [entry for entry in self.entries if entry.kind == "numbers" and not entry.contrast]

    @property
    def open(self) -> list[Entry]:
        """Those of them whose meaning was not given."""
        return [entry for entry in self.results if not (entry.told or entry.is_whole)]

    def said(self, label: str, *kinds: str) -> set[str]:
        """All that the entries of some kinds of column say under one label."""
        return {own[label] for e in self.of_kind(*kinds) for own in e.codes.values() if label in own}

    def labels(self, *kinds: str) -> Labels:
        own = (e for e in self.entries if e.kind in kinds or (e.kind == "study" and e.codes))
        return Labels(((e.meaning, e.codes, e.cells) for e in own), self.study)

    def find_trials(self) -> None:
        is_named = self.name or self.of_kind("study")
        self.study = blank(len(self.rows), self.name) if is_named else each(str, self.rows)
        self.study = self.labels("study").study
        self.trial = groups(self.study)

    def share_of_trials(self, rows: Values) -> float:
        """The fraction of trials that have one of these rows."""
        some, every = (int(np.count_nonzero(np.bincount(own))) for own in (self.trial[rows], self.trial))
        return some / max(every, 1)

    def varies(self, entry: Entry) -> float:
        """The fraction of trials within which a column varies."""
        is_given = entry.cells != ""
        return self.share_of_trials(is_given & (entry.cells != entry.cells[first_in(self.trial, is_given)]))

    def answered(self, *answers: str) -> Values:
        """The rows of which the user said one of these."""
        if not (said := self.answers.get("rows")):
            return np.zeros(len(self.rows), bool)
        return np.array([said.get(place_key(self.table, row + 1)) in answers for row in self.rows], bool)

    def drop(self, rows: Values, reason: str, status: Status = "certain", is_data: bool = True) -> None:
        """Leave out these rows, but not those that the user has kept."""
        if not (rows := rows & ~self.answered("keep")).any():
            return
        self.dropped += [DroppedRow(row, reason, status, is_data) for row in self.rows[rows].tolist()]
        for entry in self.entries:
            for at in np.flatnonzero(rows[:-1]) if is_data and entry.kind in ("study", "outcome") else ():
                entry.cells[at + 1] = entry.cells[at + 1] or entry.cells[at]
            entry.keep(~rows)
        self.rows, self.study, self.trial = self.rows[~rows], self.study[~rows], self.trial[~rows]

    def ask(
        self, code: str, question: str, about: Sequence[Entry], options: Mapping[str, Any], **facts: Any
    ) -> None:
        """`options` has, under its purpose, a Remedy or a field for each of some columns.

        "{}" in the question stands for the headers of the columns that it is about, which become proposals.
        """
        question = question.replace("{}", listed((repr(entry.header) for entry in about), 4), 1)
        remedies = []
        for purpose, said in options.items():
            if not isinstance(said, Remedy):
                said = Remedy(
                    "columns", {entry.header: as_answer(own) for entry, own in said.items()} or None
                )
            remedies.append(replace(said, purpose=purpose))
        for entry in about:
            entry.doubt(question)
        if about and all(entry.kind == "numbers" for entry in about):
            facts.setdefault("positions", [entry.position for entry in about])
        self.say(code, question, "error", remedies, headers=[entry.header for entry in about], **facts)

    def say(
        self, code: str, text: str, severity: Severity = "note", remedies: Iterable[Remedy] = (), **facts: Any
    ) -> None:
        facts |= {"rows": self.rows[facts["rows"]].tolist()} if "rows" in facts else {}
        facts["table"] = self.table
        self.notes.append(Note(text, code=code, severity=severity, facts=facts, remedies=remedies))

    def flag(self, code: str, message: str, at: int | np.integer, entry: Entry) -> None:
        """A doubt about one cell, to be listed among the checks."""
        row = int(self.rows[at])
        self.say(code, f"in row {row + 1}, {message}", "warning", cell=[self.table, row, entry.position])

    def skip(self, entry: Entry, reason: str, is_caution: bool = False) -> None:
        entry.read_as("ignore")
        entry.status, entry.reason = "proposed" if is_caution and entry.values else "certain", reason
