"""Solve with a Hessian of the form arrow ± U U', at a cost linear in the number of trials.

The arrow's head holds the parameters that trials share, and its shaft each trial's own residual variances.
The low-rank term becomes extra unknowns in the head. Eliminating the shaft and then those extras leaves a
small dense matrix in the shared parameters.
"""

from typing import NamedTuple

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.linalg import inverse_factor, times


class Eliminated(NamedTuple):
    """Right-hand sides after elimination: the trials' own part, the extras, and the shared part."""

    own: Array
    extra: Array
    shared: Array


class Arrow:
    """`curvature` (J, J, B, K) and `coupling` (J, r, B, K) hold each trial's terms.

    The last len(floor) of the J parameters belong to the trial alone. Their curvature is kept above `floor`,
    which far from a maximum turns a Newton step into one that still goes uphill.
    """

    def __init__(self, curvature: Array, coupling: Array, sign: int, floor: Array) -> None:
        self.sign = sign
        self.head = head = len(curvature) - len(floor)
        self.own_factor = inverse_factor(_definite(curvature[head:, head:], floor))[0]
        self.ties = times(self.own_factor, np.concatenate([curvature[head:, :head], coupling[head:]], 1))
        passed = np.einsum("libk,ljbk->ijb", self.ties, self.ties)

        identity = np.eye(coupling.shape[1])[..., None]
        factor, log_det = inverse_factor(identity + sign * passed[head:, head:])
        self.extra_factor = np.where(np.isfinite(log_det), factor, identity)
        self.extra_ties = times(
            self.extra_factor, (coupling[:head].sum(-1) - passed[:head, head:]).swapaxes(0, 1)
        )
        low_rank = np.einsum("rib,rjb->ijb", self.extra_ties, self.extra_ties)
        self.reduced = curvature[:head, :head].sum(-1) - passed[:head, :head] + sign * low_rank

    def eliminate(self, vectors: Array, summed: bool) -> Eliminated:
        """Reduce vectors (J, n, B, K): summed over trials, or with each trial's as a vector of its own."""
        own = times(self.own_factor, vectors[self.head :])
        rest = -np.einsum("libk,lnbk->inbk", self.ties, own)
        rest[: self.head] += vectors[: self.head]
        if summed:
            rest = rest.sum(-1, keepdims=True)
        extra = times(self.extra_factor[..., None], rest[self.head :])
        shared = rest[: self.head] + self.sign * np.einsum("rib,rnbk->inbk", self.extra_ties, extra)
        return Eliminated(own, extra, shared)

    def own_solution(self, right: Eliminated, shared: Array) -> Array:
        """The trials' own part (L, B, K) of the solution for one summed vector, given the shared (h, B)."""
        extra = self.sign * (np.einsum("rib,ib->rb", self.extra_ties, shared) - right.extra[:, 0, :, 0])
        solved = np.concatenate([shared, np.einsum("rsb,rb->sb", self.extra_factor, extra)])
        rest = right.own[:, 0] - np.einsum("libk,ib->lbk", self.ties, solved)
        return np.einsum("ljbk,lbk->jbk", self.own_factor, rest)

    def quadratic(self, right: Eliminated, shared_inverse: Array) -> Array:
        """Σ z' H⁻¹ z for each of the n vectors, shape (n, B), given the inverse (B, h, h) of `reduced`."""
        shared = np.einsum("inbk,bij,jnbk->nb", right.shared, shared_inverse, right.shared)
        return shared + (right.own**2).sum((0, 3)) - self.sign * (right.extra**2).sum((0, 3))


def _definite(own: Array, floor: Array) -> Array:
    if len(own) < 2:
        return np.maximum(own, floor[:, None])
    first, second = np.maximum(own[0, 0], floor[0]), np.maximum(own[1, 1], floor[1])
    limit = 0.99 * np.sqrt(first * second)
    cross = np.clip(own[0, 1], -limit, limit)
    return np.array([[first, cross], [cross, second]])
