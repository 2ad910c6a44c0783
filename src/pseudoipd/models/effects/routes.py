"""The ways to get a trial's effect from what it reported. A new one is one entry in `ROUTES`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.designs import Contrast
from pseudoipd.completion.fields import CONTRASTS
from pseudoipd.completion.summaries import Summaries
from pseudoipd.models.effects import formulas
from pseudoipd.settings import Settings

REGRESSION_FIELDS = ("sd_baseline", "sd_followup", "r")


@dataclass(frozen=True)
class RouteEffects:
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


def _published(summaries: Summaries, contrasts: Iterable[Contrast | None]) -> RouteEffects | None:
    """For each trial, the first of these differences that is whole."""
    if not (given := [contrast for contrast in contrasts if contrast]):
        return None
    whole, none = [np.isfinite(one.estimate + one.variance) for one in given], _nobody(summaries)
    estimate = np.select(whole, [one.estimate for one in given], np.nan)
    variance = np.select(whole, [one.variance for one in given], np.nan)
    return RouteEffects(estimate[None], variance[None], none, ~none, none)


def _reported_ancova(summaries: Summaries, settings: Settings) -> RouteEffects | None:
    return _published(summaries, [summaries.layout.contrasts.get("ancova")])


def _reported_smd(summaries: Summaries, settings: Settings) -> RouteEffects | None:
    return (
        _published(summaries, [summaries.layout.contrasts.get("smd")]) if settings.measure == "SMD" else None
    )


def _sheet(summaries: Summaries, settings: Settings) -> RouteEffects | None:
    kinds = ("smd",) if settings.measure == "SMD" else CONTRASTS
    return _published(summaries, map(summaries.layout.given_contrasts.get, kinds))


def analysed_in_pairs(summaries: Summaries) -> Mask:
    """The cross-over trials that give what a paired effect needs."""
    designs = summaries.designs
    return ~np.isnan(designs.r_paired) | (designs.crossover & summaries.has_published_se)


def by_change(summaries: Summaries) -> Mask:
    """The trials whose completed values cannot reproduce the change SD or SE that they reported."""
    if summaries.possible.all():
        return summaries.layout.unreconciled
    return summaries.layout.unreconciled | ~summaries.possible.all(axis=2).any(axis=0)


def _from_regression(summaries: Summaries, estimate: Array, variance: Array) -> RouteEffects:
    none = _nobody(summaries)
    if summaries.designs.any_marked:
        inflation = (summaries.design_effect / summaries.n).sum(axis=-1) / (1 / summaries.n).sum(axis=-1)
        variance = np.where(analysed_in_pairs(summaries), np.nan, variance * inflation)
    return RouteEffects(estimate, variance, summaries.is_borrowed(*REGRESSION_FIELDS), none, none)


def _ancova(summaries: Summaries, settings: Settings) -> RouteEffects:
    s = summaries
    estimate, variance = formulas.ancova(
        s.n, s.mean_baseline, s.sd_baseline, s.mean_followup, s.sd_followup, s.r
    )
    effects = _from_regression(s, estimate, variance)
    if extra := s.estimation:
        slope = formulas.common_slope(s.n, s.sd_baseline, s.sd_followup, s.r)[..., None]
        added = extra["followup"] + slope**2 * extra["baseline"] - 2 * slope * extra["covariance"]
        return replace(effects, variance=effects.variance + added.sum(axis=-1))
    return effects


def _interaction(summaries: Summaries, settings: Settings) -> RouteEffects:
    s = summaries
    return _from_regression(s, *formulas.interaction(s.n, s.sd_baseline, s.sd_followup, s.r))


def _of_arms(
    visit: str, summaries: Summaries, mean: Array, sd: Array, unit: Array | float = 1.0
) -> RouteEffects:
    """The difference in `mean`, allowing for the design and for medians. Its SD is `sd` over `unit`."""
    effective_n, sd = summaries.n / summaries.design_effect, sd / unit
    estimate, variance = formulas.mean_difference(effective_n, mean, sd)
    r_paired = summaries.designs.r_paired
    if (paired := ~np.isnan(r_paired)).any():
        variance = variance - 2 * np.where(paired, r_paired, 0) * (sd / np.sqrt(effective_n)).prod(axis=-1)
    if summaries.estimation:
        variance = variance + (summaries.estimation[visit] / unit**2).sum(axis=-1)
    return RouteEffects(estimate, variance, summaries.is_borrowed(f"sd_{visit}"), _nobody(summaries), paired)


def _difference(visit: str, summaries: Summaries, settings: Settings) -> RouteEffects:
    sd = getattr(summaries, f"sd_{visit}")
    if settings.measure == "SMD":
        sd = np.repeat(formulas.pooled_sd(summaries.n, sd)[..., None], 2, axis=-1)
    own = _of_arms(visit, summaries, getattr(summaries, f"mean_{visit}"), sd)
    if (contrast := summaries.layout.contrasts.get(visit)) is None:
        return own
    published = ~np.isnan(contrast.variance)
    estimate = np.where(np.isnan(contrast.estimate), own.estimate, contrast.estimate)
    variance = np.where(published, contrast.variance, own.variance)
    return RouteEffects(estimate, variance, own.borrowed & ~published, published, own.paired)


def positive_means(visit: str, summaries: Summaries) -> Array:
    """The means with their signs as reported, and NaN where one is not above zero."""
    mean = getattr(summaries, f"mean_{visit}") * np.where(summaries.flipped, -1, 1)[:, None]
    return np.where(mean > 0, mean, np.nan)


def _log_ratio(visit: str, summaries: Summaries, settings: Settings) -> RouteEffects:
    mean, sign = positive_means(visit, summaries), np.where(summaries.flipped, -1, 1)[:, None]
    return _of_arms(visit, summaries, sign * np.log(mean), getattr(summaries, f"sd_{visit}"), mean)


def _adjusted_log_ratio(summaries: Summaries, settings: Settings) -> RouteEffects:
    s, mean = summaries, positive_means("followup", summaries)
    ratio, baseline = (
        _log_ratio("followup", s, settings),
        _of_arms("baseline", s, s.mean_baseline, s.sd_baseline),
    )
    products = s.r * s.sd_baseline * s.sd_followup * s.design_effect / s.n
    covariance = ((products + s.estimation.get("covariance", 0)) / mean).sum(axis=-1)
    estimate, variance = formulas.adjusted_for_imbalance(
        ratio.estimate, ratio.variance, baseline.estimate, baseline.variance, covariance, s.n.sum(axis=-1)
    )
    variance, none = np.where(analysed_in_pairs(s), np.nan, variance), _nobody(s)
    return RouteEffects(estimate, variance, s.is_borrowed(*REGRESSION_FIELDS), none, none)


Formula = Callable[[Summaries, Settings], RouteEffects | None]
ROUTES: dict[str, Formula] = {
    "reported_ancova": _reported_ancova,
    "ancova": _ancova,
    "change": partial(_difference, "change"),
    "followup": partial(_difference, "followup"),
    "reported_smd": _reported_smd,
    "sheet": _sheet,
    "baseline": partial(_difference, "baseline"),
    "interaction": _interaction,
}
# A change, or a difference that a trial published, gives no ratio of means.
RATIO_ROUTES: dict[str, Formula] = {
    "ancova": _adjusted_log_ratio,
    "followup": partial(_log_ratio, "followup"),
    "baseline": partial(_log_ratio, "baseline"),
    "interaction": _interaction,
}


def effects_by(route: str, summaries: Summaries, settings: Settings) -> RouteEffects | None:
    """Not yet standardised."""
    formula = (RATIO_ROUTES if settings.measure == "ROM" else ROUTES).get(route)
    return formula(summaries, settings) if formula else None


def standardising_visit(route: str, settings: Settings) -> str:
    """The visit whose pooled SD divides this route's difference."""
    if settings.standardiser != "own":
        return settings.standardiser
    return route if route in ("change", "baseline") else "followup"


def independent_people(summaries: Summaries) -> Array:
    """(K,), the N of an SMD's g² / 2N."""
    independent = (summaries.n / summaries.design_effect).sum(axis=-1)
    return np.where(analysed_in_pairs(summaries), summaries.n.sum(axis=-1) / 2, independent)


def standardised(effects: RouteEffects, route: str, summaries: Summaries, settings: Settings) -> RouteEffects:
    """Hedges' g; NaN for trials that lack the standardiser."""
    total, people = summaries.n.sum(axis=-1), independent_people(summaries)
    sd = formulas.pooled_sd(summaries.n, getattr(summaries, f"sd_{standardising_visit(route, settings)}"))
    g, variance = formulas.hedges_g(
        effects.estimate, effects.variance, sd, total - 2, people, settings.smd_formula == "revman"
    )
    return replace(effects, estimate=g, variance=variance)
