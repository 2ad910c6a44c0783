"""Which trials the result rests on, and whether the small ones tell a different story."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING

from pseudoipd.display.charts.axes import hull
from pseudoipd.display.charts.canvas import NO_EFFECT, Canvas, Pen
from pseudoipd.display.charts.figure import POOLED, Sheet, pooled_interval, trial_intervals
from pseudoipd.display.charts.intervals import Interval
from pseudoipd.display.charts.ladder import Column, Row
from pseudoipd.display.charts.panels import Panel, Scale, panel
from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import MISSING, number, p_phrase
from pseudoipd.display.prose import only_influential
from pseudoipd.models.intervals import quantile
from pseudoipd.sensitivity.small_studies import EGGER_FEWEST_TRIALS
from pseudoipd.wording import listed

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

_TRIAL = Pen("ink", "circle", width=1.1)
_CHANGED = Pen("red", "triangle-up", width=1.3)
_ESTIMATE = Pen("accent", None, "dashed", 1.3)
_LIMIT = Pen("muted", None, "dotted", 1.1)
_MOST_NAMED = 6
_FAR_BEYOND = 8
# Each ring of the funnel: the two-sided p at its outer edge, its name, and its shade.
_CONTOURS = ((0.05, "0.05 < p < 0.10", 0.34), (0.01, "0.01 < p < 0.05", 0.15))


def leave_one_out(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    frame = analysis.sensitivity.most_influential
    if frame is None:
        return []
    words, fit = Wording(analysis), analysis.primary
    style, random = words.format, fit.prediction is not None
    includes_null = fit.ci[0] <= 0 <= fit.ci[1]
    rows = []
    columns = (frame[name].tolist() for name in ("study", "estimate", "ci_low", "ci_high", "tau2"))
    for study, estimate, low, high, tau2 in zip(*columns, strict=True):
        failed = math.isnan(estimate)
        pen = _TRIAL if failed or (low <= 0 <= high) == includes_null else _CHANGED
        text = "No estimate" if failed else style.estimate(estimate, (low, high))
        cells = [text, style.variance(tau2) if random else MISSING]
        tip = {"title": f"Without {study}", words.column.title: text}
        rows.append(Row(study, cells, [Interval(estimate, low, high, pen, across=6)], tip=tip))
    rows[-1].keep_with_next = True
    cells = [style.estimate(fit.estimate, fit.ci), style.variance(fit.tau2) if random else MISSING]
    rows.append(
        Row("None", cells, [pooled_interval(fit, POOLED)], "strong", words.fit_tip(fit), 4, shaded=True)
    )
    changed = any(row.intervals[0].pen is _CHANGED for row in rows)
    key = f"Without this trial the {words.ci} {'no longer ' * includes_null}includes {words.null}"
    ladder = words.ladder(
        "Trial left out",
        [words.column, Column("τ²", optional=True)],
        rows,
        guide=fit.estimate,
        legend=[(key, _CHANGED)] * changed,
        notes=only_influential(analysis),
    )
    return ladder.draw(sheet.width, sheet.page_height)


def influence(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    """Each trial's pull on the estimate against its distance from the others."""
    frame = analysis.sensitivity.most_influential
    if frame is None:
        return []
    words = Wording(analysis)
    names = ("study", "residual", "cooks_distance", "estimate", "ci_low", "ci_high")
    trials = [
        row for row in zip(*(frame[name].tolist() for name in names), strict=True) if math.isfinite(row[1])
    ]
    if not trials:
        return []
    trials.sort(key=lambda trial: -trial[2])
    limit = float(quantile(math.inf, analysis.settings.level))
    reach = max(limit + 0.3, *(abs(trial[1]) for trial in trials))
    canvas = Canvas(sheet.width)
    plot = panel(
        canvas,
        Scale("Standardised residual, from the other trials' fit", (-reach, reach)),
        Scale("Cook's distance", (0, max(1.12 * trials[0][2], 0.1)), exact=True),
        220,
    )
    plot.upright(-limit, _LIMIT)
    plot.upright(limit, _LIMIT)
    for study, residual, distance, *without in trials:
        tip = {"title": study, "Residual": number(residual, 2), "Cook's distance": number(distance, 2)}
        tip["Result without it"] = words.format.estimate(without[0], (without[1], without[2]))
        plot.point(residual, distance, _CHANGED if abs(residual) > limit else _TRIAL, 7, tip, 0.75)
    notable = [trial for rank, trial in enumerate(trials) if rank < 3 or abs(trial[1]) > limit][:_MOST_NAMED]
    plot.name_points([trial[:3] for trial in notable], [trial[1:3] for trial in trials])
    outliers = [("Trial beyond them", Pen(_CHANGED.tone, _CHANGED.shape, None))]
    canvas.legend([(f"±{limit:.2f}", _LIMIT), *outliers * any(abs(trial[1]) > limit for trial in trials)])
    for note in only_influential(analysis):
        canvas.paragraph(note)
    return [canvas]


