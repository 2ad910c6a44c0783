"""Layouts that reviewers bring to a network or to cross-over trials, each beside a plainer one."""

import re

import pytest
from sheets import question

import pseudoipd as ipd

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")


def compared(sheet, **answers):
    found = ipd.network(ipd.read_review(sheet, **answers), reference="Placebo").comparisons
    return {
        (row.treatment, row.versus): (round(row.estimate, 8), round(row.se, 8)) for row in found.itertuples()
    }


def errors(sheet, **answers):
    return ipd.analyse(ipd.read(sheet, **answers)).primary.studies.se.tolist()


@pytest.mark.parametrize(
    "sheet",
    [
        """Study,Intervention,Comparator,Mean I,SD I,N I,Mean C,SD C,N C
Abel 2019a,Yoga,Placebo,18,5,50,20,5.1,51
Abel 2019b,Pilates,Placebo,17,5.2,52,20,5.1,51
Cruz 2020,Pilates,Placebo,19,5.3,40,21,5.5,41
Egan 2021,Yoga,Placebo,17,4.1,33,19.5,4.4,34""",
        """Study,Intervention,Comparator,Events I,N I,Events C,N C
Abel 2019a,A,Placebo,12,101,20,100
Abel 2019b,A,B,12,101,8,99
Cruz 2020,B,Placebo,9,82,15,80""",
        """Study,Intervention,Comparator,Mean I,SD I,N I,Mean C,SD C,N C
Abel 2019a,Yoga,Placebo,18,5,50,20,5.1,51
Abel 2019b,Pilates,Placebo,17,5.2,52,20,5.1,51
Abel 2019c,Yoga,Pilates,18,5,50,17,5.2,52
Egan 2021,Yoga,Placebo,17,4.1,33,19.5,4.4,34""",
    ],
)
def test_a_lettered_trial_of_three_arms(sheet):
    assert compared(sheet, rows={"same_control": "one"}) == compared(re.sub("2019[abc]", "2019", sheet))


BUGS = """Study,t1,r1,n1,t2,r2,n2,t3,r3,n3
Abel 2019,Placebo,20,100,A,12,101,B,8,99
Cruz 2020,Placebo,15,80,B,9,82,,,
Diaz 2021,A,5,60,B,3,61,,,"""


def test_the_treatments_of_a_bugs_table():
    assert compared(BUGS) == compared(BUGS.replace(",t", ",trt"))
    assert len(compared(BUGS)) == 3


def test_arms_that_are_only_numbered_make_no_network():
    with pytest.raises(ipd.DataError) as error:
        compared(BUGS, columns=dict.fromkeys(("t1", "t2", "t3"), "ignore"))
    assert error.value.note.code == "numbered_arms"


def test_differences_whose_placebo_comes_first_or_that_cover_every_pair():
    start = "studlab,treat1,treat2,TE,seTE\nAbel,A,Placebo,-2,0.7\nCruz,B,Placebo,-2.5,0.8\n"
    start += "Hill,A,C,2,0.5\nHill,B,C,1,0.5\n"
    awkward = compared(start + "Hill,A,B,1,0.5\nEgan,Placebo,A,0.5,0.3", contrast="followup")
    assert awkward == compared(start + "Egan,A,Placebo,-0.5,0.3", contrast="followup")


def test_an_arm_that_gathers_the_doses_of_one_drug_among_others():
    arms = (
        "Placebo,20,100",
        "Drug A 10 mg,12,101",
        "Drug A 20 mg,8,99",
        "Drug B,11,103",
        "Drug A combined,20,198",
    )
    trials = ipd.read("\n".join(["Study,Treatment,Events,N", *(f"Abel,{arm}" for arm in arms)]))
    assert trials.to_frame().n.tolist() == [100, 101, 99, 103]


