"""A table's columns with their meanings, after the user's corrections."""

import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from pseudoipd.completion.fields import CONTRAST_FIELDS, FIELDS, NUMBER_FIELDS, VISITS
from pseudoipd.errors import DataError
from pseudoipd.reading.arrays import Array, distinct, key_of, text_of
from pseudoipd.reading.cells import is_missing, tidy
from pseudoipd.reading.headers import Meaning, parse
from pseudoipd.reading.request import Request
from pseudoipd.reading.tables import Table
from pseudoipd.reading.vocabulary import CONVENTIONS, WORDS

_ARM_FIELDS = (
    "arm",
    "mean",
    "sd",
    "se",
    "median",
    "spread",
    *(field for field in NUMBER_FIELDS if field not in CONTRAST_FIELDS),
    *(
        f"{pair}_{visit}"
        for pair in ("mean (sd)", "mean (se)", "median (iqr)", "median (range)")
        for visit in VISITS
    ),
)
COLUMN_FIELDS = tuple(
    dict.fromkeys(
        [
            "ignore", "moderator", *FIELDS, *_ARM_FIELDS, "visit", "person", "mean_reduction", "higher_is_better", "lower_is_better", "n per arm",
            *(f"{field}_{arm}" for arm in ("treatment", "control") for field in _ARM_FIELDS),
        ]
    )
)  # fmt: skip
_SAMPLE = 150
_BOTH_ARMS = re.compile(r"[(\[]?\b([A-Za-z]+) ?(?:/|vs\.?|:) ?([A-Za-z]+)\b[)\]]?")
_SLASH = re.compile(r" ?(?:/|vs\.?|:) ?")


@dataclass(frozen=True, eq=False)
class Column:
    header: str
    text: str  # the header as written, which may repeat
    meaning: Meaning
    cells: Array
    fixed: str = ""  # what the user said it is

    @cached_property
    def values(self) -> list[str]:
        """Its first few hundred distinct entries, which is enough to tell what kind of column it is."""
        return [
            value
            for value in distinct(self.cells[self.cells != ""][: 20 * _SAMPLE])[:_SAMPLE]
            if not is_missing(value)
        ]

    @cached_property
    def has_numbers(self) -> bool:
        """Whether entries that start as numbers do are more than the odd one."""
        numbers = sum(_starts_as_number(value) for value in self.values)
        return numbers > 0 and 4 * numbers >= len(self.values)

    def changed(self, **changes: Any) -> "Column":
        column = replace(self, meaning=replace(self.meaning, **changes))
        column.__dict__["values"] = self.values
        return column


def field_words(column: Column) -> str:
    """A column's statistics as `columns=` takes them, such as "mean (sd)"."""
    first, *others = column.meaning.statistics or ("mean",)
    return f"{first} ({', '.join(others)})" if others else first


def _starts_as_number(value: str) -> bool:
    return tidy(value).lstrip("-+<>=~±([.,nN ")[:1].isdigit()


def find_header(table: Table, name: object, keyword: str) -> str:
    """The header that the user means, whatever its case and spacing."""
    if text_of(name) in table.headers:
        return text_of(name)
    matches = [header for header in table.headers if key_of(header) == key_of(name)]
    if len(matches) == 1:
        return matches[0]
    close = get_close_matches(text_of(name), table.headers, 3)
    offer = f"Did you mean {' or '.join(map(repr, close))}?" if close else f"The headers are {table.headers}."
    raise DataError(f"{keyword}= names {name!r}, which is not a column. {offer}")


def columns_of(table: Table, request: Request) -> list[Column]:
    """Every column, with what its header says or what the user says instead."""
    keys = [text.lower() for text in table.texts]
    spelt = {key: words for names in CONVENTIONS if set(names) <= set(keys) for key, words in names.items()}
    told = {
        find_header(table, h, "columns"): field or "ignore" for h, field in (request.columns or {}).items()
    }
    columns = []
    for place, (header, text) in enumerate(zip(table.headers, table.texts, strict=True)):
        meaning = parse(spelt.get(keys[place], text))
        if header in told:
            meaning = _told(header, text_of(told[header]), meaning)
        columns.append(Column(header, text, meaning, table.cells[:, place], text_of(told.get(header, ""))))
    return columns


def _told(header: str, field: str, own: Meaning) -> Meaning:
    if field in ("ignore", "moderator", "filled"):
        return Meaning(rest=(field,))
    meaning = parse(field)
    if meaning.rest or not meaning.is_known:
        close = get_close_matches(field, [*COLUMN_FIELDS, *(" ".join(words) for words in WORDS)], 3)
        raise DataError(
            f"columns= maps {header!r} to {field!r}, which is not a field. "
            f"Try {', '.join(map(repr, close or FIELDS[:11]))}; pseudoipd.reading.COLUMN_FIELDS lists them."
        )
    if not meaning.statistics or meaning.effect or "each" in meaning.marks:
        return meaning
    # What the field leaves open, the header still says: columns={"IG pre": "mean (sd)"} keeps arm and visit.
    if not (meaning.arm or meaning.number):
        marks = meaning.marks | (own.marks & {"unsure arm"})
        meaning = replace(meaning, arm=own.arm, number=own.number, marks=marks)
    if not meaning.visit and field not in FIELDS:
        meaning = replace(meaning, visit=own.visit, time=own.time)
    return meaning


def split_shared_cells(table: Table) -> Table:
    """A column such as "N (treatment/control)", with cells such as "20/21", is two columns."""
    for header in table.headers:
        roles = _BOTH_ARMS.search(header)
        arms = [parse(word).arm for word in roles.groups()] if roles else []
        parts = (
            [_SLASH.split(cell) if not is_missing(cell) else ["", ""] for cell in table.column(header)]
            if arms
            else []
        )
        if sorted(arms) == ["control", "treatment"] and all(len(part) == 2 for part in parts):
            stem = " ".join(_BOTH_ARMS.sub(" ", header).split())
            for place, arm in enumerate(arms):
                table = table.plus(
                    f"{stem} {arm}".strip(), np.array([part[place] for part in parts], dtype=object)
                )
            table = table.minus(header)
    return table
