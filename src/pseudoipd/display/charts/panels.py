"""Plots with two axes, alone or as small multiples that share the upright one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from pseudoipd.display.charts.axes import Axis, Span, Tick
from pseudoipd.display.charts.canvas import AXIS, GRID, MARGIN, Canvas, Pen, Tip, Vertex
from pseudoipd.display.charts.lettering import LINE, text_width, wrap

BAND_OPACITY = 0.16
_NARROWEST = 112
_BETWEEN = 24
_RIGHT = 14


@dataclass(frozen=True)
class Scale:
    """What an axis is to show. An upright one that is `falling` has its low end at the top."""

    title: str
    span: Span
    log: bool = False
    exact: bool = False
    falling: bool = False
    ticks: Sequence[Tick] = ()

    def axis(self, start: float, end: float) -> Axis:
        return Axis.over(self.span, start, end, log=self.log, exact=self.exact, ticks=self.ticks)


@dataclass(frozen=True)
class Panel:
    """Draws in the data's units."""

    canvas: Canvas
    x: Axis
    y: Axis

    @property
    def top(self) -> float:
        return min(self.y.start, self.y.end)

    @property
    def bottom(self) -> float:
        return max(self.y.start, self.y.end)

    def level(self, y: float, pen: Pen) -> None:
        if self.y.holds(y):
            self.canvas.rule(self.x.start, self.y(y), self.x.end, self.y(y), pen)

    def upright(self, x: float, pen: Pen) -> None:
        if self.x.holds(x):
            self.canvas.rule(self.x(x), self.top, self.x(x), self.bottom, pen)

    def curve(self, xs: Sequence[float], ys: Sequence[float], pen: Pen) -> None:
        """A line with gaps wherever it is missing or off the axis."""
        for run in _runs([self.y.holds(y) for y in ys]):
            self.canvas.line(self._trace(xs[run], ys[run]), pen)

    def band(self, xs: Sequence[float], lows: Sequence[float], highs: Sequence[float], tone: str) -> None:
        for run in _runs([not math.isnan(low) for low in lows]):
            edges = self._trace(xs[run], lows[run]) + self._trace(xs[run], highs[run])[::-1]
            self.canvas.band(edges, tone, BAND_OPACITY)

    def whisker(self, x: float, low: float, high: float, pen: Pen) -> None:
        """An upright interval. An end that lies off the axis becomes an arrow."""
        self.canvas.rule(self.x(x), self.y(low), self.x(x), self.y(high), pen)
        if low < self.y.low:
            self.canvas.point(self.x(x), self.bottom - 3, Pen(pen.tone, "triangle-down"), 4.5)
        if high > self.y.high:
            self.canvas.point(self.x(x), self.top + 3, Pen(pen.tone, "triangle-up"), 4.5)

    def point(
        self, x: float, y: float, pen: Pen, across: float = 7, tip: Tip | None = None, opacity: float = 1.0
    ) -> None:
        if self.x.holds(x) and self.y.holds(y):
            left, top, reach = self.x(x), self.y(y), max(across / 2, 5)
            self.canvas.point(left, top, pen, across, opacity)
            if tip:
                self.canvas.tip(left - reach, top - reach, left + reach, top + reach, tip)

    def strips(self, xs: Sequence[float], tips: Sequence[Tip]) -> None:
        """Tooltips for a curve: each answers in the strip that is nearest its x."""
        for (left, right), tip in zip(cells(self.x, xs), tips, strict=True):
            self.canvas.tip(left, self.top, right, self.bottom, tip)

    def name_points(self, named: Sequence[tuple[str, float, float]], points: Sequence[Vertex]) -> None:
        """Write each name on whichever side of its point is clear. With no room, the tooltip has it."""
        taken = [(x - 4, y - 4, x + 4, y + 4) for x, y in self._trace(*zip(*points, strict=True))]
        for name, *place in named:
            x, y = self.x(place[0]), self.y(place[1])
            lines = wrap(name, 150, "key")
            width, height = max(text_width(line, "key") for line in lines), LINE * len(lines)
            beside = [(left, y - height / 2) for left in (x + 7, x - 7 - width)]
            above = [(left, y - 5 - height) for left in (x - width / 2, x, x - width)]
            for left, top in [*beside, *above, (x - width / 2, y + 5)]:
                right, bottom = left + width, top + height
                inside = (
                    self.x.start <= left and right <= self.x.end and self.top <= top and bottom <= self.bottom
                )
                if inside and not any(
                    left < c and a < right and top < d and b < bottom for a, b, c, d in taken
                ):
                    taken.append((left, top, right, bottom))
                    for index, line in enumerate(lines):
                        self.canvas.text(left, top + (index + 0.5) * LINE, line, style="key", live=True)
                    break

    def _trace(self, xs: Sequence[float], ys: Sequence[float]) -> list[Vertex]:
        return [(self.x(x), self.y(y)) for x, y in zip(xs, ys, strict=True)]


