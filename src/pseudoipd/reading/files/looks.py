"""What a cell's formatting does to its meaning, whichever program saved it."""

import re
from collections.abc import Iterable
from decimal import Decimal
from math import isfinite
from typing import NamedTuple

from pseudoipd.reading.files.grid import text_of

# Unicode has no raised q, and few raised capitals.
_LETTERS = "abcdefghijklmnoprstuvwxyz"
_RAISED = str.maketrans(
    "0123456789+-−()" + _LETTERS + _LETTERS.upper(), "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾" + "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ" * 2
)
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')


class Run(NamedTuple):
    """A stretch of a cell's text in one font."""

    text: str
    raised: bool = False
    struck: bool = False


class Seen(NamedTuple):
    """A cell as it is seen."""

    text: str
    is_text: bool = False
    struck: bool = False


def seen_text(runs: Iterable[Run]) -> Seen:
    """Text that is struck out beside other text has been replaced by it."""
    runs = list(runs)
    struck = all(run.struck for run in runs if run.text.strip())
    kept = (run for run in runs if struck or not run.struck)
    text = "".join(run.text.translate(_RAISED) if run.raised else run.text for run in kept)
    return Seen(text_of(text), True, struck)


def seen_value(value: object, number_format: str, struck: bool) -> Seen:
    """Of a number's format only the percent sign counts: rounding would lose digits."""
    if isinstance(value, bool):
        return Seen(str(value).upper(), struck=struck)
    if "%" in number_format and isinstance(value, int | float) and isfinite(value):
        shift = 2 if "%" in _LITERAL.sub("", number_format) else 0
        return Seen(f"{Decimal(text_of(value)).scaleb(shift):f}%", struck=struck)
    return Seen(text_of(value), struck=struck)
