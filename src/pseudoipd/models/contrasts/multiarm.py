"""The contrasts of a network's trials with their covariance, for one stage or for two.

A trial of m arms has one slope, Sby / Sbb, and m - 1 adjusted contrasts with covariance
s2 (C diag(1/n) C' + d d' / Sbb), where d holds the contrasts of mean baseline. Here the last axis is all of a
trial's arms, its anchor first.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

import numpy as np

from pseudoipd.arrays import Array, Index
from pseudoipd.errors import DataError
from pseudoipd.models.contrasts.pairs import Pairs
from pseudoipd.models.contrasts.vectors import Residuals
from pseudoipd.models.counts.tables import corrected, trial_contrasts
from pseudoipd.models.effects.formulas import hedges_g
from pseudoipd.models.effects.routes import analysed_in_pairs, standardising_visit
from pseudoipd.models.one_stage.support import one_stage_support
from pseudoipd.settings import Settings


@dataclass(frozen=True)
class Contrasts:
    """`y` (B, N), and a covariance for each block of the pairs. In one stage that lacks the residual variance."""

    y: Array
    covariances: list[Array]
    residuals: Residuals | None = None


class _Arms:
    """The pairs' values, arm by arm: (B, k, m) for the trials whose pairs are `rows` (k, m - 1)."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs, self.in_pairs = pairs, cache(self._of_pairs)

    def _of_pairs(self, field: str) -> Array:
        pairs = self.pairs
        if field in ("n", "events", "design_effect"):
            return pairs.each(attrgetter(f"summaries.{field}"))[None]
        if field.startswith("added_"):
            key = field.removeprefix("added_")
            return pairs.batched(lambda s: np.broadcast_to(s.estimation.get(key, 0.0), s.r.shape))
        values = pairs.batched(attrgetter(field))
        return values * pairs.turned_round[:, None] if field.startswith("mean_") else values

    def __call__(self, field: str, rows: Index) -> Array:
        values = self.in_pairs(field)
        return np.concatenate([values[:, rows[:, :1], 0], values[:, rows, 1]], axis=-1)


def _contrast(values: Array) -> Array:
    return values[..., 1:] - values[..., :1]


def _outer(values: Array) -> Array:
    return values[..., None] * values[..., None, :]


def _covariance(variances: Array) -> Array:
    """Of the contrasts of independent arms."""
    return variances[..., :1, None] + variances[..., 1:, None] * np.eye(variances.shape[-1] - 1)


def _pooled_variance(n: Array, sd: Array) -> Array:
    return (np.vecdot(n - 1, sd**2) / (n - 1).sum(-1))[..., None]


def _regression(arms: _Arms, rows: Index, adjusted: bool) -> tuple[Array, Array, Array, Array, Array]:
    """The contrasts, what the slope adds to their covariance per unit of s2, the RSS, its df, and the slope."""
    freedom, mean, sd = arms("n", rows) - 1, arms("mean_followup", rows), arms("sd_followup", rows)
    squares, df = np.vecdot(freedom, sd**2), freedom[0].sum(-1)
    if not adjusted:
        return _contrast(mean), np.zeros(1), squares, df, np.zeros(1)
    sd_baseline, imbalance = arms("sd_baseline", rows), _contrast(arms("mean_baseline", rows))
    spread = np.vecdot(freedom, sd_baseline**2)
    slope = np.vecdot(freedom * sd_baseline, arms("r", rows) * sd) / spread
    y = _contrast(mean) - slope[..., None] * imbalance
    return (
        y,
        _outer(imbalance) / spread[..., None, None],
        squares - slope**2 * spread,
        df - 1,
        slope[..., None],
    )


def allows_one_stage(pairs: Pairs, settings: Settings) -> bool:
    """Whether every pair is as the one-stage model needs it, and has no better route."""
    if settings.stages == "two" or settings.effect != "best":
        return False
    if settings.measure not in (None, "MD", "GMR") or pairs.route[0] == "counts":
        return False
    with suppress(DataError):
        supports = [one_stage_support(layer.summaries, settings) for layer in pairs.layers]
        return len({support.has_baseline for support in supports}) == 1 and all(
            set(layer.effects.index) <= set(support.index)
            and not support.better_elsewhere
            and not layer.summaries.estimated.any()
            for layer, support in zip(pairs.layers, supports, strict=True)
        )
    return False


def in_one_stage(pairs: Pairs, adjusted: bool) -> Contrasts:
    arms, clusters = _Arms(pairs), pairs.clusters
    batch = len(pairs.layers[0].summaries.r)
    y, squares = np.empty((batch, len(pairs.rows))), np.empty((batch, len(clusters.sizes)))
    df, covariances = np.empty(len(clusters.sizes)), []
    for rows in clusters.blocks:
        trials = clusters.trial[rows[:, 0]]
        y[:, rows], from_slope, squares[:, trials], df[trials], _ = _regression(arms, rows, adjusted)
        covariances.append(_covariance(1 / arms("n", rows)) + from_slope)
    return Contrasts(y, covariances, Residuals(df, squares))


