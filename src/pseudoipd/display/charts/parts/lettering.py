"""How wide a text will be, and where to break it, without opening a font."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# The three named fonts share their letter widths. The package carries the first.
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
LINE = 13


class Style(NamedTuple):
    size: float
    tone: str
    bold: bool = False


STYLES = {
    "body": Style(11, "ink"),
    "strong": Style(11, "ink", bold=True),
    "accent": Style(11, "accent", bold=True),
    "quiet": Style(11, "muted"),
    "key": Style(10, "ink"),
    "note": Style(10, "muted"),
    "sign": Style(11, "sign", bold=True),
}

# Hundredths of the font size. Most other lower-case letters, and the digits, take 56.
_REGULAR = {
    22: "'ijl", 28: "| !,./:;I[\\]ft\u00a0", 33: '()-`r{}²"', 40: "*τ", 50: "^Jcksvxyz", 58: "+<=>~−×",
    61: "FTZ", 69: "&ABEKPSVXYжм", 72: "CDHNRUwы∞", 83: "Mmшщфю", 94: "%WЖШЩœ", 102: "@←→Æ—…Ю",
}  # fmt: skip
_BOLD = {
    28: "' ,./I\\ijl|\u00a0", 33: "!()-:;[]`ft²", 39: "*r{}", 50: '"zτ', 56: "0123456789aceksvxy",
    67: "EPSVXY", 74: "∞жм&ABCDHKNRU", 78: "w", 89: "Mшщюыф%m", 94: "ЖWœ", 103: "@←→ШÆ—…ЩЮ",
}  # fmt: skip
_WIDTHS = [
    {letter: width for width, letters in table.items() for letter in letters} for table in (_REGULAR, _BOLD)
]
# XML cannot hold control characters, and a line break in a label would be drawn as nothing.
_BLANKS = re.compile(r"[\x00-\x20\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
_WORDS = re.compile(r"[^-_/ ]+")
_PARTS = re.compile(r"[^-_/]*[-_/]|[^-_/]+")


@lru_cache(maxsize=8192)
def plain(text: str) -> str:
    """The text on one line."""
    return _BLANKS.sub(" ", text).strip(" ")


@lru_cache(maxsize=8192)
def text_width(text: str, style: str = "body") -> float:
    """In pixels. Letters outside the tables are guessed on the wide side."""
    size, _, bold = STYLES[style]
    known = _WIDTHS[bold]
    return size / 100 * sum([known.get(letter) or _guess(letter, bold) for letter in text])


@lru_cache(maxsize=2048)
def wrap(text: str, width: float, style: str = "body") -> tuple[str, ...]:
    """Lines no wider than `width`. Nothing is dropped: a long word is broken, at a hyphen if it has one."""
    lines = [""]
    for word in plain(text).split(" "):
        joined = f"{lines[-1]} {word}" if lines[-1] else word
        if text_width(joined, style) <= width:
            lines[-1] = joined
            continue
        if lines[-1]:
            lines.append("")
        for part in _PARTS.findall(word):
            for piece in [part] if text_width(part, style) <= width else part:
                if lines[-1] and text_width(lines[-1] + piece, style) > width:
                    lines.append("")
                lines[-1] += piece
    return tuple(lines)


def splits_a_word(text: str, lines: tuple[str, ...]) -> bool:
    """Whether wrapping had to break the text anywhere but at a space, hyphen or the like."""
    return len(lines) > 1 and _WORDS.findall(" ".join(lines)) != _WORDS.findall(plain(text))


@lru_cache(maxsize=1024)
def _guess(letter: str, bold: bool) -> int:
    if unicodedata.combining(letter):
        return 0
    if unicodedata.east_asian_width(letter) in "WF":
        return 104
    base = unicodedata.normalize("NFD", letter)[0]
    if letter.isupper():
        return _WIDTHS[bold].get(base, 78)
    return _WIDTHS[bold].get(base, 61 if bold or not base.isascii() else 56)
