"""The effect against a patient's baseline, and against a trial-level moderator."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from pseudoipd.display.charts.axes import Span, hull, widened
from pseudoipd.display.charts.canvas import NO_EFFECT, Canvas, Pen
from pseudoipd.display.charts.figure import Sheet, trial_intervals, trial_shares
from pseudoipd.display.charts.intervals import Interval
from pseudoipd.display.charts.panels import BAND_OPACITY, Panel, Scale, panel
from pseudoipd.display.charts.sweeps import Curve
from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import Format, number, p_phrase, percent
from pseudoipd.display.prose import what_if
from pseudoipd.models.fit import Estimate

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

_LINE = Pen("accent", None, width=2.2, shade=BAND_OPACITY)
_ACROSS = Pen("red", None, "dashed", 1.4)
_BUBBLE = Pen("muted", "circle", None)
_BUBBLE_ENTRY = ("Trial, with area for its weight", Pen("muted", "circle", None, hollow=True))


def baseline_effect(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    """The within-trial line and its band, and the trials at their mean baselines."""
    fit = analysis.interaction if analysis.kind == "continuous" else None
    frame = analysis.sensitivity.baseline_effect if fit else None
    if fit is None or frame is None or fit.interaction is None or fit.across is None or fit.centre is None:
        return []
    words, summaries, line = Wording(analysis), analysis.summaries, Curve.of(frame, "baseline")
    means = (summaries.n * summaries.mean_baseline[0]).sum(1) / summaries.n.sum(1)
    trials = trial_intervals(fit, _BUBBLE)
    places = {
        study: mean for study, mean in zip(summaries.studies, means.tolist(), strict=True) if study in trials
    }
    title = f"{analysis.outcome_name or 'Outcome'} at baseline" + f" ({analysis.unit})" * bool(analysis.unit)
    plot = _bubble_plot(sheet, words, title, line, places, trials, trial_shares(fit))
    ends = np.linspace(*hull(places.values()), 41)
    plot.curve(ends.tolist(), (fit.estimate + fit.across.estimate * (ends - fit.centre)).tolist(), _ACROSS)
    canvas = plot.canvas
    canvas.legend(
        [(f"Within trials, with {words.ci}", _LINE), ("Across trials (ecological)", _ACROSS), _BUBBLE_ENTRY]
    )
    canvas.paragraph(f"Within-trial slope {_slope(fit.interaction, words)}.", "key")
    canvas.paragraph(f"Across-trial slope {_slope(fit.across, words)}.", "key")
    if what_if(fit):
        canvas.paragraph("A what-if: the within-trial slope rests on a correlation or SD that was assumed.")
    if fit.k < analysis.primary.k:
        canvas.paragraph(f"From {fit.k} of the {analysis.primary.k} trials.")
    return [canvas]


def regression(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    """A meta-regression's line over its first numeric moderator, any others held at their weighted means."""
    result = analysis.regression
    if result is None:
        return []
    terms, studies = result.coefficients, result.studies
    numeric = [name for name in analysis.settings.moderators if name in terms.term.tolist()[1:]]
    if not numeric:
        return []
    name, words = numeric[0], Wording(analysis)
    term = terms.term.tolist().index(name, 1)
    slope, names = terms.iloc[term], studies.study.tolist()
    values, line = result.design[term], Curve.of(result.line(name), "x")
    own = trial_intervals(analysis.fit("two_stage") or analysis.primary, _BUBBLE)
    places = dict(zip(names, values.tolist(), strict=True))
    shares = dict(zip(names, studies.weight.tolist(), strict=True))
    canvas = _bubble_plot(sheet, words, name, line, places, own, shares).canvas
    canvas.legend([(f"Meta-regression, with {words.ci}", _LINE), _BUBBLE_ENTRY])
    found = Estimate(
        estimate=slope.estimate, se=slope.se, ci=(slope.ci_low, slope.ci_high), p=slope.p, df=slope.df
    )
    canvas.paragraph(f"Slope{f' of log {words.measure}' * words.log} {_slope(found, words)}.", "key")
    if len(terms) > 2:
        canvas.paragraph("The other moderators are held at their weighted means.")
    return [canvas]


def _slope(slope: Estimate, words: Wording) -> str:
    style = Format.of(slope)
    interval = f"{words.ci} {style.interval(*slope.ci)}"
    return f"{style.number(slope.estimate)} per unit ({interval}), {p_phrase(slope.p)}"


def _roomy(span: Span) -> Span:
    """With room for a bubble at either end."""
    room = 0.03 * (span[1] - span[0])
    return span[0] - room, span[1] + room


def _bubble_plot(
    sheet: Sheet,
    words: Wording,
    title: str,
    line: Curve,
    places: Mapping[str, float],
    trials: Mapping[str, Interval],
    shares: Mapping[str, float],
) -> Panel:
    estimates = [0, *line.estimate, *(trials[study].estimate for study in places)]
    span = widened(hull(estimates), [*line.low, *line.high], 1, clip=True)
    plot = panel(
        Canvas(sheet.width),
        Scale(title, _roomy(hull([*line.x, *places.values()]))),
        Scale(words.axis, _roomy(span), words.log),
        240,
    )
    plot.level(0, NO_EFFECT)
    line.draw(plot, _LINE)
    plot.strips(line.x, line.tips("At", words))
    heaviest, largest = max(shares.values()), 20 if len(places) < 30 else 12
    for study in sorted(places, key=lambda study: -shares[study]):
        estimate, low, high, *_ = trials[study]
        tip = words.tip(study, estimate, low, high) | {
            "At": number(places[study]),
            "Weight": percent(shares[study], 1),
        }
        across = max(largest * math.sqrt(shares[study] / heaviest), 4)
        plot.point(places[study], estimate, _BUBBLE, across, tip, 0.25)
    return plot
