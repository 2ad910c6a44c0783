"""The columns that nothing has claimed yet, and the labels in them."""

from dataclasses import dataclass

from pseudoipd.reading.account import Account
from pseudoipd.reading.arrays import (
    Array,
    each,
    filled_down,
)
from pseudoipd.reading.cells import is_missing
from pseudoipd.reading.columns import Column
from pseudoipd.reading.vocabulary import DESCRIPTORS, TIME_UNITS

_DITTO = frozenset({'"', "''", "“", "”", "〃", "ditto", "idem"})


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