def cells(axis: Axis, values: Sequence[float]) -> list[Span]:
    """Share an axis's pixels among ascending values."""
    edges = [axis.start, *(axis((one + other) / 2) for one, other in pairwise(values)), axis.end]
    return list(pairwise(edges))


def panel(canvas: Canvas, x: Scale, y: Scale, height: float, grid: bool = True) -> Panel:
    """Add one plot below what is there."""
    return panels(canvas, [((), x)], y, height, grid=grid)[0]


def panels(
    canvas: Canvas,
    plots: Sequence[tuple[Sequence[tuple[str, str]], Scale]],
    y: Scale,
    height: float,
    *,
    grid: bool = True,
    narrowest: float = _NARROWEST,
    fill: bool = True,
) -> list[Panel]:
    """Add plots in rows. Each has headings, as (text, style), and its own horizontal scale.

    With `fill`, the rows are evened out and the plots stretch across the canvas.
    """
    canvas.paragraph(y.title, "body")
    ticks = y.axis(height, 0).ticks
    left = MARGIN + 8 + max((text_width(text, "key") for _, text in ticks), default=0)
    room = canvas.width - left - _RIGHT + _BETWEEN
    across = max(int(room // (narrowest + _BETWEEN)), 1)
    if fill:
        across = math.ceil(len(plots) / math.ceil(len(plots) / across))
    width = room / across - _BETWEEN
    titles = {x.title for _, x in plots}
    made = []
    for first in range(0, len(plots), across):
        row = plots[first : first + across]
        starts = [left + column * (width + _BETWEEN) for column in range(len(row))]
        top = canvas.bottom + 8 + _headings(canvas, [headings for headings, _ in row], starts, width)
        upright = y.axis(top, top + height) if y.falling else y.axis(top + height, top)
        for start, (_, x) in zip(starts, row, strict=True):
            made.append(Panel(canvas, x.axis(start, start + width), upright))
            upright_ticks(made[-1], grid, labelled=start == left)
            _level_ticks(made[-1])
        canvas.bottom = top + height + 21
    for title in sorted(titles - {""}):
        centre = (left + max(each.x.end for each in made)) / 2
        for text in wrap(title, 2 * (min(centre, canvas.width - centre) - MARGIN)):
            canvas.text(centre, canvas.bottom + LINE / 2, text, "center")
            canvas.bottom += LINE
    canvas.bottom += 5
    return made


def _headings(
    canvas: Canvas, row: Sequence[Sequence[tuple[str, str]]], starts: Sequence[float], width: float
) -> float:
    """Write each plot's headings so that they end on one line, and return their depth."""
    wrapped = [[(line, style) for text, style in each for line in wrap(text, width, style)] for each in row]
    depth = max(map(len, wrapped))
    for start, lines in zip(starts, wrapped, strict=True):
        for index, (text, style) in enumerate(lines, start=depth - len(lines)):
            canvas.text(start, canvas.bottom + 6 + (index + 0.5) * LINE, text, style=style, live=True)
    return depth * LINE + 4 * bool(depth)


def upright_ticks(plot: Panel, grid: bool, labelled: bool) -> None:
    """Draw the upright axis, as grid lines or as a line with ticks."""
    canvas, x, y = plot.canvas, plot.x, plot.y
    for value, text in y.ticks:
        canvas.rule(x.start - 4, y(value), x.end if grid else x.start, y(value), GRID if grid else AXIS)
        if labelled:
            canvas.text(x.start - 7, y(value), text, "right", "key", live=True)
    if not grid:
        canvas.rule(x.start, plot.top, x.start, plot.bottom, AXIS)


def _level_ticks(plot: Panel) -> None:
    canvas, x = plot.canvas, plot.x
    canvas.rule(x.start, plot.bottom, x.end, plot.bottom, AXIS)
    for value, text in x.ticks:
        canvas.rule(x(value), plot.bottom, x(value), plot.bottom + 4, AXIS)
        # A label at the very end stays out of the next plot's way.
        slack = text_width(text, "key") / 2 - (_BETWEEN / 2 - 2)
        centre = min(max(x(value), x.start + slack), x.end - slack)
        canvas.text(centre, plot.bottom + 12, text, "center", "key")


def _runs(present: Sequence[bool]) -> Iterator[slice]:
    start = 0
    for here, run in groupby(present):
        length = len(list(run))
        if here and length > 1:
            yield slice(start, start + length)
        start += length
