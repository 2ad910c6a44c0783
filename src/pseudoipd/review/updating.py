"""Carrying a review over to a newer sheet."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pseudoipd.completion.naming import trials_named
from pseudoipd.notes import Note
from pseudoipd.review.data import ReviewData
from pseudoipd.review.model import settings_for
from pseudoipd.review.recipe import Recipe, plain
from pseudoipd.trials.columnar import key_of
from pseudoipd.trials.measurements import Correction, Measurements
from pseudoipd.wording import listed

if TYPE_CHECKING:
    from pseudoipd.review.record import Review


def _lapsed(message: str, *place: Any) -> Note:
    return Note(message, *place, code="lapsed", severity="warning")


def carried(data: ReviewData, source: Any, name: str | None) -> tuple[ReviewData, list[Note]]:
    """A correction is dropped if the newer sheet has changed that value itself, or no longer has it."""
    from pseudoipd.reading import Sheet

    if data.sheet is None:
        edits = data.select({}).edits
        notes = [
            _lapsed("this edit is not carried over", one.study, one.arm, one.column, one.new) for one in edits
        ]
        return replace(data, source=Sheet.open(source, name=name)), notes
    sheet, said = data.sheet.carried_to(source, name)
    if not sheet.measurements.outcomes:  # the sheet waits for an answer, so nothing can be said to have gone
        return replace(data, source=sheet), list(said)
    kept, notes = [], list(said)
    for one in data.corrections:
        before, after = (_value(own.measurements, one) for own in (data.sheet, sheet))
        if after and after == before:
            kept.append(one)
        elif after != [one.value]:
            cause = "has another value there" if after else "has no such value"
            notes.append(
                _lapsed(f"not corrected, as the sheet now {cause}", one.study, one.arm, one.field, one.value)
            )
    return replace(data, source=sheet, corrections=tuple(kept)), notes


def recoded(review: "Review", data: ReviewData) -> tuple[Recipe, ...]:
    """Its analyses, for a newer sheet that may number its arms or outcomes otherwise."""
    from pseudoipd.reading.carrying import following_words

    if review.sheet is None or data.sheet is None:
        return review.asked
    choices = (following_words(one.choices, review.sheet.plan, data.sheet.plan) for one in review.asked)
    return tuple(
        one.model_copy(update={"choices": plain(own)}) for one, own in zip(review.asked, choices, strict=True)
    )


def _value(measurements: Measurements, correction: Correction) -> list[Any]:
    """What the correction would replace, in a list; empty if it finds no measurement."""
    return [old for _, _, old, _ in measurements.with_corrections([correction]).corrected[:1]]


def lapsed(earlier: "Review", later: "Review") -> Iterator[Note]:
    """What the review still names, and the newer sheet has not. It is kept, in case that was a slip."""
    old, new = earlier.data, later.data
    if trials := [study for study in old.studies if study not in new.studies]:
        yield _lapsed(f"No longer in the sheet: {listed(trials)}.")
    for name in later.recipes:
        settings = settings_for(later.recipes[name], later.methods, tables=[])
        if gone := [study for _, named in trials_named(settings) for study in named if study in trials]:
            yield _lapsed(f"{name}: what was set for {listed(gone)} no longer applies.")
    if rated := [one.study for one in new.ratings.entries if one.study in trials]:
        yield _lapsed(f"The risk of bias entered for {listed(rated)} no longer applies.")
    if outcomes := [
        outcome for outcome in old.outcomes if outcome and key_of(outcome) not in map(key_of, new.outcomes)
    ]:
        yield _lapsed(f"The sheet no longer has the outcome {listed(outcomes)}.")
    if columns := [
        column for column in columns_in_use(later) if column in set(old.columns) - set(new.columns)
    ]:
        yield _lapsed(f"The review uses {listed(columns)}, which the sheet no longer has.")


def columns_in_use(review: "Review") -> list[str]:
    """The sheet's describing columns that some part of the review names."""
    found = [*review.planned.subgroups, *review.characteristics]
    found += [bands.column for bands in review.groupings.bands.values()]
    found += [one.field for one in review.data.corrections]
    asked = [{**recipe.choices, **recipe.settings} for recipe in review.asked]
    for keywords in (*asked, review.methods, *review.planned.sensitivity.values()):
        for keyword in ("subgroup", "moderators", "where", "without", "curves", "treatment_column"):
            value = keywords.get(keyword, ())
            found += [value] if isinstance(value, str) else value
    for recipe in review.asked:
        found += [*recipe.figure.sheet_columns, *filter(None, [recipe.figure.order_column])]
    return list(dict.fromkeys(found))
