"""How a reading is shown, and how a table is written."""

import zipfile

import openpyxl
import pandas as pd
import pytest
from sheets import REVIEW, quietly

from pseudoipd import DataError
from pseudoipd.trials import Trials
from pseudoipd.trials.writing import write_trials

SHEET = """Pain at six weeks
Study,Group,N,Pre M,Pre SD,Post M,Post SD,Country
<b>Abel</b>,Yoga\x1b[2J,24,31.5,6.1,22.4,7.3,Peru
<b>Abel</b>,Wait list,26,30.8,5.9,28.1,6.6,Peru
Cruz,Yoga,unclear,28.2,4.4,20.9,5.8,Spain
Cruz,Wait list,39,28.9,4.9,26.5,5.1,Spain
"""
FORMULAS = ["=1+1", "+1", "-5 mg", "@x", "{=A1}", "https://example.org"]


def test_the_terminal_shows_the_whole_reading():
    lines = [line.split() for line in repr(quietly(SHEET)).splitlines()]
    assert ["Pre", "SD", "sd_baseline"] in lines
    assert ["<b>Abel</b>", "Wait", "list", "control", "26", "30.8", "5.9", "28.1", "6.6"] in lines
    assert ["row", "5,", "N", "unclear", "not", "a", "number"] in lines
    assert ["row", "1", "Pain", "at", "six", "weeks", "a", "title"] in lines
    assert ["Country"] in lines


def test_labels_stay_text():
    trials = quietly(SHEET)
    assert "\x1b" not in repr(trials)
    assert "<b>" not in trials._repr_html_()
    assert "&lt;b&gt;Abel" in trials._repr_html_()


def test_a_long_table_says_where_the_rest_is():
    frame = pd.concat([REVIEW.assign(study=REVIEW.study + f" {copy}", n=20 + copy) for copy in range(10)])
    assert "20 more in .to_frame()" in repr(Trials.from_frame(frame))


def test_a_workbook_holds_no_formula_or_link(tmp_path):
    path = write_trials(REVIEW.assign(arm=FORMULAS), tmp_path / "trials.xlsx")
    cells = openpyxl.load_workbook(path).active["H"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in FORMULAS]
    assert b"hyperlink" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


def test_a_csv_guards_text_but_not_numbers(tmp_path):
    path = write_trials(REVIEW.assign(arm=FORMULAS, mean_change=-2.5), tmp_path / "trials.csv")
    written = pd.read_csv(path)
    assert written.arm.tolist()[:4] == ["'=1+1", "'+1", "'-5 mg", "'@x"]
    assert (written.mean_change == -2.5).all()


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"\.xlsx"):
        write_trials(REVIEW, tmp_path / "trials.doc")
    assert not list(tmp_path.iterdir())


def test_a_worksheet_that_is_asked_of_a_text_file_is_said_to_be_missing():
    sheet = "Study,n_e,mean_e,sd_e,n_c,mean_c,sd_c\nAbel 2019,24,22.4,7.3,26,28.1,6.6\n"
    assert [note.code for note in quietly(sheet, sheet="Sleep").reading.cautions] == ["no_worksheets"]
