"""Files are made in a thread, and handed to the browser."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from html import escape
from pathlib import Path

import ipywidgets as ui

from pseudoipd.explorer.advice import explain
from pseudoipd.explorer.elements import Download, failure


class Downloads(ui.HBox):
    """Makes files one at a time, and shows how far it has got."""

    def __init__(self, deliver: Callable[[str, bytes], None]) -> None:
        self.deliver = deliver
        self.bar = ui.FloatProgress(min=0, max=1, layout={"display": "none"})
        self.status = ui.HTML()
        self._worker = ThreadPoolExecutor(1, "pseudoipd-export")
        super().__init__([self.bar, self.status], _dom_classes=["ipd-downloads"])

    def start(self, download: Download) -> None:
        self._progress(download.name, "waiting", 0.02)
        self._worker.submit(self._make, download)

    def forget_failure(self) -> None:
        """An export's error is shown until the next step."""
        if self.bar.layout.display == "none":
            self.status.value = ""

    def _progress(self, name: str, message: str, fraction: float) -> None:
        self.bar.layout.display = None
        self.bar.value, self.status.value = fraction, escape(f"Making {name}: {message.lower()}…")

    def _make(self, download: Download) -> None:
        name = download.name
        self._progress(name, "writing", 0.05)
        try:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                # The name may hold what a file system forbids. The browser knows what to do about that.
                path = Path(folder, f"download.{name.rpartition('.')[2]}")
                download.write(path, partial(self._progress, name))
                self.deliver(name, path.read_bytes())
            self.status.value = ""
        except Exception as error:  # nobody else would hear of a failure in this thread
            self.status.value = failure(f"{name} could not be made. {explain(error)}").html
        self.bar.layout.display = "none"
