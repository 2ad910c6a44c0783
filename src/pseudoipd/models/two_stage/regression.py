"""Weighted least squares of effects with known variances, a batch at a time.

y ~ N(X b, diag(v) + tau2). `y` and `v` have shape (B, K), and `design` (p, B, K) or (p, 1, K); without one
there is an intercept alone. A trial with infinite v is absent from that member of the batch.
"""

from functools import cached_property, reduce

import numpy as np

from pseudoipd.arrays import Array

_INTERCEPT = np.ones(1)


class Regression:
    """The fit at given weights. P is the REML projection W - W X (X'W X)⁻¹ X'W."""

    def __init__(self, y: Array, weight: Array, design: Array) -> None:
        self.weight, root = weight, np.sqrt(weight)
        # Gram-Schmidt, column by column: with an intercept alone it is a handful of array operations.
        self._response = self.residual = y * root
        self.basis: list[Array] = []
        self.scores: list[Array] = []
        self._triangle: list[list[Array]] = []
        for position in range(len(design)):
            column, parts = design[position] * root, []
            for earlier in self.basis:
                parts.append(np.vecdot(column, earlier)[..., None])
                column -= parts[-1] * earlier
            parts.append(np.sqrt(np.vecdot(column, column)[..., None]))
            column /= parts[-1]
            self.basis.append(column)
            self._triangle.append(parts)
            self.scores.append(np.vecdot(column, self.residual)[..., None])
            self.residual = self.residual - self.scores[-1] * column
        self.q = np.vecdot(self.residual, self.residual)

    @property
    def log_det(self) -> Array:
        """log|X'W X|."""
        return 2 * np.log(reduce(np.multiply, [parts[-1] for parts in self._triangle]))[..., 0]

    @property
    def leverage(self) -> Array:
        return reduce(np.add, [column * column for column in self.basis])

    def loadings(self) -> Array:
        """Each coefficient as a combination of the whitened responses, shape (p, B, K)."""
        rows = np.array(self.basis)
        for position in reversed(range(len(rows))):
            *overlaps, length = self._triangle[position]
            rows[position] /= length
            for earlier, overlap in enumerate(overlaps):
                rows[earlier] -= overlap * rows[position]
        return rows

    def coefficients(self, loadings: Array) -> Array:
        return np.vecdot(loadings, self._response)

    @property
    def covariance(self) -> Array:
        loadings = self.loadings()
        return np.vecdot(loadings[:, None], loadings)

    @cached_property
    def trace_p(self) -> Array:
        return np.vecdot(self.weight, 1 - self.leverage)

    def traces(self) -> tuple[Array, Array]:
        """tr P and tr PP."""
        first, second = np.add.reduce(self.weight, -1), np.vecdot(self.weight, self.weight)
        for position, column in enumerate(self.basis):
            weighted = self.weight * column
            own, squares = np.vecdot(weighted, column), np.vecdot(weighted, weighted)
            first, second = first - own, second - squares - squares + own * own
            for earlier in self.basis[:position]:
                second += 2 * np.vecdot(weighted, earlier) ** 2
        return first, second

    def unexplained(self, values: Array) -> Array:
        """The squared length of whitened values (..., B, K) once the design is projected out."""
        length = np.vecdot(values, values)
        for column in self.basis:
            length -= np.square(np.vecdot(column, values))
        return length


class Observations:
    """A batch of data sets, and the fits that do not depend on tau2."""

    def __init__(self, y: Array, v: Array, design: Array | None = None) -> None:
        self.present = np.isfinite(v)
        self.y = np.where(self.present, y, 0.0)
        self.v = v
        self.design = _INTERCEPT if design is None else design
        self._counted = self.present.astype(float)
        self.k = np.add.reduce(self._counted, -1)
        self.df = self.k - len(self.design)

    def at(self, tau2: Array) -> Regression:
        """The fit at tau2, of shape (B,) or (n, B)."""
        return Regression(self.y, np.reciprocal(self.v + tau2[..., None]), self.design)

    @cached_property
    def common(self) -> Regression:
        return Regression(self.y, np.reciprocal(self.v), self.design)

    @cached_property
    def unweighted(self) -> Regression:
        return Regression(self.y, self._counted, self.design)

    def total_variance(self, tau2: Array) -> Array:
        return np.where(self.present, self.v + tau2[..., None], 0.0)

    def deviance(self, fit: Regression, restricted: bool) -> Array:
        """-2 log-likelihood, without its constants."""
        deviance = fit.q - np.vecdot(np.log(fit.weight + ~self.present), self._counted)
        return deviance + fit.log_det if restricted else deviance