def funnel(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    """Effects against their standard errors, over the contours of significance about no effect."""
    fit = analysis.primary
    if fit.k < 3:
        return []
    words, own = Wording(analysis), trial_intervals(fit, _TRIAL)
    errors = [math.sqrt(variance) for variance in fit.contributions.variance.tolist()]
    limit = _largest_to_show(errors)
    beyond = [study for study, se in zip(own, errors, strict=True) if not se <= limit]
    deepest = 1.08 * max(se for se in errors if se <= limit)
    edge = float(quantile(math.inf, 0.99)) * deepest
    least, most = hull([fit.estimate, *(each.estimate for study, each in own.items() if study not in beyond)])
    canvas = Canvas(sheet.width)
    plot = panel(
        canvas,
        Scale(words.axis, (min(least, -edge), max(most, edge)), words.log),
        Scale(
            f"Standard error{f' of log {words.measure}' * words.log}", (0, deepest), exact=True, falling=True
        ),
        250,
        grid=False,
    )
    _contours(plot, deepest)
    plot.upright(0, NO_EFFECT)
    plot.upright(fit.estimate, _ESTIMATE)
    for (study, each), se in zip(own.items(), errors, strict=True):
        tip = words.tip(study, each.estimate, each.low, each.high) | {"Standard error": words.format.se(se)}
        plot.point(each.estimate, se, _TRIAL, 6.5 if fit.k < 40 else 5, tip, 0.75)
    rings = [(name, Pen("muted", None, None, shade=shade)) for _, name, shade in _CONTOURS]
    canvas.legend([("Pooled estimate", _ESTIMATE), *rings])
    if egger := analysis.sensitivity.egger:
        canvas.paragraph(f"Egger's test of asymmetry: {p_phrase(egger.p)}.", "key")
    else:
        canvas.paragraph(f"Egger's test needs {EGGER_FEWEST_TRIALS} or more trials of differing precision.")
    if beyond:
        canvas.paragraph(f"Below the plot, with a far larger standard error: {listed(beyond)}.")
    return [canvas]


def _largest_to_show(errors: list[float]) -> float:
    """Small trials are the point of a funnel, so only those far beyond all the others are left off it."""
    upper = sorted(errors)[len(errors) // 2 :]
    return next((se for se, larger in pairwise(upper) if larger > _FAR_BEYOND * se), upper[-1])


def _contours(plot: Panel, deepest: float) -> None:
    inner = float(quantile(math.inf, 0.9))
    for p, _, shade in _CONTOURS:
        outer = float(quantile(math.inf, 1 - p))
        for side in (-deepest, deepest):
            corners = [(0, 0), (side * inner, deepest), (side * outer, deepest)]
            plot.canvas.band([(plot.x(x), plot.y(y)) for x, y in corners], "muted", shade)
        inner = outer
