"""The restricted likelihood of turned vectors, and its derivatives.

    -2 log L = Σ [log|Σ_i| + e_i' W_i e_i + df_i log s_i + RSS_i / s_i] + log|X'W X|,    W = Σ⁻¹

P is the REML projection, and S the derivative of Σ in the shared or the separate variance. Arrays may have
further axes before the batch's.
"""

from functools import cached_property

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.contrasts.vectors import Vectors


class Likelihood:
    """The fit at `theta` (..., B, 2), the shared and the separate variance, and `scale` (..., B, K), each s."""

    def __init__(self, data: Vectors, theta: Array, scale: Array) -> None:
        self.data, self.theta, self.scale = data, theta, scale
        self.total, self.spread = data.clusters.total, data.clusters.spread
        self.sampling = data.variance * self.spread(scale)
        self.diagonal = self.sampling + theta[..., 1:]
        # W = diag(weight) - coupling pull pull', within each trial.
        self.weight = data.counted / self.diagonal
        self.pull = self.weight * data.ones
        self.precision = self.total(self.pull * data.ones)
        self.shrinkage = 1 / (1 + theta[..., :1] * self.precision)
        self.coupling = theta[..., :1] * self.shrinkage

        weighted = self.weigh(data.design)
        self._root = np.linalg.cholesky(weighted @ data.design.mT)
        self.factor = np.linalg.inv(self._root)
        # In these coordinates the coefficients are independent, with variance 1.
        self.design, self.loadings = self.factor @ data.design, self.factor @ weighted
        self.scores = np.vecdot(self.loadings, data.y[:, None])
        self.residual = data.y - (self.scores[..., None, :] @ self.design)[..., 0, :]
        self.projected = self.weigh(self.residual[..., None, :])[..., 0, :]
        self.q = np.vecdot(self.residual, self.projected)

    def weigh(self, values: Array) -> Array:
        """W times each row of (..., q, N)."""
        weighted = self.weight[..., None, :] * values
        if self.data.network:
            return weighted
        pull = self.pull[..., None, :]
        return weighted - pull * self.spread(self.coupling[..., None, :] * self.total(pull * values))

    def moved(self, values: Array) -> Array:
        """S times each row of (..., q, N), for the two variances: (2, ..., q, N)."""
        ones = self.data.ones[:, None]
        return np.array([ones * self.spread(self.total(ones * values)), values])

    @cached_property
    def deviance(self) -> Array:
        value = self.q + np.vecdot(np.log(self.diagonal), self.data.counted) - np.log(self.shrinkage).sum(-1)
        value += 2 * np.log(self._root.diagonal(0, -2, -1)).sum(-1)
        if own := self.data.residuals:
            value += np.vecdot(own.df * np.log(self.scale) + own.squares / self.scale, self.data.present)
        return value

    def _traces(self) -> tuple[Array, Array]:
        """tr WS (2, ...) and tr WSWS (2, 2, ...)."""
        squares = self.pull**2
        length, shared = self.total(squares), self.precision * self.shrinkage
        lost = self.coupling * length
        cross = np.vecdot(length, self.shrinkage**2)
        separate = np.vecdot(self.weight, self.weight) + np.vecdot(lost, lost)
        separate -= 2 * np.vecdot(self.coupling, self.total(self.weight * squares))
        first = np.array([shared.sum(-1), self.weight.sum(-1) - lost.sum(-1)])
        return first, np.array([[np.vecdot(shared, shared), cross], [cross, separate]])

    @cached_property
    def derivatives(self) -> tuple[Array, Array, Array]:
        """The deviance's gradient in theta (2, ...), and its expected and observed Hessians (2, 2, ...)."""
        rows = np.concatenate([self.loadings, self.projected[..., None, :]], axis=-2)
        moved = self.moved(rows)
        inner, outer = moved @ rows.mT, np.vecdot(moved[:, None], self.weigh(moved))
        products = np.vecdot(inner[:, None, ..., :-1], inner[..., :-1])
        first, second = self._traces()
        expected = second + (products - 2 * outer)[..., :-1].sum(-1)
        return first - inner.trace(0, -2, -1), expected, 2 * (outer - products)[..., -1] - expected

    @cached_property
    def leverage(self) -> Array:
        """The diagonal of W X (X'W X)⁻¹ X'W."""
        return np.square(self.loadings).sum(-2)

    def better_scale(self) -> tuple[Array, Array]:
        """A fixed-point step for each s, and about how much it lowers the deviance."""
        if not (own := self.data.residuals):
            return self.scale, np.zeros(self.q.shape)
        squares = own.squares + self.scale * self.total(self.sampling * self.projected**2)
        df = own.df + self.total(self.sampling * (self.weight - self.leverage))
        return squares / df, np.vecdot(df, (squares / df / self.scale - 1) ** 2) / 2
