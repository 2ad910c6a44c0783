"""A slider whose changes are the user's own.

Whenever the browser draws or moves a slider, it snaps the value to a step, with rounding error, and sends
it back. Taken for a move, that echo would set a correlation that nobody chose.
"""

import math
from typing import Any

import ipywidgets as ui

_DIGITS = 2


class StepSlider(ui.FloatSlider):
    """Moves in steps of 0.01. `place` moves it without an echo."""

    value: float
    min: float
    max: float

    def __init__(self, low: float, high: float, **options: Any) -> None:
        super().__init__(min=low, max=high, step=10**-_DIGITS, **options)
        self._placed: set[float] | None = {self.value}  # until the browser is first heard from

    @property
    def number(self) -> float:
        """The value, less the browser's rounding error."""
        return _clean(self.value)

    def place(self, value: float, low: float = math.inf) -> None:
        """Show the step nearest to a value, lengthening the slider to reach both it and `low`."""
        value = round(value, _DIGITS)
        low, high = min(self.min, value, round(low, _DIGITS)), max(self.max, value)
        if (value, low, high) == (self.number, self.min, self.max):
            return
        if self._placed is not None:
            self._placed.add(value)
        with self.hold_sync():
            self.continuous_update = False  # the browser then reports only what the user does
            self.min, self.max, self.value = low, high, value
        self.continuous_update = True

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take a value from the browser, unless it only echoes a drawing."""
        placed, self._placed = self._placed or (), None
        sent = sync_data.get("value", self.value)
        # The echo of the first drawing may have waited behind a running cell, and be out of date.
        late = _clean(sent) != sent and _clean(sent) in placed
        if not late and _clean(sent) != self.number:
            super().set_state(sync_data)


def _clean(value: float) -> float:
    return round(value, 10)
