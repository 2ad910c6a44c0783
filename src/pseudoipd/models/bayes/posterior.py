"""The posterior of y ~ N(mu, v + tau²), a batch at a time.

Given tau, the effect's posterior is normal and the likelihood has a closed form. So the whole posterior is a
mixture of normals, one for each node of a quadrature rule in u = asinh(tau / unit).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.models.intervals import Inference, quantile
from pseudoipd.settings import TauPrior

_NODES, _WEIGHTS = special.roots_legendre(80)
_SCAN = np.linspace(1e-6, 1, 40)
_NEGLIGIBLE = 20.0  # a fall in log density
_MAX_STEPS = 60


@dataclass(frozen=True)
class Prior:
    """`tau_scale` belongs to the half-normal prior. With no `effect_sd`, the effect's prior is flat."""

    tau_prior: TauPrior
    tau_scale: float | None = None
    effect_mean: float = 0.0
    effect_sd: float | None = None

    def log_density(self, tau: Array, weight: Array) -> Array:
        """Of tau (..., G), up to a constant, where the trials have `weight` (..., G, K)."""
        if self.tau_scale is None:
            return np.log(tau) + np.log(np.vecdot(weight, weight)) / 2
        return -((tau / self.tau_scale) ** 2) / 2


@dataclass(frozen=True)
class Credible(Inference):
    """A median in a central interval, which is `margin` either side of `centre`. `tail` is P(effect < 0)."""

    centre: Array
    tail: Array

    @property
    def low(self) -> Array:
        return self.centre - self.margin

    @property
    def high(self) -> Array:
        return self.centre + self.margin

    @property
    def p(self) -> Array:
        """Twice the smaller tail beyond no effect: not a p value, but under 1 - level just when one would be."""
        return 2 * np.minimum(self.tail, 1 - self.tail)


@dataclass(frozen=True)
class Mixture:
    """A batch of mixtures of normals. Each array is (B, C)."""

    weight: Array
    mean: Array
    sd: Array

    def _standardised(self, x: Array) -> Array:
        return (x[..., None] - self.mean) / self.sd

    def cdf(self, x: Array) -> Array:
        """At x (..., B)."""
        return np.vecdot(special.ndtr(self._standardised(x)), self.weight)

    def density(self, x: Array) -> Array:
        return np.vecdot(np.exp(-(self._standardised(x) ** 2) / 2), self.weight / self.sd) / np.sqrt(
            2 * np.pi
        )

    @np.errstate(all="ignore")
    def quantiles(self, probabilities: ArrayLike) -> Array:
        """Shape (n, B). Newton steps on the probit of the CDF, which is nearly straight, kept within a bracket."""
        z = special.ndtri(np.ravel(probabilities))[:, None]
        own = self.mean + z[..., None] * self.sd
        low, high = own.min(-1), own.max(-1)
        x = np.vecdot(self.weight, self.mean) + z * np.exp(np.vecdot(self.weight, np.log(self.sd)))
        for _ in range(_MAX_STEPS):
            probit = special.ndtri(self.cdf(x))
            miss = probit - z
            if not (np.abs(miss) > 1e-9).any():
                break
            low, high = np.where(miss < 0, x, low), np.where(miss < 0, high, x)
            newton = x - miss * np.exp(-(probit**2) / 2) / (np.sqrt(2 * np.pi) * self.density(x))
            x = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
        return x


