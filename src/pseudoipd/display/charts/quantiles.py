"""The distribution fitted to each arm that reported quantiles, against the quantiles themselves."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pseudoipd.completion.fields import VISIT_WORDS
from pseudoipd.display.charts.axes import hull
from pseudoipd.display.charts.canvas import MARGIN, Canvas, Pen
from pseudoipd.display.charts.figure import Sheet
from pseudoipd.display.charts.panels import Panel, Scale, panels
from pseudoipd.display.numbers import decimals, number, percent

if TYPE_CHECKING:
    from pseudoipd.quantiles.results import ArmConversion, TableConversion
    from pseudoipd.review import Analysis

_FITTED = Pen("accent", None, width=2.2)
_CANDIDATE = Pen("muted", None, "dotted", 0.9)
_REPORTED = Pen("red", "circle", None)
_MEAN = Pen("ink", None, "dashed", 0.9)
_MOST_ON_A_PAGE = 12
_CURVE_POINTS = 40
_NARROWEST = 170
_HEIGHT = 105
_QUARTERS = [(share, str(share)) for share in range(0, 101, 25)]

Visit = tuple[str, tuple[tuple[str, str], ...], "TableConversion"]
Converted = tuple[str, str, "ArmConversion"]


def quantiles(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    if not analysis.summaries.estimated.any():
        return []
    conversions = analysis.trials.conversions(analysis.settings)
    visits = tuple((visit, tuple(labels), table) for visit, (labels, table) in conversions.items())
    return _pages(visits, analysis.summaries.studies, sheet.width, sheet.page_height)


@lru_cache(maxsize=2)  # a large figure that no slider changes
def _pages(
    visits: tuple[Visit, ...], studies: tuple[str, ...], width: int, height: int | None
) -> list[Canvas]:
    order = {study: place for place, study in enumerate(studies)}
    arms = [
        (study, f"{arm}, {VISIT_WORDS[visit]}", conversion)
        for visit, labels, table in visits
        for row, (study, arm) in enumerate(labels)
        if study in order and (conversion := table.arm(row)).families
    ]
    arms.sort(key=lambda each: order[each[0]])
    pages = []
    while arms:
        count = min(len(arms), _MOST_ON_A_PAGE) if height else len(arms)
        page = _page(arms[:count], width)
        while height and page.bottom + MARGIN > height and count > 1:
            count -= 1
            page = _page(arms[:count], width)
        pages.append(page)
        arms = arms[count:]
    return pages


def _page(arms: list[Converted], width: int) -> Canvas:
    canvas = Canvas(width)
    curves = [arm.curves(_CURVE_POINTS) for _, _, arm in arms]
    plots = [
        ([(study, "strong"), (f"{name}, n = {arm.n:g}", "key"), (_summary(arm), "note")], _across(rows))
        for (study, name, arm), rows in zip(arms, curves, strict=True)
    ]
    upright = Scale("Percentage of patients at or below each value", (0, 100), exact=True, ticks=_QUARTERS)
    drawn = panels(canvas, plots, upright, _HEIGHT, narrowest=_NARROWEST, fill=False)
    for plot, (study, name, arm), rows in zip(drawn, arms, curves, strict=True):
        _draw(plot, f"{study}, {name}", arm, rows)
    candidates = [("Each candidate family", _CANDIDATE)] * any(len(arm.families) > 1 for _, _, arm in arms)
    canvas.legend(
        [("Reported quantile", _REPORTED), ("Fitted distribution", _FITTED), *candidates, ("Mean", _MEAN)]
    )
    return canvas


def _across(rows: list[dict[str, Any]]) -> Scale:
    return Scale("", hull(row["x"] for row in rows))


def _summary(arm: "ArmConversion") -> str:
    digits = decimals(arm.sd) - (arm.sd >= 10)
    return f"Mean {number(arm.mean, max(digits, 0))}, SD {number(arm.sd, max(digits, 0))}"


def _draw(plot: Panel, title: str, arm: "ArmConversion", rows: list[dict[str, Any]]) -> None:
    families = [*(arm.families if len(arm.families) > 1 else ()), "average"]
    for family in families:
        own = [row for row in rows if row["family"] == family]
        shares = [min(max(100 * row["cdf"], 0), 100) for row in own]
        plot.curve([row["x"] for row in own], shares, _FITTED if family == "average" else _CANDIDATE)
    plot.upright(arm.mean, _MEAN)
    weights = ", ".join(f"{family} {percent(100 * weight)}" for family, weight in arm.weights.items())
    tip = {"title": title, "Estimate": _summary(arm), "Method": arm.how, "Weights": weights}
    plot.canvas.tip(plot.x.start, plot.top, plot.x.end, plot.bottom, tip)
    for p, value in arm.quantiles.items():
        name = {0: "Minimum", 0.5: "Median", 1: "Maximum"}.get(p, f"Percentile {100 * p:g}")
        plot.point(value, 100 * p, _REPORTED, 6, {"title": title, name: f"{value:g}"})
