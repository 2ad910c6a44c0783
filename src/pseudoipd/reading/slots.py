"""The field that each column of numbers fills, and what to do when two want the same one."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from pseudoipd.completion.fields import NUMBER_FIELDS
from pseudoipd.errors import Problem
from pseudoipd.reading.arrays import Array, each
from pseudoipd.reading.cells import Notation, read_column
from pseudoipd.reading.columns import Column, field_words
from pseudoipd.reading.headers import LOCATIONS, SPREADS
from pseudoipd.reading.measures import is_location
from pseudoipd.reading.request import Account, ask

# One figure for a trial holds for each of its arms.
_SHARED = frozenset({"r", "ci_level", "icc", "cluster_size", "r_paired"})
_MIRRORED = {
    "mean": "mean",
    "median": "median",
    "ci_low": "ci_high",
    "ci_high": "ci_low",
    "q1": "q3",
    "q3": "q1",
    "min": "max",
    "max": "min",
}
_VISITLESS = _SHARED | {"clusters", "events", "nonevents"}
# The later a mark, the less its column is trusted when another offers the same field.
_DOUBTS = ("total", "adjusted", "loose")


@dataclass(frozen=True, eq=False)
class Slot:
    """One statistic of one column. A field that ends in "_" takes its visit from the row."""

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


def fill_slots(measures: list[Column], notation: Notation, account: Account) -> list[Slot]:
    is_wide = any(measure.meaning.arm for measure in measures)
    has_n = any({"n", "nonevents"} & set(m.meaning.statistics) and m.meaning.arm for m in measures)
    has_means = any(is_location(measure) for measure in measures)
    _check_reductions(measures, account)
    slots = []
    for measure in _percent_changes(_counts_by_case(measures)):
        meaning = measure.meaning
        if is_wide and not has_n and not meaning.arm and meaning.statistics == ("n",):
            measure = _n_for_each_arm(measure)
        if reason := _why_unused(measure, measures, is_wide):
            account.skip_column(measure.header, reason)
        elif _field(measure, (*meaning.statistics, "")[0], is_wide, has_means):
            slots += _slots(measure, notation, is_wide, has_means, account)
    return _one_each(slots if _percent_is_unit(measures) else _percent_cells(slots), account)


def _check_reductions(measures: list[Column], account: Account) -> None:
    """A "reduction" of 3 may be a change of -3 or of 3, which matters beside other visits."""
    reductions = [m for m in measures if "reduction" in m.meaning.marks and not m.fixed]
    signed = [m for m in reductions if set(m.meaning.statistics or ("mean",)) & {*_MIRRORED, "ci", "iqr"}]
    if signed and any(is_location(m) and m not in reductions for m in measures):
        options = [{m.header: f"{field_words(m)} {word}" for m in signed} for word in ("reduction", "change")]
        ask(
            f"Under {signed[0].header!r}, is a fall of 3 written as 3 (a reduction) or as -3 (a change)?",
            columns=options,
        )
    if signed:
        account.notes.append(f"The outcome is {signed[0].header!r}, with its signs as they are written.")


def check_bare_means(slots: list[Slot]) -> None:
    """A mean without a visit is taken for follow-up, unless it is far more like a change."""
    baselines = {slot.place[0]: slot.numbers for slot in slots if slot.field == "mean_baseline"}
    bare = [
        slot
        for slot in slots
        if slot.field == "mean_" and slot.place[0] in baselines and not slot.column.fixed
    ]
    for slot in bare:
        before = baselines[slot.place[0]]
        is_compared = (before > 0) & ~np.isnan(slot.numbers)
        if is_compared.any() and (slot.numbers < 0.1 * before)[is_compared].mean() > 0.5:
            columns = [
                other.column
                for other in slots
                if other.field.endswith("_") and other.field != "n_" and "diff" not in other.field
            ]
            options = [
                {c.header: f"{field_words(c)} {visit}" for c in columns} for visit in ("change", "followup")
            ]
            ask(
                f"{slot.column.header!r} names no visit, and beside baseline it looks like a change.",
                columns=options,
            )


def _describe(slots: list[Slot], account: Account) -> None:
    for header, same in _by_header(slots).items():
        side, time, outcome = same[0].place
        fields = " and ".join(dict.fromkeys(public_name(slot.field) for slot in same))
        is_role = side in ("treatment", "control")
        account.headers[header] = f"{fields}_{side}" if is_role else fields
        extra = ["" if is_role else side, time, outcome, "percent change" if same[0].is_percent else ""]
        account.details[header] = ", ".join(filter(None, extra))


def public_name(field: str) -> str:
    names = {"n_": "n", "n_followup": "n", "n_change": "n", "n_enrolled": "n", "nonevents": "non-events"}
    return names.get(field, field.replace("person_", "each person's ").removesuffix("_").strip())


def _by_header(slots: list[Slot]) -> dict[str, list[Slot]]:
    by_header = defaultdict(list)
    for slot in slots:
        by_header[slot.column.header].append(slot)
    return by_header


def _counts_by_case(measures: list[Column]) -> list[Column]:
    """With no mean in sight, "n" beside "N" counts the events."""
    if any(map(is_location, measures)):
        return measures
    texts = {measure.text for measure in measures}
    return [
        m.changed(statistics=("events",))
        if m.meaning.statistics == ("n",)
        and any(m.text[i] == "n" and f"{m.text[:i]}N{m.text[i + 1 :]}" in texts for i in range(len(m.text)))
        else m
        for m in measures
    ]


def _n_for_each_arm(measure: Column) -> Column:
    if "each" not in measure.meaning.marks and not {"loose", "total"} & measure.meaning.marks:
        ask(
            f"{measure.header!r} is the only sample size, and may count one arm or the whole trial.",
            "If it counts the whole trial, add a column for each arm's n.",
            columns=[{measure.header: "n per arm"}],
        )
    return measure


def _why_unused(measure: Column, measures: list[Column], is_wide: bool) -> str:
    meaning = measure.meaning
    if meaning.effect == "ratio":
        return "a ready-made ratio; binary outcomes are analysed from their counts"
    if "events" in meaning.statistics and meaning.visit == "baseline":
        return "events at baseline"
    if (
        meaning.statistics == ("events",)
        and "percent" in meaning.marks
        and not any("(" in v for v in measure.values)
    ):
        return "a percentage, not a count"
    if meaning.statistics in (("min",), ("max",)) and not measure.fixed and measure.text not in NUMBER_FIELDS:
        others = {
            name
            for m in measures
            if m.meaning.statistics != meaning.statistics
            for name in m.meaning.statistics
        }
        if not others & {"median", "min", "max"}:
            return "may be the limit of the scale"
    if is_wide and meaning.arm and meaning.statistics in (("p",), ("t",)):
        sides = {m.meaning.arm for m in measures if m.meaning.statistics == meaning.statistics}
        if sides == {meaning.arm} and meaning.arm.startswith("control") and not measure.fixed:
            return "may compare the arms, or the visits"
    return ""


def _field(measure: Column, statistic: str, is_wide: bool, has_means: bool) -> str:
    """The field for one of a column's statistics; "" if it is about the trial as a whole."""
    meaning = measure.meaning
    visit, is_whole = meaning.visit, is_wide and not meaning.arm
    is_difference = "difference" in meaning.marks
    if statistic in _VISITLESS:
        return (
            statistic if not is_whole or statistic in _SHARED else "all_clusters" * (statistic == "clusters")
        )
    if statistic == "n":
        is_enrolled = "enrolled" in meaning.marks and not measure.fixed
        return (
            "" if is_whole and "each" not in meaning.marks else "n_enrolled" if is_enrolled else f"n_{visit}"
        )
    is_effect = bool(meaning.effect) and not meaning.arm
    is_between = is_difference and not has_means
    is_about_both = (
        (is_whole or not has_means)
        and not meaning.arm
        and (is_difference or statistic not in ("", "mean", "median"))
    )
    if is_effect or is_about_both or (not meaning.arm and (is_between or "versus" in meaning.marks)):
        kind = "smd" if meaning.effect == "smd" else "ancova" if "adjusted" in meaning.marks else visit
        prefix = "" if statistic in ("", "mean", "implied", "value") else f"{statistic}_"
        is_usable = f"{prefix}diff_change" in NUMBER_FIELDS or statistic == "ci"
        return f"{prefix}diff_{kind}" if is_usable and kind != "baseline" else ""
    visit = "change" if is_difference or meaning.effect == "difference" else visit
    if statistic in ("t", "p"):
        # A bare p on an arm's row may as well compare the arms.
        return f"{statistic}_change" if visit == "change" or (meaning.arm and not visit) else ""
    return "" if is_whole or meaning.effect in ("smd", "estimate") else f"{statistic or 'mean'}_{visit}"


