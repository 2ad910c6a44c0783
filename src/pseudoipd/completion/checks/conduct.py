"""Checks of how a trial went, and of whether a comparison of means suits it."""

from collections.abc import Iterator

import numpy as np
from scipy.special import stdtr

from pseudoipd.arrays import Index, Mask
from pseudoipd.completion.cells import DERIVED, ESTIMATED, Cells
from pseudoipd.completion.checks.shared import controls, doubt, rounding
from pseudoipd.completion.designs import cluster_size, has_published_se, marked_cluster, marked_crossover
from pseudoipd.completion.fields import VISIT_WORDS
from pseudoipd.completion.medians import quantile_fields
from pseudoipd.completion.table import ArmTable
from pseudoipd.notes import Note

_HEAVY_LOSS = 0.2
_UNEVEN_LOSS = 0.15
# A normal distribution with its mean this many SDs above zero has a tenth of its values below zero.
_SKEWED_BELOW = 1.28


def _one_per_trial(table: ArmTable, arms: Mask) -> Index:
    rows = np.flatnonzero(arms)
    return rows[np.unique(table.trial[rows], return_index=True)[1]]


def baseline_imbalance(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    table = cells.table
    control = controls(table)
    mean, n = cells["mean_baseline"], cells["_n_baseline"]
    variance = cells["sd_baseline"] ** 2 / n
    total = variance + variance[control]
    gap = np.abs(mean - mean[control]) - 2 * rounding(table, "mean_baseline")
    welch_df = total**2 / (variance**2 / (n - 1) + variance[control] ** 2 / (n[control] - 1))
    p = 2 * stdtr(welch_df, -np.maximum(gap, 0) / np.sqrt(total))
    exact = cells.grade("mean_baseline", "sd_baseline") <= DERIVED
    tested = table.treated & exact & exact[control] & ~marked_cluster(table) & ~np.isnan(p)
    # One clean sheet in a hundred raises this, however many trials it has.
    for arm in np.flatnonzero(tested & (p < 0.01 / max(tested.sum(), 10))):
        yield doubt(
            cells,
            arm,
            ("mean_baseline", "sd_baseline"),
            f"The baseline mean is {mean[arm]:.4g}, against {mean[control[arm]]:.4g} in the control arm: "
            f"too far apart for chance (p {f'= {p[arm]:.1g}' if p[arm] >= 1e-4 else '< 0.0001'}). Check for "
            "a miscopied mean or an SE typed as an SD, and whether the trial was randomised. Prefer "
            "ANCOVA, which adjusts for it.",
        )


def skewed(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    table, seen = cells.table, np.zeros(len(cells.table), bool)
    lowest = [
        cells[f"{statistic}_{visit}"]
        for statistic in ("mean", "min", "q1")
        for visit in ("baseline", "followup")
    ]
    never_negative = not (np.array(lowest) < 0).any()
    for visit in ("baseline", "followup"):
        mean, sd = cells[f"mean_{visit}"], cells[f"sd_{visit}"]
        near_zero = never_negative & (mean < _SKEWED_BELOW * sd) & (cells.grade(f"sd_{visit}") <= ESTIMATED)
        q1, median, q3 = (table[f"{statistic}_{visit}"] for statistic in ("q1", "median", "q3"))
        # Under normality, q3 + q1 - 2 median has an SE of 1.36 IQR / √n.
        slack = (
            4 * rounding(table, f"q1_{visit}", f"median_{visit}", f"q3_{visit}")
            if table.has(f"q1_{visit}").any()
            else 0
        )
        lopsided = np.abs(q3 + q1 - 2 * median) - slack > 3.5 * 1.36 * (q3 - q1) / np.sqrt(cells["n"])
        for arm in _one_per_trial(table, (near_zero | lopsided) & ~seen):
            columns = [f"mean_{visit}", f"sd_{visit}"]
            estimated = cells.grade(*columns)[arm] == ESTIMATED
            if estimated or not near_zero[arm]:
                columns = [field for field in quantile_fields(visit) if table.has(field)[arm]] or columns
            if near_zero[arm]:
                sign = (
                    f"mean ({mean[arm]:.4g}{', estimated from quantiles' if estimated else ''}) is close to "
                    f"zero for its SD ({sd[arm]:.4g}), so an outcome that cannot be negative is skewed"
                )
            else:
                sign = f"median ({median[arm]:.4g}) is far from the middle of its quartiles, a sign of skew"
            advice = "A small trial's interval is then approximate; see if the result holds without it."
            yield doubt(cells, arm, columns, f"The {VISIT_WORDS[visit]} {sign}. {advice}")
        seen |= table.anywhere_in_trial(near_zero | lopsided)


def loss_to_followup(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    table = cells.table
    if "n_baseline" not in table.numbers:
        return
    before, after, control = table["n_baseline"], table["n"], controls(table)
    lost = 1 - after / before
    gap, overall = np.abs(lost - lost[control]), 1 - (after + after[control]) / (before + before[control])
    # A few people make a large share of a small arm, so the gap must also be two SEs.
    uneven = (gap > _UNEVEN_LOSS) & (
        gap**2 > 4 * overall * (1 - overall) * (1 / before + 1 / before[control])
    )
    for arm in np.flatnonzero((lost > _HEAVY_LOSS + 1e-9) | uneven):
        against = f", against {lost[control[arm]]:.0%} in the control arm" if uneven[arm] else ""
        yield doubt(
            cells,
            arm,
            ("n_baseline", "n"),
            f"n goes from {before[arm]:g} to {after[arm]:g}, a loss of {lost[arm]:.0%}{against}. The "
            "follow-up n is used, but the baseline describes other people too. Use the completers' "
            "baseline if it is given, or try excluding the trial.",
        )
    for arm in np.flatnonzero(after > before):
        message = f"n rises from {before[arm]:g} to {after[arm]:g}. The two may be swapped; check the paper."
        yield doubt(cells, arm, ("n_baseline", "n"), message)


def fractional_count(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    table = cells.table
    for field in ("n", "events"):
        for arm in np.flatnonzero(table[field] % 1 > 0):
            yield doubt(
                cells,
                arm,
                (field,),
                f"{field} is {table[field][arm]:g}, not a whole number. It may be a percentage, a total "
                "split between arms, or already corrected for clustering. It is used as given; enter the "
                "count if the paper has one.",
            )


def uncorrected_design(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    table = cells.table
    published = table.anywhere_in_trial(has_published_se(cells))
    unsized = table.anywhere_in_trial(np.isnan(cluster_size(table)))
    lacking = marked_cluster(table) & ~published & (unsized | ~table.anywhere_in_trial(table.has("icc")))
    for arm in _one_per_trial(table, lacking):
        wanted = "their size" if unsized[arm] else "an ICC"
        yield doubt(
            cells,
            arm,
            ("cluster_size",) if unsized[arm] else ("icc",),
            f"Clusters were randomised, and the trial's weight rests on {wanted}, which the table does not give. "
            "Enter it if the paper has it.",
            whole_trial=True,
        )
    for arm in _one_per_trial(
        table, marked_crossover(table) & ~published & ~table.anywhere_in_trial(table.has("r_paired"))
    ):
        yield doubt(
            cells,
            arm,
            ("design", "r_paired"),
            "This cross-over trial is analysed as parallel, which is right for first-period data. If the "
            "numbers cover both periods, enter the correlation between periods, or the paired difference and SE.",
            whole_trial=True,
        )
