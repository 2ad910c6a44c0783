"""The log scale, on which geometric means are completed and pooled."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.cells import DERIVED, POOLED, Cells
from pseudoipd.completion.fields import DESIGN_FIELDS, VISITS
from pseudoipd.completion.rules import start
from pseudoipd.completion.table import ArmTable
from pseudoipd.completion.validation import QUANTILES

FROM_MOMENTS = "from the arithmetic mean and SD, assuming lognormal values"
# The field in which each summary of the logs is shown, once it is turned back.
SHOWN_AS = {
    f"{statistic}_{visit}": f"g{statistic}_{visit}" for statistic in ("mean", "sd") for visit in VISITS
}
_KEPT = ("n", "ci_level", *DESIGN_FIELDS, *(f"gmean_{visit}" for visit in VISITS))
# A trial that gives geometric means is taken to have computed these from the logs.
_OF_LOGS = (
    "r",
    "t_change",
    "p_change",
    "t_diff_followup",
    "p_diff_followup",
    "t_diff_change",
    "p_diff_change",
)


def is_geometric(table: ArmTable) -> Mask:
    """The arms of the trials that report geometric means."""
    return table.anywhere_in_trial(table.has(*(f"gmean_{visit}" for visit in VISITS)))


def _log(values: Array) -> Array:
    return np.log(np.where(values > 0, values, np.nan))


def _table_of_logs(table: ArmTable, converted: Mapping[str, Mask]) -> ArmTable:
    geometric = is_geometric(table)
    numbers = {name: table[name] for name in _KEPT}
    numbers |= {name: np.where(geometric, table[name], np.nan) for name in _OF_LOGS}
    for visit in VISITS:
        numbers |= {f"{of}_{visit}": _log(table[f"g{of}_{visit}"]) for of in ("mean", "sd")}
        own_interval = table.has(f"gmean_{visit}") & ~table.has(f"mean_{visit}")
        for name in (f"ci_low_{visit}", f"ci_high_{visit}"):
            numbers[name] = np.where(own_interval, _log(table[name]), np.nan)
    for visit, by_moments in converted.items():
        for name in (f"{quantile}_{visit}" for quantile in QUANTILES):
            numbers[name] = np.where(by_moments, np.nan, _log(table[name]))
    return replace(table, numbers={name: own for name, own in numbers.items() if not np.isnan(own).all()})


def start_with_logs(arithmetic: Cells) -> Cells:
    """The cells from which the logs' summaries are derived. `arithmetic` holds all that algebra gives.

    A lognormal variable with mean m and CV c has logs with variance ln(1 + c²) and mean ln m − ln(1 + c²) / 2
    (Higgins, White and Anzures-Cabrera 2008, method 1). Quantiles need no assumption: they are logged.
    """
    table, converted, cv = arithmetic.table, {}, {}
    for visit in ("baseline", "followup"):
        mean, sd = f"mean_{visit}", f"sd_{visit}"
        cv[visit] = arithmetic[sd] / np.where(arithmetic[mean] > 0, arithmetic[mean], np.nan)
        exact = arithmetic.grade(mean, sd) <= POOLED
        converted[visit] = exact & ~np.isnan(cv[visit]) & ~table.has(f"gmean_{visit}")
    cells = start(_table_of_logs(table, converted))
    for visit in VISITS:
        from_cv = table.has(f"gcv_{visit}") & ~table.has(f"gsd_{visit}")
        sd_of_logs = np.sqrt(np.log1p((table[f"gcv_{visit}"] / 100) ** 2))
        cells.fill(f"sd_{visit}", from_cv, sd_of_logs, "from the geometric CV", DERIVED)
    for visit, arms in converted.items():
        variance = np.log1p(cv[visit] ** 2)
        cells.fill(
            f"mean_{visit}", arms, _log(arithmetic[f"mean_{visit}"]) - variance / 2, FROM_MOMENTS, POOLED
        )
        cells.fill(f"sd_{visit}", arms, np.sqrt(variance), FROM_MOMENTS, POOLED)
    covariance = _log(1 + arithmetic["r"] * cv["baseline"] * cv["followup"])
    r = covariance / (cells["sd_baseline"] * cells["sd_followup"])
    cells.fill("r", converted["baseline"] & converted["followup"] & (np.abs(r) < 1), r, FROM_MOMENTS, POOLED)
    return cells
