"""Coverage of the pooled difference in means when some or all trials report medians.

python benchmarks/median_coverage.py [--seed N]

Every trial has the same true effect, which is the hardest case: heterogeneity would widen the interval. The effect
is half an SD, either added to every value or as a factor (at most 1.4). Reviews draw their arms from a stock of
converted samples.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from harness import show
from quantiles import OUTSIDE, POSTER, REPORTS, ROUNDED, convert

from pseudoipd.models.two_stage.fit import pool_by
from pseudoipd.settings import DEFAULTS

# The allowance was chosen on the other shapes, and not on these.
UNSEEN = {
    "shifted gamma": lambda rng, size: 20 + rng.gamma(1.5, 6, size),
    "Pareto(4)": lambda rng, size: 10 * (1 + rng.pareto(4, size)),
    "0-10 score": lambda rng, size: np.clip(np.round(rng.normal(4, 2.5, size)), 0, 10),
    "5% outliers": lambda rng, size: rng.normal(50, 8, size) + 40 * (rng.random(size) < 0.05),
    "negative binomial": lambda rng, size: rng.negative_binomial(2, 0.2, size),
    "half-normal": lambda rng, size: np.abs(rng.normal(0, 10, size)),
}
GROUPS = {"the five families": POSTER, "other shapes": OUTSIDE, "counts and zeros": ROUNDED, "unseen": UNSEEN}
SIZES, TRIALS, SHARES = (25, 100, 400), (5, 20), (0.4, 1.0)
STOCK, REVIEWS = 1000, 400


def stock(samples):
    """For each report, (3, STOCK): the mean, its variance, and how far the mean lies above the median."""
    found = {"mean": [samples.mean(1), samples.var(1, ddof=1) / samples.shape[1], np.zeros(STOCK)]}
    for report in REPORTS:
        table = convert(samples, report)
        found[report] = [table.mean, table.se**2, table.mean - np.median(samples, axis=1)]
    return {report: np.array(rows) for report, rows in found.items()}


def reviews(rng, arms, report, k, share, truth):
    medians, picks = np.arange(k) < share * k, rng.integers(STOCK, size=(2, REVIEWS, k))
    control, treated = (
        np.where(medians, arm[report][:, pick], arm["mean"][:, pick])
        for arm, pick in zip(arms, picks, strict=True)
    )
    y, conversion = treated[0] - control[0], np.nan_to_num(treated[2] - control[2])
    v = np.nan_to_num(treated[1] + control[1], nan=np.inf)
    plain, default = (pool_by(DEFAULTS, y, v, conversion=shared).effect for shared in (None, conversion))
    return {
        "without": 100 * np.mean(np.abs(plain.estimate - truth) <= plain.margin),
        "default": 100 * np.mean(np.abs(default.estimate - truth) <= default.margin),
        "width": np.nanmedian(default.margin / plain.margin),
    }


def cells(rng):
    for group, shapes in GROUPS.items():
        for (shape, draw), n in product(shapes.items(), SIZES):
            population = draw(rng, 2_000_000)
            mean, shift = population.mean(), population.std() / 2
            factor = 1 + min(shift / mean, 0.4)
            control = stock(1.0 * draw(rng, (STOCK, n)))
            for effect, add, times in (("added", shift, 1.0), ("factor", 0, factor)):
                arms, truth = (control, stock(add + times * draw(rng, (STOCK, n)))), add + (times - 1) * mean
                for report, k, share in product(("mean", *REPORTS), TRIALS, SHARES):
                    labels = {"group": group, "shape": shape, "effect": effect, "report": report}
                    yield {
                        **labels,
                        "n": n,
                        "k": k,
                        "share": share,
                        **reviews(rng, arms, report, k, share, truth),
                    }


def summary(frame, *by):
    show(
        {
            **dict(zip(by, key, strict=True)),
            "without: mean": part.without.mean(),
            "without: worst": part.without.min(),
            "default: mean": part.default.mean(),
            "default: worst": part.default.min(),
            "% of cells under 90": 100 * np.mean(part.default < 90),
            "width": part.width.median(),
        }
        for key, part in frame.groupby(list(by), sort=False)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int)
    every = pd.DataFrame(cells(np.random.default_rng(parser.parse_args().seed)))
    summary(every, "report")
    converted = every[every.report != "mean"]
    for columns in (("group", "share"), ("k", "n"), ("shape",)):
        summary(converted, *columns)
    show(converted.nsmallest(12, "default").to_dict("records"))
