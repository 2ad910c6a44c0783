"""The result under other assumptions, and without some of the trials."""

import math

from pseudoipd.display import prose
from pseudoipd.display.numbers import MISSING, Format, is_posterior, number, p_phrase, percent
from pseudoipd.display.table import Cell, Column, Row, Table
from pseudoipd.display.tables import parts
from pseudoipd.display.tables.parts import numeric
from pseudoipd.display.tables.results import estimator_name
from pseudoipd.review import Analysis
from pseudoipd.wording import counted


def robustness(analysis: Analysis) -> Table | None:
    primary, found = analysis.primary, analysis.sensitivity
    style, notes = Format.of(primary), []
    results = [
        ("As analysed", primary),
        ("With the unknown r multiply imputed", found.imputation),
        ("Without trials that have an imputed value", found.without_imputed),
        ("Without trials that reported medians", found.without_estimated),
    ]
    rows = [
        Row(
            [
                name,
                parts.count_cell(getattr(fit, "k", primary.k)),
                parts.estimate_cell(style, fit.estimate, fit.ci),
                Cell(MISSING) if is_posterior(primary) else parts.p_cell(fit.p),
            ],
            chosen=fit is primary,
        )
        for name, fit in results
        if fit is not None
    ]
    if imputed := found.imputation:
        notes.append(
            f"In {imputed.imputations} imputations r was {imputed.source}; that uncertainty is "
            f"{percent(100 * imputed.missing_information)} of the variance."
        )
    if bounds := found.bounds:
        span = prose.span(bounds.r_range)
        extremes = (
            f"estimate {style.interval(*bounds.estimate)}; interval within {style.interval(*bounds.ci)}"
        )
        rows.append(Row([f"With each unknown r anywhere from {span}", extremes]))
        notes.append(bounds.guarantee)
    columns = [Column("Analysis"), numeric("Trials"), parts.headline_column(analysis), numeric("p")]
    return (
        Table("The result under other treatments of missing data", columns, rows, notes) if rows[1:] else None
    )


def correlation(analysis: Analysis) -> Table | None:
    if (curve := analysis.sensitivity.curve) is None:
        return None
    style, keys = (
        Format.of(analysis.primary),
        [key for key in analysis.estimators if key in set(curve.analysis)],
    )
    # The follow-up difference does not depend on r, unless an SD was derived from it.
    keys = [
        key for key in keys if key == analysis.primary_key or curve.se[curve.analysis == key].nunique() > 1
    ]
    ends = (curve.r.min(), curve.r.max())
    cells = {(row.r, row.analysis): parts.row_estimate(style, row) for row in curve.itertuples()}
    rows = [
        Row([Cell(number(r, 2), (r,)), *(cells[r, key] for key in keys)])
        for r in curve.r.unique()
        if r in ends or math.isclose(10 * r, round(10 * r), abs_tol=1e-9)
    ]
    effect = parts.estimate_column(analysis)
    columns = [numeric("r"), *(effect._replace(group=estimator_name(analysis, key)) for key in keys)]
    return Table("The result at each correlation", columns, rows, [parts.scale_note(analysis)])


def tipping_points(analysis: Analysis) -> Table | None:
    style = Format.of(analysis.primary)
    rows = [
        Row([Cell(style.number(point.threshold), (style.shown(point.threshold),)), point.sentence])
        for point in analysis.sensitivity.tipping_points or ()
    ]
    return Table("Tipping points", [numeric("Threshold"), Column("Finding")], rows) if rows else None


