"""All the sensitivity analyses of one analysis, each computed on first use."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pseudoipd.completion.correlation import DEFAULT_R
from pseudoipd.errors import DataError
from pseudoipd.memory import Memory
from pseudoipd.models.fit import Estimate, Fit
from pseudoipd.sensitivity import baseline, leaving_out, small_studies, sweeps, tipping
from pseudoipd.sensitivity.bounds import Bounds, r_bounds
from pseudoipd.sensitivity.imputation import Imputation, impute_r
from pseudoipd.sensitivity.question import Question
from pseudoipd.sensitivity.wording import conclude
from pseudoipd.trials import Trials

Part = TypeVar("Part")
# Refitting without every trial is quadratic: a minute, for the counts of a thousand trials.
MOST_REFITS = 150


def unless_refused(compute: Callable[[], Part]) -> Part | None:
    """A part of an analysis, or None where these data do not allow it."""
    try:
        return compute()
    except DataError:
        return None


def _most_influential(trials: Trials) -> pd.DataFrame:
    return leaving_out.leave_one_out(trials, MOST_REFITS)


class Sensitivity:
    """A part that does not apply is None.

    `memory` is shared by analyses of one table, so that moving r does not recompute the sweeps over it.
    """

    def __init__(self, question: Question, memory: Memory | None = None) -> None:
        self.question = question
        self._memory = memory or Memory()

    @cached_property
    def _varied(self) -> Question | None:
        """The question whose r is swept: the analysis's own or, if no r is missing, one that overrides them."""
        own = self.question
        if own.trials.kind == "binary":
            return None
        if own.unknown.any():
            return own
        overriding = Question(own.trials, own.settings.replace(override=True, r=DEFAULT_R))
        return overriding if overriding.unknown.any() else None

    @property
    def overrides(self) -> bool:
        """Whether the sweeps over r replace reported correlations."""
        return self._varied is not None and self._varied.settings.override

    @property
    def swept_key(self) -> str:
        """The headline estimator in the sweeps over r. Overriding can let every trial into the one-stage model."""
        varied = self._varied or self.question
        return Question.over_r(varied.trials, vars(varied.settings)).key

    @property
    def current_r(self) -> float | None:
        """The r that the analysis gives to every unknown arm; None if it has none, or several."""
        # Taken before arms are combined, which moves r.
        layout = self.question.summaries.layout
        arms = layout.filling.r_free & layout.groups.spread(self.question.unknown)
        used = layout.arm_values(self.question.settings)[0]["r"][arms]
        return float(used[0]) if len(used) and np.ptp(used) < 1e-9 else None

    def _run(self, function: Callable[..., Part], question: Question | None, **fixed: Any) -> Part | None:
        if question is None:
            return None
        fixed["r_range"] = self.question.r_range
        options = {**vars(question.settings), **fixed}
        return self._memory.recall(
            (function, repr(options)),
            lambda: unless_refused(
                lambda: function(question.trials.completed(question.settings.replace(**fixed)))
            ),
        )

    def _over_r(self, function: Callable[..., Part], question: Question | None) -> Part | None:
        """A part that sets every unknown r itself, and so does not depend on the analysis's."""
        return self._run(function, question, r=DEFAULT_R, interaction=False)

    def _around_own_r(self, function: Callable[..., Part]) -> Part | None:
        """A part that varies only the analysis's unknown r. Giving r to all would widen a partial override."""
        settings = self.question.settings
        if settings.override and not isinstance(settings.r, float):
            return self._run(function, self.question)
        return self._over_r(function, self.question)

    @cached_property
    def curve(self) -> pd.DataFrame | None:
        return self._over_r(sweeps.sweep, self._varied)

    @cached_property
    def structures(self) -> pd.DataFrame | None:
        return self._over_r(sweeps.sweep_structures, self._varied)

    @cached_property
    def r_map(self) -> pd.DataFrame | None:
        return self._over_r(sweeps.r_map, self._varied)

    @cached_property
    def tipping_points(self) -> list[tipping.TippingPoint] | None:
        # Which side the important difference lies on can follow the estimate, so it is settled first.
        important = tipping.thresholds(self.question)[-1] or None
        return self._run(tipping.tipping_points, self._varied, r=DEFAULT_R, important_difference=important)

    @cached_property
    def bounds(self) -> Bounds | None:
        return self._around_own_r(r_bounds)

    @cached_property
    def imputation(self) -> Imputation | None:
        return self._around_own_r(impute_r)

    @cached_property
    def sd_ratios(self) -> pd.DataFrame | None:
        return self._run(sweeps.sweep_sd_ratio, self.question)

    @cached_property
    def specifications(self) -> pd.DataFrame | None:
        return self._run(sweeps.specifications, self.question)

    @cached_property
    def leave_one_out(self) -> pd.DataFrame | None:
        return self._run(leaving_out.leave_one_out, self.question)

    @cached_property
    def most_influential(self) -> pd.DataFrame | None:
        """The rows of `leave_one_out` that the verdict, charts and tables use: all, unless there are very many."""
        if len(self.question.summaries.studies) <= MOST_REFITS:
            return self.leave_one_out
        return self._run(_most_influential, self.question)

    @property
    def left_out_in_turn(self) -> str:
        """Which trials `most_influential` holds, in words."""
        k = self.question.primary.k
        return (
            "each trial"
            if k <= MOST_REFITS
            else f"each of the {MOST_REFITS} most influential of the {k:,} trials"
        )

    @cached_property
    def without_imputed(self) -> Fit | None:
        return self._run(leaving_out.without_imputed, self.question)

    @cached_property
    def without_estimated(self) -> Fit | None:
        trials = self.question.trials.completed(self.question.settings)
        return unless_refused(lambda: leaving_out.without_imputed(trials, "estimated"))

    @cached_property
    def egger(self) -> Estimate | None:
        return unless_refused(lambda: small_studies.egger(self.question.primary))

    @cached_property
    def baseline_effect(self) -> pd.DataFrame | None:
        return unless_refused(lambda: baseline.baseline_effect(self.question.interaction))

    @cached_property
    def verdict(self) -> str:
        """Whether the chosen analysis's conclusion survives, in a few plain sentences."""
        return conclude(self)


def verdict(trials: Trials, **options: Any) -> str:
    """Whether the headline conclusion survives the assumptions, in a few plain sentences."""
    return Sensitivity(Question.of(trials, options)).verdict
