"""Risk of bias, and the evidence for a summary of findings."""

import numpy as np
import pytest
from whole_reviews import long_sheet

import pseudoipd as ipd
from pseudoipd.review.bias import COLUMN, TOOLS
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
