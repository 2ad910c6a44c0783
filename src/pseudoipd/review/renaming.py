"""What was said of a trial follows its rows, when the same sheet is read with another name for it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from pseudoipd.completion.naming import NAMING_TRIALS
from pseudoipd.review.planned import Planned
from pseudoipd.review.recipe import plain

if TYPE_CHECKING:
    from pseudoipd.reading import Sheet
    from pseudoipd.review.record import Review

AnyReview = TypeVar("AnyReview", bound="Review")
Rows = frozenset[tuple[int, int]]  # each a grid and one of its rows
_NONE: Rows = frozenset()
# Keywords that may be a dictionary by trial, or a list that ends in one.
_BY_TRIAL = ("time", "control", "arms", "direction")


def rows_by_trial(sheet: "Sheet") -> dict[str, Rows]:
    measurements, grids = sheet.measurements, [table.grid for table in sheet.plan.tables]
    found: dict[str, set[tuple[int, int]]] = {}
    places = measurements.lines[measurements.records["line"]].tolist()
    for study, (table, row) in zip(measurements.records["study"], places, strict=True):
        found.setdefault(study, set()).add((grids[table], row))
    return {study: frozenset(rows) for study, rows in found.items()}


def following(review: AnyReview, sheet: "Sheet") -> AnyReview:
    """The review of that sheet. Work on a trial that is split or joined waits, until its rows are one trial again."""
    named, earlier = set(trials_worked_on(review)), review.sheet
    if not named or earlier is None or earlier.grids != sheet.grids:
        return replace(review, data=replace(review.data, source=sheet), first_rows={})
    before, after = rows_by_trial(earlier), rows_by_trial(sheet)
    first = {study: rows for study, rows in {**before, **review.first_rows}.items() if study in named}
    trial_of = {rows: study for study, rows in after.items()}
    was = [pair for own in (first, before) for pair in own.items() if pair[0] in named]
    # A name that is still there may have passed to other rows.
    new = {
        study: trial_of[rows]
        for study, rows in was
        if rows in trial_of and not rows & after.get(study, _NONE)
    }
    new = {study: name for study, name in new.items() if name not in named or name in new}
    first = {study: rows for study, rows in first.items() if study not in new}
    return replace(_renamed(review, sheet, new), first_rows=first)


def _keyword_sets(review: "Review") -> Iterator[Mapping[str, Any]]:
    yield from (own for recipe in review.asked for own in (recipe.choices, recipe.settings))
    yield from (review.methods, *review.planned.sensitivity.values())
    yield from [review.sheet.plan.answers] if review.sheet else []


def trials_worked_on(review: "Review") -> Iterator[str]:
    """The trials that some of the user's work is about."""
    yield from (one.study for one in review.data.corrections)
    yield from (one.study for one in review.data.ratings.entries)
    for keyword, said in (pair for keywords in _keyword_sets(review) for pair in keywords.items()):
        for part in said if isinstance(said, list | tuple) else [said]:
            if isinstance(part, Mapping) and keyword in (*NAMING_TRIALS, *_BY_TRIAL):
                yield from part
            elif isinstance(part, str) and keyword in NAMING_TRIALS:
                yield part


def _in_keywords(keywords: Mapping[str, Any], new: Mapping[str, str]) -> dict[str, Any]:
    def renamed(said: Any, lists_trials: bool) -> Any:
        if isinstance(said, Mapping):
            return {new.get(study, study): own for study, own in said.items()}
        if isinstance(said, list | tuple):
            return [renamed(part, lists_trials) for part in said]
        return new.get(said, said) if lists_trials else said

    naming = keywords.keys() & {*NAMING_TRIALS, *_BY_TRIAL}
    return {**keywords, **{key: renamed(keywords[key], key in NAMING_TRIALS) for key in naming}}


def _renamed(review: AnyReview, sheet: "Sheet", new: Mapping[str, str]) -> AnyReview:
    data = review.data
    if not new:
        return replace(review, data=replace(data, source=sheet))
    answers = _in_keywords(sheet.plan.answers, new)
    entries = [one._replace(study=new.get(one.study, one.study)) for one in data.ratings.entries]
    data = replace(
        data,
        source=sheet.with_answers(**{key: answers[key] for key in _BY_TRIAL if key in answers}),
        corrections=tuple(replace(one, study=new.get(one.study, one.study)) for one in data.corrections),
        ratings=data.ratings.replace(entries=entries),
    )
    asked = tuple(
        one.model_copy(
            update={own: plain(_in_keywords(getattr(one, own), new)) for own in ("choices", "settings")}
        )
        for one in review.asked
    )
    sensitivity = {label: _in_keywords(own, new) for label, own in review.planned.sensitivity.items()}
    planned = Planned(subgroups=review.planned.subgroups, sensitivity=sensitivity)
    return replace(
        review, data=data, asked=asked, methods=plain(_in_keywords(review.methods, new)), planned=planned
    )
