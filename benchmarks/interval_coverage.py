"""Bias, coverage and width of each continuous estimator's intervals, over simulated designs.

python benchmarks/interval_coverage.py [replicates, 4000] [a CSV file for the figures of every design]
"""

import itertools
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import show
from joblib import Parallel, delayed

from pseudoipd import ContinuousScenario, Settings
from pseudoipd.completion.rules import change_sd
from pseudoipd.models.effects import formulas
from pseudoipd.models.intervals import Inference
from pseudoipd.models.one_stage.blocks import Arms
from pseudoipd.models.one_stage.solution import solve
from pseudoipd.models.two_stage.pooling import pool
from pseudoipd.settings import choices

HYPERTENSION = (1530, 349, 172, 4797, 6991, 2651, 4736, 268, 2391, 4695)
SIZES = {
    "alike": lambda k: [40] * k,
    "as in hypertension": lambda k: np.resize(HYPERTENSION, k).tolist(),
    "one giant": lambda k: [10_000] + [60] * (k - 1),
}
TRIAL_COUNTS = (5, 8, 12, 20)
HETEROGENEITY = (0, 0.1, 0.5, 4)  # tau2 over the sampling variance of a trial of median size
CONDITIONS = {
    "plain": {},
    "baseline imbalance": {"imbalance": 0.3},
    "unequal arm variances": {"variance_ratio": 4},
    "unequal variances, 2:1 arms": {"variance_ratio": 0.25},
    "r imputed as 0.3": {"imputed_r": 0.3},
    "r imputed as 0.9": {"imputed_r": 0.9},
}
EFFECT, R = 0.5, 0.6

Found = Iterator[tuple[str, float, dict[str, Inference]]]


