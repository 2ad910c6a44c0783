"""Damped Newton steps in a Cholesky factor of G and the log residual variances, for a whole batch.

After each step the axes are turned to G's eigenvectors, largest first. Zero variances and correlations of ±1
are then ordinary points, at which the steps still converge quadratically.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.models.one_stage.blocks import Blocks
from pseudoipd.models.one_stage.likelihood import Likelihood, Variances, entries

MAX_ITERATIONS = 300
_LONGEST_STEP = 2.0
_LARGEST_ROOT = 16
_FLAT = 1e-7  # curvature below this counts as none


@dataclass(frozen=True)
class Optimum:
    """Where each member's search ended."""

    point: Variances
    value: Array
    converged: Mask
    iterations: Index


class Step(NamedTuple):
    """A proposed move. `gain` is twice the fall in the objective that its quadratic model expects."""

    root: Array
    log_scale: Array
    gain: Array
    size: Array


@cache
def _chain_tables(size: int, diagonal: bool) -> tuple[Array, Array]:
    """dGⱼ = Σ root[c, d] first[j, s, c, d] Sₛ and d²Gⱼₖ = Σ second[s, j, k] Sₛ, for G's basis matrices S."""
    rows, columns = entries(size, diagonal)
    basis = np.zeros((len(rows), size, size))
    basis[range(len(rows)), rows, columns] = basis[range(len(rows)), columns, rows] = 1
    first = np.einsum("sjc,jd->jscd", basis[:, rows], np.eye(size)[columns])
    return first, basis[:, rows][:, :, rows] * (columns[:, None] == columns)


def in_root(fit: Likelihood, gradient: Array, reduced: Array) -> tuple[Array, Array]:
    """The Jacobian (B, h, h) of G's entries in its root's, and the shared parameters' Hessian in the root's."""
    first, second = _chain_tables(len(fit.blocks.random), fit.blocks.diagonal)
    count, (head, _, batch) = len(first), reduced.shape
    jacobian = np.zeros((batch, head, head))
    jacobian[:] = np.eye(head)
    jacobian[:, :count, :count] = np.einsum("jscd,bcd->bjs", first, fit.point.root)
    hessian = jacobian @ reduced.transpose(2, 0, 1) @ jacobian.mT
    hessian[:, :count, :count] += np.einsum("sjl,sbk->bjl", second, gradient[:count])
    return jacobian, hessian


def _propose(fit: Likelihood, pinned: int) -> Step:
    gradient, arrow = fit.observed(fit.directions())
    right = arrow.eliminate(gradient[:, None], summed=True)
    jacobian, hessian = in_root(fit, gradient, arrow.reduced)
    jacobian, hessian = jacobian[:, pinned:], hessian[:, pinned:, pinned:]
    curvatures, vectors = np.linalg.eigh(np.where(np.isfinite(hessian), hessian, 0))
    slopes = np.einsum("bji,bjs,sb->bi", vectors, jacobian, right.shared[:, 0, :, 0])

    # Along negative curvature go downhill by at least a fixed drop, or a saddle would pass for a maximum.
    bend = np.maximum(np.abs(curvatures), _FLAT)
    escape = (curvatures < -100 * _FLAT) * 0.5 / np.sqrt(bend)
    lengths = np.minimum(np.maximum(np.abs(slopes) / bend, escape), _LONGEST_STEP)
    shared = np.einsum("bji,bi->bj", vectors, np.copysign(lengths, slopes))
    own = arrow.own_solution(right, np.einsum("bjs,bj->sb", jacobian, shared))
    gain = np.vecdot(lengths, np.abs(slopes) + bend * escape) + (right.own[:, 0] ** 2).sum((0, 2))

    rows, columns = (index[pinned:] for index in entries(len(fit.blocks.random), fit.blocks.diagonal))
    root = np.zeros(fit.point.root.shape)
    root[:, rows, columns] = -shared[:, : len(rows)]
    if fit.blocks.known:
        log_scale = np.zeros(fit.point.log_scale.shape)
    else:
        log_scale = -own if fit.blocks.per_trial else -shared[:, len(rows) :].T[..., None]
    size = np.maximum(lengths.max(-1, initial=0), np.abs(log_scale).max((0, 2)))
    return Step(root, log_scale, gain, size)


