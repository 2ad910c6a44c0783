"""What the plan still lacks, and what it leaves unused."""

import re

import numpy as np

from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.reading.propose.names import is_descriptor
from pseudoipd.reading.propose.sets import has_sizes
from pseudoipd.wording import listed


def say_what_is_unused(draft: Draft) -> None:
    """Columns with a statistic's header that give nothing are named beside the result."""
    described = [e for e in draft.free if e.parse.statistics and not (e.is_weak or is_descriptor(e.outcome))]
    whole = {e.outcome for e in described if e.is_centre} & {e.outcome for e in described if e.is_spread}
    unused = [
        e
        for e in draft.entries
        if (e.kind == "ignore" and e.status == "proposed") or (e in described and e.outcome in whole)
    ]
    if unused:
        headers = [entry.header for entry in unused]
        message = f"These columns look like results, but are not used as such: {listed(headers, 8)}."
        draft.say("unused_statistic", message, "warning", headers=headers)


def ask_what_is_missing(draft: Draft) -> None:
    """Each question offers the columns that could fill the gap; the mapper can say anything else."""
    columns, other = draft.of_kind("numbers"), {"to say what each column holds": dict[Entry, object]()}
    numeric = [entry for entry in draft.free if entry.has_numbers]
    whole = [e for e in numeric if not np.nansum(e.numbers % 1) and np.nanmin(e.numbers, initial=0) == 0]
    if not len(draft.rows):
        draft.ask("no_rows", "The sheet has headers, but no trials under them.", [], {})
    elif not any(entry.visit != "baseline" and (entry.is_location or entry.contrast) for entry in columns):
        question = (
            "No column was found with a result after baseline: a mean, a median, "
            "counts of events or a difference."
        )
        draft.ask("no_results", question, [], _could_be_results(draft, numeric, whole) | other)
    elif not (draft.arms or draft.is_long):
        varying = sorted(
            (entry for entry in draft.free if draft.varies(entry) >= 0.5), key=lambda e: not e.is_text
        )
        options = {f"if it is {entry.header!r}": {entry: "arm"} for entry in varying[:8]}
        draft.ask(
            "no_arms", "No column was found that says which arm each row is about.", [], options or other
        )
    elif not has_sizes(draft) and not any(
        e.first in ("value", "event", "any") or e.contrast or e.share(re.compile("[/=]").search)
        for e in columns
    ):
        options = {
            f"if it is {e.header!r}": {e: "n"}
            for e in whole[:8]
            if draft.is_long and np.nanmax(e.numbers, initial=0) > 2
        }
        draft.ask(
            "no_size", "No column was found that gives each arm's number of people.", [], options or other
        )


def _could_be_results(
    draft: Draft, numeric: list[Entry], whole: list[Entry]
) -> dict[str, dict[Entry, object]]:
    """Sets of columns that were taken to describe the trials, but have an outcome's shape."""
    options: dict[str, dict[Entry, object]] = {}
    for name in dict.fromkeys(entry.outcome for entry in numeric):
        own = [entry for entry in numeric if entry.outcome == name and (draft.is_long or entry.arm)]
        counted = [
            entry
            for entry in own
            if entry in whole and entry.first in ("", "n") and "%" not in entry.text + entry.values[0]
        ]
        shares = [entry for entry in own if "%" in entry.text]
        for purpose, found, statistic in (
            (f"if {name} is the outcome", own * any(entry.is_spread for entry in own), ""),
            (f"if {name} counts the people with an event", counted, "events"),
            (f"if {name} is the percentage with an event", shares, "events_percent"),
        ):
            if found and (not statistic or len(found) == max(len(draft.arms), 1)):
                parts = {
                    e: {"statistics": (statistic or e.first or "mean",), "arm": e.arm, "outcome": name}
                    for e in found
                }
                options[purpose] = {entry: entry.but(**own) for entry, own in parts.items()}
    return dict(list(options.items())[:12])
