"""From rows and slots to records: arms, visits and outcomes that ran across now run down."""

import re
from collections import defaultdict
from functools import partial

import numpy as np

from pseudoipd.completion.fields import VISITS
from pseudoipd.reading.arm_names import stated_role
from pseudoipd.reading.arrays import Array, anywhere, blank, each, joined
from pseudoipd.reading.cells import BOUND
from pseudoipd.reading.columns import Column
from pseudoipd.reading.headers import in_days
from pseudoipd.reading.labels import Pool, text
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import shortened
from pseudoipd.reading.sides import NUMBERED_ROLES, side_of
from pseudoipd.reading.slots import Slot
from pseudoipd.reading.tables import Table, is_numeric
from pseudoipd.reading.timing import PERCENT, days_of, time_unit
from pseudoipd.trials.provenance import Unused

_LONGEST_NAME = 80
_VERSUS = re.compile(r" (?:vs?\.?|versus) | ?/ ?(?![dk]\w{0,2}\b)", re.IGNORECASE)


def unpivot(table: Table, slots: list[Slot], labels: dict[str, Array], pool: Pool) -> Records:
    size = len(table.lines)
    sides, times, outcomes = (
        list(dict.fromkeys(slot.place[i] for slot in slots if slot.place[i])) or [""] for i in range(3)
    )
    names = _side_names(sides, pool, size)
    days = {time: _days_of(time, pool, size) for time in times}
    blocks = []
    for outcome in outcomes:
        for time in times:
            for is_percent in sorted({False, *(slot.is_percent for slot in slots)}):
                for side in sides:
                    place = (side, time, outcome)
                    own = [
                        s
                        for s in slots
                        if all(part in ("", whole) for part, whole in zip(s.place, place, strict=True))
                    ]
                    own = [
                        s
                        for s in own
                        if s.is_percent == is_percent or (is_percent and s.field.startswith("n_"))
                    ]
                    block = {
                        **labels,
                        **names.get(side, {}),
                        "row": np.arange(size),
                        "side": blank(size, side),
                    }
                    if outcome and len(outcomes) > 1:
                        block["outcome"] = joined(labels["outcome"], blank(size, outcome), ": ")
                    if time:
                        is_free = (labels["time"] == "") | (len(times) > 1)
                        block["time"] = np.where(is_free, time, labels["time"]).astype(object)
                        block["days"] = np.where(is_free, days[time], labels["days"])
                        block["is_firm"] = np.ones(size, dtype=bool)
                    if is_percent:
                        block["kind"] = blank(size, PERCENT)
                    blocks.append(_block(own, block, table))
    fields = dict.fromkeys(field for _, numbers in blocks for field in numbers)
    records = Records(
        {name: np.concatenate([block[name] for block, _ in blocks]) for name in blocks[0][0]},
        {f: np.concatenate([numbers.get(f, np.full(size, np.nan)) for _, numbers in blocks]) for f in fields},
        table.lines,
        pool.account,
        table.line_word,
    )
    for slot in slots:
        pool.account.unused += [
            Unused(f"{records.place([row])}, {slot.column.header}", shortened(slot.column.cells[row]), reason)
            for row, reason in slot.faults.items()
        ]
    records = _place_visits(records.take(np.argsort(records["row"], kind="stable")))
    return _without_empty_blocks(records, len(sides))


def _block(
    slots: list[Slot], labels: dict[str, Array], table: Table
) -> tuple[dict[str, Array], dict[str, Array]]:
    numbers: dict[str, Array] = {}
    fault = blank(len(table.lines))
    # A column for this very arm or visit overrules one for all of them.
    for slot in sorted(slots, key=lambda slot: sum(map(bool, slot.place))):
        is_new = ~np.isnan(slot.numbers)
        numbers[slot.field] = np.where(is_new, slot.numbers, numbers.get(slot.field, np.nan))
        for row, reason in slot.faults.items():
            if reason != BOUND and (slot.field.startswith("diff_") or "diff_" not in slot.field):
                cell = f"{slot.column.header} is {shortened(slot.column.cells[row], 40)!r} in {table.line_word} {table.lines[row]}"
                fault[row] = f"{fault[row]}; " * bool(fault[row]) + f"{cell} ({reason})"
    return {**labels, "fault": fault}, numbers


