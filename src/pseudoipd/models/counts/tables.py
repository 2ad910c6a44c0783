"""What follows from each trial's 2x2 table alone. Counts are (..., K, 2): control, then treatment.

A trial with nobody in it is absent from that member of the batch, and its variance is infinite.
"""

import numpy as np
from scipy import special

from pseudoipd.arrays import Array, Mask

NO_INFORMATION = 1e12  # the variance of an absent arm, for solvers that need a finite one


def has_zero_cell(events: Array, n: Array) -> Mask:
    return np.asarray(((events == 0) | (events == n)).any(axis=-1))


def is_double_zero(events: Array, n: Array) -> Mask:
    """Nobody had the event, or everybody did."""
    return np.asarray((events == 0).all(axis=-1) | (events == n).all(axis=-1))


def corrected(events: Array, n: Array) -> tuple[Array, Array]:
    """0.5 on all four cells of a trial with a zero cell, and on no other."""
    half = 0.5 * has_zero_cell(events, n)[..., None]
    return events + half, n + 2 * half


def arm_logits(events: Array, n: Array) -> tuple[Array, Array]:
    """Each arm's corrected logit and its variance."""
    events, n = corrected(events, n)
    return np.log(events / (n - events)), 1 / events + 1 / (n - events)


def _contrast(value: Array, variance: Array, n: Array) -> tuple[Array, Array]:
    return value[..., 1] - value[..., 0], np.where(n[..., 0] > 0, variance.sum(axis=-1), np.inf)


def trial_contrasts(
    events: Array, n: Array, measure: str = "OR", as_revman: bool = False
) -> tuple[Array, Array]:
    """Each trial's corrected log odds ratio, log risk ratio or risk difference, and its variance.

    RevMan corrects only the variance of a risk difference.
    """
    if measure == "OR":
        return _contrast(*arm_logits(events, n), n)
    cases, size = corrected(events, n)
    risk = cases / size
    if measure == "RR":
        return _contrast(np.log(risk), (1 - risk) / cases, n)
    return _contrast(events / np.where(n > 0, n, 1) if as_revman else risk, risk * (1 - risk) / size, n)


def working_data(events: Array, n: Array, logits: Array) -> tuple[Array, Array]:
    """The normal observations and variances that mimic each arm's likelihood near the given logits."""
    risk = special.expit(logits)
    variance = 1 / np.maximum(n * risk * special.expit(-logits), 1 / NO_INFORMATION)
    return logits + (events - n * risk) * variance, variance


def working_contrasts(events: Array, n: Array, logits: Array) -> tuple[Array, Array]:
    """The same for each trial's log odds ratio."""
    return _contrast(*working_data(events, n, logits), n)


def log_binomial_coefficients(events: Array, n: Array) -> Array:
    """Summed over each member's arms."""
    return -(np.log1p(n) + special.betaln(events + 1, n - events + 1)).sum(axis=(-2, -1))
