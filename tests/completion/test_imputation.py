"""Imputed correlations and SDs."""

import numpy as np
import pytest
from arms import VISITS, cell, effects, routes, table, trial
from pytest import approx

from pseudoipd.errors import DataError
from pseudoipd.models.one_stage.support import one_stage_support
from pseudoipd.settings import Settings
from pseudoipd.trials import example

SDS = ["sd_baseline", "sd_followup", "r", "sd_change"]
GAP = trial("Gap", **VISITS)


def donor(study, treated_r, control_r, n=40):
    shift = {"mean_followup": 46 + treated_r}
    return trial(
        study, {"r": treated_r, **shift}, {"r": control_r, "sd_baseline": 10 + control_r}, **VISITS, n=n
    )


def fisher(rs, ns):
    return np.tanh(np.average(np.arctanh(rs), weights=np.array(ns) - 3))


def test_a_small_change_sd_sets_r_whatever_r_is_given():
    full = example("calcium_weight").complete(r=0.5)
    assert cell(full, "Reid", "sd_followup") == (10, "imputed")
    assert cell(full, "Reid", "r") == (approx(1 - 1.8**2 / 200), "imputed")
    assert cell(full, "Winters", "r") == (0.5, "imputed")
    assert cell(full, "Chee", "r")[1] == "derived"
    assert cell(example("calcium_weight").complete(sd_ratio=1.1), "Reid", "sd_followup")[0] == approx(11)


def test_a_large_change_sd_takes_the_given_r_and_the_positive_root():
    full = table(trial("A", mean_baseline=9, sd_baseline=3, mean_change=-2, sd_change=7)).complete(r=0.4)
    assert cell(full, "A", "r") == (0.4, "imputed")
    assert cell(full, "A", "sd_followup") == (approx(np.roots([1, -2.4, 9 - 49]).max()), "imputed")


@pytest.mark.parametrize("options", [{}, {"r": 0.2}, {"sd_ratio": 0.95}, {"r": 0.7, "override": True}])
def test_completed_values_agree_with_each_other_and_keep_what_was_reported(options):
    raw = example("calcium_weight")
    full, reported = raw.complete(**options).to_frame(), raw.to_frame()
    baseline, followup, r, change = full[SDS].to_numpy().T
    assert change**2 == approx(baseline**2 + followup**2 - 2 * r * baseline * followup)
    kept = reported[SDS[:2] if options.get("override") else SDS]
    assert (kept.isna() | (kept == full[kept.columns])).all(axis=None)


def test_override_holds_both_sds_and_recomputes_the_change():
    raw = example("calcium_weight")
    full = raw.complete(r={"treatment": 0.6, "control": 0.8}, override=True).to_frame()
    assert full.r.tolist() == [0.6, 0.8] * 9
    assert full[SDS[:2]].equals(raw.complete().to_frame()[SDS[:2]])
    assert full.sd_change[6] == approx(10 * np.sqrt(0.8))


def test_override_for_one_trial_leaves_the_others():
    full = example("sleep_apnea").complete(r_by_study={"Egea": 0.8}, override=True)
    assert [cell(full, study, "r") for study in ("Egea", "Mills")] == [(0.8, "imputed"), (0.4969, "reported")]


def test_override_ignores_a_published_se_of_the_change():
    trials = table(trial("A", {"se_diff_change": 2.0}, **VISITS))
    assert effects(trials, "change", r=0.5, override=True).variance.item() == approx(2 * 124 / 40)


def test_completion_starts_again_from_what_was_reported():
    raw = example("calcium_weight")
    assert raw.complete(r=0.1, override=True).complete().to_frame().equals(raw.complete().to_frame())


def test_with_no_donor_r_is_a_half_and_what_follows_is_imputed():
    full = table(GAP).complete()
    assert cell(full, "Gap", "r") == (0.5, "imputed")
    assert cell(full, "Gap", "sd_change") == (approx(np.sqrt(124)), "imputed")
    assert "the default" in full.summaries().r_source


def test_donors_lend_by_role_once_there_are_three():
    donors = [donor("A", 0.31, 0.62, 20), donor("B", 0.43, 0.74, 50), donor("C", 0.52, 0.81, 200)]
    three = table(*donors, GAP)
    assert cell(three.complete(), "Gap", "r")[0] == approx(fisher([0.31, 0.43, 0.52], [20, 50, 200]))
    assert cell(three.complete(), "Gap", "r", "control")[0] == approx(
        fisher([0.62, 0.74, 0.81], [20, 50, 200])
    )
    assert "treatment arms of 3 trials" in three.summaries().r_source
    of_two = approx(fisher([0.31, 0.62, 0.43, 0.74], [20, 20, 50, 50]))
    for full in (
        table(*donors[:2], GAP).complete(),
        three.complete(exclude="C"),
        three.complete(donors=["A", "B"]),
    ):
        assert cell(full, "Gap", "r")[0] == of_two


def test_a_trials_own_r_beats_the_general_one():
    full = table(GAP, trial("Other", **VISITS)).complete(r=0.3, r_by_study={"Gap": {"control": 0.9}})
    assert full.to_frame().r.tolist() == [0.3, 0.9, 0.3, 0.3]


