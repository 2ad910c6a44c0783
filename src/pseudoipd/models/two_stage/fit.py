"""Two-stage meta-analysis: one effect per trial, then a random-effects pool."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.models.effects.trial import Effects, trial_effects
from pseudoipd.models.fit import Contributions, Fit, estimate_of, lone_trial
from pseudoipd.models.intervals import prediction_interval
from pseudoipd.models.request import continuous_measure, settings_for
from pseudoipd.models.two_stage.heterogeneity import tau2_interval
from pseudoipd.models.two_stage.pooling import Pooled, pool
from pseudoipd.settings import Effect, Measure, Route, Settings, Tau2Method, label
from pseudoipd.trials import Trials
from pseudoipd.wording import listed


@dataclass(frozen=True, kw_only=True, repr=False)
class TwoStageFit(Fit):
    """A pool of per-trial effects. `i2` is a percentage, and `q_p` the p value of Cochran's Q."""

    i2: float
    q: float
    q_p: float
    pooled: Pooled

    @property
    def tau2_method(self) -> Tau2Method:
        return self.pooled.tau2_method

    @property
    def loglik(self) -> float:
        return float(self.pooled.loglik[0])

    @cached_property
    def tau2_ci(self) -> tuple[float, float] | None:
        """The Q-profile interval; None for a common effect or a single trial."""
        if self.prediction is None:
            return None
        low, high = tau2_interval(self.pooled.data, self.level)[0].tolist()
        return low, high


def two_stage(trials: Trials, effect: Effect = "ancova", **options: Any) -> TwoStageFit:
    """Pool one effect from each trial.

    `effect` is "ancova", "change", "followup", "baseline", "interaction" or "best". The options are fields
    of `Settings`: chiefly `tau2_method`, `test`, `measure`, `standardiser` and `level`, and those of
    `Trials.complete`.
    """
    settings = settings_for(trials, effect=effect, **options)
    return fit_two_stage(trials, settings, effect)


def fit_two_stage(
    trials: Trials, settings: Settings, effect: Effect, prefer: Route | None = None
) -> TwoStageFit:
    """`two_stage`, from settings that are already validated."""
    scale = continuous_measure(trials, settings)
    summaries = trials.summaries(settings)
    effects = trial_effects(summaries, effect, settings, prefer=prefer)
    biased = _about_imbalance(summaries, effects, settings) if effect == "best" else ()
    return pool_contributions(
        effects.names,
        effects.estimate[0],
        effects.variance[0],
        effects.routes,
        settings,
        name=label("effect", effect),
        scale=scale,
        left_out=effects.left_out,
        notes=(*summaries.notes, *effects.notes, *biased),
    )


def _about_imbalance(summaries: Summaries, effects: Effects, settings: Settings) -> Iterator[str]:
    """No interval can allow for a bias in trials that are not adjusted for baseline, so name them."""
    unadjusted = [
        name
        for name, route in zip(effects.names, effects.routes, strict=True)
        if route in ("change", "followup")
    ]
    if not unadjusted:
        return
    with suppress(DataError):
        baseline = trial_effects(summaries, "baseline", settings)
        gap = pool_by(settings, baseline.estimate, baseline.variance).effect
        if len(baseline.names) > 1 and abs(gap.estimate[0]) > gap.margin[0]:
            yield (
                "The arms differed systematically at baseline, which biases trials that are not adjusted for it. "
                f"The interval does not allow for that bias, in: {listed(unadjusted)}."
            )


def pool_by(settings: Settings, y: Array, v: Array, design: Array | None = None) -> Pooled:
    """`pool`, with the estimator, test and level that the settings ask for."""
    return pool(
        y, v, design=design, tau2_method=settings.tau2_method, test=settings.test, level=settings.level
    )


def pool_contributions(
    names: Sequence[str],
    y: Array,
    v: Array,
    routes: Sequence[str],
    settings: Settings,
    *,
    name: str,
    scale: Measure,
    left_out: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
) -> TwoStageFit:
    """Pool effects `y` with variances `v`, each of shape (K,)."""
    pooled = pool_by(settings, y[None], v[None])
    effect, tau2, q, k = estimate_of(pooled.terms, (0, 0)), float(pooled.tau2[0]), float(pooled.q[0]), len(y)
    heterogeneous = k > 1 and settings.tau2_method != "FE"
    prediction = None
    if heterogeneous:
        df = np.inf if settings.test == "z" else k - 1
        prediction = prediction_interval(effect.estimate, effect.se, effect.ci, tau2, df, settings.level)
    return TwoStageFit(
        **vars(effect),
        name=name,
        tau2=tau2,
        prediction=prediction,
        scale=scale,
        level=settings.level,
        contributions=Contributions(tuple(names), y, v, pooled.weights[0], tuple(routes)),
        left_out=dict(left_out or {}),
        notes=tuple(dict.fromkeys([*lone_trial(names), *notes])),
        boundary=heterogeneous and tau2 == 0,
        i2=float(pooled.i2[0]),
        q=q,
        q_p=float(special.chdtrc(k - 1, q)) if k > 1 else np.nan,
        pooled=pooled,
    )
