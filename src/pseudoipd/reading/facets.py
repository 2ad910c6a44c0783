"""What each row measures: its outcome, its scale, and the statistic that its numbers are."""

import re
from dataclasses import replace

import numpy as np

from pseudoipd.reading.arrays import Array, blank, filled_down, key_of, one_spelling
from pseudoipd.reading.columns import Column
from pseudoipd.reading.headers import LOCATIONS, SPREADS, parse
from pseudoipd.reading.pool import Pool, filled_if_sparse, is_sparse
from pseudoipd.reading.timing import visit_named

ROW_STATISTICS = frozenset({*LOCATIONS, *SPREADS, "n", "q3", "max", "ci_high"})
_EFFECT_MEASURES = frozenset({"or", "rr", "hr", "rd", "md", "smd", "wmd"})
_YES_AND_NO: dict[tuple[str, ...], tuple[str, str]] = {("se",): ("se", "sd"), ("median",): ("median", "mean")}
_DOMAIN_HEADER = re.compile(
    r"domain|construct|(clinical|health|study|target|type of) outcomes?|"
    r"outcomes?\W*(domain|construct|category|type|description|of interest|units?\)?|time ?point)"
)
_RANK = re.compile(
    r"primary|secondary|continuous|binary|dichotomous|categorical|(su|o)bjective|self|clinician|patient",
    re.IGNORECASE,
)
_OUTCOME_HEADER = re.compile(r"end ?points?|(primary|main) outcomes?|outcomes? (assessed|measured)")


def outcome_labels(pool: Pool, study: Array) -> dict[str, Array]:
    labels = {"outcome": blank(len(study)), "scale": blank(len(study))}
    outcomes = [column for column in pool.labelled("outcome") if _is_only(column, {"outcome"})]
    outcomes += [c for c in pool.columns if _OUTCOME_HEADER.fullmatch(key_of(c.text)) and c.is_free_text]
    outcomes = outcomes or [column for column in pool.columns if _names_domains(column)]
    outcomes.sort(key=lambda column: not column.fixed and column.is_all_numbers)
    if outcomes:
        values = pool.claim(outcomes[0], "outcome")
        labels["outcome"] = one_spelling(filled_down(values, None if is_sparse(values) else study))
    scales = list(filter(_names_scales, pool.labelled("scale", other_words=2)))
    scales += [column for column in outcomes[1:] if column.is_free_text and "measure" in column.text.lower()]
    if scales:
        labels["scale"] = one_spelling(filled_if_sparse(pool.claim(scales[0], "scale"), study))
    return labels


def _is_only(column: Column, labels: set[str]) -> bool:
    """Whether a header says no more than these labels, over cells that are names and not formats."""
    meaning = column.meaning
    says_more = meaning.arm or meaning.visit or meaning.effect or "kind" in meaning.marks
    is_format = all(map(_is_format, column.values))
    return bool(column.fixed) or (set(meaning.labels) <= labels and not says_more and not is_format)


def _names_domains(column: Column) -> bool:
    """Failing a column of outcomes, one of their domains keeps pain apart from sleep."""
    is_headed = column.is_free_text and _DOMAIN_HEADER.fullmatch(key_of(column.text))
    return bool(is_headed) and not column.share(lambda value: _RANK.match(value) or _is_format(value))


def _is_format(value: str) -> bool:
    return bool(key_of(value) in _EFFECT_MEASURES or statistics_named(value) or visit_named(value))


def _names_scales(column: Column) -> bool:
    """A "depression measure" is a scale; a "measure citation" is not."""
    last_word = re.split(r"[\W_]+", column.text.strip("() "))[-1]
    is_headed = not column.meaning.rest or bool(parse(last_word).labels) or last_word.lower() == "used"
    return bool(column.fixed) or (
        is_headed and _is_only(column, {"scale", "outcome"}) and not column.is_all_numbers
    )


def statistics_named(cell: str) -> tuple[str, ...]:
    """What a cell such as "SEM" or "median (IQR)" says that its row's numbers are."""
    meaning = parse(cell)
    statistics = tuple(name.rstrip("?") for name in meaning.statistics)
    if meaning.rest or (len(cell) == 1 and cell not in "nN") or not ROW_STATISTICS.issuperset(statistics):
        return ()
    return statistics


def format_columns(columns: list[Column]) -> list[Column]:
    """Columns that say, row by row, which statistic another column holds."""
    texts = [_spelt_out(column) for column in columns if column.is_free_text]
    return [column for column in texts if column.share(statistics_named) >= 0.75]


def _spelt_out(column: Column) -> Column:
    """Yes and no under "SE?" are SE and SD."""
    meaning = column.meaning
    names = _YES_AND_NO.get(meaning.statistics)
    if not names or meaning.rest or not column.is_flag:
        return column
    return replace(column, cells=np.where(column.is_yes, *names).astype(object))