def scenario(
    sizes: str, k: int, heterogeneity: float, condition: str, interaction: bool
) -> ContinuousScenario:
    totals = SIZES[sizes](k)
    tau2 = heterogeneity * 4 * (1 - R**2) / np.median(totals)
    return ContinuousScenario(
        sizes=[(n // 3, n - n // 3) for n in totals] if "2:1" in condition else totals,
        effect=EFFECT,
        tau2=tau2,
        r=R,
        mean_baseline=tuple(np.random.default_rng(k).normal(size=k)),
        interaction=-0.1 * interaction,
        interaction_tau2=tau2 * interaction,
        **CONDITIONS[condition],
    )


def one_stage(arms: Arms, term_truths: dict[str, tuple[int, float]], **options: object) -> Found:
    solution = solve(arms, Settings(**options))
    by_method = {method: solution.infer(method) for method in choices("df") if method != "between-within"}
    for name, (term, truth) in term_truths.items():
        yield name, truth, {method: found[term] for method, found in by_method.items()}


def two_stage(name: str, truth: float, y: np.ndarray, v: np.ndarray) -> Found:
    tau2 = pool(y, v, test="z").tau2
    by_test = {test: pool(y, v, test=test, tau2=tau2).effect for test in choices("test")}
    yield (
        name,
        truth,
        {{"t": "studies", "z": "normal"}.get(test, test): found for test, found in by_test.items()},
    )


def estimators(design: dict, replicates: int, seed: int) -> Found:
    rng, plain = np.random.default_rng(seed), design["condition"] == "plain"
    arms = scenario(**design, interaction=False).draw(rng, replicates)
    n, mean, sd, mean_baseline, sd_baseline, r = vars(arms).values()
    yield from one_stage(arms, {"one-stage": (0, EFFECT)})
    if "variances" in design["condition"]:
        yield from one_stage(arms, {'one-stage, variance="arm"': (0, EFFECT)}, variance="arm")
    routes = {
        "two-stage ANCOVA": formulas.ancova(n, mean_baseline, sd_baseline, mean, sd, r),
        "change score": formulas.mean_difference(n, mean - mean_baseline, change_sd(sd_baseline, sd, r)),
        "follow-up": formulas.mean_difference(n, mean, sd),
    }
    for name, effects in routes.items():
        yield from two_stage(name, EFFECT, *effects)
    route = rng.integers(3, size=n.shape[:2])
    yield from two_stage(
        "mixed routes", EFFECT, *(np.choose(route, part) for part in zip(*routes.values(), strict=True))
    )
    if "variances" not in design["condition"]:  # so the follow-up SD is 1, and the SMD is the effect
        people = n.sum(-1)
        smd = formulas.hedges_g(*routes["two-stage ANCOVA"], formulas.pooled_sd(n, sd), people - 2, people)
        yield from two_stage("SMD", EFFECT, *smd)
    if not plain:
        return

    # These models cost the most, so they get the plain designs and half the replicates.
    def half(every: Arms) -> Arms:
        return Arms(*(values[: replicates // 2] for values in vars(every).values()))

    yield from one_stage(half(arms), {"random study": (0, EFFECT)}, study="random")
    arms = scenario(**design, interaction=True).draw(rng, replicates)
    slopes = {"interaction, within-trial": (1, -0.1), "interaction, across-trial": (2, 0.0)}
    yield from one_stage(arms, slopes, interaction=True)
    slope = formulas.interaction(arms.n, arms.sd_baseline, arms.sd_followup, arms.r)
    yield from two_stage("interaction, two-stage", -0.1, *slope)


def measure(design: dict, replicates: int, seed: int) -> list[dict]:
    return [
        {
            **design,
            "estimator": name,
            "interval": method,
            "bias": found.estimate.mean() - truth,
            "coverage": 100 * np.mean(np.abs(found.estimate - truth) <= found.margin),
            "width": np.median(found.margin / intervals["studies"].margin),
        }
        for name, truth, intervals in estimators(design, replicates, seed)
        for method, found in intervals.items()
    ]


def notes_on_imbalance(design: dict, replicates: int, seed: int) -> dict:
    """How often a pool of mixed routes carries the note on baseline imbalance, on the same reviews."""
    arms = scenario(**design, interaction=False).draw(np.random.default_rng(seed), replicates)
    gap = pool(*formulas.mean_difference(arms.n, arms.mean_baseline, arms.sd_baseline)).effect
    return {**design, "noted, %": 100 * np.mean(np.abs(gap.estimate) > gap.margin)}


def summary(results: pd.DataFrame, by: list[str]) -> list[dict]:
    worst = results.pivot_table("coverage", by, "sizes", "min", sort=False)
    rest = results.groupby(by).agg(
        mean=("coverage", "mean"), width=("width", "median"), widest=("width", "max"),
        bias=("bias", lambda bias: bias.abs().max()), designs=("bias", "size"),
    )  # fmt: skip
    return worst.join(rest).reset_index().to_dict("records")


def main(replicates: str = "4000", path: str | None = None) -> None:
    grid = itertools.product(SIZES, TRIAL_COUNTS, HETEROGENEITY, CONDITIONS)
    designs = [
        dict(zip(("sizes", "k", "heterogeneity", "condition"), values, strict=True)) for values in grid
    ]
    parts = Parallel(-1)(
        delayed(measure)(design, int(replicates), seed) for seed, design in enumerate(designs)
    )
    results = pd.DataFrame(itertools.chain(*parts))
    if path:
        results.to_csv(path, index=False)
    right_r = results[~results.condition.str.startswith("r imputed")]
    biased = right_r.condition.eq("baseline imbalance") & right_r.estimator.isin(
        ["change score", "follow-up", "mixed routes"]
    )
    print("Worst coverage by pattern of sizes, mean coverage, width against t(K-1), and largest bias in SDs.")
    print("With the right r, and without the estimators that baseline imbalance biases:")
    show(summary(right_r[~biased], ["estimator", "interval"]))
    print("\nThe default interval under each condition:")
    show(summary(results[results.interval == "capped-kr"], ["condition", "estimator"]))
    print("\nReviews in which baseline imbalance is noted, and the coverage of mixed routes:")
    noted = pd.DataFrame(
        notes_on_imbalance(design, int(replicates), seed) for seed, design in enumerate(designs)
    )
    mixed = results.query("estimator == 'mixed routes' and interval == 'capped-kr'").merge(noted)
    mixed = mixed[mixed.condition.isin(["plain", "baseline imbalance"])].assign(short=mixed.coverage < 93)
    ranges = mixed.groupby(["condition", "short"])[["coverage", "noted, %"]].agg(["size", "min", "max"])
    print(ranges.round(1).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
