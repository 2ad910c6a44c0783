"""Print an analysis, for people or for programs."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from rich.console import Console

from pseudoipd.models.fit import Estimate, Fit
from pseudoipd.review import Analysis

_FIT_FIGURES = (
    "name", "scale", "level", "k", "tau2", "prediction", "i2", "q", "loglik", "aic", "sigma2", "rho",
    "converged", "boundary", "notes", "set_aside_reasons",
)  # fmt: skip


def console() -> Console:
    """Users' text is never read as markup."""
    return Console(markup=False, highlight=False, emoji=False)


def print_analysis(analysis: Analysis, sensitivity: bool) -> None:
    from pseudoipd.display.prose import caveats, headline
    from pseudoipd.display.tables import table

    out = console()
    out.print(headline(analysis), style="bold")
    for sentence in dict.fromkeys([analysis.primary_reason, *caveats(analysis)]):
        out.print(sentence)
    keys = ["estimators", "trial_effects", "subgroups", "regression", "absolute_risks", "set_aside", "checks"]
    keys += ["interaction"] * analysis.settings.interaction + ["robustness", "tipping_points"] * sensitivity
    for key in keys:
        if found := table(key, analysis):
            out.print("", found.rich())
    if sensitivity:
        out.print(f"\n{analysis.sensitivity.verdict}")


def _estimate(estimate: Estimate) -> dict[str, Any]:
    return {field.name: getattr(estimate, field.name) for field in fields(Estimate)}


def _fit(fit: Fit) -> dict[str, Any]:
    return _estimate(fit) | {name: getattr(fit, name) for name in _FIT_FIGURES if hasattr(fit, name)}


def _finite(value: Any) -> Any:
    """JSON has no infinity or NaN, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(analysis: Analysis, sensitivity: bool) -> str:
    """The headline fit's figures at the top level, then the rest. Ratios are on the log scale."""
    document = _fit(analysis.primary) | {
        "primary": analysis.primary_key,
        "reason": analysis.primary_reason,
        "studies": analysis.primary.studies.to_dict("records"),
        "estimators": {key: _fit(fit) for key, fit in analysis.estimators.items()},
        "unavailable": analysis.unavailable,
        "checks": analysis.checks.to_dict("records"),
        "settings": analysis.settings.model_dump(mode="json"),
        "fingerprint": analysis.fingerprint,
    }
    if (
        analysis.settings.interaction
        and (second := analysis.interaction)
        and second.interaction
        and second.across
    ):
        slopes = {"within": _estimate(second.interaction), "across": _estimate(second.across)}
        document["interaction"] = slopes | {"notes": second.notes, "left_out": second.set_aside_reasons}
    if groups := analysis.subgroups:
        fits = {name: _fit(fit) for name, fit in groups.fits.items()}
        document["subgroups"] = {"fits": fits, "q": groups.q, "df": groups.df, "p": groups.p}
    if regression := analysis.regression:
        document["regression"] = regression.coefficients.to_dict("records")
    if sensitivity:
        document["verdict"] = analysis.sensitivity.verdict
    return json.dumps(_finite(document), indent=1, allow_nan=False)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A callback that shows a message and the fraction done, on a terminal only."""
    from rich.progress import Progress

    errors = Console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda message, done: bar.update(task, description=message, completed=done)
