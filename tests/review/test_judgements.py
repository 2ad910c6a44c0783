"""Risk of bias, and the evidence for a summary of findings."""

import numpy as np
import pytest
from whole_reviews import long_sheet

import pseudoipd as ipd
from pseudoipd.review.bias import COLUMN, TOOLS
from pseudoipd.review.certainty import FamiliarScale
from pseudoipd.review.planned import READY

SHEET = long_sheet(["Pain", "Sleep"], trials=4).assign(Blinding="open-label")
PAIN, SLEEP = "Pain, 12 weeks", "Sleep, 12 weeks"
ROB1 = list(TOOLS["rob1"].domains)


def by_trial(*values):
    return SHEET.Study.map({f"Trial {k}": value for k, value in enumerate(values, 1)})


@pytest.fixture(scope="module")
def review():
    return ipd.read_review(SHEET)


def test_rob2_in_the_sheet_gives_a_filter_and_a_subgroup():
    rated = SHEET.assign(
        d1="Low", d2="Low", d3=by_trial("Low", "High risk", "some concerns", "low"), d4="low", d5="L"
    )
    review = ipd.read_review(rated)
    table = review.bias(PAIN)
    assert (table.tool.title, table.domains[2]) == ("RoB 2", "Missing outcome data")
    assert table.overall == {"Trial 1": "low", "Trial 2": "high", "Trial 3": "some", "Trial 4": "low"}
    assert "Trial 4" not in review.with_bias([("Trial 4", "Missing outcome data", "")]).bias().overall
    planned = review.with_planned([COLUMN], {"Filtered": READY["Without high risk of bias"]})
    assert planned.subgroup_table().subgroup.tolist()[:3] == ["Low", "Some concerns", "High"]
    without = ipd.analyse(ipd.read(SHEET, outcome="Pain"), exclude="Trial 2").primary.estimate
    assert planned.sensitivity_table().estimate[1] == pytest.approx(without)


def test_the_sheets_overall_rating_and_score_are_taken_as_given():
    rated = SHEET.assign(
        **dict.fromkeys(ROB1, "Unclear"), **{"Overall risk of bias": "Low", "PEDro": by_trial(5, 6, 7, 8)}
    )
    table = ipd.read_review(rated).bias()
    assert (table.tool.title, table.derived, set(table.overall.values())) == ("RoB 1", (), {"low"})
    assert table.frame().loc[2, ["Allocation concealment", "PEDro"]].tolist() == ["Unclear", 7]


def test_a_symbol_is_never_guessed():
    review = ipd.read_review(SHEET.assign(**dict.fromkeys(ROB1, by_trial("+", "x", "?", "+"))))
    assert (review.bias().unread, review.bias().overall) == (("+", "x"), {"Trial 3": "some"})
    assert review.with_bias(meanings={"+": "low", "x": "high"}).bias().overall["Trial 2"] == "high"


def test_a_rating_for_an_outcome_overrules_one_for_the_trial(review):
    rated = review.with_bias([("Trial 1", "Overall", "high", "Sleep"), ("Trial 1", "Overall", "low")])
    assert [rated.bias(name).overall["Trial 1"] for name in (PAIN, SLEEP, None)] == ["low", "high", "high"]
    assert rated.bias().worst_of_several and not rated.bias(PAIN).worst_of_several
    assert not review.bias()


def test_a_second_sheet_is_matched_by_name_and_says_what_was_not(review):
    second = (
        "Risk of bias assessment\n"
        "Author,No.,Outcome,Randomisation process,Support,Overall\n"
        "Unknown,9,Pain,Low,,Low\n"
        "trial et al.,1,Pain,Low,Sealed opaque envelopes were kept off site,Some concerns\n"
        "TRIAL,2,,High,,High\n"
    )
    rated, notes = review.with_bias_sheet(second)
    assert rated.bias(PAIN).overall == {"Trial 1": "some", "Trial 2": "high"}
    assert rated.bias(SLEEP).overall == {"Trial 2": "high"}
    assert [(note.code, note.row) for note in notes] == [("unmatched", 3), ("unrated", None)]
    with pytest.raises(ipd.DataError) as raised:
        review.with_bias_sheet("Study,Overall\nTrial 1,Low\nTrial 1,High\n")
    assert raised.value.problems[0].code == "rated_twice"


