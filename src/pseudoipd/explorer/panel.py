"""The explorer itself: it takes each step that the user asks for, and shows the session that results."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ipywidgets as ui
from IPython.display import display

from pseudoipd.explorer import pages
from pseudoipd.explorer.advice import explain
from pseudoipd.explorer.board import Board
from pseudoipd.explorer.bridge import Bridge
from pseudoipd.explorer.controls.control import mark
from pseudoipd.explorer.controls.correlation import moving_r
from pseudoipd.explorer.controls.inputs import Inputs
from pseudoipd.explorer.controls.sidebar import Sidebar
from pseudoipd.explorer.downloads import Downloads
from pseudoipd.explorer.elements import Download, Step, callout, failure
from pseudoipd.explorer.hosts import notebook
from pseudoipd.explorer.hosts.autosave import Autosave, Saved
from pseudoipd.explorer.session import HOME, Session
from pseudoipd.review import Review

_ONE_DRAG = 1.0  # seconds between a slider's moves, within which they are undone together
_TO_READ = 1.0  # seconds for which a refusal outlasts other steps
_COPIED = (
    "This review was changed or deleted in another tab, so your work here carries on as a copy. "
    "Reviews lists them."
)


class Explorer(ui.VBox):
    """A live review. `review` and `analysis` are what it shows, and `update` moves its controls."""

    def __init__(self, session: Session, is_whole_page: bool = False) -> None:
        self._session = session
        self._is_whole_page = is_whole_page
        # A notebook's code can make its review again, so that is saved only once the user has changed it.
        self._is_kept = is_whole_page
        self._lock = threading.RLock()  # a notebook's cells and its widgets may run in different threads
        self._showing = False
        self._last_drag = ("", 0.0)
        self._refused_at = -_TO_READ

        inputs = Inputs(self._take)
        self.bridge = Bridge(inputs)
        self.sidebar = Sidebar(inputs, lambda: self._take(lambda session: session))
        self.bar, self.head = Board(self._take), Board(self._take)
        self.side = Board(self._take).add_class("ipd-side")
        self._side_column = ui.VBox([self.side], _dom_classes=["ipd-sidebar"])
        self.content = Board(self._take, ThreadPoolExecutor(1, "pseudoipd-cards")).add_class("ipd-content")
        self.downloads = Downloads(self.bridge.download)
        self.saving = ui.HTML(_dom_classes=["ipd-saving"])
        self.alerts = ui.HTML(_dom_classes=["ipd-alerts"])
        self._summaries = notebook.Summaries(self.bridge)
        self._autosave = Autosave(session.shelf, self._saved)

        bar = ui.HBox([self.bar, self.saving], _dom_classes=["ipd-bar"])
        main = ui.VBox([self.alerts, self.downloads, self.head, self.content], _dom_classes=["ipd-main"])
        columns = ui.Box([self.sidebar, self._side_column, main], _dom_classes=["ipd-columns"])
        super().__init__([bar, columns, self.bridge], _dom_classes=["ipd-explorer"])
        mark(self, "whole-page", is_whole_page)
        self._show()

    @property
    def review(self) -> Review | None:
        """The review on screen; None while the panel waits for data."""
        return self._session.review

    @property
    def analysis(self) -> Any:
        """The analysis that is open, or was last, or else the first; None while it shows an error or a question."""
        return self._session.analysis

    def update(self, **settings: Any) -> None:
        """Move the controls. As with an analysis's slider, an `r` that would reach no arm turns `override` on."""
        with self._lock:
            before = self._session.saying("")
            self._session = moving_r(before, **settings).after(before)
            self._show()

    def close(self) -> None:
        """Remove the panel, and stop its work."""
        self.content.close()
        super().close()

    def _take(self, step: Step, dragged: str = "") -> None:
        with self._lock:
            if self._showing:  # the panel moved the control, not the user
                return
            # Leaving a box by a click both enters it and takes another step, which must not hide its refusal.
            is_unread = time.monotonic() - self._refused_at < _TO_READ
            before = self._session.saying("") if self._session.notice and not is_unread else self._session
            try:
                after = step(before)
            except Exception as error:  # a refused step changes nothing, and its control goes back
                after = before.saying(f"{explain(error)} Nothing was changed.", is_refusal=True)
                self._refused_at = time.monotonic()
            if isinstance(after, Download):
                self.downloads.start(after)
                return
            self._is_kept |= after.review is not before.review
            (slider, moved), now = self._last_drag, time.monotonic()
            self._session = after.after(
                before, is_continued=bool(dragged) and dragged == slider and now - moved < _ONE_DRAG
            )
            self._show(bool(dragged))
            self._last_drag = (dragged, time.monotonic())

    def _show(self, dragging: bool = False) -> None:
        session = self._session
        self._showing = True
        self.content.interrupt()  # or its thread would slow the fits that the headline needs
        try:
            self.bar.show(session, pages.BAR)
            page = pages.page_of(session)
            mark(self.sidebar, "hidden", not page.has_settings)
            mark(self._side_column, "hidden", not page.side)
            self._summaries.show(session)  # first, so that a save never holds an older result than the screen
            self.head.show(session, pages.HEAD)
            self.content.show(session, page.cards, page.key, dragging)
            self.side.show(session, page.side)
            if page.has_settings:
                self.sidebar.show(session, dragging)
        except Exception as error:  # the bar must still lead away from it, and Undo still work
            mark(self.sidebar, "hidden", True)
            self.head.show(session.saying(explain(error), is_refusal=True), pages.HEAD)
        finally:
            self._showing = False
        self.downloads.forget_failure()
        self.bridge.confirm()
        if self._is_kept:
            self._autosave.keep(session, dragging)

    def _saved(self, saved: Saved) -> None:
        mark(self, "unsaved", saved.error)
        if saved.error:
            advice = "Download the saved review from the Export tab before you close this page."
            self.saving.value = "Not saved"
            self.alerts.value = failure(f"Your work could not be saved. {explain(saved.error)} {advice}").html
            return
        if self._is_whole_page:
            self.bridge.address = saved.key
        words = "Saved" if self._is_whole_page else f"Saved under {HOME}"
        self.saving.value = words if saved.key else ""
        self.alerts.value = callout(_COPIED).html if saved.is_copy else ""

    def _ipython_display_(self) -> None:
        display({**super()._repr_mimebundle_(), "text/plain": "pseudoipd explorer"}, raw=True)
        self._summaries.add(self._session)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {**super()._repr_mimebundle_(), **notebook.bundle(self._session, self.bridge.name)}

    def __repr__(self) -> str:
        return f"<Explorer: {notebook.plain(self._session)}>"
