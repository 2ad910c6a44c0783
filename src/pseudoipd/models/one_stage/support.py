"""Which trials the one-stage model can take, and whether they identify it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pseudoipd.arrays import Index
from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.models.effects.remarks import (
    BORROWED,
    ORDERS,
    PAIRED,
    UNRECONCILED,
    UNSIZED,
    is_known,
    leave_out,
    manufactured,
    recovered_instead,
    sentences,
    what_if,
)
from pseudoipd.models.effects.routes import REGRESSION_FIELDS, analysed_in_pairs, by_change, choose
from pseudoipd.models.one_stage.blocks import Arms
from pseudoipd.notes import Note
from pseudoipd.settings import Effect, Settings, label


@dataclass(frozen=True)
class Support:
    """The trials that the one-stage model can take. Those in `better_elsewhere` have a better route."""

    index: Index
    left_out: Mapping[str, str]
    has_baseline: bool
    notes: tuple[str, ...]
    better_elsewhere: Mapping[str, str]


def one_stage_support(summaries: Summaries, settings: Settings) -> Support:
    """The trials with both visits or, if no trial has a baseline, those with a follow-up."""
    if settings.measure == "SMD":
        raise DataError("The one-stage model needs one scale for all trials. Pool an SMD in two stages.")
    unreconciled = by_change(summaries)
    followup = summaries.n + summaries.mean_followup + summaries.sd_followup
    complete = is_known(followup + summaries.mean_baseline + summaries.sd_baseline + summaries.r)
    has_baseline = bool((complete | unreconciled).any())
    own: Effect = "ancova" if has_baseline else "followup"
    if not has_baseline:
        if settings.interaction:
            raise DataError("An interaction with baseline needs baseline values, and no trial has them.")
        complete = is_known(followup)
    barred = [
        (unreconciled, UNRECONCILED),
        (~is_known(summaries.n[None]), UNSIZED),
        (~complete, ORDERS[own][1]),
    ]
    borrowed = summaries.is_borrowed(*(REGRESSION_FIELDS if has_baseline else ["sd_followup"]))
    remarks = [
        (borrowed, BORROWED),
        (summaries.estimated, "The one-stage model takes means and SDs estimated from medians to be exact"),
        *recovered_instead(summaries, complete & has_baseline),
    ]
    designs = summaries.designs
    if designs.any_marked:
        corrected = designs.cluster & ((summaries.design_effect > 1).any(axis=1) | summaries.has_published_se)
        barred.append((analysed_in_pairs(summaries), PAIRED))
        barred.append((corrected, "a cluster trial, whose correction needs two stages"))
        remarks += designs.cautions(designs.crossover | np.isnan(designs.effect[:, 0]))
    if settings.interaction:
        barred.append(manufactured(summaries, settings))
    used, left_out = leave_out(summaries, barred, "the one-stage model")
    notes = sentences(summaries, used, remarks) + (what_if(summaries, used) if settings.interaction else [])

    elsewhere = {}
    if borrowed.any() or settings.routes or (summaries.layout.contrasts and not has_baseline):
        best = choose(summaries, "best", ORDERS["best"][0], settings).route
        for k in np.flatnonzero(used & (best != own)):
            if (name := summaries.studies[k]) in settings.routes:
                elsewhere[name] = "its route was chosen by the analyst"
            elif borrowed[k] or not has_baseline:
                elsewhere[name] = f'what it reported better suits the route "{label("routes", best[k])}"'
    return Support(np.flatnonzero(used), left_out, has_baseline, tuple(notes), elsewhere)


def pseudo_ipd_support(summaries: Summaries, settings: Settings) -> Support:
    """The trials that have people to recover, whatever is then asked of them."""
    return one_stage_support(summaries, settings.replace(interaction=False, measure=None))


def supported_arms(summaries: Summaries, support: Support, settings: Settings) -> Arms:
    """The trials that the model can take, once it is known to be identified by them."""
    baseline = (summaries.mean_baseline, summaries.sd_baseline, summaries.r) if support.has_baseline else ()
    arms = Arms(summaries.n, summaries.mean_followup, summaries.sd_followup, *baseline).take(support.index)
    obstacle = why_not_identified(arms, settings)
    if obstacle:
        raise DataError(obstacle, [Note(reason, study) for study, reason in support.left_out.items()])
    return arms


def why_not_identified(arms: Arms, settings: Settings) -> str | None:
    """Why these trials cannot tell the model's parameters apart, and what will work; None if they can."""
    k, random_study = arms.n.shape[-2], settings.study == "random"
    within_only = 'two_stage(effect="interaction") gives the within-trial interaction alone'
    if settings.interaction and arms.mean_baseline is not None and arms.sd_baseline is not None:
        means = (arms.n * arms.mean_baseline).sum(-1) / arms.n.sum(-1)
        if k == 1 or np.nanmin(np.ptp(means, axis=-1)) <= 1e-9 * np.nanmax(arms.sd_baseline):
            cause = "there is one trial" if k == 1 else "every trial has the same mean baseline"
            return (
                f"The across-trial slope cannot be estimated: {cause}. Use interaction=False; {within_only}."
            )
        if k == 2 and (settings.random_treatment or random_study or settings.df == "studies"):
            return (
                "With two trials the across-trial slope uses up all the variation between them. "
                f"Use interaction=False; {within_only}."
            )
    if k == 1 and (settings.random_treatment or random_study or settings.df == "studies"):
        return (
            "One trial says nothing about variation between trials. Use two_stage for its own result, "
            'or study="stratified", random_treatment=False with the default df.'
        )
    per_arm = 1 if arms.r is None else 2
    effects = settings.random_treatment + (settings.interaction and settings.random_interaction)
    effects += random_study * per_arm
    if settings.covariance == "unstructured" and effects > 1:
        slopes = settings.interaction * (
            settings.random_treatment + (random_study and settings.adjust_study_mean)
        )
        needed = effects * (effects + 1) // 2
        if effects * (k - 1) - slopes < needed:
            return (
                f"{k} trials are too few for the {needed} variances and covariances of {effects} correlated "
                'random effects. Use covariance="diagonal".'
            )
    return None
