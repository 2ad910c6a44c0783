"""RevMan's files become one row per arm. Headers are those of real exports; the trials are invented."""

import io
import json
import math
import zipfile

import pytest

from pseudoipd import DataError
from pseudoipd.reading.files import Grid, load

VERSION_5 = """\
Comparison Number,Outcome Number,Subgroup Number,Name,Data Type,Effect Measure,Events 1,Mean 1,SD 1,Total 1,\
Events 2,Mean 2,SD 2,Total 2,Effect Estimate,SE,Weight,Group Label 1,Group Label 2,Year of study
1,0,0,Diet against none,,,,,,,,,,,,,,,,
1,1,0,Relapse,DIC,RR,9,,,50,14,,,52,0.67,,100,Diet,None,
1,1,0,Abel 2019,,,0,0,0,50,14,0,0,52,0.04,1.4,100,,,2019
1,2,0,Pain,CON,SMD,0,,,65,0,,,65,-0.9,,100,Diet,None,
1,2,1,Adults,,,0,,,24,0,,,26,-0.8,,50,,,
1,2,1,Abel 2019,,,0,22.4,7.3,24,0,28.1,6.6,26,-0.8,0.3,50,,,2019
1,2,2,Children,,,0,,,41,0,,,39,-1,,50,,,
1,2,2,Cruz 2020,,,0,0,5.8,41,0,5.5,5.1,39,-1,0.2,50,,,0
1,3,0,Survival,IV,Hazard Ratio,0,,,0,0,,,0,0.8,,100,Diet,None,
1,3,0,Abel 2019,,,0,0,0,0,0,0,0,0,0.8,0.1,100,,,2019
2,0,0,Diet against drugs,,,,,,,,,,,,,,,,
2,1,0,Pain,IV,Mean Difference,0,,,0,0,,,0,1.5,,100,Diet,Drugs,
2,1,0,Dale 2012,,,0,0,0,0,0,0,0,0,1.5,0.4,100,,,2012
"""
DATA_ROWS = (
    "Analysis group,Analysis number,Analysis name,Subgroup,Applicability,Study,GIV Mean,GIV SE,Experimental mean,"
    "Experimental SD,Experimental cases,Experimental N,Control mean,Control SD,Control cases,Control N,Weight,Mean\n"
)
SETTINGS = (
    "Analysis group,Analysis number,Analysis group name,Data type,Experimental group label,Control group label,"
    "Effect measure,Overall estimates,Swap event and non-event\n"
)
RESULTS = "Study,Outcome,Data type,Effect measure,Arm,Reference arm,Sample size,Cases,Mean,SD,SE,Other mean\n"


def columns(grid, *headers):
    return [
        tuple(dict(zip(grid.rows[0], row, strict=True)).get(name, "") for name in headers)
        for row in grid.rows[1:]
    ]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_version_5():
    (grid,) = load(VERSION_5)
    first, second = "1.2 Pain (Diet against none)", "2.1 Pain (Diet against drugs)"
    assert columns(
        grid, "outcome", "effect measure", "arm", "role", "n", "events", "mean_followup", "Subgroup"
    ) == [
        ("Relapse", "RR", "Diet", "treatment", "50", "0", "", ""),
        ("Relapse", "RR", "None", "control", "52", "14", "", ""),
        (first, "SMD", "Diet", "treatment", "24", "", "22.4", "Adults"),
        (first, "SMD", "None", "control", "26", "", "28.1", "Adults"),
        (first, "SMD", "Diet", "treatment", "41", "", "0", "Children"),
        (first, "SMD", "None", "control", "39", "", "5.5", "Children"),
        (second, "MD", "Diet", "treatment", "", "", "", ""),
        (second, "MD", "Drugs", "control", "", "", "", ""),
    ]
    assert columns(grid, "diff_followup", "se_diff_followup") == [("", "")] * 6 + [("1.5", "0.4"), ("", "")]
    assert [(note.code, note.facts["outcomes"]) for note in grid.notes] == [("revman_left_out", ["Survival"])]
    assert Grid.from_dict(json.loads(json.dumps(grid.to_dict()))) == grid


def test_saved_again_with_decimal_commas():
    (grid,) = load(VERSION_5.replace(",", ";").replace("22.4", "22,4"))
    assert ("22,4",) in columns(grid, "mean_followup") and not grid.has_decimal_point.any()


G = -2 / 4 * (1 - 3 / (4 * 40 - 9))


@pytest.mark.parametrize(
    ("cells", "shown", "expected"),
    [
        ("0,0.3,5,4,0,20,7,4,0,20", -2, {"effect measure": "MD", "mean_followup": "5"}),
        ("0,0,5,4,3,20,7,4,9,20", G, {"effect measure": "SMD", "mean_followup": "5"}),
        ("0,0,0,0,4,20,0,0,10,20", 0.4, {"effect measure": "RR", "events": "4"}),
        ("0,0,5,4,4,20,7,4,10,20", 0.25, {"effect measure": "OR", "events": "4"}),
        ("0,0,0,0,4,20,0,0,10,20", -0.3, {"effect measure": "RD", "events": "4"}),
        ("0,0,0,0,0,20,0,0,0,20", "", {"events": "0"}),
        ("-0.4,0.1,0,0,0,20,0,0,0,20", -0.4, {"Effect estimate": "-0.4"}),
    ],
)
def test_rows_without_their_settings_are_told_by_revman_s_own_estimate(cells, shown, expected):
    (grid,) = load(f"{DATA_ROWS}1,1,Pain,,,A,{cells},100,{shown}")
    asked = {"effect measure", "mean_followup", "events", "Effect estimate", "diff_followup"}
    assert {name: cell for name, cell in zip(*grid.rows[:2], strict=True) if name in asked} == expected


