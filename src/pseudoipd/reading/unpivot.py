"""From rows and slots to records: arms, visits and outcomes that ran across now run down."""

from itertools import product

import numpy as np

from pseudoipd.completion.fields import VISITS
from pseudoipd.reading.account import shortened
from pseudoipd.reading.arrays import Array, anywhere, blank, joined
from pseudoipd.reading.cells import BOUND
from pseudoipd.reading.limits import check_shape
from pseudoipd.reading.pool import Pool
from pseudoipd.reading.records import Records
from pseudoipd.reading.side_names import side_labels
from pseudoipd.reading.slots import Slot
from pseudoipd.reading.tables import Table
from pseudoipd.reading.timing import PERCENT, days_of, time_unit
from pseudoipd.reading.words import in_days
from pseudoipd.trials.provenance import Unused


def unpivot(table: Table, slots: list[Slot], labels: dict[str, Array], pool: Pool) -> Records:
    """One block of records for each combination of outcome, visit and side in the headers."""
    size = len(table.lines)
    sides, times, outcomes = (
        [*dict.fromkeys(filter(None, (s.place[i] for s in slots)))] or [""] for i in range(3)
    )
    # The order of the columns does not decide the order of the arms.
    sides.sort(key=lambda side: (side.startswith("control"), side.startswith("group") * side))
    places = list(product(outcomes, times, sorted({False, *(slot.is_percent for slot in slots)}), sides))
    check_shape(0, 0, cells=size * len(places) * len({slot.field for slot in slots}))
    by_side = side_labels(sides, pool, size)
    by_time = {time: _time_labels(time, labels, len(times) > 1, pool) for time in times}
    blocks, numbers = [], []
    for outcome, time, is_percent, side in places:
        own = [slot for slot in slots if _belongs(slot, (side, time, outcome), is_percent)]
        block = {
            **labels,
            **by_side[side],
            **by_time[time],
            "row": np.arange(size),
            "fault": _faults(own, table),
        }
        if len(outcomes) > 1:
            block["outcome"] = joined(labels["outcome"], blank(size, outcome), ": ")
        if is_percent:
            block["kind"] = blank(size, PERCENT)
        blocks.append(block)
        numbers.append(_numbers(own))
    fields, gap = dict.fromkeys(slot.field for slot in slots), np.full(size, np.nan)
    records = Records(
        {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]},
        {field: np.concatenate([block.get(field, gap) for block in numbers]) for field in fields},
        table.lines,
        pool.account,
        table.line_word,
    )
    pool.account.unused += [
        Unused(f"{records.place([row])}, {slot.column.header}", shortened(slot.column.cells[row]), reason)
        for slot in slots
        for row, reason in slot.faults.items()
    ]
    records = _place_visits(records.take(np.argsort(records["row"], kind="stable")))
    return _without_empty_blocks(_counted(records), len(sides))


def _counted(records: Records) -> Records:
    """Events from their percentage or proportion."""
    numbers = dict(records.numbers)
    if (share := numbers.pop("events_share", None)) is None:
        return records
    records.account.notes.append("Events are worked out from their share of each arm's n, and rounded.")
    events = records.number("events")
    return records.replace(
        numbers | {"events": np.where(np.isnan(events), np.round(share * records.sample_size), events)}
    )


def _belongs(slot: Slot, place: tuple[str, str, str], is_percent: bool) -> bool:
    is_here = all(own in ("", part) for own, part in zip(slot.place, place, strict=True))
    return is_here and (slot.is_percent == is_percent or slot.field.startswith("n_"))


def _numbers(slots: list[Slot]) -> dict[str, Array]:
    numbers: dict[str, Array] = {}
    # A column for this very arm or visit overrules one for all of them.
    for slot in sorted(slots, key=lambda slot: sum(map(bool, slot.place))):
        numbers[slot.field] = np.where(np.isnan(slot.numbers), numbers.get(slot.field, np.nan), slot.numbers)
    return numbers


def _faults(slots: list[Slot], table: Table) -> Array:
    """For each row, the cells that should have been numbers."""
    faults = blank(len(table.lines))
    for slot in slots:
        for row, reason in slot.faults.items():
            if reason != BOUND and "_diff_" not in slot.field:
                cell, place = shortened(slot.column.cells[row], 40), f"{table.line_word} {table.lines[row]}"
                faults[row] = "; ".join(
                    filter(None, [faults[row], f"{slot.column.header} is {cell!r} in {place} ({reason})"])
                )
    return faults


def _time_labels(
    time: str, labels: dict[str, Array], is_one_of_several: bool, pool: Pool
) -> dict[str, Array]:
    """A visit that has its own columns is dated by its name, or by a column such as "time (fu1)"."""
    if not time:
        return {}
    size = len(labels["time"])
    days = np.full(size, in_days(time))
    for column in pool.columns:
        if column.meaning.time == time and "time" in column.meaning.labels and column.has_numbers:
            days = days_of(pool.claim(column, "time"), time_unit(column.text))
            pool.account.details[column.header] = time
    is_open = (labels["time"] == "") | is_one_of_several
    return {
        "time": np.where(is_open, time, labels["time"]),
        "days": np.where(is_open, days, labels["days"]),
        "is_firm": np.ones(size, dtype=bool),
    }


def _place_visits(records: Records) -> Records:
    """Give each visitless number its row's visit, which is follow-up unless the row says otherwise."""
    visit = np.where(records["visit"] == "imputed", "followup", records["visit"])
    numbers = dict(records.numbers)
    is_early = visit == "baseline"
    has_own = records.has(["mean_baseline", "median_baseline"])
    for field in [field for field in numbers if field.endswith("_") and "diff_" not in field]:
        values = numbers.pop(field)
        if field == "n_":
            numbers[field] = np.where(visit == "", values, np.nan)
        for name in VISITS:
            is_here = (visit == name) | ((visit == "") & (name == "followup") & (field != "n_"))
            if is_here.any():
                own = numbers.get(field + name, np.full(len(records), np.nan))
                numbers[field + name] = np.where(is_here & np.isnan(own), values, own)
    if "events" in numbers:
        numbers["events"] = np.where(is_early, np.nan, numbers["events"])
    records = records.replace(numbers)
    return records.without(
        is_early & has_own & ~records.has_outcome, "before treatment, and its row gives a baseline", "time"
    )


def _without_empty_blocks(records: Records, sides: int) -> Records:
    """Not every trial has a third arm or a second follow-up."""
    is_said = records.has_outcome | (records["fault"] != "")
    has_side = is_said | records.has(f for f in records.numbers if f.startswith(("n_", "mean_", "median_")))
    keep = has_side | (records.has_contrast & (sides <= 2))
    measured = anywhere(records.by("row", "time", "outcome", "kind"), is_said | records.has_contrast)
    keep &= measured | ~anywhere(records["row"], measured)
    # An empty row stays, so that its trial can be set aside by name.
    return records.take(keep | ~anywhere(records["row"], keep))
