"""The Bayesian pool: its coverage beside the default interval, its speed, and a published result.

python benchmarks/bayes.py coverage [REPLICATES=4000]     about a minute
python benchmarks/bayes.py speed
python benchmarks/bayes.py psilocybin DATA.CSV            data.csv of metapsy-project/data-depression-psiloctr
"""

import sys
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from harness import generated, seconds, show

import pseudoipd as ipd
from pseudoipd.models.bayes.posterior import Prior
from pseudoipd.models.estimators import posterior_results
from pseudoipd.models.two_stage.pooling import pool

TRIALS = (2, 3, 5, 10, 20)
SIZES = ("alike", "mixed", "one giant")
I_SQUARED = (0, 0.25, 0.5, 0.75, 0.9)


def _cell(k: int, sizes: str, i2: float, replicates: int, rng: np.random.Generator) -> dict:
    """Trials of about 30 people an arm, with an SD of 1 that each estimates for itself."""
    n = np.maximum(np.rint(30 * rng.lognormal(0, 0.8 * (sizes != "alike"), (replicates, k))), 8)
    n[:, 0] = 3000 if sizes == "one giant" else n[:, 0]
    y = rng.normal(0, np.sqrt(2 / n + i2 / (1 - i2) * 2 / 30))
    v = 2 / n * rng.chisquare(2 * n - 2) / (2 * n - 2)
    ours, theirs = (
        pool(y, v).effect,
        posterior_results(y[:, None], v[:, None], Prior("jeffreys"), 0.95).effect,
    )
    return {
        "trials": k,
        "default": 100 * np.mean((ours.low <= 0) & (ours.high >= 0)),
        "Jeffreys": 100 * np.mean((theirs.low <= 0) & (theirs.high >= 0)),
        "width ratio": np.exp(np.log(theirs.margin / ours.margin).mean()),
    }


def coverage(replicates: str = "4000") -> None:
    rng = np.random.default_rng(1)
    cells = pd.DataFrame(_cell(*cell, int(replicates), rng) for cell in product(TRIALS, SIZES, I_SQUARED))
    summary = {"default": ["min", "mean"], "Jeffreys": ["min", "mean"], "width ratio": "median"}
    print(cells.groupby("trials").agg(summary).round(2))
    print(f"Median width, Jeffreys over default: {cells['width ratio'].median():.2f}")


def speed() -> None:
    def whole(trials: ipd.Trials, **prior: float) -> object:
        fit = ipd.bayes(trials, direction="lower", **prior)
        return fit.ci, fit.tau_ci, fit.prediction, fit.probability_benefit

    rows = []
    for k in (3, 20, 200, 1000):
        trials = ipd.read(generated(k, seed=k))
        priors = {
            "Jeffreys": {},
            "half-normal": {"tau_scale": 5},
            "averaged over r": {"average_over_r": True},
        }
        times = {
            f"{name}, ms": 1e3 * seconds(partial(whole, trials, **own), 0.5) for name, own in priors.items()
        }
        rows.append({"trials": k, **times})
    show(rows)


def psilocybin(path: str) -> None:
    """The main analysis of the living review at sypres.io, on the sheet's own g and SE, under its priors."""
    rows = pd.read_csv(path, sep=";", decimal=",").query("primary_instrument == 1 and primary_timepoint == 1")
    rows = rows.query("post_crossover != 1 and outcome_type in ('msd', 'imsd')")
    middle_dose = (rows.multi_arm1.fillna("") + rows.multi_arm2.fillna("")).str.contains("10 mg")
    rows = rows[
        ~rows.study.isin(["Krempien 2023", "Carhart-Harris 2021"])
        & ~(middle_dose & (rows.study == "Goodwin 2022"))
    ]
    effects = {"study": rows.study, "role": "treatment", "diff_smd": rows[".g"], "se_diff_smd": rows[".g_se"]}
    trials = ipd.Trials.from_frame(pd.DataFrame({**effects, "arm": "psilocybin"}))
    fit = ipd.bayes(trials, measure="SMD", tau_scale=0.5, effect_prior_sd=1)
    ours = fit.k, fit.estimate, *fit.shortest_ci, fit.tau
    names = "trials", "median", "shortest, low", "shortest, high", "tau"
    published = 12, -0.8714675, -1.1694173, -0.5981181, 0.2990692
    show(
        {"by": by, **dict(zip(names, row, strict=True))}
        for by, row in (("us", ours), ("bayesmeta", published))
    )


if __name__ == "__main__":
    {"coverage": coverage, "speed": speed, "psilocybin": psilocybin}[sys.argv[1]](*sys.argv[2:])
