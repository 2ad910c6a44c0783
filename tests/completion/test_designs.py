"""Multi-arm, cluster and cross-over trials, and scales that differ."""

import numpy as np
import pytest
from arms import VISITS, cell, crowd, described, effects, table, trial
from pytest import approx
from scipy import stats

import pseudoipd as ipd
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
    assert "cluster" in one_stage_support(trials.summaries(settings), settings).set_aside_reasons["A"]


def clustered(study="A", **cells):
    return trial(study, {"mean_followup": 42}, **VISITS, r=0.6, **cells)


@pytest.mark.parametrize(
    ("lenders", "options", "icc"),
    [
        ((), {}, 0.05),
        ((0.01, 0.02, 0.09), {}, 0.02),
        ((0.01,), {"icc": 0.1}, 0.1),
        ((0.01,), {"icc": 0.0}, 0),
    ],
)
def test_a_missing_icc_is_given_borrowed_or_assumed_and_marked(lenders, options, icc):
    others = [clustered(f"L{i}", cluster_size=5, icc=own) for i, own in enumerate(lenders)]
    trials = table(clustered(clusters=4), PLAIN, *others).complete(**options)
    found = effects(trials, **options)
    assert found.variance[0, 0] / found.variance[0, 1] == approx(1 + 9 * icc)
    assert trials.summaries().imputed_in(found) == ({"A": ("icc",)} if icc else {})
    assert cell(trials, "A", "icc") == ((icc, "imputed") if icc else None)
    assert [note.facts["studies"] for note in trials.summaries().notes] == [("A",)] * bool(icc)


def test_an_excluded_trial_lends_no_icc():
    trials = table(clustered(clusters=4), clustered("B", clusters=4, icc=0.2))
    assert trials.summaries(Settings(exclude="B")).design_effect[0] == approx(1.45)


def test_counts_take_the_assumed_icc_too():
    trials = table(trial("A", {"events": 10}, events=20, cluster_size=11))
    fit = ipd.binary(trials, "two_stage")
    assert fit.se**2 == approx(1.5 * (1 / 10 + 1 / 30 + 1 / 20 + 1 / 20))
    assert trials.summaries().imputed_in(fit.contributions) == {"A": ("icc",)}


def test_an_unknown_cluster_size_is_asked_for():
    trials = table(clustered(design="cluster"), PLAIN)
    with pytest.raises(DataError) as asked:
        ipd.analyse(trials)
    assert (asked.value.note.facts["studies"], asked.value.choices) == (("A",), {"cluster_size": [1]})
    for answer, factor in (({"cluster_size": {"A": 21}}, 2), ({"cluster_size": 1}, 1), ({"icc": 0}, 1)):
        variances = effects(trials, **answer).variance[0]
        assert variances[0] / variances[1] == approx(factor)
    assert effects(trials, exclude="A").names == ("Plain",)
    published = table(trial("A", {"diff_ancova": -4, "se_diff_ancova": 3}, design="cluster"))
    assert effects(published).variance.item() == 9


def test_a_three_period_crossover_counts_its_people_once():
    periods = trial("Arden", {"mean_followup": 7}, mean_followup=6.5, n=20, sd_followup=2.4, r_paired=0.7)
    trials = table([*periods, periods[0] | {"arm": "high", "mean_followup": 7.4}])
    found, contrast = effects(trials), np.array([0.5, 0.5, -1])
    assert found.estimate.item() == approx(0.7)
    assert found.variance.item() == approx(contrast @ (0.7 + 0.3 * np.eye(3)) @ contrast * 2.4**2 / 20)
    assert np.sqrt(found.variance.item()) == approx(0.36)
    assert trials.summaries().participants.tolist() == [20]
    assert trials.summaries().sd_followup[0, 0] == approx(2.4)


def test_only_a_paired_crossover_has_one_group_of_people():
    counts = trial("A", events=10, r_paired=0.5)
    paired = table([*counts, counts[0] | {"arm": "high", "events": 20}]).summaries()
    assert (paired.n.tolist(), paired.events.tolist()) == ([[40, 40]], [[10, 15]])
    assert table(clustered(design="crossover")).summaries().participants.tolist() == [80]


@pytest.mark.parametrize("design", ["crossover", "cluster"])
def test_an_smd_beside_the_arms_own_numbers_is_no_published_se(design):
    plain = clustered(design=design)
    plain.append({**plain[0], "arm": "high dose", "n": 20, "mean_followup": 39})
    summed = [
        arm | ({"diff_smd": -0.4, "se_diff_smd": 0.2} if arm["role"] != "control" else {}) for arm in plain
    ]
    trials = table(summed, PLAIN)
    assert trials.summaries(Settings(cluster_size=1)).participants.tolist() == [100, 80]
    if design == "cluster":
        with pytest.raises(DataError, match="neither their number nor their size"):
            trials.summaries()
    assert "design" in set(trials.checks()["check"])


def test_a_crossover_label_alone_corrects_nothing_and_is_flagged():
    trials, words = table(clustered(design="crossover"), PLAIN), "as parallel"
    found = effects(trials, icc=0.1)
    assert found.variance[0, 0] == found.variance[0, 1]
    support = one_stage_support(trials.summaries(), Settings())
    assert len(support.index) == 2
    assert words in found.notes[0] and words in support.notes[0]
    assert "design" in set(trials.checks().check)


def test_a_published_se_is_not_corrected_twice_and_gives_no_r():
    trials = table(trial("A", {"se_diff_change": 3.0}, **VISITS, clusters=4, icc=0.05))
    assert effects(trials, "change").variance.item() == approx(9)
    assert len(trials.summaries().donors.r) == 0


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
    assert "cross-over" in one_stage_support(trials.summaries(), Settings()).set_aside_reasons["A"]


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
    assert effects(trials, "followup", exclude="Pain").estimate.item() == -5


@pytest.mark.parametrize("by_setting", [False, True])
def test_excluding_trials_never_flips_the_sign(by_setting):
    ways = {"A": "higher", "B": "higher", "C": "higher", "D": "lower", "E": "lower"}
    trials = table(
        *(
            trial(
                name,
                {"mean_followup": 51 if way == "higher" else 41},
                **VISITS,
                direction=None if by_setting else way,
            )
            for name, way in ways.items()
        )
    )
    options = {"direction": ways} if by_setting else {}
    for excluded in ("", "A", "AB", "ABC", "DE"):
        assert effects(trials, "followup", exclude=tuple(excluded), **options).estimate[0] == approx(5)


def test_outcomes_count_as_scales():
    trials = table(labelled(outcome="Pain"), mirrored(outcome="Comfort"))
    assert trials.summaries().mixed_scales.code == "mixed_scales"
    assert trials.summaries(Settings(direction={"Pain": "lower", "Comfort": "higher"})).flipped.tolist() == [
        False,
        True,
    ]


def test_a_published_se_beside_the_arms_means_counts_as_a_correction():
    trials = table(trial("A", {"mean_followup": 40, "se_diff_followup": 1}, **VISITS, design="crossover"))
    assert effects(trials).variance.item() == 1 and trials.checks().empty
