"""A table with a plot of intervals among its columns: the layout of a forest plot and its relatives."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, NamedTuple

from pseudoipd.display.charts.axes import Axis, readable_span
from pseudoipd.display.charts.canvas import AXIS, MARGIN, NO_EFFECT, Canvas, Pen, Tip
from pseudoipd.display.charts.intervals import Interval, draw_interval
from pseudoipd.display.charts.lettering import LINE, splits_a_word, text_width, wrap

_GAP = 10
_PLOT_GAP = 14
_ROW_PADDING = 5
_NARROWEST_LABELS = 76
_NARROWEST_PLOT = 140
_FOOT_GAP = 4


@dataclass(frozen=True)
class Column:
    """A "pair" such as 12.3 (4.5) is aligned on its bracket. An optional column goes if room is short."""

    title: str
    group: str = ""
    align: Literal["left", "right", "pair"] = "right"
    after_plot: bool = True
    optional: bool = False


@dataclass(slots=True)
class Row:
    """A label may run on across the empty cells after it. A cell may hold a line for each interval."""

    label: str
    cells: Sequence[str] = ()
    intervals: Sequence[Interval] = ()
    style: str = "body"
    tip: Tip | None = None
    space_above: float = 0
    keep_with_next: bool = False
    shaded: bool = False


@dataclass(frozen=True, kw_only=True)
class Ladder:
    """`sides` say what lies left and right of no effect; `guide` is a value to mark down the whole plot."""

    heading: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    axis_title: str
    log: bool = False
    sides: tuple[str, str] = ("", "")
    guide: float | None = None
    legend: Sequence[tuple[str, Pen]] = ()
    notes: Sequence[str] = ()

    def draw(self, width: float, page_height: float | None = None) -> list[Canvas]:
        """One canvas a page, each with the headings, the axis and the key."""
        layout = _Layout(self, width)
        pages = [layout.lines]
        if page_height is not None:
            furniture = max(layout.page([], last).bottom for last in (False, True)) + MARGIN
            pages = _paginate(layout.lines, page_height - furniture)
        return [layout.page(lines, last=lines is pages[-1]) for lines in pages]


class _Line(NamedTuple):
    row: Row
    label: tuple[str, ...]
    height: float
    label_above: bool


@dataclass
class _Place:
    """Where a column lies. `tail` is the width of a pair's bracketed half."""

    index: int
    column: Column
    width: float
    tail: float
    gap: float = _GAP
    left: float = 0

    @property
    def right(self) -> float:
        return self.left + self.width


