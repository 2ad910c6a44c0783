"""Small sheets that were once misread, with their right values. Names and numbers are invented."""

from pathlib import Path

import pytest
from sheets import question, quietly, table

import pseudoipd as ipd
from pseudoipd.reading import Meaning, Sheet

FAULTS = Path(__file__).parent / "faults"
CLEAN = -6.102


def pooled(name, settings=None, **keywords):
    return ipd.analyse(quietly(FAULTS / name, **keywords), **settings or {}).primary.estimate


def first_answer(name, **keywords):
    keyword, values = next(iter(question(FAULTS / name, **keywords).choices.items()))
    return {**keywords, keyword: values[0]}


@pytest.mark.parametrize(
    ("name", "keywords", "expected"),
    [
        ("clean.csv", {}, CLEAN),
        ("arm_name_cut.csv", {"control": "Stretching"}, CLEAN),
        ("outcome_name_has_post.csv", {"outcome": "Post-prandial glucose"}, CLEAN),
        ("outcome_name_has_range.csv", {"outcome": "Knee range of motion"}, CLEAN),
        ("head_to_head.csv", {"outcome": "SBP", "control": "Physio"}, CLEAN),
        ("time_without_unit.csv", {"time": 12}, -4.0),
        ("drop_column.csv", {"columns": {"Drop": "drop"}}, 0.98),
        ("drop_column.csv", {"where": {"Drop": None}}, 0.98),
        ("total_row.csv", {}, -3.891),
        ("points_as_thousands.csv", {"decimal": ","}, 138.2),
        ("utf8_minus.csv", {}, 0.279),
    ],
)
def test_the_pooled_effect(name, keywords, expected):
    decimals = len(str(expected).partition(".")[2])
    assert pooled(name, **keywords) == pytest.approx(expected, abs=0.6 * 10**-decimals)


@pytest.mark.parametrize(
    ("name", "keywords", "keyword", "choices"),
    [
        ("arm_name_cut.csv", {}, "control", ["Tai Chi", "Stretching"]),
        ("outcome_name_has_range.csv", {}, "outcome", ["Knee range of motion", "Pain"]),
        ("head_to_head.csv", {"outcome": "DBP"}, "control", ["Surgery", "Physio"]),
        ("time_without_unit.csv", {"time": "12 weeks"}, "time", [12]),
        ("two_ready_effects.csv", {}, "outcome", ["zinc", "sprint"]),
        ("rival_study_columns.csv", {}, "outcome", ["Itch Intensity", "Itch Interference"]),
        ("drop_column.csv", {}, "columns", [{"Drop": "drop"}, {"Drop": "moderator"}]),
        ("points_as_thousands.csv", {}, "decimal", [".", ","]),
        ("struck_rows.xlsx", {}, "rows", [{"struck": "drop"}, {"struck": "keep"}]),
        ("three_pairs_of_arms.csv", {}, "rows", [{"repeated": own} for own in ("first", "last", "drop")]),
    ],
)
def test_what_is_asked(name, keywords, keyword, choices):
    assert question(FAULTS / name, **keywords).choices[keyword] == choices


@pytest.mark.parametrize(
    ("name", "keywords", "fields", "first"),
    [
        ("statistic_by_row.csv", {}, "median_followup q1_followup sd_followup", [None, None, 12.7]),
        ("free_text_visit.csv", {}, "mean_followup mean_change", [18.2, None]),
        ("two_ready_effects.csv", {"outcome": "zinc"}, "diff_smd se_diff_smd", [1.4, 0.45]),
        (
            "endless_question.csv",
            {"contrast": "smd", "outcome": "Literacy: Spelling Test"},
            "diff_smd",
            [0.6],
        ),
        (
            "flags_as_statistics.csv",
            {"contrast": "smd"},
            "study diff_smd mean_followup",
            ["Abel et al. (2016)", 0.6, None],
        ),
        ("yi_is_smd.csv", {}, "diff_change mean_followup", [None, 38.6]),
        ("cluster_counts.csv", {}, "design clusters", ["cluster", 6]),
        ("windows_1252.csv", {}, "mean_baseline sd_followup", [27.1, 7.0]),
        ("percent_format.xlsx", {}, "events n", [24, 200]),
        ("superscript.xlsx", {}, "n", [24]),
        ("geometric_means.csv", {}, "gmean_followup ci_low_followup mean_followup", [2.1, 1.5, None]),
        ("revman_web_zeros.csv", {}, "events n mean_followup", [12, 100, None]),
    ],
)
def test_the_first_arm(name, keywords, fields, first):
    assert table(quietly(FAULTS / name, **keywords), *fields.split())[0] == first


def test_two_columns_may_be_needed_to_tell_rows_apart():
    wanted = {"MA": "Overall", "ma2": "between"}
    assert wanted in question(FAULTS / "two_selector_columns.csv", contrast="smd").choices["where"]
    found = pooled("two_selector_columns.csv", {"measure": "SMD"}, contrast="smd", where=wanted)
    assert found == pytest.approx(0.25, abs=5e-3)


