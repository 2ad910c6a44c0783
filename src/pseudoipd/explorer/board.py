"""A column of cards, each computed only while the browser shows its page.

The browser reports how wide the board is, and which cards are on screen. Those are answered at once, if they are
quick; ipywidgets holds back a slider's further moves until then, so a drag never queues up. All other work goes
to a thread, which drops it when a newer request arrives.
"""

import math
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import Any

import anywidget

from pseudoipd.explorer import STATIC
from pseudoipd.explorer.advice import explain
from pseudoipd.explorer.elements import Element, Step, failure, section
from pseudoipd.explorer.session import Session
from pseudoipd.explorer.view import Card, Slow, View

QUICK = 0.06  # seconds of processor time that a card may take before it is left to the thread
PAUSE = 0.35  # seconds that a slider must rest before slower or hidden cards are begun
_NOTHING = Element("")


class Board(anywidget.AnyWidget):
    """With no `worker`, every card is made at once. A card's markup is sent only when it has changed."""

    _esm = "".join(
        path.read_text("utf-8")
        for path in (
            STATIC / "patching.js",
            STATIC / "acting.js",
            *STATIC.glob("data/*.js"),
            STATIC / "board.js",
        )
    )

    def __init__(self, take: Callable[[Step], None], worker: Executor | None = None) -> None:
        super().__init__()
        self._take, self._worker = take, worker
        self._lock = threading.RLock()
        self._superseded = threading.Event()
        self._session = Session()
        self._page = ""
        self._cards: Mapping[str, Card] = {}
        self._width, self._dark = 0, False  # no width: no browser has drawn the board yet
        self._on_screen: dict[str, set[str]] = {}  # by page
        self._times: dict[str, tuple[float, float]] = {}  # each card's last two
        self._sent: dict[str, Element] = {}
        self._pieces: list[bytes] = []
        self.on_msg(self._receive)

    def show(
        self, session: Session, cards: Mapping[str, Card], page: str = "", dragging: bool = False
    ) -> None:
        """Bring the cards up to date. Another `page` starts again from the top."""
        with self._lock:
            if page != self._page:
                self._sent.clear()
            self._session, self._cards, self._page = session, cards, page
            self.interrupt()
            self._superseded = threading.Event()
            if not self._width:
                return
            view = View(session, self._width, self._dark, self._superseded.is_set)
            later = [key for key in cards if self._worker and not self._is_urgent(key)]
            made = {key: self._make(key, card, view) for key, card in cards.items() if key not in later}
            self._publish(made, later, resting=dragging)
            if self._worker and later:
                waiting = {key: cards[key] for key in later}
                self._worker.submit(self._catch_up, view, waiting, dragging, self._superseded)

    def interrupt(self) -> None:
        """Drop any waiting work."""
        self._superseded.set()

    def close(self) -> None:
        self.interrupt()
        super().close()

    def _is_urgent(self, key: str) -> bool:
        if key not in self._times:
            is_slow = isinstance(self._cards[key], Slow)
        else:  # a first drawing fills caches, and any may meet the garbage collector
            is_slow = min(self._times[key]) > QUICK or self._times[key][1] > 5 * QUICK
        return key in self._on_screen.get(self._page, ()) and not is_slow

    def _receive(self, _: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if "on_screen" in message:
            self._on_screen[message["page"]] = set(message["on_screen"])
        elif "width" in message:
            with self._lock:
                self._sent.clear()
                self._width, self._dark = message["width"], message["dark"]
                self.show(self._session, self._cards, self._page)
        elif "piece" in message:  # files come in pieces, since Jupyter drops a message of over 10 MB
            self._pieces[message["piece"] :] = map(bytes, buffers)
        else:
            self._act(message)

    def _act(self, message: dict[str, Any]) -> None:
        value = message.get("value")
        if "file" in message:
            value, self._pieces = (message["file"], b"".join(self._pieces)), []
        if act := self._sent.get(message["card"], _NOTHING).acts.get(message["act"]):
            self._take(lambda session: act(session, value))
        self.send({"answered": True})

    def _catch_up(
        self, view: View, cards: dict[str, Card], dragging: bool, superseded: threading.Event
    ) -> None:
        # The pause also lets the browser paint what it has been sent.
        superseded.wait(PAUSE if dragging else 0.02)
        while cards and not superseded.is_set():
            on_screen = self._on_screen.get(self._page, ())
            key = min(cards, key=lambda key: (isinstance(cards[key], Slow), key not in on_screen))
            element = self._make(key, cards.pop(key), view)
            with self._lock:
                if not superseded.is_set():
                    self._publish({key: element}, list(cards))

    def _make(self, key: str, card: Card, view: View) -> Element:
        started = time.thread_time()
        try:
            element = card(view) or _NOTHING
        except Exception as error:  # one card's failure must not take the others with it
            element = section(key.split(":")[-1].replace("_", " ").capitalize(), failure(explain(error)))
        if not view.is_superseded():
            earlier = self._times.get(key, (0, math.inf if isinstance(card, Slow) else 0))[1]
            self._times[key] = earlier, time.thread_time() - started
        return element

    def _publish(self, made: Mapping[str, Element], stale: list[str], resting: bool = False) -> None:
        news = {
            key: None if key in self._sent and self._sent[key].html == element.html else element.html
            for key, element in made.items()
        }
        self._sent.update(made)
        if self._worker or not made or any(html is not None for html in news.values()):
            self.send(
                {
                    "page": self._page,
                    "order": list(self._cards),
                    "cards": news,
                    "stale": stale,
                    "resting": resting,
                }
            )
