"""The result as an assumption varies: the correlation, or the ratio of the two visits' SDs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import pandas as pd

from pseudoipd.display.charts.axes import hull, widened
from pseudoipd.display.charts.canvas import NO_EFFECT, PINNED, Canvas, Pen
from pseudoipd.display.charts.figure import Sheet, comparable
from pseudoipd.display.charts.panels import BAND_OPACITY, Panel, Scale, cells, panel, panels
from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import number
from pseudoipd.sensitivity.tipping import thresholds
from pseudoipd.settings import label

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

_HEADLINE = Pen("accent", None, width=2.2)
_OTHER = Pen("muted", None, width=1.6)
_NOW = Pen("red", "circle", width=1.5)
_AS_ANALYSED = Pen("red", None, "dash-dot", 1.2)
_IMPORTANT = Pen("green", None, "dotted", 1.4)
_IMPOSSIBLE = Pen("muted", "M-1,-1L1,1M-1,1L1,-1", None)


class Result(NamedTuple):
    """What the analysis on screen gives for one curve."""

    name: str
    estimate: float
    low: float
    high: float
    chosen: bool


@dataclass(frozen=True)
class Curve:
    """Estimates and their intervals along one variable."""

    x: list[float]
    estimate: list[float]
    low: list[float]
    high: list[float]

    @classmethod
    def of(cls, frame: pd.DataFrame, x: str) -> Self:
        return cls(*(frame[column].tolist() for column in (x, "estimate", "ci_low", "ci_high")))

    @classmethod
    def by(cls, frame: pd.DataFrame | None, x: str, group: str) -> dict[str, Self]:
        """A curve for each value of `group`. Lists are split here since pandas' groupby would slow a drag."""
        if frame is None:
            return {}
        whole = cls.of(frame, x)
        rows: dict[str, list[int]] = {}
        for row, key in enumerate(frame[group].tolist()):
            rows.setdefault(key, []).append(row)
        return {
            key: cls(*([values[row] for row in own] for values in vars(whole).values()))
            for key, own in rows.items()
        }

    def draw(self, plot: Panel, pen: Pen) -> None:
        plot.band(self.x, self.low, self.high, pen.tone)
        plot.curve(self.x, self.estimate, pen)

    def tips(self, name: str, words: Wording) -> list[dict[str, str]]:
        members = zip(self.x, self.estimate, self.low, self.high, strict=True)
        return [words.tip(f"{name} {number(x)}", *result) for x, *result in members]


