"""Completion from end to end, remembering each stage so that a new r repeats only the last."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.cells import ORIGINS, Cells
from pseudoipd.completion.correlation import given_r
from pseudoipd.completion.fields import NUMBER_FIELDS
from pseudoipd.completion.medians import Conversion, convert_medians
from pseudoipd.completion.plan import GIVEN_R, Plan
from pseudoipd.completion.rules import RULES, WEAKER_RULES, apply, start
from pseudoipd.completion.summaries import Layout, Summaries
from pseudoipd.completion.table import Table
from pseudoipd.completion.validation import kind_of, usable_arms, validate, with_implied_controls
from pseudoipd.errors import DataError, SettingsError
from pseudoipd.memory import Memory
from pseudoipd.notes import Note
from pseudoipd.settings import Settings


class Completer:
    """One valid table with at least one usable trial. `context` holds the sheet's other outcomes."""

    def __init__(self, table: Table, context: Table | None, set_aside: Mapping[str, str]) -> None:
        self.table, self.context = with_implied_controls(table), context
        self.kind = kind_of(table)
        validate(self.table, self.kind)
        self.usable, self.set_aside = usable_arms(self.table, self.kind, set_aside)
        if not self.usable.any():
            problems = [Note(reason, study) for study, reason in self.set_aside.items()]
            raise DataError("No trial can be used:" if problems else "The table has no trials.", problems)
        self._derived, self._layouts, self._summaries = Memory(), Memory(), Memory()

    def derived(self, settings: Settings) -> tuple[Cells, dict[str, Conversion]]:
        """All that follows from the reported values alone, and the conversions of medians behind it."""

        def derive() -> tuple[Cells, dict[str, Conversion]]:
            cells = start(self.table)
            apply(cells, RULES)
            conversions = convert_medians(cells, settings.quantile_method, settings.bounds)
            apply(cells, (*RULES, *WEAKER_RULES))
            return cells, conversions

        return self._derived.recall((settings.quantile_method, settings.bounds), derive)

    def layout(self, settings: Settings) -> Layout:
        override = self._override(settings)
        standardised = settings.measure == "SMD"
        key = (
            settings.quantile_method, settings.bounds, settings.exclude, settings.donors, standardised,
            repr(settings.icc), repr(settings.direction), override.tobytes(),
            tuple(settings.r_by_study), tuple(settings.routes),
        )  # fmt: skip

        def lay_out() -> Layout:
            self._check_names(settings)
            arms = self.usable & ~self._arms_of(settings.exclude)
            if not arms.any():
                raise DataError("Every usable trial is excluded.")
            lending = arms if settings.donors is None else self._arms_of(settings.donors)
            plan = Plan(self.derived(settings)[0], self.context, arms, lending, override, standardised)
            excluded = {
                name: "excluded by the analyst" for name in settings.exclude if name not in self.set_aside
            }
            return Layout(plan, self.kind, {**self.set_aside, **excluded}, settings)

        return self._layouts.recall(key, lay_out)

    def _override(self, settings: Settings) -> Mask:
        """The arms for which an r is given; all of them if none is, and the borrowed r is then used."""
        if settings.override:
            given = ~np.isnan(given_r(self.table, settings))
            if given.any():
                return given
        return np.full(len(self.table), settings.override)

    def _arms_of(self, studies: tuple[str, ...]) -> Mask:
        wanted = set(studies)
        return np.array([name in wanted for name in self.table.names])[self.table.trial]

    def _check_names(self, settings: Settings) -> None:
        known = {*self.table.names, *self.set_aside}
        problems = [
            Note("no trial has this name", column=field, value=name)
            for field in ("exclude", "donors", "r_by_study", "routes", "icc")
            if isinstance(names := getattr(settings, field), tuple | dict)
            for name in names
            if name not in known
        ]
        if problems:
            raise SettingsError("These settings name trials that are not in the table:", problems)

    def summaries(self, settings: Settings, r: ArrayLike | None, sd_ratio: ArrayLike | None) -> Summaries:
        layout = self.layout(settings)
        if r is None and sd_ratio is None:
            key = (layout, repr(settings.r), repr(settings.r_by_study), settings.sd_ratio)
            return self._summaries.recall(key, lambda: layout.summaries(settings))
        rs = None if r is None else np.asarray(r, float)
        ratios = None if sd_ratio is None else np.atleast_1d(np.asarray(sd_ratio, float))
        if rs is not None and (np.abs(rs) >= 1).any():
            raise SettingsError("Every r must lie strictly between -1 and 1.")
        if ratios is not None and not (np.isfinite(ratios) & (ratios > 0)).all():
            raise SettingsError("Every SD ratio must be above 0.")
        return layout.summaries(settings, rs, ratios)

    def numbers(self, settings: Settings) -> dict[str, Array]:
        """Every field of every arm, completed, with signs as reported."""
        layout = self.layout(settings)
        values = {**layout.plan.cells.values, **layout.arm_values(settings)[0]}
        return {field: values[field] for field in NUMBER_FIELDS if field in values}

    def origins(self, settings: Settings | None) -> Iterator[tuple[int, str, float, str, str]]:
        """Each value's arm, field, value, origin and how it was found, field by field."""
        numbers, found = self.table.numbers, {}
        if settings is not None:
            numbers, plan = self.numbers(settings), self.layout(settings).plan
            r_origins = plan.r_origins(settings)
            for field, arms, how in plan.cells.log:
                grades = plan.cells.grade(field)
                for arm in np.flatnonzero(arms).tolist():
                    words = r_origins[arm][1] if how == GIVEN_R else how
                    found[arm, field] = ORIGINS[grades[arm]], words
        for field in (field for field in NUMBER_FIELDS if field in numbers):
            for arm in np.flatnonzero(~np.isnan(numbers[field])).tolist():
                yield arm, field, float(numbers[field][arm]), *found.get((arm, field), ("reported", ""))
