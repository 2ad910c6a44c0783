"""The distribution fitted to each arm that reported quantiles, against the quantiles themselves."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pseudoipd.completion.fields import VISIT_WORDS
from pseudoipd.display.charts.curves import HEADLINE
from pseudoipd.display.charts.figure import Look
from pseudoipd.display.charts.parts import Layer, Panel, Pen, Plot, Scale, hull
from pseudoipd.display.numbers import decimals, number, percent

if TYPE_CHECKING:
    from pseudoipd.quantiles.results import ArmConversion, TableConversion
    from pseudoipd.review import Analysis

_CANDIDATE = Pen("muted", dash="dotted", width=0.9)
_REPORTED = Pen("red", "circle")
_MEAN = Pen("ink", dash="dashed", width=0.9)
_CURVE_POINTS = 40
_SHARE = Scale(
    "percentage",
    "Percentage of patients at or below each value",
    (0, 100),
    exact=True,
    ticks=[(share, str(share)) for share in range(0, 101, 25)],
)

Visit = tuple[str, tuple[tuple[str, str], ...], "TableConversion"]


def quantiles(analysis: "Analysis", look: Look) -> Plot | None:
    if not analysis.summaries.estimated.any():
        return None
    conversions = analysis.trials.conversions(analysis.settings)
    visits = tuple((visit, tuple(labels), table) for visit, (labels, table) in conversions.items())
    return _plot(visits, analysis.summaries.studies)


@lru_cache(maxsize=2)  # a large figure that no slider changes
def _plot(visits: tuple[Visit, ...], studies: tuple[str, ...]) -> Plot | None:
    order = {study: place for place, study in enumerate(studies)}
    arms = [
        (study, f"{arm}, {VISIT_WORDS[visit]}", conversion)
        for visit, labels, table in visits
        for row, (study, arm) in enumerate(labels)
        if study in order and (conversion := table.arm(row)).families
    ]
    arms.sort(key=lambda each: order[each[0]])
    return Plot([_panel(*each) for each in arms], narrowest=170) if arms else None


def _panel(study: str, name: str, arm: "ArmConversion") -> Panel:
    rows: list[dict[str, Any]] = arm.curves(_CURVE_POINTS)
    title = f"{study}, {name}"

    def line(family: str, pen: Pen, series: str) -> Layer:
        own = [row for row in rows if row["family"] == family]
        shares = [min(max(100 * row["cdf"], 0), 100) for row in own]
        return Layer("line", pen, [row["x"] for row in own], shares, name=series)

    digits = max(decimals(arm.sd) - (arm.sd >= 10), 0)
    summary = f"Mean {number(arm.mean, digits)}, SD {number(arm.sd, digits)}"
    weights = ", ".join(f"{family} {percent(100 * weight)}" for family, weight in arm.weights.items())
    tip = {"title": title, "Estimate": summary, "Method": arm.how, "Weights": weights}
    reported = arm.quantiles
    tips = [
        {
            "title": title,
            {0: "Minimum", 0.5: "Median", 1: "Maximum"}.get(p, f"Percentile {100 * p:g}"): f"{value:g}",
        }
        for p, value in reported.items()
    ]
    shares = [100 * p for p in reported]
    layers = [
        *(
            line(family, _CANDIDATE, "Each candidate family")
            for family in arm.families
            if len(arm.families) > 1
        ),
        line("average", HEADLINE, "Fitted distribution"),
        Layer("rule", _MEAN, [arm.mean], name="Mean", tips=[tip]),
        Layer(
            "point",
            _REPORTED,
            list(reported.values()),
            shares,
            name="Reported quantile",
            sizes=[6] * len(shares),
            tips=tips,
        ),
    ]
    headings = [(study, "strong"), (f"{name}, n = {arm.n:g}", "key"), (summary, "note")]
    return Panel(Scale("value", span=hull(row["x"] for row in rows)), _SHARE, layers, 105, headings)
