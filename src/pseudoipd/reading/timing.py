"""When each row was measured: its visit, and its time as written and in days."""

import re
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from pseudoipd.reading.account import Account
from pseudoipd.reading.arrays import Array, anywhere, blank, each, groups, key_of, one_spelling, variety
from pseudoipd.reading.columns import Column
from pseudoipd.reading.headers import parse
from pseudoipd.reading.pool import Pool, filled_if_sparse, text
from pseudoipd.reading.tables import is_numeric
from pseudoipd.reading.vocabulary import TIME_UNITS
from pseudoipd.reading.words import find_time, in_days, time_name

PERCENT = "percent change"
_METAPSY_TYPES = {"msd": "followup", "imsd": "imputed"}
_VISIT_HEADER = re.compile(
    r"type|kind|format|metric|stat|measure|data|value|result|score|analysis|time|visit|phase"
)
_DIRECTION = re.compile("increase|gain")
_MOST_VISITS = 40


@lru_cache(maxsize=4096)
def visit_named(cell: str) -> str:
    """The visit that a cell names: baseline, followup, change, imputed, `PERCENT` or none."""
    if key_of(cell) in _METAPSY_TYPES:
        return _METAPSY_TYPES[key_of(cell)]
    meaning = parse(cell)
    # "Increase" and "reduction" may be the direction of benefit, and do not say which way a change is signed.
    if _DIRECTION.fullmatch(key_of(cell)) or (
        "reduction" in meaning.marks and "percent" not in meaning.marks
    ):
        return ""
    if len(meaning.rest) > 1 or "events" in meaning.statistics:
        return ""
    visit = meaning.visit or ("change" if "difference" in meaning.marks else "")
    return PERCENT if visit == "change" and "percent" in meaning.marks else visit


def time_unit(header: str) -> str:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower())
    return next((TIME_UNITS[word] for word in words if word in TIME_UNITS and len(word) > 1), "")


def days_of(cells: Array, unit: str = "") -> Array:
    return each(partial(in_days, unit=unit), cells, float)


def visit_labels(pool: Pool, study: Array, needs_visits: bool, has_baseline: bool) -> dict[str, Array]:
    """Each row's visit, kind of outcome, time and days.

    A time is firm unless it is only a duration, which counts where it tells a trial's rows apart.
    `needs_visits` is false if every header names its own visit.
    """
    size, trial = len(study), groups(study)
    labels = {"visit": blank(size), "kind": blank(size), **_times(pool, study)}
    if not needs_visits:
        return labels
    if column := _visit_column(pool, trial):
        labels |= _from_visit_column(column, labels, trial, pool)
    visit, time, days = labels["visit"], labels["time"], labels["days"]
    said, is_undated = each(visit_named, time), np.isnan(days)
    visit = np.where((visit == "") & (is_undated | (said == "change")), said, visit)
    is_change = np.isin(visit, ["change", PERCENT])
    is_early = (
        labels["is_firm"] & ~is_change & _is_before_treatment(labels, trial, has_baseline, pool.account)
    )
    visit = np.where(is_early, "baseline", visit)
    return labels | {
        "visit": np.where(visit == PERCENT, "change", visit),
        "kind": np.where(visit == PERCENT, PERCENT, labels["kind"]),
    }


def _visit_column(pool: Pool, trial: Array) -> Column | None:
    """A column of words such as baseline, post and change, whatever its header."""
    told = [column for column in pool.columns if column.fixed == "visit"]
    named = (column for column in map(_spelt_out, pool.columns) if _names_visits(column, trial))
    return next(iter(told), None) or next(named, None)


def _spelt_out(column: Column) -> Column:
    """Yes and no under "Change score?" are change and follow-up."""
    visit = visit_named(column.text)
    is_question = visit in ("change", PERCENT) and set(column.meaning.rest) <= {"used"}
    if not (is_question and set(column.meaning.statistics) <= {"value"} and column.is_flag):
        return column
    return replace(column, cells=np.where(column.is_yes, visit, "final").astype(object))


def _names_visits(column: Column, trial: Array) -> bool:
    if column.fixed or column.is_all_numbers or len(column.values) > _MOST_VISITS:
        return False
    if not any(visit_named(value) and not find_time(value) for value in column.values):
        return False
    visit = each(visit_named, text(column))
    # A column of types may also hold kinds of outcome, such as "response".
    is_named = (visit != "") | each(lambda cell: "reduction" in parse(cell).marks, column.cells, bool)
    if is_named.sum() < (0.3 if "kind" in column.meaning.marks else 0.8) * (text(column) != "").sum():
        return False
    is_headed = _VISIT_HEADER.search(column.text.lower()) or column.meaning.visit
    is_early = visit == "baseline"
    # "Pre" and "post" can describe trials, as in menopause, but then no trial has both.
    is_followed = not is_early.any() or anywhere(trial, ~is_early)[is_early].mean() > 0.5
    return is_followed and bool(is_headed or len(set(visit) - {""}) > 1)


