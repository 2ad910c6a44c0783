"""The headline result without some of its trials."""

from typing import Any, cast

import numpy as np
import pandas as pd

from pseudoipd.arrays import Array
from pseudoipd.errors import DataError, SettingsError
from pseudoipd.models.estimators import Results, without_interaction
from pseudoipd.models.fit import Fit
from pseudoipd.models.one_stage.fit import OneStageFit
from pseudoipd.models.one_stage.solution import solve
from pseudoipd.models.one_stage.support import why_not_identified
from pseudoipd.models.two_stage.fit import pool_by
from pseudoipd.sensitivity.question import Question
from pseudoipd.trials import Trials

_CHUNK = 100_000


def leave_one_out(trials: Trials, most: int | None = None, **options: Any) -> pd.DataFrame:
    """The headline result without each `study` in turn, the other trials' completed values staying as they are.

    `shift` is the change in the estimate, `cooks_distance` its square over the full variance, and `residual`
    the trial's standardised distance from what the others predict. Each refit costs as much as the headline,
    so `most` keeps to that many trials: those that weigh most and lie farthest out.
    """
    question = Question.of(trials, options)
    full, own = question.primary, question.primary.contributions
    if full.k < 3:
        raise DataError("Leaving one trial out needs at least three.")
    if most is not None and most < 1:
        raise SettingsError(f"most must be at least 1; got {most}.")
    rows, others = np.sort(np.argsort(-_influence(full))[:most]), np.arange(full.k - 1)
    chunks = np.array_split(rows, min(1 + len(rows) * full.k // _CHUNK, len(rows)))
    parts = [_refit(question, others + (others >= left[:, None])).frame() for left in chunks]
    frame = pd.concat(parts, ignore_index=True)
    frame.insert(0, "study", [own.names[row] for row in rows])
    shift = frame.estimate - full.estimate
    residual = (own.estimate[rows] - frame.estimate) / np.sqrt(own.variance[rows] + frame.tau2 + frame.se**2)
    return frame.assign(shift=shift, cooks_distance=(shift / full.se) ** 2, residual=residual)


def _influence(fit: Fit) -> Array:
    """A first-order guide: a trial moves the estimate by its weight and its distance, and the SE by its weight."""
    own = fit.contributions
    return own.weight * (1 + (own.estimate - fit.estimate) ** 2 / (own.variance + fit.tau2))


def _refit(question: Question, kept: Any) -> Results:
    """The headline estimator on each row of `kept`, which holds positions among its trials."""
    own = question.primary.contributions
    settings = without_interaction(question.settings)
    if question.trials.kind == "binary":
        from pseudoipd.models.counts import BinaryFit, binary_batch

        full = cast(BinaryFit, question.primary)
        counts = binary_batch(full.events[kept], full.n[kept], settings.replace(binary_model=question.key))
        return Results(counts.effect, counts.tau2)
    if not isinstance(question.primary, OneStageFit):
        pooled = pool_by(settings, own.estimate[kept], own.variance[kept])
        return Results(pooled.effect, pooled.tau2)
    arms = question.primary.solution.arms.take(kept)
    if obstacle := why_not_identified(arms, settings):
        raise DataError(obstacle)
    solution = solve(arms, settings)
    return Results(solution.effect, solution.tau2)


def without_imputed(trials: Trials, origin: str = "imputed", **options: Any) -> Fit:
    """The headline result without the trials that have an "imputed" value, or one "estimated" from medians."""
    question = Question.of(trials, options)
    summaries, settings = question.summaries, question.settings
    marked = {"imputed": summaries.imputed, "estimated": summaries.estimated}[origin]
    if marked.all() or not marked.any():
        raise DataError(f"{'Every' if marked.any() else 'No'} trial has an {origin} value.")
    names = [study for study, is_marked in zip(summaries.studies, marked, strict=True) if is_marked]
    if summaries.flipped.any():
        # The trials that remain may mostly run the other way, and must keep the headline's sign.
        own, other = ("lower", "higher") if summaries.direction == "lower" else ("higher", "lower")
        better = np.where(summaries.flipped, other, own).tolist()
        trials = trials.with_directions(dict(zip(summaries.studies, better, strict=True)))
        settings = settings.replace(direction=own)
    return Question(trials, settings.replace(exclude=(*settings.exclude, *names))).primary
