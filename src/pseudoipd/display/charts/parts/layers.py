"""Drawing each kind of layer inside a panel's two axes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from pseudoipd.display.charts.parts.axes import Axis, Span, hull
from pseudoipd.display.charts.parts.canvas import MARGIN, Canvas, Hover, Pen, Vertex
from pseudoipd.display.charts.parts.lettering import LINE, text_width, wrap
from pseudoipd.display.charts.parts.plot import Layer

_BAR = 0.38  # half a bar's thickness, in categories
# The darkest cell still carries text in the ordinary ink.
_LIGHTEST, _DARKEST = 0.06, 0.5
_SWATCHES, _SWATCH = 8, 14


@dataclass(frozen=True)
class Frame:
    """A panel's place on the canvas. Draws in the data's units."""

    canvas: Canvas
    x: Axis
    y: Axis

    @property
    def top(self) -> float:
        return min(self.y.start, self.y.end)

    @property
    def bottom(self) -> float:
        return max(self.y.start, self.y.end)

    def draw(self, layers: Sequence[Layer]) -> None:
        painters = {
            "point": self._points, "line": self._line, "area": self._area, "rule": self._rules,
            "rect": self._rects, "heat": self._heat, "text": self._texts,
        }  # fmt: skip
        for layer in layers:
            painters[layer.mark](layer)
        points = [layer for layer in layers if layer.mark == "point"]
        if any(layer.texts for layer in points):
            self._name_points(points)

    def _points(self, layer: Layer) -> None:
        for index, (x, y) in enumerate(zip(layer.x, layer.y, strict=True)):
            if self.x.holds(x) and self.y.holds(y):
                across = layer.sizes[index] if layer.sizes else 7
                left, top, reach = self.x(x), self.y(y), max(across / 2, 5)
                self.canvas.point(left, top, layer.pen, across)
                self._hover(layer, index, (left - reach, left + reach), (top - reach, top + reach))

    def _line(self, layer: Layer) -> None:
        """With gaps wherever it is missing or off the axis. Each tooltip answers in the strip nearest its x."""
        for run in _runs([self.y.holds(y) for y in layer.y]):
            self.canvas.line(self._trace(layer.x[run], layer.y[run]), layer.pen)
        if layer.tips:
            edges = [
                self.x.start,
                *(self.x((one + other) / 2) for one, other in pairwise(layer.x)),
                self.x.end,
            ]
            for index, strip in enumerate(pairwise(edges)):
                self._hover(layer, index, strip, (self.top, self.bottom))

    def _area(self, layer: Layer) -> None:
        xs, ys = layer.x2 or layer.x, layer.y2 or layer.y
        for run in _runs([not math.isnan(x + y) for x, y in zip(xs, ys, strict=True)]):
            edges = self._trace(layer.x[run], layer.y[run]) + self._trace(xs[run], ys[run])[::-1]
            self.canvas.patch(edges, layer.pen)

    def _rules(self, layer: Layer) -> None:
        """An upright interval's end that lies off the axis becomes an arrow."""
        for index in range(len(layer)):
            across = _extent(self.x, layer.x, layer.x2, index)
            upright = _extent(self.y, layer.y, layer.y2, index)
            if not (across and upright):
                continue
            self.canvas.rule(across[0], upright[0], across[1], upright[1], layer.pen)
            self._hover(layer, index, (across[0] - 4, across[1] + 4), upright)
            if layer.y2 and layer.y[index] < self.y.low:
                self.canvas.point(across[0], self.bottom - 3, Pen(layer.pen.tone, "triangle-down"), 4)
            if layer.y2 and layer.y2[index] > self.y.high:
                self.canvas.point(across[0], self.top + 3, Pen(layer.pen.tone, "triangle-up"), 4)

    def _rects(self, layer: Layer) -> None:
        for index in range(len(layer)):
            across = _extent(self.x, layer.x, layer.x2, index, _BAR)
            upright = _extent(self.y, layer.y, layer.y2, index, _BAR)
            if across and upright:
                self.canvas.box(across[0], upright[0], across[1], upright[1], layer.pen)
                self._hover(layer, index, across, upright)
                if layer.texts:
                    self.canvas.text(sum(across) / 2, sum(upright) / 2, layer.texts[index], "center", "sign")

    def _heat(self, layer: Layer) -> None:
        span = hull(layer.values)
        numbered = max(text_width(text, "key") for text in layer.texts) + 3 <= self.x(0.5) - self.x(-0.5)
        for index, (x, y, value) in enumerate(zip(layer.x, layer.y, layer.values, strict=True)):
            left, right, bottom, top = self.x(x - 0.5), self.x(x + 0.5), self.y(y - 0.5), self.y(y + 0.5)
            self._hover(layer, index, (left, right), (top, bottom))
            if not math.isnan(value):
                self.canvas.box(left + 0.5, top + 0.5, right - 0.5, bottom - 0.5, _shade(value, span))
            if numbered:
                self.canvas.text(self.x(x), self.y(y), layer.texts[index], "center", "key")

    def _texts(self, layer: Layer) -> None:
        for x, y, text in zip(layer.x, layer.y, layer.texts, strict=True):
            left, middle = self.x(x) + layer.nudge[0], self.y(y) + layer.nudge[1]
            room = {"left": self.canvas.width - MARGIN - left, "right": left - MARGIN}
            lines = wrap(text, room.get(layer.align, self.canvas.width / 2), "key")
            for index, line in enumerate(lines):
                self.canvas.text(
                    left, middle + LINE * (index - (len(lines) - 1) / 2), line, layer.align, "key"
                )

    def _name_points(self, layers: Sequence[Layer]) -> None:
        """Write each name on whichever side of its point is clear. With no room, the tooltip has it."""
        places = [place for layer in layers for place in self._trace(layer.x, layer.y)]
        names = [name for layer in layers for name in layer.texts or [""] * len(layer)]
        taken = [(x - 4, y - 4, x + 4, y + 4) for x, y in places]
        for name, (x, y) in zip(names, places, strict=True):
            if not name:
                continue
            lines = wrap(name, 150, "key")
            width, height = max(text_width(line, "key") for line in lines), LINE * len(lines)
            beside = [(left, y - height / 2) for left in (x + 8, x - 8 - width)]
            above = [(left, y - 6 - height) for left in (x - width / 2, x, x - width)]
            for left, top in [*beside, *above, (x - width / 2, y + 6)]:
                right, bottom = left + width, top + height
                inside = (
                    self.x.start <= left and right <= self.x.end and self.top <= top <= self.bottom - height
                )
                if inside and not any(
                    left < c and a < right and top < d and b < bottom for a, b, c, d in taken
                ):
                    taken.append((left, top, right, bottom))
                    for index, line in enumerate(lines):
                        self.canvas.text(left, top + (index + 0.5) * LINE, line, style="key")
                    break

    def _hover(self, layer: Layer, index: int, across: Span, upright: Span) -> None:
        if layer.tips:
            self.canvas.hovers.append(
                Hover(across[0], min(upright), across[1], max(upright), layer.tips[index])
            )

    def _trace(self, xs: Sequence[float], ys: Sequence[float]) -> list[Vertex]:
        return [(self.x(x), self.y(y)) for x, y in zip(xs, ys, strict=True)]


