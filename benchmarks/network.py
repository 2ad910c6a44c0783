"""The network: coverage of its intervals, and speed beside nlme and netmeta.

python benchmarks/network.py coverage | alarms | speed | slider      (speed needs R, with nlme and netmeta)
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
from pseudoipd.models.contrasts.network import network
from pseudoipd.models.contrasts.solver import solve
from pseudoipd.models.contrasts.vectors import Clusters, Residuals, turned

LAYOUTS, RUNS = 8, 250
K20 = Path(__file__).parents[1] / "tests/models/contrasts/data/network_k20.csv"
R_FITS = """
suppressMessages({library(nlme); library(netmeta)})
people <- do.call(rbind, lapply(seq_len(nrow(d)), function(i) with(d[i, ], {
  s <- r * sd_baseline * sd_followup
  x <- MASS::mvrnorm(n, c(mean_baseline, mean_followup), matrix(c(sd_baseline^2, s, s, sd_followup^2), 2),
                     empirical = TRUE)
  data.frame(study, arm, group = paste(study, arm), b = x[, 1], y = x[, 2])
})))
people$arm <- relevel(factor(people$arm), "Placebo")
pairs <- pairwise(arm, n = n, mean = mean_followup, sd = sd_followup, studlab = study, data = d, sm = "MD")
list(
  nlme = seconds(function() lme(y ~ 0 + study + study:b + arm, random = ~ 1 | group, data = people,
                                weights = varIdent(form = ~ 1 | study),
                                control = lmeControl(maxIter = 500, msMaxIter = 500, msMaxEval = 2000))),
  netmeta = seconds(function() netmeta(pairs, method.tau = "REML", common = FALSE), 4)
)
"""


def layout(rng: np.random.Generator, treatments: int, df: int) -> list[np.ndarray]:
    """Each trial's treatments: a tree that connects them, then `df` more contrasts."""
    trials = [np.array([rng.integers(new), new]) for new in range(1, treatments)]
    while df:
        contrasts = min(rng.choice([1, 1, 2]), df)
        trials.append(rng.choice(treatments, contrasts + 1, replace=False))
        df -= contrasts
    return trials


def covered(rng: np.random.Generator, treatments: int, df: int, giant: bool, tau2: float) -> dict[str, float]:
    """RUNS one-stage networks of one layout, drawn through their sufficient statistics. Every true effect is 0."""
    trials, effects = layout(rng, treatments, df), np.eye(treatments)[:, 1:]
    clusters = Clusters(np.repeat(np.arange(len(trials)), [len(arms) - 1 for arms in trials]))
    n, s2 = np.round(30 * rng.lognormal(0, 0.6, len(trials))) + 8, rng.lognormal(0, 0.3, len(trials))
    n[rng.integers(len(n))] *= 50 if giant else 1
    residual_df = (n - 1) * (clusters.sizes + 1) - 1
    y, covariances = np.empty((RUNS, len(clusters.trial))), []
    for rows in clusters.blocks:
        own, size = clusters.trial[rows[:, :1]], rows.shape[1]
        baseline, noise, between = -np.diff(rng.normal(size=(3, RUNS, len(rows), size + 1))).cumsum(-1)
        leverage = baseline / np.sqrt(n[own] * rng.chisquare(residual_df[own] + 1, (RUNS, *own.shape)))
        slope_error = leverage * rng.normal(size=(RUNS, *own.shape))
        y[:, rows] = np.sqrt(s2[own]) * (noise / np.sqrt(n[own]) + slope_error) + np.sqrt(tau2 / 2) * between
        covariances.append((1 + np.eye(size)) / n[own, None] + leverage[..., None] * leverage[..., None, :])
    residuals = Residuals(residual_df, s2 * rng.chisquare(residual_df, (RUNS, len(n))))
    design = np.vstack([effects[arms[1:]] - effects[arms[0]] for arms in trials])
    fit = solve(turned(clusters, y, covariances, design, network=True, residuals=residuals))
    first, second = np.triu_indices(treatments, 1)
    found = {test: infer(fit, effects[second] - effects[first], test, 0.95) for test in ("capped-kr", "z")}
    shares = {test: 100 * np.mean(abs(one.estimate) <= one.margin) for test, one in found.items()}
    return {**shares, "converged": 100 * fit.converged.mean()}


