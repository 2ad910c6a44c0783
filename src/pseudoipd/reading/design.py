"""Design, direction of benefit and unit, in the words that a table of trials uses."""

import re

import numpy as np

from pseudoipd.reading.arrays import Array, blank, each, filled_down, first_where, groups, key_of
from pseudoipd.reading.columns import Column
from pseudoipd.reading.labels import Pool, is_sparse, text
from pseudoipd.reading.vocabulary import NO, YES

_DESIGNS = {
    "cluster": r"(?<!non-)(?<!non )(?<!not )\bcluster|^c-?rct$",
    "crossover": r"cross[ -]?over|^x-?over$",
    "parallel": r"parallel",
}
_HIGHER = re.compile(r"(high(er)?|increased?s?|more|up|greater|larger|↑)\b ?(.*)")
_LOWER = re.compile(r"(low(er)?|decreased?s?|less|down|reduction|smaller|↓)\b ?(.*)")
_BAD = re.compile(r"worse|bad|severe|poor|harm|symptom")
_OPPOSITE = {"higher": "lower", "lower": "higher", "": ""}


def design_labels(pool: Pool, study: Array) -> dict[str, Array]:
    labels = {"design": _design(pool, len(study)), "unit": blank(len(study))}
    for name, column in (("unit", next((c for c in pool.labelled("unit") if not c.has_numbers), None)),):
        if column and not column.meaning.marks - {"name"}:
            values = pool.claim(column, name)
            labels[name] = filled_down(values, study) if is_sparse(values) else values
    labels["design"] = first_where(groups(study), labels["design"], labels["design"] != "")
    return {**labels, **_direction(pool, study)}


def is_flag(column: Column) -> bool:
    return bool(column.values) and {value.lower() for value in column.values} <= YES | NO


def is_yes(column: Column) -> Array:
    return each(lambda cell: cell.lower() in YES, column.cells, bool)


def _named_design(value: str) -> str:
    return next((name for name, words in _DESIGNS.items() if re.search(words, key_of(value))), value)


def _design(pool: Pool, size: int) -> Array:
    columns = pool.labelled("design") or [
        column
        for column in pool.columns
        if re.fullmatch(r"(study|trial|rct)[ _.]?type|type of (study|trial|rct)", column.text, re.I)
        and not column.fixed
    ]
    design = each(_named_design, pool.claim(columns[0], "design")) if columns else blank(size)
    for column in pool.columns:
        name = _named_design(column.text.removeprefix("is_"))
        is_plain = not column.meaning.visit and not column.fixed and len(column.text) < 30
        if name in ("cluster", "crossover") and is_plain and is_flag(column):
            pool.claim(column, "design")
            design = np.where(is_yes(column), name, design)
    return design


def _named_direction(value: str) -> str:
    for direction, pattern in (("higher", _HIGHER), ("lower", _LOWER)):
        if match := pattern.match(key_of(value)):
            return _OPPOSITE[direction] if _BAD.search(match[3]) else direction
    return ""


def _direction(pool: Pool, study: Array) -> dict[str, Array]:
    """The direction; and, if a column marks reversed scales without saying which way is up, its marks."""
    direction, marked = blank(len(study)), blank(len(study))
    for column in pool.labelled("direction", "higher_is_better", "lower_is_better", other_words=1):
        labels = column.meaning.labels
        if column.meaning.effect or "result" in column.text.lower() or "finding" in column.meaning.rest:
            continue
        if is_flag(column) and "direction" not in labels:
            yes = "higher" if "higher_is_better" in labels else "lower"
            is_stated = (text(column) != "") | bool(column.fixed)
            direction = np.where(is_yes(column), yes, np.where(is_stated, _OPPOSITE[yes], "")).astype(object)
        elif all(map(_named_direction, column.values)):
            said = each(_named_direction, text(column))
            direction = each(_OPPOSITE.get, said) if _BAD.search(column.text.lower()) else said
        else:
            if is_flag(column) and not (marked != "").any():
                marked = np.where(is_yes(column), column.header, "").astype(object)
            continue
        pool.claim(column, "direction")
        direction = filled_down(direction, study) if is_sparse(direction) else direction
        return {"direction": direction, "reversed_by": blank(len(study))}
    return {"direction": direction, "reversed_by": marked}
