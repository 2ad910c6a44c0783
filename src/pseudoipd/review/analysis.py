"""The Analysis record. The explorer, the reports and the command line all show one, and compute nothing."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import pandas as pd

from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.files import replacing
from pseudoipd.memory import Memory
from pseudoipd.models.estimators import CONTINUOUS_ESTIMATORS, fit_estimator
from pseudoipd.models.fit import Fit
from pseudoipd.models.one_stage.fit import OneStageFit
from pseudoipd.models.request import continuous_measure, settings_for
from pseudoipd.models.two_stage.moderators import BASELINE, MetaRegression, Subgroups, regress, split
from pseudoipd.review import storage
from pseudoipd.sensitivity.question import Question
from pseudoipd.sensitivity.suite import Sensitivity, unless_refused
from pseudoipd.settings import Settings, choices
from pseudoipd.trials import Trials

if TYPE_CHECKING:
    from pseudoipd.models.counts import AbsoluteRisks, BinaryFit

_INTERACTION = "one_stage_interaction"


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A pure function of trials and settings. Each part is computed on first use, or is None if it does not apply."""

    trials: Trials
    settings: Settings
    _memory: Memory = field(default_factory=Memory)
    _fits: dict[str, Fit | str] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "trials", self.trials.completed(self.settings))
        if self.kind == "continuous":
            self._require_a_measure()
        # A column that cannot be used is the caller's mistake, so it is raised now and not from inside a chart.
        _ = self.subgroups, self.regression

    def _require_a_measure(self) -> None:
        continuous_measure(self.trials, self.settings)
        if self.settings.measure is None and self.summaries.mixed_scales:
            raise DataError(
                f'{self.summaries.mixed_scales} Pass measure="SMD" to standardise them, or measure="MD" if they '
                "really share one scale.",
                choices={"measure": ["SMD", "MD"]},
            )

    def replace(self, **changes: Any) -> Self:
        """The same trials under changed settings. Sweeps that the change does not touch are reused."""
        return type(self)(self.trials, self.settings.replace(**changes), self._memory)

    @cached_property
    def _question(self) -> Question:
        return Question(self.trials, self.settings)

    @property
    def kind(self) -> str:
        return self.trials.kind

    @property
    def summaries(self) -> Summaries:
        return self._question.summaries

    @property
    def primary(self) -> Fit:
        """The headline fit, which uses every usable trial."""
        return self._question.primary

    @property
    def primary_key(self) -> str:
        return self._question.key

    @property
    def primary_reason(self) -> str:
        return self._question.choice[1]

    def _attempt(self, key: str) -> Fit | str:
        if key not in self._fits:
            try:
                if key == _INTERACTION:
                    self._fits[key] = self._question.interaction
                else:
                    is_primary = key == self.primary_key
                    self._fits[key] = (
                        self.primary if is_primary else fit_estimator(self.trials, self.settings, key)
                    )
            except DataError as error:
                self._fits[key] = str(error).splitlines()[0].rstrip(":")
        return self._fits[key]

    def fit(self, key: str) -> Fit | None:
        """The fit of "one_stage", a two-stage effect such as "change" or "baseline", or a binary model."""
        known = choices("binary_model") if self.kind == "binary" else ("one_stage", *choices("effect"))
        found = self._attempt(key) if key in known else None
        return found if isinstance(found, Fit) else None

    def unavailable_reason(self, key: str) -> str | None:
        """Why an estimator, or "one_stage_interaction", cannot be fitted; None if it can."""
        found = self._attempt(key)
        return found if isinstance(found, str) else None

    @property
    def _compared(self) -> list[str]:
        keys = choices("binary_model") if self.kind == "binary" else CONTINUOUS_ESTIMATORS
        return list(keys) if self.primary_key in keys else [self.primary_key, *keys]

    @property
    def estimators(self) -> dict[str, Fit]:
        """The estimators that these trials allow, to set side by side."""
        return {key: fit for key in self._compared if (fit := self.fit(key)) is not None}

    @property
    def unavailable(self) -> dict[str, str]:
        """The other estimators, each with its reason."""
        return {key: reason for key in self._compared if (reason := self.unavailable_reason(key))}

    @cached_property
    def residual_structures(self) -> pd.DataFrame | None:
        """The one-stage model under each residual structure. Their fixed effects agree, so AIC can rank them."""
        chosen = self.fit("one_stage")
        if chosen is None:
            return None
        rows = []
        for variance in choices("variance"):
            is_chosen = variance == self.settings.variance
            settings = self.settings.replace(variance=variance)
            fit: Any = chosen if is_chosen else fit_estimator(self.trials, settings, "one_stage")
            rows.append((variance, fit.estimate, fit.se, *fit.ci, fit.tau2, fit.loglik, fit.aic, is_chosen))
        columns = ["variance", "estimate", "se", "ci_low", "ci_high", "tau2", "loglik", "aic", "chosen"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def interaction(self) -> OneStageFit | None:
        """The one-stage model with the treatment-by-baseline interaction: a second fit, never the headline."""
        found = self._attempt(_INTERACTION)
        return found if isinstance(found, OneStageFit) else None

    @cached_property
    def baseline_regression(self) -> MetaRegression | None:
        """The paper's meta-regression of follow-up differences on the treated arms' mean baseline."""
        followup = self.fit("followup")
        if followup is None or followup.scale != "MD":
            return None
        return unless_refused(lambda: regress(self.trials, self.settings, followup, [BASELINE]))

    @property
    def _per_trial(self) -> Fit:
        return self.fit("two_stage") or self.primary

    @cached_property
    def regression(self) -> MetaRegression | None:
        """The meta-regression on `settings.moderators`."""
        moderators = self.settings.moderators
        return regress(self.trials, self.settings, self._per_trial, moderators) if moderators else None

    @cached_property
    def subgroups(self) -> Subgroups | None:
        """The pools within each value of `settings.subgroup`."""
        column = self.settings.subgroup
        return split(self.trials, self.settings, self._per_trial, column) if column else None

    @cached_property
    def absolute_risks(self) -> "AbsoluteRisks | None":
        """For event counts, the risks with and without treatment at `settings.control_risk`."""
        if self.kind != "binary":
            return None
        from pseudoipd.models.counts import absolute_risks

        return absolute_risks(cast("BinaryFit", self.primary), self.settings.control_risk)

    @cached_property
    def sensitivity(self) -> Sensitivity:
        return Sensitivity(self._question, self._memory)

    @property
    def set_aside(self) -> pd.DataFrame:
        """The trials that the headline does not use: study, reason."""
        return self.primary.set_aside

    @cached_property
    def checks(self) -> pd.DataFrame:
        """The table's checks, but for the trials set aside, which `set_aside` lists."""
        found = self.trials.checks()
        return found[found.check != "set_aside"].reset_index(drop=True)

    @property
    def notes(self) -> tuple[str, ...]:
        """What completion assumed, as sentences to show beside the result."""
        return tuple(self.summaries.notes)

    @property
    def direction(self) -> str | None:
        """Whether "lower" or "higher" is better; None if nobody has said."""
        return self.summaries.direction

    @cached_property
    def outcome_name(self) -> str | None:
        return self.settings.outcome_name or self._shared_text("outcome")

    @cached_property
    def unit(self) -> str | None:
        return (self.settings.unit or self._shared_text("unit")) if self.primary.scale == "MD" else None

    def _shared_text(self, column: str) -> str | None:
        values = self._memory.recall(
            column, lambda: self.trials.reported.to_frame().get(column, pd.Series()).dropna().unique()
        )
        return str(values[0]) if len(values) == 1 else None

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the reported data, edits included, and of nothing else."""
        return hashlib.sha256(storage.canonical(self.trials).encode()).hexdigest()[:16]

    def to_json(self) -> str:
        return storage.encode(self.trials, self.settings)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return cls(*storage.decode(text))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the reported data, edits and every setting to one JSON file."""
        with replacing(path) as scratch:
            scratch.write_text(self.to_json(), encoding="utf-8")
        return Path(path)

    def __repr__(self) -> str:
        return f"{self.primary!r}\n{self.primary_reason}"


def analyse(trials: Trials, **settings: Any) -> Analysis:
    """Analyse trials. The keywords are the fields of `Settings`; a completed table's own are the defaults."""
    return Analysis(trials, settings_for(trials, **settings))
