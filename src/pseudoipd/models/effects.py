"""Each trial's own effect, and the trials that the one-stage model can take."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.completion.cells import DERIVED
from pseudoipd.completion.fields import VISIT_WORDS
from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError, Problem
from pseudoipd.models.routes import REGRESSION_FIELDS, Choice, analysed_in_pairs, by_change, choose
from pseudoipd.settings import Effect, Route, Settings, label
from pseudoipd.wording import listed

# Some trials, as a mask (K,), and something to say about them.
Remark = tuple[Mask, str]

# For each effect, its routes in order of preference, and why a trial would have none.
_ORDERS: dict[Effect, tuple[tuple[str, ...], str]] = {
    "best": (
        ("reported_ancova", "ancova", "change", "followup", "reported_smd"),
        "lacks an SD, and there is none to borrow",
    ),
    "ancova": (("ancova", "reported_ancova", "change"), "lacks a mean or an SD at baseline or follow-up"),
    "change": (("change",), "lacks the mean or the SD of the change"),
    "followup": (("followup",), "lacks the mean or the SD at follow-up"),
    "baseline": (("baseline",), "lacks the mean or the SD at baseline"),
    "interaction": (("interaction",), "lacks an SD at baseline or follow-up"),
}
_PAIRED = "a cross-over trial, which gives only a paired effect"
_UNRECONCILED = "its other values cannot reproduce its reported change SD or SE"
_UNSIZED = "gives no sample size"
_BORROWED = "An SD was borrowed"


@dataclass(frozen=True)
class Effects:
    """The K' trials at `index` in the summaries. `estimate` and `variance` have shape (B, K')."""

    index: Index
    names: tuple[str, ...]
    estimate: Array
    variance: Array
    routes: tuple[str, ...]
    left_out: Mapping[str, str]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Support:
    """The trials that the one-stage model can take. Those in `better_elsewhere` have a better route."""

    index: Index
    left_out: Mapping[str, str]
    has_baseline: bool
    notes: tuple[str, ...]
    better_elsewhere: Mapping[str, str]


def trial_effects(
    summaries: Summaries, effect: Effect, settings: Settings, *, prefer: Route | None = None
) -> Effects:
    """Each trial's effect. With "best", `settings.routes` decides for its trials, and `prefer` goes first."""
    order = _ORDERS[effect][0]
    if effect == "best" and prefer:
        order = (prefer, *(route for route in order if route != prefer))
    choice = choose(summaries, effect, order, settings)
    barred = [] if choice.found.all() else list(_why_no_route(summaries, effect, choice, settings))
    if effect == "interaction":
        barred.append(_manufactured(summaries, settings))
    used, left_out = _leave_out(summaries, barred, f'the analysis "{label("effect", effect)}"')
    notes = _sentences(summaries, used, _about_routes(summaries, effect, choice))
    if effect == "interaction":
        notes += _what_if(summaries, used)
    elif settings.measure == "SMD":
        notes += _about_standardiser(summaries, used, choice, settings)
    index = np.flatnonzero(used)
    estimate, variance = choice.estimate[:, index], choice.variance[:, index]
    names, routes = tuple(_names(summaries, used)), tuple(choice.route[index])
    return Effects(index, names, estimate, variance, routes, left_out, tuple(notes))


def _why_no_route(
    summaries: Summaries, effect: Effect, choice: Choice, settings: Settings
) -> Iterator[Remark]:
    missing = ~choice.found
    standardiser = VISIT_WORDS[settings.standardiser]
    yield missing & choice.unstandardised, f"lacks the {standardiser} SD that standardises this pool"
    if ready_made := summaries.layout.contrasts.get("smd"):
        advice = 'gives only a standardised difference, which needs measure="SMD" and effect="best"'
        yield missing & ~np.isnan(ready_made.estimate), advice
    if effect in ("ancova", "interaction"):
        yield missing & analysed_in_pairs(summaries), _PAIRED
        yield missing & by_change(summaries), _UNRECONCILED
    yield missing & ~_has(summaries.n[None]), _UNSIZED
    yield missing, _ORDERS[effect][1]


def _about_routes(summaries: Summaries, effect: Effect, choice: Choice) -> Iterator[Remark]:
    if effect in ("best", "ancova") and (unreconciled := by_change(summaries)).any():
        words = "Analysed by the reported change, whose SD or SE the other values cannot reproduce"
        yield unreconciled & (choice.route == "change"), words
    if effect == "ancova":
        yield from _recovered_instead(summaries, choice.route == "ancova")
    yield choice.borrowed, _BORROWED
    designs = summaries.designs
    if designs.any_marked:
        yield from designs.cautions(choice.uncorrected)
        corrected = ~choice.uncorrected & ~choice.published
        yield designs.cluster & corrected, "Variances were multiplied by the design effect of clustering"
        yield designs.crossover & corrected, "Analysed as paired"
        yield designs.marked & choice.published, "The published SE is taken to allow for the trial's design"


def _recovered_instead(summaries: Summaries, recovered: Mask) -> Iterator[Remark]:
    if reported := summaries.layout.contrasts.get("ancova"):
        words = "ANCOVA is recovered from the arms, and the adjusted difference that the trial reported is not used"
        yield recovered & np.isfinite(reported.estimate + reported.variance), words


