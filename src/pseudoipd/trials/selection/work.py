"""What one selection notices on its way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NoReturn

from pseudoipd.errors import DataError
from pseudoipd.notes import Note, Remedy
from pseudoipd.trials.columnar import Records, Values, distinct, each
from pseudoipd.trials.measurements import Measurements
from pseudoipd.trials.provenance import Unused
from pseudoipd.wording import listed


@dataclass
class Work:
    measurements: Measurements
    choices: Mapping[str, Any]
    notes: list[str] = field(default_factory=list)
    cautions: list[Note] = field(default_factory=list)
    flags: list[Note] = field(default_factory=list)
    unused: list[Unused] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)  # for the trials that are set aside
    # For each name that turned out to be part of a trial: that trial, and what the name adds to it.
    parts: dict[str, tuple[str, str]] = field(default_factory=dict)
    namesakes: list[list[str]] = field(default_factory=list)  # names of the same people, across tables

    def ask(self, code: str, question: str, remedies: Iterable[Remedy], **facts: Any) -> NoReturn:
        """The plan's notes may offer further answers. The one that has just been given is never offered."""
        offers = (note.remedies for note in self.measurements.notes if code in note.facts.get("answers", ()))
        fresh = [
            remedy
            for remedy in chain(remedies, *offers)
            if remedy.value is None or self.choices.get(remedy.keyword) != remedy.value
        ]
        fresh.sort(key=lambda remedy: remedy.value is None)
        raise DataError(Note(question, code=code, facts=facts, remedies=fresh))

    def flag(self, code: str, message: str, study: str | None = None, arm: str | None = None) -> None:
        self.flags.append(Note(message, study, arm, code=code, severity="warning"))

    def set_aside(self, records: Records, reasons: Mapping[str, str]) -> Records:
        if not reasons:
            return records
        self.reasons = {**reasons, **self.reasons}
        return records.take(~each(reasons.__contains__, records["study"], bool))

    def leave(self, records: Records, rows: Values, reason: str) -> Records:
        """Without these records, which are listed as not used."""
        if not rows.any():
            return records
        names = records["study"][rows] + ", " + records["arm"][rows]
        self.unused.append(Unused(listed(distinct(names)), "", reason))
        return records.take(~rows)

    def rows(self, lines: Iterable[int]) -> str:
        """Such as "rows 2 and 3"."""
        numbers = sorted({int(self.measurements.lines[line, 1]) + 1 for line in lines})
        return f"row{'s' * (len(numbers) > 1)} {listed(numbers, 6)}"