def _from_visit_column(
    column: Column, labels: dict[str, Array], trial: Array, pool: Pool
) -> dict[str, Array]:
    cells = pool.claim(column, "visit")
    visit, days = each(visit_named, cells), days_of(cells)
    holds_times = "time" in column.meaning.labels or bool(column.fixed)
    is_named = each(lambda cell: bool(parse(cell).time), cells, bool) & (visit != "baseline")
    # "Post" and "follow-up" on rows of one study are two visits; in different studies they need not be.
    is_distinct = variety(trial, cells, is_named & (visit == "followup")) > 1
    is_time = (is_named & (is_distinct | ~np.isnan(days))) | (holds_times & (visit == "") & (cells != ""))
    is_time &= labels["time"] == ""
    return {
        "visit": visit,
        "kind": np.where((visit == "") & (not holds_times), cells, ""),
        "time": np.where(is_time, cells, labels["time"]),
        "days": np.where(is_time, days, labels["days"]),
        "is_firm": labels["is_firm"] | is_time.any(),
    }


def _times(pool: Pool, study: Array) -> dict[str, Array]:
    size = len(study)
    column = min(filter(_holds_times, pool.columns), key=_time_rank, default=None)
    if column is None:
        return {"time": blank(size), "days": np.full(size, np.nan), "is_firm": np.zeros(size, dtype=bool)}
    # One figure for each trial is also a moderator.
    is_moderator = (variety(groups(study), column.cells, column.cells != "") < 2).all()
    is_moderator &= column.text != "time" and not column.fixed
    cells = text(column) if is_moderator else pool.claim(column, "time")
    opens_trial = np.r_[True, study[1:] != study[:-1]]
    if (cells[opens_trial] != "").all():
        cells = filled_if_sparse(cells, study)
    unit = time_unit(column.text)
    written = each(partial(_with_unit, unit), cells) if unit else cells
    return {
        "time": one_spelling(written),
        "days": days_of(cells, unit),
        "is_firm": np.full(size, _is_firm(column)),
    }


def _with_unit(unit: str, cell: str) -> str:
    amount = in_days(cell) if is_numeric(cell) else np.nan
    return cell if np.isnan(amount) else time_name(amount, unit)


def _time_labels(column: Column) -> set[str]:
    return set(column.meaning.labels) - {"study", "outcome", "scale"}


def _holds_times(column: Column) -> bool:
    meaning, labels = column.meaning, _time_labels(column)
    if column.fixed or not column.values:
        return column.fixed == "time" and not _has_visit_words(column)
    if meaning.statistics or meaning.number or labels - {"time", "duration"}:
        return False
    if set(meaning.rest) - {*TIME_UNITS, "since", "point", "assessment"} or (column.is_flag and not labels):
        return False
    # "Time (fu1)" dates a visit that has columns of its own.
    if re.fullmatch(r"fu\d", meaning.time) or _has_visit_words(column):
        return False
    return bool(labels or meaning.visit == "followup" or time_unit(column.text))


def _has_visit_words(column: Column) -> bool:
    """Such a column is read as the visit, and its times with it."""
    return any(
        visit_named(value) in ("baseline", "change") and not find_time(value) for value in column.values
    )


def _is_firm(column: Column) -> bool:
    labels = _time_labels(column)
    return "time" in labels or not (labels or column.meaning.arm)


def _time_rank(column: Column) -> tuple[bool, ...]:
    is_exact = bool(time_unit(column.text)) and column.has_numbers
    return (
        not column.fixed,
        column.text != "time",
        not _is_firm(column),
        "time" not in _time_labels(column),
        not is_exact,
    )


def _is_before_treatment(
    labels: dict[str, Array], trial: Array, has_baseline: bool, account: Account
) -> Array:
    """Negative times are baseline. Failing any other, so are time 0 and T1, if later visits follow them."""
    days = labels["days"]
    if has_baseline or (days < 0).any():
        return days < 0
    is_zero = days == 0
    if is_zero.any() and anywhere(trial, days > 0)[is_zero].mean() > 0.8:
        account.notes.append("Rows at time 0 are taken for baseline.")
        return is_zero
    waves = each(lambda time: parse(time).time, labels["time"])
    if {"T1", "T2"} <= set(waves) and "baseline" not in labels["visit"]:
        account.notes.append("T1 is taken for baseline, since there is no T0.")
        return waves == "T1"
    return np.zeros(len(days), dtype=bool)
