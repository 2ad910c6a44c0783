"""Everything that the reader, the checks and the conversion of medians doubt."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pseudoipd.completion.checks import CHECKS
from pseudoipd.completion.completer import Completer, Derived, derive
from pseudoipd.completion.medians import conversion_notes
from pseudoipd.completion.rules import start
from pseudoipd.completion.table import ArmTable
from pseudoipd.completion.validation import impossible_values, with_implied_controls
from pseudoipd.notes import Note
from pseudoipd.settings import DEFAULTS, Settings
from pseudoipd.trials import frames
from pseudoipd.trials.completed import as_reported

_ORDER = ("error", "warning", "note")


def findings_of(completer: Completer, settings: Settings, flags: Sequence[Note]) -> tuple[Note, ...]:
    set_aside = [
        Note(f"Set aside: {why}.", study, code="set_aside", severity="warning", facts={"columns": ()})
        for study, why in completer.set_aside.items()
    ]
    found = [*map(_as_finding, flags), *set_aside, *_checked(completer.derived(settings), completer.context)]
    return _sorted(found, completer.table)


def findings_in(frame: frames.Columns, context: frames.Columns | None = None) -> tuple[Note, ...]:
    """What `Trials.findings` gives, for a frame that `Trials.from_frame` may refuse.

    Each unreadable or impossible cell comes first, as an error, and the checks then run without those cells.
    """
    table, errors = ArmTable.parse(as_reported(frames.arrays_of(frame)))
    errors += impossible_values(table)
    numbers = dict(table.numbers)
    for error in errors:
        for field in numbers.keys() & error.facts["columns"]:
            numbers[field] = np.where(table.arms_in(error), np.nan, numbers[field])
    if not len(table) or not numbers:
        return tuple(errors)
    cells = start(with_implied_controls(replace(table, numbers=numbers)))
    derived = derive(cells, DEFAULTS.quantile_method, DEFAULTS.bounds)
    return _sorted([*errors, *_checked(derived, frames.context_of(context))], table)


def _as_finding(flag: Note) -> Note:
    facts = {"columns": (flag.column,) if flag.column else (), **flag.facts}
    return (
        flag.changed(facts=facts)
        if flag.code
        else flag.changed(code="reading", severity="warning", facts=facts)
    )


def _checked(derived: Derived, context: ArmTable | None) -> list[Note]:
    cells, conversions = derived
    found = [note for check in CHECKS for note in check.notes(cells, context)]
    return [*found, *conversion_notes(cells.table, conversions)]


def _sorted(notes: Iterable[Note], table: ArmTable) -> tuple[Note, ...]:
    position: dict[str | None, int] = {name: i for i, name in enumerate(table.names)}
    return tuple(sorted(notes, key=lambda note: (_ORDER.index(note.severity), position.get(note.study, -1))))


def checks_frame(findings: Iterable[Note]) -> pd.DataFrame:
    rows = [
        (
            note.study or "",
            note.arm or "",
            note.severity,
            str(note.changed(study=None, arm=None)),
            ", ".join(note.facts["columns"]),
            note.code,
        )
        for note in findings
    ]
    return pd.DataFrame(rows, columns=["study", "arm", "severity", "message", "columns", "check"])
