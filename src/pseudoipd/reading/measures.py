"""Which columns hold an outcome's numbers, and for which arm, visit and outcome.

One header seldom says everything. "SD" takes its meaning from the mean beside it, "Mean 1" is an arm only if
there is a "Mean 2", and an unknown word may name an arm, an outcome, or something such as age.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from pseudoipd.completion.fields import CONTRAST_FIELDS
from pseudoipd.reading.arrays import each
from pseudoipd.reading.cells import holds_two, is_missing
from pseudoipd.reading.columns import Column
from pseudoipd.reading.facets import format_columns, statistics_named
from pseudoipd.reading.headers import LOCATIONS, SPREADS, Meaning, parse
from pseudoipd.reading.request import Account, ask, listed
from pseudoipd.reading.sides import find_sides
from pseudoipd.reading.vocabulary import DESCRIPTORS, NO, YES

_PAIR_IN_TITLE = re.compile(r"\b(means?|medians?) ?(?:\(|\[|±|\+/-) ?([a-z ]+)", re.IGNORECASE)
_NOT_MEASURES = {"study", "outcome", "year", "time", "person", "scale"}


def find_measures(
    columns: list[Column], remarks: list[str], studies: int, has_arm_column: bool, account: Account
) -> list[Column]:
    """The columns of numbers. In each meaning, `arm` is the side and `rest` the outcome's name."""
    has_means = any(
        {"sd", "se"} & set(c.meaning.statistics)
        and not DESCRIPTORS & set(c.meaning.rest)
        and (c.meaning.arm or c.meaning.number or has_arm_column)
        for c in columns
    )
    neighbours = zip(columns, [*columns[1:], None], strict=True)
    measures = [measure for column, after in neighbours if (measure := _measure(column, after, has_means))]
    if has_arm_column:
        measures = list(map(_own_difference, measures))
    measures = _inherit(measures, columns)
    if has_arm_column and not any(
        "mean" in statistics_named(v) for c in format_columns(columns) for v in c.values
    ):
        measures = _people(measures, columns, studies)
    measures = find_sides(_without_descriptors(measures), has_arm_column, account)
    if (
        not has_arm_column
        and any(m.meaning.effect for m in measures)
        and not any(is_location(m) and m.meaning.arm for m in measures)
    ):
        measures = [measure for measure in measures if not is_location(measure)]
    measures = _implied_means([measure for measure in measures if measure.values], remarks, account)
    return _name_visits(_name_outcomes(measures, account), account)


def is_location(column: Column) -> bool:
    meaning = column.meaning
    return bool({*LOCATIONS, "value", "implied", "person"} & set(meaning.statistics)) and not meaning.effect


def _by(key: Callable[[Meaning], Hashable], columns: Iterable[Column]) -> dict[Hashable, list[Column]]:
    sets = defaultdict(list)
    for column in columns:
        sets[key(column.meaning)].append(column)
    return sets


def _holds_pairs(column: Column) -> bool:
    return 2 * sum(map(holds_two, column.values)) > len(column.values)


def _holds_fractions(column: Column) -> bool:
    return 2 * sum(bool(re.match(r"\d+ ?/ ?\d+", value)) for value in column.values) > len(column.values)


