"""How often the multilevel model's small-study test gives p < 0.05 in reviews with no bias, from made-up people.

python benchmarks/small_studies_repeated.py
"""

from itertools import product

import numpy as np
import pandas as pd
from harness import show

import pseudoipd as ipd
from pseudoipd.models.contrasts.multilevel import multilevel
from pseudoipd.sensitivity.multilevel import small_study_test

REVIEWS = 500


def main() -> None:
    rng, rows = np.random.default_rng(18), []
    for measure, k, tau in product(("MD", "SMD"), (10, 25), (0, 0.3)):
        p = []
        for _ in range(REVIEWS):
            visits = [[], [], []]
            for trial in range(k):
                n, effect = round(25 * rng.lognormal(0, 0.7)) + 6, rng.normal(0.6, tau)
                for role, mean in (("treatment", effect), ("control", 0)):
                    people = mean + 0.7**0.5 * rng.normal(size=n) + 0.3**0.5 * rng.normal(size=(3, n))
                    for arms, own in zip(visits[: 1 + trial % 3], people, strict=False):
                        arms.append((f"T{trial}", role, n, own.mean(), own.std(ddof=1)))
            names = ("study", "role", "n", "mean_followup", "sd_followup")
            tables = [ipd.Trials.from_frame(pd.DataFrame(arms, columns=names)) for arms in visits]
            p.append(small_study_test(multilevel(tables, measure=measure)).p)
        rows.append({"measure": measure, "k": k, "tau": tau, "rejected %": 100 * np.mean(np.less(p, 0.05))})
    show(rows)


if __name__ == "__main__":
    main()
