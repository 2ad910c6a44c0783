"""Columns such as "SD or SE", whose statistic another column gives row by row."""

from dataclasses import replace
from functools import partial

import numpy as np

from pseudoipd.notes import Note
from pseudoipd.reading.arrays import Array, each
from pseudoipd.reading.columns import Column
from pseudoipd.reading.facets import ROW_STATISTICS, format_columns, statistics_named
from pseudoipd.reading.headers import LOCATIONS, SPREADS
from pseudoipd.reading.pool import Pool
from pseudoipd.reading.request import ask
from pseudoipd.reading.slots import Slot
from pseudoipd.wording import listed

# A row's statistic, the column that it is then not, and the columns that would be its own.
_MISFITS = (("se", "sd", ("se_",)), ("iqr", "sd", ("iqr_", "q1_")), ("median", "mean", ("median_",)))


def route_by_format(slots: list[Slot], pool: Pool) -> list[Slot]:
    formats = format_columns(pool.columns)
    for column in formats:
        _check_converted(column, slots)
    routed = []
    for slot in slots:
        options = _options(slot)
        sayer = next((column for column in formats if _speaks_for(column, slot, options)), None)
        if sayer is None:
            routed += _unrouted(slot, slots, pool)
        else:
            said = each(partial(_first_named, options), sayer.cells)
            pool.claim(sayer, "the statistic of each row")
            routed += _split(slot, np.where((said == "") & ("mean" in options), "mean", said), sayer)
    return routed


def _options(slot: Slot) -> frozenset[str]:
    """The statistics that a column might hold, if it leaves a choice."""
    statistic, named = slot.field.rpartition("_")[0], set(slot.column.meaning.statistics)
    spreads = named & SPREADS
    if statistic == "value":
        return ROW_STATISTICS
    if statistic == "mean" and "median" in named and (spreads or not slot.column.holds_pairs):
        return LOCATIONS
    is_either = statistic == "sd" and len(spreads) > 1 and (named == spreads or "median" in named)
    return SPREADS if is_either or statistic in ("spread", "var") else frozenset()


def _first_named(options: frozenset[str], cell: str) -> str:
    return next((statistic for statistic in statistics_named(cell) if statistic in options), "")


def _speaks_for(column: Column, slot: Slot, options: frozenset[str]) -> bool:
    meaning = slot.column.meaning
    is_about_it = column.meaning.arm in ("", meaning.arm) and column.meaning.visit in ("", meaning.visit)
    return is_about_it and column.share(partial(_first_named, options)) > 0


def _split(slot: Slot, said: Array, sayer: Column) -> list[Slot]:
    visit = slot.field.rpartition("_")[2]
    usable = [name for name in dict.fromkeys(said) if name not in ("", "ci", "spread")] or ["sd"]
    lost = np.flatnonzero(~np.isin(said, usable) & ~np.isnan(slot.numbers))
    faults = slot.faults | dict.fromkeys(
        lost.tolist(), f"{sayer.header} does not say SD, SE, variance or IQR"
    )
    return [
        replace(
            slot,
            field=name if name == "events" else f"{name}_{visit}",
            numbers=np.where(said == name, slot.numbers, np.nan),
            faults=faults if name == usable[0] else {},
        )
        for name in usable
    ]


def _unrouted(slot: Slot, slots: list[Slot], pool: Pool) -> list[Slot]:
    column = slot.column
    if slot.field.startswith("spread_"):
        options = [{column.header: column.statistic_words.replace("spread", name)} for name in ("sd", "se")]
        ask(f"{column.header!r} may hold SDs or SEs, and no column says which.", columns=options)
    if _options(slot) != LOCATIONS:
        return [replace(slot, field=slot.field.replace("value_", "mean_"))]
    message = "may hold means or medians; a number is read as a mean unless quartiles go with it"
    pool.account.flags.append(Note(message, column=column.header))
    visit = slot.field.removeprefix("mean")
    quartiles = [
        other.numbers for other in slots if other.field == f"q1{visit}" and other.place == slot.place
    ]
    if not quartiles:
        return [slot]
    is_median = ~np.isnan(quartiles).all(axis=0)
    return [
        replace(slot, numbers=np.where(is_median, np.nan, slot.numbers)),
        replace(slot, field=f"median{visit}", numbers=np.where(is_median, slot.numbers, np.nan), faults={}),
    ]


def _check_converted(sayer: Column, slots: list[Slot]) -> None:
    """A row marked "SE" has a number under "SD", or one marked "median" under "mean". Was it converted?"""
    said, open_ = [], dict[str, list[Slot]]()
    for statistic, header_says, own in _MISFITS:
        if any(slot.field.startswith(own) and "diff" not in slot.field for slot in slots):
            continue
        is_marked = each(partial(_first_named, frozenset({statistic})), sayer.cells) != ""
        plain = [s for s in slots if s.field.startswith(f"{header_says}_") and not _options(s)]
        plain = [s for s in plain if _speaks_for(sayer, s, ROW_STATISTICS) and not s.column.fixed]
        if any((is_marked & ~np.isnan(slot.numbers)).any() for slot in plain):
            said.append("median" if statistic == "median" else statistic.upper())
            open_[header_says] = plain
    if not said:
        return
    fields = {slot.column.header: slot.column.statistic_words for same in open_.values() for slot in same}
    for name in open_:
        either = "spread" if name == "sd" else "mean or median"
        fields = {header: words.replace(name, either) for header, words in fields.items()}
    ask(
        f"{sayer.header!r} says {' or '.join(said)} for some rows, but their numbers are under {listed(fields)}.",
        "The first reads those rows as they are marked; the second says that they are converted already.",
        columns=[fields, {sayer.header: "moderator"}],
    )
