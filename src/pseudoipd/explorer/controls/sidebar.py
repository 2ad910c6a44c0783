"""The column of controls."""

from collections.abc import Sequence

import ipywidgets as ui

from pseudoipd.explorer.actions import Actions
from pseudoipd.explorer.controls.applicability import BINARY, ONE_STAGE, reasons
from pseudoipd.explorer.controls.correlation import Correlation, OneTrial
from pseudoipd.explorer.controls.setting import SettingControl, Slider, control_for
from pseudoipd.explorer.session import Session
from pseudoipd.settings import Settings

_MODEL, _COUNTS, _ONE_TRIAL = "One-stage model", "Model for event counts", "One trial"
_GROUPS = {
    _MODEL: ONE_STAGE,
    _COUNTS: BINARY,
    "Effect and pooling": ("measure", "standardiser", "effect", "tau2_method", "test", "level"),
    "Outcome": ("outcome_name", "unit", "direction", "important_difference"),
    "Assumptions": ("sd_ratio", "r_range", "donors", "quantile_method", "bounds", "icc"),
    "Subgroups and moderators": ("subgroup", "moderators"),
}
# These have sliders of their own, or the tick boxes of the data grid.
_ELSEWHERE = ("r", "override", "r_by_study", "routes", "exclude")


class Fold(ui.VBox):
    """A group that opens and closes. Unlike an Accordion, it can be reached by keyboard."""

    def __init__(self, title: str, children: Sequence[ui.Widget]) -> None:
        self.toggle = ui.ToggleButton(description=title)
        super().__init__([self.toggle, ui.VBox(children).add_class("ipd-fold-body")])
        self.add_class("ipd-fold")


class Sidebar(ui.VBox):
    """A control for every setting. One that no group names goes under "More"."""

    def __init__(self, actions: Actions) -> None:
        placed = {*_ELSEWHERE}.union(*_GROUPS.values())
        groups = {**_GROUPS, "More": [name for name in Settings.model_fields if name not in placed]}
        self.correlation = Correlation(actions)
        self.controls = {name: control_for(name) for names in groups.values() for name in names}
        self.one_trial = OneTrial(actions)
        contents = {title: [self.controls[name] for name in names] for title, names in groups.items()}
        contents[_ONE_TRIAL] = [self.one_trial]
        contents["More"] = contents.pop("More")
        self.folds = {title: Fold(title, children) for title, children in contents.items()}
        self._kind: str | None = None
        super().__init__([self.correlation, *self.folds.values()])
        self.add_class("ipd-sidebar")
        for control in self.controls.values():
            self._watch(actions, control)

    def show(self, session: Session) -> None:
        """Display the session's settings, and disable those that do not apply."""
        why_not = reasons(session)
        self.correlation.show(session, why_not)
        self.one_trial.show(session, why_not)
        for name, control in self.controls.items():
            control.show(session)
            control.allow(why_not.get(name))
        kind = session.trials.kind if session.trials else self._kind or "continuous"
        if kind != self._kind:
            self._kind = kind
            self.folds[_MODEL].toggle.value = kind != "binary"
            self.folds[_COUNTS].toggle.value = kind == "binary"

    @staticmethod
    def _watch(actions: Actions, control: SettingControl) -> None:
        def step(session: Session) -> Session:
            return session.with_settings(**{control.name: control.read()})

        actions.watch(control.widget, step, dragging=isinstance(control, Slider))
