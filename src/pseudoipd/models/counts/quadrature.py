"""One trial's marginal log likelihood by adaptive Gauss-Hermite quadrature, with its exact gradient.

With u1 and u2 standard normal, the arms' logits are

    first = mean_1 + a u1,      second = mean_2 + b u1 + c u2,

and (mean_1, mean_2, a, b, c) are the five coefficients that every logistic model here maps onto. The nodes
sit at the mode of u, scaled by the curvature there; one node is Laplace's approximation. Both maps are
triangular, so the first arm is evaluated along one axis of the grid only. The gradient follows the nodes as
they move, and so is exact for any number of them.

Arms and coefficients are on the first axis; the last axis runs over the trials of every member of a batch.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from pseudoipd.arrays import Array

_MODE_TOLERANCE = 1e-7
_MODE_STEPS = 200
_GRID_VALUES = 40_000  # evaluated at a time, to stay in the processor's cache


class Marginal(NamedTuple):
    """`loglik` (M,) omits the binomial coefficients; `gradient` is (5, M); `logits` (2, M) are the modes."""

    loglik: Array
    gradient: Array
    logits: Array


class _Rule(NamedTuple):
    x1: Array
    x2: Array
    log_weight: Array
    powers: Array


@cache
def _rule(outer: int, inner: int) -> _Rule:
    (x1, w1), (x2, w2) = special.roots_hermitenorm(outer), special.roots_hermitenorm(inner)
    x, y = (axis.ravel() for axis in np.meshgrid(x1, x2, indexing="ij"))
    log_weight = np.log(np.outer(w1, w2).ravel() / (2 * np.pi)) + (x * x + y * y) / 2
    powers = np.array([np.ones_like(x), x, y, x * x, x * y, y * y])
    return _Rule(x1[:, None], x2[:, None], log_weight, powers)


def _softplus(logit: Array) -> tuple[Array, Array]:
    """log(1 + e^x) and its slope, which is the risk."""
    odds = np.exp(np.minimum(logit, 700.0))
    total = odds + 1
    odds /= total
    return np.maximum(np.log(total, out=total), logit, out=total), odds


def _mode(coefficients: Array, events: Array, n: Array, logits: Array) -> tuple[Array, Array, Array]:
    """The most likely u1 and u2, and the logits there, from a guess at those logits."""
    mean, (a, b, c) = coefficients[:2], coefficients[2:]
    aa, bb, cc = a * a, b * b, c * c
    u1 = u2 = np.zeros_like(a)
    at = mean
    for step in range(_MODE_STEPS):
        risk = special.expit(logits)
        expected = n * risk
        weight = expected * (1 - risk)
        score = events - expected
        if step == 0:
            score += weight * (logits - mean)
        g1, g2 = a * score[0] + b * score[1] - u1, c * score[1] - u2
        h22 = 1 + weight[1] * cc
        shrunk = weight[1] / h22
        tilt = shrunk * b * c
        d1 = (g1 - tilt * g2) / (1 + weight[0] * aa + shrunk * bb)
        d2 = g2 / h22 - tilt * d1
        move = np.array([a * d1, b * d1 + c * d2])
        size = np.abs(move).max(axis=0) + 1e-300
        # The logistic's third derivative is bounded by its second, so this fraction of a step always climbs.
        fraction = np.log1p(size) / size if step else 1.0
        u1, u2 = u1 + fraction * d1, u2 + fraction * d2
        logits = at = at + fraction * move
        if step and size.max() < _MODE_TOLERANCE:
            break
    return u1, u2, logits


def _moments(rule: _Rule, terms: Array) -> Array:
    """The log integral; the means of x1, x2, x1², x1 x2, x2²; and of each arm's risk times 1, x1 (, x2)."""
    first, first_x1, second, second_x1, second_x2, n1, n2 = terms[:7]
    softplus1, risk1 = _softplus(first + first_x1 * rule.x1)
    softplus2, risk2 = _softplus((second + second_x1 * rule.x1)[:, None] + second_x2 * rule.x2)
    density = (rule.powers.T @ terms[7:]).reshape(risk2.shape)
    density += rule.log_weight.reshape(len(rule.x1), -1, 1)
    density -= (n1 * softplus1)[:, None]
    softplus2 *= n2
    density -= softplus2
    flat = density.reshape(len(rule.log_weight), -1)
    peak = flat.max(axis=0)
    flat -= peak
    np.exp(np.maximum(flat, -200.0, out=flat), out=flat)
    risk1 *= density.sum(axis=1)
    risk2 *= density
    sums = np.concatenate(
        [
            rule.powers @ flat,
            rule.powers[:2, :: len(rule.x2)] @ risk1,
            rule.powers[:3] @ risk2.reshape(flat.shape),
        ]
    )
    sums[1:] /= sums[0]
    sums[0] = peak + np.log(sums[0])
    return sums


