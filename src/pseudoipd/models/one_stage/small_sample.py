"""Satterthwaite's and Kenward and Roger's allowances for estimated variances, one coefficient at a time."""

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.one_stage.likelihood import Likelihood
from pseudoipd.models.one_stage.newton import in_root


def _inverse(matrices: Array, floor: float) -> Array:
    """Inverses (B, h, h) that count a direction with no curvature as very uncertain, rather than fail."""
    scale = 1 / np.sqrt(np.maximum(np.abs(np.einsum("bii->bi", matrices)), 1e-300))
    scaled = matrices * scale[:, None] * scale[:, :, None]
    values, vectors = np.linalg.eigh(np.where(np.isfinite(scaled), scaled, 0))
    vectors = vectors * scale[:, :, None]
    return vectors / np.maximum(values, floor)[:, None] @ vectors.mT


def _responses(fit: Likelihood, directions: Array, terms: int) -> tuple[Array, Array, Array]:
    """For each term: its variance, Nⱼ times its whitened loadings, and that variance's gradient by trial."""
    rows = len(fit.columns)
    loadings = np.einsum("ipbk,ptb->itbk", fit.columns[:, :-1], fit.factor[:, :terms])
    moved = np.einsum("jimbk,mtbk->jitbk", directions[:, :rows, :rows], loadings)
    return (fit.factor[:, :terms] ** 2).sum(0), moved, np.einsum("jitbk,itbk->jtbk", moved, loadings)


def satterthwaite(fit: Likelihood, terms: int) -> tuple[Array, Array]:
    """SE and df (terms, B) of the first coefficients, from the observed information, as lmerTest has them."""
    directions = fit.directions()
    variance, _, slopes = _responses(fit, directions, terms)
    gradient, arrow = fit.observed(directions)
    jacobian, hessian = in_root(fit, gradient, arrow.reduced)
    inverse = jacobian.mT @ _inverse(hessian, 1e-10) @ jacobian
    return np.sqrt(variance), variance**2 / arrow.quadratic(arrow.eliminate(slopes, summed=True), inverse)


def kenward_roger(fit: Likelihood, terms: int) -> tuple[Array, Array]:
    """Inflated SE and df (terms, B) of the first coefficients, as pbkrtest has them."""
    rows = len(fit.columns)
    directions = fit.directions()[:, :rows, :rows]
    variance, moved, slopes = _responses(fit, directions, terms)
    arrow = fit.expected(directions)
    inverse = _inverse(arrow.reduced.transpose(2, 0, 1), 1e-14)

    def spread(vectors: Array, summed: bool) -> Array:
        flat = vectors.reshape(len(vectors), -1, *vectors.shape[-2:])
        return arrow.quadratic(arrow.eliminate(flat, summed), inverse).reshape(-1, *variance.shape).sum(0)

    explained = np.einsum("ipbk,jitbk->jptbk", fit.columns[:, :-1], moved)
    inflation = 4 * (spread(moved, summed=False) - spread(explained, summed=True))
    return np.sqrt(variance + np.maximum(inflation, 0)), variance**2 / spread(slopes, summed=True)
