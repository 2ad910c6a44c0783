"""The correlation sliders: for all arms, for each role, and for one trial."""

from collections.abc import Mapping
from functools import partial
from typing import Any, get_args

import ipywidgets as ui
import numpy as np

from pseudoipd.completion.summaries import Summaries
from pseudoipd.completion.table import ROLES
from pseudoipd.explorer.actions import Actions
from pseudoipd.explorer.controls.setting import Control, control_for
from pseudoipd.explorer.controls.slider import StepSlider
from pseudoipd.explorer.session import Session
from pseudoipd.settings import Route, Settings, label

_LARGEST = 0.99


def moving_r(session: Session, **changes: Any) -> Session:
    """Change settings as the slider does: if r would reach no arm, it overrides the reported ones."""
    summaries = session.summaries
    idle = summaries is not None and not summaries.r_free.any() and np.isfinite(summaries.r).any()
    if idle and changes.get("r") is not None:
        changes.setdefault("override", True)
    return session.with_settings(**changes)


def _slider(name: str, title: str, explanation: str) -> Control:
    return Control(name, StepSlider(0, _LARGEST, value=0.5, description=title), explanation)


def _place(slider: Control, r: float, low: float = 0) -> None:
    slider.widget.place(min(max(r, -_LARGEST), _LARGEST), max(low, -_LARGEST))


def _resting_place(session: Session, where: tuple[Any, ...] = ()) -> float:
    """Where a slider that nobody has set should sit: among the correlations now in use."""
    summaries = session.summaries
    if summaries is None:
        return 0.5
    r, free = summaries.r[0][where], summaries.r_free[where]
    known = r[np.isfinite(r) & (free if free.any() else True)]
    return float(np.median(known)) if known.size else 0.5


def _reach(summaries: Summaries, r: object) -> str:
    free = int(summaries.r_free.any(axis=1).sum())
    if not free:
        return "Baseline to follow-up. No arm lacks one, so moving this overrides them."
    arms = f"Baseline to follow-up, in {free} of {len(summaries.studies)} trials."
    if r is None:
        return f"{arms} Filled in for you until you move this."
    between_steps = isinstance(r, float) and r != round(r, 2)
    return (
        f"{arms} Set to {r:g}, between two steps."
        if between_steps
        else f"{arms} Set by you; Unset goes back."
    )


class Correlation(ui.VBox):
    """One slider for both arms, or, unlinked, one for each."""

    def __init__(self, actions: Actions) -> None:
        self.main = _slider("r", "Correlation", Settings.model_fields["r"].description or "")
        self.control = _slider("r_control", "Correlation, control", "The same, for control arms.")
        self.override = control_for("override")
        link = ui.Checkbox(True, description="Same r in both arms", indent=False)
        self.linked = Control("linked", link, "Untick for a treatment slider and a control slider.")
        self.reset = ui.Button(description="Unset", tooltip="Go back to the reported and borrowed r")
        super().__init__([self.main, self.control, self.override, self.linked, self.reset])
        self.add_class("ipd-correlation")

        actions.watch(self.main.widget, partial(self._move, "treatment", self.main), dragging=True)
        actions.watch(self.control.widget, partial(self._move, "control", self.control), dragging=True)
        actions.watch(link, self._toggle_link)
        actions.watch(self.override.widget, self._toggle_override)
        actions.click(self.reset, lambda session: session.with_settings(r=None, override=False))

    def show(self, session: Session, reasons: Mapping[str, str]) -> None:
        """Display the session's correlation."""
        r, summaries, reason = session.settings.r, session.summaries, reasons.get("r")
        linked = not isinstance(r, dict)
        self.linked.widget.value = linked
        self.control.layout.display = "none" if linked else None
        self.main.widget.description = "Correlation" if linked else "Correlation, treatment"
        for role, slider in zip(ROLES, (self.control, self.main), strict=True):
            value = r.get(role) if isinstance(r, dict) else r
            arms = () if linked else (slice(None), ROLES.index(role))
            if slider is self.main or not linked:
                value = _resting_place(session, arms) if value is None else value
                _place(slider, value, session.settings.r_range[0])

        self.main.allow(reason, _reach(summaries, r) if summaries else None)
        for control in (self.control, self.linked, self.override):
            control.allow(reason)
        self.override.show(session)
        self.reset.disabled = r is None

    def _move(self, role: str, slider: Control, session: Session) -> Session:
        r, value = session.settings.r, slider.widget.number
        return moving_r(session, r={**r, role: value} if isinstance(r, dict) else value)

    def _toggle_link(self, session: Session) -> Session:
        r = session.settings.r
        one = r if isinstance(r, float) else self.main.widget.number
        return session.with_settings(
            r=one if self.linked.widget.value else {"treatment": one, "control": one}
        )

    def _toggle_override(self, session: Session) -> Session:
        r, override = session.settings.r, self.override.widget.value
        return session.with_settings(
            override=override, r=self.main.widget.number if override and r is None else r
        )


class OneTrial(ui.VBox):
    """The correlation and the route of a chosen trial."""

    def __init__(self, actions: Actions) -> None:
        fields = Settings.model_fields
        self.trial = Control(
            "trial", ui.Dropdown(description="Trial"), "The trial that the next two apply to."
        )
        self.r = _slider("r_by_study", "Its correlation", fields["r_by_study"].description or "")
        self.route = Control(
            "routes", ui.Dropdown(description="Its route"), fields["routes"].description or ""
        )
        self.reset = ui.Button(description="Unset its correlation")
        super().__init__([self.trial, self.r, self.reset, self.route])

        actions.watch(self.trial.widget, lambda session: session)
        actions.watch(self.r.widget, lambda session: self._set_r(session, self.r.widget.number), True)
        actions.click(self.reset, lambda session: self._set_r(session, None))
        actions.watch(
            self.route.widget, lambda session: self._set(session, "routes", self.route.widget.value)
        )

    def show(self, session: Session, reasons: Mapping[str, str]) -> None:
        """Display what is set for the chosen trial. A star marks each trial that has something set."""
        settings, summaries = session.settings, session.summaries
        studies = list(session.trials.studies) if session.trials else []
        study = self.trial.widget.value if self.trial.widget.value in studies else next(iter(studies), None)
        marked = {*settings.r_by_study, *settings.routes}
        self.trial.offer(
            [(f"{name} *" if name in marked else name, name) for name in studies] or [("", "")], study
        )
        self.trial.allow(reasons.get("routes"))
        routes = [(label("routes", route), route) for route in get_args(Route)]
        self.route.offer([("Best available", ""), *routes], settings.routes.get(study or ""))
        self.route.allow(reasons.get("routes"))

        own, reason = settings.r_by_study.get(study or ""), reasons.get("r_by_study")
        arms: tuple[int, ...] = ()
        if summaries is not None and study in summaries.studies:
            arms = (list(summaries.studies).index(study),)
            if own is None and not summaries.r_free[arms].any():
                reason = reason or "No r is assumed for this trial. To replace its own, tick Override."
        _place(self.r, own if isinstance(own, float) else _resting_place(session, arms))
        self.r.allow(reason)
        self.reset.disabled = own is None

    def _set_r(self, session: Session, r: float | None) -> Session:
        return self._set(session, "r_by_study", r)

    def _set(self, session: Session, setting: str, value: object) -> Session:
        by_trial = {**getattr(session.settings, setting), self.trial.widget.value: value}
        return session.with_settings(
            **{setting: {key: one for key, one in by_trial.items() if one not in (None, "")}}
        )
