"""How a sheet was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from pseudoipd.notes import Note

if TYPE_CHECKING:
    from pseudoipd.reading.plan import Plan
    from pseudoipd.trials.columnar import Records


@dataclass(frozen=True)
class Unused:
    """A row, column or cell that gave nothing. `place` is as the user sees it, such as "row 7, SD"."""

    place: str
    value: str
    reason: str


@dataclass(frozen=True)
class Reading:
    """What the reader made of a sheet. The last four fields are neither saved nor compared."""

    source: str = ""
    layout: str = ""
    columns: tuple[tuple[str, str], ...] = ()  # their header, and the field that it became
    unused: tuple[Unused, ...] = ()
    notes: tuple[str, ...] = ()
    summary: str = ""  # one line that says how the sheet was read
    cautions: tuple[Note, ...] = ()  # to be said beside the result
    outcome: str = ""
    measure: str = ""  # the effect measure that the sheet states, such as "SMD" or "RR"
    paths: tuple[Path, ...] = field(default=(), compare=False)
    plan: "Plan | None" = field(default=None, compare=False, repr=False)
    arms: "Records | None" = field(default=None, compare=False, repr=False)  # where each value came from
    # Names under which the same people have other scales or visits.
    namesakes: tuple[tuple[str, ...], ...] = field(default=(), compare=False, repr=False)

    def unused_frame(self) -> pd.DataFrame:
        """The rows, columns and cells that gave nothing: place, value, reason."""
        return pd.DataFrame([vars(entry) for entry in self.unused], columns=["place", "value", "reason"])

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("source", "layout", "summary", "outcome", "measure")},
            "columns": [list(pair) for pair in self.columns],
            "unused": [vars(entry) for entry in self.unused],
            "notes": [str(note) for note in self.notes],
            "cautions": [note.to_dict() for note in self.cautions],
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. It also takes what format version 1 saved."""
        parts: dict[str, Any] = {
            "columns": tuple((header, meaning) for header, meaning in saved["columns"]),
            "unused": tuple(Unused(**entry) for entry in saved["unused"]),
            "notes": tuple(saved["notes"]),
            "cautions": tuple(map(Note.from_dict, saved.get("cautions", ()))),
        }
        return cls(**{**saved, **parts})
