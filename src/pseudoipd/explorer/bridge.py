"""What ipywidgets lacks: downloads, large uploads, and noticing that results lag behind the controls."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

import anywidget
import ipywidgets
import traitlets

from pseudoipd.explorer import STATIC


def editing_module(name: str) -> str:
    """The script of a widget that edits the session, after the part that all such share."""
    return "".join((STATIC / file).read_text("utf-8") for file in ("editing.js", name))


class Page(anywidget.AnyWidget):
    """The panel's invisible agent in the browser. It carries the styles.

    It dims the results while any watched control differs from `answered`, so a busy or dead kernel cannot
    leave old numbers looking current.
    """

    _esm = STATIC / "page.js"
    _css = traitlets.Unicode().tag(sync=True)

    name = traitlets.Unicode().tag(sync=True)  # of the static summary, which is hidden while this is live
    watched: Any = traitlets.List().tag(sync=True)
    answered: Any = traitlets.List().tag(sync=True)

    def __init__(self, controls: Sequence[ipywidgets.Widget], styles: str) -> None:
        # A selection sends its index to the browser, and keeps its value in Python.
        self._controls = [(one, "index" if one.has_trait("index") else "value") for one in controls]
        super().__init__(
            _css=styles, name=uuid4().hex, watched=[[one.model_id, name] for one, name in self._controls]
        )

    def confirm(self) -> None:
        """Say that what has been sent so far answers the controls as they now stand."""
        self.answered = [getattr(control, name) for control, name in self._controls]

    def download(self, name: str, content: bytes) -> None:
        """Have the browser save a file."""
        self.send({"download": name}, [content])


class Upload(anywidget.AnyWidget):
    """A file button and drop zone. Files come in pieces, since Jupyter drops a message of over 10 MB."""

    _esm = STATIC / "upload.js"

    limit = traitlets.Int().tag(sync=True)

    def __init__(self, on_file: Callable[[str, bytes], None], limit: int) -> None:
        super().__init__(limit=limit)
        self._on_file = on_file
        self._pieces: list[bytes] = []
        self.on_msg(self._receive)

    def _receive(self, _: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if message["first"]:
            self._pieces = []
        self._pieces.extend(bytes(buffer) for buffer in buffers)
        if message["last"]:
            content, self._pieces = b"".join(self._pieces), []
            self._on_file(message["name"], content)
            self.send({"received": True})
