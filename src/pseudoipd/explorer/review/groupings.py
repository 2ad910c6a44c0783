"""The user's own groupings: for each kind, those that exist and a form for another."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pseudoipd.errors import DataError
from pseudoipd.explorer import typed
from pseudoipd.explorer.elements import (
    Element,
    button,
    callout,
    caption,
    field,
    grid,
    menu,
    row,
    section,
    tag,
    text_box,
    ticks,
    toggled,
)
from pseudoipd.explorer.session import Session
from pseudoipd.explorer.view import Card, View
from pseudoipd.review import Review
from pseudoipd.review.groupings import Groupings
from pseudoipd.trials.measurements import Measurements
from pseudoipd.wording import listed

Draft = Mapping[str, Any]


@dataclass(frozen=True)
class Part:
    """One control of a form: a list to tick, a menu if `is_single`, or with no `options` a box to type in."""

    title: str
    options: Callable[[Review], Sequence[str]] | None = None
    is_single: bool = False
    example: str = ""


@dataclass(frozen=True)
class Form:
    """`made` turns what is in the `parts` into a grouping, and `filled` does the reverse."""

    action: str
    example: str
    parts: Mapping[str, Part]
    made: Callable[[Draft], Any]
    filled: Callable[[Any], Draft]
    worded: Callable[[Any], str]


def _gathered(measurements: Measurements | None, part: str) -> list[str]:
    outcomes = measurements.outcomes.values() if measurements else ()
    return list(dict.fromkeys(name for outcome in outcomes for name in getattr(outcome, part)))


def _as_typed(review: Review) -> list[str]:
    return list(filter(None, review.data.corrected.outcomes)) if review.data.corrected else []


def _scales(review: Review) -> list[str]:
    return list(filter(None, dict.fromkeys([*review.outcomes, *_gathered(review.measurements, "scales")])))


def _arms(review: Review) -> list[str]:
    return _gathered(review.measurements, "arms")


def _numeric_columns(review: Review) -> list[str]:
    tables = [trials for name in review.recipes for trials in review.tables(name)]
    numeric = (name for one in tables for name in one.moderators if one.trial_values(name).dtype.kind in "fi")
    return list(dict.fromkeys(numeric))


def _time(text: str) -> float | str:
    """A bare number is in the sheet's own unit."""
    return text if any(map(str.isalpha, text)) else typed.number(text, "A window's end")


def _text(end: float | str) -> str:
    return end if isinstance(end, str) else typed.written(end)


def _of_members(
    action: str, example: str, part: Part, worded: Callable[[Iterable[str]], str] = listed
) -> Form:
    return Form(
        action,
        example,
        {"members": part},
        lambda draft: draft["members"],
        lambda own: {"members": own},
        worded,
    )


_EXPLANATIONS = {
    "spellings": "Treat several names in the sheet as one outcome.",
    "domains": "Pool different scales of one thing, such as pain. Each trial gives the first on your list that it has.",
    "windows": "Pool the visits that fall between two times, such as 0 and 12 weeks. Each window gets an analysis.",
    "treatments": "Give one name to arms that had the same treatment.",
    "comparisons": "Choose which arms are compared with which. Each comparison gets an analysis.",
    "bands": "Cut a column of numbers, such as age, into bands that can be subgroups.",
}
_FORMS = {
    "spellings": _of_members("Merge spellings", "Pain", Part("Names in the sheet", _as_typed)),
    "domains": _of_members(
        "Gather scales", "Strength", Part("Scales, in the order ticked", _scales), ", or else ".join
    ),
    "windows": Form(
        "Gather visits",
        "Short term",
        {"from": Part("From", example="0 weeks"), "to": Part("To", example="12 weeks")},
        lambda draft: (_time(draft["from"]), _time(draft["to"])),
        lambda ends: dict(zip(("from", "to"), map(_text, ends), strict=True)),
        lambda ends: " to ".join(map(_text, ends)),
    ),
    "treatments": _of_members(
        "Gather arms", "Exercise", Part("Arms", lambda review: _gathered(review.data.corrected, "arms"))
    ),
    "comparisons": Form(
        "Add a comparison",
        "Exercise against waiting",
        {"treatment": Part("Treated arms", _arms), "control": Part("Control arms", _arms)},
        dict,
        vars,
        lambda sets: f"{listed(sets.treatment)} against {listed(sets.control)}",
    ),
    "bands": Form(
        "Cut a column",
        "Age group",
        {
            "column": Part("Column", _numeric_columns, is_single=True),
            "cuts": Part("Cut at", example="40; 60"),
        },
        lambda draft: {"column": draft["column"], "cuts": typed.numbers(draft["cuts"], "Cut at")},
        lambda bands: {"column": bands.column, "cuts": typed.written(bands.cuts, "; ")},
        lambda bands: f"{bands.column}: {'; '.join(bands.labels)}",
    ),
}


