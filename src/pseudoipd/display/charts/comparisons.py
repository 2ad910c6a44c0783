"""Several results for the same trials, set side by side."""

from typing import TYPE_CHECKING

from pseudoipd.display.charts.canvas import PINNED, Canvas, Pen
from pseudoipd.display.charts.figure import POOLED, Sheet, comparable, pooled_interval, trial_intervals
from pseudoipd.display.charts.forest import subgroup_test
from pseudoipd.display.charts.intervals import Interval
from pseudoipd.display.charts.ladder import Column, Row
from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import MISSING, i_squared, p_value, percent
from pseudoipd.models.fit import Fit

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

# The paper's own shapes and hues.
_MEASURES = {
    "followup": ("Follow-up", Pen("green", "square")),
    "change": ("Change", Pen("blue", "triangle-up")),
    "baseline": ("Baseline", Pen("red", "circle")),
}
_OTHER = Pen("ink", "circle", width=1.3)


def estimators(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    """Every estimator, or every model for counts, with the headline picked out."""
    words = Wording(analysis)
    pinned = comparable(analysis, sheet.pinned)
    rows = []
    for key, fit in analysis.estimators.items():
        headline = key == analysis.primary_key
        mark = pooled_interval(fit, POOLED) if headline else Interval(fit.estimate, *fit.ci, _OTHER)
        cells, intervals, tip = _fit_cells(fit, words), [mark], words.fit_tip(fit)
        if pinned and (earlier := pinned.fit(key)):
            cells = [f"{now}\n{then}" for now, then in zip(cells, _fit_cells(earlier, words), strict=True)]
            intervals.append(Interval(earlier.estimate, *earlier.ci, PINNED))
            tip["Pinned"] = words.format.estimate(earlier.estimate, earlier.ci)
        name = fit.name + " (did not converge)" * (not fit.converged)
        rows.append(Row(name, cells, intervals, "strong" if headline else "body", tip, 2, shaded=headline))
    legend = [("Pinned analysis (lower line)", PINNED)] if pinned else []
    heading = "Model" if analysis.kind == "binary" else "Estimator"
    ladder = words.ladder(heading, _fit_columns(words), rows, guide=analysis.primary.estimate, legend=legend)
    return ladder.draw(sheet.width, sheet.page_height)


def subgroups(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    """The subgroups' pools, without their trials."""
    split = analysis.subgroups
    if split is None:
        return []
    words, overall = Wording(analysis), analysis.primary
    rows = [
        Row(name, _fit_cells(fit, words), [Interval(fit.estimate, *fit.ci, _OTHER)], tip=words.fit_tip(fit))
        for name, fit in split.fits.items()
    ]
    total = [pooled_interval(overall, POOLED)]
    rows.append(
        Row("Overall", _fit_cells(overall, words), total, "strong", words.fit_tip(overall), 4, shaded=True)
    )
    notes = [f"{subgroup_test(split)}."]
    ladder = words.ladder(split.column, _fit_columns(words), rows, guide=overall.estimate, notes=notes)
    return ladder.draw(sheet.width, sheet.page_height)


def measures(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    """The paper's Figure 1: each trial's difference at follow-up, in change and at baseline."""
    fits = {key: fit for key in _MEASURES if (fit := analysis.fit(key))}
    if len(fits) < 2:
        return []
    words = Wording(analysis)
    own = {key: trial_intervals(fit, _MEASURES[key][1]) for key, fit in fits.items()}

    def row(name: str, found: dict[str, Interval], style: str, shaded: bool) -> Row:
        texts = {
            _MEASURES[key][0]: words.format.estimate(each.estimate, (each.low, each.high))
            for key, each in found.items()
        }
        cells = ["\n".join(texts), "\n".join(texts.values())]
        return Row(name, cells, list(found.values()), style, {"title": name, **texts}, shaded=shaded)

    rows: list[Row] = []
    for study in analysis.summaries.studies:
        found = {
            key: intervals[study]._replace(across=6.5) for key, intervals in own.items() if study in intervals
        }
        if found:
            rows.append(row(study, found, "body", shaded=len(rows) % 2 == 1))
    rows[-1].keep_with_next = True
    pooled = {key: pooled_interval(fit, _MEASURES[key][1]) for key, fit in fits.items()}
    rows.append(row("Pooled", pooled, "strong", shaded=len(rows) % 2 == 1))
    counts = ", ".join(f"{_MEASURES[key][0].lower()} {fit.k}" for key, fit in fits.items())
    ladder = words.ladder(
        "Trial",
        [Column("Difference in", align="left", after_plot=False), words.column],
        rows,
        # A difference at baseline favours nobody.
        sides=("Lower with treatment", "Higher with treatment"),
        legend=[_MEASURES[key] for key in fits],
        notes=[f"Trials pooled: {counts}."] if len({fit.k for fit in fits.values()}) > 1 else [],
    )
    return ladder.draw(sheet.width, sheet.page_height)


def _fit_columns(words: Wording) -> list[Column]:
    return [
        Column("Trials", after_plot=False),
        words.column,
        Column("p"),
        Column("τ²", optional=True),
        Column("I²", optional=True),
    ]


def _fit_cells(fit: Fit, words: Wording) -> list[str]:
    return [
        str(fit.k),
        words.format.estimate(fit.estimate, fit.ci),
        p_value(fit.p),
        MISSING if fit.prediction is None else words.format.variance(fit.tau2),
        percent(i_squared(fit)),
    ]
