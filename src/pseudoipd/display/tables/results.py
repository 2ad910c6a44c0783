"""The treatment effect, the model behind it, and how it varies between trials."""

import math
from typing import Any

from pseudoipd.display.numbers import MISSING, Format, coverage, degrees, i_squared, number, p_phrase, percent
from pseudoipd.display.table import Cell, Column, Row, Table
from pseudoipd.display.tables import parts
from pseudoipd.display.tables.parts import numeric
from pseudoipd.models.fit import Fit
from pseudoipd.models.one_stage.fit import OneStageFit
from pseudoipd.review import Analysis
from pseudoipd.settings import LABELS, Settings, label
from pseudoipd.wording import counted


def estimator_name(analysis: Analysis, key: str) -> str:
    """The name of an estimator, whether or not it could be fitted."""
    if fit := analysis.fit(key):
        return fit.name
    if key == "one_stage":
        return "One-stage ANCOVA"
    return label("binary_model" if analysis.kind == "binary" else "effect", key)


def estimators(analysis: Analysis) -> Table:
    style, fits = Format.of(analysis.primary), analysis.estimators
    rows = []
    for key, fit in fits.items():
        i2 = i_squared(fit)
        cells: list[Cell | str] = [
            fit.name if fit.converged else f"{fit.name} (did not converge)",
            parts.count_cell(fit.k),
            *parts.inference_cells(style, fit),
            parts.variance_cell(style, fit.tau2) if fit.prediction else Cell(MISSING),
            Cell(percent(i2), (i2,)),
        ]
        rows.append(Row(cells, chosen=key == analysis.primary_key))
    for key, reason in analysis.unavailable.items():  # advice on keywords has no place in a report
        rows.append(Row([estimator_name(analysis, key), reason.partition(" Use ")[0]]))
    notes = [parts.scale_note(analysis), "The headline analysis is in bold.", *parts.cap_note(*fits.values())]
    if "ancova" in fits and (changes := fits["ancova"].contributions.routes.count("change")):
        notes.append(f"The two-stage ANCOVA takes the change score for {changes} of its trials.")
    if len({fit.contributions.names for fit in fits.values()}) > 1:
        notes.append("The rows do not all rest on the same trials.")
    columns = [
        Column("Analysis"),
        numeric("Trials"),
        *parts.inference_columns(analysis),
        numeric("τ²"),
        numeric("I²"),
    ]
    return Table(
        "The models compared" if analysis.kind == "binary" else "The estimators compared",
        columns,
        rows,
        notes,
    )


def trial_effects(analysis: Analysis) -> Table:
    style = Format.of(analysis.primary)
    rows = [
        Row(
            [
                trial.study,
                parts.row_estimate(style, trial),
                Cell(style.se(trial.se), (trial.se,)),
                Cell(percent(trial.weight, 1), (trial.weight,)),
                label("routes", trial.route),
            ]
        )
        for trial in analysis.primary.studies.itertuples()
    ]
    columns = [
        Column("Trial"),
        parts.estimate_column(analysis),
        numeric("SE"),
        numeric("Weight"),
        Column("Route"),
    ]
    return Table("Each trial's effect", columns, rows, [parts.scale_note(analysis)])


def absolute_risks(analysis: Analysis) -> Table | None:
    if (risks := analysis.absolute_risks) is None:
        return None
    digits = 0 if min(risks.control_risk, abs(risks.difference)) >= 0.01 else 1

    def per_thousand(*shares: float) -> Cell:
        value, *ends = texts = [number(1000 * share, digits) for share in shares]
        return Cell(
            f"{value} ({' to '.join(ends)})" if ends else texts[0], tuple(1000 * share for share in shares)
        )

    rows = [
        Row(["With control", per_thousand(risks.control_risk)]),
        Row(["With treatment", per_thousand(risks.treated_risk, *risks.treated_ci)]),
        Row(["Difference", per_thousand(risks.difference, *risks.difference_ci)], chosen=True),
    ]
    columns = [Column("Risk"), parts.estimate_column(analysis, "Events per 1,000")]
    return Table(
        "Absolute effects", columns, rows, [f"The control risk is {risks.source}, and is taken as known."]
    )


def model(analysis: Analysis) -> Table:
    fit: Any = analysis.primary
    if analysis.kind == "binary":
        items = list(fit.reporting)
    elif isinstance(fit, OneStageFit):
        items = _one_stage_items(fit, analysis.settings)
    else:
        items = _two_stage_items(fit, analysis.settings)
    return Table(
        f"The headline model: {fit.name}", [Column("Item"), Column("Detail")], [Row(item) for item in items]
    )


def _one_stage_items(fit: OneStageFit, settings: Settings) -> list[tuple[str, str]]:
    terms = "intercept" if fit.centre is None else "intercept and baseline slope"
    study = f"Each trial has its own {terms}" if settings.study == "stratified" else f"Random {terms}"
    if settings.study == "random" and (settings.random_treatment or fit.centre is not None):
        study += f"; {settings.covariance} covariance of the random effects"
    state = (
        f"{'Converged' if fit.converged else 'Did not converge'} in {counted(fit.iterations, 'iteration')}"
    )
    if fit.boundary:
        state += ", on a boundary (a variance of zero or a correlation of ±1)"
    fitted = f"log-likelihood {number(fit.loglik, 2)}, AIC {number(fit.aic, 1)}"
    return [
        ("Data", f"{counted(fit.k, 'trial')}, {counted(fit.n_people, 'participant')}"),
        ("Study effect", study),
        (
            "Treatment effect",
            "Random: it varies between trials" if settings.random_treatment else "Common to all trials",
        ),
        ("Residual variance", label("variance", settings.variance)),
        ("Estimation", f"{settings.method}; {fitted} ({counted(fit.parameters, 'parameter')})"),
        ("Interval", _interval_rule(fit, "df", settings.df)),
        ("Convergence", state),
    ]


