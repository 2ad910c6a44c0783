"""One value of a column for each trial, from its arms' values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pseudoipd.arrays import Mask
from pseudoipd.completion.fields import (
    LABEL_FIELDS,
    NUMBER_FIELDS,
)
from pseudoipd.completion.table import Table
from pseudoipd.errors import DataError


def trial_values(table: Table, arms: Mask, column: str, on_offer: Sequence[str]) -> pd.Series:
    columns = table.columns()
    if column not in columns or column in LABEL_FIELDS:
        offer = f"Choose from {', '.join(on_offer)}." if on_offer else "The table has no trial-level columns."
        raise DataError(f"There is no trial-level column called {column!r}. {offer}")
    values = columns[column]
    given = arms & ~pd.isna(values)
    found: np.ndarray
    if values.dtype == object:
        given &= table.treated | ~table.anywhere_in_trial(given & table.treated)
        words: list[dict[str, None]] = [{} for _ in table.names]
        for trial, word in zip(table.trial[given], values[given], strict=True):
            words[trial][word] = None
        found = np.array([" / ".join(own) or None for own in words], dtype=object)
    else:
        if column not in NUMBER_FIELDS and not values[given & ~table.treated].any():
            given &= table.treated | ~table.anywhere_in_trial(given & table.treated)
        low, high = np.full((2, len(table.names)), np.nan)
        np.fmin.at(low, table.trial[given], values[given])
        np.fmax.at(high, table.trial[given], values[given])
        weight = np.where(given, np.fmax(table["n"], 1), 0)
        mean = table.per_trial(weight * np.where(given, values, 0)) / np.fmax(table.per_trial(weight), 1)
        found = np.where(high > low, mean, low)
    series = pd.Series(found, index=pd.Index(table.names, name="study"), name=column)
    return series[table.per_trial(arms) > 0]
