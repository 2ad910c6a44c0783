"""A table with a plot of intervals among its columns: the description of a forest plot and its relatives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from pseudoipd.display.charts.parts.axes import Span
from pseudoipd.display.charts.parts.canvas import Badge, Pen, Sample, Tip
from pseudoipd.display.charts.parts.intervals import Interval

Cell = str | Badge


@dataclass(frozen=True)
class Column:
    """A "pair" such as 12.3 (4.5) is aligned on its bracket.

    Where room is short, a column with a `folded_title` is stacked on the next one, under that title.
    """

    title: str
    group: str = ""
    align: Literal["left", "right", "center", "pair"] = "right"
    after_plot: bool = True
    folded_title: str = ""


@dataclass(slots=True)
class Row:
    """A label may run on across the empty cells after it. A cell may hold a line for each interval.

    `link` names the analysis that a click on the row opens.
    """

    label: str
    cells: Sequence[Cell] = ()
    intervals: Sequence[Interval] = ()
    style: str = "body"
    tip: Tip | None = None
    space_above: float = 0
    keep_with_next: bool = False
    shaded: bool = False
    link: str = ""


@dataclass(frozen=True)
class Ruler:
    """An axis. `sides` say what lies left and right of no effect; `guide` is a value to mark down the plot.

    Rulers with one title share their span.
    """

    title: str
    log: bool = False
    sides: tuple[str, str] = ("", "")
    guide: float | None = None
    limits: Span | None = None


@dataclass(frozen=True)
class Section:
    """Rows on one axis. With no ruler they are only a table."""

    rows: Sequence[Row]
    ruler: Ruler | None = None


@dataclass(frozen=True)
class Ladder:
    """With several sections, no effect lies at the middle of every axis, and the rows name the scales."""

    heading: str
    columns: Sequence[Column]
    sections: Sequence[Section]
    statistics: Sequence[str] = ()
    legend: Sequence[tuple[str, Pen | Badge]] = ()
    notes: Sequence[str] = ()

    @property
    def rows(self) -> list[Row]:
        return [row for section in self.sections for row in section.rows]

    @property
    def key(self) -> Mapping[str, Sequence[Sample]]:
        def samples(look: Pen | Badge) -> Sequence[Sample]:
            return (look,) if isinstance(look, Badge) else (("stroke", look), ("marker", look))

        return {name: samples(look) for name, look in self.legend}

    def folded(self) -> Self:
        """The same ladder, narrower and taller."""
        upper = {index for index, column in enumerate(self.columns) if column.folded_title}
        kept = [index for index in range(len(self.columns)) if index not in upper]

        def column(at: int) -> Column:
            own = self.columns[at]
            return replace(own, title=self.columns[at - 1].folded_title) if at - 1 in upper else own

        def row(row: Row) -> Row:
            own = row.cells
            cells = [
                f"{own[at - 1]}\n{own[at]}" if at - 1 in upper and (own[at - 1] or own[at]) else own[at]
                for at in (kept if own else ())
            ]
            return replace(row, cells=cells)

        sections = [replace(section, rows=list(map(row, section.rows))) for section in self.sections]
        return replace(self, columns=list(map(column, kept)), sections=sections)
