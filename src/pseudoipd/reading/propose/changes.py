"""Whether a mean is a change from baseline, and which way round."""

import re
from dataclasses import replace

import numpy as np

from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.meaning import CENTRES, field_of
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.trials.columnar import Values

_SIGNED = ("ci", "ci_low", "ci_high", "q1", "q3", "iqr", "min", "max", *CENTRES)


def find_changes_in_names(draft: Draft) -> None:
    """An outcome that is given once, under a name such as "Weight change", is a change."""
    dated = {entry.outcome for entry in draft.results if entry.visit}
    has_baseline = any(entry.place[::2] == ("", "baseline") for entry in draft.results)
    for entry in (entry for entry in draft.open if entry.outcome and entry.outcome not in dated):
        parse = alone(entry.outcome)
        if parse.visit == "change" and (
            has_baseline or re.match("change|delta|cfb", parse.spelling("visit"))
        ):
            entry.visit, entry.marks = "change", entry.marks | (parse.marks & {"percent", "reduction"})
            entry.doubt("Its name says that it is a change.")


def find_changes_by_value(draft: Draft) -> None:
    """A mean that names no visit is a change if it is the follow-up less the baseline."""
    for entry in [entry for entry in draft.open if entry.is_centre and not entry.visit]:
        main = replace(entry, outcome="")
        change = _means(draft, main, "followup") - _means(draft, main, "baseline")
        gaps = np.abs(entry.numbers - change)[~np.isnan(entry.numbers + change)]
        if len(gaps) > 3 and np.median(gaps) < 0.1 * np.nanmedian(np.abs(change)):
            for other in [
                other for other in draft.open if other.place == entry.place and not other.is_shared
            ]:
                other.outcome, other.visit = "", "change"
                other.doubt("It is the follow-up less the baseline.")


def _means(draft: Draft, entry: Entry, visit: str) -> Values:
    """The same arm's and outcome's means at a visit; NaN if there are none."""
    own = (e for e in draft.results if e.is_centre and e.place[:3] == (entry.outcome, entry.arm, visit))
    return next((e.numbers for e in own if entry.time in ("", e.time) or not e.time), entry.numbers * np.nan)


def ask_about_changes(draft: Draft) -> None:
    """A reduction has the opposite sign to a change. Beside a baseline, a mean that names no visit may be a change."""
    backwards, bare = set(), set()
    for entry in (entry for entry in draft.open if entry.is_centre and entry.visit in ("", "change")):
        own, before, after = entry.numbers, _means(draft, entry, "baseline"), _means(draft, entry, "followup")
        is_known, gaps = ~np.isnan(own + before), [np.abs(own - sign * (after - before)) for sign in (1, -1)]
        if entry.visit:
            is_reduction = "reduction" in entry.marks and not np.isnan([before, after]).all()
            backwards |= (
                {entry.outcome}
                if is_reduction or (gaps[1] < 0.2 * gaps[0]).sum() > (gaps[0] < gaps[1]).sum()
                else set()
            )
        elif np.isnan(_means(draft, entry, "change")).all() and not draft.said("visit", "visit", "statistic"):
            is_far = (np.abs(own) < 0.25 * np.abs(before)) | (own * before < 0)
            bare |= {entry.outcome} if 2 * is_far.sum() > is_known.sum() else set()
    if columns := [
        e for e in draft.open if e.outcome in backwards and e.visit == "change" and e.first in _SIGNED
    ]:
        options = {
            "if it is baseline minus follow-up": {
                e: "mean_reduction" if e.statistics == ("mean",) else e.but(marks=("negated",))
                for e in columns
            },
            "if it is follow-up minus baseline": {entry: field_of(entry.but(arm="")) for entry in columns},
        }
        draft.ask("sign", "Which way round is the change under {}?", columns, options)
    if columns := [
        e for e in draft.open if e.outcome in bare and not e.visit and (e.is_centre or e.is_spread)
    ]:
        visits = {"if changes from baseline": "change", "if values at follow-up": "followup"}
        options = {
            why: {e: field_of(e.but(visit=visit, arm="")) for e in columns} for why, visit in visits.items()
        }
        draft.ask(
            "bare_mean", "The numbers under {} are far from the baseline's. What are they?", columns, options
        )
