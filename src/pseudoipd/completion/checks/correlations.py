"""Checks of the baseline to follow-up correlation, and of the three SDs that imply it."""

from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.cells import DERIVED, ESTIMATED, POOLED, Cells
from pseudoipd.completion.checks.shared import doubt, rounding
from pseudoipd.completion.fields import VISITS
from pseudoipd.completion.rules import (
    CHANGE_SD_FROM_R,
    R_FROM_THREE_SDS,
    RULES,
    apply,
    change_sd,
    implied_r,
    start,
)
from pseudoipd.completion.table import ArmTable
from pseudoipd.notes import Note

THREE_SDS = tuple(f"sd_{visit}" for visit in VISITS)
_BY_CHANGE = "Until then the trial is analysed by its reported change."

# A pooled-variance SE, or one from a rounded p, differs by about this much from the arms' own.
_SE_TOLERANCE = 0.15
_R_TOLERANCE = 0.02
_ROUND_STEP = 0.05
_SEVERAL = 3
_BY_CHANCE = 1e-3


def _no_r_fits(cells: Cells) -> Mask:
    return (
        cells.known("sd_baseline") & cells.known("sd_followup") & cells.known("sd_change") & ~cells.known("r")
    )


def _no_sd_fits(cells: Cells) -> Mask:
    return (
        cells.known("r")
        & cells.known("sd_change")
        & (cells.known("sd_baseline") ^ cells.known("sd_followup"))
    )


def _relative_rounding(table: ArmTable, *visits: str) -> Array:
    """(visits, A): the share of each SD that rounding it, or its SE, could account for; 0 if neither is given."""
    shares = []
    for statistic in ("sd", "se"):
        fields = [f"{statistic}_{visit}" for visit in visits]
        shares.append(rounding(table, *fields) / [table[field] for field in fields])
    return np.nan_to_num(np.where(np.isnan(shares[0]), shares[1], shares[0]))


def _r_is_contradicted(cells: Cells) -> Mask:
    """The arms whose reported r is not the one that their three SDs imply, beyond rounding."""
    table = cells.table
    baseline, followup, change = (cells[field] for field in THREE_SDS)
    implied = implied_r(baseline, followup, change)
    differs = (np.abs(implied - table["r"]) > _R_TOLERANCE) & (cells.grade(*THREE_SDS) <= DERIVED)
    if not differs.any():
        return differs
    slopes = np.abs(
        [baseline / followup - implied, followup / baseline - implied, change**2 / (baseline * followup)]
    )
    errors = np.vstack([_relative_rounding(table, *VISITS[:2]), _relative_rounding(table, "change")])
    slack = (slopes * errors).sum(axis=0) + rounding(table, "r") + _R_TOLERANCE
    return differs & (np.abs(implied - table["r"]) > slack)


def _change_not_reproduced(cells: Cells) -> Mask:
    """The arms whose reported r gives a change SD far from the reported one, and so a misleading ANCOVA SE."""
    ratio = cells["sd_change"] / change_sd(cells["sd_baseline"], cells["sd_followup"], cells.table["r"])
    return _r_is_contradicted(cells) & (np.abs(ratio - 1) > _SE_TOLERANCE)


def contrast_se_differs(cells: Cells, visit: str) -> Mask:
    """The treated arms whose published SE is neither the pooled nor the unpooled SE of the arms' SDs."""
    if f"se_diff_{visit}" not in cells.values:
        return np.zeros(len(cells.table), bool)
    n, other_n = cells["n"], cells["other.n"]
    own, other = cells[f"sd_{visit}"] ** 2, cells[f"other.sd_{visit}"] ** 2
    unpooled = own / n + other / other_n
    pooled = ((n - 1) * own + (other_n - 1) * other) / (n + other_n - 2) * (1 / n + 1 / other_n)
    se = cells[f"se_diff_{visit}"]
    too_small = se < (1 - _SE_TOLERANCE) * np.sqrt(np.minimum(pooled, unpooled))
    too_large = se > (1 + _SE_TOLERANCE) * np.sqrt(np.maximum(pooled, unpooled))
    return cells.known("_parallel") & (too_small | too_large)


