"""What a change to a review reaches, and what it leaves behind."""

import pytest
from explorer.driver import Driver
from whole_reviews import long_sheet

import pseudoipd as ipd

PAIN, SLEEP = "Pain, 12 weeks", "Sleep, 12 weeks"
THREE_ARMS = """Study,Intervention,n_e,mean_e,sd_e,n_c,mean_c,sd_c
Abel 2019,Yoga,24,22.4,7.3,26,28.1,6.6
Bose 2018{},Yoga,30,21.0,6.1,31,27.2,6.4
Bose 2018{},Pilates,32,23.5,6.8,31,27.2,6.4
"""


@pytest.fixture(scope="module")
def review():
    return ipd.read_review(long_sheet(["Pain", "Sleep"], trials=4))


@pytest.mark.parametrize("letters", [("", ""), "ab"], ids=["one name", "lettered"])
@pytest.mark.parametrize(("field", "typed", "value"), [("sd_followup", ",6.4", 6.8), ("n", ",31", 30)])
def test_a_repeated_control_is_corrected_in_all_of_its_rows(letters, field, typed, value):
    sheet = THREE_ARMS.format(*letters)
    review = ipd.read_review(sheet)
    [arm] = review.trials().to_frame().query("study == 'Bose 2018' and role == 'control'")["arm"]
    edited = review.with_edit("Outcome", "Bose 2018", arm, **{field: value})
    retyped = ipd.read_review(sheet.replace(typed, f",{value}"))
    assert edited.trials().to_frame().equals(retyped.trials().to_frame())


@pytest.mark.parametrize("sizes", [(16, 16), (31, 15), (10, 20), (15, ""), ("", 15), (15, 150)])
def test_a_divided_control_is_corrected_as_a_whole(sizes):
    sheet = THREE_ARMS.format("", "").replace(",31", ",{}").format(*sizes)
    review = ipd.read_review(sheet, columns={"n_c": "n divided"})
    frame = review.with_edit("Outcome", "Bose 2018", "control", n=30).trials().to_frame()
    assert frame.query("study == 'Bose 2018' and role == 'control'")["n"].tolist() == [30]


def test_a_divided_control_keeps_its_correction_when_another_arm_gets_its_n():
    sheet = THREE_ARMS.format("", "").replace(",31", ",15").replace(",32,", ",,")
    review = ipd.read_review(sheet, columns={"n_c": "n divided"})
    review = review.with_edit("Outcome", "Bose 2018", "control", n=34).with_edit(
        "Outcome", "Bose 2018", "Yoga", n=29
    )
    frame = review.updated(THREE_ARMS.format("", "").replace(",31", ",15"))[0].trials().to_frame()
    assert frame.query("study == 'Bose 2018'")["n"].tolist() == [29, 34, 32]


def test_rows_of_final_values_and_changes_are_not_parts_of_an_arm():
    sheet = """Study,Type,Intervention,n_e,mean_e,sd_e,n_c,mean_c,sd_c
Abel 2019,Final,Yoga,24,25.0,7.0,26,29.0,6.2
Abel 2019,Change,Yoga,24,-6.0,5.0,26,-2.0,5.2
Bose 2018,Final,Yoga,30,26.0,7.1,15,29.4,6.4
Bose 2018,Final,Pilates,32,27.2,6.6,15,29.4,6.4
"""
    review = ipd.read_review(sheet, columns={"n_c": "n divided"}).with_edit(
        "Outcome", "Abel 2019", "Yoga", n=28
    )
    assert review.trials().to_frame()["n"].tolist() == [28, 26, 30, 30, 32]


def test_a_summary_of_people_is_not_corrected_in_their_place():
    people = ipd.read_review(ipd.pseudo_ipd(ipd.example("sleep_apnea"), seed=1).drop(columns="treated"))
    arm = people.trials().to_frame().iloc[0]
    with pytest.raises(ipd.DataError) as raised:
        people.with_edit(next(iter(people.recipes)), arm.study, arm.arm, mean_followup=20)
    assert raised.value.note.code == "from_people"


def test_another_outcome_keeps_nothing_that_was_said_of_the_old_one(review):
    said = review.with_changes(PAIN, unit="mm", important_difference=10, certainty={"grade": "low"}, r=0.6)
    recipe = said.with_changes(PAIN, outcome="Sleep", name="Mine").recipe("Mine")
    assert (recipe.settings, recipe.certainty.grade) == ({"r": 0.6}, None)
    assert said.with_changes(PAIN, outcome=["Pain", "Sleep"], name="Mine").settings("Mine").unit == "mm"


def test_the_explorer_names_what_another_model_withdrew():
    review = ipd.read_review(long_sheet(["Pain"], trials=4)).with_changes(PAIN, tau2_method="DL")
    explorer = Driver(review).act("Data").act("Model", "Compare several treatments (network)")
    assert explorer.session.notice.text.startswith("That withdrew “Heterogeneity estimator”.")


def test_the_latest_rating_holds_under_any_of_a_domains_names(review):
    domain = review.bias().domains[0]
    rated = review.with_bias([("Trial 1", domain, "low")]).with_bias([("Trial 1", "D1", "high")])
    assert rated.with_bias([("Trial 1", domain, "some")]).bias().levels["Trial 1"][domain] == "some"


def test_ratings_of_an_unknown_outcome_are_not_given_to_the_others(review):
    with pytest.raises(ipd.DataError, match="Pain intensity is not in the review"):
        review.with_bias_sheet("Study,Outcome,Overall\nTrial 1,Pain intensity,High\n")


def test_a_filter_on_risk_follows_the_level_and_not_the_tools_word(review):
    rated = review.with_bias([("Trial 1", "Overall", "some")], tool="rob1")
    word = rated.bias().tool.words["some"]
    without = rated.with_changes(PAIN, without={"Overall risk of bias": [word]}).with_bias(tool="rob2")
    assert without.bias().tool.words["some"] != word and without.settings(PAIN).exclude == ("Trial 1",)


def test_a_sheets_own_overall_rating_is_listed_once():
    sheet = long_sheet(["Pain"], trials=4).assign(**{"Overall risk of bias": "Low"})
    assert ipd.read_review(sheet).data.columns.count("Overall risk of bias") == 1


def test_a_planned_effect_is_for_every_trial(review):
    planned = review.with_planned(sensitivity={"Final": {"effect": "followup"}})
    routed = planned.with_changes(PAIN, routes={"Trial 1": "change"})
    assert routed.sensitivity_table()["estimate"][1] == planned.sensitivity_table()["estimate"][1]


def test_a_scripted_review_is_updated_without_further_analyses(review):
    exec(review.script().replace("print(review)", ""), scope := {})
    assert list(scope["review"].updated(long_sheet(["Pain", "Sleep"], trials=4))[0].recipes) == [PAIN, SLEEP]
