"""Ties, zeros, bounds, and input that cannot be converted."""

import numpy as np
import pytest

from pseudoipd import DataError, from_quantiles
from pseudoipd.errors import ApproximationWarning

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.ApproximationWarning")

QUARTILES = {0.25: 3, 0.5: 5, 0.75: 9}


def five(*values):
    return dict(zip([0, 0.25, 0.5, 0.75, 1], values, strict=True))


def moments(*arguments, **options):
    arm = from_quantiles(*arguments, **options)
    return pytest.approx((arm.mean, arm.sd), rel=1e-6)


@pytest.mark.parametrize(
    ("reported", "options", "meant"),
    [
        (five(0, 2, 5, 11, 48), {}, five(0.25, 2, 5, 11, 48)),
        (five(0, 0.2, 0.5, 1.1, 4.8), {}, five(0.025, 0.2, 0.5, 1.1, 4.8)),
        (five(0, 2, 5, 11, 48), {"resolution": 0.1}, five(0.025, 2, 5, 11, 48)),
        (five(0, 0, 3, 7, 31), {}, five(0.125, 0.375, 3, 7, 31)),
        (five(1, 1, 3, 6, 21), {}, five(0.75, 1.25, 3, 6, 21)),
        (five(1, 4, 4, 4, 22), {}, five(1, 4 - 1 / 3, 4, 4 + 1 / 3, 22)),
        ({0.25: 2, 0.5: 2, 0.75: 5}, {}, {0.25: 1.75, 0.5: 2.25, 0.75: 5}),
        (five(40, 71, 85, 93, 100), {"bounds": (0, 100)}, five(40, 71, 85, 93, 99.75)),
    ],
)
def test_rounding_is_undone(reported, options, meant):
    arm = from_quantiles(90, reported, **options)
    assert (arm.mean, arm.sd) == moments(90, meant, **options)
    assert arm.quantiles == reported


def test_moving_a_minimum_of_zero_removes_most_of_the_bias():
    samples = np.round(np.random.default_rng(1).exponential(8, (300, 100)))
    quantiles = five(*np.quantile(samples, [0, 0.25, 0.5, 0.75, 1], axis=1))
    sd = samples.std(axis=1, ddof=1)
    assert np.mean(from_quantiles(100, quantiles).sd / sd) == pytest.approx(1, abs=0.05)
    assert np.mean(from_quantiles(100, quantiles, resolution=0).sd / sd) < 0.9


@pytest.mark.parametrize("quantiles", [{0.25: 0, 0.5: 12, 0.75: 25}, {0: 0, 0.5: 0, 1: 18}])
@pytest.mark.parametrize("bounds", [None, (0, np.inf), (0, 100)])
def test_a_pile_of_zeros_does_not_invent_a_tail(quantiles, bounds):
    assert from_quantiles(60, quantiles, bounds=bounds).weights == {"normal": 1}


def test_a_family_with_an_impossible_sd_is_left_out():
    quantiles = {0.25: 0.3, 0.5: 4, 0.75: 15}
    alone = from_quantiles(25, quantiles, family="lognormal")
    assert alone.sd > alone.mean * np.sqrt(25)
    assert set(from_quantiles(25, quantiles).weights) == {"normal", "gamma", "weibull"}


def test_the_sd_is_possible_on_the_scale():
    arm = from_quantiles(40, {0.25: 0, 0.5: 4, 0.75: 10}, bounds=(0, 10))
    assert arm.sd**2 <= arm.mean * (10 - arm.mean) * 40 / 39 + 1e-9


def test_the_beta_needs_bounds():
    quantiles = {0.25: 0.61, 0.5: 0.69, 0.75: 0.78}
    assert "beta" not in from_quantiles(80, quantiles).weights
    assert "beta" not in from_quantiles(80, quantiles, bounds=(0, np.inf)).weights
    assert from_quantiles(80, quantiles, bounds=(0, 1)).weights["beta"] > 0.1