@pytest.mark.parametrize(
    "doubtful",
    [
        {**VISITS, "r": -0.3},
        {**VISITS, "sd_change": 1.0},
        {**VISITS, "sd_change": 5.0, "r": 0.2},
        {"mean_baseline": 50, "sd_baseline": 10, "mean_change": -2, "sd_change": 2},
        {
            **VISITS,
            "sd_followup": None,
            "q1_followup": 39,
            "median_followup": 46,
            "q3_followup": 53,
            "sd_change": 5,
        },
    ],
)
def test_a_doubtful_r_is_not_lent(doubtful):
    full = table(donor("A", 0.61, 0.61), trial("Doubtful", **doubtful), GAP).complete()
    assert cell(full, "Gap", "r")[0] == approx(0.61)


@pytest.mark.parametrize(
    ("own", "variance"),
    [
        ({"treatment": {"sd_change": 1.0}, "control": {"sd_change": 6.0}, **VISITS}, 37 / 40),
        ({"mean_baseline": 50, "sd_baseline": 10, "mean_change": -2, "sd_change": 2, "r": 0.5}, 8 / 40),
        ({"treatment": {"se_diff_change": 0.2}, **VISITS}, 0.04),
        ({"treatment": {"se_diff_change": 1.0}, "r": 0.3, **VISITS}, 1.0),
    ],
)
def test_a_change_that_cannot_be_reproduced_is_analysed_as_reported(own, variance):
    trials = table(trial("Odd", **own), donor("A", 0.61, 0.61))
    for effect in ("best", "ancova"):
        found = effects(trials, effect)
        assert found.routes == ("change", "ancova")
        assert found.variance[0, 0] == approx(variance)
        assert "reported change" in found.notes[0]
    assert list(one_stage_support(trials.summaries(), Settings()).set_aside_reasons) == ["Odd"]
    assert "impossible_r" in set(trials.checks().check)


def test_an_impossible_r_is_missing_and_not_clipped():
    full = table(trial("Odd", **VISITS, sd_change=1.0)).complete()
    assert [cell(full, "Odd", field) for field in ("r", "sd_change")] == [(0.5, "imputed"), (1, "reported")]


def test_an_impossible_sd_ratio_is_marked():
    trials = example("calcium_weight")
    batch = trials.summaries(sd_ratio=[1.0, 1.2])
    assert batch.possible[0].all()
    assert batch.possible[1, batch.studies.index("Reid")].tolist() == [True, False]
    assert routes(trials, sd_ratio=1.2)["Reid"] == "change"


@pytest.mark.parametrize("override", [False, True])
def test_a_batch_equals_its_members(override):
    trials = example("calcium_weight")
    rs, ratios = np.array([0.1, 0.5, 0.9]), [0.9, 1.0, 1.1]
    batch = trials.summaries(Settings(override=override), r=rs[:, None, None], sd_ratio=ratios)
    for member, (r, ratio) in enumerate(zip(rs, ratios, strict=True)):
        frame = trials.complete(r=r, sd_ratio=ratio, override=override).to_frame()
        for field in SDS:
            assert getattr(batch, field)[member, :, ::-1].ravel() == approx(frame[field].to_numpy())


def test_nan_in_a_batch_leaves_r_to_the_settings():
    batch = table(GAP).summaries(Settings(r=0.3), r=[[[np.nan, 0.8]]])
    assert batch.r.tolist() == [[[0.3, 0.8]]]


def test_an_sd_comes_from_the_other_arm_then_other_trials_and_last_from_baseline():
    lacking = {**VISITS, "sd_followup": None}
    others = [
        trial("B", mean_followup=40, sd_followup=6, n=11),
        trial("C", mean_followup=41, sd_followup=9, n=31),
    ]
    one_arm = table(trial("A", lacking, **VISITS), *others).complete()
    assert cell(one_arm, "A", "sd_followup") == (12, "imputed")
    both_arms = table(trial("A", **lacking), *others).complete()
    assert cell(both_arms, "A", "sd_followup") == (approx(np.sqrt((10 * 36 + 30 * 81) / 40)), "imputed")
    assert cell(table(trial("A", **lacking)).complete(), "A", "sd_followup") == (10, "imputed")


def test_an_sd_is_borrowed_only_on_its_own_scale():
    trials = table(
        trial("A", mean_followup=20, scale="BDI-II"),
        trial("B", mean_followup=22, sd_followup=9, scale="bdi ii"),
        trial("C", mean_followup=11, sd_followup=4, scale="HAM-D"),
        trial("D", mean_followup=15, scale="MADRS"),
    )
    assert cell(trials.complete(), "A", "sd_followup") == (9, "imputed")
    assert list(effects(trials).set_aside_reasons) == ["D"]


def test_unnamed_scales_do_not_lend_to_a_standardised_pool():
    trials = table(
        trial("A", mean_followup=20), trial("B", mean_followup=22, sd_followup=9), trial("C", **VISITS)
    )
    assert "A" in effects(trials).names
    assert "A" in effects(trials, measure="SMD").set_aside_reasons


def test_a_setting_that_names_no_trial_is_an_error():
    with pytest.raises(DataError, match="exclude = Egae"):
        example("sleep_apnea").complete(exclude="Egae")


def test_no_r_is_said_to_follow_from_an_impossible_sd_ratio():
    trials = table(
        trial("A", {"sd_change": 9}, mean_baseline=80, sd_baseline=15, mean_change=-1, sd_change=2)
    )
    assert "In 1 arm, r follows" in trials.complete(sd_ratio=1.3).summaries().r_source
