"""Checks of SDs, reported or derived, against those of comparable arms."""

from collections.abc import Iterator

import numpy as np

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.completion.cells import DERIVED, POOLED, Cells
from pseudoipd.completion.checks.shared import doubt, median_of_others, peers, rounding
from pseudoipd.completion.fields import SIZE_AT, VISIT_WORDS, VISITS
from pseudoipd.completion.rules import CHANGE_SD_FROM_R
from pseudoipd.completion.scales import scale_codes
from pseudoipd.completion.table import ArmTable
from pseudoipd.notes import Note

# How many times smaller than comparable SDs: if those are alike, and if they vary as much as `_VARIED`.
_TOO_SMALL, _TOO_SMALL_IF_VARIED = 3, 4
_VARIED = 0.32  # the SD of their logs
_OTHER_VISIT = {"baseline": "followup", "followup": "baseline"}


def _too_small(sd: Array, usual: Array, scale: Index) -> Array:
    """The shortfall that is suspect, which grows with the scatter of the other trials' SDs."""
    scatter = 1.48 * median_of_others(np.abs(np.log(sd / usual)), scale)
    return np.fmax(_TOO_SMALL_IF_VARIED ** np.minimum(scatter / _VARIED, 1), _TOO_SMALL)


def _looks_like_se(cells: Cells, visit: str, usual_sd: Array, usual_mean: Array) -> Mask:
    """Far below the usual SD, about right once multiplied by √n, and not because the mean is as small."""
    shortfall = usual_sd / cells.table[f"sd_{visit}"]
    root_n = np.sqrt(cells["n"])
    suspect = (shortfall > _TOO_SMALL) & (shortfall > 0.6 * root_n) & (shortfall < 2.5 * root_n)
    if visit != "change":
        suspect &= ~(usual_mean > np.sqrt(shortfall) * np.abs(cells[f"mean_{visit}"]))
    return suspect


def _references(cells: Cells, visit: str, group: Index, usual: Array) -> Iterator[tuple[str, Array, Array]]:
    """SDs and means to compare an arm's with: other trials' or, if there are too few, its own trial's."""
    table, sd, size = cells.table, cells[f"sd_{visit}"], np.abs(cells[f"mean_{visit}"])
    if (usual > _TOO_SMALL * sd).any():
        stands_out = usual > _too_small(sd, usual, scale_codes(table)) * sd
        yield "in other trials", np.where(stands_out, usual, np.nan), median_of_others(size, group)
    if (alone := np.isnan(usual) & ~np.isnan(sd)).any():
        largest = np.full((len(table.names), 2), np.nan)
        np.fmax.at(largest, table.trial, np.transpose([sd, size]))
        yield "in another arm", np.where(alone, largest[table.trial, 0], np.nan), largest[table.trial, 1]
        if other := _OTHER_VISIT.get(visit):
            at_other = np.where(alone, cells[f"sd_{other}"], np.nan)
            yield f"at {VISIT_WORDS[other]}", at_other, np.abs(cells[f"mean_{other}"])


def _vouched_for(cells: Cells, visit: str, usual: dict[str, Array], suspects: Mask) -> Mask:
    """The arms whose small SD is in keeping with another of their SDs, which is not itself suspect."""
    sd, found = cells[f"sd_{visit}"], np.zeros(len(suspects), bool)
    for other in ("baseline", "followup"):
        if other != visit:
            relative = cells[f"sd_{other}"] / usual[other]
            in_keeping = relative < 2.5 * sd / usual[visit]
            found |= in_keeping & (~suspects if visit == "change" else relative > 1 / 2.5)
    return found


