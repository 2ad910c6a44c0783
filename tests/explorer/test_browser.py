"""The stand-alone page, in a real browser. Each test does much, since a page is slow to start."""

import re
import urllib.error
import urllib.request
from contextlib import suppress

import docx
import psutil
import pytest
from explorer.reviews import review_sheet
from explorer.rig import Panel, assert_shows, eventually, squeezed, stand_alone
from explorer.sheets import HOSTILE, MESSY
from playwright.sync_api import expect
from pypdf import PdfReader

import pseudoipd as ipd
from pseudoipd.display.numbers import Format
from pseudoipd.display.prose import headline

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")
CALCIUM = ipd.example("calcium_weight")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with stand_alone(tmp_path_factory.mktemp("app"), "calcium_weight") as server:
        yield server


@pytest.fixture
def empty(page, server):
    """A tab with no review open."""
    page.goto(f"{server.address}&review=")
    return Panel(page).settle()


def test_slider_changes_numbers_and_charts_without_any_outside_request(page, server):
    page.goto(server.address)
    app = Panel(page).settle()
    assert_shows(app, ipd.analyse(CALCIUM))
    before = app.card("chart:curve").locator("svg").inner_html()
    assert_shows(app.type_value("r", "0,3"), ipd.analyse(CALCIUM, r=0.3))
    assert app.card("chart:curve").locator("svg").inner_html() != before
    assert "must be below 1" in app.type_value("r", "80").card("notice").inner_text()
    assert app.control("r").locator(".widget-readout").inner_text() == "0.30"

    last = app.drag("r", 0.95, 0.05, 0.77)
    assert last == pytest.approx(0.76, abs=0.03)
    assert_shows(app, ipd.analyse(CALCIUM, r=last))

    # What was off screen during the drag catches up, and can be scrolled to.
    menu = app.labelled("Go to a chart or table").locator("visible=true")
    menu.focus()
    menu.select_option("table:trial_effects")
    expect(app.card("table:trial_effects")).to_be_in_viewport(timeout=90_000)

    # A chart that was changed in place equals one drawn afresh, as it is on coming back to its tab.
    changed_in_place = app.root.evaluate_handle(
        "panel => panel.querySelector('.ipd-content').cloneNode(true)"
    )
    app.open("Export").open("Results")
    assert app.root.evaluate(
        """(panel, earlier) => {
            const [old, fresh] = [earlier, panel].map(root => [...root.querySelectorAll(".ipd-chart svg")]);
            return old.length > 3 && old.every((svg, at) => svg.isEqualNode(fresh[at]));
        }""",
        changed_in_place,
    )

    # By keyboard alone.
    app.control("r").locator(".noUi-handle").press("ArrowLeft")
    app.settle().control("variance").locator("select").press("ArrowDown")
    moved = ipd.analyse(CALCIUM, r=round(last - 0.01, 2))
    assert_shows(app, moved.replace(variance="arm"))
    page.keyboard.press("Control+z")
    assert_shows(app, moved)
    app.root.get_by_role("tab", name="Results").press("ArrowRight")
    page.keyboard.press("Enter")
    app.card("text:verdict").wait_for()

    # The sliders that merely followed have set nothing.
    assert (
        ipd.Analysis.from_json(app.open("Export").download("Saved analysis").read_bytes()).settings
        == moved.settings
    )

    page.set_viewport_size({"width": 800, "height": 640})
    for tab in ("Diagnostics", "Figures", "Data"):
        assert app.open(tab).root.locator(".ipd-error").all_inner_texts() == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 800
    assert page.outside_requests == []