def _side_names(sides: list[str], pool: Pool, size: int) -> dict[str, dict[str, Array]]:
    """The label, role and further names of each arm that runs across."""
    if sides == [""]:
        return {}
    paired = _paired_names(sides, pool, size)
    same = NUMBERED_ROLES | {role: side for side, role in NUMBERED_ROLES.items()}
    columns: dict[str, list[Column]] = defaultdict(list)
    for column in pool.columns:
        meaning, side = column.meaning, side_of(column.meaning)
        side = next((s for s in (side, f"group {meaning.number}", same.get(side)) if s in sides), "")
        is_name = not (meaning.statistics or meaning.visit or meaning.effect or set(meaning.labels) - {"arm"})
        is_name = (is_name and set(meaning.rest) <= {"dose"}) or (
            column.text.lower() in ("t1", "t2", "t3", "t4")
        )
        if column.text.lower() in ("t1", "t2", "t3", "t4"):
            side = f"group {column.text[1]}"
        if side in sides and is_name and column.values and not all(map(is_numeric, column.values)):
            columns[side].append(column)
    names = {}
    for side in sides:
        usable = [c for c in columns[side] if np.median([len(v) for v in c.values]) <= _LONGEST_NAME]
        usable.sort(
            key=lambda c: (
                not c.fixed,
                bool(c.meaning.rest),
                "multi" in c.meaning.marks,
                "kind" in c.meaning.marks,
            )
        )
        name, detail = (blank(size) if usable else paired[side]), blank(size)
        for column in usable:
            if (column is usable[0] and not column.meaning.rest) or "multi" in column.meaning.marks:
                name = joined(name, text(column))
                pool.account.headers[column.header] = f"arm_{NUMBERED_ROLES.get(side, side)}"
            else:
                detail = joined(detail, text(column))
        role = side.split()[0] if side.startswith(("treatment", "control")) else ""
        names[side] = {
            "arm": np.where(name == "", side, name).astype(object),
            "role": blank(size, role),
            "detail": detail,
        }
    return names


def _paired_names(sides: list[str], pool: Pool, size: int) -> dict[str, Array]:
    """Both arms' names from one column of cells such as "Drug vs placebo"."""
    for column in pool.columns:
        is_headed = column.meaning.labels == ("arm",) or column.text.lower().startswith(
            ("comparison", "contrast")
        )
        pairs = [_VERSUS.split(value) for value in column.values]
        order = next(
            (o for o in (list(NUMBERED_ROLES), list(NUMBERED_ROLES.values())) if set(o) == set(sides)), []
        )
        is_paired = all(len(pair) == 2 for pair in pairs)
        is_ordered = "control" not in sides or all(stated_role(pair[0]) != "control" for pair in pairs)
        if is_headed and pairs and order and is_paired and is_ordered:
            cells = pool.claim(column, "arm")
            return {side: each(partial(_part, place), cells) for place, side in enumerate(order)}
    return {side: blank(size) for side in sides}


def _part(place: int, cell: str) -> str:
    return [*_VERSUS.split(cell), ""][place]


def _days_of(time: str, pool: Pool, size: int) -> Array:
    """When a visit that has its own columns took place, from its name or from a column such as "time (fu1)"."""
    for column in pool.columns:
        if time and column.meaning.time == time and "time" in column.meaning.labels and column.has_numbers:
            unit = time_unit(column.text)
            cells = pool.claim(column, "time")
            pool.account.details[column.header] = time
            return days_of(cells, unit)
    return np.full(size, in_days(time))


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
