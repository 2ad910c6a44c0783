"""The part of a methods section that describes the headline model."""

import math
from collections.abc import Iterator
from typing import Any

from pseudoipd.display import prose
from pseudoipd.display.numbers import coverage, degrees
from pseudoipd.display.references import Citations
from pseudoipd.models.fit import Fit
from pseudoipd.models.one_stage.fit import OneStageFit
from pseudoipd.review import Analysis
from pseudoipd.settings import Settings, label
from pseudoipd.wording import counted, listed

_LIKELIHOODS = {"REML": "restricted maximum likelihood (REML)", "ML": "maximum likelihood"}
_TAU2 = {
    **{method: (words, "likelihood") for method, words in _LIKELIHOODS.items()},
    "DL": ("the DerSimonian-Laird method", "dersimonian"),
    "PM": ("the Paule-Mandel method", "paule"),
    "HE": ("Hedges' method", "hedges_tau2"),
    "SJ": ("the Sidik-Jonkman method", "sidik"),
}
_INTERVALS = {
    "capped-kr": ("the Kenward-Roger method", "kenward_roger"),
    "kenward-roger": ("the Kenward-Roger method", "kenward_roger"),
    "satterthwaite": ("Satterthwaite's method", "satterthwaite"),
    "knha": ("the Hartung-Knapp method", "knapp_hartung"),
    "adhoc": ("the Hartung-Knapp method, with the SE never below the usual one", "knapp_hartung"),
}
_INTERVAL_WORKS = {"Kenward-Roger": "kenward_roger", "Hartung-Knapp": "knapp_hartung"}
_RESIDUALS = {
    "study": "a separate residual variance for each trial",
    "arm": "a separate residual variance for each arm of each trial",
    "group": "one residual variance for treated arms and one for control arms",
    "common": "a single residual variance",
}
_ROUTES = {
    "reported_ancova": "the ANCOVA estimate that it reported",
    "ancova": "the ANCOVA estimate recovered from its summaries",
    "change": "the difference in change from baseline",
    "followup": "the difference at follow-up",
    "reported_smd": "a ready-made standardised difference",
}
_STANDARDISERS = {"followup": "follow-up SD", "baseline": "baseline SD", "change": "SD of the change"}
_COUNT_WORKS = {
    "random": ("turner", "thomas"),
    "stratified": ("turner", "thomas"),
    "bivariate": ("bivariate",),
    "mantel_haenszel": ("mantel",),
    "peto": ("peto",),
}


def describe_model(analysis: Analysis, cite: Citations) -> Iterator[str]:
    """The model, its interval and its measures of heterogeneity."""
    fit, settings = analysis.primary, analysis.settings
    if analysis.kind == "binary":
        yield from _counts(fit, settings, cite)
    elif isinstance(fit, OneStageFit):
        yield from _one_stage(fit, settings, cite)
        yield from _interval(fit, settings.df, cite)
    else:
        yield from _two_stage(fit, settings, cite)
        yield from _interval(fit, settings.test, cite)
    if not fit.converged:
        yield "The fit did not converge."
    if fit.prediction:
        profile = (
            "profile-likelihood interval"
            if isinstance(fit, OneStageFit)
            else f"Q-profile interval {cite('q_profile')}"
        )
        yield (
            f"Heterogeneity is described by the between-trial variance τ² with its {profile}, by I² "
            f"{cite('i_squared')}, and by a {coverage(fit.level)} prediction interval {cite('prediction')}."
        )


def _one_stage(fit: OneStageFit, settings: Settings, cite: Citations) -> Iterator[str]:
    if fit.centre is None:
        yield (
            "Each arm's size, mean and SD determine the likelihood of its participants' data, so we fitted a "
            f"one-stage linear mixed model to them, as to pseudo individual participant data {cite('one_visit')}."
        )
        terms = "intercept"
    else:
        yield (
            "Each arm's size, means, SDs and correlation determine the likelihood of its participants' data, so we "
            "fitted a one-stage linear mixed model of follow-up on treatment and baseline (ANCOVA) to them, as to "
            f"pseudo individual participant data {cite('pseudo_ipd')}."
        )
        terms = "intercept and baseline slope"
    study = f"a {'fixed' if settings.study == 'stratified' else 'random'} {terms} for each trial"
    effect = f"a {'random' if settings.random_treatment else 'common'} treatment effect"
    likelihood = _LIKELIHOODS[settings.method]
    yield f"It had {study}, {effect} and {_RESIDUALS[settings.variance]}, and was fitted by {likelihood}."
    if settings.study == "random" and (settings.random_treatment or fit.centre is not None):
        related = "allowed to be correlated" if settings.covariance == "unstructured" else "independent"
        yield f"The random effects were {related}."
    yield "The effect is the mean difference, treatment minus control."


