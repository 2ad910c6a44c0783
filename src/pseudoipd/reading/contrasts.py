"""Ready-made differences between arms."""

import re
from dataclasses import replace

import numpy as np

from pseudoipd.completion.fields import CONTRAST_KINDS
from pseudoipd.reading.account import Account
from pseudoipd.reading.arrays import Array, anywhere, blank, each, key_of
from pseudoipd.reading.columns import Column
from pseudoipd.reading.pool import Pool
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import ask
from pseudoipd.reading.side_names import side_labels
from pseudoipd.reading.sides import NUMBERED_ROLES
from pseudoipd.reading.slots import Slot
from pseudoipd.wording import listed

_KINDS = {
    "ratio": r"^(log ?)?(or|rr|hr|rd|irr)$|\bratio\b|relative risk",
    "smd": r"^(smd|g|d)$|hedges|cohen|standardi[sz]ed",
    "ancova": r"\bancova\b|baseline[ -]adjusted|adjusted for baseline|^adjusted\b",
    "change": r"^change\b",
    "followup": r"^(final|post|endpoint|follow-? ?up)\b",
}
_SAYS_KIND = re.compile(r"estimand|analysis|method|model|contrast|measure|metric|type|^sm$", re.IGNORECASE)
_TURNED = {"": "", "t_": "t_", "ci_low_": "ci_high_", "ci_high_": "ci_low_"}
_KIND_HINT = (
    "ancova is adjusted for baseline; change compares the changes; followup compares the final values; "
    "smd is standardised. Ratios of risks or odds cannot be used: give the counts."
)


def _kind_named(value: str) -> str:
    key = key_of(value)
    if re.search(r"\b(no|not|non|without)\b", key):
        return ""
    return next((kind for kind, words in _KINDS.items() if re.search(words, key)), "")


def stated_kinds(pool: Pool, size: int) -> Array:
    """The kind of each row's contrast, where a column such as "analysis" says it."""
    sayers: list[Column] = [
        c for c in pool.columns if _SAYS_KIND.search(c.text) and not c.fixed and not c.has_numbers
    ]
    best = max(
        sayers, key=lambda column: sum(bool(_kind_named(value)) for value in column.values), default=None
    )
    return each(_kind_named, best.cells) if best else blank(size)


def treatment_minus_control(slots: list[Slot], account: Account) -> list[Slot]:
    """Reverse the contrasts of a sheet that heads them "control minus treatment"."""
    differences = [slot for slot in slots if "diff_" in slot.field]
    backward = [
        s for s in differences if s.field.startswith("diff_") and "control first" in s.column.meaning.marks
    ]
    if not backward:
        return slots
    account.notes.append(
        f"{backward[0].column.header!r} is control minus treatment, so its sign is reversed."
    )
    kinds = {slot.field.partition("diff_")[2] for slot in backward}
    # A bare CI goes with the sheet's only effect.
    kinds |= set() if any(s.field == "diff_" and s not in backward for s in differences) else {""}
    turned = {f"{old}diff_{kind}": f"{new}diff_{kind}" for old, new in _TURNED.items() for kind in kinds}
    return [replace(s, field=turned[s.field], numbers=-s.numbers) if s.field in turned else s for s in slots]


def without_effect_correlations(slots: list[Slot], account: Account) -> list[Slot]:
    """An "r" that follows from the d beside it is an effect size, not the correlation of two visits."""
    for d in (slot.numbers for slot in slots if slot.field == "diff_smd"):
        for slot in (slot for slot in slots if slot.field == "r" and not slot.column.fixed):
            gap = np.abs(np.abs(slot.numbers) - np.abs(d) / np.hypot(d, 2))
            if (gap < 0.02).sum() > 0.75 * np.isfinite(gap).sum():
                account.skip_column(slot.column.header, "an effect size, not the correlation between visits")
                return [other for other in slots if other is not slot]
    return slots


def with_both_arms(records: Records, pool: Pool) -> Records:
    """A row that holds only a contrast stands for two arms, which columns such as "treat1" may name."""
    size, is_first = len(records.lines), np.tile([True, False], len(records))
    records = records.take(np.repeat(np.arange(len(records)), 2))
    role = np.where(is_first, "treatment", "control").astype(object)
    labels = {"arm": role, "role": role, "side": role}
    if {"1", "2"} <= {c.meaning.number for c in pool.columns if c.is_free_text and not c.meaning.rest}:
        first, second = side_labels(list(NUMBERED_ROLES), pool, size).values()
        labels = {
            name: np.where(is_first, first[name][records["row"]], second[name][records["row"]])
            for name in first
        }
    numbers = {
        field: values for field, values in records.numbers.items() if "diff_" in field or field == "ci_level"
    }
    return records.replace(numbers, **labels)


