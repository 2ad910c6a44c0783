"""The explorer itself: controls on one side, and on the other whatever they lead to."""

import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import ipywidgets as ui
from IPython.display import DisplayHandle, display

from pseudoipd.display.table import TABLE_CSS
from pseudoipd.explorer import STATIC
from pseudoipd.explorer.actions import Actions, Step
from pseudoipd.explorer.bridge import Page
from pseudoipd.explorer.controls.correlation import moving_r
from pseudoipd.explorer.controls.sidebar import Sidebar
from pseudoipd.explorer.data.tab import DataTab
from pseudoipd.explorer.downloads import Downloads
from pseudoipd.explorer.results import summary
from pseudoipd.explorer.results.board import PAUSE, Board
from pseudoipd.explorer.results.cards import cards
from pseudoipd.explorer.results.export_tab import ExportTab
from pseudoipd.explorer.session import Session, explain
from pseudoipd.review import Analysis

TABS = ("Data", "Results", "Sensitivity", "Diagnostics", "Export")


class Explorer(ui.Box):
    """A live analysis. `analysis` is what it shows, and `update` moves its controls."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._pinned: Analysis | None = None
        self._earlier: deque[Session] = deque(maxlen=50)
        self._lock = threading.RLock()  # a notebook's cells and its widgets may run in different threads
        self._showing = False
        self._worker = ThreadPoolExecutor(1, "pseudoipd-cards")
        self._static_copies: list[DisplayHandle] = []
        self._static_timer: threading.Timer | None = None

        actions = Actions(self._take)
        self.sidebar = Sidebar(actions)
        self.page = Page(actions.inputs, self._styles())
        self.boards = {tab: Board(cards(tab), self._worker) for tab in TABS[:-1]}
        self.downloads = Downloads(self.page)
        self.data = DataTab(actions, self.boards["Data"], self._undo)
        self.export = ExportTab(self.downloads)
        self.headline = ui.HTML().add_class("ipd-headline")
        self.notice = ui.HTML().add_class("ipd-notice")
        self.comparison = ui.HTML().add_class("ipd-comparison")
        self.pin = ui.Button(description="Pin", tooltip="Keep this result, to compare others with it")
        bodies = [self.data, *(ui.VBox([self.boards[tab]]) for tab in TABS[1:-1]), self.export]
        self.tabs = ui.Tab(bodies, titles=TABS, selected_index=0 if session.analysis is None else 1)

        buttons = ui.VBox([self.export.quick_report, self.pin]).add_class("ipd-buttons")
        top = ui.HBox([self.headline, buttons]).add_class("ipd-top")
        main = ui.VBox([top, self.comparison, self.notice, self.downloads, self.tabs]).add_class("ipd-main")
        super().__init__([ui.Box([self.sidebar, main]).add_class("ipd-columns"), self.page])
        self.add_class("ipd-explorer")

        self.pin.on_click(self._toggle_pin)
        self.tabs.observe(lambda _: self._show_open_tab(), "selected_index")
        self._show()

    @property
    def analysis(self) -> Analysis | None:
        """The analysis on screen; None while the panel shows an error or waits for data."""
        return self._session.analysis

    def update(self, **settings: Any) -> None:
        """Move the controls. As with the slider, an `r` that would reach no arm turns `override` on."""
        with self._lock:
            self._session = moving_r(self._session, **settings)
            self.notice.value = ""
            self._show()

    def close(self) -> None:
        """Remove the panel, and stop its work."""
        for board in self.boards.values():
            board.close()
        super().close()

    def _take(self, step: Step, dragging: bool) -> None:
        with self._lock:
            if self._showing:  # the panel moved the control, not the user
                return
            before = self._session
            try:
                self._session = step(before)
                self.notice.value = _lost_edits(before, self._session)
            except Exception as error:  # a refused step changes nothing, and its control goes back
                self.notice.value = summary.error_html(f"{explain(error)}\nNothing was changed.")
            if self._session.trials is not before.trials or self._session.sheet is not before.sheet:
                self._earlier.append(before)
            self._show(dragging)

    def _undo(self) -> None:
        with self._lock:
            if self._earlier:
                self._session, self.notice.value = self._earlier.pop(), ""
                self._show()

    def _toggle_pin(self, _: object) -> None:
        with self._lock:
            self._pinned = self.analysis if self._pinned is None else None
            self._show()

    def _show(self, dragging: bool = False) -> None:
        try:
            self.headline.value = summary.headline_html(self._session)
        except Exception as error:  # the last headline must not stay up
            self._session = replace(self._session, analysis=None, error=error)
            self.headline.value = summary.headline_html(self._session)
        session, analysis = self._session, self.analysis
        self._showing = True
        try:
            self.comparison.value = summary.comparison_html(self._pinned, analysis)
            for board in self.boards.values():
                board.show(analysis, self._pinned, dragging=dragging)
            self.sidebar.show(session)
            self.pin.description = "Pin" if self._pinned is None else "Unpin"
            self.pin.disabled = analysis is None and self._pinned is None
            self._show_open_tab()
            if self._earlier:
                self.add_class("ipd-unsaved")
            self.page.confirm()
        finally:
            self._showing = False
        self._schedule_static_copies()

    def _show_open_tab(self) -> None:
        with self._lock:
            tab = TABS[self.tabs.selected_index or 0]
            self.data.show(self._session, is_open=tab == "Data", can_undo=bool(self._earlier))
            self.export.show(self._session, is_open=tab == "Export")

    def _styles(self) -> str:
        return TABLE_CSS + "".join(path.read_text("utf-8") for path in sorted(STATIC.glob("*.css")))

    # A saved notebook cannot run a widget, and JupyterLab shows no fallback for one. So a summary is a
    # second output, which the live panel hides and keeps up to date.

    def _ipython_display_(self) -> None:
        display({**super()._repr_mimebundle_(), "text/plain": "pseudoipd explorer"}, raw=True)
        self._static_copies.append(display(self._static_bundle(), raw=True, display_id=True))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {**super()._repr_mimebundle_(), **self._static_bundle()}

    def __repr__(self) -> str:
        return f"<Explorer: {summary.plain(self._session)}>"

    def _static_bundle(self) -> dict[str, str]:
        return {
            "text/plain": summary.plain(self._session),
            "text/html": summary.static_html(self._session, self.page.name),
        }

    def _schedule_static_copies(self) -> None:
        def refresh() -> None:
            for handle in filter(None, self._static_copies):
                handle.update(self._static_bundle(), raw=True)

        if self._static_timer is not None:
            self._static_timer.cancel()
        if self._static_copies:
            self._static_timer = threading.Timer(PAUSE, refresh)
            self._static_timer.start()


def _lost_edits(before: Session, after: Session) -> str:
    if len(after.edits) >= len(before.edits):
        return ""
    return "<p>Your edits belonged to the earlier data, so they were not kept. Undo brings them back.</p>"
