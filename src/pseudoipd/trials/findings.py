"""Everything that the reader, the checks and the conversion of medians doubt, as one frame."""

from collections.abc import Sequence

import pandas as pd

from pseudoipd.completion.checks import CHECKS
from pseudoipd.completion.completer import Completer
from pseudoipd.completion.fields import (
    VISIT_WORDS,
)
from pseudoipd.completion.medians import quantile_fields
from pseudoipd.notes import Note
from pseudoipd.settings import Settings


def checks_frame(completer: Completer, settings: Settings, flags: Sequence[Note]) -> pd.DataFrame:
    table = completer.table
    cells, conversions = completer.derived(settings)
    rows = [
        (
            flag.study or "",
            flag.arm or "",
            "warning",
            str(Note(flag.message, column=flag.column, value=flag.value)),
            flag.column or "",
            "reading",
        )
        for flag in flags
    ]
    rows += [
        (study, "", "warning", f"Set aside: {why}.", "", "set_aside")
        for study, why in completer.set_aside.items()
    ]
    for check in CHECKS:
        for found in check.find(cells, completer.context):
            arm = "" if found.whole_trial else table.arm[found.arm]
            rows.append(
                (
                    table.study[found.arm],
                    arm,
                    check.severity,
                    found.message,
                    ", ".join(found.columns),
                    check.name,
                )
            )
    for visit, done in conversions.items():
        doubts = [(i, why) for i, cautions in done.result.cautions.items() for why in cautions]
        for i, why in (*doubts, *done.result.unusable.items()):
            row = done.rows[i]
            columns = ", ".join(field for field in quantile_fields(visit) if table.has(field)[row])
            message = f"Quantiles of the {VISIT_WORDS[visit]} values: {why.rstrip('.')}."
            rows.append((table.study[row], table.arm[row], "note", message, columns, "quantiles"))
    position = {name: i for i, name in enumerate(table.names)}
    rows.sort(key=lambda row: (row[2] != "warning", position.get(row[0], -1)))
    return pd.DataFrame(rows, columns=["study", "arm", "severity", "message", "columns", "check"])
