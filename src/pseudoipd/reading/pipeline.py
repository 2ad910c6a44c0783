"""One table, from its cells to its arms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pseudoipd.errors import DataError
from pseudoipd.reading import assembly, contrasts, facets, labels, people, revman, roles, rows
from pseudoipd.reading.arrays import (
    Array,
    anywhere,
    blank,
    distinct,
    each,
    filled_down,
    groups,
    key_of,
    variety,
)
from pseudoipd.reading.cells import Notation
from pseudoipd.reading.columns import Column, columns_of, find_header, split_shared_cells
from pseudoipd.reading.design import design_labels, is_flag, is_yes
from pseudoipd.reading.headers import parse
from pseudoipd.reading.labels import Pool
from pseudoipd.reading.measures import find_measures, is_location
from pseudoipd.reading.merging import into_arms
from pseudoipd.reading.outcomes import choose_outcome
from pseudoipd.reading.records import Records
from pseudoipd.reading.repairs import repair
from pseudoipd.reading.request import Account, Request, ask, listed, several
from pseudoipd.reading.slots import Slot, check_bare_means, fill_slots
from pseudoipd.reading.tables import Table
from pseudoipd.reading.unpivot import unpivot
from pseudoipd.reading.visits import choose_visit


@dataclass(frozen=True)
class Arms:
    """What a table gave: the chosen outcome's arms, and those of its other outcomes."""

    frame: pd.DataFrame
    context: pd.DataFrame | None


def read_table(table: Table, request: Request, account: Account) -> Arms:
    _need_rows(table)
    if revman.is_revman(table):
        table = revman.flattened(table, account)
    table = split_shared_cells(rows.with_arms_unnested(rows.without_filled_values(table, account)))
    account.headers |= dict.fromkeys(table.headers, "moderator")
    named = labels.study_columns(
        table, Pool(columns_of(table, replace(request, columns=_without_section(request))), account), request
    )
    study_headers = [column.header for column in named]
    table, remarks = rows.without_remarks(table, next(iter(study_headers), None), account)
    _need_rows(table)
    account.headers |= dict.fromkeys(table.headers, "moderator")
    account.values |= {header: table.column(header) for header in table.headers}
    columns = columns_of(table, request)
    pool = Pool([column for column in columns if column.fixed != "ignore"], account)
    study = _studies(table, [c for h in study_headers for c in columns if c.header == h], pool, request)
    arm_columns = labels.arm_columns(pool, study)
    claimed = (arm_columns.name, arm_columns.role)
    free = [column for column in pool.columns if column not in claimed]
    measures = find_measures(free, remarks, len(distinct(study)), _runs_down(arm_columns, free), account)
    notation = Notation.of((measure.cells for measure in measures), request.decimal, table.typed)
    slots = fill_slots(measures, notation, account)
    _need_outcome(slots, table, account)
    for column in free:
        if account.headers[column.header] == "moderator" and re.search(
            r"\d ?(st|nd|rd|th)?[ _.]?(per)?centile", column.text, re.I
        ):
            account.skip_column(
                column.header, "of the percentiles, a table takes only the 0th, 25th, 50th, 75th and 100th"
            )
    used = {header for header, field in account.headers.items() if field != "moderator"}
    pool.columns = [column for column in pool.columns if column.header not in used]
    records = _records(table, slots, study, arm_columns, pool)
    records = _where(repair(records), table, request.where or {}, study)
    records = records.set_aside(_shifted(records, table))
    records = roles.assign_roles(records, request.control)
    records, others = choose_outcome(records, request.outcome)
    records = roles.with_controls(roles.pick_arms(records, request.arms))
    records = people.summarise(choose_visit(records, request.time))
    records = contrasts.settle_contrasts(records, request.contrast)
    spare = [column for column in pool.columns if column.values]
    arms = assembly.usable(into_arms(records, spare, study_headers))
    assembly.check_direction(arms)
    assembly.flag_exclusions(arms, spare)
    for column in columns:
        if column.fixed == "ignore" or (column in pool.columns and not column.values):
            account.headers[column.header] = "ignore"
    moderators = assembly.moderators_of(arms, spare, study, notation)
    return Arms(assembly.frame_of(arms, moderators), assembly.context_of(others))


