"""A review's results side by side: the overview, the planned analyses, and what an update changed."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pseudoipd.display.numbers import MISSING, Format, coverage, decimals, p_phrase
from pseudoipd.display.prose.words import sentence
from pseudoipd.display.table import Cell, Column, Row, Table
from pseudoipd.display.tables import parts
from pseudoipd.display.tables.parts import numeric
from pseudoipd.models.kinds import RATIOS
from pseudoipd.review import Review
from pseudoipd.review.planned import MAIN
from pseudoipd.wording import listed

CONCLUSIONS = {
    "benefit": "Favours treatment",
    "harm": "Favours control",
    "lower": "Lower with treatment",
    "higher": "Higher with treatment",
    "unclear": "No clear difference",
}
_STATUSES = {
    "same": "Unchanged",
    "changed": "Changed",
    "new": "New",
    "waiting": "Waits for an answer",
    "gone": "No longer in the review",
}


class _Results:
    """The columns that a frame of results shares, whatever mixture of measures and levels it holds."""

    def __init__(self, frame: pd.DataFrame, review: Review) -> None:
        self._review = review
        self._levels, self._scales = (list(frame[column].dropna().unique()) for column in ("level", "scale"))
        self._credible = list(frame.analysis[frame.p.isna() & frame.level.notna()].unique())

    @property
    def columns(self) -> list[Column]:
        interval = f"{coverage(self._levels[0])} CI" if len(self._levels) == 1 else "CI"
        return [
            numeric("Trials"),
            numeric("Participants"),
            Column("Measure"),
            parts.interval_column("Effect", interval),
            numeric("p"),
            parts.i2_column(interval),
        ]

    def cells(self, row: Any) -> list[Cell | str]:
        # One outcome keeps one precision throughout a table.
        analysis = self._review.headlines[getattr(row, "title", row.analysis)].analysis
        style = Format.of(analysis.primary if row.scale == analysis.primary.scale else row)
        unit = analysis.unit if row.scale == "MD" else None
        measure = [row.scale, unit, coverage(row.level) + " CI" if self._levels[1:] else None]
        return [
            parts.count_cell(row.trials),
            parts.count_cell(row.participants),
            ", ".join(filter(None, measure)),
            parts.row_estimate(style, row),
            parts.p_cell(row.p),
            parts.i2_cell(row.i2, (row.i2_low, row.i2_high)),
        ]

    @property
    def notes(self) -> list[str]:
        credible = f"An interval with no p value is a credible interval ({listed(self._credible)})."
        return [parts.measures_note(self._scales), *([credible] if self._credible else [])]


def _waiting_rows(review: Review) -> list[Row]:
    return [Row([name, "No result."]) for name in review.waiting]


def results(review: Review) -> Table | None:
    """For a paper: the numbers alone."""
    frame = review.summary()
    if frame.empty:
        return None
    shared = _Results(frame, review)
    rows = [Row([row.title, *shared.cells(row)]) for row in frame.itertuples()]
    return Table("The result for each outcome", [Column("Outcome"), *shared.columns], rows, shared.notes)


def overview(review: Review) -> Table | None:
    frame = review.summary(verdicts=True)
    shared = _Results(frame, review)
    rows = [Row([row.title, *shared.cells(row), row.verdict]) for row in frame.itertuples()]
    rows += _waiting_rows(review)
    columns = [Column("Outcome"), *shared.columns, Column("Verdict")]
    return Table("Overview of the review", columns, rows, shared.notes, wide=True) if rows else None


def waiting(review: Review) -> Table | None:
    rows = [
        Row([name, " ".join([error.note, *map(sentence, error.problems[:3])])])
        for name, error in review.waiting.items()
    ]
    columns = [Column("Outcome"), Column("Why")]
    return Table("Outcomes with no result", columns, rows) if rows else None


def _rests_on_medians(analysis: Any) -> bool:
    return bool(analysis.primary.noted("shared_conversion"))


def planned_subgroups(review: Review) -> Table | None:
    frame = review.subgroup_table()
    if frame.empty:
        return None
    shared = _Results(frame, review)

    def rows() -> Iterator[Row]:
        for (name, column), own in frame.groupby(["analysis", "column"], sort=False):
            section = f"{name}, by {column}"
            for row in own.itertuples():
                if row.note is None:
                    yield Row([row.subgroup, *shared.cells(row)], section=section)
                else:
                    yield Row(["Not done", sentence(row.note)], section=section)
            if pd.notna(row.p_difference):
                yield Row(["Difference between subgroups", p_phrase(row.p_difference)], section=section)

    pooled = "Each subgroup is pooled on its own."
    if any(analysis.model == "multilevel" for analysis in review.analyses.values()):
        pooled = "Each subgroup is pooled on its own, except in a multilevel model, where they share their variances."
    notes = [*shared.notes, f"{pooled} Trials were not randomised to subgroups."]
    if any(
        _rests_on_medians(review.analyses[name])
        for name in frame.analysis[frame.p_difference.notna()].unique()
    ):
        notes.append(
            "The test of a difference does not allow for an error that converted medians could share."
        )
    return Table("Subgroup analyses", [Column("Subgroup"), *shared.columns], list(rows()), notes)


def planned_sensitivity(review: Review) -> Table | None:
    frame = review.sensitivity_table()
    if frame.empty:
        return None
    shared, rows = _Results(frame, review), []
    for row in frame.itertuples():
        if row.note is not None:
            cells: list[Cell | str] = [row.variant, f"Not done. {sentence(row.note)}"]
        elif row.same:
            cells = [row.variant, "The same as the main analysis."]
        else:
            cells = [Cell(row.variant, mark="*" if row.differs else ""), *shared.cells(row)]
        rows.append(Row(cells, chosen=row.variant == MAIN, section=row.title))
    footnotes = [("*", "The conclusion is not that of the main analysis.")] if frame.differs.any() else []
    columns = [Column("Analysis"), *shared.columns]
    return Table("Sensitivity analyses", columns, rows, shared.notes, footnotes=footnotes)


def changes(review: Review, earlier: Review) -> Table | None:
    """What became of each result. One whose conclusion changed is in bold."""
    frame, rows = review.changes_since(earlier), []
    if frame.empty:
        return None
    for row in frame.to_dict("records"):
        turned = row["status"] == "changed" and row["conclusion_before"] != row["conclusion_after"]
        said = [
            f"{_STATUSES[row['status']]}." if row["status"] != "changed" else "",
            f"Added: {listed(row['added'], 6)}." if row["added"] and row["status"] != "new" else "",
            f"Removed: {listed(row['removed'], 6)}." if row["removed"] else "",
            f"Other numbers for {listed(row['revised'], 6)}." if row["revised"] else "",
        ]
        if turned:
            before, after = (CONCLUSIONS[row[f"conclusion_{when}"]].lower() for when in ("before", "after"))
            said.append(f"From “{before}” to “{after}”.")
        change = " ".join(filter(None, said)) or "The same data, analysed in another way."
        rows.append(Row([row["title"], *_state(row, "before"), *_state(row, "after"), change], turned))
    levels = pd.concat([frame.level_before, frame.level_after]).dropna().unique()
    interval = f"{listed(map(coverage, levels), last='or')} CI".strip()
    both = [numeric("Trials"), parts.interval_column("Effect", interval)]
    columns = [column._replace(group=group) for group in ("Before", "After") for column in both]
    notes = ["A result whose conclusion changed is in bold."] if any(row.chosen for row in rows) else []
    return Table("What the update changed", [Column("Outcome"), *columns, Column("Change")], rows, notes)


def _state(row: dict[Any, Any], when: str) -> list[Cell]:
    keys = ("trials", "scale", "estimate", "ci_low", "ci_high")
    trials, scale, estimate, low, high = (row[f"{key}_{when}"] for key in keys)
    if pd.isna(trials):
        return [Cell(MISSING), Cell(MISSING)]
    result = parts.estimate_cell(Format(decimals((high - low) / 2), scale in RATIOS), estimate, (low, high))
    return [parts.count_cell(trials), result._replace(text=f"{scale} {result.text}")]
