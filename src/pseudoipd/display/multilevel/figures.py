"""The figures of a multilevel analysis."""

import math
from typing import Any

import pandas as pd

from pseudoipd.display.charts import statistics
from pseudoipd.display.charts.bias import Lights
from pseudoipd.display.charts.curves import HEADLINE, Curve, as_analysed
from pseudoipd.display.charts.figure import Look
from pseudoipd.display.charts.fits import (
    PREDICTION,
    SMALLEST_SQUARE,
    pooled_interval,
    trial_intervals,
    trial_shares,
)
from pseudoipd.display.charts.forest import axis_limits
from pseudoipd.display.charts.ordering import trial_order
from pseudoipd.display.charts.parts import (
    NO_EFFECT,
    Column,
    Interval,
    Ladder,
    Layer,
    Panel,
    Pen,
    Plot,
    Row,
    Scale,
    Section,
    hull,
    widened,
)
from pseudoipd.display.charts.wording import Wording, not_included
from pseudoipd.display.multilevel.tables import legend, marks_of
from pseudoipd.display.numbers import coverage, number, percent, percent_within

_EFFECT = Pen("muted", "circle", width=1)
_TRIAL = Pen("ink", "square", width=1.3)
_PATH = Pen("muted", "circle", width=0.9, opacity=0.55)


def _labels(effects: pd.DataFrame) -> list[str]:
    """What tells each effect from the others: its outcome, scale and visit, and its arm if the trial has several."""
    varying = [field for field in ("outcome", "scale", "time") if effects[field].nunique() > 1]
    arms = effects["arm"].where(effects.groupby("study")["arm"].transform("nunique") > 1, "")
    columns = (column.tolist() for column in (arms, *(effects[field] for field in varying)))
    return [", ".join(dict.fromkeys(filter(None, names))) for names in zip(*columns, strict=True)]


def forest(analysis: Any, look: Look) -> Ladder:
    """Each trial's effects combined, with its whole weight, over the effects themselves."""
    fit, words, options = analysis.primary, Wording(analysis, look), look.options
    effects, studies = fit.effects, trial_order(analysis, options)
    marks = marks_of(analysis) if options.marks else [""] * len(effects)
    lights = Lights(look.bias, studies, brief=True) if look.bias and options.bias else None
    offered = {"n": Column("People", after_plot=False), "effect": words.column, "weight": Column("Weight")}
    columns = {part: column for part, column in offered.items() if part in options.columns}
    rated = list(lights.columns()) if lights else []

    def row(
        label: str,
        interval: Interval,
        study: str = "",
        shown: str = "",
        n: str = "",
        weight: str = "",
        **rest: Any,
    ) -> Row:
        own = {
            "n": n,
            "effect": shown or words.format.estimate(interval.estimate, interval[1:3]),
            "weight": weight,
        }
        cells = [*(own[part] for part in columns), *(by_trial.get(study, "") for _, by_trial in rated)]
        return Row(
            label, cells or [""], [interval], tip={"title": label, words.column.title: own["effect"]}, **rest
        )

    within: dict[str, list[Row]] = {study: [] for study in studies}
    for effect, label, mark in zip(effects.itertuples(), _labels(effects), marks, strict=True):
        interval = Interval(
            effect.estimate, effect.ci_low, effect.ci_high, _EFFECT._replace(hollow="†" in mark), across=4
        )
        people = f"{number(effect.n_treatment, 0)} v {number(effect.n_control, 0)}"
        within[effect.study].append(row(f"\u2003{label or effect.arm}\u00a0{mark}", interval, n=people))
    rows, shares, combined = [], trial_shares(fit), trial_intervals(fit, _TRIAL)
    for study in studies:
        square = combined[study]._replace(
            across=max(11.5 * math.sqrt(shares[study] / max(shares.values())), SMALLEST_SQUARE)
        )
        weight = percent(shares[study], 1)
        rows += [
            row(study, square, study, weight=weight, style="strong", space_above=3, keep_with_next=True),
            *within[study],
        ]
    people = number(analysis.size.participants, 0)
    overall: dict[str, Any] = {
        "style": "strong",
        "space_above": 5,
        "shaded": True,
        "keep_with_next": options.prediction,
    }
    rows.append(row("Overall", pooled_interval(fit), n=people, weight=percent(100, 1), **overall))
    if options.prediction:
        bar, ends = (
            Interval(fit.estimate, fit.prediction[0], fit.prediction[1], PREDICTION, "bar"),
            words.format.interval(*fit.prediction),
        )
        rows.append(row(f"{coverage(fit.level)} prediction interval", bar, shown=f" ({ends})"))
    spread = (
        f"Heterogeneity: τ² = {words.tau2(fit)} between trials; ω² = {words.format.variance(fit.omega2)} within; "
        f"I² = {percent_within(fit.i2, fit.i2_ci)}"
    )
    notes = [
        f"{words.comparison}. Multilevel model, {len(effects)} effects from {fit.k} trials. A square is a "
        "trial's effects combined; its interval includes the variation between them.",
        *legend(marks),
        *not_included(fit.set_aside_reasons),
    ]
    return Ladder(
        "Trial and effect",
        [*columns.values(), *(column for column, _ in rated)] or [Column("")],
        [Section(rows, words.ruler(guide=fit.estimate, limits=axis_limits(options.limits, words.log)))],
        statistics=[spread, statistics.overall_test(fit, words)] if options.statistics else (),
        legend=lights.legend if lights else (),
        notes=[*(lights.notes if lights else ()), " ".join(notes)],
    )


