"""Fit every one-stage model to awkward data, and compare each fit with a slow search from many starts.

python benchmarks/never_stuck.py [data sets per model, 2000] [stratified | random, both]
"""

import itertools
import sys

import numpy as np
import pandas as pd
from harness import show
from joblib import Parallel, delayed

from pseudoipd.models.one_stage.blocks import Arms
from pseudoipd.models.one_stage.search import best_of
from pseudoipd.models.one_stage.solution import solve
from pseudoipd.models.one_stage.starts import placed, spreads
from pseudoipd.models.one_stage.support import why_not_identified
from pseudoipd.settings import Settings, choices

TRIAL_COUNTS = (2, 3, 4, 5, 6, 8, 12, 20, 35, 60)
TOLERANCE = 1e-3  # in log-likelihood


def awkward(rng: np.random.Generator, batch: int, k: int) -> Arms:
    """Arms of 3 to 50,000, SDs that differ up to a hundredfold, r up to 0.999, and any heterogeneity."""

    def pick(*options: float) -> np.ndarray:
        return rng.choice(options, (batch, 1, 1))

    trial, arm = (batch, k, 1), (batch, k, 2)
    n = 3 * pick(4, 70, 50_000 / 3) ** rng.uniform(0, 1, trial) * rng.lognormal(0, 0.2, arm)
    n = np.clip(np.round(n), 3, 50_000)
    sd = pick(1, 3, 100) ** rng.uniform(0, 1, trial)
    sd_followup = sd * pick(1, 1, 10) ** rng.uniform(-0.5, 0.5, arm)
    rho = np.tanh(pick(0, 0.6, 1.5, 3.2) + pick(0, 0.3) * rng.normal(size=trial))
    slope, residual = rho * sd_followup / sd, sd_followup * np.sqrt(1 - rho**2)
    level = 100 + pick(0.3, 3, 30) * rng.normal(size=trial)
    offset = rng.normal(0, sd / np.sqrt(n))
    effect = (1 + pick(0, 0, 0.1, 1, 100) * rng.normal(size=trial)) * [0, 1]
    sd_baseline = sd * np.sqrt(rng.chisquare(n - 1) / (n - 1))
    explained = slope * sd_baseline + rng.normal(0, residual / np.sqrt(n - 1))
    total = np.sqrt(explained**2 + residual**2 * rng.chisquare(n - 2) / (n - 1))
    mean = level + effect + slope * offset + rng.normal(0, residual / np.sqrt(n))
    return Arms(n, mean, total, level + offset, sd_baseline, np.clip(explained / total, -0.999, 0.999))


def models() -> list[Settings]:
    fields = ("study", "variance", "covariance", "method")
    switches = ("interaction", "random_treatment", "random_interaction")
    grid = itertools.product(*map(choices, fields), (False, True), (True, False), (True, False))
    every = [Settings(**dict(zip((*fields, *switches), values, strict=True))) for values in grid]
    # Some settings change nothing: the covariance of a single random effect, or an absent interaction's variance.
    return [
        each
        for each in every
        if each.interaction or each.random_interaction
        if each.covariance == "unstructured"
        or each.study == "random"
        or (each.interaction and each.random_treatment and each.random_interaction)
    ]


def slow_search(solution, rng: np.random.Generator, starts: int) -> np.ndarray:
    blocks = solution.model.blocks
    sd, least, _ = (np.concatenate([part] * starts) for part in spreads(blocks))
    size = sd.shape[1]
    shape = np.eye(size) if blocks.diagonal else np.tril(rng.normal(size=(len(sd), size, size)))
    start = placed(blocks, sd, ((0.03 * least / sd) ** rng.uniform(-0.1, 1, sd.shape))[..., None] * shape)
    # In half of the starts, a random share of the residual variances is far above its first guess.
    noisy = rng.random(start.log_scale.shape) < rng.uniform(-1, 1, (len(sd), 1))
    start.log_scale[:] = rng.normal(0, 0.5, start.log_scale.shape) + 6 * noisy
    return best_of(blocks, start).value


def trial_run(settings: Settings, k: int, batch: int, starts: int, seed: int) -> dict:
    arms = awkward(np.random.default_rng([seed, k]), batch, k)
    counts = {
        "default": not settings.changed(),
        "effects": "random" if settings.random_treatment and settings.random_interaction else "common",
        "study": settings.study,
        "variance": settings.variance,
        "fits": batch,
    }
    if why_not_identified(arms, settings):
        return counts | {"refused": batch}
    solution = solve(arms, settings)
    shortfall = (solution.optimum.value - slow_search(solution, np.random.default_rng(k), starts)) / 2
    return counts | {
        "not converged": (~solution.optimum.converged).sum(),
        "no interval": (~np.isfinite(solution.terms.margin)).any(0).sum(),
        "lower maximum": (shortfall > TOLERANCE).sum(),
    }


def main(data_sets: str = "2000", study: str | None = None, starts: int = 24, seed: int = 2027) -> None:
    batch = int(data_sets) // len(TRIAL_COUNTS)
    chosen = [model for model in models() if study in (None, model.study)]
    jobs = (delayed(trial_run)(model, k, batch, starts, seed) for model in chosen for k in TRIAL_COUNTS)
    totals = (
        pd.DataFrame(Parallel(-1)(jobs))
        .groupby(["default", "effects", "study", "variance"])
        .sum()
        .astype(int)
    )
    totals["best found, %"] = 100 - 100 * totals["lower maximum"] / (totals.fits - totals.get("refused", 0))
    print(f"{len(chosen)} models, {data_sets} data sets each, against {starts} random starts")
    show(totals.reset_index().to_dict("records"))


if __name__ == "__main__":
    main(*sys.argv[1:])
