"""One control for each setting, built from its type, title and description."""

from collections.abc import Callable, Sequence
from html import escape
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import ipywidgets as ui

from pseudoipd.explorer.controls.slider import StepSlider
from pseudoipd.explorer.session import Session
from pseudoipd.settings import Settings, choices, label

_UNSET = "Not set"
_SET_ELSEWHERE = "Set one by one"


class Control(ui.VBox):
    """An input, with a line beneath it that explains it, or says why it is disabled."""

    def __init__(self, name: str, widget: ui.ValueWidget, explanation: str) -> None:
        self.widget, self.explanation = widget, explanation
        self._help = ui.HTML(layout=widget.layout)
        self._help.add_class("ipd-help")
        super().__init__([widget, self._help], layout=widget.layout)
        self.add_class("ipd-control").add_class(f"ipd-set-{name}")
        self.allow(None)

    def allow(self, reason: str | None, explanation: str | None = None) -> None:
        """Enable the input, or disable it for a reason."""
        self.widget.disabled = reason is not None
        (self.add_class if reason else self.remove_class)("ipd-disabled")
        self._help.value = escape(reason or explanation or self.explanation)

    def offer(self, options: Sequence[tuple[str, object]], value: object) -> None:
        """Set a selection's options and value. "" stands for None, which ipywidgets would show as a blank."""
        if tuple(options) != self.widget.options:  # setting them clears the selection
            self.widget.options = tuple(options)
        self.widget.value = "" if value is None else value


class SettingControl(Control):
    """A control that edits one field of `Settings`."""

    def __init__(self, name: str, widget_type: Callable[..., ui.ValueWidget], **options: Any) -> None:
        self.name, self.field = name, Settings.model_fields[name]
        widget = widget_type(description=self.field.title, **options)
        super().__init__(name, widget, self.field.description or "")

    def read(self) -> object:
        """The setting's value, not yet validated."""
        return self.widget.value

    def show(self, session: Session) -> None:
        """Display the session's value."""
        self.widget.value = getattr(session.settings, self.name)


class Choice(SettingControl):
    """One of a fixed list, or one of the trials' own columns."""

    def __init__(self, name: str) -> None:
        super().__init__(name, ui.Dropdown)

    def read(self) -> object:
        return self.widget.value or None

    def show(self, session: Session) -> None:
        value = getattr(session.settings, self.name)
        options: list[tuple[str, object]] = [(_UNSET, "")] if self.field.default is None else []
        options += [(label(self.name, one), one) for one in _offered(self.name, session)]
        if value is not None and value not in [one for _, one in options]:
            options.append((_SET_ELSEWHERE if isinstance(value, dict) else value, value))
        self.offer(options, value)


class Several(SettingControl):
    """Any number of the trials' names or columns."""

    def __init__(self, name: str) -> None:
        super().__init__(name, ui.SelectMultiple, rows=4)
        self.explanation += " Ctrl-click picks several, or none."

    def read(self) -> object:
        return self.widget.value or self.field.default

    def show(self, session: Session) -> None:
        chosen = getattr(session.settings, self.name) or ()
        self.offer([(one, one) for one in dict.fromkeys([*_offered(self.name, session), *chosen])], chosen)


class Typed(SettingControl):
    """Words, a number or a range. An empty box means the default."""

    def __init__(self, name: str, is_range: bool) -> None:
        placeholder = "low to high" if is_range else _UNSET
        super().__init__(name, ui.Text, continuous_update=False, placeholder=placeholder)
        self._is_range = is_range

    def read(self) -> object:
        text = self.widget.value.strip()
        if not text:
            return self.field.default
        if str in _kinds(self.field.annotation):
            return text
        text = text.replace("−", "-")
        return text.replace("to", " ").replace(", ", " ").split() if self._is_range else text

    def show(self, session: Session) -> None:
        value = getattr(session.settings, self.name)
        if isinstance(value, tuple):
            value = " to ".join(f"{end:.12g}" for end in value)
        self.widget.value = "" if value is None else _SET_ELSEWHERE if isinstance(value, dict) else str(value)


class Slider(SettingControl):
    """A number to drag."""

    def __init__(self, name: str, low: float, high: float) -> None:
        super().__init__(name, StepSlider, low=low, high=high)

    def read(self) -> object:
        return self.widget.number

    def show(self, session: Session) -> None:
        self.widget.place(getattr(session.settings, self.name))


def control_for(name: str) -> SettingControl:
    """The control that suits a setting's type."""
    kinds = _kinds(Settings.model_fields[name].annotation)
    sequence = next((get_args(kind) for kind in kinds if get_origin(kind) is tuple), ())
    if name == "sd_ratio":
        return Slider(name, 0.5, 2.0)
    if choices(name) or name == "subgroup":
        return Choice(name)
    if bool in kinds:
        return SettingControl(name, ui.Checkbox, indent=False)
    return Several(name) if ... in sequence else Typed(name, is_range=bool(sequence))


def _kinds(annotation: Any) -> list[Any]:
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    return [kind for kind in members if kind is not NoneType]


def _offered(name: str, session: Session) -> Sequence[str]:
    trials = session.trials
    if name == "measure" and trials is not None:
        return [one for one in choices(name) if (one in ("MD", "SMD")) == (trials.kind == "continuous")]
    if choices(name) or trials is None:
        return choices(name)
    return trials.moderators if name in ("subgroup", "moderators") else trials.studies