def _measure(column: Column, after: Column | None, has_means: bool) -> Column | None:
    """The column, if it may hold numbers about the outcome, with its statistic settled by its cells."""
    meaning = column.meaning
    statistics, labels = meaning.statistics, set(meaning.labels)
    is_yes_or_no = statistics == ("events",) and {value.lower() for value in column.values} <= YES | NO
    if (
        column.fixed in ("ignore", "moderator")
        or ("code" in meaning.marks and not statistics)
        or (column.text.lower().endswith("id") and "code" in meaning.marks)
    ):
        return None
    if column.values and not (column.has_numbers or is_yes_or_no or (column.fixed and statistics)):
        return None
    if (
        labels & _NOT_MEASURES
        and re.search(r"num|nr\b", column.text, re.I)
        and not meaning.arm + meaning.visit
    ):
        return None
    rest = (*meaning.rest, *sorted(labels & {"duration", "year"}))
    if statistics[:1] == ("mean?",):
        statistics = (
            ("mean", *statistics[1:]) if _holds_pairs(column) or "median" in statistics else statistics[1:]
        )
    elif statistics == ("x",):
        statistics = ("mean",) if has_means or not all(map(str.isdigit, column.values)) else ("events",)
    elif not statistics and not meaning.rest and not labels and {"enrolled", "analysed"} & meaning.marks:
        statistics = ("n",)
    elif statistics == ("r",) and column.values and all(value.isdigit() for value in column.values):
        statistics = ("events",)
    elif statistics == ("n",) and not has_means and _holds_fractions(column):
        statistics = ("events", "n")
    elif statistics == ("n",) and "percent" in meaning.marks:
        statistics = ("events",)
    elif not statistics and not meaning.effect:
        has_spread = after is not None and _is_bare(after.meaning) and SPREADS & set(after.meaning.statistics)
        is_counts = not has_means and _holds_fractions(column)
        is_named = meaning.visit or "difference" in meaning.marks or has_spread or _holds_pairs(column)
        if labels & {"study", "time", "design", "unit", "person", "role"} or not (
            is_named or meaning.arm or is_counts
        ):
            return None
        statistics = ("events", "n") if is_counts else ("implied",)
    if statistics[:1] in (("min",), ("max",), ("range",)) and "scale" in labels:
        return None
    return column.changed(statistics=statistics, rest=rest)


def _own_difference(measure: Column) -> Column:
    """A "mean difference" that every arm has, each its own, is that arm's change."""
    meaning, cells = (
        measure.meaning,
        measure.cells[_filled(measure)] if measure.meaning.effect else measure.cells,
    )
    if meaning.effect != "difference" or (measure.fixed or measure.text) in CONTRAST_FIELDS:
        return measure
    is_own = (
        2 * len(cells) > len(measure.cells) * 1.5 and 2 * (cells[1:] == cells[:-1]).sum() < len(cells) * 0.9
    )
    if not (is_own or "sd" in meaning.statistics):
        return measure
    return measure.changed(effect="", visit="change", statistics=meaning.statistics or ("mean",))


def _is_bare(meaning: Meaning) -> bool:
    is_placed = meaning.visit or meaning.arm or meaning.number or "difference" in meaning.marks
    return not (is_placed or meaning.rest or meaning.effect)


def _inherit(measures: list[Column], columns: list[Column]) -> list[Column]:
    """A bare "SD" or a repeated "N" belongs to a mean, or to an effect, that its place points out."""
    place = {column.header: index for index, column in enumerate(columns)}
    repeats = Counter(measure.text.lower() for measure in measures)
    anchors = [m for m in measures if is_location(m) or (m.meaning.effect and not m.meaning.statistics)]
    means = [m for m in anchors if is_location(m) and not set(m.meaning.rest) & DESCRIPTORS]
    sides = [same[0] for same in _by(lambda m: (m.arm, m.number, m.rest), means).values()]
    seen: Counter[str] = Counter()
    inherited: list[Column] = []
    owner = None
    for measure in measures:
        text, statistics = measure.text.lower(), measure.meaning.statistics
        is_adjacent = inherited and place[measure.header] == place[inherited[-1].header] + 1
        owner = measure if measure in anchors else owner if is_adjacent else None
        parts, source = ("arm", "number", "rest", "visit", "time", "effect"), None
        if measure not in anchors and not measure.fixed and _is_bare(measure.meaning):
            if 1 < repeats[text] == len(means):
                source = means[seen[text]]
            elif 1 < repeats[text] == len(sides) and statistics in (("n",), ("r",)):
                parts, source = parts[:3], sides[seen[text]]
            elif (
                SPREADS & set(statistics)
                or statistics[0] in ("ci_high", "q3", "max")
                or (statistics[0] in ("p", "t") and owner and owner.meaning.effect)
            ):
                source = owner
        if source:
            marks = measure.meaning.marks | (source.meaning.marks - {"total"})
            measure = measure.changed(marks=marks, **{part: getattr(source.meaning, part) for part in parts})
        elif measure not in anchors and owner and measure.meaning.visit != owner.meaning.visit:
            owner = owner if statistics == ("n",) else None
        seen[text] += 1
        inherited.append(measure)
    return _inherit_arms(inherited, columns)


