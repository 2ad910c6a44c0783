"""Rows that are single people, reduced to their arms' summaries."""

import numpy as np
import pandas as pd

from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.reading.arrays import Array, blank, distinct, groups, is_first, spread_of
from pseudoipd.reading.pool import Pool
from pseudoipd.reading.records import Records
from pseudoipd.trials.people import summarise_people

_FIELDS = {"person_baseline": "baseline", "person_followup": "followup", "person_change": "change"}
_RENAMED = {"n": "n_followup"}


def summarise(records: Records) -> Records:
    if not any(field in records.numbers for field in _FIELDS):
        return records
    is_person = ~records.has(field for field in records.numbers if field.startswith("n_"))
    if (records["visit"] != "").any():
        records = _one_row_each(records, is_person)
        is_person = ~records.has(field for field in records.numbers if field.startswith("n_"))
    people = records.take(is_person)
    values = {name: people.numbers[field] for field, name in _FIELDS.items() if people.has([field]).any()}
    if list(values) == ["followup"] and np.isin(values["followup"][people.has(_FIELDS)], (0, 1)).all():
        values = {"event": values["followup"]}
    labels = {name: people[name] for name in ("study", "arm", "role")}
    summary, flags = summarise_people(pd.DataFrame({**labels, **values}))
    records.account.flags += flags
    records.account.layout.append("one row per person")
    records.account.notes.append(
        f"{len(people)} people are reduced to their arms' summaries, which loses nothing."
    )
    # Summaries come in the order of each arm's first person, whose record stands for the arm.
    is_kept = ~is_person | is_first(groups(records.by("study", "arm", "role"), is_person))
    arms, is_person = records.take(is_kept), is_person[is_kept]
    numbers = {field: column for field, column in arms.numbers.items() if field not in _FIELDS}
    for name in summary.columns.drop(list(labels)):
        field = _RENAMED.get(name, name)
        numbers[field] = arms.number(field).copy()
        numbers[field][is_person] = summary[name].to_numpy(dtype=float)
    return arms.replace(numbers, is_person=is_person)


def _one_row_each(records: Records, is_person: Array) -> Records:
    """Join each person's visits."""
    if (records["person"][is_person] == "").any():
        raise DataError(
            'Visits run down the rows, so each needs its person. Pass columns={"your header": "person"}.'
        )
    person = groups(records.by("study", "arm", "person"), np.where(is_person, -1, np.arange(len(records))))
    for field in _FIELDS:
        if (clashes := np.less(*spread_of(person, records.number(field)))).any():
            problems = [
                Note("has two values at one visit", column="person", value=name)
                for name in distinct(records["person"][clashes])[:10]
            ]
            raise DataError("Each person can have one value a visit:", problems)
    return records.merged(person)


def row_people(pool: Pool, size: int) -> Array:
    """Who each row is about, if a column says."""
    columns = pool.labelled("person") or [column for column in pool.columns if column.text.lower() == "id"]
    return columns[0].cells if columns else blank(size)
