"""The ways to get a trial's effect from what it reported. A new one is one entry in `ROUTES`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.designs import Designs
from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.models.effects import formulas
from pseudoipd.notes import Note
from pseudoipd.settings import Effect, Settings, label

REGRESSION_FIELDS = ("sd_baseline", "sd_followup", "r")

# What counts against a route. Each outweighs all those before it.
_PAIRED_CHANGE, _BORROWED, _UNCORRECTED = 1.0, 2.0, 4.0


@dataclass(frozen=True)
class Candidate:
    """Every trial's effect by one route, (B, K), with NaN where the route is closed. The masks are (K,)."""

    estimate: Array
    variance: Array
    borrowed: Mask  # needs an SD from another arm, trial or visit
    published: Mask  # the variance is the trial's own, so it is taken to allow for the design
    paired: Mask  # computed with r_paired

    @property
    def open(self) -> Mask:
        return np.asarray(np.isfinite(self.estimate + self.variance).any(axis=0))


def _nobody(summaries: Summaries) -> Mask:
    return np.zeros(len(summaries.studies), bool)


def _reported(kind: str, summaries: Summaries, settings: Settings) -> Candidate | None:
    if (contrast := summaries.layout.contrasts.get(kind)) is None:
        return None
    none = _nobody(summaries)
    return Candidate(contrast.estimate[None], contrast.variance[None], none, ~none, none)


def analysed_in_pairs(summaries: Summaries) -> Mask:
    """The cross-over trials that give what a paired effect needs."""
    designs = summaries.designs
    return ~np.isnan(designs.r_paired) | (designs.crossover & summaries.has_published_se)


def by_change(summaries: Summaries) -> Mask:
    """The trials whose completed values cannot reproduce the change SD or SE that they reported."""
    if summaries.possible.all():
        return summaries.layout.unreconciled
    return summaries.layout.unreconciled | ~summaries.possible.all(axis=2).any(axis=0)


def _from_regression(summaries: Summaries, estimate: Array, variance: Array) -> Candidate:
    none = _nobody(summaries)
    if summaries.designs.any_marked:
        inflation = (summaries.design_effect / summaries.n).sum(axis=-1) / (1 / summaries.n).sum(axis=-1)
        variance = np.where(analysed_in_pairs(summaries), np.nan, variance * inflation)
    return Candidate(estimate, variance, summaries.is_borrowed(*REGRESSION_FIELDS), none, none)


def _ancova(summaries: Summaries, settings: Settings) -> Candidate:
    s = summaries
    estimate, variance = formulas.ancova(
        s.n, s.mean_baseline, s.sd_baseline, s.mean_followup, s.sd_followup, s.r
    )
    candidate = _from_regression(s, estimate, variance)
    if extra := s.estimation:
        slope = formulas.common_slope(s.n, s.sd_baseline, s.sd_followup, s.r)[..., None]
        added = extra["followup"] + slope**2 * extra["baseline"] - 2 * slope * extra["covariance"]
        return replace(candidate, variance=candidate.variance + added.sum(axis=-1))
    return candidate


def _interaction(summaries: Summaries, settings: Settings) -> Candidate:
    s = summaries
    return _from_regression(s, *formulas.interaction(s.n, s.sd_baseline, s.sd_followup, s.r))


def _difference(visit: str, summaries: Summaries, settings: Settings) -> Candidate:
    n, sd = summaries.n, getattr(summaries, f"sd_{visit}")
    if settings.measure == "SMD":
        sd = np.repeat(formulas.pooled_sd(n, sd)[..., None], 2, axis=-1)
    effective_n = n / summaries.design_effect
    estimate, variance = formulas.mean_difference(effective_n, getattr(summaries, f"mean_{visit}"), sd)
    r_paired = summaries.designs.r_paired
    if (paired := ~np.isnan(r_paired)).any():
        variance = variance - 2 * np.where(paired, r_paired, 0) * (sd / np.sqrt(effective_n)).prod(axis=-1)
    if summaries.estimation:
        variance = variance + summaries.estimation[visit].sum(axis=-1)
    published = _nobody(summaries)
    if contrast := summaries.layout.contrasts.get(visit):
        published = ~np.isnan(contrast.variance)
        estimate = np.where(np.isnan(contrast.estimate), estimate, contrast.estimate)
        variance = np.where(published, contrast.variance, variance)
    return Candidate(estimate, variance, summaries.is_borrowed(f"sd_{visit}") & ~published, published, paired)


