"""A completed table as a frame, and the way back from it to what was reported."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from pseudoipd.arrays import Array
from pseudoipd.completion.cells import POOLED
from pseudoipd.completion.fields import GEOMETRIC_FIELDS, NUMBER_FIELDS
from pseudoipd.completion.rules import RULES, WEAKER_RULES, apply, start
from pseudoipd.completion.table import ArmTable
from pseudoipd.notes import Note
from pseudoipd.settings import Settings
from pseudoipd.trials.frames import arms_frame

# The text columns that end a completed table. The first two are always there.
COMPLETION_COLUMNS = ("derived", "filled", "replaced", "excluded", "settings")
Arrays = Mapping[str, np.ndarray]


def completed_frame(
    table: ArmTable,
    numbers: Mapping[str, Array],
    origins: Mapping[tuple[int, str], tuple[str, str]],
    excluded: Mapping[str, str],
) -> pd.DataFrame:
    """The completed arms, then what was not reported, what was but has been replaced, and the exclusions."""
    lists: dict[str, list[list[str]]] = {name: [[] for _ in table.study] for name in COMPLETION_COLUMNS[:3]}
    for arm, field in sorted(origins, key=lambda cell: NUMBER_FIELDS.index(cell[1])):
        if not np.isnan(numbers[field][arm]):
            lists["derived" if origins[arm, field][0] == "derived" else "filled"][arm].append(field)
        if not np.isnan(table[field][arm]):
            lists["replaced"][arm].append(f"{field}={float(table[field][arm])}")
    added = {name: list(map(" ".join, rows)) for name, rows in lists.items()}
    added["excluded"] = [str(excluded.get(study, "")) for study in table.study]
    wanted = {name: cells for name, cells in added.items() if name in COMPLETION_COLUMNS[:2] or any(cells)}
    # A column of the sheet's own with one of these names would be taken for ours.
    apart = {name: f"{name} (sheet)" for name in COMPLETION_COLUMNS}
    return arms_frame(table, numbers).rename(columns=apart).assign(**wanted)


def with_settings(frame: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The frame with the changed settings, as JSON in its first row. Exclusions have their own column."""
    if not (changed := set(settings.changed()) - {"exclude"}):
        return frame
    return frame.assign(settings=[settings.model_dump_json(include=changed), *[None] * (len(frame) - 1)])


def _texts(columns: Arrays, name: str) -> list[str]:
    """One of our own columns; empty unless the table is a completed one."""
    cells = columns.get(name, ()) if "derived" in columns or "filled" in columns else ()
    return ["" if pd.isna(cell) else str(cell).strip() for cell in cells]


def as_reported(completed: Arrays) -> dict[str, np.ndarray]:
    """The columns without what an earlier completion added, and with what it replaced."""
    columns = {
        name: own
        for name, own in completed.items()
        if not (name in COMPLETION_COLUMNS[2:] and _texts(completed, name))
    }
    columns |= _cleared(columns, "filled")
    underived = _cleared(columns, "derived")
    _restore(_texts(completed, "replaced"), columns, underived)
    if underived and len(table := ArmTable.parse(columns | underived)[0]) == len(columns["study"]):
        cells = start(table)
        apply(cells, (*RULES, *WEAKER_RULES))
        for field, values in underived.items():
            # A derived value stays if what it came from has since been deleted.
            follows = (cells.known(field) & (cells.grade(field) <= POOLED)) | (field in GEOMETRIC_FIELDS)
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


def _restore(
    replaced: Sequence[str], columns: dict[str, np.ndarray], underived: dict[str, np.ndarray]
) -> None:
    for row, cell in enumerate(replaced):
        for field, _, value in (pair.partition("=") for pair in cell.split()):
            if field in NUMBER_FIELDS:
                columns.setdefault(field, np.full(len(replaced), np.nan))
            for holder in (columns, underived):
                if field in holder:
                    holder[field] = holder[field].astype(object)
                    holder[field][row] = pd.to_numeric(value, errors="coerce")


def excluded_in(columns: Arrays) -> dict[str, str]:
    """The trials that a completed table shows as excluded, with their reasons."""
    reasons = zip(columns.get("study", ()), _texts(columns, "excluded"), strict=False)
    return {str(study).strip(): why for study, why in reasons if why}


def settings_in(columns: Arrays) -> list[Note]:
    """A note of the settings with which a saved table was analysed, since reading it does not restore them."""
    for cell in filter(None, _texts(columns, "settings")):
        with suppress(ValueError, TypeError):
            Settings(**(saved := json.loads(cell)))
            shown = "; ".join(
                f"{Settings.model_fields[name].title}: {json.dumps(value, ensure_ascii=False)}"
                for name, value in saved.items()
            )
            message = f"To get the result from which this table was saved, set these again. {shown}."
            return [Note(message, code="set_again", severity="warning", facts={"settings": saved})]
    return []


def is_set_again(flag: Note, settings: Settings) -> bool:
    """Whether the flag asks for settings that these already are."""
    return flag.code == "set_again" and settings.replace(**flag.facts["settings"]) == settings
