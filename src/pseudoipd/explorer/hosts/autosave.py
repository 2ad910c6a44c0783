"""Keeping the stand-alone page's review on the shelf, and coming back to it."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from pseudoipd.explorer.hosts.shelf import Kept, Shelf, Slot, key_of
from pseudoipd.explorer.opening import title_of
from pseudoipd.explorer.session import Place, Session
from pseudoipd.review import Review
from pseudoipd.review.recipe import plain

_PAUSE = 0.5  # seconds that a slider must rest before the review is saved


class Saved(NamedTuple):
    """How a save went. It `is_copy` once another tab has changed or deleted the review."""

    key: str = ""
    is_copy: bool = False
    error: Exception | None = None


def reopened(shelf: Shelf, kept: Kept) -> Session:
    """Raises DataError if the file is damaged."""
    review = Review.from_json(kept.path.read_bytes())
    slot = Slot(kept.path, review, kept.about.get("launch", {}), kept.about.get("is_copy", False))
    place = Place(**{name: plain(value) for name, value in kept.about.get("place", {}).items()})
    session = Session(review, place, shelf=shelf, slot=slot)
    return session if "place" in kept.about else session.at_results()


class Autosave:
    """Saves in a thread, which Python waits for when the kernel ends. `told` hears how each save went."""

    def __init__(self, shelf: Shelf, told: Callable[[Saved], None]) -> None:
        self._shelf, self._told = shelf, told
        self._worker = ThreadPoolExecutor(1, "pseudoipd-autosave")
        self._superseded = threading.Event()
        self._latest: Session | None = None

    def keep(self, session: Session, dragging: bool = False) -> None:
        latest, self._latest = self._latest, session
        if latest and latest.review is session.review and latest.place == session.place:
            return
        if latest and latest.slot is session.slot:
            self._superseded.set()
        self._superseded = threading.Event()
        self._worker.submit(self._save, session, self._superseded, _PAUSE if dragging else 0)

    def _save(self, session: Session, superseded: threading.Event, pause: float) -> None:
        if superseded.wait(pause):
            return
        try:
            saved = self._written(session)
        except Exception as error:  # nobody else would hear of a failure in this thread
            saved = Saved(error=error)
        self._told(saved)

    def _written(self, session: Session) -> Saved:
        review, slot = session.review, session.slot
        if review is None:
            return Saved()
        earlier = slot.revision
        # Merely looking about in a second tab makes no copy.
        if earlier is None or review is not slot.review:
            slot.revision, slot.review = self._shelf.write(review.to_json(), earlier), review
        assert slot.revision is not None
        key = key_of(slot.revision)
        is_new_copy = earlier is not None and key != key_of(earlier)
        slot.is_copy |= is_new_copy
        about: dict[str, Any] = {
            "title": title_of(review) + " (copy)" * slot.is_copy,
            "analyses": len(review.recipes),
            "place": session.place._asdict(),
            "launch": slot.launch,
            "is_copy": slot.is_copy,
        }
        if slot.revision.exists():
            self._shelf.describe(key, about)
        return Saved(key, is_new_copy)
