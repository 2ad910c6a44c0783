"""The panel in JupyterLab: one test, since that is slow to start."""

from explorer.rig import Panel, assert_shows, eventually, jupyter_lab
from playwright.sync_api import expect

import pseudoipd as ipd
from pseudoipd.display.prose import headline

CALCIUM = ipd.example("calcium_weight")
CELLS = [
    "import pseudoipd as ipd\nfirst = ipd.explore(ipd.example('calcium_weight'))\nfirst",
    "second = ipd.explore(ipd.example('calcium_weight'))\nsecond",
    "second.update(r=0.35)\nsecond.update(r=0.725)",
]


def test_jupyterlab(page, tmp_path):
    def assert_saves(analysis):
        """At the first press of the keys, with the focus still on the slider."""
        before = notebook.stat().st_mtime_ns
        page.keyboard.press("ControlOrMeta+s")
        eventually(
            lambda: notebook.stat().st_mtime_ns != before and notebook.read_text("utf-8").endswith("}\n"),
            page,
        )
        assert headline(analysis) in notebook.read_text("utf-8")

    with jupyter_lab(page, tmp_path, "JupyterLab Dark") as run:
        notebook = run(*CELLS)
        first, second = Panel(page), Panel(page, 1)
        assert_shows(second.settle(), ipd.analyse(CALCIUM, r=0.725))
        assert_shows(first.settle(), ipd.analyse(CALCIUM))
        ink = (
            first.card("chart:estimators")
            .locator("svg text")
            .first.evaluate("one => getComputedStyle(one).fill")
        )
        assert int(ink[4:].split(",")[0]) > 128
        assert page.locator(".ipd-static:visible").count() == 0

        moved = ipd.analyse(CALCIUM, r=second.settle().drag("r", 0.2))
        second.headline.get_by_text(headline(moved)).wait_for()
        assert_saves(moved)

        # JupyterLab forgets which output the kernel updates when the notebook's tab is closed.
        page.wait_for_timeout(600)
        page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        page.evaluate("jupyterapp.shell.currentWidget.dispose()")
        page.evaluate("jupyterapp.commands.execute('docmanager:open', {path: 'review.ipynb'}).then(() => {})")
        assert_shows(second.settle(), moved)
        second.control("r").locator(".noUi-handle").press("ArrowRight")
        moved = moved.replace(r=round(moved.settings.r + 0.01, 2))
        second.headline.get_by_text(headline(moved)).wait_for()
        assert_saves(moved)

        # With no kernel to answer, a move leaves the results dimmed.
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        second.control("r").locator(".noUi-handle").press("ArrowRight")
        eventually(lambda: second.card("top").evaluate("one => getComputedStyle(one).opacity") == "0.25")

        page.reload()
        page.locator(".ipd-static:visible").get_by_text(headline(moved)).wait_for()
        expect(page.get_by_text("model not found").first).to_be_attached(timeout=90_000)
        assert page.get_by_text("model not found").locator("visible=true").count() == 0
    assert page.outside_requests == []
