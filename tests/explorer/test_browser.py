"""The real page, in a real browser."""

import re
import urllib.error
import urllib.request

import pytest
from explorer.rig import Panel, eventually, jupyter_lab
from explorer.sheets import HOSTILE, MESSY
from playwright.sync_api import expect
from pypdf import PdfReader

import pseudoipd as ipd
from pseudoipd.display.numbers import Format
from pseudoipd.display.prose import headline

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")
CALCIUM = ipd.example("calcium_weight")


def squeezed(text):
    return re.sub(r"\s", "", text)


def assert_shows(panel, analysis):
    """The sentence and the chart of estimators both hold this analysis's numbers."""
    panel.says(headline(analysis))
    chart, style = squeezed(panel.card("chart:estimators").text_content()), Format.of(analysis.primary)
    for fit in analysis.estimators.values():
        assert style.number(fit.estimate) in chart
        assert squeezed(style.interval(*fit.ci)) in chart


def assert_pdf_matches_screen(panel):
    text = "".join(page.extract_text() for page in PdfReader(panel.download("Download report")).pages)
    assert squeezed(panel.headline.locator(".ipd-finding").inner_text()) in squeezed(text)
    on_screen = panel.card("table:estimators").locator("td.number").all_inner_texts()
    assert len(on_screen) > 8
    assert [cell for cell in on_screen if squeezed(cell) not in squeezed(text)] == []


def go_from_messy_sheet_to_pdf(panel, folder):
    sheet = folder / "extraction.csv"
    sheet.write_text(MESSY, encoding="cp1252")
    panel.open("Data").upload(sheet).says("question about your sheet")
    panel.root.locator("select[name=outcome]").select_option("Pain")
    trials = ipd.read(sheet, outcome="Pain")
    panel.says(headline(ipd.analyse(trials)))
    assert "Fuchs 2021" in panel.headline.inner_text()

    arm = trials.to_frame().query("study == 'Evans 2020' and role == 'treatment'").arm.item()
    cell = panel.root.get_by_label(f"Evans 2020, {arm}, sd_followup")
    assert cell.locator("..").inner_text() == "i"
    cell.select_text()
    for keys, then in (
        ("2.9", "Tab"),
        ("0.45", "Enter"),
    ):  # the second cell is typed while the first is answered
        panel.page.keyboard.type(keys, delay=40)
        panel.page.keyboard.press(then)
    assert panel.settle().root.locator("[data-origin=edited]").count() == 2
    panel.settle().root.get_by_label("Include Berg 2014").uncheck()
    panel.settle().open("Results").type_value("r", 0.8)

    corrected = trials.edit("Evans 2020", arm, sd_followup=2.9, r=0.45)
    assert_shows(panel, ipd.analyse(corrected, r=0.8, exclude="Berg 2014"))
    assert_pdf_matches_screen(panel)


