"""What each row measures, and when: outcome, scale, visit, time and the format of its numbers."""

import re
from functools import lru_cache

import numpy as np

from pseudoipd.reading.arrays import (
    Array,
    anywhere,
    blank,
    each,
    filled_down,
    groups,
    key_of,
    one_spelling,
    variety,
)
from pseudoipd.reading.columns import Column
from pseudoipd.reading.headers import LOCATIONS, SPREADS, find_time, in_days, parse
from pseudoipd.reading.labels import Pool, is_sparse, text
from pseudoipd.reading.tables import is_numeric
from pseudoipd.reading.vocabulary import NO, TIME_UNITS, YES

PERCENT = "percent change"
_FINAL = {"msd": "followup", "imsd": "imputed", "post score": "followup"}
_RATIOS = frozenset({"or", "rr", "hr", "rd", "md", "smd", "wmd"})
_TYPE_WORDS = re.compile(
    r"type|kind|format|metric|stat|measure|data|value|result|score|analysis|time|visit|phase", re.I
)


@lru_cache(maxsize=4096)
def visit_named(value: str) -> str:
    """ "baseline", "followup", "change" or `PERCENT`, if a cell names one."""
    meaning = parse(value)
    if key_of(value) in _FINAL:
        return _FINAL[key_of(value)]
    visit = meaning.visit or "change" * ("difference" in meaning.marks)
    if len(meaning.rest) > 1 or "events" in meaning.statistics:
        return ""
    return PERCENT if visit == "change" and "percent" in meaning.marks else visit


def outcome_labels(pool: Pool, study: Array) -> dict[str, Array]:
    """The outcome and the scale of each row."""
    size = len(study)
    labels = {"outcome": blank(size), "scale": blank(size)}

    def is_plain(column: Column, allowed: set[str]) -> bool:
        meaning = column.meaning
        is_other = meaning.arm or meaning.visit or meaning.effect or "kind" in meaning.marks
        is_format = all(key_of(v) in _RATIOS or statistics_named(v) or visit_named(v) for v in column.values)
        return bool(column.fixed) or (set(meaning.labels) <= allowed and not is_other and not is_format)

    outcomes = [c for c in pool.labelled("outcome") if is_plain(c, {"outcome"})]
    outcomes += [
        c
        for c in pool.columns
        if re.fullmatch(r"end ?points?", c.text, re.I) and c.values and not c.has_numbers and not c.fixed
    ]
    outcomes += [
        c
        for c in pool.labelled("outcome", other_words=1)
        if c.meaning.rest in (("primary",), ("main",), ("assessed",), ("measured",))
    ]
    outcomes.sort(key=lambda column: not column.fixed and all(map(is_numeric, column.values)))
    if outcomes:
        values = pool.claim(outcomes[0], "outcome")
        labels["outcome"] = one_spelling(filled_down(values, None if is_sparse(values) else study))
    scales = [
        column
        for column in pool.labelled("scale", other_words=2)
        if is_plain(column, {"scale", "outcome"})
        and (column.fixed or not all(map(is_numeric, column.values)))
        if not column.meaning.rest
        or parse(re.split(r"[\W_]+", column.text.strip("() "))[-1]).labels
        or "used" in column.meaning.rest
    ]
    scales += [c for c in outcomes[1:] if not c.has_numbers and re.search("measure", c.text, re.I)]
    if scales:
        values = pool.claim(scales[0], "scale")
        labels["scale"] = one_spelling(filled_down(values, study) if is_sparse(values) else values)
    return labels


def statistics_named(value: str) -> tuple[str, ...]:
    """What a cell such as "SEM" or "median (IQR)" says that the row's numbers are."""
    meaning = parse(value)
    statistics = tuple(name.rstrip("?") for name in meaning.statistics)
    is_format = len(value) > 1 or value in "nN"
    return (
        statistics
        if is_format
        and not meaning.rest
        and set(statistics) <= {*LOCATIONS, *SPREADS, "n", "q3", "max", "ci_high"}
        else ()
    )


def format_columns(columns: list[Column]) -> list[Column]:
    """Columns that say, row by row, which statistic another column holds."""
    return [
        column
        for column in columns
        if column.values and not column.fixed and not column.has_numbers
        if 4 * sum(bool(statistics_named(value)) for value in column.values) >= 3 * len(column.values)
    ]


def visit_labels(pool: Pool, study: Array, needs_visits: bool, has_baseline: Array) -> dict[str, Array]:
    """Each row's visit, its kind of outcome, and its time as written and in days."""
    size, trial = len(study), groups(study)
    visit, kind = blank(size), blank(size)
    time, days, is_firm = _times(pool, study)
    if needs_visits and (column := _visit_column(pool, trial)):
        cells = pool.claim(column, "visit")
        visit = each(visit_named, cells)
        kind = np.where((visit == "") & _names_kinds(column), cells, "")
        is_dated = each(lambda cell: bool(parse(cell).time), cells, bool) | ((visit == "") & (kind == ""))
        # "Post" and "follow-up" on rows of one study are two visits.
        is_own = (time == "") & is_dated & (visit != "baseline")
        is_own &= (
            (variety(trial, cells, is_own & (visit == "followup")) > 1)
            | (visit == "")
            | ~np.isnan(_days(cells))
        )
        time, days = np.where(is_own, cells, time), np.where(is_own, _days(cells), days)
        is_firm = is_firm or bool(is_own.any())
    if needs_visits:
        said = each(visit_named, time)
        visit = np.where(
            (visit == "") | (said == "baseline"),
            np.where(np.isnan(days) | (said == "change"), said, visit),
            visit,
        )
        is_early = (
            _is_before_treatment(days, trial, has_baseline, pool)
            & is_firm
            & ~np.isin(visit, ["change", PERCENT])
        )
        visit = np.where(is_early, "baseline", visit)
        time = np.where(np.isin(said, ["change", PERCENT]) & np.isnan(days), "", time)
    is_percent = visit == PERCENT
    return {
        "visit": np.where(is_percent, "change", visit),
        "kind": np.where(is_percent, PERCENT, kind),
        "time": time,
        "days": days,
        "is_firm": np.full(size, is_firm),
    }


