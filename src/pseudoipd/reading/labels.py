"""The columns that say whose a row is: its study and its arm."""

import re
from dataclasses import dataclass
from typing import NoReturn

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
    first_where,
    groups,
    joined,
    key_of,
    one_spelling,
    variety,
)
from pseudoipd.reading.cells import is_missing
from pseudoipd.reading.columns import Column, find_header
from pseudoipd.reading.request import Account, Request, ask, several
from pseudoipd.reading.tables import Table, is_numeric
from pseudoipd.reading.vocabulary import DESCRIPTORS, NO, TIME_UNITS, YES
from pseudoipd.wording import listed

_DITTO = frozenset({'"', "''", "“", "”", "〃", "ditto", "idem"})
_PUNCTUATION = re.compile(r"[.,()]")
_UNNAMED = "unnamed trial"
_WORDS_OF_NAMES = frozenset({"first", "last", "lead", "surname", "short", "acronym", "country", "identifier"})
_WORDS_OF_ARMS = frozenset({"assignment", "status", "indicator", "dummy"})


@dataclass
class Pool:
    """The columns that nothing has claimed yet."""

    columns: list[Column]
    account: Account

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


def filled_if_sparse(values: Array, study: Array) -> Array:
    return filled_down(values, study) if is_sparse(values) else values


def study_columns(table: Table, pool: Pool, request: Request) -> list[Column]:
    """The columns that name the study, if any do."""
    if request.study is not None:
        by_header = {column.header: column for column in pool.columns}
        return [by_header[find_header(table, name, "study")] for name in several(request.study)]
    if told := [column for column in pool.columns if column.fixed == "study"]:
        return told
    if headed := [column for column in pool.columns if column.values and _names_a_study(column)]:
        return [min(headed, key=_study_rank)]
    first = next((c for c in pool.columns if c.values and (c.text or not c.has_numbers)), None)
    return [first] if first and first.is_free_text and not first.meaning.is_known else []


def _study_rank(column: Column) -> tuple[bool, ...]:
    """Short names come before full references, and those before numbers."""
    is_long = bool(np.median([len(value) for value in column.values]) > 60)
    is_vague = "study" not in column.meaning.labels or bool(re.search("ref|cit|pub", column.text.lower()))
    return column.text != "study", column.is_all_numbers, is_long, is_vague, "code" in column.meaning.marks


def _names_a_study(column: Column) -> bool:
    meaning, labels = column.meaning, set(column.meaning.labels)
    if column.fixed or meaning.arm or meaning.visit or meaning.effect or "kind" in meaning.marks:
        return False
    if not labels:
        return bool({"name", "code"} & meaning.marks) and not meaning.rest and not meaning.statistics
    is_year = "year" in labels and column.is_all_numbers
    is_size = meaning.statistics and "num" not in column.text.lower()
    is_plain = labels <= {"study", "year"} and _WORDS_OF_NAMES.issuperset(meaning.rest)
    return "study" in labels and is_plain and not is_year and not is_size


def row_studies(table: Table, chosen: list[Column], pool: Pool, request: Request) -> Array:
    """Each row's study. Without a column of names, rows with arms are one trial and others one each."""
    whole = blank(len(table.lines), request.name or table.name or _UNNAMED)
    # A bare "id" that never repeats numbers people, if the rows have arms.
    is_serial = (
        bool(chosen) and chosen[0].text.lower() == "id" and len(distinct(chosen[0].cells)) == len(whole)
    )
    is_one_trial = (not chosen or is_serial) and arm_columns(pool, whole).role is not None
    if is_one_trial or not chosen:
        pool.account.notes.append("No column names the studies; study= would choose one.")
        return whole if is_one_trial else each(lambda line: f"{table.line_word} {line}", table.lines)
    names, *parts = (pool.claim(column, "study") for column in chosen)
    names = filled_down(names)
    names = first_where(groups(each(_citation_key, names)), names, names != "")
    for part in parts:
        names = joined(names, filled_if_sparse(part, names))
    return np.where(names == "", _UNNAMED, names if request.study is not None else _told_apart(names, pool))


def _citation_key(name: str) -> str:
    """What "Lee et al. (2020)" and "Lee et al 2020" share."""
    key = key_of(name)
    return " ".join(_PUNCTUATION.sub(" ", key).split()) if _PUNCTUATION.search(key) else key


def _told_apart(names: Array, pool: Pool) -> Array:
    """Add the year or the study's number where one name stands for several trials."""
    years = [c for c in pool.labelled("year") if c.share(re.compile(r"(19|20)\d\d").match)]
    numbers = [
        c for c in pool.labelled("study") if "code" in c.meaning.marks and c.meaning.labels == ("study",)
    ]
    for column in (*years[:1], *numbers[:1]):
        part = filled_down(text(column), names)
        is_shared = variety(groups(names), part, part != "") > 1
        numbers_rows = column in numbers and len(distinct(part)) == (part != "").sum()
        if is_shared.any() and not numbers_rows:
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

    def control_rows(self, others: list[Column]) -> Array | None:
        """The rows that look like controls; None unless arms run down the rows."""
        if self.role:
            return _roles(self.role, self.role.cells) == "control"
        # A "group" column beside an n for each of two arms is about something else.
        sizes = {
            (c.meaning.arm, c.meaning.number) for c in others if c.meaning.statistics == ("n",) and c.values
        }
        return _look_like_controls(self.name) if self.name and len(sizes) < 2 else None


