"""Columns such as "SD or SE", whose statistic another column gives row by row."""

from dataclasses import replace
from functools import partial

import numpy as np

from pseudoipd.errors import Problem
from pseudoipd.reading.arrays import Array, each
from pseudoipd.reading.columns import Column
from pseudoipd.reading.facets import ROW_STATISTICS, format_columns, statistics_named
from pseudoipd.reading.headers import LOCATIONS, SPREADS
from pseudoipd.reading.labels import Pool
from pseudoipd.reading.request import ask, listed
from pseudoipd.reading.slots import Slot


def route_by_format(slots: list[Slot], pool: Pool) -> list[Slot]:
    formats = format_columns(pool.columns)
    routed = []
    for slot in slots:
        options = _options(slot)
        sayer = next((column for column in formats if _speaks_for(column, slot, options)), None)
        if sayer is None:
            routed.append(_unrouted(slot, pool))
            continue
        said = each(partial(_first_named, options), sayer.cells)
        if slot.field.startswith("sd_"):
            _check_sd_column(slot, said, sayer, slots)
            routed.append(slot)
        else:
            pool.claim(sayer, "the statistic of each row")
            routed += _split(slot, np.where((said == "") & ("mean" in options), "mean", said), sayer)
    return routed


def _options(slot: Slot) -> frozenset[str]:
    """The statistics that a column might hold."""
    statistic = slot.field.rpartition("_")[0]
    if statistic == "value":
        return ROW_STATISTICS
    if statistic == "mean" and "median" in slot.column.meaning.statistics[:2] and not slot.column.holds_pairs:
        return LOCATIONS
    return SPREADS if statistic in ("spread", "var", "sd") else frozenset()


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


def _unrouted(slot: Slot, pool: Pool) -> Slot:
    header = slot.column.header
    if slot.field.startswith("spread_"):
        ask(
            f"{header!r} may hold SDs or SEs, and no column says which.",
            columns=[{header: "sd"}, {header: "se"}],
        )
    if _options(slot) == LOCATIONS:
        pool.account.flags.append(Problem("may hold medians too, but all are read as means", column=header))
    return replace(slot, field=slot.field.replace("value_", "mean_"))


def _check_sd_column(slot: Slot, said: Array, sayer: Column, slots: list[Slot]) -> None:
    """A row marked "SE" has a number under "SD". Was it converted, or not yet?"""
    has_se_column = any(other.field.startswith("se_") and "diff" not in other.field for other in slots)
    headers = [other.column.header for other in slots if other.column.meaning.statistics == ("sd",)]
    if (
        headers
        and not has_se_column
        and not slot.column.fixed
        and ((said == "se") & ~np.isnan(slot.numbers)).any()
    ):
        ask(
            f"{sayer.header!r} says SE for some rows, but their numbers are under {listed(headers)}.",
            "The first converts those rows from SEs; the second says that they are SDs already.",
            columns=[dict.fromkeys(headers, "spread"), {sayer.header: "moderator"}],
        )
