"""Fit one review of event counts, or say why it cannot be fitted."""

from typing import Any

import numpy as np
from scipy import special

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.models.counts.batch import infer, succeeded
from pseudoipd.models.counts.catalogue import (
    MODELS,
    headline_model,
    measure_of,
    model_of,
    obstacles,
    unused,
    varies,
)
from pseudoipd.models.counts.result import BinaryFit
from pseudoipd.models.counts.solution import Solution
from pseudoipd.models.counts.tables import has_zero_cell, trial_contrasts
from pseudoipd.models.effects.remarks import sentences
from pseudoipd.models.fit import Contributions, estimate_of, lone_trial
from pseudoipd.models.intervals import prediction_interval
from pseudoipd.models.request import settings_for
from pseudoipd.models.two_stage.pooling import pool
from pseudoipd.notes import Note
from pseudoipd.settings import BinaryMethod, BinaryModel, Settings, label
from pseudoipd.trials import Trials
from pseudoipd.wording import counted

_ZERO_VARIANCE, _UNIT_CORRELATION = 1e-6, 0.9999
_TOLERABLE_ERROR = 0.05  # of a standard error


def binary(
    trials: Trials, model: BinaryModel | None = None, method: BinaryMethod | None = None, **options: Any
) -> BinaryFit:
    """Meta-analyse event counts.

    `model` is "random" (the default), "stratified", "bivariate", "two_stage", "common", "mantel_haenszel" or
    "peto". The first two are fitted by `method` "aghq" (the default, with `nodes=9`), "laplace" or "pql".
    The other options are fields of `Settings`: chiefly `measure`, `tau2_method`, `test`, `drop_double_zeros`
    and `level`. If no model is named, it is "two_stage" for `measure="RR"` or `"RD"`, and for a single trial.
    """
    named = {name: value for name, value in (("binary_model", model), ("binary_method", method)) if value}
    settings = settings_for(trials, **{**options, **named})
    if model is None and "binary_model" not in options:
        settings = settings.replace(
            binary_model=headline_model(settings, len(trials.summaries(settings).studies))[0]
        )
    return fit_binary(trials, settings)


@np.errstate(all="ignore")
def fit_binary(trials: Trials, settings: Settings) -> BinaryFit:
    """`binary`, from settings that are already validated. It fits the model that they name, and no other."""
    if trials.kind != "binary":
        raise DataError("These trials report means, not event counts. Use pseudoipd.analyse or one_stage.")
    model, summaries = model_of(settings), trials.summaries(settings)
    events, n = summaries.events / summaries.design_effect, summaries.n / summaries.design_effect
    dropped = unused(events, n, settings)
    left_out = dict(summaries.left_out)
    for row in np.flatnonzero(dropped):
        left_out[summaries.studies[row]] = f"{'everybody' if events[row].any() else 'nobody'} had the event"
    names = tuple(name for name, gone in zip(summaries.studies, dropped, strict=True) if not gone)
    events, n = events[~dropped], n[~dropped]

    if reason := _obstacle(events, n, settings):
        problems = [Note(f"not used: {why}", study) for study, why in left_out.items()]
        message = f'The model "{settings.binary_model}" has no finite estimate, because {reason}.'
        raise DataError(message + _alternatives(summaries.events, summaries.n, settings), problems)
    solution = model.solve(events[None], n[None], settings)
    if not succeeded(solution)[0]:
        raise DataError(
            f"{_name(settings)}: the fit did not converge. Try another estimation method or model."
        )
    notes = [*_cautions(solution, events, n, names, settings), *summaries.notes]
    notes += _design_notes(summaries, ~dropped)
    return _assemble(solution, events, n, names, settings, left_out, tuple(notes))


def _name(settings: Settings) -> str:
    name = label("binary_model", settings.binary_model)
    if MODELS[settings.binary_model].mixed and settings.binary_method != "aghq":
        return f"{name} ({label('binary_method', settings.binary_method)})"
    if settings.binary_model == "two_stage":
        return f"{name} ({label('tau2_method', settings.tau2_method)})"
    return name


def _obstacle(events: Array, n: Array, settings: Settings) -> str | None:
    kept = ~unused(events, n, settings)
    found = obstacles(events[None, kept], n[None, kept], settings)
    return next((reason for reason, applies in found.items() if applies[0]), None)


