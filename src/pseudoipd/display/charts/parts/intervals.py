"""An estimate and its interval, drawn along a horizontal axis."""

import math
from typing import Literal, NamedTuple

from pseudoipd.display.charts.parts.axes import Axis
from pseudoipd.display.charts.parts.canvas import Canvas, Pen

_DIAMOND_HEIGHT = 5.5


class Interval(NamedTuple):
    """A "point" has whiskers, a "diamond" is a pooled effect, and a "bar" is a prediction interval."""

    estimate: float
    low: float
    high: float
    pen: Pen
    form: Literal["point", "diamond", "bar"] = "point"
    across: float = 7


def draw_interval(canvas: Canvas, axis: Axis, y: float, interval: Interval) -> None:
    """An end that lies off the axis becomes an arrow. An estimate that does is not drawn at the edge."""
    estimate, low, high, pen, form, across = interval
    if math.isnan(estimate) or math.isnan(low) or math.isnan(high):
        return
    left, x, right = axis(low), axis(estimate), axis(high)
    if form == "diamond" and axis.holds(low) and axis.holds(high):
        left, right = min(left, x - 1.5), max(right, x + 1.5)
        canvas.polygon([(left, y), (x, y - _DIAMOND_HEIGHT), (right, y), (x, y + _DIAMOND_HEIGHT)], pen)
        return
    canvas.rule(left, y, right, y, pen)
    if low < axis.low:
        canvas.point(left + 3, y, Pen(pen.tone, "triangle-left"), 5)
    if high > axis.high:
        canvas.point(right - 3, y, Pen(pen.tone, "triangle-right"), 5)
    if form == "bar":
        for end in filter(axis.holds, (low, high)):
            canvas.rule(axis(end), y - 4, axis(end), y + 4, Pen(pen.tone))
    elif form == "diamond" and axis.holds(estimate):
        canvas.point(x, y, pen._replace(shape="diamond"), 9)
    elif axis.holds(estimate):
        canvas.point(x, y, pen, across)
        if 1 <= right - left < across + 2:  # the marker would hide the interval
            canvas.rule(left, y, right, y, Pen(pen.tone if pen.hollow else "paper"))