def _about_standardiser(summaries: Summaries, used: Mask, choice: Choice, settings: Settings) -> list[str]:
    words = VISIT_WORDS[settings.standardiser]
    ready_made = choice.route == "reported_smd"
    imputed = summaries.is_imputed(f"sd_{settings.standardiser}").any(axis=1) & ~ready_made
    remarks = [
        (imputed, f"The {words} SD that standardises the difference is not reported, and was imputed"),
        (ready_made, "The sheet's own standardised difference is used, whatever its standardiser"),
    ]
    method = f"Differences are standardised by the pooled {words} SD, with Hedges' correction."
    return [*([] if ready_made[used].all() else [method]), *_sentences(summaries, used, remarks)]


def one_stage_support(summaries: Summaries, settings: Settings) -> Support:
    """The trials with both visits or, if no trial has a baseline, those with a follow-up."""
    if settings.measure == "SMD":
        raise DataError("The one-stage model needs one scale for all trials. Pool an SMD in two stages.")
    unreconciled = by_change(summaries)
    followup = summaries.n + summaries.mean_followup + summaries.sd_followup
    complete = _has(followup + summaries.mean_baseline + summaries.sd_baseline + summaries.r)
    has_baseline = bool((complete | unreconciled).any())
    own: Effect = "ancova" if has_baseline else "followup"
    if not has_baseline:
        if settings.interaction:
            raise DataError("An interaction with baseline needs baseline values, and no trial has them.")
        complete = _has(followup)
    barred = [
        (unreconciled, _UNRECONCILED),
        (~_has(summaries.n[None]), _UNSIZED),
        (~complete, _ORDERS[own][1]),
    ]
    borrowed = summaries.is_borrowed(*(REGRESSION_FIELDS if has_baseline else ["sd_followup"]))
    remarks = [
        (borrowed, _BORROWED),
        (summaries.estimated, "The one-stage model takes means and SDs estimated from medians to be exact"),
        *_recovered_instead(summaries, complete & has_baseline),
    ]
    designs = summaries.designs
    if designs.any_marked:
        corrected = designs.cluster & ((summaries.design_effect > 1).any(axis=1) | summaries.has_published_se)
        barred.append((analysed_in_pairs(summaries), _PAIRED))
        barred.append((corrected, "a cluster trial, whose correction needs two stages"))
        remarks += designs.cautions(designs.crossover | np.isnan(designs.effect[:, 0]))
    if settings.interaction:
        barred.append(_manufactured(summaries, settings))
    used, left_out = _leave_out(summaries, barred, "the one-stage model")
    notes = _sentences(summaries, used, remarks) + (_what_if(summaries, used) if settings.interaction else [])

    elsewhere = {}
    if borrowed.any() or settings.routes or (summaries.layout.contrasts and not has_baseline):
        best = choose(summaries, "best", _ORDERS["best"][0], settings).route
        for k in np.flatnonzero(used & (best != own)):
            if (name := summaries.studies[k]) in settings.routes:
                elsewhere[name] = "its route was chosen by the analyst"
            elif borrowed[k] or not has_baseline:
                elsewhere[name] = f'what it reported better suits the route "{label("routes", best[k])}"'
    return Support(np.flatnonzero(used), left_out, has_baseline, tuple(notes), elsewhere)


def _has(values: Array) -> Mask:
    return np.asarray(np.isfinite(values[..., 0] + values[..., 1]).any(axis=0))


def _assumed(summaries: Summaries) -> Mask:
    """The trials whose r or SDs were assumed, by us or by whoever made the sheet."""
    grades = np.array([summaries.grades[field] for field in REGRESSION_FIELDS])
    return (grades > DERIVED).any(axis=(0, 2)) | summaries.layout.r_was_imputed_before


def _manufactured(summaries: Summaries, settings: Settings) -> Remark:
    """Imputing r or an SD would manufacture the interaction, so that is done only for an explicit r."""
    asked = np.array([settings.r is not None or name in settings.r_by_study for name in summaries.studies])
    return _assumed(summaries) & ~asked, "its r or an SD is assumed, and the interaction is made of them"


def _what_if(summaries: Summaries, used: Mask) -> list[str]:
    words = "This interaction is a what-if, not an estimate, since it is made of r and SDs that are assumed"
    return _sentences(summaries, used, [(_assumed(summaries), words)])


def _names(summaries: Summaries, trials: Mask) -> list[str]:
    studies = summaries.studies
    return [studies[k] for k in np.flatnonzero(trials).tolist()]


def _leave_out(summaries: Summaries, barred: list[Remark], analysis: str) -> tuple[Mask, dict[str, str]]:
    """The trials that remain, and the first reason against each of the others."""
    used = np.ones(len(summaries.studies), bool)
    reasons = {}
    for trials, reason in barred:
        if trials.any():
            reasons.update(dict.fromkeys(np.flatnonzero(used & trials).tolist(), reason))
            used &= ~trials
    left_out = {**summaries.left_out, **{summaries.studies[k]: reasons[k] for k in sorted(reasons)}}
    if not used.any():
        problems = [Problem(reason, study) for study, reason in left_out.items()]
        raise DataError(f"No trial can be used for {analysis}:", problems)
    return used, left_out


def _sentences(summaries: Summaries, used: Mask, remarks: Iterable[Remark]) -> list[str]:
    about = [(used & trials, words) for trials, words in remarks]
    return [f"{words}: {listed(_names(summaries, trials))}." for trials, words in about if trials.any()]
