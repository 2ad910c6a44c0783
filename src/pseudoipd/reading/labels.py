"""The columns that say what a row is: its study, arm, outcome, visit and design."""

import re
from dataclasses import dataclass, field

import numpy as np

from pseudoipd.errors import DataError
from pseudoipd.reading.arm_names import control_strength, stated_role
from pseudoipd.reading.arrays import (
    Array,
    anywhere,
    blank,
    distinct,
    each,
    filled_down,
    groups,
    joined,
    key_of,
    one_spelling,
    variety,
)  # fmt: skip
from pseudoipd.reading.cells import is_missing
from pseudoipd.reading.columns import Column, find_header
from pseudoipd.reading.request import Account, Request, listed, several
from pseudoipd.reading.tables import Table, is_numeric
from pseudoipd.reading.vocabulary import DESCRIPTORS, NO, TIME_UNITS, YES

_DITTO = frozenset({'"', "''", "“", "”", "〃", "ditto", "idem"})


@dataclass
class Pool:
    """The columns that nothing has claimed yet."""

    columns: list[Column]
    account: Account
    claimed: list[Column] = field(default_factory=list)

    def labelled(self, *labels: str, other_words: int = 0) -> list[Column]:
        """The free columns whose header is this kind of label, the plainest first."""
        found = [
            column
            for column in self.columns
            if set(labels) & set(column.meaning.labels) and len(column.meaning.rest) <= other_words
            if column.values and not DESCRIPTORS & set(column.meaning.rest) - set(TIME_UNITS)
        ]
        return sorted(
            found,
            key=lambda c: (not c.fixed, c.text not in labels, len(c.meaning.rest), len(c.meaning.labels)),
        )

    def claim(self, column: Column, name: str) -> Array:
        self.columns = [other for other in self.columns if other.header != column.header]
        self.account.headers[column.header] = name
        return text(column)


def text(column: Column) -> Array:
    """A column of labels, with its missing values blank."""
    return each(lambda cell: "" if is_missing(cell) or cell.lower() in _DITTO else cell, column.cells)


def is_sparse(values: Array) -> bool:
    """Whether a label seems to be written only where it changes."""
    return bool((values == "").any() and not ((values[1:] == values[:-1]) & (values[1:] != "")).any())


def study_columns(table: Table, pool: Pool, request: Request) -> list[Column]:
    """The columns that name the study, if any do."""
    if request.study is not None:
        by_header = {column.header: column for column in pool.columns}
        return [by_header[find_header(table, name, "study")] for name in several(request.study)]
    if told := [column for column in pool.columns if column.fixed == "study"]:
        return told

    def rank(column: Column) -> tuple[bool, ...]:
        meaning = column.meaning
        is_long = np.median([len(value) for value in column.values]) > 60
        is_vague = "study" not in meaning.labels or bool(re.search("ref|cit|pub", column.text, re.I))
        return (
            column.text != "study",
            all(map(is_numeric, column.values)),
            bool(is_long),
            is_vague,
            "code" in meaning.marks,
        )

    candidates = [column for column in pool.columns if column.values and _names_a_study(column)]
    if not candidates:
        first = next((c for c in pool.columns if c.values and (c.text or not c.has_numbers)), None)
        is_name = (first and not first.meaning.is_known) or (first and first.text.lower() == "source")
        candidates = [first] if first and is_name and not first.has_numbers and not first.fixed else []
    return sorted(candidates, key=rank)[:1]


def _names_a_study(column: Column) -> bool:
    meaning = column.meaning
    labels = set(meaning.labels)
    if column.fixed or meaning.arm or meaning.visit or meaning.effect or "kind" in meaning.marks:
        return False
    if re.fullmatch(
        r"study[ _.]?year|year[ _.]of[ _.](study|publication)|.*pub.*year|year.*pub.*", column.text, re.I
    ):
        return not all(map(is_numeric, column.values))
    if not labels:
        return bool({"name", "code"} & meaning.marks) and not meaning.rest and not meaning.statistics
    words = set(meaning.rest) - {
        "first",
        "last",
        "lead",
        "surname",
        "short",
        "acronym",
        "country",
        "identifier",
    }
    is_numbered = not meaning.statistics or bool(re.search("num", column.text, re.I))
    return "study" in labels and labels <= {"study", "year"} and not words and is_numbered


def study_names(chosen: list[Column], pool: Pool, is_told: bool) -> Array:
    """Each row's study. A year or a study number is added where one name stands for several trials."""
    names, *parts = (pool.claim(column, "study") for column in chosen)
    names = one_spelling(filled_down(names))
    for part in parts:
        names = joined(names, filled_down(part, names) if is_sparse(part) else part)
    years = [c for c in pool.labelled("year") if any(re.match(r"(19|20)\d\d", value) for value in c.values)]
    numbers = [
        c for c in pool.labelled("study") if "code" in c.meaning.marks and c.meaning.labels == ("study",)
    ]
    for column in [] if is_told else [*years[:1], *numbers[:1]]:
        part = filled_down(text(column), names)
        is_shared = variety(groups(names), part, part != "") > 1
        if is_shared.any() and (column not in numbers or len(distinct(part)) < (part != "").sum()):
            pool.account.notes.append(
                f"{column.header!r} tells apart the trials named {listed(names[is_shared])}."
            )
            names = np.where(is_shared, joined(names, part), names)
    return names


