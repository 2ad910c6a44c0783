"""From Measurements and the keywords of `read` to Trials."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from pseudoipd.completion.fields import FIELDS, NUMBER_FIELDS
from pseudoipd.errors import DataError
from pseudoipd.notes import Note
from pseudoipd.trials.columnar import (
    COLUMNS_IN_LINE,
    Records,
    Values,
    anywhere,
    distinct,
    key_of,
    members,
    several,
)
from pseudoipd.trials.findings import findings_in
from pseudoipd.trials.frames import plain
from pseudoipd.trials.measurements import Measurements
from pseudoipd.trials.provenance import Reading, Unused
from pseudoipd.trials.record import Edit, Trials
from pseudoipd.trials.selection.arms import pick_arms, with_roles
from pseudoipd.trials.selection.frame import columns_of, context_of, usable, with_one_size, without_people
from pseudoipd.trials.selection.outcomes import choose_outcome, keep_where, named_as_one, wanted_records
from pseudoipd.trials.selection.repeats import into_arms
from pseudoipd.trials.selection.visits import choose_visit, settle_visits
from pseudoipd.trials.selection.work import Work, has_result
from pseudoipd.wording import listed


def select(
    measurements: Measurements,
    outcome: Any = None,
    time: Any = None,
    control: Any = None,
    arms: Any = None,
    where: Mapping[str, Any] | None = None,
    needs_control: bool = True,
) -> Trials:
    """One outcome at one visit. Raises DataError, with remedies, for what the sheet and the keywords leave open.

    Without `needs_control`, a trial that has no known control is kept, and its first arm is given that role.
    """
    work = _begin(measurements, outcome=outcome, time=time, control=control, arms=arms, where=where)
    records = choose_outcome(work, _candidates(work), several(outcome))
    _answered(work, records)
    records = choose_visit(work, settle_visits(work, _in_line(work, records)), time)
    chosen = _arms(work, records, needs_control)
    _answered(work, chosen, is_last=True)
    return _trials(work, chosen)


def select_each(
    measurements: Measurements,
    outcome: Any = None,
    time: Any = None,
    control: Any = None,
    arms: Any = None,
    where: Mapping[str, Any] | None = None,
    needs_control: bool = True,
) -> list[Trials]:
    """One table for each outcome, scale and visit. A window keeps all visits in it, and a time the nearest."""
    asked = _begin(measurements, outcome=outcome, time=time, control=control, arms=arms, where=where)
    records = _candidates(asked)
    _answered(asked, records, is_last=True)
    found, empty = [], None
    for work, own in _parts(asked, _in_line(asked, records), time):
        try:
            found.append(_trials(work, _arms(work, own, needs_control)))
        except DataError as error:
            if error.note.code != "no_trials":
                raise
            empty = error
    if not found:
        raise empty or DataError(Note("No trial has a visit at that time.", code="no_visit"))
    return found


def doubts(measurements: Measurements, trials: Trials | None = None) -> list[Note]:
    """A note for every impossible, unreadable or doubtful cell, with its place in `facts["cell"]`."""
    if trials is not None and trials.reading and trials.reading.arms:
        arms = trials.reading.arms
        found = [
            *_sheet_flags(measurements, arms),
            *(own for note in trials.findings() for own in _placed(measurements, arms, note)),
        ]
    elif len(measurements.records):
        found = [
            note
            for note in measurements.notes
            if "cell" in note.facts and not _is_corrected(measurements, note)
        ]
        asked = _begin(measurements)
        asked.choices = {**asked.choices, "repeated": "first", "control_size": "whole"}
        for work, records in _parts(asked, _numbered(measurements.records), None):
            arms = records.labelled(
                role=np.where(records["role"] == "control", "control", "treatment").astype(object),
                arm=records["arm"] + " " + records["record"].astype(str).astype(object),
            )
            with suppress(DataError):
                arms = _arms(work, records, needs_control=False, keeps_gaps=True)
            found += [
                own
                for note in _findings(_frozen(columns_of(work, arms)))
                for own in _placed(measurements, arms, note)
            ]
    else:
        found = []
    return list(
        {
            (str(note), *note.facts["cell"]): note
            for note in found
            if note.severity != "note" and "cell" in note.facts
        }.values()
    )


def _frozen(columns: Mapping[str, Values]) -> tuple[tuple[str, tuple[Any, ...] | bytes], ...]:
    own = {name: values for name, values in columns.items() if name in FIELDS}
    return tuple((name, v.tobytes() if v.dtype == float else tuple(v)) for name, v in own.items())


@lru_cache(maxsize=128)  # so that correcting one cell checks only its own outcome again
def _findings(columns: tuple[tuple[str, tuple[Any, ...] | bytes], ...]) -> tuple[Note, ...]:
    return findings_in(
        {name: np.frombuffer(v) if isinstance(v, bytes) else np.array(v, dtype=object) for name, v in columns}
    )


def _begin(measurements: Measurements, **given: Any) -> Work:
    said = {keyword: value for keyword, value in given.items() if value is not None}
    if "where" in said:
        said["where"] = {**measurements.choices.get("where", {}), **said["where"]}
    return Work(measurements, {**measurements.choices, **said})


def _numbered(records: Records) -> Records:
    return records.labelled(record=np.arange(len(records)))


def _candidates(work: Work) -> Records:
    """The records of the outcomes that may be meant, in the rows that are wanted."""
    measurements = work.measurements
    _raise_first(work, [question for question in measurements.questions if "outcomes" not in question.facts])
    if not len(measurements.records):
        _raise_first(work, list(measurements.questions))
        raise DataError(Note("No trial in the sheet has a result.", code="no_trials"))
    _raise_first(
        work,
        [
            q
            for q in measurements.questions
            if measurements.outcomes.keys() <= set(q.facts["outcomes"])
            and not q.facts.keys() & {"rows", "mixed"}
        ],
    )
    wishes = several(work.choices.get("outcome"))
    at = (
        wanted_records(work, wishes)
        if wishes
        else np.sort(np.concatenate(list(measurements.positions.values())))
    )
    records = measurements.records.take(at).labelled(record=at)
    reporting = set(records["study"]) if wishes else ()
    if wishes and (others := [study for study in measurements.studies if study not in reporting]):
        work.unused.append(Unused(listed(others), "", "does not report this outcome"))
    return keep_where(work, records, work.choices.get("where") or {})


def _answered(work: Work, records: Records, is_last: bool = False) -> None:
    """A question holds up only a selection that uses the rows and the outcomes that it is about."""
    measurements, outcomes = work.measurements, set(work.measurements.records["outcome"][records["record"]])
    open_ = []
    for question in (
        question for question in measurements.questions if outcomes.intersection(question.facts["outcomes"])
    ):
        headers = question.facts.get("headers", ())
        if "rows" in question.facts and not measurements.in_rows(question)[records["line"]].any():
            continue
        if "mixed" in question.facts and not (
            is_last and len(set(measurements.columns[headers[0]][records["line"]])) > 1
        ):
            continue
        open_.append(question)
    _raise_first(work, open_)


def _raise_first(work: Work, questions: list[Note]) -> None:
    filtered = set(map(key_of, work.choices.get("where") or ()))
    for question in questions:
        if not (
            question.code == "drop_column" and filtered.issuperset(map(key_of, question.facts["headers"]))
        ):
            read = [
                f"{header} as {meaning}"
                for header, meaning in work.measurements.reading.columns
                if meaning != "moderator"
            ]
            unread = [
                header for header, meaning in work.measurements.reading.columns if meaning == "moderator"
            ]
            shown = [
                Note(f"{words}: {listed(own, 24)}.", code="columns_read")
                for words, own in (("Read", read), ("Taken to describe the trials", unread))
                if own
            ]
            raise DataError(question, shown)


def _in_line(work: Work, records: Records) -> Records:
    for note in (note for note in work.measurements.notes if note.code == "shifted"):
        records = work.set_aside(
            records,
            dict.fromkeys(records["study"][work.measurements.in_rows(note)[records["line"]]], note.message),
        )
    return records


def _parts(asked: Work, records: Records, time: Any) -> Iterator[tuple[Work, Records]]:
    """Each outcome, scale and visit, with its baseline."""
    records = settle_visits(asked, records)
    for rows in members(records.by("outcome", "scale"), np.ones(len(records), bool)):
        own = records.take(np.array(rows))
        is_later = has_result(own) | ((own["gap"] != "") & ~own["is_baseline"])
        visits = (
            members(own.by("visit", "time"), is_later)
            if time is None or isinstance(time, list | tuple)
            else [np.flatnonzero(is_later).tolist()]
        )
        for visit in visits:
            work = Work(asked.measurements, asked.choices, reasons=dict(asked.reasons))
            is_own = np.isin(np.arange(len(own)), visit)
            is_own = anywhere(own.by("study"), is_own) & (
                is_own | ~has_result(own) & (own["is_baseline"] | (own["time"] == own["time"][visit[0]]))
            )
            try:
                yield work, own.take(is_own) if time is None else choose_visit(work, own.take(is_own), time)
            except DataError as error:
                if error.note.code != "no_visit":
                    raise


def _arms(work: Work, records: Records, needs_control: bool, keeps_gaps: bool = False) -> Records:
    if len(records):
        records = pick_arms(
            work,
            with_roles(work, records, work.choices.get("control"), needs_control),
            work.choices.get("arms"),
        )
    if len(records):
        records = into_arms(work, without_people(work, named_as_one(work, records)))
    if len(records) and not keeps_gaps:
        records = usable(work, records)
    if not len(records):
        summary = Note(
            "No trial in the sheet can be used." + " Each is set aside:" * bool(work.reasons),
            code="no_trials",
        )
        raise DataError(
            summary, [Note(reason, study, code="set_aside") for study, reason in work.reasons.items()]
        )
    return with_one_size(records)


def _trials(work: Work, arms: Records) -> Trials:
    measurements, columns = work.measurements, columns_of(work, arms)
    arms = arms.labelled(arm=columns["arm"])
    known = {None, *arms["study"], *work.reasons}
    flags = [
        flag for flag in (*_sheet_flags(measurements, arms, work.reasons), *work.flags) if flag.study in known
    ]
    try:
        trials = Trials.from_frame(
            columns,
            set_aside=work.reasons,
            reading=_reading(work, arms),
            context=context_of(work, arms),
            flags=flags,
        )
    except DataError as error:
        problems = [next(_placed(measurements, arms, problem), problem) for problem in error.problems]
        raise DataError(
            error.note, [*problems, *(flag for flag in flags if flag.code == "not_a_number")]
        ) from None
    return replace(trials, edits=edits) if (edits := tuple(_edits(measurements, arms))) else trials


def _reading(work: Work, arms: Records) -> Reading:
    measurements = work.measurements
    sheet, outcomes = measurements.reading, set(measurements.records["outcome"][arms["record"]])
    notes = [
        note
        for note in measurements.notes
        if "cell" not in note.facts
        and note.code != "shifted"
        and not outcomes.isdisjoint(note.facts.get("outcomes", outcomes))
    ]
    said = {
        keyword: list(own) if isinstance(own, tuple) else own
        for keyword in ("outcome", "time", "control", "arms", "where")
        if (own := work.choices.get(keyword)) is not None
    }
    return replace(
        sheet,
        unused=(*sheet.unused, *work.unused),
        notes=tuple(dict.fromkeys([*(str(note) for note in notes if note.severity == "note"), *work.notes])),
        cautions=tuple(dict.fromkeys([*(note for note in notes if note.severity != "note"), *work.cautions])),
        outcome=arms["outcome"][0],
        measure=stated[0] if len(stated := distinct(arms["measure"])) == 1 else "",
        plan=sheet.plan and replace(sheet.plan, answers={**sheet.plan.answers, **said}),
        arms=arms,
    )


def _is_corrected(measurements: Measurements, note: Note) -> bool:
    cells = measurements.records.cells
    numbers = (cells[field][record] for record, field, *_ in measurements.corrected if field in cells)
    return any(number >= 0 and list(measurements.cell(number)) == note.facts["cell"] for number in numbers)


def _sheet_flags(
    measurements: Measurements, arms: Records, set_aside: Mapping[str, str] | None = None
) -> list[Note]:
    """The reader's notes about cells of these arms' rows."""
    if not (notes := [note for note in measurements.notes if "cell" in note.facts and note.code != "bound"]):
        return []
    outcomes = set(measurements.records["outcome"][arms["record"]])
    lines = {
        *arms["line"],
        *(line for cells in arms.cells.values() for line in cells[cells >= 0] // COLUMNS_IN_LINE),
    }
    rows = set(map(tuple, measurements.lines[list(lines)].tolist()))
    return [
        note
        for note in notes
        if (tuple(note.facts["cell"][:2]) in rows or note.study in (set_aside or ()))
        and outcomes.intersection(note.facts.get("outcomes", ()))
        and not _is_corrected(measurements, note)
    ]


def _placed(measurements: Measurements, arms: Records, note: Note) -> Iterator[Note]:
    """A note about an arm's fields, once for each of the sheet's cells that gave them."""
    rows = np.flatnonzero((arms["study"] == note.study) & (note.arm is None or arms["arm"] == note.arm))
    for field in (field for field in note.facts.get("columns", ()) if field in arms.cells):
        for at in (at for at in rows if arms.cells[field][at] >= 0 and not np.isnan(arms.numbers[field][at])):
            cell = measurements.cell(arms.cells[field][at])
            yield note.changed(row=cell.row + 1, facts={**note.facts, "cell": list(cell)})


def _as_number(text: str) -> float | str | None:
    try:
        return float(text)
    except ValueError:
        return text or None


def _edits(measurements: Measurements, arms: Records) -> Iterator[Edit]:
    """The corrections that reach these arms."""
    for note in (note for note in measurements.notes if note.code == "corrected"):
        for field, numbers in arms.cells.items():
            for at in np.flatnonzero(numbers % COLUMNS_IN_LINE == note.facts["cell"][2]):
                if field in NUMBER_FIELDS and list(measurements.cell(numbers[at])) == note.facts["cell"]:
                    old, new = plain([_as_number(note.facts["text"]), arms.numbers[field][at]])
                    yield Edit(arms["study"][at], arms["arm"][at], field, old, new)
    cells = measurements.records.cells
    for record, field, old, new in measurements.corrected:
        is_own = arms["record"] == record
        if (
            field in arms.cells
            and cells[field][record] >= 0
            and not is_own.any()
            and measurements.records["is_baseline"][record]
        ):
            is_own = arms.cells[field] == cells[field][record]
        for at in np.flatnonzero(is_own):
            yield Edit(arms["study"][at], arms["arm"][at], field, *plain([old, new]))
