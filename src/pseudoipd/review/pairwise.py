"""An analysis of one treatment against one control, from a review's data."""

from collections.abc import Mapping
from typing import Any

from pseudoipd.memory import Memory
from pseudoipd.review.analysis import Analysis
from pseudoipd.review.data import ReviewData
from pseudoipd.review.model import Model, Size
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials


def _choose(data: ReviewData, choices: Mapping[str, Any]) -> list[Trials]:
    return [data.described(data.select(choices), choices)]


def _analyse(tables: list[Trials], settings: Settings, memory: Memory) -> Analysis:
    return Analysis(tables[0], settings, memory)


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
