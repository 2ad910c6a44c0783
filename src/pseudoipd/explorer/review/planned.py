"""Subgroup and sensitivity analyses that are set once, and run for every outcome."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pseudoipd.errors import DataError
from pseudoipd.explorer.advice import title, words
from pseudoipd.explorer.controls.setting import from_text, literals
from pseudoipd.explorer.elements import (
    Element,
    button,
    caption,
    field,
    fold,
    menu,
    row,
    section,
    tag,
    text_box,
    tick,
    ticks,
    toggled,
)
from pseudoipd.explorer.session import Session
from pseudoipd.explorer.view import View
from pseudoipd.review import Review
from pseudoipd.review.planned import READY
from pseudoipd.settings import Settings

_DRAFT = "variant"
_VARIED = (
    "exclude", "without", "r", "sd_ratio", "icc", "effect", "measure", "tau2_method", "test", "variance", "study",
    "quantile_method", "binary_model", "preset",
)  # fmt: skip
_LEAVING_OUT = {"exclude": "Leave out some trials", "without": "Leave out a kind of trial"}


def toggle_subgroup(session: Session, change: tuple[str, bool]) -> Session:
    review = session.open_review
    return session.with_review(review.with_planned(subgroups=toggled(review.planned.subgroups, change)))


def set_variant(label: str, keywords: Mapping[str, Any], session: Session, on: bool = True) -> Session:
    review = session.open_review
    others = {name: own for name, own in review.planned.sensitivity.items() if name != label}
    return session.with_review(review.with_planned(sensitivity=others | ({label: keywords} if on else {})))


def subgroups(view: View) -> Element:
    columns, planned = view.review.data.columns, view.review.planned.subgroups
    if not (columns or planned):
        return section(
            "Subgroup analyses to run",
            caption("These need a column that describes the trials, such as the setting."),
        )
    return section(
        "Subgroup analyses to run",
        caption(
            "Tick the columns that your protocol names. To choose where a number is cut, make bands under Groupings."
        ),
        ticks("Subgroups", columns, planned, toggle_subgroup),
    )


def sensitivity(view: View) -> Element:
    planned = view.review.planned.sensitivity
    boxes = (
        tag(
            "div",
            tick(label, label in planned, partial(set_variant, label, keywords)),
            title=_described(keywords),
        )
        for label, keywords in {**READY, **planned}.items()
    )
    return section(
        "Sensitivity analyses to run",
        caption("Each is run for every outcome, and set beside its main analysis."),
        tag("div.ticks", boxes),
        fold("Add your own", _form(view.review, view.session.draft(_DRAFT, {}))),
    )


def _described(keywords: Mapping[str, Any]) -> str:
    return "; ".join(f"{title(name)}: {words(name, value)}" for name, value in keywords.items())


def _fill(key: str, session: Session, value: Any) -> Session:
    # What comes later in the form depends on what comes before it.
    kept = {"keyword": ["label"], "column": ["label", "keyword"]}.get(key)
    draft = {name: one for name, one in session.draft(_DRAFT, {}).items() if kept is None or name in kept}
    return session.with_draft(_DRAFT, {**draft, key: value})


def _tick(session: Session, change: tuple[str, bool]) -> Session:
    return _fill("value", session, toggled(session.draft(_DRAFT, {}).get("value") or (), change))


def _form(review: Review, draft: Mapping[str, Any]) -> list[Element]:
    keyword, value, column = draft.get("keyword") or "exclude", draft.get("value"), draft.get("column")
    what = menu(
        "What to change",
        _VARIED,
        keyword,
        partial(_fill, "keyword"),
        lambda one: _LEAVING_OUT.get(one) or title(one),
    )
    fields = [field("What to change", what)]
    if keyword == "exclude":
        fields.append(field("Trials", ticks("Trials", review.data.studies, value or (), _tick)))
    elif keyword == "without":
        fields.append(
            field(
                "Column",
                menu("Column", review.data.columns, column, partial(_fill, "column"), blank="Choose…"),
            )
        )
        tables = [one for name in review.recipes for one in review.tables(name) if column in one.moderators]
        values = dict.fromkeys(
            words("", own) for one in tables for own in one.trial_values(column or "").dropna()
        )
        fields += [field("Values", ticks("Values", values, value or (), _tick))] if values else []
    elif offered := literals(Settings.model_fields[keyword]):
        fields.append(
            field(
                "To", menu("To", offered, value, partial(_fill, "value"), partial(words, keyword), "Choose…")
            )
        )
    else:
        fields.append(field("To", text_box("To", value, partial(_fill, "value"))))
    fields.append(
        field("Name", text_box("Name", draft.get("label"), partial(_fill, "label"), placeholder="Optional"))
    )
    return [tag("div.fields", fields), row(button("Add the sensitivity analysis", _added, "Add"))]


def _added(session: Session) -> Session:
    draft = session.draft(_DRAFT, {})
    keyword, value = draft.get("keyword") or "exclude", draft.get("value")
    if not value:
        raise DataError("Say what the sensitivity analysis changes first.")
    if keyword == "without":
        value = {draft["column"]: value}
    elif keyword != "exclude" and not literals(about := Settings.model_fields[keyword]):
        value = from_text(about, value)
    label = draft.get("label") or (
        f"Without {words(keyword, value)}" if keyword in _LEAVING_OUT else _described({keyword: value})
    )
    if label in session.open_review.planned.sensitivity:
        raise DataError(f"There is already one called {label}. Choose another name.")
    return set_variant(label, {keyword: value}, session).with_draft(_DRAFT, None)
