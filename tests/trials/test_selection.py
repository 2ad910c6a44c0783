"""Choosing trials from a sheet's measurements, and changing those measurements."""

from dataclasses import asdict

import numpy as np
import pytest
from sheets import question, quietly, table

from pseudoipd.reading import Sheet
from pseudoipd.trials.measurements import Correction
from pseudoipd.trials.selection import comparison, select, select_each
from pseudoipd.trials.tracing import corrections_for

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.SetAsideWarning")
VISITS = {"Abel": (1, 8, 52), "Cruz": (12, 14), "Diaz": (104,)}


def sheet(visits=VISITS, outcomes=("Pain", "Sleep")):
    """Each mean is its week, plus 100 for the second outcome and 1000 for the control."""
    rows = [
        f"{study},{outcome},{arm},{week},{20 + by_arm},{week + 100 * by_outcome + 1000 * by_arm},5"
        for study, weeks in visits.items()
        for by_outcome, outcome in enumerate(outcomes)
        for by_arm, arm in enumerate(("Tai Chi", "Stretching"))
        for week in (0, *weeks)
    ]
    return "\n".join(["Study,Outcome,Group,Week,n,Mean,SD", *rows])


@pytest.fixture(scope="module")
def measurements():
    return Sheet.open(sheet(), control="Stretching").measurements


def weeks(trials):
    return {study: mean for study, mean in table(trials, "study", "mean_followup") if mean < 1000}


def test_what_a_sheet_holds(measurements):
    pain = measurements.outcomes["Pain"]
    assert (pain.kind, pain.arms) == ("continuous", ("Tai Chi", "Stretching"))
    assert pain.visits == ("1 week", "8 weeks", "12 weeks", "14 weeks", "52 weeks", "104 weeks")


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        (12, {"Abel": 8, "Cruz": 12}),
        (13, {"Abel": 8, "Cruz": 12}),
        ("1 year", {"Abel": 52, "Diaz": 104}),
        ((8, 16), {"Abel": 8, "Cruz": 14}),
        (["8 weeks", "3 months"], {"Abel": 8, "Cruz": 12}),
        ((52, 52), {"Abel": 52}),
        ({"Abel": 1, "Cruz": "last"}, {"Abel": 1, "Cruz": 14, "Diaz": 104}),
    ],
)
def test_a_time_reaches_from_half_to_twice_itself_and_a_window_no_further(measurements, time, expected):
    trials = select(measurements, "Pain", time)
    assert weeks(trials) == expected
    assert set(trials.set_aside.study) == VISITS.keys() - expected.keys()


def test_no_visit_near_the_time():
    assert question(sheet(), outcome="Pain", time=300, control="Stretching").note.code == "no_visit"


def test_a_result_names_its_arms_and_visits(measurements):
    trials = select(measurements, "Pain", 12)
    assert str(comparison(trials)) == "Tai Chi against Stretching, at 8 to 12 weeks"
    assert comparison(trials, ["Cruz"]).when == "12 weeks"


def test_every_visit_as_a_table_of_its_own(measurements):
    found = [weeks(trials) for trials in select_each(measurements, "Pain", time=(8, 52))]
    assert found == [{"Abel": 8}, {"Abel": 52}, {"Cruz": 12}, {"Cruz": 14}]


def test_a_network_needs_no_control():
    trials = select(Sheet.open(sheet()).measurements, "Pain", "last", needs_control=False)
    assert len(trials.to_frame()) == 6


def test_a_correction_reaches_every_table_that_uses_its_cell(measurements):
    first = select(measurements, "Pain", "first")
    corrections = [
        *corrections_for(measurements, first, "Abel", "Tai Chi", "sd_baseline", 7),
        *corrections_for(measurements, first, "Cruz", "Tai Chi", "r", 0.6),
    ]
    corrected = measurements.with_corrections(Correction(**asdict(one)) for one in corrections)
    assert table(select(corrected, "Pain", "last"), "sd_baseline", "r")[::2] == [
        [7, None],
        [5, None],
        [5, None],
    ]
    assert table(select(corrected, "Pain", "first"), "r")[2] == [0.6]
    assert table(select(corrected, "Sleep", "last"), "sd_baseline")[0] == [5]
    assert [(edit.old, edit.new) for edit in select(corrected, "Pain", "last").edits] == [(5, 7)]

    updated = Sheet.open(sheet({"Eng": (6,), "Abel": (1, 8)}), control="Stretching").measurements
    updated = updated.with_corrections(corrections)
    assert table(select(updated, "Pain", "first"), "sd_baseline")[2] == [7]
    assert updated.lapsed == (corrections[1],)


def test_gathered_outcomes_and_arms(measurements):
    gathered = measurements.with_names({"Pain": "Symptoms", "Sleep": "Symptoms"}, {"Tai Chi": "Exercise"})
    assert gathered.outcomes["Symptoms"].scales == ("Pain", "Sleep")
    trials = select(gathered, ["Symptoms", "Sleep"], 12)
    assert weeks(trials) == {"Abel": 108, "Cruz": 112}
    assert comparison(trials).treated == ("Exercise",)


def test_a_design_typed_on_one_visit_holds_at_the_others():
    def effects(later):
        rows = (
            f"A,{arm},{week},100,{mean},5,{'cluster,20,0.05' if week == 4 else later}"
            for arm, mean in (("Drug", 20), ("Placebo", 24))
            for week in (4, 12)
        )
        text = "\n".join(["Study,Group,Week,n,Mean,SD,Design,Cluster size,ICC", *rows])
        return quietly(text, time=12).summaries().design_effect

    np.testing.assert_allclose(effects(",,"), 1 + 19 * 0.05)
    np.testing.assert_allclose(effects("cluster,20,0.05"), 1 + 19 * 0.05)
