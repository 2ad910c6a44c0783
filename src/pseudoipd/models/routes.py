"""The ways to get a trial's effect from what it reported. A new one is one entry in `ROUTES`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pseudoipd.completion.summaries import Summaries
from pseudoipd.completion.table import Array, Mask
from pseudoipd.models import formulas
from pseudoipd.settings import Settings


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
        return np.isfinite(self.estimate + self.variance).any(axis=0)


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
    paired = ~np.isnan(designs.r_paired)
    for contrast in summaries.layout.contrasts.values():
        paired |= designs.crossover & ~np.isnan(contrast.variance)
    return paired


def _from_regression(summaries: Summaries, estimate: Array, variance: Array) -> Candidate:
    none = _nobody(summaries)
    if summaries.designs.marked.any():
        inflation = (summaries.design_effect / summaries.n).sum(axis=-1) / (1 / summaries.n).sum(axis=-1)
        variance = np.where(analysed_in_pairs(summaries), np.nan, variance * inflation)
    return Candidate(estimate, variance, summaries.is_borrowed("sd_baseline", "sd_followup", "r"), none, none)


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
    field = f"sd_{settings.standardiser}"
    total = summaries.n.sum(axis=-1)
    people = np.where(
        analysed_in_pairs(summaries), total / 2, (summaries.n / summaries.design_effect).sum(axis=-1)
    )
    standardiser = formulas.pooled_sd(summaries.n, getattr(summaries, field))
    g, variance = formulas.hedges_g(candidate.estimate, candidate.variance, standardiser, total - 2, people)
    return replace(candidate, estimate=g, variance=variance)
