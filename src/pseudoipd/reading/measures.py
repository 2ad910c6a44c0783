"""Which columns hold an outcome's numbers, and for which arm, visit and outcome.

One header seldom says everything. "SD" takes its meaning from the mean beside it, "Mean 1" is an arm only if
there is a "Mean 2", and an unknown word may name an arm, an outcome, or something such as age.
"""

import re

import numpy as np

from pseudoipd.completion.fields import CONTRAST_FIELDS
from pseudoipd.reading.account import Account
from pseudoipd.reading.arrays import Array
from pseudoipd.reading.cells import holds_two
from pseudoipd.reading.columns import Column, by_meaning
from pseudoipd.reading.facets import format_columns, statistics_named
from pseudoipd.reading.headers import LOCATIONS, SPREADS, Meaning, parse
from pseudoipd.reading.legends import arm_legend
from pseudoipd.reading.neighbours import inherit
from pseudoipd.reading.request import ask
from pseudoipd.reading.sides import check_numbering, find_sides
from pseudoipd.reading.subjects import name_outcomes, name_visits, without_descriptors
from pseudoipd.reading.vocabulary import DESCRIPTORS
from pseudoipd.wording import listed

_PAIR_IN_REMARK = re.compile(
    r"\b(means?|medians?) ?(?:\(|\[|±|\+/-) ?([a-z]+(?: (?:deviation|error))?)", re.I
)
_PAIRS = ("mean (sd)", "mean (se)", "mean (ci)", "median (iqr)", "median (range)")
_FRACTION = re.compile(r"\d+ ?/ ?\d+")
_SERIAL = re.compile(r"num|nr\b|id$", re.IGNORECASE)
# Numbers under a header that names no statistic, such as "Baseline" or "Score".
_UNSTATED = (("implied",), ("value",))
_PEOPLE_PER_TRIAL = 4


def find_measures(
    columns: list[Column], remarks: list[str], studies: int, is_control: Array | None, account: Account
) -> list[Column]:
    """The columns of numbers. In each meaning, `arm` is the side and `rest` the outcome's name.

    `is_control` marks the rows that look like controls, and is None if no column names the arms.
    """
    runs_down = is_control is not None
    has_means = any(_is_arm_spread(column.meaning, runs_down) for column in columns)
    has_result = any(c.is_location and c.meaning.visit != "baseline" and c.has_numbers for c in columns)
    measures = []
    for column, after in zip(columns, [*columns[1:], None], strict=True):
        if has_result and _is_stray_x(column, after):
            continue
        if _holds_numbers(column) and (statistics := _statistics(column, after, has_means)) is not None:
            labels = [label for label in column.meaning.labels if label in ("duration", "year")]
            measure = column.changed(
                statistics=statistics, rest=(*dict.fromkeys(column.meaning.rest), *labels)
            )
            measures.append(measure if is_control is None else _whose_difference(measure, is_control))
    measures = inherit(measures, columns)
    if runs_down:
        measures = _people(measures, columns, studies)
    measures = [m for m in find_sides(without_descriptors(measures), runs_down, account) if m.values]
    check_numbering(measures, columns, arm_legend(remarks))
    has_arms = runs_down or any(measure.is_location and measure.meaning.arm for measure in measures)
    if not has_arms and any(measure.meaning.effect for measure in measures):
        measures = [measure for measure in measures if not measure.is_location]
    return name_visits(name_outcomes(_unstated(measures, remarks, account), account), account)


def _is_arm_spread(meaning: Meaning, runs_down: bool) -> bool:
    is_of_an_arm = bool(runs_down or meaning.arm or meaning.number)
    return (
        is_of_an_arm and bool({"sd", "se"} & set(meaning.statistics)) and not DESCRIPTORS & set(meaning.rest)
    )


def _is_stray_x(column: Column, after: Column | None) -> bool:
    """Beside other results, a bare "x" is a mean only if its spread follows."""
    is_x = column.meaning.statistics == ("x",) and column.meaning.is_bare and not column.fixed
    return is_x and not (after and after.meaning.is_bare and after.has_spread)


