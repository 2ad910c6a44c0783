"""From records to arms. Rows about one arm are joined, and no arm is counted twice."""

import re
from collections import defaultdict

import numpy as np

from pseudoipd.errors import Problem
from pseudoipd.reading.arrays import (
    Array,
    anywhere,
    distinct,
    each,
    first_where,
    groups,
    is_first,
    joined,
    smallest,
    total,
    variety,
)  # fmt: skip
from pseudoipd.reading.columns import Column
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import ask, listed

_POOLED = re.compile(r"\b(combined|pooled|all|both|total|overall|any)\b", re.IGNORECASE)
_CITED = re.compile(r".*?\D(?:19|20)\d\d\)?")
_ANALYSIS = re.compile(
    r"\b(m?itt|pp|per[ -]protocol|completers?|locf|intention|(un)?adjusted)\b", re.IGNORECASE
)
_RESULTS = (
    "mean_baseline",
    "mean_followup",
    "mean_change",
    "median_baseline",
    "median_followup",
    "median_change",
    "events",
)


def merge(records: Records, arm: Array) -> Records:
    """One record for each group, with each field's first value."""
    firsts = is_first(arm)
    if firsts.all():
        return records
    numbers = {
        field: first_where(arm, values, ~np.isnan(values)) for field, values in records.numbers.items()
    }
    is_later = records["visit"] != "baseline"
    labels = {
        name: first_where(arm, values, (values != "") if values.dtype == object else is_later)
        for name, values in records.labels.items()
    }
    return records.replace(numbers, **labels).take(firsts)


def into_arms(records: Records, spare: list[Column], study_headers: list[str]) -> Records:
    """One record an arm. `spare` holds the unused columns, which may explain why an arm appears twice."""
    records = _without_reviewers_imputations(records)
    records = _split_extra_arms(records, spare)
    arm = records.by("study", "arm")
    if (clashes := _clashes(records, arm)).any():
        records = _refuse_clashes(records, clashes, spare, study_headers)
    records = merge(_rejoin_split_controls(records), records.by("study", "arm"))
    renamed = _name_shared_controls(records)
    if renamed is not records:
        records = merge(_rejoin_split_controls(renamed), renamed.by("study", "arm"))
    return _without_subtotals(records)


def _clashes(records: Records, arm: Array) -> Array:
    """The records of arms whose rows give different values for one field."""
    clashes = np.zeros(len(records), dtype=bool)
    if is_first(arm).all():
        return clashes
    for field, values in records.numbers.items():
        low, high = smallest(arm, values), -smallest(arm, -values)
        differs = high - low > 1e-9 * np.abs(high)
        # The n of a shared control may have been divided between its rows.
        is_size = field.startswith("n_") or field in ("clusters", "all_clusters", "cluster_size")
        clashes |= differs & ~(
            is_size & (records["role"] == "control") & ~anywhere(arm, records.has(["events"]))
        )
    return clashes


def _without_reviewers_imputations(records: Records) -> Records:
    is_imputed = records["visit"] == "imputed"
    is_spare = is_imputed & anywhere(records.by("study"), ~is_imputed & records.has_outcome)
    for study in distinct(records["study"][is_imputed & ~is_spare]):
        records.account.flags.append(Problem("the sheet marks its follow-up values as imputed", study))
    return records.without(is_spare, "imputed by the reviewer from values that are used instead")


