"""An analysis that compares every treatment of one outcome with every other."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import pandas as pd

from pseudoipd.models.contrasts.network import NetworkFit, fit_network
from pseudoipd.models.contrasts.network import network as network_of_table
from pseudoipd.models.contrasts.network_comparison import ComparisonFit
from pseudoipd.models.contrasts.options import NetworkSettings, not_offered, settings_of
from pseudoipd.notes import Note
from pseudoipd.review.data import ReviewData
from pseudoipd.review.model import Model, Size
from pseudoipd.review.of_pairs import AnalysisOfPairs
from pseudoipd.review.record import Review
from pseudoipd.sensitivity.network import NetworkSensitivity
from pseudoipd.sensitivity.robustness import Robustness
from pseudoipd.trials import Trials


class NetworkAnalysis(AnalysisOfPairs):
    model: ClassVar[str] = "network"
    settings: NetworkSettings

    @property
    def trials(self) -> Trials:
        return self.tables[0]

    @cached_property
    def primary(self) -> NetworkFit:
        return fit_network(self.trials, self.settings)

    @cached_property
    def sensitivity(self) -> NetworkSensitivity:
        return NetworkSensitivity(self.primary, bool(self.size.assuming_r), self._memory)

    @cached_property
    def parts(self) -> dict[str, "Part"]:
        """What stands for it in the review's tables: each treatment against the reference."""
        fits = self.primary.against_reference.values()
        return {f"{fit.treatment} against {fit.versus}": Part(self, fit) for fit in fits}

    @property
    def completing(self) -> NetworkSettings:
        """The settings under which `trials` shows the correlations that the network used."""
        r = self.primary.model.borrowed_r
        return self.settings if r is None else self.settings.replace(r=r)

    @property
    def idle(self) -> dict[str, Note]:
        """The settings that cannot move the result."""
        idle = not_offered(NetworkSettings)
        if self.primary.scale != "SMD":
            idle["standardiser"] = Note("The effect is not standardised.", code="not_standardised")
        return idle


@dataclass(frozen=True)
class Part:
    """One comparison, with what a review's tables ask of any analysis."""

    model: ClassVar[str] = "network"
    whole: NetworkAnalysis
    primary: ComparisonFit

    def __getattr__(self, name: str) -> Any:
        if name in ("settings", "direction", "unit", "outcome_name", "kind", "trials"):
            return getattr(self.whole, name)
        raise AttributeError(name)

    @property
    def size(self) -> Size:
        """Of the trials that inform it, with all their arms."""
        names = self.primary.contributions.names
        assuming = tuple(study for study in self.whole.size.assuming_r if study in names)
        return Size(len(names), float(sum(self.whole.people[study] for study in names)), assuming)

    @property
    def sensitivity(self) -> Self:
        return self

    @property
    def overview(self) -> Robustness:
        return self.whole.sensitivity.against_reference[self.primary.treatment]


def _choose(data: ReviewData, choices: Mapping[str, Any]) -> list[Trials]:
    return [data.described(data.select(choices, needs_control=False), choices)]


MODEL = Model(
    settings=NetworkSettings,
    configure=partial(settings_of, NetworkSettings),
    choose=_choose,
    analyse=NetworkAnalysis,
    size=lambda analysis: analysis.size,
)


def network(source: Review | Trials | pd.DataFrame, **keywords: Any) -> NetworkFit:
    """Compare every treatment with every other, adjusted for baseline. A trial needs no control.

    The keywords are `read`'s choices and any setting: chiefly `outcome`, `time`, `reference`, `treatment_column`,
    `direction`, `measure` and `df`. A review's shared methods, corrections and groupings apply.
    """
    if isinstance(source, Review):
        return source.alone(model="network", **keywords).primary
    return network_of_table(source, **keywords)
