"""Ratings that the reviewer entered, or brought in on a second sheet."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from pseudoipd.review.bias.tools import Level, ToolName
from pseudoipd.settings import Options
from pseudoipd.settings.options import FrozenDict


class Rating(NamedTuple):
    """`value` is a level, a word such as "Some concerns", or a score; "" is unrated. No `outcome` means all."""

    study: str
    domain: str
    value: str
    outcome: str = ""


class Ratings(Options):
    """`entries` take the place of what the sheet says. `meanings` gives the level of a word such as "-" or "2"."""

    tool: ToolName | None = None
    entries: tuple[Rating, ...] = ()
    meanings: dict[str, Level] = FrozenDict()

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**vars(self), **changes})

    def with_entries(self, ratings: Iterable[Rating]) -> Self:
        """The latest come last, since one domain may go by several names."""
        latest: dict[tuple[str, str, str], Rating] = {}
        for one in (*self.entries, *ratings):
            latest.pop(place := (one.study, one.domain, one.outcome), None)
            latest[place] = one
        return self.replace(entries=list(latest.values()))
