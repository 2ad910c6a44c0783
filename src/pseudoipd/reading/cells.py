"""Numbers from cells, which may hold several."""

import re
from unicodedata import normalize

import numpy as np
import pandas as pd

from pseudoipd.errors import DataError
from pseudoipd.reading.arrays import Array, each
from pseudoipd.reading.headers import SPREADS, parse
from pseudoipd.reading.notation import Notation
from pseudoipd.reading.vocabulary import MISSING, NO, YES

BOUND = "a bound on p, from which nothing can be derived"
_SIGNS = str.maketrans("−–—‐‑·٫’", "-----..'", "*†‡§¶ᵃᵇᶜᵈᵉ¹²³⁴⁵⁶⁷⁸⁹⁰")
_DIGITS = "|".join(
    [
        r"\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?",  # 1 234,5
        r"\d{1,3}(?:,\d{3})+\.\d+",  # 1,234.5
        r"\d{1,3}(?:\.\d{3})+,\d+",  # 1.234,5
        r"\d{1,3}(?:[.,]\d{3}){2,}",  # 1,234,567
        r"\d*[.,]?\d+\.?",
    ]
)
_NUMBER = rf"([-+]? ?(?:{_DIGITS})(?:[eE][-+]?\d+)?) ?%?"
_PAIR = rf"{_NUMBER} ?(?:to|-|[,;~:]|/) ?{_NUMBER}"
_NAME = r"(?:((?:\d\d ?% ?)?[A-Za-z.]{2,5}) ?[=:]? ?)?"
_ONE = re.compile(rf"(?:[nNrpP] ?= ?|[=~≈] ?)?{_NUMBER}")
_TWO = re.compile(rf"{_NUMBER} ?(?:(?:±|\+/?-|[;/]|, ) ?|[(\[] ?(?:± ?)?){_NAME}{_NUMBER} ?[)\]]?")
_PLAIN_PAIR = re.compile(r"(-?\d+(?:\.\d+)?) ?[(±] ?(\d+(?:\.\d+)?)\)?")  # the quick way for most cells
_THREE = re.compile(rf"{_NUMBER},? ?[(\[] ?{_NAME}{_PAIR} ?[)\]]")
_ENDS = re.compile(rf"[(\[]? ?{_PAIR} ?[)\]]?")
_BRACKETED = re.compile(rf"(?:± ?|\+/?- ?|[(\[] ?){_NUMBER} ?[)\]]?")
_COUNT = re.compile(rf"{_NUMBER}(?: ?(?:/|of|out of) ?{_NUMBER})?(?: ?\([\d., ]+%?\))?")
_LONE_MEAN = re.compile(r"(.*\d) ?(?:± ?|\()(?:NR|NA|n/a|-|\?)\)?", re.IGNORECASE)
_BOUND = re.compile(r"[pP]? ?[<>≤≥]=? ?[\d.,]+|n\.?s\.?|not significant|sig\.?", re.IGNORECASE)
_OWN_SIZE = re.compile(r"[,;]? ?[(\[]?\b[nN] ?= ?(\d+)[)\]]?[,;]? ?")
_BARE_SIZE = re.compile(r"^(\d+)[,;]? (?=-?\d.*[(±])|(?<=\))[,;]? (\d+)$")
_LAST_PAIR = re.compile(rf"(?<=[\d)\]]) ?[(\[] ?{_PAIR} ?[)\]]$")
_LABEL = re.compile(
    r"^[A-Za-z][A-Za-z ()]+[=:]?(?=[- ]*\.?\d)|(?<=[\d)\]]),? ?[(\[]?[A-Za-z][A-Za-z ,()\]]+$"
)
_COUNT_LAST = re.compile(r"[\d.,]+ ?% ?\((.*)\)")
_CENTRES = ("mean", "median")
_PAIRS = {"ci": ("ci_low", "ci_high"), "iqr": ("q1", "q3"), "range": ("min", "max")}
_COUNTS = frozenset({"n", "events", "nonevents", "clusters"})
_THOUSANDS = re.compile(r",\d{3}\b")
_LONGEST_CELL = 80


def tidy(cell: str) -> str:
    return (cell.replace("*", "") if cell.isascii() else normalize("NFKC", cell.translate(_SIGNS))).strip()


def is_missing(cell: str) -> bool:
    return not cell[-1:].isdecimal() and tidy(cell).lower() in MISSING


def holds_two(cell: str) -> bool:
    """Whether a cell looks like "12.3 (4.5)" or "12.3 ± 4.5"."""
    return len(cell) < _LONGEST_CELL and bool(re.search(r"\d ?(±|\+/?-|[(\[]) ?[-+]?[.,]?\d", tidy(cell)))


