"""The Analysis record. The explorer, the reports and the command line all show one, and compute nothing."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast

import pandas as pd

from pseudoipd import files
from pseudoipd.completion.summaries import Routed, Summaries
from pseudoipd.errors import DataError
from pseudoipd.memory import Memory
from pseudoipd.models import comparison, conventions
from pseudoipd.models.bayes.fit import BayesFit
from pseudoipd.models.bayes.priors import usual_tau_scale
from pseudoipd.models.estimators import fit_estimator
from pseudoipd.models.fit import Fit
from pseudoipd.models.idle import Reach
from pseudoipd.models.kinds import measure_for
from pseudoipd.models.one_stage.fit import OneStageFit
from pseudoipd.models.request import settings_for, with_measure
from pseudoipd.models.two_stage.moderators import BASELINE, MetaRegression, regress, require_columns
from pseudoipd.models.two_stage.subgroups import Subgroups, split
from pseudoipd.notes import Note
from pseudoipd.review import storage
from pseudoipd.review.base import BaseAnalysis
from pseudoipd.review.recipe import ModelName
from pseudoipd.sensitivity.question import Question
from pseudoipd.sensitivity.suite import Sensitivity
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials

if TYPE_CHECKING:
    from pseudoipd.models.counts import AbsoluteRisks

Part = TypeVar("Part")
_INTERACTION = "one_stage_interaction"


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(BaseAnalysis):
    """A pure function of trials and settings. Each part is computed on first use, or is None if it does not apply."""

    model: ClassVar[ModelName] = "pairwise"
    trials: Trials
    settings: Settings
    _memory: Memory = field(default_factory=Memory)
    _attempts: dict[str, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", with_measure(self.trials, self.settings))
        object.__setattr__(self, "trials", self.trials.completed(self.settings))
        measure_for(self.outcome_kind, self.settings)
        if self.kind == "continuous" and self.settings.measure is None and self.summaries.mixed_scales:
            raise DataError(self.summaries.mixed_scales)
        _ = self.summaries.direction_notes
        # A column that does not exist is the caller's mistake. One that cannot be used is among the `refusals`.
        require_columns(self.trials, filter(None, [self.settings.subgroup, *self.settings.moderators]))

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
    def primary_reason(self) -> Note:
        return self._question.choice[1]

    def _attempt(self, name: str, compute: Callable[[], Part]) -> Part | None:
        """A part of the analysis. If the data do not allow it, the reason is kept under its name."""
        if name not in self._attempts:
            try:
                self._attempts[name] = compute()
            except DataError as error:
                self._attempts[name] = error.note.changed(severity="note")
        return None if self._refusal(name) else cast(Part, self._attempts[name])

    def _refusal(self, name: str) -> Note | None:
        found = self._attempts.get(name)
        return found if isinstance(found, Note) else None

    def fit(self, key: str) -> Fit | None:
        """The fit of "one_stage", "bayes", a two-stage effect such as "change" or "baseline", or a binary model."""
        if key not in self.outcome_kind.fits:
            return None
        return self._attempt(
            key,
            lambda: (
                self.primary if key == self.primary_key else fit_estimator(self.trials, self.settings, key)
            ),
        )

    def unavailable_reason(self, key: str) -> Note | None:
        """Why an estimator, or "one_stage_interaction", cannot be fitted; None if it can."""
        _ = self.interaction if key == _INTERACTION else self.fit(key)
        return self._refusal(key)

    @property
    def _compared(self) -> list[str]:
        keys = self.outcome_kind.estimators
        return list(keys) if self.primary_key in keys else [self.primary_key, *keys]

    @property
    def estimators(self) -> dict[str, Fit]:
        """The estimators that these trials allow, to set side by side."""
        return {key: fit for key in self._compared if (fit := self.fit(key)) is not None}

    @property
    def unavailable(self) -> dict[str, Note]:
        """The other estimators, each with its reason."""
        return {key: reason for key in self._compared if (reason := self.unavailable_reason(key))}

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self.trials, self.settings, self.primary_key, self.primary, self._memory)

    @property
    def idle(self) -> dict[str, Note]:
        """The settings that cannot move the headline, and why. `facts["elsewhere"]`: one moves another result."""
        return self._reach.idle

    @property
    def ignored(self) -> tuple[Note, ...]:
        """What to say of the settings that were changed, but do not reach the headline."""
        return self._reach.ignored

    @cached_property
    def conventions(self) -> pd.DataFrame:
        """The headline under our defaults and under each preset, with its `differences` from this one."""
        return conventions.under_conventions(self.trials, self.settings, (self.primary_key, self.primary))

    @property
    def common_effect(self) -> Fit | None:
        """To show beside a random-effects headline of two or three trials."""
        return self._attempt(
            "common_effect", lambda: conventions.common_effect(self.trials, self.settings, self.primary)
        )

    @property
    def bayes(self) -> BayesFit | None:
        """The Bayesian pool under the settings' priors, whether or not it is the headline."""
        return cast(BayesFit | None, self.fit("bayes"))

    @property
    def usual_tau_scale(self) -> float | None:
        """The scale that the half-normal prior has if none is set."""
        return usual_tau_scale(self.summaries, self.primary.scale)

    @property
    def _one_stage(self) -> OneStageFit | None:
        return cast(OneStageFit | None, self.fit("one_stage"))

    @cached_property
    def residual_structures(self) -> pd.DataFrame | None:
        """The one-stage model under each residual structure."""
        return self._one_stage and comparison.residual_structures(self.trials, self._one_stage)

    @cached_property
    def model_comparison(self) -> pd.DataFrame | None:
        """Stratified and random study effects, with and without the interaction, by their ML AIC."""
        return self._one_stage and comparison.model_comparison(self._one_stage, self.interaction)

    @property
    def interaction(self) -> OneStageFit | None:
        """The one-stage model with the treatment-by-baseline interaction: a second fit, never the headline."""
        return self._attempt(_INTERACTION, lambda: self._question.interaction)

    @property
    def baseline_regression(self) -> MetaRegression | None:
        """The paper's meta-regression of follow-up differences on the treated arms' mean baseline."""
        followup = self.fit("followup")
        if followup is None or followup.scale != "MD":
            return None
        return self._attempt(
            "baseline_regression", lambda: regress(self.trials, self.settings, followup, [BASELINE])
        )

    @property
    def _per_trial(self) -> Fit:
        """A fit that holds the trials' own effects, and the settings by which to pool them."""
        return self.fit("two_stage") or self.primary

    @property
    def regression(self) -> MetaRegression | None:
        """The meta-regression on `settings.moderators`."""
        if not (columns := self.settings.moderators):
            return None
        return self._attempt(
            "moderators", lambda: regress(self.trials, self.settings, self._per_trial, columns)
        )

    @property
    def subgroups(self) -> Subgroups | None:
        """The pools within each value of `settings.subgroup`."""
        if not (column := self.settings.subgroup):
            return None
        return self._attempt("subgroup", lambda: split(self.trials, self.settings, self._per_trial, column))

    @property
    def refusals(self) -> dict[str, Note]:
        """Why what the "subgroup" or "moderators" setting asks for cannot be given."""
        _ = self.subgroups, self.regression
        return {name: note for name in ("subgroup", "moderators") if (note := self._refusal(name))}

    @cached_property
    def absolute_risks(self) -> "AbsoluteRisks | None":
        """For event counts, the risks with and without treatment at `settings.control_risk`."""
        if not self.outcome_kind.has_risks:
            return None
        from pseudoipd.models.counts import absolute_risks

        return absolute_risks(self.primary)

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
    def notes(self) -> tuple[Note, ...]:
        """To show beside the result: what completion assumed, and what was asked for and not given."""
        assumed = (*self.summaries.notes, *self.summaries.direction_notes)
        return (*assumed, *self.ignored, *self.refusals.values())

    @property
    def direction(self) -> str | None:
        """Whether "lower" or "higher" is better; None if nobody has said."""
        return self.summaries.direction

    @property
    def _participants(self) -> dict[str, float]:
        return dict(zip(self.summaries.studies, self.summaries.participants.tolist(), strict=True))

    @property
    def _own_effects(self) -> list[tuple[Summaries, Routed]]:
        return [(self.summaries, self.primary.contributions)]

    def _entries(self, column: str) -> list[str]:
        return self._memory.recall(
            column, lambda: list(self.trials.reported.to_frame().get(column, pd.Series()).dropna().unique())
        )

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the reported data, edits included, and of nothing else."""
        return storage.fingerprint([self.trials])

    def to_json(self) -> str:
        return storage.encode(self.trials, self.settings)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        with storage.damage_refused():
            analysis = cls(*storage.decode(text))
            # Each part of the file is used now, so that damage does not show later as some other error.
            _ = analysis.fingerprint, analysis.checks, repr(analysis.trials)
            with suppress(DataError):
                _ = analysis.primary
        return analysis

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the reported data, edits and every setting to one JSON file."""
        inputs = self.trials.reading.paths if self.trials.reading else ()
        with files.replacing(path, files.ANALYSIS, inputs) as scratch:
            scratch.write_text(self.to_json(), encoding="utf-8")
        return Path(path)

    def __repr__(self) -> str:
        return "\n".join([repr(self.primary), self.primary_reason, *self.ignored, *self.refusals.values()])


def analyse(trials: Trials, **settings: Any) -> Analysis:
    """Analyse trials. The keywords are the fields of `Settings`; a completed table's own are the defaults."""
    return Analysis(trials, settings_for(trials, **settings))
