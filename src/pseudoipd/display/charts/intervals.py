"""An estimate and its interval, drawn along a horizontal axis."""

import math
from typing import Literal, NamedTuple

from pseudoipd.display.charts.axes import Axis
from pseudoipd.display.charts.canvas import Canvas, Pen

_DIAMOND_HEIGHT = 6
_DASH = "M-1,0L1,0"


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
    left, right = axis(low), axis(high)
    whole = axis.holds(low) and axis.holds(high)
    if form == "diamond" and whole:
        x = axis(estimate)
        left, right = min(left, x - 1.5), max(right, x + 1.5)
        canvas.shape([(left, y), (x, y - _DIAMOND_HEIGHT), (right, y), (x, y + _DIAMOND_HEIGHT)], pen.tone)
        return
    canvas.rule(left, y, right, y, pen)
    for end, x, arrow, inward in ((low, left, "triangle-left", 3), (high, right, "triangle-right", -3)):
        if end < axis.low if inward > 0 else end > axis.high:
            canvas.point(x + inward, y, Pen(pen.tone, arrow), 5.5)
        elif form == "bar" and axis.holds(end):
            canvas.rule(x, y - 4, x, y + 4, Pen(pen.tone, None))
    if form != "bar" and axis.holds(estimate):
        marker = Pen(pen.tone, "diamond") if form == "diamond" else pen
        canvas.point(axis(estimate), y, marker, 11 if form == "diamond" else across)
        if form == "point" and 1 <= right - left < across + 2:  # the marker would hide the interval
            canvas.point((left + right) / 2, y, Pen(pen.tone if pen.hollow else "paper", _DASH), right - left)