def read_column(
    cells: Array, statistics: tuple[str, ...], notation: Notation
) -> tuple[dict[str, Array], dict[int, str]]:
    """A column's numbers by statistic, and for each row that gave none the reason why."""
    if statistics == ("person",):
        cells = each(
            lambda cell: "1" if cell.lower() in YES - {"x"} else "0" if cell.lower() in NO - {"-1"} else cell,
            cells,
        )
    is_plain = statistics[0] != "ci" and not (
        statistics[0] in _COUNTS and "," in notation.marks and "." in "".join(cells)
    )
    if is_plain and (numbers := _plain_numbers(cells, notation)) is not None:
        return {statistics[0]: numbers}, {}
    codes, texts = pd.factorize(cells)
    unit = _shared_unit(texts)
    values: dict[str, Array] = {}
    reasons = {}
    for code, text in enumerate(texts):
        if is_missing(text):
            continue
        found = _read_cell(tidy(text).removesuffix(unit).strip(), statistics, notation)
        if not found or not np.isfinite(list(found.values())).all():
            reasons[code] = _why_not(tidy(text), statistics)
            continue
        for statistic, number in found.items():
            if statistic not in values:
                values[statistic] = np.full(len(texts), np.nan)
            values[statistic][code] = number
    faults = {int(row): reasons[codes[row]] for row in np.flatnonzero(np.isin(codes, list(reasons)))}
    return {statistic: numbers[codes] for statistic, numbers in values.items()}, faults


def as_numbers(cells: Array, notation: Notation) -> Array | None:
    """A column's numbers, if it has nothing else and their notation is clear."""
    if (numbers := _plain_numbers(cells, notation)) is not None:
        return numbers
    if not all(not cell or _ONE.fullmatch(tidy(cell)) for cell in pd.unique(cells)):
        return None
    try:
        return read_column(cells, ("value",), notation)[0].get("value")
    except DataError:
        return None


def _plain_numbers(cells: Array, notation: Notation) -> Array | None:
    """The quick way, for a column that Python reads as it is."""
    text = "\n".join(cells)
    if notation.marks == {","} and "." not in text:
        cells = (
            np.array(text.replace(",", ".").split("\n"), dtype=object)
            if not _THOUSANDS.search(text)
            else cells
        )
    elif notation.marks == {","} and not notation.typed:
        return None
    present = (cells != "") & (cells != "NA")
    numbers = np.full(len(cells), np.nan)
    try:
        numbers[present] = cells[present].astype(float)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers[present]).all() and "_" not in text else None


def _shared_unit(texts: Array) -> str:
    """A unit that follows every number of a column."""
    if not any(text[-1:].isalpha() for text in texts):
        return ""
    numbers = [tidy(text) for text in texts if len(text) < _LONGEST_CELL and re.search(r"\d", text)]
    endings = {match[0] if (match := re.search(r"[A-Za-z/]+$", text)) else "" for text in numbers}
    unit = endings.pop() if len(endings) == 1 and len(numbers) > 1 else ""
    return "" if summary_named(unit) else unit


def summary_named(label: str) -> tuple[str, ...]:
    """The statistics of a label such as "SE" or "median (IQR)", if it says nothing else."""
    meaning = parse(label)
    names = tuple(name.rstrip("?") for name in meaning.statistics)
    is_summary = {*_CENTRES, "sd", "se", *_PAIRS}.issuperset(names) and meaning.level in (None, 0.95)
    return names if is_summary and len(label) > 1 and meaning.is_bare else ()


def _read_cell(text: str, statistics: tuple[str, ...], notation: Notation) -> dict[str, float]:
    if len(text) > _LONGEST_CELL:
        return {}
    is_usual = statistics in (("mean", "sd"), ("mean", "se")) and notation.marks != {","}
    if is_usual and (match := _PLAIN_PAIR.fullmatch(text)):
        return {statistics[0]: float(match[1]), statistics[1]: float(match[2])}
    text, statistics = _relabelled(text, statistics)
    text, extras = _without_extras(text, statistics)
    found = _parts(text, *_leading(text, statistics), notation)
    found = found | extras if found else {}
    return {name: notation.number(number, name in _COUNTS) for name, number in found.items() if number}


