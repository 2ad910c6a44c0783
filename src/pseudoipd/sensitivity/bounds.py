"""How far the result can move when each unknown correlation goes its own way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pseudoipd.arrays import Array, Index
from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.sensitivity.question import Question
from pseudoipd.trials import Trials

# A round of the search costs (unknown arms) x (trials). These are limits on that product.
_THOROUGH, _FINE, _LARGEST = 100, 2_000, 50_000
_CHUNK = 40_000


@dataclass(frozen=True)
class Bounds:
    """The extremes of the `estimate`, and the lowest and highest ends of its interval (`ci`).

    `r` holds the correlations that give those four numbers, shape (4, K, 2) as (control, treatment), with
    NaN where r is known.
    """

    estimate: tuple[float, float]
    ci: tuple[float, float]
    r_range: tuple[float, float]
    guarantee: str
    r: Array


def r_bounds(trials: Trials, **options: Any) -> Bounds:
    """Search for the extremes of the headline result, with each unknown r anywhere in `r_range`."""
    question = Question.of(trials, options)
    question.require_unknown_r()
    unknown, (low, high) = question.unknown, question.r_range
    count, k = int(unknown.sum()), len(unknown)
    if count * k > _LARGEST:
        raise DataError(
            Note(
                f"{count} unknown correlations in {k} trials are too many to search one by one.",
                code="too_large",
            )
        )
    levels = np.linspace(low, high, 9 if count * k <= _FINE else 3)

    def placed(r: Array) -> Array:
        full = np.full((len(r), k, 2), np.nan)
        full[:, unknown] = r
        return full

    def scorer(key: str) -> Callable[[Array], Array]:
        def score(r: Array) -> Array:
            chunks = np.array_split(r, 1 + len(r) * k // _CHUNK)
            effects = (question.results_at(placed(chunk), key).effect for chunk in chunks)
            scores = np.hstack([[-each.estimate, each.estimate, -each.low, each.high] for each in effects])
            return np.where(np.isnan(scores), -np.inf, scores)

        return score

    thorough = count * k <= _THOROUGH
    # The two-stage pool follows the one-stage model closely, at a small part of its cost.
    guide = question.key if thorough or question.key != "one_stage" else "ancova"
    uniform = np.repeat(levels[:, None], count, axis=1)
    starts = uniform[[0, len(levels) // 2, -1] if thorough else [len(levels) // 2]]
    candidates = np.vstack([uniform, _ascend(scorer(guide), starts, levels)])
    scores = scorer(question.key)(candidates)
    best = scores.max(1)
    model = "" if guide == question.key else " for the two-stage ANCOVA, which guided the search"
    guarantee = (
        "Each bound is reached by an actual set of correlations, so the true range is at least this wide. "
        f"Moving any one correlation to any of {len(levels)} evenly spaced values does not widen it{model}; "
        "moving several at once might."
    )
    estimate, ci = (-float(best[0]), float(best[1])), (-float(best[2]), float(best[3]))
    return Bounds(estimate, ci, (low, high), guarantee, placed(candidates[scores.argmax(1)]))


def _ascend(score: Callable[[Array], Array], starts: Array, levels: Array) -> Array:
    """From each start, raise each of the four scores until no single change helps; returns the ends."""
    count = starts.shape[1]
    points, goals = np.repeat(starts, 4, axis=0), np.tile(np.arange(4), len(starts))
    values = score(points)[goals, np.arange(len(points))]
    tolerance = 1e-9 * (values[2] + values[3])
    single = np.eye(count, dtype=bool)[:, None]
    shares = np.unique(np.ceil(count / 2 ** np.arange(count.bit_length() + 1)))

    def scored(tries: Array, live: Index) -> Array:
        every = score(tries.reshape(-1, count)).reshape(4, *tries.shape[:-1])
        return every[goals[live], np.arange(len(live))]

    live = np.arange(len(points))
    while len(live):
        here = points[live]
        changes = scored(np.where(single, levels[:, None], here[:, None, None]), live)
        # The changes are nearly additive, so try the best one, the best two, four and so on, together.
        rank = (-changes.max(-1)).argsort(-1).argsort(-1)
        tries = np.where(rank[:, None] < shares[:, None], levels[changes.argmax(-1)][:, None], here[:, None])
        reached = scored(tries, live)
        rose = reached.max(-1) > values[live] + tolerance
        live = live[rose]
        points[live], values[live] = tries[rose, reached[rose].argmax(-1)], reached[rose].max(-1)
    return points
