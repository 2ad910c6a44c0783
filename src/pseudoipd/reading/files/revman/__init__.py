"""RevMan's files, each rearranged into a plain grid with one row per arm."""

from collections.abc import Callable
from dataclasses import replace

from pseudoipd.reading.files.grid import Grid
from pseudoipd.reading.files.revman.analyses import arms_of
from pseudoipd.reading.files.revman.exports import from_data_rows, from_version_5
from pseudoipd.reading.files.revman.records import has_headers, plain_grid, records_of
from pseudoipd.reading.files.revman.results import from_study_results, is_study_results


def rearranged(grid: Grid) -> Grid:
    """A plain grid in place of one of RevMan's. Any other is returned as it is."""
    if has_headers(grid, "comparison number", "outcome number", "name"):
        return plain_grid(grid, "RevMan 5", *arms_of(from_version_5(records_of(grid))))
    if has_headers(grid, "analysis number", "analysis name", "study", "experimental n", "control n"):
        return _analyses(grid, Grid(), Grid())
    if is_study_results(grid):
        return plain_grid(grid, "RevMan", *from_study_results(grid))
    return grid


def from_package(part: Callable[[str], Grid]) -> list[Grid]:
    """A data package's analyses, and behind them the results that were entered study by study."""
    grids = []
    if len((rows := part("data-rows")).rows) > 1:
        settings, bias = part("overall-estimates-and-settings"), part("risk-of-bias")
        grids.append(replace(_analyses(rows, settings, bias), name="Analyses"))
    if len((results := part("study-results")).rows) > 1:
        grids.append(replace(rearranged(results), name="Study results", hidden=bool(grids)))
    return grids


def _analyses(rows: Grid, settings: Grid, bias: Grid) -> Grid:
    analyses = from_data_rows(*map(records_of, (rows, settings, bias)))
    return plain_grid(rows, "RevMan", *arms_of(analyses))