class _Layout:
    def __init__(self, ladder: Ladder, width: float) -> None:
        self.ladder = ladder
        self.places = _measure(ladder)
        wanted = max(
            text_width(ladder.heading, "strong"),
            *(text_width(row.label, row.style) for row in ladder.rows if row.cells and row.cells[0]),
            0,
        )
        if self._room(width) < min(wanted, 0.2 * width) + 0.27 * width:
            self.places = [place for place in self.places if not place.column.optional]
        room = self._room(width)
        labels = math.ceil(
            min(wanted, max(room - max(0.21 * width, _NARROWEST_PLOT), _NARROWEST_LABELS), 0.36 * width)
        )
        plot = max(room - labels, _NARROWEST_PLOT)
        self.width = width + labels + plot - room  # numbers too long to fit widen the figure

        start = _set_out([p for p in self.places if not p.column.after_plot], MARGIN + labels) + _PLOT_GAP
        _set_out([p for p in self.places if p.column.after_plot], start + plot + _PLOT_GAP - _GAP)
        drawn = [interval for row in ladder.rows for interval in row.intervals]
        span = readable_span(
            [(each.low, each.high) for each in drawn if each.form == "point"],
            pooled=[end for each in drawn if each.form != "point" for end in (each.low, each.high)],
        )
        self.axis = Axis.over(span, start, start + plot, log=ladder.log)
        self.heading = wrap(ladder.heading, labels, "strong")
        self.lines = [self._line(row) for row in ladder.rows]

    def _room(self, width: float) -> float:
        """What the columns leave for the labels and the plot."""
        columns = sum(place.width + place.gap for place in self.places)
        return width - 2 * MARGIN - columns - 2 * _PLOT_GAP + _GAP

    def _line(self, row: Row) -> _Line:
        end = whole_width = self.axis.start - _PLOT_GAP
        if not row.cells:  # nothing is plotted here, so it may run up to the first upright line
            end = self.axis(min(self.ladder.guide or 0, 0)) - 6
        for place in self.places if row.cells else ():
            if row.cells[place.index] and not place.column.after_plot:
                end = place.left - place.gap
                break
        label = wrap(row.label, end - MARGIN + 0.01, row.style)
        depth = max(len(label), len(row.intervals))
        # A label that would make a tall, thin stack, or be broken inside a word, gets lines of its own.
        cramped = len(label) > max(len(row.intervals), 2) or splits_a_word(row.label, label)
        above = cramped and end < whole_width
        if above:
            label = wrap(row.label, whole_width - MARGIN, row.style)
            depth = len(label) + max(len(row.intervals), 1)
            row = replace(row, space_above=row.space_above + 4)  # nearer its own numbers than those above
        return _Line(row, label, row.space_above + depth * LINE + (_ROW_PADDING if row.cells else 2), above)

    def page(self, lines: Sequence[_Line], last: bool) -> Canvas:
        canvas = Canvas(self.width)
        self._headings(canvas)
        top = canvas.bottom
        bottom = top + sum(line.height for line in lines) + 2 * _FOOT_GAP
        null = self.axis(0)
        canvas.rule(null, top, null, bottom, NO_EFFECT)
        if self.ladder.guide is not None and self.axis.holds(self.ladder.guide):
            guide = self.axis(self.ladder.guide)
            canvas.rule(guide, top, guide, bottom, Pen("accent", None, "dotted", 1.0))
        canvas.bottom += _FOOT_GAP
        for line in lines:
            self._row(canvas, line)
        canvas.bottom = bottom
        self._foot(canvas)
        canvas.legend(self.ladder.legend)
        for note in self.ladder.notes if last else ["Continued."]:
            canvas.paragraph(note)
        return canvas

    def _headings(self, canvas: Canvas) -> None:
        y = canvas.bottom + LINE / 2
        if any(place.column.group for place in self.places):
            for group, run in groupby(self.places, lambda place: place.column.group):
                if group:
                    members = list(run)
                    left, right = members[0].left, members[-1].right
                    canvas.text((left + right) / 2, y, group, "center", "strong")
                    canvas.rule(left, y + 8, right, y + 8, Pen("muted", None, width=0.6))
            y += LINE + 5
        depth = max([place.column.title.count("\n") for place in self.places], default=0)
        y += max(depth, len(self.heading) - 1) * LINE
        for rise, text in enumerate(reversed(self.heading)):
            canvas.text(MARGIN, y - rise * LINE, text, style="strong")
        for place in self.places:
            align = "center" if place.column.align == "pair" else place.column.align
            x = {"left": place.left, "right": place.right, "center": place.left + place.width / 2}[align]
            for rise, title in enumerate(reversed(place.column.title.split("\n"))):
                canvas.text(x, y - rise * LINE, title, align, _title_style(place.column))
        canvas.bottom = y + LINE / 2 + 3
        canvas.rule(MARGIN, canvas.bottom, self.width - MARGIN, canvas.bottom, AXIS)

    def _row(self, canvas: Canvas, line: _Line) -> None:
        row = line.row
        top = canvas.bottom + row.space_above
        bottom = canvas.bottom = canvas.bottom + line.height
        middle = (top + bottom) / 2
        if row.shaded:
            canvas.box(1, top, self.width - 1, bottom, "wash")
        beside = middle
        if line.label_above:
            beside = top + (_ROW_PADDING + LINE * len(line.label)) / 2
            middle += LINE * len(line.label) / 2
        for y, text in zip(_stack(beside, len(line.label)), line.label, strict=True):
            canvas.text(MARGIN, y, text, style=row.style, live=not row.cells)
        for place in self.places if row.cells else ():
            texts = row.cells[place.index].split("\n")
            for y, text in zip(_stack(middle, len(texts)), texts, strict=True):
                _cell(canvas, place, y, text, row.style)
        for y, interval in zip(_stack(middle, len(row.intervals)), row.intervals, strict=True):
            draw_interval(canvas, self.axis, y, interval)
        if row.tip:
            canvas.tip(0, top, self.width, bottom, row.tip)

    def _foot(self, canvas: Canvas) -> None:
        axis, y = self.axis, canvas.bottom
        canvas.rule(axis.start, y, axis.end, y, AXIS)
        for value, text in axis.ticks:
            canvas.rule(axis(value), y, axis(value), y + 4, AXIS)
            canvas.text(axis(value), y + 12, text, "center", "key", live=True)
        y += 26
        if any(self.ladder.sides):
            left, right = f"← {self.ladder.sides[0]}", f"{self.ladder.sides[1]} →"
            x = max(axis(0), MARGIN + 6 + text_width(left, "key"))
            x = min(x, self.width - MARGIN - 6 - text_width(right, "key"))
            canvas.text(x - 6, y, left, "right", "key", live=True)
            canvas.text(x + 6, y, right, "left", "key", live=True)
            y += LINE + 2
        centre = (axis.start + axis.end) / 2
        for text in wrap(self.ladder.axis_title, 2 * (min(centre, self.width - centre) - MARGIN)):
            canvas.text(centre, y, text, "center")
            y += LINE
        canvas.bottom = y