def curve(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    """The paper's Figure 2, as a curve over r for each estimator."""
    curves = Curve.by(analysis.sensitivity.curve, "r", "analysis")
    results = {
        key: Result(fit.name, fit.estimate, *fit.ci, key == analysis.primary_key)
        for key, fit in (analysis.estimators if curves else {}).items()
        if key in curves
    }
    pinned = comparable(analysis, sheet.pinned)
    earlier = {key: fit.estimate for key in results if pinned and (fit := pinned.fit(key))}
    return _over_r(analysis, sheet, curves, results, earlier)


def structures(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    """The same for the one-stage model under each residual structure."""
    curves = Curve.by(analysis.sensitivity.structures, "r", "variance")
    fits = analysis.residual_structures if curves else None
    if fits is None:
        return []
    columns = (fits[column].tolist() for column in ("variance", "estimate", "ci_low", "ci_high", "chosen"))
    results = {
        key: Result(f"Residual variance: {label('variance', key).lower()}", *rest)
        for key, *rest in zip(*columns, strict=True)
        if key in curves
    }
    return _over_r(analysis, sheet, curves, results, {})


def sd_ratios(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    """The headline over the assumed SD ratio. Ratios that some arm's own numbers rule out are crossed."""
    frame = analysis.sensitivity.sd_ratios
    if frame is None:
        return []
    words, fit, now = Wording(analysis), analysis.primary, analysis.settings.sd_ratio
    line, impossible = Curve.of(frame, "sd_ratio"), frame.impossible.tolist()
    canvas = Canvas(sheet.width)
    plot = panel(
        canvas,
        Scale("Follow-up SD ÷ baseline SD, where one was assumed", hull([*line.x, now]), exact=True),
        _effect_scale(analysis, words, [line], fit.ci),
        200,
    )
    legend = _references(analysis, [plot])
    line.draw(plot, _HEADLINE)
    tips = line.tips("SD ratio", words)
    for row, (left, right) in enumerate(cells(plot.x, line.x)):
        if impossible[row]:
            canvas.box(left, plot.top, right, plot.bottom, "grid", 0.6)
            canvas.point((left + right) / 2, plot.bottom - 7, _IMPOSSIBLE, min(right - left - 1.5, 5))
            tips[row] = {"title": tips[row]["title"], "Impossible for": impossible[row]}
    plot.strips(line.x, tips)
    _mark(plot, now, Result("", fit.estimate, *fit.ci, True))
    legend = [_band_entry(words), (f"This analysis, ratio {number(now)}", _NOW), *legend]
    if any(impossible):
        legend.append(("Impossible for some arm", Pen("muted", _IMPOSSIBLE.shape, None, shade=0.14)))
    canvas.legend(legend)
    if any(impossible):
        low, high = hull(ratio for ratio, arms in zip(line.x, impossible, strict=True) if not arms)
        possible = (
            f"Of the ratios tried, {number(low)} to {number(high)}" if high else "None of the ratios tried"
        )
        canvas.paragraph(f"{possible} can give every reported SD of the change.")
    return [canvas]


def _over_r(
    analysis: "Analysis",
    sheet: Sheet,
    curves: Mapping[str, Curve],
    results: Mapping[str, Result],
    pinned: Mapping[str, float],
) -> list[Canvas]:
    if not results:
        return []
    words, sensitivity = Wording(analysis), analysis.sensitivity
    now = sensitivity.current_r
    where = "every arm, replacing those reported" if sensitivity.overrides else "the arms that report none"
    swept = [r for key in results for r in curves[key].x]
    across = Scale(
        f"Baseline to follow-up correlation, r, in {where}", hull([*swept, now or swept[0]]), exact=True
    )
    headings = [
        [
            (result.name, "accent" if result.chosen else "strong"),
            (words.format.estimate(result.estimate, (result.low, result.high)), "key"),
        ]
        for result in results.values()
    ]
    shown = [value for each in results.values() for value in (each.estimate, each.low, each.high)]
    upright = _effect_scale(analysis, words, (curves[key] for key in results), [*shown, *pinned.values()])
    canvas = Canvas(sheet.width)
    plots = panels(canvas, [(heading, across) for heading in headings], upright, 180)
    references = _references(analysis, plots)
    for plot, (key, result) in zip(plots, results.items(), strict=True):
        curves[key].draw(plot, _HEADLINE if result.chosen else _OTHER)
        plot.strips(curves[key].x, curves[key].tips("r =", words))
        plot.level(pinned.get(key, math.nan), PINNED)
        _mark(plot, now, result)
    current = ("This analysis, with each arm's own r", _AS_ANALYSED)
    if now is not None:
        current = (f"This analysis, r = {number(now, 2)}", _NOW)
    earlier = [("Pinned estimate", Pen(PINNED.tone, None, PINNED.dash))] if pinned else []
    canvas.legend([_band_entry(words), current, *earlier, *references])
    return [canvas]


def _effect_scale(
    analysis: "Analysis", words: Wording, curves: Iterable[Curve], shown: Iterable[float]
) -> Scale:
    """Holds the values shown and the bands, unless one explodes; no effect only if it is near."""
    lines = list(curves)
    span = hull([*shown, *(estimate for line in lines for estimate in line.estimate)])
    span = widened(span, [end for line in lines for end in (*line.low, *line.high)], 1, clip=True)
    return Scale(words.axis, widened(span, thresholds(analysis.sensitivity.question), 0.6))


def _references(analysis: "Analysis", plots: Sequence[Panel]) -> list[tuple[str, Pen]]:
    """Draw no effect and the important difference; return their entries for the key."""
    named = zip(
        thresholds(analysis.sensitivity.question),
        [("No effect", NO_EFFECT), ("Important difference", _IMPORTANT)],
        strict=False,
    )
    entries = []
    for value, (name, pen) in named:
        if plots[0].y.holds(value):
            entries.append((name, pen))
            for plot in plots:
                plot.level(value, pen)
    return entries


def _band_entry(words: Wording) -> tuple[str, Pen]:
    return f"Estimate and {words.ci}", Pen("accent", None, width=2.2, shade=BAND_OPACITY)


def _mark(plot: Panel, x: float | None, result: Result) -> None:
    if x is None:
        plot.level(result.estimate, _AS_ANALYSED)
        return
    plot.whisker(x, result.low, result.high, _NOW)
    plot.point(x, result.estimate, _NOW)
