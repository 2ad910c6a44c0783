"""Reading a 10,000-row sheet, beside what pandas needs to load the same file.

The target is 3 times pandas' time, or 0.3 s.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import seconds, show

import pseudoipd as ipd
from pseudoipd.reading import Sheet
from pseudoipd.reading.apply.numbers import _plain_numbers
from pseudoipd.trials.columnar import key_of
from pseudoipd.trials.selection import select

ROWS = 10_000


def arms(trials: int, rng: np.random.Generator) -> pd.DataFrame:
    size = 2 * trials
    return pd.DataFrame(
        {
            "Study": np.repeat([f"Author{i} {2000 + i % 25}" for i in range(trials)], 2),
            "Group": ["Exercise", "Usual care"] * trials,
            "N": rng.integers(10, 300, size),
            "Pre mean": rng.normal(100, 10, size).round(2),
            "Pre SD": rng.uniform(8, 16, size).round(2),
            "Post mean": rng.normal(95, 10, size).round(2),
            "Post SD": rng.uniform(8, 16, size).round(2),
            "Mean age": rng.normal(60, 5, size).round(1),
            "Country": np.repeat(rng.choice(["Chile", "Ghana", "Nepal"], trials), 2),
        }
    )


def read_afresh(path: Path) -> None:
    """Without the numbers and names that the reader remembers from the run before."""
    _plain_numbers.cache_clear()
    key_of.cache_clear()
    ipd.read(path)


def main() -> None:
    rng = np.random.default_rng()
    long = arms(ROWS // 2, rng)
    wide = arms(ROWS, rng).drop(columns=["Mean age", "Country"]).pivot(index="Study", columns="Group")
    wide.columns = [f"{'IG' if arm == 'Exercise' else 'CG'} {name}" for name, arm in wide.columns]
    paired = long.assign(
        **{"Post mean (SD)": long["Post mean"].astype(str) + " (" + long["Post SD"].astype(str) + ")"}
    )
    european = {"sep": ";", "decimal": ","}
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, frame, suffix, options in (
            ("one row per arm", long, "csv", {}),
            ("arms across (20,000 arms)", wide.reset_index(), "csv", {}),
            ("decimal commas", long, "csv", european),
            ("mean (SD) in one cell", paired.drop(columns=["Post mean", "Post SD"]), "csv", {}),
            ("one row per arm", long, "xlsx", {}),
        ):
            path = Path(folder, f"sheet.{suffix}")
            (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False, **options)
            theirs = seconds(partial(pd.read_csv if suffix == "csv" else pd.read_excel, path, **options))
            ours = seconds(partial(read_afresh, path))
            rows.append(
                {
                    "sheet": f"{name}, {suffix}",
                    "read, s": ours,
                    "pandas, s": theirs,
                    "ratio": ours / theirs,
                    "on target": ours <= max(3 * theirs, 0.3),
                }
            )
    show(rows)
    review = pd.concat([arms(20, rng).assign(Outcome=f"Outcome {number}") for number in range(20)])
    chosen = seconds(partial(select, Sheet.open(review).measurements, "Outcome 7"))
    show([{"selecting 1 of 20 outcomes of 20 trials, s": chosen, "on target": chosen <= 0.005}])


if __name__ == "__main__":
    main()
