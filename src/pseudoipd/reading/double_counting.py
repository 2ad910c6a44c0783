"""Nobody is counted twice: not a repeated control, and not the arms inside a sub-total."""

import re
from collections import defaultdict

import numpy as np

from pseudoipd.completion.fields import VISITS
from pseudoipd.notes import Note
from pseudoipd.reading.arrays import Array, distinct, each, groups, is_first, spread_of, total, variety
from pseudoipd.reading.columns import CONTROL_SIZES, Column
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import ask
from pseudoipd.wording import listed

_POOLED = re.compile(r"\b(combined|pooled|all|both|total|overall|any)\b", re.IGNORECASE)
_BALANCE = 0.15  # how far the arms of a trial that allocates equally may differ in size
_CITATION = re.compile(r".*?\D(?:19|20)\d\d\)?")


def _cited(study: str) -> str:
    """A name up to its year."""
    return match[0] if (match := _CITATION.match(study)) else study


def restore_divided_controls(records: Records, sizes: list[Column]) -> Records:
    """A control repeated for each treated arm may give its whole n every time, or an equal part of it."""
    trial, arm, n = records.by("study"), records.by("study", "arm"), records.sample_size
    is_counted, is_control = records.has_outcome & (n > 0), records["role"] == "control"
    is_treated = is_counted & ~is_control
    parts = variety(trial, arm, is_treated)
    is_repeated = (
        is_control & (parts > 1) & (total(arm, is_counted & is_first(groups(arm, records["row"]))) >= parts)
    )
    is_repeated &= variety(arm, n, is_counted) == 1
    if not (is_repeated.any() and sizes):
        return records
    told = {mark for column in sizes for mark in column.meaning.marks} & set(CONTROL_SIZES)
    treated_n = total(trial, np.where(is_treated, n, 0)) / np.fmax(total(trial, is_treated), 1)
    is_small = is_repeated & (np.abs(parts * n - treated_n) <= _BALANCE * treated_n)
    small, repeated = (distinct(records["study"][mask]) for mask in (is_small, is_repeated))
    header = min(reversed(sizes), key=lambda column: column.meaning.arm != "control").header
    if not told and 2 * len(small) > len(repeated):
        ask(
            f"In {listed(small)}, a control is repeated for several arms, with an n that looks like a part of one.",
            "The first counts the control once; the second adds its rows together.",
            columns=[{header: size} for size in CONTROL_SIZES],
        )
    for study in [] if told else small:
        message = (
            f"its repeated control is small; if its n was divided, pass columns={{{header!r}: 'n divided'}}"
        )
        records.account.flags.append(Note(message, study))
    if "n divided" not in told:
        return records
    records.account.notes.append(f"The parts of a divided control are added together in: {listed(repeated)}.")
    counts = [field for field in records.numbers if field.startswith(("n_", "events", "nonevents"))]
    factor = np.where(is_repeated, parts, 1)
    return records.replace(records.numbers | {field: records.numbers[field] * factor for field in counts})


def _flag_same_people(arms: Records, cited: Array) -> None:
    """Under one citation, "trials" whose arms are the same sizes may be one trial's outcomes or visits."""
    trial, n = arms.by("study"), np.nan_to_num(arms.sample_size)
    control_n = total(trial, np.where(arms["role"] == "control", n, 0))
    same = groups(cited, total(trial, n), control_n)
    for at in np.flatnonzero((variety(same, trial) > 1) & (control_n > 0) & is_first(same)):
        message = (
            f"{listed(arms['study'][same == same[at]])} have one citation and the same sample sizes. "
            "If they are the same people, keep one with where=, or they are counted twice."
        )
        arms.account.flags.append(Note(message, arms["study"][at]))


def rejoin_split_controls(records: Records) -> Records:
    """Give one n to a control whose rows give several."""
    arm, numbers = records.by("study", "arm"), dict(records.numbers)
    is_repeated = variety(arm, records.results, records.has_outcome) == 1
    for field in (field for field in records.numbers if field.startswith("n_")):
        low, high = spread_of(arm, numbers[field])
        # Halves of an odd n differ by one. Otherwise the rows are not parts, and the largest is the whole.
        whole = np.where(is_repeated & (high - low <= 1), total(arm, np.nan_to_num(numbers[field])), high)
        numbers[field] = np.where(high > low, whole, numbers[field])
        for at in np.flatnonzero((high > low) & is_first(arm)):
            message = f"its rows give n = {low[at]:g} and n = {high[at]:g}; n = {whole[at]:g} is used"
            records.account.flags.append(Note(message, records["study"][at], records["arm"][at]))
    return records.replace(numbers)