def test_revmans_comparisons_stay_apart_and_its_measure_is_kept():
    name = "revman_web_two_comparisons.csv"
    assert pooled(name, **first_answer(name)) == pytest.approx(-0.88, abs=5e-3)
    assert quietly(FAULTS / "revman5_smd.csv").reading.measure == "SMD"


def test_a_row_says_that_its_cells_are_medians():
    found = table(quietly(FAULTS / "statistic_by_row.csv"), "median_followup", "q1_followup", "mean_followup")
    assert found[4] == [46, 39, None]


def test_every_bad_cell_is_marked_and_can_be_corrected():
    sheet = Sheet.open(FAULTS / "three_typos.csv")
    assert {(3, 6), (6, 6), (7, 5)} <= {cell[1:] for cell in sheet.doubts()}
    sheet = sheet.with_cell(3, 6, "11.9").with_cell(6, 6, "11,2").with_cell(7, 5, "46.6")
    assert not sheet.doubts()
    assert ipd.analyse(sheet.trials()).primary.estimate == pytest.approx(CLEAN, abs=1e-3)
    assert [(edit.old, edit.new) for edit in sheet.trials().edits] == [
        (1.74, 11.9),
        (-11.2, 11.2),
        ("4o.6", 46.6),
    ]


def test_a_visit_that_is_not_near_the_time_is_not_pooled():
    assert question(FAULTS / "visits_differ.csv", outcome="Sleep", time="12 weeks").note.code == "no_visit"


def test_a_trial_is_not_split_by_a_second_column_of_names():
    assert len(quietly(FAULTS / "rival_study_columns.csv", outcome="Itch Interference").studies) == 3


def test_each_of_three_arms_is_counted_once():
    trials = quietly(FAULTS / "three_pairs_of_arms.csv", rows={"repeated": "first"})
    assert trials.to_frame().groupby("study").n.sum()["Abel 2022"] == 173


def test_letters_for_visits():
    trials = quietly(FAULTS / "one_letter_headers.csv", **first_answer("one_letter_headers.csv"))
    assert table(trials, "mean_baseline", "mean_followup", "mean_change")[::2] == [
        [21.0, 23.5, None], [22.4, 24.1, 1.7], [19.7, None, 1.2], [20.3, 22.0, None],
    ]  # fmt: skip


def test_only_the_columns_named_are_used():
    visits = {"b": "baseline", "p": "followup"}
    arms = {"i": "treatment", "c": "control"}
    columns = {f"n.{code}": f"n_{arm}" for code, arm in arms.items()} | {
        f"{letter}_{at}.{code}": f"{statistic}_{visit}_{arm}"
        for letter, statistic in (("m", "mean"), ("sd", "sd"))
        for at, visit in visits.items()
        for code, arm in arms.items()
    }
    trials = quietly(FAULTS / "one_letter_headers.csv", columns=columns, only=True)
    assert table(trials, "mean_baseline", "mean_followup", "mean_change")[2] == [22.4, 24.1, None]
    assert "m_c.i" in trials.moderators


def test_headers_without_a_word_for_the_mean():
    sheet = Sheet.open(FAULTS / "no_word_for_mean.csv")
    assert [note.code for note in sheet.questions] == ["no_arms", "spread_visit"]
    sheet = sheet.answer(sheet.questions[1].remedies[0]).with_columns({3: Meaning("arm")}).with_control("NP")
    trials = sheet.trials(outcome="Row")
    assert len(trials.studies) == 3
    assert table(trials, "role", "n", "mean_baseline", "sd_baseline", "mean_followup")[1] == [
        "treatment",
        11,
        59.4,
        7.9,
        69.3,
    ]


def test_a_paired_t_gives_the_correlation():
    assert quietly(FAULTS / "paired_t.csv").complete().to_frame().r[0] == pytest.approx(0.672, abs=5e-4)


def test_adjusted_means_are_standardised_by_the_whole_sd():
    arden = pooled("adjusted_means.csv", {"measure": "SMD"}, where={"study_id": "Arden"})
    assert arden == pytest.approx(-0.70, abs=5e-3)


def test_a_p_between_arms_is_kept_where_an_sd_is_missing():
    assert table(quietly(FAULTS / "sd_from_p.csv"), "p_diff_followup")[2] == [0.98]


def test_cells_as_people_see_them():
    assert "#DIV/0!" in quietly(FAULTS / "error_cell.xlsx").reading.unused_frame().value.tolist()
    first, second = table(quietly(FAULTS / "merged_number.xlsx"), "r")[:2]
    assert first == second != [None]
    assert any(study.startswith("Na") for study in quietly(FAULTS / "author_called_na.xlsx").studies)


def test_a_contrast_row_is_no_arm():
    assert table(quietly(FAULTS / "revman_web_contrast_row.csv"), "arm") == [["Drug"], ["Placebo"]] * 2
