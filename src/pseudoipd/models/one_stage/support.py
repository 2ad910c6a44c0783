"""Which trials the one-stage model can take, and whether they identify it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pseudoipd.arrays import Index
from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.models.effects import remarks
from pseudoipd.models.effects.choice import choose
from pseudoipd.models.effects.remarks import is_known
from pseudoipd.models.effects.routes import REGRESSION_FIELDS, analysed_in_pairs, by_change
from pseudoipd.models.one_stage.blocks import Arms
from pseudoipd.models.request import in_force
from pseudoipd.notes import Note, Remedy
from pseudoipd.settings import Effect, Settings, label

_MEDIANS = Note(
    "The one-stage model takes means and SDs estimated from medians to be exact", code="medians_as_exact"
)
_CLUSTERED = Note("a cluster trial, whose correction needs two stages", code="needs_two_stages")


@dataclass(frozen=True)
class Support:
    """The trials that the one-stage model can take. Those in `better_elsewhere` have a better route."""

    index: Index
    set_aside_reasons: Mapping[str, Note]
    has_baseline: bool
    notes: tuple[Note, ...]
    better_elsewhere: tuple[str, ...]


def one_stage_support(summaries: Summaries, settings: Settings) -> Support:
    """The trials with both visits or, if no trial has a baseline, those with a follow-up."""
    if settings.measure in ("SMD", "ROM"):
        message = f"The {label('measure', settings.measure).lower()} is pooled in two stages only."
        raise DataError(Note(message, code="two_stage_measure"))
    unreconciled = by_change(summaries)
    followup = summaries.n + summaries.mean_followup + summaries.sd_followup
    complete = is_known(followup + summaries.mean_baseline + summaries.sd_baseline + summaries.r)
    has_baseline = bool((complete | unreconciled).any())
    own: Effect = "ancova" if has_baseline else "followup"
    if not has_baseline:
        if settings.interaction:
            raise DataError(
                Note(
                    "An interaction with baseline needs baseline values, and no trial has them.",
                    code="no_baseline",
                )
            )
        complete = is_known(followup)
    against = [
        (~complete & summaries.geometric & (settings.measure == "MD"), remarks.GEOMETRIC),
        (unreconciled, remarks.UNRECONCILED),
        (~is_known(summaries.n[None]), remarks.UNSIZED),
        (~complete, remarks.lacking(own)),
    ]
    borrowed = summaries.is_borrowed(*(REGRESSION_FIELDS if has_baseline else ["sd_followup"]))
    said = [
        (borrowed, remarks.BORROWED),
        (summaries.estimated, _MEDIANS),
        *remarks.recovered_instead(summaries, complete & has_baseline),
    ]
    designs = summaries.designs
    if designs.any_marked:
        corrected = designs.cluster & ((summaries.design_effect > 1).any(axis=1) | summaries.has_published_se)
        against += [(analysed_in_pairs(summaries), remarks.ONLY_PAIRED), (corrected, _CLUSTERED)]
        said.append((designs.cluster & np.isnan(designs.effect[:, 0]), remarks.CLUSTER_UNCORRECTED))
        said.append((designs.crossover, remarks.CROSSOVER_AS_PARALLEL))
    if settings.interaction:
        against.append(remarks.manufactured(summaries, settings))
        said.append(remarks.what_if(summaries))
    used, reasons = remarks.set_aside(summaries, against, "the one-stage model")

    elsewhere: tuple[str, ...] = ()
    if borrowed.any() or settings.routes or (summaries.layout.contrasts and not has_baseline):
        by_hand = np.array([name in settings.routes for name in summaries.studies])
        other = used & (choose(summaries, "best", settings).route != own)
        elsewhere = tuple(remarks.names_of(summaries, other & (by_hand | borrowed | (not has_baseline))))
    notes = tuple(remarks.notes_on(summaries, used, said))
    return Support(np.flatnonzero(used), reasons, has_baseline, notes, elsewhere)


def pseudo_ipd_support(summaries: Summaries, settings: Settings) -> Support:
    """The trials that have people to recover, whatever is then asked of them."""
    return one_stage_support(summaries, settings.replace(interaction=False, measure=None))


def supported_arms(summaries: Summaries, support: Support, settings: Settings) -> Arms:
    """The trials that the model can take, once it is known to be identified by them."""
    baseline = (summaries.mean_baseline, summaries.sd_baseline, summaries.r) if support.has_baseline else ()
    arms = Arms(summaries.n, summaries.mean_followup, summaries.sd_followup, *baseline).take(support.index)
    obstacle = why_not_identified(arms, settings)
    if obstacle:
        raise DataError(obstacle, remarks.as_problems(support.set_aside_reasons))
    return arms


def _unidentified(message: str, *remedies: Remedy) -> Note:
    return Note(message, code="not_identified", remedies=remedies)


def why_not_identified(arms: Arms, settings: Settings) -> Note | None:
    """Why these trials cannot tell the model's parameters apart, and what will work; None if they can."""
    settings = in_force(settings)
    k, random_study = arms.n.shape[-2], settings.study == "random"
    needs_variation = settings.random_treatment or random_study or settings.df == "studies"
    within_only = Remedy("effect", "interaction", "for the within-trial interaction alone, in two stages")
    if settings.interaction and arms.mean_baseline is not None and arms.sd_baseline is not None:
        means = (arms.n * arms.mean_baseline).sum(-1) / arms.n.sum(-1)
        if k == 1 or np.nanmin(np.ptp(means, axis=-1)) <= 1e-9 * np.nanmax(arms.sd_baseline):
            cause = "there is one trial" if k == 1 else "every trial has the same mean baseline"
            return _unidentified(f"The across-trial slope cannot be estimated: {cause}.", within_only)
        if k == 2 and needs_variation:
            message = "With two trials the across-trial slope uses up all the variation between them."
            return _unidentified(message, within_only)
    if k == 1 and needs_variation:
        simplest = {"study": "stratified", "random_treatment": False, "df": "capped-kr"}
        needed = [Remedy(name, value) for name, value in simplest.items() if getattr(settings, name) != value]
        return _unidentified("One trial says nothing about variation between trials.", *needed[:1])
    per_arm = 1 if arms.r is None else 2
    effects = settings.random_treatment + (settings.interaction and settings.random_interaction)
    effects += random_study * per_arm
    if settings.covariance == "unstructured" and effects > 1:
        slopes = settings.interaction * (
            settings.random_treatment + (random_study and settings.adjust_study_mean)
        )
        entries = effects * (effects + 1) // 2
        if effects * (k - 1) - slopes < entries:
            message = (
                f"{k} trials are too few for the {entries} variances and covariances of {effects} correlated "
                "random effects."
            )
            return _unidentified(message, Remedy("covariance", "diagonal"))
    return None
