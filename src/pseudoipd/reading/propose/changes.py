"""Whether a mean is a change from baseline, which way round, and whether it is a percentage."""

import re

import numpy as np

from pseudoipd.notes import Remedy
from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.vocabulary import REDUCTIONS
from pseudoipd.reading.meaning import CENTRES, VISITS, field_of
from pseudoipd.reading.propose.column import DraftColumn
from pseudoipd.reading.propose.draft import Draft, Options
from pseudoipd.reading.propose.remarks import speaks_of_changes
from pseudoipd.trials.columnar import Values
from pseudoipd.trials.measurements import PERCENT

_IN_PERCENT = r"^[-\d., ]+%($| ?[(\[±])"
_SIGNED = ("ci", "ci_low", "ci_high", "q1", "q3", "iqr", "min", "max", *CENTRES)


def find_changes_in_names(draft: Draft) -> None:
    """An outcome that is given once, under a name such as "Weight change", is a change."""
    dated = {column.outcome for column in draft.results if column.visit}
    has_baseline = any(column.visit == "baseline" and not column.outcome for column in draft.results)
    for column in (column for column in draft.open if column.outcome and column.outcome not in dated):
        parse = alone(column.outcome)
        is_plain = re.match("change|delta|cfb", parse.spelling("visit"))
        if parse.visit == "change" and (has_baseline or is_plain):
            column.visit, column.marks = "change", column.marks | (parse.marks & {"percent", "reduction"})
            column.doubt("Its name says that it is a change.")


def find_changes_by_value(draft: Draft) -> None:
    """A mean that names no visit is a change if it is the follow-up less the baseline."""
    for column in [column for column in draft.open if column.is_centre and not column.visit]:
        change = _means(draft, column, "followup", "") - _means(draft, column, "baseline", "")
        gaps = np.abs(column.numbers - change)[~np.isnan(column.numbers + change)]
        if len(gaps) > 2 and np.median(gaps) < 0.1 * np.nanmedian(np.abs(change)):
            for other in [c for c in draft.open if c.place == column.place and not c.is_shared]:
                other.outcome, other.visit = "", "change"
                other.doubt("It is the follow-up less the baseline.")


def _means(draft: Draft, column: DraftColumn, visit: str, outcome: str) -> Values:
    """The same arm's means at a visit; NaN if there are none."""
    own = (c for c in draft.results if c.is_centre and c.place[:3] == (outcome, column.arm, visit))
    means = (other.numbers for other in own if column.time in ("", other.time) or not other.time)
    return next(means, column.numbers * np.nan)


def ask_about_changes(draft: Draft) -> None:
    """A reduction has the opposite sign to a change. Beside a baseline, a mean that names no visit may be a change."""
    backwards, bare = set(), set()
    for column in (column for column in draft.open if column.is_centre and column.visit in ("", "change")):
        before, after, change = (_means(draft, column, visit, column.outcome) for visit in VISITS)
        own = column.numbers
        forward, backward = np.abs(own - (after - before)), np.abs(own + (after - before))
        is_reduction = "reduction" in column.marks and not _is_named_reduction(draft, column)
        is_far = (np.abs(own) < 0.25 * np.abs(before)) | (own * before < 0)
        is_bare = not column.visit and np.isnan(change).all()
        is_reduction &= 2 * (forward < 0.2 * backward).sum() <= column.is_filled.sum()
        if column.visit and (is_reduction or (backward < 0.2 * forward).sum() > (forward < backward).sum()):
            backwards.add(column.outcome)
        elif is_bare and (2 * is_far.sum() > np.isfinite(own + before).sum() or speaks_of_changes(draft)):
            bare.add(column.outcome)
    changes = (column for column in draft.open if column.outcome in backwards and column.visit == "change")
    if signed := [column for column in changes if column.statistic in _SIGNED]:
        negated: Options = {column: column.but(marks=("negated",)) for column in signed}
        negated |= {column: "mean_reduction" for column in signed if column.statistics == ("mean",)}
        options: Options = {"if it is baseline minus follow-up": negated}
        options["if it is follow-up minus baseline"] = {c: field_of(c.but(arm="")) for c in signed}
        draft.ask("sign", "Which way round is the change under {}?", signed, options)
    undated = [c for c in draft.open if c.outcome in bare and not c.visit and (c.is_centre or c.is_spread)]
    if undated and not draft.said("visit"):
        visits = {"if changes from baseline": "change", "if values at follow-up": "followup"}
        options = {why: {c: field_of(c.but(visit=v, arm="")) for c in undated} for why, v in visits.items()}
        question = "The numbers under {} may be changes from baseline. What are they?"
        draft.ask("bare_mean", question, undated, options)


def _is_named_reduction(draft: Draft, column: DraftColumn) -> bool:
    """With no other visit, a "loss" is an outcome in its own right. "Change (pre-post)" may run either way."""
    means = (c for c in draft.results if c.is_centre and c.sample and c.outcome == column.outcome)
    return all(c.parse.spelling("visit") in REDUCTIONS and not c.told for c in (column, *means))


def name_reductions(draft: Draft) -> None:
    """Its result must not pass for a change, which has the other sign."""
    means = (c for c in draft.open if c.is_centre and c.sample and _is_named_reduction(draft, c))
    words = {column.outcome: column.parse.spelling("visit") for column in means}
    counted = {column.outcome for column in draft.results if column.is_count} - {""}  # they may share an n
    for column in (c for c in draft.of_kind("numbers") if c.outcome in words.keys() - counted):
        if column.outcome or not column.is_shared:
            word = "events" if column.is_count else words[column.outcome]
            column.outcome = ": ".join(filter(None, (column.outcome, word)))


def doubt_negative_means(draft: Draft) -> None:
    """Where nothing says the visit, means of both signs are more often changes than values at follow-up."""
    own = [column for column in draft.open if column.is_centre or column.is_spread]
    if any(column.visit for column in draft.results) or draft.said("visit") or draft.grid.program:
        return
    for outcome in dict.fromkeys(column.outcome for column in own):
        columns = [column for column in own if column.outcome == outcome]
        rows = np.any([column.numbers < 0 for column in columns if column.is_centre], axis=0)
        if np.mean(rows) > 0.25:
            remedy = Remedy(
                "columns", {c.header: field_of(c.but(visit="change", arm="")) for c in columns}, "if they are"
            )
            message = "Many means are negative, so they may be changes. They are read as values at follow-up."
            draft.say(
                "negative_means",
                message,
                "warning",
                [remedy],
                rows=rows,
                positions=[c.position for c in columns],
            )


def settle_percentages(draft: Draft) -> None:
    """A change in a percentage is no percentage change."""
    levels = (column for column in draft.results if column.visit != "change")
    in_percent = {c.outcome for c in levels if "percent" in c.marks or (c.is_centre and c.share(_IN_PERCENT))}
    for column in (column for column in draft.of_kind("numbers") if not column.told):
        if column.visit != "change" or column.outcome in in_percent or column.is_shared:
            column.marks.discard("percent")
        elif column.is_location and "percent" not in column.marks:
            column.codes |= {v: {f"variant@{column.outcome}": PERCENT} for v in column.entries if "%" in v}
