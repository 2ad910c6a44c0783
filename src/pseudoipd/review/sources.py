"""Open whatever a user names: a saved analysis, a data file or a bundled example."""

import os
from pathlib import Path
from typing import Any

from pseudoipd.errors import DataError
from pseudoipd.review.analysis import Analysis
from pseudoipd.trials import EXAMPLES, Trials, example


def load(path: str | os.PathLike[str]) -> Analysis:
    """Open an analysis written by `Analysis.save`."""
    return Analysis.from_json(Path(path).expanduser().read_bytes())


def file_named(source: str | Path) -> Path | None:
    """The file of this name, or None if the name is an example's."""
    if (path := Path(source).expanduser()).is_file():
        return path
    if source not in EXAMPLES:
        raise DataError(
            f"There is no file {source}, and no such example. The examples are {', '.join(EXAMPLES)}."
        )
    return None


def open_source(source: str, **reading: Any) -> Trials | Analysis:
    """The keywords are `read`'s, and apply only to a data file."""
    path = file_named(source)
    if path and path.suffix.lower() != ".json":
        from pseudoipd.reading import read

        return read(path, **reading)
    if reading:
        raise DataError(f"{source} has been read already, so these do not apply: {', '.join(reading)}.")
    return load(path) if path else example(source)
