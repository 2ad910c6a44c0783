"""The field that each column of numbers fills."""

import re
from dataclasses import dataclass

import numpy as np

from pseudoipd.completion.fields import NUMBER_FIELDS
from pseudoipd.notes import Note
from pseudoipd.reading.account import Account
from pseudoipd.reading.arrays import Array, each, groups, variety
from pseudoipd.reading.cells import holds_two, read_column
from pseudoipd.reading.columns import Column
from pseudoipd.reading.notation import Notation
from pseudoipd.reading.request import ask
from pseudoipd.wording import listed

# What each statistic becomes when a reduction is turned into a change, and its sign reversed.
MIRRORED = {"mean": "mean", "median": "median", "ci_low": "ci_high", "q1": "q3", "min": "max"}
MIRRORED |= {high: low for low, high in MIRRORED.items()}
# One figure for a trial holds for each of its arms.
_SHARED = frozenset({"r", "ci_level", "icc", "cluster_size", "r_paired"})
_VISITLESS = _SHARED | {"clusters", "events", "nonevents", "events_share"}
_RATES = frozenset({"rate", "rates", "risk", "incidence", "prevalence"})
_IS_FRACTIONAL = re.compile(r"\d{0,2}[.,](?!\d{3}$)\d*[1-9]\d*%?|0[.,]\d+")
_COUNT_LAST = re.compile(r"[\d.,]+ ?%? ?\((.*)\)|(\d+) ?/ ?(\d+)")
_MISSING_CODES = (-9999, -999, -99, 999, 9999)


@dataclass(frozen=True, eq=False)
class Slot:
    """One statistic of one column. A field that ends in "_" takes its visit, or its kind, from the row."""

    column: Column
    field: str
    numbers: Array
    faults: dict[int, str]
    is_percent: bool = False

    @property
    def place(self) -> tuple[str, str, str]:
        """The side, visit and outcome that it is about; "" stands for all of them."""
        meaning = self.column.meaning
        return meaning.arm, meaning.time, " ".join(meaning.rest)

    @property
    def is_result(self) -> bool:
        """Whether it says how an arm ended."""
        statistic, _, visit = self.field.partition("_")
        return (
            statistic in ("mean", "median", "events", "value", "person", "q1", "min") and visit != "baseline"
        )


def fill_slots(measures: list[Column], notation: Notation, account: Account) -> list[Slot]:
    measures = _counts_by_case(measures)
    is_wide = any(measure.meaning.arm for measure in measures)
    has_means = any(measure.is_location for measure in measures)
    if is_wide:
        _check_sizes(measures)
    _check_counts(measures)
    slots: list[Slot] = []
    for measure in measures:
        # With arms across, or with no arm's numbers at all, a column without an arm is about the whole trial.
        is_whole = not measure.meaning.arm and (is_wide or not has_means)
        if reason := _why_unused(measure, measures):
            account.skip_column(measure.header, reason)
        elif _field(measure, _statistics(measure)[0], is_whole, is_wide):
            numbers, faults = _numbers(measure, notation)
            fields = {statistic: _field(measure, statistic, is_whole, is_wide) for statistic in numbers}
            for place, (statistic, field) in enumerate(pair for pair in fields.items() if pair[1]):
                is_percent = "percent" in measure.meaning.marks and field == f"{statistic}_change"
                slots.append(Slot(measure, field, numbers[statistic], {} if place else faults, is_percent))
    return slots


def flag_unusual_means(slots: list[Slot], account: Account) -> None:
    for slot in slots:
        if slot.field.startswith("mean_") and "geometric" in slot.column.text.lower():
            message = "holds geometric means, which are analysed as if they were arithmetic ones"
            account.flags.append(Note(message, column=slot.column.header))
        if slot.field.startswith("mean_") and "adjusted" in slot.column.meaning.marks:
            message = "holds adjusted means, which are analysed as if they were observed ones"
            account.flags.append(Note(message, column=slot.column.header))


