"""Whether the small trials tell a different story."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from pseudoipd.display.charts.figure import Look
from pseudoipd.display.charts.fits import trial_intervals
from pseudoipd.display.charts.parts import NO_EFFECT, Layer, Panel, Pen, Plot, Scale, hull
from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import p_phrase
from pseudoipd.models.intervals import quantile
from pseudoipd.sensitivity.small_studies import EGGER_FEWEST_TRIALS
from pseudoipd.wording import listed

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

_TRIAL = Pen("ink", "circle", opacity=0.75)
_ESTIMATE = Pen("accent", dash="dashed", width=1.3)
_FAR_BEYOND = 8
# Each ring of the funnel: the two-sided p at its outer edge, its name, and its shade.
_CONTOURS = ((0.05, "0.05 < p < 0.10", 0.34), (0.01, "0.01 < p < 0.05", 0.15))


def funnel(analysis: "Analysis", look: Look) -> Plot | None:
    """Effects against their standard errors, over the contours of significance about no effect."""
    fit = analysis.primary
    if fit.k < 3:
        return None
    words, own = Wording(analysis, look), trial_intervals(fit, _TRIAL)
    errors = dict(zip(own, map(math.sqrt, fit.contributions.variance.tolist()), strict=True))
    limit = _largest_to_show(list(errors.values()))
    shown = [study for study in own if errors[study] <= limit]
    deepest = 1.08 * max(errors[study] for study in shown)
    trials = Layer(
        "point",
        _TRIAL,
        [own[study].estimate for study in shown],
        [errors[study] for study in shown],
        name="Trial",
        sizes=[6.5 if fit.k < 40 else 5] * len(shown),
        tips=[
            words.tip(study, *own[study][:3]) | {"Standard error": words.format.se(errors[study])}
            for study in shown
        ],
    )
    layers = [
        *_contours(deepest),
        Layer("rule", NO_EFFECT, [0.0]),
        Layer("rule", _ESTIMATE, [fit.estimate], name="Pooled estimate"),
        trials,
    ]
    span = hull(x for layer in layers for x in (*layer.x, *layer.x2))
    upright = Scale(
        "se",
        f"Standard error{f' of log {words.measure}' * words.log}",
        (0, deepest),
        exact=True,
        falling=True,
    )
    notes = []
    if beyond := [study for study in own if not errors[study] <= limit]:
        notes.append(f"Below the plot, with a far larger standard error: {listed(beyond)}.")
    return Plot([Panel(words.scale(span), upright, layers, 270, grid=False)], [_test(analysis)], notes)


def _test(analysis: "Analysis") -> str:
    if test := analysis.sensitivity.egger:
        return f"Egger's test of asymmetry: {p_phrase(test.p)}."
    return f"A test of asymmetry needs {EGGER_FEWEST_TRIALS} or more trials of differing precision."


def _largest_to_show(errors: list[float]) -> float:
    """Small trials are the point of a funnel, so only those far beyond all the others are left off it."""
    upper = sorted(errors)[len(errors) // 2 :]
    return next((se for se, larger in pairwise(upper) if larger > _FAR_BEYOND * se), upper[-1])


def _contours(deepest: float) -> Iterator[Layer]:
    inner = float(quantile(math.inf, 0.9))
    for p, name, shade in _CONTOURS:
        outer = float(quantile(math.inf, 1 - p))
        for side in (-deepest, deepest):
            low, high = sorted((side * inner, side * outer))
            yield Layer("area", Pen("muted", opacity=shade), [0, low], [0, deepest], x2=[0, high], name=name)
        inner = outer
