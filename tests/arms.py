"""Small tables of arms for the tests of completion."""

import numpy as np
import pandas as pd

from pseudoipd.models.effects.trial import trial_effects
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials

VISITS = {"mean_baseline": 50.0, "sd_baseline": 10.0, "mean_followup": 46.0, "sd_followup": 12.0}


def trial(study, treatment=(), control=(), **both):
    """Two arms of 40. Keywords go in both, and the dictionaries in one."""
    return [
        {"study": study, "arm": role, "role": role, "n": 40, **both, **dict(own)}
        for role, own in (("treatment", treatment), ("control", control))
    ]


def table(*trials, **options):
    return Trials.from_frame(pd.DataFrame([arm for arms in trials for arm in arms]), **options)


def cell(trials, study, field, arm="treatment"):
    """A value and its origin, or None."""
    rows = trials.origins().query("study == @study and arm == @arm and field == @field")
    return (rows.value.item(), rows.origin.item()) if len(rows) else None


def effects(trials, effect="best", **options):
    settings = Settings(**options)
    return trial_effects(trials.summaries(settings), effect, settings)


def routes(trials, effect="best", **options):
    found = effects(trials, effect, **options)
    return dict(zip(found.names, found.routes, strict=True))


def crowd(seed, k=5, arms=("treatment", "control")):
    """Person-level rows. Arms whose names start with "control" are controls."""
    rng = np.random.default_rng(seed)
    parts = []
    for number in range(k):
        for arm in arms:
            baseline = rng.normal(50, 10, rng.integers(15, 60))
            followup = rng.normal(rng.uniform(8, 14) + 0.7 * baseline, rng.uniform(5, 8))
            role = "control" if arm.startswith("control") else "treatment"
            labels = {"study": f"T{number}", "arm": arm, "role": role}
            parts.append(pd.DataFrame({**labels, "baseline": baseline, "followup": followup}))
    return pd.concat(parts, ignore_index=True)


def described(people):
    """Every summary of each arm, computed directly."""
    rows = []
    for (study, arm, role), own in people.groupby(["study", "arm", "role"], sort=False):
        row = {"study": study, "arm": arm, "role": role, "n": len(own), "r": own.baseline.corr(own.followup)}
        visits = {"baseline": own.baseline, "followup": own.followup, "change": own.followup - own.baseline}
        for visit, values in visits.items():
            row |= {f"mean_{visit}": values.mean(), f"sd_{visit}": values.std()}
        rows.append(row)
    return pd.DataFrame(rows)
