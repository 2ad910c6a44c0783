"""Accuracy and speed of `from_quantiles`, on fresh samples.

python benchmarks/quantiles.py [--seed N] [accuracy] [se] [sharing] [rounded] [speed]
"""

import argparse
from collections import defaultdict
from itertools import product

import numpy as np
from harness import seconds, show

from pseudoipd.quantiles import convert_table
from pseudoipd.settings import choices

# Table 1 of Rand and Estévez-Carrillo's poster.
POSTER = {
    "normal(5, 1)": lambda rng, size: rng.normal(5, 1, size),
    "lognormal(5, 0.25)": lambda rng, size: rng.lognormal(5, 0.25, size),
    "lognormal(5, 0.5)": lambda rng, size: rng.lognormal(5, 0.5, size),
    "lognormal(5, 1)": lambda rng, size: rng.lognormal(5, 1, size),
    "normal(50, 17)": lambda rng, size: rng.normal(50, 17, size),
    "lognormal(4, 0.3)": lambda rng, size: rng.lognormal(4, 0.3, size),
    "exponential(10)": lambda rng, size: rng.exponential(0.1, size),
    "beta(9, 4)": lambda rng, size: rng.beta(9, 4, size),
    "weibull(2, 35)": lambda rng, size: 35 * rng.weibull(2, size),
}
OUTSIDE = {
    "bimodal": lambda rng, size: rng.normal(30, 5, size) + 20 * (rng.random(size) < 0.4),
    "left-skewed": lambda rng, size: 100 - rng.gamma(2, 5, size),
    "log-logistic": lambda rng, size: 20 * np.exp(rng.logistic(0, 0.25, size)),
    "whole days": lambda rng, size: np.ceil(rng.lognormal(1.5, 0.7, size)),
    "t(4)": lambda rng, size: 50 + 5 * rng.standard_t(4, size),
    "uniform": lambda rng, size: rng.uniform(10, 50, size),
}
ROUNDED = {
    "rounded exponential": lambda rng, size: np.round(rng.exponential(8, size)),
    "Poisson(3)": lambda rng, size: rng.poisson(3, size),
    "60% zeros": lambda rng, size: np.round(rng.gamma(2, 10, size)) * (rng.random(size) > 0.6),
}
BOUNDS = {"beta(9, 4)": (0, 1)}
REPORTS = {"range": [0, 0.5, 1], "quartiles": [0.25, 0.5, 0.75], "all five": [0, 0.25, 0.5, 0.75, 1]}
SIZES = (25, 100, 1000)
METHODS = choices("quantile_method")


def convert(samples, report, **options):
    quantiles = dict(zip(REPORTS[report], np.quantile(samples, REPORTS[report], axis=1), strict=True))
    return convert_table(samples.shape[1], quantiles, **options)


def errors(table, samples):
    """Absolute errors (2, A), as percentages of each sample's own mean and SD."""
    return 100 * np.abs([table.mean / samples.mean(axis=1) - 1, table.sd / samples.std(axis=1, ddof=1) - 1])


def pair(parts):
    return "{:.2f} / {:.2f}".format(*np.nanmean(np.hstack(parts), axis=1))


def accuracy(rng):
    """Mean absolute relative error in %, mean / SD. Where a method refuses an arm, Luo/Wan stands in."""
    found = defaultdict(lambda: defaultdict(list))
    for (shape, draw), n, report in product({**POSTER, **OUTSIDE}.items(), SIZES, REPORTS):
        samples = draw(rng, (500, n))
        runs = {method: {"method": method} for method in METHODS}
        runs["ir, given the mean"] = {"mean": samples.mean(axis=1)}
        stand_in = errors(convert(samples, report, method="luo_wan"), samples)
        for name, options in runs.items():
            table = convert(samples, report, bounds=BOUNDS.get(shape), **options)
            own = np.array(table.methods) == options.get("method", "ir")
            for column in (report, "poster", shape) if shape in POSTER else ("outside", shape):
                found[name][column].append(np.where(own, errors(table, samples), stand_in))
    columns = [*REPORTS, "poster", "outside"]
    show({"method": name, **{column: pair(found[name][column]) for column in columns}} for name in found)
    show(
        {"shape": shape, **{name: pair(found[name][shape]) for name in METHODS}} for shape in POSTER | OUTSIDE
    )