def _two_stage_items(fit: Fit, settings: Settings) -> list[tuple[str, str]]:
    routes = fit.contributions.routes
    by_route = (
        f"{label('routes', route)}: {counted(routes.count(route), 'trial')}"
        for route in dict.fromkeys(routes)
    )
    measure = label("measure", fit.scale)
    if fit.scale == "SMD":
        measure += f" (Hedges' g); standardiser: {label('standardiser', settings.standardiser)}"
    pooling = f"Inverse variance, random effects; τ² by {label('tau2_method', settings.tau2_method)}"
    if fit.prediction is None:
        pooling = "None: there is one trial" if fit.k == 1 else "Inverse variance, common effect"
    return [
        ("Measure", measure),
        ("Trials' effects", "; ".join(by_route)),
        ("Pooling", pooling),
        ("Interval", _interval_rule(fit, "test", settings.test)),
    ]


def _interval_rule(fit: Fit, field: str, rule: str) -> str:
    if math.isinf(fit.df):
        return "Normal"
    if rule == "capped-kr" and fit.prediction is None:
        return f"t on the {degrees(fit.df)} residual df"
    cap = f"; the cap {'set' if fit.capped else 'did not affect'} the interval" if rule == "capped-kr" else ""
    return f"{LABELS[field][rule]} ({degrees(fit.df)} df){cap}"


def residual_structures(analysis: Analysis) -> Table | None:
    if (frame := analysis.residual_structures) is None:
        return None
    style, lowest = Format.of(analysis.primary), frame.aic.min()
    rows = [
        Row(
            [
                label("variance", fit.variance),
                parts.row_estimate(style, fit),
                Cell(style.se(fit.se), (fit.se,)),
                parts.variance_cell(style, fit.tau2),
                *(Cell(number(value, 1), (value,)) for value in (fit.loglik, fit.aic, fit.aic - lowest)),
            ],
            chosen=fit.chosen,
        )
        for fit in frame.itertuples()
    ]
    numbers = map(numeric, ("SE", "τ²", "Log-likelihood", "AIC", "ΔAIC"))
    notes = [f"Fitted by {analysis.settings.method}. A lower AIC is better; the chosen structure is in bold."]
    if analysis.primary_key != "one_stage" and (one_stage := analysis.fit("one_stage")):
        notes.append(f"This is not the headline model, and uses {counted(one_stage.k, 'trial')}.")
    columns = [Column("Residual variance"), parts.estimate_column(analysis), *numbers]
    return Table("The one-stage model under each residual structure", columns, rows, notes)


def heterogeneity(analysis: Analysis) -> Table | None:
    fit: Any = analysis.primary
    style, level = Format.of(fit), coverage(fit.level)
    rows, notes = [], []

    def add(name: str, value: float | None, ends: tuple[float, float] | None, words: Any) -> None:
        interval = Cell(" to ".join(map(words, ends)), ends) if ends else Cell(MISSING)
        rows.append(Row([name, Cell(words(value), (value,)), interval]))

    if fit.prediction:
        # Q-profile gives "0 to 0" when it rejects every τ², which would read as certainty.
        limits = fit.tau2_ci if fit.tau2_ci and fit.tau2_ci[1] > 0 else None
        add("Between-trial variance, τ²", fit.tau2, limits, style.variance)
        roots = limits and (math.sqrt(limits[0]), math.sqrt(limits[1]))
        add("Between-trial SD, τ", math.sqrt(fit.tau2), roots, style.se)
        new_trial = Cell(style.interval(*fit.prediction), tuple(map(style.shown, fit.prediction)))
        centre = Cell(style.number(fit.estimate), (style.shown(fit.estimate),))
        rows.append(Row([f"{fit.scale} in a new trial (prediction interval)", centre, new_trial]))
        if fit.tau2_ci and not limits:
            notes.append("τ² has no interval, because the trials agree more closely than chance would allow.")
        elif limits:
            notes.append(f"τ²'s interval is by {'Q-profile' if hasattr(fit, 'q') else 'profile likelihood'}.")
        if style.log:
            notes.append("τ² and τ are on the log scale; I² and Q come from the trials' observed effects.")
    if (i2 := i_squared(fit)) is not None:
        add("Share of variation not due to chance, I²", i2, None, percent)
    if fit.k > 1 and hasattr(fit, "q"):
        name = f"Cochran's Q, on {fit.k - 1} df ({p_phrase(fit.q_p)})"
        add(name, fit.q, None, lambda q: number(q, 2))
    columns = [Column("Measure"), numeric("Estimate"), Column(f"{level} interval", ("Low", "High"))]
    return Table("Heterogeneity", columns, rows, notes) if rows else None
