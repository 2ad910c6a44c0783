"""From arms to the frame that `Trials` takes."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from pseudoipd.completion.fields import FIELDS, LABEL_FIELDS, NUMBER_FIELDS, TEXT_FIELDS
from pseudoipd.notes import Note
from pseudoipd.reading.arrays import Array, anywhere, first_where, groups, is_first, total, variety
from pseudoipd.reading.cells import as_numbers
from pseudoipd.reading.columns import Column
from pseudoipd.reading.notation import Notation
from pseudoipd.reading.pool import text
from pseudoipd.reading.records import Records
from pseudoipd.wording import listed


def usable(arms: Records) -> Records:
    """Set aside the trials that an unreadable cell has ruined, and flag the others that have one."""
    trial, is_control = arms.by("study"), arms["role"] == "control"
    is_whole = arms.has_outcome & ~np.isnan(arms.sample_size)
    is_usable = anywhere(trial, is_whole & is_control) & anywhere(trial, is_whole & ~is_control)
    is_usable |= anywhere(trial, arms.has_contrast)
    faults = defaultdict(list)
    for at in np.flatnonzero(arms["fault"] != ""):
        if is_usable[at]:
            arms.account.flags.append(
                Note(f"{arms['fault'][at]}, so it is left empty", arms["study"][at], arms["arm"][at])
            )
        else:
            faults[arms["study"][at]].append(arms["fault"][at])
    arms.account.set_aside |= {study: listed(own) for study, own in faults.items()}
    return arms.without(
        is_usable & ~arms.has_outcome & ~anywhere(trial, arms.has_contrast), "this arm has no result", "arm"
    )


def frame_of(arms: Records, moderators: dict[str, Any] | None = None) -> pd.DataFrame:
    numbers = {field: values for field, values in arms.numbers.items() if field in NUMBER_FIELDS}
    numbers["n"] = arms.sample_size
    labels = {name: arms[name] for name in (*LABEL_FIELDS, *TEXT_FIELDS)}
    if moderators is not None:
        labels["design"] = _settle_clusters(arms, numbers)
    columns = {
        **{
            name: _or_missing(values)
            for name, values in labels.items()
            if (values != "").any() or name in LABEL_FIELDS
        },
        **{field: values for field, values in numbers.items() if field == "n" or not np.isnan(values).all()},
    }
    return pd.DataFrame({**{name: columns[name] for name in FIELDS if name in columns}, **(moderators or {})})


def _or_missing(values: Array) -> pd.Series:
    return pd.Series(values, dtype=object).mask(values == "")


def _settle_clusters(arms: Records, numbers: dict[str, Array]) -> Array:
    """Randomised units as many as the people are no clusters. Returns each arm's design."""
    trial, n = arms.by("study"), numbers["n"]
    if "all_clusters" in arms.numbers:
        size = total(trial, n) / np.where(
            arms.numbers["all_clusters"] > 0, arms.numbers["all_clusters"], np.nan
        )
        own = arms.number("cluster_size")
        numbers["cluster_size"] = np.where(np.isnan(own) & (size > 1), size, own)
    if "clusters" in numbers:
        numbers["clusters"] = np.where(anywhere(trial, numbers["clusters"] < n), numbers["clusters"], np.nan)
    is_clustered = anywhere(
        trial, ~np.isnan(numbers.get("clusters", n * np.nan)) | (numbers.get("cluster_size", n * 0) > 1)
    )
    return np.where(is_clustered & (arms["design"] != "crossover"), "cluster", arms["design"]).astype(object)


def context_of(others: Records) -> pd.DataFrame | None:
    """The arms of the sheet's other outcomes, each change beside its own baseline."""
    if not others.has(["sd_change", "se_change"]).any():
        return None
    arm = others.by("study", "arm", "name")
    numbers = {
        field: first_where(arm, values, ~np.isnan(values)) if field.endswith("baseline") else values
        for field, values in others.numbers.items()
    }
    others = others.replace(numbers, outcome=others["name"]).take(others["visit"] != "baseline")
    arm, time = others.by("study", "arm", "name"), others["time"]
    time = np.where(variety(arm, time, time != "") > 1, time, "")
    return frame_of(others.merged(groups(arm, time)))


def moderators_of(arms: Records, columns: list[Column], study: Array, notation: Notation) -> dict[str, Any]:
    """The unknown columns, for each arm. `study` names the study of each row of the table."""
    trial = groups(study)
    is_opening = is_first(trial)
    moderators = {}
    for column in columns:
        cells = text(column)
        if not (cells[~is_opening] != "").any():
            cells = first_where(trial, cells, is_opening)
        own = cells[arms["row"]]
        if arms["is_person"].any():
            # One person's age is not their trial's.
            own = np.where(arms["is_person"] & (variety(trial, cells) > 1)[arms["row"]], "", own)
        if not (own != "").any():
            continue
        numbers = as_numbers(own, notation)
        name = f"{column.header} (sheet)" if column.header in (*FIELDS, "filled") else column.header
        moderators[name] = _or_missing(own) if numbers is None else numbers
    return moderators