def _alternatives(events: Array, n: Array, settings: Settings) -> str:
    candidates: dict[str, dict[str, str]] = {
        'the model "mantel_haenszel"': {"binary_model": "mantel_haenszel"},
        'the model "peto"': {"binary_model": "peto", "measure": "OR"},
        'the measure "RD" with the model "two_stage"': {"binary_model": "two_stage", "measure": "RD"},
    }
    able = [
        words for words, change in candidates.items() if not _obstacle(events, n, settings.replace(**change))
    ]
    return f" These counts do allow {', or '.join(able)}." if able else ""


def _cautions(
    solution: Solution, events: Array, n: Array, names: tuple[str, ...], settings: Settings
) -> list[str]:
    notes = lone_trial(names)
    zeros = int(has_zero_cell(events, n).sum())
    if zeros and MODELS[settings.binary_model].corrected:
        notes.append(f"0.5 was added to every cell of {counted(zeros, 'trial')} with a zero cell.")
    if not (events.any(axis=0) & (n - events).any(axis=0)).all():
        notes.append(
            "One arm had no events, or only events, in every trial, so the effect's size is unreliable."
        )
    if solution.quadrature_error and (error := solution.quadrature_error()[0]) > _TOLERABLE_ERROR:
        advice = "more nodes, or another model" if settings.binary_method == "aghq" else "adaptive quadrature"
        notes.append(
            f"The likelihood is only roughly approximated for these counts: a finer grid moves the result by "
            f"{error:.2f} of a standard error. Compare it with {advice}."
        )
    return notes


def _design_notes(summaries: Summaries, used: Mask) -> list[str]:
    designs = summaries.designs
    clustered = np.asarray((summaries.design_effect > 1).any(axis=1))
    remarks = [
        *designs.cautions(~designs.crossover & np.isnan(designs.effect[:, 0])),
        (clustered, "Counts were divided by the design effect of clustering"),
        (designs.crossover, "Marked as cross-over, but counts can only be analysed as parallel groups"),
    ]
    return sentences(summaries, used, remarks)


def _first(values: Array | None) -> float | None:
    return None if values is None else float(values[0])


def _assemble(
    solution: Solution,
    events: Array,
    n: Array,
    names: tuple[str, ...],
    settings: Settings,
    left_out: dict[str, str],
    notes: tuple[str, ...],
) -> BinaryFit:
    effect, tau2, k = estimate_of(infer(solution, settings)), float(solution.tau2[0]), len(names)
    prediction = sigma2 = rho = None
    if varies(settings) and k > 1:
        df = np.inf if np.isinf(effect.df) else k - 1
        prediction = prediction_interval(effect.estimate, effect.se, effect.ci, tau2, df, settings.level)
    boundary = prediction is not None and tau2 < _ZERO_VARIANCE and (tau2 == 0 or settings.measure != "RD")
    if solution.intercept is not None:
        sigma2 = float(solution.between[0, 1, 1] * (solution.between[0, 1, 1] > 1e-10))
        if min(tau2, sigma2) >= _ZERO_VARIANCE:
            rho = float(np.clip(solution.between[0, 0, 1] / np.sqrt(tau2 * sigma2), -1, 1))
        boundary = rho is None or abs(rho) > _UNIT_CORRELATION

    if settings.binary_model == "peto":
        y, v, routes = solution.contrasts[0], solution.within[0], ("counts",) * k
    else:
        y, v = trial_contrasts(events, n, measure_of(settings))
        routes = tuple("counts + 0.5" if zero else "counts" for zero in has_zero_cell(events, n))
    estimator = settings.tau2_method if settings.binary_model == "two_stage" else "DL"
    observed = pool(y[None], v[None], tau2_method=estimator, test="z")
    return BinaryFit(
        **vars(effect),
        name="The trial's own result" if k == 1 and settings.binary_model == "two_stage" else _name(settings),
        tau2=tau2,
        prediction=prediction,
        scale=measure_of(settings),
        level=settings.level,
        contributions=Contributions(names, y, v, 1 / (solution.within[0] + tau2), routes),
        left_out=left_out,
        notes=notes,
        boundary=boundary,
        settings=settings,
        intercept=_first(solution.intercept),
        sigma2=sigma2,
        rho=rho,
        loglik=_first(solution.loglik),
        iterations=None if solution.iterations is None else int(solution.iterations[0]),
        i2=_first(observed.i2) if k > 1 else None,
        q=_first(observed.q) if k > 1 else None,
        q_p=_first(special.chdtrc(k - 1, observed.q)) if k > 1 else None,
        events=events,
        n=n,
        solution=solution,
    )
