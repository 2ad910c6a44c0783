"""Subgroup and sensitivity analyses that are set once, and run for every outcome."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import field_validator

from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.review.bias import COLUMN
from pseudoipd.review.headlines import Headline
from pseudoipd.review.overview import RESULT_COLUMNS, conclusion_from, result
from pseudoipd.review.recipe import Recipe, plain
from pseudoipd.settings import Options
from pseudoipd.settings.options import FrozenDict
from pseudoipd.trials.columnar import several

if TYPE_CHECKING:
    from pseudoipd.review.record import Review

MAIN = "Main analysis"
# Sensitivity analyses that protocols often name, for a front end to offer.
READY: Mapping[str, Mapping[str, Any]] = {
    "Without high risk of bias": {"without": {COLUMN: ["High"]}},
    "Common effect": {"tau2_method": "FE", "test": "z"},
    "r = 0.3": {"r": 0.3},
    "r = 0.9": {"r": 0.9},
    "Change scores": {"effect": "change"},
    "Follow-up values only": {"effect": "followup"},
}


class Planned(Options):
    """`sensitivity` gives, by label, the changes to make to each analysis."""

    subgroups: tuple[str, ...] = ()
    sensitivity: dict[str, dict[str, Any]] = FrozenDict()

    _listed = field_validator("subgroups", mode="before")(several)
    _plain = field_validator("sensitivity")(plain)


def subgroup_table(review: "Review") -> pd.DataFrame:
    """`q`, `df` and `p_difference` test a column's subgroups. One that cannot be used has a row with only a `note`."""
    rows = [
        {"analysis": name, "column": column, **row}
        for name in review.analyses
        for column in review.planned.subgroups
        for row in _subgroups(review, name, column)
    ]
    columns = ["analysis", "column", "subgroup", *RESULT_COLUMNS, "q", "df", "p_difference", "note"]
    return _frame(rows, columns)


def _subgroups(review: "Review", name: str, column: str) -> Iterator[dict[str, Any]]:
    own = review.analyses[name]
    if own.model == "multilevel":
        # Empty values, since None would let the shared methods' moderators through.
        yield from _as_moderator(
            review.attempt(name, subgroup=column, moderators=(), curves={}, knots={}), column
        )
        return
    if own.model != "pairwise":
        yield {"note": Note("This kind of analysis has no subgroups.", code="no_subgroups")}
        return
    analysis = review.by_subgroup(name, column)
    if isinstance(analysis, DataError) or analysis.subgroups is None:
        yield {"note": analysis.note if isinstance(analysis, DataError) else analysis.refusals["subgroup"]}
        return
    groups = analysis.subgroups
    order = bands.labels if (bands := review.groupings.bands.get(column)) else []
    if column == COLUMN:
        order = list(review.bias(name).tool.words.values())
    for label in dict.fromkeys([*(label for label in order if label in groups.fits), *groups.fits]):
        fit = groups.fits[label]
        size = analysis.size_of(fit.contributions.names)
        test = {"q": groups.q, "df": groups.df, "p_difference": groups.p}
        yield {"subgroup": label, **result(fit, analysis.direction, size), **test}


def _as_moderator(analysis: Any, column: str) -> Iterator[dict[str, Any]]:
    """In a multilevel model, groups share their variances. Only two groups have a test."""
    fit = analysis.regression
    if fit is None or fit.model.bases[0].shape != "categories":
        numeric = Note(
            "A multilevel model needs a numeric column to be cut into bands.", code="numeric_subgroup"
        )
        yield {"note": analysis.refusals.get("moderators", numeric)}
        return
    groups = fit.curve(column)
    test = {"df": 1, "p_difference": fit.coefficients.p[1]} if len(groups) == 2 else {}
    for group in groups.itertuples():
        size = analysis.size_of(analysis.pairs.trial[fit.model.values[column] == group.x])
        yield {
            "subgroup": group.x,
            "trials": size.trials,
            "participants": size.participants,
            "scale": fit.scale,
            "level": fit.level,
            **{name: getattr(group, name) for name in ("estimate", "ci_low", "ci_high", "se", "p")},
            "conclusion": conclusion_from((group.ci_low, group.ci_high), analysis.direction),
            **test,
        }


def sensitivity_table(review: "Review") -> pd.DataFrame:
    """`differs` says that the conclusion is not the main analysis's, and `same` that the change changed nothing."""
    rows = []
    for title, headline in review.headlines.items() if review.planned.sensitivity else ():
        main, place = _variant(review, headline, {}), {"analysis": headline.name, "title": title}
        rows.append({**place, "variant": MAIN, **main, "differs": False, "same": False})
        for label, keywords in review.planned.sensitivity.items():
            found = _variant(review, headline, _added_to(headline.recipe, keywords))
            differs = found.get("conclusion", main["conclusion"]) != main["conclusion"]
            same = all(found.get(key) == main[key] for key in ("estimate", "ci_low", "ci_high"))
            rows.append({**place, "variant": label, **found, "differs": differs, "same": same})
    return _frame(rows, ["analysis", "variant", *RESULT_COLUMNS, "differs", "same", "note", "title"])


def _added_to(recipe: Recipe, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """A variant that leaves trials out does not bring back those that the analysis has left out."""
    changes = dict(keywords)
    if "effect" in changes:  # it is for every trial
        changes.setdefault("routes", {})
    if "exclude" in changes:
        changes["exclude"] = [*several(recipe.settings.get("exclude")), *several(changes["exclude"])]
    for keyword in {"without", "where"} & changes.keys():
        changes[keyword] = {**recipe.choices.get(keyword, {}), **changes[keyword]}
    for column, values in recipe.choices.get("without", {}).items() if "without" in changes else ():
        changes["without"][column] = [*several(values), *several(changes["without"][column])]
    return changes


def _variant(review: "Review", headline: Headline, changes: Mapping[str, Any]) -> dict[str, Any]:
    whole = review.attempt(headline.name, **changes)
    if isinstance(whole, DataError):
        return {"note": whole.note}
    if (analysis := whole.parts.get(headline.comparison)) is None:
        return {"note": Note("That leaves no such comparison.", code="no_such_comparison")}
    return result(analysis.primary, analysis.direction, analysis.size)


def _frame(rows: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    notes = pd.Series([row.get("note") for row in rows], dtype=object)  # pandas would make them bare text
    return pd.DataFrame(rows, columns=columns).assign(note=notes)
