"""Multi-arm, cluster and cross-over trials, and scales that differ."""

import numpy as np
import pytest
from arms import VISITS, crowd, described, effects, table, trial
from pytest import approx
from scipy import stats

from pseudoipd.completion.fields import SUMMARY_FIELDS
from pseudoipd.errors import DataError
from pseudoipd.models.one_stage.support import one_stage_support
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials, example

PLAIN = trial("Plain", {"mean_followup": 42}, **VISITS, r=0.6)


@pytest.mark.parametrize("seed", range(5))
def test_combining_arms_equals_putting_their_people_together(seed):
    people = crowd(seed, arms=("low", "control 1", "high", "control 2", "middle"))
    people = people[(people.study != "T1") | people.arm.isin(["low", "control 2"])]
    apart = Trials.from_frame(described(people).sample(frac=1, random_state=seed)).summaries()
    together = described(people.assign(arm=people.role)).set_index(["study", "role"])
    for field in SUMMARY_FIELDS:
        expected = together[field].unstack().loc[list(apart.studies), ["control", "treatment"]]
        assert np.squeeze(getattr(apart, field)) == approx(expected.to_numpy(), rel=1e-11)
    assert "T1" not in apart.notes[0] and "T0" in apart.notes[0]


def test_published_differences_share_their_control():
    rows = trial("A", {"n": 20, "diff_ancova": -3, "se_diff_ancova": 8 * np.sqrt(1 / 20 + 1 / 40)})
    rows.append(
        {**rows[0], "arm": "high", "n": 60, "diff_ancova": -5, "se_diff_ancova": 8 * np.sqrt(1 / 60 + 1 / 40)}
    )
    found = effects(table(rows))
    assert (found.estimate.item(), found.variance.item()) == approx((-4.5, 64 * (1 / 80 + 1 / 40)))


def test_an_arm_with_no_result_does_not_cost_the_trial():
    trials = table([*PLAIN, {"study": "Plain", "arm": "lost", "role": "treatment", "n": 30}])
    assert effects(trials).estimate == effects(table(PLAIN)).estimate
    assert "Plain (lost)" in trials.summaries().notes[0]


@pytest.mark.parametrize("effect", ["ancova", "change", "followup"])
@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ({"cluster_size": 10, "icc": 0.05}, {"icc": 0.3}),
        ({"clusters": 4}, {"icc": 0.05}),
        ({"clusters": 4}, {"icc": {"A": 0.05}}),
        ({"control": {"cluster_size": 10, "icc": 0.05}}, {}),
    ],
)
def test_clustering_multiplies_the_variance(effect, cells, options):
    trials = table(trial("A", {"mean_followup": 42}, **VISITS, r=0.6, **cells), PLAIN)
    clustered, plain = effects(trials, effect, **options).variance[0]
    assert clustered / plain == approx(1.45)
    settings = Settings(**options)
    assert "cluster" in one_stage_support(trials.summaries(settings), settings).left_out["A"]


@pytest.mark.parametrize(("design", "words"), [("cluster", "too much weight"), ("crossover", "as parallel")])
def test_a_label_alone_corrects_nothing_and_is_flagged(design, words):
    trials = table(trial("A", {"mean_followup": 42}, **VISITS, r=0.6, design=design), PLAIN)
    found = effects(trials, icc=0.1)
    assert found.variance[0, 0] == found.variance[0, 1]
    support = one_stage_support(trials.summaries(), Settings())
    assert len(support.index) == 2
    assert words in found.notes[0] and words in support.notes[0]
    assert "design" in set(trials.checks().check)


def test_a_published_se_is_not_corrected_twice_and_gives_no_r():
    trials = table(trial("A", {"se_diff_change": 3.0}, **VISITS, clusters=4, icc=0.05))
    assert effects(trials, "change").variance.item() == approx(9)
    assert len(trials.summaries().donor_r) == 0