def _slots(
    measure: Column, notation: Notation, is_wide: bool, has_means: bool, account: Account
) -> list[Slot]:
    meaning = measure.meaning
    statistics = meaning.statistics
    if meaning.effect and (
        not statistics or (SPREADS & set(statistics[:1]) and _starts_with_estimate(measure))
    ):
        statistics = ("mean", *statistics)
    numbers, faults = read_column(measure.cells, statistics, notation)
    if "reduction" in meaning.marks and measure.fixed:
        numbers = {
            _MIRRORED.get(name, name): -values if name in _MIRRORED else values
            for name, values in numbers.items()
        }
    numbers = numbers or {
        statistics[0].replace("ci", "ci_low") if statistics[0] == "ci" else statistics[0]: np.full(
            len(measure.cells), np.nan
        )
    }
    if meaning.level and {"ci_low", "ci_high"} & set(numbers) and meaning.level != 0.95:
        numbers["ci_level"] = np.full(len(measure.cells), meaning.level)
    if "ci_level" in numbers:
        numbers["ci_level"] = np.where(
            numbers["ci_level"] > 1, numbers["ci_level"] / 100, numbers["ci_level"]
        )
    if "adjusted" in meaning.marks and is_location(measure) and (meaning.arm or not is_wide) and has_means:
        account.flags.append(
            Problem(
                "holds adjusted means, which are analysed as if they were observed ones",
                column=measure.header,
            )
        )
    slots = []
    for statistic, values in numbers.items():
        if field := _field(measure, statistic, is_wide, has_means):
            is_percent = "percent" in meaning.marks and field.endswith("_change") and "diff_" not in field
            slots.append(Slot(measure, field, values, {} if slots else faults, is_percent))
    return slots


