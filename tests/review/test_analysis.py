import dataclasses

import numpy as np
import pytest
from reviews import people, review, summarised

import pseudoipd as ipd


@pytest.fixture(scope="module")
def mixed():
    """T0 has no baseline."""
    table = summarised(people(1))
    table.loc[table.study == "T0", ["mean_baseline", "sd_baseline", "r"]] = np.nan
    return ipd.read(table)


def test_the_headline_is_one_stage_when_every_trial_allows():
    trials = review(1)
    analysis = ipd.analyse(trials, variance="arm", interaction=True)
    assert analysis.primary_key == "one_stage"
    assert analysis.primary.ci == ipd.one_stage(trials, variance="arm").ci
    assert analysis.interaction.ci == ipd.one_stage(trials, variance="arm", interaction=True).ci


@pytest.mark.parametrize("effect", ["best", "ancova", "change"])
def test_the_headline_never_leaves_out_a_usable_trial(mixed, effect):
    analysis = ipd.analyse(mixed, effect=effect)
    routes = analysis.primary.studies.set_index("study").route
    assert routes.to_dict() == {"T0": "followup"} | {
        f"T{n}": effect.replace("best", "ancova") for n in range(1, 6)
    }
    assert "T0" in analysis.primary_reason
    assert "T0" in analysis.estimators["one_stage"].set_aside_reasons


@pytest.mark.parametrize(
    ("trials", "options", "reason"),
    [
        (review(1, k=1), {}, "only one trial"),
        (review(1), {"measure": "SMD"}, "standardised"),
        (review(1), {"routes": {"T2": "change"}}, "route was set for T2"),
        (review(1, k=2), {"study": "random"}, "not identified"),
    ],
)
def test_the_headline_says_why_it_is_two_stage(trials, options, reason):
    analysis = ipd.analyse(trials, **options)
    assert analysis.primary_key == "best"
    assert reason in analysis.primary_reason


def test_the_headline_carries_the_error_of_converting_medians():
    quartiles = {"q1_followup": 44, "median_followup": 47, "q3_followup": 53}
    trials = review(1).edit("T1", "control", mean_followup=None, sd_followup=None, **quartiles)
    analysis = ipd.analyse(trials)
    assert "medians as exact, in T1" in analysis.primary_reason
    assert analysis.primary.ci == ipd.two_stage(trials).ci


def test_different_scales_need_a_measure():
    trials = ipd.read(summarised(people(1, k=2)).assign(scale=["BDI", "BDI", "PHQ-9", "PHQ-9"]))
    with pytest.raises(ipd.DataError, match="different scales") as raised:
        ipd.analyse(trials)
    assert raised.value.choices == {"measure": ["SMD", "MD"]}
    assert ipd.analyse(trials, measure="SMD").primary.scale == "SMD"


def test_a_completed_tables_settings_carry_over():
    trials = review(1, without_r=(0,))
    assert ipd.analyse(trials.complete(r=0.2)).primary.ci == ipd.analyse(trials, r=0.2).primary.ci
    assert ipd.analyse(trials.complete(r=0.2), r=0.7).primary.ci == ipd.analyse(trials, r=0.7).primary.ci


@pytest.mark.parametrize("change", [{"r": 0.8}, {"variance": "arm"}, {"exclude": ["T1"]}, {"override": True}])
def test_reused_sweeps_equal_fresh_ones(change):
    trials = review(1, without_r=(0, 1))
    first = ipd.analyse(trials, r=0.2)
    assert first.sensitivity.curve is not None
    assert first.replace(**change).sensitivity.curve.equals(
        ipd.analyse(trials, **{"r": 0.2} | change).sensitivity.curve
    )


def test_it_is_immutable():
    analysis = ipd.analyse(review(1))
    with pytest.raises(dataclasses.FrozenInstanceError):
        analysis.settings = None
    with pytest.raises(ValueError, match="frozen"):
        analysis.settings.r = 0.1


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"varience": "arm"}, "varience"),
        ({"r": 1}, "r = 1"),
        ({"subgroup": "colour"}, "colour"),
        ({"measure": "OR"}, "OR"),
    ],
)
def test_a_bad_setting_is_named(options, named):
    with pytest.raises(ipd.DataError, match=named):
        ipd.analyse(review(1), **options)
