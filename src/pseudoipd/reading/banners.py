"""Headers that take several rows, joined into one for each column."""

from collections import Counter
from itertools import pairwise

import numpy as np

from pseudoipd.reading.arrays import Array
from pseudoipd.reading.headers import parse
from pseudoipd.reading.vocabulary import TIME_UNITS


def combine(rows: Array) -> list[str]:
    """One header a column, from the bottom row and whatever the banners above add to it."""
    texts = list(rows[-1])
    for level in range(len(rows) - 2, -1, -1):
        counts = Counter(texts)
        edges = (rows[:level] != "").any(axis=0) & (rows[:level] != np.roll(rows[:level], 1, axis=1)).any(
            axis=0
        )
        for column, banner in enumerate(_spread(rows[level], texts, edges)):
            text = texts[column]
            if banner and banner != text and (not text or counts[text] > 1 or _adds(banner, text)):
                texts[column] = f"{banner} {text}".strip()
    return texts


def _adds(banner: str, text: str) -> bool:
    above, own = parse(banner), parse(text)
    if not own.is_numeric or own.rest:
        # "N" over "Yoga" and "Control".
        is_counted = above.statistics == ("n",) and not (above.rest or own.is_numeric or own.labels)
        return is_counted or (bool(above.visit) and text.lower() in TIME_UNITS)
    bare = not (own.visit or own.arm or own.number) and own.statistics not in (("n",), ("clusters",))
    parts = ("visit", "arm", "statistics", "effect")
    new = [part for part in parts if getattr(above, part) and not getattr(own, part)]
    return bare or bool(above.number) or bool(new and (new != ["arm"] or "unsure arm" not in above.marks))


def _spread(row: Array, texts: list[str], edges: Array) -> list[str]:
    """A banner covers the columns to its right, whether or not its cells were merged."""
    if centred := _centred(row, texts):
        return centred
    spread, banner, seen = [], "", set[str]()
    for label, text, edge in zip(row, texts, edges, strict=True):
        meaning = parse(text)
        has_begun = any(parse(earlier).is_numeric for earlier in seen)
        is_foreign = has_begun and (meaning.effect or not meaning.is_known) and not parse(banner).effect
        if label:
            banner, seen = label, set()
        elif edge or not text or "" in seen or text in seen or is_foreign:
            banner = ""
        spread.append(banner)
        seen.add(text)
    return spread


def _centred(row: Array, texts: list[str]) -> list[str]:
    """Banners typed over the middle of equal groups of columns; empty if they were not."""
    places = np.flatnonzero(
        [bool(label) and parse(text).is_numeric for label, text in zip(row, texts, strict=True)]
    )
    steps = {after - before for before, after in pairwise(places)}
    if len(steps) != 1:
        return []
    step = steps.pop()
    start = texts.index(texts[places[0]])
    while start > places[0] - step + 1 and start > 0 and texts[start - 1] == texts[start - 1 + step] != "":
        start -= 1
    if start >= places[0] or start + step * len(places) > len(texts):
        return []
    spread = list(row)
    for count, place in enumerate(places):
        spread[start + count * step : start + (count + 1) * step] = [row[place]] * step
    return spread
