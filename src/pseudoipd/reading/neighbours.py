"""Headers that take their meaning from their place: a bare "SD", or a second "N"."""

from collections import Counter

from pseudoipd.reading.columns import Column, by_meaning
from pseudoipd.reading.headers import SPREADS
from pseudoipd.reading.vocabulary import DESCRIPTORS

_WHOSE = ("arm", "number", "rest")
_EVERYTHING = (*_WHOSE, "visit", "time", "effect")
_FOLLOWS_ITS_MEAN = SPREADS | {"ci_high", "q3", "max"}


def inherit(measures: list[Column], columns: list[Column]) -> list[Column]:
    """A repeated header goes with the mean, or the arm, of the same rank; a lone one with the mean before it."""
    places = {column.header: place for place, column in enumerate(columns)}
    repeats = Counter(measure.text.lower() for measure in measures)
    means = [m for m in measures if m.is_location and not set(m.meaning.rest) & DESCRIPTORS]
    arms = [same[0] for same in by_meaning(lambda m: (m.arm, m.number, m.rest), means).values()]
    seen: Counter[str] = Counter()
    inherited: list[Column] = []
    before = None
    for measure in measures:
        text, meaning = measure.text.lower(), measure.meaning
        if not inherited or places[measure.header] != places[inherited[-1].header] + 1:
            before = None
        if measure.is_location or (meaning.effect and not meaning.statistics):
            before = measure
        elif measure.fixed or not meaning.is_bare or not meaning.statistics:
            is_unrelated = before and meaning.visit != before.meaning.visit and meaning.statistics != ("n",)
            before = None if is_unrelated else before
        elif 1 < repeats[text] == len(means):
            measure = _like(measure, means[seen[text]], _EVERYTHING)
        elif 1 < repeats[text] == len(arms) and meaning.statistics in (("n",), ("r",)):
            measure = _like(measure, arms[seen[text]], _WHOSE)
        elif before and (
            meaning.statistics[0] in _FOLLOWS_ITS_MEAN
            or (before.meaning.effect and meaning.statistics[0] in ("p", "t"))
        ):
            measure = _like(measure, before, _EVERYTHING)
        seen[text] += 1
        inherited.append(measure)
    return _inherit_arms(inherited, columns)


def _like(measure: Column, source: Column, parts: tuple[str, ...]) -> Column:
    marks = measure.meaning.marks | (source.meaning.marks - {"total"})
    return measure.changed(marks=marks, **{part: getattr(source.meaning, part) for part in parts})


def _inherit_arms(measures: list[Column], columns: list[Column]) -> list[Column]:
    """In "Intervention, Mean, SD, Control, Mean, SD", the repeated headers follow their arm's name."""
    side, sides = ("", ""), {}
    for column in columns:
        if column.meaning.arm or column.meaning.number:
            side = (column.meaning.arm, column.meaning.number)
        sides[column.header] = side
    armless = (m for m in measures if not (m.meaning.arm or m.meaning.number or m.fixed))
    moved: dict[Column, Column] = {}
    for twins in by_meaning(lambda meaning: meaning, armless).values():
        if 1 < len(twins) == len({sides[twin.header] for twin in twins} - {("", "")}):
            moved |= {m: m.changed(arm=sides[m.header][0], number=sides[m.header][1]) for m in twins}
    return [moved.get(measure, measure) for measure in measures]
