"""Arms as treatments: the arm that anchors each trial's contrasts, and whether the treatments connect."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from pseudoipd.completion.fields import NUMBER_FIELDS
from pseudoipd.errors import DataError, SettingsError
from pseudoipd.memory import Memory
from pseudoipd.notes import Note, Remedy
from pseudoipd.trials import Trials
from pseudoipd.wording import clauses, listed

_anchored: WeakKeyDictionary[object, Memory] = WeakKeyDictionary()


def with_anchors(arms: Mapping[str, Any], treatments: Mapping[str, str]) -> dict[str, list[Any]]:
    """The columns of a table, with one treatment of each trial in the role of its control.

    That is the trial's own control if it has one, and otherwise the commonest of its best-reported treatments.
    """
    columns = {name: list(values) for name, values in arms.items()}
    if not {"study", "arm"} <= columns.keys():
        raise DataError(Note("A network needs a study column and an arm column.", code="missing_column"))
    names = [treatments.get(str(arm).strip(), str(arm).strip()) for arm in columns["arm"]]
    roles = columns.setdefault("role", [None] * len(names))
    numbers = [name for name in columns if name in NUMBER_FIELDS]
    filled = sum((pd.notna(columns[name]) for name in numbers), np.zeros(len(names)))
    common = Counter(names)
    trials: dict[str, list[int]] = {}
    for row, study in enumerate(columns["study"]):
        trials.setdefault(str(study).strip(), []).append(row)
    for rows in trials.values():
        controls = [row for row in rows if roles[row] == "control"]
        anchor = min(controls or rows, key=lambda row: (-filled[row], -common[names[row]], names[row]))
        anchors = [row for row in rows if names[row] == names[anchor]]
        for row in rows:
            roles[row] = "control" if row in anchors else "treatment"
            # A published difference is from the trial's own control, and says nothing about another arm.
            for name in numbers if anchors != controls else ():
                columns[name][row] = None if "diff_" in name else columns[name][row]
    return columns


def anchored(trials: Trials, treatments: Mapping[str, str]) -> Trials:
    """The same trials, each with one treatment as its control."""

    def anchor() -> Trials | None:
        saved = trials.to_dict()
        if unknown := [arm for arm in treatments if arm not in saved["arms"]["arm"]]:
            problems = [Note("no arm has this name", column="treatments", value=arm) for arm in unknown]
            raise SettingsError("These settings name arms that are not in the table:", problems)
        arms = with_anchors(saved["arms"], treatments)
        return None if arms["role"] == saved["arms"]["role"] else Trials.from_dict({**saved, "arms": arms})

    memory = _anchored.setdefault(trials._completer, Memory())
    return memory.recall(tuple(treatments.items()), anchor) or trials


def check_connected(comparisons: Iterable[tuple[str, str]]) -> None:
    parts: list[set[str]] = []
    for pair in dict.fromkeys(comparisons):
        touched = [part for part in parts if not part.isdisjoint(pair)]
        parts = [part for part in parts if part not in touched] + [set(pair).union(*touched)]
    if len(parts) > 1:
        named = sorted(map(sorted, parts), key=lambda part: (-len(part), part))
        words = f"No trial connects these parts of the network: {clauses([listed(part) for part in named])}."
        remedies = [
            Remedy("treatments", purpose="to join arms"),
            Remedy("exclude", purpose="to keep one part"),
        ]
        raise DataError(Note(words, code="disconnected", facts={"parts": named}, remedies=remedies))
