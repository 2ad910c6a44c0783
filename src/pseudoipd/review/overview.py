"""Every analysis of a review in one frame, and what has changed between two reviews."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pseudoipd.models.fit import Estimate, Fit
from pseudoipd.review.model import model_named
from pseudoipd.review.proposals import description
from pseudoipd.trials.selection import comparison
from pseudoipd.wording import counted

if TYPE_CHECKING:
    from pseudoipd.review.record import Review

RESULT_COLUMNS = (
    "trials", "participants", "scale", "estimate", "ci_low", "ci_high", "level", "se", "p", "tau2", "i2", "i2_low",
    "i2_high", "prediction_low", "prediction_high", "conclusion",
)  # fmt: skip
_ABOUT = ("model", "comparison", "visit", "unit", "direction", "assumes_r", "own_r")
_COMPARED = ("trials", "participants", "scale", "estimate", "ci_low", "ci_high", "level", "conclusion")


def conclusion(fit: Estimate, direction: str | None) -> str:
    """What the interval shows: "benefit", "harm" or "unclear"; with no direction, "lower" or "higher"."""
    side = "lower" if fit.ci[1] < 0 else "higher" if fit.ci[0] > 0 else None
    if side is None:
        return "unclear"
    return side if direction is None else "benefit" if side == direction else "harm"


def result(fit: Fit, direction: str | None, participants: float, i2_interval: bool = True) -> dict[str, Any]:
    """A fit under `RESULT_COLUMNS`."""
    i2, absent = fit.i2, (np.nan, np.nan)
    p = np.nan if fit.interval_rule == "posterior" else fit.p
    values = (
        fit.k, participants, fit.scale, fit.estimate, *fit.ci, fit.level, fit.se, p, fit.tau2,
        np.nan if i2 is None else i2, *((i2_interval and fit.i2_ci) or absent), *(fit.prediction or absent),
        conclusion(fit, direction),
    )  # fmt: skip
    return dict(zip(RESULT_COLUMNS, values, strict=True))


def _row(review: "Review", name: str, i2_interval: bool = False) -> dict[str, Any]:
    analysis, recipe = review.analyses[name], review.recipes[name]
    size = model_named(recipe.model).size(analysis)
    row = {"analysis": name, "model": recipe.model, **description(recipe, review.data)}
    if recipe.model != "network":
        compared = comparison(analysis.trials, analysis.primary.contributions.names)
        row["comparison"] = f"{compared.treated_name} against {compared.control_name}"
        row["visit"] = compared.when or row["visit"]
    return row | {
        **result(analysis.primary, analysis.direction, size.participants, i2_interval),
        "trials": size.trials,
        "unit": analysis.unit,
        "direction": analysis.direction,
        "assumes_r": bool(size.assuming_r),
        "own_r": "r" in recipe.settings,
    }


def summary(review: "Review", verdicts: bool, i2_intervals: bool) -> pd.DataFrame:
    rows = [_row(review, name, i2_intervals) for name in review.analyses]
    frame = pd.DataFrame(rows, columns=["analysis", "outcome", *RESULT_COLUMNS, *_ABOUT])
    if not verdicts:
        return frame
    tested = [analysis.sensitivity.overview for analysis in review.analyses.values()]
    return frame.assign(verdict=[one.short for one in tested], holds=[one.holds for one in tested])


def changes(earlier: "Review", later: "Review") -> pd.DataFrame:
    """analysis, status, added, removed, and the result's columns as `..._before` and `..._after`.

    The status is "same", "changed", "new", "waiting" or "gone"; `added` and `removed` name trials.
    """

    def state(review: "Review", number: int) -> tuple[str | None, dict[str, Any], tuple[str, ...]]:
        name = review.name_of(number)
        if name not in review.analyses:
            return name, {}, ()
        used = dict.fromkeys(review.analyses[name].primary.contributions.names)
        return (
            name,
            {key: value for key, value in _row(review, name).items() if key in _COMPARED},
            tuple(used),
        )

    rows = []
    for number in dict.fromkeys(recipe.number for recipe in (*later.asked, *earlier.asked)):
        (old_name, before, had), (name, after, has) = state(earlier, number), state(later, number)
        status = "gone" if name is None else "waiting" if not after else "new" if not before else "changed"
        rows.append(
            {
                "analysis": name or old_name,
                "status": "same" if after and _alike(before, after) else status,
                "added": tuple(study for study in has if study not in had),
                "removed": tuple(study for study in had if study not in has and after),
                **{f"{key}_before": before.get(key) for key in _COMPARED},
                **{f"{key}_after": after.get(key) for key in _COMPARED},
            }
        )
    return pd.DataFrame(rows)


def _alike(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Rows in another order change the last digits of a fit."""
    return before.keys() == after.keys() and all(
        np.isclose(old, after[key], rtol=1e-5, equal_nan=True)
        if isinstance(old, float)
        else old == after[key]
        for key, old in before.items()
    )


def as_text(review: "Review") -> str:
    lines = [f"{review.title or 'A review'}: {counted(len(review.data.studies), 'trial')}"]
    if question := review.question:
        return f"{lines[0]}\n{question}"
    for name, analysis in review.analyses.items():
        fit = analysis.primary
        shown = np.exp([fit.estimate, *fit.ci]) if fit.is_ratio else [fit.estimate, *fit.ci]
        interval = f"{100 * fit.level:g}% CI {shown[1]:.4g} to {shown[2]:.4g}"
        lines.append(f"  {name}: {fit.scale} {shown[0]:.4g} ({interval}), {counted(fit.k, 'trial')}")
    lines += [f"  {name} waits: {error}".replace("\n", "\n  ") for name, error in review.waiting.items()]
    return "\n".join(lines)
