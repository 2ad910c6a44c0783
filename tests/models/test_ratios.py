import numpy as np
import pandas as pd
import pytest
from arms import VISITS, crowd, described, table, trial
from scipy import stats

import pseudoipd as ipd
from pseudoipd.models.effects import formulas


def test_the_adjusted_ratio_is_weighted_least_squares_with_no_true_imbalance():
    people = crowd(1, k=1)
    estimates, covariance = np.zeros(2), np.zeros((2, 2))
    for role, arm in people.groupby("role"):
        sign, mean = (1 if role == "treatment" else -1), arm.followup.mean()
        estimates += sign * np.array([np.log(mean), arm.baseline.mean()])
        covariance += np.cov(arm.followup / mean, arm.baseline) / len(arm)
    precision = np.linalg.inv(covariance)
    fit = ipd.two_stage(ipd.Trials.from_frame(described(people)), measure="ROM")
    assert (fit.scale, fit.is_ratio) == ("ROM", True)
    assert fit.estimate == pytest.approx(precision[0] @ estimates / precision[0, 0])
    assert 1 < fit.se**2 * precision[0, 0] < 1.1


def test_the_adjustment_is_ancova_for_a_difference_between_equal_arms():
    n, before, after = np.array([9.0, 9]), np.array([50.0, 54]), np.array([48.0, 45])
    sd_before, sd_after, r = np.array([8.0, 10]), np.array([7.0, 12]), np.array([0.4, 0.7])
    found = formulas.adjusted_for_imbalance(
        *formulas.mean_difference(n, after, sd_after),
        *formulas.mean_difference(n, before, sd_before),
        (r * sd_before * sd_after / n).sum(),
        n.sum(),
    )
    assert found == pytest.approx(formulas.ancova(n, before, sd_before, after, sd_after, r))


def test_the_adjusted_ratio_covers_and_gains_precision():
    rng = np.random.default_rng(1)
    before = rng.normal(size=(1500, 2, 40))
    after = np.exp(0.4 * (0.7 * before + 0.71 * rng.normal(size=before.shape))) * [[1], [0.8]]
    people = pd.DataFrame(
        {
            "study": np.repeat(np.arange(1500), 80).astype(str),
            "treated": np.tile(np.repeat([0, 1], 40), 1500),
            "baseline": np.exp(0.4 * before).ravel(),
            "followup": after.ravel(),
        }
    )
    trials = ipd.Trials.from_people(people)
    adjusted, plain = (
        ipd.two_stage(trials, effect, measure="ROM").studies for effect in ("ancova", "followup")
    )
    assert 0.93 < ((adjusted.ci_low < np.log(0.8)) & (np.log(0.8) < adjusted.ci_high)).mean() < 0.965
    assert adjusted.estimate.std() < 0.8 * plain.estimate.std()


def test_trials_without_a_ratio_are_set_aside_with_the_reason():
    trials = table(
        trial("A", {"mean_followup": 23.0}, **VISITS, r=0.5),
        trial("Negative", {"mean_followup": -2.0}, **VISITS, r=0.5),
        trial("Change", mean_change=3.0, sd_change=5.0),
    )
    analysis = ipd.analyse(trials, measure="ROM")
    assert analysis.primary.estimate == pytest.approx(np.log(0.5))
    codes = {study: note.code for study, note in analysis.primary.set_aside_reasons.items()}
    assert codes == {"Negative": "not_positive", "Change": "lacks_values"}
    assert analysis.unavailable.keys() == {"one_stage", "change"}


def test_a_scale_that_runs_the_other_way_has_its_ratio_inverted():
    arms = {"mean_followup": 23.0, "mean_baseline": 53.0}
    ways = {"A": "lower", "B": "lower", "C": "higher"}
    trials = table(
        *(trial(name, arms, **VISITS, r=0.5, direction=way, scale=way) for name, way in ways.items())
    )
    first, _, flipped = ipd.two_stage(trials, measure="ROM").studies.itertuples()
    assert (flipped.estimate, flipped.se) == pytest.approx((-first.estimate, first.se))


def _geometric(study, n, treated, control):
    fields = ("gmean_followup", "ci_low_followup", "ci_high_followup")
    return trial(study, dict(zip(fields, treated, strict=True)), dict(zip(fields, control, strict=True)), n=n)


