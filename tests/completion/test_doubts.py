"""Values that a check doubts: they are pointed at, and not lent."""

import numpy as np
import pandas as pd
import pytest
from arms import VISITS, cell, effects, table, trial
from pytest import approx

from pseudoipd.errors import DataError
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials, findings_in


def one_visit(study, n, treated, control, sds=(None, None), **contrast):
    arms = (
        {"mean_followup": mean, "sd_followup": sd} for mean, sd in zip((treated, control), sds, strict=True)
    )
    return trial(study, next(arms) | contrast, next(arms), n=n)


FROM_P = (
    one_visit("Arden", 30, 12.0, 14.2, (4.1, 4.4)),
    one_visit("Birch", 25, 13.1, 13.1, p_diff_followup=0.98),
    one_visit("Cole", 28, 13.0, 13.1, p_diff_followup=0.45),
    one_visit("Dale", 40, 11.5, 14.0, p_diff_followup=0.012),
    one_visit("Eden", 35, 12.2, 13.9, (3.9, 4.2)),
)
CLEAN = [
    trial(f"T{i}", {"mean_followup": 44.1 + i}, n=40 + i, **VISITS | {"mean_baseline": 52.3 - i})
    for i in range(5)
]


def places(notes):
    return [(note.code, note.study, note.arm, note.facts["columns"]) for note in notes]


def test_an_sd_from_a_p_is_checked_and_a_doubted_one_is_neither_used_nor_lent():
    trials = table(*FROM_P).complete()
    assert {(note.code, note.study) for note in trials.findings()} == {("derived_sd", "Cole")}
    assert "0.492" in trials.findings()[0] and trials.findings()[0].facts["columns"] == ("p_diff_followup",)
    dale, origin = cell(trials, "Dale", "sd_followup")
    assert (dale, origin) == (approx(2.5 / 2.57232 * np.sqrt(20), rel=1e-4), "derived")
    lent = np.sqrt((29 * (4.1**2 + 4.4**2) + 34 * (3.9**2 + 4.2**2) + 78 * dale**2) / 204)
    assert (
        cell(trials, "Birch", "sd_followup")
        == cell(trials, "Cole", "sd_followup")
        == (approx(lent), "imputed")
    )
    assert effects(trials).variance[0, 2] == approx(lent**2 / 14)
    assert cell(trials, "Cole", "p_diff_followup") == (0.45, "reported")
    assert [note.facts["studies"] for note in trials.summaries().notes] == [("Cole",)]


def test_a_standardised_difference_keeps_its_test():
    found = effects(table(*FROM_P), measure="SMD")
    assert found.estimate[0, found.names.index("Cole")] == approx(-0.7609 * np.sqrt(2 / 28), rel=0.02)


@pytest.mark.parametrize(
    ("cells", "check"), [({"se_followup": 12}, "derived_sd"), ({"sd_followup": 1.9}, "se_as_sd")]
)
def test_a_doubted_sd_is_kept_but_not_lent(cells, check):
    odd = trial("Odd", mean_followup=45, **cells)
    trials = table(*CLEAN, odd, trial("Gap", mean_followup=44)).complete()
    assert {(note.code, note.study) for note in trials.findings() if note.severity == "warning"} == {
        (check, "Odd")
    }
    assert cell(trials, "Gap", "sd_followup")[0] == approx(12)
    assert cell(trials, "Odd", "sd_followup")[1] != "imputed"


def test_a_derived_sd_on_a_smaller_scale_is_not_doubted():
    trials = table(*CLEAN, trial("Small", mean_followup=4.5, se_followup=0.19))
    assert "derived_sd" not in set(trials.checks().check)


@pytest.mark.parametrize(
    ("field", "typed", "fits"),
    [
        ("mean_followup", 466, "46.6"),
        ("mean_followup", 4.66, "46.6"),
        ("mean_baseline", 5030, "50.3"),
        ("sd_baseline", 102, "10.2"),
        ("mean_followup", 246.6, "16 SDs"),
    ],
)
def test_a_slipped_point_is_pointed_at(field, typed, fits):
    found = table(*CLEAN).edit("T2", "treatment", **{field: typed}).findings()
    (note,) = [note for note in found if note.code == "slipped_point"]
    assert places([note]) == [("slipped_point", "T2", "treatment", (field,))] and fits in note


def test_a_cure_in_every_trial_and_another_unit_are_no_slips():
    cured = [trial(f"T{i}", {"mean_followup": 4.6 + i / 10}, **VISITS) for i in range(4)]
    other_unit = trial("Tenths", **{field: 10 * value for field, value in VISITS.items()})
    for trials in (table(*cured), table(*CLEAN, other_unit)):
        assert "slipped_point" not in set(trials.checks().check)


def test_every_doubtful_cell_of_an_impossible_table_is_found_at_once():
    frame = pd.DataFrame([arm for arms in CLEAN for arm in arms]).astype(object)
    frame.loc[2, "sd_followup"], frame.loc[5, "sd_followup"], frame.loc[6, "mean_followup"] = (
        1.74,
        -11.2,
        "4o.6",
    )
    errors = [
        ("impossible", "T2", "control", ("sd_followup",)),
        ("not_a_number", "T3", "treatment", ("mean_followup",)),
    ]
    assert places(findings_in(frame)) == [*errors, ("se_as_sd", "T1", "treatment", ("sd_followup",))]
    with pytest.raises(DataError) as refused:
        Trials.from_frame(frame)
    assert sorted(places(refused.value.problems)) == errors


@pytest.mark.parametrize(
    ("effect", "options", "expected"),
    [
        ("followup", {}, {"No SD": ("sd_followup",)}),
        ("change", {}, {"No r": ("sd_change",), "No SD": ("sd_change",)}),
        (
            "change",
            {"measure": "SMD", "exclude": "No SD"},
            {"No r": ("sd_change",), "Change": ("sd_followup",)},
        ),
        ("best", {"exclude": ("No SD", "Change")}, {"No r": ("r",)}),
    ],
)
def test_a_value_is_marked_only_where_it_plays_a_part(effect, options, expected):
    trials = table(
        trial("Whole", **VISITS, r=0.6),
        trial("No r", **VISITS),
        trial("No SD", mean_baseline=50, mean_followup=45),
        trial("Published", {"diff_ancova": -3, "se_diff_ancova": 1}),
        *[trial("Change", mean_baseline=50, sd_baseline=10, mean_change=-3, sd_change=6)]
        * (effect != "followup"),
    )
    assert trials.summaries(Settings(**options)).imputed_in(effects(trials, effect, **options)) == expected


def test_medians_are_marked_only_where_they_play_a_part():
    quartiles = {"q1_baseline": 44, "median_baseline": 50, "q3_baseline": 57}
    trials = table(trial("A", **quartiles, mean_followup=45, sd_followup=9))
    assert trials.summaries().estimated_in(effects(trials, "followup")) == {}
    assert trials.summaries().estimated_in(effects(trials, "ancova")) == {
        "A": ("mean_baseline", "sd_baseline")
    }
