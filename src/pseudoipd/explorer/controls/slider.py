"""A slider whose changes are the user's own.

Whenever the browser draws or moves a slider, it snaps the value to a step, with rounding error, and sends
it back. Taken for a move, that echo would set a correlation that nobody chose.
"""

import math
from collections.abc import Callable
from typing import Any

import ipywidgets as ui

from pseudoipd.explorer import typed
from pseudoipd.explorer.controls.control import Control
from pseudoipd.explorer.controls.inputs import Inputs
from pseudoipd.explorer.session import Session


class StepSlider(ui.FloatSlider):
    """`place` moves it without an echo."""

    value: float
    min: float
    max: float
    step: float

    def __init__(self, **options: Any) -> None:
        super().__init__(min=0, max=0.99, step=0.01, value=0.5, **options)
        self._placed: set[float] | None = {self.value}  # until the browser is first heard from

    @property
    def number(self) -> float:
        """The value, less the browser's rounding error."""
        return _clean(self.value)

    def place(self, value: float, low: float, high: float) -> None:
        """Show the step nearest to a value. The slider runs from `low` to `high`, or further to reach it."""
        digits = 2 - min(math.floor(math.log10(high)) + (high < 1), 2)
        value = round(value, digits)
        low, high = min(round(low, digits), value), max(round(high, digits), value)
        if (value, low, high) == (self.number, self.min, self.max):
            return
        if self._placed is not None:
            self._placed.add(value)
        with self.hold_sync():
            self.continuous_update = False  # the browser then reports only what the user does
            self.min, self.max = min(self.min, low), max(self.max, high)
            self.value, self.min, self.max = value, low, high
            self.step, self.readout_format = 10.0**-digits, f".{digits}f"
        self.continuous_update = True

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take a value from the browser, unless it only echoes a drawing."""
        placed, self._placed = self._placed or (), None
        sent = sync_data.get("value", self.value)
        # The echo of the first drawing may have waited behind a running cell, and be out of date.
        late = _clean(sent) != sent and _clean(sent) in placed
        if not late and _clean(sent) != self.number:
            super().set_state(sync_data)


class Slider(Control):
    """`move` takes a number that was dragged to, or typed beside the slider."""

    def __init__(
        self,
        inputs: Inputs,
        name: str,
        title: str,
        explanation: str,
        move: Callable[[Session, float], Session],
    ) -> None:
        super().__init__(name, StepSlider(description=title), explanation)
        inputs.watch(self.widget, lambda session: move(session, self.widget.number), dragged=name)
        inputs.readouts[name] = lambda session, text: move(session, typed.number(text, title))


def _clean(value: float) -> float:
    return round(value, 10)
