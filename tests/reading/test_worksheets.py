"""What one worksheet says of another's trials."""

import io

import openpyxl
import pytest
from sheets import question, table

import pseudoipd as ipd
from pseudoipd.reading import Sheet

BEFORE = ["Abel 2019,Yoga,24,35.5,6.1", "Abel 2019,Control,26,30.8,5.9"]
AFTER = ["Abel 2019,Yoga,24,25,7", "Abel 2019,Control,26,29,6.2"]
OTHER = ["Cruz 2020,Yoga,41,20.9,5.8", "Cruz 2020,Control,39,26.5,5.1"]
HEADER = "Study,Group,N,Mean,SD"


def workbook(worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in worksheets.items():
        worksheet = book.create_sheet(name)
        for row in rows:
            worksheet.append(row.split(","))
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize("names", [("Baseline", "Follow-up"), ("Pre", "Post"), ("Week 0", "Week 12")])
@pytest.mark.parametrize("first", [HEADER, "Study,Group,N,Baseline mean,Baseline SD"])
def test_a_worksheet_for_each_visit(names, first):
    book = workbook({names[1]: [HEADER, *AFTER], names[0]: [first, *BEFORE]})
    trials = ipd.read(book, sheet=question(book).note.remedies[0].value)
    assert table(trials, "mean_baseline", "sd_baseline", "mean_followup") == [
        [35.5, 6.1, 25],
        [30.8, 5.9, 29],
    ]
    assert ipd.read(book, plan=trials.plan.to_json()) == trials


def test_worksheets_for_two_follow_ups_are_not_two_outcomes():
    book = workbook({"6 weeks": [HEADER, *BEFORE], "6 months": [HEADER, *AFTER]})
    both = ["6 weeks", "6 months"]
    assert question(book, sheet=both).note.code == "time"
    assert table(ipd.read(book, sheet=both, time="last"), "mean_followup") == [[25], [29]]


def test_designs_come_from_the_worksheet_that_describes_the_trials():
    described = ["Study,Design,Country", "Abel 2019,Parallel,Peru", "Cruz et al. (2020),Cluster RCT,Spain"]
    trials = ipd.read(workbook({"Characteristics": described, "Results": [HEADER, *AFTER, *OTHER]}))
    assert list(trials.texts("design")[0]) == ["", "cluster"]
    assert "designs_elsewhere" in [note.code for note in trials.reading.cautions]


def test_a_design_beside_the_results_comes_first():
    described = ["Study,Design,Country", "Abel 2019,Cross-over,Peru"]
    results = [f"{HEADER},Design", *(f"{row},parallel" for row in AFTER)]
    assert list(ipd.read(workbook({"About": described, "Results": results})).texts("design")[0]) == [
        "parallel"
    ]


@pytest.mark.parametrize(
    "codebook",
    [
        ["Variable,Meaning,Codes", "N,People analysed,", "Group,The arm,0 = Yoga; 1 = Placebo"],
        ["Variable,Code,Label", "Group,0,Yoga", ",1,Placebo", "Sex,1,Female"],
        ["Variable,Codes", "Group,0 = Yoga", ",1 = Placebo"],
    ],
)
def test_a_legend_in_a_codebook(codebook):
    coded = [row.replace("Yoga", "0").replace("Control", "1") for row in (*AFTER, *OTHER)]
    trials = ipd.read(workbook({"Data": [HEADER, *coded], "Codebook": codebook}))
    assert table(trials, "arm", "role")[:2] == [["Yoga", "treatment"], ["Placebo", "control"]]


@pytest.mark.parametrize("gap", [[], [",,,"]])
def test_another_variables_codes_further_down_are_not_taken(gap):
    codebook = ["Variable,Meaning,,", "Group,The arm,,", *gap, ",,Blinding,0 = Yoga; 1 = Placebo"]
    coded = [row.replace("Yoga", "1").replace("Control", "0") for row in (*AFTER, *OTHER)]
    assert not ipd.read(workbook({"Data": [HEADER, *coded], "Codebook": codebook})).plan.legends


DESCRIBED = ["Study,Design,Country", "Cruz 2020,Cluster RCT,Spain"]


def test_an_excluded_namesake_gives_no_design():
    trials = ipd.read(workbook({"Excluded": DESCRIBED, "Results": [HEADER, *AFTER, *OTHER]}))
    assert not any(trials.texts("design")[0])


def test_designs_outlive_their_worksheet():
    results = [HEADER, *AFTER, *OTHER]
    sheet = Sheet.open(workbook({"Characteristics": DESCRIBED, "Results": results}))
    newer = workbook({"Results": results, "Notes": ["Study,Note,Checked", "Cruz 2020,Wrote to author,yes"]})
    for later in (
        sheet.carried_to(newer)[0],
        sheet.without_unused().with_cell(1, 2, "25"),
        sheet.carried_to("\n".join(results))[0],
    ):
        assert list(later.trials().texts("design")[0]) == ["", "cluster"]
