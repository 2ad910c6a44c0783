"""Per-trial effects, against R and against least squares on people."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arms import VISITS, crowd, described, effects, routes, table, trial
from pytest import approx
from scipy.special import gamma

import pseudoipd as ipd
from pseudoipd.errors import DataError
from pseudoipd.models.effects.trial import trial_effects
from pseudoipd.models.one_stage.support import one_stage_support
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials, example

REFERENCE = Path(__file__).parent / "reference"
PER_STUDY = pd.read_csv(REFERENCE / "per_study.csv")
PUBLISHED = {"diff_ancova": -3.0, "se_diff_ancova": 1.5}
MIXED = table(
    trial("Published", PUBLISHED, **VISITS),
    trial("Both visits", {"mean_followup": 43}, **VISITS),
    trial("Baseline and change", mean_baseline=48, sd_baseline=9, mean_change=-3, sd_change=7),
    trial("Change", {"mean_change": -5}, mean_change=-3, sd_change=8),
    trial("Follow-up", mean_followup=44, sd_followup=11),
    trial("No baseline SD", mean_baseline=51, mean_followup=47, sd_followup=10),
    trial("No visit SD", mean_baseline=52, mean_followup=47, sd_change=9),
    trial("No SD", mean_baseline=49, mean_followup=45),
    trial("Contrast", {"diff_change": -2, "ci_low_diff_change": -5.92, "ci_high_diff_change": 1.92}, n=None)[
        :1
    ],
)


@pytest.mark.parametrize(
    "row", list(PER_STUDY.itertuples()), ids=lambda row: f"{row.dataset}-{row.effect}-{row.study}"
)
def test_per_study_reference(row):
    found = effects(example(row.dataset), row.effect)
    k = found.names.index(row.study)
    assert (found.estimate[0, k], np.sqrt(found.variance[0, k])) == approx((row.estimate, row.se), rel=1e-9)


@pytest.mark.parametrize(("dataset", "rows"), list(pd.read_csv(REFERENCE / "smd.csv").groupby("dataset")))
def test_smd_equals_escalc(dataset, rows):
    found = effects(example(dataset), "followup", measure="SMD")
    assert found.estimate[0] == approx(rows.estimate.to_numpy(), rel=1e-9)
    assert found.variance[0] == approx(rows.variance.to_numpy(), rel=1e-9)


@pytest.mark.parametrize("effect", ["ancova", "interaction"])
def test_a_three_arm_trial_equals_least_squares_on_its_people(effect):
    people = crowd(4, k=1, arms=("low", "high", "control"))
    treated = (people.role == "treatment").to_numpy(float)
    columns = [np.ones(len(people)), people.baseline, treated, treated * people.baseline]
    design = np.transpose(columns[: 3 if effect == "ancova" else 4])
    coefficients, squares, rank, _ = np.linalg.lstsq(design, people.followup)
    variance = squares.item() / (len(people) - rank) * np.linalg.inv(design.T @ design)[-1, -1]
    found = effects(Trials.from_frame(described(people)), effect)
    assert (found.estimate.item(), found.variance.item()) == approx((coefficients[-1], variance), rel=1e-9)


def test_every_trial_takes_its_best_route():
    assert routes(MIXED) == {
        "Published": "reported_ancova",
        "Both visits": "ancova",
        "Baseline and change": "ancova",
        "Change": "change",
        "Follow-up": "followup",
        "No baseline SD": "followup",
        "No visit SD": "change",
        "No SD": "ancova",
        "Contrast": "change",
    }
    found = effects(MIXED)
    assert found.notes == ("An SD was borrowed: No SD.",)
    assert found.variance[0, [0, -1]] == approx([2.25, 4], rel=1e-4)


def test_the_user_can_set_a_route():
    assert routes(MIXED, routes={"Published": "followup"})["Published"] == "followup"
    with pytest.raises(DataError, match="Change: reports too little"):
        effects(MIXED, routes={"Change": "ancova"})


def test_a_preferred_route_goes_first():
    found = trial_effects(MIXED.summaries(), "best", Settings(), prefer="change")
    assert found.routes[:5] == ("change",) * 4 + ("followup",)


@pytest.mark.parametrize("effect", ["ancova", "change", "followup", "baseline"])
def test_every_trial_is_used_or_accounted_for(effect):
    found = effects(MIXED, effect, exclude="No SD")
    assert sorted([*found.names, *found.set_aside_reasons]) == sorted(MIXED.studies)
    assert np.isfinite(found.estimate).all() and (found.variance > 0).all()


def test_one_stage_support():
    support = one_stage_support(MIXED.summaries(), Settings())
    assert list(support.set_aside_reasons) == ["Change", "Follow-up", "Contrast"]
    assert list(support.better_elsewhere) == ["No baseline SD", "No visit SD"]
    assert (
        support.has_baseline and not one_stage_support(example("iron").summaries(), Settings()).has_baseline
    )
    with pytest.raises(DataError, match="baseline"):
        one_stage_support(example("iron").summaries(), Settings(interaction=True))


def test_a_trial_with_no_n_enters_only_by_its_published_difference():
    trials = table(trial("A", **VISITS), trial("Unsized", PUBLISHED, **VISITS, n=None))
    assert routes(trials)["Unsized"] == "reported_ancova"
    assert one_stage_support(trials.summaries(), Settings()).set_aside_reasons == {
        "Unsized": "gives no sample size"
    }


def test_a_change_with_only_a_followup_sd_is_usable():
    assert routes(table(trial("A", mean_change=-2, sd_followup=8))) == {"A": "change"}


def test_the_interaction_is_not_manufactured():
    calcium = example("calcium_weight")
    assert effects(calcium, "interaction").names == ("Chee",)
    assert one_stage_support(calcium.summaries(), Settings(interaction=True)).index.tolist() == [0]
    what_if = effects(calcium, "interaction", r=0.9)
    assert len(what_if.names) == 9 and "what-if" in what_if.notes[0]
    with pytest.raises(DataError, match="made of them"):
        effects(calcium, "interaction", exclude="Chee")


@pytest.mark.parametrize(("standardiser", "sd"), [("followup", 12), ("baseline", 10), ("change", 124**0.5)])
def test_one_kind_of_standardiser_serves_every_route(standardiser, sd):
    found = effects(table(trial("A", PUBLISHED, **VISITS, r=0.5)), measure="SMD", standardiser=standardiser)
    g = -3 / sd * gamma(39) / (np.sqrt(39) * gamma(38.5))
    assert (found.estimate.item(), found.variance.item()) == approx((g, (1.5 / sd) ** 2 + g**2 / 160))


def test_trials_without_the_standardiser_are_named():
    found = effects(MIXED, measure="SMD")
    assert "follow-up SD" in found.set_aside_reasons["Change"]
    assert "pooled follow-up SD" in found.notes[0]
    assert "imputed: Baseline and change" in found.notes[1]


def test_a_ready_made_smd_joins_only_a_standardised_pool():
    trials = table(trial("A", **VISITS), trial("B", {"diff_smd": -0.4, "var_diff_smd": 0.04}))
    assert routes(trials, measure="SMD") == {"A": "ancova", "B": "reported_smd"}
    assert effects(trials, measure="MD").set_aside_reasons["B"].remedies[0].value == "SMD"
    assert "standardised" in trials.summaries().mixed_scales


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_effects_follow_a_change_of_unit(unit):
    frame = example("calcium_weight").to_frame()
    scaled = Trials.from_frame(frame.assign(**frame.filter(regex="^(mean|sd|se)_") * unit))
    plain, found = effects(example("calcium_weight")), effects(scaled)
    assert found.estimate / unit == approx(plain.estimate) and found.variance / unit**2 == approx(
        plain.variance
    )
    assert scaled.checks().empty


def test_a_reported_ancova_that_goes_unused_is_named():
    trials = table(trial("A", {"diff_ancova": -4.5, "se_diff_ancova": 1}, **VISITS), trial("B", **VISITS))
    for found in (effects(trials, "ancova"), one_stage_support(trials.summaries(), Settings())):
        assert [note[-12:] for note in found.notes] == ["not used: A."]
    assert not effects(trials, "best").notes


def test_a_paired_smd_counts_each_person_once():
    trials = table(trial("A", {"mean_followup": 40.0}, mean_followup=46.0, sd_followup=12.0, r_paired=0.6))
    found = effects(trials, measure="SMD")
    assert found.variance[0, 0] == pytest.approx(2 * (1 - 0.6) / 40 + found.estimate[0, 0] ** 2 / (2 * 40))


def test_a_change_sd_that_no_r_can_give_sends_the_trial_by_its_change():
    odd = trial("Odd", **VISITS, mean_change=-4.0, sd_change=1.0)
    reported = trial("Adjusted", {"diff_ancova": -1.0, "se_diff_ancova": 2.0})
    trials = table(trial("A", **VISITS), odd, reported, trial("Change", mean_change=1.0, sd_change=5.0))
    assert routes(trials, "ancova") == {"A": "ancova", "Odd": "change", "Adjusted": "reported_ancova"}
    assert routes(trials)["Odd"] == "change"


def test_the_interaction_is_a_slope_whatever_the_measure():
    trials = table(trial("A", {"r": 0.3}, {"r": 0.6}, **VISITS))
    fit = ipd.two_stage(trials, "interaction", measure="SMD")
    assert (fit.scale, fit.estimate) == ("MD", pytest.approx(-0.3 * 12 / 10))


def test_only_trials_of_a_design_are_said_to_be_analysed_without_it():
    trials = table(
        trial("Plain", **VISITS),
        trial("Paired", **VISITS, r_paired=0.5),
        trial("Unpaired", **VISITS, design="crossover"),
        trial("Clustered", **VISITS, cluster_size=21, icc=0.05),
    )
    fit = ipd.two_stage(trials, "best")
    assert fit.contributions.routes == ("ancova", "followup", "ancova", "ancova")
    codes = ("paired", "crossover_as_parallel", "design_effect", "cluster_uncorrected")
    assert list(map(fit.noted, codes)) == [("Paired",), ("Unpaired",), ("Clustered",), ()]