def _inherit_arms(measures: list[Column], columns: list[Column]) -> list[Column]:
    """In "Intervention, Mean, SD, Control, Mean, SD", the repeated headers follow their arm's name."""
    side, sides = ("", ""), {}
    for column in columns:
        if column.meaning.arm or column.meaning.number:
            side = (column.meaning.arm, column.meaning.number)
        sides[column.header] = side
    twins = _by(lambda m: m, (m for m in measures if not (m.meaning.arm or m.meaning.number or m.fixed)))
    owned = {
        m.header
        for same in twins.values()
        if 1 < len(same) == len({sides[m.header] for m in same} - {("", "")})
        for m in same
    }
    return [
        m.changed(arm=sides[m.header][0], number=sides[m.header][1]) if m.header in owned else m
        for m in measures
    ]


def _people(measures: list[Column], columns: list[Column], studies: int) -> list[Column]:
    """Numbers on rows that have neither an n nor a spread, several to a trial, are one person's."""
    singles = [m for m in measures if m.meaning.statistics in (("implied",), ("value",), ("events",))]
    singles = [m for m in singles if not (m.meaning.arm and not m.meaning.visit) and not _holds_pairs(m)]
    if not any(m.meaning.visit != "baseline" for m in singles):
        outcomes = [c for c in columns if c.meaning.labels == ("outcome",) or c.text.lower() == "response"]
        singles += [c for c in outcomes if c.has_numbers or {v.lower() for v in c.values} <= YES | NO]
    summaries = [m for m in measures if {"n", "nonevents", *SPREADS} & set(m.meaning.statistics) and m.values]
    if not singles or any(_filled(m).all() for m in summaries):
        return measures
    is_summary = np.any([np.zeros(len(columns[0].cells), bool), *map(_filled, summaries)], axis=0)
    people = {
        single.header: single.changed(statistics=("person",), arm="")
        for single in singles
        if not (_filled(single) & is_summary).any()
        and _filled(single).sum() >= (4 if summaries else 4 * studies)
        if single.meaning.statistics != ("events",) or {v.lower() for v in single.values} <= YES | NO
    }
    return [measure for measure in measures if measure.header not in people] + list(people.values())


def _filled(column: Column) -> np.ndarray:
    return ~each(is_missing, column.cells, bool)


def _without_descriptors(measures: list[Column]) -> list[Column]:
    """Drop age, dose and the like, unless they are measured twice or there is nothing else."""
    described = _by(
        lambda m: (
            frozenset(m.rest) & DESCRIPTORS - {"dose"} if len(m.rest) > 1 else frozenset(m.rest) & DESCRIPTORS
        ),
        measures,
    )
    plain = described.pop(frozenset(), [])
    kept = {measure.header for measure in plain}
    for same in described.values():
        visits = {m.meaning.visit for m in same if is_location(m)} - {""}
        has_spread = any(SPREADS & set(m.meaning.statistics) or _holds_pairs(m) for m in same)
        is_alone = not any(is_location(m) or m.meaning.effect for m in plain if m.values)
        if len(visits) > 1 or (has_spread and ("change" in visits or is_alone)):
            kept |= {measure.header for measure in same}
    return [measure for measure in measures if measure.header in kept]