def coverage() -> None:
    rng, rows = np.random.default_rng(19), []
    for df, giant, treatments, tau2 in product((5, 10, 20), (False, True), (3, 6), (0, 0.02, 0.1, 0.4)):
        runs = pd.DataFrame(covered(rng, treatments, df, giant, tau2) for _ in range(LAYOUTS))
        rows.append({"df": df, "giant": giant, **runs.mean()})
    print(f"{LAYOUTS * RUNS} networks for each number of treatments (3, 6) and tau2; every comparison counts")
    summary = pd.DataFrame(rows).groupby(["df", "giant"]).agg(["min", "mean"])
    show(summary.set_axis(map(" ".join, summary.columns), axis=1).reset_index().to_dict("records"))


def false_alarms() -> None:
    """How often a consistent network is called inconsistent at the 5% level, from tables of arms."""
    rng, rows = np.random.default_rng(7), []
    for df, tau2 in product((6, 20), (0, 0.1)):
        split, whole = [], []
        for _ in range(RUNS):
            trials = layout(rng, 4, df)
            study = np.repeat(np.arange(len(trials)), list(map(len, trials)))
            n = (np.round(30 * rng.lognormal(0, 0.6, len(trials))) + 8)[study]
            mean, sd = rng.normal(0, np.sqrt(1 / n + tau2 / 2)), np.sqrt(rng.chisquare(n - 1) / (n - 1))
            arms = {
                "study": study,
                "arm": np.concatenate(trials),
                "n": n,
                "mean_followup": mean,
                "sd_followup": sd,
            }
            fit = network(pd.DataFrame(arms))
            split += list(fit.evidence.p.dropna() < 0.05)
            whole += [fit.inconsistency.p < 0.05] if fit.inconsistency else []
        shares = {"direct against indirect, %": split, "design by treatment, %": whole}
        rows.append({"df": df, "tau2": tau2, **{name: 100 * np.mean(own) for name, own in shares.items()}})
    show(rows)


def resampled(rng: np.random.Generator, arms: pd.DataFrame, trials: list[np.ndarray]) -> pd.DataFrame:
    """Arms drawn at random into these trials, with no r."""
    return arms.sample(sum(map(len, trials)), replace=True, random_state=rng).assign(
        study=np.repeat([f"Trial {number}" for number in range(len(trials))], list(map(len, trials))),
        arm=[f"Drug {treatment}" for treatment in np.concatenate(trials)],
        r=np.nan,
    )


def speed() -> None:
    """Ours gives the table of comparisons, at a new r each time."""
    rng, arms = np.random.default_rng(0), pd.read_csv(K20)

    def timed(arms: pd.DataFrame) -> float:
        trials = network(arms).model.trials
        return seconds(lambda: network(trials, r=rng.uniform(0.3, 0.7)).comparisons)

    ours, theirs = timed(arms), run_r(R_FITS, d=arms)
    show(
        {"peer": peer, "s": s, "ours, ms": 1000 * ours, "times faster": s / ours}
        for peer, s in theirs.items()
    )
    rows = []
    for df in (60, 600, 6000):
        large = resampled(rng, arms, layout(rng, 8, df))
        rows.append({"trials, of 8 treatments": large.study.nunique(), "ours, ms": 1000 * timed(large)})
    show(rows)


def slider() -> None:
    """From a key press to the painted result, in Chromium, at 50 trials of 8 treatments."""
    from painting import MOVE, Panel, chromium, painted, stand_alone

    rng = np.random.default_rng(1)
    review = ipd.read_review(resampled(rng, pd.read_csv(K20), layout(rng, 8, 70)[:50]).drop(columns="r"))
    review = replace(review, asked=()).with_analysis("All", model="network", direction="lower", r=0.05)
    places = [
        ("Results", "chart:forest"),
        ("Results", "table:league"),
        ("Sensitivity", None),
        ("Diagnostics", None),
    ]
    rows = []
    with tempfile.TemporaryDirectory() as folder, chromium() as page:
        path = review.save(Path(folder, "review.json"))
        with stand_alone(Path(folder), str(path)) as server:
            page.goto(server.address)
            panel = Panel(page).settle()
            for tab, card in places:
                panel.open(tab)
                if card:
                    panel.card(card).evaluate("card => card.scrollIntoView()")
                rows.append({"tab": tab, **painted(panel.settle(), MOVE, times=20), "target ms": 100})
    print(
        review.analyses["All"].primary.k,
        "trials of",
        len(review.analyses["All"].primary.treatments),
        "treatments",
    )
    show(rows)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("coverage", "alarms", "speed", "slider"):
        {"coverage": coverage, "alarms": false_alarms, "speed": speed, "slider": slider}[name]()
