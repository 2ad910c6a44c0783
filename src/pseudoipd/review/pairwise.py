"""An analysis of one treatment against one control, from a review's data."""

from collections.abc import Mapping
from typing import Any

from pseudoipd.errors import DataError
from pseudoipd.memory import Memory
from pseudoipd.notes import Note, Remedy
from pseudoipd.review.analysis import Analysis
from pseudoipd.review.data import ReviewData
from pseudoipd.review.model import Model, Size
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials
from pseudoipd.wording import listed


def _choose(data: ReviewData, choices: Mapping[str, Any]) -> list[Trials]:
    return [data.described(data.select(choices), choices)]


def _analyse(tables: list[Trials], settings: Settings, memory: Memory) -> Analysis:
    (trials,) = tables
    if settings.direction is None:
        memory.recall(_require_directions, lambda: _require_directions(trials))
    return Analysis(trials, settings, memory)


def _require_directions(trials: Trials) -> None:
    """Different outcomes in one pool may run opposite ways, and a guess would change a sign."""
    frame = trials.to_frame()
    if "outcome" not in frame or frame["outcome"].nunique() < 2:
        return
    unknown = frame["outcome"][frame["direction"].isna()] if "direction" in frame else frame["outcome"]
    if len(unknown):
        names = list(unknown.unique())
        raise DataError(
            Note(
                f"Is lower or higher better for {listed(names)}?",
                code="directions",
                facts={"scales": list(frame["outcome"].unique())},
                remedies=[
                    Remedy("direction", way, f"if {way} is better for all") for way in ("lower", "higher")
                ],
            )
        )


def _size(analysis: Analysis) -> Size:
    summaries, used = analysis.summaries, set(analysis.primary.contributions.names)
    rows = [row for row, study in enumerate(summaries.studies) if study in used]
    own = analysis.primary.contributions
    imputed, routes = summaries.imputed_in(own), dict(zip(own.names, own.routes, strict=True))
    # The SD of a change can be made from r, although r is not itself in that route's formula.
    assuming = tuple(
        study
        for study, is_free in zip(summaries.studies, summaries.r_free.any(axis=1), strict=True)
        if is_free and {"r", *["sd_change"] * (routes.get(study) == "change")} & set(imputed.get(study, ()))
    )
    return Size(len(rows), float(summaries.participants[rows].sum()), assuming)


MODEL = Model(Settings, _choose, _analyse, _size)
