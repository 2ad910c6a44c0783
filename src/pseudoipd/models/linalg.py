"""Factorise many tiny matrices at once.

The matrix axes come first and the batch axes last, so that each step is one pass over contiguous memory.
LAPACK would cost a call per matrix, and one failure would end the batch.
"""

import numpy as np

from pseudoipd.arrays import Array


def inverse_factor(matrix: Array) -> tuple[Array, Array]:
    """The lower-triangular R with R' R = matrix⁻¹, and log|matrix|; NaN where it is not positive definite."""
    size = len(matrix)
    if size == 1:
        return 1 / np.sqrt(matrix), np.log(matrix[0, 0])
    work = np.zeros((size, 2 * size, *matrix.shape[2:]))
    work[:, :size] = matrix
    log_det = np.zeros(matrix.shape[2:])
    for pivot in range(size):
        work[pivot, size + pivot] = 1
        log_det += np.log(work[pivot, pivot])
        row = work[pivot, pivot : size + pivot + 1]
        row /= np.sqrt(row[0])
        if pivot + 1 < size:
            work[pivot + 1 :, pivot + 1 : size + pivot + 1] -= row[1 : size - pivot, None] * row[1:]
    return work[:, size:], log_det


def times(left: Array, right: Array) -> Array:
    """The matrix product over the two leading axes."""
    return np.einsum("ij...,jk...->ik...", left, right)