def _two_stage(fit: Fit, settings: Settings, cite: Citations) -> Iterator[str]:
    routes = fit.contributions.routes
    used = [route for route in _ROUTES if route in routes]

    def words(route: str) -> str:
        work = f" {cite('pseudo_ipd')}" if route == "ancova" else ""
        return _ROUTES[route] + work + (f" ({counted(routes.count(route), 'trial')})" if used[1:] else "")

    subject = "The trial's" if fit.k == 1 else "Each trial's"
    yield f"{subject} effect, treatment minus control, was {' or '.join(map(words, used))}."
    if by_hand := [study for study in settings.routes if study in fit.contributions.names]:
        yield f"We chose the route for {listed(by_hand)}."
    if fit.scale == "SMD" and used != ["reported_smd"]:
        yield (
            f"Differences were divided by the trial's pooled {_STANDARDISERS[settings.standardiser]}, with Hedges' "
            f"small-sample correction {cite('hedges_g')}."
        )
    if fit.k > 1:
        yield f"The effects were {describe_pooling(settings, cite)}."


def describe_pooling(settings: Settings, cite: Citations) -> str:
    """To follow "The effects were"."""
    if settings.tau2_method == "FE":
        return "pooled by inverse variance in a common-effect model"
    words, work = _TAU2[settings.tau2_method]
    return f"pooled by inverse variance in a random-effects model, with τ² estimated by {words} {cite(work)}"


def describe_pool_interval(settings: Settings, cite: Citations) -> str:
    """The interval of the two-stage analyses that stand beside a one-stage headline."""
    if settings.test == "z" or (
        settings.tau2_method == "FE" and settings.test in ("capped-kr", "kenward-roger")
    ):
        return "Their intervals use the normal distribution."
    if settings.test == "t":
        return "Their intervals use the t distribution."
    words, work = _INTERVALS[settings.test]
    cap = ", capped by pseudoipd's own rule" if settings.test == "capped-kr" else ""
    return f"Their intervals are by {words} {cite(work)}{cap}."


def _interval(fit: Fit, rule: str, cite: Citations) -> Iterator[str]:
    opening = f"The {coverage(fit.level)} confidence interval"
    df = f"{degrees(fit.df)} degree{'' if degrees(fit.df) == '1' else 's'} of freedom"
    if math.isinf(fit.df):
        yield f"{opening} uses the normal distribution."
    elif rule not in _INTERVALS or (rule == "capped-kr" and fit.prediction is None):
        yield f"{opening} uses the t distribution on {df}."
    elif rule == "capped-kr":
        outcome = f"The cap applied here, giving {df}" if fit.capped else f"The cap did not apply here ({df})"
        yield (
            f"{opening} is by the Kenward-Roger method {cite('kenward_roger')}, capped at the width of the t interval "
            f"for the unweighted mean of the trials; the cap is pseudoipd's own rule, not a published one. {outcome}."
        )
    else:
        words, work = _INTERVALS[rule]
        yield f"{opening} is by {words} {cite(work)}, on {df}."


def _counts(fit: Any, settings: Settings, cite: Citations) -> Iterator[str]:
    said = {name: words.rstrip(".").replace("this package's", "pseudoipd's") for name, words in fit.reporting}
    works = _COUNT_WORKS.get(fit.model)
    yield (
        f"The {label('measure', fit.scale).lower()} of treatment against control was estimated by "
        f"{prose.mid_sentence(said['Model'])}{f' {cite(*works)}' if works else ''}."
    )
    if fit.sigma2 is not None:
        yield "The trial and treatment effects were random, and allowed to be correlated."
    elif fit.k > 1:
        yield f"The treatment effect was {'random' if fit.prediction else 'taken to be common to all trials'}."
    if fit.model == "two_stage" and fit.prediction:
        words, work = _TAU2[settings.tau2_method]
        yield f"Its variance was estimated by {words} {cite(work)}."
    elif fit.iterations is not None or fit.prediction:
        cited = f" {cite('pql' if fit.method == 'pql' else 'quadrature')}" if fit.method else ""
        yield f"We used {prose.mid_sentence(said['Estimation'])}{cited}."
        yield f"The fit {prose.mid_sentence(said['Convergence'])}."
    rule = said["Interval"]
    cited = "".join(f" {cite(work)}" for name, work in _INTERVAL_WORKS.items() if name in rule)
    yield f"The method for the {coverage(fit.level)} confidence interval was {rule}{cited}."
    if not said["Zero cells"].startswith("None"):
        yield f"There were zero cells {prose.mid_sentence(said['Zero cells'])}."
    yield "Absolute effects apply this effect to one control risk, which is taken as known."
