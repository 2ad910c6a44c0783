"""Reviews that strain a figure's layout."""

import warnings
from functools import cache

import numpy as np
import pandas as pd

import pseudoipd as ipd

ODD_NAMES = [
    "The Multinational Collaborative Group for the Study of Very Long Trial Names (MCGSVLTN-II), 2019",
    "<script>alert(1)</script>",
    'O\'Neil "a\\b" {{ x }} $5 | #1 *',
    "Жуковский и Щербаков 2004",
    "Παπαδημητροπούλου 2020",
    "W" * 40,
    "datum.x + 1",
    "Müller-Ñúñez\n2011\x0b",
]


def continuous(k, seed=1, unit=1.0, names=()):
    rng = np.random.default_rng(seed)
    n = np.repeat(np.round(50 * rng.lognormal(0, 0.7, k)) + 8, 2)
    baseline = np.repeat(rng.normal(120, 8, k), 2) + rng.normal(0, 11 / np.sqrt(n))
    effect = np.tile([1, 0], k) * np.repeat(rng.normal(-3, 2, k), 2)
    frame = pd.DataFrame(
        {
            "study": np.repeat([*names, *(f"Trial {i + 1}" for i in range(k))][:k], 2),
            "arm": ["treatment", "control"] * k,
            "n": n,
            "mean_baseline": baseline,
            "sd_baseline": rng.uniform(10, 12, 2 * k),
            "mean_followup": baseline - 2 + effect + rng.normal(0, 9 / np.sqrt(n)),
            "sd_followup": rng.uniform(10, 12, 2 * k),
            "r": np.where(np.arange(2 * k) // 2 % 2, rng.uniform(0.5, 0.7, 2 * k), np.nan),
            "dose": np.repeat(rng.integers(5, 60, k), 2),
            "setting": np.repeat((["Hospital", "Community", "Hospital", "Community", None] * k)[:k], 2),
        }
    ).round({"mean_baseline": 1, "sd_baseline": 1, "mean_followup": 1, "sd_followup": 1, "r": 2})
    frame[["mean_baseline", "sd_baseline", "mean_followup", "sd_followup"]] *= unit
    return frame


def _huge_interval():
    frame = continuous(6)
    frame.loc[4:5, ["n", "sd_baseline", "sd_followup"]] = 4, 900, 900
    return frame


def _mixed_routes():
    frame = continuous(9, names=ODD_NAMES)
    frame.loc[2:3, ["mean_baseline", "sd_baseline", "r"]] = np.nan
    frame.loc[6:7, ["mean_baseline", "sd_baseline", "mean_followup", "sd_followup", "r"]] = np.nan
    frame.loc[6:7, ["mean_change", "sd_change"]] = [[-6.1, 9.2], [-2.0, 8.8]]
    frame.loc[9, "sd_followup"] = np.nan
    return frame


def _medians():
    frame = continuous(7)
    for row in range(6):
        mean = frame.mean_followup[row]
        frame.loc[row, ["q1_followup", "median_followup", "q3_followup"]] = mean - 6, mean - 1, mean + 8
    frame.loc[:1, ["min_followup", "max_followup"]] = 98, 165
    frame.loc[:5, ["mean_followup", "sd_followup"]] = np.nan
    return frame


def _lopsided():
    """Small trials find more than large ones, and came first."""
    frame = continuous(14, names=[f"Trial {i + 1} {2000 + 3 * i % 14}" for i in range(14)])
    treated, control = frame.arm == "treatment", frame.mean_followup.shift(-1)
    frame.loc[treated, "mean_followup"] = (control + 3 - 50 / np.sqrt(frame.n) + frame.dose / 30).round(1)
    return frame


def _zero_cells():
    events = [0, 4, 0, 0, 3, 9, 12, 20, 1, 0, 150, 210]
    n = [40, 41, 25, 25, 80, 78, 200, 190, 12, 12, 12000, 11950]
    study = np.repeat([f"Trial {i + 1}" for i in range(6)], 2)
    return pd.DataFrame({"study": study, "arm": ["treatment", "control"] * 6, "n": n, "events": events})


REVIEWS = {
    "sleep_apnea": ("sleep_apnea", {}),
    "calcium_weight": ("calcium_weight", {"important_difference": 0.5}),
    "iron": ("iron", {}),
    "bcg": ("bcg", {}),
    "zero_cells": (_zero_cells, {}),
    "one_trial": (lambda: continuous(1), {}),
    "two_trials": (lambda: continuous(2), {"df": "kenward-roger"}),
    "many_trials": (lambda: continuous(150), {"effect": "ancova"}),
    "huge_interval": (_huge_interval, {"direction": "higher"}),
    "tiny_unit": (lambda: continuous(4, unit=1e-3), {}),
    "huge_unit": (lambda: continuous(4, unit=1e4), {}),
    "mixed_routes": (
        _mixed_routes,
        {"outcome_name": ODD_NAMES[0], "unit": "<b>mm</b>", "exclude": "Trial 1"},
    ),
    "subgroups": (lambda: continuous(12), {"subgroup": "setting", "moderators": "dose", "r": 0.6}),
    "bayes": ("sleep_apnea", {"bayes": True, "tau_scale": 15, "important_difference": 35}),
    "bayes_counts": ("bcg", {"bayes": True, "tau_prior": "jeffreys", "effect_prior_sd": 1}),
    "ratio_of_means": ("sleep_apnea", {"measure": "ROM"}),
    "clusters": (lambda: continuous(5).assign(cluster_size=[12, 12, *[None] * 8]), {}),
    "lopsided": (_lopsided, {"effect": "followup", "tau2_method": "DL", "test": "z"}),
    "medians": (_medians, {"direction": "lower"}),
}


@cache
def review(name):
    source, settings = REVIEWS[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ipd.PseudoIPDWarning)
        trials = ipd.example(source) if isinstance(source, str) else ipd.Trials.from_frame(source())
        return ipd.analyse(trials, **settings)


@cache
def rated():
    """Eight trials with RoB 2 ratings: Trial 2 is high risk in domain 3, and Trial 8 is unrated."""
    trials = review("subgroups").trials.reported
    whole = ipd.Review.of(ipd.Trials.from_frame(trials.to_frame()[:16]))
    levels = {(2, 3): "high", (3, 1): "some", (3, 5): "some", (4, 2): "none"}
    domains = whole.bias().domains
    return whole.with_bias(
        (f"Trial {trial}", domain, levels.get((trial, number), "low"))
        for trial in range(1, 8)
        for number, domain in enumerate(domains, 1)
    )
