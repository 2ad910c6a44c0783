"""Every sheet of a source."""

from os import PathLike
from pathlib import Path
from typing import Any

from pseudoipd.reading import sources
from pseudoipd.reading.files.grid import Grid
from pseudoipd.reading.request import Request
from pseudoipd.reading.sources import name_of as name_of


def path_of(source: Any) -> Path | None:
    path = source if isinstance(source, str | PathLike) else getattr(source, "name", None)
    return Path(path) if isinstance(path, str | PathLike) and "\n" not in str(path) else None


def load(source: Any, encoding: str | None = None) -> tuple[Grid, ...]:
    return tuple(
        Grid(
            old.name,
            tuple(map(tuple, old.cells)),
            old.typed,
            hidden=old.hidden,
            lengths=() if old.lengths is None else tuple(old.lengths.tolist()),
            spaced=old.exact,
        )
        for old in sources.load(source, Request(encoding=encoding))
    )
