"""One effect measure and one direction for the pairs of every table."""

from collections.abc import Mapping, Sequence

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.completion.scales import asking_for, check_directions, plain_label
from pseudoipd.errors import DataError
from pseudoipd.models.contrasts.options import Chosen
from pseudoipd.models.contrasts.pairs import Pairs, Values, completed, pairs_of
from pseudoipd.models.kinds import KINDS, measure_for
from pseudoipd.notes import Note, Remedy
from pseudoipd.settings import Direction, Measure
from pseudoipd.trials import Trials
from pseudoipd.wording import listed

_SPAN = 10


def on_one_scale(
    tables: Sequence[Trials], settings: Chosen, r: Array | None, merged: Mapping[str, str]
) -> tuple[Pairs, Chosen, Measure]:
    """The tables' pairs, the settings in force, and the effect measure."""
    if len({trials.kind for trials in tables}) > 1:
        raise DataError(Note("Means and event counts cannot be pooled together.", code="mixed_kinds"))
    stated = {trials.reading.measure for trials in tables if trials.reading}
    if not settings.measure and len(stated) == 1 and stated <= {*KINDS[tables[0].kind].measures}:
        settings = settings.replace(measure=stated.pop())
    measure = measure_for(KINDS[tables[0].kind], settings)
    is_open = settings.measure is None and measure == "MD"
    if is_open and any(summaries.geometric.any() for summaries in completed(tables, settings)):
        return on_one_scale(tables, settings.replace(measure="GMR"), r, merged)
    pairs = pairs_of(tables, settings, r, merged)
    if is_open:
        _check_one_scale(pairs)
    return pairs, settings, measure


def _check_one_scale(pairs: Pairs) -> None:
    """Refuse to take a mean difference for granted."""
    reasons = [whole.mixed_scales.message for whole in pairs.wholes if whole.mixed_scales]
    if len(pairs.wholes) > 1:
        for field in ("scale", "unit"):
            if len(named := {plain_label(word): word for word in set(pairs.text(field)) if word}) > 1:
                reasons.append(f"The effects use different {field}s ({listed(sorted(named.values()))}).")
        spreads = [np.fmax.reduce(whole.sd_followup, axis=None) for whole in pairs.wholes]
        if np.fmax.reduce(spreads) > _SPAN * np.fmin.reduce(spreads):
            reasons.append("The outcomes' SDs differ more than tenfold.")
    if reasons:
        remedies = [
            Remedy("measure", "SMD", "to standardise them"),
            Remedy("measure", "MD", "if they are alike"),
        ]
        raise DataError(Note(reasons[0], code="mixed_scales", remedies=remedies))


def _directions(
    better: Values, labels: Sequence[Values], chosen: Direction | dict[str, Direction] | None
) -> Values:
    """The direction column, or what a dictionary says of one of the labels; the last label counts most."""
    if isinstance(chosen, dict):
        ways = {plain_label(key): way for key, way in chosen.items()}
        for own in labels:
            given = np.array([ways.get(plain_label(label), "") for label in own], object)
            better = np.where(given != "", given, better)
    return better


def _all_directions(tables: Sequence[Trials], chosen: Direction | dict[str, Direction] | None) -> Values:
    """One for each trial of each table, whether it is in use or not."""
    found = []
    for trials in tables:
        better, *labels = trials.texts("direction", "outcome", "scale")
        found.append(_directions(better, [*labels, np.array(trials.studies)], chosen))
    return np.concatenate(found)


def aligned(
    pairs: Pairs, chosen: Direction | dict[str, Direction] | None
) -> tuple[Array, Direction | None, list[Note]]:
    """Each pair's sign (N,), which way is then better, and notes.

    A dictionary, by trial, scale or outcome, replaces the direction column. One direction for everything
    replaces a column that has only one, and otherwise says which way the result should run. The commoner
    direction is that of the whole tables, so that leaving effects out never turns the others round.
    """
    better, said = pairs.text("direction"), [own for whole in pairs.wholes for own in whole.directed]
    assumed = check_directions(said, any(whole.are_standardised for whole in pairs.wholes), chosen)
    if not (better.any() or (isinstance(chosen, dict) and chosen)):
        return np.ones(len(better)), chosen if isinstance(chosen, str) else None, assumed
    outcome, scale = pairs.text("outcome"), pairs.text("scale")
    better, voters = (
        _directions(better, (outcome, scale, pairs.study), chosen),
        _all_directions(pairs.tables, chosen),
    )
    lower, higher = (voters == "lower").sum(), (voters == "higher").sum()
    target = chosen if isinstance(chosen, str) else "higher" if higher > lower else "lower" if lower else None
    names = np.where(scale != "", scale, np.where(outcome != "", outcome, pairs.study))
    unknown = better == ""
    if unknown.any() and ((isinstance(chosen, dict) and chosen) or (lower and higher)):
        problems = [Note("needs a direction too", value=name) for name in dict.fromkeys(names[unknown])]
        summary = "Say whether lower or higher is better, for every scale:"
        raise DataError(
            asking_for([*dict.fromkeys(names[unknown])], Note(summary, code="direction_needed")), problems
        )
    flipped = better != target
    if not (lower and higher and flipped.any()):
        return np.ones(len(better)), target, []
    words = f"Signs were reversed so that {target} is better throughout: {listed(names[flipped])}."
    return 1 - 2.0 * flipped, target, [Note(words, code="signs_reversed", facts={"better": target})]
