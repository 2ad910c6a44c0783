"""The candidate distributions, with arrays for parameters.

Solvers see every family through the same two numbers: a location, which is the mean on the family's link
scale, and a spread, which is roughly the SD on that scale. Holding the location fixed imposes a reported
mean. Values are measured from the scale's origin; `width` is the scale's length, which only the beta uses.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from scipy import special

from pseudoipd.arrays import Array

FamilyName = Literal["normal", "lognormal", "gamma", "weibull", "beta"]


class Distribution(ABC):
    """What it takes to draw a fit."""

    name: ClassVar[str]

    @abstractmethod
    def logpdf(self, x: Array) -> Array: ...

    @abstractmethod
    def cdf(self, x: Array) -> Array: ...

    @abstractmethod
    def quantile(self, p: Array) -> Array: ...

    @abstractmethod
    def moments(self) -> tuple[Array, Array]:
        """Mean and SD."""


class Family(Distribution):
    """A distribution that can be fitted."""

    @classmethod
    @abstractmethod
    def at(cls, location: Array, spread: Array, width: float) -> Self: ...

    @staticmethod
    def link(mean: Array, width: float) -> Array:
        return np.log(mean)

    @staticmethod
    @abstractmethod
    def guess(x: Array, p: Array, width: float) -> tuple[Array, Array]:
        """A rough location and spread, from a probability plot of values (B, k)."""

    @abstractmethod
    def sf(self, x: Array) -> Array: ...

    def weighted(self, power: int, x: Array) -> tuple["Family", Array]:
        """A family, and a point, whose CDF there is the share of E[X^power] that lies below x."""
        raise NotImplementedError

    def within_gaps(self, x: Array, upper: int) -> tuple[Array, Array]:
        """The mean and variance inside each gap that the values leave: (B, k + 1)."""
        mean, sd = self.moments()
        mass = gap_masses(self, x, upper)
        first, second = (gap_masses(*self.weighted(power, x), upper) / mass for power in (1, 2))
        return mean * first, (mean**2 + sd**2) * second - (mean * first) ** 2


def gap_masses(family: Family, x: Array, upper: int) -> Array:
    """The probability below, between and above the values (..., k), as (..., k + 1).

    Columns from `upper` on use the survival function, which keeps its digits in the upper tail.
    """
    below, above = family.cdf(x[..., :upper]), family.sf(x[..., upper:])
    end = np.zeros((*below.shape[:-1], 1))
    mass = np.diff(np.concatenate([end, below, -above, end], axis=-1))
    mass[..., upper] += 1
    return mass


def _line(scores: Array, y: Array) -> tuple[Array, Array]:
    centre = scores.mean(axis=-1, keepdims=True)
    slope = ((scores - centre) * y).sum(axis=-1) / ((scores - centre) ** 2).sum(axis=-1)
    return y.mean(axis=-1) - slope * centre[..., 0], slope


def _gamma_kernel(shape: Array, ratio: Array | float) -> Array:
    """log(x f(x)) for a gamma density f, at x = ratio * mean, without cancellation at a large shape."""
    stirling = np.log(shape / (2 * np.pi)) / 2 - (1 / 12 - (1 / 360 - 1 / 1260 / shape**2) / shape**2) / shape
    constant = np.where(shape > 50, stirling, shape * np.log(shape) - shape - special.gammaln(shape))
    return constant + shape * (np.log(ratio) - (ratio - 1))


@dataclass(frozen=True)
class Normal(Family):
    name = "normal"
    mean: Array
    sd: Array

    @classmethod
    def at(cls, location: Array, spread: Array, width: float) -> Self:
        return cls(location, spread)

    @staticmethod
    def link(mean: Array, width: float) -> Array:
        return mean

    @staticmethod
    def guess(x: Array, p: Array, width: float) -> tuple[Array, Array]:
        return _line(special.ndtri(p), x)

    def logpdf(self, x: Array) -> Array:
        return -0.5 * ((x - self.mean) / self.sd) ** 2 - np.log(self.sd * np.sqrt(2 * np.pi))

    def cdf(self, x: Array) -> Array:
        return special.ndtr((x - self.mean) / self.sd)

    def sf(self, x: Array) -> Array:
        return special.ndtr((self.mean - x) / self.sd)

    def quantile(self, p: Array) -> Array:
        return self.mean + self.sd * special.ndtri(p)

    def moments(self) -> tuple[Array, Array]:
        return self.mean, self.sd

    def within_gaps(self, x: Array, upper: int) -> tuple[Array, Array]:
        z = (x - self.mean) / self.sd
        density = np.exp(self.logpdf(x)) * self.sd
        mass = gap_masses(self, x, upper)
        first, second = (-np.diff(edge, prepend=0, append=0) / mass for edge in (density, z * density))
        return self.mean + self.sd * first, self.sd**2 * (1 + second - first**2)


@dataclass(frozen=True)
class Lognormal(Family):
    name = "lognormal"
    meanlog: Array
    sdlog: Array

    @classmethod
    def at(cls, location: Array, spread: Array, width: float) -> Self:
        return cls(location - spread**2 / 2, spread)

    @staticmethod
    def guess(x: Array, p: Array, width: float) -> tuple[Array, Array]:
        meanlog, sdlog = _line(special.ndtri(p), np.log(x))
        return meanlog + sdlog**2 / 2, sdlog

    @property
    def _logs(self) -> Normal:
        return Normal(self.meanlog, self.sdlog)

    def logpdf(self, x: Array) -> Array:
        return self._logs.logpdf(np.log(x)) - np.log(x)

    def cdf(self, x: Array) -> Array:
        return self._logs.cdf(np.log(x))

    def sf(self, x: Array) -> Array:
        return self._logs.sf(np.log(x))

    def quantile(self, p: Array) -> Array:
        return np.exp(self._logs.quantile(p))

    def moments(self) -> tuple[Array, Array]:
        mean = np.exp(self.meanlog + self.sdlog**2 / 2)
        return mean, mean * np.sqrt(np.expm1(self.sdlog**2))

    def weighted(self, power: int, x: Array) -> tuple[Family, Array]:
        return Lognormal(self.meanlog + power * self.sdlog**2, self.sdlog), x


@dataclass(frozen=True)
class Gamma(Family):
    name = "gamma"
    shape: Array
    scale: Array

    @classmethod
    def at(cls, location: Array, spread: Array, width: float) -> Self:
        return cls(spread**-2, np.exp(location) * spread**2)

    @staticmethod
    def guess(x: Array, p: Array, width: float) -> tuple[Array, Array]:
        # Wilson and Hilferty: the cube root is nearly normal, with mean 1 - c^2 and SD c, for c = spread / 3.
        centre, slope = _line(special.ndtri(p), np.cbrt(x))
        root = (centre + np.hypot(centre, 2 * slope)) / 2
        return 3 * np.log(root), 3 * slope / root

    def logpdf(self, x: Array) -> Array:
        return _gamma_kernel(self.shape, x / (self.shape * self.scale)) - np.log(x)

    def cdf(self, x: Array) -> Array:
        return special.gammainc(self.shape, x / self.scale)

    def sf(self, x: Array) -> Array:
        return special.gammaincc(self.shape, x / self.scale)

    def quantile(self, p: Array) -> Array:
        return self.scale * special.gammaincinv(self.shape, p)

    def moments(self) -> tuple[Array, Array]:
        return self.shape * self.scale, np.sqrt(self.shape) * self.scale

    def weighted(self, power: int, x: Array) -> tuple[Family, Array]:
        return Gamma(self.shape + power, self.scale), x


@dataclass(frozen=True)
class Weibull(Family):
    name = "weibull"
    shape: Array
    scale: Array

    @classmethod
    def at(cls, location: Array, spread: Array, width: float) -> Self:
        return cls(1 / spread, np.exp(location - special.gammaln(1 + spread)))

    @staticmethod
    def guess(x: Array, p: Array, width: float) -> tuple[Array, Array]:
        log_scale, spread = _line(np.log(-np.log1p(-p)), np.log(x))
        return log_scale + special.gammaln(1 + spread), spread

    def _hazard(self, x: Array) -> Array:
        return (x / self.scale) ** self.shape

    def logpdf(self, x: Array) -> Array:
        return np.log(self.shape / x) + self.shape * np.log(x / self.scale) - self._hazard(x)

    def cdf(self, x: Array) -> Array:
        return -np.expm1(-self._hazard(x))

    def sf(self, x: Array) -> Array:
        return np.exp(-self._hazard(x))

    def quantile(self, p: Array) -> Array:
        return self.scale * (-np.log1p(-p)) ** (1 / self.shape)

    def moments(self) -> tuple[Array, Array]:
        first, second = special.gammaln(1 + 1 / self.shape), special.gammaln(1 + 2 / self.shape)
        mean = self.scale * np.exp(first)
        return mean, mean * np.sqrt(np.expm1(second - 2 * first))

    def weighted(self, power: int, x: Array) -> tuple[Family, Array]:
        return Gamma(1 + power / self.shape, np.ones(1)), self._hazard(x)


@dataclass(frozen=True)
class Beta(Family):
    name = "beta"
    a: Array
    b: Array
    width: Array

    @classmethod
    def at(cls, location: Array, spread: Array, width: float) -> Self:
        odds = np.exp(location)
        return cls((1 + odds) / spread**2, (1 + 1 / odds) / spread**2, np.full_like(odds, width))

    @staticmethod
    def link(mean: Array, width: float) -> Array:
        return special.logit(mean / width)

    @staticmethod
    def guess(x: Array, p: Array, width: float) -> tuple[Array, Array]:
        # The logit has a mean near log((a - 1/2) / (b - 1/2)) and a variance near 1/(a - 1/2) + 1/(b - 1/2).
        centre, slope = _line(special.ndtri(p), special.logit(x / width))
        a, b = (0.4 + (1 + np.exp(sign * centre)) / slope**2 for sign in (1, -1))
        return np.log(a / b), np.sqrt(1 / a + 1 / b)

    def logpdf(self, x: Array) -> Array:
        share, total = x / self.width, self.a + self.b
        below = _gamma_kernel(self.a, share * total / self.a)
        above = _gamma_kernel(self.b, (1 - share) * total / self.b)
        return below + above - _gamma_kernel(total, 1.0) - np.log(x * (1 - share))

    def cdf(self, x: Array) -> Array:
        return special.betainc(self.a, self.b, x / self.width)

    def sf(self, x: Array) -> Array:
        return special.betainc(self.b, self.a, 1 - x / self.width)

    def quantile(self, p: Array) -> Array:
        return self.width * special.betaincinv(self.a, self.b, p)

    def moments(self) -> tuple[Array, Array]:
        total = self.a + self.b
        return self.width * self.a / total, self.width * np.sqrt(self.a * self.b / (total + 1)) / total

    def weighted(self, power: int, x: Array) -> tuple[Family, Array]:
        return Beta(self.a + power, self.b, self.width), x


FAMILIES: dict[str, type[Family]] = {kind.name: kind for kind in (Normal, Lognormal, Gamma, Weibull, Beta)}