def _implied_means(measures: list[Column], remarks: list[str], account: Account) -> list[Column]:
    """Headers such as "Baseline" name no statistic. They hold means if a spread goes with them."""

    def slot(meaning: Meaning) -> Hashable:
        return meaning.arm, meaning.visit, meaning.time, meaning.rest

    explicit = [m for m in measures if LOCATIONS & set(m.meaning.statistics) and not m.meaning.effect]
    taken, spread = (
        _by(slot, explicit),
        _by(slot, (m for m in measures if SPREADS & set(m.meaning.statistics))),
    )
    is_routed = any(m.meaning.statistics == ("value",) and _is_bare(m.meaning) for m in measures)
    settled, unnamed, dropped = [], [], []
    for measure in measures:
        statistics, key = measure.meaning.statistics, slot(measure.meaning)
        is_vague = statistics in (("implied",), ("value",))
        is_flag = is_vague and not measure.fixed and set(measure.values) <= {"0", "1"}
        if is_flag or (
            is_vague and explicit and (key in taken or not measure.meaning.visit or measure.meaning.rest)
        ):
            continue
        if statistics[:1] in (("implied",), ("value",)) and len(statistics) > 1:
            settled.append(measure.changed(statistics=("mean", *statistics[1:])))
        elif (is_vague or statistics == ("mean",)) and key not in spread and _holds_pairs(measure):
            unnamed.append(measure)
        elif not is_vague or (is_routed and statistics == ("value",)):
            settled.append(measure)
        elif key in spread or measure.fixed or (spread and measure.meaning.visit and not explicit):
            settled.append(measure.changed(statistics=("mean",)))
        else:
            dropped.append(measure)
    if unnamed:
        settled += _name_pairs(unnamed, remarks, account)
    if dropped and not any(
        is_location(m) or m.meaning.effect or "difference" in m.meaning.marks for m in settled
    ):
        options = [{m.header: f"{name} {_where(m)}".strip() for m in dropped} for name in ("mean", "events")]
        ask(f"These columns do not say what they hold: {listed(m.header for m in dropped)}.", columns=options)
    order = {measure.header: place for place, measure in enumerate(measures)}
    return sorted(settled, key=lambda measure: order[measure.header])


def _where(measure: Column) -> str:
    meaning = measure.meaning
    return " ".join(
        filter(None, [meaning.visit, "" if meaning.visit == "baseline" else meaning.time, meaning.arm])
    )


def _name_pairs(unnamed: list[Column], remarks: list[str], account: Account) -> list[Column]:
    """Cells such as "12.3 (4.5)" under a header that does not explain them. A title or note may."""
    said = {
        parse(f"{m[1]} ({m[2].split()[0]})").statistics
        for r in remarks
        for m in _PAIR_IN_TITLE.finditer(r)
        if m[2].split()
    }
    said = {statistics for statistics in said if len(statistics) == 2}
    if len(said) != 1:
        pairs = ("mean (sd)", "mean (se)", "mean (ci)", "median (iqr)", "median (range)")
        options = [{m.header: pair for m in unnamed} for pair in pairs]
        example = next(filter(holds_two, unnamed[0].values))
        ask(f"No header says what the numbers in cells such as {example!r} are.", columns=options)
    statistics = said.pop()
    account.notes.append(
        f"Cells with several numbers are read as {' and '.join(statistics)}, as the sheet says."
    )
    return [measure.changed(statistics=statistics) for measure in unnamed]


