"""Setting a ladder out at any width, and on pages. No column is ever dropped.

Short of room, the type shrinks a little; then columns fold; then each row takes two decks, with its label and
result above and its data and plot below.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pseudoipd.display.charts.parts import columns
from pseudoipd.display.charts.parts.axes import Axis, readable_span
from pseudoipd.display.charts.parts.canvas import AXIS, GRID, MARGIN, NO_EFFECT, Canvas, Hover, Pen
from pseudoipd.display.charts.parts.intervals import draw_interval
from pseudoipd.display.charts.parts.ladder import Ladder, Row, Ruler
from pseudoipd.display.charts.parts.lettering import LINE, splits_a_word, text_width, wrap

_MOST_SHRUNK = 1.2  # takes printed type from 7.2 to 6 points
_PLOT_GAP = 12
_ROW_PADDING = 4
_ENOUGH_FOR_LABELS = 100
_ENOUGH_TO_WRAP = 80
_NARROWEST_PLOT = 130
_COMFORT = 70  # beyond the least width, which is worth shrinking for
_WIDEST_GAP = 60
_FOOT_GAP = 3
_GUIDE = Pen("accent", dash="dotted", width=1.0)
_SHADE = Pen("wash")


def lay_out_ladder(ladder: Ladder, width: float, page_height: float | None) -> list[Canvas]:
    """One canvas a page, each with the headings and the axis. It is wider than `width` if it must shrink."""
    layout = _Layout(ladder)
    if layout.least_width > _MOST_SHRUNK * width:
        layout = _Layout(ladder.folded())
    if layout.least_width > _MOST_SHRUNK * width and layout.plotted:
        layout = _Layout(layout.ladder, two_decks=True)
    lines = layout.arrange(
        max(width, layout.least_width, min(layout.least_width + _COMFORT, _MOST_SHRUNK * width))
    )
    pages = [lines]
    if page_height is not None:
        pages = layout.paginate(lines, page_height * layout.width / width)
    return [layout.page(lines, last=lines is pages[-1]) for lines in pages]


class _Line(NamedTuple):
    """A row as set. `upper` is the height of a deck above the plot's, if it has one."""

    row: Row
    section: int
    label: tuple[str, ...]
    upper: float
    lower: float

    @property
    def height(self) -> float:
        return self.row.space_above + self.upper + self.lower


