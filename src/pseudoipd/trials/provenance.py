"""How a sheet was read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unused:
    """A row, column or cell that gave nothing. `place` is as the user sees it, such as "row 7, SD"."""

    place: str
    value: str
    reason: str


@dataclass(frozen=True)
class Reading:
    """What the reader made of a sheet. Plain values only, so that it is saved with an analysis."""

    source: str = ""
    layout: str = ""
    columns: tuple[tuple[str, str], ...] = ()  # their header, and the field that it became
    unused: tuple[Unused, ...] = ()
    notes: tuple[str, ...] = ()
