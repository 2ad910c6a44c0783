"""The correlations at which the interval crosses a threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.crossing import refine
from pseudoipd.models.kinds import important_size
from pseudoipd.sensitivity.question import Question
from pseudoipd.trials import Trials


@dataclass(frozen=True)
class TippingPoint:
    """Each `r` in `r_range` at which an end of the interval equals `threshold`; often there is none.

    `contains` says whether the interval contains the threshold at the low end of the range. Where the effect
    `is_ratio`, the threshold is a logarithm.
    """

    threshold: float
    r: tuple[float, ...]
    r_range: tuple[float, float]
    contains: bool
    is_ratio: bool = False

    @property
    def sentence(self) -> str:
        shown = f"{np.exp(self.threshold) if self.is_ratio else self.threshold:.4g}".replace("-", "−")
        what = f"the important difference ({shown})" if self.threshold else "1" if self.is_ratio else "zero"
        span = f"from {self.r_range[0]:g} to {self.r_range[1]:g}"
        start, end = ("includes", "excludes") if self.contains else ("excludes", "includes")
        if not self.r:
            return f"The interval {start} {what} at every r {span}: there is no tipping point."
        if len(self.r) == 1:
            return f"The interval {start} {what} below r = {self.r[0]:.2f}, and {end} it above."
        crossings = ", ".join(f"{r:.2f}" for r in self.r)
        return f"The interval {start} {what} at low r, and crosses it at r = {crossings}."


def thresholds(question: Question) -> list[float]:
    """Zero, and the important difference on the side of benefit or, if that is unknown, of the estimate."""
    size, direction = important_size(question.settings, question.primary.scale), question.summaries.direction
    if size is None:
        return [0.0]
    typed_negative = (question.settings.important_difference or 0) < 0
    lower = direction == "lower" if direction else typed_negative or question.primary.estimate < 0
    return [0.0, -size if lower else size]


def tipping_points(trials: Trials, **options: Any) -> list[TippingPoint]:
    """Where the headline interval crosses zero and, if one is set, the `important_difference`.

    The unknown correlations move together over `r_range`. Two crossings within 0.025 can be missed.
    """
    own = Question.of(trials, options)
    return crossings(trials.completed(own.settings), tuple(thresholds(own)), own.primary.is_ratio)


def crossings(trials: Trials, wanted: tuple[float, ...], is_ratio: bool) -> list[TippingPoint]:
    question = Question.over_r(trials, {})
    question.require_unknown_r()
    limits = np.array(wanted)

    def ends(r: Array) -> Array:
        effect = question.results_at(r.reshape(-1, 1, 1)).effect
        return np.array([effect.low, effect.high]).reshape(2, *r.shape)

    grid = question.r_values(None, 0.025)
    gaps = ends(grid) - limits[:, None, None]
    limit, side, left = np.nonzero(np.diff(gaps > 0) & ~np.isnan(gaps[..., 1:]) & ~np.isnan(gaps[..., :-1]))
    found = np.zeros(0)
    if len(left):
        brackets = np.arange(len(left))
        found = refine(lambda r: ends(r)[side, brackets] - limits[limit, None], grid[left], grid[left + 1])
    return [
        TippingPoint(
            threshold=float(threshold),
            r=tuple(sorted(found[limit == position].tolist())),
            r_range=question.r_range,
            contains=bool(gaps[position, 0, 0] <= 0 <= gaps[position, 1, 0]),
            is_ratio=is_ratio,
        )
        for position, threshold in enumerate(limits)
    ]
