"""Optimisers that work on a batch of small problems at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pseudoipd.arrays import Array, Index, Mask

_H = 2e-4
_STENCIL = _H * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1], [1, 1]])
_TOLERANCE = 1e-4  # on the last Newton step, which is still taken: about 1e-7 remains
_ITERATIONS = 200
_GOLDEN = (np.sqrt(5) - 1) / 2


class Minimum(NamedTuple):
    location: Array
    spread: Array
    value: Array  # inf where the search failed
    location_variance: Array  # from the inverse Hessian, if the loss is a negative log-likelihood


def newton(
    loss: Callable[[Array, Array, Index], Array], location: Array, spread: Array, fixed: Mask
) -> Minimum:
    """Minimise loss(location, spread, rows), which maps (S, len(rows), 1) arrays to (S, len(rows)).

    Steps are measured in spreads and in log spread, so the path does not depend on the unit. A step that
    does not help is shortened. Where `fixed`, the location stays as given.
    """
    size = len(location)
    location, spread = location.copy(), spread.copy()
    step, radius = np.zeros((size, 2)), np.ones(size)
    best, value, variance = np.full((3, size), np.inf)
    rows = np.arange(size)
    for _ in range(_ITERATIONS):
        if not len(rows):
            break
        here, scale = _moved(location[rows], spread[rows], step[rows])
        around = _moved(here, scale, _STENCIL[:, None])
        losses = loss(around[0][..., None], around[1][..., None], rows)
        better = np.isfinite(losses).all(axis=0) & (losses[0] <= best[rows])

        failed, moved = rows[~better], rows[better]
        step[failed] /= 4
        radius[failed] = np.abs(step[failed]).max(axis=1)
        # A start so narrow that a gap's probability underflows is widened.
        unstarted = failed[np.isinf(best[failed])]
        spread[unstarted] *= 1.5
        radius[unstarted] = 1

        location[moved], spread[moved], best[moved] = here[better], scale[better], losses[0, better]
        full, gain, inverse = _newton_step(losses[:, better], fixed[moved])
        length = np.abs(full).max(axis=1)
        radius[moved] = np.minimum(2 * radius[moved], 2)
        step[moved] = full * np.minimum(1, radius[moved] / length)[:, None]
        variance[moved] = inverse * spread[moved] ** 2

        done = moved[length < _TOLERANCE]
        value[done] = best[done] - gain[length < _TOLERANCE]
        location[done], spread[done] = _moved(location[done], spread[done], step[done])
        # Rounding error in the loss can hide the last improvement.
        stalled = failed[radius[failed] < _TOLERANCE / 10]
        value[stalled] = best[stalled]
        rows = rows[np.isinf(value[rows])]
    return Minimum(location, spread, value, variance)


def _moved(location: Array, spread: Array, step: Array) -> tuple[Array, Array]:
    return location + spread * step[..., 0], spread * np.exp(step[..., 1])


def _newton_step(losses: Array, fixed: Mask) -> tuple[Array, Array, Array]:
    """The step (B, 2), the fall in loss that it promises, and the inverse Hessian's first entry."""
    centre, right, left, up, down, corner = losses
    g0, g1 = np.where(fixed, 0, right - left) / (2 * _H), (up - down) / (2 * _H)
    h11 = (up - 2 * centre + down) / _H**2
    h00 = np.where(fixed, np.abs(h11), (right - 2 * centre + left) / _H**2)
    h01 = np.where(fixed, 0, corner - right - up + centre) / _H**2
    # Where the surface is not convex, reflect the lower eigenvalue, so that the step goes downhill.
    lowest = (h00 + h11) / 2 - np.hypot((h00 - h11) / 2, h01)
    shift = np.maximum(-2 * lowest, 0) + 1e-12 * (np.abs(h00) + np.abs(h11))
    h00, h11 = h00 + shift, h11 + shift
    determinant = h00 * h11 - h01**2
    step = np.column_stack([h01 * g1 - h11 * g0, h01 * g0 - h00 * g1]) / determinant[:, None]
    return step, -(g0 * step[:, 0] + g1 * step[:, 1]) / 2, h11 / determinant


def golden_section(loss: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """A minimum of each member's loss between low and high (B,). NaN counts as infinite."""
    inner = high - _GOLDEN * (high - low)
    inner_loss = np.nan_to_num(loss(inner), nan=np.inf)
    for _ in range(40):
        # `low` and `high` swap roles as needed: `inner` always lies nearer to `low`.
        probe = inner + (1 - _GOLDEN) * (high - inner)
        probe_loss = loss(probe)
        better = probe_loss < inner_loss
        low, high = np.where(better, inner, probe), np.where(better, high, low)
        inner, inner_loss = np.where(better, probe, inner), np.where(better, probe_loss, inner_loss)
    return inner