@pytest.mark.parametrize("given", ["r_paired", "p"])
def test_a_crossover_gives_the_paired_t_test(given):
    treated, control = np.random.default_rng(1).multivariate_normal([9, 10], [[4, 3], [3, 5]], 20).T
    test = stats.ttest_rel(treated, control)
    own = (
        {"r_paired": np.corrcoef(treated, control)[0, 1]}
        if given == "r_paired"
        else {"p_diff_followup": test.pvalue}
    )
    periods = [
        {"mean_followup": values.mean(), "sd_followup": values.std(ddof=1)} for values in (treated, control)
    ]
    rows = trial("A", periods[0] | own, periods[1], n=20, design="crossover", mean_baseline=11, sd_baseline=2)
    trials = table(rows, PLAIN)
    found = effects(trials)
    assert found.routes == ("followup", "ancova")
    assert found.estimate[0, 0] / np.sqrt(found.variance[0, 0]) == approx(test.statistic)
    assert "cross-over" in one_stage_support(trials.summaries(), Settings()).left_out["A"]


def mirrored(**labels):
    cells = {**VISITS, "mean_baseline": 100 - 50, "mean_followup": 100 - 46}
    return trial("Mirror", {"mean_followup": 100 - 42}, **cells, r=0.6, **labels)


def labelled(**labels):
    return [arm | labels for arm in PLAIN]


@pytest.mark.parametrize("measure", ["MD", "SMD"])
def test_a_direction_flips_means_and_not_sds(measure):
    by_column = table(labelled(direction="lower"), mirrored(direction="higher"))
    by_setting = table(labelled(scale="Pain"), mirrored(scale="Comfort"))
    for found, sign in (
        (effects(by_column, measure=measure), -1),
        (effects(by_column, measure=measure, direction="higher"), 1),
        (effects(by_setting, measure=measure, direction={"Pain": "lower", "Comfort": "higher"}), -1),
    ):
        assert found.estimate[0, 0] == approx(found.estimate[0, 1])
        assert found.variance[0, 0] == approx(found.variance[0, 1])
        assert np.sign(found.estimate[0, 0]) == sign
    assert "Mirror" in by_column.summaries().notes[0]
    assert by_column.complete().to_frame().mean_followup.tolist() == [42, 46, 58, 54]


@pytest.mark.parametrize(
    ("direction", "named"), [({"Comfort": "higher"}, "Pain"), ({"Pian": "lower"}, "Pian")]
)
def test_directions_by_scale_must_be_complete(direction, named):
    with pytest.raises(DataError, match=named):
        table(labelled(scale="Pain"), mirrored(scale="Comfort")).complete(direction=direction)


def test_mixed_scales_are_noticed():
    assert (
        "Pain and Comfort"
        in table(labelled(scale="Pain"), mirrored(scale="Comfort")).summaries().mixed_scales
    )
    small = trial("Small", mean_followup=3, sd_followup=0.8)
    assert "tenfold" in table(PLAIN, small).summaries().mixed_scales
    assert table(PLAIN, small).summaries(Settings(exclude="Small")).mixed_scales is None
    assert table(PLAIN, trial("Near zero", mean_followup=3, sd_followup=9)).summaries().mixed_scales is None
    assert example("folate").summaries().mixed_scales is None


@pytest.mark.parametrize("options", [{}, {"r": 0.7, "override": True}])
def test_several_arms_without_means_keep_their_published_differences(options):
    se = np.sqrt(2 * 8**2 / 40)
    arms = trial(
        "A", {"diff_change": -3, "se_diff_change": se}, mean_baseline=50, sd_baseline=10, sd_change=8
    )
    pool = effects(table([*arms, arms[0] | {"arm": "high", "diff_change": -5}]), **options)
    assert (pool.estimate.item(), pool.variance.item()) == approx((-4, 8**2 * (1 / 80 + 1 / 40)))


def test_a_chosen_direction_holds_when_its_own_trials_are_excluded():
    trials = table(
        trial("Pain", {"mean_followup": 40}, **VISITS, direction="lower"),
        trial("Ease", {"mean_followup": 51}, **VISITS, direction="higher"),
    )
    assert effects(trials, "followup", direction="lower", exclude="Pain").estimate.item() == -5
    assert effects(trials, "followup", exclude="Pain").estimate.item() == 5


def test_a_published_se_beside_the_arms_means_counts_as_a_correction():
    trials = table(trial("A", {"mean_followup": 40, "se_diff_followup": 1}, **VISITS, design="crossover"))
    assert effects(trials).variance.item() == 1 and trials.checks().empty
