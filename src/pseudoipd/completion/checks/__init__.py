"""Checks for likely extraction errors. A new check is one entry in `CHECKS`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pseudoipd.arrays import Mask
from pseudoipd.completion.cells import Cells
from pseudoipd.completion.checks import conduct, correlations, magnitudes, slips, spreads
from pseudoipd.completion.checks.correlations import round_r, unreconciled
from pseudoipd.completion.checks.spreads import doubted_tests
from pseudoipd.completion.table import ArmTable
from pseudoipd.notes import Note, Severity

__all__ = ["CHECKS", "Check", "doubted", "doubted_tests", "round_r", "unreconciled"]

Loan = Literal["r", "sd"]


@dataclass(frozen=True)
class Check:
    """`find` takes the derived cells and the sheet's other outcomes.

    A warning says that a number is probably wrong, and a note that it needs care. The arms that it finds lend
    what it `doubts` to no other.
    """

    name: str
    severity: Severity
    find: Callable[[Cells, ArmTable | None], Iterator[Note]]
    doubts: tuple[Loan, ...] = ()

    def notes(self, cells: Cells, context: ArmTable | None) -> list[Note]:
        return [note.changed(code=self.name, severity=self.severity) for note in self.find(cells, context)]


CHECKS = (
    Check("se_as_sd", "warning", spreads.se_as_sd, ("r", "sd")),
    Check("change_sd_is_se", "warning", spreads.change_sd_is_se, ("r", "sd")),
    Check("sd_contradicts_se", "warning", spreads.sd_contradicts_se, ("r", "sd")),
    Check("derived_sd", "warning", spreads.derived_sd, ("r", "sd")),
    Check("slipped_point", "warning", magnitudes.slipped_point, ("r", "sd")),
    Check("impossible_r", "warning", correlations.impossible_r),
    Check("negative_r", "warning", correlations.negative_r, ("r",)),
    Check("round_r", "warning", correlations.assumed_r, ("r",)),
    Check("r_contradicts_sds", "warning", correlations.r_contradicts_sds, ("r",)),
    Check("change_disagrees", "warning", slips.change_disagrees),
    Check("wrong_visit", "warning", slips.wrong_visit),
    Check("contrast_disagrees", "warning", slips.contrast_disagrees),
    Check("off_centre", "warning", slips.mean_off_centre),
    Check("duplicate", "warning", slips.duplicates, ("r",)),
    Check("other_unit", "warning", slips.other_unit, ("sd",)),
    Check("baseline_imbalance", "warning", conduct.baseline_imbalance),
    Check("loss_to_followup", "warning", conduct.loss_to_followup),
    Check("design", "note", conduct.uncorrected_design),
    Check("skewed", "note", conduct.skewed),
    Check("converted", "note", correlations.converted_by_hand, ("r",)),
    Check("p_bound", "note", slips.p_is_a_bound),
    Check("fractional_count", "note", conduct.fractional_count),
)


def doubted(loan: Loan, cells: Cells, context: ArmTable | None) -> Mask:
    """The arms whose correlation, or whose SDs, a check has put in doubt."""
    arms = np.zeros(len(cells.table), bool)
    for check in CHECKS:
        if loan in check.doubts:
            for note in check.find(cells, context):
                # A mistyped mean says nothing against the spread beside it.
                if not all(column.startswith("mean_") for column in note.facts["columns"]):
                    arms |= cells.table.arms_in(note)
    return arms
