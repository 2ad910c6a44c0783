"""The specification curve: every analysis in order of its estimate, over the choices that made it."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pseudoipd.display.charts.figure import Look
from pseudoipd.display.charts.parts import NO_EFFECT, Layer, Panel, Pen, Plot, Scale, readable_span
from pseudoipd.display.charts.parts.lettering import LINE
from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import number
from pseudoipd.settings import LABELS, label

if TYPE_CHECKING:
    import pandas as pd

    from pseudoipd.review import Analysis

_CHOSEN = Pen("red", "diamond", width=1.8)
_CLEAR = Pen("accent", "circle", width=1.0)
_DOUBTFUL = Pen("muted", "circle", width=1.0, hollow=True)
_DOT = Pen("ink", "square")
_OWN_R = "As in this analysis"


def specifications(analysis: "Analysis", look: Look) -> Plot | None:
    frame = analysis.sensitivity.specifications
    if frame is None or len(frame) < 2:
        return None
    words, choices = Wording(analysis, look), _choices(frame)
    estimates, lows, highs, is_chosen = (
        frame[name].tolist() for name in ("estimate", "ci_low", "ci_high", "chosen")
    )
    places = range(len(frame))
    chosen = [place for place in places if is_chosen[place]]
    doubtful = [place for place in places if lows[place] <= 0 <= highs[place]]
    clear = [place for place in places if place not in doubtful]
    size = min(max(450 / len(places) - 2, 2.5), 6)

    def results(own: Sequence[int], pen: Pen, name: str, across: float) -> list[Layer]:
        middle, low, high = ([values[place] for place in own] for values in (estimates, lows, highs))
        tips = [
            words.tip(f"Analysis {place + 1}", estimates[place], lows[place], highs[place])
            | {group: made[place] for group, made in choices.items() if made[place]}
            for place in own
        ]
        return [
            Layer("rule", pen, own, low, y2=high, tips=tips),
            Layer("point", pen, own, middle, name=name, sizes=[across] * len(own)),
        ]

    band = Layer(
        "rect", Pen("red", opacity=0.12), [at - 0.5 for at in chosen], x2=[at + 0.5 for at in chosen]
    )
    layers = [
        band,
        Layer("rule", NO_EFFECT, y=[0.0]),
        *results(clear, _CLEAR, f"{words.ci} excludes {words.null} ({len(clear)} of {len(places)})", size),
        *results(doubtful, _DOUBTFUL, f"{words.ci} includes {words.null} ({len(doubtful)})", size),
        *results(chosen, _CHOSEN, "This analysis", size + 3),
    ]
    rank = Scale("rank", span=(-0.5, len(places) - 0.5), exact=True, hidden=True)
    panels = [Panel(rank, words.scale(readable_span(list(zip(lows, highs, strict=True)))), layers, 170)]
    for group, made in choices.items():
        if len(names := _in_order(made)) > 1:
            dots = [
                band,
                _dots(places, made, names, _DOT, min(size, 4)),
                _dots(chosen, made, names, _CHOSEN, 7),
            ]
            upright = Scale("choice", categories=names, falling=True)
            panels.append(Panel(rank, upright, dots, LINE * len(names), [(group, "strong")]))
    return Plot(panels)


def _dots(places: Sequence[int], made: Sequence[str], names: Sequence[str], pen: Pen, across: float) -> Layer:
    own = [place for place in places if made[place]]
    return Layer("point", pen, own, [names.index(made[place]) for place in own], sizes=[across] * len(own))


def _choices(frame: "pd.DataFrame") -> dict[str, list[str]]:
    """Each analysis's choices in words; empty where a choice does not arise."""

    def named(field: str, column: str) -> list[str]:
        return [label(field, value) if isinstance(value, str) else "" for value in frame[column].tolist()]

    return {
        "Estimator": ["One-stage" if name == "one_stage" else name for name in named("effect", "analysis")],
        "Study effect": named("study", "study"),
        "Residual variance": named("variance", "variance"),
        "Correlation": [_OWN_R if math.isnan(r) else f"r = {number(r, 2)}" for r in frame.r.tolist()],
    }


def _in_order(made: list[str]) -> list[str]:
    """The settings' own order, which does not change as the estimates do."""
    known = [
        "One-stage",
        _OWN_R,
        *(name for field in ("effect", "study", "variance") for name in LABELS[field].values()),
    ]
    return [name for name in dict.fromkeys([*known, *sorted(made)]) if name and name in made]
