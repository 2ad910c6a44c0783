"""tau2 and its interval to many digits, against SciPy's root finder on the textbook equations."""

import numpy as np
import pytest
from scipy import optimize, stats

from pseudoipd.models.two_stage.heterogeneity import estimate_tau2, tau2_interval
from pseudoipd.models.two_stage.regression import Observations


def awkward(k):
    rng = np.random.default_rng(k)
    v = rng.lognormal(0, rng.choice([0.1, 1, 4], (150, 1)), (150, k))
    return rng.normal(0, np.sqrt(v + rng.choice([0, 0.3, 1e4], (150, 1)))), v


def q_and_score(tau2, y, v):
    w = 1 / (v + tau2)
    e = y - np.average(y, weights=w)
    return w @ e**2, w**2 @ e**2 - w.sum() + w @ w / w.sum()


@pytest.mark.parametrize("k", [2, 3, 8, 60])
def test_reml_is_a_root_of_its_score(k):
    y, v = awkward(k)
    found = estimate_tau2(Observations(y, v))
    assert 10 < (found > 0).sum() < len(found)
    for tau2, *data in zip(found, y, v, strict=True):
        if tau2 == 0:
            assert q_and_score(0, *data)[1] <= 0
        else:
            root = optimize.brentq(
                lambda x, *d: q_and_score(x, *d)[1], tau2 / 1.1, tau2 * 1.1, tuple(data), 1e-300
            )
            assert tau2 == pytest.approx(root, rel=1e-7)


@pytest.mark.parametrize("k", [2, 3, 8, 60])
def test_the_q_profile_limits_give_the_chi_squared_quantiles(k):
    y, v = awkward(k)
    targets = stats.chi2.ppf([0.95, 0.05], k - 1)
    for limits, *data in zip(tau2_interval(Observations(y, v), 0.9), y, v, strict=True):
        at_limits = [q_and_score(limit, *data)[0] for limit in limits]
        assert at_limits == pytest.approx(np.minimum(targets, q_and_score(0, *data)[0]), rel=1e-7)


def test_identical_effects_have_no_heterogeneity():
    data = Observations(np.full((1, 4), 2.5), np.array([[1, 2, 0.5, 3.0]]))
    assert estimate_tau2(data).tolist() == [0]
    assert tau2_interval(data, 0.95).tolist() == [[0, 0]]