ROUTES: dict[str, Callable[[Summaries, Settings], Candidate | None]] = {
    "reported_ancova": partial(_reported, "ancova"),
    "ancova": _ancova,
    "change": partial(_difference, "change"),
    "followup": partial(_difference, "followup"),
    "reported_smd": partial(_reported, "smd"),
    "baseline": partial(_difference, "baseline"),
    "interaction": _interaction,
}


def standardised(candidate: Candidate, summaries: Summaries, settings: Settings) -> Candidate:
    """Hedges' g by the pool's one kind of standardiser; NaN for trials that lack it."""
    total = summaries.n.sum(axis=-1)
    independent = (summaries.n / summaries.design_effect).sum(axis=-1)
    people = np.where(analysed_in_pairs(summaries), total / 2, independent)
    standardiser = formulas.pooled_sd(summaries.n, getattr(summaries, f"sd_{settings.standardiser}"))
    g, variance = formulas.hedges_g(candidate.estimate, candidate.variance, standardiser, total - 2, people)
    return replace(candidate, estimate=g, variance=variance)


class Choice:
    """The route taken for each trial so far, and what it gave. `route` is "" for a trial with none."""

    def __init__(self, batch: int, k: int) -> None:
        self.estimate, self.variance = np.full((2, batch, k), np.nan)
        self.route = np.full(k, "", dtype=object)
        self.cost = np.full(k, np.inf)
        self.borrowed, self.published, self.unstandardised = np.zeros((3, k), bool)

    @property
    def found(self) -> Mask:
        return np.isfinite(self.cost)

    @property
    def uncorrected(self) -> Mask:
        """The cluster and cross-over trials that are treated as ordinary ones."""
        return self.cost >= _UNCORRECTED

    def take(self, trials: Mask, route: str, candidate: Candidate, cost: Array) -> None:
        self.route[trials] = route
        np.copyto(self.cost, cost, where=trials)
        for part in ("estimate", "variance", "borrowed", "published"):
            np.copyto(getattr(self, part), getattr(candidate, part), where=trials)


def _cost(route: str, candidate: Candidate, designs: Designs) -> Array:
    cost = np.where(candidate.borrowed, _BORROWED, 0.0)
    if designs.any_marked:
        ignored = (designs.crossover & ~candidate.paired) | (designs.cluster & np.isnan(designs.effect[:, 0]))
        # r_paired is between the two periods' outcomes, so it suits their changes less well.
        second_hand = candidate.paired & (route == "change")
        cost += ~candidate.published * (_UNCORRECTED * ignored + _PAIRED_CHANGE * second_hand)
    return cost


def choose(summaries: Summaries, effect: Effect, order: Sequence[str], settings: Settings) -> Choice:
    """For each trial, the open route that costs least, and of those the earliest in `order`."""
    choice = Choice(*summaries.r.shape[:2])
    smd = settings.measure == "SMD" and effect != "interaction"
    chosen = settings.routes if effect == "best" else {}
    forced = {k: chosen[name] for k, name in enumerate(summaries.studies) if name in chosen} if chosen else {}
    unreconciled = by_change(summaries)
    for route in order:
        candidate = ROUTES[route](summaries, settings)
        if candidate is None or (route == "reported_smd" and not smd):
            continue
        if smd and route != "reported_smd":
            choice.unstandardised |= candidate.open
            candidate = standardised(candidate, summaries, settings)
        is_open, cost = candidate.open, _cost(route, candidate, summaries.designs)
        taken = is_open & (cost < choice.cost)
        if route in ("ancova", "interaction"):
            taken &= ~unreconciled
        elif route == "change" and effect == "ancova":
            taken &= unreconciled
        for k, wanted in forced.items():
            taken[k] = wanted == route and is_open[k]
        choice.take(taken, route, candidate, cost)
        if not choice.cost.any():
            break
    closed = [
        Note(f'reports too little for the route "{label("routes", route)}"', summaries.studies[k])
        for k, route in forced.items()
        if not choice.route[k]
    ]
    if closed:
        raise DataError("Choose another route for these trials:", closed)
    return choice
