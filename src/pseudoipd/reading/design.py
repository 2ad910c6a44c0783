"""Design, direction of benefit and unit, in the words that a table of trials uses."""

import re

import numpy as np

from pseudoipd.reading.arrays import (
    Array,
    blank,
    distinct,
    each,
    first_where,
    groups,
    key_of,
)
from pseudoipd.reading.pool import Pool, filled_if_sparse, text
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import ask

_DESIGNS = {
    "cluster": r"(?<!non-)(?<!non )(?<!not )\bcluster|^c-?rct$",
    "crossover": r"cross[ -]?over|^x-?over$",
    "parallel": r"parallel",
}
_HIGHER = re.compile(r"(high(er)?|increased?s?|more|up|greater|larger|↑)\b ?(.*)")
_LOWER = re.compile(r"(low(er)?|decreased?s?|less|down|reduction|smaller|↓)\b ?(.*)")
_BAD = re.compile(r"worse|bad|severe|poor|harm|symptom")
_BENEFIT = re.compile(r"improvement|benefit|favou?rable")
_OPPOSITE = {"higher": "lower", "lower": "higher", "": ""}


def design_labels(pool: Pool, study: Array) -> dict[str, Array]:
    design, unit = _design(pool, len(study)), blank(len(study))
    if units := [c for c in pool.labelled("unit") if not c.has_numbers and c.meaning.marks <= {"name"}]:
        unit = filled_if_sparse(pool.claim(units[0], "unit"), study)
    return {
        "design": first_where(groups(study), design, design != ""),
        "unit": unit,
        **_direction(pool, study),
    }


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
        if name in ("cluster", "crossover") and is_plain and column.is_flag:
            pool.claim(column, "design")
            design = np.where(column.is_yes, name, design)
    return design


def _named_direction(value: str) -> str:
    for direction, pattern in (("higher", _HIGHER), ("lower", _LOWER)):
        if match := pattern.match(key_of(value)):
            return _OPPOSITE[direction] if _BAD.search(match[3]) else direction
    return ""


def _direction(pool: Pool, study: Array) -> dict[str, Array]:
    """The direction; and, if a column marks reversed scales without saying which way is up, its marks."""
    direction, marked = blank(len(study)), blank(len(study))
    benefits = [
        c for c in pool.columns if c.is_free_text and _BENEFIT.fullmatch(key_of(c.text)) and not c.is_flag
    ]
    for column in pool.labelled("direction", "higher_is_better", "lower_is_better", other_words=1) + benefits:
        labels = column.meaning.labels
        if column.meaning.effect or "result" in column.text.lower() or "finding" in column.meaning.rest:
            continue
        if column.is_flag and "direction" not in labels:
            yes = "higher" if "higher_is_better" in labels else "lower"
            is_stated = (text(column) != "") | bool(column.fixed)
            direction = np.where(column.is_yes, yes, np.where(is_stated, _OPPOSITE[yes], "")).astype(object)
        elif all(map(_named_direction, column.values)):
            said = each(_named_direction, text(column))
            direction = each(_OPPOSITE.get, said) if _BAD.search(column.text.lower()) else said
        else:
            if column.is_flag and not (marked != "").any():
                marked = np.where(column.is_yes, column.header, "").astype(object)
            continue
        pool.claim(column, "direction")
        direction = filled_if_sparse(direction, study)
        return {"direction": direction, "reversed_by": blank(len(study))}
    return {"direction": direction, "reversed_by": marked}


def crossed_over(pool: Pool, size: int) -> Array:
    """Rows measured after the control arm was treated too."""
    for column in pool.columns:
        if re.fullmatch(r"(post|after)[ .-]?cross[ .-]?over", key_of(column.text)) and not column.fixed:
            return column.is_yes
    return np.zeros(size, dtype=bool)


def check_direction(arms: Records) -> None:
    """Marks of a reversed scale change the result, but do not say which way is better."""
    headers = distinct(arms["reversed_by"])
    if headers and (arms["reversed_by"] == "").any():
        ask(
            f"{headers[0]!r} marks some scales as running the other way. What holds where it is 1, yes or true?",
            columns=[{headers[0]: field} for field in ("higher_is_better", "lower_is_better", "moderator")],
        )