def _counts_by_case(measures: list[Column]) -> list[Column]:
    """With no mean in sight, "n" beside "N" counts the events."""
    texts = {measure.text for measure in measures}

    def has_capital_twin(text: str) -> bool:
        return any(letter == "n" and f"{text[:i]}N{text[i + 1 :]}" in texts for i, letter in enumerate(text))

    if any(measure.is_location for measure in measures):
        return measures
    counts = [m for m in measures if m.meaning.statistics == ("n",) and has_capital_twin(m.text)]
    return [measure.changed(statistics=("events",)) if measure in counts else measure for measure in measures]


def _is_share(measure: Column) -> bool:
    """Whether a column of events holds percentages or proportions."""
    meaning = measure.meaning
    if meaning.statistics != ("events",) or measure.share(holds_two) or measure.text == "events":
        return False
    is_worded = {"percent", "proportion"} & meaning.marks or _RATES & set(meaning.rest)
    return bool(is_worded) or (not measure.fixed and measure.share(_IS_FRACTIONAL.fullmatch) > 0.75)


def _check_counts(measures: list[Column]) -> None:
    results = [m for m in measures if m.is_location and m.meaning.visit != "baseline"]
    if results and all(_is_share(result) and not result.fixed for result in results):
        headers = [result.header for result in results]
        ask(
            f"Events under {listed(headers)} do not seem to be counts.",
            "Percentages and proportions are multiplied by the arm's n, and rounded.",
            columns=[
                dict.fromkeys(headers, field) for field in ("events_percent", "events_proportion", "events")
            ],
        )


def _check_sizes(measures: list[Column]) -> None:
    sizes = [measure for measure in measures if {"n", "nonevents"} & set(measure.meaning.statistics)]
    if any(size.meaning.arm or "each" in size.meaning.marks for size in sizes):
        return
    for size in sizes:
        if not {"loose", "total"} & size.meaning.marks:
            _ask_whose(size)


def check_trial_sizes(slots: list[Slot], study: Array) -> None:
    """Down the rows, a "total N" that no two arms of a trial differ in may be the trial's."""
    sizes = [slot for slot in slots if slot.field.startswith("n_")]
    if len(sizes) == 1 and "total" in sizes[0].column.meaning.marks and not sizes[0].column.fixed:
        n = sizes[0].numbers
        if (variety(groups(study), n, ~np.isnan(n)) < 2).all():
            _ask_whose(sizes[0].column)


def _ask_whose(size: Column) -> None:
    ask(
        f"{size.header!r} is the only sample size, and may count one arm or the whole trial.",
        "If it counts the whole trial, add a column for each arm's n.",
        columns=[{size.header: "n per arm"}],
    )


def _why_unused(measure: Column, measures: list[Column]) -> str:
    meaning = measure.meaning
    others = [other.meaning for other in measures if other is not measure]
    if measure.text in NUMBER_FIELDS:
        return ""
    if meaning.effect == "ratio":
        return "a ready-made ratio; binary outcomes are analysed from their counts"
    if "events" in meaning.statistics and meaning.visit == "baseline":
        return "events at baseline"
    if measure.fixed:
        return ""
    if _is_share(measure):
        return "a percentage or proportion, not a count"
    if meaning.statistics in (("min",), ("max",)):
        partners = {"median", "min", "max"} - set(meaning.statistics)
        return "" if any(partners & set(other.statistics) for other in others) else "may be the scale's limit"
    is_test = meaning.statistics in (("p",), ("t",))
    if (
        is_test
        and meaning.arm == "control"
        and all(other.statistics != meaning.statistics for other in others)
    ):
        return "may compare the arms, or the visits"
    return ""


def _statistics(measure: Column) -> tuple[str, ...]:
    """An effect's own value is read as a mean. "MD (95% CI)" holds it; "MD CI" does not."""
    statistics = measure.meaning.statistics
    has_estimate = (
        measure.meaning.effect and statistics in (("ci",), ("se",)) and measure.share(holds_two) > 0
    )
    return ("mean", *statistics) if has_estimate or not statistics else statistics


