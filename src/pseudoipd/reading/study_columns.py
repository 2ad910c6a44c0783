"""The columns that name each row's study."""

import re

import numpy as np

from pseudoipd.reading.arm_columns import arm_columns
from pseudoipd.reading.arrays import (
    Array,
    blank,
    distinct,
    each,
    filled_down,
    first_where,
    groups,
    joined,
    key_of,
    variety,
)
from pseudoipd.reading.columns import Column, find_header
from pseudoipd.reading.pool import Pool, filled_if_sparse, text
from pseudoipd.reading.request import Request, several
from pseudoipd.reading.tables import Table
from pseudoipd.wording import listed

_PUNCTUATION = re.compile(r"[.,()]")
_UNNAMED = "unnamed trial"
_WORDS_OF_NAMES = frozenset({"first", "last", "lead", "surname", "short", "acronym", "country", "identifier"})


def study_columns(table: Table, pool: Pool, request: Request) -> list[Column]:
    """The columns that name the study, if any do."""
    if request.study is not None:
        by_header = {column.header: column for column in pool.columns}
        return [by_header[find_header(table, name, "study")] for name in several(request.study)]
    if told := [column for column in pool.columns if column.fixed == "study"]:
        return told
    if headed := [column for column in pool.columns if column.values and _names_a_study(column)]:
        return [min(headed, key=_study_rank)]
    first = next((c for c in pool.columns if c.values and (c.text or not c.has_numbers)), None)
    return [first] if first and first.is_free_text and not first.meaning.is_known else []


def _study_rank(column: Column) -> tuple[bool, ...]:
    """Short names come before full references, and those before numbers."""
    is_long = bool(np.median([len(value) for value in column.values]) > 60)
    is_vague = "study" not in column.meaning.labels or bool(re.search("ref|cit|pub", column.text.lower()))
    return column.text != "study", column.is_all_numbers, is_long, is_vague, "code" in column.meaning.marks


def _names_a_study(column: Column) -> bool:
    meaning, labels = column.meaning, set(column.meaning.labels)
    if column.fixed or meaning.arm or meaning.visit or meaning.effect or "kind" in meaning.marks:
        return False
    if not labels:
        return bool({"name", "code"} & meaning.marks) and not meaning.rest and not meaning.statistics
    is_year = "year" in labels and column.is_all_numbers
    is_size = meaning.statistics and "num" not in column.text.lower()
    is_plain = labels <= {"study", "year"} and _WORDS_OF_NAMES.issuperset(meaning.rest)
    return "study" in labels and is_plain and not is_year and not is_size


def row_studies(table: Table, chosen: list[Column], pool: Pool, request: Request) -> Array:
    """Each row's study. Without a column of names, rows with arms are one trial and others one each."""
    whole = blank(len(table.lines), request.name or table.name or _UNNAMED)
    # A bare "id" that never repeats numbers people, if the rows have arms.
    is_serial = (
        bool(chosen) and chosen[0].text.lower() == "id" and len(distinct(chosen[0].cells)) == len(whole)
    )
    is_one_trial = (not chosen or is_serial) and arm_columns(pool, whole).role is not None
    if is_one_trial or not chosen:
        pool.account.notes.append("No column names the studies; study= would choose one.")
        return whole if is_one_trial else each(lambda line: f"{table.line_word} {line}", table.lines)
    names, *parts = (pool.claim(column, "study") for column in chosen)
    names = filled_down(names)
    names = first_where(groups(each(_citation_key, names)), names, names != "")
    for part in parts:
        names = joined(names, filled_if_sparse(part, names))
    return np.where(names == "", _UNNAMED, names if request.study is not None else _told_apart(names, pool))


def _citation_key(name: str) -> str:
    """What "Lee et al. (2020)" and "Lee et al 2020" share."""
    key = key_of(name)
    return " ".join(_PUNCTUATION.sub(" ", key).split()) if _PUNCTUATION.search(key) else key


def _told_apart(names: Array, pool: Pool) -> Array:
    """Add the year or the study's number where one name stands for several trials."""
    years = [c for c in pool.labelled("year") if c.share(re.compile(r"(19|20)\d\d").match)]
    numbers = [
        c for c in pool.labelled("study") if "code" in c.meaning.marks and c.meaning.labels == ("study",)
    ]
    for column in (*years[:1], *numbers[:1]):
        part = filled_down(text(column), names)
        is_shared = variety(groups(names), part, part != "") > 1
        numbers_rows = column in numbers and len(distinct(part)) == (part != "").sum()
        if is_shared.any() and not numbers_rows:
            pool.account.notes.append(
                f"{column.header!r} tells apart the trials named {listed(names[is_shared])}."
            )
            names = np.where(is_shared, joined(names, part), names)
    return names
