"""The Data tab: bring trials in, answer the reader's questions, and correct cells."""

from collections.abc import Callable
from html import escape

import ipywidgets as ui

from pseudoipd.errors import DataError
from pseudoipd.explorer.actions import Actions
from pseudoipd.explorer.bridge import Upload
from pseudoipd.explorer.controls.sidebar import Fold
from pseudoipd.explorer.data.grid import Grid
from pseudoipd.explorer.data.questions import Form
from pseudoipd.explorer.results.board import Board
from pseudoipd.explorer.results.summary import error_html
from pseudoipd.explorer.session import PASTED, Session
from pseudoipd.reading.limits import MAX_BYTES
from pseudoipd.trials import EXAMPLES


class DataTab(ui.VBox):
    """Its form and grid are built only while the tab is open."""

    def __init__(self, actions: Actions, board: Board, undo: Callable[[], None]) -> None:
        self._actions = actions
        self.upload = Upload(self._open, MAX_BYTES)
        self.examples = ui.Dropdown(options=[("Open an example…", ""), *((name, name) for name in EXAMPLES)])
        self.examples.tooltip = "Open an example"
        self.undo = ui.Button(description="Undo", tooltip="Go back to before the last change to the data")
        self.pasted = ui.Textarea(
            placeholder="Copy the cells, with their headers, from a spreadsheet", rows=5
        )
        self.read_pasted = ui.Button(description="Read the pasted table")
        self.status = ui.HTML()
        self.form, self.grid = Form(actions), Grid(actions)
        sources = ui.HBox([self.upload, self.examples, self.undo]).add_class("ipd-row")
        paste = Fold("Paste a table", [self.pasted, self.read_pasted])
        super().__init__([sources, paste, self.status, self.form, self.grid, board])
        self.add_class("ipd-data")

        self.examples.observe(self._open_example, "value")
        self.read_pasted.on_click(lambda _: actions.take(self._with_pasted))
        self.undo.on_click(lambda _: undo())

    def show(self, session: Session, *, is_open: bool, can_undo: bool) -> None:
        """A closed tab is dimmed, so that it does not open on out-of-date values."""
        self.undo.disabled = not can_undo
        if not is_open:
            self.add_class("ipd-stale")
            return
        status = f"<b>{escape(session.sheet.name)}</b>" if session.sheet else ""
        if session.sheet is None and session.trials and session.trials.reading:
            status = escape(" ".join(session.trials.reading.notes))  # an example's source
        if session.question:
            status += error_html(session.question)
        elif session.sheet and session.trials is None:
            status += (
                "<p>If a column was misread, correct it below. If a value is wrong, correct it in your own file "
                "and upload that again: your answers and settings are kept. Undo goes back.</p>"
            )
        self.status.value = status
        self.form.show(session)
        self.grid.show(session)
        self.remove_class("ipd-stale")

    def _open(self, name: str, content: bytes) -> None:
        self._actions.take(lambda session: session.with_file(name, content))

    def _open_example(self, _: object) -> None:
        if name := self.examples.value:
            self._actions.take(lambda session: session.with_example(name))
            self.examples.value = ""

    def _with_pasted(self, session: Session) -> Session:
        if not self.pasted.value.strip():
            raise DataError("Paste a table into the box first.")
        return session.with_file(PASTED, self.pasted.value.encode())
