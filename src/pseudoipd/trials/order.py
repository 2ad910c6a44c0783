"""The order in which a reader expects the values of a column, such as the names of subgroups."""

import math
import re
import unicodedata
from collections.abc import Iterable

from pseudoipd.trials.times import time_in

# Words that have an order of their own, by rank.
_RANKED = (
    "very low|no|none",
    "low|lower|small|short|mild|light|early|young|younger|child|children|poor|acute",
    "adolescent|adolescents|subacute",
    "moderate|medium|mid|middle|intermediate|some|unclear|fair|adult|adults",
    "high|higher|large|long|severe|vigorous|late|old|older|elderly|good|chronic|yes",
    "very high|critical|excellent",
)
_RANKS = {word: rank for rank, words in enumerate(_RANKED) for word in words.split("|")}
_RANK = re.compile(rf"({'|'.join(sorted(_RANKS, key=len, reverse=True))})\b")
_LEFTOVER = re.compile(r"(others?|mixed|both|unknown|no information|not (reported|stated|specified)|nr|n/a)$")
_NUMBER = re.compile(r"((?:(?<![\w.])[-−])?\d+(?:\.\d+)?)")
_BELOW = re.compile(r"[<≤]|\b(under|below|less|fewer|up to|at most)\b")
_ABOVE = re.compile(r"[>≥+]|\b(over|above|more|at least)\b")


def natural_order(names: Iterable[str]) -> list[str]:
    """By time, number or degree, or else by alphabet; then "other" and its like."""
    ordered = sorted(names, key=alphabetical)
    leftovers = [name for name in ordered if _LEFTOVER.match(name.casefold())]
    proper = [name for name in ordered if name not in leftovers]
    for size in (_days, _amount, _degree):
        sizes = {name: size(name.casefold()) for name in proper}
        if not any(map(math.isnan, sizes.values())):
            proper.sort(key=lambda name: (sizes[name], _side(name.casefold())))
            break
    return proper + leftovers


def _days(name: str) -> float:
    time = time_in(name)
    return time.days if time and time.unit else math.nan


def _amount(name: str) -> float:
    """The first number, where no word but a comparison comes before it."""
    before, *numbers = _NUMBER.split(_ABOVE.sub("", _BELOW.sub("", name)).replace("than", ""))
    return float(numbers[0].replace("−", "-")) if numbers and not before.strip(" =([") else math.nan


def _degree(name: str) -> float:
    found = _RANK.match(name)
    return _RANKS[found[1]] if found else math.nan


def _side(name: str) -> int:
    return bool(_ABOVE.search(name)) - bool(_BELOW.search(name))


def alphabetical(name: str) -> list[str | int]:
    """Ignores case and accents, and puts Trial 2 before Trial 10."""
    bare = "".join(
        letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter)
    )
    return [
        int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", bare.casefold()))
    ]
