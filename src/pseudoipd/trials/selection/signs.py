"""Ready-made differences may be control minus treated, or positive for a benefit. The arms' own numbers show it."""

import numpy as np

from pseudoipd.completion.fields import CONTRAST_KINDS
from pseudoipd.notes import Remedy
from pseudoipd.trials.columnar import Records, Values, anywhere, first_in
from pseudoipd.trials.selection.work import Work
from pseudoipd.wording import listed

_WAYS = {"reverse": "to reverse them all", "drop": "to do without them", "keep": "to use them as they are"}
_OPPOSITES = {"": "", "t_": "t_", "ci_low_": "ci_high_", "ci_high_": "ci_low_"}
_SPREADS = [
    f"{name}_{visit}"
    for name in ("sd", "se", "var", "ci_low", "q1", "iqr", "min")
    for visit in ("followup", "change")
]


def with_one_sign(work: Work, arms: Records) -> Records:
    """Each table is judged alone if it can be: one column may run with the arms for one outcome, and not another."""
    for kind in (kind for kind in CONTRAST_KINDS if arms.has([f"diff_{kind}"]).any()):
        own = _own_differences(arms, arms["role"] == "control", arms.by("study"))
        agreeing, opposing = _tally(arms, kind, own)
        if not agreeing + opposing:
            sheet = work.measurements.records
            is_control = np.where(sheet["role"] != "", sheet["role"], sheet["side"]) == "control"
            within = sheet.by("study", "outcome", "scale", "time")
            agreeing, opposing = _tally(sheet, kind, _own_differences(sheet, is_control, within))
        if 2 * opposing <= agreeing:
            continue
        is_needed = np.isnan(own).all(axis=0) | (
            kind == "smd" and anywhere(arms.by("study"), ~arms.has(_SPREADS))
        )
        is_needed &= (has := arms.has([f"diff_{kind}"]))
        # An adjusted difference is preferred to the arms' numbers. With no baseline, one may oppose them by chance.
        by_chance = 0 if arms.has(["mean_baseline"]).any() else 1
        is_used = has if kind == "ancova" and opposing > max(agreeing, by_chance) else is_needed
        ways = {way: why for way, why in _WAYS.items() if way != "reverse" or opposing > agreeing}
        way = said if (said := work.choices.get("opposed")) in ways else None
        if is_used.any() and not way:
            question = (
                f"In {opposing} of {agreeing + opposing} comparisons, the ready-made difference has the opposite "
                f"sign to the arms' own numbers. It would be used for {listed(arms['study'][is_used], 4)}."
            )
            work.ask("sign", question, [Remedy("rows", {"opposed": way}, why) for way, why in ways.items()])
        if way == "reverse":
            arms = _reversed(arms, kind)
            work.notes.append(
                "The ready-made differences are reversed, since they ran against the arms' numbers."
            )
        elif way == "drop" or (not way and kind == "smd" and opposing > agreeing):
            lost = dict.fromkeys(arms["study"][is_needed], "its ready-made difference has no sure sign")
            arms = work.set_aside(arms.without([f for f in arms.numbers if f.endswith(f"diff_{kind}")]), lost)
            work.notes.append(
                "The ready-made differences are not used, since they run against the arms' numbers."
            )
    return arms


def _own_differences(records: Records, is_control: Values, within: Values) -> Values:
    """Each arm less its control, with one row for each way in which its numbers may give that."""
    line = records.by("line")
    control = np.where(anywhere(line, is_control), first_in(line, is_control), first_in(within, is_control))
    centres = [
        records.number(f"{name}_{visit}") for name in ("mean", "median") for visit in ("followup", "change")
    ]
    centres.append(records.number("mean_followup") - records.number("mean_baseline"))
    return np.where(is_control | ~is_control[control], np.nan, [own - own[control] for own in centres])


def _tally(records: Records, kind: str, own: Values) -> tuple[int, int]:
    """How many ready-made differences agree in sign with one of their arm's own, and how many with none."""
    estimate = records.number(f"diff_{kind}")
    signs = own * np.where(np.isnan(estimate), records["spare_difference"], estimate)
    agrees = (signs > 0).any(axis=0)
    return int(agrees.sum()), int(((signs < 0).any(axis=0) & ~agrees).sum())


def _reversed(arms: Records, kind: str) -> Records:
    fields = {f"{new}diff_{kind}": f"{old}diff_{kind}" for new, old in _OPPOSITES.items()}
    cells = {new: arms.cells[old] for new, old in fields.items() if old in arms.numbers}
    return arms.without(fields).with_numbers({new: -arms.numbers[fields[new]] for new in cells}, cells)
