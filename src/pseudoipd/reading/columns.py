"""A table's columns with their meanings, after the user's corrections."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from pseudoipd.completion.fields import CONTRAST_FIELDS, FIELDS, NUMBER_FIELDS, VISITS
from pseudoipd.errors import DataError
from pseudoipd.reading.arrays import Array, distinct, each, key_of, text_of
from pseudoipd.reading.cells import holds_two, is_missing, tidy
from pseudoipd.reading.headers import LOCATIONS, SPREADS, Meaning, parse
from pseudoipd.reading.request import Request
from pseudoipd.reading.tables import Table, is_numeric
from pseudoipd.reading.vocabulary import CONVENTIONS, NO, WORDS, YES

# What a repeated control's n is. These add to a header's meaning, and do not replace it.
CONTROL_SIZES = ("n whole", "n divided")
_ARM_FIELDS = (
    "arm",
    "mean",
    "sd",
    "se",
    "median",
    "spread",
    "mean or median",
    "events_percent",
    "events_proportion",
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
            "ignore", "moderator", *FIELDS, *_ARM_FIELDS, "visit", "person", "mean_reduction",
            "higher_is_better", "lower_is_better", "n per arm", *CONTROL_SIZES,
            *(f"{field}_{arm}" for arm in ("treatment", "control") for field in _ARM_FIELDS),
        ]
    )
)  # fmt: skip
_CENTRES = LOCATIONS | {"value", "implied", "person"}
_SAMPLE = 150
_BOTH_ARMS = re.compile(r"[(\[]?\b([A-Za-z]+) ?(?:/|vs\.?|:) ?([A-Za-z]+)\b[)\]]?")
_LABEL = re.compile(r"^(sd|sem?|iqr|mean|median)[ =:]+", re.IGNORECASE)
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
        """Its first distinct entries, which is enough to tell what kind of column it is."""
        return [
            value
            for value in distinct(self.cells[self.cells != ""][: 20 * _SAMPLE])[:_SAMPLE]
            if not is_missing(value)
        ]

    def share(self, test: Callable[[str], object]) -> float:
        """The fraction of its values that pass a test."""
        return sum(bool(test(value)) for value in self.values) / max(len(self.values), 1)

    @cached_property
    def has_numbers(self) -> bool:
        return self.share(_starts_as_number) >= 0.25

    @property
    def is_all_numbers(self) -> bool:
        return all(map(is_numeric, self.values))

    @property
    def is_free_text(self) -> bool:
        """Whether it holds words, and the user has not said what they are."""
        return bool(self.values) and not self.has_numbers and not self.fixed

    @property
    def is_flag(self) -> bool:
        return self.share(lambda value: value.lower() in YES | NO) == 1

    @property
    def holds_pairs(self) -> bool:
        return self.share(holds_two) > 0.5

    @property
    def is_filled(self) -> Array:
        return ~each(is_missing, self.cells, bool)

    @property
    def is_yes(self) -> Array:
        return each(lambda cell: cell.lower() in YES, self.cells, bool)

    @property
    def is_location(self) -> bool:
        """Whether it says where an arm's values lie, as a mean, a median or a count of events does."""
        return not self.meaning.effect and not _CENTRES.isdisjoint(self.meaning.statistics)

    @property
    def has_spread(self) -> bool:
        return not SPREADS.isdisjoint(self.meaning.statistics) or self.holds_pairs

    @property
    def statistic_words(self) -> str:
        """Its statistics as `columns=` takes them, such as "mean (sd)"."""
        first, *others = self.meaning.statistics or ("mean",)
        return f"{first} ({', '.join(others)})" if others else first

    def changed(self, **changes: Any) -> "Column":
        """A copy with parts of its meaning changed."""
        column = replace(self, meaning=replace(self.meaning, **changes))
        column.__dict__["values"] = self.values
        return column


def by_meaning(key: Callable[[Meaning], Any], columns: Iterable[Column]) -> dict[Any, list[Column]]:
    sets: dict[Any, list[Column]] = {}
    for column in columns:
        sets.setdefault(key(column.meaning), []).append(column)
    return sets


def _starts_as_number(value: str) -> bool:
    return _LABEL.sub("", tidy(value)).lstrip("-+<>=~±([.,nN ")[:1].isdigit()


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
        field = text_of(told.get(header, ""))
        if field in CONTROL_SIZES:
            meaning, field = replace(meaning, marks=meaning.marks | {field}), ""
        elif field:
            meaning = _told(header, field, meaning)
        columns.append(Column(header, text, meaning, table.cells[:, place], field))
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
