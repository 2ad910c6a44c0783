"""The logistic models by maximum likelihood: where to start, and what to read off at the maximum."""

from dataclasses import replace

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.models.counts.likelihood import COMMON, RANDOM, STRATIFIED, Design, Maximum, Point, maximise
from pseudoipd.models.counts.solution import Solution, slope_only
from pseudoipd.models.counts.tables import arm_logits, log_binomial_coefficients, working_contrasts

_ROUGH, _FINE = 1e-3, 1e-10

# Giant trials can give the likelihood further maxima, near a variance of zero or a correlation of ±1. These
# starts shrink the observed SDs of the (slope, intercept); `_along_giants` adds a perfectly correlated one.
_SHRINK = np.array([[0.7, 0.8], [0.03, 0.8]])


def _along_giants(observed: Array, weight: Array) -> Array:
    """The random model's parameters (B, 5) for a line through the most precise trials."""
    weight = weight / weight.sum(axis=-1, keepdims=True)
    centre = np.vecdot(weight, observed)
    offsets = observed - centre[..., None]
    tau, sigma = np.sqrt(np.vecdot(weight, offsets**2))
    sign = np.copysign(1, np.vecdot(weight, offsets.prod(axis=0)))
    return np.column_stack([*centre, sigma, sign * tau, 0.01 * tau])


def starts_for(design: Design, events: Array, n: Array, shrink: Array) -> Point:
    """Several starts for each member; the starts are the slower axis."""
    logits, variances = arm_logits(events, n)
    present = n[..., 0] > 0
    observed = np.array([logits[..., 1] - logits[..., 0], logits.mean(axis=-1)])
    within = variances.sum(axis=-1) * np.array([1, 0.25])[:, None, None]
    sd = np.sqrt(observed.var(axis=-1, where=present) + 0.05) * shrink[:, :, None]
    weight = present / (within + sd[..., None] ** 2)
    effect, intercept = (np.vecdot(weight, observed) / weight.sum(axis=-1)).swapaxes(0, 1).reshape(2, -1)
    tau, sigma = sd.swapaxes(0, 1).reshape(2, -1)
    if design.own_intercepts:
        shared = np.column_stack([effect, tau][: design.loadings.shape[1] - 1])
    else:
        first = np.hypot(sigma, tau / 2)
        uncorrelated = [effect, intercept, sigma**2 / first, -(tau**2) / (2 * first), sigma * tau / first]
        shared = np.vstack([np.column_stack(uncorrelated), _along_giants(observed, present / within[0] ** 2)])
    copies = len(shared) // len(n)
    own = np.tile(observed[1], (copies, 1)) * design.own_intercepts
    return Point(shared, own, np.tile(logits, (copies, 1, 1)))


def _search(design: Design, events: Array, n: Array, nodes: int) -> Maximum:
    """Explore from every start by Laplace's approximation, then polish the best by quadrature."""
    starts = starts_for(design, events, n, _SHRINK)
    copies = (len(starts.own) // len(n), 1, 1)
    scouts = maximise(design, starts, np.tile(events, copies), np.tile(n, copies), 1, _ROUGH)
    best = scouts.loglik.reshape(-1, len(n)).argmax(axis=0) * len(n) + np.arange(len(n))
    top = maximise(design, Point(*(part[best] for part in scouts.point)), events, n, nodes, _FINE)
    return top._replace(iterations=top.iterations + scouts.iterations[best])


def _solution(design: Design, top: Maximum, events: Array, n: Array, nodes: int, between: Array) -> Solution:
    estimate, se = top.point.shared[:, 0], np.sqrt(top.covariance[:, 0, 0])

    def quadrature_error() -> Array:
        # An infinite tolerance takes a single Newton step.
        finer = maximise(design, top.point, events, n, max(2 * nodes + 1, 9), np.inf)
        shifts = finer.point.shared[:, 0] - estimate, np.sqrt(finer.covariance[:, 0, 0]) - se
        return np.abs(shifts).max(axis=0) / se

    return Solution(
        estimate,
        se,
        *working_contrasts(events, n, top.point.logits),
        top.converged,
        between,
        loglik=top.loglik + log_binomial_coefficients(events, n),
        iterations=top.iterations,
        quadrature_error=None if design is COMMON else quadrature_error,
    )


def fit_common(events: Array, n: Array) -> Solution:
    """One intercept per trial and one log odds ratio."""
    top = maximise(COMMON, starts_for(COMMON, events, n, np.zeros((1, 2))), events, n, 1, _FINE)
    return _solution(COMMON, top, events, n, 1, np.zeros((len(n), 2, 2)))


def fit_stratified(events: Array, n: Array, nodes: int) -> Solution:
    """One intercept per trial and a random slope."""
    top = _search(STRATIFIED, events, n, nodes)
    return _solution(STRATIFIED, top, events, n, nodes, slope_only(top.point.shared[:, 1] ** 2))


def fit_random(events: Array, n: Array, nodes: int) -> Solution:
    """A random intercept and a random slope, correlated."""
    # The grid treats the two arms differently. Ordering them by their data keeps the labels from mattering.
    information = (events * (n - events) / np.maximum(n, 1)).sum(axis=1)
    sign = np.where(information[:, 0] < information[:, 1], -1.0, 1.0)
    events, n = (np.where(sign[:, None, None] < 0, arms[..., ::-1], arms) for arms in (events, n))

    top = _search(RANDOM, events, n, nodes)
    _, intercept, shared, slope, second = top.point.shared.T
    root = np.array([[sign * slope, sign * second], [shared, second / 2]]).transpose(2, 0, 1)
    fit = _solution(RANDOM, top, events, n, nodes, root @ root.mT)
    return replace(
        fit, estimate=sign * fit.estimate, contrasts=sign[:, None] * fit.contrasts, intercept=intercept
    )
