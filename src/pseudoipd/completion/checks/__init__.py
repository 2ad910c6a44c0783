"""Checks for likely extraction errors. A new check is one entry in `CHECKS`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pseudoipd.arrays import Mask
from pseudoipd.completion.cells import Cells
from pseudoipd.completion.checks import conduct, correlations, slips
from pseudoipd.completion.checks.correlations import round_r, unreconciled
from pseudoipd.completion.checks.finding import Finding
from pseudoipd.completion.table import Table

__all__ = ["CHECKS", "Check", "Finding", "doubted_r", "round_r", "unreconciled"]


@dataclass(frozen=True)
class Check:
    """`find` takes the derived cells and the sheet's other outcomes.

    A warning says that a number is probably wrong, and a note that it needs care. With `doubts_r`, the arms
    that it finds lend their correlation to no other.
    """

    name: str
    severity: Literal["warning", "note"]
    find: Callable[[Cells, Table | None], Iterator[Finding]]
    doubts_r: bool = False


CHECKS = (
    Check("se_as_sd", "warning", slips.se_as_sd, doubts_r=True),
    Check("sd_contradicts_se", "warning", slips.sd_contradicts_se, doubts_r=True),
    Check("impossible_r", "warning", correlations.impossible_r),
    Check("negative_r", "warning", correlations.negative_r, doubts_r=True),
    Check("round_r", "warning", correlations.assumed_r, doubts_r=True),
    Check("r_contradicts_sds", "warning", correlations.r_contradicts_sds, doubts_r=True),
    Check("change_disagrees", "warning", slips.change_disagrees),
    Check("wrong_visit", "warning", slips.wrong_visit),
    Check("contrast_disagrees", "warning", slips.contrast_disagrees),
    Check("off_centre", "warning", slips.mean_off_centre),
    Check("duplicate", "warning", slips.duplicates, doubts_r=True),
    Check("other_unit", "warning", slips.other_unit),
    Check("baseline_imbalance", "warning", conduct.baseline_imbalance),
    Check("loss_to_followup", "warning", conduct.loss_to_followup),
    Check("design", "note", conduct.uncorrected_design),
    Check("skewed", "note", conduct.skewed),
    Check("converted", "note", correlations.converted_by_hand, doubts_r=True),
    Check("p_bound", "note", slips.p_is_a_bound),
    Check("fractional_count", "note", conduct.fractional_count),
)


def doubted_r(cells: Cells, context: Table | None) -> Mask:
    """The arms whose correlation a check has put in doubt."""
    table = cells.table
    doubted = np.zeros(len(table), bool)
    for finding in (found for check in CHECKS if check.doubts_r for found in check.find(cells, context)):
        doubted[table.trial == table.trial[finding.arm] if finding.whole_trial else finding.arm] = True
    return doubted
