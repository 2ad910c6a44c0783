"""Columns and cells that several tables share. A cell's values are on the scale on which it is printed."""

from typing import Any

from pseudoipd.display.numbers import Format, coverage, degrees, p_value
from pseudoipd.display.table import Cell, Column
from pseudoipd.models.fit import Estimate
from pseudoipd.review import Analysis
from pseudoipd.settings import label


def numeric(title: str, group: str = "") -> Column:
    return Column(title, (title,), group)


def estimate_column(analysis: Analysis, title: str = "") -> Column:
    title = title or analysis.primary.scale
    return Column(f"{title} ({coverage(analysis.settings.level)} CI)", (title, "CI low", "CI high"))


def estimate_cell(style: Format, estimate: float, ci: tuple[float, float]) -> Cell:
    return Cell(style.estimate(estimate, ci), tuple(map(style.shown, (estimate, *ci))))


def row_estimate(style: Format, row: Any) -> Cell:
    """From a row of a frame with estimate, ci_low and ci_high."""
    return estimate_cell(style, row.estimate, (row.ci_low, row.ci_high))


def inference_columns(analysis: Analysis, title: str = "") -> list[Column]:
    return [estimate_column(analysis, title), numeric("SE"), numeric("df"), numeric("p")]


def inference_cells(style: Format, result: Estimate) -> list[Cell]:
    """The cells under `inference_columns`. An interval that the cap set is marked."""
    return [
        estimate_cell(style, result.estimate, result.ci),
        Cell(style.se(result.se), (result.se,)),
        Cell(degrees(result.df), (result.df,), "c" if result.capped else ""),
        p_cell(result.p),
    ]


def cap_note(*results: Estimate) -> list[str]:
    capped = any(result.capped for result in results)
    return [
        "c: Kenward-Roger's interval was wider than that of the unweighted mean, which is given."
    ] * capped


def p_cell(p: float) -> Cell:
    return Cell(p_value(p), (p,))


def count_cell(count: int) -> Cell:
    return Cell(f"{count:,}", (count,))


def variance_cell(style: Format, tau2: float) -> Cell:
    return Cell(style.variance(tau2), (tau2,))


def scale_note(analysis: Analysis) -> str:
    """What the effect column holds."""
    fit = analysis.primary
    name = (
        f"{fit.scale}: {label('measure', fit.scale).lower()}{f' ({analysis.unit})' if analysis.unit else ''}"
    )
    if Format.of(fit).log:
        return f"{name}, treatment over control; SE and τ² are on the log scale."
    return f"{name}, treatment minus control."
