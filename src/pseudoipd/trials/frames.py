"""Between data frames and the arrays that completion works on."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pseudoipd.arrays import Array
from pseudoipd.completion.cells import POOLED
from pseudoipd.completion.fields import (
    FIELDS,
    NUMBER_FIELDS,
    SUMMARY_FIELDS,
    TEXT_FIELDS,
    VISITS,
)
from pseudoipd.completion.rules import RULES, WEAKER_RULES, apply, start
from pseudoipd.completion.table import Table
from pseudoipd.errors import DataError

_ALWAYS_SHOWN = (*SUMMARY_FIELDS, *(f"se_{visit}" for visit in VISITS), "events")


def columns_of(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """A frame's columns, without the values that an earlier completion filled in."""
    if not frame.columns.is_unique:
        raise DataError(
            f"A column appears twice: {', '.join(map(str, frame.columns[frame.columns.duplicated()]))}."
        )
    columns = {name: column.to_numpy() for name, column in frame.items()}
    columns |= _cleared(columns, "filled")
    if underived := _cleared(columns, "derived"):
        cells = start(Table.from_columns(columns | underived))
        apply(cells, (*RULES, *WEAKER_RULES))
        for field, values in underived.items():
            # A derived value stays if what it came from has since been deleted.
            follows = cells.known(field) & (cells.grade(field) <= POOLED)
            columns[field] = np.where(follows, values, columns[field])
    return columns


def _cleared(columns: dict[str, np.ndarray], listing: str) -> dict[str, np.ndarray]:
    """Take out a column that lists fields row by row, and give those fields without the listed cells."""
    rows = [set() if pd.isna(cell) else set(str(cell).split()) for cell in columns.get(listing, ())]
    named = set().union(*rows)
    if not named <= set(NUMBER_FIELDS):
        return {}
    columns.pop(listing, None)
    return {
        field: np.where([field in fields for fields in rows], np.nan, columns[field])
        for field in named & columns.keys()
    }


def arms_frame(table: Table, numbers: Mapping[str, Array]) -> pd.DataFrame:
    columns = {**table.columns(), **dict.fromkeys(_ALWAYS_SHOWN, table.blank), **numbers}
    return pd.DataFrame({name: columns[name] for name in (*FIELDS, *table.extra) if name in columns})


def with_trials(table: Table, arms: pd.DataFrame) -> pd.DataFrame:
    """The table with these arms added. A trial that they replace keeps its labels, design and moderators."""
    old = arms_frame(table, table.numbers)
    described = [name for name in old if name in (*TEXT_FIELDS, *table.extra, "cluster_size", "icc")]
    inherited = old.groupby("study")[described].first().reindex(arms["study"]).set_axis(arms.index)
    new = arms.assign(**{name: inherited[name] for name in described if name not in arms})
    parts = (old[~old["study"].isin(arms["study"])], new)
    return pd.DataFrame([row for part in parts for row in part.to_dict("records")])


def find_arm(table: Table, study: str, arm: str) -> int:
    in_trial = table.study == study
    if not in_trial.any():
        raise DataError(f"No trial is called {study!r}.", choices={"study": table.names})
    for labels in (table.arm, table.columns()["role"]):
        if len(rows := np.flatnonzero(in_trial & (labels == arm))) == 1:
            return int(rows[0])
    raise DataError(
        f"{study} has no single arm called {arm!r}. Choose from {', '.join(table.arm[in_trial])}."
    )


def plain(values: Iterable[Any]) -> list[Any]:
    """Python numbers and text, with None for a gap."""
    cells = (value.item() if isinstance(value, np.generic) else value for value in values)
    return [
        None if pd.isna(cell) else cell if isinstance(cell, str | int | float) else str(cell)
        for cell in cells
    ]


def plain_columns(table: Table) -> dict[str, list[Any]]:
    columns = table.columns()
    return {name: plain(columns[name].tolist()) for name in (*FIELDS, *table.extra) if name in columns}
