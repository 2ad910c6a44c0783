"""The sensitivity analyses of a multilevel model, each computed on first use."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pseudoipd.errors import DataError
from pseudoipd.memory import Memory
from pseudoipd.models.contrasts.inference import infer
from pseudoipd.models.contrasts.multilevel import MultilevelFit, fit_multilevel
from pseudoipd.models.contrasts.solver import solve
from pseudoipd.models.contrasts.vectors import turned
from pseudoipd.models.fit import estimate_of
from pseudoipd.models.request import whatever_r
from pseudoipd.sensitivity import wording
from pseudoipd.sensitivity.assumptions import assumptions_in
from pseudoipd.sensitivity.probes import Tried, along
from pseudoipd.sensitivity.robustness import Probe, ProbeCode, Robustness
from pseudoipd.sensitivity.small_studies import EGGER_FEWEST_TRIALS, SmallStudyTest, require_spread
from pseudoipd.sensitivity.suite import MOST_REFITS, unless_refused

RHO_RANGE = (0.0, 0.9)
_POINTS = 10


@dataclass(frozen=True, kw_only=True)
class MultilevelSmallStudyTest(SmallStudyTest):
    @property
    def name(self) -> str:
        return "Egger's test in the multilevel model"


def _small_study_test(fit: MultilevelFit) -> SmallStudyTest:
    """The slope on √(1/n₁ + 1/n₂), which unlike the standard error does not depend on the effect."""
    model, pairs = fit.model, fit.model.pairs
    smallness = np.sqrt((1 / pairs.n).sum(-1))
    if np.isnan(smallness).any():
        smallness = np.sqrt(pairs.variance[0])
    require_spread(smallness[pairs.clusters.first], "A test for small-study effects", EGGER_FEWEST_TRIALS)
    design = np.column_stack([np.ones(len(smallness)), smallness])
    solution = solve(turned(pairs.clusters, model.y, model.covariances(np.array([fit.rho])), design))
    slope = estimate_of(infer(solution, np.eye(2), model.settings.test, fit.level), (0, 1))
    return MultilevelSmallStudyTest(**vars(slope), test="egger")


class MultilevelSensitivity:
    """A part that does not apply is None. `memory` is shared, so that a moving slider keeps its own sweep."""

    def __init__(self, fit: MultilevelFit, assumes_r: bool, memory: Memory) -> None:
        self._fit, self._assumes_r, self._memory = fit, assumes_r, memory

    def _over(self, name: str, ends: tuple[float, float]) -> pd.DataFrame:
        settings = self._fit.settings
        others = whatever_r(settings) if name == "r" else settings.model_copy(update={name: None})
        values = np.linspace(*ends, _POINTS).round(6)
        return self._memory.recall((name, others), lambda: self._fit.sweep(**{name: values}))

    @cached_property
    def curve(self) -> pd.DataFrame | None:
        """The result as every assumed r moves, those set by name included."""
        return self._over("r", self._fit.settings.r_range) if self._assumes_r else None

    @property
    def has_repeats(self) -> bool:
        """Whether some trial has two scales or visits, so that rho plays a part."""
        model = self._fit.model
        return len(set(zip(model.pairs.trial, model.cell, strict=True))) > self._fit.k

    @cached_property
    def rhos(self) -> pd.DataFrame | None:
        return self._over("rho", RHO_RANGE) if self.has_repeats else None

    def _refitted(self, name: ProbeCode) -> pd.DataFrame | None:
        """The result at each value of an assumption; those that the data rule out have no row."""
        model, rows = self._fit.model, []
        if (tried := assumptions_in(model.pairs).get(name)) is None:
            return None
        for value, setting in tried.items():
            with suppress(DataError):
                fit = fit_multilevel(model.tables, model.settings.replace(**{name: setting}))
                rows.append((value, fit.estimate, *fit.ci))
        return pd.DataFrame(rows, columns=[name, "estimate", "ci_low", "ci_high"], dtype=float)

    @cached_property
    def iccs(self) -> pd.DataFrame | None:
        """The result at each ICC, given to the cluster trials that report none."""
        return self._refitted("icc")

    @cached_property
    def sd_ratios(self) -> pd.DataFrame | None:
        return self._refitted("sd_ratio")

    @cached_property
    def most_influential(self) -> pd.DataFrame | None:
        """The result without each trial, or without each of the heaviest if there are very many."""
        weight = self._fit.contributions.weight
        return (
            self._fit.leave_one_out(np.sort(np.argsort(-weight)[:MOST_REFITS])) if len(weight) > 2 else None
        )

    @property
    def left_out_in_turn(self) -> str:
        return wording.left_out_in_turn(self._fit.k, MOST_REFITS, "heaviest")

    @cached_property
    def small_studies(self) -> SmallStudyTest | None:
        return unless_refused(lambda: _small_study_test(self._fit))

    def _probes(self) -> Iterator[Probe]:
        fit = self._fit
        yield from along(fit, self.curve, "r", overrides=fit.settings.override)
        yield from along(fit, self.rhos, "rho")
        yield from along(fit, self.sd_ratios, "sd_ratio")
        yield from along(fit, self.iccs, "icc")
        if (frame := self.most_influential) is not None:
            yield from Tried(fit, frame).left_out(frame["study"].to_numpy(), self.left_out_in_turn, fit.k)

    @cached_property
    def overview(self) -> Robustness:
        return Robustness(self._fit, tuple(self._probes()), self.small_studies)

    @property
    def verdict(self) -> str:
        return self.overview.text
