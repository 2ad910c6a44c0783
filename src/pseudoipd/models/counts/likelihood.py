"""Maximum likelihood for the three logistic models, by trust-region Newton steps on a batch.

A model is a linear map from its parameters onto the five coefficients of `quadrature`. The gradient is
analytic, and the observed information is its finite difference. A trial's own intercept is eliminated from
each step, so the cost is linear in the number of trials.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.models.counts.quadrature import marginal

_NUDGE = 1e-6
_FLAT = 1e-4  # curvature below this is the finite difference's noise
_NEGLIGIBLE = 1e-6  # in log likelihood
_RIGID = 1e8
_MAX_STEPS = 200


@dataclass(frozen=True)
class Design:
    """`loadings` is (5, P): the log odds ratio comes first, and a trial's own intercept, if any, last.

    tau is the length of the parameters at `tau_axes`. If it is `held`, it stays at its starting value.
    """

    loadings: Array
    own_intercepts: bool
    tau_axes: tuple[int, ...] = ()
    held: bool = False

    def radial(self, shared: Array) -> tuple[Array, Array]:
        """tau (B, 1), and the direction (B, S) in which it grows."""
        part = shared * np.isin(np.arange(shared.shape[1]), self.tau_axes)
        tau = np.linalg.norm(part, axis=1, keepdims=True)
        return tau, part / tau

    def nodes(self, count: int) -> tuple[int, int]:
        """An axis that carries no variance is integrated exactly by one node."""
        return (count if self.loadings[2].any() else 1, count if self.loadings[4].any() else 1)


_EFFECT, _INTERCEPT, _SLOPE_SD = [-0.5, 0.5, 0, 0, 0], [1, 1, 0, 0, 0], [0, 0, -0.5, 0.5, 0]
# Giant trials pin the arms' difference far more tightly than their average. Finite differences are accurate
# only if the two are separate parameters.
_SHARED_SD, _SECOND_SD = [0, 0, 1, 1, 0], [0, 0, 0, 0, 1]
RANDOM = Design(np.array([_EFFECT, _INTERCEPT, _SHARED_SD, _SLOPE_SD, _SECOND_SD]).T, False, tau_axes=(3, 4))
STRATIFIED = Design(np.array([_EFFECT, _SLOPE_SD, _INTERCEPT]).T, own_intercepts=True, tau_axes=(1,))
COMMON = Design(np.array([_EFFECT, _INTERCEPT]).T, own_intercepts=True)


class Point(NamedTuple):
    """`shared` parameters (B, S), `own` intercepts (B, K; zero if unused), and modal `logits` (B, K, 2)."""

    shared: Array
    own: Array
    logits: Array


class _Surface(NamedTuple):
    """The log likelihood about a point, along the principal `axes` of the shared parameters' information."""

    loglik: Array
    slope: Array
    curvature: Array
    axes: Array
    own_step: Array
    own_gain: Array
    own_response: Array
    logits: Array


class Maximum(NamedTuple):
    """`covariance` (B, S, S) inverts the information of all parameters, intercepts and variances included."""

    point: Point
    loglik: Array
    covariance: Array
    converged: Mask
    iterations: Index


def _surface(design: Design, point: Point, events: Array, n: Array, nodes: int) -> _Surface:
    size, k = point.own.shape
    p, s = design.loadings.shape[1], point.shared.shape[1]
    # Each array is (rows, the point and its P nudged copies, B, K).
    coefficients = np.empty((5, p + 1, size, k))
    coefficients[:] = (design.loadings[:, :s] @ point.shared.T)[:, None, :, None]
    coefficients[:2] += point.own
    coefficients[:, 1:] += _NUDGE * design.loadings[:, :, None, None]
    arms = np.empty((3, 2, p + 1, size, k))
    arms[:] = np.array([events, n, point.logits]).transpose(0, 3, 1, 2)[:, :, None]
    cases, sizes, guess = arms.reshape(3, 2, -1)
    result = marginal(coefficients.reshape(5, -1), cases, sizes, guess, design.nodes(nodes))

    gradients = (design.loadings.T @ result.gradient).reshape(p, p + 1, size, k)
    by_trial = (gradients[:, :1] - gradients[:, 1:]) / _NUDGE
    gradient = gradients[:s, 0].sum(axis=-1).T
    information = by_trial[:s, :s].sum(axis=-1).transpose(2, 0, 1)
    own_step, own_gain, response = np.zeros((size, k)), np.zeros(size), np.zeros((size, k, s))
    if design.own_intercepts:
        pivot = np.maximum(np.abs(by_trial[s, s]), 1e-8)
        own_step = gradients[s, 0] / pivot
        own_gain = (own_step * gradients[s, 0]).sum(axis=-1) / 2
        cross = by_trial[s, :s].transpose(1, 0, 2)
        response = -(cross / pivot[:, None]).mT
        gradient = gradient - np.einsum("bsk,bk->bs", cross, own_step)
        information = information + cross @ response
    if design.held:
        gradient, information = _at_constant_tau(design, point.shared, gradient, information)
    loglik = result.loglik[: size * k].reshape(size, k).sum(axis=-1)
    broken = ~np.isfinite(information.sum(axis=(1, 2)))
    loglik[broken], information[broken] = -np.inf, 0
    curvature, axes = np.linalg.eigh((information + information.mT) / 2)
    slope = np.einsum("bs,bsa->ba", gradient, axes)
    logits = result.logits[:, : size * k].T.reshape(size, k, 2)
    return _Surface(loglik, slope, curvature, axes, own_step, own_gain, response, logits)