GEOMETRIC = table(
    _geometric("Arden", 40, (2.1, 1.5, 2.94), (3.0, 2.1, 4.29)),
    _geometric("Birch", 60, (1.8, 1.4, 2.31), (2.5, 1.9, 3.29)),
)


def test_geometric_means_are_pooled_as_a_ratio_by_default():
    for fit in (ipd.analyse(GEOMETRIC).primary, ipd.two_stage(GEOMETRIC, "followup")):
        se = np.hypot(np.log(2.94 / 1.5), np.log(4.29 / 2.1)) / (2 * stats.t.ppf(0.975, 39))
        assert (fit.scale, fit.is_ratio) == ("GMR", True)
        assert (fit.studies.estimate[0], fit.studies.se[0]) == pytest.approx((np.log(0.7), se))


def test_geometric_beside_arithmetic_means_is_a_question():
    trials = table(_geometric("Arden", 40, (2.1, 1.5, 2.94), (3.0, 2.1, 4.29)), trial("B", **VISITS, r=0.5))
    with pytest.raises(ipd.DataError, match="Arden") as raised:
        ipd.analyse(trials)
    assert raised.value.choices == {"measure": ["GMR", "MD"]}
    assert ipd.analyse(trials, measure="GMR").primary.k == 2
    for measure in ("MD", "ROM"):
        assert ipd.analyse(trials, measure=measure).primary.set_aside_reasons["Arden"].code == "geometric"


def test_a_mean_of_zero_gives_no_ratio():
    trials = table(trial("A", **VISITS), trial("B", {"mean_followup": 0.0}, **VISITS))
    assert ipd.two_stage(trials, "best", measure="ROM").set_aside_reasons["B"].code == "not_positive"


@pytest.mark.parametrize("effect", ["ancova", "followup"])
def test_a_ratio_and_its_se_are_free_of_the_unit_when_it_rests_on_medians(effect):
    def fit(unit):
        visits = {"baseline": (40, 48, 61), "followup": (30, 37, 52)}
        arm = {
            f"{name}_{visit}": unit * value
            for visit, values in visits.items()
            for name, value in zip(("q1", "median", "q3"), values, strict=True)
        }
        trials = table(trial("A", arm, {name: 1.1 * value for name, value in arm.items()}))
        return ipd.two_stage(trials, effect, measure="ROM", quantile_method="luo_wan")

    assert fit(1000).ci == pytest.approx(fit(1).ci, rel=1e-3)


@pytest.mark.parametrize("measure", ["MD", "SMD", "ROM"])
@pytest.mark.parametrize("effect", ["ancova", "followup"])
def test_a_design_effect_of_two_doubles_the_variance(measure, effect):
    arms = {"mean_followup": 40.0}
    trials = table(
        trial("Plain", arms, **VISITS), trial("Clustered", arms, **VISITS, cluster_size=21, icc=0.05)
    )
    own = ipd.two_stage(trials, effect, measure=measure).contributions
    assert own.variance[1] == pytest.approx(2 * own.variance[0])
    assert own.n.tolist() == [[40, 40], [20, 20]]


def test_each_arms_own_design_effect_inflates_its_share_of_an_ancova():
    arms = {"n": 80, "cluster_size": 41}, {"n": 20, "cluster_size": 1}
    plain = ipd.two_stage(table(trial("Plain", {"n": 80}, {"n": 20}, **VISITS))).se ** 2
    clustered = ipd.two_stage(table(trial("Clustered", *arms, **VISITS, icc=0.05))).se ** 2
    assert clustered / plain == pytest.approx((3 / 80 + 1 / 20) / (1 / 80 + 1 / 20))


def test_near_a_ratio_of_one_the_adjusted_ratio_is_ancova_over_the_mean_for_medians_too():
    quartiles = {"q1": 40.0, "median": 48.0, "q3": 61.0}
    arm = {
        f"{name}_{visit}": value for name, value in quartiles.items() for visit in ("baseline", "followup")
    }
    trials = table(trial("A", **arm, n=400))
    ratio, difference = (ipd.two_stage(trials, measure=measure, r=0.7) for measure in ("ROM", "MD"))
    # Its slope also allows for the error of converting, so it gains a little on least squares.
    assert 0.97 < ratio.se * trials.summaries().mean_followup[0, 0, 0] / difference.se < 1
