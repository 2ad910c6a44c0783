"""Why a setting would change nothing, for these data and the other settings."""

from collections.abc import Iterator

import numpy as np

from pseudoipd.errors import DataError
from pseudoipd.explorer.session import Session
from pseudoipd.models.counts import MODELS, headline_model
from pseudoipd.models.one_stage.support import pseudo_ipd_support
from pseudoipd.review import Analysis
from pseudoipd.settings import Settings

CORRELATION = ("r", "override", "r_by_study", "donors", "r_range")
ONE_STAGE = ("variance", "study", "covariance", "interaction", "method", "df")
ONE_STAGE_DETAILS = ("random_treatment", "random_interaction", "adjust_study_mean")
BINARY = ("binary_model", "binary_method", "nodes", "drop_double_zeros", "control_risk")
_MEANS = (
    *CORRELATION, *ONE_STAGE, *ONE_STAGE_DETAILS,
    "sd_ratio", "quantile_method", "bounds", "effect", "routes", "standardiser", "unit",
)  # fmt: skip

NO_PSEUDO_IPD = "No trial has the arm summaries that pseudo IPD needs."

Rule = tuple[bool, tuple[str, ...], str]  # when, which settings, and why


def reasons(session: Session) -> dict[str, str]:
    """The settings that do not apply, each with the first reason that holds."""
    found: dict[str, str] = {}
    for holds, names, reason in _rules(session):
        if holds:
            found = dict.fromkeys(names, reason) | found
    return found


def _rules(session: Session) -> Iterator[Rule]:
    trials, analysis = session.trials, session.analysis
    if trials is None:
        yield True, tuple(Settings.model_fields), "Load some trials first."
        return
    yield trials.kind == "binary", _MEANS, "For continuous outcomes only."
    yield trials.kind != "binary", BINARY, "For event counts only."
    # After an error, any other setting may be the one that puts it right.
    if analysis is not None:
        yield not trials.moderators, ("subgroup", "moderators"), "The data have no other trial-level column."
        yield not analysis.summaries.designs.cluster.any(), ("icc",), "No trial is cluster-randomised."
        yield from (_binary_rules if trials.kind == "binary" else _continuous_rules)(analysis)


def _binary_rules(analysis: Analysis) -> Iterator[Rule]:
    settings = analysis.settings
    yield (
        not MODELS[headline_model(settings, len(analysis.summaries.studies))[0]].mixed,
        ("binary_method", "nodes"),
        "For the mixed logistic models.",
    )
    yield settings.binary_method != "aghq", ("nodes",), "For adaptive quadrature only."


def _continuous_rules(analysis: Analysis) -> Iterator[Rule]:
    settings, summaries = analysis.settings, analysis.summaries
    no_baseline = bool(np.isnan(summaries.r).all())
    yield no_baseline, (*CORRELATION, "interaction"), "No trial has the baseline summaries that this needs."
    yield not summaries.sd_assumed.any(), ("sd_ratio",), "No follow-up or baseline SD had to be assumed."
    yield not summaries.estimated.any(), ("quantile_method", "bounds"), "No trial reports only medians."
    yield not summaries.r_free.any(), ("donors",), "No correlation is missing."
    yield settings.r is not None, ("donors",), "The slider sets r, so none is borrowed."
    yield settings.measure != "SMD", ("standardiser",), "For a standardised mean difference only."

    one_stage = (*ONE_STAGE, *ONE_STAGE_DETAILS)
    yield settings.measure == "SMD", one_stage, "A standardised difference is pooled in two stages."
    yield not allows_one_stage(analysis), one_stage, NO_PSEUDO_IPD
    single = settings.study == "stratified" and not settings.interaction
    yield single, ("covariance",), "Needs a random study effect or the interaction."
    yield not settings.interaction, ("random_interaction", "adjust_study_mean"), "Needs the interaction."
    yield settings.study != "random", ("adjust_study_mean",), "Needs a random study effect."


def allows_one_stage(analysis: Analysis) -> bool:
    """Whether the data do. A model that they cannot identify leaves its controls alive, to be changed."""
    try:
        pseudo_ipd_support(analysis.summaries, analysis.settings)
    except DataError:
        return False
    return True
