"""From the chosen arms to the columns of a table of trials."""

from collections import defaultdict
from contextlib import suppress

import numpy as np
import pandas as pd

from pseudoipd.completion.fields import FIELDS, NUMBER_FIELDS, TEXT_FIELDS
from pseudoipd.trials.columnar import Records, Values, anywhere, distinct, first_in, is_first, variety
from pseudoipd.trials.completed import COMPLETION_COLUMNS
from pseudoipd.trials.measurements import UNNAMED, has_contrast, has_result
from pseudoipd.trials.people import summarise_people
from pseudoipd.trials.selection.comparison import GROUP
from pseudoipd.trials.selection.shared import SIZES, size_of
from pseudoipd.trials.selection.work import Work
from pseudoipd.wording import listed

_OF_PEOPLE = {
    "value_baseline": "baseline",
    "value_followup": "followup",
    "value_change": "change",
    "event": "event",
}


def without_people(work: Work, records: Records) -> Records:
    """Person-level records give way to their arms' summaries."""
    is_person = records.has(_OF_PEOPLE)
    if not is_person.any():
        return records
    is_person = anywhere(records.by("study"), is_person)
    people = records.take(is_person)
    if any(people["person"]):
        person = people.by("study", "arm", "person")
        people = people.filled(person, _OF_PEOPLE).take(is_first(person))
    values = {name: people.numbers[field] for field, name in _OF_PEOPLE.items() if field in people.numbers}
    summary, flags = summarise_people(
        pd.DataFrame({label: people[label] for label in ("study", "arm", "role")} | values)
    )
    work.flags += flags
    arms = people.take(is_first(people.by("study", "arm", "role"))).without(people.numbers)
    arms = arms.with_numbers(
        {field: summary[field].to_numpy(float) for field in summary if field in NUMBER_FIELDS}
    )
    arms = arms.labelled(
        person=np.full(len(arms), "all", dtype=object), is_baseline=np.zeros(len(arms), bool)
    )
    return Records.joined([records.take(~is_person), arms])


def usable(work: Work, arms: Records) -> Records:
    """A trial is set aside for a cell that could not be read only if it cannot do without it."""
    trial, n, has_own = arms.by("study"), size_of(arms), has_result(arms)
    is_zero = (n == 0) & ~np.nan_to_num(list(arms.numbers.values())).any(axis=0)
    has_centre = arms.has(
        f
        for f in arms.numbers
        if f.startswith(("mean_", "median_", "gmean_", "events")) and "baseline" not in f
    )
    is_stuck = (arms["gap"] != "") & (np.isnan(n) | ~has_centre) & ~anywhere(trial, has_contrast(arms))
    faults = defaultdict(list)
    for at in np.flatnonzero(is_zero | is_stuck):
        faults[arms["study"][at]].append("an arm has nothing but zeros" if is_zero[at] else arms["gap"][at])
    is_control = arms["role"] == "control"
    has_pair = anywhere(trial, has_own & is_control) & anywhere(trial, has_own & ~is_control)
    is_empty = ~has_own & ~is_stuck & (has_pair | ((arms["arm"] == "") & anywhere(trial, has_own)))
    arms = work.leave(arms, is_empty, "this arm has no result")
    return work.set_aside(arms, {study: listed(own) for study, own in faults.items()})


def with_one_size(arms: Records) -> Records:
    cells = np.full(len(arms), -1)
    for field in (field for field in reversed(SIZES) if field in arms.numbers):
        cells = np.where(~np.isnan(arms.numbers[field]) | (cells < 0), arms.cells[field], cells)
    arms = arms.with_numbers({"n": size_of(arms)}, {"n": cells})
    if "clusters" not in arms.numbers and "cluster_size" not in arms.numbers:
        return arms
    # Randomised units as many as the people are no clusters.
    trial, clusters = arms.by("study"), arms.number("clusters")
    has_clusters = anywhere(trial, clusters < arms.numbers["n"])
    is_clustered = has_clusters | anywhere(trial, arms.number("cluster_size") > 1)
    design = np.where(is_clustered & (arms["design"] != "crossover"), "cluster", arms["design"])
    return arms.without(["clusters"], ~has_clusters).labelled(design=design)


def columns_of(work: Work, arms: Records) -> dict[str, Values]:
    measurements, trial = work.measurements, arms.by("study")
    labels = {
        "study": arms["study"],
        "arm": np.where(arms["arm"] == "", arms["role"], arms["arm"]),
        "role": arms["role"],
    }
    texts = {
        field: arms[field][first_in(trial, arms[field] != "")] if field == "direction" else arms[field]
        for field in TEXT_FIELDS
    }
    texts["direction"] = np.where(arms["direction"] != "", arms["direction"], texts["direction"])
    texts["outcome"] = np.where(arms["outcome"] == UNNAMED, "", arms["outcome"])
    described = {header: measurements.columns[header][arms["line"]] for header in measurements.moderators}
    if (is_summed := arms["person"] == "all").any():
        # One person's age is not their trial's.
        everyone = measurements.records
        for header, cells in described.items():
            varies = variety(everyone.by("study"), measurements.columns[header][everyone["line"]]) > 1
            described[header] = np.where(
                is_summed & np.isin(arms["study"], distinct(everyone["study"][varies])), "", cells
            )
    # Arms such as "Yoga (a)" and "Yoga (b)" are one treatment.
    is_tagged = (arms["group"] != arms["arm"]) & (arms["group"] != arms["columns"]) & (arms["group"] != "")
    if (work.parts and is_tagged.any()) or (
        measurements.records["group"] != measurements.records["arm"]
    ).any():
        described[GROUP] = arms["group"]
    given = {name: _or_none(own) for name, own in texts.items() if any(own)}
    given |= {
        name: _as_typed(own) for name, own in described.items() if any(own) or name in COMPLETION_COLUMNS
    }
    numbers = {
        field: own
        for field, own in arms.numbers.items()
        if field in NUMBER_FIELDS and (field == "n" or not np.isnan(own).all())
    }
    columns = labels | numbers | given
    return {name: columns[name] for name in dict.fromkeys([*FIELDS, *given]) if name in columns}


def _or_none(cells: Values) -> Values:
    return np.where(cells == "", np.array(None), cells)


def _as_typed(cells: Values) -> Values:
    """Numbers if every cell is plainly one."""
    with suppress(ValueError):
        if "_" not in "".join(cells) and np.isfinite(cells[cells != ""].astype(float)).all() and any(cells):
            return np.where(cells == "", "nan", cells).astype(float)
    return _or_none(cells)


def context_of(work: Work, arms: Records) -> dict[str, Values] | None:
    """The arms of the sheet's other outcomes and scales, which can show that a correlation was assumed."""
    if (others := work.measurements.changes) is None:
        return None
    labels = ("study", "outcome", "scale")
    own = set(zip(*(work.measurements.records[label][arms["record"]] for label in labels), strict=True))
    keys = zip(*(others[label] for label in labels), strict=True)
    others = others.take(np.array([key not in own for key in keys], bool))
    return {"study": others["study"], **others.numbers, "n": size_of(others)} if len(others) else None
