"""The order of trials and of subgroups in a figure."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from pseudoipd.display.charts.fits import trial_shares
from pseudoipd.errors import SettingsError
from pseudoipd.notes import Note, offered
from pseudoipd.review.figure_options import FigureOptions
from pseudoipd.trials.times import time_in

if TYPE_CHECKING:
    from pseudoipd.review import Analysis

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
_LEFTOVER = re.compile(r"(others?|mixed|both|unknown|not (reported|stated|specified)|nr|n/a)$")
_NUMBER = re.compile(r"((?:(?<![\w.])[-−])?\d+(?:\.\d+)?)")
_BELOW = re.compile(r"[<≤]|\b(under|below|less|fewer|up to|at most)\b")
_ABOVE = re.compile(r"[>≥+]|\b(over|above|more|at least)\b")


def trial_order(analysis: "Analysis", options: FigureOptions) -> list[str]:
    """The headline's trials. Those with nothing to order them by come last, whichever way the rest run."""
    studies = analysis.primary.contributions.names
    keys = _keys(analysis, options)
    known = sorted(
        (study for study in studies if study in keys), key=keys.__getitem__, reverse=options.reverse
    )
    return known + [study for study in studies if study not in keys]


def _keys(analysis: "Analysis", options: FigureOptions) -> Mapping[str, Any]:
    trials = analysis.primary.contributions
    match options.order:
        case "name":
            return {study: _alphabetical(study) for study in trials.names}
        case "year":
            return {study: (year, _alphabetical(study)) for study, year in analysis.trials.years().items()}
        case "effect":
            return dict(zip(trials.names, trials.estimate.tolist(), strict=True))
        case "weight":
            return {study: -share for study, share in trial_shares(analysis.primary).items()}
        case "column":
            if options.order_column is None:
                remedies = offered(order_column=analysis.trials.moderators)
                raise SettingsError(
                    Note("No column has been chosen to order the trials by.", remedies=remedies)
                )
            values = analysis.trials.trial_values(options.order_column).dropna()
            if pd.api.types.is_numeric_dtype(values):
                return values.to_dict()
            places = {name: place for place, name in enumerate(natural_order(set(values)))}
            return {study: places[value] for study, value in values.items()}
    return {study: place for place, study in enumerate(trials.names)}


def natural_order(names: Iterable[str], first: Sequence[str] = ()) -> list[str]:
    """Those asked for `first`; then by time, number or degree, or else by alphabet; then "other" and its like."""
    names = list(names)
    chosen = [name for name in dict.fromkeys(first) if name in names]
    rest = sorted((name for name in names if name not in chosen), key=_alphabetical)
    leftovers = [name for name in rest if _LEFTOVER.match(name.casefold())]
    proper = [name for name in rest if name not in leftovers]
    for size in (_days, _amount, _degree):
        sizes = {name: size(name.casefold()) for name in proper}
        if not any(map(math.isnan, sizes.values())):
            proper.sort(key=lambda name: (sizes[name], _side(name.casefold())))
            break
    return chosen + proper + leftovers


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


def _alphabetical(name: str) -> list[str | int]:
    """Ignores case and accents, and puts Trial 2 before Trial 10."""
    bare = "".join(
        letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter)
    )
    return [
        int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", bare.casefold()))
    ]
