"""What the models take: one control and one treated arm per trial, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.cells import ASSUMED, BORROWED, ESTIMATED, Grades
from pseudoipd.completion.checks import round_r
from pseudoipd.completion.combining import Groups
from pseudoipd.completion.correlation import given_r
from pseudoipd.completion.designs import Contrast, Designs, contrasts_of, designs_of
from pseudoipd.completion.fields import SUMMARY_FIELDS, VISITS
from pseudoipd.completion.medians import estimation_variances
from pseudoipd.completion.plan import Plan
from pseudoipd.completion.scales import directions, mixed_scales
from pseudoipd.completion.table import ROLES, Table
from pseudoipd.completion.validation import Kind
from pseudoipd.settings import Direction, Settings
from pseudoipd.wording import listed

_MEANS = tuple(f"mean_{visit}" for visit in VISITS)


class Layout:
    """Everything about the analysed trials that depends on neither r nor the SD ratio."""

    def __init__(self, plan: Plan, kind: Kind, left_out: Mapping[str, str], settings: Settings) -> None:
        self.plan, self.left_out = plan, left_out
        cells, table = plan.cells, plan.cells.table
        self.groups = groups = Groups(table, plan.arms)
        self.direction, self.flipped, direction_notes = directions(table, groups, settings.direction, kind)
        sign = np.where(self.flipped, -1.0, 1.0)
        self.arm_sign = groups.spread(np.repeat(sign[:, None], 2, axis=1))
        self.means = {field: cells[field] * self.arm_sign for field in _MEANS}
        self.n, self.events = groups.total(cells["n"]), groups.total(cells["events"])
        graded = np.array([cells.grade(field) for field in SUMMARY_FIELDS])
        self.grades = dict(zip(SUMMARY_FIELDS, groups.highest(graded), strict=True))
        self.imputed = groups.in_trial(graded.max(axis=0) >= ASSUMED)
        self.estimated = groups.in_trial(np.logical_or.reduce(graded == ESTIMATED))
        self.unreconciled = groups.in_trial(plan.unreconciled)
        self.r_free, self.sd_assumed = groups.highest(np.array([plan.r_free, plan.sd_assumed]))
        self.designs = designs_of(cells, groups, settings.icc)
        self.contrasts: dict[str, Contrast] = {}
        if cells.links:
            lacks_own = groups.in_trial(~table.has("sd_change", "se_change"))
            trust_se = self.designs.marked | (self.unreconciled & lacks_own)
            for name, found in contrasts_of(
                cells, groups, trust_se, groups.in_trial(plan.overridden)
            ).items():
                self.contrasts[name] = Contrast(sign * found.estimate, found.variance)
        self.notes = (*self._notes(table), *direction_notes)

    def _notes(self, table: Table) -> list[str]:
        arms = self.plan.arms
        notes = []
        if not self.groups.one_each:
            several = arms & (self.groups.spread(self.groups.total(np.ones(len(table)))) > 1)
            notes.append(f"Arms of the same role were combined: {listed(table.trials_of(several))}.")
        if not arms.all() and (unused := ~arms & table.anywhere_in_trial(arms)).any():
            names = map("{} ({})".format, table.study[unused], table.arm[unused])
            notes.append(f"Arms with no usable result were left out: {listed(names)}.")
        if (differs := arms & (np.abs(table["n_baseline"] - table["n"]) > 0)).any():
            trials = listed(table.trials_of(differs))
            notes.append(f"n differs between the visits, and the follow-up n is used: {trials}.")
        return notes

    @cached_property
    def mixed_scales(self) -> str | None:
        return mixed_scales(self.plan.derived, self.plan.arms)

    @cached_property
    def r_was_imputed_before(self) -> Mask:
        """The trials (K,) whose SDs show that whoever made the sheet assumed their r."""
        return self.groups.in_trial(~np.isnan(round_r(self.plan.derived, self.plan.context)))

    def arm_values(
        self, settings: Settings, r: Array | None = None, sd_ratio: Array | None = None
    ) -> tuple[dict[str, Array], Mask]:
        """The SDs and r of every arm of the table, and where they are possible."""
        plan = self.plan
        assumed = plan.cells.table.blank
        if plan.r_free.any():
            assumed = given_r(plan.cells.table, settings)
            if r is not None:
                swept = self.groups.spread(
                    np.broadcast_to(r, np.broadcast_shapes(r.shape, (1, *self.n.shape)))
                )
                assumed = np.where(np.isnan(swept), assumed, swept)
            if (np.isnan(assumed) & plan.r_free).any():
                assumed = np.where(np.isnan(assumed), plan.borrowed_r, assumed)
        return plan.fill(assumed, np.array(settings.sd_ratio) if sd_ratio is None else sd_ratio[:, None])

    def summaries(
        self, settings: Settings, r: Array | None = None, sd_ratio: Array | None = None
    ) -> "Summaries":
        cells, groups = self.plan.cells, self.groups
        values, possible = self.arm_values(settings, r, sd_ratio)
        batch = np.broadcast_shapes(
            (1,), () if r is None else r.shape[:-2], () if sd_ratio is None else sd_ratio.shape
        )
        shape = (*batch, *self.n.shape)
        combined = groups.combine(cells["n"], {**self.means, **values})
        combined["possible"] = ~groups.highest(~possible)
        estimation = {}
        if self.estimated.any():
            share = cells["n"] / groups.spread(self.n)
            estimation = {
                key: groups.total(share**2 * v) for key, v in estimation_variances(cells, values).items()
            }
        arrays: dict[str, Any] = {name: _as_batch(values, shape) for name, values in combined.items()}
        return Summaries(layout=self, settings=settings, estimation=estimation, **arrays)


def _as_batch(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Read-only, since results are cached and shared."""
    if shape[0] > 1:
        return np.broadcast_to(values, shape)
    values = values.reshape(shape)
    values.flags.writeable = False
    return values


