"""What a card is, and what it is drawn from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pseudoipd.explorer.elements import Element
from pseudoipd.explorer.session import Session
from pseudoipd.review import Review


class View(NamedTuple):
    """`width` is the room for a chart, in pixels. A long card may give up once it `is_superseded`."""

    session: Session
    width: int = 760
    dark: bool = False
    is_superseded: Callable[[], bool] = bool

    @property
    def review(self) -> Review:
        return self.session.open_review

    @property
    def analysis(self) -> Any:
        """The open analysis, of whatever model; None while it waits for an answer."""
        return self.session.analysis


# A card that does not apply gives None.
Card = Callable[[View], Element | None]


@dataclass(frozen=True)
class Slow:
    """A card that waits for the others, until it has been timed and found to be quick."""

    card: Card

    def __call__(self, view: View) -> Element | None:
        return self.card(view)
