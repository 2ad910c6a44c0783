"""What a figure is, and the wording that all of them share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from pseudoipd.display.charts.canvas import Canvas, Pen, Rows
from pseudoipd.display.charts.intervals import Interval
from pseudoipd.display.charts.ladder import Column, Ladder, Row
from pseudoipd.display.charts.spec import spec
from pseudoipd.display.numbers import Format, coverage, effect_name, p_value
from pseudoipd.models.fit import Fit
from pseudoipd.models.intervals import quantile

if TYPE_CHECKING:
    from pseudoipd.analysis import Analysis

WIDTH = 760
POOLED = Pen("accent", "diamond", width=1.6)


@dataclass(frozen=True)
class Sheet:
    """The room that a figure has, and an earlier analysis to show beside the live one."""

    width: int = WIDTH
    page_height: int | None = None
    pinned: "Analysis | None" = None


@dataclass(frozen=True)
class Figure:
    """`draw` gives one canvas a page, and none where the figure does not apply."""

    title: str
    section: Literal["results", "sensitivity", "diagnostics"]
    draw: Callable[["Analysis", Sheet], list[Canvas]]
    description: str

    def caption(self, analysis: "Analysis") -> str:
        """Plain text, to print under the figure."""
        return self.description.format(level=coverage(analysis.settings.level))

    def rows(self, analysis: "Analysis", width: int = WIDTH, pinned: "Analysis | None" = None) -> Rows | None:
        """The data sets of `spec`, for the whole figure in one piece."""
        pages = self.draw(analysis, Sheet(width, pinned=pinned))
        return pages[0].rows() if pages else None

    def spec(self, width: int = WIDTH, dark: bool = False) -> dict[str, Any]:
        """Vega-Lite over named data, the same for every analysis."""
        return spec(width, dark)


class Wording:
    """One analysis's number format and axis wording."""

    def __init__(self, analysis: "Analysis") -> None:
        fit = analysis.primary
        self.format = Format.of(fit)
        self.log = self.format.log
        self.measure = fit.scale
        self.null = "1" if self.log else "zero"
        self.ci = f"{coverage(fit.level)} CI"
        self.effect = effect_name(fit.scale, analysis.outcome_name, analysis.unit)
        self.axis = f"{self.effect}, log scale" if self.log else self.effect
        self.column = Column(f"{fit.scale} ({self.ci})", align="pair")
        self.sides = _sides(analysis)

    def tip(self, title: str, estimate: float, low: float, high: float) -> dict[str, str]:
        return {"title": title, self.column.title: self.format.estimate(estimate, (low, high))}

    def fit_tip(self, fit: Fit) -> dict[str, str]:
        details = {"Standard error": self.format.se(fit.se), "p": p_value(fit.p), "Trials": str(fit.k)}
        return self.tip(fit.name, fit.estimate, *fit.ci) | details

    def ladder(self, heading: str, columns: Sequence[Column], rows: Sequence[Row], **rest: Any) -> Ladder:
        """A ladder on this analysis's axis."""
        axis: dict[str, Any] = {"axis_title": self.axis, "log": self.log, "sides": self.sides}
        return Ladder(heading=heading, columns=columns, rows=rows, **axis | rest)


def pooled_interval(fit: Fit, pen: Pen) -> Interval:
    return Interval(fit.estimate, *fit.ci, pen, "diamond")


def trial_intervals(fit: Fit, pen: Pen) -> dict[str, Interval]:
    """Each trial's own estimate and normal interval, as in `Fit.studies` but without a data frame's cost."""
    trials = fit.contributions
    z = float(quantile(math.inf, fit.level))
    margins = [z * math.sqrt(variance) for variance in trials.variance.tolist()]
    return {
        name: Interval(estimate, estimate - margin, estimate + margin, pen)
        for name, estimate, margin in zip(trials.names, trials.estimate.tolist(), margins, strict=True)
    }


def trial_shares(fit: Fit) -> dict[str, float]:
    """Each trial's weight, as a percentage."""
    trials = fit.contributions
    return dict(zip(trials.names, (100 * trials.weight / trials.weight.sum()).tolist(), strict=True))


def comparable(analysis: "Analysis", pinned: "Analysis | None") -> "Analysis | None":
    """The pinned analysis, if it can share an axis with this one."""
    return pinned if pinned is not None and pinned.primary.scale == analysis.primary.scale else None


def _sides(analysis: "Analysis") -> tuple[str, str]:
    if analysis.direction == "lower":
        return "Favours treatment", "Favours control"
    if analysis.direction == "higher":
        return "Favours control", "Favours treatment"
    if analysis.kind == "binary":
        return "Fewer with treatment", "More with treatment"
    return "Lower with treatment", "Higher with treatment"
