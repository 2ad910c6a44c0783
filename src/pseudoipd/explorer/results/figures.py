"""The Figures tab: one figure as it will be printed, and beside it the options that are saved with the review."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pseudoipd.display.charts import Look
from pseudoipd.display.presenter import presenter
from pseudoipd.explorer import typed
from pseudoipd.explorer.advice import words
from pseudoipd.explorer.controls.setting import from_text, literals
from pseudoipd.explorer.elements import (
    Element,
    button,
    callout,
    field,
    fold,
    joined,
    menu,
    row,
    tag,
    text_box,
    tick,
    ticks,
    toggled,
)
from pseudoipd.explorer.kinds import kind_named
from pseudoipd.explorer.results.cards import chart_of
from pseudoipd.explorer.session import Session
from pseudoipd.explorer.view import View
from pseudoipd.review.figure_options import FIGURE_LABELS, JOURNAL_WIDTHS_MM, FigureOptions

_FOR_ANY_FIGURE = ("width_mm", "dpi", "grey")


def _chosen(view: View) -> str:
    key = view.session.draft("figure")
    return key if key in presenter(view.analysis).figures else kind_named(view.session.recipe.model).forest


def figure(view: View) -> Element:
    chosen = presenter(view.analysis).figures[_chosen(view)]
    look = Look.of(view.review, view.session.name or "")
    absent = callout(f"“{chosen.title}” does not apply to this analysis.")
    return chart_of(chosen, view.analysis, look, view) or absent


def options(view: View) -> Element:
    """They stay while the analysis is held up, or while one of them stops the figure being drawn."""
    session = view.session
    controls = dict(_controls(session))
    journal = (
        button(f"{name}, {width:g} mm", partial(_set, "width_mm", value=width), f"{width:g} mm", title=name)
        for name, width in JOURNAL_WIDTHS_MM.items()
    )
    printing = [controls.pop(name) for name in _FOR_ANY_FIGURE]
    return joined(
        view.analysis is not None and field("Figure", _figure_menu(view)),
        fold("Size and file", row(journal), printing, open=True),
        fold("Forest plot", controls.values(), open=True),
        button("Reset the options", lambda session: session.with_changes(figure=FigureOptions())),
    )


def _figure_menu(view: View) -> Element:
    figures = presenter(view.analysis).figures
    return menu(
        "Figure",
        figures,
        _chosen(view),
        lambda session, key: session.with_draft("figure", key),
        lambda key: figures[key].title,
    )


def _set(name: str, session: Session, value: Any) -> Session:
    changes = {name: value, **({"order": "column" if value else "sheet"} if name == "order_column" else {})}
    return session.with_changes(figure=FigureOptions(**vars(session.recipe.figure) | changes))


def _toggle(name: str, session: Session, change: tuple[Any, bool]) -> Session:
    return _set(name, session, toggled(getattr(session.recipe.figure, name), change))


def _enter(name: str, session: Session, text: str | None) -> Session:
    return _set(name, session, from_text(FigureOptions.model_fields[name], text))


def _controls(session: Session) -> Iterator[tuple[str, Element]]:
    columns = session.trials.moderators if session.trials else ()
    groups = getattr(session.analysis, "subgroups", None)
    lists = {
        "columns": FIGURE_LABELS["columns"],
        "sheet_columns": columns,
        "subgroup_order": groups.fits if groups else (),
    }
    for name, about in FigureOptions.model_fields.items():
        value, label, worded = getattr(session.recipe.figure, name), about.title or name, partial(words, name)
        if name in lists:
            body = (lists[name] or value) and ticks(label, lists[name], value, partial(_toggle, name), worded)
        elif name == "order_column":
            body = (columns or value) and menu(label, columns, value, partial(_set, name), blank="None")
        elif literals(about):
            offered = [one for one in literals(about) if one != "column"]  # choosing a column chooses that
            body = menu(label, offered, value, partial(_set, name), worded)
        elif isinstance(value, bool):
            yield name, tag("div", tick(label, value, partial(_set, name)), title=about.description)
            continue
        else:
            body = text_box(
                label, value if isinstance(value, str) else typed.written(value), partial(_enter, name)
            )
        if body:
            yield name, field(label, body, about.description or "")
