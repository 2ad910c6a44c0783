"""Open whatever a user names: a saved analysis, a data file or a bundled example."""

import os
from pathlib import Path
from typing import Any

from pseudoipd.analysis.record import Analysis
from pseudoipd.errors import DataError
from pseudoipd.trials import EXAMPLES, Trials, example


def load(path: str | os.PathLike[str]) -> Analysis:
    """Open an analysis written by `Analysis.save`."""
    return Analysis.from_json(Path(path).expanduser().read_bytes())


def open_source(source: str, **reading: Any) -> Trials | Analysis:
    """The keywords are `read`'s, and apply only to a data file."""
    path = Path(source).expanduser()
    if not path.is_file() and source not in EXAMPLES:
        raise DataError(
            f"There is no file {source}, and no such example. The examples are {', '.join(EXAMPLES)}."
        )
    if path.is_file() and path.suffix.lower() != ".json":
        from pseudoipd.reading import read

        return read(path, **reading)
    if reading:
        raise DataError(f"{source} has been read already, so these do not apply: {', '.join(reading)}.")
    return load(path) if path.is_file() else example(source)
