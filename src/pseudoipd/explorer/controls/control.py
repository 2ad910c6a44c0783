"""An input of the sidebar, with its explanation."""

from collections.abc import Sequence
from html import escape

import ipywidgets as ui


def mark(widget: ui.DOMWidget, name: str, is_so: object) -> None:
    """Give a widget the class "ipd-" + name, or take it away."""
    (widget.add_class if is_so else widget.remove_class)(f"ipd-{name}")


class Control(ui.VBox):
    """The line beneath the input explains it, or says why it is disabled."""

    def __init__(self, name: str, widget: ui.ValueWidget, explanation: str) -> None:
        self.name, self.widget, self.explanation = name, widget, explanation
        self._help = ui.HTML(escape(explanation), layout=widget.layout, _dom_classes=["ipd-help"])
        classes = ["ipd-control", f"ipd-set-{name}"]
        super().__init__([widget, self._help], layout=widget.layout, _dom_classes=classes)

    def allow(self, reason: str | None, explanation: str | None = None) -> None:
        """Enable the input, or disable it for a reason."""
        self.widget.disabled = reason is not None
        mark(self, "disabled", reason)
        self._help.value = escape(reason or explanation or self.explanation)

    def offer(self, options: Sequence[tuple[str, object]], value: object) -> None:
        """Set a selection's options and value. "" stands for None, which ipywidgets would show as a blank."""
        if tuple(options) != self.widget.options:  # setting them clears the selection
            self.widget.options = tuple(options)
        self.widget.value = "" if value is None else value
