"""Rows that give the same arms other numbers, with nothing to say how they differ, as results in their own right."""

from collections.abc import Mapping

import numpy as np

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
    result, version = records.by("study", "outcome", "scale", "time"), groups(*records.numbers.values())
    is_again = anywhere(result, variety(groups(result, records["arm"]), version) > 1)
    number = np.ones(len(records), int)
    for own in members(result, is_meant & may_be_results(records) & is_again):
        number[own] = _numbers(records["line"][own], records["arm"][own], version[own])
    scales, names = records["scale"], each("result {}".format, number)
    is_numbered = anywhere(records.by("outcome"), number > 1) & (scales == "")
    scales = np.where(is_numbered, names, np.where(number > 1, scales + ", " + names, scales))
    return records.labelled(scale=scales)


def _numbers(lines: Values, arms: Values, versions: Values) -> Values:
    """A row joins the first result that it does not contradict, as a further arm against the same control does."""
    results, number = list[dict[str, int]](), np.zeros(len(lines), int)
    for line in distinct(lines):
        said = dict(zip(arms[lines == line], versions[lines == line], strict=True))
        fitting = (at for at, known in enumerate(results) if said | known == known | said)
        if (at := next(fitting, len(results))) == len(results):
            results.append({})
        results[at] |= said
        number[lines == line] = at + 1
    return number