def _name_outcomes(measures: list[Column], account: Account) -> list[Column]:
    """Leave in `rest` the name of each outcome that has its own columns, and drop columns about other things."""
    measures = [
        m.changed(rest=tuple(sorted(set(m.meaning.rest), key=m.meaning.rest.index))) for m in measures
    ]
    subjects = _by(lambda m: frozenset(m.rest), measures)
    subjects.setdefault(frozenset(), [])
    has_spread = {
        s
        for s, same in subjects.items()
        if any({*SPREADS, "person"} & set(m.meaning.statistics) for m in same)
    }
    later = [
        s
        for s, same in subjects.items()
        if any(is_location(m) and m.meaning.visit != "baseline" for m in same)
    ]
    twice = [s for s in later if len({m.meaning.visit for m in subjects[s] if is_location(m)}) > 1]
    counted = [s for s in later if any("events" in m.meaning.statistics for m in subjects[s])]
    whole = [s for s in later if s in has_spread] or counted or later
    if frozenset() in later and (frozenset() in twice or not twice):
        whole = [frozenset()] if frozenset() in (*whole, *counted) else whole
    elif twice:
        whole = [s for s in whole if s in twice or any(m.meaning.visit for m in subjects[s])] or twice
    whole = whole or [frozenset()]
    named = []
    for measure in measures:
        words, meaning = frozenset(measure.meaning.rest), measure.meaning
        homes = [s for s in whole if s == words] or [
            s for s in whole if s and words and (s < words or words < s)
        ]
        if len(homes) == 1:
            named.append(measure.changed(rest=subjects[homes[0]][0].meaning.rest if homes[0] else ()))
        elif not words and not is_location(measure):
            named.append(measure)
        elif (
            len(whole) == 1
            and not any(map(is_location, subjects[words]))
            and _is_lacking(measure, subjects[whole[0]] + subjects[frozenset()])
        ):
            named.append(measure.changed(rest=(), marks=meaning.marks | {"loose"}))
        elif len(whole) == 1 and not words and meaning.visit == "baseline":
            named.append(measure)
        elif meaning.visit == "baseline" and meaning.statistics[:1] == ("mean",) and words in has_spread:
            account.notes.append(
                f"{measure.header!r} is not taken for the outcome's baseline. If it is, say so with columns=."
            )
    return named


def _is_lacking(measure: Column, plain: list[Column]) -> bool:
    """A header with unknown words, such as "n (ITT)", is used only for a statistic that no plain one gives."""
    meaning = measure.meaning
    if meaning.statistics == ("n",):
        is_vague = re.search("sample(?!.?size)|(?<!sample.)size", measure.text, re.I)
        return not is_vague and not any(
            "n" in m.meaning.statistics and m.meaning.arm == meaning.arm for m in plain
        )
    return True


def _name_visits(measures: list[Column], account: Account) -> list[Column]:
    """Keep `time` only where it tells visits apart: "n post" and "final mean" are usually one visit."""
    later = [m for m in measures if is_location(m) and m.meaning.visit != "baseline"]
    times = {m.meaning.time for m in later if m.meaning.visit}
    if not any(m.meaning.visit == "baseline" for m in measures if is_location(m)) and {"T1", "T2"} <= times:
        account.notes.append("T1 is taken for baseline, since there is no T0.")
        firsts = [m.changed(visit="baseline", time="") if m.meaning.time == "T1" else m for m in measures]
        return _name_visits(firsts, account)
    slots = _by(lambda m: (m.statistics[0], m.visit, m.arm, m.rest), later).values()
    is_dated = sum(any(map(str.isdigit, time)) for time in times) > 1
    if is_dated or any(len({m.meaning.time for m in same if m.meaning.visit}) > 1 for same in slots):
        first = next(m.meaning.time for m in later if m.meaning.time)
        unnamed = "post" if "post" not in times else "unnamed"
        has_bare = any(not m.meaning.visit for m in later)
        named = []
        for measure in measures:
            meaning = measure.meaning
            if meaning.visit == "change" and not meaning.time:
                account.skip_column(measure.header, f"does not say to which visit, such as {first}, it runs")
            elif (
                has_bare and not meaning.visit and (is_location(measure) or SPREADS & set(meaning.statistics))
            ):
                named.append(measure.changed(time=unnamed))
            else:
                named.append(measure.changed(time="") if meaning.visit == "baseline" else measure)
        return named
    only = next((time for time in times if any(map(str.isdigit, time))), "")
    return [
        m.changed(
            time=only, marks=m.meaning.marks | ({"loose"} if m.meaning.time not in {"", *times} else set())
        )
        if m.meaning.visit not in ("", "baseline")
        else m.changed(time="")
        for m in measures
    ]
