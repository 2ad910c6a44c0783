"""What ipywidgets lacks: downloads, and noticing that results lag behind the controls."""

from typing import Any
from uuid import uuid4

import anywidget
import traitlets

from pseudoipd.display.html import TABLE_CSS
from pseudoipd.explorer import STATIC
from pseudoipd.explorer.controls.inputs import Inputs


class Bridge(anywidget.AnyWidget):
    """The panel's invisible agent in the browser. It carries the styles.

    It dims the results while any watched control differs from `answered`, so a busy or dead kernel cannot
    leave old numbers looking current.
    """

    _esm = STATIC / "bridge.js"
    _css = TABLE_CSS + "".join(path.read_text("utf-8") for path in sorted(STATIC.rglob("*.css")))

    name = traitlets.Unicode().tag(sync=True)  # of the notebook's summary, which is hidden while this is live
    summary: Any = traitlets.Dict().tag(sync=True)
    # The key under which the review is kept.
    address = traitlets.Unicode(None, allow_none=True).tag(sync=True)
    answered: Any = traitlets.List().tag(sync=True)

    def __init__(self, inputs: Inputs) -> None:
        super().__init__(name=uuid4().hex)
        self._inputs = inputs
        self.on_msg(self._receive)

    def confirm(self) -> None:
        """Say that what has been sent so far answers the controls as they now stand."""
        # A selection sends its index to the browser, and keeps its value in Python.
        traits = ((one, "index" if one.has_trait("index") else "value") for one in self._inputs.watched)
        self.answered = [[one.model_id, name, getattr(one, name)] for one, name in traits]

    def download(self, name: str, content: bytes) -> None:
        """Have the browser save a file."""
        self.send({"download": name}, [content])

    def _receive(self, _: object, message: dict[str, str], __: object) -> None:
        self._inputs.enter(message["slider"], message["text"])
        self.send({"entered": True})