def _contrast_not_reproduced(cells: Cells) -> Mask:
    if "se_diff_change" not in cells.values:
        return np.zeros(len(cells.table), bool)
    published = (
        cells.known("se_diff_change") & cells.known("_parallel") & cells.known("n") & cells.known("other.n")
    )
    unsolved = ~(cells.known("sd_change") & cells.known("other.sd_change"))
    completed = cells.table.anywhere_in_trial(
        cells.filled_by(CHANGE_SD_FROM_R) | (cells.grade("sd_change") > ESTIMATED)
    )
    return published & (unsolved | (completed & contrast_se_differs(cells, "change")))


def unreconciled(cells: Cells) -> Mask:
    """The arms in which no completed values can reproduce a reported change SD or SE of the change."""
    if "sd_change" not in cells.values and "se_diff_change" not in cells.values:
        return np.zeros(len(cells.table), bool)
    reported = cells.grade("sd_change") <= POOLED
    no_fit = _no_r_fits(cells) | _no_sd_fits(cells) | _change_not_reproduced(cells)
    return (reported & no_fit) | _contrast_not_reproduced(cells)


def impossible_r(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    baseline, followup, change = (cells[field] for field in THREE_SDS)
    for arm in np.flatnonzero(_no_r_fits(cells)):
        r = implied_r(baseline[arm], followup[arm], change[arm])
        from_medians = converted(cells)[arm] or cells.grade(*THREE_SDS)[arm] == ESTIMATED
        cause = (
            "Converting quantiles to SDs can do this"
            if from_medians
            else "One may be an SE, or come from other people"
        )
        yield doubt(
            cells,
            arm,
            THREE_SDS,
            f"The SDs at baseline ({baseline[arm]:.4g}), at follow-up ({followup[arm]:.4g}) and of the "
            f"change ({change[arm]:.4g}) imply r = {r:.2f}, which is impossible, so r is treated as "
            "missing. "
            f"{cause}; check all three. {_BY_CHANGE if cells.grade('sd_change')[arm] <= POOLED else ''}".strip(),
        )
    for arm in np.flatnonzero(_no_sd_fits(cells)):
        yield doubt(
            cells,
            arm,
            ("r", "sd_change"),
            f"With r = {cells['r'][arm]:.3g} and an SD of {np.fmax(baseline, followup)[arm]:.4g} at one "
            f"visit, no SD at the other gives a change SD of {change[arm]:.4g}. That may be an SE, or r a "
            f"guess; check both. {_BY_CHANGE}",
        )
    for arm in np.flatnonzero(_contrast_not_reproduced(cells)):
        yield doubt(
            cells,
            arm,
            ("se_diff_change",),
            f"The SE of the difference in change ({cells['se_diff_change'][arm]:.4g}) cannot be reproduced "
            "from the arms' SDs and r. It may come from an adjusted model, and so belong in "
            f"se_diff_ancova. {_BY_CHANGE}",
            whole_trial=True,
        )


def negative_r(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    for arm in np.flatnonzero(cells["r"] < -1e-9):
        reported = cells.table.has("r")[arm]
        cause = (
            "The sign may be a slip"
            if reported
            else "The SD of a visit may be an SE, or the change SD a variance"
        )
        yield doubt(
            cells,
            arm,
            ("r",) if reported else THREE_SDS,
            f"r is {cells['r'][arm]:.2f}, but people who start high rarely end low. {cause}; check the "
            "paper. It is used for this arm, and lent to no other.",
        )


def r_contradicts_sds(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    implied, far = implied_r(*(cells[field] for field in THREE_SDS)), _change_not_reproduced(cells)
    for arm in np.flatnonzero(_r_is_contradicted(cells)):
        meanwhile = _BY_CHANGE if far[arm] else "ANCOVA uses r, and the change score the change SD."
        yield doubt(
            cells,
            arm,
            ("r", *THREE_SDS),
            f"r is given as {cells['r'][arm]:.3g}, but the three SDs imply {implied[arm]:.2f}. r may have "
            f"been assumed; if so, clear it. {meanwhile}",
        )


def converted(cells: Cells) -> Mask:
    """The arms with an SD that was evidently computed from the quantiles beside it before it reached us."""
    table = cells.table
    found = np.zeros(len(table), bool)
    for visit in VISITS:
        sd = f"sd_{visit}"
        if (
            sd in table.numbers
            and (spread := table.has(f"q1_{visit}", f"iqr_{visit}", f"median_{visit}")).any()
        ):
            unit = rounding(table, sd)
            iqr = np.fmax(table[f"q3_{visit}"] - table[f"q1_{visit}"], table[f"iqr_{visit}"])
            by_rule_of_thumb = (np.abs(table[sd] - iqr / 1.35) <= unit) & (unit < 0.002 * table[sd])
            found |= spread & (
                (unit < 1e-6 * table[sd]) & (rounding(table, f"median_{visit}") > 100 * unit)
                | by_rule_of_thumb
            )
    return found


def converted_by_hand(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    for arm in np.flatnonzero(converted(cells)):
        yield doubt(
            cells,
            arm,
            [field for field in THREE_SDS if cells.table.has(field)[arm]],
            "The SDs look computed from the quantiles beside them, so their r is lent to no other arm. Clear "
            "the means and SDs to have them estimated here, with the added uncertainty allowed for.",
        )


def _near_round(cells: Cells) -> tuple[Array, Array, Mask]:
    """Each derived r's nearest round value, its chance of landing that near, and whether it did.

    Whoever assumes an r computes the change SD from the other two as typed, so only that one is rounded.
    The chance is for the worst case, a true correlation equal to the round value.
    """
    table, r = cells.table, cells["r"]
    error = table.blank
    for field in ("se_change", "sd_change"):
        if field in table.numbers:
            error = np.where(table.has(field), rounding(table, field) / table[field], error)
    candidate = cells.filled_by(R_FROM_THREE_SDS) & (cells.grade("r") == DERIVED) & ~np.isnan(error)
    slack = np.maximum(error * cells["sd_change"] ** 2 / (cells["sd_baseline"] * cells["sd_followup"]), 1e-7)
    nearest = np.clip(np.rint(r / _ROUND_STEP), 0, 1 / _ROUND_STEP - 1) * _ROUND_STEP
    chance = 2 * slack * np.sqrt(cells["n"] / (2 * np.pi)) / (1 - nearest**2)
    return nearest, np.where(candidate, chance, np.nan), candidate & (np.abs(r - nearest) <= 1.01 * slack)


def round_r(cells: Cells, context: ArmTable | None) -> Array:
    """The round r of each arm whose SDs imply one that too many arms of the sheet share; NaN elsewhere."""
    table = cells.table
    found = table.blank.copy()
    if not cells.filled_by(R_FROM_THREE_SDS).any():
        return found
    nearest, chance, hit = _near_round(cells)
    if not hit.any():
        return found
    sheet, measured = [cells], [(nearest, chance, hit)]
    if context is not None:
        with np.errstate(all="ignore"):
            sheet.append(start(context))
            apply(sheet[1], RULES)
            measured.append(_near_round(sheet[1]))
    all_nearest, all_chance, all_hit = (np.concatenate(part) for part in zip(*measured, strict=True))
    studies = np.concatenate([part.table.study for part in sheet])
    # A wide sheet repeats an arm in each of its comparisons; count it once.
    sds = np.concatenate([np.transpose([part[field] for field in THREE_SDS]) for part in sheet])
    once = np.zeros(len(sds), bool)
    once[np.unique(np.nan_to_num(sds), axis=0, return_index=True)[1]] = True
    once[: len(table)] = True
    for value in np.unique(nearest[hit]):
        matches = once & all_hit & (all_nearest == value)
        names, counts = np.unique(studies[matches], return_counts=True)
        for scope in (once, *(once & (studies == name) for name in names[counts >= _SEVERAL])):
            # Coarsely rounded arms match by chance, and would hide the evidence of precise ones.
            for limit in (0.003, 0.03, 0.3):
                tried = scope & (all_chance <= limit)
                hits = int((tried & matches).sum())
                if (
                    hits >= _SEVERAL
                    and bdtrc(hits - 1, int(tried.sum()), all_chance[tried].mean()) < _BY_CHANCE
                ):
                    found[(tried & matches)[: len(table)]] = value
    return found


def assumed_r(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    values = round_r(cells, context)
    for arm in np.flatnonzero(~np.isnan(values)):
        yield doubt(
            cells,
            arm,
            ("sd_change",),
            f"The three SDs imply r = {values[arm]:.2f}, as they do in too many arms of this sheet for "
            "chance. The change SD was evidently imputed, so this r is lent to no other arm. If the paper "
            "gives none, clear it.",
        )
