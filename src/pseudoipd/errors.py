"""What can go wrong, and how it is reported."""

import inspect
import traceback
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass


class PseudoIPDError(Exception):
    """Base of every error that is meant for the user to read."""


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


@dataclass(frozen=True)
class Problem:
    """One fault in the data, and where it is."""

    message: str
    study: str | None = None
    arm: str | None = None
    column: str | None = None
    value: object = None

    def __str__(self) -> str:
        cell = self.column if self.value is None else f"{self.column or 'value'} = {self.value}"
        place = ", ".join(part for part in (self.study, self.arm, cell) if part)
        return f"{place}: {self.message}" if place else self.message


class DataError(PseudoIPDError, ValueError):
    """An impossible value, an ambiguous table, or a table or model with nothing usable.

    `choices` maps each keyword that would settle an ambiguity to the values it may take.
    """

    def __init__(
        self,
        summary: str,
        problems: Iterable[Problem] = (),
        choices: Mapping[str, Sequence[object]] | None = None,
    ) -> None:
        self.problems = tuple(problems)
        self.choices = dict(choices or {})
        super().__init__("\n".join([summary, *(f"  - {problem}" for problem in self.problems)]))


class SettingsError(DataError):
    """An option that does not exist, or a value that it cannot take."""


class ReportError(PseudoIPDError, RuntimeError):
    """A report could not be made."""