def _starts_with_estimate(measure: Column) -> bool:
    """ "MD (95% CI)" holds the estimate too; "MD CI" holds only its ends."""
    return any(
        value[0] not in "([" and ("(" in value or "[" in value or "±" in value) for value in measure.values
    )


def _percent_is_unit(measures: list[Column]) -> bool:
    return any(
        "percent" in m.meaning.marks or any("%" in value for value in m.values)
        for m in measures
        if m.meaning.visit != "change" and {"mean", "median"} & set(m.meaning.statistics)
    )


def _percent_cells(slots: list[Slot]) -> list[Slot]:
    """Take the rows whose change is written as "-12%" out of a column of absolute changes."""
    changes = [
        slot
        for slot in slots
        if slot.field.endswith("_change") and not slot.is_percent and not slot.field.startswith("n_")
    ]
    centres = [slot.column for slot in changes if slot.field in ("mean_change", "median_change")]
    signed = [
        each(lambda cell: "%" in cell, column.cells, bool)
        for column in centres
        if "%" in "".join(column.cells)
    ]
    if not signed:
        return slots
    is_percent = np.any(signed, axis=0)
    return [
        *(slot for slot in slots if slot not in changes),
        *(replace(slot, numbers=np.where(is_percent, np.nan, slot.numbers)) for slot in changes),
        *(Slot(s.column, s.field, np.where(is_percent, s.numbers, np.nan), {}, True) for s in changes),
    ]


def _percent_changes(measures: list[Column]) -> list[Column]:
    """Mark the columns of percentage changes. In "change in HbA1c (%)" the sign is only the unit."""
    is_unit = _percent_is_unit(measures)
    marked = []
    for measure in measures:
        marks = measure.meaning.marks
        if measure.meaning.visit == "change" or "difference" in marks:
            is_worded = re.search(
                r"(%|percent\w*|pct|perc|relative)[ _.]*(change|chg|diff)", measure.text, re.I
            )
            is_percent = is_worded or ("percent" in marks and not is_unit)
            measure = measure.changed(marks=marks | {"percent"} if is_percent else marks - {"percent"})
        marked.append(measure)
    return marked


def _one_each(slots: list[Slot], account: Account) -> list[Slot]:
    rivals = defaultdict(list)
    for slot in slots:
        rivals[slot.field, slot.place, slot.is_percent].append(slot)
    kept, losers, agreeing = [], [], []
    for same in rivals.values():
        best, *others = sorted(same, key=_rank)
        for other in others:
            both = ~np.isnan(best.numbers) & ~np.isnan(other.numbers)
            if (
                (best.numbers[both] == other.numbers[both]).all()
                and not best.column.fixed
                and "loose" not in other.column.meaning.marks
            ):
                best = replace(best, numbers=np.where(np.isnan(best.numbers), other.numbers, best.numbers))
                agreeing.append(other)
            elif _rank(other) == _rank(best) and _is_essential(best):
                _ask_which([slot.column.header for slot in same if _rank(slot) == _rank(best)], best)
            else:
                losers.append((other, best))
        kept.append(best)
    for loser, best in losers:
        if all(slot.column is not loser.column for slot in kept):
            account.skip_column(
                loser.column.header, f"{best.column.header!r} gives {public_name(best.field)}"
            )
    _describe([*kept, *agreeing], account)
    return kept


def _rank(slot: Slot) -> tuple[bool, bool, int, bool]:
    marks = slot.column.meaning.marks
    doubt = max((place + 1 for place, mark in enumerate(_DOUBTS) if mark in marks), default=0)
    return not slot.column.fixed, slot.column.text != slot.field, doubt, "analysed" not in marks


def _is_essential(slot: Slot) -> bool:
    """Rival ready-made effects, test statistics and numbers enrolled are not worth a question."""
    statistic = slot.field.split("_")[0]
    is_minor = statistic in ("p", "t") or slot.field == "n_enrolled" or "loose" in slot.column.meaning.marks
    return not is_minor and ("diff_" not in slot.field or statistic in LOCATIONS)


def _ask_which(headers: list[str], slot: Slot) -> None:
    options = [{other: "ignore" for other in headers if other != header} for header in headers]
    names = " and ".join(map(repr, headers))
    ask(f"{names} could each be {public_name(slot.field)}, and they differ. Keep one.", columns=options)