def _relabelled(text: str, statistics: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """A cell such as "0.3 (SE)" or "median 5 (IQR 3-8)" overrules its header."""
    match = _LABEL.search(text)
    if not match or not (named := summary_named(match[0].strip())):
        return text, statistics
    text, spreads = text.replace(match[0], "", 1).strip(), tuple(name for name in named if name in SPREADS)
    if statistics[0] in SPREADS:
        return (text, spreads) if spreads else ("", statistics)
    if statistics[0] not in _CENTRES:
        return "", statistics
    if not spreads:
        return text, statistics if named[0] == statistics[0] else named
    return text, named if named[0] in _CENTRES else (statistics[0], *spreads)


def _without_extras(text: str, statistics: tuple[str, ...]) -> tuple[str, dict[str, str]]:
    """Take off what follows a centre and its spread: an n, or a range."""
    extras: dict[str, str] = {}
    if statistics[0] not in _CENTRES:
        return text, extras
    if match := _OWN_SIZE.search(text) or (_BARE_SIZE.search(text) if "n" in statistics else None):
        extras["n"] = match[match.lastindex or 0]
        text = text[: match.start()] + text[match.end() :]
    last = [name for name in statistics if name in SPREADS][1:]
    if (
        last
        and last[-1] in _PAIRS
        and (match := _LAST_PAIR.search(text))
        and holds_two(text[: match.start()])
    ):
        extras |= zip(_PAIRS[last[-1]], match.groups(), strict=True)
        text = text[: match.start()]
    return text, extras


def _leading(text: str, statistics: tuple[str, ...]) -> tuple[str, str]:
    """What a cell's first two parts are. Where its header offers a choice, the cell's shape decides."""
    spreads = [name for name in statistics if name in SPREADS]
    pairs = [name for name in spreads if name in _PAIRS]
    if statistics[0] in SPREADS:
        is_pair = len(pairs) == 1 and not _ONE.fullmatch(text) and _ENDS.fullmatch(text)
        return (pairs[0], "") if is_pair else (statistics[0], (*statistics, "")[1])
    if set(_CENTRES) <= set(statistics) and (spreads or not holds_two(text)):
        if _THREE.fullmatch(text) and not _TWO.fullmatch(text):
            return ("mean" if pairs == ["ci"] else "median"), pairs[0] if len(pairs) == 1 else ""
        return "mean", next((name for name in spreads if name not in pairs), "")
    return statistics[0], (*spreads, *statistics[1:], "")[0]


def _parts(text: str, first: str, second: str, notation: Notation) -> dict[str, str]:
    if lone := _LONE_MEAN.fullmatch(text):
        text = lone[1]
    found: dict[str, str] = {}
    if first == "events":
        text = share[1] if (share := _COUNT_LAST.fullmatch(text)) else text
        if "%" not in text.partition("(")[0] and (match := _COUNT.fullmatch(text)):
            found = {"events": match[1], "n": match[2]}
    elif first in _PAIRS and not _is_width(text, first, notation) and (match := _ENDS.fullmatch(text)):
        found = dict(zip(_PAIRS[first], match.groups(), strict=True))
    elif match := _ONE.fullmatch(text) or (_BRACKETED.fullmatch(text) if first in SPREADS else None):
        found = {} if first == "ci" or (first == "n" and "%" in text) else {first: match[1]}
    elif (match := _THREE.fullmatch(text)) and (name := _named(match[2], second)) in _PAIRS:
        is_width = _is_width(text[match.start(3) : match.end(4)], name, notation)
        ends = (
            {name: f"{match[3]},{match[4]}"}
            if is_width
            else dict(zip(_PAIRS[name], match.group(3, 4), strict=True))
        )
        found = {first: match[1], **ends}
    elif (match := _TWO.fullmatch(text)) and (name := _named(match[2], second)) not in ("", "ci"):
        found = {first: match[1], name: match[3]}
    return found


def _is_width(text: str, statistic: str, notation: Notation) -> bool:
    """Where commas mark decimals, "2,8" is one number."""
    return statistic != "ci" and notation.marks == {","} and bool(re.fullmatch(r"\d+,\d+", text))


def _named(word: str | None, otherwise: str) -> str:
    """A cell such as "4.1 (SE 0.3)" overrules its header."""
    if not word:
        return otherwise
    meaning = parse(word)
    is_usual = meaning.level in (None, 0.95)
    return meaning.statistics[0] if is_usual and SPREADS & set(meaning.statistics[:1]) else ""


def _why_not(text: str, statistics: tuple[str, ...]) -> str:
    if statistics == ("p",) and _BOUND.fullmatch(text):
        return BOUND
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return "a date, which a spreadsheet may have made out of a number"
    if holds_two(text):
        return "holds numbers that its header does not name"
    return "not a number"
