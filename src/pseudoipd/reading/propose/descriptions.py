"""Columns that say what a row is about: outcome, scale, design, unit, and what its numbers are."""

import re

from pseudoipd.reading.headers.entries import design_of, statistics_said, way_named
from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.vocabulary import BIAS, YES, spellings
from pseudoipd.reading.headers.words import labels_in, words_of
from pseudoipd.reading.plan import HEADINGS
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.trials.columnar import key_of
from pseudoipd.trials.measurements import PERCENT

_RANKS = spellings("primary, secondary, main, other, exploratory, continuous, binary, dichotomous, con, dic")
_NOT_SCALES = spellings("effect, citation, statistical, summary, dispersion, variance, analysis")
_CLUSTERS = re.compile("(?i)class|school|student|individual|cluster|patient|participant")
_MEASURED = re.compile(r"\d\d|\.")
_CHANGE = re.compile("(?i)change|delta|cfb")


def find_bias(draft: Draft) -> None:
    """A column such as "Attention bias mean" is no rating, since it names a statistic and holds measured numbers."""
    for entry in (e for e in draft.entries if e.kind == "moderator" and not e.told and any(e.cells)):
        parse = alone(entry.text)
        is_placed = parse.statistics not in ((), ("value",), ("n",)) or parse.visit or parse.arm
        is_result = (
            entry.has_numbers and is_placed and (len(entry.values) > 5 or entry.share(_MEASURED.search))
        )
        if not is_result and any(
            map(BIAS.search, (key_of(entry.text), " ".join(w.text for w in words_of(entry.text))))
        ):
            entry.read_as("bias")


def find_statistics(draft: Draft) -> None:
    """Columns whose entries, read whole, say what the row's numbers are; or flags under a header such as "SE?"."""
    for entry in (*draft.of_kind("statistic"), *(entry for entry in draft.free if entry.is_text)):
        if entry.is_flag:
            said = statistics_said(entry.text.strip("?").removeprefix("is_")) or {}
            found = {value: said if value.lower() in YES else {} for value in entry.values}
            is_said = not {"se", "median", "change"}.isdisjoint(said.values())
        else:
            found = {
                value: own
                for value in entry.values[: 150 if entry.told else 16]
                if (own := statistics_said(value)) is not None
            }
            is_said = any(own.keys() - {"visit", "variant"} or _CHANGE.search(v) for v, own in found.items())
            is_said &= len(found) > 0.6 * len(entry.values) and not entry.is_headed("visit", "unit")
            is_said &= not all(map(way_named, entry.values))
        if is_said or entry.told:
            # Among MD and SMD, any other entry is an effect of another kind.
            if any("measure" in own for own in found.values()):
                found = {value: {"contrast": "other"} for value in entry.values} | found
            entry.kind, entry.codes = (
                "statistic",
                {value: own for value, own in found.items() if own} | entry.codes,
            )


def find_outcomes(draft: Draft) -> None:
    """A column of outcomes, and one of scales. Other headings count only if there is no plain one."""
    worded = [
        e
        for e in draft.free
        if e.is_text or (e.is_headed("outcome") and e.share(re.compile("[A-Za-z]{3}").search) > 0.5)
    ]
    texts = [e for e in worded if not e.is_flag and not _RANKS.issuperset(map(key_of, e.values))]
    texts = [entry for entry in texts if _is_on_most_rows(entry)]
    plain = [entry for entry in texts if entry.is_headed("outcome", also=("name", "unit"))]
    if not any(
        entry.is_headed("outcome", "domain", also=("name", "unit", "type"), others=1) for entry in texts
    ):
        # A bare "Measure" may list outcomes as well as scales.
        plain = [entry for entry in texts if re.fullmatch("(?i)measures?", entry.text)]
    elif len(plain) + sum(entry.is_headed("domain", also=["outcome"]) for entry in texts) > 1:
        measures = [entry for entry in plain if "measure" in entry.text.lower()]
        plain = [entry for entry in plain if entry not in measures]
        for entry in measures[: not any(e.is_headed("scale") for e in texts)]:
            entry.read_as("scale")
    # "depr_scale" beside "depr_mean" is that column's scale.
    foreign = _NOT_SCALES | {
        word.text
        for e in draft.free
        if e.has_numbers and alone(e.text).statistics
        for word in words_of(e.text)[:1]
    }
    scales = [
        e
        for e in texts
        if e.is_headed("scale", also=("name", "outcome"), others=1)
        and foreign.isdisjoint(labels_in(e.text)[1])
    ]
    if (scales := [entry for entry in scales if entry not in plain]) and not draft.of_kind("scale"):
        max(
            scales, key=lambda e: (e.is_filled.mean() > 0.5, e.is_headed("scale"), e.is_filled.sum())
        ).read_as("scale")
    loose = [
        e
        for e in texts
        if e.is_headed("outcome", "domain", also=("type", "name"), others=1) or e.position == HEADINGS
    ]
    loose = [
        e for e in loose if (draft.varies(e) or not labels_in(e.text)[1]) and "measure" not in e.text.lower()
    ]
    for entry in (plain or loose)[: not draft.of_kind("outcome")]:
        entry.read_as(
            "outcome", doubt="" if plain else "Its header does not quite say that it names outcomes."
        )
    units = [
        e
        for e in worded
        if e.is_headed("unit", also=("name", "outcome", "scale")) and not e.share(_CLUSTERS.match)
    ]
    for entry in [entry for entry in units if entry.kind == "moderator"][: not draft.of_kind("unit")]:
        entry.read_as("unit")
    for entry in draft.of_kind("unit"):
        entry.encode(
            lambda value: PERCENT in (statistics_said(value) or {}).values() and {"variant": PERCENT}
        )
        entry.encode(lambda value: key_of(value) in ("none", "unitless") and {"unit": "no unit"})


def _is_on_most_rows(entry: Entry) -> bool:
    """Or written only where it changes, from the first row on."""
    is_filled, cells = entry.is_filled, entry.cells
    return is_filled.mean() > 0.8 or (is_filled[0] and not any(is_filled[1:] & (cells[1:] == cells[:-1])))


def find_design(draft: Draft) -> None:
    named = [entry for entry in draft.free if entry.is_headed("design")][: not draft.of_kind("design")]
    for entry in (*draft.free, *draft.of_kind("design")):
        design = design_of(entry.text.removeprefix("is_"))
        if (
            design in ("cluster", "crossover")
            and entry.is_flag
            and len(entry.text) < 30
            and not alone(entry.text).visit
        ):
            entry.kind, entry.codes = (
                "design",
                {v: {"design": design * (v.lower() in YES)} for v in entry.values},
            )
        elif entry in named or entry.kind == "design":
            entry.kind, entry.codes = (
                "design",
                {value: {"design": design_of(value)} for value in entry.entries},
            )
