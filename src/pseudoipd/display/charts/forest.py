"""The forest plot of the headline analysis, for means and for counts."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

from pseudoipd.display.charts.arms import count_table, mean_table
from pseudoipd.display.charts.canvas import Canvas, Pen
from pseudoipd.display.charts.figure import POOLED, Sheet, pooled_interval, trial_intervals, trial_shares
from pseudoipd.display.charts.intervals import Interval
from pseudoipd.display.charts.ladder import Column, Ladder, Row
from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import coverage, degrees, i_squared, number, p_phrase, percent
from pseudoipd.models.fit import Fit
from pseudoipd.models.two_stage.moderators import Subgroups
from pseudoipd.settings import label
from pseudoipd.wording import listed

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

_ROUTE_MARKS = {"reported_ancova": "R", "ancova": "A", "change": "C", "followup": "F", "reported_smd": "S"}
_ROUTE_WORDS = {
    "reported_ancova": "ANCOVA as reported",
    "ancova": "ANCOVA recovered from the summaries",
    "change": "change score",
    "followup": "follow-up only",
    "reported_smd": "SMD as reported",
}
_FOOTNOTES = {
    "*": "0.5 was added to each cell for the trial's own estimate.",
    "†": "Imputed, or has an imputed correlation, SD or mean (open square).",
    "‡": "Mean or SD estimated from quantiles.",
    "§": "Signs reversed, as the scale runs the other way.",
    "¶": "Corrected for clustering.",
}
_REPORTED = Pen("ink", "square", width=1.1)
_IMPUTED = Pen("ink", "square", width=1.1, hollow=True)
_PREDICTION = Pen("red", None, width=2.2)
_SMALLEST_SQUARE = 3.0


def forest(analysis: "Analysis", sheet: Sheet) -> list[Canvas]:
    return _Forest(analysis).ladder().draw(sheet.width, sheet.page_height)


def subgroup_test(subgroups: Subgroups) -> str:
    return f"Subgroup differences: {_chi_squared(subgroups.q, subgroups.df, subgroups.p)}"


def _chi_squared(q: float, df: int, p: float) -> str:
    return _unbroken(f"Q = {q:.2f} on {df} df,") + " " + _unbroken(p_phrase(p))


def _unbroken(text: str) -> str:
    return text.replace(" ", "\u00a0")


class _Forest:
    def __init__(self, analysis: "Analysis") -> None:
        self.fit = fit = analysis.primary
        self.model = "Two-stage pool" if analysis.primary_key == "best" else fit.name
        self.subgroups = analysis.subgroups
        self.words = Wording(analysis)
        self.intervals = trial_intervals(fit, _REPORTED)
        self.shares = trial_shares(fit)
        self.square_scale = (11.5 if fit.k <= 30 else 9) / math.sqrt(max(self.shares.values()))
        self.routes = dict(zip(fit.contributions.names, fit.contributions.routes, strict=True))
        summaries = analysis.summaries
        if analysis.kind == "binary":
            self.arms = count_table(summaries)
        else:
            self.arms = mean_table(summaries, self.routes, one_scale=fit.scale == "MD")
        flags = {"†": summaries.imputed, "‡": summaries.estimated, "§": summaries.flipped}
        flags["¶"] = summaries.design_effect.max(axis=1) > 1
        self.marks = {study: "*" * route.endswith("0.5") for study, route in self.routes.items()}
        for mark, flagged in flags.items():
            for study in self.marks.keys() & compress(summaries.studies, flagged):
                self.marks[study] += mark
        self.routes_used = [route for route in _ROUTE_MARKS if route in self.routes.values()]
        self.routes_differ = len(self.routes_used) > 1

    def ladder(self) -> Ladder:
        fit, words = self.fit, self.words
        rows = self._grouped(self.subgroups) if self.subgroups else list(map(self._trial, self.routes))
        rows[-1].keep_with_next = True
        rows += self._overall()
        columns = [
            *self.arms.columns,
            words.column,
            Column("Weight"),
            *[Column("Route", align="pair")] * self.routes_differ,
        ]
        guide = fit.estimate if fit.k > 1 else None
        return words.ladder("Trial", columns, rows, guide=guide, notes=self._notes())

    def _cells(self, arms: Sequence[str], estimate: str, weight: str = "", route: str = "") -> list[str]:
        return [*arms, estimate, weight, *[route] * self.routes_differ]

    def _trial(self, study: str) -> Row:
        estimate, low, high, *_ = self.intervals[study]
        marks, route, share, arms = (
            self.marks[study],
            self.routes[study],
            self.shares[study],
            self.arms.trials[study],
        )
        text, weight = self.words.format.estimate(estimate, (low, high)), percent(share, 1)
        across = max(self.square_scale * math.sqrt(share), _SMALLEST_SQUARE)
        tip = {
            "title": study,
            self.words.column.title: text,
            "Weight": weight,
            "Route": label("routes", route),
        }
        if marks:
            tip["Note"] = " ".join(_FOOTNOTES[mark] for mark in marks)
        return Row(
            f"{study}\u00a0{marks}" if marks else study,
            self._cells(arms.cells, text, weight, _ROUTE_MARKS.get(route, "")),
            [Interval(estimate, low, high, _IMPUTED if "†" in marks else _REPORTED, across=across)],
            tip=tip | arms.tip,
        )

    def _pooled(self, name: str, fit: Fit, pen: Pen) -> Row:
        studies = fit.contributions.names
        share = sum(self.shares.get(study, 0) for study in studies)
        totals = self.arms.totals([study for study in studies if study in self.routes])
        return Row(
            name,
            self._cells(totals, self.words.format.estimate(fit.estimate, fit.ci), percent(share, 1)),
            [pooled_interval(fit, pen)],
            "strong",
            self.words.fit_tip(fit),
            keep_with_next=True,
        )

    def _grouped(self, subgroups: Subgroups) -> list[Row]:
        rows: list[Row] = []

        def block(name: str, studies: Sequence[str]) -> None:
            heading = f"{subgroups.column}: {name}"
            rows.append(Row(heading, style="accent", space_above=7 if rows else 1, keep_with_next=True))
            rows.extend(self._trial(study) for study in studies if study in self.routes)

        for name, fit in subgroups.fits.items():
            block(name, fit.contributions.names)
            if fit.k > 1:
                rows[-1].keep_with_next = True
                rows += [
                    self._pooled("Subtotal", fit, Pen("muted")),
                    Row(self._heterogeneity(fit), style="note"),
                ]
        placed = {study for fit in subgroups.fits.values() for study in fit.contributions.names}
        if rest := [study for study in self.routes if study not in placed]:
            block("not in any subgroup", rest)
        return rows

    def _overall(self) -> list[Row]:
        fit = self.fit
        rows = [self._pooled("Overall", fit, POOLED)]
        rows[0].space_above, rows[0].shaded = 5, True
        if fit.prediction is not None:
            text = self.words.format.interval(*fit.prediction)
            name = f"{coverage(fit.level)} prediction interval"
            cells = self._cells([""] * len(self.arms.columns), f" ({text})")
            bar = Interval(fit.estimate, *fit.prediction, _PREDICTION, "bar")
            rows.append(Row(name, cells, [bar], tip={"title": name, "Effect in a new trial": text}))
        statistic = number(fit.estimate / fit.se, 2)
        test = f"z = {statistic}," if math.isinf(fit.df) else f"t = {statistic} on {degrees(fit.df)} df,"
        lines = [self._heterogeneity(fit)] if i_squared(fit) is not None else []
        lines.append(f"Overall effect: {_unbroken(test)} {_unbroken(p_phrase(fit.p))}")
        if self.subgroups:
            lines.append(subgroup_test(self.subgroups))
        rows += [Row(line, style="key") for line in lines]
        for row in rows:
            row.keep_with_next = True
        return rows

    def _heterogeneity(self, fit: Fit) -> str:
        parts = []
        if fit.prediction is not None:
            parts.append(_unbroken(f"τ² = {self.words.format.variance(fit.tau2)}"))
        if (i2 := i_squared(fit)) is not None:
            parts.append(_unbroken(f"I² = {percent(i2)}".replace("= <", "< ").replace("= >", "> ")))
        if (q := getattr(fit, "q", None)) is not None:
            parts.append(_chi_squared(q, fit.k - 1, getattr(fit, "q_p", math.nan)))
        return f"Heterogeneity: {'; '.join(parts)}"

    def _notes(self) -> list[str]:
        fit = self.fit
        model = f"{self.model}, {fit.k} trials." if fit.k > 1 else "One trial: its own result, not a pool."
        if fit.k > 1 and fit.prediction is None:
            model += " The effect is taken to be common to all trials."
        if not fit.converged:
            model += " The fit did not converge."
        if self.routes_differ:
            key = "; ".join(f"{_ROUTE_MARKS[route]}, {_ROUTE_WORDS[route]}" for route in self.routes_used)
            model += f" Route: {key}."
        elif self.routes_used:
            model += f" Each trial's effect: {_ROUTE_WORDS[self.routes_used[0]]}."
        if self.subgroups:
            model += " Subtotals are two-stage pools of the trials' own effects."
        used = "".join(self.marks.values())
        marks = [f"{mark}\u00a0{words}" for mark, words in _FOOTNOTES.items() if mark in used]
        absent = [f"Not included: {listed(fit.left_out)}."] if fit.left_out else []
        return [note for note in (model, " ".join([*marks, *self.arms.notes, *absent])) if note]
