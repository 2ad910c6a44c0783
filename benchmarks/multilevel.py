"""The multilevel model: coverage of its intervals, and speed beside metafor with clubSandwich.

python benchmarks/multilevel.py coverage | smd | speed | sliders      (speed needs R, with metafor and clubSandwich)
"""

import sys
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from harness import run_r, seconds, show

import pseudoipd as ipd
from pseudoipd.models.contrasts.inference import infer
from pseudoipd.models.contrasts.multilevel import multilevel
from pseudoipd.models.contrasts.solver import solve
from pseudoipd.models.contrasts.vectors import Clusters, turned

LAYOUTS, RUNS = 8, 250
R_FIT = """
suppressMessages({library(metafor); library(clubSandwich)})
d$id <- seq_len(nrow(d)); d$cell <- paste(d$outcome, d$time); d$arm <- paste(d$study, d$arm)
fit <- function() {
  V <- vcalc(se^2, cluster = study, obs = cell, grp1 = arm, grp2 = control, w1 = n_treatment, w2 = n_control,
             rho = 0.5, data = d)
  coef_test(rma.mv(estimate, V, random = ~ 1 | study / id, data = d), vcov = "CR2")
}
list(estimate = fit()$beta, seconds = seconds(fit, 2))
"""


def simulated(
    rng: np.random.Generator, k: int, giant: bool, tau2: float, omega2: float, rho: float, working: float
):
    """RUNS reviews of one layout, with a true effect of 0. Each arm's variance is estimated from its people."""
    cells, arms = rng.integers(1, 5, k), rng.choice([1, 1, 1, 2], k)
    n = np.round(30 * rng.lognormal(0, 0.6, k)) + 8
    n[0] *= 50 if giant else 1
    clusters = Clusters(np.repeat(np.arange(k), cells * arms))
    y, covariances = np.empty((RUNS, len(clusters.trial))), []
    for rows in clusters.blocks:
        block = []
        for own in rows:
            trial, size = clusters.trial[own[0]], len(own)
            shared = (1 + np.eye(arms[trial])) / n[trial]
            true, assumed = (
                np.kron(value + (1 - value) * np.eye(cells[trial]), shared) for value in (rho, working)
            )
            y[:, own] = rng.multivariate_normal(np.zeros(size), true + tau2 + omega2 * np.eye(size), RUNS)
            df = 2 * n[trial] - 3
            error = np.sqrt(rng.chisquare(df, (RUNS, cells[trial])) / df).repeat(arms[trial], axis=1)
            block.append(assumed * error[:, None] * error[:, :, None])
        covariances.append(np.stack(block, axis=1))
    return solve(turned(clusters, y, covariances, np.ones((y.shape[1], 1))))


def coverage() -> None:
    rng, rows = np.random.default_rng(17), []
    variances = [(0, 0), (0.02, 0), (0.02, 0.02), (0.1, 0.02)]
    for k, giant, rho, (tau2, omega2) in product((5, 10, 20), (False, True), (0.2, 0.5, 0.8), variances):
        fits = [simulated(rng, k, giant, tau2, omega2, rho, working=0.5) for _ in range(LAYOUTS)]
        for test in ("cr2-kr", "cr2", "capped-kr", "z"):
            found = [infer(fit, np.ones((1, 1)), test, 0.95) for fit in fits]
            covered = 100 * np.mean([abs(one.estimate) <= one.margin for one in found])
            width = np.median([one.margin for one in found])
            rows.append(
                {"test": test, "k": k, "giant": giant, "rho": rho, "covered": covered, "width": width}
            )
        if not all(fit.converged.all() for fit in fits):
            print("Not converged:", k, giant, rho, tau2, omega2)
    cells = pd.DataFrame(rows).groupby(["test", "giant", "k"], sort=False)
    print(f"{LAYOUTS * RUNS} reviews for each true rho (0.2, 0.5, 0.8; 0.5 is assumed) and pair of variances")
    summary = cells.agg(lowest=("covered", "min"), mean=("covered", "mean"), half_width=("width", "mean"))
    show(summary.sort_index().reset_index().to_dict("records"))


