"""A network's forest plots, and its results over the correlation."""

import math
from dataclasses import replace
from typing import Any

from pseudoipd.display.charts.curves import HEADLINE, Curve
from pseudoipd.display.charts.figure import Look
from pseudoipd.display.charts.fits import OTHER, POOLED
from pseudoipd.display.charts.forest import axis_limits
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
)
from pseudoipd.display.charts.wording import Wording, sides_of
from pseudoipd.display.network.tables import RANKS_MEAN
from pseudoipd.display.network.text import against, format_of, inconsistency
from pseudoipd.display.numbers import MISSING, coverage, number, p_phrase, percent
from pseudoipd.models.intervals import quantile
from pseudoipd.wording import listed

_ESTIMATE = Pen("accent", "square", width=1.6)
_PREDICTION = Pen("red", width=1.6)
_INDIRECT = Pen("ink", "triangle-up", width=1.3, hollow=True)
_NOW = Pen("red", "circle", width=1.5)


def _wording(analysis: Any, look: Look, first: str, second: str) -> Wording:
    words = Wording(next(iter(analysis.parts.values())), look)
    words.sides = sides_of(first, second, analysis.direction, analysis.kind == "binary")
    words.axis = words.effect + ", log scale" * words.log
    if look.options.decimals is None:
        words.format = format_of(analysis.primary)
    return words


def _row(words: Wording, label: str, cells: list[str], interval: Interval, **rest: Any) -> Row:
    shown = words.format.estimate(interval.estimate, interval[1:3])
    return Row(label, [*cells, shown], [interval], tip=words.tip(label, *interval[:3]), **rest)


def _heading(words: str) -> Row:
    return Row(words, style="accent", space_above=4, keep_with_next=True)


def forest(analysis: Any, look: Look) -> Ladder:
    """Best first, if it is known which way is better."""
    fit, options = analysis.primary, look.options
    words, scores = (
        _wording(analysis, look, "the treatment", fit.reference),
        fit.p_scores if analysis.direction else {},
    )
    direct = fit.links
    has_prediction = options.prediction and fit.heterogeneity_df > 0
    order = list(fit.treatments if scores else fit.treatments[1:])
    if scores and options.order != "name":
        order.sort(key=lambda name: -scores[name])
    elif options.order == "effect":
        order.sort(key=lambda name: fit.against_reference[name].estimate)
    rows = []
    for name in order[:: -1 if options.reverse else 1]:
        score = [number(round(scores[name], 2), 2)] if scores else []
        if (one := fit.against_reference.get(name)) is None:
            rows.append(Row(f"{name} (reference)", ["", "", *[""] * has_prediction, *score], space_above=2))
            continue
        row = _row(
            words,
            name,
            [str(direct[name, fit.reference])],
            Interval(one.estimate, one.ci[0], one.ci[1], _ESTIMATE),
            space_above=2,
        )
        if has_prediction:
            low, high = one.prediction
            row.intervals = [*row.intervals, Interval(one.estimate, low, high, _PREDICTION, "bar")]
            row.cells = [*row.cells, words.format.interval(low, high)]
        rows.append(replace(row, cells=[*row.cells, *score]))
    columns = [
        Column("Direct trials", after_plot=False),
        words.column,
        *[Column("Prediction")] * has_prediction,
        *[Column("P-score")] * bool(scores),
    ]
    spread = [f"Heterogeneity: τ² = {words.format.variance(fit.tau2)}."] * bool(fit.heterogeneity_df)
    notes = [f"{fit.name}, {fit.k} trial{'s' * (fit.k > 1)}.", *[RANKS_MEAN] * bool(scores)]
    notes += [f"Not included: {listed(fit.set_aside_reasons)}."] * bool(fit.set_aside_reasons)
    return Ladder(
        f"Against {fit.reference}",
        columns,
        [Section(rows, words.ruler(limits=axis_limits(options.limits, words.log)))],
        statistics=[*spread, inconsistency(fit)] if options.statistics else (),
        notes=[
            " ".join(
                [
                    *[f"The lower bar is the {coverage(fit.level)} prediction interval."] * has_prediction,
                    *notes,
                ]
            )
        ],
    )


