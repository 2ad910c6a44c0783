"""What each row of a table is about: its trial, arm, outcome and visit."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

import numpy as np
import pandas as pd

from pseudoipd.reading.apply.numbers import is_missing
from pseudoipd.reading.meaning import Meaning
from pseudoipd.trials.columnar import Values, blank, each, filled_down, first_in, groups, key_of, variety

# The kinds of column whose entries are labels as they stand. The entries of others mean only what their codes say.
_AS_TYPED = ("study", "arm", "outcome", "scale", "person", "design", "unit")
_JOINED = {"arm": " ", "outcome": ": "}
_PUNCTUATION = re.compile(r"[.,()]")


class Labelling(Protocol):
    @property
    def meaning(self) -> Meaning: ...
    @property
    def codes(self) -> Mapping[str, Mapping[str, str]]: ...


class Labels:
    """A label that holds only for one set of columns is kept under a key such as "arm@control" or "time@fu1"."""

    def __init__(self, columns: Iterable[tuple[Labelling, Values]], names: Values) -> None:
        """`names` name the trials if no column does."""
        self._found: dict[str, Values] = {}
        ordered = sorted(
            columns, key=lambda pair: (pair[0].meaning.kind != "study", bool(pair[0].meaning.marks))
        )
        self.study = names
        for column, cells in ordered:
            if column.meaning.kind == "study":
                self._name_trials(column, cells)
            elif column.codes or column.meaning.kind in _AS_TYPED:
                self._add(column, cells if column.meaning.kind == "numbers" else self.filled(column, cells))
        self.study = np.where(self.study == "", "unnamed trial", self.study)

    def get(self, label: str, *qualifiers: str) -> Values:
        found = blank(len(self.study))
        for key in (label, *(f"{label}@{qualifier}" for qualifier in qualifiers)):
            if key in self._found:
                found = np.where(self._found[key] != "", self._found[key], found)
        return found

    def _name_trials(self, column: Labelling, cells: Values) -> None:
        cells = without_missing(cells, lambda cell: is_missing(cell) and cell != "Na")
        is_first = "study" not in self._found
        own = self._add(column, filled_down(cells, None if is_first else self.study))
        if is_first:
            self.study = own[first_in(groups(each(_citation_key, own)))]
        else:
            is_needed = (
                "if_shared" not in column.meaning.marks or variety(groups(self.study), own, own != "") > 1
            )
            self.study = np.where(is_needed, joined(self.study, own), self.study)

    def filled(self, column: Labelling, cells: Values) -> Values:
        """A label that is written only where it changes holds for the rows below it."""
        kind = column.meaning.kind
        if kind == "study":
            return filled_down(cells)
        if kind in ("arm", "role", "outcome", "scale", "visit", "direction", "unit") and (cells == "").any():
            is_new_trial = self.study[1:] != self.study[:-1]
            repeats = (cells[1:] == cells[:-1]) & (cells[1:] != "")
            if kind == "outcome" and not repeats.any():
                cells = filled_down(cells)
            elif not (repeats & ~is_new_trial).any():
                within = (
                    groups(self.study, self.get("outcome"))
                    if kind in ("scale", "direction", "unit")
                    else self.study
                )
                cells = filled_down(cells, within)
        return without_missing(cells)

    def _add(self, column: Labelling, cells: Values) -> Values:
        """Returns the labels of the column's own kind."""
        meaning = column.meaning
        own = f"{meaning.kind}@{meaning.arm}" if meaning.arm else meaning.kind
        found = {own: cells} if meaning.kind in _AS_TYPED else {}
        codes, entries = pd.factorize(cells) if column.codes else (cells, ())
        for key in sorted(
            {key for said in column.codes.values() for key in said} - {"text", "statistics", "reason"}
        ):
            default = list(entries) if key in found else [""] * len(entries)
            said = [
                column.codes.get(entry, {}).get(key, other)
                for entry, other in zip(entries, default, strict=True)
            ]
            found[key] = np.array(said, dtype=object)[codes]
        for key, values in found.items():
            if (earlier := self._found.get(key)) is None:
                self._found[key] = values
            elif (between := _JOINED.get(key.partition("@")[0])) is not None:
                self._found[key] = joined(earlier, values, between)
            else:
                self._found[key] = np.where(earlier != "", earlier, values)
        return found.get(own, cells)


def without_missing(cells: Values, test: Callable[[str], bool] = is_missing) -> Values:
    """With marks such as "NA" made blank."""
    marks = [cell for cell in set(cells.tolist()) if cell and test(cell)]
    return np.where(np.isin(cells, marks), "", cells) if marks else cells


def joined(first: Values, second: Values, between: str = " ") -> Values:
    """Two columns of text as one."""
    if not any(second):
        return first
    is_both = (first != "") & (second != "") & (first != second)
    return np.where(is_both, first + between + second, np.where(first != "", first, second))


def _citation_key(name: str) -> str:
    """What "Lee et al. (2020)" and "Lee et al 2020" share."""
    key = key_of(name)
    return " ".join(_PUNCTUATION.sub(" ", key).split()) if _PUNCTUATION.search(key) else key
