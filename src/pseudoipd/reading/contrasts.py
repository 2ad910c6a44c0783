"""Ready-made differences between arms."""

import re

import numpy as np

from pseudoipd.reading.arrays import Array, anywhere, blank, each, key_of
from pseudoipd.reading.columns import Column
from pseudoipd.reading.labels import Pool
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import CONTRAST_KINDS, ask, listed

_KINDS = {
    "ratio": r"^(log ?)?(or|rr|hr|rd|irr)$|\bratio\b|relative risk",
    "smd": r"^(smd|g|d)$|hedges|cohen|standardi[sz]ed",
    "ancova": r"\bancova\b|baseline[ -]adjusted|adjusted for baseline|^adjusted\b",
    "change": r"^change\b",
    "followup": r"^(final|post|endpoint|follow-? ?up)\b",
}
_SAYS_KIND = re.compile(r"estimand|analysis|method|model|contrast|measure|metric|type|^sm$", re.IGNORECASE)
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


def with_both_arms(records: Records) -> Records:
    """A row that holds only a contrast stands for two arms."""
    rows = np.repeat(np.arange(len(records)), 2)
    role = np.tile(np.array(["treatment", "control"], dtype=object), len(records))
    records = records.take(rows)
    numbers = {
        field: values for field, values in records.numbers.items() if "diff_" in field or field == "ci_level"
    }
    return records.replace(numbers, arm=role, role=role, side=role)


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
    kind = blank(len(records), contrast) if contrast else stated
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
        records["study"][is_turned], "its contrast is not of a treatment against the control"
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