@dataclass(frozen=True, eq=False, repr=False)
class Summaries:
    """K usable trials under B sets of assumptions. The last axis is (control, treatment).

    The means, SDs and r have shape (B, K, 2), with NaN where absent, and with signs reversed where a scale
    runs the other way. `possible` is False for an arm that no r fits under that member's SD ratio.
    `estimation` holds the variance that converting medians adds to each mean; it is empty if none was.
    """

    layout: Layout
    settings: Settings
    mean_baseline: Array
    sd_baseline: Array
    mean_followup: Array
    sd_followup: Array
    r: Array
    mean_change: Array
    sd_change: Array
    possible: Mask
    estimation: Mapping[str, Array]

    @property
    def studies(self) -> tuple[str, ...]:
        return self.layout.groups.names

    @property
    def n(self) -> Array:
        """(K, 2), the number analysed."""
        return self.layout.n

    @property
    def events(self) -> Array:
        return self.layout.events

    @property
    def arms(self) -> list[tuple[str, str]]:
        """Each trial's control and treated label; combined arms are joined by " + "."""
        table, used = self.layout.plan.cells.table, self.layout.plan.arms
        labels: list[list[str]] = [[] for _ in range(self.n.size)]
        for place, label in zip(self.layout.groups.place[used], table.arm[used], strict=True):
            labels[place].append(label)
        return [(" + ".join(c), " + ".join(t)) for c, t in zip(labels[::2], labels[1::2], strict=True)]

    @property
    def grades(self) -> Mapping[str, Grades]:
        """(K, 2) for each summary field: how far it is from what was reported. See `cells.ORIGINS`."""
        return self.layout.grades

    def is_imputed(self, field: str) -> Mask:
        """(K, 2), the arms in which this field is imputed."""
        return self.grades[field] >= ASSUMED

    def is_borrowed(self, *fields: str) -> Mask:
        """(K,), the trials in which any of these fields rests on an SD from elsewhere."""
        highest = np.maximum.reduce([self.grades[field] for field in fields])
        return (highest[:, 0] == BORROWED) | (highest[:, 1] == BORROWED)

    @property
    def r_free(self) -> Mask:
        """(K, 2), the arms whose r the given r sets."""
        return self.layout.r_free

    @property
    def sd_assumed(self) -> Mask:
        """(K, 2), the arms in which the SD ratio sets an SD."""
        return self.layout.sd_assumed

    @property
    def imputed(self) -> Mask:
        """(K,), the trials with any imputed value."""
        return self.layout.imputed

    @property
    def estimated(self) -> Mask:
        """(K,), the trials with any value from quantiles."""
        return self.layout.estimated

    @property
    def flipped(self) -> Mask:
        """(K,), the trials whose means changed sign."""
        return self.layout.flipped

    @property
    def direction(self) -> Direction | None:
        """Which way is better, after any change of sign."""
        return self.layout.direction

    @property
    def designs(self) -> Designs:
        return self.layout.designs

    @cached_property
    def design_effect(self) -> Array:
        """(K, 2), 1 unless a cluster correction applies."""
        return np.fmax(self.designs.effect, 1)

    @cached_property
    def has_published_se(self) -> Mask:
        """(K,), the trials whose own SE of a difference between arms is to be used."""
        found = np.zeros(len(self.studies), bool)
        for contrast in self.layout.contrasts.values():
            found |= ~np.isnan(contrast.variance)
        return found

    @property
    def left_out(self) -> Mapping[str, str]:
        """The reason for each trial that is set aside or excluded."""
        return self.layout.left_out

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences to show beside any result."""
        return self.layout.notes

    @property
    def mixed_scales(self) -> str | None:
        """Why the effect measure must be chosen, if it must."""
        return self.layout.mixed_scales

    @property
    def donor_r(self) -> Array:
        return self.layout.plan.donors.r

    @property
    def donor_role(self) -> np.ndarray:
        return np.array(ROLES)[self.layout.plan.donors.treated.astype(int)]

    @cached_property
    def r_source(self) -> str:
        """A sentence on where the correlations that were not reported came from."""
        return self.layout.plan.r_source(self.settings)