def se_as_sd(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    table = cells.table
    group = peers(table)
    usual = {visit: median_of_others(cells[f"sd_{visit}"], group) for visit in VISITS}
    suspects = np.zeros(len(table), bool)
    facts: dict[int, dict[str, str]] = {}
    for visit in (visit for visit in VISITS if f"sd_{visit}" in table.numbers):
        sd = table[f"sd_{visit}"]
        for where, reference, mean in _references(cells, visit, group, usual[visit]):
            found = _looks_like_se(cells, visit, reference, mean) & ~_vouched_for(
                cells, visit, usual, suspects
            )
            suspects |= found
            for arm in np.flatnonzero(found).tolist():
                facts.setdefault(arm, {}).setdefault(
                    f"sd_{visit}",
                    f"The {VISIT_WORDS[visit]} SD is {sd[arm]:.4g}, against {reference[arm]:.3g} {where}; "
                    f"as an SE it would give {sd[arm] * np.sqrt(cells['n'][arm]):.3g}.",
                )
    advice = "It may be an SE typed as an SD: check the paper, and if so move it to the SE column."
    for arm, by_column in facts.items():
        yield doubt(cells, arm, list(by_column), " ".join([*by_column.values(), advice]))


def change_sd_is_se(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    """√(SD₁²/n + SD₂²/n) is the SE of a difference between independent means. Several arms must show it."""
    table = cells.table
    if "sd_change" not in table.numbers:
        return
    se = np.sqrt((table["sd_baseline"] ** 2 + table["sd_followup"] ** 2) / cells["n"])
    if (is_near := np.abs(table["sd_change"] - se) < 0.02 * se).any():
        is_near &= np.abs(table["sd_change"] - se) <= rounding(table, "sd_change") + 1e-3 * se
    for arm in np.flatnonzero(is_near & (is_near.sum() > max(2, table.has("sd_change").sum() / 4))):
        yield doubt(
            cells,
            arm,
            ("sd_change",),
            f"The change SD, {se[arm]:.4g}, is √(SD₁²/n + SD₂²/n). That is an SE, and makes the trial look far too "
            "precise. Clear it, or leave its column unread.",
        )


def sd_contradicts_se(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    table = cells.table
    for visit in VISITS:
        sd, se = f"sd_{visit}", f"se_{visit}"
        if sd in table.numbers and se in table.numbers:
            root_n = np.sqrt(cells[SIZE_AT[visit]])
            slack = rounding(table, sd) + root_n * rounding(table, se) + 0.15 * table[sd]
            for arm in np.flatnonzero(np.abs(table[sd] - root_n * table[se]) > slack):
                yield doubt(
                    cells,
                    arm,
                    (sd, se),
                    f"The {VISIT_WORDS[visit]} SD is {table[sd][arm]:.4g}, but the SE gives "
                    f"{(root_n * table[se])[arm]:.4g}. One of them, or n, is miscopied. The SD is used; "
                    "clear it if the SE is right.",
                )


def _odd_derived(cells: Cells, visit: str) -> tuple[Mask, Array]:
    """The arms whose derived SD is far from the usual one, though their means are not; and that usual SD."""
    table, sd, grade = cells.table, cells[f"sd_{visit}"], cells.grade(f"sd_{visit}")
    derived = (grade >= DERIVED) & (grade <= POOLED)
    if visit == "change":
        derived &= ~cells.filled_by(CHANGE_SD_FROM_R)
    if not derived.any():
        return derived, table.blank
    group = peers(table)
    # Reported SDs are the better yardstick, where there are enough of them.
    usual = median_of_others(sd, group)
    for own in np.unique(group[derived]):
        if len(reported := sd[(group == own) & table.has(f"sd_{visit}")]) > 1:
            usual[(group == own) & derived] = np.median(reported)
    limit = _too_small(sd, usual, scale_codes(table))
    if other := _OTHER_VISIT.get(visit):
        usual = np.where(np.isnan(usual), table[f"sd_{other}"], usual)
    with np.errstate(divide="ignore", invalid="ignore"):
        off = np.log(sd / usual)
        level = np.fmax(np.abs(cells["mean_followup"]), np.abs(cells["mean_baseline"]))
        other_scale = np.log(level / median_of_others(level, group)) / off > 0.5
    return derived & (np.abs(off) > np.log(limit)) & ~other_scale, usual


def _sources(table: ArmTable, visit: str) -> tuple[list[str], list[str]]:
    """The fields from which a visit's SD may come: measures of spread, and tests."""
    of = (visit, f"diff_{visit}")
    spreads = [f"{statistic}_{what}" for what in of for statistic in ("se", "var", "ci_low", "ci_high")]
    tests = [f"{statistic}_{what}" for what in of for statistic in ("t", "p")]
    return [name for name in spreads if name in table.numbers], [
        name for name in tests if name in table.numbers
    ]


def _from_a_test(cells: Cells, visit: str) -> Mask:
    """The arms whose SD can only have come from a t or a p, and which have a mean to go with a borrowed one."""
    table = cells.table
    spreads, tests = _sources(table, visit)
    tested = table.anywhere_in_trial(table.has(*tests)) & ~table.anywhere_in_trial(table.has(*spreads))
    return tested & cells.known(f"mean_{visit}")


def doubted_tests(cells: Cells) -> dict[str, Mask]:
    """For each field that holds a t or a p, the arms in which it gives an SD that cannot be believed."""
    table = cells.table
    doubted: dict[str, Mask] = {}
    for visit in ("followup", "change"):
        if tests := _sources(table, visit)[1]:
            odd = _odd_derived(cells, visit)[0] & _from_a_test(cells, visit)
            doubted |= {name: table.anywhere_in_trial(odd) for name in tests if odd.any()}
    return doubted


def derived_sd(cells: Cells, context: ArmTable | None) -> Iterator[Note]:
    table = cells.table
    for visit in VISITS:
        odd, usual = _odd_derived(cells, visit)
        for arm in np.flatnonzero(odd):
            spreads, tests = _sources(table, visit)
            own = [
                name for name in (*spreads, *tests) if table.has(name)[table.trial == table.trial[arm]].any()
            ]
            cause = (
                "The test may come from an adjusted model, or the difference be too coarsely rounded; check the "
                "paper. Unless effects are standardised, the test is not used and the SD is imputed."
                if _from_a_test(cells, visit)[arm]
                else "What it comes from may be another statistic; check the paper. It is lent to no other arm."
            )
            yield doubt(
                cells,
                arm,
                own or [f"sd_{of}" for of in VISITS],
                f"The {VISIT_WORDS[visit]} SD works out as {cells[f'sd_{visit}'][arm]:.3g}, against "
                f"{usual[arm]:.3g} in comparable arms. {cause}",
            )
