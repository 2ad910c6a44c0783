"""An analysis of every scale, visit and arm of some outcomes, in one model."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.memory import Memory
from pseudoipd.models.contrasts.multilevel import MultilevelFit, fit_multilevel
from pseudoipd.models.contrasts.multilevel import multilevel as multilevel_of_tables
from pseudoipd.models.contrasts.options import MultilevelSettings, not_offered, settings_of
from pseudoipd.models.contrasts.pairs import Layer
from pseudoipd.models.fit import Contributions
from pseudoipd.models.kinds import KINDS, OutcomeKind
from pseudoipd.notes import Note
from pseudoipd.review import storage
from pseudoipd.review.data import ReviewData, attempted
from pseudoipd.review.model import Model, Size, assuming_r
from pseudoipd.review.record import Review
from pseudoipd.sensitivity.multilevel import MultilevelSensitivity
from pseudoipd.trials import Trials
from pseudoipd.trials.selection import select_each


def _own_effects(layer: Layer) -> Contributions:
    effects = layer.effects
    return Contributions(
        effects.names, effects.estimate[0], effects.variance[0], effects.variance[0], effects.routes
    )


@dataclass(frozen=True, eq=False, repr=False)
class MultilevelAnalysis:
    """As in an `Analysis`, moderators make a second fit, `regression`, and never move the headline."""

    model: ClassVar[str] = "multilevel"
    tables: Sequence[Trials]
    settings: MultilevelSettings
    _memory: Memory = field(default_factory=Memory)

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
        """The settings that cannot move the result."""
        idle = not_offered(MultilevelSettings)
        if not self.sensitivity.has_repeats:
            idle["rho"] = Note("No trial has more than one scale or visit.", code="no_repeats")
        if self.primary.scale != "SMD":
            idle["standardiser"] = Note("The effect is not standardised.", code="not_standardised")
        return idle

    @cached_property
    def sensitivity(self) -> MultilevelSensitivity:
        return MultilevelSensitivity(self.primary, bool(self.size.assuming_r), self._memory)

    @property
    def kind(self) -> str:
        return self.tables[0].kind

    @property
    def outcome_kind(self) -> OutcomeKind:
        return KINDS[self.kind]

    @property
    def direction(self) -> str | None:
        return self.primary.model.direction

    @property
    def completed(self) -> Sequence[Summaries]:
        return self.primary.model.pairs.wholes

    @property
    def trials(self) -> Trials:
        """One measurement of each arm, for the arms' names and the trials' columns."""

        def roster() -> Trials:
            arms = pd.concat(trials.to_frame() for trials in self.tables).drop_duplicates(["study", "arm"])
            return Trials.from_frame(arms.drop(columns=["time", "scale", "outcome"], errors="ignore"))

        return self._memory.recall("roster", lambda: attempted(roster))  # type: ignore[return-value]

    def _shared_text(self, column: str) -> str | None:
        named = set(self.primary.model.pairs.text(column)) - {""}
        return named.pop() if len(named) == 1 else None

    @property
    def outcome_name(self) -> str | None:
        return self.settings.outcome_name or self._shared_text("outcome")

    @property
    def unit(self) -> str | None:
        return (self.settings.unit or self._shared_text("unit")) if self.primary.scale == "MD" else None

    @cached_property
    def marks(self) -> dict[str, np.ndarray]:
        """For each effect, whether it rests on values that were "imputed", or "estimated" from quantiles."""

        def among(used: Any, layer: Layer) -> np.ndarray:
            return np.isin(layer.summaries.studies, list(used(layer.summaries, _own_effects(layer))))

        finders = {"imputed": Summaries.imputed_in, "estimated": Summaries.estimated_in}
        return {name: self.primary.model.pairs.each(partial(among, used)) for name, used in finders.items()}

    @cached_property
    def people(self) -> dict[str, float]:
        """Each trial's, at the visit that has the most."""
        pairs, people = self.primary.model.pairs, dict.fromkeys(self.primary.contributions.names, np.nan)
        for whole in pairs.wholes:
            for study, count in zip(whole.studies, whole.participants, strict=True):
                if study in people:
                    people[study] = np.fmax(people[study], count)
        return people

    @cached_property
    def size(self) -> Size:
        pairs, people = self.primary.model.pairs, self.people
        assuming = (
            study for layer in pairs.layers for study in assuming_r(layer.summaries, _own_effects(layer))
        )
        return Size(len(people), float(sum(people.values())), tuple(dict.fromkeys(assuming)))

    @cached_property
    def fingerprint(self) -> str:
        def digest() -> str:
            return hashlib.sha256("".join(sorted(map(storage.canonical, self.tables))).encode()).hexdigest()[
                :16
            ]

        return self._memory.recall("fingerprint", digest)

    def __repr__(self) -> str:
        return repr(self.primary)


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
    size=lambda analysis: analysis.size,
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