def standardised(rng: np.random.Generator, effects: int, n: int, effect: float) -> list[ipd.Trials]:
    """Ten trials of people whose measurements correlate at 0.5. Effects vary by 0.2 at each level."""
    shape = (10, 2, n, effects)
    people = (rng.normal(size=(*shape[:3], 1)) + rng.normal(size=shape)) / np.sqrt(2)
    people[:, 1] += rng.normal(effect, 0.2, (10, 1, 1)) + rng.normal(0, 0.2, (10, 1, effects))
    arms = {"study": np.repeat([*"ABCDEFGHIJ"], 2), "role": ["control", "treatment"] * 10, "n": n}
    return [
        ipd.Trials.from_frame(
            pd.DataFrame(
                {**arms, "mean_followup": own.mean(-1).ravel(), "sd_followup": own.std(-1, ddof=1).ravel()}
            )
        )
        for own in np.moveaxis(people, -1, 0)
    ]


def smd() -> None:
    """Bias and coverage of a pooled SMD, by how the variances within a trial are taken."""
    rng, rows = np.random.default_rng(3), []
    for effects, n, effect in product((4, 12, 30), (10, 30), (0.5, 1.5)):
        reviews = [standardised(rng, effects, n, effect) for _ in range(RUNS)]
        row = {"effects": effects, "n": n, "SMD": effect}
        for variances in ("own", None):
            fits = [multilevel(tables, measure="SMD", effect_variances=variances) for tables in reviews]
            row[f"bias, {variances or 'default'}"] = np.mean([fit.estimate for fit in fits]) - effect
            row[f"covered, {variances or 'default'}"] = 100 * np.mean(
                [f.ci[0] < effect < f.ci[1] for f in fits]
            )
        rows.append(row)
    show(rows)


def review(effects: int, seed: int) -> list[ipd.Trials]:
    """Two outcomes at three visits. A trial has some of each, and one or two treated arms."""
    rng, rows, count = np.random.default_rng(seed), [], 0
    while count < effects:
        study, n, effect = f"Trial {count}", rng.integers(15, 90), rng.normal(-4, 1.5)
        outcomes, times = ["Pain", "Function"][: rng.integers(1, 3)], [6, 12, 26][: rng.integers(1, 4)]
        for outcome, time, arm in product(outcomes, times, range(rng.choice([2, 2, 3]))):
            role, change = ("treatment", rng.normal(effect, 1)) if arm else ("control", 0)
            baseline, followup = rng.normal([50, 48 + change], 10 / np.sqrt(n))
            rows.append(
                (study, f"Arm {arm}", role, outcome, time, n, baseline, followup, *rng.normal(10, 0.8, 2))
            )
            count += arm > 0
    names = "study arm role outcome time n mean_baseline mean_followup sd_baseline sd_followup".split()  # noqa: SIM905
    return [
        ipd.Trials.from_frame(cell)
        for _, cell in pd.DataFrame(rows, columns=names).groupby(["outcome", "time"])
    ]


def speed() -> None:
    """Ours starts from the arms, at a new r each time. R is handed the effects."""
    rows, rng = [], np.random.default_rng(0)
    for size in (60, 200, 1000):
        tables = review(size, size)
        fit = multilevel(tables)
        ours = seconds(lambda tables=tables: multilevel(tables, r=rng.uniform(0.3, 0.7)))
        theirs = run_r(R_FIT, d=fit.effects)
        rows.append(
            {
                "effects": len(fit.effects),
                "ours, ms": 1000 * ours,
                "R, ms": 1000 * theirs["seconds"],
                "times faster": theirs["seconds"] / ours,
                "difference in SEs": abs(fit.estimate - theirs["estimate"]) / fit.se,
            }
        )
    show(rows)


def sliders() -> None:
    """From a key press to the painted result, in Chromium, at 200 effects."""
    from painting import MOVE, Panel, chromium, painted, stand_alone

    sheet = pd.concat(trials.to_frame() for trials in review(200, seed=5)).dropna(axis="columns", how="all")
    whole = ipd.read_review(sheet.drop(columns="r", errors="ignore"))
    saved = replace(whole, asked=()).with_analysis("All", model="multilevel", r=0.3, rho=0.3)
    with tempfile.TemporaryDirectory() as folder, chromium() as page:
        path = saved.save(Path(folder, "review.json"))
        with stand_alone(Path(folder), str(path)) as server:
            page.goto(server.address)
            panel, effects = Panel(page).settle(), len(saved.analyses["All"].primary.effects)
            show(
                {"slider": name, "effects": effects, **painted(panel, MOVE.replace("set-r", f"set-{name}"))}
                for name in ("r", "rho")
            )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("coverage", "smd", "speed", "sliders"):
        {"coverage": coverage, "smd": smd, "speed": speed, "sliders": sliders}[name]()
