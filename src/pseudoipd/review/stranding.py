"""Work that a review keeps, but for which its sheet, as now read, has no place."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pseudoipd.review.data import trials_with
from pseudoipd.review.renaming import rows_by_trial, trials_worked_on
from pseudoipd.trials.columnar import several
from pseudoipd.wording import listed

if TYPE_CHECKING:
    from pseudoipd.review.record import Review


def stranded(review: "Review") -> Iterator[str]:
    """Trials that have left the sheet are not named: nothing else depends on them."""
    data = review.data
    if not (data.sheet and data.corrected and data.corrected.outcomes):
        return
    absent = set(trials_worked_on(review)) - {*data.studies}
    waiting = {study: rows for study, rows in review.first_rows.items() if study in absent}
    used = frozenset().union(*rows_by_trial(data.sheet).values()) if waiting else frozenset()
    if regrouped := [study for study, rows in waiting.items() if rows & used]:
        yield f"What you entered or set for {listed(regrouped)} does not apply: those rows are now other trials."
    if lapsed := [f"{one.study} ({one.arm})" for one in data.corrected.lapsed if one.study not in absent]:
        yield f"Your corrections of {listed(lapsed)} do not apply: the arm, outcome or visit is now read otherwise."
    known = {"", *data.outcomes, *data.corrected.outcomes}
    if rated := [one.outcome for one in data.ratings.entries if one.outcome not in known]:
        yield f"The risk of bias entered for {listed(rated)} does not apply: the sheet has no such outcome."
    for name in review.recipes:
        yield from (f"{name}: {words}" for words in _of_analysis(review, name))


def _of_analysis(review: "Review", name: str) -> Iterator[str]:
    recipe = review.recipe(name)
    for column, values in recipe.choices.get("without", {}).items():
        tables = review.tables(name)
        idle = [own for own in several(values) if not any(trials_with(one, {column: own}) for one in tables)]
        if idle and tables:
            yield f"no trial has {listed(idle, last='or')} under {column}, so that excludes none."
    analysis = review.analyses.get(name) if recipe.certainties else None
    if gone := [own for own in recipe.certainties if analysis and own not in analysis.parts]:
        yield f"the certainty of {listed(gone)} does not apply, as there is now no such comparison."
