import json
from pathlib import Path

import pytest
from reviews import review

import pseudoipd as ipd
from pseudoipd.review.storage import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"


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
        (lambda text: text.replace('"format_version": 2', '"format_version": 99'), "newer pseudoipd"),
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
    analysis = ipd.analyse(review(1))
    earlier = analysis.save(path).read_text()
    object.__setattr__(analysis, "to_json", lambda: "\ud800")
    with pytest.raises(UnicodeError):
        analysis.save(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("review.json", earlier)]
