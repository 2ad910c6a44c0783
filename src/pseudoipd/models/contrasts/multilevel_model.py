"""The effects of every table, with their covariance and design."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from pseudoipd.arrays import Array, Mask
from pseudoipd.models.contrasts.inference import infer
from pseudoipd.models.contrasts.moderators import design_of, moderator_of
from pseudoipd.models.contrasts.options import MultilevelSettings
from pseudoipd.models.contrasts.pairs import Pairs
from pseudoipd.models.contrasts.scales import aligned, on_one_scale
from pseudoipd.models.contrasts.solver import Solution, solve
from pseudoipd.models.contrasts.vectors import turned
from pseudoipd.models.counts.tables import is_double_zero
from pseudoipd.models.curves import basis_for
from pseudoipd.models.effects.conversion import with_sign, without_allowance
from pseudoipd.models.effects.routes import independent_people
from pseudoipd.models.intervals import Inference
from pseudoipd.models.two_stage.moderators import BASELINE, require_one_scale
from pseudoipd.notes import Note
from pseudoipd.trials import Trials


class Multilevel:
    """The effects and their design, ready to be solved. `r` (B,) replaces the settings' correlation."""

    def __init__(
        self, tables: Sequence[Trials], settings: MultilevelSettings, r: Array | None = None
    ) -> None:
        pairs, self.settings, self.scale = on_one_scale(tables, settings, r, {})
        self.tables = tables
        if tables[0].kind == "binary" and settings.drop_double_zeros:
            empty = is_double_zero(pairs.events, pairs.n)
            pairs = pairs.without(empty, "nobody had the event, or everybody did", "double_zero")
        self.values: dict[str, np.ndarray] = {}
        self.units: dict[str, str | None] = {}
        self.notes: list[Note] = []
        for name in dict.fromkeys([*settings.moderators, *settings.curves]):
            found = moderator_of(tables, pairs, name)
            self.values[name], self.units[name] = found.values.to_numpy(), found.unit
            self.notes += found.notes
            missing = pd.isna(self.values[name])
            pairs = pairs.without(missing, f"no value of {name}", "no_moderator")
            self.values = {key: values[~missing] for key, values in self.values.items()}
        self.pairs: Pairs = pairs
        self.bases = [
            basis_for(name, values, settings.curves.get(name, "line"), settings.knots.get(name, ()))
            for name, values in self.values.items()
        ]
        self.design = design_of(self.bases, self.values, len(pairs.rows))
        sign, self.direction, reversed_signs = aligned(pairs, settings.direction)
        self.notes += reversed_signs
        if BASELINE in self.values and not any(BASELINE in trials.moderators for trials in tables):
            require_one_scale(
                sign * pairs.turned_round, () if settings.measure == "MD" else pairs.text("scale")
            )
        self.y = sign * pairs.estimate
        # As in two stages, only a plain pool's default interval allows for converted medians.
        allows = settings.test in ("cr2-kr", "capped-kr") and not self.bases and pairs.conversion.any()
        self.conversion = with_sign(pairs.conversion, sign) if allows else None
        if self.bases:
            converted = pairs.study[pairs.conversion[0].any(axis=1)]
            self.notes += without_allowance(converted, "A model with moderators")
        self.cell = pairs.each(lambda layer: np.full(len(layer.summaries.studies), layer.cell))

    def averaged(self) -> Self:
        other = copy(self)
        other.settings = self.settings.model_copy(update={"effect_variances": "averaged"})
        return other

    @property
    def variance(self) -> Array:
        """(B, N), as the model takes them. If averaged, each SMD's g² / 2N has its trial's mean g."""
        own, clusters = self.pairs.variance, self.pairs.clusters
        if self.settings.effect_variances != "averaged" or self.scale != "SMD":
            return own
        people = self.pairs.each(lambda layer: independent_people(layer.summaries))
        mean = clusters.spread(clusters.total(self.y) / clusters.sizes)
        # A ready-made SMD may have no n, or a variance without that term.
        rest = own - self.y**2 / (2 * people)
        return np.where(rest > 0, rest + mean**2 / (2 * people), own)

    def weights(self, tau2: float, omega2: float) -> Array:
        """(N,), each effect's share in the average."""
        weight = np.empty(len(self.design))
        blocks = zip(self.pairs.clusters.blocks, self.covariances(np.array([self.settings.rho])), strict=True)
        for rows, block in blocks:
            weight[rows] = np.linalg.inv(block[0] + tau2 + omega2 * np.eye(rows.shape[1])).sum(-1)
        return weight / weight.sum()

    def covariances(self, rho: Array) -> list[Array]:
        """se se' C A. C is 1 in one cell and otherwise rho; A is 1 for one arm and otherwise the control's share."""
        pairs, blocks = self.pairs, []
        arm, se, shared = (
            pd.factorize(pairs.arms[:, 1])[0],
            np.sqrt(self.variance),
            np.sqrt(pairs.control_share),
        )
        for rows in pairs.clusters.blocks:
            one, other = rows[:, :, None], rows[:, None]
            cells = np.where(self.cell[one] == self.cell[other], 1, rho[:, None, None, None])
            arms = np.where(arm[one] == arm[other], 1, shared[one] * shared[other])
            blocks.append(se[:, one] * se[:, other] * cells * arms)
        return blocks

    def solve(self, rho: Array | None = None, present: Mask | None = None) -> Solution:
        covariances = self.covariances(np.array([self.settings.rho]) if rho is None else rho)
        clusters = self.pairs.clusters
        return solve(
            turned(clusters, self.y, covariances, self.design, present=present, conversion=self.conversion)
        )

    def infer(self, solution: Solution, combinations: Array) -> Inference:
        return infer(solution, combinations, self.settings.test, self.settings.level)
