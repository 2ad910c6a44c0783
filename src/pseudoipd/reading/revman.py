"""RevMan 5's export, in which comparisons, outcomes, subgroups and studies are rows of one table."""

import numpy as np

from pseudoipd.reading.account import Account
from pseudoipd.reading.arrays import (
    Array,
    blank,
    each,
    filled_down,
    first_where,
    groups,
    joined,
    key_of,
    variety,
)
from pseudoipd.reading.rows import skip_rows
from pseudoipd.reading.tables import Table

_NUMBERING = ("comparison number", "outcome number", "subgroup number")
# RevMan writes 0 in the cells that an outcome's type does not use.
_USED_BY = {
    "DIC": ("events", "total"),
    "CON": ("mean", "sd", "total"),
    "IV": ("total", "effect estimate", "se"),
}
_NUMBERS = ("events", "mean", "sd", "total", "effect estimate", "se")
_RATIO_WORDS = ("ratio", "or", "rr", "hr")


def is_revman(table: Table) -> bool:
    return {*_NUMBERING[:2], "name"} <= set(map(key_of, table.headers))


def flattened(table: Table, account: Account) -> Table:
    """One row per study and outcome, with the names that RevMan gave on the rows above."""
    size = len(table.lines)
    by_key = {key_of(header): table.column(header) for header in table.headers}
    name, data_type = by_key["name"], by_key.get("data type", blank(size))
    comparison, outcome, subgroup = (by_key.get(key, blank(size, "0")) for key in _NUMBERING)
    is_heading = np.zeros(size, dtype=bool)
    names = []
    for depth, number in enumerate((comparison, outcome, subgroup), 1):
        group = groups(*(comparison, outcome, subgroup)[:depth])
        is_own = ~is_heading & (np.r_[True, group[1:] != group[:-1]]) & (number != "0")
        is_own &= (outcome == "0") if depth == 1 else True
        names.append(np.where(number != "0", first_where(group, np.where(is_own, name, ""), is_own), ""))
        is_heading |= is_own
    is_repeated = variety(groups(names[1]), groups(comparison, outcome)) > 1
    numbered = joined(comparison + "." + outcome, names[1])
    whole = groups(comparison, outcome)

    def from_outcome_row(values: Array) -> Array:
        return first_where(whole, values, is_heading)

    kind, measure = from_outcome_row(data_type), from_outcome_row(by_key.get("effect measure", blank(size)))
    columns = {"Study": name, "Outcome": np.where(is_repeated, numbered, names[1]), "Subgroup": names[2]}
    columns["Review comparison"] = names[0]
    is_ratio = each(lambda text: bool(set(text.lower().split()) & set(_RATIO_WORDS)), measure, bool)
    for header in table.headers:
        key, values = key_of(header), table.column(header)
        statistic = key.removesuffix(" 1").removesuffix(" 2")
        if statistic in _NUMBERS:
            is_used = np.array([statistic in _USED_BY.get(text, _NUMBERS[:4]) for text in kind])
            is_unknown_n = (kind == "IV") & (values == "0") & (statistic == "total")
            columns[header] = np.where(is_used & ~is_unknown_n & ~(is_ratio & (kind == "IV")), values, "")
        elif key.startswith("group label"):
            columns[header] = from_outcome_row(values)
        elif key == "year of study":
            columns["Year"] = filled_down(values, name)
        elif key not in (*_NUMBERING, "name"):
            account.skip_column(header, "RevMan's own settings and results")
    account.layout.append("RevMan 5 export")
    headers = list(columns)
    cells = np.column_stack([np.asarray(values, dtype=object) for values in columns.values()])
    table = Table(table.name, headers, headers, cells, table.lines, table.shifted, table.titles, table.typed)
    return skip_rows(table, is_heading, "a comparison, outcome or subgroup, not a trial", account)
