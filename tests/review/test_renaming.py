"""The user's work on a trial follows it to another name."""

import pytest
from explorer.driver import Driver
from pytest import approx

import pseudoipd as ipd
from pseudoipd.review.cells import with_cell
from pseudoipd.trials.measurements import Cell

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")

SHEET = """Study,Who,Place,Group,N,Mean,SD
A,Abel,Peru,Yoga,24,22.4,7.3
A,Abel,Peru,Running,26,28.1,6.6
B,Berg,Peru,Yoga,41,20.9,5.8
B,Berg,Peru,Running,39,26.5,5.1
C,Cruz,Chad,Yoga,15,27.7,9.4
C,Cruz,Chad,Running,17,32.3,8.8
D,Diaz,Mali,Yoga,30,25.0,6.0
D,Diaz,Mali,Running,31,25.5,6.2
"""


def worked(a, b, c, d, **keywords):
    review = ipd.read_review(SHEET, control=["Running", {d: "Yoga"}], **keywords)
    review = review.with_edit("Outcome", b, "Yoga", sd_followup=9.5).with_changes("Outcome", exclude=[c])
    review = review.with_bias([(a, "Overall", "high")])
    return review.with_planned(
        sensitivity={"Low": {"without": {"Overall risk of bias": ["High"]}}, "No D": {"exclude": [d]}}
    )


def estimates(review):
    return review.sensitivity_table()["estimate"].tolist()


def test_it_is_as_if_the_new_names_had_been_used_from_the_start():
    renamed = worked(*"ABCD").with_answers(study="Who", columns={"Study": "moderator"})
    expected = worked("Abel", "Berg", "Cruz", "Diaz", study="Who")
    assert len(set(estimates(expected))) == 3
    assert estimates(renamed) == approx(estimates(expected))
    assert estimates(ipd.Review.from_json(renamed.to_json())) == approx(estimates(expected))
    assert not renamed.stranded


def test_a_name_may_be_retyped_one_row_at_a_time():
    review = worked(*"ABCD")
    halfway = with_cell(review, Cell(0, 5, 0), "Cruz 2020")
    retyped = with_cell(halfway, Cell(0, 6, 0), "Cruz 2020")
    assert retyped.settings("Outcome").exclude == ("Cruz 2020",)
    assert estimates(retyped) == approx(estimates(review))


def test_work_on_joined_trials_waits_and_does_not_spread():
    review = worked(*"ABCD")
    joined = review.with_answers(study="Place")
    [note] = joined.stranded
    assert "A and B" in note and str(note) in repr(joined)
    assert joined.bias().overall == {}
    again = joined.with_answers(study="Who")
    assert again.bias().overall == {"Abel": "high"} and not again.stranded
    assert estimates(again) == approx(estimates(review))


def test_the_same_rows_of_another_worksheet_are_other_trials():
    other = SHEET.replace("A,Abel", "E,Eng")
    review = ipd.read_review(SHEET, control="Running").with_bias([("A", "Overall", "high")])
    assert review.with_sheet(ipd.read_review(other).sheet).bias().overall == {}


def test_the_mapper_names_a_correction_that_has_lost_its_arm():
    review = ipd.read_review(SHEET, control="Running").with_edit("Outcome", "B", "Yoga", sd_followup=9.5)
    explorer = Driver(with_cell(review, Cell(0, 3, 3), "Tai Chi")).act("See the sheet")
    assert "corrections of B (Yoga) do not apply" in explorer.text("sheet:preview")


def test_a_name_that_passes_to_other_rows_does_not_take_the_exclusion_along():
    sheet = SHEET.replace("Abel", "C").replace("Cruz", "A")
    review = ipd.read_review(sheet, control="Running").with_changes("Outcome", exclude=["C"])
    assert review.with_answers(study="Who").settings("Outcome").exclude == ("A",)


def test_a_filter_that_names_a_lost_trial_says_so():
    trials = ipd.read(SHEET, control="Running", where={"Who": ["Abel", "Burg"]})
    assert [(note.code, "Burg" in note) for note in trials.reading.cautions] == [("no_row", True)]


def test_an_exclusion_by_a_word_that_has_gone_is_named():
    review = ipd.read_review(SHEET, control="Running").with_changes("Outcome", without={"Place": ["Chad"]})
    [note] = review.updated(SHEET.replace("Chad", "Tchad"))[1]
    assert "no trial has Chad under Place" in note and not review.stranded


def test_a_rating_of_an_outcome_that_was_renamed_is_named():
    sheet = SHEET.replace("Place", "Outcome")
    review = ipd.read_review(sheet, control="Running").with_bias([("C", "Overall", "high", "Chad")])
    [note] = review.with_answers(cells={"C6": "Ache", "C7": "Ache"}).stranded
    assert "entered for Chad does not apply" in note


def test_the_certainty_of_a_renamed_comparison_is_named():
    rated = {"model": "network", "name": "Net", "certainties": {"Yoga against Running": {"grade": "low"}}}
    review = ipd.read_review(SHEET, control="Running").with_changes("Outcome", reference="Running", **rated)
    [note] = review.with_groupings(treatments={"Hatha": ["Yoga"]}).stranded
    assert "certainty of Yoga against Running" in note and not review.stranded
