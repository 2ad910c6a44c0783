"""A tab's charts and tables, computed only while the browser shows them.

The browser reports whether the tab is open, how wide it is, and which cards are on screen. While a slider
moves, the quick cards on screen are answered at once; ipywidgets holds back further moves until then, so a
drag never queues up. All other work goes to a thread, which drops it when a newer request arrives.
"""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import Executor
from functools import cache
from typing import Any

import anywidget
import traitlets

from pseudoipd.explorer import STATIC
from pseudoipd.explorer.results.cards import USUALLY_SLOW, Card, Content, View
from pseudoipd.explorer.session import explain
from pseudoipd.review import Analysis

QUICK = 0.06  # seconds of processor time that a card may take during a drag
PAUSE = 0.35  # seconds that a slider must rest before slower or hidden cards are begun

_building = threading.Lock()


@cache
def _build_vega() -> bytes:
    """The chart library, from the installed wheel, as a module that leaves the page's globals alone."""
    import vl_convert

    return vl_convert.javascript_bundle("export { vegaEmbed };").encode()


def vega() -> bytes:
    """The chart library, which takes a second to build the first time."""
    with _building:
        return _build_vega()


class Board(anywidget.AnyWidget):
    """Cards in a column. Each chart's spec is sent once; after that, only the rows that changed."""

    _esm = STATIC / "board.js"

    order: Any = traitlets.List().tag(sync=True)

    def __init__(self, cards: Mapping[str, Card], worker: Executor) -> None:
        super().__init__(order=list(cards))
        self._cards, self._worker = cards, worker
        self._lock = threading.RLock()
        self._superseded = threading.Event()
        self._analysis: Analysis | None = None
        self._pinned: Analysis | None = None
        self._width, self._dark = 0, False  # no width: the tab is closed
        self._on_screen: set[str] = set()
        self._slow = set(USUALLY_SLOW)  # until they are timed
        self._sent: dict[str, Content] = {}
        self.on_msg(self._receive)

    def show(self, analysis: Analysis | None, pinned: Analysis | None, *, dragging: bool = False) -> None:
        """Bring the cards up to date, or empty them if there is no analysis."""
        with self._lock:
            self._analysis, self._pinned = analysis, pinned
            self._superseded.set()
            self._superseded = threading.Event()
            if not self._width:
                return
            if analysis is None:
                self._publish(dict.fromkeys(self._cards), [])
                return
            view = View(analysis, pinned, self._width, self._dark)
            at_once = self._on_screen - self._slow if dragging else set()
            later = [key for key in self._cards if key not in at_once]
            self._publish({key: self._make(key, view, dragging) for key in at_once}, later, resting=dragging)
            self._worker.submit(self._catch_up, view, later, dragging, self._superseded)

    def close(self) -> None:
        """Drop any waiting work."""
        self._superseded.set()
        super().close()

    def _receive(self, _: object, message: dict[str, Any], __: object) -> None:
        if "on_screen" in message:
            self._on_screen = set(message["on_screen"]) & set(self._cards)
        elif "needs_vega" in message:
            threading.Thread(target=lambda: self.send({"vega": True}, [vega()])).start()
        else:
            with self._lock:
                if message["blank"]:
                    self._sent.clear()
                self._width, self._dark = message["width"], message["dark"]
                self.show(self._analysis, self._pinned)

    def _catch_up(self, view: View, keys: list[str], dragging: bool, superseded: threading.Event) -> None:
        if dragging and keys and not superseded.wait(PAUSE):
            with self._lock:
                if not superseded.is_set():
                    self._publish({}, keys)  # brings up the progress bar
        while keys and not superseded.is_set():
            key = next((key for key in keys if key in self._on_screen), keys[0])
            keys = [other for other in keys if other != key]
            content = self._make(key, view, dragging)
            with self._lock:
                if not superseded.is_set():
                    self._publish({key: content}, keys)

    def _make(self, key: str, view: View, dragging: bool) -> Content | None:
        started = time.thread_time()
        try:
            content = self._cards[key](view)
        except Exception as error:  # one card's failure must not take the others with it
            content = {"title": key.split(":")[-1].replace("_", " ").capitalize(), "error": explain(error)}
        if dragging:
            (self._slow.add if time.thread_time() - started > QUICK else self._slow.discard)(key)
        return content

    def _publish(
        self, contents: Mapping[str, Content | None], stale: list[str], resting: bool = False
    ) -> None:
        news = {key: self._news(key, content) for key, content in contents.items()}
        self.send({"cards": news, "stale": stale, "resting": resting})

    def _news(self, key: str, content: Content | None) -> Content | None:
        """A card's content, less the spec and rows that the browser already has."""
        if content is None or "spec" not in content:
            return content
        sent, self._sent[key] = self._sent.get(key), content
        if sent is None or sent["spec"] != content["spec"]:
            return content
        changed = {name: rows for name, rows in content["rows"].items() if rows != sent["rows"].get(name)}
        return {**content, "spec": None, "rows": changed}
