"""Between data frames and the arrays that completion works on."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pseudoipd.arrays import Array
from pseudoipd.completion.fields import (
    FIELDS,
    SPREAD_FIELDS,
    SUMMARY_FIELDS,
    TEXT_FIELDS,
    VISITS,
)
from pseudoipd.completion.table import ArmTable
from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.wording import listed

_ALWAYS_SHOWN = (*SUMMARY_FIELDS, *(f"se_{visit}" for visit in VISITS), "events")
# A frame, or its columns as arrays.
Columns: TypeAlias = pd.DataFrame | Mapping[str, Any]


def arrays_of(frame: Columns) -> dict[str, np.ndarray]:
    if isinstance(frame, pd.DataFrame) and not frame.columns.is_unique:
        twice = listed(frame.columns[frame.columns.duplicated()])
        raise DataError(Note(f"A column appears twice: {twice}.", code="repeated_column"))
    return {str(name): np.asarray(column) for name, column in frame.items()}


def context_of(frame: Columns | None) -> ArmTable | None:
    """Only what can show an assumed correlation; a fault in another outcome is no reason to stop."""
    if frame is None or not ("sd_change" in frame or "se_change" in frame):
        return None
    wanted = (*SUMMARY_FIELDS, *SPREAD_FIELDS, "n_baseline")
    columns = {field: frame[field] for field in wanted if field in frame and "mean" not in field}
    labels = {"study": frame["study"], "role": ["control"] * len(frame["study"])}
    table = ArmTable.parse(labels | columns)[0]
    keep = np.isfinite(table["sd_change"]) | np.isfinite(table["se_change"])
    numbers = {field: np.where(np.isfinite(own), own, np.nan)[keep] for field, own in table.numbers.items()}
    if not keep.any():
        return None
    numbers = {field: own for field, own in numbers.items() if not np.isnan(own).all()}
    return ArmTable(table.study[keep], table.arm[keep], table.treated[keep], numbers, {}, {})


def arms_frame(table: ArmTable, numbers: Mapping[str, Array]) -> pd.DataFrame:
    columns = {**table.columns(), **dict.fromkeys(_ALWAYS_SHOWN, table.blank), **numbers}
    return pd.DataFrame({name: columns[name] for name in (*FIELDS, *table.extra) if name in columns})


def with_trials(table: ArmTable, arms: pd.DataFrame) -> pd.DataFrame:
    """The table with these arms added. A trial that they replace keeps its labels, design and moderators."""
    old = arms_frame(table, table.numbers)
    described = [name for name in old if name in (*TEXT_FIELDS, *table.extra, "cluster_size", "icc")]
    inherited = old.groupby("study")[described].first().reindex(arms["study"]).set_axis(arms.index)
    new = arms.assign(**{name: inherited[name] for name in described if name not in arms})
    parts = (old[~old["study"].isin(arms["study"])], new)
    return pd.DataFrame([row for part in parts for row in part.to_dict("records")])


def find_arm(table: ArmTable, study: str, arm: str) -> int:
    in_trial = table.study == study
    if not in_trial.any():
        raise DataError(
            Note(f"No trial is called {study!r}.", code="unknown_trial"), choices={"study": table.names}
        )
    for labels in (table.arm, table.columns()["role"]):
        if len(rows := np.flatnonzero(in_trial & (labels == arm))) == 1:
            return int(rows[0])
    unknown = Note(f"{study} has no single arm called {arm!r}.", code="unknown_arm")
    raise DataError(unknown, choices={"arm": list(table.arm[in_trial])})


def plain(values: Iterable[Any]) -> list[Any]:
    """Python numbers and text, with None for a gap."""
    cells = (value.item() if isinstance(value, np.generic) else value for value in values)
    return [
        None if pd.isna(cell) else cell if isinstance(cell, str | int | float) else str(cell)
        for cell in cells
    ]


def plain_columns(table: ArmTable) -> dict[str, list[Any]]:
    columns = table.columns()
    return {name: plain(columns[name].tolist()) for name in (*FIELDS, *table.extra) if name in columns}
