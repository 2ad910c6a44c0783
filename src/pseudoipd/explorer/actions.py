"""How the parts of the panel ask for a change."""

from collections.abc import Callable

import ipywidgets as ui

from pseudoipd.explorer.session import Session

Step = Callable[[Session], Session]


class Actions:
    """Turns what the user does into steps from one session to the next, and remembers the inputs watched."""

    def __init__(self, take: Callable[[Step, bool], None]) -> None:
        self._take = take
        self.inputs: list[ui.Widget] = []

    def take(self, step: Step) -> None:
        """Take a step now."""
        self._take(step, False)

    def watch(self, widget: ui.Widget, step: Step, dragging: bool = False) -> None:
        """Take the step whenever the user changes the widget's value."""
        self.inputs.append(widget)
        widget.observe(lambda _: self._take(step, dragging), "value")

    def click(self, button: ui.Button, step: Step) -> None:
        """Take the step whenever the button is pressed."""
        button.on_click(lambda _: self.take(step))
