"""Where to start looking, so that between them the starts reach every maximum that could be the highest."""

from functools import cache

import numpy as np

from pseudoipd.arrays import Array, Index
from pseudoipd.models.one_stage.blocks import Blocks
from pseudoipd.models.one_stage.likelihood import Variances
from pseudoipd.models.one_stage.modes import NOISY

_ANCHORS = 12


def spreads(blocks: Blocks) -> tuple[Array, Array, Array]:
    """For each random effect (B, q): the SD of the trials' own estimates, the least SE, and correlations."""
    random = list(blocks.random)
    estimates = blocks.data[random, -1]
    centred = estimates - estimates.mean(-1, keepdims=True)
    least = blocks.within[:, random, random].sum(0).min(-1).T
    covariance = np.einsum("ibk,jbk->bij", centred, centred) / max(blocks.shape[1] - 1, 1)
    sd = np.sqrt(np.einsum("bii->bi", covariance) + 0.25 * least)
    return sd, np.sqrt(least), covariance / (sd[:, None] * sd[:, :, None])


def placed(blocks: Blocks, sd: Array, root: Array) -> Variances:
    """The point with G = diag(sd) root root' diag(sd), and the residual variances at their first guess."""
    selection = np.eye(blocks.within.shape[1])[:, blocks.random]
    log_scale = np.zeros((len(blocks.dof), len(root), blocks.shape[1] if blocks.per_trial else 1))
    return Variances(selection * sd[:, None], root, log_scale)


@cache
def _depths(size: int) -> Array:
    """Starts (S, q), each from 0 (as spread out as the trials' estimates) to 1 (next to no heterogeneity)."""
    if size < 2:
        return np.linspace(0, 1, 5 if size else 1)[:, None][:, :size]
    single = np.eye(size)
    return np.unique(np.concatenate([np.outer([0, 0.5, 1], np.ones(size)), single, 1 - single]), axis=0)


def starts(blocks: Blocks) -> Variances:
    """Every start for every member, start by start."""
    sd, least, correlation = spreads(blocks)
    size = len(blocks.random)
    roots = ((0.2 * least / sd) ** _depths(size)[:, None])[..., None] * np.eye(size)
    if not blocks.diagonal:
        roots[0] = np.linalg.cholesky(correlation + 0.05 * np.eye(size))
    # Each way to absorb the misfit is tried with the most heterogeneity, and with the least.
    extra = [(roots[end], scale) for scale in (*_anchored(blocks), *_noisy_roles(blocks)) for end in (0, -1)]
    every = [*roots, *(root for root, _ in extra)]
    points = placed(blocks, np.tile(sd, (len(every), 1)), np.concatenate(every))
    if extra:
        points.log_scale[:, len(roots) * len(sd) :] = np.concatenate([scale for _, scale in extra], 1)
    return points


def _anchored(blocks: Blocks) -> list[Array]:
    """Log residual variances (L, B, K) that absorb each trial's misfit to the likeliest of some guesses.

    Where an effect is common to all trials, each can put its misfit down to its own residual variance, so there
    may be a maximum near each trial's estimate.
    """
    common = [row for row, design in enumerate(blocks.data) if row not in blocks.random and design[:-1].any()]
    if not (common and blocks.per_trial):
        return []

    def likeliest(misfits: Array) -> Array:
        ranks = (blocks.dof * np.log1p(misfits)).min(1).sum(-1).argsort(0)
        return np.take_along_axis(misfits, ranks[:_ANCHORS, None, :, None], 0)

    misfits = np.zeros((1, *blocks.dof.shape))
    for row in common:
        misfits = likeliest(np.concatenate(misfits[:, None] + likeliest(_misfits(blocks, row))))
    # With a variance for each arm, either can take all of it.
    return [np.log1p(misfit) * arm[:, None, None] for misfit in misfits for arm in np.eye(len(blocks.dof))]


def _misfits(blocks: Blocks, row: int) -> Array:
    """Each trial's squared distance (C, L, B, K) from single trials' estimates, over its own sum of squares.

    If the effect has a slope across trials, the distances are from lines through two trials.
    """
    *design, estimates = blocks.data[row]
    spread = blocks.within[:, row, row] * blocks.dof
    anchors = _anchors(estimates, blocks.dof.sum(0), spread.sum(0))
    fitted = y = np.take_along_axis(estimates, anchors, -1).T[..., None]
    for moderator in [column for column in design if column.any()][1:]:
        x = np.take_along_axis(moderator, anchors, -1).T[..., None]
        first, second = np.triu_indices(len(x), 1)
        run = x[second] - x[first]
        fitted = y[first] + (y[second] - y[first]) / np.where(run, run, np.inf) * (moderator - x[first])
    return (estimates - fitted)[:, None] ** 2 / spread


def _noisy_roles(blocks: Blocks) -> list[Array]:
    """With a variance for each role, either one can be the one that absorbs the misfit."""
    if blocks.per_trial or len(blocks.dof) < 2:
        return []
    return [np.broadcast_to(NOISY * role[:, None, None], (2, blocks.shape[0], 1)) for role in np.eye(2)]


def _anchors(estimates: Array, dof: Array, spread: Array) -> Index:
    """Every trial of a small review. Otherwise those at even shares of the people, and those with the least spread."""
    if estimates.shape[1] <= 2 * _ANCHORS:
        return spread.argsort(-1)
    order = estimates.argsort(-1)
    people = np.take_along_axis(dof, order, -1).cumsum(-1)
    shares = (np.arange(_ANCHORS) + 0.5) / _ANCHORS * people[:, -1:]
    evenly = np.take_along_axis(order, (people[:, None] < shares[..., None]).sum(-1), -1)
    return np.hstack([evenly, spread.argsort(-1)[:, :_ANCHORS]])