def arm_columns(pool: Pool, study: Array) -> ArmColumns:
    trial = groups(study)

    def varies(column: Column) -> bool:
        return (
            len(np.unique(trial[variety(trial, column.cells, column.cells != "") > 1]))
            > (trial.max() + 1) // 4
        )

    free = [column for column in pool.columns if column.values and column.fixed in ("", "arm", "role")]
    told = {column.fixed or column.text: column for column in free}
    headed = [column for column in free if _is_headed_arm(column) and varies(column)]
    headed.sort(key=lambda c: ("arm" not in c.meaning.labels, c.has_numbers, "kind" in c.meaning.marks))
    stating = sorted((c for c in free if _states_roles(c) and varies(c)), key=lambda c: c not in headed)
    role = told.get("role") or next(iter(stating), None)
    headed.sort(key=lambda column: column.has_numbers or "code" in column.meaning.marks)
    names = [column for column in headed if column is not role and column.meaning.arm != "control"]
    if role and names and "role" not in told and _contradicts(role, names[0], trial):
        role = None
    name = next(iter(names), role)
    # Under "Intervention", a control's cell may only repeat or describe; a column of roles then names arms better.
    if role and name and (name.has_numbers or not ("arm" in name.meaning.labels or role.has_numbers)):
        name = role
    unheaded = (c for c in free if not c.meaning.is_numeric and _has_controls(c, trial) and varies(c))
    name = told.get("arm") or name or next(unheaded, None)
    return ArmColumns(name, role, tuple(column for column in names if column is not name))


def _is_headed_arm(column: Column) -> bool:
    meaning, labels = column.meaning, set(column.meaning.labels) - {"study"}
    if meaning.statistics or meaning.visit or meaning.effect or meaning.number:
        return False
    # Arms may be numbered, or named for a dose, but are not measured.
    is_label = not column.has_numbers or column.share(str.isdigit) == 1 or not column.share(is_numeric)
    is_plain = labels <= {"arm", "role"} and _WORDS_OF_ARMS.issuperset(meaning.rest)
    return is_label and is_plain and bool(labels or meaning.arm)


def _roles(column: Column, cells: Array) -> Array:
    """The role that each cell states, which for 0 and 1 or yes and no depends on the header."""
    is_coded = column.is_flag and not {"t", "x", "-1"} & set(map(key_of, column.values))
    if not (is_coded and (column.fixed or _is_headed_arm(column))):
        return each(stated_role, cells)
    marks_control = column.meaning.arm == "control" and "both arms" not in column.meaning.marks
    yes, no = ("control", "treatment") if marks_control else ("treatment", "control")
    return each(lambda cell: yes if cell.lower() in YES else no if cell.lower() in NO else "", cells)


def _states_roles(column: Column) -> bool:
    if column.meaning.number or column.meaning.statistics or len(column.values) > 12:
        return False
    return set(_roles(column, np.array(column.values, dtype=object))) == {"treatment", "control"}


def _look_like_controls(column: Column) -> Array:
    return each(control_strength, column.cells, int) > 1


def _contradicts(role: Column, names: Column, trial: Array) -> bool:
    """Whether a column of 0 and 1 marks something else, such as group therapy, going by the arms' names."""
    is_named = _look_like_controls(names)
    differs = (is_named != (_roles(role, role.cells) == "control"))[anywhere(trial, is_named)]
    return role.is_flag and len(differs) > 0 and differs.mean() > 0.15


def _has_controls(column: Column, trial: Array) -> bool:
    if column.has_numbers:
        return False
    is_control = each(stated_role, column.cells) == "control"
    return bool(anywhere(trial, is_control).mean() > 0.5 and not is_control.all())


def row_arms(arms: ArmColumns, pool: Pool, study: Array) -> dict[str, Array]:
    """The arm, role and further names of each row."""
    if arms.name is None:
        _ask_for_arms(pool, groups(study))
    name, role, detail = pool.claim(arms.name, "arm"), blank(len(study)), blank(len(study))
    if arms.role:
        cells = pool.claim(arms.role, "arm" if arms.role is arms.name else "role")
        role, name = _roles(arms.role, filled_if_sparse(cells, study)), np.where(name == "", cells, name)
    for column in arms.details:
        detail = joined(detail, text(column))
        if not arms.role:
            # "Menthol" is a control if the column beside it says "placebo".
            is_control = (each(stated_role, column.cells) == "control") | _look_like_controls(arms.name)
            role = np.where(is_control, "control", role)
    return {"arm": one_spelling(filled_if_sparse(name, study), study), "role": role, "detail": detail}


def _ask_for_arms(pool: Pool, trial: Array) -> NoReturn:
    if varying := [c for c in pool.columns if not c.fixed and (variety(trial, c.cells) > 1).mean() > 0.5]:
        ask("No column is recognisable as the arm.", columns=[{column.header: "arm"} for column in varying])
    raise DataError(
        "No column names the arms. Give each arm a row, with a column that names it; or, if arms run across, "
        'say which columns are whose, as in columns={"your header": "mean_followup_control"}.'
    )
