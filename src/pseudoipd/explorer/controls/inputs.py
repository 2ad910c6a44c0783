"""How the sidebar's widgets ask for a change."""

from collections.abc import Callable

import ipywidgets as ui

from pseudoipd.explorer.elements import Step
from pseudoipd.explorer.session import Session


class Inputs:
    """Turns what the user does into steps from one session to the next, and remembers the inputs watched.

    `take` gets each step, and the name of the slider that is being dragged, if one is.
    """

    def __init__(self, take: Callable[[Step, str], None]) -> None:
        self._take = take
        self.watched: list[ui.Widget] = []
        self.readouts: dict[str, Callable[[Session, str], Session]] = {}

    def watch(self, widget: ui.Widget, step: Step, dragged: str = "") -> None:
        """Take the step whenever the user changes the widget's value."""
        self.watched.append(widget)
        widget.observe(lambda _: self._take(step, dragged), "value")

    def click(self, button: ui.Button, step: Step) -> None:
        button.on_click(lambda _: self._take(step, ""))

    def enter(self, slider: str, text: str) -> None:
        """Take what was typed beside a slider."""
        self._take(lambda session: self.readouts[slider](session, text), "")
