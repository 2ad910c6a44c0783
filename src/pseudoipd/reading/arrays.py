"""Columns of text and groups of rows. Work is done once per distinct value, which keeps long sheets fast."""

from collections.abc import Callable
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
_PUNCTUATION = str.maketrans("‘’–—‐", "''---")
_INVISIBLE = str.maketrans("", "", "\u200b\ufeff")


def text_of(value: object) -> str:
    """A cell as the user would type it."""
    if isinstance(value, str):
        return " ".join((value if value.isascii() else normalize("NFC", value).translate(_INVISIBLE)).split())
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def key_of(value: object) -> str:
    """What two spellings of one label share."""
    text = text_of(value)
    text = text if text.isascii() else normalize("NFKC", text).translate(_PUNCTUATION)
    return text.casefold().replace("_", " ").removesuffix(".")


def each(function: Callable[[Any], Any], values: Array, dtype: Any = object) -> Array:
    """`function` of every value."""
    codes, distinct = pd.factorize(values, use_na_sentinel=values.dtype == object)
    return np.fromiter(map(function, distinct), dtype, len(distinct))[codes]


def distinct(values: Array) -> list[Any]:
    """The values that are not blank, in order of appearance."""
    return [value for value in dict.fromkeys(values.tolist()) if value != ""]


def blank(size: int, text: str = "") -> Array:
    return np.full(size, text, dtype=object)


def joined(first: Array, second: Array, between: str = " ") -> Array:
    """Two columns of text as one."""
    if not any(second):
        return first
    return np.where((first != "") & (second != ""), first + between + second, first + second)


def groups(*columns: Array) -> Array:
    """A code for each distinct combination, counted from 0 in order of appearance."""
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        if len(column) and (column[0] != column[-1] or (column != column[0]).any()):
            own, values = pd.factorize(column)
            codes = pd.factorize(codes * (len(values) + 1) + own + 1)[0]
    return codes


def total(group: Array, values: Array) -> Array:
    """For each row, its group's sum."""
    return np.bincount(group, weights=values)[group]


def anywhere(group: Array, mask: Array) -> Array:
    """For each row, whether any row of its group is in `mask`."""
    return total(group, mask) > 0


def is_first(group: Array) -> Array:
    return ~pd.Index(group).duplicated()


def variety(group: Array, values: Array, mask: Array | None = None) -> Array:
    """For each row, how many distinct values its group has among the rows in `mask`."""
    mask = np.ones(len(group), dtype=bool) if mask is None else mask
    return total(group, is_first(groups(group, values, mask)) & mask)


def smallest(group: Array, values: Array) -> Array:
    """For each row, its group's least value, ignoring NaN."""
    least = np.full(len(group), np.nan)
    np.fmin.at(least, group, values)
    return least[group]


def spread_of(group: Array, values: Array) -> tuple[Array, Array]:
    """For each row, its group's least and greatest values."""
    return smallest(group, values), -smallest(group, -values)


def first_where(group: Array, values: Array, mask: Array) -> Array:
    """For each row, its group's first value in `mask`; its own if there is none."""
    rows = np.arange(len(group))
    first = smallest(group, np.where(mask, rows, np.nan))
    return values[np.where(np.isnan(first), rows, first).astype(int)]


def filled_down(values: Array, within: Array | None = None) -> Array:
    """Blanks take the text above them, but not from another run of `within`."""
    stops = values != ""
    if within is not None:
        stops[1:] |= within[1:] != within[:-1]
    return values[np.maximum.accumulate(np.where(stops, np.arange(len(values)), 0))]


def one_spelling(values: Array, *within: Array) -> Array:
    """Labels that differ only in case take the first one's spelling."""
    return first_where(groups(each(key_of, values), *within), values, values != "")
