import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
from reviews import people, review, summarised

import pseudoipd as ipd
from pseudoipd.review.storage import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"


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
    assert "T0" in analysis.estimators["one_stage"].left_out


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
    with pytest.raises(ipd.DataError, match='measure="SMD"') as raised:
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


def test_saving_keeps_everything(tmp_path):
    trials = ipd.example("calcium_weight").edit("Winters", "control", sd_followup=7.0)
    analysis = ipd.analyse(trials, r={"treatment": 0.9, "control": 0.8}, exclude=["Lau"], unit="кг")
    loaded = ipd.load(analysis.save(tmp_path / "review.json"))
    assert loaded.settings == analysis.settings
    assert loaded.primary.ci == analysis.primary.ci
    assert loaded.trials.edits == trials.edits
    assert (
        loaded.fingerprint == analysis.fingerprint != ipd.analyse(ipd.example("calcium_weight")).fingerprint
    )
    assert set(json.loads(analysis.to_json())["settings"]) == set(ipd.Settings.model_fields)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_version_opens(version):
    analysis = ipd.load(SAVED / f"version_{version}.json")
    trials = ipd.example("calcium_weight").edit("Winters", "control", sd_followup=7.0)
    fresh = ipd.analyse(trials, r=0.9, variance="arm", exclude=["Lau"])
    assert analysis.primary.ci == pytest.approx(fresh.primary.ci)
    assert analysis.trials.edits == trials.edits


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"format_version": 1', '"format_version": 99'), "newer pseudoipd"),
        (lambda text: text[:200], "not valid JSON"),
        (lambda text: "[1]", "not a saved"),
        (lambda text: text.replace('"trials":', '"other":'), "damaged"),
        (lambda text: text.replace('"flags":', '"other":'), "damaged"),
    ],
)
def test_a_bad_file_is_refused(damage, message):
    with pytest.raises(ipd.DataError, match=message):
        ipd.Analysis.from_json(damage(ipd.analyse(review(1)).to_json()))


def test_a_failed_save_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "review.json"
    path.write_text("earlier")
    analysis = ipd.analyse(review(1))
    object.__setattr__(analysis, "to_json", lambda: "\ud800")
    with pytest.raises(UnicodeError):
        analysis.save(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("review.json", "earlier")]