class Posterior:
    """`y` and `v` are (B, R, K): B data sets, each in R versions whose posteriors are averaged.

    A trial with infinite v is absent.
    """

    @np.errstate(all="ignore")
    def __init__(self, y: Array, v: Array, prior: Prior) -> None:
        self.prior, self._present = prior, np.isfinite(v)
        self._y, self._v = np.where(self._present, y, 0.0), v
        self.unit = np.minimum(np.sqrt(v.min((1, 2))), prior.tau_scale or np.inf)[:, None]
        low, high = self._range()
        self._middle, self._half = (low + high) / 2, (high - low) / 2
        self.tau, log_density, mean, variance = self._at(self._middle + self._half * _NODES)
        mass = special.softmax(log_density + np.log(_WEIGHTS), axis=-1) / y.shape[1]
        self.mass = mass.sum(1)
        self.effect = Mixture(*(part.reshape(len(y), -1) for part in (mass, mean, np.sqrt(variance))))

    def _at(self, u: Array) -> tuple[Array, Array, Array, Array]:
        """At u (B, G): tau; and (B, R, G) the log density of u, and the effect's mean and variance."""
        tau, y, prior = self.unit * np.sinh(u), self._y[:, :, None], self.prior
        weight = 1 / (self._v[:, :, None] + tau[:, None, :, None] ** 2)
        precision = prior.effect_sd**-2 if prior.effect_sd else 0.0
        variance = 1 / (weight.sum(-1) + precision)
        mean = variance * (np.vecdot(weight, y) + precision * prior.effect_mean)
        misfit = np.vecdot(weight, (y - mean[..., None]) ** 2) + precision * (mean - prior.effect_mean) ** 2
        log_weights = np.log(weight + ~self._present[:, :, None]).sum(-1)
        log_density = (log_weights + np.log(variance) - misfit) / 2 + np.log(np.cosh(u))[:, None]
        return tau, log_density + prior.log_density(tau[:, None], weight), mean, variance

    def _range(self) -> tuple[Array, Array]:
        """The ends (B, 1) of the u that have any mass, from a coarse scan."""
        prior, k = self.prior, self._present[:, 0].sum(-1)
        size = np.abs(self._y) + np.sqrt(np.where(self._present, self._v, 0))
        spread = size.max((1, 2)) + (abs(prior.effect_mean) + prior.effect_sd if prior.effect_sd else 0)
        # Far beyond the spread of the data, the density falls as tau to the power 1 - k.
        farthest = 10 * spread * np.exp(_NEGLIGIBLE / np.maximum(k - 1, 1))
        if prior.tau_scale:
            farthest = np.minimum(farthest, 10 * spread + 8 * prior.tau_scale)
        grid = np.arcsinh(farthest[:, None] / self.unit) * _SCAN
        log_density = self._at(grid)[1]
        counts = (log_density > log_density.max(-1, keepdims=True) - _NEGLIGIBLE).any(1)
        first, last = counts.argmax(1), len(_SCAN) - 1 - counts[:, ::-1].argmax(1)
        rows = np.arange(len(grid))
        low = np.where(first > 1, grid[rows, first - 1], 0)
        return low[:, None], grid[rows, np.minimum(last + 1, len(_SCAN) - 1), None]

    def inference(self, level: float) -> Credible:
        """`se` is that of a normal interval of the same width, as the posterior SD can be infinite."""
        low, median, high = self.effect.quantiles([(1 - level) / 2, 0.5, (1 + level) / 2])
        margin, none = (high - low) / 2, np.zeros(len(low))
        se = margin / quantile(np.inf, level)
        return Credible(median, se, none + np.inf, margin, none > 0, (low + high) / 2, self.effect.cdf(none))

    @property
    def predictive(self) -> Mixture:
        """The true effect in a new trial."""
        effect = self.effect
        tau = np.tile(self.tau, self._y.shape[1])
        return Mixture(effect.weight, effect.mean, np.hypot(effect.sd, tau))

    @cached_property
    def _tau_cdf(self) -> Array:
        """(B, M) at `_FINE`, by integrating the polynomial through the nodes."""
        return np.maximum.accumulate(self.mass @ _TO_CDF, axis=-1)

    def tau_quantiles(self, probabilities: ArrayLike) -> Array:
        """Shape (n, B)."""
        places = np.array([np.interp(np.ravel(probabilities), cdf, _FINE) for cdf in self._tau_cdf])
        return np.asarray(self.unit * np.sinh(self._middle + self._half * places)).T

    def tau_density(self, tau: Array) -> Array:
        """At tau (G,), for a batch of one."""
        u = np.arcsinh(tau / self.unit)
        nodes = self._at(self._middle + self._half * _NODES)[1]
        total = special.logsumexp(nodes, b=_WEIGHTS * self._half, axis=-1, keepdims=True)
        return np.asarray(np.exp(self._at(u)[1] - total).mean(1) / (self.unit * np.cosh(u)))[0]


# Points that crowd towards the ends, where a quantile near tau = 0 needs them.
_FINE = -np.cos(np.linspace(0, np.pi, 1201))
_COEFFICIENTS = legendre.legvander(_NODES, len(_NODES) - 1) * (np.arange(len(_NODES)) + 0.5)
_TO_CDF = legendre.legint(_COEFFICIENTS, lbnd=-1, axis=1) @ legendre.legvander(_FINE, len(_NODES)).T