def test_geometric_means_need_no_measure_in_a_network():
    sheet = "Study,Arm,N,GMT (95% CI)\nA,Placebo,50,30 (24-37.5)\nA,X,50,60 (48-75)\n"
    sheet += "B,Placebo,40,40 (32-50)\nB,X,41,80 (64-100)"
    assert compared(sheet)["X", "Placebo"][0] == pytest.approx(0.693147)


def test_limits_are_quartiles_where_the_row_says_so():
    sheet = """Study,Arm,N,Reported as,Mean/median,Lower,Upper,SD
Abel,Placebo,50,Median (IQR),8,5,13,
Abel,A,50,Median (IQR),6,4,10,
Cruz,Placebo,40,Mean (SD),9.5,,,6
Cruz,A,41,Mean (SD),6.6,,,4.5"""
    assert errors(sheet) == errors(sheet.replace("Lower,Upper", "Q1,Q3"))


CROSSED = """Study,Design,n_e,mean_e,sd_e,n_c,mean_c,sd_c,{}
Abel,Crossover,20,18,5,20,20,5,{}
Cruz,Parallel,82,19,5,80,21,5"""


def test_a_difference_that_only_cross_over_trials_give():
    sheet = CROSSED.format("Paired MD,SE of paired MD", "-2,0.5")
    assert question(sheet).note.code == "contrast"
    assert errors(sheet, contrast="followup")[0] == pytest.approx(0.5)


def test_a_correlation_that_only_cross_over_trials_give():
    sheet = CROSSED.format("Within-patient correlation", "0.8")
    paired = pytest.approx((2 * 25 * 0.2 / 20) ** 0.5)
    assert errors(sheet, columns=question(sheet).choices["columns"][0])[0] == paired
    assert errors(CROSSED.format("Correlation between periods", "0.8"))[0] == paired


def test_treated_arms_that_agree_by_chance():
    header = "Study,Intervention,Events I,N I,Events C,N C\n"
    sheet = header + "Kim 2020a,Drug,3,30,12,30\nKim 2020b,Drug,3,30,9,30"
    assert question(sheet).note.code == "same_control"
    assert len(ipd.read(sheet, rows={"same_control": "separate"}).studies) == 2
    assert ipd.read(sheet.replace(",9,", ",12,")).to_frame().n.sum() == 90


@pytest.mark.parametrize("parts", [("18,5", "18.5,5"), (",", ",")])
def test_a_combined_arm_that_its_namesakes_do_not_add_up_to(parts):
    rows = (
        "Control,30,20,5",
        f"Exercise A,15,{parts[0]}",
        f"Exercise B,15,{parts[1]}",
        "Exercise (combined),30,14,5",
    )
    trials = ipd.read("\n".join(["Study,Arm,N,Mean,SD", *(f"Abel,{row}" for row in rows)]))
    assert 14 in trials.to_frame().mean_followup.tolist()


def test_another_difference_from_a_row_that_begins_with_the_control_is_not_guessed():
    sheet = "Study,treat1,treat2,MD,SE\nAbel,A,Placebo,-2,0.7\nBerg,A,Placebo,-2,0.6\nCruz,Placebo,A,-2,0.8"
    assert compared(sheet, contrast="followup")["A", "Placebo"][0] == pytest.approx(-2)


def test_columns_of_visits_called_t1_and_t2_name_no_arms():
    sheet = "Study,T1,T2,N 1,Mean 1,SD 1,N 2,Mean 2,SD 2\nAbel,4 weeks,8 weeks,20,5,2,21,7,2"
    assert question(sheet).note.code == "control"


def test_a_medians_limits_that_its_row_does_not_explain():
    sheet = """Study,Arm,N,Reported as,Median,Lower,Upper
Abel,Placebo,50,Median (range),8,1,23
Abel,A,50,Median (range),6,1,20
Cruz,Placebo,40,Median,9,6,13
Cruz,A,41,Median,6,4,10"""
    frame = ipd.read(sheet, columns=question(sheet).choices["columns"][0]).to_frame()
    assert (frame.max_followup[0], frame.q3_followup[2]) == (23, 13)
