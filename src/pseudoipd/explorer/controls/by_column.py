"""Controls for a setting that has a value for each moderator."""

from collections.abc import Callable
from functools import partial

import ipywidgets as ui

from pseudoipd.explorer import typed
from pseudoipd.explorer.controls.control import Control
from pseudoipd.explorer.controls.inputs import Inputs
from pseudoipd.explorer.session import Session
from pseudoipd.settings import LABELS


class ByColumn(ui.VBox):
    """`curves` gives a menu for each numeric moderator, and `knots` a box for each that is no straight line."""

    def __init__(self, inputs: Inputs, name: str) -> None:
        super().__init__()
        self._inputs, self.name = inputs, name
        self.controls: dict[str, Control] = {}

    def show(self, session: Session) -> None:
        settings = session.settings
        given = getattr(settings, self.name)
        if self.name == "curves":
            wanted = [column for column in settings.moderators if _is_numeric(column, session)]
        else:
            wanted = [column for column, shape in settings.curves.items() if shape != "line"]
        columns = list(dict.fromkeys([*wanted, *given]))
        for column in columns:
            widget = (self.controls.get(column) or self._add(column)).widget
            widget.value = (
                given.get(column, "") if self.name == "curves" else typed.written(given.get(column), "; ")
            )
        self.children = tuple(self.controls[column] for column in columns)

    def allow(self, *_: object) -> None:
        """It has no control where none would apply."""

    def _add(self, column: str) -> Control:
        read: Callable[[str], object]
        if self.name == "curves":
            shapes = [("Not set", ""), *((words, shape) for shape, words in LABELS["curves"].items())]
            widget, read = ui.Dropdown(description=f"Curve over {column}", options=shapes), str
            explanation = "A line, a smooth curve, or an effect for each window."
        else:
            widget = ui.Text(
                description=f"Knots for {column}", continuous_update=False, placeholder="Automatic"
            )
            read = partial(typed.numbers, title="Knots")
            explanation = "Where its windows end, or its spline bends, such as 4; 12; 26."

        def step(session: Session) -> Session:
            given = {**getattr(session.settings, self.name), column: read(widget.value)}
            return session.with_setting(self.name, {name: one for name, one in given.items() if one})

        self._inputs.watch(widget, step)
        self.controls[column] = Control(self.name, widget, explanation)
        return self.controls[column]


def _is_numeric(column: str, session: Session) -> bool:
    """The time of the visit is no column of the trials."""
    known = [trials.trial_values(column) for trials in session.tables if column in trials.moderators]
    return all(values.dtype.kind == "f" for values in known) if known else column == "time"