def _without_section(request: Request) -> dict[Any, str | None]:
    return {header: field for header, field in (request.columns or {}).items() if header != rows.SECTION}


def _need_rows(table: Table) -> None:
    if not len(table.lines):
        raise DataError("The sheet has headers, but no trials under them.")


def _studies(table: Table, named: list[Column], pool: Pool, request: Request) -> Array:
    whole = blank(len(table.lines), request.name or table.name or "unnamed trial")
    # A bare "id" that never repeats numbers people, if the rows have arms.
    is_serial = bool(named) and named[0].text.lower() == "id" and len(distinct(named[0].cells)) == len(whole)
    is_one_trial = (not named or is_serial) and labels.arm_columns(pool, whole).role is not None
    if named and not is_one_trial:
        names = labels.study_names(named, pool, request.study is not None)
        return np.where(names == "", "unnamed trial", names).astype(object)
    pool.account.notes.append("No column names the studies; study= would choose one.")
    return whole if is_one_trial else each(lambda line: f"{table.line_word} {line}", table.lines)


def _runs_down(arms: labels.ArmColumns, free: list[Column]) -> bool:
    """Whether a column of arms is to be believed, when headers may name arms too."""
    sizes = {(c.meaning.arm, c.meaning.number) for c in free if c.meaning.statistics == ("n",) and c.values}
    return arms.name is not None and (arms.role is not None or len(sizes) < 2)


def _need_outcome(slots: list[Slot], table: Table, account: Account) -> None:
    if not any(
        slot.field.startswith("diff_")
        or (is_location(slot.column) and not slot.field.endswith("baseline"))
        or slot.field.startswith(("q1_", "min_"))
        for slot in slots
    ):
        known = [
            f"{header} ({field})"
            for header, field in account.headers.items()
            if field not in ("moderator", "ignore")
        ]
        unknown = [header for header, field in account.headers.items() if field == "moderator"]
        counts = [
            h for h in unknown if all(map(str.isdigit, distinct(table.column(h)))) and not parse(h).labels
        ]
        raise DataError(
            "No column is recognisable as a result: a mean, median, change, count of events or difference.\n"
            f"  Recognised: {listed(known, 40) or 'none'}\n  Not recognised: {listed(unknown, 40) or 'none'}\n"
            f'Say what they are, as in columns={{{(unknown or table.headers)[-1]!r}: "mean_followup"}}. '
            'If arms run across, add the arm: "mean_followup_control".',
            choices={"columns": [{header: "events"} for header in counts]} if counts and known else None,
        )


def _records(table: Table, slots: list[Slot], study: Array, arms: labels.ArmColumns, pool: Pool) -> Records:
    size, account = len(study), pool.account
    is_wide = any(slot.place[0] for slot in slots)
    has_results = any(
        is_location(slot.column) and "diff_" not in slot.field and not slot.field.endswith("baseline")
        for slot in slots
    )
    own = {"study": study, "arm": blank(size), "role": blank(size), "detail": blank(size)}
    is_long = not is_wide and (has_results or (arms.role is not None))
    if is_long:
        own |= labels.row_labels(_need_arms(arms, pool, study), pool, study)
    account.layout.append("arms across" if is_wide else "one row per arm" if is_long else "contrasts only")
    baselines = [
        ~np.isnan(slot.numbers) for slot in slots if slot.field in ("mean_baseline", "median_baseline")
    ]
    needs_visits = any(slot.field.endswith("_") and slot.field != "n_" for slot in slots)
    own |= facets.outcome_labels(pool, study)
    own |= facets.visit_labels(pool, study, needs_visits, np.any([np.zeros(size, bool), *baselines], axis=0))
    own |= design_labels(pool, study)
    own["kind"] = np.where(
        each(facets.visit_named, own["unit"]) == facets.PERCENT, facets.PERCENT, own["kind"]
    )
    own["contrast"] = (
        contrasts.stated_kinds(pool, size) if any("diff_" in s.field for s in slots) else blank(size)
    )
    own["crossed"] = _crossed_over(pool, size)
    persons = (
        [c for c in pool.columns if c.fixed == "person"]
        or pool.labelled("person")
        or [c for c in pool.columns if c.text.lower() == "id"]
    )
    own["person"] = persons[0].cells if persons else blank(size)
    own["is_person"] = np.zeros(size, dtype=bool)
    if not (own["visit"] != "").any():
        check_bare_means(slots)
    if (own["visit"] == "baseline").any():
        account.layout.append("visits down the rows")
    _headings_as_outcomes(own, pool)
    records = unpivot(table, slots, own, pool)
    records = records if is_wide or is_long else contrasts.with_both_arms(records)
    return records.replace(stated=records["role"])


