"""The table of trials."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from arms import VISITS, cell, crowd, described, effects, table, trial

import pseudoipd as ipd
from pseudoipd.completion.fields import SUMMARY_FIELDS
from pseudoipd.errors import DataError, SetAsideWarning
from pseudoipd.notes import Note
from pseudoipd.trials import EXAMPLES, Edit, Trials, example
from pseudoipd.trials.provenance import Reading, Unused

GOOD = trial("Good", **VISITS)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_whole_credited_and_survives_a_round_trip(name):
    trials = example(name)
    assert trials.set_aside.empty and EXAMPLES[name].source in trials.reading.notes[0]
    assert trials.kind == ("binary" if trials.to_frame().events.notna().any() else "continuous")
    assert Trials.from_dict(json.loads(json.dumps(trials.to_dict(), allow_nan=False))) == trials
    assert Trials.from_frame(trials.complete().to_frame()).to_frame().equals(trials.to_frame())


def test_an_unknown_example_lists_the_others():
    with pytest.raises(DataError, match="sleep_apnea"):
        example("sleep")


def test_unusable_trials_are_set_aside_by_name():
    with pytest.warns(SetAsideWarning, match="Alone.*Unsized") as caught:
        trials = table(
            GOOD,
            trial("Alone", **VISITS)[:1],
            trial("Unsized", {"n": None}, **VISITS),
            trial("Unfinished", mean_baseline=5, sd_baseline=1),
        )
    assert len(caught) == 1 and trials.studies == ("Good",)
    assert (
        trials.set_aside.study.tolist()
        == list(effects(trials).set_aside_reasons)
        == ["Alone", "Unsized", "Unfinished"]
    )
    assert len(trials.to_frame()) == 7
    assert "Unsized" in trials.edit("Unsized", "treatment", n=12).studies


def test_an_edit_revives_a_trial_only_if_it_was_given_up_for_a_gap():
    reasons = {"Unsized": "n is 'not stated'", "Shifted": "its row is out of line"}
    with pytest.warns(SetAsideWarning):
        trials = table(
            GOOD, trial("Unsized", {"n": None}, **VISITS), trial("Shifted", **VISITS), set_aside=reasons
        )
    assert trials.edit("Unsized", "treatment", n=12).edit("Shifted", "control", n=9).studies == (
        "Good",
        "Unsized",
    )


def test_a_table_with_nothing_usable_is_an_error():
    with pytest.raises(DataError, match="Good: no control arm"):
        table(GOOD[:1])
    with pytest.raises(DataError, match="no trials"):
        Trials.from_frame(pd.DataFrame(columns=["study", "arm", "n"]))
    with pytest.raises(DataError, match="excluded"):
        table(GOOD).complete(exclude="Good")


def test_nothing_outside_can_change_a_table():
    frame = pd.DataFrame(GOOD)
    trials = Trials.from_frame(frame)
    frame.loc[0, "sd_baseline"] = 99
    copy = trials.to_frame()
    copy.loc[0, "sd_baseline"] = 98
    assert trials.to_frame().sd_baseline.tolist() == [10, 10]
    with pytest.raises(ValueError, match="read-only"):
        trials.summaries().r[0] = 0


def test_an_edit_is_a_recorded_copy_that_is_completed_afresh():
    before = table(GOOD).complete(r=0.3)
    after = before.edit("Good", "control", sd_followup=None, se_followup=0.4)
    assert cell(before, "Good", "sd_followup", "control") == (12, "reported")
    assert cell(after, "Good", "sd_followup", "control") == (pytest.approx(0.4 * 40**0.5), "derived")
    assert after.edits == (
        Edit("Good", "control", "sd_followup", 12, None),
        Edit("Good", "control", "se_followup", None, 0.4),
    )
    assert after.settings.r == 0.3


@pytest.mark.parametrize(
    ("study", "arm", "cells", "words"),
    [
        ("Bad", "control", {"n": 5}, "No trial"),
        ("Good", "placebo", {"n": 5}, "no single arm"),
        ("Good", "control", {"sd": 5}, "no such column"),
        ("Good", "control", {"r": 2}, "correlation"),
    ],
)
def test_a_bad_edit_is_refused(study, arm, cells, words):
    with pytest.raises(DataError, match=words):
        table(GOOD).edit(study, arm, **cells)


def test_saving_loses_nothing():
    reading = Reading("a.csv", "long", (("N", "n"),), (Unused("row 9", "?", "not a number"),), ("A note.",))
    rows = trial("Ünï", **VISITS, year=2001, when=pd.Timestamp("2020-01-02"), dose=0.1 + 0.2, blind=True)
    flags = [Note("odd", "Good", "control", "n", np.float64(4))]
    with pytest.warns(SetAsideWarning):
        trials = table(GOOD, rows, reading=reading, set_aside={"Gone": "unreadable"}, flags=flags)
    trials = trials.edit("Good", "control", r=0.25)
    for again in (
        Trials.from_dict(json.loads(json.dumps(trials.to_dict()))),
        pickle.loads(pickle.dumps(trials)),
    ):
        assert again.to_frame().equals(trials.to_frame())
        assert again.checks().equals(trials.checks()) and again.set_aside.equals(trials.set_aside)
        assert (again.reading, again.edits) == (reading, trials.edits)


def test_trial_level_values():
    trials = table(
        trial(
            "A",
            {"dose": 10, "age": 60, "drug": "X", "n": 120},
            {"dose": 0, "age": 64, "drug": "Placebo"},
            **VISITS,
        ),
        trial("B", {"dose": 20}, {"drug": "Y"}, **VISITS),
    )
    assert trials.moderators == ("dose", "age", "drug")
    assert trials.trial_values("dose").to_dict() == {"A": 10, "B": 20}
    assert trials.trial_values("age").dropna().to_dict() == {"A": 61}
    assert trials.trial_values("drug").tolist() == ["X", None]
    with pytest.raises(DataError, match="dose, age and drug"):
        trials.trial_values("year")


def test_people_are_reduced_exactly_and_the_incomplete_are_counted():
    people = crowd(1).assign(country="NZ", id=lambda rows: rows.index)
    people.loc[[0, 1], "followup"] = np.nan
    people.loc[2, "baseline"] = np.nan
    trials = Trials.from_people(people)
    fields = list(SUMMARY_FIELDS)
    np.testing.assert_allclose(
        trials.complete().to_frame()[fields], described(people.dropna())[fields], rtol=1e-12
    )
    assert trials.moderators == ("country",)
    assert trials.checks().query("check == 'reading'").message.item().startswith("3 of")


def test_people_join_a_table_and_replace_their_own_trial():
    people = crowd(2, k=2).replace({"study": {"T0": "Egea"}})
    joined = example("sleep_apnea").with_people(people)
    assert len(joined.studies) == 9
    assert joined.trial_values("unit")["Egea"] == "events/hour"
    assert effects(joined).estimate[0, -2:] == pytest.approx(effects(Trials.from_people(people)).estimate[0])


def test_people_with_events():
    people = pd.DataFrame({"study": "A", "treated": [1, 1, 1, 0, 0], "event": [1, 0, 1, 0, 0]})
    assert example("bcg").with_people(people).to_frame()[["n", "events"]][-2:].to_numpy().tolist() == [
        [3, 2],
        [2, 0],
    ]
    with pytest.raises(DataError, match="continuous"):
        example("iron").with_people(people)
    with pytest.raises(DataError, match="0 or 1"):
        Trials.from_people(people.assign(event=2))
    with pytest.raises(DataError, match="row 1"):
        Trials.from_people(people.assign(treated=2))


@pytest.mark.parametrize("take", [ipd.read, Trials.from_frame])
def test_a_derived_value_outlives_the_column_that_it_came_from(take):
    full = example("sleep_apnea").complete()
    frame = full.to_frame()
    assert take(frame).complete().origins().origin.equals(full.origins().origin)
    again = take(frame.drop(columns="r")).complete()
    assert again.to_frame().r.to_numpy() == pytest.approx(frame.r.to_numpy())
    assert not again.moderators


def test_a_trial_set_aside_is_among_the_checks_and_warns_at_the_callers_line():
    arms = ipd.example("iron").to_frame().iloc[1:]
    with pytest.warns(ipd.SetAsideWarning, match="Study1") as warned:
        trials = ipd.read(arms)
    assert warned[0].filename == __file__
    assert trials.checks().query("check == 'set_aside'").study.tolist() == ["Study1"]
