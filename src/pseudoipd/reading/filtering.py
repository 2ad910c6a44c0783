"""Leaving out the rows that `where=` does not want, and those that are out of line."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from pseudoipd.notes import Note
from pseudoipd.reading.arrays import (
    Array,
    anywhere,
    distinct,
    each,
    filled_down,
    key_of,
)
from pseudoipd.reading.columns import Column, find_header
from pseudoipd.reading.pool import is_sparse, text
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import ask, several
from pseudoipd.reading.tables import Table
from pseudoipd.wording import listed

_ABOUT_TIME = re.compile("time|visit|week|month|day", re.IGNORECASE)


def _comparable(value: object) -> str:
    """A cell or a wanted value, such that 4, "4.0" and "4,00" are the same."""
    key = key_of(value)
    return f"{float(key.replace(',', '.')):.12g}" if re.fullmatch(r"-?\d+([.,]\d+)?", key) else key


def keep_where(records: Records, table: Table, where: Mapping[Any, Any], study: Array) -> Records:
    for name, wanted in where.items():
        header = find_header(table, name, "where")
        cells, field = table.column(header), records.account.headers[header]
        # A label written once holds for the rows below; a mark such as "x" does not.
        is_opening = np.r_[True, study[1:] != study[:-1]]
        if is_sparse(cells) and (
            field in ("study", "outcome") or not any(cells[~is_opening]) or field != "moderator"
        ):
            cells = filled_down(cells, None if field in ("study", "outcome") else study)
        matches = np.isin(each(_comparable, cells), [_comparable(value) for value in several(wanted) or [""]])
        if not matches.any():
            ask(
                f"No row has {wanted!r} under {header!r}.",
                where=[{header: value} for value in distinct(cells)],
            )
        keep = matches[records["row"]]
        if _ABOUT_TIME.search(header) or field in ("time", "visit"):
            # Choosing a visit does not discard baseline.
            keep |= (records["visit"] == "baseline") & anywhere(records.by("study"), keep)
        records = records.without(~keep, f"{header} is not {listed(several(wanted), last='or')}")
    return records


def without_shifted(records: Records, table: Table) -> Records:
    reason = "the cells of {} do not line up with the headers; look for a stray or missing separator"
    shifted = records.take(table.shifted[records["row"]])
    rows = zip(shifted["study"], shifted["row"], strict=True)
    return records.set_aside({study: reason.format(records.place([row])) for study, row in rows})


def flag_exclusions(arms: Records, columns: list[Column]) -> None:
    """A column such as "Include?" is the reviewer's to apply, but must not go unnoticed."""
    for column in (column for column in columns if column.is_flag):
        if match := re.match(
            r"(in|ex)clu(de|ded|sion)\b|use\b", column.text.replace("_", " "), re.IGNORECASE
        ):
            is_out = (column.is_yes == ((match[1] or "").lower() == "ex")) & (text(column) != "")
            for study in distinct(arms["study"][is_out[arms["row"]]]):
                message = f"marked for exclusion, but still analysed; where={{{column.header!r}: ...}} leaves it out"
                arms.account.flags.append(Note(message, study, column=column.header))
