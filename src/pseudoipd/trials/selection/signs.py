"""Ready-made differences may be control minus treated, or positive for a benefit. The arms' own numbers show it."""

from collections.abc import Mapping

import numpy as np

from pseudoipd.completion.fields import CONTRAST_KINDS
from pseudoipd.notes import Note, Remedy
from pseudoipd.trials.columnar import Records, Values, anywhere, first_in
from pseudoipd.trials.selection.work import Work
from pseudoipd.wording import listed

_WAYS = {"reverse": "to reverse them all", "drop": "to do without them", "keep": "to use them as they are"}
_OPPOSITES = {"": "", "t_": "t_", "ci_low_": "ci_high_", "ci_high_": "ci_low_"}
_VISITS = ("followup", "change")
_CENTRES = [f"{name}_{visit}" for name in ("mean", "median") for visit in _VISITS]


def with_one_sign(work: Work, arms: Records) -> Records:
    """Each outcome is judged and answered alone: a column may run with the arms for one, and not for another."""
    for kind in (kind for kind in CONTRAST_KINDS if arms.has([f"diff_{kind}"]).any()):
        agrees, opposes = _compared(arms, kind, arms["role"] == "control", arms.by("study"))
        agreeing, opposing, where = int(agrees.sum()), int(opposes.sum()), ""
        if kind == "smd" and not any(arms["direction"]):
            _doubt_directions(work, arms["scale"], agrees, opposes)
        if not agreeing and opposing < 2:
            sheet, where = work.measurements.records, " in the sheet"
            is_control = np.where(sheet["role"] != "", sheet["role"], sheet["side"]) == "control"
            in_sheet = _compared(sheet, kind, is_control, sheet.by("study", "outcome", "scale", "time"))
            agreeing, opposing = max((agreeing, opposing), np.sum(in_sheet, axis=1).tolist(), key=sum)
        # With no baseline to show it, an imbalance may set a few adjusted differences against the follow-up's.
        is_loose = kind in ("ancova", "change") and not arms.has(["mean_baseline", "mean_change"]).any()
        if opposing <= (max(agreeing, 1) if is_loose else agreeing / 2):
            continue
        is_used = arms.has([f"diff_{kind}"]) & anywhere(arms.by("study"), ~_gives(arms, kind))
        ways = {way: why for way, why in _WAYS.items() if way != "reverse" or opposing > agreeing}
        way = _answer(work, arms["outcome"][0])
        if way not in ways and is_used.any():
            question = (
                f"In {opposing} of {agreeing + opposing} comparisons{where}, the ready-made difference has the "
                f"opposite sign to the arms' own numbers. It could be used for {listed(arms['study'][is_used], 4)}."
            )
            work.ask("sign", question, [_remedy(work, arms["outcome"][0], *own) for own in ways.items()])
        if way == "reverse" and way in ways:
            arms = _reversed(work, arms, kind)
            work.notes.append(
                "The ready-made differences are reversed, since they ran against the arms' numbers."
            )
        elif way == "drop" or (way != "keep" and kind == "smd" and opposing > agreeing):
            is_lost = is_used & anywhere(arms.by("study"), ~arms.has(_CENTRES))
            lost = dict.fromkeys(arms["study"][is_lost], "its ready-made difference has no sure sign")
            arms = work.set_aside(arms.without([f for f in arms.numbers if f.endswith(f"diff_{kind}")]), lost)
            work.notes.append(
                "The ready-made differences are not used, since they run against the arms' numbers."
            )
    return arms


def _gives(arms: Records, kind: str) -> Values:
    """The arms whose own numbers are preferred to a ready-made difference of this kind."""
    if kind != "smd":
        return arms.has([f"mean_{kind}"])
    whole = (arms.has([f"mean_{visit}"]) & arms.has([f"sd_{visit}", f"se_{visit}"]) for visit in _VISITS)
    return np.logical_or(*whole)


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


def _compared(records: Records, kind: str, is_control: Values, within: Values) -> tuple[Values, Values]:
    """The ready-made differences that agree in sign with one of their arm's own, and those that agree with none."""
    line, estimate = records.by("line"), records.number(f"diff_{kind}")
    control = np.where(anywhere(line, is_control), first_in(line, is_control), first_in(within, is_control))
    centres = [
        *map(records.number, _CENTRES),
        records.number("mean_followup") - records.number("mean_baseline"),
    ]
    own = np.where(is_control | ~is_control[control], np.nan, [own - own[control] for own in centres])
    signs = own * np.where(np.isnan(estimate), records["spare_difference"], estimate)
    agrees = (signs > 0).sum(axis=0) > 0
    return agrees, ((signs < 0).sum(axis=0) > 0) & ~agrees


def _answer(work: Work, outcome: str) -> str | None:
    return said.get(outcome) if isinstance(said := work.choices.get("opposed"), Mapping) else said


def _remedy(work: Work, outcome: str, way: str, purpose: str) -> Remedy:
    others = {name: said for name in work.measurements.outcomes if (said := _answer(work, name))}
    others = dict(said) if isinstance(said := work.choices.get("opposed"), Mapping) else others
    is_only = len(work.measurements.outcomes) == 1
    return Remedy("rows", {"opposed": way if is_only else others | {outcome: way}}, purpose)


def _reversed(work: Work, arms: Records, kind: str) -> Records:
    """A correction is of the value that the user saw, which was reversed already."""
    fields = {f"{new}diff_{kind}": f"{old}diff_{kind}" for new, old in _OPPOSITES.items()}
    fields = {new: old for new, old in fields.items() if old in arms.numbers}
    edits = [(arms["record"] == at, *edit) for at, *edit in work.measurements.corrected if edit[0] in fields]
    typed = {field: arms.number(field).copy() for field in {*fields, *fields.values()}}
    for rows, field, old, _ in reversed(edits):
        typed[field][rows] = old
    numbers = {new: -typed[old] for new, old in fields.items()}
    for rows, field, _, new in edits:
        numbers[field][rows] = new
    return arms.without(typed).with_numbers(numbers, {new: arms.cells[old] for new, old in fields.items()})
