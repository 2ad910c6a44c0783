"""What the multilevel and network analyses share: both are built on pairs of arms."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pseudoipd.arrays import Mask
from pseudoipd.completion.summaries import Routed, Summaries
from pseudoipd.memory import Memory
from pseudoipd.models.contrasts.options import not_offered
from pseudoipd.models.contrasts.pairs import Pairs
from pseudoipd.notes import Note
from pseudoipd.review import storage
from pseudoipd.review.base import BaseAnalysis, Size
from pseudoipd.trials import Trials


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisOfPairs(BaseAnalysis):
    tables: Sequence[Trials]
    settings: Any
    _memory: Memory = field(default_factory=Memory)

    @property
    def kind(self) -> str:
        return self.tables[0].kind

    @property
    def direction(self) -> str | None:
        return self.primary.model.direction

    @property
    def pairs(self) -> Pairs:
        return self.primary.model.pairs

    @property
    def completed(self) -> Sequence[Summaries]:
        return self.pairs.wholes

    @property
    def current_r(self) -> float | None:
        """The r that it gives to every unknown arm; None if there are several."""
        in_use = {r for whole in self.completed for r in whole.assumed_r.values()}
        return in_use.pop() if len(in_use) == 1 else None

    @property
    def idle(self) -> dict[str, Note]:
        """The settings that cannot move the result."""
        idle = not_offered(type(self.settings))
        if self.primary.scale != "SMD":
            idle["standardiser"] = Note("The effect is not standardised.", code="not_standardised")
        return idle

    @cached_property
    def is_imputed(self) -> Mask:
        """For each effect, whether it rests on an imputed value."""
        return self._among(Summaries.imputed_in)

    @cached_property
    def is_estimated(self) -> Mask:
        """For each effect, whether it rests on a mean or SD that was estimated from quantiles."""
        return self._among(Summaries.estimated_in)

    def _among(self, studies: Callable[[Summaries, Routed], Collection[str]]) -> Mask:
        return self.pairs.each(
            lambda layer: np.isin(layer.summaries.studies, list(studies(layer.summaries, layer.effects)))
        )

    @cached_property
    def _participants(self) -> dict[str, float]:
        """At the visit that has the most."""
        most: dict[str, float] = {}
        for whole in self.completed:
            for study, count in zip(whole.studies, whole.participants, strict=True):
                most[study] = np.fmax(most.get(study, np.nan), count)
        return most

    @cached_property
    def size(self) -> Size:
        """A trial's later reports are not counted, but may assume an r."""
        used = set(self.pairs.study)
        assuming = tuple(study for study in self._assuming_r if study in used)
        return self.size_of(self.primary.contributions.names)._replace(assuming_r=assuming)

    @property
    def _own_effects(self) -> list[tuple[Summaries, Routed]]:
        return [(layer.summaries, layer.effects) for layer in self.pairs.layers]

    def _entries(self, column: str) -> list[str]:
        return list(set(self.pairs.text(column)) - {""})

    @property
    def fingerprint(self) -> str:
        return self._memory.recall("fingerprint", lambda: storage.fingerprint(self.tables))

    def __repr__(self) -> str:
        return repr(self.primary)
