"""Which route a trial takes when several are open, why one takes none, and what is said of it."""

from functools import partial

import numpy as np
import pytest
from arms import VISITS, effects, routes, table, trial
from pytest import approx

import pseudoipd as ipd
from pseudoipd.errors import DataError
from pseudoipd.models.estimators import evaluate
from pseudoipd.settings import Settings

RESULT = {"mean_followup": 46, "sd_followup": 12}
CHANGE = {"mean_change": -4, "sd_change": 8}
ANCOVA = {"diff_ancova": -3.0, "se_diff_ancova": 1.5}
WHOLE = trial("Whole", {"n": 41}, **VISITS, sd_change=8)
# With a baseline SD of 10, a change SD of 2 allows a follow-up SD from 8 to 12.
TIGHT = VISITS | {"sd_followup": None, "sd_change": 2}


def noted(*trials, effect="best", **options):
    return {note.code: note.facts.get("studies") for note in effects(table(*trials), effect, **options).notes}


@pytest.mark.parametrize(
    ("treated", "both", "expected"),
    [
        # A published ANCOVA comes after what algebra gives, and before what needs an assumed r.
        (ANCOVA, {"mean_followup": 46, "se_followup": 2}, "followup"),
        (ANCOVA, {"mean_baseline": 50, "sd_baseline": 10, "mean_change": -4, "r": None}, "reported_ancova"),
        (ANCOVA, {"mean_baseline": 50, "sd_baseline": 10, "mean_followup": 46, "sd_change": 11}, "change"),
        # The further of the mean and the SD decides, in the further of the arms.
        ({}, {"mean_followup": 46, "se_followup": 2, **CHANGE}, "change"),
        ({"sd_followup": None, "se_followup": 2}, RESULT | CHANGE, "change"),
    ],
)
def test_as_reported_takes_the_values_nearest_to_the_report(treated, both, expected):
    lead = [trial(f"F{k}", {"n": 42 + k}, **RESULT) for k in range(3)]
    assert routes(table(trial("A", treated, **both), *lead), "reported")["A"] == expected


def test_as_reported_prefers_a_published_ancova_to_a_follow_up_sd_that_rests_on_r():
    cells = {"mean_baseline": 50, "sd_baseline": 10, "mean_followup": 46, "sd_followup": None}
    arms = trial("A", ANCOVA | {"sd_change": 11}, {"sd_followup": 12}, **cells)
    assert routes(table(arms), "reported")["A"] == "reported_ancova"


def test_a_borrowed_sd_counts_more_against_a_route_than_a_paired_change_does():
    paired = trial("A", **CHANGE, mean_followup=46, r_paired=0.5)
    assert routes(table(paired, trial("Lender", **RESULT)))["A"] == "change"
    assert routes(table(trial("A", **CHANGE, **RESULT, r_paired=0.5)))["A"] == "followup"


def test_a_route_with_a_borrowed_sd_is_not_called_uncorrected_for_its_design():
    found = noted(trial("A", mean_followup=46, cluster_size=5, icc=0.1), trial("Lender", **RESULT))
    assert found == {"borrowed_sd": ("A",), "design_effect": ("A",)}


def test_a_published_se_is_said_to_allow_for_a_design_only_where_there_is_one():
    found = noted(trial("Cluster", ANCOVA, design="cluster"), trial("Plain", ANCOVA))
    assert found == {"published_se": ("Cluster",)}


def test_a_trial_goes_by_its_change_if_one_arm_rules_out_the_sd_ratio():
    tight = trial("Tight", TIGHT, VISITS | {"sd_change": 8})
    changes = trial("Changes", **CHANGE)
    assert routes(table(tight, WHOLE), sd_ratio=1.1) == {"Tight": "ancova", "Whole": "ancova"}
    assert routes(table(tight, WHOLE), sd_ratio=1.3) == {"Tight": "change", "Whole": "ancova"}
    assert noted(tight, WHOLE, changes, sd_ratio=1.3) == {"by_change": ("Tight",)}


@pytest.mark.parametrize("key", ["best", "one_stage", "change"])
def test_a_batch_has_no_result_just_where_an_arm_rules_out_the_sd_ratio(key):
    trials = table(trial("Tight", TIGHT | {"mean_followup": 40}, VISITS | {"sd_change": 8}), WHOLE)
    found = evaluate(trials.summaries(Settings(), sd_ratio=[1.3, 1, 1.1]), Settings(), key).effect
    alone = [ipd.analyse(trials, sd_ratio=ratio).fit(key).estimate for ratio in (1, 1.1)]
    assert found.estimate.tolist() == approx([np.nan, *alone], nan_ok=True)


