"""The plan's open questions, raised when a selection depends on them."""

from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.trials.columnar import (
    Records,
    key_of,
)
from pseudoipd.trials.selection.work import Work
from pseudoipd.wording import listed


def check_answered(work: Work, records: Records, is_last: bool = False) -> None:
    """A question holds up only a selection that uses the rows and the outcomes that it is about."""
    measurements, outcomes = work.measurements, set(work.measurements.records["outcome"][records["record"]])
    open_ = []
    for question in (own for own in measurements.questions if outcomes.intersection(own.facts["outcomes"])):
        if "rows" in question.facts and not measurements.in_rows(question)[records["line"]].any():
            continue
        if question.facts.keys() & {"last", "mixed"} and not is_last:
            continue
        if "mixed" in question.facts and not _is_mixed(work, records, question):
            continue
        open_.append(question)
    raise_first(work, open_)


def _is_mixed(work: Work, records: Records, question: Note) -> bool:
    """Whether these records differ in the column that a question is about."""
    columns, header = work.measurements.columns, question.facts["headers"][0]
    return len(set(columns[header if header in columns else f"{header} (sheet)"][records["line"]])) > 1


def raise_first(work: Work, questions: list[Note]) -> None:
    filtered = set(map(key_of, work.choices.get("where") or ()))
    for question in questions:
        is_answered = question.code == "drop_column" and filtered >= {*map(key_of, question.facts["headers"])}
        if not is_answered:
            raise DataError(question, columns_read(work))


def columns_read(work: Work) -> list[Note]:
    """So that no error is a dead end."""
    columns, plan = work.measurements.reading.columns, work.measurements.reading.plan
    skipped = [column for column in plan.columns if column.meaning.kind == "ignore"] if plan else []
    lists = {
        "Read": [f"{header} as {meaning}" for header, meaning in columns if meaning != "moderator"],
        "Taken to describe the trials": [header for header, meaning in columns if meaning == "moderator"],
    }
    asked = {header for own in work.measurements.questions for header in own.facts.get("headers", ())}
    for column in (column for column in skipped if column.reason and column.header not in asked):
        lists.setdefault(f"Not used, as {column.reason}", []).append(column.header)
    return [Note(f"{words}: {listed(own, 24)}.", code="columns_read") for words, own in lists.items() if own]
