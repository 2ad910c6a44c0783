"""The correlations at which the interval crosses a threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.crossing import refine
from pseudoipd.sensitivity.question import Question
from pseudoipd.trials import Trials


@dataclass(frozen=True)
class TippingPoint:
    """Each `r` in `r_range` at which an end of the interval equals `threshold`; often there is none.

    `contains` says whether the interval contains the threshold at the low end of the range.
    """

    threshold: float
    r: tuple[float, ...]
    r_range: tuple[float, float]
    contains: bool

    @property
    def sentence(self) -> str:
        what = (
            f"the important difference ({self.threshold:g})".replace("-", "−") if self.threshold else "zero"
        )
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
    size, direction = question.settings.important_difference, question.summaries.direction
    if not size:
        return [0.0]
    lower = direction == "lower" if direction else size < 0 or question.primary.estimate < 0
    return [0.0, -abs(size) if lower else abs(size)]


def tipping_points(trials: Trials, **options: Any) -> list[TippingPoint]:
    """Where the headline interval crosses zero and, if one is set, the `important_difference`.

    The unknown correlations move together over `r_range`. Two crossings within 0.025 can be missed.
    """
    question = Question.over_r(trials, options)
    question.require_unknown_r()
    limits = np.array(thresholds(question))

    def ends(r: Array) -> Array:
        effect = question.results_at(r.reshape(-1, 1, 1)).effect
        return np.array([effect.low, effect.high]).reshape(2, *r.shape)

    grid = question.r_values(None, 0.025)
    gaps = ends(grid) - limits[:, None, None]
    limit, side, left = np.nonzero(np.diff(gaps > 0) & ~np.isnan(gaps[..., 1:]) & ~np.isnan(gaps[..., :-1]))
    crossings = np.zeros(0)
    if len(left):
        brackets = np.arange(len(left))
        crossings = refine(
            lambda r: ends(r)[side, brackets] - limits[limit, None], grid[left], grid[left + 1]
        )
    return [
        TippingPoint(
            threshold=float(threshold),
            r=tuple(sorted(crossings[limit == position].tolist())),
            r_range=question.r_range,
            contains=bool(gaps[position, 0, 0] <= 0 <= gaps[position, 1, 0]),
        )
        for position, threshold in enumerate(limits)
    ]
