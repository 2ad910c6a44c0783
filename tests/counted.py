"""Tables of event counts for the tests."""

import numpy as np
import pandas as pd

import pseudoipd as ipd


def counted(events, n, **by_trial):
    """Trials from (K, 2) counts, control then treatment."""
    k = len(n)
    columns = {
        "study": np.repeat([f"T{number}" for number in range(k)], 2),
        "arm": ["control", "treatment"] * k,
        "n": np.ravel(n).astype(float),
        "events": np.ravel(events).astype(float),
    }
    extras = {name: np.repeat(values, 2) for name, values in by_trial.items()}
    return ipd.Trials.from_frame(pd.DataFrame(columns | extras))


def parsed(text):
    """Trials from "events/n v events/n; ...", treated first."""
    cells = np.array(
        [[arm.split("/") for arm in trial.split(" v ")] for trial in text.split(";")], dtype=float
    )
    return counted(cells[:, ::-1, 0], cells[:, ::-1, 1])
