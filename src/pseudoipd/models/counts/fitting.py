"""Fit one review of event counts, or say why it cannot be fitted."""

from typing import Any

import numpy as np
from scipy.special import expit

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.models.counts.batch import infer, interval_rule, succeeded
from pseudoipd.models.counts.catalogue import (
    MODELS,
    adds_half,
    as_revman,
    double_zeros_set_aside,
    for_counts,
    headline_model,
    measure_of,
    model_of,
    obstacles,
    varies,
)
from pseudoipd.models.counts.result import BinaryFit
from pseudoipd.models.counts.solution import Solution
from pseudoipd.models.counts.tables import has_zero_cell, trial_contrasts
from pseudoipd.models.effects import remarks
from pseudoipd.models.fit import Contributions, Estimate, IntervalRule, estimate_of, lone_trial
from pseudoipd.models.kinds import BINARY
from pseudoipd.models.request import require_kind, settings_for
from pseudoipd.models.two_stage.fit import rule_of
from pseudoipd.notes import Note, Remedy
from pseudoipd.settings import BinaryMethod, BinaryModel, Settings, label
from pseudoipd.trials import Trials
from pseudoipd.wording import counted

_ZERO_VARIANCE, _UNIT_CORRELATION = 1e-6, 0.9999
_STRETCHED = 2  # times the SE that the trials' own variances and τ² would give
_TOLERABLE_ERROR = 0.05  # of a standard error
_DESIGN_EFFECT = Note("Counts were divided by the design effect of clustering", code="design_effect")
_AS_PARALLEL = remarks.CROSSOVER_AS_PARALLEL.changed(
    message="Marked as cross-over, but counts can only be analysed as parallel groups"
)


