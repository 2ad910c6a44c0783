"""Which arm of each trial is the control."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.reading.arm_names import control_strength, is_plainly_treated
from pseudoipd.reading.arrays import Array, anywhere, distinct, each, groups, is_first, key_of, variety
from pseudoipd.reading.records import Records
from pseudoipd.reading.request import ask, several
from pseudoipd.wording import listed

_TOTAL = re.compile(
    r"(sub-? ?|grand )?totals?|overall|(whole|total) sample|all( (participants|patients|groups|arms))?", re.I
)


def assign_roles(records: Records, control: Any) -> Records:
    """Give each record a role, or none where its trial has no recognisable control."""
    is_total = each(lambda arm: bool(_TOTAL.fullmatch(arm)), records["arm"], bool)
    records = records.without(is_total & (records["side"] == ""), "a total, not an arm", "arm")
    is_wide = bool((records["side"] != "").any())
    labels = distinct(records["arm"])
    records.account.choices |= {"control": labels, "arms": labels}
    is_control = _across(records) if is_wide else _down(records)
    is_healthy = is_control & each(lambda arm: "healthy" in arm.lower(), records["arm"], bool)
    if control is None:
        is_healthy &= anywhere(records.by("study"), is_control & ~is_healthy)
        records = records.without(is_healthy, "healthy people, beside the trial's own control", "arm")
        is_control = is_control[~is_healthy]
    else:
        records, is_control = _as_told(records, is_control, control)
    trial = records.by("study")
    is_known = anywhere(trial, is_control) & anywhere(trial, ~is_control)
    is_known |= anywhere(trial, records.has_contrast) & ~anywhere(trial, is_control) & (records["role"] != "")
    return records.replace(
        role=np.where(is_known, np.where(is_control, "control", "treatment"), "").astype(object)
    )


def _by_label(records: Records, within: Array) -> Array:
    """The arms whose labels make them controls: the plain ones, or failing those the likeliest."""
    strength = each(control_strength, records["arm"], int)
    is_faint = (strength == 1) & ~anywhere(within, strength > 1)
    # "C" among "A" and "B" is only a letter.
    is_letter = np.isin(each(key_of, records["arm"]), ["a", "b", "group a", "group b", "arm a", "arm b"])
    is_control = (strength > 1) | (is_faint & ~anywhere(within, is_letter))
    is_control = np.where(
        anywhere(within, ~is_control), is_control, (strength == 3) & anywhere(within, strength < 3)
    )
    is_treated = each(is_plainly_treated, records["arm"], bool)
    is_other = ~is_treated & anywhere(within, is_treated) & (variety(within, records["arm"]) == 2)
    return is_control | (is_other & ~anywhere(within, is_control))


def _down(records: Records) -> Array:
    trial, stated = records.by("study"), records["role"]
    is_stated = anywhere(trial, stated == "control") | ~anywhere(trial, stated == "")
    by_label = _by_label(records, trial)
    if not (stated != "").any():
        return by_label | _zero_among_codes(records)
    is_control = stated == "control"
    # A role that contradicts both the arm's label and its other rows is a slip.
    is_plain = each(control_strength, records["arm"], int) == 3
    is_odd = is_plain & (stated == "treatment")
    is_slip = is_odd & anywhere(records.by("study", "arm"), is_control)
    for row in np.flatnonzero(is_odd & is_first(groups(trial, records["arm"], is_odd))):
        verdict = (
            "as on its other rows, it is taken for a control" if is_slip[row] else "check which is right"
        )
        message = f"{records.place([records['row'][row]])} gives this arm the role of a treatment; {verdict}"
        records.account.flags.append(Note(message, records["study"][row], records["arm"][row]))
    return np.where(is_stated, is_control | is_slip, by_label)


def _zero_among_codes(records: Records) -> Array:
    """Arms numbered 0, 1, 2 or given as doses: 0 is the control."""
    return np.isin(each(key_of, records["arm"]), ["0", "0 mg"])


def _across(records: Records) -> Array:
    """Headers state the roles; where they only number the arms, labels come first and then 1 against 2."""
    row, side = records.by("row"), records["side"]
    is_control = records["role"] == "control"
    sides = set(distinct(side))
    if not is_control.any():
        is_control = _by_label(records, row)
        usual = "group 0" if "group 0" in sides else "group 2" if sides == {"group 1", "group 2"} else ""
        # If the labelled trials put the control first, the numbers say nothing about the others.
        is_guess = (side == usual) & ~anywhere(row, is_control)
        if is_guess.any() and (side[is_control] == usual).all() and not _is_network(records, is_guess):
            is_control = is_control | is_guess
            records.account.notes.append(f"Where labels do not say, {usual} is taken for the control.")
    else:
        strength = each(control_strength, records["arm"], int)
        is_confirmed = anywhere(row, is_control & (strength > 0) & (records["arm"] != side))
        is_odd = (strength == 3) & ~is_control & ~is_confirmed
        for at in np.flatnonzero(is_odd & is_first(records.by("study", "arm"))):
            message = "is in the treated arm's columns; check that the arms are the right way round"
            records.account.flags.append(Note(message, records["study"][at], records["arm"][at]))
    # Where every pair of three arms is listed, the middle arm is a treatment.
    is_shared = anywhere(records.by("study", "arm"), ~is_control) & (variety(row, records["arm"]) > 1)
    return is_control & ~(is_shared & anywhere(records.by("study"), is_control & ~is_shared))


def _is_network(records: Records, is_second: Array) -> bool:
    """Whether one trial's second arm is another's first, so that the order is no sign of a control."""
    arm, own = records.by("arm"), records.by("study", "arm")
    only_second, only_first = ~anywhere(own, ~is_second), ~anywhere(own, is_second)
    is_open = anywhere(records.by("row"), is_second)
    return bool((anywhere(arm, only_second) & anywhere(arm, only_first & is_open)).any())


def named_arms(records: Records, wanted: Any, keyword: str) -> tuple[Array, Array]:
    """The records that `control=` or `arms=` names, and those of the studies that it speaks about."""
    names = [each(key_of, records[label]) for label in ("arm", "side", "role", "detail")]
    names.append(each(lambda side: side.removeprefix("group "), records["side"]))
    studies = each(key_of, records["study"])
    by_study = wanted if isinstance(wanted, Mapping) else {None: wanted}
    is_named, is_covered = np.zeros((2, len(records)), dtype=bool)
    for study, labels in by_study.items():
        is_here = np.ones(len(records), dtype=bool) if study is None else studies == key_of(study)
        if not is_here.any():
            raise DataError(
                f"{keyword}= names the study {study!r}. The studies are: {listed(records['study'], 60)}."
            )
        for label in several(labels):
            matches = [is_here & (name == key_of(label)) for name in names]
            if not any(match.any() for match in matches):
                where = "" if study is None else f" in {study}"
                ask(f"No arm{where} is called {label!r}.", **{keyword: distinct(records["arm"][is_here])})
            is_named |= matches[0] if matches[0].any() else np.any(matches, axis=0)
        is_covered |= is_here
    return is_named, is_covered


def _as_told(records: Records, is_control: Array, control: Any) -> tuple[Records, Array]:
    is_named, _ = named_arms(records, control, "control")
    trial = records.by("study")
    is_told = anywhere(trial, is_named)
    # Another control does not become a treatment, unless the user is turning the trial round.
    is_spare = is_told & is_control & ~is_named & anywhere(trial, ~is_control & ~is_named)
    is_control = np.where(is_told, is_named, is_control)
    return records.without(is_spare, "a control other than the one chosen", "arm"), is_control[~is_spare]


def pick_arms(records: Records, arms: Any) -> Records:
    """Keep the arms named. A trial keeps its control unless another is named."""
    if arms is None:
        return records
    is_named, is_covered = named_arms(records, arms, "arms")
    trial, is_control = records.by("study"), records["role"] == "control"
    keep = is_named | ~is_covered | (is_control & ~anywhere(trial, is_named & is_control))
    if not (is_named & ~is_control).any():
        keep |= ~is_control
    elif isinstance(arms, Mapping):
        keep |= ~is_control & ~anywhere(trial, is_named & ~is_control)
    return records.without(~(keep & anywhere(trial, keep & ~is_control)), "not among the arms chosen", "arm")


def with_controls(records: Records) -> Records:
    """Set aside the trials that have no recognisable control; ask, if that is all of them."""
    trial, is_unknown = records.by("study"), records["role"] == ""
    if not is_unknown.any():
        return records
    has_two = variety(trial, records["arm"]) > 1
    if is_unknown.all() and has_two.any():
        arms = records["arm"][has_two]
        counts = variety(groups(arms), trial[has_two])
        labels = distinct(arms[np.argsort(-counts, kind="stable")])
        hint = 'Give a list of labels if they differ between trials, or {"study": "label"} for each trial.'
        ask("No arm is recognisable as the control.", hint, control=labels)
    reasons, arms_of = {}, defaultdict[int, dict[str, None]](dict)
    for code, arm in zip(trial[is_unknown], records["arm"][is_unknown], strict=True):
        arms_of[code][arm] = None

    for first in np.flatnonzero(is_unknown & is_first(trial)):
        study, own = records["study"][first], list(arms_of[trial[first]])
        if len(own) > 1:
            reasons[study] = f"no control arm among {listed(own)}; name one with control={{{study!r}: ...}}"
        else:
            reasons[study] = "no treatment arm" if control_strength(own[0]) else "no control arm"
    return records.set_aside(reasons)