def _by_route(arms: _Arms, rows: Index, route: str, settings: Settings) -> tuple[Array, Array]:
    """What the two-arm route gives, with one slope, standardiser or zero-cell correction for all the arms."""
    n = arms("n", rows)
    effective = n / arms("design_effect", rows)
    if route == "counts":
        events, n = corrected((arms("events", rows) / arms("design_effect", rows))[0], effective[0])
        measure, itself = settings.measure or "OR", np.arange(n.shape[1])[:, None].repeat(2, 1)
        against: Index = itself[1:] * np.array([0, 1])
        y = trial_contrasts(events[:, against], n[:, against], measure)[0]
        return y, _covariance(trial_contrasts(events[:, itself], n[:, itself], measure)[1] / 2)
    if route == "ancova":
        y, from_slope, squares, df, slope = _regression(arms, rows, adjusted=True)
        inflation = ((1 / effective).sum(-1) / (1 / n).sum(-1) * squares / df)[..., None, None]
        added = arms("added_followup", rows) + slope**2 * arms("added_baseline", rows)
        added -= 2 * slope * arms("added_covariance", rows)
        covariance = inflation * (_covariance(1 / n) + from_slope) + _covariance(added)
    else:
        y, sd = _contrast(arms(f"mean_{route}", rows)), arms(f"sd_{route}", rows)
        variance = _pooled_variance(n, sd) if settings.measure == "SMD" else sd**2
        covariance = _covariance(variance / effective + arms(f"added_{route}", rows))
    if settings.measure != "SMD":
        return y, covariance
    pooled = _pooled_variance(n, arms(f"sd_{standardising_visit(route, settings)}", rows))
    df, people = (n - 1).sum(-1, keepdims=True), effective.sum(-1, keepdims=True)
    g = hedges_g(y, np.zeros(1), np.sqrt(pooled), df, people)[0]
    return g, covariance / pooled[..., None] + _outer(g) / (2 * people[..., None])


def _from_arms(pairs: Pairs, rows: Index) -> Iterator[tuple[str, Index]]:
    """For each route that works from the arms, the places in `rows` of the trials that take only it."""
    published = pairs.each(
        lambda layer: layer.summaries.has_published_se | analysed_in_pairs(layer.summaries)
    )
    for route in ("ancova", "change", "followup", "counts"):
        own = pairs.route[rows] == route
        if route in ("change", "followup"):
            own &= ~published[rows]
        if (trials := np.flatnonzero(own.all(-1))).size:
            yield route, trials


def _anchors_share(arms: _Arms, settings: Settings) -> Array:
    """(B, N), the share of each pair's variance that is its anchor's: by size, or for a ratio of means by variance."""
    if settings.measure != "ROM":
        return arms.pairs.control_share[None]
    sd, mean, added = map(arms.in_pairs, ("sd_followup", "mean_followup", "added_followup"))
    variance = (sd**2 * arms.in_pairs("design_effect") / arms.in_pairs("n") + added) / mean**2
    share = variance[..., 0] / variance.sum(-1)
    return np.where(np.isnan(share), arms.pairs.control_share, share)


def in_two_stages(pairs: Pairs, settings: Settings) -> Contrasts:
    """Each trial's best route. Contrasts that cannot be had from the arms covary by the anchor's share."""
    arms, batch = _Arms(pairs), len(pairs.layers[0].summaries.r)
    y, variance = (
        np.broadcast_to(a, (batch, len(pairs.rows))).copy() for a in (pairs.estimate, pairs.variance)
    )
    covariances, shared = [], variance * _anchors_share(arms, settings)
    for rows in pairs.clusters.blocks:
        by_arms = rows.shape[1] > 1 and settings.measure != "ROM"
        own = variance[:, rows, None] * np.eye(rows.shape[1])
        covariance = np.maximum(own, _outer(np.sqrt(shared[:, rows])))
        for route, trials in _from_arms(pairs, rows) if by_arms else ():
            found, block = _by_route(arms, rows[trials], route, settings)
            known = np.isfinite(found.sum(-1) + block.sum((-2, -1)))
            y[:, rows[trials]] = np.where(known[..., None], found, y[:, rows[trials]])
            covariance[:, trials] = np.where(known[..., None, None], block, covariance[:, trials])
        covariances.append(covariance)
    return Contrasts(y, covariances)


def arm_values(pairs: Pairs, field: str) -> Array:
    """(K + N,): each trial's anchor, and then each pair's other arm. Signs are as reported."""
    values = _Arms(pairs).in_pairs(field)[0]
    return np.concatenate([values[pairs.clusters.first, 0], values[:, 1]])