def test_r_can_be_swept_beside_an_arm_that_rules_out_the_sd_ratio():
    trials = table(trial("Tight", **TIGHT), trial("Gap", {"mean_baseline": 53}, **VISITS))
    swept = ipd.sweep(trials, r=[0.2, 0.8], sd_ratio=1.3).query("analysis == 'best'")
    assert swept.estimate.tolist() == approx(
        [ipd.two_stage(trials, "best", r=r, sd_ratio=1.3).estimate for r in (0.2, 0.8)]
    )


@pytest.mark.parametrize(
    ("cells", "effect", "measure", "reason"),
    [
        (VISITS | {"mean_baseline": -1}, "baseline", "ROM", "not above zero"),
        (RESULT, "baseline", "ROM", "the mean or the SD at baseline"),
        (CHANGE, "best", "ROM", "the mean or the SD at follow-up"),
        (RESULT, "ancova", "ROM", "a mean or an SD at baseline or follow-up"),
        (VISITS | {"r_paired": 0.5}, "ancova", "MD", "only a paired effect"),
        (RESULT, "ancova", "MD", "a mean or an SD at baseline or follow-up"),
        (RESULT, "ancova", "GMR", "a mean or an SD at baseline or follow-up"),
    ],
)
def test_a_trial_with_no_route_is_given_its_own_reason(cells, effect, measure, reason):
    found = effects(table(trial("A", **cells), WHOLE), effect, measure=measure)
    assert found.names == ("Whole",) and reason in found.set_aside_reasons["A"]


def test_one_arm_with_no_positive_mean_gives_no_ratio_and_neither_do_changes():
    for role in ("treatment", "control"):
        arms = trial("A", **{role: {"mean_followup": -1}}, **RESULT)
        assert effects(table(arms, WHOLE), measure="ROM").set_aside_reasons["A"].code == "not_positive"
    with pytest.raises(DataError, match="changes give no ratio"):
        effects(table(WHOLE), "change", measure="ROM")


def test_the_standardiser_is_one_unless_the_routes_mix_them_and_is_named_where_one_arm_s_was_imputed():
    ready = trial("Ready", {"diff_smd": 0.4, "se_diff_smd": 0.2})
    own = {"measure": "SMD", "standardiser": "own"}
    assert noted(trial("A", **CHANGE), ready, **own).keys() == {"standardiser", "ready_made"}
    assert "mixed_standardisers" in noted(trial("A", **CHANGE), trial("B", **RESULT), **own)
    gap = trial("Gap", {"sd_followup": None}, **RESULT)
    assert noted(gap, measure="SMD")["imputed_standardiser"] == ("Gap",)


def test_a_ratio_s_adjustment_carries_the_error_that_a_median_baseline_shares_with_its_follow_up():
    cells = {"median_baseline": 50, "sd_baseline": 10, "mean_change": -10, "sd_followup": 12, "r": 0.5}
    excess = (np.pi / 2 - 1) * 100
    baseline, followup, shared = 2 * np.array([100 + excess, (144 + excess) / 40**2, (60 + excess) / 40]) / 40
    found = effects(table(trial("A", **cells)), "ancova", measure="ROM")
    assert found.variance.item() == approx((followup - shared**2 / baseline) * 78 / 77)


def test_as_reported_counts_a_trial_with_no_follow_up_sd_as_one_of_changes():
    """Its change SD is only an estimate, but it still tips the trial that reported both."""
    changes = trial("Changes", mean_change=-4, iqr_change=10)
    assert routes(table(trial("Both", **RESULT, **CHANGE), changes), "reported")["Both"] == "change"


def test_an_smd_of_changes_alone_is_offered_its_standardiser():
    sheet = "Study,Group,N,Change M,Change SD\nA,Yoga,20,-5,4\nA,Control,20,-2,4\nB,Yoga,30,-6,5\nB,Control,30,-1,5\n"
    for fit in (
        lambda **said: ipd.analyse(ipd.read(sheet), **said).primary,
        partial(ipd.network, ipd.read_review(sheet)),
    ):
        with pytest.raises(ipd.DataError) as raised:
            fit(measure="SMD")
        assert raised.value.choices == {"standardiser": ["change"]}
        assert fit(measure="SMD", standardiser="change").k == 2