def _holds_numbers(column: Column) -> bool:
    meaning = column.meaning
    if column.fixed:
        return meaning.is_numeric and bool(meaning.statistics or meaning.effect or column.has_numbers)
    if "code" in meaning.marks and not meaning.statistics:
        return False
    if meaning.effect == "estimate" and "1" in column.values and all(map(str.isdigit, column.values)):
        return False  # it numbers the effects
    # "Study number" and "sample ID" count nobody.
    is_labelled = "code" in meaning.marks or set(meaning.labels) - {"arm"}
    if is_labelled and _SERIAL.search(column.text) and not (meaning.arm or meaning.visit):
        return False
    return column.has_numbers or not column.values or (meaning.statistics == ("events",) and column.is_flag)


def _statistics(column: Column, after: Column | None, has_means: bool) -> tuple[str, ...] | None:
    """What a column holds, settled by its cells where its header leaves room; None if it is no measure."""
    meaning = column.meaning
    statistics = meaning.statistics
    is_whole = bool(column.values) and all(map(str.isdigit, column.values))
    is_fractions = not has_means and column.share(_FRACTION.match) > 0.5
    if statistics[:1] == ("mean?",):
        return ("mean", *statistics[1:]) if column.holds_pairs or "median" in statistics else statistics[1:]
    if statistics == ("x",):
        return ("events",) if is_whole and not has_means else ("mean",)
    if statistics == ("n",) and _is_total_score(column, after):
        return ("implied",)
    if statistics == ("n",) and is_fractions:
        return ("events", "n")
    if statistics == ("r",) and is_whole and not has_means:
        return ("events",)
    if statistics == ("n",) and "percent" in meaning.marks:
        return ("events",)
    if statistics[:1] in (("min",), ("max",), ("range",)) and "scale" in meaning.labels:
        return None
    if statistics or meaning.effect:
        return statistics
    if {"study", "time", "design", "unit", "person", "role"} & set(meaning.labels):
        return None
    if {"enrolled", "analysed"} & meaning.marks and not (meaning.rest or meaning.labels):
        return ("n",)
    if is_fractions:
        return ("events", "n")
    has_spread_beside = (
        after is not None and after.meaning.is_bare and SPREADS & set(after.meaning.statistics)
    )
    is_placed = meaning.visit or meaning.arm or "difference" in meaning.marks
    return ("implied",) if has_spread_beside or is_placed or column.holds_pairs else None


def _is_total_score(column: Column, after: Column | None) -> bool:
    """The "total" of "total score" or "total cholesterol", beside its SD, counts nobody."""
    text, meaning = column.text.lower(), column.meaning
    if (
        column.fixed
        or "total" not in text
        or "total" in meaning.marks
        or not (meaning.rest or "score" in text)
    ):
        return False
    has_spread = after is not None and bool({"sd", "se"} & set(after.meaning.statistics[:1]))
    is_measured = bool(meaning.visit) or "score" in text or not all(map(str.isdigit, column.values))
    return has_spread and is_measured


def _whose_difference(measure: Column, is_control: Array) -> Column:
    """Down the rows, a "difference" that controls lack or share compares arms; any other is a change."""
    meaning = measure.meaning
    is_difference = meaning.effect == "difference" or ("difference" in meaning.marks and not meaning.effect)
    if not is_difference or (measure.fixed or measure.text) in CONTRAST_FIELDS:
        return measure
    cells = np.where(measure.is_filled, measure.cells, "")
    is_own = (cells != "") & (cells != "0") & (cells != np.roll(cells, 1)) & (cells != np.roll(cells, -1))
    has_own = is_own[is_control].any() if is_control.any() else is_own.mean() > 0.75
    if (has_own or "sd" in meaning.statistics) and "versus" not in meaning.marks:
        return measure.changed(effect="", visit="change", statistics=meaning.statistics or ("mean",))
    return measure.changed(
        effect="difference", statistics=tuple(s for s in meaning.statistics if s != "implied")
    )