def heat_key(canvas: Canvas, layer: Layer) -> None:
    """Add the shades from the least value to the greatest."""
    least, most = span = hull(layer.values)
    texts = dict(zip(layer.values, layer.texts, strict=True))
    canvas.paragraph(layer.name, "key")
    y, left = canvas.bottom + 8, MARGIN + text_width(texts.get(least, ""), "key") + 5
    canvas.text(MARGIN, y, texts.get(least, ""), style="key")
    for step in range(_SWATCHES):
        value = least + (most - least) * step / (_SWATCHES - 1)
        canvas.box(left, y - 5, left + _SWATCH, y + 5, _shade(value, span))
        left += _SWATCH
    canvas.text(left + 5, y, texts.get(most, ""), style="key")
    canvas.bottom += 17


def _shade(value: float, span: Span) -> Pen:
    """Darker for a larger value; blue below zero and red above. Trifling differences stay trifling."""
    nearest, farthest = max(span[0], -span[1], 0), max(-span[0], span[1])
    share = (abs(value) - nearest) / (max(farthest - nearest, 0.1 * farthest) or 1)
    return Pen("blue" if value < 0 else "red", opacity=round(_LIGHTEST + (_DARKEST - _LIGHTEST) * share, 3))


def _extent(
    axis: Axis, starts: Sequence[float], ends: Sequence[float], index: int, reach: float = 0
) -> Span | None:
    """A datum's pixels along one axis: all of them if it has no value there, and none if it lies outside."""
    if not starts:
        return axis.start, axis.end
    start = starts[index]
    if ends:
        return None if math.isnan(start + ends[index]) else (axis(start), axis(ends[index]))
    return (axis(start - reach), axis(start + reach)) if axis.holds(start) else None


def _runs(present: Sequence[bool]) -> Iterator[slice]:
    start = 0
    for here, run in groupby(present):
        length = len(list(run))
        if here and length > 1:
            yield slice(start, start + length)
        start += length