def _split_extra_arms(records: Records, spare: list[Column]) -> Records:
    """Rows with one label and different numbers are different arms, if the other role stays the same."""
    trial, is_control = records.by("study"), records["role"] == "control"
    arm = groups(trial, records["arm"], is_control)
    names = records["arm"]
    if (is_both := variety(groups(trial, names), is_control) > 1).any():
        named = joined(names, records["detail"])
        is_apart = variety(groups(trial, named), is_control) == 1
        names = np.where(is_both, np.where(is_apart, named, names + " (" + records["role"] + ")"), names)
    clashes = _clashes(records, arm)
    if not clashes.any():
        return records.replace(arm=names)
    has_result = records.has_outcome
    is_anchored = np.where(
        is_control,
        anywhere(trial, ~is_control & has_result) & ~anywhere(trial, ~is_control & clashes),
        anywhere(trial, is_control & has_result) & ~anywhere(trial, is_control & clashes),
    )
    # Two rows with one baseline are one arm, seen at two visits or by two analyses.
    baseline = groups(
        arm, records.number("mean_baseline"), records.number("sd_baseline"), records.number("n_")
    )
    results = groups(*(records.number(field) for field in _RESULTS))
    is_one_arm = anywhere(arm, records.has(["sd_baseline"]) & (variety(baseline, results) > 1))
    for column in spare:
        if any(map(_ANALYSIS.search, column.values)) and max(map(len, column.values)) < 40:
            is_one_arm |= variety(arm, column.cells[records["row"]]) > 1
    is_named = ~anywhere(arm, _clashes(records, groups(arm, records["detail"])))
    version = groups(arm, *records.numbers.values())
    by_name = (
        clashes & is_named & (is_anchored | ~anywhere(trial, clashes & ~is_named) & (records["side"] == ""))
    )
    by_number = clashes & ~is_named & is_anchored & ~is_one_arm & (variety(arm, records["visit"]) == 1)
    names = np.where(by_name, joined(names, records["detail"], ": "), names)
    counts: dict[int, dict[int, int]] = defaultdict(dict)
    for at in np.flatnonzero(by_number):
        seen = counts[arm[at]]
        names[at] = f"{names[at]} {seen.setdefault(version[at], len(seen) + 1)}"
    if by_number.any():
        studies = listed(records["study"][by_number])
        records.account.notes.append(
            f"Further rows against one comparator are read as further arms in: {studies}."
        )
    return records.replace(arm=names.astype(object))


def _refuse_clashes(
    records: Records, clashes: Array, spare: list[Column], study_headers: list[str]
) -> Records:
    """Ask what the repeated rows are. If they are few, or nothing tells them apart, set their trials aside."""
    trial, arm = records.by("study"), records.by("study", "arm")
    clashing = records.take(clashes)
    tellers = [
        column
        for column in spare
        if not _clashes(clashing, groups(arm[clashes], column.cells[clashing["row"]])).any()
    ]
    tellers.sort(key=lambda column: (column.has_numbers, len(distinct(column.cells))))
    studies = distinct(clashing["study"])
    if tellers and 4 * len(studies) > len(np.unique(trial)):
        headers = [column.header for column in tellers[:3]]
        ask(
            f"Some arms have several rows with different numbers ({listed(studies)}), which differ in {listed(headers)}.",
            "where= keeps one set of rows; columns= says that they are outcomes or visits; study= makes them "
            "separate trials, which is right only if they are different people.",
            where=[
                {c.header: value} for c in tellers[:3] for value in distinct(c.cells[clashing["row"]])[:8]
            ],
            columns=[{header: field} for header in headers for field in ("outcome", "time")],
            study=[[*study_headers, header] for header in headers],
        )
    advice = (
        f"they differ in {tellers[0].header!r}: see where= and study="
        if tellers
        else "keep one, or add a column for the outcome, visit or arm"
    )
    rows = defaultdict(list)
    for study, row in zip(clashing["study"], clashing["row"], strict=True):
        rows[study].append(row)
    return records.set_aside(
        {
            study: f"{records.place(own)} give different numbers for the same arm; {advice}"
            for study, own in rows.items()
        }
    )


def _rejoin_split_controls(records: Records) -> Records:
    arm = records.by("study", "arm")
    numbers = dict(records.numbers)
    for field, values in records.numbers.items():
        if not field.startswith("n_") or is_first(arm).all():
            continue
        low, high = smallest(arm, values), -smallest(arm, -values)
        # Halves of an odd n differ by one. Otherwise the rows are not parts, and the largest is the whole.
        whole = np.where(high - low <= 1, total(arm, np.nan_to_num(values)), high)
        numbers[field] = np.where(high > low, whole, values)
        for at in np.flatnonzero((high > low) & is_first(arm)):
            message = (
                f"has the same results with n = {low[at]:g} and n = {high[at]:g}; n = {whole[at]:g} is used"
            )
            records.account.flags.append(Problem(message, records["study"][at], records["arm"][at]))
    return records.replace(numbers)


