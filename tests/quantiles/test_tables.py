"""Whole tables, and properties checked on seeded samples."""

import pickle

import numpy as np
import pytest
from scipy.special import ndtri

from pseudoipd import DataError, from_quantiles
from pseudoipd.quantiles import convert_table, faults
from pseudoipd.settings import choices

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.ApproximationWarning")

FIVE = [0, 0.25, 0.5, 0.75, 1]
nan = np.nan


def quantiles_of(samples, p):
    return dict(zip(p, np.quantile(samples, p, axis=1), strict=True))


def ragged(arms):
    """Arms that report a range, quartiles or both; every other one in whole numbers, with zeros and ties."""
    samples = np.random.default_rng(7).gamma(1.5, 2, (arms, 41))
    samples[::2] = np.round(samples[::2])
    quantiles = quantiles_of(samples, FIVE)
    quantiles[0][::3] = quantiles[1][::3] = quantiles[0.25][1::3] = quantiles[0.75][1::3] = nan
    return quantiles, np.where(np.arange(arms) % 5, nan, samples.mean(axis=1))


@pytest.mark.parametrize("method", choices("quantile_method"))
def test_a_table_equals_its_arms_one_by_one(method):
    quantiles, means = ragged(12)
    table = from_quantiles(41, quantiles, mean=means, method=method)
    for row in range(12):
        own = {p: column[row] for p, column in quantiles.items()}
        alone, within = from_quantiles(41, own, mean=means[row], method=method), table.arm(row)
        assert (within.mean, within.sd, within.se) == pytest.approx((alone.mean, alone.sd, alone.se))
        assert within.weights == pytest.approx(alone.weights)
        assert (within.how, within.cautions) == (alone.how, alone.cautions)
    assert table.mean[::5].tolist() == means[::5].tolist()


@pytest.mark.parametrize("method", ["ir", "luo_shi", "qe", "bc"])
@pytest.mark.parametrize("unit", [1e-6, 1 / 18.016, 24, 1e7])
def test_results_follow_a_change_of_unit(method, unit):
    quantiles, means = ragged(90)
    before = convert_table(41, quantiles, mean=means, method=method)
    after = convert_table(41, {p: x * unit for p, x in quantiles.items()}, mean=means * unit, method=method)
    tolerance = 1e-9 if method == "ir" else 1e-6
    assert after.mean / unit == pytest.approx(before.mean, rel=tolerance)
    assert after.sd / unit == pytest.approx(before.sd, rel=tolerance)
    assert after.se / unit == pytest.approx(before.se, rel=1e-5)


def test_a_bounded_scale_may_be_moved_and_stretched():
    quantiles, _ = ragged(90)
    before = from_quantiles(41, quantiles, bounds=(0, 30))
    after = from_quantiles(41, {p: 3 * x - 20 for p, x in quantiles.items()}, bounds=(-20, 70))
    assert (after.mean + 20) / 3 == pytest.approx(before.mean)
    assert after.sd / 3 == pytest.approx(before.sd)


@pytest.mark.parametrize("p", [FIVE, [0, 1], [0.25, 0.5, 0.75], [0.5, 0.9, 0.99], np.arange(1, 10) / 10])
def test_any_ordered_values_convert(p):
    rng = np.random.default_rng(3)
    values = rng.lognormal(0, 1.5, (len(p), 200)).cumsum(axis=0) + rng.choice([-3, 0, 10, 1e4], 200)
    table = from_quantiles(rng.choice([13, 200, 10**6], 200), dict(zip(p, values, strict=True)))
    assert np.all(np.isfinite(table.mean + table.sd + table.se) & (table.sd > 0))


@pytest.mark.parametrize("p", [FIVE, [0, 0.5, 1], [0.25, 0.5, 0.75]])
@pytest.mark.parametrize("method", ["ir", "luo_wan"])
def test_the_standard_error_is_the_size_of_the_error(p, method):
    rng = np.random.default_rng(11)
    samples = np.vstack([rng.gamma(4, 2.5, (700, 200)), rng.normal(10, 2, (700, 200))])
    table = from_quantiles(200, quantiles_of(samples, p), method=method)
    error = np.sqrt(np.mean((table.mean - 10) ** 2))
    assert 0.9 < np.sqrt(np.mean(table.se**2)) / error < 1.25
    assert np.mean(np.abs(table.mean - 10) < 1.96 * table.se) > 0.92
    assert np.sqrt(np.mean(table.sd**2 / 200)) < error


def test_sharing_helps_arms_of_one_shape_and_spares_a_clear_exception():
    rng = np.random.default_rng(5)
    samples = np.vstack([rng.uniform(5, 50, (1, 300)), rng.lognormal(3, 0.8, (60, 300))])
    quantiles = quantiles_of(samples, FIVE)
    quantiles[0][5:] = quantiles[1][5:] = nan
    own, shared = (from_quantiles(300, quantiles, share=share) for share in (False, True))
    miss = [np.abs(table.mean / samples.mean(axis=1) - 1).mean() for table in (own, shared)]
    assert miss[1] < 0.8 * miss[0]
    assert shared.weights["lognormal"][0] < 0.05


def test_every_bad_arm_is_named():
    with pytest.raises(DataError) as caught:
        from_quantiles([30, 30, 3], {0.25: [1, 9, 1], 0.5: 2, 0.75: 4})
    assert [problem.arm for problem in caught.value.problems] == ["arm at index 1", "arm at index 2"]


def test_convert_table_records_what_from_quantiles_raises():
    quantiles = {0.25: [3, -3, 9, nan, nan], 0.5: [5, 5, 5, 5, 5], 0.75: [9, 9, 9, nan, nan]}
    table = convert_table(40, quantiles, iqr=[99, nan, 6, 6, nan], method="bc")
    assert table.methods == ("bc", "ir", "", "width", "")
    assert (list(table.impossible), list(table.unusable)) == ([2], [4])
    assert table.impossible == faults(40, quantiles)
    assert np.isnan(table.sd).tolist() == [False, False, True, False, True]

    assert table.sd[1] == from_quantiles(40, {0.25: -3, 0.5: 5, 0.75: 9}).sd
    assert table.how[1] == "interval regression from the median and quartiles"
    assert "interval regression was used" in table.cautions[1][0]
    assert [table.arm(row).weights for row in range(3)] == [{"box-cox": 1}, {"normal": 1}, {}]
    assert (table.mean[3], table.sd[3]) == pytest.approx((5, 3 / ndtri(29.875 / 40.25)))
    assert pickle.loads(pickle.dumps(table)).arm(0).curves() == table.arm(0).curves()


def test_a_mean_with_a_range_needs_no_median():
    arm = from_quantiles(40, {0: 2, 1: 20}, mean=9, method="luo_wan")
    assert (arm.mean, arm.sd) == pytest.approx((9, 9 / ndtri(39.625 / 40.25)))


def test_a_tiny_arm_in_a_table_falls_back_on_its_range():
    table = convert_table(4, dict(zip(FIVE, [1, 2, 3, 4, 5], strict=True)))
    assert (table.mean[0], table.sd[0]) == pytest.approx((3, 2 / ndtri(3.625 / 4.25)))
    assert not table.unusable


def test_an_empty_table_converts_to_nothing():
    assert len(convert_table([], {0.25: [], 0.75: []})) == 0