def test_the_evidence_is_weighed_and_certainty_is_left_to_the_reviewer(review):
    rated = review.with_bias([("Trial 1", "Overall", "high"), ("Trial 4", "Overall", "high")])
    for arm in ("treatment", "control"):
        rated = rated.with_edit(PAIN, "Trial 2", arm, r=0.6)
    found = rated.with_changes(PAIN, important_difference=3).findings()[0]
    weight = found.analysis.primary.studies.weight
    assert found.weight_by_bias == pytest.approx({"high": weight[0] + weight[3], None: weight[1] + weight[2]})
    assert found.weight_assuming_r == pytest.approx(100 - weight[1])
    controls = SHEET.query("Outcome == 'Pain' and Arm == 'Usual care'")["Final mean"]
    assert found.control_means == (controls.min(), controls.max())
    assert found.thresholds_within((-4, 1)) == ("important decrease", "no effect")
    assert found.certainty.grade is None


def test_an_smd_is_reexpressed_in_its_familiar_scales_own_direction():
    sheet = SHEET.query("Outcome == 'Pain'").assign(
        Scale=by_trial("VAS", "VAS", "VAS", "SF-36"), Direction=by_trial("lower", "lower", "lower", "higher")
    )
    review = ipd.read_review(sheet).with_changes(PAIN, measure="SMD")
    smd = review.analyses[PAIN].primary.estimate
    for chosen, scale, sign in ((None, "VAS", 1), ({"name": "sf-36"}, "SF-36", -1)):
        arms = sheet[sheet.Scale == scale]
        sd = np.sqrt((arms["Final SD"] ** 2 * (arms.N - 1)).sum() / (arms.N - 1).sum())
        found = review.with_changes(PAIN, familiar_scale=chosen).findings()[0].reexpressed
        assert found.estimate == pytest.approx(sign * smd * sd)
        assert found.ci[0] < found.estimate < found.ci[1]
    given = review.with_changes(PAIN, familiar_scale={"name": "NRS", "sd": 2, "direction": "higher"})
    assert given.findings()[0].reexpressed.estimate == pytest.approx(-2 * smd)


def test_a_scale_that_trials_scored_in_different_ways_lends_no_sd():
    sheet = SHEET.query("Outcome == 'Pain'").assign(Scale=by_trial("VAS", "VAS", "VAS", "NRS"))
    numbers = [column for column in sheet if "mean" in column or "SD" in column]
    sheet.loc[sheet.Study == "Trial 1", numbers] /= 10
    assert ipd.read_review(sheet).with_changes(PAIN, measure="SMD").findings()[0].reexpressed is None


def rated(*ratings, **options):
    return ipd.read_review(long_sheet(["Pain", "Sleep"], trials=3)).with_bias(ratings, **options).bias()


def test_the_worst_of_a_trial_s_outcomes_stands_for_it_and_that_is_said():
    table = rated(("Trial 1", "Overall", "high", "Pain"), ("Trial 1", "Overall", "low", "Sleep"))
    assert (table.overall, table.worst_of_several) == ({"Trial 1": "high"}, True)
    assert not rated(("Trial 1", "Overall", "high")).worst_of_several


def test_scores_are_numbers_under_a_score_s_name_and_may_be_zero():
    table = rated(("Trial 1", "PEDro", "0"), ("Trial 2", "PEDro", "6,5"), ("Trial 1", "Sites", "3"))
    assert table.scores == {"PEDro": {"Trial 1": 0, "Trial 2": 6.5}}
    words = rated(("Trial 1", "Study quality", "7"), ("Trial 2", "Study quality", "high"))
    assert not words.scores and words.unread == ("7",)


def test_a_domain_of_another_tool_needs_only_one_rating_that_can_be_read():
    table = rated(
        ("Trial 1", "Funding", "low"), ("Trial 2", "Funding", "odd"), ("Trial 1", "Missing data", "low")
    )
    assert (table.tool.title, table.codes["Funding"], table.unread) == ("Risk of bias", "D1", ("odd",))


