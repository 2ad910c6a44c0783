"""From a sheet to an analysis, through the messages that the browser sends."""

import pandas as pd
import pytest
from explorer.sheets import HOSTILE, MESSY

import pseudoipd as ipd
from pseudoipd.explorer.results.script import script

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")


def tell(widget, buffers=(), **message):
    widget._receive(widget, message, list(buffers))


def upload(explorer, name, content):
    tell(explorer.data.upload, [content[:20]], name=name, first=True, last=False)
    tell(explorer.data.upload, [content[20:]], name=name, first=False, last=True)


def answer(explorer, key, *picked):
    assert key in [item["key"] for item in explorer.data.form.form["items"]]
    tell(explorer.data.form, key=key, picked=picked)


def cell(explorer, study, column):
    """The cell of a trial's first arm."""
    table = explorer.data.grid.table
    trial = next(trial for trial in table["trials"] if trial["study"] == study)
    return trial["arms"][0]["cells"][table["columns"].index(column)]


def type_in(explorer, study, column, text):
    trial = next(trial for trial in explorer.data.grid.table["trials"] if trial["study"] == study)
    tell(explorer.data.grid, study=study, arm=trial["arms"][0]["arm"], column=column, text=text)


def rerun(explorer, **names):
    exec(script(explorer._session), names)
    return names["analysis"]


@pytest.fixture
def explorer():
    explorer = ipd.explore()
    upload(explorer, "sheet.csv", MESSY.encode())
    assert explorer.analysis is None
    answer(explorer, "outcome", "Pain")
    return explorer


def test_cells_are_marked_by_origin_and_edits_can_be_undone(explorer):
    assert cell(explorer, "Abara 2011", "mean_baseline")["origin"] == "reported"
    assert cell(explorer, "Abara 2011", "mean_change")["origin"] == "derived"
    assert cell(explorer, "Evans 2020", "sd_followup")["origin"] == "imputed"
    type_in(explorer, "Evans 2020", "sd_followup", "1.9")
    assert cell(explorer, "Evans 2020", "sd_followup") == {
        "text": "1.9",
        "origin": "edited",
        "how": "",
        "doubts": [],
    }
    type_in(explorer, "Abara 2011", "sd_followup", "")
    assert cell(explorer, "Abara 2011", "sd_followup")["origin"] == "imputed"
    explorer.data.undo.click()
    assert cell(explorer, "Abara 2011", "sd_followup")["text"] == "1.7"


@pytest.mark.parametrize("text", ["-1", "1,234", "nan", "inf", "about 2"])
def test_a_bad_cell_is_refused_by_name(explorer, text):
    before = explorer.analysis
    type_in(explorer, "Berg 2014", "sd_baseline", text)
    assert explorer.analysis is before
    assert "Berg 2014" in explorer.notice.value


def test_a_check_appears_at_its_cell(explorer):
    type_in(explorer, "Berg 2014", "r", "-0.6")
    assert cell(explorer, "Berg 2014", "r")["doubts"]
    assert not cell(explorer, "Berg 2014", "n")["doubts"]


def test_edits_survive_a_new_mapping_but_not_a_new_outcome(explorer):
    type_in(explorer, "Berg 2014", "mean_followup", "3")
    explorer.update(subgroup="Setting", important_difference=1, variance="arm")
    answer(explorer, "column:Setting", "ignore")
    assert cell(explorer, "Berg 2014", "mean_followup")["text"] == "3"
    assert explorer.analysis.settings.subgroup is None

    answer(explorer, "outcome", "Sleep")
    assert cell(explorer, "Berg 2014", "mean_followup")["text"] == "10.1"
    assert explorer.analysis.settings.changed() == {"variance": "arm"}
    assert "Undo" in explorer.notice.value
    explorer.data.undo.click()
    assert cell(explorer, "Berg 2014", "mean_followup")["text"] == "3"


def test_a_corrected_sheet_keeps_the_answers_and_settings(explorer):
    explorer.update(r=0.7)
    upload(explorer, "sheet.csv", MESSY.replace(";6,1;1,4;", ";6,1;0;").encode())
    assert explorer.analysis is None
    assert "Abara 2011" in explorer.headline.value
    upload(explorer, "sheet.csv", MESSY.replace("NR", "2,2").encode())
    assert cell(explorer, "Evans 2020", "sd_followup")["text"] == "2.2"
    assert explorer.analysis.settings.r == 0.7


def test_sheet_columns_and_control_can_all_be_chosen(tmp_path):
    table = pd.DataFrame(
        {
            "study": ["A", "A", "B", "B"],
            "arm": ["blue", "red"] * 2,
            "n": [20, 21, 30, 31],
            "mean": [5.0, 7.0, 4.0, 6.0],
            "wobble": [1.5, 1.6, 1.4, 1.7],
        }
    )
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        table.assign(mean=1.0).to_excel(book, sheet_name="Draft", index=False)
        table.to_excel(book, sheet_name="Final", index=False)
    explorer = ipd.explore(tmp_path / "book.xlsx")
    answer(explorer, "sheet", "Final")
    answer(explorer, "column:wobble", "sd_followup")
    answer(explorer, "control", "red")
    assert explorer.analysis.primary.estimate == pytest.approx(-2)
    answer(explorer, "control", "blue")
    assert explorer.analysis.primary.estimate == pytest.approx(2)


def test_rows_can_be_picked_by_a_column(explorer):
    answer(explorer, "where:Setting", "clinic")
    assert explorer.analysis.trials.studies == ("Abara 2011", "Chen 2016", "Evans 2020")


@pytest.mark.parametrize(
    ("name", "content"), [("empty.csv", b""), ("a.json", b"{}"), ("a.xlsx", b"PK\x03\x04" * 9)]
)
def test_a_file_that_is_no_table_leaves_the_data(explorer, name, content):
    before = explorer.analysis
    upload(explorer, name, content)
    assert explorer.analysis is before
    assert "Nothing was changed" in explorer.notice.value
    assert "unexpectedly" not in explorer.notice.value


def test_mixed_scales_ask_for_a_measure():
    frame = ipd.example("sleep_apnea").to_frame()
    frame["scale"] = ["one", "one", "two", "two"] * (len(frame) // 4)
    explorer = ipd.explore(ipd.read(frame.drop(columns="direction")))
    assert explorer.analysis is None
    answer(explorer, "measure", "Standardised mean difference")
    answer(explorer, "direction:one", "Lower is better")
    answer(explorer, "direction:two", "Higher is better")
    assert explorer.analysis.primary.scale == "SMD"
    assert explorer.analysis.settings.direction == {"one": "lower", "two": "higher"}


def test_script_reproduces_an_upload_and_a_paste(explorer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sheet.csv").write_text(MESSY)
    pasted = ipd.explore()
    pasted.data.pasted.value = MESSY.replace(";", "\t")
    pasted.data.read_pasted.click()
    answer(pasted, "outcome", "Pain")
    for one in (explorer, pasted):
        type_in(one, "Berg 2014", "n", "31")
        tell(one.data.grid, study="Chen 2016", include=False)
        one.update(r={"treatment": 0.3, "control": 0.7}, outcome_name=HOSTILE + "'\n")
        again = rerun(one)
        assert again.settings == one.analysis.settings
        pd.testing.assert_frame_equal(again.primary.studies, one.analysis.primary.studies)


def test_script_undoes_what_a_completed_table_brings():
    trials = ipd.example("calcium_weight").complete(r=0.2)
    explorer = ipd.explore(trials)
    assert explorer.analysis.settings.r == 0.2
    explorer.update(r=None)
    assert rerun(explorer, trials=trials).settings.r is None
