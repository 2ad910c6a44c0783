"""A common effect with a variance for each trial can have a maximum near each trial's own effect."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pseudoipd as ipd


def shortfall(n, difference, sd):
    """How far the fit is below the best of a grid, on the likelihood with the variances profiled out by hand."""
    k = len(n)
    table = pd.DataFrame(
        {
            "study": np.repeat(np.arange(k), 2),
            "arm": ["control", "treatment"] * k,
            "n": np.repeat(n, 2),
            "mean_followup": np.column_stack([np.zeros(k), difference]).ravel(),
            "sd_followup": np.repeat(sd, 2),
        }
    )
    fit = ipd.one_stage(ipd.Trials.from_frame(table), random_treatment=False, method="ML")

    def loglik(effect):
        return -np.log((2 * n - 2) * sd**2 + n / 2 * (difference - effect) ** 2) @ n

    return loglik(np.linspace(difference.min(), difference.max(), 2001)[:, None]).max() - loglik(fit.estimate)


def test_the_larger_of_two_trials_that_disagree_sets_the_effect():
    assert shortfall(np.array([24, 50]), np.array([2.5, -2.3]), np.array([0.4, 1.1])) < 1e-6


@pytest.mark.parametrize("k", [3, 8, 30])
def test_the_highest_maximum_is_found_among_trials_that_disagree(k):
    rng = np.random.default_rng(k)
    for _ in range(30):
        assert (
            shortfall(np.round(np.exp(rng.uniform(2.3, 6, k))), rng.normal(0, 8, k), rng.lognormal(0, 1, k))
            < 1e-6
        )


def test_a_variance_hundreds_of_times_its_first_guess_is_reached():
    """Generated trials with huge heterogeneity, which this model can only put into the baseline slopes."""
    trials = ipd.Trials.from_frame(pd.read_csv(Path(__file__).with_name("far_maximum.csv")))
    fit = ipd.one_stage(
        trials, study="random", variance="common", covariance="diagonal", random_treatment=False
    )
    assert fit.converged
