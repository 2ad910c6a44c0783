"""An error that the user can settle, as a question with its answers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeGuard

from pseudoipd.errors import DataError
from pseudoipd.explorer.advice import as_controls, problem, title, words
from pseudoipd.explorer.elements import Child, Element, button, caption, field, menu, number_box, row, tag
from pseudoipd.explorer.session import DATA, SHEET, Session
from pseudoipd.notes import Remedy
from pseudoipd.review import Review
from pseudoipd.review.model import model_named
from pseudoipd.review.recipe import CHOICES
from pseudoipd.settings import LABELS

_MOST_BUTTONS = 8
_MOST_PROBLEMS = 5
# An answer about the sheet's arms or rows holds for every outcome that asks the same.
_ASKED_ONCE = {"control", "arms", "where"}


def is_question(error: Exception) -> TypeGuard[DataError]:
    return isinstance(error, DataError) and bool(error.choices)


def asked_together(waiting: Mapping[str, DataError]) -> list[tuple[DataError, list[str]]]:
    """Each question, with the analyses that it holds up."""
    groups: dict[object, list[str]] = {}
    for name, error in waiting.items():
        is_shared = is_question(error) and error.choices.keys() <= _ASKED_ONCE
        key = (error.note.code, repr(error.note.remedies)) if is_shared else name
        groups.setdefault(key, []).append(name)
    return [(waiting[names[0]], names) for names in groups.values()]


def asking(error: DataError, names: Sequence[str], session: Session, heading: Child = None) -> Element:
    """`names` are the analyses that an answer changes: none for a question about the whole sheet."""
    about = names[0] if names else "The sheet"
    answers = [remedy for remedy in error.note.remedies if remedy.value is not None]
    advice = [remedy for remedy in error.note.remedies if remedy.value is None]
    act = partial(_answered, names)
    offered: Child
    if len(answers) > _MOST_BUTTONS:
        offered = menu(f"{about}: answer", answers, None, act, _worded, blank="Choose…")
    else:
        offered = (
            button(f"{about}: {text}", partial(act, remedy=one), text)
            for text, one in _by_words(answers).items()
        )
    scales = error.note.facts.get("scales") if "direction" in error.choices else None
    unsized = error.note.facts["studies"] if error.note.code == "cluster_size" else ()
    return tag(
        "div.asking",
        heading,
        tag("p", str(error.note)),
        bool(error.problems)
        and tag("ul", (tag("li", problem(one)) for one in error.problems[:_MOST_PROBLEMS])),
        len(error.problems) > _MOST_PROBLEMS and caption(f"And {len(error.problems) - _MOST_PROBLEMS} more."),
        bool(answers) and row(offered),
        bool(scales) and _directions(about, scales or (), session),
        bool(unsized) and _cluster_sizes(about, unsized),
        bool(advice) and not unsized and caption(as_controls(advice)),
        not answers and bool(names) and not session.is_inside and row(_look(about, session)),
    )


def _look(name: str, session: Session) -> Element:
    assert session.review is not None
    if session.review.tables(name) or session.review.sheet is None:
        return button(f"{name}: see its data", lambda session: session.inside(name, DATA), "See its data")
    return button(f"{name}: see the sheet", lambda session: session.at(SHEET), "See the sheet")


def _worded(remedy: Remedy) -> str:
    value = words(remedy.keyword, remedy.value)
    if remedy.keyword not in (*CHOICES, *LABELS) and not remedy.purpose:
        return f"{title(remedy.keyword)}: {value}"
    if remedy.purpose[:1].isupper():  # it is the whole answer, and finishes no sentence
        return remedy.purpose
    return f"{value}, {remedy.purpose}" if remedy.purpose else value


def _by_words(remedies: Sequence[Remedy]) -> dict[str, Remedy]:
    return {_worded(remedy): remedy for remedy in remedies}


def _answered(names: Sequence[str], session: Session, remedy: Remedy) -> Session:
    review, keyword = session.review, remedy.keyword
    assert review is not None
    known = model_named(review.recipe(names[0]).model).settings.model_fields if names else {}
    # "study" is a setting too, but no error asks for that one.
    if not names or keyword == "study" or keyword not in (*CHOICES, *known):
        assert review.sheet is not None
        return session.with_review(review.with_sheet(review.sheet.answer(remedy)))
    for number in [review.recipe(name).number for name in names]:
        review = _with_answer(review, review.name_of(number) or "", remedy)
    return session.with_review(review)


def _with_answer(review: Review, name: str, remedy: Remedy) -> Review:
    recipe, value = review.recipe(name), remedy.value
    earlier = {**recipe.choices, **recipe.settings}.get(remedy.keyword)
    if isinstance(value, Mapping) and isinstance(earlier, Mapping):
        value = {**earlier, **value}
    return review.with_changes(name, **{remedy.keyword: value})


def direction_menus(name: str, chosen: Mapping[str, str | None], act: Callable[..., Session]) -> Element:
    """The act takes the scale, the session and the direction."""
    worded = partial(words, "direction")
    return tag(
        "div.fields",
        (
            field(
                scale,
                menu(
                    f"{name}: direction of {scale}",
                    LABELS["direction"],
                    way,
                    partial(act, scale),
                    worded,
                    "Choose…",
                ),
            )
            for scale, way in chosen.items()
        ),
    )


def _directions(name: str, scales: Sequence[str], session: Session) -> Element:
    """The answer is given once every scale has its direction."""
    key = f"directions of {name}"

    def choose(scale: str, session: Session, way: str | None) -> Session:
        chosen = {**session.draft(key, {}), scale: way}
        if not all(map(chosen.get, scales)):
            return session.with_draft(key, chosen)
        return _answered([name], session.with_draft(key, None), Remedy("direction", chosen))

    return direction_menus(name, {scale: session.draft(key, {}).get(scale) for scale in scales}, choose)


def _cluster_sizes(name: str, studies: Sequence[str]) -> Element:
    def enter(study: str, session: Session, size: float | None) -> Session:
        return _answered([name], session, Remedy("cluster_size", {study: size})) if size else session

    boxes = (
        field(
            study,
            number_box(f"{name}: cluster size in {study}", None, partial(enter, study)),
            "People in a cluster",
        )
        for study in studies
    )
    return tag("div.fields", boxes)