def test_a_change_score_may_be_negated():
    unbounded = (-np.inf, np.inf)
    fall = from_quantiles(64, {0.25: -9, 0.5: -5, 0.75: -3}, bounds=unbounded)
    assert (-fall.mean, fall.sd) == moments(64, QUARTILES, bounds=unbounded)


@pytest.mark.parametrize("method", ["ir", "luo_wan", "luo_shi", "qe", "bc", "mln"])
@pytest.mark.parametrize("quantiles", [five(1, 1, 3, 6, 21), five(0, 0, 2, 5, 19), {0: 1, 0.5: 1, 1: 9}])
def test_every_method_takes_ties(method, quantiles):
    arm = from_quantiles(60, quantiles, method=method)
    assert quantiles[0] < arm.mean < quantiles[1]
    assert 0 < arm.sd < quantiles[1]


@pytest.mark.parametrize(
    ("quantiles", "options", "words"),
    [
        ({0.25: 2, 0.5: 2, 0.75: 5}, {}, "with a tie"),
        (QUARTILES, {"mean": 4, "bounds": (2.9, 50)}, "no sample with these quantiles"),
        ({0.25: 1, 0.5: 4, 0.75: 15}, {}, "very different SDs"),
        ({0.25: 1, 0.5: 4, 0.75: 15}, {"family": "lognormal"}, "fitted tail"),
        ({0.25: 7.69, 0.5: 12.23, 0.75: 14.78}, {"method": "bc"}, "loses much of its tails"),
    ],
)
def test_doubtful_results_warn(quantiles, options, words):
    with pytest.warns(ApproximationWarning, match=words):
        arm = from_quantiles(100, quantiles, **options)
    assert any(words in caution for caution in arm.cautions)


@pytest.mark.parametrize(
    ("n", "quantiles", "options", "words"),
    [
        (30, {0.25: 6, 0.5: 5, 0.75: 9}, {}, r"the median \(5\) is below the lower quartile \(6\)"),
        (30, {0: 6, 0.5: np.nan, 1: 2}, {}, r"the maximum \(2\) is below the minimum \(6\)"),
        (30, {0.5: 5}, {}, "at least two"),
        (30, {}, {}, "at least two"),
        (30, {0.25: 5, 0.5: 5, 0.75: 5}, {}, "every quantile is 5"),
        (4, QUARTILES, {}, "n = 4 is too few .* at least 5"),
        (-3, QUARTILES, {"method": "luo_wan"}, "too few"),
        (None, QUARTILES, {}, "needs n"),
        (30, {0: 1, 1: np.inf}, {}, "infinite"),
        (30, {25: 3, 50: 5, 75: 9}, {}, "0.5, not 50"),
        (30, {"median": 5, "q3": 9}, {}, "probability: value"),
        (30, {0.25: "three", 0.5: 5}, {}, "must be a number"),
        ([30, 40, 50], {0.25: [1, 2], 0.5: [3, 4]}, {}, "one number per arm"),
        (30, QUARTILES, {"bounds": (0, 8)}, r"upper quartile \(9\) is outside the scale"),
        (30, QUARTILES, {"bounds": (10, 0)}, "in order"),
        (30, {0: 1, 1: 9}, {"mean": 10}, "above the maximum"),
        (30, {0.05: 1, 0.95: 9}, {"method": "luo_wan"}, "needs a median with both quartiles"),
        (30, {0: 1, 1: 9}, {"method": "luo_shi"}, "needs a median"),
        (30, {0: -1, 1: 9}, {"family": "gamma"}, "no gamma distribution"),
        (30, QUARTILES, {"family": "beta"}, "needs the bounds"),
        (30, QUARTILES, {"method": "hozo"}, "choose from"),
        (30, QUARTILES, {"method": "bc", "family": "gamma"}, "take a family"),
        (30, QUARTILES, {"resolution": -1}, "rounding unit"),
    ],
)
def test_bad_input_is_explained(n, quantiles, options, words):
    with pytest.raises(DataError, match=words):
        from_quantiles(n, quantiles, **options)
