"""Results as JSON, for programs. Ratios are on the log scale."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from pseudoipd.models.fit import Estimate, Fit
from pseudoipd.review import Analysis, Review

_FIT_FIGURES = (
    "name", "scale", "level", "k", "tau2", "tau2_ci", "omega2", "prediction", "i2", "i2_ci", "q", "q_p",
    "sigma2", "rho", "probability_benefit", "probability_important", "converged", "boundary", "notes",
    "loglik", "aic", "interval_rule", "prediction_df",
)  # fmt: skip
_FRAMES = ("effects", "coefficients", "comparisons", "evidence", "transitivity")


def as_json(subject: Any, sensitivity: bool) -> str:
    """For an analysis, the headline fit's figures and then the rest. For a review, the same under each name."""
    document = (
        _review(subject, sensitivity) if isinstance(subject, Review) else _analysis(subject, sensitivity)
    )
    return json.dumps(_plain(document), indent=1, allow_nan=False)


def _review(review: Review, sensitivity: bool) -> dict[str, Any]:
    return {
        "summary": review.summary(),
        "analyses": {name: _analysis(analysis, sensitivity) for name, analysis in review.analyses.items()},
        "waiting": {
            name: {
                "code": error.note.code,
                "message": error.note,
                "problems": error.problems,
                "choices": error.choices,
            }
            for name, error in review.waiting.items()
        },
        "subgroups": review.subgroup_table(),
        "sensitivity": review.sensitivity_table(),
    }


def _analysis(analysis: Any, sensitivity: bool) -> dict[str, Any]:
    fit = analysis.primary
    whole = _fit(fit) if isinstance(fit, Fit) else _figures(fit)  # a network has no one estimate
    document = whole | {"studies": fit.studies, "settings": analysis.settings.model_dump(mode="json")}
    if isinstance(analysis, Analysis):
        document |= _pairwise(analysis)
    else:
        document |= {name: getattr(fit, name) for name in _FRAMES if hasattr(fit, name)}
    return document | {"verdict": analysis.sensitivity.verdict} if sensitivity else document


def _pairwise(analysis: Analysis) -> dict[str, Any]:
    document: dict[str, Any] = {
        "primary": analysis.primary_key,
        "reason": analysis.primary_reason,
        "estimators": {key: _fit(fit) for key, fit in analysis.estimators.items()},
        "unavailable": analysis.unavailable,
        "checks": analysis.checks,
        "fingerprint": analysis.fingerprint,
    }
    second = analysis.interaction if analysis.settings.interaction else None
    if second and second.interaction and second.across:
        slopes = {"within": _estimate(second.interaction), "across": _estimate(second.across)}
        document["interaction"] = slopes | {"notes": second.notes, "left_out": second.set_aside_reasons}
    if groups := analysis.subgroups:
        fits = {name: _fit(fit) for name, fit in groups.fits.items()}
        document["subgroups"] = {"fits": fits, "q": groups.q, "df": groups.df, "p": groups.p}
    if regression := analysis.regression:
        document["regression"] = regression.coefficients
    return document | {"refusals": analysis.refusals}


def _estimate(estimate: Estimate) -> dict[str, Any]:
    return {field.name: getattr(estimate, field.name) for field in fields(Estimate)}


def _fit(fit: Fit) -> dict[str, Any]:
    return _estimate(fit) | _figures(fit)


def _figures(fit: Any) -> dict[str, Any]:
    figures = {name: getattr(fit, name) for name in _FIT_FIGURES if hasattr(fit, name)}
    return figures | {"left_out": fit.set_aside_reasons}


def _plain(value: Any) -> Any:
    """JSON has no infinity or NaN, so they become null."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
