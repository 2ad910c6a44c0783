"""Rows that give the same arms other numbers, with nothing to say how they differ, as results in their own right."""

from collections.abc import Mapping

from pseudoipd.trials.columnar import (
    Records,
    Values,
    anywhere,
    blank,
    distinct,
    each,
    groups,
    key_of,
    members,
    variety,
)


def said_of_repeats(told: str | Mapping[str, str], records: Records) -> Values:
    """What the user said of each record's trial, if its rows repeat an arm."""
    if isinstance(told, str):
        return blank(len(records), told)
    by_key = {key_of(study): way for study, way in told.items()}
    return each(lambda study: by_key.get(key_of(study), ""), records["study"])


def may_be_results(records: Records) -> Values:
    """Only where each row is a whole comparison: nothing says which rows of arms, or of baselines, go together."""
    return ~anywhere(records.by("study"), (records["columns"] == "") | records["is_baseline"])


def as_results(records: Records, is_meant: Values) -> Records:
    """Such rows become scales, numbered within their trial so that moving other rows renames nothing."""
    result, scales = records.by("study", "outcome", "scale", "time"), records["scale"].copy()
    versions = variety(groups(result, records["arm"]), groups(*records.numbers.values()))
    is_again = is_meant & may_be_results(records) & anywhere(groups(result, records["line"]), versions > 1)
    for own in members(result, is_again):
        numbers = {line: number for number, line in enumerate(distinct(records["line"][own]), 1)}
        scales[own] = [_named(scales[at], numbers[records["line"][at]]) for at in own]
    return records.labelled(scale=scales)


def _named(scale: str, number: int) -> str:
    return f"result {number}" if not scale else scale if number == 1 else f"{scale}, result {number}"
