"""Each download holds what is on screen."""

import io

import docx
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from explorer.driver import Driver
from explorer.reviews import review_sheet
from PIL import Image

import pseudoipd as ipd


@pytest.fixture
def driver():
    return Driver("calcium_weight", r=0.4).act("Export")


@pytest.mark.parametrize(("label", "mark"), [("Tables (Excel)", b"xl/"), ("R script", b"metafor")])
def test_each_button_gives_its_kind_of_file(driver, label, mark):
    assert mark in driver.download(label)


def test_every_kind_of_contents_on_offer_can_be_made(driver):
    offered = driver.act("Format", "HTML").html("reports").select('[data-act="Contents"] option')
    assert len(offered) == 4
    for option in offered:
        assert driver.act("Contents", option["value"]).download("Make the report"), option


def test_the_workbook_has_the_reviews_title_as_text(driver):
    tables = driver.act("The whole review").act("Export").act("Title", "=1+1 <b>").download("Tables (Excel)")
    assert pd.read_excel(io.BytesIO(tables)).iloc[0].tolist() == ["Title", "=1+1 <b>"]


def test_files_hold_what_is_on_screen(driver):
    assert ipd.Analysis.from_json(driver.download("Saved analysis")).primary.ci == driver.analysis.primary.ci
    people = pd.read_csv(io.BytesIO(driver.download("Pseudo IPD (CSV)"))).query(
        "study == 'Jensen' and treated == 1"
    )
    assert people.baseline.corr(people.followup) == pytest.approx(0.4)


@pytest.mark.filterwarnings("ignore:To get the result")
def test_the_completed_data_come_back_with_the_screens_result(driver):
    driver.explorer.update(override=True, exclude="Lau")
    again = Driver().upload("completed.csv", driver.download("Completed data (CSV)"))
    again.act("Set them again")
    assert again.analysis.primary.ci == pytest.approx(driver.analysis.primary.ci)
    again.explorer.update(r=None, override=False)
    assert again.analysis.primary.ci == pytest.approx(
        ipd.analyse(ipd.example("calcium_weight"), exclude="Lau").primary.ci
    )


def test_a_figure_is_downloaded_as_it_is_drawn(driver):
    def words(svg):
        return [text.get_text() for text in svg.find_all("text")]

    driver.act("Figures").act("Order of trials", "Effect").act("Columns: Weight", False).act("Decimals", "3")
    driver.act("Axis limits", "-4,5 to 2").act("Two columns, 180 mm").act("Resolution (dpi)", "150")
    on_screen = words(driver.html("figure"))
    assert "Weight" not in on_screen
    assert " ".join(on_screen).index("Zemel") < " ".join(on_screen).index("Chee")
    assert words(BeautifulSoup(driver.download("Download as SVG"), "html.parser")) == on_screen
    assert Image.open(io.BytesIO(driver.download("Download as TIFF"))).width == pytest.approx(
        180 / 25.4 * 150, abs=2
    )
    assert ipd.Review.from_json(driver.review.to_json()).recipes["Body weight"].figure.limits == (-4.5, 2)


def test_the_whole_reviews_figures_have_a_size_that_is_saved_and_reported():
    driver = (
        Driver(ipd.read_review(review_sheet(), control="Yoga"))
        .act("Risk of bias")
        .act("Abara 2011, Overall", "High")
    )
    driver.act("Planned").act("r = 0.3", True)
    driver.act("Figures").act("A column and a half, 130 mm").act("Resolution (dpi)", "100")
    pixels = pytest.approx(130 / 25.4 * 100, abs=2)
    for title in ("Every outcome", "Sensitivity analyses", "Risk of bias in each trial"):
        assert Image.open(io.BytesIO(driver.act("Figure", title).download("Download as PNG"))).width == pixels
    names = {}
    exec(driver.review.script(), names)
    for again in (ipd.Review.from_json(driver.review.to_json()), names["review"]):
        assert Image.open(io.BytesIO(ipd.image("overview", again, "png"))).width == pixels
    word = docx.Document(io.BytesIO(driver.act("Export").act("Format", "Word").download("Make the report")))
    assert word.inline_shapes[0].width.mm == pytest.approx(130, abs=0.5)


def test_a_file_that_cannot_be_made_says_why(driver):
    driver.explorer.update(outcome_name="\U0010fff0")
    assert driver.act("Figures").download("Download as PNG") is None
    assert "could not be made" in driver.explorer.downloads.status.value
    driver.explorer.update(outcome_name=None)
    assert driver.explorer.downloads.status.value == ""


def test_the_saved_review_and_its_script_need_no_sheet():
    driver = Driver(ipd.read_review(review_sheet(), control="Yoga"), r=0.7).act("Export")
    whole, shared = (driver.download(f"Saved review{part}") for part in ("", " without unused columns"))
    assert (b"clinic" in whole, b"clinic" in shared) == (True, False)
    names = {}
    exec(driver.download("Python script"), names)
    for again in (Driver().upload("review.json", shared).review, names["review"]):
        pd.testing.assert_frame_equal(again.summary(), driver.review.summary())


@pytest.mark.parametrize(("lacking", "says"), [(2, "The file leaves out"), (None, "No trial has")])
def test_trials_with_no_pseudo_ipd_are_named(lacking, says):
    frame = ipd.example("sleep_apnea").to_frame().assign(mean_change=-3.0, sd_change=9.0)
    frame = frame.dropna(axis="columns", how="all")
    visits = ["mean_baseline", "sd_baseline", "mean_followup", "sd_followup", "r"]
    frame.loc[frame.index[:lacking], visits] = None
    frame.loc[frame["r"].notna(), ["mean_change", "sd_change"]] = None
    people = Driver(ipd.read(frame)).act("Export").text("people")
    assert says in people
    assert (frame["study"][0] in people) == ("Pseudo IPD (CSV)" in people) == bool(lacking)
