"""Two columns that offer one field."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from pseudoipd.reading.account import Account
from pseudoipd.reading.request import ask
from pseudoipd.reading.slots import Slot

# The later a mark, the less its column is trusted. A loose header has words that are not understood.
_DOUBTS = ("total", "adjusted", "loose")
_PUBLIC_NAMES = {
    "n_": "n",
    "n_followup": "n",
    "n_change": "n",
    "n_enrolled": "n",
    "all_clusters": "clusters",
    "events_share": "events",
}


def one_for_each_field(slots: list[Slot], account: Account) -> list[Slot]:
    """Columns that agree are joined. Otherwise the plainer header wins, and between equals the user is asked."""
    rivals = defaultdict(list)
    for slot in slots:
        rivals[slot.field, slot.place, slot.is_percent].append(slot)
    kept, agreeing, beaten = [], [], {}
    for same in rivals.values():
        best, *others = sorted(same, key=_rank)
        for other in others:
            if _can_join(best, other):
                best = replace(best, numbers=np.where(np.isnan(best.numbers), other.numbers, best.numbers))
                agreeing.append(other)
            elif _rank(other) == _rank(best) and _is_essential(best):
                _ask_which([slot.column.header for slot in same if _rank(slot) == _rank(best)], best)
            else:
                beaten[other.column.header] = f"{best.column.header!r} gives {_public_name(best)}"
        kept.append(best)
    for header, reason in beaten.items():
        if all(slot.column.header != header for slot in kept):
            account.skip_column(header, reason)
    _describe([*kept, *agreeing], account)
    return kept


def _rank(slot: Slot) -> tuple[bool, bool, int, bool]:
    marks = slot.column.meaning.marks
    doubt = max((place + 1 for place, mark in enumerate(_DOUBTS) if mark in marks), default=0)
    return not slot.column.fixed, slot.column.text != slot.field, doubt, "analysed" not in marks


def _can_join(best: Slot, other: Slot) -> bool:
    if best.column.fixed or "loose" in other.column.meaning.marks:
        return False
    both = ~np.isnan(best.numbers) & ~np.isnan(other.numbers)
    return bool((best.numbers[both] == other.numbers[both]).all())


def _is_essential(slot: Slot) -> bool:
    """Rival ready-made effects, test statistics and numbers enrolled are not worth a question."""
    is_minor = slot.field.startswith(("p_", "t_", "n_enrolled")) or "diff_" in slot.field
    return not is_minor and "loose" not in slot.column.meaning.marks


def _ask_which(headers: list[str], slot: Slot) -> None:
    options = [{other: "ignore" for other in headers if other != header} for header in headers]
    names = " and ".join(map(repr, headers))
    ask(f"{names} could each be {_public_name(slot)}, and they differ. Keep one.", columns=options)


def _public_name(slot: Slot) -> str:
    name = slot.field.replace("person_", "each person's ").rstrip("_ ")
    return _PUBLIC_NAMES.get(slot.field, name)


def _describe(slots: list[Slot], account: Account) -> None:
    by_header = defaultdict(list)
    for slot in slots:
        by_header[slot.column.header].append(slot)
    for header, same in by_header.items():
        side, time, outcome = same[0].place
        fields = " and ".join(dict.fromkeys(map(_public_name, same)))
        is_role = side in ("treatment", "control")
        account.headers[header] = f"{fields}_{side}" if is_role else fields
        details = ["" if is_role else side, time, outcome, "percent change" if same[0].is_percent else ""]
        account.details[header] = ", ".join(filter(None, details))
