"""Every estimator by its key, fitted once or over a batch of assumptions."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from pseudoipd.arrays import Array
from pseudoipd.completion.summaries import Summaries
from pseudoipd.models.effects.trial import Effects, trial_effects
from pseudoipd.models.fit import Fit
from pseudoipd.models.intervals import Inference
from pseudoipd.models.one_stage.blocks import Arms
from pseudoipd.models.one_stage.fit import fit_one_stage
from pseudoipd.models.one_stage.solution import solve
from pseudoipd.models.one_stage.support import one_stage_support, supported_arms
from pseudoipd.models.two_stage.fit import fit_two_stage, pool_by
from pseudoipd.settings import Effect, Route, Settings
from pseudoipd.trials import Trials

CONTINUOUS_ESTIMATORS = ("one_stage", "ancova", "change", "followup")


@dataclass(frozen=True)
class Results:
    """One estimator's treatment effect over a batch; NaN where the assumptions are impossible."""

    effect: Inference
    tau2: Array

    def frame(self, **labels: Any) -> pd.DataFrame:
        """One row per member, after the given label columns."""
        effect = self.effect
        columns = {"estimate": effect.estimate, "se": effect.se, "ci_low": effect.low, "ci_high": effect.high}
        return pd.DataFrame({**labels, **columns, "tau2": self.tau2, "p": effect.p})


def preferred_route(settings: Settings, key: str = "best") -> Route | None:
    """The route that the analyst asked for, which only the best-route pool tries first."""
    return (
        cast(Route, settings.effect) if key == "best" and settings.effect in CONTINUOUS_ESTIMATORS else None
    )


def effects_for(summaries: Summaries, settings: Settings, key: str) -> Effects:
    return trial_effects(summaries, cast(Effect, key), settings, prefer=preferred_route(settings, key))


def without_interaction(settings: Settings) -> Settings:
    """The interaction is a second fit, and never changes an estimator's treatment effect."""
    return settings.model_copy(update={"interaction": False}) if settings.interaction else settings


def fit_estimator(trials: Trials, settings: Settings, key: str) -> Fit:
    """Fit "one_stage", a two-stage effect, or a binary model."""
    if trials.kind == "binary":
        from pseudoipd.models.counts import fit_binary

        return fit_binary(trials, settings.replace(binary_model=key))
    if key == "one_stage":
        return fit_one_stage(trials, without_interaction(settings))
    return fit_two_stage(trials, settings, cast(Effect, key), preferred_route(settings, key))


def trials_used(summaries: Summaries, settings: Settings, key: str) -> tuple[str, ...]:
    """The trials that a continuous estimator can take, without fitting it."""
    if key != "one_stage":
        return tuple(effects_for(summaries, settings, key).names)
    return tuple(
        summaries.studies[row] for row in one_stage_support(summaries, without_interaction(settings)).index
    )


def evaluate(summaries: Summaries, settings: Settings, key: str) -> Results:
    """A continuous estimator on every member of a batch of completed tables, in one call to its engine."""
    # An arm that is impossible throughout has already been routed by its reported change.
    possible = (summaries.possible | ~summaries.possible.any(0)).all((1, 2))
    usable = np.flatnonzero(possible) if possible.any() else np.arange(1)
    if key == "one_stage":
        settings = without_interaction(settings)
        arms = vars(supported_arms(summaries, one_stage_support(summaries, settings), settings)).values()
        batch = (array if array is None or len(array) == 1 else array[usable] for array in arms)
        solution = solve(Arms(*batch), settings)  # type: ignore[arg-type]
        effect, tau2 = solution.effect, solution.tau2
    else:
        effects = effects_for(summaries, settings, key)
        pooled = pool_by(settings, effects.estimate[usable], effects.variance[usable])
        effect, tau2 = pooled.effect, pooled.tau2

    def spread(values: Any) -> Any:
        full = np.zeros(possible.shape, dtype=values.dtype)
        full[usable] = values
        return full if full.dtype == bool else np.where(possible, full, np.nan)

    return Results(Inference(*map(spread, vars(effect).values())), spread(tau2))
