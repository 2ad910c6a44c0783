"""A table's columns with their meanings, after the user's corrections."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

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
            "ignore", "moderator", *FIELDS, *_ARM_FIELDS, "visit", "higher_is_better", "lower_is_better", "n per arm",
            *(f"{field}_{arm}" for arm in ("treatment", "control") for field in _ARM_FIELDS),
        ]
    )
)  # fmt: skip
_SAMPLE = 300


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
        return [value for value in distinct(self.cells)[:_SAMPLE] if not is_missing(value)]

    @cached_property
    def has_numbers(self) -> bool:
        """Whether entries that start as numbers do are more than the odd one."""
        numbers = sum(_starts_as_number(value) for value in self.values)
        return numbers > 0 and 4 * numbers >= len(self.values)

    def changed(self, **changes: Any) -> "Column":
        column = replace(self, meaning=replace(self.meaning, **changes))
        column.__dict__["values"] = self.values
        return column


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
    if meaning.statistics and not (
        meaning.arm or meaning.number or meaning.effect or "each" in meaning.marks
    ):
        # The arm that the header names still holds, so columns={"IG Mw": "mean_followup"} does what it seems to.
        keeps_arm = own.arm and "unsure arm" not in own.marks and "difference" not in meaning.marks
        return replace(meaning, arm=own.arm) if keeps_arm else meaning
    return meaning
