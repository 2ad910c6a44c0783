"""The editable table of arms, with each value's origin and the checks beside it."""

import math
from collections import defaultdict
from contextlib import suppress
from typing import Any

import anywidget
import pandas as pd
import traitlets

from pseudoipd.completion.fields import FIELDS, LABEL_FIELDS, NUMBER_FIELDS, SUMMARY_FIELDS
from pseudoipd.errors import DataError
from pseudoipd.explorer.actions import Actions
from pseudoipd.explorer.bridge import editing_module
from pseudoipd.explorer.session import Edit, Session
from pseudoipd.explorer.wording import for_panel
from pseudoipd.notes import Note
from pseudoipd.trials import Trials

TRIALS_A_PAGE = 25


class Grid(anywidget.AnyWidget):
    """Only one page of trials is sent at a time."""

    _esm = editing_module("grid.js")

    table = traitlets.Dict().tag(sync=True)

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._actions = actions
        self._session = Session()
        self._page = 0
        self._added: set[str] = set()
        self.on_msg(self._receive)

    def show(self, session: Session) -> None:
        """Display the completed table, or the reported one where it cannot be completed."""
        self._session = session
        if session.trials is None:
            self.table = {}
            return
        reported = session.trials.reported.to_frame()
        studies = list(reported["study"].unique())
        pages = math.ceil(len(studies) / TRIALS_A_PAGE)
        self._page = max(min(self._page, pages - 1), 0)
        shown = studies[self._page * TRIALS_A_PAGE :][:TRIALS_A_PAGE]
        usual = ("n", "events") if session.trials.kind == "binary" else SUMMARY_FIELDS
        present = {*usual, *self._added, *reported.columns[reported.notna().any()]} - set(LABEL_FIELDS)
        columns = [name for name in dict.fromkeys([*FIELDS, *reported]) if name in present]
        self.table = {
            "columns": columns,
            "addable": [name for name in FIELDS if name not in present and name not in LABEL_FIELDS],
            "trials": _trials(session, session.trials, reported[reported["study"].isin(shown)], columns),
            "page": self._page,
            "pages": pages,
        }

    def _receive(self, _: object, message: dict[str, Any], __: object) -> None:
        if "text" in message:
            self._actions.take(lambda session: session.with_edit(_edit(session, **message)))
        elif "include" in message:
            self._actions.take(lambda session: _include(session, **message))
        else:
            self._page = message.get("page", self._page)
            self._added.update(message.get("add", ()))
            self.show(self._session)
        self.send({"answered": True})


def _trials(session: Session, trials: Trials, reported: pd.DataFrame, columns: list[str]) -> list[dict]:
    completed = trials.reported if session.summaries is None else trials.completed(session.settings)
    studies = reported["study"].unique()
    origins, checks = completed.origins(), completed.checks().query("check != 'set_aside'")
    origin_of = {
        (one.study, one.arm, one.field): one for one in origins[origins["study"].isin(studies)].itertuples()
    }
    set_aside = dict(trials.set_aside.itertuples(index=False, name=None))
    edited = {(edit.study, edit.arm, edit.column) for edit in trials.edits}
    checks_of = defaultdict(list)
    for check in checks.itertuples():
        checks_of[check.study].append(check)

    def cell(row: dict[str, Any], column: str) -> dict[str, Any]:
        place = (row["study"], row["arm"], column)
        origin = origin_of.get(place)
        kind = origin.origin if origin else "reported"
        doubts = [
            for_panel(check.message)
            for check in checks_of[row["study"]]
            if column in check.columns.split(", ") and check.arm in ("", row["arm"])
        ]
        return {
            "text": _text(origin.value if origin else row.get(column), exact=kind == "reported"),
            "origin": "edited" if kind == "reported" and place in edited else kind,
            "how": origin.how if origin and kind != "reported" else "",
            "doubts": doubts,
        }

    return [
        {
            "study": study,
            "included": study not in session.settings.exclude,
            "set_aside": for_panel(set_aside.get(study, "")),
            "checks": [[one.severity, one.arm, for_panel(one.message)] for one in checks_of[study]],
            "arms": [
                {"arm": row["arm"], "role": row["role"], "cells": [cell(row, name) for name in columns]}
                for row in arms.to_dict("records")
            ],
        }
        for study, arms in reported.groupby("study", sort=False)
    ]


def _text(value: Any, *, exact: bool) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if not exact:
        value = round(value, 2) if abs(value) >= 1 else float(f"{value:.3g}")
    return f"{value:.10g}"


def _edit(session: Session, study: str, arm: str, column: str, text: str) -> Edit:
    assert session.trials is not None
    text = text.strip()
    values = session.trials.to_frame().get(column)
    is_moderator = column not in FIELDS and values is not None
    if not text or not (column in NUMBER_FIELDS or (is_moderator and pd.api.types.is_numeric_dtype(values))):
        return Edit(study, arm, column, text or None)
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace("−", "-"))):
            return Edit(study, arm, column, number)
    problem = Note("type one number, with a point for decimals and no commas", study, arm, column, text)
    raise DataError("That is not a number.", [problem])


def _include(session: Session, study: str, include: bool) -> Session:
    others = tuple(name for name in session.settings.exclude if name != study)
    return session.with_settings(exclude=others if include else (*others, study))