def _need_arms(arms: labels.ArmColumns, pool: Pool, study: Array) -> labels.ArmColumns:
    if arms.name is None:
        trial = groups(study)
        options = [
            c.header for c in pool.columns if not c.fixed and (variety(trial, c.cells) > 1).mean() > 0.5
        ]
        if options:
            ask("No column is recognisable as the arm.", columns=[{header: "arm"} for header in options])
        raise DataError(
            "The sheet shows only one arm for each trial. Give each arm a row, with a column that names it, or "
            'say which columns are whose, as in columns={"your header": "mean_followup_control"}.'
        )
    return arms


def _crossed_over(pool: Pool, size: int) -> Array:
    """Rows measured after the control arm was treated too."""
    for column in pool.columns:
        if (
            re.fullmatch(r"(post|after)[ _.-]?cross[ _.-]?over", column.text, re.I)
            and is_flag(column)
            and not column.fixed
        ):
            return is_yes(column)
    return np.zeros(size, dtype=bool)


def _headings_as_outcomes(own: dict[str, Array], pool: Pool) -> None:
    """Sections that list the same trials again are outcomes; otherwise they are subgroups."""
    column = next((c for c in pool.columns if c.header == rows.SECTION and not c.fixed), None)
    if column and not (own["outcome"] != "").any():
        is_repeated = variety(groups(own["study"], own["arm"], own["visit"]), column.cells) > 1
        if is_repeated.mean() > 0.5:
            own["outcome"] = pool.claim(column, "outcome")
        else:
            pool.account.notes.append(
                f"The sections ({listed(column.cells)}) are taken for subgroups of one outcome. "
                f"If they are outcomes, pass columns={{{rows.SECTION!r}: 'outcome'}}."
            )


def _where(records: Records, table: Table, where: Mapping[Any, Any], study: Array) -> Records:
    for name, wanted in where.items():
        header = find_header(table, name, "where")
        cells = table.column(header)
        if labels.is_sparse(cells):
            cells = filled_down(
                cells, None if records.account.headers[header] in ("study", "outcome") else study
            )
        keys = {key_of(value) for value in several(wanted) or [""]}
        matches = each(
            lambda cell, keys=keys: bool(
                {key_of(cell), key_of(cell).replace(",", ".").removesuffix(".0")} & keys
            ),
            cells,
            bool,
        )
        if not matches.any():
            ask(
                f"No row has {wanted!r} under {header!r}.",
                where=[{header: value} for value in distinct(cells)],
            )
        keep = matches[records["row"]]
        # Choosing a visit by its column does not discard baseline.
        if re.search("time|visit|week|month|day", header, re.I) or records.account.headers[header] in (
            "time",
            "visit",
        ):
            keep |= (records["visit"] == "baseline") & anywhere(records.by("study"), keep)
        records = records.without(~keep, f"{header} is not {listed(several(wanted))}")
    return records


def _shifted(records: Records, table: Table) -> dict[str, str]:
    is_shifted = table.shifted[records["row"]]
    return {
        study: f"the cells of {records.place([row])} do not line up with the headers; look for a stray or missing separator"
        for study, row in zip(records["study"][is_shifted], records["row"][is_shifted], strict=True)
    }