def name_shared_controls(arms: Records) -> Records:
    """Controls with the same results are one, under two labels or under "Lee 2020a" and "Lee 2020b"."""
    fields = [field for field in arms.numbers if field.startswith(("mean_", "sd_", "se_", "median_"))]
    is_control = (arms["role"] == "control") & (sum(arms.has([field]).astype(int) for field in fields) >= 2)
    same = groups(is_control, *(arms.numbers[field] for field in fields))
    twins = defaultdict(list)
    for at in np.flatnonzero(is_control & (total(same, is_control) > 1)):
        twins[same[at], _cited(arms["study"][at])].append(at)
    study, arm, studies = arms["study"].copy(), arms["arm"].copy(), set(arms["study"])
    for (_, cited), controls in twins.items():
        if len(controls) < 2:
            continue
        names = distinct(arms["study"][controls])
        whole = cited if len(names) > 1 and cited not in studies - set(names) else names[0]
        studies.add(whole)
        for at in np.flatnonzero(np.isin(arms["study"], names)) if len(names) > 1 else []:
            suffix = arms["study"][at].removeprefix(cited).strip(" ()[],:;_-")
            study[at], arm[at] = whole, f"{arms['arm'][at]} ({suffix})" if suffix else arms["arm"][at]
        arm[controls] = arms["arm"][controls[0]]
        joining = f", so {listed(names)} are one trial" if len(names) > 1 else ""
        message = f"{arms.place(arms['row'][controls])} give the same control, which is counted once{joining}"
        arms.account.flags.append(Note(message, whole))
    return arms.replace(study=study, arm=arm) if any(len(same) > 1 for same in twins.values()) else arms


def without_subtotals(arms: Records) -> Records:
    """An arm as large as two or more others together, and with their results, is those arms again."""
    cited = groups(each(_cited, arms["study"]))
    if np.bincount(cited).max(initial=0) < 3:
        return arms
    trial = arms.by("study")
    by_arm, by_study = (
        each(lambda name: bool(_POOLED.search(name)), arms[n], bool) for n in ("arm", "study")
    )
    is_total = np.zeros(len(arms), dtype=bool)
    # Each set of arms, and how many of the results must agree: fewer where a label says "all" or "pooled".
    for within, needed in (
        (trial, np.where(by_arm, 1, np.inf)),
        (groups(trial, arms["role"]), np.where(by_arm, 1, 2)),
        (groups(cited, arms["role"]), np.where(by_study, 1, np.inf)),
    ):
        is_total |= _agreements(arms, groups(within, is_total)) >= needed
    arms = arms.without(is_total, "the sum of other arms", "arm")
    _flag_same_people(arms, cited[~is_total])
    return arms


def _agreements(arms: Records, within: Array) -> Array:
    """For an arm whose n is the sum of the others', how many results are theirs too; 0 if a mean is not."""
    n = np.nan_to_num(arms.sample_size)
    is_sum = (n > 1) & (total(within, n > 0) >= 3) & (total(within, n) == 2 * n)
    n = np.where(n > 0, n, np.nan)

    def others(values: Array) -> Array:
        return total(within, values) - values

    count = np.where(others(arms.number("events")) == arms.number("events"), 2, 0)
    for visit in VISITS if is_sum.any() else ():
        mean, sd = arms.number(f"mean_{visit}"), arms.number(f"sd_{visit}")
        joint_mean = others(n * mean) / n
        squares = others((n - 1) * sd**2 + n * mean**2) - n * joint_mean**2
        joint_sd = np.sqrt(np.abs(squares) / np.fmax(n - 1, 1))
        is_sum &= ~(np.abs(joint_mean - mean) > _rounding(mean))
        count += np.isfinite(joint_mean + mean).astype(int) + (np.abs(joint_sd - sd) <= _rounding(sd))
    return np.where(is_sum, count, 0)


def _rounding(values: Array) -> Array:
    """One unit in the last decimal, allowing for a dropped trailing zero."""
    return each(lambda value: 10.0 ** -max(len(f"{value:.6g}".partition(".")[2]), 1), values, float)