def _name_shared_controls(records: Records) -> Records:
    """Controls with the same results are one, under two labels or under "Lee 2020a" and "Lee 2020b"."""
    fields = [field for field in records.numbers if field.startswith(("mean_", "sd_", "se_", "median_"))]
    is_control = (records["role"] == "control") & (
        sum(records.has([field]).astype(int) for field in fields) >= 2
    )
    same = groups(is_control, *(records.numbers[field] for field in fields))
    twins = defaultdict(list)
    for at in np.flatnonzero(is_control & (total(same, is_control) > 1)):
        name = records["study"][at]
        twins[same[at], (_CITED.match(name) or [name])[0]].append(at)
    study, arm = records["study"].copy(), records["arm"].copy()
    for (_, whole), controls in twins.items():
        names = distinct(records["study"][controls])
        if len(controls) < 2 or (len(names) > 1 and whole not in names and whole in records["study"]):
            continue
        whole = whole if len(names) > 1 else names[0]
        for at in np.flatnonzero(np.isin(records["study"], names)):
            suffix = records["study"][at].removeprefix(whole).strip(" ()[],:;_-")
            study[at], arm[at] = whole, f"{records['arm'][at]} ({suffix})" if suffix else records["arm"][at]
        arm[controls] = records["arm"][controls[0]]
        message = (
            f"{records.place(records['row'][controls])} give the same control, which is counted once"
            + f", so {listed(names)} are one trial" * (len(names) > 1)
            + ". If its n was divided between them, correct it."
        )
        records.account.flags.append(Problem(message, whole))
    is_changed = (study != records["study"]).any() or (arm != records["arm"]).any()
    return records.replace(study=study, arm=arm) if is_changed else records


def _without_subtotals(records: Records) -> Records:
    """An arm as large as two or more others together, and with their mean, is those arms again."""
    trial = records.by("study")
    if np.bincount(trial).max(initial=0) < 3:
        return records
    n = sample_size(records)
    is_pooled = each(lambda arm: bool(_POOLED.search(arm)), records["arm"], bool)
    is_total = np.zeros(len(records), dtype=bool)
    for within in (trial, groups(trial, records["role"])):
        is_counted = ~is_total & ~np.isnan(n)
        is_sum = (
            is_counted
            & (total(within, is_counted) >= 3)
            & (total(within, np.where(is_counted, n, 0)) == 2 * n)
        )
        agreements = []
        for field in (field for field in _RESULTS if field in records.numbers and "median" not in field):
            values = records.numbers[field]
            weighted = np.where(is_counted, values * (1 if field == "events" else n), 0)
            others = (total(within, weighted) - weighted) / (1 if field == "events" else np.fmax(n, 1))
            rounding = each(lambda value: 10.0 ** -len(f"{value:.6g}".partition(".")[2]), values, float)
            agreements.append(
                np.where(
                    np.isnan(others + values),
                    np.nan,
                    np.abs(others - values) <= rounding * (field != "events") * (1 + is_pooled),
                )
            )
        if agreements:
            agreed, differs = np.sum(np.equal(agreements, 1), axis=0), np.any(np.equal(agreements, 0), axis=0)
            is_same_role = within is not trial
            is_sum &= ~differs & ((agreed >= 2 - is_pooled) if is_same_role else is_pooled) | (
                is_pooled & is_same_role & (agreed == 0) & ~differs
            )
            is_total |= is_sum
    return records.without(is_total, "the sum of other arms", "arm")


def sample_size(records: Records) -> Array:
    """The number analysed: at follow-up if that is given, and otherwise the best there is."""
    n = records.number("n_followup")
    has_followup = records.has(["mean_followup", "median_followup", "events"])
    for values in (
        np.where(has_followup, np.nan, records.number("n_change")),
        *map(records.number, ("n_", "n_change", "n_baseline", "n_enrolled")),
    ):
        n = np.where(np.isnan(n), values, n)
    counted = records.number("events") + records.number("nonevents")
    return np.where(np.isnan(n), counted, n)
