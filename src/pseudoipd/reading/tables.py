"""A table of text, as it stands in a sheet."""

import re
from dataclasses import dataclass, replace

import numpy as np

from pseudoipd.reading.arrays import Array

_NUMERIC = re.compile(r"[-+−–<>~]?\s?[.,]?\d(?:[\d\s.,;%/±()\[\]eE+−–*-]|to )*")


@dataclass(frozen=True)
class Table:
    """A header and the rows under it."""

    name: str
    headers: list[str]  # distinct, as the user names them
    texts: list[str]  # as they are written, which may repeat
    cells: Array
    lines: Array  # each row's number in the sheet
    shifted: Array  # rows whose cells do not line up with the header
    titles: list[tuple[int, str]]
    typed: bool
    hidden: bool = False
    line_word: str = "row"

    def column(self, header: str) -> Array:
        return self.cells[:, self.headers.index(header)]

    def take(self, rows: Array) -> "Table":
        return replace(self, cells=self.cells[rows], lines=self.lines[rows], shifted=self.shifted[rows])

    def minus(self, header: str) -> "Table":
        place = self.headers.index(header)
        headers, texts = ([*names[:place], *names[place + 1 :]] for names in (self.headers, self.texts))
        return replace(self, headers=headers, texts=texts, cells=np.delete(self.cells, place, axis=1))

    def plus(self, header: str, values: Array) -> "Table":
        cells = np.column_stack([self.cells, values])
        return replace(self, headers=[*self.headers, header], texts=[*self.texts, header], cells=cells)


def is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell))
