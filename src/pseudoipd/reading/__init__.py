"""From a reviewer's sheet to `Trials`."""

from pathlib import Path

import pandas as pd

from pseudoipd.trials import Trials
from pseudoipd.trials.provenance import Reading


def read(source: str | Path | pd.DataFrame) -> Trials:
    """Read a table that has one row per arm, headed by the names of `Trials.to_frame`."""
    frame = source if isinstance(source, pd.DataFrame) else pd.read_csv(source)
    if "role" not in frame:
        frame = frame.assign(role=frame["arm"])
    return Trials.from_frame(frame, reading=Reading(layout="one row per arm"))