def _field(measure: Column, statistic: str, is_whole: bool, is_wide: bool) -> str:
    """The field for one of a column's statistics; "" if there is none."""
    meaning = measure.meaning
    if statistic in _VISITLESS:
        is_own = statistic in _SHARED or not is_whole
        return statistic if is_own else "all_clusters" if statistic == "clusters" else ""
    if statistic == "n":
        if is_wide and is_whole and "each" not in meaning.marks:
            return ""
        return "n_enrolled" if "enrolled" in meaning.marks and not measure.fixed else f"n_{meaning.visit}"
    is_difference = "difference" in meaning.marks
    compares_arms = meaning.effect or "versus" in meaning.marks
    compares_arms = compares_arms or (is_whole and (is_difference or statistic not in ("mean", "median")))
    if compares_arms and not meaning.arm:
        return _contrast_field(measure, statistic)
    visit = "change" if is_difference or meaning.effect == "difference" else meaning.visit
    if statistic in ("t", "p"):
        # A bare p on an arm's row may as well compare the arms.
        return f"{statistic}_change" if visit == "change" or (meaning.arm and not visit) else ""
    return "" if is_whole or meaning.effect in ("smd", "estimate") else f"{statistic}_{visit}"


def _contrast_field(measure: Column, statistic: str) -> str:
    meaning = measure.meaning
    kind = "smd" if meaning.effect == "smd" else "ancova" if "adjusted" in meaning.marks else meaning.visit
    prefix = "" if statistic in ("mean", "implied", "value") else f"{statistic}_"
    exists = f"{prefix}diff_change" in NUMBER_FIELDS or statistic == "ci"
    return f"{prefix}diff_{kind}" if exists and kind != "baseline" else ""


def _numbers(measure: Column, notation: Notation) -> tuple[dict[str, Array], dict[int, str]]:
    meaning, size, statistics = measure.meaning, len(measure.cells), _statistics(measure)
    is_backward = "count last" in meaning.marks and statistics[0] == "events"
    cells = each(_count_first, measure.cells) if is_backward else measure.cells
    cells = each(lambda cell: cell.rstrip("% "), cells) if _is_share(measure) else cells
    numbers, faults = read_column(cells, statistics, notation)
    for name, values in numbers.items():
        is_code = _is_missing_code(values, name)
        faults |= dict.fromkeys(np.flatnonzero(is_code).tolist(), "taken for a code for a missing value")
        values[is_code] = np.nan
    if "events" in numbers and _is_share(measure):
        numbers["events_share"] = numbers.pop("events") / (100 if "percent" in meaning.marks else 1)
    if not numbers:
        return {"ci_low" if statistics[0] == "ci" else statistics[0]: np.full(size, np.nan)}, faults
    if "reduction" in meaning.marks and measure.fixed:
        numbers = {MIRRORED.get(name, name): -x if name in MIRRORED else x for name, x in numbers.items()}
    if meaning.level not in (None, 0.95) and {"ci_low", "ci_high"} & set(numbers):
        numbers["ci_level"] = np.full(size, meaning.level)
    if (levels := numbers.get("ci_level")) is not None:
        numbers["ci_level"] = np.where(levels > 1, levels / 100, levels)
    return numbers, faults


def _count_first(cell: str) -> str:
    """Under "% (n)" or "total/events", the count comes last."""
    match = _COUNT_LAST.fullmatch(cell)
    return (match[1] or f"{match[3]}/{match[2]}") if match else cell


def _is_missing_code(values: Array, statistic: str) -> Array:
    """999 or -99 among far smaller numbers. A count of 999 may be real."""
    is_code = np.isin(values, _MISSING_CODES)
    if not is_code.any():
        return is_code
    if statistic in ("n", "events", "nonevents"):
        return is_code & (values < 0)
    return is_code & (np.abs(values) > 3 * np.nanmax(np.abs(values[~is_code]), initial=0))
