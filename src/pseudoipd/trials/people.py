"""Reduce person-level rows to the arm summaries that are sufficient for every model here."""

import numpy as np
import pandas as pd

from pseudoipd.completion.table import ROLES, cell_error
from pseudoipd.errors import DataError
from pseudoipd.notes import Note

_MEASURES = ("baseline", "followup", "change", "event")


def summarise_people(people: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """One row per arm, and a note for each arm that has people with a missing value.

    `people` has study; role, treated (0/1) or an arm called treatment or control; and followup (with
    baseline, if there is one), change, or event (0/1). Other columns are kept if constant within every arm.
    People who lack a value that others in their arm have are left out, as a person-level model would do.
    """
    rows = _labelled(people)
    measures = _measures(people, rows)
    keys = [rows["study"], rows["arm"], rows["role"]]
    expected = measures.notna().groupby(keys, sort=False).transform("any")
    complete = (measures.notna() | ~expected).all(axis=1) & expected.any(axis=1)
    arms = measures.where(complete, axis=0).groupby(keys, sort=False)
    counts = complete.groupby(keys, sort=False).agg(["sum", "size"])
    summary = pd.DataFrame({"n": counts["sum"].where(counts["sum"] > 0)})
    if "event" in measures:
        summary["events"] = arms["event"].sum(min_count=1)
    for visit in measures.columns.drop("event", errors="ignore"):
        summary[f"mean_{visit}"], summary[f"sd_{visit}"] = arms[visit].mean(), arms[visit].std()
    if "baseline" in measures:
        centred = (measures - arms.transform("mean")).where(complete, axis=0)
        products = (centred["baseline"] * centred["followup"]).groupby(keys, sort=False).sum(min_count=1)
        summary["r"] = products / ((summary["n"] - 1) * summary["sd_baseline"] * summary["sd_followup"])
    if (counts["sum"] < counts["size"]).any():
        summary["n_baseline"] = counts["size"]
    others = people.drop(columns=[*_MEASURES, "study", "arm", "role", "treated", *summary], errors="ignore")
    by_arm = others.reset_index(drop=True).groupby(keys, sort=False)
    constant = [column for column in others if (by_arm[column].nunique() <= 1).all()]
    notes = [
        Note(
            f"{size - used} of {size} people lack a value, and are left out.",
            study,
            arm,
            code="reading",
            severity="warning",
        )
        for (study, arm, _), used, size in counts.itertuples()
        if used < size
    ]
    return summary.assign(**{str(column): by_arm[column].first() for column in constant}).reset_index(), notes


def _labelled(people: pd.DataFrame) -> pd.DataFrame:
    rows = people.reset_index(drop=True)
    source = next((column for column in ("role", "treated", "arm") if column in rows), None)
    if "study" not in rows or source is None:
        raise DataError(
            Note(
                "Person-level rows need a study column, and a role, treated or arm column.", code="unlabelled"
            )
        )
    role = rows[source].astype(object).map(dict(zip((0, 1, *ROLES), ROLES * 2, strict=True)))
    labels = pd.DataFrame({"study": rows["study"], "arm": rows.get("arm", role), "role": role}).astype(object)
    if len(unlabelled := np.flatnonzero(labels.isna().any(axis=1))):
        raise DataError(
            Note(
                f"Each person needs a study, and a {source} of treatment, control, 1 or 0. "
                f"{len(unlabelled)} lack one, the first in row {unlabelled[0] + 1}.",
                code="unlabelled",
            )
        )
    return labels.astype(str)


def _measures(people: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    given = people.reset_index(drop=True).filter(_MEASURES).dropna(axis=1, how="all")
    if given.columns.difference(["baseline"]).empty:
        raise DataError(Note("Person-level rows need a followup, change or event column.", code="no_result"))
    measures = given.apply(pd.to_numeric, errors="coerce").astype(float)
    wrong = given.notna() & ~np.isfinite(measures)
    if "event" in measures:
        wrong["event"] |= measures["event"].notna() & ~measures["event"].isin([0, 1])
    problems = [
        cell_error(
            "impossible",
            "must be 0 or 1" if given.columns[j] == "event" else "not a number",
            rows["study"][i],
            rows["arm"][i],
            given.columns[j],
            given.iat[i, j],
        )
        for i, j in np.argwhere(wrong.to_numpy())
    ]
    if problems:
        raise DataError(
            Note("The person-level rows hold impossible values:", code="impossible_table"), problems
        )
    if "event" in measures:
        return measures[["event"]]
    if {"baseline", "change"} <= set(measures):
        computed = measures["baseline"] + measures["change"]
        followup = measures["followup"].fillna(computed) if "followup" in measures else computed
        return pd.DataFrame({"baseline": measures["baseline"], "followup": followup})
    return measures