def se(rng):
    """Coverage in % of the population mean by mean ± 1.96 SE, and the root mean square of SE over error."""
    rows = []
    for (design, shapes), report, n in product(
        {"poster": POSTER, "outside": OUTSIDE}.items(), REPORTS, SIZES
    ):
        cells = []
        for shape, draw in shapes.items():
            samples, truth = draw(rng, (1000, n)), draw(rng, 2_000_000).mean()
            table = convert(samples, report, bounds=BOUNDS.get(shape))
            miss, raw_miss = np.abs(table.mean - truth), np.abs(samples.mean(axis=1) - truth)
            scores = [
                miss / table.se,
                miss / table.sd * n**0.5,
                raw_miss / samples.std(axis=1, ddof=1) * n**0.5,
            ]
            ratio = np.sqrt(np.nanmean(table.se**2) / np.nanmean(miss**2))
            cells.append([*(100 * np.mean(np.less(scores, 1.96), axis=1)), ratio])
        average = dict(zip(["se", "sd/√n", "raw data", "SE/error"], np.mean(cells, axis=0), strict=True))
        rows.append(
            {"design": design, "report": report, "n": n, **average, "worst se": np.min(cells, axis=0)[0]}
        )
    show(rows)


def sharing(rng):
    """Change in % in the mean absolute error from share=True, in tables of 20 arms."""
    size, shapes = 20, list(POSTER.values())
    designs = {
        "one shape": lambda: np.repeat(rng.integers(9), size),
        "two shapes": lambda: np.tile(rng.choice(9, 2, replace=False), size // 2),
        "each arm its own": lambda: rng.integers(9, size=size),
        "one odd arm, its error": lambda: np.repeat(rng.choice(9, 2, replace=False), [1, size - 1]),
    }
    rows = []
    for design, pick in designs.items():
        totals, scored = np.zeros((2, 2)), 1 if "odd" in design else size
        for report, n, _ in product(REPORTS, (25, 100, 300), range(100)):
            samples = np.array([shapes[shape](rng, n) for shape in pick()])
            for share in (0, 1):
                totals[share] += errors(convert(samples, report, share=share), samples)[:, :scored].sum(
                    axis=1
                )
        rows.append(
            {"design": design, **dict(zip(["mean", "SD"], 100 * totals[1] / totals[0] - 100, strict=True))}
        )
    show(rows)


def rounded(rng):
    """Error in %, mean / SD, for whole numbers with zeros and ties, at n = 60."""
    runs = {"ir": {}, "ir, normal only": {"family": "normal"}, "luo_shi": {"method": "luo_shi"}}
    rows = []
    for (shape, draw), report in product(ROUNDED.items(), REPORTS):
        samples = draw(rng, (2000, 60))
        found = {name: pair([errors(convert(samples, report, **run), samples)]) for name, run in runs.items()}
        rows.append({"shape": shape, "report": report, **found})
    show(rows)


def speed(rng):
    """Milliseconds for 1,000 arms that report all five numbers, as a table and one at a time."""
    samples = np.vstack([draw(rng, (112, 100)) for draw in POSTER.values()])[:1000]
    p = REPORTS["all five"]
    values = np.quantile(np.abs(samples), p, axis=1)
    rows = []
    for method, bounds in [("ir", (0, 1e5)), *((method, None) for method in METHODS)]:

        def run(columns, method=method, bounds=bounds):
            return convert_table(
                100, dict(zip(p, values[:, columns], strict=True)), method=method, bounds=bounds
            )

        table = 1e3 * seconds(lambda: run(slice(None)))
        singly = 1e3 * 20 * seconds(lambda: [run(arm) for arm in range(0, 1000, 20)])
        name = f"{method}, with the beta" if bounds else method
        rows.append({"method": name, "table": table, "one at a time": singly, "ratio": singly / table})
    show(rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, se, sharing, rounded, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=int(np.random.default_rng().integers(10**6)))
    arguments = parser.parse_args()
    print(f"seed {arguments.seed}")
    for name in arguments.parts or parts:
        print(f"\n{name}: {parts[name].__doc__}")
        parts[name](np.random.default_rng(arguments.seed))