def test_a_table_s_column_is_a_rating_only_if_all_of_it_reads_as_one():
    sheet = long_sheet(["Pain"], trials=2)
    for entries, overall in ((["Low", "High"], 2), (["Low", "See the text"], 0)):
        trials = ipd.read(sheet).with_trial_values(
            {"Risk of bias": dict(zip(sheet.Study.unique(), entries, strict=True))}
        )
        assert len(ipd.Review.of(trials).bias().overall) == overall


SECOND_SHEET = """Our ratings,,,,,
Study,Outcome,Overall,Reason for the overall rating,Funding,Group
Trial 9,Pain,Low,Short,Low,Low
Trial 1,All,High,Nobody was blinded and a third dropped out,Low,Low
Trial 2,Pain,Low,Fine,High,Mid
Trial 3,,Low,,Unsure,Top
"""


def test_a_second_sheet_s_ratings_are_told_from_its_reasons_and_other_columns():
    review, notes = ipd.read_review(long_sheet(["Pain", "Sleep"], trials=3)).with_bias_sheet(SECOND_SHEET)
    entries = review.data.ratings.entries
    assert {one.domain for one in entries} == {"Overall", "Funding"}
    assert [one.outcome for one in entries if one.domain == "Overall"] == ["", "Pain", ""]
    assert [(note.code, note.row) for note in notes] == [("unmatched", 3)]


@pytest.mark.parametrize(
    ("sheet", "code"),
    [
        ("Study,Overall\nOther,Low\n", "no_trials"),
        ("Trial 1,Low\nTrial 2,High\n", "no_ratings"),
        ("Study,Overall\nTrial 1,\n", "no_ratings"),
    ],
)
def test_a_second_sheet_with_nothing_to_take_is_refused(sheet, code):
    with pytest.raises(ipd.DataError) as refusal:
        ipd.read_review(long_sheet(["Pain"], trials=2)).with_bias_sheet(sheet)
    assert refusal.value.note.code == code


def test_a_name_that_two_trials_could_have_matches_neither():
    sheet = long_sheet(["Pain"], trials=3).replace({"Trial 1": "Peña 2019", "Trial 2": "Pena, 2019"})
    review, _ = ipd.read_review(sheet).with_bias_sheet("Study,Overall\nPena et al 2019,High\nTrial 3,Low\n")
    assert review.bias().overall == {"Trial 3": "low"}


def test_a_second_sheet_s_header_may_have_gaps_and_lie_above_trials_of_another_review(review):
    second = (
        "Study,Outcome,Overall,,Notes\n"
        "Unknown,all,High,High,risk of bias\n"
        "Trial 1,all,Low,High,high\n"
        "Trial 2,Pain,Some concerns,High,see text\n"
        "Trial 3,Falls,High,High,see text\n"
    )
    rated, notes = review.with_bias_sheet(second)
    assert rated.bias(PAIN).levels["Trial 1"] == rated.bias(SLEEP).levels["Trial 1"] == {"Overall": "low"}
    assert rated.bias(PAIN).overall["Trial 2"] == "some" and notes[0].row == 2
    assert "Trial 3" not in rated.bias().overall  # it is rated for an outcome that the review lacks


def test_a_familiar_scale_s_sd_may_be_small_but_not_zero():
    assert FamiliarScale(name="EQ-5D", sd=0.2).sd == 0.2
    with pytest.raises(ipd.DataError):
        FamiliarScale(name="EQ-5D", sd=0)


@pytest.mark.parametrize(
    ("cell", "outcomes"),
    [("All outcomes", [""]), ("N/A", [""]), ("Pain, Sleep", ["Pain", "Sleep"]), ("Pain and disability", [])],
)
def test_a_second_sheet_may_rate_several_outcomes_in_a_row(cell, outcomes):
    review = ipd.read_review(long_sheet(["Pain", "Sleep"], trials=3))
    review, _ = review.with_bias_sheet(f'Study,Outcome,Overall\nTrial 1,"{cell}",High\nTrial 2,Pain,Low\n')
    assert [one.outcome for one in review.data.ratings.entries if one.study == "Trial 1"] == outcomes