def test_a_pasted_sheet_is_corrected_and_becomes_a_pdf(empty, page):
    empty.root.get_by_text("Paste a table").click()
    empty.paste("Pasted table", MESSY.replace(";", "\t")).click("Read the pasted table").says("2 analyses")
    empty.card("chart:overview").locator("[data-name=Pain]").click()
    trials = ipd.read(MESSY, outcome="Pain")
    assert "Fuchs 2021" in empty.says(headline(ipd.analyse(trials))).headline.inner_text()

    arm = trials.to_frame().query("study == 'Evans 2020' and role == 'treatment'").arm.item()
    cell = empty.open("Data").labelled(f"Evans 2020, {arm}, Follow-up SD")
    assert cell.locator("..").inner_text() == "i"
    cell.select_text()
    # The second cell is typed while the first is answered, and the click follows with no Enter.
    page.keyboard.type("2,9", delay=40)
    page.keyboard.press("Tab")
    page.keyboard.type("0.45", delay=40)
    empty.click("Include Berg 2014")
    assert empty.root.locator("[data-origin=edited]").count() == 2
    corrected = trials.edit("Evans 2020", arm, sd_followup=2.9, r=0.45)
    assert_shows(
        empty.open("Results").type_value("r", 0.8), ipd.analyse(corrected, r=0.8, exclude="Berg 2014")
    )

    text = squeezed(
        "".join(page.extract_text() for page in PdfReader(empty.download("Download report")).pages)
    )
    assert squeezed(empty.headline.locator(".ipd-finding").inner_text()) in text
    on_screen = empty.card("table:estimators").locator("td.number").all_inner_texts()
    assert len(on_screen) > 8
    assert [cell for cell in on_screen if squeezed(cell) not in text] == []
    assert page.outside_requests == []


def test_labels_stay_text_and_a_large_upload_arrives_whole(empty, page, tmp_path):
    frame = ipd.example("sleep_apnea").to_frame().dropna(axis="columns", how="all")
    frame["study"] = frame["study"].replace(frame["study"][0], HOSTILE)
    sheet = tmp_path / "labels.json"
    # Spaces are legal in JSON, and take the file past what one message may hold.
    sheet.write_text(ipd.analyse(ipd.read(frame), outcome_name=HOSTILE).to_json() + " " * 13_000_000, "utf-8")
    empty.upload(sheet).says(HOSTILE).open("Data").click(f"Include {HOSTILE}").click("Undo").open("Results")
    assert HOSTILE in empty.card("table:trial_effects").inner_text()
    assert "<img src=x" in empty.card("chart:forest").text_content()
    empty.click("The whole review").open("Risk of bias").click("Reviews")
    assert empty.root.locator("img").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_review_survives_a_reload_a_killed_server_and_a_restart(page, tmp_path):
    sheet = tmp_path / "review.csv"
    sheet.write_text(review_sheet())

    def saved():
        def text():
            with suppress(FileNotFoundError, ValueError):  # a save is under way
                [path] = tmp_path.glob("reviews/[!.]*.json")
                return path.read_text("utf-8")

        return eventually(text, page)

    with stand_alone(tmp_path) as server:
        page.goto(server.address)
        app = Panel(page).settle().upload(sheet).says("4 need an answer")
        page.wait_for_url(re.compile(r"review=\w+"))
        page.reload()
        assert "control" in app.says("4 need an answer").card("questions").inner_text()

        app.root.locator(".ipd-asking").get_by_text("Yoga", exact=True).click()
        app.settle().type_value("r", 0.8).click("Open Sleep, 24 weeks").open("Data").click(
            "Include Berg 2014"
        )
        before = app.headline.inner_text()
        eventually(
            lambda: "Berg 2014" in str(ipd.Review.from_json(saved()).recipes["Sleep, 24 weeks"].settings)
        )
        for process in [*psutil.Process(server.process.pid).children(), server.process]:
            process.kill()
        expect(page.get_by_role("alertdialog")).to_contain_text("The explorer has stopped", timeout=90_000)

    with stand_alone(tmp_path) as server:
        page.goto(server.address)
        assert app.settle().headline.inner_text() == before
        assert not app.labelled("Include Berg 2014").is_checked()

        # Text is saved while the cursor is still in its box.
        app.click("The whole review").open("Findings").labelled("Imprecision: reason").press_sequentially(
            "Few people"
        )
        eventually(lambda: "Few people" in saved(), page)

        app.open("Export").choose("Format", "Word")
        tables = docx.Document(str(app.download("Make the report"))).tables
    text = squeezed(" ".join(cell.text for table in tables for row in table.rows for cell in row.cells))
    for outcome in ("Pain", "Sleep", "Grip", "Chair rise"):
        trials = ipd.read(sheet, outcome=outcome, time="24 weeks", control="Yoga")
        fit = ipd.analyse(trials, r=0.8, exclude=["Berg 2014"] * (outcome == "Sleep")).primary
        assert squeezed(Format.of(fit).estimate(fit.estimate, fit.ci)) in text


def test_page_needs_its_token(server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        landed = direct.open(server.address.split("?")[0]).url
    except urllib.error.HTTPError as refusal:
        landed = refusal.url
    assert "/login" in landed
