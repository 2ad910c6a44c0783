"""What the trials reported, one entry per arm, held as arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.completion.fields import LABEL_FIELDS, NUMBER_FIELDS, TEXT_FIELDS
from pseudoipd.errors import DataError
from pseudoipd.notes import Note, about
from pseudoipd.settings import Role

ROLES: tuple[Role, Role] = ("control", "treatment")  # the order of every axis of arms


@dataclass(frozen=True, eq=False)
class ArmTable:
    """Every array has one entry per arm, and is never changed.

    `numbers` and `text` hold only the fields that some arm reports, with NaN or None for the other arms.
    `extra` holds the columns that are no field of ours.
    """

    study: NDArray[np.object_]
    arm: NDArray[np.object_]
    treated: Mask
    numbers: Mapping[str, Array]
    text: Mapping[str, NDArray[np.object_]]
    extra: Mapping[str, NDArray[Any]]

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any]) -> Self:
        """Copy a frame's columns. Raises DataError where an arm has no label or a number is not one."""
        table, problems = cls.parse(columns)
        if problems:
            raise DataError(Note("The table cannot be used:", code="unreadable_table"), problems)
        return table

    @classmethod
    def parse(cls, columns: Mapping[str, Any]) -> tuple[Self, list[Note]]:
        """The table without its unlabelled rows and unreadable cells, and a note on each of those."""
        if "study" not in columns or not ("arm" in columns or "role" in columns):
            message = "A table of trials needs a study column, and an arm or role column."
            raise DataError(Note(message, code="unlabelled"))
        study = _labels(columns["study"])
        arm = _labels(columns["arm" if "arm" in columns else "role"])
        role = _labels(columns["role"]) if "role" in columns else arm
        kept = study.astype(bool) & arm.astype(bool) & np.isin(role, ROLES)
        why = "needs a study, an arm, and a role of treatment or control"
        problems = [
            cell_error("unlabelled", why, study[i], arm[i], "role", role[i]) for i in np.flatnonzero(~kept)
        ]
        numbers, text, extra = {}, {}, {}
        for name in columns:
            if name in NUMBER_FIELDS:
                values, unreadable = _numbers(columns[name])
                problems += [
                    cell_error("not_a_number", "not a number", study[i], arm[i], name, cell)
                    for i, cell in unreadable
                ]
                if not np.isnan(values).all():
                    numbers[name] = values[kept]
            elif name in TEXT_FIELDS:
                if any(words := _labels(columns[name])):
                    text[name] = words[kept]
            elif name not in LABEL_FIELDS:
                extra[str(name)] = _plain(columns[name])[kept]
        return cls(study[kept], arm[kept], role[kept] == "treatment", numbers, text, extra), problems

    def columns(self) -> dict[str, NDArray[Any]]:
        """The inverse of `from_columns`."""
        role = np.array(ROLES, dtype=object)[self.treated.astype(int)]
        return {"study": self.study, "arm": self.arm, "role": role, **self.numbers, **self.text, **self.extra}

    def __len__(self) -> int:
        return len(self.study)

    def __getitem__(self, field: str) -> Array:
        return self.numbers.get(field, self.blank)

    def has(self, *fields: str) -> Mask:
        """The arms that report any of these fields."""
        found = np.zeros(len(self), bool)
        for field in fields:
            if field in self.numbers:
                found |= ~np.isnan(self.numbers[field])
        return found

    @cached_property
    def blank(self) -> Array:
        return np.full(len(self), np.nan)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The trials, in order of first appearance."""
        return tuple(dict.fromkeys(self.study))

    @cached_property
    def trial(self) -> Index:
        """Each arm's position in `names`."""
        position = {name: i for i, name in enumerate(self.names)}
        return np.array([position[name] for name in self.study], dtype=np.intp)

    def per_trial(self, values: NDArray[Any]) -> NDArray[Any]:
        """The sum over each trial's arms."""
        return np.bincount(self.trial, values, len(self.names))

    def anywhere_in_trial(self, arms: Mask) -> Mask:
        """Every arm of the trials that have one of these arms."""
        return (self.per_trial(arms) > 0)[self.trial]

    def trial_text(self, field: str) -> NDArray[np.object_]:
        """For each arm, the first entry that its trial has in a text field; "" if it has none."""
        first = np.full(len(self.names), "", dtype=object)
        if field in self.text:
            filled = np.flatnonzero(self.text[field].astype(bool))
            trials, at = np.unique(self.trial[filled], return_index=True)
            first[trials] = self.text[field][filled[at]]
        return first[self.trial]

    def trials_of(self, arms: Mask) -> list[str]:
        """The names of the trials that these arms belong to."""
        return list(dict.fromkeys(self.study[arms]))

    def arms_of(self, studies: Iterable[str]) -> Mask:
        """The inverse of `trials_of`."""
        wanted = set(studies)
        return np.array([name in wanted for name in self.names], bool)[self.trial]

    def arms_in(self, note: Note) -> Mask:
        """The arm that a note is about or, if it names none, its trial's."""
        arms = self.study == note.study
        return arms if note.arm is None else arms & (self.arm == note.arm)


def about_trials(code: str, statement: str, names: Iterable[str]) -> Note:
    """A statement, and the trials of which it is true."""
    return about(names, Note(statement, code=code))


def cell_error(code: str, why: str, study: str | None, arm: str | None, field: str, value: object) -> Note:
    return Note(why, study, arm, field, value, code=code, severity="error", facts={"columns": (field,)})


def _labels(column: Any) -> NDArray[np.object_]:
    cells = np.asarray(column, dtype=object)
    words = [
        None if gap else str(cell).strip() or None for cell, gap in zip(cells, pd.isna(cells), strict=True)
    ]
    return np.array(words, dtype=object)


def _numbers(column: Any) -> tuple[Array, list[tuple[int, object]]]:
    cells = np.asarray(column)
    if cells.dtype.kind in "fiu":
        return cells.astype(float), []
    values = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").to_numpy(float, na_value=np.nan)
    return values, [(int(i), cells[i]) for i in np.flatnonzero(np.isnan(values) & ~pd.isna(cells))]


def _plain(column: Any) -> NDArray[Any]:
    """Numbers or text, so that a moderator comes back from JSON as it went in."""
    is_numeric = isinstance(column, np.ndarray) and column.dtype == float
    cells = np.asarray(column, dtype=float if is_numeric else object)
    if is_numeric or pd.api.types.infer_dtype(cells) in ("integer", "floating", "mixed-integer-float"):
        values = _numbers(cells)[0]
        whole = np.isfinite(values).all() and (values % 1 == 0).all() and (np.abs(values) < 2**53).all()
        return values.astype(np.int64) if whole else np.where(np.isfinite(values), values, np.nan)
    return _labels(cells)
