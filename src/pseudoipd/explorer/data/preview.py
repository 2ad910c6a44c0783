"""Under the sheet: the trials as they are now read, and whatever still holds up their result."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from pseudoipd.completion.fields import NUMBER_FIELDS
from pseudoipd.display.presenter import presenter
from pseudoipd.errors import DataError
from pseudoipd.explorer.data import words
from pseudoipd.explorer.data.chips import Chip, chips
from pseudoipd.explorer.data.marks import marks_of
from pseudoipd.explorer.data.state import Mapper, letters
from pseudoipd.explorer.elements import Child, Element, button, caption, grid, joined, menu, row, tag, toggled
from pseudoipd.explorer.questions import asking
from pseudoipd.explorer.session import Session
from pseudoipd.explorer.view import View
from pseudoipd.notes import Note
from pseudoipd.review import Review
from pseudoipd.trials.columnar import several
from pseudoipd.trials.measurements import Outcome
from pseudoipd.trials.selection.comparison import GROUP
from pseudoipd.wording import counted

_PREVIEWED = "previewed analysis"
_PERSONS_FIELDS = ("value_baseline", "value_followup", "value_change", "event")
_MOST_ARMS = 40
_MOST_CHIPS = 8


def preview(view: View) -> Element:
    mapper = Mapper(view.session)
    review, name = mapper.review, _previewed(mapper)
    found = review.question or (review.attempt(name) if name else _nothing(review))
    tables = review.tables(name) if name and not review.question else []
    outcome = _outcome(review, name)
    frame = tables[0].reported.to_frame() if tables else _as_measured(review, outcome)
    return joined(
        row(
            tag("h4", "What this gives"),
            len(review.recipes) > 1 and menu("Preview", review.recipes, name, _previewing),
            bool(name and outcome and tables) and _controls(name or "", outcome, frame),
        ),
        _held_up(found, name, mapper)
        if isinstance(found, DataError)
        else found and tag("p", presenter(found).headline(found), role="status"),
        frame is not None and _trials(frame),
    )


def _nothing(review: Review) -> DataError | None:
    """Why a sheet gives no analysis."""
    try:
        review.trials()
    except DataError as error:
        return error
    return None


def _previewing(session: Session, name: str) -> Session:
    return Mapper(session).picking("", ()).with_draft(_PREVIEWED, name)


def _previewed(mapper: Mapper) -> str | None:
    """That of the picked columns, or else the one chosen, or else the first."""
    recipes = mapper.review.recipes
    picked = {column.meaning.outcome for column in mapper.picked_columns} - {""}
    own = [
        name
        for name, recipe in recipes.items()
        if picked.intersection(several(recipe.choices.get("outcome")))
    ]
    chosen = mapper.session.draft(_PREVIEWED)
    return chosen if chosen in (own or recipes) else next(iter(own or recipes), None)


def _outcome(review: Review, name: str | None) -> Outcome | None:
    outcomes = review.measurements.outcomes if review.measurements else {}
    wanted = review.groupings.outcomes_in(review.recipe(name).choices.get("outcome")) if name else []
    return next((outcomes[one] for one in (*wanted, *outcomes) if one in outcomes), None)


def _as_measured(review: Review, outcome: Outcome | None) -> pd.DataFrame | None:
    """The numbers as they stand, while they do not yet make trials."""
    if outcome is None or (measurements := review.measurements) is None:
        return None
    records = measurements.records.take(measurements.positions[outcome.name])
    return pd.DataFrame(
        {name: records[name] for name in ("study", "arm", "role", "time")} | dict(records.numbers)
    )


def _held_up(error: DataError, name: str | None, mapper: Mapper) -> Element:
    if impossible := sum(mark.kind == "error" for mark in marks_of(mapper.review).values()) * (
        not error.choices
    ):
        return tag("p.error", f"{counted(impossible, 'cell')} in red cannot be right. Click to correct.")
    is_unread = not (error.choices or (name and mapper.review.tables(name)))
    is_about_sheet = mapper.review.question or error.choices.keys() == {"control"} or is_unread
    # Advice with no answer in it says only to do what this page is for.
    answers = [remedy for remedy in error.note.remedies if remedy.value is not None]
    asked = DataError(error.note.changed(remedies=answers), error.problems)
    names = [name] if name and not is_about_sheet else []
    return asking(asked, names, mapper.session, _pointer(error.note, mapper))


def _pointer(question: Note, mapper: Mapper) -> Child:
    """A link to the columns that a question is about."""
    index, positions = (
        question.facts.get("table", 0),
        [at for at in question.facts.get("positions", ()) if at >= 0],
    )

    def shown(session: Session) -> Session:
        return Mapper(Mapper(session).showing_table(index)).picking("columns", positions, reveal=True)

    text = f"About column{'s' * (len(positions) > 1)} {letters(positions)}"
    return bool(positions) and button("Show the columns", shown, text, "link")


def _with_control(name: str, arms: Sequence[str], control: Sequence[str], session: Session) -> Session:
    """Which of these arms are controls, for the whole sheet. Analyses that were told the same as this one follow."""
    mapper = Mapper(session)
    review, own = mapper.review, mapper.review.recipe(name).choices.get("control")
    for recipe in mapper.review.asked:
        if own is not None and recipe.choices.get("control") == own:
            review = review.with_changes(review.name_of(recipe.number) or "", control=None)
    known = several(own or mapper.sheet.plan.answers.get("control")) or [
        arm for outcome in mapper.sheet.measurements.outcomes.values() for arm in outcome.controls
    ]
    controls = dict.fromkeys([*control, *(arm for arm in known if arm not in arms)])
    return session.with_review(review.with_sheet(mapper.sheet.with_control(list(controls) or None)))


def _controls(name: str, outcome: Outcome | None, frame: pd.DataFrame | None) -> Child:
    """Of two arms, a click picks the one. Of more, it adds or removes, since trials may differ in their control."""
    if outcome is None or frame is None:
        return None
    used = set(frame.loc[frame["role"] == "control", GROUP if GROUP in frame else "arm"])
    now = [arm for arm in outcome.arms if arm in used]

    def chosen(session: Session, arm: str) -> Session:
        return _with_control(
            name,
            outcome.arms,
            (arm,) if len(outcome.arms) == 2 else toggled(now, (arm, arm not in now)),
            session,
        )

    shown = outcome.arms if len(outcome.arms) <= _MOST_CHIPS else now[:_MOST_CHIPS]
    rest = [arm for arm in outcome.arms if arm not in shown]
    return chips(
        "The control is",
        (Chip(words.ROLES.get(arm, arm), partial(chosen, arm=arm), arm in now) for arm in shown),
        bool(rest)
        and menu("Another control", rest, None, chosen, lambda arm: arm + " ✓" * (arm in now), "Another…"),
    )


def _trials(frame: pd.DataFrame) -> Element:
    shown = frame.head(_MOST_ARMS)
    fields = [
        name for name in (*NUMBER_FIELDS, *_PERSONS_FIELDS) if name in frame and frame[name].notna().any()
    ]
    has_times = "time" in frame and frame["time"].fillna("").nunique() > 1

    def line(arm: Mapping[Any, Any], is_first: bool) -> list[Child]:
        return [
            arm["study"] if is_first else "",
            words.arm_with_role(arm["arm"], arm["role"]),
            *([words.value(arm["time"])] if has_times else []),
            *(words.value(arm[name], exact=False) for name in fields),
        ]

    headings = ["Trial", "Arm", *["Visit"] * has_times, *map(words.field, fields)]
    lines = map(line, shown.to_dict("records"), shown["study"] != shown["study"].shift())
    return joined(
        grid(headings, lines, "compact.preview"),
        len(frame) > len(shown) and caption(f"And {counted(len(frame) - len(shown), 'more arm')}."),
    )