def _changed(kind: str, groupings: Mapping[str, Any], session: Session) -> Session:
    return session.with_review(session.open_review.with_groupings(**{kind: groupings}))


def _saved(kind: str, session: Session) -> Session:
    draft, form = session.draft(kind, {}), _FORMS[kind]
    titles = {"name": "Name"} | {key: part.title for key, part in form.parts.items()}
    if missing := [f"“{title}”" for key, title in titles.items() if not draft.get(key)]:
        raise DataError(f"Fill in {listed(missing)} first.")
    name, earlier = draft["name"], draft.get("replaces")
    if name != earlier and name in getattr(session.open_review.groupings, kind):
        raise DataError(f"There is already one called {name}. Choose another name.")
    made = form.made({key: draft[key] for key in form.parts})
    return _changed(kind, {earlier or name: None, name: made}, session).with_draft(kind, None)


def _fill(kind: str, key: str, session: Session, value: Any) -> Session:
    return session.with_draft(kind, {**session.draft(kind, {}), key: value})


def _tick(kind: str, key: str, session: Session, change: tuple[str, bool]) -> Session:
    return _fill(kind, key, session, toggled(session.draft(kind, {}).get(key, ()), change))


def _form(kind: str, draft: Draft, review: Review) -> Element:
    form = _FORMS[kind]
    fields = []
    for key, part in {"name": Part("Name", example=form.example), **form.parts}.items():
        label, value = f"{form.action}: {part.title}", draft.get(key)
        if part.options is None:
            body = text_box(
                label, value, partial(_fill, kind, key), placeholder=part.example, autofocus=key == "name"
            )
        elif part.is_single:
            body = menu(label, part.options(review), value, partial(_fill, kind, key), blank="Choose…")
        else:
            body = ticks(label, part.options(review), value or (), partial(_tick, kind, key))
        order = form.worded(value) if key == "members" and value else ""
        fields.append(field(part.title, body, order))
    save = button(f"{form.action}: save", partial(_saved, kind), "Save", "primary")
    cancel = button(f"{form.action}: cancel", lambda session: session.with_draft(kind, None), "Cancel")
    return tag("div.form", tag("div.fields", fields), row(save, cancel))


def _card(kind: str, view: View) -> Element | None:
    review, form, about = view.review, _FORMS[kind], Groupings.model_fields[kind]
    if review.measurements is None and kind != "bands":
        return None

    def line(name: str, own: Any) -> list[Any]:
        draft = {"name": name, "replaces": name, **form.filled(own)}
        change = button(f"Change {name}", lambda session: session.with_draft(kind, draft), "Change", "quiet")
        remove = button(f"Remove {name}", partial(_changed, kind, {name: None}), "Remove", "quiet")
        return [tag("b", name), form.worded(own), tag("div.nowrap", change, remove)]

    existing, draft = getattr(review.groupings, kind), view.session.draft(kind)
    begin = button(form.action, lambda session: session.with_draft(kind, {}))
    return section(
        about.title or kind,
        caption(_EXPLANATIONS[kind]),
        bool(existing) and grid(["Name", "Gathers", ""], (line(*one) for one in existing.items()), "compact"),
        row(begin) if draft is None else _form(kind, draft, review),
    )


def _introduction(_: View) -> Element:
    return callout(
        "Say what belongs together, and the overview's analyses follow. The sheet itself is not changed."
    )


CARDS: Mapping[str, Card] = {"introduction": _introduction} | {kind: partial(_card, kind) for kind in _FORMS}
