"""Wald intervals, the cap on Kenward-Roger's, and the prediction interval."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pseudoipd.arrays import Array, Mask
from pseudoipd.settings import Settings

# Below this the 95% t quantile passes 1e64, and SciPy's search for it is no longer reliable.
_FEWEST_DF = 0.02


@dataclass(frozen=True)
class Inference:
    """A batch of estimates with their intervals. All arrays have one shape."""

    estimate: Array
    se: Array
    df: Array
    margin: Array
    capped: Mask

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(values[index] for values in vars(self).values()))

    @property
    def low(self) -> Array:
        return self.estimate - self.margin

    @property
    def high(self) -> Array:
        return self.estimate + self.margin

    @property
    def p(self) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return 2 * special.stdtr(self.df, -np.abs(self.estimate / self.se))


def quantile(df: ArrayLike, level: float) -> Array:
    """The two-sided t quantile: normal at infinite df, and infinite at next to none."""
    df = np.asarray(df, dtype=float)
    return np.where(df > _FEWEST_DF, special.stdtrit(np.minimum(df, 1e15), (1 + level) / 2), np.inf)


def wald(estimate: Array, se: Array, df: ArrayLike, level: float) -> Inference:
    """estimate ± t(df) se."""
    margin = quantile(df, level) * se
    return Inference(
        estimate, se, np.full(se.shape, df, dtype=float), margin, np.zeros(margin.shape, dtype=bool)
    )


def capped(inference: Inference, cap: Inference) -> Inference:
    """The narrower of two intervals about one estimate, with the SE and df that belong to it."""
    applies = ~(inference.margin <= cap.margin * (1 + 1e-9))
    return Inference(
        inference.estimate,
        np.where(applies, cap.se, inference.se),
        np.where(applies, cap.df, inference.df),
        np.where(applies, cap.margin, inference.margin),
        applies,
    )


def prediction_df(settings: Settings, k: int, df: float) -> float:
    """For k trials whose confidence interval has `df`. Two trials keep 1 df under the K - 2 rule."""
    rule = settings.prediction_rule or ("normal" if np.isinf(df) else "k-1")
    return {"k-1": k - 1, "k-2": max(k - 2, 1), "normal": np.inf}[rule]


def prediction_interval(
    estimate: float, se: float, ci: tuple[float, float], tau2: float, df: float, level: float
) -> tuple[float, float]:
    """estimate ± t(df) sqrt(tau2 + se²), and never narrower than the confidence interval."""
    margin = float(quantile(df, level) * np.sqrt(tau2 + se**2))
    return min(estimate - margin, ci[0]), max(estimate + margin, ci[1])
