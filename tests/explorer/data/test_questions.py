"""Questions under the sheet."""

import pytest
from explorer.data.mapping import Mapping
from reading.clinicians.typed import pairs

from pseudoipd.explorer.advice import as_controls
from pseudoipd.notes import Remedy

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")

TESTS = ["Grip", "Jump", "Sprint", "Reach", "Balance", "Stairs", "Walk", "Squat"]


def with_many(header):
    rows = [
        f"{study},{arm},{test},20,{5 + at + (arm == 'Yoga')},2"
        for study in ("Abel", "Berg")
        for at, test in enumerate(TESTS)
        for arm in ("Yoga", "Control")
    ]
    return Mapping("\n".join([f"Study,Group,{header},N,Mean,SD", *rows]))


def test_a_few_of_many_answers_are_shown_and_the_rest_on_request():
    mapping = with_many("Xyz")
    *first, more = mapping.answers
    assert len(first) <= 6 and any("Xyz names the outcome" in answer for answer in first)
    [last] = [answer for answer in mapping.say(more).answers if "Squat" in answer]
    assert last not in first
    assert set(mapping.say(last).analysis.trials.to_frame()["mean_followup"]) == {12, 13}


def test_the_answer_that_takes_every_scale_is_among_the_first():
    answers = with_many("Scale").answers
    assert len(answers) == 6 and "All 8" in answers[-3]


def test_an_answer_that_keeps_some_rows_is_shown_and_can_be_taken_back():
    mapping = with_many("Xyz")
    asked = mapping.answers
    assert "only the rows with Xyz: Grip" in mapping.say(asked[0]).text("sheet:preview")
    assert mapping.say("Use all rows").answers == asked


@pytest.mark.parametrize(("row", "place"), [("A,Tea,20,5.5,-2", "E4"), ("A,Yoga,1,5.5,2", "C4")])
def test_an_impossible_value_leads_to_its_cell(row, place):
    rows = [
        "Study,Group,N,Mean,SD",
        "A,Yoga,20,5,2",
        "A,Control,20,6,2",
        row,
        "B,Yoga,20,5,2.2",
        "B,Control,20,7,2",
    ]
    mapping = Mapping("\n".join(rows)).rows(4)
    mapping.act("Where an arm has several rows", "They are separate arms with one name")
    assert f"Cell {place}" in mapping.say("Show the cell").text("sheet:picked")


def test_a_question_points_to_its_own_column_and_cannot_be_nodded_through():
    header = "Study,Group,N,Pre mean,Pre SD,Post mean,Post SD,Assumed r"
    mapping = Mapping(f"{header}\nAbel,Yoga,24,31,6,22,7,0.6\nAbel,Control,26,30,5,28,6,0.7\n")
    assert "About column H" in mapping.text("sheet:preview")
    assert "guessed" not in mapping.text("sheet:picked")
    assert list(mapping.say(mapping.answers[0]).analysis.trials.to_frame()["r"]) == [0.6, 0.7]


def test_a_column_of_two_sizes_is_asked_about_even_if_it_was_named():
    mapping = Mapping("Study,Group,Xyz,Mean,SD\nAbel,Yoga,30/24,22,7\nAbel,Control,30/26,28,6\n")
    mapping.columns("C").say("Holds: Number of people")
    assert list(mapping.say(mapping.answers[1]).analysis.trials.to_frame()["n"]) == [24, 26]


def test_parted_cells_are_said_to_be():
    mapping = Mapping("Study,N (I/C),Mean (I/C),SD (I/C)\nAbel,24/26,22/28,7/6\n")
    assert "is read as two" in mapping.text("sheet:picked")


def test_advice_about_a_legend_points_to_the_sheet_page():
    remedy = Remedy("legend", {"Design": {"C": "cluster"}}, "if groups were randomised")
    assert as_controls([remedy]) == "Set the legend on the Sheet page if groups were randomised."


def test_the_answer_about_a_cells_own_n_can_be_taken_back():
    mapping = Mapping("Study,Group,N,Events\nAbel,Drug,50,9/47\nAbel,Placebo,50,14/48\n")
    asked = mapping.answers
    assert list(mapping.say(asked[0]).analysis.trials.to_frame()["n"]) == [47, 48]
    assert mapping.columns("D").act("They are: An n in its cell is the one analysed", False).answers == asked


@pytest.mark.parametrize(("choice", "sizes"), [(0, [26, 41, 17]), (1, [24, 39, 15]), (2, [26, 39, 17])])
def test_treatments_that_change_places_are_settled_by_a_click(choice, sizes):
    mapping = Mapping(pairs("Intervention,Comparator", "Yoga,Running", "Running,Yoga", "Yoga,Running"))
    assert mapping.answers[0] == "Outcome: Running is the control in all of them"
    frame = mapping.say(mapping.answers[choice]).analysis.trials.to_frame()
    assert list(frame["n"][frame["role"] == "control"]) == sizes