def _move(point: Variances, step: Step, length: Array, diagonal: bool, pinned: int) -> Variances:
    axes, root = point.axes, point.root + length[:, None, None] * step.root
    if not diagonal:
        turn, spread, _ = np.linalg.svd(np.nan_to_num(root[:, pinned:, pinned:]))
        axes = np.concatenate([axes[..., :pinned], axes[..., pinned:] @ turn], -1)
        root[:, pinned:, :pinned] = turn.mT @ root[:, pinned:, :pinned]
        root[:, pinned:, pinned:] = spread[:, None] * np.eye(spread.shape[1])
    if np.count_nonzero(np.abs(root) > _LARGEST_ROOT):
        # Steps are of limited length, so a variance far beyond its unit gets a larger one.
        unit = np.maximum(np.abs(root).max(-1) / _LARGEST_ROOT, 1)
        axes, root = axes * unit[:, None], root / unit[..., None]
    return Variances(axes, root, point.log_scale + length[:, None] * step.log_scale)


@np.errstate(all="ignore")
def climb(blocks: Blocks, start: Variances, pinned: int = 0) -> Optimum:
    """Go from each start to a local maximum. With `pinned=1` the first random effect keeps its variance."""
    batch = blocks.shape[0]
    point = Variances(start.axes.copy(), start.root.copy(), start.log_scale.copy())
    step = Step(np.zeros(point.root.shape), np.zeros(point.log_scale.shape), np.zeros(batch), np.zeros(batch))
    value, length = np.full(batch, np.inf), np.ones(batch)
    converged, iterations = np.zeros(batch, dtype=bool), np.zeros(batch, dtype=int)
    live, active = np.arange(batch), blocks

    for _ in range(MAX_ITERATIONS):
        moving = Step(step.root[live], step.log_scale[:, live], step.gain[live], step.size[live])
        trial = _move(point.take(live), moving, length[live], blocks.diagonal, pinned)
        fit = Likelihood(active, trial)
        proposal = _propose(fit, pinned)
        iterations[live] += 1

        fall = value[live] - fit.value
        better = (fall >= 0) & np.isfinite(proposal.gain + proposal.size)
        # Far below its maximum the likelihood is steeper than quadratic, and plain steps would crawl.
        stretch = (fall > 0.56 * moving.gain) & (moving.gain > 1) & (proposal.gain > 1)
        # A step that gained little has usually jumped across zero to its own mirror image.
        poor = (fall < 0.15 * length[live] * moving.gain) & (moving.gain > 1e-3)
        longer = np.where(poor, 0.4, np.where(stretch, np.minimum(2 * length[live], 4), 1))
        length[live] = np.where(better, np.minimum(longer, _LONGEST_STEP / proposal.size), length[live] / 4)
        kept = live[better]
        value[kept] = fit.value[better]
        point.put(kept, trial.take(better))
        step.root[kept], step.log_scale[:, kept] = proposal.root[better], proposal.log_scale[:, better]
        step.gain[kept], step.size[kept] = proposal.gain[better], proposal.size[better]

        gain = step.gain[live]
        arrived = better & ((gain < 1e-13) | ((gain < 1e-7) & (proposal.size < 1e-3)))
        stalled = ~better & (length[live] * gain < 1e-9)
        converged[live] = arrived | (stalled & (gain < 1e-3) & np.isfinite(value[live]))
        finished = arrived | stalled
        if finished.any():
            live = live[~finished]
            if not len(live):
                break
            active = blocks.take(live)

    # The last short step is safe to take unchecked, and doubles the correct digits.
    last = np.where(converged & (step.size < 1e-3), 1.0, 0.0)
    return Optimum(_move(point, step, last, blocks.diagonal, pinned), value, converged, iterations)
