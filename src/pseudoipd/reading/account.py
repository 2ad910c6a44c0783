"""The account that the reader gives of a sheet."""

from dataclasses import dataclass, field
from typing import Any

from pseudoipd.notes import Note
from pseudoipd.trials.provenance import Unused


@dataclass
class Account:
    """Everything that the reader noticed on its way."""

    layout: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)  # in the terms that `columns=` takes
    details: dict[str, str] = field(default_factory=dict)  # a header's visit, outcome or named arm
    values: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, list[Any]] = field(default_factory=dict)
    unused: list[Unused] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    flags: list[Note] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)

    def skip_column(self, header: str, reason: str) -> None:
        self.headers[header] = "ignore"
        self.unused.append(Unused(f"column {header}", "", reason))


def shortened(text: str, most: int = 100) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."
