"""Visits that run down the rows."""

import re

import numpy as np

from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.words import labels_in, words_of
from pseudoipd.reading.meaning import Meaning
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.trials.columnar import anywhere, each, groups, variety
from pseudoipd.trials.times import UNITS, Time, time_in

_VISIT_IN_LABEL = re.compile(
    r"(.+?)[ ,:_-]+[(\[]?(?:at )?((?:baseline|pre|post|follow-? ?up)(?:[ -]?(?:test|treatment|intervention))?"
    r"|\d[\d.]* ?[a-z]+|(?:week|month|day) ?\d+)[)\]]?",
    re.IGNORECASE,
)
_TIMING = frozenset(
    {"of", "in", "at", "since", "from", "point", "assessment", "measurement", "post", "randomisation"}
)


def _unit_in(header: str) -> str:
    return next(
        (UNITS[word.text] for word in words_of(header) if word.text in UNITS and len(word.text) > 1), ""
    )


def _is_visit(value: str) -> bool:
    parse = alone(re.sub(r"\(.*\)", "", value))
    return bool(parse.visit and not (parse.key or parse.statistics or parse.arm or parse.marks)) or bool(
        time_in(value, whole=True)
    )


def _is_named_visit(value: str) -> bool:
    return alone(value).visit in ("baseline", "followup") and not time_in(value)


def find_visits(draft: Draft) -> None:
    """At most one column of the visits' names, and one of their times."""
    if draft.of_kind("visit"):
        return
    timed, named = [], []
    for entry in draft.free:
        labels, others = labels_in(entry.text)
        unit = _unit_in(entry.text)
        others = tuple(word for word in others if word not in UNITS and word not in _TIMING)
        is_headed = "visit" in labels and labels <= {"visit", "name", "study", "duration"} and not others
        is_alone = bool(unit) and not (labels or others) and (unit != "year" or entry.is_text)
        if (
            entry.is_flag
            and not (is_headed and draft.varies(entry))
            and not is_alone
            and entry.text != "time"
        ):
            continue
        if entry.has_numbers and entry.share(time_in) > 0.8:
            is_followup = not re.search("(?i)time|visit|wave", entry.text)
            if (is_headed and (unit or not is_followup)) or (
                is_alone and (draft.varies(entry) or not entry.text.endswith("s"))
            ):
                timed.append(entry)
        elif entry.is_text and (is_headed or is_alone):
            (timed if entry.share(time_in) > 0.5 else named).append(entry)
        elif (
            entry.is_text
            and entry.share(_is_visit) == 1
            and entry.share(_is_named_visit)
            and draft.varies(entry) > 0.5
        ):
            named.append(entry)
    timed.sort(key=lambda entry: (not entry.has_numbers, -entry.is_filled.sum()))
    for entry in (*named[:1], *timed[:1]):
        entry.read_as(
            Meaning("visit", marks=() if draft.varies(entry) or entry.text == "time" else ("describes",))
        )


def date_visits(draft: Draft) -> None:
    """What each entry of those columns means. Only a whole entry can make a row a baseline or a change."""
    has_baseline = any(entry.meaning.visit == "baseline" for entry in draft.of_kind("numbers"))
    has_baseline |= any(
        said.get("visit") == "baseline"
        for entry in draft.of_kind("statistic")
        for said in entry.codes.values()
    )
    for entry in draft.of_kind("visit"):
        unit, at = _unit_in(entry.text), f"@{entry.meaning.time}" if entry.meaning.time else ""
        entry.codes = {value: _meaning_of(value, unit, at) for value in entry.entries}
        has_baseline |= any(said.get("visit") == "baseline" for said in entry.codes.values())
    for entry in (entry for entry in draft.of_kind("visit") if not entry.meaning.time):
        times = {
            value: time.amount if (time := time_in(value, whole=True)) else np.nan for value in entry.entries
        }
        amounts = each(lambda value: times.get(value, np.nan), entry.cells, float)  # noqa: B023
        ends_at_zero = anywhere(draft.trial, amounts == 0) & ~anywhere(draft.trial, amounts > 0)
        # Time 0 is the end of treatment if the sheet has another baseline, or if several trials end there.
        is_start = not (has_baseline or (amounts < 0).any() or draft.share_of_trials(ends_at_zero) > 0.25)
        first_wave = (
            "T1"
            if not has_baseline and {"T1", "T2"} <= {alone(value).time for value in entry.values}
            else None
        )
        for value, amount in times.items():
            if amount < 0 or (amount == 0 and is_start) or (first_wave and alone(value).time == first_wave):
                entry.codes[value]["visit"] = "baseline"
    if not draft.of_kind("visit"):
        for entry in draft.of_kind("study", "arm"):
            _split_labels(draft, entry)


def _meaning_of(value: str, unit: str, at: str = "") -> dict[str, str]:
    parse, time = alone(re.sub(r"\(.*\)", "", value)), time_in(value)
    said = {}
    if time:
        said[f"time{at}"] = str(Time(time.amount, time.unit or unit))
    if not time_in(value, whole=True):
        is_whole = _is_visit(value)
        if is_whole and parse.visit != "followup":
            said["visit"] = parse.visit
        if not is_whole or parse.visit == "followup":
            said["name"] = value
    return said


def _split_labels(draft: Draft, entry: Entry) -> None:
    """ "Lee 2020 (6 months)" and "Lee 2020 (12 months)" are one trial, as "Drug pre" and "Drug post" are one arm."""
    if entry.codes or not any(_VISIT_IN_LABEL.fullmatch(value) for value in entry.values):
        return
    parts = {v: m.groups() for v in entry.entries if (m := _VISIT_IN_LABEL.fullmatch(v)) and _is_visit(m[2])}
    stem, visit = (each(lambda value: parts.get(value, (value, ""))[part], entry.cells) for part in (0, 1))  # noqa: B023
    kind = entry.meaning.kind
    is_repeated = (
        variety(groups(stem) if kind == "study" else groups(draft.trial, stem), visit, visit != "") > 1
    )
    if kind == "arm":
        # Treatments that last 8 or 12 weeks are two arms; it is the control's repeats that show visits.
        is_repeated &= ~anywhere(draft.trial, ~is_repeated)
    own = f"{kind}@{entry.meaning.arm}" if entry.meaning.arm else kind
    for value in set(entry.cells[is_repeated]) & parts.keys():
        entry.codes[value] = {own: parts[value][0], **_meaning_of(parts[value][1], "")}
    if entry.codes:
        entry.codes = dict(sorted(entry.codes.items()))
        draft.say("visits_in_names", f"Visits are read from the names under {entry.header!r}.")
        draft.find_trials()


def date_columns(columns: list[Entry]) -> None:
    """A column such as "time (fu1)" dates the follow-up that it names."""
    for entry in columns:
        words = set(entry.parse.key) - _TIMING
        is_timing = words and all(word in UNITS or word in ("time", "timepoint", "timing") for word in words)
        if is_timing and entry.meaning.time and not entry.meaning.statistics and not entry.told:
            entry.read_as(Meaning("visit", time=entry.meaning.time))
