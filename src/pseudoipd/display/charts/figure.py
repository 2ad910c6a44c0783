"""What a figure is, and a fit's marks in one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from pseudoipd.display.charts.canvas import Canvas, Pen, Rows
from pseudoipd.display.charts.intervals import Interval
from pseudoipd.display.charts.spec import spec
from pseudoipd.display.numbers import coverage
from pseudoipd.models.fit import Fit
from pseudoipd.models.intervals import quantile

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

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
