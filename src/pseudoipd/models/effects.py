"""Each trial's own effect by its best route, and the trials that the one-stage model can take."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pseudoipd.completion.cells import DERIVED
from pseudoipd.completion.checks.finding import VISIT_WORDS
from pseudoipd.completion.summaries import Summaries
from pseudoipd.completion.table import Array, Index, Mask, listed
from pseudoipd.errors import DataError, Problem
from pseudoipd.models.routes import ROUTES, Candidate, analysed_in_pairs, standardised
from pseudoipd.settings import Effect, Route, Settings, label

# For each effect, its routes in order of preference, and what a trial needs for any of them.
_ORDERS: dict[Effect, tuple[tuple[str, ...], str]] = {
    "best": (
        ("reported_ancova", "ancova", "change", "followup", "reported_smd"),
        "no SD is reported, and none can be borrowed",
    ),
    "ancova": (("ancova", "reported_ancova", "change"), "lacks a mean or an SD at baseline or follow-up"),
    "change": (("change",), "lacks the mean or the SD of the change"),
    "followup": (("followup",), "lacks the mean or the SD at follow-up"),
    "baseline": (("baseline",), "lacks the mean or the SD at baseline"),
    "interaction": (("interaction",), "lacks an SD at baseline or follow-up"),
}
_PAIRED = "a cross-over trial, which gives only a paired effect"
_UNRECONCILED = "no correlation reproduces its reported change SD or SE"
_INTERACTION_FIELDS = ("sd_baseline", "sd_followup", "r")

# What counts against a route. Of two that cost the same, the earlier is taken.
_BORROWED, _UNCORRECTED, _PAIRED_CHANGE = 2.0, 4.0, 1.0


@dataclass(frozen=True)
class Effects:
    """The K' trials of `summaries.studies[index]`. `estimate` and `variance` have shape (B, K')."""

    index: Index
    names: tuple[str, ...]
    estimate: Array
    variance: Array
    routes: tuple[str, ...]
    left_out: Mapping[str, str]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Support:
    """The trials that the one-stage model can take; `better_elsewhere` are those of them with a better route."""

    index: Index
    left_out: Mapping[str, str]
    has_baseline: bool
    notes: tuple[str, ...]
    better_elsewhere: Mapping[str, str]


def trial_effects(
    summaries: Summaries, effect: Effect, settings: Settings, *, prefer: Route | None = None
) -> Effects:
    """Each trial's effect. With "best", `prefer` is tried first, and `settings.routes` decides for its trials."""
    order, lacking = _ORDERS[effect]
    if effect == "best" and prefer:
        order = (prefer, *(route for route in order if route != prefer))
    smd = settings.measure == "SMD" and effect != "interaction"
    forced = _forced_routes(summaries, settings) if effect == "best" else {}
    barred, notes = _interaction_limits(summaries, settings) if effect == "interaction" else ([], [])
    by_change = _by_change(summaries)
    shape = summaries.r.shape[:2]
    estimate, variance = np.full((2, *shape), np.nan)
    cost, routes = np.full(shape[1], np.inf), np.full(shape[1], "", dtype=object)
    borrowed, uncorrected, published, unstandardised = np.zeros((4, shape[1]), bool)

    for route in order:
        if (not forced and not cost.any()) or (candidate := ROUTES[route](summaries, settings)) is None:
            continue
        if route == "reported_smd" and not smd:
            barred.append(
                (candidate.open & np.isinf(cost), 'gives only a standardised difference; use measure="SMD"')
            )
            continue
        if smd and route != "reported_smd":
            unstandardised |= candidate.open
            candidate = standardised(candidate, summaries, settings)
        is_open = candidate.open
        allowed = is_open
        if route in ("ancova", "interaction"):
            allowed = is_open & ~by_change
        elif route == "change" and effect == "ancova":
            allowed = is_open & by_change
        ignores_design = _ignores_design(summaries, candidate)
        own_cost = _BORROWED * candidate.borrowed + _UNCORRECTED * ignores_design
        if route == "change":
            # r_paired describes the two periods' outcomes, so it suits their changes less well.
            own_cost += _PAIRED_CHANGE * (candidate.paired & ~candidate.published)
        taken = allowed & (own_cost < cost)
        for k, wanted in forced.items():
            taken[k] = wanted == route and is_open[k]
        for whole, part in (
            (estimate, candidate.estimate), (variance, candidate.variance), (cost, own_cost),
            (borrowed, candidate.borrowed), (uncorrected, ignores_design), (published, candidate.published),
        ):  # fmt: skip
            np.copyto(whole, part, where=taken)
        routes[taken] = route

    if closed := [
        Problem(f"has too little for the route {label('routes', route)!r}", summaries.studies[k])
        for k, route in forced.items()
        if not routes[k]
    ]:
        raise DataError("Choose another route for these trials:", closed)
    missing = np.isinf(cost)
    if missing.any():
        barred += [
            (
                missing & unstandardised,
                f"lacks the {VISIT_WORDS[settings.standardiser]} SD that standardises this pool",
            ),
            (missing & analysed_in_pairs(summaries) & (effect in ("ancova", "interaction")), _PAIRED),
            (missing & by_change & (effect == "interaction"), _UNRECONCILED),
        ]
        barred = [
            (
                missing
                & ~unstandardised
                & (effect == "interaction")
                & ~by_change
                & ~analysed_in_pairs(summaries),
                lacking,
            ),
            *barred,
            (missing, lacking),
        ]
    used, left_out = _leave_out(
        summaries, barred, f"No trial can be used for the analysis {label('effect', effect)!r}:"
    )

    sentences = [
        (
            by_change & (routes == "change") & (effect != "change"),
            "Analysed by the reported change, which no correlation reproduces",
        ),
        (borrowed, "An SD was borrowed"),
    ]
    if summaries.designs.marked.any():
        designs = summaries.designs
        notes += designs.uncorrected_notes(summaries.studies, used & uncorrected)
        sentences += [
            (
                designs.cluster & ~uncorrected & ~published,
                "Variances were inflated by the design effect of clustering",
            ),
            (
                designs.marked & published,
                "The published SE is taken to allow for the cluster or cross-over design",
            ),
            (designs.crossover & ~uncorrected & ~published, "Analysed as paired"),
        ]
    if smd:
        words = VISIT_WORDS[settings.standardiser]
        ready_made = routes == "reported_smd"
        if (used & ~ready_made).any():
            notes.append(f"Differences are standardised by the pooled {words} SD, with Hedges' correction.")
        sentences += [
            (
                summaries.is_imputed(f"sd_{settings.standardiser}").any(axis=1) & ~ready_made,
                f"The {words} SD that standardises the difference is imputed",
            ),
            (ready_made, "The sheet's own standardised difference is used, whatever its standardiser"),
        ]
    index = np.flatnonzero(used)
    return Effects(
        index,
        tuple(_names(summaries, used)),
        estimate[:, index],
        variance[:, index],
        tuple(routes[index]),
        left_out,
        (*notes, *_sentences(summaries, used, sentences)),
    )