def _title_style(column: Column) -> str:
    return "key" if column.group else "strong"


def _halves(text: str) -> tuple[str, str]:
    head, bracket, tail = text.partition(" (")
    return head, bracket[1:] + tail


def _measure(ladder: Ladder) -> list[_Place]:
    places = []
    for index, column in enumerate(ladder.columns):
        texts = {
            (text, row.style) for row in ladder.rows if row.cells for text in row.cells[index].split("\n")
        }
        head = tail = 0.0
        for text, style in texts:
            first, second = _halves(text) if column.align == "pair" else (text, "")
            if second:
                head, tail = max(head, text_width(first, style)), max(tail, text_width(second, style) + 3.5)
        title = max(text_width(line, _title_style(column)) for line in column.title.split("\n"))
        width = max(head + tail, title, *(text_width(*each) for each in texts))
        places.append(_Place(index, column, math.ceil(width), tail + (width - head - tail) / 2))
    for group, run in groupby(places, lambda place: place.column.group):
        members = list(run)
        spanned = sum(place.width + _GAP for place in members) - _GAP
        members[0].width += max(text_width(group, "strong") - spanned, 0)
        members[0].gap += 4 * bool(group)
    return places


def _set_out(places: Sequence[_Place], x: float) -> float:
    for place in places:
        place.left = x + place.gap
        x = place.right
    return x


def _stack(middle: float, count: int) -> list[float]:
    return [middle + LINE * (index - (count - 1) / 2) for index in range(count)]


def _cell(canvas: Canvas, place: _Place, y: float, text: str, style: str) -> None:
    column = place.column
    if column.align == "pair":
        head, tail = _halves(text)
        if tail:
            canvas.text(place.right - place.tail, y, head, "right", style, column.after_plot)
            canvas.text(place.right - place.tail + 3.5, y, tail, "left", style, column.after_plot)
        else:
            canvas.text(place.left + place.width / 2, y, text, "center", style, column.after_plot)
    else:
        x = place.left if column.align == "left" else place.right
        canvas.text(x, y, text, column.align, style, column.after_plot)


def _blocks(lines: Sequence[_Line]) -> Iterator[list[_Line]]:
    """Runs of lines that a page break must not part."""
    block: list[_Line] = []
    for line in lines:
        block.append(line)
        if not line.row.keep_with_next or line is lines[-1]:
            yield block
            block = []


def _paginate(lines: Sequence[_Line], room: float) -> list[list[_Line]]:
    pages: list[list[_Line]] = [[]]
    used = 0.0
    for block in _blocks(lines):
        height = sum(line.height for line in block)
        if pages[-1] and used + height > room:
            pages.append([])
            used = 0
        pages[-1] += block
        used += height
    return pages
