"""What can go wrong, and how it is reported."""

import inspect
import traceback
import warnings
from collections.abc import Iterable, Mapping, Sequence

from pseudoipd.notes import Adviser, Note, as_keywords, choices_in, offered


class PseudoIPDError(Exception):
    """Base of every error that is meant for the user to read.

    `note` says what went wrong, and `problems` each place where it did. `choices` maps each keyword that would
    settle an ambiguity to the values that it may take.
    """

    def __init__(
        self,
        summary: str,
        problems: Iterable[Note] = (),
        choices: Mapping[str, Sequence[object]] | None = None,
    ) -> None:
        note = summary if isinstance(summary, Note) else Note(summary)
        self.note = note.changed(severity="error", remedies=[*note.remedies, *offered(**choices or {})])
        self.problems = tuple(problems)
        super().__init__(self.note, self.problems)

    @property
    def choices(self) -> dict[str, list[object]]:
        return choices_in(self.note.remedies)

    def advised(self, adviser: Adviser) -> str:
        """The whole message, with its advice in a front end's own terms."""
        listed = (f"  - {problem.advised(adviser)}" for problem in self.problems)
        return "\n".join([self.note.advised(adviser), *listed])

    def __str__(self) -> str:
        return self.advised(as_keywords)


class PseudoIPDWarning(UserWarning):
    """Base of every warning."""


class SetAsideWarning(PseudoIPDWarning):
    """A trial could not be used."""


class ConvergenceWarning(PseudoIPDWarning):
    """An optimiser stopped before it reached a maximum."""


class ApproximationWarning(PseudoIPDWarning):
    """A result rests on an approximation that is poor for these data."""


def warn(message: str, category: type[PseudoIPDWarning]) -> None:
    """Warn from the user's own line, however deep in the package the cause lies."""
    modules = (
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe())
    )
    outside = (level for level, name in enumerate(modules, 1) if not name.startswith("pseudoipd."))
    warnings.warn(message, category, stacklevel=next(outside, 1))


class DataError(PseudoIPDError, ValueError):
    """An impossible value, an ambiguous table, or a table or model with nothing usable."""


class SettingsError(DataError):
    """An option that does not exist, or a value that it cannot take."""


class DestinationError(PseudoIPDError, OSError):
    """A file cannot be written where it was asked for, or must not be."""


class ReportError(PseudoIPDError, RuntimeError):
    """A report could not be made."""
