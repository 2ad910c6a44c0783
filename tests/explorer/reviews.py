"""A made-up sheet of several outcomes."""

from itertools import product

import numpy as np

TRIALS = ("Abara 2011", "Berg 2014", "Chen 2016", "Diaz 2019", "Evans 2020", "Fuchs 2021", "Gallo 2024")


def review_sheet(trials=6):
    """Four outcomes at two visits, with a row for each arm. Nothing in it says which arm is the control."""
    rows = ["Study,Arm,Outcome,Time,Setting,Age,n,Baseline mean,Baseline SD,Follow-up mean,Follow-up SD"]
    effects = {"Pain": -1.1, "Sleep": -0.42, "Grip": 2.0, "Chair rise": 0.9}
    for (outcome, effect), trial, weeks, treated in product(effects.items(), range(trials), (6, 24), (1, 0)):
        rng = np.random.default_rng([len(outcome), ord(outcome[0]), trial, treated])
        before, sd = 10 + rng.normal(0, 0.4), rng.uniform(1.6, 2.2)
        after = before + treated * effect * (1 if weeks == 24 else 0.5) + rng.normal(0, 0.3)
        about = f"{['clinic', 'home'][trial % 2]},{48 + 4 * trial},{30 + 7 * trial + treated}"
        numbers = f"{before:.2f},{sd:.2f},{after:.2f},{sd * rng.uniform(0.9, 1.2):.2f}"
        rows.append(
            f"{TRIALS[trial]},{['Yoga', 'Tai Chi'][treated]},{outcome},{weeks} weeks,{about},{numbers}"
        )
    return "\n".join(rows) + "\n"
