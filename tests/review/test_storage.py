import json
from pathlib import Path

import numpy as np
import pytest
from reviews import review

import pseudoipd as ipd
from pseudoipd.review.storage import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"
ROUNDS = 100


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


# Files that version 0.1.0 wrote, and the headline that it gave under each change to their settings.
VERSION_1 = json.loads((SAVED / "version_1_headlines.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("table", "case"),
    [(name, case) for name, saved in VERSION_1.items() for case in saved["cases"]],
    ids=lambda part: part if isinstance(part, str) else str(part["settings"]),
)
def test_a_version_1_file_keeps_its_headline_and_keeps_it_when_saved_again(table, case):
    file = VERSION_1[table]["file"]
    opened = ipd.Analysis.from_json(json.dumps(file | {"settings": file["settings"] | case["settings"]}))
    for analysis in (opened, ipd.Analysis.from_json(opened.to_json())):
        fit = analysis.primary
        assert analysis.primary_key == case["key"]
        assert [fit.estimate, *fit.ci, fit.tau2] == pytest.approx(case["headline"], rel=1e-6, abs=1e-7)


def test_a_version_1_setting_that_missed_the_headline_is_kept_and_named():
    file = VERSION_1["one_stage"]["file"]
    analysis = ipd.Analysis.from_json(
        json.dumps(file | {"settings": file["settings"] | {"tau2_method": "DL"}})
    )
    assert analysis.fit("change").tau2_method == "DL"
    assert [note.facts["settings"] for note in analysis.ignored] == [("tau2_method",)]


def _places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from _places(child if isinstance(child, dict) or len(child) < 3 else [])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("table", ["mixed", "counts"])
def test_damage_gives_a_data_error_or_an_analysis_that_works(table):
    rng = np.random.default_rng(1)
    text = ipd.Analysis.from_json(json.dumps(VERSION_1[table]["file"])).to_json()
    junk = [None, -1, 1e308, float("nan"), "", "x", "\ud800", True, [], [[]], [None, 1], {}, {"a": None}]
    refused = 0
    for _ in range(ROUNDS):
        document = json.loads(text)
        places = list(_places(document["trials"] if rng.random() < 0.8 else document))
        node, key = places[rng.integers(len(places))]
        if isinstance(node[key], list) and node[key] and rng.random() < 0.5:
            node, key = node[key], rng.integers(len(node[key]))
        if rng.random() < 0.2:
            del node[key]
        else:
            node[key] = junk[rng.integers(len(junk))]
        try:
            analysis = ipd.Analysis.from_json(json.dumps(document))
            _ = repr(analysis), analysis.to_json().encode(), analysis.trials.origins(), analysis.unit
        except ipd.DataError:
            refused += 1
    assert refused > ROUNDS / 3


def test_saving_never_replaces_the_sheet_or_another_file(tmp_path):
    sheet, other = tmp_path / "trials.csv", tmp_path / "other.json"
    ipd.example("sleep_apnea").to_frame().to_csv(sheet, index=False)
    other.write_text("{}")
    for path in (sheet, other):
        before = path.read_bytes()
        with pytest.raises(ipd.DestinationError):
            ipd.analyse(ipd.read(sheet)).save(path)
        assert path.read_bytes() == before


def test_a_version_1_cluster_trial_at_full_weight_is_shown_as_a_choice():
    analysis = ipd.Analysis.from_json(json.dumps(VERSION_1["clusters"]["file"]))
    assert analysis.settings.changed() == {"icc": {"Egea": 0, "Haensel": 0}, "cluster_size": {"Loredo99": 1}}
    assert analysis.primary.noted("cluster_uncorrected") == ("Egea", "Haensel", "Loredo99")
