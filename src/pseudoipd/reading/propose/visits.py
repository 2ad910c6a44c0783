"""Visits that run down the rows."""

import re

import numpy as np

from pseudoipd.reading.headers.entries import visit_named, visit_said
from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.vocabulary import YES, spellings
from pseudoipd.reading.headers.words import labels_in, words_of
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.trials.columnar import anywhere, each, groups, variety
from pseudoipd.trials.times import UNITS, time_in

_VISIT_IN_LABEL = re.compile(
    r"(?i)(.+?)[ ,:_-]+[(\[]?(?:at )?((?:baseline|pre|post|follow-? ?up)(?:[ -]?(?:test|treatment|intervention))?"
    r"|\d[\d.]* ?(?:day|week|wk|month|mo|year)s?|(?:week|month|day) ?\d+)[)\]]?"
)
_TIMING = spellings("of, in, at, since, from, point, assessment, measurement, post, window")


def _unit_in(header: str) -> str:
    return next(
        (UNITS[word.text] for word in words_of(header) if word.text in UNITS and len(word.text) > 1), ""
    )


def find_visits(draft: Draft) -> None:
    """At most one column of the visits' names, and one of their times."""
    timed, named = list[Entry](), list[Entry]()
    for entry in draft.free if not draft.of_kind("visit") else ():
        (labels, others), unit = labels_in(entry.text), _unit_in(entry.text)
        is_plain = all(word in UNITS or word in _TIMING for word in others)
        is_headed = (
            is_plain and "visit" in labels and labels <= {"visit", "name", "study", "duration", "outcome"}
        )
        is_unit = is_plain and not labels and unit not in ("", "year")
        if entry.is_flag and is_headed and not unit and alone(entry.text).visit == "followup":
            # A "Follow-up" of 0 or 1 tells the end of treatment from a later visit.
            entry.codes = {
                value: {"name": "follow-up" if value.lower() in YES else "post"} for value in entry.values
            }
            named.append(entry)
        elif entry.has_numbers:
            is_time = (is_headed and (unit or re.search("(?i)time|visit|wave", entry.text))) or is_unit
            is_duration = is_unit and entry.text.endswith("s") and not draft.varies(entry)
            timed += [entry] if is_time and not is_duration and entry.share(time_in) > 0.8 else []
        elif (is_headed or is_unit) and not entry.is_flag:
            (timed if entry.share(time_in) > 0.5 else named).append(entry)
        elif {"baseline", "followup"} & set(map(visit_named, entry.values[:9])) and entry.share(
            visit_named
        ) == 1:
            named += [entry] if draft.varies(entry) > 0.5 and entry.share(time_in) < 1 else []
    timed.sort(key=lambda entry: (not entry.has_numbers, -entry.is_filled.sum()))
    for entry in (*named[:1], *timed[:1]):
        entry.read_as("visit", *["describes"] * (not draft.varies(entry) and entry.text != "time"))


def without_times(columns: list[Entry]) -> list[Entry]:
    """A column such as "time (fu1)" dates the follow-up that it names."""
    for entry in (entry for entry in columns if entry.time and not entry.statistics and not entry.told):
        words = set(entry.parse.key) - _TIMING
        if words and all(word in UNITS or word in ("time", "timepoint", "timing") for word in words):
            entry.read_as("visit")
    return [entry for entry in columns if entry.kind == "numbers"]


def date_visits(draft: Draft) -> None:
    """What each entry of those columns means."""
    for entry in draft.of_kind("visit"):
        entry.codes = {
            value: visit_said(value, _unit_in(entry.text), entry.time) for value in entry.entries
        } | entry.codes
    has_baseline = "baseline" in {
        *draft.said("visit", "visit", "statistic"),
        *(e.visit for e in draft.results),
    }
    for entry in (entry for entry in draft.of_kind("visit") if not entry.time):
        times = {
            value: time.amount
            for value in entry.entries
            if (time := time_in(value, whole=True)) and "time" in entry.codes[value]
        }
        amounts = each(times.get, entry.cells).astype(float)
        # Time 0 is the end of treatment if the sheet has another baseline, or if several trials end there.
        ends_there = draft.share_of_trials((amounts == 0) & ~anywhere(draft.trial, amounts > 0)) > 0.25
        is_start = not (has_baseline or ends_there or (amounts < 0).any())
        has_waves = not has_baseline and {"T1", "T2"} <= {alone(value).time for value in entry.values}
        for value in entry.entries:
            amount = times.get(value, np.nan)
            if amount < 0 or (amount == 0 and is_start) or (has_waves and alone(value).time == "T1"):
                entry.codes[value]["visit"] = "baseline"
    for entry in draft.of_kind("study", "arm") if not (draft.of_kind("visit") or draft.grid.program) else ():
        if not entry.codes and entry.share(_VISIT_IN_LABEL.fullmatch):
            _split_labels(draft, entry)


def _split_labels(draft: Draft, entry: Entry) -> None:
    """Lee 2020 (6 months) and Lee 2020 (12 months) are one trial, as "Drug pre" and "Drug post" are one arm."""
    parts = {value: match.groups() for value in entry.entries if (match := _VISIT_IN_LABEL.fullmatch(value))}
    stem, visit = np.array([parts.get(cell, (cell, "")) for cell in entry.cells], dtype=object).T
    is_repeated = (
        variety(groups(stem) if entry.kind == "study" else groups(draft.trial, stem), visit, visit != "") > 1
    )
    if entry.kind == "arm":
        # Treatments that last 8 or 12 weeks are two arms; it is the control's repeats that show visits.
        is_repeated &= ~anywhere(draft.trial, ~is_repeated)
    entry.codes = {
        v: {entry.kind: parts[v][0], **visit_said(parts[v][1])}
        for v in entry.cells[is_repeated]
        if v in parts
    }
    if entry.codes:
        draft.say("visits_in_names", f"Visits are read from the names under {entry.header!r}.")
        draft.find_trials()
