"""One table, from its cells to its arms."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pseudoipd.errors import DataError
from pseudoipd.reading import assembly, changes, contrasts, people, revman, roles, rows
from pseudoipd.reading.account import Account
from pseudoipd.reading.arm_columns import ArmColumns, arm_columns, row_arms
from pseudoipd.reading.arrays import Array, blank, distinct, each, groups, variety
from pseudoipd.reading.columns import Column, columns_of, split_shared_cells
from pseudoipd.reading.design import check_direction, crossed_over, design_labels
from pseudoipd.reading.facets import outcome_labels
from pseudoipd.reading.filtering import flag_exclusions, keep_where, without_shifted
from pseudoipd.reading.footnotes import flag_comments, with_footnotes
from pseudoipd.reading.headers import parse
from pseudoipd.reading.legends import decoded
from pseudoipd.reading.measures import find_measures
from pseudoipd.reading.merging import into_arms
from pseudoipd.reading.notation import Notation
from pseudoipd.reading.outcomes import choose_outcome
from pseudoipd.reading.pool import Pool
from pseudoipd.reading.records import Records
from pseudoipd.reading.repairs import repair
from pseudoipd.reading.request import Request
from pseudoipd.reading.rivals import one_for_each_field
from pseudoipd.reading.routing import route_by_format
from pseudoipd.reading.slots import Slot, check_trial_sizes, fill_slots, flag_unusual_means
from pseudoipd.reading.study_columns import row_studies, study_columns
from pseudoipd.reading.tables import Table, is_numeric
from pseudoipd.reading.timing import PERCENT, visit_labels, visit_named
from pseudoipd.reading.unpivot import unpivot
from pseudoipd.reading.visits import choose_visit
from pseudoipd.wording import listed

_PERCENTILE = re.compile(r"\d ?(st|nd|rd|th)?[ _.]?(per)?centile", re.IGNORECASE)


@dataclass(frozen=True)
class Arms:
    """What a table gave: the chosen outcome's arms, and those of its other outcomes."""

    frame: pd.DataFrame
    context: pd.DataFrame | None


def read_table(table: Table, request: Request, account: Account) -> Arms:
    table, study_headers, remarks = _tidied(table, request, account)
    columns = {column.header: column for column in columns_of(table, request)}
    for header, column in columns.items():
        account.headers[header] = "moderator" if column.values and column.fixed != "ignore" else "ignore"
        account.values[header] = column.cells
    pool = Pool([column for column in columns.values() if column.fixed != "ignore"], account)
    study = row_studies(table, [columns[header] for header in study_headers], pool, request)
    naming = arm_columns(pool, study)
    free = [column for column in pool.columns if column not in (naming.name, naming.role)]
    measures = find_measures(free, remarks, len(distinct(study)), naming.control_rows(free), account)
    notation = Notation.of((measure.cells for measure in measures), request.decimal, table.typed)
    slots = _slots(with_footnotes(measures, remarks, study, account), notation, pool)
    _need_result(slots, table, account)
    check_trial_sizes(slots, study)
    flag_comments(pool.columns, study, account)

    records = repair(_records(table, slots, study, naming, pool))
    records = without_shifted(keep_where(records, table, request.where or {}, study), table)
    records, others = choose_outcome(roles.assign_roles(records, request.control), request.outcome)
    records = roles.with_controls(roles.pick_arms(records, request.arms))
    records = people.summarise(choose_visit(records, request.time))
    records = contrasts.settle_contrasts(records, request.contrast)

    sizes = [slot.column for slot in slots if slot.field.startswith("n_")]
    arms = assembly.usable(into_arms(records, pool.columns, study_headers, sizes))
    check_direction(arms)
    flag_exclusions(arms, pool.columns)
    moderators = assembly.moderators_of(arms, pool.columns, study, notation)
    return Arms(assembly.frame_of(arms, moderators), assembly.context_of(others))


def _tidied(table: Table, request: Request, account: Account) -> tuple[Table, list[str], list[str]]:
    """The table with only its trials' rows; the headers that name the study; and its titles and notes."""
    _need_rows(table)
    if revman.is_revman(table):
        table = _need_rows(revman.flattened(table, account))
    table = split_shared_cells(rows.with_arms_unnested(rows.without_filled_values(table, account)))
    account.headers |= dict.fromkeys(table.headers, "moderator")
    # Section headings are not a column yet.
    told = {header: field for header, field in (request.columns or {}).items() if header != rows.SECTION}
    pool = Pool(columns_of(table, replace(request, columns=told)), account)
    headers = [column.header for column in study_columns(table, pool, request)]
    table, remarks = rows.without_remarks(table, next(iter(headers), None), account)
    if len(headers) == 1 and not any(parse(text).arm or parse(text).number for text in table.texts):
        table = rows.with_arms_out_of_names(table, headers[0])
    return decoded(_need_rows(table), remarks), headers, remarks


