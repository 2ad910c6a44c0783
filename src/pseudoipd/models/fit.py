"""What every fit, of any kind, offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from pseudoipd.arrays import Array
from pseudoipd.models.intervals import Inference, quantile
from pseudoipd.models.kinds import RATIOS
from pseudoipd.settings import Measure
from pseudoipd.wording import counted


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """One coefficient. `df` is infinite under a normal test; `capped` says that the cap set the interval."""

    estimate: float
    se: float
    ci: tuple[float, float]
    p: float
    df: float
    capped: bool = False


@dataclass(frozen=True)
class Contributions:
    """Each trial's own effect and its weight in a fit; every array has shape (K,)."""

    names: tuple[str, ...]
    estimate: Array
    variance: Array
    weight: Array
    routes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class Fit(Estimate):
    """A pooled treatment effect, treatment minus control.

    `scale` is the effect measure; under "OR" and "RR" every number is a natural logarithm.
    `prediction` is None where the effect is common to all trials. `left_out` gives the reason for each
    trial that this fit does not use, and `notes` are sentences to show beside the result.
    """

    name: str
    tau2: float
    prediction: tuple[float, float] | None
    scale: Measure
    level: float
    contributions: Contributions
    left_out: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    converged: bool = True
    boundary: bool = False

    @property
    def k(self) -> int:
        """The number of trials used."""
        return len(self.contributions.names)

    @property
    def is_ratio(self) -> bool:
        """Whether every number is the natural logarithm of a ratio."""
        return self.scale in RATIOS

    @property
    def studies(self) -> pd.DataFrame:
        """One row per trial: study, estimate, se, ci_low, ci_high, weight (a percentage) and route."""
        return self._studies.copy()

    @property
    def set_aside(self) -> pd.DataFrame:
        """The trials that this fit does not use: study, reason."""
        return pd.DataFrame(list(self.left_out.items()), columns=["study", "reason"])

    @cached_property
    def _studies(self) -> pd.DataFrame:
        trials = self.contributions
        se = np.sqrt(trials.variance)
        margin = quantile(np.inf, self.level) * se
        return pd.DataFrame(
            {
                "study": trials.names,
                "estimate": trials.estimate,
                "se": se,
                "ci_low": trials.estimate - margin,
                "ci_high": trials.estimate + margin,
                "weight": 100 * trials.weight / trials.weight.sum(),
                "route": trials.routes,
            }
        )

    def __repr__(self) -> str:
        scale = f"log {self.scale}" if self.is_ratio else self.scale
        lines = [
            f"{self.name}, {counted(self.k, 'trial')}: {scale} {self.estimate:.4g} "
            f"({100 * self.level:g}% CI {self.ci[0]:.4g} to {self.ci[1]:.4g}), SE {self.se:.4g}, "
            f"df {self.df:.4g}, p {self.p:.3g}, tau2 {self.tau2:.4g}",
            *self.notes,
            *(f"Not used: {study} ({reason})" for study, reason in self.left_out.items()),
        ]
        return "\n".join(lines)


def lone_trial(names: Sequence[str]) -> list[str]:
    """The note for a fit that has only one trial, if it has."""
    if len(names) > 1:
        return []
    return [f"Only one trial ({names[0]}) is used, so this is its own result and not a pool."]


def estimate_of(inference: Inference, index: int | tuple[int, ...] = 0) -> Estimate:
    """One member of a batch. Spread it into a fit with `**vars(...)`."""
    one = inference[index]
    return Estimate(
        estimate=float(one.estimate),
        se=float(one.se),
        ci=(float(one.low), float(one.high)),
        p=float(one.p),
        df=float(one.df),
        capped=bool(one.capped),
    )
