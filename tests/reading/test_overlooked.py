"""A column that would change a number is read, or asked about, whatever its header's wording."""

import re

import pytest
from sheets import FIVE, REVIEW, question, quietly, table

HEADERS = dict(zip(FIVE, ["N", "Pre mean", "Pre SD", "Post mean", "Post SD"], strict=True))
R = [0.62, 0.71, 0.5, 0.55, 0.6, 0.66]
SD_CHANGE = [5.1, 4.8, 4.1, 4.0, 6.6, 6.4]
FEWER = [21, 22, 37, 33, 13, 16]


def down(more, without=()):
    return REVIEW.drop(columns=[*without]).rename(columns={"role": "Group", **HEADERS}).assign(**more)


def across(more, without=()):
    sheet = down(more, without).set_index(["study", "Group"]).unstack().swaplevel(axis=1)
    sheet = sheet[["treatment", "control"]]
    return sheet.set_axis([" ".join(parts) for parts in sheet.columns], axis=1).reset_index()


def answered(sheet, choice=0, code="overlooked"):
    note = question(sheet).note
    assert note.code == code
    return quietly(sheet, columns=note.remedies[choice].value)


def column(trials, field):
    return [value for (value,) in table(trials, field)]


@pytest.mark.parametrize("layout", [down, across])
class TestEitherLayout:
    @pytest.mark.parametrize(
        "header",
        [
            "Correlation between baseline and follow-up", "Corr baseline/FU", "Baseline-final correlation",
            "Pearson's r", "Correlation coefficient (r)", "r_T0_T1", "Correlation pre vs post", "corr_coef",
        ],
    )  # fmt: skip
    def test_a_correlation_is_read(self, layout, header):
        assert column(quietly(layout({header: R})), "r") == R

    @pytest.mark.parametrize(
        ("header", "values", "field"),
        [
            ("assumed r", R, "r"),
            ("cor_pp", R, "r"),
            ("SDdiff", SD_CHANGE, "sd_change"),
            ("SD of differences", SD_CHANGE, "sd_change"),
            ("Within-group p", [0.001, 0.03, 0.002, 0.04, 0.01, 0.2], "p_change"),
            ("Completers", FEWER, "n"),
            ("N included in analysis", FEWER, "n"),
            ("Schools randomised", [2, 2, 4, 4, 3, 3], "clusters"),
        ],
    )
    def test_it_is_asked_about(self, layout, header, values, field):
        sheet = layout({header: values})
        assert column(answered(sheet), field) == values
        assert table(answered(sheet, -1), *FIVE, field) == table(quietly(layout({})), *FIVE, field)

    @pytest.mark.parametrize(
        ("header", "values"),
        [
            ("Age SD", SD_CHANGE),
            ("PTSD years", [3, 5, 4, 6, 7, 5]),
            ("Completion rate", FEWER),
            ("Lost to follow-up after 1 year", [3, 4, 4, 6, 2, 1]),
            ("Corr author papers", [3, 3, 12, 12, 7, 7]),
        ],
    )
    def test_other_columns_raise_no_question(self, layout, header, values):
        assert table(quietly(layout({header: values})), *FIVE) == REVIEW[FIVE].to_numpy().tolist()

    def test_an_icc_beside_its_clusters(self, layout):
        icc = [0.02, 0.02, 0.05, 0.05, 0.01, 0.01]
        assert column(answered(layout({"Clusters (n)": [2, 2, 4, 4, 3, 3], "ICC used": icc})), "icc") == icc

    def test_one_visits_spread_under_an_unknown_word(self, layout):
        errors = [1.5, 1.3, 0.9, 0.8, 2.4, 2.1]
        trials = answered(layout({"Post SErr": errors}, ["sd_followup"]), 1, "no_spread")
        assert column(trials, "se_followup") == errors

    def test_a_design_effect_is_said_to_be_unused(self, layout):
        trials = quietly(layout({"Design effect": [1.2, 1.2, 1.5, 1.5, 1, 1]}))
        assert [note.code for note in trials.reading.cautions] == ["design_effect"]


def test_a_question_about_one_outcome_leaves_the_other_alone():
    numbers = REVIEW[FIVE[1:]].rename(columns=HEADERS)
    sheet = down({}, FIVE[1:]).join(numbers.add_prefix("Pain ")).join(numbers.add_prefix("Sleep "))
    sheet["Pain assumed r"] = R
    assert column(quietly(sheet, outcome="Sleep"), "r") == [None] * 6
    said = question(sheet, outcome="Pain").note.remedies[0].value
    assert column(quietly(sheet, outcome="Pain", columns=said), "r") == R
    assert column(quietly(sheet, outcome="Sleep", columns=said), "r") == [None] * 6


def test_a_baseline_under_another_name():
    sheet = across({}).rename(columns=lambda header: header.replace("treatment", "intervention"))
    trials = answered(
        sheet.rename(columns=lambda header: re.sub("Pre (.*)", r"\1 prior to intervention", header))
    )
    assert table(trials, *FIVE) == REVIEW[FIVE].to_numpy().tolist()


def test_the_number_in_an_itt_analysis_is_asked_about():
    assert column(answered(down({"nitt": FEWER})), "n") == FEWER


def test_one_cluster_size_for_arms_that_run_across_is_asked_about():
    sheet = across({}).assign(study_cluster_size=[4.5, 6.2, 3.1])
    assert column(answered(sheet, 1), "cluster_size") == [4.5, 4.5, 6.2, 6.2, 3.1, 3.1]


@pytest.mark.parametrize(
    "quartiles", [("iqr_l", "iqr_u"), ("1Q", "3Q"), ("25thpercentile", "75thpercentile")]
)
def test_quartiles_are_read(quartiles):
    sheet = "Study,Group,N,Median,{},{}\nAbel,Yoga,24,22,16,27\nAbel,Control,26,28,22,35\n".format(*quartiles)
    assert table(quietly(sheet), "q1_followup", "q3_followup") == [[16, 27], [22, 35]]


def test_a_time_of_evaluation_is_a_visit():
    assert column(quietly(down({"evaluation_time": "Retention"})), "time") == ["Retention"] * 6
