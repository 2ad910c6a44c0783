"""The models for counts: how each is solved, which trials it can use, and when it has a finite estimate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.errors import SettingsError
from pseudoipd.models.counts import closed_form, linearised, logistic
from pseudoipd.models.counts.solution import Solution, slope_only
from pseudoipd.models.counts.tables import is_double_zero, trial_contrasts
from pseudoipd.models.two_stage.fit import pool_by
from pseudoipd.settings import BinaryModel, Measure, Settings, label

_ALL_MEASURES: tuple[Measure, ...] = ("OR", "RR", "RD")


@dataclass(frozen=True)
class Model:
    """`random`: the effect varies between trials. `mixed`: `binary_method` and `nodes` apply.

    `corrected` models add 0.5 to zero cells. `conditional` ones compare arms only within a trial, and so
    learn nothing about a ratio from a trial whose arms both have no events.
    """

    solve: Callable[[Array, Array, Settings], Solution]
    description: str
    measures: tuple[Measure, ...] = ("OR",)
    random: bool = False
    mixed: bool = False
    corrected: bool = False
    conditional: bool = False


def measure_of(settings: Settings) -> Measure:
    return settings.measure or "OR"


def nodes_of(settings: Settings) -> int:
    return 1 if settings.binary_method == "laplace" else settings.nodes


def _random(events: Array, n: Array, settings: Settings) -> Solution:
    if settings.binary_method == "pql":
        return linearised.pql_random(events, n)
    return logistic.fit_random(events, n, nodes_of(settings))


def _stratified(events: Array, n: Array, settings: Settings) -> Solution:
    if settings.binary_method == "pql":
        return linearised.pql_stratified(events, n)
    return logistic.fit_stratified(events, n, nodes_of(settings))


def _two_stage(events: Array, n: Array, settings: Settings) -> Solution:
    y, v = trial_contrasts(events, n, measure_of(settings))
    pooled = pool_by(settings, y, v)
    effect, between = pooled.effect, slope_only(pooled.tau2)
    se, converged = pooled.weights.sum(axis=-1) ** -0.5, np.isfinite(effect.estimate)
    return Solution(effect.estimate, se, y, v, converged, between, loglik=pooled.loglik, effect=effect)


MODELS: dict[BinaryModel, Model] = {
    "random": Model(
        _random,
        "One-stage mixed logistic regression, with treatment coded ±1/2",
        random=True,
        mixed=True,
    ),
    "stratified": Model(
        _stratified,
        "One-stage mixed logistic regression, with an intercept for each trial and treatment coded ±1/2",
        random=True,
        mixed=True,
        conditional=True,
    ),
    "bivariate": Model(
        lambda events, n, _: linearised.bivariate(events, n),
        "Two-stage bivariate pooling of each trial's intercept and log odds ratio",
        random=True,
        corrected=True,
    ),
    "two_stage": Model(
        _two_stage,
        "Two-stage inverse-variance pooling of each trial's effect",
        _ALL_MEASURES,
        random=True,
        corrected=True,
    ),
    "common": Model(
        lambda events, n, _: logistic.fit_common(events, n),
        "One-stage logistic regression, with an intercept for each trial and a common odds ratio",
        conditional=True,
    ),
    "mantel_haenszel": Model(
        lambda events, n, settings: closed_form.mantel_haenszel(events, n, measure_of(settings)),
        "Mantel-Haenszel pooling of the trials' 2×2 tables",
        _ALL_MEASURES,
        conditional=True,
    ),
    "peto": Model(
        lambda events, n, _: closed_form.peto(events, n),
        "Peto's pooling of observed minus expected events",
        conditional=True,
    ),
}


def model_of(settings: Settings) -> Model:
    """The model that the settings name, if it can give their measure."""
    model, measure = MODELS[settings.binary_model], measure_of(settings)
    if measure not in _ALL_MEASURES:
        raise SettingsError(f'measure="{measure}" is for means. For event counts, use "OR", "RR" or "RD".')
    if measure not in model.measures:
        able = " or ".join(f'"{key}"' for key, other in MODELS.items() if measure in other.measures)
        raise SettingsError(
            f'The model "{settings.binary_model}" gives odds ratios only. '
            f"For a {label('measure', measure).lower()}, the model must be {able}."
        )
    return model


def headline_model(settings: Settings, trials: int | None = None) -> tuple[BinaryModel, str | None]:
    """The model to lead with, and why, if the measure or the number of trials rules out the chosen one."""
    if trials == 1 and MODELS[settings.binary_model].random:
        return "two_stage", "There is only one trial, so the headline is its own result."
    if settings.binary_model == "random" and settings.measure in ("RR", "RD"):
        measure = label("measure", settings.measure).lower()
        return (
            "two_stage",
            f"The {measure} is pooled in two stages, as logistic models give odds ratios only.",
        )
    return settings.binary_model, None


def varies(settings: Settings) -> bool:
    """Whether the fit has a between-trial variance to estimate."""
    common = settings.binary_model == "two_stage" and settings.tau2_method == "FE"
    return MODELS[settings.binary_model].random and not common


def unused(events: Array, n: Array, settings: Settings) -> Mask:
    """The double zeros (..., K) that the model leaves out."""
    model, measure = MODELS[settings.binary_model], measure_of(settings)
    if model.conditional and measure == "RR":
        return np.asarray((events == 0).all(axis=-1))
    dropped = (model.conditional and measure == "OR") or (model.corrected and settings.drop_double_zeros)
    return is_double_zero(events, n) & dropped


def obstacles(events: Array, n: Array, settings: Settings) -> dict[str, Mask]:
    """Each reason for having no finite estimate, and the members (B,) that it applies to."""
    key, measure = settings.binary_model, measure_of(settings)
    model, others, k = MODELS[key], n - events, (n[..., 0] > 0).sum(axis=1)
    mixed = ((events > 0) & (others > 0)).any(axis=1)
    found = {"in every trial, either nobody had the event or everybody did": k == 0}
    if measure != "RD" and key != "peto":
        for arm, name in enumerate(("control", "treated")):
            found[f"no {name} patient had the event in any trial used"] = ~events[..., arm].any(axis=1)
            if measure == "OR":
                found[f"every {name} patient in the trials used had the event"] = ~others[..., arm].any(
                    axis=1
                )
    if model.conditional and measure == "OR" and key != "peto":
        reason = "every trial has a zero cell, and all point the same way"
        found[reason] = ~(events * others[..., ::-1]).any(axis=1).all(axis=-1)
    if model.mixed:
        reason = "an arm has only ever no events or only events, so the variance between trials is unbounded"
        found[reason] = ~(mixed.any(axis=-1) if model.conditional else mixed.all(axis=-1))
    if key == "mantel_haenszel" and measure != "OR":
        found["no arm has both patients with the event and patients without"] = ~mixed.any(axis=-1)
    if model.random and key != "two_stage":
        found["one usable trial cannot show how the effect varies between trials"] = k == 1
    return found
