"""Cheap steps that bring a distant start near a maximum, where Newton's would overshoot or crawl.

Each variance is multiplied by its sum of squares over its degrees of freedom (Fellner and Schall's update).
For G = LL' those are matrices, B and A, in the coordinates of L, and the update is L A^(-1/2) B A^(-1/2) L'.
"""

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.linalg import times
from pseudoipd.models.one_stage.likelihood import Likelihood, Variances

# No variance shrinks by more than this in a step. One that reached zero could never grow again.
_LEAST_RATIO = 0.05


def residual_parts(whitener: Array, within: Array, whitened: Array) -> tuple[Array, Array]:
    """What the blocks add to each residual variance's sum of squares, and to its degrees of freedom."""
    rows = len(whitened)
    pull = times(whitener[:rows, :rows].swapaxes(0, 1), whitened)
    squares = np.einsum("lij...,ij...->l...", within[:, :rows, :rows], times(pull, pull.swapaxes(0, 1)))
    return squares, np.einsum("lij...,ij...->l...", within, times(whitener.swapaxes(0, 1), whitener))


def updated(fit: Likelihood) -> Variances:
    """The point one step on."""
    return Variances(*_between(fit), _log_scale(fit))


def _log_scale(fit: Likelihood) -> Array:
    blocks = fit.blocks
    if blocks.known:
        return fit.point.log_scale
    squares, dof = residual_parts(fit.whitener, fit.within, fit.penalised)
    squares, dof = squares + fit.rss, dof + blocks.dof
    if not blocks.per_trial:
        squares, dof = squares.sum(-1, keepdims=True), dof.sum(-1, keepdims=True)
    return fit.point.log_scale + np.log(squares / dof)


def _between(fit: Likelihood) -> tuple[Array, Array]:
    axes, root = fit.point.axes, fit.point.root
    loadings = np.einsum("ijbk,bjq->qibk", fit.whitener, axes @ root)
    scores = times(loadings[:, : len(fit.columns)], fit.penalised)
    explained = np.einsum("qpbk,rpbk->pbqr", scores, scores)
    squares, dof = explained[-1], np.einsum("qibk,ribk->bqr", loadings, loadings) - explained[:-1].sum(0)
    if fit.blocks.diagonal:
        ratio = np.einsum("bqq->bq", squares) / np.maximum(np.einsum("bqq->bq", dof), 1e-12)
        return axes, root * np.sqrt(ratio + _LEAST_RATIO)[:, None]
    values, vectors = np.linalg.eigh(np.where(np.isfinite(dof), dof, 0))
    half = vectors / np.sqrt(np.maximum(values, 1e-12))[:, None] @ vectors.mT
    identity = np.eye(root.shape[1])
    between = root @ (half @ squares @ half + _LEAST_RATIO * identity) @ root.mT
    values, vectors = np.linalg.eigh(np.where(np.isfinite(between), between, 0))
    return axes @ vectors[..., ::-1], np.sqrt(np.abs(values))[:, None, ::-1] * identity