def marginal(coefficients: Array, events: Array, n: Array, logits: Array, nodes: tuple[int, int]) -> Marginal:
    """Integrate over u1 and u2 with that many nodes each. `logits` is a guess at the modes."""
    a, b, c = coefficients[2:]
    u1, u2, logits = _mode(coefficients, events, n, logits)
    risk = special.expit(logits)
    weight = n * risk * (1 - risk)
    (w1, w2), (e1, e2), (n1, n2) = weight, events, n

    # The nodes are u1 + s1 x1 and u2 + s21 x1 + s2 x2.
    h22 = 1 + w2 * c * c
    shrunk = w2 / h22
    tilt = -shrunk * b * c
    precision = 1 + w1 * a * a + shrunk * b * b
    s1, s2 = precision**-0.5, h22**-0.5
    s21 = tilt * s1
    slopes = a * s1, b * s1 + c * s21, c * s2
    # All but the softplus terms of the log density are a quadratic in x1 and x2.
    quadratic = (
        e1 * logits[0] + e2 * logits[1] - (u1 * u1 + u2 * u2) / 2 + np.log(s1 * s2),
        e1 * slopes[0] + e2 * slopes[1] - u1 * s1 - u2 * s21,
        e2 * slopes[2] - u2 * s2,
        -0.5 * (s1 * s1 + s21 * s21),
        -s21 * s2,
        -0.5 / h22,
    )
    terms = np.array([logits[0], slopes[0], logits[1], *slopes[1:], n1, n2, *quadratic])
    rule = _rule(*nodes)
    width = max(_GRID_VALUES // len(rule.log_weight), 64)
    blocks = [_moments(rule, terms[:, start : start + width]) for start in range(0, len(a), width)]
    loglik, x1, x2, x11, x12, x22, p1, p1_x1, p2, p2_x1, p2_x2 = np.concatenate(blocks, axis=1)

    # Posterior means of each arm's score, events - n p, alone and times x.
    r1, r2 = e1 - n1 * p1, e2 - n2 * p2
    r1_x1, r2_x1, r2_x2 = e1 * x1 - n1 * p1_x1, e2 * x1 - n2 * p2_x1, e2 * x2 - n2 * p2_x2

    # The chain rule, backwards: by_q is the derivative of the log likelihood by q. First the nodes' scale,
    by_s21 = c * r2_x1 - (u2 * x1 + s21 * x11 + s2 * x12)
    by_s1 = 1 / s1 + a * r1_x1 + b * r2_x1 - (u1 * x1 + s1 * x11) + tilt * by_s21
    by_s2 = 1 / s2 + c * r2_x2 - (u2 * x2 + s21 * x12 + s2 * x22)
    by_tilt = s1 * by_s21
    by_precision = -0.5 * by_s1 * s1 / precision
    by_shrunk = b * (by_precision * b - by_tilt * c)
    by_h22 = -(0.5 * by_s2 * s2 + by_shrunk * w2 / h22) / h22
    by_logit1, by_logit2 = weight * (1 - 2 * risk) * [by_precision * a * a, by_shrunk / h22 + by_h22 * c * c]
    # then their centre, which moves so as to keep the density's slope at zero.
    by_u1 = a * (r1 + by_logit1) + b * (r2 + by_logit2) - (u1 + s1 * x1)
    by_u2 = c * (r2 + by_logit2) - (u2 + s21 * x1 + s2 * x2)
    pull1 = (by_u1 + tilt * by_u2) / precision
    pull2 = by_u2 / h22 + tilt * pull1
    score1, score2 = events - n * risk
    by_mean1 = r1 + by_logit1 - w1 * a * pull1
    by_mean2 = r2 + by_logit2 - w2 * (b * pull1 + c * pull2)
    by_a = by_mean1 * u1 + s1 * r1_x1 + pull1 * score1 + 2 * by_precision * w1 * a
    by_b = by_mean2 * u1 + s1 * r2_x1 + pull1 * score2 + shrunk * (2 * by_precision * b - by_tilt * c)
    by_c = (
        by_mean2 * u2 + s21 * r2_x1 + s2 * r2_x2 + pull2 * score2 + 2 * by_h22 * w2 * c - by_tilt * shrunk * b
    )
    return Marginal(loglik, np.array([by_mean1, by_mean2, by_a, by_b, by_c]), logits)