def split(analysis: Any, look: Look) -> Ladder | None:
    fit, words, rows = analysis.primary, _wording(analysis, look, "the first", "the second"), []
    for own, whole in zip(fit.evidence.itertuples(), fit.comparisons.itertuples(), strict=True):
        if own.trials and not math.isnan(own.indirect):
            shares = percent(100 * own.direct_share), percent(100 * (1 - own.direct_share))
            direct = Interval(own.direct, own.direct_low, own.direct_high, OTHER)
            indirect = Interval(own.indirect, own.indirect_low, own.indirect_high, _INDIRECT)
            pooled = Interval(whole.estimate, whole.ci_low, whole.ci_high, POOLED, "diamond")
            rows += [
                _heading(f"{against(own)} (difference: {p_phrase(own.p)})"),
                _row(words, "Direct", [str(own.trials), shares[0]], direct, keep_with_next=True),
                _row(words, "Indirect", ["", shares[1]], indirect, keep_with_next=True),
                _row(words, "Network", ["", ""], pooled, style="strong"),
            ]
    columns = [Column("Trials", after_plot=False), Column("Share", after_plot=False), words.column]
    return words.ladder("Comparison", columns, rows, None, statistics=[inconsistency(fit)]) if rows else None


def trials(analysis: Any, look: Look) -> Ladder:
    fit, words, rows = analysis.primary, _wording(analysis, look, "the first", "the second"), []
    z = float(quantile(math.inf, fit.level))
    imputed = set(fit.model.pairs.study[analysis.marks["imputed"]]) if look.options.marks else set()
    studies: dict[str, list[Any]] = {}
    for one in fit.studies.itertuples():
        studies.setdefault(against(one), []).append(one)
    for whole in fit.comparisons.itertuples():
        if against(whole) not in studies:
            continue
        rows.append(_heading(against(whole)))
        for one in studies[against(whole)]:
            pen = Pen("ink", "square", width=1.1, hollow=one.study in imputed)
            interval = Interval(
                one.estimate, one.estimate - z * one.se, one.estimate + z * one.se, pen, across=5
            )
            people = number(one.participants, 0) if one.participants > 0 else MISSING
            rows.append(_row(words, one.study + "\u00a0†" * (one.study in imputed), [people], interval))
        pooled = Interval(whole.estimate, whole.ci_low, whole.ci_high, POOLED, "diamond")
        rows.append(_row(words, "Network", [""], pooled, style="strong"))
    notes = ["†\u00a0Rests on an imputed value (open square)."] * bool(imputed)
    columns = [Column("People", after_plot=False), words.column]
    return words.ladder("Comparison and trial", columns, rows, None, notes=notes)


def correlations(analysis: Any, look: Look) -> Plot | None:
    if (curve := analysis.sensitivity.curve) is None:
        return None
    fit, words = analysis.primary, _wording(analysis, look, "the treatment", analysis.primary.reference)
    lines = Curve.by(curve[curve.versus == fit.reference], "r", "treatment")
    whole = analysis.completed[0]
    in_use = {r for r, _ in whole.layout.filling.r_origins(whole.settings).values()}
    shown = list(in_use) * (len(in_use) == 1)
    ends = [end for line in lines.values() for end in (*line.low, *line.high)]
    ends += [end for one in fit.against_reference.values() for end in one.ci]
    upright, panels = words.scale(hull([0, *ends])), []
    for name, line in lines.items():
        one = fit.against_reference[name]
        layers = [
            *line.layers(HEADLINE, f"Estimate and {words.ci}", "r =", words),
            Layer("rule", NO_EFFECT, y=[0.0], name="No effect"),
        ]
        if shown:
            layers.append(Layer("rule", _NOW, shown, [one.ci[0]], y2=[one.ci[1]]))
            layers.append(Layer("point", _NOW, shown, [one.estimate], name="This analysis"))
        across = Scale("r", "Correlation between baseline and follow-up", hull([*line.x, *shown]), exact=True)
        panels.append(Panel(across, upright, layers, 130, [(against(one), "strong")]))
    return Plot(panels, narrowest=150)
