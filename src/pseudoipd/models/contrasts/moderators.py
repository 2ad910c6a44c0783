"""Each pair's value of a moderator, and the design that the moderators make."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pseudoipd.arrays import Array
from pseudoipd.errors import DataError
from pseudoipd.models.contrasts.curves import Basis
from pseudoipd.models.contrasts.pairs import Pairs, Values
from pseudoipd.notes import Note
from pseudoipd.reading.words import find_time
from pseudoipd.trials import Trials

_WEEKS = {"hour": 1 / 168, "day": 1 / 7, "week": 1.0, "month": 365.25 / 84, "year": 365.25 / 7}


def _times(labels: Values) -> Values:
    """Numbers as they are, or in weeks if every label has a unit. Other labels stay text."""
    distinct = set(labels) - {""}
    try:
        numbers = {label: float(label) for label in distinct}
    except ValueError:
        found = {label: find_time(label) for label in distinct}
        numbers = {label: time[0] * _WEEKS[time[1]] for label, time in found.items() if time}
    if len(numbers) < len(distinct):
        return np.where(labels == "", np.array(None), labels)
    return np.array([numbers.get(label, np.nan) for label in labels])


def on_offer(tables: Sequence[Trials]) -> list[str]:
    columns = (name for trials in tables for name in trials.moderators)
    return list(dict.fromkeys([*columns, "outcome", "scale", "time", "baseline"]))


def values_of(tables: Sequence[Trials], pairs: Pairs, name: str) -> Values:
    """(N,): numbers with NaN, or text with None. "baseline" is the treated arm's mean baseline."""
    if name == "time":
        return _times(pairs.text(name))
    if name not in (offer := on_offer(tables)):
        note = Note(f"There is no column called {name!r}.", code="no_such_column", facts={"column": name})
        raise DataError(note, choices={"moderators": offer})
    if name == "baseline" and not any(name in trials.moderators for trials in tables):
        return pairs.batched(lambda summaries: summaries.mean_baseline)[0, :, 1] * pairs.turned_round
    values = pairs.each(lambda layer: layer.column(name))
    missing = pd.isna(values)
    if any(isinstance(value, str) for value in values):
        return np.where(missing, np.array(None), values.astype(str).astype(object))
    return np.where(missing, np.nan, values).astype(float)


def design_of(bases: Sequence[Basis], values: Mapping[str, Values], rows: int) -> Array:
    """(N, p), the intercept first."""
    design = np.hstack([np.ones((rows, 1)), *(basis.columns(values[basis.name]) for basis in bases)])
    centred = design[:, 1:] - design[:, 1:].mean(0)
    lengths = np.linalg.norm(centred, axis=0)
    if bases and (not lengths.all() or np.linalg.matrix_rank(centred / lengths, tol=1e-7) < len(lengths)):
        words = f"The terms for {', '.join(values)} repeat one another. Use fewer."
        raise DataError(Note(words, code="collinear_moderators", facts={"moderators": list(values)}))
    return design
