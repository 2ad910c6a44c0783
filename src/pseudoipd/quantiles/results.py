"""Converted arms, and the fits behind them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.quantiles.candidates import Candidate
from pseudoipd.quantiles.families import Distribution, Normal
from pseudoipd.quantiles.samples import Samples


@dataclass(frozen=True)
class FamilyFit:
    """One family's estimates for one arm. Its distribution is that of the value minus `origin`."""

    mean: float
    sd: float
    weight: float
    loglik: float | None  # interval regression only
    distribution: Distribution = field(repr=False)
    origin: float = field(repr=False)

    @property
    def parameters(self) -> dict[str, float]:
        return {name: float(value) for name, value in vars(self.distribution).items()}

    @np.errstate(all="ignore")
    def density(self, x: Array) -> Array:
        density = np.exp(self.distribution.logpdf(np.asarray(x) - self.origin))
        return np.where(np.isfinite(density), density, 0)

    @np.errstate(all="ignore")
    def cdf(self, x: Array) -> Array:
        shifted = np.asarray(x) - self.origin
        cdf = self.distribution.cdf(shifted)
        if isinstance(self.distribution, Normal):
            return cdf
        return np.where(shifted <= 0, 0, np.where(np.isnan(cdf), 1, cdf))


@dataclass(frozen=True)
class ArmConversion:
    """One arm's estimated mean and SD. `se` is the mean's standard error, conversion included."""

    mean: float
    sd: float
    se: float
    n: float
    how: str
    method: str = field(repr=False)
    cautions: tuple[str, ...] = field(repr=False)
    quantiles: Mapping[float, float] = field(repr=False)
    families: Mapping[str, FamilyFit] = field(repr=False)

    @property
    def weights(self) -> dict[str, float]:
        return {name: fit.weight for name, fit in self.families.items()}

    def curves(self, points: int = 120) -> list[dict[str, float | str]]:
        """Rows of family, weight, x, density and cdf, for a plot. "average" is the weighted mixture."""
        if not self.families:
            return []
        leader = max(self.families.values(), key=lambda fit: fit.weight)
        with np.errstate(all="ignore"):
            tails = leader.origin + leader.distribution.quantile(np.array([0.005, 0.99]))
        ends = [*tails, *self.quantiles.values()]
        x = np.linspace(min(ends), max(ends), points)
        lines = {name: np.array([fit.density(x), fit.cdf(x)]) for name, fit in self.families.items()}
        lines["average"] = np.sum([weight * lines[name] for name, weight in self.weights.items()], axis=0)
        weights = {**self.weights, "average": 1.0}
        return [
            {"family": name, "weight": weights[name], "x": at, "density": density, "cdf": cdf}
            for name, line in lines.items()
            for at, density, cdf in np.vstack([x, line]).T.tolist()
        ]


@dataclass(frozen=True, eq=False)
class TableConversion:
    """Estimates for many arms, as (A,) arrays: NaN for the rows in `impossible` and `unusable`."""

    mean: Array
    sd: Array
    se: Array
    how: tuple[str, ...] = field(repr=False)
    methods: tuple[str, ...] = field(repr=False)  # "width" for Wan's formula on a width, "" for none
    weights: Mapping[str, Array] = field(repr=False)
    impossible: Mapping[int, str] = field(repr=False)
    unusable: Mapping[int, str] = field(repr=False)
    cautions: Mapping[int, tuple[str, ...]] = field(repr=False)
    reported: Samples = field(repr=False)
    candidates: tuple[Candidate, ...] = field(repr=False)

    def __len__(self) -> int:
        return len(self.mean)

    def arm(self, row: int) -> ArmConversion:
        row = range(len(self))[row]
        arms = self.reported
        families = {}
        for candidate in self.candidates:
            kind = type(candidate.distribution)
            for place in np.flatnonzero((candidate.rows == row) & np.isfinite(candidate.score)):
                families[kind.name] = FamilyFit(
                    float(candidate.mean[place]),
                    float(candidate.sd[place]),
                    float(self.weights[kind.name][row]),
                    float(candidate.score[place]) if self.methods[row] == "ir" else None,
                    kind(*(value[place, 0] for value in vars(candidate.distribution).values())),
                    candidate.origin,
                )
        pairs = zip(arms.p.tolist(), arms.values[row].tolist(), strict=True)
        return ArmConversion(
            float(self.mean[row]),
            float(self.sd[row]),
            float(self.se[row]),
            float(arms.n[row]),
            self.how[row],
            self.methods[row],
            self.cautions.get(row, ()),
            {p: value for p, value in pairs if not np.isnan(value)},
            families,
        )
