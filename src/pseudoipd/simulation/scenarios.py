"""The generators. A scenario describes a population of reviews, and draws their summaries directly."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.models.one_stage.blocks import Arms
from pseudoipd.settings import Correlation, Options

Positive = Annotated[float, Field(gt=0)]
Variance = Annotated[float, Field(ge=0)]

_CODE = np.array([-0.5, 0.5])  # control, treatment


class _Scenario(Options):
    """`sizes` gives each trial's total, or its (control, treated) pair. `tau2` is the effect's variance."""

    sizes: tuple[int, ...] | tuple[tuple[int, int], ...]
    effect: float
    tau2: Variance
    name: str | None = None

    @property
    def even_arms(self) -> Array:
        """Arm sizes (K, 2), with a total split as evenly as it can be."""
        sizes = np.array(self.sizes, dtype=float)
        return sizes if sizes.ndim == 2 else np.column_stack([sizes // 2, sizes - sizes // 2])

    def _require(self, smallest_arm: int) -> None:
        if len(self.sizes) < 2 or self.even_arms.min() < smallest_arm:
            raise ValueError(f"sizes needs two or more trials, with at least {smallest_arm} in each arm")

    def parameters(self) -> dict[str, Any]:
        """The columns that describe the scenario in a table; values given trial by trial are averaged."""
        totals = self.even_arms.sum(axis=1).astype(int)
        given = self.model_dump(exclude={"sizes", "name"})
        averaged = {key: float(np.mean(value)) for key, value in given.items() if isinstance(value, tuple)}
        return {"trials": len(totals), "patients": totals.sum(), "largest": totals.max(), **given, **averaged}

    @property
    def title(self) -> str:
        """The name, or else the sizes and whatever differs from the defaults."""
        if self.name:
            return self.name
        shown, fields = self.parameters(), type(self).model_fields
        words = [f"{shown['trials']} trials of {shown['patients']} (largest {shown['largest']})"]
        for key, value in shown.items():
            if key in fields and (key == "tau2" or value != fields[key].default):
                words.append(f"{key} {value:.3g}" if isinstance(value, float) else f"{key} {value}")
        return ", ".join(words)


class BinaryScenario(_Scenario):
    """Thomas's generators: logit p = intercept + b0 + (effect + b1) z, with z = ±1/2.

    b0 has variance `sigma2`, and is normal and correlated `rho` with b1, or uniform and independent of it.
    Given a trial's total, each patient is treated with probability 1/2, and an empty arm is drawn again.
    """

    effect: float = 0.18
    tau2: Variance = 1.0
    sigma2: Variance = 1.0
    rho: Annotated[float, Field(ge=-1, le=1)] = 0.0
    intercept: float = -0.85
    intercepts: Literal["normal", "uniform"] = "normal"

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._require(smallest_arm=1)
        if self.intercepts == "uniform" and self.rho:
            raise ValueError("uniform intercepts are independent of the effect, so rho must be 0")
        return self

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Array, Array]:
        """Events and arm sizes, each (count, K, 2)."""
        shape, sizes = (count, len(self.sizes)), np.array(self.sizes)
        if sizes.ndim == 1:
            totals, treated = np.broadcast_to(sizes, shape), np.zeros(shape, dtype=int)
            while (empty := (treated == 0) | (treated == totals)).any():
                treated[empty] = rng.binomial(totals[empty], 0.5)
            sizes = np.stack([totals - treated, treated], axis=-1)
        n = np.broadcast_to(sizes, (*shape, 2))
        level = rng.normal(size=shape) if self.intercepts == "normal" else 3**0.5 * rng.uniform(-1, 1, shape)
        slope = self.rho * level + np.sqrt(1 - self.rho**2) * rng.normal(size=shape)
        intercept, effect = self.intercept + self.sigma2**0.5 * level, self.effect + self.tau2**0.5 * slope
        events = rng.binomial(n, special.expit(intercept[..., None] + effect[..., None] * _CODE))
        return events.astype(float), n.astype(float)


class ContinuousScenario(_Scenario):
    """Trials with a normal baseline b and follow-up. Fields that allow a tuple take one value per trial.

        follow-up = m + slope (b - m) + treated (effect + u + (interaction + w) (b - m)) + error

    m is the trial's `mean_baseline`; u and w have variances `tau2` and `interaction_tau2`. The slope and the
    error give control patients the SD `sd_followup` and the correlation `r`; the treated arm's error variance
    is `variance_ratio` times theirs. `imbalance` is the treated arm's expected excess at baseline. A share
    `missing_r` of the trials, chosen afresh in each review, is analysed at `imputed_r` if that is set.
    With `baseline=False` the analyst sees the follow-up alone.
    """

    effect: float = 0.5
    tau2: Variance = 0.05
    r: Correlation | tuple[Correlation, ...] = 0.6
    mean_baseline: float | tuple[float, ...] = 0.0
    sd_baseline: Positive | tuple[Positive, ...] = 1.0
    sd_followup: Positive | tuple[Positive, ...] = 1.0
    variance_ratio: Positive | tuple[Positive, ...] = 1.0
    imbalance: float | tuple[float, ...] = 0.0
    interaction: float = 0.0
    interaction_tau2: Variance = 0.0
    imputed_r: Correlation | None = None
    missing_r: Annotated[float, Field(ge=0, le=1)] = 1.0
    baseline: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._require(smallest_arm=2 + self.baseline)
        for key, value in self:
            if isinstance(value, tuple) and len(value) != len(self.sizes):
                raise ValueError(f"{key} has {len(value)} values for {len(self.sizes)} trials")
        if "missing_r" in self.model_fields_set and self.imputed_r is None and 0 < self.missing_r < 1:
            raise ValueError("missing_r needs imputed_r, the correlation that the analyst assumes")
        return self

    def draw(self, rng: np.random.Generator, count: int) -> Arms:
        """Arm summaries (count, K, 2), from the exact distribution of each arm's least-squares line."""
        k, n, treated = len(self.sizes), self.even_arms, np.array([0.0, 1.0])
        r, centre, sd_baseline, sd_followup, ratio, imbalance = (
            np.reshape(value, (-1, 1))
            for value in (
                self.r, self.mean_baseline, self.sd_baseline, self.sd_followup, self.variance_ratio, self.imbalance
            )
        )  # fmt: skip
        effect = rng.normal(self.effect, self.tau2**0.5, (count, k, 1))
        interaction = rng.normal(self.interaction, self.interaction_tau2**0.5, (count, k, 1))
        slope = r * sd_followup / sd_baseline + treated * interaction
        error_sd = sd_followup * np.sqrt((1 - r**2) * ratio**treated)

        shape = (count, k, 2)
        offset = rng.normal(imbalance * _CODE, sd_baseline / np.sqrt(n), shape)
        mean = rng.normal(centre + slope * offset + treated * effect, error_sd / np.sqrt(n))
        spread = sd_baseline**2 * rng.chisquare(n - 1, shape)
        explained = rng.normal(slope * np.sqrt(spread), error_sd)
        squares = explained**2 + error_sd**2 * 2 * rng.standard_gamma((n - 2) / 2, shape)
        followup = np.broadcast_to(n, shape), mean, np.sqrt(squares / (n - 1))
        if not self.baseline:
            return Arms(*followup)
        observed = explained / np.sqrt(squares)
        if self.imputed_r is not None:
            missing = rng.permuted(np.tile(np.arange(k), (count, 1)), axis=1) < round(self.missing_r * k)
            observed[missing] = self.imputed_r
        return Arms(*followup, centre + offset, np.sqrt(spread / (n - 1)), observed)


Scenario = BinaryScenario | ContinuousScenario