def test_slider_changes_numbers_and_charts_without_any_outside_request(app, page):
    assert_shows(app, ipd.analyse(CALCIUM))
    before = app.card("chart:curve").locator("svg").inner_html()
    app.type_value("r", 0.3)
    assert_shows(app, ipd.analyse(CALCIUM, r=0.3))
    assert app.card("chart:curve").locator("svg").inner_html() != before

    app.control("override").locator("input").check()
    app.settle()
    box = app.control("r").locator(".noUi-target").bounding_box()
    handle = app.control("r").locator(".noUi-handle")
    handle.hover()
    page.mouse.down()
    for share in (0.95, 0.05, 0.77):
        page.mouse.move(box["x"] + share * box["width"], box["y"], steps=25)
    page.mouse.up()
    app.settle().control("override").locator("input").uncheck()
    last = float(app.settle().control("r").locator(".widget-readout").inner_text())
    assert last == pytest.approx(0.76, abs=0.03)
    assert_shows(app, ipd.analyse(CALCIUM, r=last))

    # The sliders that merely followed have set nothing.
    assert f"ipd.analyse(trials, r={last})" in app.open("Export").root.locator("pre").inner_text()
    app.open("Results")

    # What was off screen during the drag catches up, and can be scrolled to.
    app.card("chart:estimators").hover()
    page.mouse.wheel(0, 20_000)
    expect(app.card("table:trial_effects")).to_be_in_viewport(timeout=90_000)

    menu = app.root.get_by_label("Go to a chart or table").locator("visible=true")
    menu.focus()
    menu.select_option("chart:curve")
    expect(app.card("chart:curve")).to_be_in_viewport(ratio=1, timeout=90_000)

    # A chart that was changed in place equals one drawn afresh, as it is at a new width.
    def drawn():
        charts = app.settle().root.locator(".ipd-chart:visible svg")
        return charts.evaluate_all("all => all.map(svg => svg.innerHTML.replace(/clip\\d+/g, ''))")

    changed_in_place = drawn()
    for width in (1100, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        afresh = drawn()
    assert afresh == changed_in_place

    # By keyboard alone.
    handle.press("ArrowLeft")
    app.settle().control("variance").locator("select").press("ArrowDown")
    assert_shows(app, ipd.analyse(CALCIUM, r=round(last - 0.01, 2), variance="arm"))
    app.root.get_by_role("tab", name="Results").press("ArrowRight")
    page.keyboard.press("Enter")
    app.card("text:verdict").wait_for()

    page.set_viewport_size({"width": 800, "height": 900})
    for tab in ("Sensitivity", "Diagnostics", "Export", "Data"):
        app.open(tab)
        assert app.root.locator(".ipd-error:visible").all_inner_texts() == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 800
    assert page.outside_requests == []


def test_stand_alone_page_goes_from_a_messy_sheet_to_a_pdf(app, page, tmp_path):
    go_from_messy_sheet_to_pdf(app, tmp_path)

    # Someone who reloads by mistake is asked, and can carry on.
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    asked.value.dismiss()
    before = app.headline.inner_text()
    assert app.type_value("r", 0.1).headline.inner_text() != before
    assert page.outside_requests == []


def test_labels_stay_text_and_a_large_upload_arrives_whole(app, page, tmp_path):
    frame = ipd.example("sleep_apnea").to_frame().dropna(axis="columns", how="all")
    frame["study"] = frame["study"].replace(frame["study"][0], HOSTILE)
    sheet = tmp_path / "labels.json"
    # Spaces are legal in JSON, and take the file past what one message may hold.
    sheet.write_text(" " * 13_000_000 + ipd.analyse(ipd.read(frame)).to_json(), encoding="utf-8")
    app.open("Data").root.locator("input[type=file]").set_input_files(sheet)
    app.root.get_by_label(f"Include {HOSTILE}").uncheck()
    app.says(HOSTILE).root.get_by_label(f"Include {HOSTILE}").check()
    app.settle().open("Results")
    assert HOSTILE in app.card("table:trial_effects").inner_text()
    assert "<img src=x" in app.card("chart:forest").text_content()
    assert app.root.locator("img").count() == 0
    assert page.evaluate("window.ran") is None


def test_page_needs_its_token(app_address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        landed = direct.open(app_address.split("?")[0]).url
    except urllib.error.HTTPError as refusal:
        landed = refusal.url
    assert "/login" in landed


def test_jupyterlab(page, tmp_path):
    """One test, since JupyterLab is slow to start."""
    cells = [
        "import pseudoipd as ipd\nfirst = ipd.explore(ipd.example('calcium_weight'))\nfirst",
        "second = ipd.explore(ipd.example('calcium_weight'))\nsecond",
        "second.update(r=0.35)\nsecond.update(r=0.725)",
    ]
    with jupyter_lab(page, tmp_path, "JupyterLab Dark") as run:
        notebook = run(*cells)
        first, second = Panel(page), Panel(page, 1)
        assert_shows(second, ipd.analyse(CALCIUM, r=0.725))
        second.says("0.725").type_value("r", 0.2)
        second.control("r").locator(".noUi-handle").press("ArrowRight")
        moved = ipd.analyse(CALCIUM, r=0.21)
        assert_shows(second, moved)
        assert_shows(first.settle(), ipd.analyse(CALCIUM))
        ink = first.card("chart:estimators").locator("svg text").first.get_attribute("fill")
        assert int(ink[1:3], 16) > 128

        go_from_messy_sheet_to_pdf(first, tmp_path)
        assert_shows(second.settle(), moved)
        assert page.locator(".ipd-static:visible").count() == 0

        page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        eventually(lambda: headline(moved) in notebook.read_text(encoding="utf-8"))

        # With no kernel to answer, a move leaves the results dimmed.
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        second.control("r").locator(".noUi-handle").press("ArrowRight")
        eventually(lambda: second.headline.evaluate("one => getComputedStyle(one).opacity") == "0.25")

        page.reload()
        page.locator(".ipd-static:visible").get_by_text(headline(moved)).wait_for()
        expect(page.get_by_text("model not found").first).to_be_attached(timeout=90_000)
        assert page.get_by_text("model not found").locator("visible=true").count() == 0
    assert page.outside_requests == []