def _names_kinds(column: Column) -> bool:
    """Whether the column's other values, such as "response", are kinds of outcome and not times."""
    return "time" not in column.meaning.labels and not column.fixed


def _days(cells: Array, unit: str = "") -> Array:
    return each(lambda cell: np.nan if (days := in_days(cell, unit)) is None else days, cells, float)


def _visit_column(pool: Pool, trial: Array) -> Column | None:
    for column in sorted(pool.columns, key=lambda column: column.fixed != "visit"):
        if column.fixed == "visit":
            return column
        if (
            column.fixed
            or not column.values
            or len(column.values) > 40
            or all(map(is_numeric, column.values))
        ):
            continue
        visit = each(visit_named, text(column))
        is_dated = each(lambda cell: find_time(cell) is not None, column.cells, bool)
        named = set(visit[~is_dated]) - {""}
        is_hinted = bool(_TYPE_WORDS.search(column.text)) or bool(column.meaning.visit)
        share = (visit != "").sum() / (text(column) != "").sum()
        if (
            not named
            or share < (0.3 if "kind" in column.meaning.marks else 0.8)
            or not (is_hinted or len(set(visit) - {""}) > 1)
        ):
            continue
        # "Pre" and "post" can describe trials, as in menopause, but then no trial has both.
        is_early = visit == "baseline"
        if not is_early.any() or anywhere(trial, ~is_early)[is_early].mean() > 0.5:
            return column
    return None


def time_unit(header: str) -> str:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower())
    return next((TIME_UNITS[word] for word in words if word in TIME_UNITS and len(word) > 1), "")


def _times(pool: Pool, study: Array) -> tuple[Array, Array, bool]:
    """The time of each row. A duration is not firm: it counts only where it tells a trial's rows apart."""

    def rank(column: Column) -> tuple[bool, ...] | None:
        meaning, unit = column.meaning, time_unit(column.text)
        labels = set(meaning.labels) - {"study", "outcome", "scale"}
        words = set(meaning.rest) - set(TIME_UNITS) - {"since", "point", "assessment"}
        is_flag = {value.lower() for value in column.values} <= YES | NO and (
            bool(meaning.rest) or not labels
        )
        is_about_time = labels & {"time", "duration"} or meaning.visit == "followup" or (unit and not labels)
        is_other = (
            words
            or ("length" in column.text.lower() and meaning.arm)
            or meaning.statistics
            or meaning.number
            or is_flag
            or labels - {"time", "duration"}
        )
        if column.fixed != "time" and (column.fixed or not column.values or not is_about_time or is_other):
            return None
        if "time" in labels and meaning.time.startswith("fu") and meaning.time[2:].isdigit():
            return None
        is_firm = "time" in labels or (not labels and not meaning.arm)
        return (
            not column.fixed,
            column.text != "time",
            not is_firm,
            "time" not in labels,
            not (unit and column.has_numbers),
        )

    ranked = sorted(((key, place) for place, c in enumerate(pool.columns) if (key := rank(c)) is not None))
    columns = [(pool.columns[place], not key[2]) for key, place in ranked]
    # A column of "pre" and "post" is better used for the visit, if another gives the time.
    dated = [
        pair
        for pair in columns
        if not any(visit_named(v) in ("baseline", "change") and not find_time(v) for v in pair[0].values)
    ]
    if not dated:
        return blank(len(study)), np.full(len(study), np.nan), False
    column, is_firm = dated[0]
    is_trial_level = (variety(groups(study), column.cells, column.cells != "") < 2).all()
    cells = (
        text(column)
        if is_trial_level and column.text != "time" and not column.fixed
        else pool.claim(column, "time")
    )
    cells = (
        filled_down(cells, study)
        if is_sparse(cells)
        and (
            is_trial_level
            or not anywhere(groups(study), cells == "")[cells != ""].all()
            or _starts_filled(cells, study)
        )
        else cells
    )
    unit = time_unit(column.text)
    written = each(
        lambda cell: f"{cell.replace(',', '.')} {unit}s" if unit and is_numeric(cell) else cell, cells
    )
    written = (
        each(lambda cell: re.sub(r"(\.\d*?)0+\b(?= )", r"\1", cell).replace(". ", " "), written)
        if unit
        else written
    )
    return one_spelling(written), _days(cells, unit), is_firm


def _starts_filled(cells: Array, study: Array) -> bool:
    starts = np.r_[True, study[1:] != study[:-1]]
    return bool((cells[starts] != "").all())


def _is_before_treatment(days: Array, trial: Array, has_baseline: Array, pool: Pool) -> Array:
    """Negative times are baseline. So is 0, unless the sheet counts from the end of treatment."""
    is_zero = days == 0
    counts_from_start = (
        not (days < 0).any() and not has_baseline.any() and anywhere(trial, days > 0)[is_zero].mean() > 0.8
        if is_zero.any()
        else False
    )
    if counts_from_start:
        pool.account.notes.append("Rows at time 0 are taken for baseline.")
    return (days < 0) | (is_zero & counts_from_start)
