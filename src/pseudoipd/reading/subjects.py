"""Outcomes and visits across the columns. A header's unknown words are its subject, such as "sbp" or "age"."""

import re

from pseudoipd.reading.account import Account
from pseudoipd.reading.columns import Column, by_meaning
from pseudoipd.reading.vocabulary import DESCRIPTORS

Subject = frozenset[str]
_UNNAMED: Subject = frozenset()
_VAGUE_SIZE = re.compile("sample(?!.?size)|(?<!sample.)size", re.IGNORECASE)


def _visits(columns: list[Column]) -> set[str]:
    return {column.meaning.visit for column in columns if column.is_location}


def without_descriptors(measures: list[Column]) -> list[Column]:
    """Drop age, BMI and the like, unless they are measured twice or there is nothing else."""

    def descriptors(words: tuple[str, ...]) -> Subject:
        # "Low dose" names an arm.
        return frozenset(words) & (DESCRIPTORS - {"dose"} if len(words) > 1 else DESCRIPTORS)

    described = by_meaning(lambda meaning: descriptors(meaning.rest), measures)
    kept = described.pop(_UNNAMED, [])
    is_alone = not any(measure.values and (measure.is_location or measure.meaning.effect) for measure in kept)
    for same in described.values():
        visits = _visits(same) - {""}
        if len(visits) > 1 or (any(m.has_spread for m in same) and ("change" in visits or is_alone)):
            kept += same
    return [measure for measure in measures if measure in kept]


def _outcomes(subjects: dict[Subject, list[Column]]) -> list[Subject]:
    """The subjects that have a result. Those with fuller columns make the others descriptions."""
    ended = [subject for subject, same in subjects.items() if _visits(same) - {"baseline"}]
    twice = [subject for subject in ended if len(_visits(subjects[subject])) > 1]
    counted = [s for s in ended if any("events" in m.meaning.statistics for m in subjects[s])]
    whole = [
        s for s in ended if any(m.has_spread or m.meaning.statistics == ("person",) for m in subjects[s])
    ]
    whole = whole or counted or ended
    if _UNNAMED in ended and (_UNNAMED in twice or not twice):
        return [_UNNAMED] if _UNNAMED in whole + counted else whole
    if twice:
        return [subject for subject in whole if _visits(subjects[subject]) - {""}] or twice
    return whole or [_UNNAMED]


def name_outcomes(measures: list[Column], account: Account) -> list[Column]:
    """Leave in `rest` the name of each outcome that has its own columns, and drop those about other things."""
    subjects = by_meaning(lambda meaning: frozenset(meaning.rest), measures)
    outcomes = _outcomes(subjects)
    plain = [measure for measure in measures if frozenset(measure.meaning.rest) in (outcomes[0], _UNNAMED)]
    named = []
    for measure in measures:
        meaning, words = measure.meaning, frozenset(measure.meaning.rest)
        # "SBP mean" and "office SBP SD" are about one thing.
        homes = (
            [words]
            if words in outcomes
            else [s for s in outcomes if s and words and (s < words or words < s)]
        )
        if len(homes) == 1:
            named.append(measure.changed(rest=subjects[homes[0]][0].meaning.rest))
        elif not words and (not measure.is_location or (len(outcomes) == 1 and meaning.visit == "baseline")):
            named.append(measure)
        elif len(outcomes) == 1 and not _visits(subjects[words]) and _is_lacking(measure, plain):
            named.append(measure.changed(rest=(), marks=meaning.marks | {"loose"}))
        elif (
            measure.is_location
            and meaning.visit in ("baseline", "")
            and any(m.has_spread for m in subjects[words])
        ):
            note = (
                f"{measure.header!r} is not taken for the outcome's baseline. If it is, say so with columns=."
            )
            account.notes.append(note)
    return named


def _is_lacking(measure: Column, plain: list[Column]) -> bool:
    """An n with unknown words, such as "n (ITT)", is used only if its arm has no other."""
    if measure.meaning.statistics != ("n",):
        return True
    has_rival = any(
        "n" in other.meaning.statistics and other.meaning.arm == measure.meaning.arm for other in plain
    )
    return not has_rival and not _VAGUE_SIZE.search(measure.text)


def name_visits(measures: list[Column], account: Account) -> list[Column]:
    """Keep `time` only where it tells visits apart: "n post" and "final mean" are usually one visit."""
    results = [measure for measure in measures if measure.is_location and measure.meaning.visit != "baseline"]
    times = {result.meaning.time for result in results if result.meaning.visit}
    if "baseline" not in _visits(measures) and {"T1", "T2"} <= times:
        account.notes.append("T1 is taken for baseline, since there is no T0.")
        moved = [m.changed(visit="baseline", time="") if m.meaning.time == "T1" else m for m in measures]
        return name_visits(moved, account)
    numbered = [time for time in times if any(map(str.isdigit, time))]
    alike = by_meaning(lambda m: (m.statistics[0], m.visit, m.arm, m.rest), results).values()
    if len(numbered) > 1 or any(len({m.meaning.time for m in same if m.meaning.visit}) > 1 for same in alike):
        return _several_visits(measures, times, "" in _visits(results), account)
    named = []
    for measure in measures:
        meaning = measure.meaning
        is_later = meaning.visit not in ("", "baseline")
        is_stray = is_later and meaning.time not in ("", *times)
        marks = meaning.marks | {"loose"} if is_stray else meaning.marks
        named.append(measure.changed(time=numbered[0] if numbered and is_later else "", marks=marks))
    return named


def _several_visits(
    measures: list[Column], times: set[str], has_bare: bool, account: Account
) -> list[Column]:
    named = []
    for measure in measures:
        meaning = measure.meaning
        if meaning.visit == "change" and not meaning.time:
            account.skip_column(measure.header, "does not say to which follow-up visit it runs")
        elif has_bare and not meaning.visit and (measure.is_location or measure.has_spread):
            named.append(measure.changed(time="unnamed" if "post" in times else "post"))
        else:
            named.append(measure.changed(time="") if meaning.visit == "baseline" else measure)
    return named
