"""Which trials measure on the same scale, and which way each scale runs."""

from functools import lru_cache

import numpy as np

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.completion.cells import Cells
from pseudoipd.completion.combining import Groups
from pseudoipd.completion.table import Table
from pseudoipd.completion.validation import Kind
from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.settings import Direction
from pseudoipd.wording import listed

_SPAN = 10


@lru_cache(maxsize=1024)
def _plain(label: str) -> str:
    """Ignore case, spaces and hyphens, so that "BDI-II" and "bdi ii" are one scale."""
    return "".join(letter for letter in label.casefold() if letter not in " -_–")


def scale_codes(table: Table) -> Index:
    """A code per arm for its trial's scale and unit; 0 where neither is named."""
    if table.text.keys().isdisjoint(("scale", "unit")):
        return np.zeros(len(table), np.intp)
    codes = {("", ""): 0}
    labels = []
    for field in ("scale", "unit"):
        words = [_plain(word) for word in table.trial_text(field)]
        # One name for the whole table also covers the trials that leave it blank.
        named = set(words) - {""}
        labels.append([*named] * len(table) if len(named) == 1 and field == "unit" else words)
    return np.array([codes.setdefault(pair, len(codes)) for pair in zip(*labels, strict=True)], np.intp)


def trial_sizes(cells: Cells, arms: Mask) -> tuple[Array, Array]:
    """Each trial's typical absolute mean and SD, over both visits and these arms; NaN if it has none."""
    table, typical = cells.table, []
    for statistic in ("mean", "sd"):
        values = np.abs([cells[f"{statistic}_baseline"], cells[f"{statistic}_followup"]])
        known = arms & ~np.isnan(values)
        count = table.per_trial(known.sum(axis=0))
        typical.append(
            table.per_trial(np.where(known, values, 0).sum(axis=0)) / np.where(count, count, np.nan)
        )
    return typical[0], typical[1]


def spans_tenfold(cells: Cells, arms: Mask) -> bool:
    """Whether the trials' means and their SDs both differ more than tenfold."""
    return all(np.fmax.reduce(size) > _SPAN * np.fmin.reduce(size) for size in trial_sizes(cells, arms))


def mixed_scales(cells: Cells, arms: Mask) -> str | None:
    """Why a mean difference cannot be taken for granted, if it cannot."""
    table = cells.table
    for field in ("scale", "unit"):
        if field in table.text:
            named = {_plain(word): word for word in table.text[field][arms] if word}
            if len(named) > 1:
                return f"The trials use different {field}s ({listed(named.values())})."
    if spans_tenfold(cells, arms):
        return "The trials' means and SDs both differ more than tenfold."
    if "diff_smd" in cells.values:
        raw = cells.known("mean_followup") | cells.known("mean_change")
        raw |= cells.known("diff_ancova") | cells.known("diff_change") | cells.known("diff_followup")
        if names := table.trials_of(arms & ~table.anywhere_in_trial(raw)):
            return f"Only a standardised difference is given for {listed(names)}."
    return None


def directions(
    table: Table, groups: Groups, chosen: Direction | dict[str, Direction] | None, kind: Kind
) -> tuple[Direction | None, Mask, list[str]]:
    """Which way is better once scales agree, the trials (K,) whose means must change sign, and notes.

    A dictionary, by scale or by trial, replaces the table's direction column. One direction for everything
    replaces a column that has only one, and otherwise says which way the result should run.
    """
    none = np.zeros(len(groups.names), bool)
    if "direction" not in table.text and not isinstance(chosen, dict):
        return chosen, none, []
    first = groups.first[:, 0]
    better = table.trial_text("direction")[first]
    if isinstance(chosen, dict) and chosen:
        better = _by_scale(table, groups, chosen, better)
    lower, higher = (better == "lower").sum(), (better == "higher").sum()
    commoner: Direction | None = "higher" if higher > lower else "lower" if lower else None
    target = chosen if isinstance(chosen, str) else commoner
    # Excluding the trials that run one way does not turn the others round.
    opposed = (
        isinstance(chosen, str) and kind != "binary" and {*table.text["direction"]} >= {"lower", "higher"}
    )
    flipped = (better != target) & (better != "")
    if not ((lower and higher) or (opposed and flipped.any())):
        return target, none, []
    if kind == "binary":
        return (
            None,
            none,
            ["The event is harmful in some trials and not in others; counts are used as given."],
        )
    names = np.array(groups.names, dtype=object)
    notes = [f"Signs were reversed so that {target} is better throughout: {listed(names[flipped])}."]
    if (better == "").any():
        notes.append(
            f"No direction is given, so {target} is taken to be better: {listed(names[better == ''])}."
        )
    return target, flipped, notes


def _by_scale(table: Table, groups: Groups, chosen: dict[str, Direction], better: np.ndarray) -> np.ndarray:
    scales = table.trial_text("scale")
    by_key = {_plain(key): way for key, way in chosen.items()}
    on_offer = {_plain(word) for word in (*scales, *table.names)}
    problems = [
        Note("is no scale or trial in the table", value=key) for key in chosen if _plain(key) not in on_offer
    ]
    ways, undecided = [], {}
    for name, scale, own in zip(groups.names, scales[groups.first[:, 0]], better, strict=True):
        ways.append(chosen.get(name) or by_key.get(_plain(scale), own))
        if not ways[-1]:
            undecided[scale or name] = Note(
                "needs a direction too", column="scale" if scale else "trial", value=scale or name
            )
    if problems or undecided:
        raise DataError(
            "Give a direction, lower or higher, for every scale:", [*problems, *undecided.values()]
        )
    return np.array(ways, dtype=object)
