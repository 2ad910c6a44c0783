"""Codes that the sheet explains, as in "Group (0 = drug, 1 = placebo)"."""

import re
from dataclasses import replace

from pseudoipd.reading.arm_names import control_strength
from pseudoipd.reading.arrays import distinct
from pseudoipd.reading.cells import is_missing
from pseudoipd.reading.headers import parse
from pseudoipd.reading.tables import Table

_LONGEST_LEGEND = 300
_ENTRY = re.compile(r"(?<![\w.])(\d) ?[=:] ?([^\W\d][^,;/()=]*?)(?= ?(?:[,;/().]|$| \d ?[=:]))")
_ABOUT_ARMS = re.compile(
    r"(\W|notes?|key|codes?|coding|groups?|arms?|conditions?|treatments?)*(\d ?[=:]|\w+ ?= ?\d)",
    re.IGNORECASE,
)
_TURNED_ENTRY = re.compile(r"([^\W\d][\w -]*?) ?= ?(\d)(?![\d.]\d)")


def legend_of(text: str) -> dict[str, str]:
    """Each code's label."""
    text = text[:_LONGEST_LEGEND]
    return dict(_ENTRY.findall(text)) or {code: label for label, code in _TURNED_ENTRY.findall(text)}


def arm_legend(remarks: list[str]) -> dict[str, str]:
    """The codes of a title or note that says which is the control."""
    legends = (legend_of(remark) for remark in remarks if _ABOUT_ARMS.match(remark))
    return next((legend for legend in legends if any(control_strength(x) > 1 for x in legend.values())), {})


def decoded(table: Table, remarks: list[str]) -> Table:
    """The table with labels in place of the codes of its arms and visits."""
    of_arms = arm_legend(remarks)
    for place, text in enumerate(table.texts):
        own = legend_of(text)
        stem = re.split(r"[(\[:,]|\d ?=", text)[0].strip() if own else text
        meaning = parse(stem)
        is_arm = bool({"arm", "role"} & set(meaning.labels) or meaning.arm)
        if (
            not (own or (of_arms and is_arm))
            or meaning.statistics
            or not (is_arm or "time" in meaning.labels)
        ):
            continue
        legend = own or of_arms
        codes = {cell for cell in distinct(table.cells[:, place]) if not is_missing(cell)}
        # "Control (1 = yes)" explains nothing that the header does not.
        is_telling = not {"yes", "no"} & {label.lower() for label in legend.values()}
        cells, texts = table.cells.copy(), [*table.texts[:place], stem, *table.texts[place + 1 :]]
        if is_telling and all(map(str.isdigit, codes)):
            cells[:, place] = [legend.get(cell, cell) for cell in cells[:, place]]
        table = replace(table, cells=cells, texts=texts)
    return table
