"""Each trial's own effect."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.completion.fields import VISIT_WORDS
from pseudoipd.completion.summaries import Summaries
from pseudoipd.models.effects.remarks import (
    BORROWED,
    ORDERS,
    PAIRED,
    UNRECONCILED,
    UNSIZED,
    Remark,
    is_known,
    leave_out,
    manufactured,
    names_of,
    recovered_instead,
    sentences,
    what_if,
)
from pseudoipd.models.effects.routes import Choice, analysed_in_pairs, by_change, choose
from pseudoipd.settings import Effect, Route, Settings, label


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


def trial_effects(
    summaries: Summaries, effect: Effect, settings: Settings, *, prefer: Route | None = None
) -> Effects:
    """Each trial's effect. With "best", `settings.routes` decides for its trials, and `prefer` goes first."""
    order = ORDERS[effect][0]
    if effect == "best" and prefer:
        order = (prefer, *(route for route in order if route != prefer))
    choice = choose(summaries, effect, order, settings)
    barred = [] if choice.found.all() else list(_why_no_route(summaries, effect, choice, settings))
    if effect == "interaction":
        barred.append(manufactured(summaries, settings))
    used, left_out = leave_out(summaries, barred, f'the analysis "{label("effect", effect)}"')
    notes = sentences(summaries, used, _about_routes(summaries, effect, choice))
    if effect == "interaction":
        notes += what_if(summaries, used)
    elif settings.measure == "SMD":
        notes += _about_standardiser(summaries, used, choice, settings)
    index = np.flatnonzero(used)
    estimate, variance = choice.estimate[:, index], choice.variance[:, index]
    names, routes = tuple(names_of(summaries, used)), tuple(choice.route[index])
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
        yield missing & analysed_in_pairs(summaries), PAIRED
        yield missing & by_change(summaries), UNRECONCILED
    yield missing & ~is_known(summaries.n[None]), UNSIZED
    yield missing, ORDERS[effect][1]


def _about_routes(summaries: Summaries, effect: Effect, choice: Choice) -> Iterator[Remark]:
    if effect in ("best", "ancova") and (unreconciled := by_change(summaries)).any():
        words = "Analysed by the reported change, whose SD or SE the other values cannot reproduce"
        yield unreconciled & (choice.route == "change"), words
    if effect == "ancova":
        yield from recovered_instead(summaries, choice.route == "ancova")
    yield choice.borrowed, BORROWED
    designs = summaries.designs
    if designs.any_marked:
        yield from designs.cautions(choice.uncorrected)
        corrected = ~choice.uncorrected & ~choice.published
        yield designs.cluster & corrected, "Variances were multiplied by the design effect of clustering"
        yield designs.crossover & corrected, "Analysed as paired"
        yield designs.marked & choice.published, "The published SE is taken to allow for the trial's design"


def _about_standardiser(summaries: Summaries, used: Mask, choice: Choice, settings: Settings) -> list[str]:
    words = VISIT_WORDS[settings.standardiser]
    ready_made = choice.route == "reported_smd"
    imputed = summaries.is_imputed(f"sd_{settings.standardiser}").any(axis=1) & ~ready_made
    remarks = [
        (imputed, f"The {words} SD that standardises the difference is not reported, and was imputed"),
        (ready_made, "The sheet's own standardised difference is used, whatever its standardiser"),
    ]
    method = f"Differences are standardised by the pooled {words} SD, with Hedges' correction."
    return [*([] if ready_made[used].all() else [method]), *sentences(summaries, used, remarks)]
