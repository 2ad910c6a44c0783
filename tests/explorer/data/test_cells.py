"""Correcting cells, in the sheet and in an analysis's table of arms."""

import pytest
from explorer.data.mapping import Mapping
from explorer.data.typos import CORRECTIONS, POOLED, TYPOS
from explorer.driver import Driver
from explorer.sheets import MESSY

from pseudoipd.completion.fields import FIELDS
from pseudoipd.explorer.data import words
from pseudoipd.explorer.data.table import in_the_sheets_notation
from pseudoipd.reading.meaning import Meaning
from pseudoipd.reading.plan import Column

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")


def reported(driver, study, role, field):
    frame = driver.analysis.trials.reported.to_frame()
    return frame.set_index(["study", "role"]).loc[(study, role), field]


def origin(driver, label):
    return driver.html("trials").find(attrs={"data-act": label}).parent


@pytest.fixture
def corrected():
    mapping = Mapping(TYPOS)
    for address, text in CORRECTIONS.items():
        mapping.type(address, text)
    return mapping


def test_every_typo_is_marked_and_the_marks_follow_the_corrections():
    mapping = Mapping(TYPOS)
    assert mapping.first_tab == "Sheet"
    assert mapping.marked == {"G4": "warning", "G7": "error", "F8": "warning"}
    left = set(CORRECTIONS)
    for address, text in CORRECTIONS.items():
        left.remove(address)
        assert set(mapping.type(address, text).marked) == left
        assert mapping.shown(address).has_attr("data-edited")
    assert mapping.analysis.primary.estimate == pytest.approx(POOLED, abs=5e-4)
    assert mapping.type("G2", "-1").marked == {"G2": "error"}


def test_a_cell_is_put_back(corrected):
    assert "4o.6" in corrected.cell("F8").text("sheet:picked")
    assert corrected.say("Put it back").marked == {"F8": "warning"}


def test_an_analysis_that_a_cell_holds_up_leads_to_it():
    mapping = Mapping(TYPOS).say("See the results", "Correct the cells")
    assert "ipd-here" in mapping.shown("G7")["class"]


def test_a_number_that_could_be_read_two_ways_is_refused(corrected):
    before = corrected.review
    assert "could be 1234 or 1.234" in corrected.type("C2", "1,234").text("notice")
    assert corrected.review is before


@pytest.mark.parametrize(
    ("statistics", "decimal", "typed", "written"),
    [
        (("mean",), ".", "-0,5", "-0.5"),
        (("mean",), ",", "0.125", "0,125"),
        (("mean", "sd"), ".", "17,4 (3,2)", "17.4 (3.2)"),
        (("mean", "ci"), ".", "12 (10,14)", "12 (10,14)"),
        (("mean",), ".", "1,234.5", "1,234.5"),
        ((), ".", "Lee 2019,2", "Lee 2019,2"),
    ],
)
def test_either_decimal_mark_is_taken(statistics, decimal, typed, written):
    assert (
        in_the_sheets_notation(typed, Column(0, "", Meaning("numbers", statistics)), decimal, "") == written
    )


def test_a_point_typed_in_a_sheet_of_commas_is_a_decimal_point():
    mapping = Mapping(MESSY).type("G4", "4.125")
    assert reported(mapping, "Abara 2011", "treatment", "mean_followup") == 4.125


def test_an_edit_in_the_table_of_arms_shows_in_the_sheet_and_yields_to_one_made_there(corrected):
    corrected.say("See the results", "Data").act("Abel 2019, Exercise, Follow-up SD", "1,27")
    assert reported(corrected, "Abel 2019", "treatment", "sd_followup") == 1.27
    cell = origin(corrected, "Abel 2019, Exercise, Follow-up SD")
    assert cell.sup.text == "✎⚠"
    corrected.say("See the sheet")
    assert "1.27" in corrected.shown("G2")["title"] and corrected.marked == {"G2": "warning"}
    assert reported(corrected.type("G2", "12.9"), "Abel 2019", "treatment", "sd_followup") == 12.9
    assert corrected.marked == {}


def test_a_cell_corrected_in_the_sheet_is_marked_in_the_table_of_arms(corrected):
    corrected.say("See the results", "Data")
    assert origin(corrected, "Cruz 2020, Control, Follow-up SD")["data-origin"] == "edited"


def test_the_table_of_arms_gives_origins_refills_an_emptied_cell_and_excludes(corrected):
    corrected.say("See the results", "Data")
    label = "Abel 2019, Control, Follow-up SD"
    assert origin(corrected, label)["data-origin"] == "reported"
    assert origin(corrected.act(label, ""), label).sup.text == "i"
    assert origin(corrected.act("Undo"), label).input["value"] == "12"
    assert corrected.act("Include Abel 2019", False).analysis.primary.k == 5
    assert corrected.act("Include Abel 2019", True).analysis.primary.k == 6


@pytest.mark.parametrize("text", ["-3", "many"])
def test_the_table_of_arms_refuses_a_bad_value_in_plain_words(corrected, text):
    before = corrected.say("See the results", "Data").review
    refusal = corrected.act("Abel 2019, Control, Follow-up SD", text).text("notice")
    assert "Abel 2019, Control, Follow-up SD" in refusal and "sd_followup" not in refusal
    assert corrected.review is before


def test_an_example_with_no_sheet_is_edited_too():
    driver = Driver("calcium_weight").act("Data")
    label = driver.html("trials").select_one("td input")["data-act"]
    assert origin(driver.act(label, "77"), label)["data-origin"] == "edited"
    assert 77 in driver.analysis.trials.reported.to_frame()["n"].tolist()


def test_every_field_has_a_heading_of_its_own():
    headings = list(map(words.field, FIELDS))
    assert len(set(headings)) == len(FIELDS) and not any("_" in heading for heading in headings)
