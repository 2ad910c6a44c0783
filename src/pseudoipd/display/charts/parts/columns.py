"""A ladder's columns: how wide each is, and how its title and cells are written."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from pseudoipd.display.charts.parts.canvas import Badge, Canvas, Pen
from pseudoipd.display.charts.parts.ladder import Cell, Column, Ladder, Row
from pseudoipd.display.charts.parts.lettering import LINE, text_width, wrap

GAP = 9
_BADGE = 14
_BETWEEN_BADGES = 3
_IN_A_PAIR = 3.2
_WIDEST_GROUP = 110
_GROUP_RULE = Pen("muted", width=0.6)


@dataclass
class Place:
    """Where a column lies. `tail` is the width of a pair's bracketed half."""

    index: int
    column: Column
    width: float
    tail: float
    gap: float
    left: float = 0

    @property
    def right(self) -> float:
        return self.left + self.width

    def write(self, canvas: Canvas, middle: float, cell: Cell, style: str) -> None:
        if isinstance(cell, Badge):
            canvas.badge(self.left + self.width / 2, middle, cell)
            return
        texts = cell.split("\n")
        for y, text in zip(stack(middle, len(texts)), texts, strict=True):
            head, tail = _halves(text) if self.column.align == "pair" else (text, "")
            if tail:
                canvas.text(self.right - self.tail, y, head, "right", style)
                canvas.text(self.right - self.tail + _IN_A_PAIR, y, tail, "left", style)
            else:
                self.write_line(canvas, y, text, style)

    def write_line(self, canvas: Canvas, y: float, text: str, style: str) -> None:
        align = "center" if self.column.align == "pair" else self.column.align
        x = self.left + self.width * {"left": 0, "center": 0.5, "right": 1}[align]
        canvas.text(x, y, text, align, style)


def measure(ladder: Ladder) -> list[Place]:
    """The columns, sized but not yet placed."""
    rows = [row for row in ladder.rows if row.cells]
    places = [_measure(index, column, rows) for index, column in enumerate(ladder.columns)]
    for group, members in _groups(places):
        members[0].gap = GAP + 4
        # A long name wraps over its columns, and widens them only to keep to about two lines.
        needed = max(
            [0.6 * text_width(group, "strong"), *(text_width(word, "strong") for word in group.split())]
        )
        members[0].width += max(min(needed, _WIDEST_GROUP) - (span(members) - members[0].gap), 0)
    return places


def span(places: Sequence[Place]) -> float:
    """The room that the columns take, with the gap before each."""
    return sum(place.gap + place.width for place in places)


def set_out(places: Sequence[Place], x: float) -> float:
    """Place the columns from `x`, and return where they end."""
    for place in places:
        place.left = x + place.gap
        x = place.right
    return x


def depth(places: Sequence[Place], row: Row) -> int:
    """The most lines that a row has in one of these columns."""
    cells = (row.cells[place.index] for place in places)
    return max((1 if isinstance(cell, Badge) else cell.count("\n") + 1 for cell in cells if cell), default=0)


def write_titles(canvas: Canvas, places: Sequence[Place], least_lines: int = 0) -> float:
    """Add the groups' names and the columns' titles below what is there; return the middle of the last line."""
    groups = [
        (
            members[0].left,
            members[-1].right,
            wrap(group, members[-1].right - members[0].left + 0.01, "strong"),
        )
        for group, members in _groups(places)
    ]
    y = canvas.bottom - LINE / 2
    if groups:
        y += LINE * max(len(lines) for *_, lines in groups)
        for left, right, lines in groups:
            for rise, text in enumerate(reversed(lines)):
                canvas.text((left + right) / 2, y - rise * LINE, text, "center", "strong")
            canvas.rule(left, y + 8, right, y + 8, _GROUP_RULE)
        y += 5
    y += LINE * max([least_lines, *(place.column.title.count("\n") + 1 for place in places)])
    for place in places:
        for rise, title in enumerate(reversed(place.column.title.split("\n"))):
            place.write_line(canvas, y - rise * LINE, title, _title_style(place.column))
    canvas.bottom = y + LINE / 2 + 3
    return y


def stack(middle: float, count: int) -> list[float]:
    """The middles of so many lines, centred on one."""
    return [middle + LINE * (index - (count - 1) / 2) for index in range(count)]


def _groups(places: Sequence[Place]) -> list[tuple[str, list[Place]]]:
    return [(group, list(run)) for group, run in groupby(places, lambda place: place.column.group) if group]


def _title_style(column: Column) -> str:
    return "key" if column.group else "strong"


def _halves(text: str) -> tuple[str, str]:
    head, bracket, tail = text.partition(" (")
    return head, bracket[1:] + tail


def _measure(index: int, column: Column, rows: Sequence[Row]) -> Place:
    cells = {(row.cells[index], row.style) for row in rows}
    badges = any(isinstance(cell, Badge) for cell, _ in cells)
    head = tail = 0.0
    widths = [text_width(line, _title_style(column)) for line in column.title.split("\n")]
    for cell, style in cells:
        for text in cell.split("\n") if isinstance(cell, str) else ():
            first, second = _halves(text) if column.align == "pair" else (text, "")
            if second:
                head = max(head, text_width(first, style))
                tail = max(tail, text_width(second, style) + _IN_A_PAIR)
            else:
                widths.append(text_width(text, style))
    width = math.ceil(max(head + tail, _BADGE * badges, *widths))
    return Place(index, column, width, tail + (width - head - tail) / 2, _BETWEEN_BADGES if badges else GAP)
