"""A methods section. Each sentence is read off what was done, and not off what was asked for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pseudoipd import __version__
from pseudoipd.display import prose
from pseudoipd.display.model_methods import describe_model, describe_pool_interval, describe_pooling
from pseudoipd.display.references import Citations
from pseudoipd.review import Analysis
from pseudoipd.sensitivity.suite import Sensitivity
from pseudoipd.wording import clauses, counted, listed

_CONVERSIONS = {
    "ir": ("interval regression on the reported quantiles, averaged over candidate distributions", "rand"),
    "luo_wan": ("the formulas of Luo and Wan", "luo", "wan"),
    "luo_shi": ("the formulas of Luo and Shi", "luo", "shi"),
    "qe": ("quantile estimation", "mcgrath"),
    "bc": ("the Box-Cox method", "mcgrath"),
    "mln": ("the maximum-likelihood Box-Cox method", "cai"),
    "width": ("Wan's formulas for the width of a range", "wan"),
}


@dataclass(frozen=True)
class Methods:
    """Plain text. A mark such as [1] in a paragraph refers to `references`, counted from 1."""

    paragraphs: tuple[str, ...]
    references: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n\n".join(self.paragraphs)


def methods(analysis: Analysis) -> Methods:
    """How the data were completed, the model, and the further analyses, ready to paste into a paper."""
    cite = Citations()
    paragraphs = [" ".join(part(analysis, cite)) for part in (_data, describe_model, _further)]
    return Methods(tuple(paragraphs), cite.references())


def _data(analysis: Analysis, cite: Citations) -> Iterator[str]:
    fit, summaries = analysis.primary, analysis.summaries
    people = prose.participants(analysis, fit)
    source = "event counts" if analysis.kind == "binary" else "summary data"
    yield (
        f"We analysed {source} from {counted(fit.k, 'trial')}"
        + (f" ({counted(people, 'participant')})." if people else ".")
    )
    excluded = [study for study in fit.left_out if study in analysis.settings.exclude]
    if excluded:
        yield f"We excluded {listed(excluded)}."
    unusable = ((study, reason) for study, reason in fit.left_out.items() if study not in excluded)
    yield from prose.not_used(unusable, "We could not use")
    yield from _completion(analysis, cite)

    used = np.isin(summaries.studies, fit.contributions.names)
    if not summaries.layout.groups.one_each:
        yield "Where a trial had several treated or control arms, they were combined, so that no one is counted twice."
    if (summaries.design_effect[used] > 1).any():
        yield (
            "Cluster trials that gave no adjusted SE were down-weighted by the design effect 1 + (m − 1) × ICC, "
            "where m is the mean cluster size."
        )
        if icc := analysis.settings.icc:
            assumed = (
                [f"{own:g} for {study}" for study, own in icc.items()]
                if isinstance(icc, dict)
                else [f"{icc:g}"]
            )
            yield f"Where a trial gave no ICC, we assumed {listed(assumed)}."
    if np.isfinite(summaries.designs.r_paired[used]).any():
        yield "Cross-over trials that gave the correlation between periods were analysed as paired."
    if summaries.flipped[used].any():
        yield f"Scales that run the other way were reversed, so that {analysis.direction} values are better."


def _completion(analysis: Analysis, cite: Citations) -> Iterator[str]:
    summaries, used = analysis.summaries, analysis.primary.contributions.names
    values = analysis.trials.origins()
    values = values[values.study.isin(used)]
    if (values.origin == "derived").any():
        yield "Values that were not reported were derived by algebra from those that were, where possible."

    methods_used: dict[str, set[tuple[str, str]]] = {}
    for arms, conversion in analysis.trials.conversions().values():
        for arm, method in zip(arms, conversion.methods, strict=True):
            if method and arm[0] in used:
                methods_used.setdefault(method, set()).add(arm)
    for method, converted in methods_used.items():
        words, *works = _CONVERSIONS[method]
        arms_counted = counted(len(converted), "arm")
        yield f"In {arms_counted} with quantiles, a missing mean or SD was estimated by {words} {cite(*works)}."

    if any(excess.any() for excess in summaries.estimation.values()):
        yield "Two-stage variances include the error of an estimated mean."

    if borrowed := len(values[values.how.str.startswith("borrowed")]):
        yield (
            f"We borrowed {counted(borrowed, 'missing SD')} from the same visit, in the trial's other arm or "
            "else in other trials on that scale."
        )
    if analysis.kind == "binary":
        return
    if assumed := int(summaries.layout.plan.sd_assumed.sum()):
        ratio = analysis.settings.sd_ratio
        relation = "equal" if ratio == 1 else f"be {ratio:g} times"
        yield (
            f"In {counted(assumed, 'arm')} with an SD at only one visit, the follow-up SD was taken to "
            f"{relation} the baseline SD."
        )
    if summaries.is_imputed("r").any():
        yield f"ANCOVA needs each arm's correlation (r) between baseline and follow-up. {summaries.r_source}"


def _further(analysis: Analysis, cite: Citations) -> Iterator[str]:
    others = [fit.name for key, fit in analysis.estimators.items() if key != analysis.primary_key]
    if others:
        names = map(prose.mid_sentence, others)
        yield f"The result was compared with those of other analyses ({'; '.join(names)})."
    if analysis.kind == "continuous" and analysis.primary_key == "one_stage" and others:
        yield f"Two-stage analyses were {describe_pooling(analysis.settings, cite)}."
        yield describe_pool_interval(analysis.settings, cite)
    if prose.has_baseline(analysis) and (second := analysis.interaction):
        settings = analysis.settings
        yield (
            f"In a separate one-stage model of {counted(second.k, 'trial')} we estimated the "
            f"treatment-by-baseline interaction, as a {'random' if settings.random_interaction else 'common'} effect, "
            "with baseline centred within each trial to keep it apart from the across-trial slope "
            f"{cite('ecological')}."
        )
        yield from prose.what_if(second)
    if split := analysis.subgroups:
        yield (
            f"Subgroups by {split.column} were each pooled separately in two stages, and compared by a Q test."
        )
    if analysis.regression:
        yield f"The trials' effects were meta-regressed on {listed(analysis.settings.moderators)}."
    if tried := list(_sensitivity(analysis.sensitivity, cite)):
        yield f"In sensitivity analyses we {clauses(tried)}."
    if analysis.sensitivity.egger:
        yield f"Small-study effects were assessed by a funnel plot and Egger's test {cite('egger')}."
    yield f"All analyses used pseudoipd {__version__}."


def _sensitivity(done: Sensitivity, cite: Citations) -> Iterator[str]:
    if done.curve is not None:
        span = prose.span((done.curve.r.min(), done.curve.r.max()))
        what = (
            "replaced every correlation by a common value"
            if done.overrides
            else "varied the assumed correlation"
        )
        yield f"{what} from {span}{', jointly and arm by arm' * (done.bounds is not None)}"
    if done.imputation:
        yield (
            f"imputed it {done.imputation.imputations} times ({done.imputation.source}), pooling by Rubin's rules "
            f"{cite('rubin')}"
        )
    if done.sd_ratios is not None:
        ratios = done.sd_ratios.sd_ratio
        yield f"varied the assumed ratio of SDs from {prose.span((ratios.min(), ratios.max()))}"
    if done.specifications is not None and len(done.specifications) > 1:
        yield f"compared {len(done.specifications)} specifications of the analysis"
    if done.without_imputed:
        yield "left out the trials with imputed values"
    if done.without_estimated:
        yield "left out the trials that reported medians"
    if done.most_influential is not None:
        yield f"left out {done.left_out_in_turn} in turn"
