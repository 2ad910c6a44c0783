"""Imputation. Which rule fills which arm is settled once; the numbers then follow from r and the SD ratio."""

from functools import cached_property

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.borrowing import borrow_sds, lacks
from pseudoipd.completion.cells import ASSUMED, BORROWED, DERIVED, Cells
from pseudoipd.completion.checks import doubted, unreconciled
from pseudoipd.completion.correlation import Donors, given_r
from pseudoipd.completion.rules import (
    CHANGE_SD_FROM_R,
    R_FROM_THREE_SDS,
    SD_RULES,
    apply,
    change_sd,
    implied_r,
    larger_root,
)
from pseudoipd.completion.table import ArmTable
from pseudoipd.notes import Note
from pseudoipd.settings import Settings
from pseudoipd.wording import counted, listed

GIVEN_R = "the assumed correlation"
IMPUTED_FIELDS = ("sd_baseline", "sd_followup", "r", "sd_change")


class Filling:
    """How the `arms` in use are completed.

    `cells` grades every value, but `fill` gives those that r or the SD ratio moves.
    """

    def __init__(
        self,
        derived: Cells,
        context: ArmTable | None,
        arms: Mask,
        lending: Mask,
        override: Mask,
        unitless: bool,
    ) -> None:
        self.derived, self.context, self.arms, self._lending = derived, context, arms, arms & lending
        self.cells = cells = derived.copy()
        borrow_sds(cells, arms, unitless)
        if len(cells.log) > len(derived.log):
            apply(cells, SD_RULES)
        baseline, followup, r, change = (cells.known(field) for field in IMPUTED_FIELDS)

        # The change SD and one visit's. If the change SD is the smaller, a middling r may have no root.
        one_visit = arms & change & ~r & (baseline ^ followup)
        small = one_visit & (cells["sd_change"] <= np.fmax(cells["sd_baseline"], cells["sd_followup"]))
        self._root = one_visit & ~small
        self._r_follows = small
        # With no SD to borrow from the same visit, the other visit's is the last resort.
        last_resort = arms & ~change & (baseline ^ followup)
        if last_resort.any():
            last_resort &= lacks(cells, "followup") | lacks(cells, "baseline")
        self.sd_assumed = small | last_resort
        both = arms & ((baseline & followup) | one_visit | last_resort)
        self.overridden = both & override
        self.r_free = (both & ~r & ~small) | self.overridden
        self._change_follows = (both & ~change) | self.overridden
        self._gaps = {"sd_baseline": both & ~baseline, "sd_followup": both & ~followup}
        self.unreconciled = arms & unreconciled(cells) & ~self.overridden

        cells.mark("r", self.r_free, GIVEN_R, ASSUMED)
        for field, other, how in (
            ("sd_followup", "sd_baseline", "baseline SD × the SD ratio"),
            ("sd_baseline", "sd_followup", "follow-up SD ÷ the SD ratio"),
        ):
            if (gap := self._gaps[field]).any():
                cells.mark(field, gap & small, how, ASSUMED, other, "sd_change")
                cells.mark(field, gap & last_resort, f"{how}, as there is none to borrow", BORROWED)
                root = "the one positive root, given the assumed r and the other two SDs"
                cells.mark(field, gap & self._root, root, ASSUMED, other, "sd_change")
        cells.mark("r", small & ~self.overridden, R_FROM_THREE_SDS, ASSUMED, *IMPUTED_FIELDS)
        cells.mark("sd_change", self._change_follows, CHANGE_SD_FROM_R, ASSUMED, *IMPUTED_FIELDS[:3])
        self.fixed = not (self.r_free.any() or self.sd_assumed.any())

    def fill(self, r: Array, sd_ratio: Array) -> tuple[dict[str, Array], Mask]:
        """The three SDs and r, (B, A), from r (B, A) and the SD ratio (B, 1); and where they are possible."""
        baseline, followup, own_r, change = (self.cells[field] for field in IMPUTED_FIELDS)
        possible = np.ones(len(baseline), bool)
        if self.fixed:
            return dict(zip(IMPUTED_FIELDS, (baseline, followup, own_r, change), strict=True)), possible
        with np.errstate(invalid="ignore"):
            root = np.where(self._root, larger_root(np.fmax(baseline, followup), change, r), np.nan)
            baseline, followup = (
                np.where(
                    self._gaps["sd_baseline"], np.where(self._root, root, followup / sd_ratio), baseline
                ),
                np.where(
                    self._gaps["sd_followup"], np.where(self._root, root, baseline * sd_ratio), followup
                ),
            )
            r = np.where(
                self.r_free, r, np.where(self._r_follows, implied_r(baseline, followup, change), own_r)
            )
            possible = ~(np.abs(r) >= 1)
            if not possible.all():
                r = np.where(possible, r, np.nan)
                baseline = np.where(~possible & self._gaps["sd_baseline"], np.nan, baseline)
                followup = np.where(~possible & self._gaps["sd_followup"], np.nan, followup)
            change = np.where(self._change_follows, change_sd(baseline, followup, r), change)
        return dict(zip(IMPUTED_FIELDS, (baseline, followup, r, change), strict=True)), possible

    @cached_property
    def donors(self) -> Donors:
        """The arms whose r is reported or derived, and which no check doubts."""
        cells, table = self.derived, self.derived.table
        lends = self._lending & cells.known("r") & (cells.grade("r") <= DERIVED) & (cells["n"] > 3)
        if lends.any():
            lends &= ~doubted("r", cells, self.context)
        return Donors(cells["r"][lends], cells["n"][lends], table.treated[lends], table.study[lends])

    @cached_property
    def borrowed_r(self) -> Array:
        """For each arm, the r that it takes when none is given."""
        return np.where(self.cells.table.treated, self.donors.mean(True), self.donors.mean(False))

    def r_origins(self, settings: Settings) -> dict[int, tuple[float, str]]:
        """For each arm whose r is assumed, the value and where it came from."""
        table = self.cells.table
        given = given_r(table, settings)
        unset = self.r_free & np.isnan(given)
        borrowed = {
            role: (self.donors.mean(role), self.donors.source(role))
            for role in set(table.treated[unset].tolist())
        }
        return {
            int(arm): borrowed[table.treated[arm]] if unset[arm] else (float(given[arm]), "the value given")
            for arm in np.flatnonzero(self.r_free)
        }

    def r_source(self, settings: Settings) -> Note:
        """A sentence or two on the correlations that were not reported."""
        sources: dict[str, list[float]] = {}
        for value, source in self.r_origins(settings).values():
            sources.setdefault(source, []).append(value)
        parts = [
            f"{listed(f'{r:.3g}' for r in values)} in {counted(len(values), 'arm')} ({source})"
            for source, values in sources.items()
        ]
        sentences = []
        if parts:
            opening = (
                "Overriding any reported value, r" if self.overridden.any() else "Where none was available, r"
            )
            sentences.append(f"{opening} was set to {listed(parts)}.")
        possible = self.fill(self.cells.table.blank, np.array(settings.sd_ratio))[1]
        if follows := (self._r_follows & possible & ~self.overridden).sum():
            ratio = (
                "equal SDs at both visits"
                if settings.sd_ratio == 1
                else f"a follow-up SD {settings.sd_ratio:g} times the baseline SD"
            )
            sentences.append(
                f"In {counted(follows, 'arm')}, r follows from the SD of the change, assuming {ratio}."
            )
        return Note(" ".join(sentences) or "No correlation was imputed.", code="r_source")