def paths(analysis: Any, look: Look) -> Plot | None:
    """The fit over time, or else over its first numeric moderator, above each trial's own path."""
    fit = analysis.regression
    numeric = {basis.name: basis for basis in (fit.model.bases if fit else ()) if basis.shape != "categories"}
    if not numeric:
        return None
    name = "time" if "time" in numeric else next(iter(numeric))
    words, values = Wording(analysis, look, fit), fit.model.values[name]
    effects = fit.effects.assign(
        at=values, cell=fit.model.pairs.text("outcome") + "\n" + fit.model.pairs.text("scale")
    )
    at = None
    if numeric[name].shape == "window":  # a step at each window's end
        ends, gap = numeric[name].knots, 1e-6 * (values.max() - values.min())
        at = sorted({values.min(), values.max(), *ends, *(end + gap for end in ends if end < values.max())})
    line = Curve.of(fit.curve(name, at), "x")
    # A dose joins a trial's arms; anything else, such as time, follows one arm.
    is_of_arms = effects.groupby(["study", "arm"])["at"].nunique().max() == 1
    own = effects.sort_values("at").groupby(
        ["study", "cell", "time" if is_of_arms and name != "time" else "arm"]
    )
    tips = [
        words.tip(one.study, one.estimate, one.ci_low, one.ci_high) | {name: number(one.at)}
        for one in effects.itertuples()
    ]
    layers = [
        Layer("rule", NO_EFFECT, y=[0.0]),
        *(
            Layer("line", _PATH, path["at"].tolist(), path["estimate"].tolist())
            for _, path in own
            if len(path) > 1
        ),
        Layer(
            "point",
            _PATH,
            values.tolist(),
            effects["estimate"].tolist(),
            name="A trial's own effects",
            sizes=[4.5] * len(effects),
            tips=tips,
        ),
        *line.layers(HEADLINE, f"Fitted, with {words.ci}", "At", words),
    ]
    span = widened(hull([0, *effects["estimate"], *line.estimate]), [*line.low, *line.high], 1, clip=True)
    title = "Time" if name == "time" else name
    across = Scale(
        "moderator", title + f" ({fit.model.units[name]})" * bool(fit.model.units[name]), hull(values)
    )
    notes = ["The other moderators are held at their weighted means."] * (len(fit.model.bases) > 1)
    return Plot([Panel(across, words.scale(span), layers)], notes=notes)


def correlations(analysis: Any, look: Look) -> Plot | None:
    fit, words, found = analysis.primary, Wording(analysis, look), analysis.sensitivity
    sweeps = {
        "r": ("Baseline to follow-up, r", found.curve, analysis.settings.r),
        "rho": ("Between a trial's effects, ρ", found.rhos, fit.rho),
    }
    lines = {name: Curve.of(frame, name) for name, (_, frame, _) in sweeps.items() if frame is not None}
    ends = [end for line in lines.values() for end in (*line.low, *line.high)]
    upright, panels = words.scale(widened(hull([*fit.ci, *ends]), [0], 0.6)), []
    for name, line in lines.items():
        title, _, now = sweeps[name]
        layers = [*line.layers(HEADLINE, f"Estimate and {words.ci}", f"{title} =", words)]
        layers += [Layer("rule", NO_EFFECT, y=[0.0], name="No effect")] * (
            upright.span[0] <= 0 <= upright.span[1]
        )
        shown = [now] * isinstance(now, float)
        if shown:
            layers += as_analysed(shown[0], fit.estimate, fit.ci)
        panels.append(Panel(Scale(name, title, hull([*line.x, *shown]), exact=True), upright, layers, 180))
    return Plot(panels, narrowest=200) if panels else None