def _at_constant_tau(
    design: Design, shared: Array, gradient: Array, information: Array
) -> tuple[Array, Array]:
    """The gradient and information along the circle on which tau is constant. Across it, nothing may move."""
    tau, outward = design.radial(shared)
    across = outward[:, :, None] * outward[:, None]
    along = np.eye(shared.shape[1]) - across
    pull = np.vecdot(gradient, outward)[:, None]
    bend = (pull / tau)[..., None] * (np.diag(np.isin(np.arange(shared.shape[1]), design.tau_axes)) - across)
    return gradient - pull * outward, along @ information @ along + bend + _RIGID * across


def _best_step(surface: _Surface, radius: Array | float) -> tuple[Array, Array]:
    """The quadratic's highest point within `radius` along each axis, and the gain that it promises.

    Where the surface curves upwards the step is a full one, which is how a fit leaves a variance of zero.
    """
    slope, curvature = surface.slope, surface.curvature
    newton = np.minimum(np.abs(slope) / np.maximum(curvature, _FLAT), radius)
    step = np.copysign(np.where(curvature < -_FLAT, radius, newton), slope)
    return step, (step * (slope - curvature * step / 2)).sum(axis=-1) + surface.own_gain


def _moved(design: Design, point: Point, surface: _Surface, step: Array, radius: Array) -> Point:
    shift = np.einsum("bsa,ba->bs", surface.axes, step)
    own = np.minimum(np.maximum(surface.own_step, -radius), radius)
    own += np.einsum("bks,bs->bk", surface.own_response, shift)
    shared = point.shared + shift
    if design.held:
        shared = with_tau(design, shared, design.radial(point.shared)[0])
    return Point(shared, point.own + own, surface.logits)


def with_tau(design: Design, shared: Array, tau: Array) -> Array:
    """The parameters, scaled to a tau (B, 1)."""
    own, outward = design.radial(shared)
    return shared + (tau - own) * outward


def maximise(design: Design, start: Point, events: Array, n: Array, nodes: int, tolerance: float) -> Maximum:
    """Climb until no step promises to gain more than `tolerance` in log likelihood."""
    point = Point(*(part.copy() for part in start))
    surface = _surface(design, point, events, n, nodes)
    radius = np.full((len(n), 1), 0.5)
    iterations = np.zeros(len(n), dtype=int)
    rounding = 1e-14 * n.sum(axis=(1, 2))
    for _ in range(_MAX_STEPS):
        active = np.flatnonzero((_best_step(surface, 1.0)[1] > tolerance) & (radius[:, 0] > 1e-10))
        if not active.size:
            break
        rows = slice(None) if active.size == len(n) else active
        here, reach = _Surface(*(part[rows] for part in surface)), radius[rows]
        step, promised = _best_step(here, reach)
        trial = _moved(design, Point(*(part[rows] for part in point)), here, step, reach)
        there = _surface(design, trial, events[rows], n[rows], nodes)
        gained = there.loglik - here.loglik + rounding[rows]
        length = np.maximum(np.abs(step).max(axis=1), np.minimum(np.abs(here.own_step), reach).max(axis=1))
        grown = np.maximum(reach[:, 0], length * np.where(gained > 0.7 * promised, 2, 1))
        radius[rows, 0] = np.where(gained > 0.1 * promised, grown, length / 3)
        better = gained > 0
        kept = active[better]
        for old, new in zip((*point, *surface), (*trial, *there), strict=True):
            old[kept] = new[better]
        iterations[rows] += 1

    step, promised = _best_step(surface, 1.0)
    # An arm with no variance leaves a flat, curved ridge. A fit that is still creeping along it has arrived.
    converged = (promised <= max(tolerance, _NEGLIGIBLE)) & np.isfinite(surface.loglik)
    covariance = (surface.axes / np.maximum(surface.curvature, _FLAT)[:, None]) @ surface.axes.mT
    reach = (promised <= tolerance)[:, None].astype(float)
    final = _moved(design, point, surface, step * reach, reach)
    return Maximum(final, surface.loglik, covariance, converged, iterations)
