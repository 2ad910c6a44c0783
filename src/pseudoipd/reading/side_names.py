"""What the arms that run across are called in each trial."""

import re
from functools import partial

import numpy as np

from pseudoipd.reading.arm_names import stated_role
from pseudoipd.reading.arrays import Array, blank, each, joined
from pseudoipd.reading.columns import Column
from pseudoipd.reading.pool import Pool, text
from pseudoipd.reading.sides import NUMBERED_ROLES, side_of

_LONGEST_NAME = 80
_VERSUS = re.compile(r" (?:vs?\.?|versus) | ?/ ?(?![dk]\w{0,2}\b)", re.IGNORECASE)  # but not "mg/day"
_SAME_SIDE = NUMBERED_ROLES | {role: side for side, role in NUMBERED_ROLES.items()}


def side_labels(sides: list[str], pool: Pool, size: int) -> dict[str, dict[str, Array]]:
    """The arm, role and further names of each side."""
    if sides == [""]:
        return {"": {"side": blank(size)}}
    paired = _paired_names(sides, pool)
    labels = {}
    for side in sides:
        columns = sorted((column for column in pool.columns if _side_named(column, sides) == side), key=_rank)
        name, detail = blank(size) if columns else paired.get(side, blank(size)), blank(size)
        for column in columns:
            if (column is columns[0] and not column.meaning.rest) or "multi" in column.meaning.marks:
                name = joined(name, np.where(text(column) == name, "", text(column)))
                pool.account.headers[column.header] = f"arm_{NUMBERED_ROLES.get(side, side)}"
            else:
                detail = joined(detail, text(column))
        role = side.split()[0] if side.startswith(("treatment", "control")) else ""
        arm = np.where(name == "", side, name)
        labels[side] = {"side": blank(size, side), "arm": arm, "role": blank(size, role), "detail": detail}
    return labels


def _side_named(column: Column, sides: list[str]) -> str:
    """The side whose name, or dose, a column gives."""
    meaning = column.meaning
    if column.is_all_numbers or np.median([len(value) for value in column.values]) > _LONGEST_NAME:
        return ""
    if match := re.fullmatch(r"t(\d)", column.text):
        return f"group {match[1]}"
    if (
        meaning.statistics
        or meaning.visit
        or meaning.effect
        or {*meaning.labels, *meaning.rest} - {"arm", "dose"}
    ):
        return ""
    side = side_of(meaning)
    return next(
        (own for own in (side, f"group {meaning.number}", _SAME_SIDE.get(side, "")) if own in sides), ""
    )


def _rank(column: Column) -> tuple[bool, ...]:
    meaning = column.meaning
    return not column.fixed, bool(meaning.rest), "multi" in meaning.marks, "kind" in meaning.marks


def _paired_names(sides: list[str], pool: Pool) -> dict[str, Array]:
    """Both arms' names from one column of cells such as "Drug vs placebo"."""
    order = next(
        (pair for pair in ([*NUMBERED_ROLES], [*NUMBERED_ROLES.values()]) if {*pair} == {*sides}), None
    )
    for column in pool.columns if order else []:
        is_headed = column.meaning.labels == ("arm",) or column.text.lower().startswith(
            ("comparison", "contrast")
        )
        pairs = [_VERSUS.split(value) for value in column.values]
        is_reversed = "control" in sides and any(stated_role(pair[0]) == "control" for pair in pairs)
        if is_headed and pairs and not is_reversed and all(len(pair) == 2 for pair in pairs):
            cells = pool.claim(column, "arm")
            return {side: each(partial(_part, place), cells) for place, side in enumerate(order or [])}
    return {}


def _part(place: int, cell: str) -> str:
    return [*_VERSUS.split(cell), ""][place]
