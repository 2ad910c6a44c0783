"""From a header's text to words of the vocabulary, and the times among them."""

import math
import re
import unicodedata
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from pseudoipd.reading.vocabulary import DAYS, TIME_UNITS, WORDS

Phrase = tuple[str, ...]

_LONGEST_PHRASE = max(map(len, WORDS))
_LONGEST_RUN = 40
# Each phrase with its spaces left out. A single word comes last, so that "baseline" is not "base line".
_JOINED = {
    "".join(phrase): phrase
    for phrase in sorted(WORDS, key=len, reverse=True)
    if len(phrase) == 1 or min(map(len, phrase)) > 1
}
_IN_PHRASES = frozenset(word for phrase in WORDS for word in phrase)
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=^[nm])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_CAPITALS = re.compile(r"(?<![A-Za-z])[A-Z]{2}(?![A-Za-z])")
_OFTEN_MISTYPED = ("baseline", "intervention", "experimental", "treatment", "control", "placebo")
_UNITS = "|".join(unit for unit in TIME_UNITS if len(unit) > 1)
_TIME = re.compile(
    rf"""(?<![\d.]) (?<!arm) (?<!grp) (?<!group) (?<!g)                 # in "grp1m" the 1 numbers an arm
    (\d{{1,4}}(?:[.,]\d+)?)
    (?: ({_UNITS}|[hdwmy]) | [ _.-]({_UNITS})(?![ _.]?\d) ) (?![a-z])   # "6m", "6 months"
    | (?<![a-z]) (?: ({_UNITS})[ _.]? | (w) ) (-?\d{{1,3}}(?:\.\d)?) (?!\d)   # "week 6", "w6"
    """,
    re.IGNORECASE | re.VERBOSE,
)


class Word(NamedTuple):
    kind: str  # a key of the vocabulary, "number" for a lone digit, or "rest"
    meaning: str
    spelling: str


def plain(text: str) -> str:
    """Text without accents or odd forms of letters."""
    text = text.replace("Δ", " delta ").replace("∆", " delta ").replace("µ", "u").replace("μ", "u")
    text = text.replace("pós", "post").replace("Pós", "Post")  # or it would count positives
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter)
    )


def find_time(text: str) -> tuple[float, str, str] | None:
    """The amount and unit of a time such as "12 wk" or "Day 3", and the text around it."""
    if not (match := _TIME.search(text)):
        return None
    amount = float((match[1] or match[6]).replace(",", "."))
    unit = TIME_UNITS.get(next(filter(None, match.group(2, 3, 4, 5))).lower())
    return (amount, unit, f"{text[: match.start()]} {text[match.end() :]}") if unit else None


def time_name(amount: float, unit: str) -> str:
    return f"{amount:g} {unit}{'' if amount == 1 else 's'}"


def in_days(text: str, unit: str = "") -> float:
    """A time in days, or NaN. A bare number is in `unit`, or is left as it is."""
    if re.fullmatch(r"-?\d+([.,]\d+)?", text):
        return float(text.replace(",", ".")) * DAYS.get(unit, 1.0)
    return found[0] * DAYS[found[1]] if (found := find_time(text)) else math.nan


def words_of(text: str) -> list[Word]:
    """The text's phrases, the longest first."""
    runs, words, at = _runs(text), [], 0
    while at < len(runs):
        options = (tuple(runs[at : at + size]) for size in range(_LONGEST_PHRASE, 0, -1))
        phrase = next((option for option in options if option in WORDS), (runs[at],))
        kind, meaning = WORDS.get(phrase, ("number" if re.fullmatch("[0-9]", phrase[0]) else "rest", ""))
        words.append(Word(kind, meaning, " ".join(phrase)))
        at += len(phrase)
    return words


def _runs(text: str) -> list[str]:
    """Lower-case words. A run such as "meanpre" is cut, if it is made of known words."""
    runs: list[str] = []
    for name in re.findall(r"[^\W\d_]+-?\d+[^\W_]*|[^\W\d_]+|\d+|%", text):
        pieces = re.findall(r"[^\W\d_]+|\d+|%", name)
        has_humps = re.search("[a-z][A-Z]{2}|[a-z]{3}[A-Z]", name)
        if len(pieces) > 1 and not _cut(pieces[0].lower()) and not has_humps:
            # A number that is part of a name, as in HbA1c or PHQ-9, stays with it.
            pieces = ["".join(pieces).lower()]
        for piece in pieces:
            runs += [piece.lower()] if _cut(piece.lower()) else _HUMP.sub(" ", piece).lower().split()
    # Beside a statistic, two letters are an abbreviation: the "RT" of "RT mean" is not r for the treated.
    has_statistic = any(WORDS.get((run,), ("",))[0] == "statistic" for run in runs)
    # So are two capitals in a header that is not all capitals, as in "EX pre".
    capitals = [] if text.isupper() else [pair.lower() for pair in _CAPITALS.findall(text)]
    whole = {run for run in runs if len(run) == 2 and (has_statistic or run in capitals)}
    return [word for run in runs for word in ((run,) if run in whole else _cut(run) or _respelt(run))]


@lru_cache(maxsize=8192)
def _respelt(run: str) -> Phrase:
    """An unknown word, unless it is a long and common one with a letter missing or added."""
    close = get_close_matches(run, _OFTEN_MISTYPED, 1, 0.92) if 5 < len(run) < 15 else []
    return (next(iter(close), run),)


@lru_cache(maxsize=8192)
def _cut(run: str) -> Phrase:
    """A run of letters as known words; empty if there is no such cut."""
    if run in _JOINED:
        return _JOINED[run]
    if run in _IN_PHRASES or run in TIME_UNITS:
        return (run,)
    cuts = list(filter(_is_sensible, _cuts(run, 3))) if len(run) < _LONGEST_RUN else []
    return tuple(word for phrase in min(cuts, key=len, default=()) for word in phrase)


def _cuts(run: str, most: int) -> list[tuple[Phrase, ...]]:
    if not run or not most:
        return [] if run else [()]
    ends = [end for end in range(len(run), 0, -1) if run[:end] in _JOINED]
    return [(_JOINED[run[:end]], *tail) for end in ends for tail in _cuts(run[end:], most - 1)]


def _is_sensible(cut: tuple[Phrase, ...]) -> bool:
    """At most one word of each kind, and single letters only where they are customary."""
    tags = [WORDS[phrase] for phrase in cut]
    spellings = ["".join(phrase) for phrase in cut]
    kinds = [kind for kind, meaning in tags if meaning != "total"]
    if len(set(kinds)) < len(kinds) or ("mark", "filler") in tags or "unit" in kinds:
        return False
    letters = [spelling for spelling in spellings if len(spelling) == 1]
    if {"label", "mark", "effect"} & set(kinds):
        return not letters and not {"es", "con", "pre"} & set(spellings)
    return set(letters) <= set("nmsrvxtcei") and ("statistic" in kinds or len(letters) < 2)