def test_a_log_ratio_is_not_taken_for_a_difference():
    with pytest.raises(DataError) as caught:
        load(f"{DATA_ROWS}1,1,Death,,,A,-0.4,0.1,0,0,0,20,0,0,0,20,100,{math.exp(-0.4)}")
    assert [note.code for note in caught.value.problems] == ["revman_left_out"]


def subgroups(*rows):
    lines = (
        f"1,1,Pain,{group},{use},{study},,,5,4,,20,7,4,,20,{weight},-2\n"
        for group, use, study, weight in rows
    )
    (grid,) = load(DATA_ROWS + "".join(lines))
    return columns(grid, "outcome", "study")[::2], [note.code for note in grid.notes]


def test_subgroups_with_no_total_are_separate_outcomes():
    found = subgroups(("1 month", "", "A", 100), ("1 year", "", "B", 100))
    assert found == ([("Pain: 1 month", "A"), ("Pain: 1 year", "B")], [])


def test_a_study_in_two_pooled_subgroups():
    found = subgroups(("Men", "", "A", 50), ("Women", "", "A", 50))
    assert found == ([("Pain", "A (Men)"), ("Pain", "A (Women)")], ["revman_repeated_study"])
    parts = (("Low", "SUBGROUP_ONLY", "A", 50), ("High", "SUBGROUP_ONLY", "A", 50))
    assert subgroups(*parts, ("", "OVERALL_ONLY", "A", 100)) == ([("Pain", "A")], [])


@pytest.mark.parametrize("nested", [False, True])
def test_a_data_package(nested):
    package = zipped(
        {
            "CD1-analysis-data/CD1-data-rows.csv": f"\ufeff{DATA_ROWS}1,1,Pain,,,A,0.0,0.0,5,4,0,20,7,4,0,20,0,0\n"
            "1,2,No cure,,,A,0.0,0.0,0.0,0.0,4,20,0.0,0.0,9,20,0,0\n",
            "CD1-analysis-data/CD1-overall-estimates-and-settings.csv": SETTINGS
            + "1,1,Diet,Continuous,Diet,Sham,Std. Mean Difference,true,false\n"
            "1,2,Diet,Dichotomous,,,Odds Ratio,true,true\n",
            "CD1-study-data/CD1-risk-of-bias.csv": "Study,Domain (judgement): Blinding,Domain (support): Blinding\n"
            "A,High risk,Open label\n",
            "CD1-study-data/CD1-study-results.csv": f"{RESULTS}A,Pain,Arm level,,Diet,,20,,5,4,,\n",
        }
    )
    analyses, results = load(zipped({"CD1-files/CD1-data.zip": package}) if nested else package)
    assert columns(analyses, "arm", "effect measure", "sd_followup", "events", "Risk of bias: blinding") == [
        ("Diet", "SMD", "4", "", "High risk"),
        ("Sham", "SMD", "4", "", "High risk"),
        ("Experimental", "OR", "", "16", "High risk"),
        ("Control", "OR", "", "11", "High risk"),
    ]
    assert (analyses.hidden, results.hidden, results.name) == (False, True, "Study results")


def test_a_zip_of_something_else():
    with pytest.raises(DataError, match="neither"):
        load(zipped({"word/document.xml": ""}))


def test_a_contrast_row_is_no_arm():
    (grid,) = load(
        RESULTS + "Name of the study,,Arm level or contrast,,,,Number in the arm,,,,,\n"
        "A,Pain,Arm level,,Drug,,40,,3,1.2,,\nA,Pain,Arm level,,Sham,,41,,3.8,1.4,,\n"
        "A,Pain,Contrast level,MD,Drug,Sham,,,-0.7,,0.3,\n"
        "B,Pain,Contrast level,MD,Drug,Sham,30,,-0.5,,0.2,\n"
        "C,Pain,Contrast level,SMD,Sham,true,25,,,,,\nC,Pain,Contrast level,SMD,Drug,false,26,,-0.4,,0.1,\n"
        "D,Pain,Contrast level,LOG_HR,Drug,Sham,30,,-0.5,,0.2,\n"
    )
    assert columns(grid, "study", "arm", "role", "n", "mean_followup", "diff_followup", "diff_smd") == [
        ("A", "Drug", "", "40", "3", "", ""),
        ("A", "Sham", "", "41", "3.8", "", ""),
        ("B", "Drug", "treatment", "30", "", "-0.5", ""),
        ("B", "Sham", "control", "", "", "", ""),
        ("C", "Sham", "control", "25", "", "", ""),
        ("C", "Drug", "treatment", "26", "", "", "-0.4"),
    ]
    assert [(note.study, note.code) for note in grid.notes] == [
        ("A", "revman_contrast_unused"),
        ("D", "revman_left_out"),
    ]


def test_a_sheet_of_one_s_own_with_the_same_headers_is_left_alone():
    assert not load(f"{RESULTS}A,Pain,Change,,Drug,,40,,3,1.2,,\n")[0].program


@pytest.mark.parametrize("test", ["-2.262157,", ",0.05"])
def test_an_arm_s_test_against_zero_gives_its_standard_error(test):
    (grid,) = load(
        f"Study,Outcome,Data type,Arm,Sample size,Mean,t-test,P value\nA,Pain,Arm level,Drug,10,-4,{test}"
    )
    assert float(columns(grid, "se_followup")[0][0]) == pytest.approx(4 / 2.262157)  # t on 9 df, from tables


def test_none_of_none_is_no_count():
    (grid,) = load(f"{DATA_ROWS}1,1,Death,,,A,0,0,0,0,0,0,0,0,0,0,,")
    assert columns(grid, "n", "events") == [("", "")] * 2
