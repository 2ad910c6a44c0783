"""The columns that name each row's arm."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from pseudoipd.errors import DataError
from pseudoipd.reading.arm_names import control_strength, stated_role
from pseudoipd.reading.arrays import (
    Array,
    anywhere,
    blank,
    each,
    groups,
    joined,
    key_of,
    one_spelling,
    variety,
)
from pseudoipd.reading.columns import Column
from pseudoipd.reading.pool import Pool, filled_if_sparse, text
from pseudoipd.reading.request import ask
from pseudoipd.reading.tables import is_numeric
from pseudoipd.reading.vocabulary import NO, YES

_WORDS_OF_ARMS = frozenset({"assignment", "status", "indicator", "dummy"})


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
