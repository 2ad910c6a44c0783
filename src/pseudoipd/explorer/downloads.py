"""Files are made in a thread, and handed to the browser."""

import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from html import escape
from pathlib import Path

import ipywidgets as ui

from pseudoipd.explorer.bridge import Page
from pseudoipd.explorer.results.summary import error_html
from pseudoipd.explorer.session import explain

Writer = Callable[[Path], object]


class Downloads(ui.HBox):
    """Makes files one at a time, and shows how far it has got."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.bar = ui.FloatProgress(min=0, max=1, layout={"display": "none"})
        self.status = ui.HTML()
        self._worker = ThreadPoolExecutor(1, "pseudoipd-export")
        super().__init__([self.bar, self.status])
        self.add_class("ipd-downloads")

    def start(self, name: str, write: Writer) -> Future[None]:
        """Write a file of this name, and hand it to the browser."""
        self.progress(name, "waiting", 0.02)
        return self._worker.submit(self._make, name, write)

    def progress(self, name: str, message: str, fraction: float) -> None:
        """Show a step of the work."""
        self.bar.layout.display = None
        self.bar.value, self.status.value = fraction, escape(f"Making {name}: {message.lower()}…")

    def forget_failure(self) -> None:
        """An export's error belongs to the analysis that it was asked of."""
        if self.bar.layout.display == "none":
            self.status.value = ""

    def _make(self, name: str, write: Writer) -> None:
        self.progress(name, "writing", 0.05)
        try:
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder, name))
                self.page.download(name, Path(folder, name).read_bytes())
            self.status.value = ""
        except Exception as error:  # nobody else would hear of a failure in this thread
            self.status.value = error_html(f"{name} could not be made. {explain(error)}")
        self.bar.layout.display = "none"
