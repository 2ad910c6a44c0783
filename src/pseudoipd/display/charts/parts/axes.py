"""Axes: what range to show, where the ticks go, and where a value falls."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Self

from pseudoipd.display.charts.parts.lettering import text_width
from pseudoipd.display.numbers import number

Span = tuple[float, float]
Tick = tuple[float, str]
Ticks = list[Tick]

# An interval this many times wider than the typical one runs off the axis, rather than squash the rest.
_UNUSUALLY_WIDE = 5
_WIDEST_LOG = math.log(1e6)


@dataclass(frozen=True)
class Axis:
    """Maps `low` to the pixel `start` and `high` to `end`. Ratios are given as logarithms, as fitted."""

    low: float
    high: float
    start: float
    end: float
    ticks: Ticks

    @classmethod
    def over(
        cls,
        span: Span,
        start: float,
        end: float,
        *,
        log: bool = False,
        exact: bool = False,
        upright: bool = False,
        ticks: Sequence[Tick] = (),
    ) -> Self:
        """An axis that holds the span. Unless `exact`, its ends are rounded, and so seldom move."""
        low, high = span
        if log:
            low, high = (min(max(value, -_WIDEST_LOG), _WIDEST_LOG) for value in span)
        if high - low <= 1e-9 * max(abs(low), abs(high)):
            room = abs(low) / 10 or 1
            low, high = low - room, high + room
        if not exact:
            step = next(_steps((high - low) / 16))
            low, high = step * math.floor(low / step - 0.2), step * math.ceil(high / step + 0.2)
        scale = abs(end - start) / (high - low)
        candidates = _ratio_ticks(low, high) if log else _even_ticks(low, high)
        if ticks:
            candidates = (list(ticks[::stride]) for stride in count(1))
        return cls(
            low, high, start, end, next(each for each in candidates if _uncrowded(each, scale, upright))
        )

    def __call__(self, value: float) -> float:
        """The value's pixel, or the nearer end's if it lies outside."""
        if value <= self.low:
            return self.start
        if value >= self.high:
            return self.end
        return self.start + (self.end - self.start) * (value - self.low) / (self.high - self.low)

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def thinned(self) -> Ticks:
        """Every tick of a level axis, or every second or third if their labels would touch."""
        scale = (self.end - self.start) / (self.high - self.low)
        strides = (self.ticks[::stride] for stride in count(1))
        return next(ticks for ticks in strides if _uncrowded(ticks, scale, upright=False))


def hull(values: Iterable[float]) -> Span:
    """From the least finite value to the greatest."""
    finite = [value for value in values if math.isfinite(value)]
    return (min(finite), max(finite)) if finite else (0.0, 0.0)


def widened(span: Span, values: Iterable[float], reach: float, clip: bool = False) -> Span:
    """The span, grown to hold the values that lie within `reach` times its length.

    Those further out are ignored or, with `clip`, take it as far as it may go.
    """
    room = reach * (span[1] - span[0]) or math.inf
    low, high = span[0] - room, span[1] + room
    if clip:
        values = (min(max(value, low), high) for value in values)
    return hull([*span, *(value for value in values if low <= value <= high)])


def readable_span(
    intervals: Sequence[Span], pooled: Iterable[float] = (), needed: Sequence[float] = ()
) -> Span:
    """Holds no effect, every ordinary interval, and what else comes cheaply; pooled ends may cost more.

    A pooled estimate is `needed`. If it lies beyond the rest, so is the nearest trial that drew it there.
    """
    widths = sorted(high - low for low, high in intervals if 0 < high - low < math.inf)

    def holding(limit: float) -> Span:
        return hull([0.0, *(end for ends in intervals if ends[1] - ends[0] <= limit for end in ends)])

    # Ordinary is not much wider than the typical interval, or no wider than those together.
    limit = _UNUSUALLY_WIDE * widths[(len(widths) - 1) // 2] if widths else 0
    low, high = holding(limit)
    span = holding(max(limit, high - low))
    for value in [value for value in needed if math.isfinite(value) and not span[0] <= value <= span[1]]:
        beyond = (middle for ends in intervals if (middle := sum(ends) / 2) / value >= 1)
        span = hull([*span, value, min(beyond, key=abs, default=value)])
    rest = [value for low, high in intervals for value in (low, high, (low + high) / 2)]
    low, high = widened(widened(span, pooled, 3), rest, 0.75)
    # Both sides of no effect stay in view.
    return min(low, -0.06 * high), max(high, -0.06 * low)


def _steps(least: float) -> Iterator[float]:
    """1, 2, 5, 10, 20 and so on, at whichever power of ten comes first after `least`."""
    exponent = math.floor(math.log10(least))
    while True:
        yield from (step for digit in (1, 2, 5) if (step := digit * 10.0**exponent) >= least)
        exponent += 1


def _even_ticks(low: float, high: float) -> Iterator[Ticks]:
    for step in _steps((high - low) / 10):
        digits = max(0, -math.floor(math.log10(step) + 1e-9))
        multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        yield [
            (step * multiple, number(step * multiple, digits) if multiple else "0") for multiple in multiples
        ]


def _ratio_ticks(low: float, high: float) -> Iterator[Ticks]:
    if high - low < math.log(2.5):
        for ticks in _even_ticks(math.exp(low), math.exp(high)):
            yield [(math.log(ratio), text) for ratio, text in ticks]
    for digits, stride in (
        ((1, 1.5, 2, 3, 5, 7), 1),
        ((1, 2, 5), 1),
        ((1, 3), 1),
        *(((1,), n) for n in (1, 2, 3, 7)),
    ):
        powers = [power for power in range(-6, 7) if power % stride == 0]
        ratios = [(digit * 10.0**power, power) for power in powers for digit in digits]
        yield [
            (math.log(ratio), f"{ratio:,.{max(1 - power, 1)}f}".rstrip("0").rstrip("."))
            for ratio, power in ratios
            if low <= math.log(ratio) <= high
        ]


def _uncrowded(ticks: Ticks, scale: float, upright: bool) -> bool:
    widest = max((text_width(text, "key") for _, text in ticks), default=0)
    # A long label at the end of an axis is moved inwards, by up to half its width.
    needed = 22 if upright else max(widest + 10, 1.5 * widest - 6, 27)
    return all((after - before) * scale >= needed for (before, _), (after, _) in pairwise(ticks))
