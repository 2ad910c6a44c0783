"""The forest plot of the headline analysis, for means and for counts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from pseudoipd.display.charts import statistics
from pseudoipd.display.charts.arms import count_table, mean_table
from pseudoipd.display.charts.bias import Lights
from pseudoipd.display.charts.figure import Look
from pseudoipd.display.charts.fits import (
    POOLED,
    PREDICTION,
    SMALLEST_SQUARE,
    pooled_interval,
    trial_intervals,
    trial_shares,
)
from pseudoipd.display.charts.ordering import subgroup_order, trial_order
from pseudoipd.display.charts.parts import Cell, Column, Interval, Ladder, Pen, Row, Section
from pseudoipd.display.charts.parts.axes import Span
from pseudoipd.display.charts.parts.lettering import wrap
from pseudoipd.display.charts.wording import Wording, not_included
from pseudoipd.display.numbers import coverage, decimals_of, is_posterior, number, percent
from pseudoipd.errors import SettingsError
from pseudoipd.models.fit import Fit
from pseudoipd.models.two_stage.subgroups import Subgroups
from pseudoipd.notes import Note, Remedy
from pseudoipd.settings import choices, label
from pseudoipd.wording import listed

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

_ROUTES = {
    "reported_ancova": ("R", "ANCOVA as reported"),
    "ancova": ("A", "ANCOVA recovered from the summaries"),
    "change": ("C", "change score"),
    "followup": ("F", "follow-up only"),
    "reported_smd": ("S", "SMD as reported"),
    "sheet": ("E", "effect size as given in the sheet"),
}
_FOOTNOTES = {
    "*": "0.5 was added to each cell for the trial's own estimate.",
    "†": "Imputed, or rests on an imputed value (open square).",
    "‡": "Mean or SD estimated from quantiles.",
    "§": "Signs reversed, as the scale runs the other way.",
    "¶": "Corrected for clustering.",
}
_REPORTED = Pen("ink", "square", width=1.1)
_IMPUTED = Pen("ink", "square", width=1.1, hollow=True)
_SUBTOTAL = Pen("muted", hollow=True)
_WIDEST_CELL = 130


class _Column(NamedTuple):
    """A column with its cell for each trial. Pooled rows leave it blank, unless they name its `part`."""

    column: Column
    cells: Mapping[str, Cell]
    part: str = ""


def forest(analysis: "Analysis", look: Look) -> Ladder:
    return _Forest(analysis, look).ladder()


def axis_limits(limits: Span | None, log: bool) -> Span | None:
    """As fitted, from those typed."""
    if limits is None or not log:
        return limits
    if limits[0] <= 0:
        raise SettingsError(
            Note("The axis shows ratios, so its limits must be above 0.", remedies=[Remedy("limits")])
        )
    return math.log(limits[0]), math.log(limits[1])


class _Forest:
    def __init__(self, analysis: "Analysis", look: Look) -> None:
        self.fit = fit = analysis.primary
        self.analysis, self.options = analysis, look.options
        self.words = words = Wording(analysis, look)
        self.studies = trial_order(analysis, look.options)
        self.intervals = trial_intervals(fit, _REPORTED)
        self.shares = trial_shares(fit)
        self.square_scale = (11.5 if fit.k <= 30 else 9) / math.sqrt(max(self.shares.values()))
        self.routes = dict(zip(fit.contributions.names, fit.contributions.routes, strict=True))
        self.routes_used = [route for route in _ROUTES if route in self.routes.values()]
        summaries = analysis.summaries
        imputed = summaries.imputed_in(fit.contributions)
        if analysis.kind == "binary":
            self.arms = count_table(summaries, words, look.options)
        else:
            self.arms = mean_table(summaries, words, look.options, self.routes, imputed)
        marked = {
            "*": [study for study, route in self.routes.items() if route.endswith("0.5")],
            "†": imputed,
            "‡": summaries.estimated_in(fit.contributions),
            "§": compress(summaries.studies, summaries.flipped),
            "¶": compress(summaries.studies, summaries.design_effect.max(axis=1) > 1),
        }
        self.marks = dict.fromkeys(self.studies, "")
        for mark, studies in marked.items() if look.options.marks else ():
            for study in self.marks.keys() & studies:
                self.marks[study] += mark
        self.effects = {
            study: words.format.estimate(each.estimate, (each.low, each.high))
            for study, each in self.intervals.items()
        }
        self.lights = Lights(look.bias, self.studies, brief=True) if look.bias and look.options.bias else None
        self.columns = self._columns()

    def _columns(self) -> list[_Column]:
        chosen = self.options.columns
        columns = [_sheet_column(self.analysis, name) for name in self.options.sheet_columns]
        columns += [
            _Column(each.column, each.cells, f"arm {place}") for place, each in enumerate(self.arms.columns)
        ]
        if "effect" in chosen:
            columns.append(_Column(self.words.column, self.effects, "effect"))
        if "weight" in chosen:
            weights = {study: percent(share, 1) for study, share in self.shares.items()}
            columns.append(_Column(Column("Weight"), weights, "weight"))
        if self._routes_shown:
            letters = {study: _ROUTES.get(route, "-")[0] for study, route in self.routes.items()}
            columns.append(_Column(Column("Route", align="center"), letters))
        columns += [_Column(*each) for each in self.lights.columns()] if self.lights else []
        return columns or [_Column(Column(""), {})]

    @property
    def _routes_shown(self) -> bool:
        return len(self.routes_used) > 1 and "route" in self.options.columns

    def ladder(self) -> Ladder:
        fit, subgroups = self.fit, self.analysis.subgroups
        rows = self._grouped(subgroups) if subgroups else list(map(self._trial, self.studies))
        rows[-1].keep_with_next = True
        ruler = self.words.ruler(
            guide=fit.estimate if fit.k > 1 else None, limits=axis_limits(self.options.limits, self.words.log)
        )
        tests = [statistics.heterogeneity(fit, self.words), statistics.overall_test(fit, self.words)]
        tests += [statistics.subgroup_test(subgroups)] if subgroups else []
        return Ladder(
            "Trial",
            [each.column for each in self.columns],
            [Section(rows + self._overall(), ruler)],
            statistics=tests if self.options.statistics else (),
            legend=self.lights.legend if self.lights else (),
            notes=[*(self.lights.notes if self.lights else ()), *self._notes()],
        )

    def _cells(self, parts: Mapping[str, str]) -> list[Cell]:
        return [parts.get(each.part, "") for each in self.columns]

    def _trial(self, study: str) -> Row:
        marks, share = self.marks[study], self.shares[study]
        across = max(self.square_scale * math.sqrt(share), SMALLEST_SQUARE)
        tip = {
            "title": study,
            self.words.column.title: self.effects[study],
            "Weight": percent(share, 1),
            "Route": label("routes", self.routes[study]),
            **self.arms.tips[study],
        }
        if marks:
            tip["Note"] = " ".join(_FOOTNOTES[mark] for mark in marks)
        return Row(
            f"{study}\u00a0{marks}" if marks else study,
            [each.cells.get(study, "") for each in self.columns],
            [self.intervals[study]._replace(pen=_IMPUTED if "†" in marks else _REPORTED, across=across)],
            tip=tip,
        )

    def _pooled(self, name: str, fit: Fit, pen: Pen) -> Row:
        studies = [study for study in fit.contributions.names if study in self.routes]
        parts = {f"arm {place}": each.total(studies) for place, each in enumerate(self.arms.columns)}
        parts["effect"] = self.words.format.estimate(fit.estimate, fit.ci)
        parts["weight"] = percent(sum(self.shares[study] for study in studies), 1)
        tip = self.words.fit_tip(fit)
        return Row(name, self._cells(parts), [pooled_interval(fit, pen)], "strong", tip)

    def _grouped(self, subgroups: Subgroups) -> list[Row]:
        rows: list[Row] = []

        def block(name: str, members: set[str]) -> None:
            heading = f"{subgroups.column}: {name}"
            rows.append(Row(heading, style="accent", space_above=7 if rows else 1, keep_with_next=True))
            rows.extend(self._trial(study) for study in self.studies if study in members)

        for name in subgroup_order(subgroups.fits, self.options):
            fit = subgroups.fits[name]
            block(name, set(fit.contributions.names))
            if fit.k > 1:
                rows[-1].keep_with_next = True
                rows.append(self._pooled("Subtotal", fit, _SUBTOTAL))
                if self.options.statistics and (line := statistics.heterogeneity(fit, self.words)):
                    rows[-1].keep_with_next = True
                    rows.append(Row(line, style="note"))
        placed = {study for fit in subgroups.fits.values() for study in fit.contributions.names}
        if rest := set(self.studies) - placed:
            block("not in any subgroup", rest)
        return rows

    def _overall(self) -> list[Row]:
        fit = self.fit
        rows = [
            replace(self._pooled("Overall", fit, POOLED), space_above=5, shaded=True, keep_with_next=True)
        ]
        if fit.prediction is not None and self.options.prediction:
            text = self.words.format.interval(*fit.prediction)
            name = f"{coverage(fit.level)} prediction interval"
            bar = Interval(fit.estimate, *fit.prediction, PREDICTION, "bar")
            tip = {"title": name, "Effect in a new trial": text}
            rows.append(Row(name, self._cells({"effect": f" ({text})"}), [bar], tip=tip))
        return rows

    def _notes(self) -> list[str]:
        used = "".join(self.marks.values())
        marks = [f"{mark}\u00a0{words}" for mark, words in _FOOTNOTES.items() if mark in used]
        absent = not_included(self.fit.set_aside_reasons)
        return [" ".join(self._model()), " ".join([*marks, *self.arms.notes, *absent])]

    def _model(self) -> Sequence[str]:
        fit, words = self.fit, self.words
        name = fit.name
        # The route is named below.
        if self.analysis.primary_key in choices("effect") and fit.estimand == "effect":
            name = (
                f"Random-effects pool ({label('tau2_method', fit.settings.tau2_method)})"
                if fit.varies
                else "Inverse-variance pool"
            )
        named = words.comparison.when or (words.treated, words.control) != ("treatment", "control")
        sentences = [f"{words.comparison}."] if named else []
        sentences.append(
            f"{name}, {fit.k} trials." if fit.k > 1 else "One trial: its own result, not a pool."
        )
        if fit.k > 1 and not fit.varies:
            sentences.append("The effect is taken to be common to all trials.")
        if is_posterior(fit):
            sentences.append("The overall result is a posterior median with its credible interval.")
        if not fit.converged:
            sentences.append("The fit did not converge.")
        if self._routes_shown:
            sentences.append(f"Route: {'; '.join(', '.join(_ROUTES[route]) for route in self.routes_used)}.")
        elif self.routes_used:
            ways = listed([_ROUTES[route][1] for route in self.routes_used], last="or")
            sentences.append(f"Each trial's effect: {ways}.")
        if self.analysis.subgroups:
            sentences.append("Subtotals are two-stage pools of the trials' own effects.")
            sentences += self.analysis.subgroups.notes
        return sentences


def _sheet_column(analysis: "Analysis", name: str) -> _Column:
    values = analysis.trials.trial_values(name).dropna()
    numeric = pd.api.types.is_numeric_dtype(values)
    digits = decimals_of(values) if numeric else 0
    cells = {
        study: number(value, digits) if numeric else "\n".join(wrap(value, _WIDEST_CELL))
        for study, value in values.items()
    }
    title = "\n".join(wrap(name, _WIDEST_CELL, "strong"))
    return _Column(Column(title, align="right" if numeric else "left", after_plot=False), cells)