class _Layout:
    def __init__(self, ladder: Ladder, two_decks: bool = False) -> None:
        self.ladder, self.two_decks = ladder, two_decks
        self.plotted = any(section.ruler for section in ladder.sections)
        places = columns.measure(ladder)
        self.before = [place for place in places if not place.column.after_plot]
        self.after = [place for place in places if place.column.after_plot]
        wanted = [
            text_width(ladder.heading, "strong"),
            *(self._wanted(row) for row in ladder.rows if row.cells),
        ]
        self.wanted = math.ceil(max(wanted))
        labels = min(self.wanted, _ENOUGH_FOR_LABELS) + columns.span(self.after)
        plot = columns.span(self.before) + (_NARROWEST_PLOT + 2 * _PLOT_GAP - columns.GAP) * self.plotted
        self.least_width = 2 * MARGIN + (max(labels, plot) if two_decks else labels + plot)

    def _wanted(self, row: Row) -> float:
        """A prediction interval's label runs on across the empty cells, or wraps, rather than widen the rest."""
        width = text_width(row.label, row.style)
        if any(interval.form == "bar" for interval in row.intervals):
            return 0 if self.before else min(width, _ENOUGH_TO_WRAP)
        return width

    def arrange(self, width: float) -> list[_Line]:
        """Place the columns and the plot, and wrap the labels."""
        self.width = width
        spare = width - self.least_width
        end = width - MARGIN - columns.span(self.after)
        if self.two_decks:
            self.labels = end - MARGIN
            start = columns.set_out(self.before, MARGIN - columns.GAP) + _PLOT_GAP
            self.plot = (max(start, MARGIN + _PLOT_GAP), width - MARGIN - _PLOT_GAP)
        elif self.plotted:
            self.labels = min(self.wanted, _ENOUGH_FOR_LABELS + 0.55 * spare)
            start = columns.set_out(self.before, MARGIN + self.labels) + _PLOT_GAP
            self.plot = (start, end + columns.GAP - _PLOT_GAP)
        else:
            self.labels = min(self.wanted + columns.GAP, end - MARGIN)
            for place in self.after:
                place.gap += min((end - MARGIN - self.labels) / len(self.after), _WIDEST_GAP)
            end = MARGIN + self.labels
            self.plot = (end + _PLOT_GAP, end + _PLOT_GAP)
        self.right = columns.set_out(self.after, end)
        self.axes = [self._axis(section.ruler) for section in self.ladder.sections]
        sections = enumerate(self.ladder.sections)
        return [self._line(row, index) for index, section in sections for row in section.rows]

    def _axis(self, ruler: Ruler | None) -> Axis | None:
        if ruler is None:
            return None
        if ruler.limits:
            return Axis.over(ruler.limits, *self.plot, log=ruler.log, exact=True)
        sharing = [each for each in self.ladder.sections if each.ruler and each.ruler.title == ruler.title]
        drawn = [interval for section in sharing for row in section.rows for interval in row.intervals]
        low, high = readable_span(
            [(each.low, each.high) for each in drawn if each.form == "point"],
            pooled=[end for each in drawn if each.form != "point" for end in (each.low, each.high)],
            needed=[each.estimate for each in drawn if each.form == "diamond"],
        )
        if len(self.ladder.sections) > 1:
            low, high = min(low, -high), max(high, -low)
        return Axis.over((low, high), *self.plot, log=ruler.log)

    def _line(self, row: Row, section: int) -> _Line:
        if not row.cells:
            label = wrap(row.label, self.width - 2 * MARGIN, row.style)
            return _Line(row, section, label, len(label) * LINE + 2, 0)
        data = max(columns.depth(self.before, row), len(row.intervals))
        results = columns.depth(self.after, row)
        if self.two_decks:
            label = wrap(row.label, self.labels, row.style)
            return _Line(row, section, label, max(len(label), results) * LINE + 3, data * LINE + 3)
        clear = self.plot[0] - _PLOT_GAP - MARGIN + 0.01
        filled = (place.left - place.gap - MARGIN + 0.01 for place in self.before if row.cells[place.index])
        room = next(filled, clear)
        label, depth = wrap(row.label, room, row.style), max(data, results, 1)
        # A label that would make a tall, thin stack, or be broken inside a word, gets lines of its own.
        if room < clear and (len(label) > max(depth, 2) or splits_a_word(row.label, label)):
            label = wrap(row.label, clear, row.style)
            return _Line(row, section, label, len(label) * LINE + 3, depth * LINE + _ROW_PADDING)
        return _Line(row, section, label, 0, max(len(label), depth) * LINE + _ROW_PADDING)

    def paginate(self, lines: Sequence[_Line], page_height: float) -> list[list[_Line]]:
        bare, furnished = (self.page([], last).height for last in (False, True))
        feet = [self._foot_height(section) for section in range(len(self.axes))]
        pages: list[list[_Line]] = [[]]
        used = 0.0
        for block in _blocks(lines):
            sections = {line.section for line in block}
            height = sum(line.height for line in block)
            begun = {pages[-1][-1].section} if pages[-1] else set()
            room = page_height - (furnished if block[-1] is lines[-1] else bare)
            if pages[-1] and used + height + sum(feet[each] for each in sections - begun) > room:
                pages.append([])
                used, begun = 0, set()
            pages[-1] += block
            used += height + sum(feet[each] for each in sections - begun)
        return pages

    def _foot_height(self, section: int) -> float:
        scratch = Canvas(self.width)
        self._section(scratch, section, [])
        return scratch.bottom - MARGIN

    def page(self, lines: Sequence[_Line], last: bool) -> Canvas:
        canvas = Canvas(self.width)
        self._headings(canvas)
        for section, run in groupby(lines, lambda line: line.section):
            self._section(canvas, section, list(run))
        ladder = self.ladder
        canvas.footing(
            ladder.statistics if last else (), ladder.key, ladder.notes if last else ["Continued."]
        )
        return canvas

    def _headings(self, canvas: Canvas) -> None:
        heading = wrap(self.ladder.heading, self.labels, "strong")
        y = columns.write_titles(
            canvas, self.after if self.two_decks else self.before + self.after, len(heading)
        )
        for rise, text in enumerate(reversed(heading)):
            canvas.text(MARGIN, y - rise * LINE, text, style="strong")
        if self.two_decks and self.before:
            columns.write_titles(canvas, self.before)
        canvas.rule(MARGIN, canvas.bottom, self.right, canvas.bottom, AXIS)

    def _section(self, canvas: Canvas, section: int, lines: Sequence[_Line]) -> None:
        ruler, axis = self.ladder.sections[section].ruler, self.axes[section]
        if ruler and axis:
            for value, pen in ((0, NO_EFFECT), (ruler.guide, _GUIDE)):
                if value is not None and axis.holds(value):
                    self._upright(canvas, axis(value), pen, lines)
        canvas.bottom += _FOOT_GAP
        for line in lines:
            self._row(canvas, line, axis)
        canvas.bottom += _FOOT_GAP
        if ruler and axis:
            self._foot(canvas, ruler, axis)

    def _upright(self, canvas: Canvas, x: float, pen: Pen, lines: Sequence[_Line]) -> None:
        """A line down the plot, broken wherever it would cross words."""
        start = canvas.bottom
        y = start + _FOOT_GAP
        for line in lines:
            top = y + line.row.space_above
            words = MARGIN + max(text_width(text, line.row.style) for text in line.label)
            if line.upper and (self.two_decks or words + 4 > x):
                if y - start > _FOOT_GAP:
                    canvas.rule(x, start, x, y, pen)
                start = top + line.upper
            y += line.height
        canvas.rule(x, start, x, y + _FOOT_GAP, pen)

    def _row(self, canvas: Canvas, line: _Line, axis: Axis | None) -> None:
        row = line.row
        top = canvas.bottom + row.space_above
        bottom = canvas.bottom = canvas.bottom + line.height
        lower = bottom - line.lower / 2
        upper = top + line.upper / 2 + bool(line.lower) if line.upper else lower
        if row.shaded:
            canvas.box(1, top, self.right + MARGIN - 1, bottom, _SHADE)
        elif self.two_decks and row.cells:
            canvas.rule(MARGIN, bottom, self.right, bottom, GRID)
        for y, text in zip(columns.stack(upper, len(line.label)), line.label, strict=True):
            canvas.text(MARGIN, y, text, style=row.style)
        for place in self.before + self.after if row.cells else ():
            y = upper if self.two_decks and place.column.after_plot else lower
            place.write(canvas, y, row.cells[place.index], row.style)
        if axis:
            for y, interval in zip(columns.stack(lower, len(row.intervals)), row.intervals, strict=True):
                draw_interval(canvas, axis, y, interval)
        if row.tip:
            canvas.hovers.append(Hover(0, top, self.width, bottom, row.tip, row.link))

    def _foot(self, canvas: Canvas, ruler: Ruler, axis: Axis) -> None:
        y, alone = canvas.bottom, len(self.axes) == 1
        canvas.rule(axis.start, y, axis.end, y, AXIS)
        for value, text in axis.ticks:
            canvas.rule(axis(value), y, axis(value), y + 4, AXIS)
            canvas.text(axis(value), y + 12, text, "center", "key")
        canvas.bottom = y + 19
        if any(ruler.sides) and axis.low < 0 < axis.high:
            self._sides(canvas, ruler, axis, beside_ticks=not alone)
        centre = (axis.start + axis.end) / 2
        room = 2 * (min(centre, self.width - centre) - MARGIN)
        for text in wrap(ruler.title, room) if alone else ():
            canvas.text(centre, canvas.bottom + LINE / 2 + 1, text, "center")
            canvas.bottom += LINE
        canvas.bottom += 6 if alone else 2

    def _sides(self, canvas: Canvas, ruler: Ruler, axis: Axis, beside_ticks: bool) -> None:
        left, right = f"←\u00a0{ruler.sides[0]}", f"{ruler.sides[1]}\u00a0→"
        needs = [text_width(text, "key") + 6 + MARGIN for text in (left, right)]
        clear = max((text_width(text, "key") for _, text in axis.ticks), default=0) / 2 + 8
        if beside_ticks and needs[0] <= axis.start - clear and needs[1] <= self.width - axis.end - clear:
            canvas.text(axis.start - clear, canvas.bottom - 7, left, "right", "note")
            canvas.text(axis.end + clear, canvas.bottom - 7, right, "left", "note")
            return
        # They part at no effect, wrapping if they must, and move from it only where one side has no room.
        least = [min(need, 70) for need in needs]
        x = min(max(axis(0), least[0]), self.width - least[1])
        wrapped = (
            wrap(left, x - 6 - MARGIN + 0.01, "key"),
            wrap(right, self.width - x - 6 - MARGIN + 0.01, "key"),
        )
        for index, text in enumerate(wrapped[0]):
            canvas.text(x - 6, canvas.bottom + (index + 0.5) * LINE, text, "right", "key")
        for index, text in enumerate(wrapped[1]):
            canvas.text(x + 6, canvas.bottom + (index + 0.5) * LINE, text, "left", "key")
        canvas.bottom += LINE * max(map(len, wrapped)) + 1


def _blocks(lines: Sequence[_Line]) -> Iterator[list[_Line]]:
    """Runs of lines that a page break must not part."""
    block: list[_Line] = []
    for line in lines:
        block.append(line)
        if not line.row.keep_with_next or line is lines[-1]:
            yield block
            block = []