def settle_contrasts(records: Records, contrast: str | None) -> Records:
    """Keep each contrast on its treated arm, under a known kind."""
    fields = [field for field in records.numbers if "diff_" in field]
    if not fields:
        return records
    trial, is_control = records.by("study"), records["role"] == "control"
    is_wide = records["side"] != ""
    # Across, a contrast is first arm minus second, and tells nothing if the second is not the control.
    row = records.by("row", "time")
    is_forward = anywhere(row, is_control & ~_is_first_side(records)) & (np.bincount(row)[row] == 2)
    is_own = ~is_control & (~is_wide | is_forward | (np.bincount(row)[row] == 1))
    has_arms = anywhere(trial, records.has_outcome & is_control) & anywhere(
        trial, records.has_outcome & ~is_control
    )
    is_needed = ~has_arms & is_own
    stated = np.where(
        records["contrast"] != "",
        records["contrast"],
        np.where(np.isin(records["visit"], ["change", "followup"]), records["visit"], ""),
    )
    # contrast= answers for the rows that do not say. If all do, it corrects them; but a ratio stays one.
    is_silent = records.has(["diff_"]) & (stated == "")
    is_open = (stated == "") | (~np.isin(stated, ["ratio", "smd"]) & ~is_silent.any())
    kind = np.where(is_open, contrast, stated) if contrast else stated
    is_unknown = records.has(["diff_"]) & (kind == "")
    if records.has(["diff_"]).any():
        records.account.choices["contrast"] = list(CONTRAST_KINDS)
    if (is_unknown & is_needed).any():
        studies = listed(records["study"][is_unknown & is_needed])
        ask(
            f"The sheet does not say what kind of difference it gives for {studies}.",
            _KIND_HINT,
            contrast=CONTRAST_KINDS,
        )
    numbers = {field: values for field, values in records.numbers.items() if field not in fields}
    named = [name for name in CONTRAST_KINDS if records.has([f"diff_{name}"]).any()]
    if len(named) == 1 and not records.has(["diff_"]).any():
        # A bare SE or CI goes with the sheet's only effect.
        kind = blank(len(records), named[0])
    elif not contrast:
        kind = np.where(records.has(["diff_"]), kind, "")
    for field in fields:
        for name in CONTRAST_KINDS if field.endswith("_") else [field.rpartition("_")[2]]:
            is_used = is_own & ((kind == name) | (not field.endswith("_"))) & (is_needed | (name != "smd"))
            target = field + name if field.endswith("_") else field
            values = np.where(is_used, records.numbers[field], np.nan)
            if not np.isnan(values).all() and not target.startswith(("t_diff_smd", "p_diff_smd")):
                numbers[target] = np.where(np.isnan(values), numbers.get(target, np.nan), values)
    _account_for(records, numbers)
    is_ratio = ~has_arms & (kind == "ratio") & records.has(["diff_"])
    reasons = dict.fromkeys(
        records["study"][is_ratio], "gives only a ratio; binary outcomes need their counts"
    )
    is_turned = ~has_arms & records.has_contrast & ~anywhere(trial, is_own & records.has_contrast)
    reasons |= dict.fromkeys(
        records["study"][is_turned],
        "its contrast is not of a treatment against the control; put the control second, and reverse the sign",
    )
    return records.replace(numbers).set_aside(reasons)


def _is_first_side(records: Records) -> Array:
    side = records["side"]
    return (records["stated"] == "treatment") | (side == "group 1")


def _account_for(records: Records, numbers: dict[str, Array]) -> None:
    """Say which columns of contrasts came to nothing, and what the others became."""
    account = records.account
    for header, field in list(account.headers.items()):
        if "diff" not in field:
            continue
        first = field.split(" and ")[0]
        became = [
            name
            for name in numbers
            if name == first or (first.endswith("diff") and name.startswith(f"{first}_"))
        ]
        if not became:
            reason = "the arms' own numbers are used instead" + "; contrast= would use it" * (first == "diff")
            account.skip_column(header, reason)
        elif first.endswith("diff") and len(became) == 1:
            account.headers[header] = field.replace("diff", f"diff{became[0].removeprefix(first)}")
