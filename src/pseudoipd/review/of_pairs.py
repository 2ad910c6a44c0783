"""What the multilevel and network analyses share: both are built on pairs of arms."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from pseudoipd.completion.summaries import Summaries
from pseudoipd.memory import Memory
from pseudoipd.models.contrasts.pairs import Layer
from pseudoipd.models.fit import Contributions
from pseudoipd.models.kinds import KINDS, OutcomeKind
from pseudoipd.review import storage
from pseudoipd.review.model import Size, assuming_r
from pseudoipd.trials import Trials


def _own_effects(layer: Layer) -> Contributions:
    effects = layer.effects
    return Contributions(
        effects.names, effects.estimate[0], effects.variance[0], effects.variance[0], effects.routes
    )


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisOfPairs:
    tables: Sequence[Trials]
    settings: Any
    _memory: Memory = field(default_factory=Memory)

    @cached_property
    def primary(self) -> Any:
        raise NotImplementedError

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
