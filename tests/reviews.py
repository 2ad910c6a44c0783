"""Seeded reviews for tests, made from simulated people."""

import numpy as np
import pandas as pd

import pseudoipd as ipd


def people(seed, k=6, largest=14, tau=2.0, effect=-3.0):
    rng = np.random.default_rng(seed)
    arms = []
    for trial in range(k):
        level, shift, tilt = rng.normal(50, 6), rng.normal(effect, tau), rng.normal(-0.1, 0.25)
        slope = rng.normal(0.6, 0.2)
        for treated in (1, 0):
            baseline = rng.normal(level, 5, rng.integers(6, largest))
            centred = baseline - level
            noise = rng.normal(0, rng.uniform(2, 4), len(baseline))
            followup = level + slope * centred + treated * (shift + tilt * centred) + noise
            arms.append(
                pd.DataFrame({"study": f"T{trial}", "x": treated, "baseline": baseline, "y": followup})
            )
    return pd.concat(arms, ignore_index=True)


def summarised(rows):
    return pd.DataFrame(
        {
            "study": study,
            "arm": "treatment" if treated else "control",
            "n": len(arm),
            "mean_baseline": arm.baseline.mean(),
            "sd_baseline": arm.baseline.std(),
            "mean_followup": arm.y.mean(),
            "sd_followup": arm.y.std(),
            "r": arm.baseline.corr(arm.y),
        }
        for (study, treated), arm in rows.groupby(["study", "x"], sort=False)
    )


def review(seed, without_r=(), **options):
    """Trials T0, T1, ..., with r left out of those numbered in `without_r`."""
    table = summarised(people(seed, **options))
    table.loc[table.study.isin([f"T{number}" for number in without_r]), "r"] = np.nan
    return ipd.read(table)