def _need_rows(table: Table) -> Table:
    if not len(table.lines):
        raise DataError("The sheet has headers, but no trials under them.")
    return table


def _slots(measures: list[Column], notation: Notation, pool: Pool) -> list[Slot]:
    """Read the columns of numbers, and take them out of the pool."""
    account = pool.account
    slots = fill_slots(changes.without_percent_units(measures), notation, account)
    slots = one_for_each_field(changes.split_percent_cells(slots), account)
    changes.check_signs(slots, account)
    slots = contrasts.treatment_minus_control(contrasts.without_effect_correlations(slots, account), account)
    flag_unusual_means(slots, account)
    for column in pool.columns:
        if account.headers[column.header] == "moderator" and _PERCENTILE.search(column.text):
            account.skip_column(
                column.header, "a table takes the median and quartiles, but no other percentile"
            )
    pool.columns = [column for column in pool.columns if account.headers[column.header] == "moderator"]
    return route_by_format(slots, pool)


def _need_result(slots: list[Slot], table: Table, account: Account) -> None:
    if any(slot.is_result or slot.field.startswith("diff_") for slot in slots):
        return
    fields = {header: account.headers[header] for header in table.headers}
    known = [
        f"{header} ({field})" for header, field in fields.items() if field not in ("moderator", "ignore")
    ]
    unknown = [header for header, field in fields.items() if field == "moderator"]
    numeric = [h for h in unknown if any(map(is_numeric, table.column(h))) and not _says_otherwise(h)]
    shares = [{h: "events_percent"} for h in numeric if "percent" in parse(h).marks]
    counts = [{h: "events"} for h in numeric if all(map(str.isdigit, distinct(table.column(h))))]
    # Where arms run across, one column is never enough.
    can_choose = any(slot.field.startswith("n_") for slot in slots) and not any(
        slot.place[0] for slot in slots
    )
    raise DataError(
        "No column is recognisable as a result: a mean, median, change, count of events or difference.\n"
        f"  Recognised: {listed(known, 40) or 'none'}\n  Not recognised: {listed(unknown, 40) or 'none'}\n"
        f'Say what they are, as in columns={{{(numeric or ["your header"])[-1]!r}: "mean_followup"}}, or "events", '
        'or "events_percent". If arms run across, add the arm: "mean_followup_control".',
        choices={"columns": shares + counts} if can_choose and shares + counts else None,
    )


def _says_otherwise(header: str) -> bool:
    meaning = parse(header)
    return bool(meaning.labels or meaning.statistics) or "code" in meaning.marks


def _records(table: Table, slots: list[Slot], study: Array, arms: ArmColumns, pool: Pool) -> Records:
    """Label each row, and turn whatever runs across the columns into records of its own."""
    size, layout = len(study), pool.account.layout
    fields = {slot.field for slot in slots}
    is_wide = any(slot.place[0] for slot in slots)
    is_long = not is_wide and (any(slot.is_result for slot in slots) or arms.role is not None)
    layout.append("arms across" if is_wide else "one row per arm" if is_long else "contrasts only")
    own = {"study": study, "arm": blank(size), "role": blank(size), "detail": blank(size)}
    if is_long:
        own |= row_arms(arms, pool, study)
    own |= outcome_labels(pool, study)
    needs_visits = any(field.endswith("_") for field in fields - {"n_"})
    own |= visit_labels(pool, study, needs_visits, bool(fields & {"mean_baseline", "median_baseline"}))
    own |= design_labels(pool, study)
    own["kind"] = np.where(each(visit_named, own["unit"]) == PERCENT, PERCENT, own["kind"])
    own["contrast"] = contrasts.stated_kinds(pool, size) if any("diff_" in f for f in fields) else blank(size)
    own["crossed"] = crossed_over(pool, size)
    own |= {"person": people.row_people(pool, size), "is_person": np.zeros(size, dtype=bool)}
    if "baseline" in own["visit"]:
        layout.append("visits down the rows")
    if not any(own["visit"]):
        changes.check_bare_means(slots)
    if not any(own["outcome"]):
        own["outcome"] = _sections_as_outcomes(own, pool)
    records = unpivot(table, slots, own, pool)
    records = records if is_wide or is_long else contrasts.with_both_arms(records, pool)
    return records.replace(stated=records["role"])


def _sections_as_outcomes(own: dict[str, Array], pool: Pool) -> Array:
    """Sections that list the same trials again are outcomes; otherwise they are subgroups."""
    for column in pool.columns:
        if column.header == rows.SECTION and not column.fixed:
            if (variety(groups(own["study"], own["arm"], own["visit"]), column.cells) > 1).mean() > 0.5:
                return pool.claim(column, "outcome")
            pool.account.notes.append(
                f"The sections ({listed(column.cells)}) are taken for subgroups of one outcome. "
                f"If they are outcomes, pass columns={{{rows.SECTION!r}: 'outcome'}}."
            )
    return own["outcome"]