def one_stage_support(summaries: Summaries, settings: Settings) -> Support:
    """The trials with both visits; or, if no trial has a baseline, those with a follow-up."""
    if settings.measure == "SMD":
        raise DataError(
            'The one-stage model needs one scale for all trials. Pool an SMD in two stages, with effect="best".'
        )
    s, designs = summaries, summaries.designs
    has_followup = np.isfinite(s.mean_followup + s.sd_followup).all(axis=2).any(axis=0)
    has_both = np.isfinite(s.mean_followup + s.mean_baseline + s.r).all(axis=2).any(axis=0)
    has_baseline = bool((has_both | s.layout.unreconciled | ~s.possible.all(axis=(0, 2))).any())
    if settings.interaction and not has_baseline:
        raise DataError("An interaction with baseline needs baseline values, and no trial has them.")
    barred = [(_by_change(s), _UNRECONCILED)]
    if has_baseline:
        barred.append((~has_both, _ORDERS["ancova"][1]))
    else:
        barred.append((~has_followup, _ORDERS["followup"][1]))
    if designs.marked.any():
        published = np.any([~np.isnan(contrast.variance) for contrast in s.layout.contrasts.values()], axis=0)
        corrected = designs.cluster & ((s.design_effect > 1).any(axis=1) | published)
        barred += [
            (analysed_in_pairs(s), _PAIRED),
            (corrected, "a cluster trial, whose correction needs two stages"),
        ]
    limits, notes = _interaction_limits(s, settings) if settings.interaction else ([], [])
    used, left_out = _leave_out(s, barred + limits, "No trial can be used for the one-stage model:")

    notes += designs.uncorrected_notes(s.studies, used & np.isnan(designs.effect[:, 0]))
    borrowed = s.is_borrowed(*(_INTERACTION_FIELDS if has_baseline else ("sd_followup",)))
    sentences = [
        (borrowed, "An SD was borrowed"),
        (s.estimated, "The one-stage model treats means and SDs estimated from medians as exact"),
    ]
    elsewhere = {}
    if (used & borrowed).any() or settings.routes or "ancova" in s.layout.contrasts:
        own, best = "ancova" if has_baseline else "followup", trial_effects(s, "best", settings)
        for k, name, route in zip(best.index, best.names, best.routes, strict=True):
            if used[k] and route != own and (borrowed[k] or name in settings.routes or not has_baseline):
                why = (
                    "its route was chosen by the analyst"
                    if name in settings.routes
                    else "it reports enough for a better route"
                )
                elsewhere[name] = why
    return Support(
        np.flatnonzero(used), left_out, has_baseline, (*notes, *_sentences(s, used, sentences)), elsewhere
    )


