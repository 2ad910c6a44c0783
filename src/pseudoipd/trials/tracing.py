"""From a cell of a selected table back to the measurements that it came from."""

import numpy as np

from pseudoipd.completion.fields import NUMBER_FIELDS
from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.trials.columnar import Records
from pseudoipd.trials.measurements import Correction, Measurements, as_number, has_result
from pseudoipd.trials.record import Trials


def corrections_for(
    measurements: Measurements, trials: Trials, study: str, arm: str, field: str, value: float | str | None
) -> list[Correction]:
    """For a cell of a table that was selected from these measurements, or from a renamed or corrected copy.

    A control that the sheet repeats is corrected in each of its rows.
    """
    records, own = measurements.records, _arm_in(trials, study, arm)
    if field in NUMBER_FIELDS and own["person"][0] == "all":
        message = (
            f"The numbers of {study} are worked out from its people's rows. Correct those, in the sheet."
        )
        raise DataError(Note(message, code="from_people"))
    record, cell = int(own["record"][0]), int(own.cells[field][0]) if field in own.cells else -1
    if cell >= 0 and field in records.cells and records.cells[field][record] != cell:
        record = next(iter(np.flatnonzero(records.cells[field] == cell).tolist()), record)
    parts = own["parts"][0] if "parts" in own.labels else 1
    if parts > 1 and field in ("n", "events") and value is not None:
        value = as_number(field, value) / parts
    joined = own["joined"][0].split() if field in NUMBER_FIELDS and "joined" in own.labels else []
    rows = np.array(list(dict.fromkeys([record, *map(int, joined)])))
    is_result = has_result(records.take(rows))
    return [measurements.correction(at, field, value) for at in rows[is_result == is_result[0]].tolist()]


def _arm_in(trials: Trials, study: str, arm: str) -> Records:
    arms = trials.reading.arms if trials.reading else None
    if not arms or not (is_own := (arms["study"] == study) & (arms["arm"] == arm)).any():
        raise DataError(f"The sheet has no arm called {arm!r} in {study}.")
    return arms.take(is_own)
