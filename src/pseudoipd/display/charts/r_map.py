"""The headline result over the treated arms' correlation and the control arms'."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pseudoipd.display.charts.axes import hull
from pseudoipd.display.charts.canvas import MARGIN, Canvas, Pen
from pseudoipd.display.charts.figure import Sheet
from pseudoipd.display.charts.lettering import text_width
from pseudoipd.display.charts.panels import Panel, Scale, cells, panel
from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import Format, number

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

_NOW = Pen("ink", "square", None, hollow=True)
_INCLUDES_ZERO = Pen("ink", "circle", None, hollow=True)
# The darkest cell still carries text in the ordinary ink.
_LIGHTEST, _DARKEST = 0.06, 0.5
_ROW_HEIGHT = 26
_SWATCHES, _SWATCH = 8, 14


@dataclass(frozen=True)
class _Shading:
    """Darker for a larger effect; blue below zero and red above."""

    least: float
    most: float
    format: Format

    def __call__(self, estimate: float) -> tuple[str, float]:
        nearest, farthest = max(self.least, -self.most, 0), max(-self.least, self.most)
        # Differences too small to print are not stretched over the whole range of shades.
        share = (abs(estimate) - nearest) / max(farthest - nearest, 5 * 10.0**-self.format.digits)
        return "blue" if estimate < 0 else "red", _LIGHTEST + (_DARKEST - _LIGHTEST) * share

    def key(self, canvas: Canvas) -> None:
        least, most = self.format.number(self.least), self.format.number(self.most)
        y, left = canvas.bottom + 8, MARGIN + text_width(least, "key") + 5
        canvas.text(MARGIN, y, least, style="key")
        for estimate in np.linspace(self.least, self.most, _SWATCHES).tolist():
            canvas.box(left, y - 5, left + _SWATCH, y + 5, *self(estimate))
            left += _SWATCH
        canvas.text(left + 5, y, most, style="key")
        canvas.bottom += 17


def r_map(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    frame = analysis.sensitivity.r_map
    if frame is None:
        return []
    words = Wording(analysis)
    names = ("r_control", "r_treatment", "estimate", "ci_low", "ci_high")
    results = list(zip(*(frame[name].tolist() for name in names), strict=True))
    grid = sorted({result[0] for result in results})
    span = (1.5 * grid[0] - grid[1] / 2, 1.5 * grid[-1] - grid[-2] / 2)
    ticks = [(r, number(r, 2)) for r in grid]
    canvas = Canvas(sheet.width)
    plot = panel(
        canvas,
        Scale("r in the control arms", span, exact=True, ticks=ticks),
        Scale("r in the treated arms", span, exact=True, ticks=ticks),
        _ROW_HEIGHT * len(grid),
        grid=False,
    )
    columns = dict(zip(grid, cells(plot.x, grid), strict=True))
    rows = dict(zip(grid, cells(plot.y, grid), strict=True))
    shading = _Shading(*hull(result[2] for result in results), words.format)
    texts = [words.format.number(result[2]) for result in results]
    narrowest = min(right - left for left, right in columns.values())
    numbered = max(text_width(text, "key") for text in texts) + 3 <= narrowest
    doubtful = {low <= 0 <= high for *_, low, high in results if not math.isnan(low)}
    for (control, treated, estimate, low, high), text in zip(results, texts, strict=True):
        (left, right), (bottom, top) = columns[control], rows[treated]
        title = f"r = {number(treated, 2)} treated, {number(control, 2)} control"
        canvas.tip(left, top, right, bottom, words.tip(title, estimate, low, high))
        if not math.isnan(estimate):
            canvas.box(left + 0.5, top + 0.5, right - 0.5, bottom - 0.5, *shading(estimate))
        if numbered:
            canvas.text((left + right) / 2, (top + bottom) / 2 + 1, text, "center", "key")
        if len(doubtful) > 1 and low <= 0 <= high:
            canvas.point(right - 5, top + 5, _INCLUDES_ZERO, 4)

    canvas.paragraph(words.effect, "key")
    shading.key(canvas)
    key = [(f"{words.ci} includes zero", _INCLUDES_ZERO)] * (len(doubtful) > 1)
    canvas.legend(key + _outline_current(analysis, plot, grid))
    if len(doubtful) == 1:
        canvas.paragraph(
            f"The {words.ci} {'includes' if any(doubtful) else 'excludes'} zero in every cell.", "key"
        )
    return [canvas]


def _outline_current(analysis: "Analysis", plot: Panel, grid: Sequence[float]) -> list[tuple[str, Pen]]:
    """Outline the nearest cell, if the analysis gives each role's unknown arms one r; return its entry."""
    r, unknown = analysis.summaries.r[0], analysis.sensitivity.question.unknown
    roles = [r[unknown[:, arm], arm] for arm in (0, 1)]
    if any(len(values) == 0 or np.ptp(values) > 1e-9 or not plot.x.holds(values[0]) for values in roles):
        return []
    column, row = (int(np.abs(values[0] - grid).argmin()) for values in roles)
    (left, right), (bottom, top) = cells(plot.x, grid)[column], cells(plot.y, grid)[row]
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    plot.canvas.line([*corners, *corners[:2]], Pen(_NOW.tone, width=2))
    return [
        (f"Nearest this analysis: {number(roles[1][0], 2)} treated, {number(roles[0][0], 2)} control", _NOW)
    ]
