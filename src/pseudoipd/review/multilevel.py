"""An analysis of every scale, visit and arm of some outcomes, in one model."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, ClassVar

import pandas as pd

from pseudoipd.errors import DataError
from pseudoipd.models.contrasts.multilevel import MultilevelFit, fit_multilevel
from pseudoipd.models.contrasts.multilevel import multilevel as multilevel_of_tables
from pseudoipd.models.contrasts.options import MultilevelSettings, settings_of
from pseudoipd.notes import Note
from pseudoipd.review.data import ReviewData, attempted
from pseudoipd.review.model import Model
from pseudoipd.review.of_pairs import AnalysisOfPairs
from pseudoipd.review.recipe import ModelName
from pseudoipd.review.record import Review
from pseudoipd.sensitivity.multilevel import MultilevelSensitivity
from pseudoipd.trials import Trials
from pseudoipd.trials.selection import select_each


class MultilevelAnalysis(AnalysisOfPairs):
    """As in an `Analysis`, moderators make a second fit, `regression`, and never move the headline."""

    model: ClassVar[ModelName] = "multilevel"
    settings: MultilevelSettings

    def _fit(self, **changes: Any) -> MultilevelFit:
        return fit_multilevel(self.tables, self.settings.replace(**changes))

    @cached_property
    def primary(self) -> MultilevelFit:
        return self._fit(moderators=(), curves={}, knots={}, subgroup=None)

    @cached_property
    def _moderated(self) -> MultilevelFit | DataError | None:
        own = self.settings
        columns = [*own.moderators, *filter(None, [own.subgroup])]
        return attempted(lambda: self._fit(moderators=columns)) if columns or own.curves else None

    @property
    def regression(self) -> MultilevelFit | None:
        """The fit with the moderators, the curves and the subgroup column."""
        return self._moderated if isinstance(self._moderated, MultilevelFit) else None

    @property
    def refusals(self) -> dict[str, Note]:
        return {"moderators": self._moderated.note} if isinstance(self._moderated, DataError) else {}

    @property
    def idle(self) -> dict[str, Note]:
        idle = super().idle
        if not self.sensitivity.has_repeats:
            idle["rho"] = Note("No trial has more than one scale or visit.", code="no_repeats")
        if "standardiser" in idle:
            idle["effect_variances"] = idle["standardiser"]
        return idle

    @property
    def varies_within(self) -> bool:
        """Whether the model has a variance between a trial's effects."""
        return bool(self.primary.solution.free[1, 0])

    @cached_property
    def sensitivity(self) -> MultilevelSensitivity:
        return MultilevelSensitivity(self.primary, bool(self.size.assuming_r), self._memory)

    @property
    def trials(self) -> Trials:
        """One measurement of each arm, for the arms' names and the trials' columns."""

        def roster() -> Trials:
            arms = pd.concat(trials.to_frame() for trials in self.tables).drop_duplicates(["study", "arm"])
            return Trials.from_frame(arms.drop(columns=["time", "scale", "outcome"], errors="ignore"))

        return self._memory.recall("roster", lambda: attempted(roster))  # type: ignore[return-value]


def _choose(data: ReviewData, choices: Mapping[str, Any]) -> list[Trials]:
    if data.measurements is None:
        return [data.described(data.select(choices), choices)]
    tables = select_each(data.measurements, **data.groupings.expanded(choices))
    return [data.described(trials, choices) for trials in tables]


MODEL = Model(
    settings=MultilevelSettings,
    configure=partial(settings_of, MultilevelSettings),
    choose=_choose,
    analyse=MultilevelAnalysis,
)


def multilevel(source: Review | Trials, **keywords: Any) -> MultilevelFit:
    """Pool every scale, visit and treated arm of the chosen outcomes, or of them all.

    The keywords are `read`'s choices and any setting: chiefly `outcome`, `rho`, `measure`, `moderators`, `curves`
    and `test`. A review's shared methods, corrections and groupings apply.
    """
    if isinstance(source, Trials):
        return multilevel_of_tables(source, **keywords)
    analysis = source.alone(model="multilevel", **keywords)
    if isinstance(moderated := analysis._moderated, DataError):
        raise moderated
    return moderated or analysis.primary
