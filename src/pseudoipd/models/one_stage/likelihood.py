"""-2 log-likelihood of a batch of blocks, and its derivatives in the variance parameters.

A trial's covariance V is linear in those parameters, V = Σ θⱼ Mⱼ. Whiten by R'R = V⁻¹, so that Nⱼ = R Mⱼ R',
and let the columns of f be the orthonormalised design (under REML) and the residual. Then, summed over trials,

    gradientⱼ  = tr Nⱼ - tr f'Nⱼf
    Hessianⱼₖ = 2 <Nⱼf, Nₖf> - <Nⱼ, Nₖ> - <Σ f'Nⱼf, Σ f'Nₖf>

where the last product leaves out the residual's own corner. It is the only term that couples trials.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.linalg import inverse_factor, times
from pseudoipd.models.one_stage.arrow import Arrow
from pseudoipd.models.one_stage.blocks import Blocks


@dataclass(frozen=True)
class Variances:
    """A point in the parameter space: G = (axes root)(axes root)', and log residual variances.

    The axes carry the units, so that `root` and `log_scale` are free of them.
    """

    axes: Array  # (B, m, q)
    root: Array  # (B, q, q)
    log_scale: Array  # (L, B, K) or (L, B, 1), relative to the first guess

    @property
    def between(self) -> Array:
        """G in the blocks' coordinates, shape (B, m, m)."""
        factor = self.axes @ self.root
        return factor @ factor.mT

    def take(self, members: Any) -> Self:
        return type(self)(self.axes[members], self.root[members], self.log_scale[:, members])

    def put(self, members: Any, points: Self) -> None:
        self.axes[members], self.root[members] = points.axes, points.root
        self.log_scale[:, members] = points.log_scale


@cache
def entries(size: int, diagonal: bool) -> tuple[Any, ...]:
    """The rows and columns of a covariance matrix's free entries."""
    return np.diag_indices(size) if diagonal else np.tril_indices(size)


class Likelihood:
    """The objective at one point for each member, with the fixed effects profiled out."""

    def __init__(self, blocks: Blocks, point: Variances) -> None:
        self.blocks, self.point = blocks, point
        scale = np.exp(point.log_scale)
        self.within = blocks.within * scale[:, None, None]
        self.rss = blocks.rss / scale
        covariance = self.within.sum(0) + point.between.transpose(1, 2, 0)[..., None]
        self.whitener, log_det = inverse_factor(covariance)

        rows = len(blocks.data)
        self.columns = times(self.whitener[:rows, :rows], blocks.data)
        design, residual = self.columns[:, :-1], self.columns[:, -1]
        self.factor, log_information = inverse_factor(np.einsum("ipbk,iqbk->pqb", design, design))
        design[:] = np.einsum("pqb,iqbk->ipbk", self.factor, design)
        self.scores = np.einsum("ipbk,ibk->pb", design, residual)
        residual -= np.einsum("ipbk,pb->ibk", design, self.scores)

        # Measured from the first guess, so that rounding does not grow with the number of people.
        others = blocks.dof * point.log_scale + blocks.rss * np.expm1(-point.log_scale)
        self.by_trial = log_det + others.sum(0) + (residual * residual).sum(0)
        self.value = self.by_trial.sum(-1)
        if blocks.restricted:
            self.value += log_information

    @property
    def penalised(self) -> Array:
        """The columns f: the residual, after the orthonormalised design under REML."""
        return self.columns if self.blocks.restricted else self.columns[:, -1:]

    @property
    def coefficients(self) -> Array:
        """Shape (p, B)."""
        return np.einsum("pqb,pb->qb", self.factor, self.scores)

    @property
    def covariance(self) -> Array:
        """(X'V⁻¹X)⁻¹, shape (p, p, B)."""
        return times(self.factor.swapaxes(0, 1), self.factor)

    def directions(self) -> Array:
        """Each Nⱼ, shape (J, m, m, B, K): G's entries along its axes, then the log residual variances."""
        first, second = entries(len(self.blocks.random), self.blocks.diagonal)
        axes = np.einsum("ijbk,bjq->qibk", self.whitener, self.point.axes)
        half = axes[first, :, None] * axes[second, None]
        between = half + half.swapaxes(1, 2)
        if self.blocks.known:
            return between
        left = np.einsum("ijbk,ljmbk->limbk", self.whitener, self.within)
        return np.concatenate([between, np.einsum("limbk,jmbk->lijbk", left, self.whitener)])

    def observed(self, directions: Array) -> tuple[Array, Arrow]:
        """Each trial's part of the gradient, shape (J, B, K), and the Hessian."""
        moved = self._moved(directions, self.penalised)
        inner = np.einsum("ipbk,jiqbk->jpqbk", self.columns, moved)
        square = inner if self.blocks.restricted else inner[:, -1:]
        gradient = np.einsum("jiibk->jbk", directions) - np.einsum("jppbk->jbk", square)
        curvature = 2 * _products(moved) - _products(directions)
        for variance, position in enumerate(self._residual_positions(directions)):
            curvature[position, position] += gradient[position] + self.rss[variance]
            gradient[position] += self.blocks.dof[variance] - self.rss[variance]
        coupling = _packed(inner)[:, :-1] if self.blocks.restricted else np.sqrt(2) * inner[:, :-1, 0]
        own = gradient[len(gradient) - len(self._least_curvature) :]
        # A floor that grows with the slope keeps each trial's step short, and vanishes at the maximum.
        return gradient, Arrow(curvature, coupling, -1, self._least_curvature + 0.5 * np.abs(own))

    def expected(self, directions: Array) -> Arrow:
        """The expected Hessian of the restricted objective, from directions cut to the observed rows."""
        design = self.columns[:, :-1]
        moved = self._moved(directions, design)
        curvature = _products(directions) - 2 * _products(moved)
        for variance, position in enumerate(self._residual_positions(directions)):
            curvature[position, position] += self.blocks.dof[variance]
        coupling = _packed(np.einsum("ipbk,jiqbk->jpqbk", design, moved))
        return Arrow(curvature, coupling, 1, self._least_curvature)

    @staticmethod
    def _moved(directions: Array, columns: Array) -> Array:
        rows = len(columns)
        return np.einsum("jimbk,mpbk->jipbk", directions[:, :rows, :rows], columns)

    def _residual_positions(self, directions: Array) -> range:
        return range(0) if self.blocks.known else range(len(directions) - len(self.within), len(directions))

    @cached_property
    def _least_curvature(self) -> Array:
        """One row for each residual variance that belongs to a single trial."""
        return 0.05 * (self.blocks.dof if self.blocks.per_trial else self.blocks.dof[:0])


def _products(matrices: Array) -> Array:
    return np.einsum("iacbk,jacbk->ijbk", matrices, matrices)


@cache
def _packing(size: int) -> tuple[Any, Any, Array]:
    first, second = entries(size, diagonal=False)
    return first, second, np.where(first == second, 1, np.sqrt(2))[:, None, None]


def _packed(symmetric: Array) -> Array:
    """Lower triangles as vectors with the same inner products; the bottom right corner comes last."""
    first, second, weight = _packing(symmetric.shape[1])
    return symmetric[:, first, second] * weight
