"""Whether ready-made differences have the sign that their arms' own numbers give."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pseudoipd.notes import Note, Remedy
from pseudoipd.trials.columnar import Records, Values, anywhere, first_in, groups, total
from pseudoipd.trials.selection.work import Work
from pseudoipd.wording import listed

LATER = ("followup", "change")
CENTRES = [f"{name}_{visit}" for name in ("mean", "median") for visit in LATER]

_SLIGHT_SMD = 0.1  # with no SE: another way of working it out may turn so small a sign
_MIRROR = 0.25  # sizes within 3 to 5 of each other


class Evidence(NamedTuple):
    """For each arm, how many differences like its own have the sign of their arms' numbers, and how many have not."""

    agreeing: Values
    opposing: Values
    is_borrowed: Values  # from the rest of the sheet
    is_of_scales: Values  # and not of the whole outcome


def evidence(work: Work, arms: Records, kind: str, outcome: Values) -> Evidence:
    """That of an arm's scale if it is of one mind; or else of its direction, its outcome, or the whole sheet."""
    arms = as_typed(work, arms, arms["record"], kind)
    agrees, opposes, is_slight = _compared(arms, kind, arms["role"] == "control", arms.by("study"))
    vouches, accuses = agrees & ~is_slight, opposes & ~is_slight
    if kind == "smd" and not any(arms["direction"]):
        _doubt_directions(work, arms["scale"], vouches, accuses)
    is_clear, (agreeing, opposing) = (
        np.zeros(len(arms), bool),
        (total(groups(outcome), own) for own in (agrees, opposes)),
    )
    # A reviewer may have turned round the SMDs of all the scales that run one way.
    for label in ("direction", "scale"):
        alike = groups(outcome, arms[label][first_in(arms.by("study"), arms[label] != "")])
        is_of_one_mind = np.where(
            anywhere(alike, vouches), ~anywhere(alike, opposes), anywhere(alike, accuses)
        )
        is_of_one_mind &= anywhere(alike, arms[label] != "")
        agreeing = np.where(is_of_one_mind, total(alike, agrees), agreeing)
        opposing = np.where(is_of_one_mind, total(alike, opposes), opposing)
        is_clear |= is_of_one_mind
    if not (is_thin := ~is_clear & (agreeing == 0) & (opposing < 2)).any():
        return Evidence(agreeing, opposing, is_thin, is_clear)
    sheet = work.measurements.records
    sheet = as_typed(work, sheet, np.arange(len(sheet)), kind)
    is_control = np.where(sheet["role"] != "", sheet["role"], sheet["side"]) == "control"
    agrees, opposes, _ = _compared(sheet, kind, is_control, sheet.by("study", "outcome", "scale", "time"))
    is_thin &= (agrees | opposes).sum() > opposing
    return Evidence(
        np.where(is_thin, agrees.sum(), agreeing),
        np.where(is_thin, opposes.sum(), opposing),
        is_thin,
        is_clear,
    )


def as_typed(work: Work, records: Records, positions: Values, kind: str) -> Records:
    """Without the corrections of reversed differences, which are of the value that the user saw."""
    said, outcomes = work.choices.get("opposed"), work.measurements.records["outcome"]
    for at, field, old, _ in reversed(work.measurements.corrected):
        way = said.get(outcomes[at]) if isinstance(said, Mapping) else said
        if way == "reverse" and field.endswith(f"diff_{kind}"):
            typed = np.where(positions == at, np.nan if old is None else old, records.number(field))
            records = records.with_numbers({field: typed})
    return records


def _compared(
    records: Records, kind: str, is_control: Values, within: Values
) -> tuple[Values, Values, Values]:
    """Which differences have the sign of one of their arm's own, which of none, and which are near 0."""
    se, variance, low, high, t, p = (
        records.number(f"{name}_diff_{kind}") for name in ("se", "var", "ci_low", "ci_high", "t", "p")
    )
    line, given = records.by("line"), records.number(f"diff_{kind}")
    given = np.where(np.isnan(given), (low + high) / 2, given)
    control = np.where(anywhere(line, is_control), first_in(line, is_control), first_in(within, is_control))
    change = records.number("mean_followup") - records.number("mean_baseline")
    own = np.array([centre - centre[control] for centre in (*map(records.number, CENTRES), change)])
    estimate = np.where(np.isnan(given), records["spare_difference"], given)
    signs = np.where(is_control | ~is_control[control], np.nan, own * estimate)
    agrees = (signs > 0).sum(axis=0) > 0
    se = np.fmin.reduce([se, np.abs(variance) ** 0.5, np.abs(high - low) / 4])
    is_slight = np.abs(estimate) < np.where(np.isnan(se), _SLIGHT_SMD * (kind == "smd"), se / 2)
    is_large = np.abs(estimate) > se
    is_large |= (np.abs(t) > 1) | (p < 0.3) | np.isnan(given)
    # With no baseline to show it, an imbalance may set a small adjusted difference against the follow-up's.
    is_mirrored = (np.abs(estimate + own) < _MIRROR * np.abs(estimate - own)).any(axis=0)
    is_chance = (kind in ("ancova", "change")) & ~records.has(["mean_baseline", "mean_change"])
    is_chance &= ~is_mirrored & ~is_large
    return agrees, ((signs < 0).sum(axis=0) > 0) & ~agrees & ~is_chance, is_slight


def _doubt_directions(work: Work, scales: Values, agrees: Values, opposes: Values) -> None:
    """A reviewer who turns the SMDs of some scales round, and not the others', knows that they run both ways."""
    kept, turned = (set(scales[own]) - {""} for own in (agrees, opposes))
    if kept - turned and turned - kept and len(kept & turned) < len(kept ^ turned):
        names = (listed(sorted(own), 6) for own in (turned - kept, kept - turned))
        message = (
            "The sheet's own SMDs are reversed for {}, and not for {}: the scales may run opposite ways."
        )
        remedies = [Remedy("direction", purpose="for each scale")]
        work.cautions.append(
            Note(message.format(*names), code="mixed_directions", severity="warning", remedies=remedies)
        )
