"""Each pair's value of a moderator, and the design that the moderators make."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pseudoipd.arrays import Array
from pseudoipd.completion.table import ArmTable
from pseudoipd.errors import DataError
from pseudoipd.models.contrasts.pairs import Pairs, Values
from pseudoipd.models.curves import Basis
from pseudoipd.notes import Note
from pseudoipd.trials import Trials
from pseudoipd.trials.moderators import Moderator, moderator
from pseudoipd.trials.times import time_in


def on_offer(tables: Sequence[Trials]) -> list[str]:
    columns = (name for trials in tables for name in trials.moderators)
    return list(dict.fromkeys([*columns, "outcome", "scale", "time", "baseline"]))


def _as_trials(pairs: Pairs, name: str) -> ArmTable:
    """One column for all the pairs, each as a trial named by its place, so that units and spellings agree."""
    parts, start = [], 0
    for layer in pairs.layers:
        table, layout = layer.table, layer.summaries.layout
        place = np.full(len(layer.summaries.studies), -1)
        place[layer.effects.index] = start + np.arange(len(layer.effects.index))
        start += len(layer.effects.index)
        pair = np.where(layout.arms, place[layout.groups.place // 2], -1)
        cells = table.columns().get(name, table.blank).astype(object)
        parts.append([values[pair >= 0] for values in (pair, table.treated, table["n"], cells)])
    pair, treated, n, cells = map(np.concatenate, zip(*parts, strict=True))
    if name == "time":
        cells[:] = [str(time_in(cell) or cell) if isinstance(cell, str) else None for cell in cells]
    role = np.where(treated, "treatment", "control")
    return ArmTable.from_columns({"study": pair, "role": role, "n": n, name: cells})


def moderator_of(tables: Sequence[Trials], pairs: Pairs, name: str) -> Moderator:
    """With a value for each pair, in order. "baseline" is the treated arm's mean baseline."""
    if name not in (offer := on_offer(tables)):
        note = Note(f"There is no column called {name!r}.", code="unknown_moderator", facts={"column": name})
        raise DataError(note, choices={"moderators": offer})
    if name == "baseline" and not any(name in trials.moderators for trials in tables):
        means = pairs.batched(lambda summaries: summaries.mean_baseline)[0, :, 1]
        return Moderator(pd.Series(means * pairs.turned_round))
    table = _as_trials(pairs, name)
    if name not in table.columns():
        return Moderator(pd.Series(np.full(len(pairs.rows), np.nan)))
    found = moderator(table, np.ones(len(table), bool), name, offer)
    notes = tuple(note for note in found.notes if note.study is None)
    return Moderator(found.values.reindex(pairs.rows.astype(str)), found.unit, notes)


def design_of(bases: Sequence[Basis], values: Mapping[str, Values], rows: int) -> Array:
    """(N, p), the intercept first."""
    design = np.hstack([np.ones((rows, 1)), *(basis.columns(values[basis.name]) for basis in bases)])
    centred = design[:, 1:] - design[:, 1:].mean(0)
    lengths = np.linalg.norm(centred, axis=0)
    if bases and (not lengths.all() or np.linalg.matrix_rank(centred / lengths, tol=1e-7) < len(lengths)):
        words = f"The terms for {', '.join(values)} repeat one another. Use fewer."
        raise DataError(Note(words, code="collinear_moderators", facts={"moderators": list(values)}))
    return design