def _people(measures: list[Column], columns: list[Column], studies: int) -> list[Column]:
    """Numbers on rows that have neither an n nor a spread, several to a trial, are one person's."""
    summaries = [m for m in measures if m.values and {"n", "nonevents", *SPREADS} & set(m.meaning.statistics)]
    is_tidy = any("mean" in statistics_named(value) for c in format_columns(columns) for value in c.values)
    singles = [m for m in measures if m.meaning.statistics in _UNSTATED and not m.holds_pairs]
    singles = [m for m in singles if m.meaning.visit or not m.meaning.arm]
    singles += [m for m in measures if m.meaning.statistics == ("events",) and m.is_flag]
    if all(single.meaning.visit == "baseline" for single in singles):
        outcomes = [c for c in columns if c.meaning.labels == ("outcome",) or c.text.lower() == "response"]
        singles += [column for column in outcomes if column.has_numbers or column.is_flag]
    if is_tidy or not singles:
        return measures
    is_summary = np.any([np.zeros(len(singles[0].cells), bool), *(m.is_filled for m in summaries)], axis=0)
    fewest = _PEOPLE_PER_TRIAL * (1 if summaries else studies)
    people = [m for m in singles if m.is_filled.sum() >= fewest and not (m.is_filled & is_summary).any()]
    return [m for m in measures if m not in people] + [
        m.changed(statistics=("person",), arm="") for m in people
    ]


def _unstated(measures: list[Column], remarks: list[str], account: Account) -> list[Column]:
    """Headers such as "Baseline" name no statistic. They hold means if a spread goes with them."""

    def place(meaning: Meaning) -> tuple[object, ...]:
        return meaning.arm, meaning.visit, meaning.time, meaning.rest

    stated = by_meaning(
        place, (m for m in measures if m.is_location and LOCATIONS & set(m.meaning.statistics))
    )
    spread = by_meaning(place, (m for m in measures if SPREADS & set(m.meaning.statistics)))
    settled, pairs, unknown = {}, [], []
    for measure in measures:
        meaning, statistics = measure.meaning, measure.meaning.statistics
        is_unstated = statistics in _UNSTATED
        is_aside = stated and (place(meaning) in stated or not meaning.visit or meaning.rest)
        if is_unstated and not measure.fixed and (is_aside or set(measure.values) == {"0", "1"}):
            continue
        if (is_unstated or statistics == ("mean",)) and place(meaning) not in spread and measure.holds_pairs:
            pairs.append(measure)
        elif not is_unstated or (statistics == ("value",) and meaning.is_bare):
            settled[measure] = measure
        elif place(meaning) in spread or measure.fixed or (spread and meaning.visit and not stated):
            settled[measure] = measure.changed(statistics=("mean",))
        else:
            unknown.append(measure)
    if pairs:
        statistics = _explained_pair(pairs, remarks, account)
        settled |= {measure: measure.changed(statistics=statistics) for measure in pairs}
    if unknown and not any(
        m.is_location or m.meaning.effect or "difference" in m.meaning.marks for m in settled.values()
    ):
        is_percent = all("percent" in measure.meaning.marks for measure in unknown)
        fields = ("mean", "events_percent" if is_percent else "event")
        options = [dict.fromkeys((measure.header for measure in unknown), field) for field in fields]
        ask(f"These columns do not say what they hold: {listed(m.header for m in unknown)}.", columns=options)
    return [settled[measure] for measure in measures if measure in settled]


def _explained_pair(pairs: list[Column], remarks: list[str], account: Account) -> tuple[str, ...]:
    """What cells such as "12.3 (4.5)" hold, when their header is silent. A title or note may say."""
    matches = (match for remark in remarks for match in _PAIR_IN_REMARK.finditer(remark))
    said = {pair for match in matches if len(pair := parse(f"{match[1]} ({match[2]})").statistics) == 2}
    if len(said) != 1:
        example = next(filter(holds_two, pairs[0].values))
        options = [dict.fromkeys((measure.header for measure in pairs), pair) for pair in _PAIRS]
        ask(f"No header says what the numbers in cells such as {example!r} are.", columns=options)
    statistics = said.pop()
    account.notes.append(
        f"Cells with several numbers are read as {' and '.join(statistics)}, as the sheet says."
    )
    return statistics
