"""How often the test of a subgroup difference rejects at 5% when there is none.

python benchmarks/subgroup_size.py [REPLICATES=4000]      about a minute

Every interval but test="z" has the default test, and "z" has RevMan's. Each cell of the design is a spread of
trial sizes and an I²; the table gives the mean and the worst of the cells.
"""

import sys
from itertools import product

import numpy as np
from harness import show
from scipy import special

from pseudoipd.models.two_stage.pooling import pool
from pseudoipd.models.two_stage.regression import Observations
from pseudoipd.models.two_stage.subgroups import difference_test

SPLITS = ((1, 9), (2, 8), (3, 3), (5, 5), (2, 2), (10, 10), (1, 2, 7), (3, 3, 3))
SPREADS = (0.0, 0.6, 1.2)  # the SD of the log of a trial's size
I_SQUARED = (0, 0.25, 0.5, 0.75, 0.95)


def revmans_p(y: np.ndarray, v: np.ndarray, member: np.ndarray) -> np.ndarray:
    pools = [pool(y[:, member == one], v[:, member == one], test="z").effect for one in np.unique(member)]
    estimates, se = np.array([[one.estimate, one.se] for one in pools]).transpose(1, 2, 0)
    return special.chdtrc(len(pools) - 1, Observations(estimates, se**2).common.q)


def row(split: tuple[int, ...], replicates: int) -> dict:
    rng, member, sizes = np.random.default_rng(1), np.repeat(np.arange(len(split)), split), []
    for spread, i2 in product(SPREADS, I_SQUARED):
        v = rng.lognormal(0, spread, (replicates, len(member)))
        y = rng.normal(0, np.sqrt(v + i2 / (1 - i2)))
        sizes.append(
            [100 * np.mean(p < 0.05) for p in (difference_test(y, v, member)[2], revmans_p(y, v, member))]
        )
    (ours, theirs), (our_worst, their_worst) = np.mean(sizes, axis=0), np.max(sizes, axis=0)
    return {
        "trials": " v ".join(map(str, split)),
        "default, %": ours,
        "its worst": our_worst,
        'test="z", %': theirs,
        "z's worst": their_worst,
    }


if __name__ == "__main__":
    show(row(split, int(sys.argv[1]) if sys.argv[1:] else 4000) for split in SPLITS)
