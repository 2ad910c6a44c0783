import numpy as np
import pytest
from scipy import special, stats

import pseudoipd as ipd
from pseudoipd.simulation import BinaryScenario, ContinuousScenario, thesis_grid


@pytest.mark.parametrize(("intercepts", "rho", "kurtosis"), [("normal", 0.5, 0), ("uniform", 0, -1.2)])
def test_binary_trials_have_the_stated_random_effects(intercepts, rho, kurtosis):
    scenario = BinaryScenario(sizes=[10**8] * 10, sigma2=0.5, tau2=2, rho=rho, intercepts=intercepts)
    events, n = scenario.draw(np.random.default_rng(1), 4000)
    control, treated = special.logit(events / n).reshape(-1, 2).T
    level, effect = (control + treated) / 2, treated - control
    assert (level.mean(), effect.mean(), np.corrcoef(level, effect)[0, 1]) == pytest.approx(
        (-0.85, 0.18, rho), abs=0.025
    )
    assert (level.var(), effect.var()) == pytest.approx((0.5, 2), rel=0.03)
    assert stats.kurtosis(level) == pytest.approx(kurtosis, abs=0.1)


def test_patients_are_allocated_by_a_coin_and_no_arm_is_empty():
    _, n = BinaryScenario(sizes=[3, 100]).draw(np.random.default_rng(1), 4000)
    assert (n.sum(axis=-1) == [3, 100]).all() and n.min() == 1
    assert n[:, 1, 1].var() == pytest.approx(25, rel=0.1)
    assert (
        BinaryScenario(sizes=[(3, 9), (5, 4)]).draw(np.random.default_rng(1), 2)[1] == [[3, 9], [5, 4]]
    ).all()


def test_continuous_summaries_are_distributed_as_those_of_simulated_patients():
    scenario = ContinuousScenario(
        sizes=[(5, 6)] * 2, effect=1, tau2=0.3, r=0.6, mean_baseline=10, sd_baseline=2, sd_followup=3,
        variance_ratio=2, imbalance=1, interaction=0.4, interaction_tau2=0.1,
    )  # fmt: skip
    rng, count = np.random.default_rng(2), 20000
    drawn = scenario.draw(rng, count)
    for arm, size in enumerate((5, 6)):
        baseline = rng.normal(9.5 + arm, 2, (count, size))
        gain = rng.normal(1, 0.3**0.5, (count, 1)) + rng.normal(0.4, 0.1**0.5, (count, 1)) * (baseline - 10)
        followup = (
            10 + 0.9 * (baseline - 10) + arm * gain + rng.normal(0, 2.4 * 2 ** (arm / 2), (count, size))
        )
        people = {
            "mean_baseline": baseline.mean(1),
            "mean_followup": followup.mean(1),
            "sd_baseline": baseline.std(1, ddof=1),
            "sd_followup": followup.std(1, ddof=1),
            "r": stats.pearsonr(baseline, followup, axis=1).statistic,
        }
        direct = {name: getattr(drawn, name)[:, 0, arm] for name in people}
        for name in people:
            assert stats.ks_2samp(people[name], direct[name]).pvalue > 0.001, name
        np.testing.assert_allclose(
            np.corrcoef([*direct.values()]), np.corrcoef([*people.values()]), atol=0.035
        )


def test_the_imputed_r_replaces_only_the_missing_ones():
    drawn = ContinuousScenario(sizes=[40] * 5, imputed_r=0.1, missing_r=0.4).draw(
        np.random.default_rng(1), 50
    )
    assert ((drawn.r == 0.1).sum(axis=1) == 2).all()


def test_the_grid_is_the_thesis_s():
    grid = thesis_grid()
    assert len({scenario.title for scenario in grid}) == len(grid) == 6 * 9 * 3 + 4 * 9
    designs = {(len(scenario.sizes), round(sum(scenario.sizes), -2)) for scenario in grid}
    assert designs == {(5, 500), (15, 500), (15, 3000), (50, 9000)}


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (BinaryScenario, {"sizes": [50]}, "two or more trials"),
        (BinaryScenario, {"sizes": [50, 1]}, "in each arm"),
        (BinaryScenario, {"sizes": [50, 50], "tau2": -1}, "tau2"),
        (BinaryScenario, {"sizes": [50, 50], "tua2": 1}, "tua2"),
        (BinaryScenario, {"sizes": [50, 50], "intercepts": "uniform", "rho": 0.5}, "rho must be 0"),
        (ContinuousScenario, {"sizes": [50, 50], "r": [0.1, 0.2, 0.3]}, "3 values for 2 trials"),
        (ContinuousScenario, {"sizes": [50, 50], "missing_r": 0.5}, "needs imputed_r"),
    ],
)
def test_a_bad_scenario_is_explained(kind, options, message):
    with pytest.raises(ipd.DataError, match=message):
        kind(**options)
