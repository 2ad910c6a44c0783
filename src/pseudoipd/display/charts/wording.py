"""The number format and the axis wording that all the figures of an analysis share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pseudoipd.display.charts.ladder import Column, Ladder, Row
from pseudoipd.display.numbers import Format, coverage, effect_name, p_value
from pseudoipd.models.fit import Fit

if TYPE_CHECKING:
    from pseudoipd.review import Analysis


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


def _sides(analysis: "Analysis") -> tuple[str, str]:
    if analysis.direction == "lower":
        return "Favours treatment", "Favours control"
    if analysis.direction == "higher":
        return "Favours control", "Favours treatment"
    if analysis.kind == "binary":
        return "Fewer with treatment", "More with treatment"
    return "Lower with treatment", "Higher with treatment"
