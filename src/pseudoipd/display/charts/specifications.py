"""The specification curve: every analysis in order of its estimate, over the choices that made it."""

import math
from typing import TYPE_CHECKING

from pseudoipd.display.charts.axes import Axis, readable_span
from pseudoipd.display.charts.canvas import GRID, MARGIN, NO_EFFECT, Canvas, Pen
from pseudoipd.display.charts.figure import Sheet
from pseudoipd.display.charts.lettering import LINE, text_width
from pseudoipd.display.charts.panels import Panel, upright_ticks
from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import number
from pseudoipd.settings import LABELS, label

if TYPE_CHECKING:
    import pandas as pd

    from pseudoipd.review import Analysis

_CHOSEN = Pen("red", "diamond", width=1.8)
_CLEAR = Pen("accent", "circle", width=1.0)
_DOUBTFUL = Pen("muted", "circle", width=1.0, hollow=True)
_DOT = Pen("ink", "square", None)
_HEIGHT = 170
_OWN_R = "As in this analysis"


def specifications(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    frame = analysis.sensitivity.specifications
    if frame is None or len(frame) < 2:
        return []
    words, choices = Wording(analysis), _choices(frame)
    results = list(
        zip(*(frame[name].tolist() for name in ("estimate", "ci_low", "ci_high", "chosen")), strict=True)
    )
    options = {group: _in_order(made) for group, made in choices.items()}
    options = {group: names for group, names in options.items() if len(names) > 1}

    canvas = Canvas(sheet.width)
    canvas.paragraph(words.axis, "body")
    top = canvas.bottom + 8
    upright = Axis.over(readable_span([(low, high) for _, low, high, _ in results]), top + _HEIGHT, top)
    names = [
        *options,
        *(name for each in options.values() for name in each),
        *(text for _, text in upright.ticks),
    ]
    left = MARGIN + 14 + max(text_width(name) for name in names)
    plot = Panel(canvas, Axis(-0.5, len(results) - 0.5, left, sheet.width - MARGIN, []), upright)
    upright_ticks(plot, grid=True, labelled=True)
    plot.level(0, NO_EFFECT)

    y, levels = plot.bottom + 6, {}
    for group, members in options.items():
        y += LINE + 3
        canvas.text(MARGIN, y, group, style="strong")
        for name in members:
            y = levels[group, name] = y + LINE
            canvas.text(MARGIN + 6, y, name, style="key")
            canvas.rule(left, y, plot.x.end, y, GRID)
    bottom = canvas.bottom = y + LINE

    step = (plot.x.end - left) / len(results)
    across = min(max(step - 3, 2.5), 6.5)
    for place, (estimate, low, high, chosen) in enumerate(results):
        x, pen = plot.x(place), _CHOSEN if chosen else _DOUBTFUL if low <= 0 <= high else _CLEAR
        made = {group: choices[group][place] for group in choices if choices[group][place]}
        if chosen:
            canvas.box(x - min(step, 18) / 2, top, x + min(step, 18) / 2, bottom - 5, "red", 0.12)
        plot.whisker(place, low, high, pen)
        plot.point(place, estimate, pen, across + 4 * chosen)
        for choice in made.items():
            if choice in levels:
                canvas.point(x, levels[choice], _CHOSEN if chosen else _DOT, min(across, 4.5) + 3 * chosen)
        tip = words.tip("This analysis" if chosen else f"Analysis {place + 1}", estimate, low, high)
        canvas.tip(x - step / 2, top, x + step / 2, bottom, tip | made)
    doubtful = sum(low <= 0 <= high for _, low, high, _ in results)
    canvas.legend(
        [
            ("This analysis", _CHOSEN),
            (f"{words.ci} excludes zero ({len(results) - doubtful} of {len(results)})", _CLEAR),
            (f"{words.ci} includes zero ({doubtful})", _DOUBTFUL),
        ]
    )
    return [canvas]


def _choices(frame: "pd.DataFrame") -> dict[str, list[str]]:
    """Each analysis's choices in words; empty where a choice does not arise."""

    def named(field: str, column: str) -> list[str]:
        return [label(field, value) if isinstance(value, str) else "" for value in frame[column].tolist()]

    return {
        "Estimator": ["One-stage" if name == "one_stage" else name for name in named("effect", "analysis")],
        "Study effect": named("study", "study"),
        "Residual variance": named("variance", "variance"),
        "Correlation": [_OWN_R if math.isnan(r) else f"r = {number(r, 2)}" for r in frame.r.tolist()],
    }


def _in_order(made: list[str]) -> list[str]:
    """The settings' own order, which does not change as the estimates do."""
    known = [
        "One-stage",
        _OWN_R,
        *(name for field in ("effect", "study", "variance") for name in LABELS[field].values()),
    ]
    return [name for name in dict.fromkeys([*known, *sorted(made)]) if name and name in made]
