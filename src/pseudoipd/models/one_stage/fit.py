"""One-stage ANCOVA: the mixed model that the trials' own patients would give."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.errors import ConvergenceWarning, warn
from pseudoipd.models.effects.trial import trial_effects
from pseudoipd.models.fit import (
    Contributions,
    Estimate,
    Fit,
    Interval,
    IntervalRule,
    estimate_of,
    require_finite,
)
from pseudoipd.models.one_stage.profile import tau2_interval
from pseudoipd.models.one_stage.solution import Solution, solve
from pseudoipd.models.one_stage.support import one_stage_support, supported_arms
from pseudoipd.models.request import continuous_measure, in_force, settings_for
from pseudoipd.notes import Note, Remedy
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials

_NOT_CONVERGED = Note(
    "The one-stage fit did not converge.",
    code="not_converged",
    severity="warning",
    remedies=[Remedy("stages", "two", "for a simpler model")],
)


@dataclass(frozen=True, kw_only=True, repr=False)
class OneStageFit(Fit):
    """A one-stage fit.

    `interaction` is the within-trial change in the effect per unit of baseline, and `across` the ecological
    slope on the trials' mean baselines. With them, `estimate` is the effect at a baseline of `centre`.
    """

    loglik: float
    interaction: Estimate | None
    across: Estimate | None
    solution: Solution

    @property
    def parameters(self) -> int:
        """What AIC counts: variance parameters, and under ML the fixed effects too."""
        model = self.solution.model
        return model.variance_count + (0 if model.blocks.restricted else model.fixed_count)

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.loglik

    @property
    def interaction_tau2(self) -> float | None:
        return None if self.interaction is None else float(self.solution.term_tau2[1, 0])

    def _tau2_interval(self) -> Interval:
        return tau2_interval(self.solution)

    def _tau2_rule(self) -> str:
        return "profile"

    @property
    def _within(self) -> Array:
        return self.solution.within[0, 0]

    @property
    def centre(self) -> float | None:
        """The mean of the trials' mean baselines."""
        means = self.solution.model.trial_mean
        return None if means is None else float(means.mean())

    @property
    def n_people(self) -> int:
        return round(self.solution.model.people[0])

    @property
    def iterations(self) -> int:
        return int(self.solution.optimum.iterations[0])


def one_stage(trials: Trials, **options: Any) -> OneStageFit:
    """Fit the patient-level ANCOVA from the arm summaries.

    The options are fields of `Settings`: chiefly `study`, `variance`, `interaction`, `covariance`,
    `random_treatment`, `random_interaction`, `method`, `df`, `adjust_study_mean` and `level`, and those of
    `Trials.complete`. A table with no baseline gets the same model without its baseline terms.
    """
    return fit_one_stage(trials, settings_for(trials, **options))


def _rule_of(settings: Settings) -> IntervalRule:
    if settings.df == "normal":
        return "z"
    if settings.df == "studies" or settings.df == "between-within":
        return "t"
    return "t" if settings.df == "capped-kr" and not settings.random_treatment else settings.df


def fit_one_stage(trials: Trials, settings: Settings) -> OneStageFit:
    """`one_stage`, from settings that are already validated."""
    scale, settings = continuous_measure(trials, settings), in_force(settings)
    summaries = trials.summaries(settings)
    support = one_stage_support(summaries, settings)
    solution = solve(supported_arms(summaries, support, settings), settings)
    require_finite(solution.loglik[0], solution.optimum.point.root.sum())
    terms = [estimate_of(solution.terms, (term, 0)) for term in range(len(solution.coordinates))]
    effect, tau2, converged = terms[0], float(solution.tau2[0]), bool(solution.optimum.converged[0])
    if not converged:
        warn(_NOT_CONVERGED, ConvergenceWarning)

    own = trial_effects(summaries, "ancova" if support.has_baseline else "followup", settings)
    rows = np.searchsorted(own.index, support.index)
    return OneStageFit(
        **vars(effect),
        name="One-stage ANCOVA" if support.has_baseline else "One-stage, follow-up only",
        tau2=tau2,
        varies=settings.random_treatment,
        scale=scale,
        settings=settings,
        interval_rule=_rule_of(settings),
        contributions=Contributions(
            names=tuple(own.names[row] for row in rows),
            n=summaries.n[support.index],
            estimate=own.estimate[0, rows],
            variance=own.variance[0, rows],
            weight=1 / (solution.within[0, 0] + tau2),
            routes=tuple(own.routes[row] for row in rows),
        ),
        set_aside_reasons=support.set_aside_reasons,
        notes=(*summaries.notes, *support.notes),
        converged=converged,
        boundary=bool(solution.boundary[0]),
        loglik=float(solution.loglik[0]),
        interaction=terms[1] if solution.has_interaction else None,
        across=terms[2] if solution.has_interaction else None,
        solution=solution,
    )
