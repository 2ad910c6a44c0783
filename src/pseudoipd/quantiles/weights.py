"""How much each family counts. Scores are (A, F), and -inf where a family cannot take an arm."""

import numpy as np
from scipy.special import softmax

from pseudoipd.arrays import Array

_PRIOR_ARMS = 0.25  # the Dirichlet prior on the families' frequencies, in arms per family
_ROUNDS = 50


def own_weights(loglik: Array) -> Array:
    """In proportion to each family's maximised likelihood."""
    return softmax(loglik, axis=1)


def shared_weights(loglik: Array) -> Array:
    """Each arm's likelihoods, times how common each family seems among the other arms.

    Arms draw their families from unknown frequencies, so they may differ: an arm with clear evidence keeps
    its own shape, and one with little borrows. A lone arm gets `own_weights`.
    """
    likelihood = weights = own_weights(loglik)
    for _ in range(_ROUNDS):
        updated = likelihood * (_PRIOR_ARMS + weights.sum(axis=0) - weights)
        weights = updated / updated.sum(axis=1, keepdims=True)
    return weights


def winner(score: Array) -> Array:
    """All weight on the best family; on the simplest, where several fit equally well."""
    first = np.argmax(score >= score.max(axis=1, keepdims=True) - 1e-11, axis=1)
    return np.eye(score.shape[1])[first]
