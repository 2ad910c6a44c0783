"""Ratings from a sheet of their own: one row for each trial, or for each trial and outcome."""

import re
from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np

from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.reading.files import Grid, load
from pseudoipd.review.bias.ratings import Rating
from pseudoipd.review.bias.tools import is_about_bias, level_in
from pseudoipd.wording import listed

_LONGEST_RATING = 25  # anything longer is the support for a judgement
_OUTCOME_HEADERS = ("outcome", "outcomes", "outcomename", "endpoint")
_EVERY_OUTCOME = ("", "na", "all", "alloutcomes", "both", "overall")
_MISSING = ("", "na", "n/a", "nr")


def _key(name: str) -> str:
    """Alike for "Peña et al. (2019)" and "Pena 2019"."""
    return "".join(re.findall(r"[^\W_]", re.sub(r"\bet al\b", "", normalize("NFKD", name).casefold())))


def _by_key(names: Iterable[str]) -> dict[str, str]:
    keys = {name: _key(name) for name in names}
    counts = list(keys.values())
    return {key: name for name, key in keys.items() if key and counts.count(key) == 1}


def read_ratings(
    source: Any, studies: Sequence[str], outcomes: Sequence[str]
) -> tuple[list[Rating], list[Note]]:
    """The ratings, and notes on whatever matched no trial or outcome."""
    trials = _by_key(studies)
    found = [(grid, *_trial_names(grid, trials)) for grid in load(source) if grid.rows]
    tables = [_ratings(grid, names, used, _by_key(outcomes)) for grid, names, used in found if any(names)]
    if not tables:
        raise DataError(
            Note(
                f"No column of this sheet names the review's trials ({listed(studies, 4)}).", code="no_trials"
            )
        )
    ratings = [rating for own, _ in tables for rating in own]
    if not ratings and (unmatched := [note for _, said in tables for note in said]):
        summary = f"No row of this sheet names one of the review's outcomes ({listed(outcomes, 6)}):"
        raise DataError(Note(summary, code="unmatched"), unmatched)
    if not ratings:
        raise DataError(Note("No column of this sheet rates a risk of bias.", code="no_ratings"))
    seen: dict[tuple[str, str, str], str] = {}
    clashes = [
        Note("is rated twice, and differently", one.study, column=one.domain, code="rated_twice")
        for one in ratings
        if seen.setdefault((one.study, one.domain, one.outcome), one.value) != one.value
    ]
    if clashes:
        raise DataError("Give each trial one row, or add a column that names the review's outcomes:", clashes)
    notes = [note for own, said in tables if own for note in said]
    if unrated := [study for study in studies if study not in {one.study for one in ratings}]:
        notes.append(Note(f"Not in this sheet: {listed(unrated)}.", code="unrated", severity="warning"))
    return ratings, notes


def _trial_names(grid: Grid, trials: dict[str, str]) -> tuple[list[str | None], range]:
    """Each row's trial, by the column, or the two neighbours such as author and year, that name the most."""
    spans = [range(left, left + size) for size in (1, 2) for left in range(grid.shape[1] - size + 1)]
    named = [([trials.get(_key(" ".join(row[span]))) for row in grid.cells], span) for span in spans]
    return max(named, key=lambda pair: len(set(pair[0]) - {None}))


def _ratings(
    grid: Grid, names: list[str | None], used: range, outcomes: dict[str, str]
) -> tuple[list[Rating], list[Note]]:
    rows = [row for row, name in enumerate(names) if name]
    # Above the first trial that matches there may be others that do not, so the header is the last row with no rating.
    above = [
        row for row in range(rows[0]) if any(grid.cells[row]) and not any(map(level_in, grid.cells[row]))
    ]
    if not above:
        return [], []
    top = max(reversed(above), key=lambda row: sum(map(is_about_bias, grid.cells[row])))
    headers, body = grid.cells[top], grid.cells[rows]
    others = [column for column in range(len(headers)) if column not in used and headers[column]]
    rated = [column for column in others if _rates(headers[column], body[:, column])]
    by_outcome = next((c for c in others if any(_key(cell) in outcomes for cell in body[:, c])), None)
    if by_outcome is None and len(outcomes) > 1:
        by_outcome = next(
            (c for c in others if _key(headers[c]) in _OUTCOME_HEADERS and c not in rated), None
        )
    ratings, unknown = [], []
    for row in range(top + 1, len(names)):
        cells, study = grid.cells[row], names[row]
        typed = "" if by_outcome is None else cells[by_outcome]
        named = _outcomes_in(typed, outcomes)
        given = [column for column in rated if cells[column].casefold() not in _MISSING]
        if study and named:
            ratings += [Rating(study, headers[c], cells[c], outcome) for outcome in named for c in given]
        elif given:
            label = " ".join([*cells[used], typed]).strip()
            unknown.append(
                Note(f"{label} is not in the review.", row=row + 1, code="unmatched", severity="warning")
            )
    return ratings, unknown


def _outcomes_in(cell: str, outcomes: dict[str, str]) -> list[str]:
    """The review's outcomes that a cell names, or "" for the whole trial."""
    if _key(cell) not in outcomes and _key(cell) in _EVERY_OUTCOME:
        return [""]
    names = [cell] if _key(cell) in outcomes else re.split(r"[,;&]| and ", cell)
    keys = [key for key in map(_key, names) if key]
    return [outcomes[key] for key in keys] if outcomes.keys() >= set(keys) else []


def _rates(header: str, cells: np.ndarray) -> bool:
    given = [cell for cell in cells if cell.casefold() not in _MISSING]
    if not given or max(map(len, given)) > _LONGEST_RATING:
        return False
    return is_about_bias(header) or 2 * sum(level_in(cell) is not None for cell in given) > len(given)