def _by_change(summaries: Summaries) -> Mask:
    """The trials whose completed values cannot reproduce the change that they reported."""
    return summaries.layout.unreconciled | ~summaries.possible.all(axis=2).any(axis=0)


def _ignores_design(summaries: Summaries, candidate: Candidate) -> Mask:
    designs = summaries.designs
    unpaired = designs.crossover & ~candidate.paired
    return ~candidate.published & (unpaired | (designs.cluster & np.isnan(designs.effect[:, 0])))


def _forced_routes(summaries: Summaries, settings: Settings) -> dict[int, Route]:
    if not settings.routes:
        return {}
    return {k: settings.routes[name] for k, name in enumerate(summaries.studies) if name in settings.routes}


def _interaction_limits(summaries: Summaries, settings: Settings) -> tuple[list[tuple[Mask, str]], list[str]]:
    """The interaction is made of r and the two SDs, so imputing them would manufacture it."""
    grades = np.array([summaries.grades[field] for field in _INTERACTION_FIELDS])
    assumed = (grades > DERIVED).any(axis=(0, 2)) | summaries.layout.r_was_imputed_before
    if settings.r is None:
        own_r = np.array([name in settings.r_by_study for name in summaries.studies])
        limits = [(assumed & ~own_r, "its r or an SD is assumed, and the interaction is made of them")]
        assumed = assumed & own_r
    else:
        limits = []
    what_if = (
        "This interaction is a what-if, not an estimate: it is made of r and the SDs, which are assumed in"
    )
    return limits, [f"{what_if} {listed(_names(summaries, assumed))}."] if assumed.any() else []


def _names(summaries: Summaries, trials: Mask) -> list[str]:
    return [summaries.studies[k] for k in np.flatnonzero(trials).tolist()]


def _leave_out(
    summaries: Summaries, barred: list[tuple[Mask, str]], none_left: str
) -> tuple[Mask, dict[str, str]]:
    """The trials that remain, and the first reason against each of the others."""
    used, left_out = np.ones(len(summaries.studies), bool), dict(summaries.left_out)
    for trials, reason in barred:
        if trials.any():
            left_out.update(dict.fromkeys(_names(summaries, used & trials), reason))
            used &= ~trials
    if not used.any():
        raise DataError(none_left, [Problem(reason, study) for study, reason in left_out.items()])
    return used, left_out


def _sentences(summaries: Summaries, used: Mask, sentences: list[tuple[Mask, str]]) -> list[str]:
    return [
        f"{words}: {listed(_names(summaries, used & trials))}."
        for trials, words in sentences
        if (used & trials).any()
    ]
