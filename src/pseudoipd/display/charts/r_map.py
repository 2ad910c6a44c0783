"""The headline result over the treated arms' correlation and the control arms'."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pseudoipd.display.charts.figure import Look
from pseudoipd.display.charts.parts import Layer, Panel, Pen, Plot, Scale
from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import number

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

_NOW = Pen("ink", "diamond")
_INCLUDES_NULL = Pen("ink", "circle", hollow=True)
_ROW_HEIGHT = 26
_CORNER = 0.33  # of a cell from its middle, which leaves its number clear


def r_map(analysis: "Analysis", look: Look) -> Plot | None:
    frame = analysis.sensitivity.r_map
    if frame is None:
        return None
    words = Wording(analysis, look)
    names = ("r_control", "r_treatment", "estimate", "ci_low", "ci_high")
    controls, treated, estimates, lows, highs = (frame[name].tolist() for name in names)
    grid = sorted(set(controls))
    xs, ys = ([grid.index(r) for r in values] for values in (controls, treated))
    tips = [
        words.tip(f"r = {number(treated_r, 2)} treated, {number(control_r, 2)} control", *result)
        for control_r, treated_r, *result in zip(controls, treated, estimates, lows, highs, strict=True)
    ]
    texts = list(map(words.format.number, estimates))
    layers = [Layer("heat", Pen(), xs, ys, name=words.effect, values=estimates, texts=texts, tips=tips)]
    doubtful = [cell for cell, (low, high) in enumerate(zip(lows, highs, strict=True)) if low <= 0 <= high]
    statistics = []
    if 0 < len(doubtful) < sum(not math.isnan(low) for low in lows):
        across, upright = ([places[cell] + _CORNER for cell in doubtful] for places in (xs, ys))
        name = f"{words.ci} includes {words.null}"
        layers.append(Layer("point", _INCLUDES_NULL, across, upright, name=name, sizes=[4] * len(doubtful)))
    else:
        statistics.append(
            f"The {words.ci} {'includes' if doubtful else 'excludes'} {words.null} in every cell."
        )
    categories = [number(r, 2) for r in grid]
    panel = Panel(
        Scale("r_control", "r in the control arms", categories=categories),
        Scale("r_treatment", "r in the treated arms", categories=categories),
        layers + _current(analysis, grid),
        _ROW_HEIGHT * len(grid),
        grid=False,
    )
    return Plot([panel], statistics)


def _current(analysis: "Analysis", grid: Sequence[float]) -> list[Layer]:
    """Mark the nearest cell, if the analysis gives each role's unknown arms one r."""
    r, unknown = analysis.summaries.r[0], analysis.sensitivity.question.unknown
    roles = [r[unknown[:, arm], arm] for arm in (0, 1)]
    low, high = 1.5 * grid[0] - grid[1] / 2, 1.5 * grid[-1] - grid[-2] / 2
    if any(len(values) == 0 or np.ptp(values) > 1e-9 or not low <= values[0] <= high for values in roles):
        return []
    column, row = (int(np.abs(values[0] - grid).argmin()) for values in roles)
    name = f"Nearest this analysis: {number(roles[1][0], 2)} treated, {number(roles[0][0], 2)} control"
    return [Layer("point", _NOW, [column - _CORNER], [row + _CORNER], name=name, sizes=[8])]
