"""Every analysis of a review in one frame, and what has changed between two reviews."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pseudoipd.completion.fields import NUMBER_FIELDS
from pseudoipd.models.fit import Fit, Interval
from pseudoipd.review.base import Size
from pseudoipd.review.headlines import Headline
from pseudoipd.review.proposals import description
from pseudoipd.trials.selection import comparison
from pseudoipd.wording import counted

if TYPE_CHECKING:
    from pseudoipd.review.record import Review

RESULT_COLUMNS = (
    "trials", "participants", "scale", "estimate", "ci_low", "ci_high", "level", "se", "p", "tau2", "i2", "i2_low",
    "i2_high", "prediction_low", "prediction_high", "conclusion",
)  # fmt: skip
_ABOUT = ("model", "comparison", "visit", "unit", "direction", "assumes_r", "own_r", "title")
_COMPARED = ("trials", "participants", "scale", "estimate", "ci_low", "ci_high", "level", "conclusion")


def conclusion(fit: Fit, direction: str | None) -> str:
    """What the interval shows: "benefit", "harm" or "unclear"; with no direction, "lower" or "higher"."""
    return conclusion_from(fit.ci, direction if fit.estimand == "effect" else None)


def conclusion_from(ci: Interval, direction: str | None) -> str:
    side = "lower" if ci[1] < 0 else "higher" if ci[0] > 0 else None
    if side is None:
        return "unclear"
    return side if direction is None else "benefit" if side == direction else "harm"


def result(fit: Fit, direction: str | None, size: Size, i2_interval: bool = True) -> dict[str, Any]:
    """A fit under `RESULT_COLUMNS`."""
    i2, absent = fit.i2, (np.nan, np.nan)
    p = np.nan if fit.interval_rule == "posterior" else fit.p
    values = (
        size.trials, size.participants, fit.scale, fit.estimate, *fit.ci, fit.level, fit.se, p, fit.tau2,
        np.nan if i2 is None else i2, *((i2_interval and fit.i2_ci) or absent), *(fit.prediction or absent),
        conclusion(fit, direction),
    )  # fmt: skip
    return dict(zip(RESULT_COLUMNS, values, strict=True))


def _row(review: "Review", headline: Headline, i2_interval: bool = False) -> dict[str, Any]:
    analysis, recipe, size = headline.analysis, headline.recipe, headline.analysis.size
    row = {"analysis": headline.name, "model": recipe.model, **description(recipe, review.data)}
    compared = comparison(analysis.trials, analysis.primary.contributions.names)
    row["comparison"] = headline.comparison or f"{compared.treated_name} against {compared.control_name}"
    row["visit"] = compared.when or row["visit"]
    return row | {
        **result(analysis.primary, analysis.direction, size, i2_interval),
        "title": headline.title,
        "unit": analysis.unit,
        "direction": analysis.direction,
        "assumes_r": bool(size.assuming_r),
        "own_r": "r" in recipe.settings,
    }


def summary(review: "Review", verdicts: bool, i2_intervals: bool) -> pd.DataFrame:
    rows = [_row(review, one, i2_intervals) for one in review.headlines.values()]
    frame = pd.DataFrame(rows, columns=["analysis", "outcome", *RESULT_COLUMNS, *_ABOUT])
    if not verdicts:
        return frame
    tested = [one.analysis.sensitivity.overview for one in review.headlines.values()]
    return frame.assign(verdict=[one.short for one in tested], holds=[one.holds for one in tested])


def changes(earlier: "Review", later: "Review") -> pd.DataFrame:
    """analysis, title, status, added, removed, revised, and the result's columns as `..._before` and `..._after`.

    The status is "same", "changed", "new", "waiting" or "gone"; the next three name trials.
    """

    def by_place(review: "Review") -> dict[tuple[int, str], Headline]:
        return {(one.recipe.number, one.comparison): one for one in review.headlines.values()}

    def state(review: "Review", headline: Headline | None) -> tuple[dict[str, Any], tuple[str, ...]]:
        if headline is None:
            return {}, ()
        numbers = {key: value for key, value in _row(review, headline).items() if key in _COMPARED}
        fit = headline.analysis.primary
        return numbers, tuple(dict.fromkeys(fit.contributions.names))

    rows, old, new = [], by_place(earlier), by_place(later)
    for number in dict.fromkeys(recipe.number for recipe in (*later.asked, *earlier.asked)):
        name = later.name_of(number)
        shown = name or earlier.name_of(number)
        was, now = (_numbers(review, number) for review in (earlier, later))
        for place in [place for place in new | old if place[0] == number] or [(number, "")]:
            (before, had), (after, has) = state(earlier, old.get(place)), state(later, new.get(place))
            absent = "waiting" if name and name not in later.analyses else "gone"
            status = absent if not after else "new" if not before else "changed"
            rows.append(
                {
                    "analysis": shown,
                    "title": f"{shown}: {place[1]}" if place[1] else shown,
                    "status": "same" if after and _alike(before, after) else status,
                    "added": tuple(study for study in has if study not in had),
                    "removed": tuple(study for study in had if study not in has and after),
                    "revised": tuple(s for s in has if s in had and was.get(s) != now.get(s)),
                    **{f"{key}_before": before.get(key) for key in _COMPARED},
                    **{f"{key}_after": after.get(key) for key in _COMPARED},
                }
            )
    return pd.DataFrame(rows)


def _numbers(review: "Review", number: int) -> dict[str, set[tuple[Any, ...]]]:
    """What each trial of an analysis reports."""
    found: dict[str, set[tuple[Any, ...]]] = defaultdict(set)
    for trials in review.tables(name) if (name := review.name_of(number)) else ():
        frame = trials.reported.to_frame()
        for arm in frame[["study", "role", *frame.columns.intersection(NUMBER_FIELDS)]].to_dict("records"):
            found[arm["study"]] |= {(arm["role"], field, own) for field, own in arm.items() if pd.notna(own)}
    return found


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
    for name, headline in review.headlines.items():
        fit = headline.analysis.primary
        shown = np.exp([fit.estimate, *fit.ci]) if fit.is_ratio else [fit.estimate, *fit.ci]
        kind = "CrI" if fit.interval_rule == "posterior" else "CI"
        interval = f"{100 * fit.level:g}% {kind} {shown[1]:.4g} to {shown[2]:.4g}"
        lines.append(f"  {name}: {fit.scale} {shown[0]:.4g} ({interval}), {counted(fit.k, 'trial')}")
    lines += [f"  {name} waits: {error}".replace("\n", "\n  ") for name, error in review.waiting.items()]
    return "\n".join([*lines, *review.stranded])