def sd_ratios(analysis: Analysis) -> Table | None:
    if (sweep := analysis.sensitivity.sd_ratios) is None:
        return None
    style = Format.of(analysis.primary)
    shown = sweep[[math.isclose(10 * ratio, round(10 * ratio), abs_tol=1e-9) for ratio in sweep.sd_ratio]]
    rows = [
        Row(
            [
                Cell(number(row.sd_ratio, 2), (row.sd_ratio,)),
                Cell(MISSING) if row.impossible else parts.row_estimate(style, row),
                row.impossible,
            ],
            chosen=math.isclose(row.sd_ratio, analysis.settings.sd_ratio),
        )
        for row in shown.itertuples()
    ]
    columns = [numeric("SD ratio"), parts.headline_column(analysis), Column("Impossible for")]
    note = "A ratio is impossible for an arm when, with its reported SD of the change, it implies |r| of 1 or more."
    return Table("The result at each assumed ratio of follow-up to baseline SD", columns, rows, [note])


def leave_one_out(analysis: Analysis) -> Table | None:
    if (frame := analysis.sensitivity.most_influential) is None:
        return None
    style = Format.of(analysis.primary)
    rows = [
        Row(
            [
                row.study,
                parts.row_estimate(style, row),
                parts.variance_cell(style, row.tau2),
                *(Cell(number(round(value, 2), 2), (value,)) for value in (row.cooks_distance, row.residual)),
            ]
        )
        for row in frame.itertuples()
    ]
    columns = [
        Column("Without"),
        parts.headline_column(analysis),
        *map(numeric, ("τ²", "Cook's distance", "Residual")),
    ]
    note = "The residual is a trial's distance from what the others predict, in standard deviations."
    return Table("Leaving out one trial at a time", columns, rows, [note, *prose.only_influential(analysis)])


def iccs(analysis: Analysis) -> Table | None:
    if (sweep := analysis.sensitivity.iccs) is None:
        return None
    style = Format.of(analysis.primary)
    rows = [
        Row([Cell(f"{row.icc:.3g}", (row.icc,)), parts.row_estimate(style, row)])
        for row in sweep.itertuples()
    ]
    columns = [numeric("ICC"), parts.headline_column(analysis)]
    return Table(
        "The result at each assumed intracluster correlation", columns, rows, [parts.scale_note(analysis)]
    )


def adjustments(analysis: Analysis) -> Table | None:
    found = analysis.sensitivity
    if (frame := found.adjustments) is None:
        return None
    details = {"unadjusted": ("Unadjusted, in two stages", "")}
    if filled := found.trim_and_fill:
        details["trim_and_fill"] = "Trim-and-fill", f"{counted(len(filled.filled), 'trial')} filled in"
    if regressed := found.pet_peese:
        details["pet_peese"] = "PET-PEESE", f"The estimate is {regressed.chosen.upper()}'s"
    if selected := found.selection:
        details["selection"] = "Step selection model", f"Test of selection: {p_phrase(selected.selection_p)}"
    style = Format.of(analysis.primary)
    rows = [
        Row(
            [
                details[row.method][0],
                parts.row_estimate(style, row),
                parts.p_cell(row.p),
                details[row.method][1],
            ]
        )
        for row in frame.itertuples()
    ]
    columns = [Column("Method"), parts.estimate_column(analysis), numeric("p"), Column("Detail")]
    note = "Each assumes one way in which trials go unpublished. None is a corrected answer."
    return Table("Sensitivity analyses for small-study effects", columns, rows, [note])


def cumulative(analysis: Analysis) -> Table | None:
    if (frame := analysis.sensitivity.cumulative) is None:
        return None
    style = Format.of(analysis.primary)
    rows = [
        Row(
            [
                row.study,
                Cell(number(row.year, 0), (row.year,)),
                parts.count_cell(row.k),
                parts.row_estimate(style, row),
                parts.p_cell(row.p),
            ]
        )
        for row in frame.itertuples()
    ]
    columns = [
        Column("Adding"),
        numeric("Year"),
        numeric("Trials"),
        parts.estimate_column(analysis),
        numeric("p"),
    ]
    note = (
        "Each row pools, in two stages, the trials up to that one. No allowance is made for repeated testing."
    )
    return Table("The result as the trials accumulated", columns, rows, [note])
