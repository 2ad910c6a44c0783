"""Records held as columns. Work is done once for each distinct value, which keeps long sheets fast."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Values = NDArray[Any]
COLUMNS_IN_LINE = 4096  # a cell's number is its line times this, plus its column
_PUNCTUATION = str.maketrans("‘’–—‐_", "''--- ")


@dataclass(frozen=True, eq=False)
class Records:
    """`numbers` are NaN where absent. `cells` has the number of the cell that gave each, or -1."""

    labels: Mapping[str, Values]
    numbers: Mapping[str, Values]
    cells: Mapping[str, Values]
    _groups: dict[tuple[str, ...], Values] = dataclasses.field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.labels["study"])

    def __getitem__(self, label: str) -> Values:
        return self.labels[label]

    def number(self, field: str) -> Values:
        return self.numbers[field] if field in self.numbers else np.full(len(self), np.nan)

    def has(self, fields: Iterable[str]) -> Values:
        """The records that have any of these numbers."""
        found = np.zeros(len(self), bool)
        for field in self.numbers.keys() & fields:
            found |= ~np.isnan(self.numbers[field])
        return found

    def by(self, *labels: str) -> Values:
        if labels not in self._groups:
            first = [self.by(*labels[:-1])] if len(labels) > 1 else []
            self._groups[labels] = groups(*first, self.labels[labels[-1]])
        return self._groups[labels]

    def take(self, index: Values) -> Self:
        if index.dtype == bool and index.all():
            return self
        parts = (self.labels, self.numbers, self.cells)
        labels, numbers, cells = ({name: values[index] for name, values in part.items()} for part in parts)
        return type(self)(labels, numbers, cells)

    def labelled(self, **labels: Values) -> Self:
        known = {names: codes for names, codes in self._groups.items() if labels.keys().isdisjoint(names)}
        return type(self)({**self.labels, **labels}, self.numbers, self.cells, known)

    def with_numbers(self, numbers: Mapping[str, Values], cells: Mapping[str, Values] | None = None) -> Self:
        nowhere = {field: np.full(len(self), -1) for field in numbers if field not in self.cells}
        return type(self)(
            self.labels, {**self.numbers, **numbers}, {**self.cells, **nowhere, **(cells or {})}, self._groups
        )

    def without(self, fields: Iterable[str], where: Values | None = None) -> Self:
        """With these numbers taken out, from every record or from some."""
        gone = self.numbers.keys() & fields
        if where is not None:
            return self.with_numbers({field: np.where(where, np.nan, self.numbers[field]) for field in gone})
        kept = [field for field in self.numbers if field not in gone]
        return type(self)(self.labels, {f: self.numbers[f] for f in kept}, {f: self.cells[f] for f in kept})

    def filled(self, group: Values, fields: Iterable[str], donors: Values | None = None) -> Self:
        """A record that lacks one of these numbers takes the first that its group's `donors` have."""
        numbers, cells = {}, {}
        for field in (field for field in fields if field in self.numbers):
            has = ~np.isnan(self.numbers[field])
            if has.any() and not has.all():
                source = np.where(
                    has, np.arange(len(self)), first_in(group, has if donors is None else has & donors)
                )
                numbers[field], cells[field] = self.numbers[field][source], self.cells[field][source]
        return self.with_numbers(numbers, cells)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        fields = dict.fromkeys(field for part in parts for field in part.numbers)
        return cls(
            {label: np.concatenate([part[label] for part in parts]) for label in parts[0].labels},
            {field: np.concatenate([part.number(field) for part in parts]) for field in fields},
            {
                f: np.concatenate([part.cells.get(f, np.full(len(part), -1)) for part in parts])
                for f in fields
            },
        )


@lru_cache(maxsize=65536, typed=True)
def key_of(label: object) -> str:
    """What two spellings of one label share."""
    text = str(label).removesuffix(".0") if isinstance(label, float) else "" if label is None else str(label)
    text = text.replace("_", " ") if text.isascii() else normalize("NFKC", text).translate(_PUNCTUATION)
    return " ".join(text.casefold().split()).removesuffix(".")


def several(value: Any) -> list[Any]:
    """A keyword that takes one value or many, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def each(function: Callable[[Any], Any], values: Values, dtype: Any = object) -> Values:
    is_one = len(values) and not _varies(values)
    codes, found = (np.zeros(len(values), int), values[:1]) if is_one else pd.factorize(values)
    return np.fromiter(map(function, found), dtype, len(found))[codes]


def distinct(values: Values) -> list[Any]:
    """The values that are not blank, in order of appearance."""
    return [value for value in dict.fromkeys(values.tolist()) if value != ""]


def blank(size: int, text: str = "") -> Values:
    values = np.empty(size, dtype=object)
    values.fill(text)
    return values


def _varies(values: Values) -> bool:
    return values[0] != values[-1] or any(values[:50] != values[0]) or bool((values != values[0]).any())


def groups(*columns: Values) -> Values:
    """A code for each distinct combination, counted from 0 in order of appearance."""
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        if len(column) and _varies(column):
            own, values = pd.factorize(column, use_na_sentinel=False)
            codes = pd.factorize(codes * len(values) + own)[0] if codes.any() else own
    return codes


def total(group: Values, values: Values) -> Values:
    """For each row, its group's sum."""
    return np.bincount(group, weights=values)[group]


def anywhere(group: Values, mask: Values) -> Values:
    """For each row, whether any row of its group is in `mask`."""
    return total(group, mask) > 0


def first_in(group: Values, mask: Values | None = None) -> Values:
    """For each row, the position of its group's first row in `mask`; its own if there is none."""
    own = np.arange(len(group))
    rows = (own if mask is None else own[mask])[::-1]
    first = np.full(group.max(initial=-1) + 1, -1)
    first[group[rows]] = rows
    return np.where(first[group] < 0, own, first[group])


def is_first(group: Values) -> Values:
    return first_in(group) == np.arange(len(group))


def variety(group: Values, values: Values, mask: Values | None = None) -> Values:
    """For each row, how many distinct values its group has among the rows in `mask`."""
    mask = np.ones(len(group), dtype=bool) if mask is None else mask
    return total(group, is_first(groups(group, values, mask)) & mask)


def least(group: Values, values: Values) -> Values:
    """For each row, its group's least value, ignoring NaN."""
    found = np.full(group.max(initial=-1) + 1, np.nan)
    np.fmin.at(found, group, values)
    return found[group]


def members(group: Values, mask: Values) -> list[list[int]]:
    """The positions of the rows in `mask`, group by group."""
    found: dict[int, list[int]] = {}
    for row in np.flatnonzero(mask).tolist():
        found.setdefault(group[row], []).append(row)
    return list(found.values())


def filled_down(values: Values, within: Values | None = None) -> Values:
    """Blanks take the text above them, but not from another run of `within`."""
    stops = values != ""
    if within is not None:
        stops[1:] |= within[1:] != within[:-1]
    return values[np.maximum.accumulate(np.where(stops, np.arange(len(values)), 0))]


def in_words(said: Any, legend: Mapping[str, str]) -> Any:
    """What was chosen by a legend's codes, alone, in a list or by trial, as its words."""
    if isinstance(said, Mapping):
        return {study: in_words(own, legend) for study, own in said.items()}
    if isinstance(said, list | tuple):
        return [in_words(own, legend) for own in said]
    return said if said in legend.values() else legend.get(str(said), said)
