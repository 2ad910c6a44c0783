"""One value of a column for each trial, from its arms' cells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.fields import LABEL_FIELDS, NUMBER_FIELDS, TEXT_FIELDS
from pseudoipd.completion.table import ArmTable
from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.trials.quantities import Quantities, quantities
from pseudoipd.wording import listed

_NOT_REPORTED = {"nr", "n/r", "na", "n/a", "not reported", "not stated", "not given", "?", "-", "–", "—"}
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_YEAR_HEADER = re.compile(r"((pub|publ|publication|study)\W*_?)?(year|yr)( of publication| published)?")


@dataclass(frozen=True)
class Moderator:
    """`values` are indexed by trial: numbers in `unit`, or text. `notes` say what was done to the cells."""

    values: pd.Series
    unit: str | None = None
    notes: tuple[Note, ...] = ()


def moderator(
    table: ArmTable, arms: Mask, column: str, on_offer: Sequence[str], strict: bool = True
) -> Moderator:
    """Numbers whose units are in doubt are refused or, if not `strict`, kept as text."""
    columns = table.columns()
    if column not in columns or column in LABEL_FIELDS:
        offer = f"The table has {listed(on_offer, 100)}." if on_offer else "The table has none."
        message = f"There is no trial-level column called {column!r}. {offer}"
        raise DataError(Note(message, code="unknown_moderator", facts={"on_offer": tuple(on_offer)}))
    cells = columns[column]
    given = arms & ~pd.isna(cells)
    read: Quantities | None = None
    if cells.dtype != object:
        read = Quantities(cells.astype(float))
    else:
        given &= [_folded(str(cell)) not in _NOT_REPORTED for cell in cells]
        # The treated arms decide, since a control's dose is often a word.
        deciding = given & (table.treated | (not _describes_arms(table, given, cells)))
        if column not in TEXT_FIELDS or column == "time":
            with suppress(*() if strict else (DataError,)):
                read = quantities(np.where(given, cells, ""), deciding, column)
    found = _words(table, given, cells) if read is None else _numbers(table, arms, given, read.values, column)
    values = pd.Series(found, index=pd.Index(table.names, name="study"), name=column, dtype=found.dtype)
    values = values[table.per_trial(arms) > 0]
    if read is None:
        return Moderator(values)
    lost = given & table.arms_of(values.index[values.isna()]) & np.isnan(read.values)
    unread = dict(zip(table.study[lost & table.treated], cells[lost & table.treated], strict=True))
    why = f"not one number{f' of {read.unit}' if read.unit else ''}, so it counts as unreported."
    notes = [Note(why, study, None, column, cell, code="moderator_unread") for study, cell in unread.items()]
    return Moderator(values, read.unit, (*read.notes, *notes))


def years(table: ArmTable, arms: Mask) -> dict[str, int]:
    """The last year in each trial's cell of a year column or, failing that, in its name."""
    columns = [cells for header, cells in table.extra.items() if _YEAR_HEADER.fullmatch(_folded(header))]
    found = {}
    for cells in (table.study, *reversed(columns)):
        for study, cell in zip(table.study[arms], cells[arms], strict=True):
            if in_cell := _YEAR.findall(str(cell)):
                found[study] = int(in_cell[-1])
    return found


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _in_most_trials(table: ArmTable, controls: Mask, among: Mask) -> bool:
    return bool(controls.any() and 2 * len(table.trials_of(controls)) >= len(table.trials_of(among)))


def _describes_arms(table: ArmTable, given: Mask, cells: NDArray[Any]) -> bool:
    """Whether the controls' text is mostly not their treated arms', as with a drug or a dose."""
    words = [(trial, _folded(str(cell))) for trial, cell in zip(table.trial, cells, strict=True)]
    treated = {word for word, counts in zip(words, given & table.treated, strict=True) if counts}
    compared = given & ~table.treated & table.anywhere_in_trial(given & table.treated)
    return _in_most_trials(table, compared & [word not in treated for word in words], compared)


def _words(table: ArmTable, given: Mask, cells: NDArray[Any]) -> NDArray[np.object_]:
    """Spellings that differ only in case or spacing are one, shown as the commonest."""
    may_speak = not _describes_arms(table, given, cells)
    given = given & (table.treated | (may_speak & ~table.anywhere_in_trial(given & table.treated)))
    spelling = _spellings(cells[given])
    words: list[set[str]] = [set() for _ in table.names]
    for trial, cell in zip(table.trial[given], cells[given], strict=True):
        words[trial].add(spelling[_folded(cell)])
    return np.array([" / ".join(sorted(own)) or None for own in words], dtype=object)


def _spellings(cells: Iterable[str]) -> dict[str, str]:
    return {_folded(cell): " ".join(cell.split()) for cell, _ in reversed(Counter(cells).most_common())}


def _numbers(table: ArmTable, arms: Mask, given: Mask, values: Array, column: str) -> Array:
    """The mean of a trial's arms, weighted by n. A dose, which most controls lack, is that of the treated arms."""
    known = given & ~np.isnan(values)
    controls = given & ~table.treated & table.anywhere_in_trial(known & table.treated & (values != 0))
    untreated = controls & (np.nan_to_num(values) == 0)
    if column not in NUMBER_FIELDS and _in_most_trials(table, untreated, controls):
        # One treated arm's dose does not stand for another's.
        known &= table.treated & ~table.anywhere_in_trial(arms & table.treated & ~known)
    else:
        known &= ~table.anywhere_in_trial(given & table.treated & ~known)
    low, high = np.full((2, len(table.names)), np.nan)
    np.fmin.at(low, table.trial[known], values[known])
    np.fmax.at(high, table.trial[known], values[known])
    weight = np.where(known, np.fmax(table["n"], 1), 0)
    mean = table.per_trial(weight * np.where(known, values, 0)) / np.fmax(table.per_trial(weight), 1)
    return np.where(high > low, mean, low)