def binary(
    trials: Trials, model: BinaryModel | None = None, method: BinaryMethod | None = None, **options: Any
) -> BinaryFit:
    """Meta-analyse event counts.

    `model` is "random" (the default), "stratified", "bivariate", "two_stage", "common", "mantel_haenszel" or
    "peto". The first two are fitted by `method` "aghq" (the default, with `nodes=9`), "laplace" or "pql".
    The other options are fields of `Settings`: chiefly `measure`, `tau2_method`, `test`, `drop_double_zeros`
    and `level`. If no model is named, it is "two_stage" wherever the default could not honour the options.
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
    require_kind(trials, BINARY)
    settings = for_counts(settings)
    model, summaries = model_of(settings), trials.summaries(settings)
    events, n = summaries.events / summaries.design_effect, summaries.n / summaries.design_effect
    dropped = double_zeros_set_aside(events, n, settings)
    reasons = dict(summaries.set_aside_reasons)
    for row in np.flatnonzero(dropped):
        who = "everybody" if events[row].any() else "nobody"
        reasons[summaries.studies[row]] = Note(f"{who} had the event", code="double_zero")
    names = tuple(remarks.names_of(summaries, ~dropped))
    events, n = events[~dropped], n[~dropped]

    if obstacle := _obstacle(events, n, settings):
        message = f"This model has no finite estimate, because {obstacle}."
        remedies = _alternatives(summaries.events, summaries.n, settings)
        raise DataError(Note(message, code="no_estimate", remedies=remedies), remarks.as_problems(reasons))
    solution = model.solve(events[None], n[None], settings)
    if not succeeded(solution)[0]:
        remedies = [Remedy("binary_method"), Remedy("binary_model")]
        message = f"{_name(settings)}: the fit did not converge."
        raise DataError(Note(message, code="not_converged", remedies=remedies))
    notes = [*_cautions(solution, events, n, names, settings), *summaries.notes]
    notes += _design_notes(summaries, ~dropped)
    return _assemble(solution, events, n, names, settings, reasons, tuple(notes))


def _name(settings: Settings) -> str:
    name = label("binary_model", settings.binary_model)
    if MODELS[settings.binary_model].mixed and settings.binary_method != "aghq":
        return f"{name} ({label('binary_method', settings.binary_method)})"
    if settings.binary_model == "two_stage":
        return f"{name} ({label('tau2_method', settings.tau2_method)})"
    return name


def _obstacle(events: Array, n: Array, settings: Settings) -> str | None:
    kept = ~double_zeros_set_aside(events, n, settings)
    found = obstacles(events[None, kept], n[None, kept], settings)
    return next((reason for reason, applies in found.items() if applies[0]), None)


def _alternatives(events: Array, n: Array, settings: Settings) -> list[Remedy]:
    """What these counts do allow. Each is one change, so that it can be offered as it is."""
    changes: list[dict[str, Any]] = [
        {"binary_model": "mantel_haenszel"},
        {"binary_model": "peto"},
        {"measure": "RD"},
    ]
    able = []
    for change in changes:
        other = settings.replace(**change)
        other = other.replace(binary_model=headline_model(other)[0])
        if measure_of(other) in MODELS[other.binary_model].measures and not _obstacle(events, n, other):
            able.append(Remedy(*next(iter(change.items()))))
    return able


def _cautions(
    solution: Solution, events: Array, n: Array, names: tuple[str, ...], settings: Settings
) -> list[Note]:
    notes = lone_trial(names)
    zeros = tuple(name for name, zero in zip(names, has_zero_cell(events, n), strict=True) if zero)
    if zeros and adds_half(settings):
        message = f"0.5 was added to every cell of {counted(len(zeros), 'trial')} with a zero cell."
        notes.append(Note(message, code="half_added", facts={"studies": zeros}))
    if not (events.any(axis=0) & (n - events).any(axis=0)).all():
        message = "One arm had no events, or only events, in every trial, so the effect's size is unreliable."
        notes.append(Note(message, code="empty_arm", severity="warning"))
    if solution.quadrature_error and (error := float(solution.quadrature_error()[0])) > _TOLERABLE_ERROR:
        message = (
            "The likelihood is only roughly approximated for these counts: a finer grid moves the result by "
            f"{error:.2f} of a standard error."
        )
        more_nodes = Remedy("nodes", min(2 * settings.nodes + 1, 51), "to compare")
        remedies = [
            more_nodes if settings.binary_method == "aghq" else Remedy("binary_method", "aghq", "to compare")
        ]
        notes.append(Note(message, code="rough_likelihood", severity="warning", remedies=remedies))
    return notes


def _doubt_extrapolation(solution: Solution, se: float) -> list[Note]:
    """The effect is that at the mean log odds, where trials of very unlike risks may have hardly any events."""
    assert solution.intercept is not None
    plain = np.sum(1 / (solution.within[0] + solution.tau2[0])) ** -0.5
    if not se > _STRETCHED * plain:
        return []
    message = (
        f"This is the effect in a trial with a risk of {100 * expit(solution.intercept[0]):.2g}%, the average on "
        "the logit scale. The events were mostly in trials unlike that, so the interval is very wide."
    )
    remedies = [Remedy("binary_model", "stratified", "for the effect in the trials as they are")]
    return [Note(message, code="extrapolated", severity="warning", remedies=remedies)]


def _design_notes(summaries: Summaries, used: Mask) -> list[Note]:
    designs = summaries.designs
    said = [
        (designs.cluster & np.isnan(designs.effect[:, 0]), remarks.CLUSTER_UNCORRECTED),
        (np.asarray((summaries.design_effect > 1).any(axis=1)), _DESIGN_EFFECT),
        (designs.crossover, _AS_PARALLEL),
    ]
    return remarks.notes_on(summaries, used, said)


def _rule(effect: Estimate, k: int, settings: Settings) -> IntervalRule:
    rule = rule_of(interval_rule(settings), effect.df)
    if settings.binary_model == "two_stage" or rule in ("z", "t"):
        return rule
    return "widened" if effect.df < k - 1 else "t"


def _first(values: Array | None) -> float | None:
    return None if values is None else float(values[0])


def _assemble(
    solution: Solution,
    events: Array,
    n: Array,
    names: tuple[str, ...],
    settings: Settings,
    reasons: dict[str, Note],
    notes: tuple[Note, ...],
) -> BinaryFit:
    effect, tau2, k = estimate_of(infer(solution, settings)), float(solution.tau2[0]), len(names)
    has_variance, sigma2, rho = varies(settings) and k > 1, None, None
    boundary = has_variance and tau2 < _ZERO_VARIANCE and (tau2 == 0 or settings.measure != "RD")
    if solution.intercept is not None:
        sigma2 = float(solution.between[0, 1, 1] * (solution.between[0, 1, 1] > 1e-10))
        if min(tau2, sigma2) >= _ZERO_VARIANCE:
            rho = float(np.clip(solution.between[0, 0, 1] / np.sqrt(tau2 * sigma2), -1, 1))
        boundary = rho is None or abs(rho) > _UNIT_CORRELATION
        notes = (*notes, *_doubt_extrapolation(solution, effect.se)) if rho else notes

    if settings.binary_model == "peto":
        y, v, routes = solution.contrasts[0], solution.within[0], ("counts",) * k
    else:
        y, v = trial_contrasts(events, n, measure_of(settings), as_revman(settings))
        routes = tuple("counts + 0.5" if zero else "counts" for zero in has_zero_cell(events, n))
    return BinaryFit(
        **vars(effect),
        name="The trial's own result" if k == 1 and settings.binary_model == "two_stage" else _name(settings),
        tau2=tau2,
        varies=has_variance,
        scale=measure_of(settings),
        interval_rule=_rule(effect, k, settings),
        contributions=Contributions(names, y, v, 1 / (solution.within[0] + tau2), routes, n, events),
        set_aside_reasons=reasons,
        notes=notes,
        boundary=boundary,
        settings=settings,
        intercept=_first(solution.intercept),
        sigma2=sigma2,
        rho=rho,
        loglik=_first(solution.loglik),
        iterations=None if solution.iterations is None else int(solution.iterations[0]),
        events=events,
        n=n,
        solution=solution,
    )