@dataclass(frozen=True)
class ArmColumns:
    """Where arms run down the rows: the column of names, a column of roles, and any further names."""

    name: Column | None = None
    role: Column | None = None
    details: tuple[Column, ...] = ()


def arm_columns(pool: Pool, study: Array) -> ArmColumns:
    trial = groups(study)
    trials = trial.max() + 1

    def varies(column: Column) -> bool:
        return len(np.unique(trial[variety(trial, column.cells, column.cells != "") > 1])) > trials // 4

    def is_headed(column: Column) -> bool:
        meaning = column.meaning
        is_plain = not (meaning.statistics or meaning.visit or meaning.effect or meaning.number)
        labels = set(meaning.labels) - {"study"}
        has_words = bool(labels or meaning.arm) and labels <= {"arm", "role"}
        words = set(meaning.rest) - {"assignment", "assigned", "status", "indicator", "dummy"}
        return is_plain and has_words and not words and (not column.has_numbers or _is_code(column))

    def states_roles(column: Column) -> bool:
        if column.meaning.number or column.meaning.statistics or len(column.values) > 12:
            return False
        roles = [column_role(column, value, is_headed(column)) for value in column.values]
        return all(roles) and len(set(roles)) == 2

    free = [c for c in pool.columns if c.values and c.fixed in ("", "arm", "role")]
    told = {
        column.fixed or column.text: column
        for column in free
        if (column.fixed or column.text) in ("arm", "role")
    }
    headed = [column for column in free if is_headed(column) and varies(column)]
    headed.sort(key=lambda c: ("arm" not in c.meaning.labels, c.has_numbers, "kind" in c.meaning.marks))
    stating = sorted((c for c in free if states_roles(c) and varies(c)), key=lambda c: c not in headed)
    role = told.get("role") or next(iter(stating), None)
    names = [column for column in headed if column is not role and column.meaning.arm != "control"]
    is_named = (
        names
        and not names[0].has_numbers
        and (role is None or "arm" in names[0].meaning.labels or role.has_numbers)
    )
    if role and names and "role" not in told and _contradicts(role, names[0], trial):
        role, is_named = None, True
    name = told.get("arm") or (names[0] if is_named else role or next(iter(names), None))
    if name is None:
        name = next(
            (c for c in free if not c.meaning.is_numeric and _has_controls(c, trial) and varies(c)), None
        )
    return ArmColumns(name, role, tuple(column for column in names if column is not name))


def _contradicts(role: Column, names: Column, trial: Array) -> bool:
    """Whether a column of 0 and 1 marks something else, such as group therapy, going by the arms' names."""
    if not set(map(str.lower, role.values)) <= YES | NO:
        return False
    is_named = each(control_strength, names.cells, int) > 1
    is_marked = each(lambda value: column_role(role, value) == "control", role.cells, bool)
    is_telling = anywhere(trial, is_named)
    return bool(is_telling.any() and (is_named != is_marked)[is_telling].mean() > 0.15)


def _is_code(column: Column) -> bool:
    """Arms may be numbered, or named for a dose."""
    return all(value.isdigit() for value in column.values) or not any(map(is_numeric, column.values))


def _has_controls(column: Column, trial: Array) -> bool:
    if column.has_numbers:
        return False
    is_control = each(lambda value: stated_role(value) == "control", column.cells, bool)
    return bool(anywhere(trial, is_control).mean() > 0.5 and not is_control.all())


def column_role(column: Column, value: str, is_headed: bool = True) -> str:
    """The role that a cell states, which for 0 and 1 or yes and no depends on the header."""
    key = key_of(value)
    is_code = "code" in column.meaning.marks and len(column.values) > 2
    if (
        is_headed
        and not is_code
        and key in (YES | NO) - {"t", "x", "n", "-1"}
        and {v.lower() for v in column.values} <= YES | NO
    ):
        is_treated = (key in YES) != (
            column.meaning.arm == "control" and "both arms" not in column.meaning.marks
        )
        return "treatment" if is_treated else "control"
    return stated_role(value)


def row_labels(arms: ArmColumns, pool: Pool, study: Array) -> dict[str, Array]:
    """The arm, role and further names of each row."""
    if arms.name is None:
        raise DataError("No column names the arms.")
    name = pool.claim(arms.name, "arm")
    role = blank(len(study))
    if stating := arms.role:
        cells = pool.claim(stating, "arm" if stating is arms.name else "role")
        role = each(
            lambda value: column_role(stating, value),
            filled_down(cells, study) if is_sparse(cells) else cells,
        )
        name = np.where((name == "") & (cells != ""), cells, name)
    detail = blank(len(study))
    for column in arms.details:
        detail = joined(detail, text(column))
    name = filled_down(name, study) if is_sparse(name) else name
    return {"arm": one_spelling(name, study), "role": role, "detail": detail}
