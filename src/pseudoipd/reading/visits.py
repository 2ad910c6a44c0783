"""Choosing one follow-up visit for each trial."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.reading.arrays import (
    anywhere,
    distinct,
    each,
    first_where,
    groups,
    key_of,
    smallest,
    text_of,
    variety,
)
from pseudoipd.reading.headers import parse
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import ask
from pseudoipd.reading.words import find_time, in_days
from pseudoipd.wording import listed

# The order of visits that have a name and no time.
_ORDER = (
    (r"mid|interim", -1),
    (r"long term|(final|last) follow-up", 99),
    (r"medium term", 2),
    (r"follow-up|short term", 1),
    (r"post|end|eot|final", 0),
)
_HINT = 'A number takes the nearest visit; {"study": ...} gives one for each trial.'


def choose_visit(records: Records, time: Any) -> Records:
    """The records of baseline and of the chosen visit."""
    records = _nearest_baseline(_before_crossover(records))
    records = _share_baselines(_settle_times(records))
    trial, is_later = records.by("study"), records["visit"] != "baseline"
    is_measured = is_later & (records.has_outcome | records.has_contrast)
    # A visit counts if both roles were measured at it, unless there is no such visit.
    visit, is_control = records.by("study", "time"), records["role"] == "control"
    is_whole = anywhere(visit, is_measured & ~is_control) & anywhere(
        visit, is_measured & is_control | records.has_contrast
    )
    is_open = is_measured & is_whole
    is_apart = is_measured & ~anywhere(trial, is_open)
    for study in distinct(records["study"][is_apart & (variety(trial, records["time"], is_apart) > 1)]):
        records.account.flags.append(Note("its arms were not measured at the same time", study))
    has_choice = variety(trial, records["time"], is_open) > 1
    if has_choice.any():
        order = np.argsort(records["days"][is_open], kind="stable")
        records.account.choices["time"] = ["first", "last", *distinct(records["time"][is_open][order])]
    if time is None and not has_choice.any():
        return records.without(
            is_later & anywhere(trial, is_open) & ~anywhere(visit, is_open), "another visit", "time"
        )
    visits: dict[str, dict[str, float]] = defaultdict(dict)
    for study, name, days in zip(
        records["study"][is_open], records["time"][is_open], records["days"][is_open], strict=True
    ):
        visits[study].setdefault(name, days)
    chosen = _choose(records, visits, time)
    lacking = {
        study: f"no visit called {_wish(time, study)!r}" for study, name in chosen.items() if name is None
    }
    wanted = each(lambda study: chosen.get(study, "*"), records["study"])
    is_other = is_later & (wanted != "*") & (wanted != records["time"]) & (wanted != None)  # noqa: E711
    if has_choice.any():
        taken = [f"{study}: {name}" for study, name in chosen.items() if name and len(visits[study]) > 1]
        records.account.notes.append(f"Visits chosen: {listed(taken, 30)}.")
    return records.without(is_other, "another visit", "time").set_aside(lacking)


def _before_crossover(records: Records) -> Records:
    is_late = records["crossed"] & anywhere(records.by("study"), ~records["crossed"] & records.has_outcome)
    return records.without(is_late, "measured after the arms crossed over", "time")


def _nearest_baseline(records: Records) -> Records:
    """Of several visits before treatment, the last is baseline."""
    is_early = records["visit"] == "baseline"
    latest = -smallest(records.by("study"), np.where(is_early, -records["days"], np.nan))
    return records.without(is_early & (records["days"] < latest), "before baseline", "time")


def _settle_times(records: Records) -> Records:
    """Make times that mean the same visit equal."""
    trial, is_later = records.by("study"), records["visit"] != "baseline"
    time, days = np.where(is_later, records["time"], ""), np.where(is_later, records["days"], np.nan)
    if not any(time):
        return records.replace(time=time)
    time = first_where(groups(trial, days), time, ~np.isnan(days))
    # Durations that differ while the control's numbers do not describe arms, not visits.
    is_control = is_later & (records["role"] == "control") & records.has_outcome
    has_visits = variety(records.by("study", "arm", "visit"), records.results, is_control) > 1
    is_duration = ~records["is_firm"] & anywhere(trial, is_control) & ~anywhere(trial, has_visits)
    has_one = is_duration | (variety(trial, time, time != "") == 1)
    is_dated = (time != "") & ~(is_duration & is_control)
    is_unstated = is_later & (time == "") & anywhere(trial, time != "")
    time = np.select([has_one, is_unstated], [first_where(trial, time, is_dated), "not stated"], time)
    return records.replace(time=time, days=np.where(has_one, first_where(trial, days, is_dated), days))


def _share_baselines(records: Records) -> Records:
    """A baseline written on one visit's row holds for the arm's other visits."""
    if not any(records["time"]):
        return records
    arm, numbers = records.by("study", "arm"), dict(records.numbers)
    has_visits = variety(arm, records["time"], records["visit"] != "baseline") > 1
    for field in (field for field in records.numbers if field.endswith("_baseline")):
        is_given = ~np.isnan(numbers[field])
        is_shared = has_visits & (variety(arm, numbers[field], is_given) == 1)
        numbers[field] = np.where(is_shared, first_where(arm, numbers[field], is_given), numbers[field])
    return records.replace(numbers)


def _wish(time: Any, study: str) -> Any:
    if not isinstance(time, Mapping):
        return time
    return next((wish for name, wish in time.items() if key_of(name) == key_of(study)), None)


def _choose(records: Records, visits: dict[str, dict[str, float]], time: Any) -> dict[str, str | None]:
    options = records.account.choices.get("time", ["first", "last"])
    if isinstance(time, Mapping):
        known = {key_of(study) for study in (*distinct(records["study"]), *records.account.set_aside)}
        if unknown := [study for study in time if key_of(study) not in known]:
            raise DataError(f"time= names {listed(unknown)}, but the studies are: {listed(visits, 60)}.")
    if open_ := [study for study, own in visits.items() if len(own) > 1 and _wish(time, study) is None]:
        example = f"{open_[0]} has {listed(visits[open_[0]])}"
        ask(
            f"There are several follow-up visits in {len(open_)} of the trials ({example}).",
            _HINT,
            time=options,
        )
    units = {found[1] for own in visits.values() for name in own if (found := find_time(name))}
    chosen = {
        study: _one_visit(own, text_of(_wish(time, study)), units, options) for study, own in visits.items()
    }
    if chosen and all(name is None for name in chosen.values()):
        ask(f"No trial has a visit called {time!r}.", _HINT, time=options)
    return chosen


def _one_visit(visits: dict[str, float], wish: str, units: set[str], options: list[str]) -> str | None:
    names = _in_order(visits)
    if key_of(wish) in ("", "first", "last"):
        return names[-1 if key_of(wish) == "last" else 0]
    for is_same in (
        lambda name: key_of(name) == key_of(wish),
        lambda name: parse(name).time == parse(wish).time != "",
    ):
        if same := [name for name in names if is_same(name)]:
            return same[0]
    if np.isnan(days := in_days(wish, min(units, default=""))):
        return names[0] if names == [""] and parse(wish).visit else None
    if not find_time(wish) and len(units) > 1:
        ask(
            f"The sheet's times are in several units, so {wish} could be any.",
            time=[f"{wish} {unit}s" for unit in sorted(units)],
        )
    timed = [name for name in names if not np.isnan(visits[name])]
    if not timed and len(names) > 1:
        ask(f"The visits {listed(names)} have no times, so none is nearest to {wish}.", time=options)
    return min(timed, key=lambda name: round(abs(visits[name] - days), 6), default=names[0])


def _in_order(visits: dict[str, float]) -> list[str]:
    """By time if all have one, else by name if all are usual names, else as in the sheet."""
    if not any(np.isnan(days) for days in visits.values()):
        return sorted(visits, key=lambda name: visits[name])
    places = {name: _place(name) for name in visits}
    if all(place is not None for place in places.values()):
        return sorted(visits, key=lambda name: places[name] or 0)
    timed = iter(
        sorted((name for name in visits if not np.isnan(visits[name])), key=lambda name: visits[name])
    )
    return [name if np.isnan(days) else next(timed) for name, days in visits.items()]


def _place(name: str) -> float | None:
    time = parse(name).time
    if numbered := re.fullmatch(r"(?:fu|T|visit )(\d)", time):
        return int(numbered[1])
    return next((place for words, place in _ORDER if re.search(words, time)), None)
