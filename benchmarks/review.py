"""A whole review through Python: its overview, a move of the shared r, its planned analyses and its saved file.

python benchmarks/review.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import generated, seconds, show

import pseudoipd as ipd


def sheet(outcomes: int, trials: int) -> pd.DataFrame:
    parts = (generated(trials, seed=7000 + o).assign(outcome=f"Outcome {o + 1}") for o in range(outcomes))
    return pd.concat(parts).assign(region=lambda rows: np.where(rows.index // 2 % 2, "North", "South"))


def first_time(work) -> float:
    """A review keeps what it has computed, so only the first call counts."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def times(path: Path) -> dict[str, float]:
    moves, review = np.random.default_rng(0), ipd.read_review(path)
    planned = review.with_planned(["region"], {"Common effect": {"tau2_method": "FE"}, "Low r": {"r": 0.3}})
    return {
        "read": seconds(lambda: ipd.read_review(path)),
        "overview after reading": first_time(review.summary),
        "verdicts": first_time(lambda: review.summary(verdicts=True)),
        "shared r moved": seconds(
            lambda: review.with_methods(r=moves.uniform(0, 0.9)).summary(i2_intervals=False)
        ),
        "3 planned analyses": first_time(lambda: (planned.subgroup_table(), planned.sensitivity_table())),
        "save": seconds(review.to_json, 0.2),
        "load and overview": first_time(lambda: ipd.Review.from_json(review.to_json()).summary()),
    }


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "review.csv")
        for outcomes, trials in ((2, 3), (3, 5), (20, 20), (100, 20), (20, 200)):
            sheet(outcomes, trials).to_csv(path, index=False)
            found = {f"{step}, ms": 1e3 * taken for step, taken in times(path).items()}
            rows.append({"outcomes": outcomes, "trials": trials, **found})
    show(rows[1:])  # the first pays for the imports


if __name__ == "__main__":
    main()
