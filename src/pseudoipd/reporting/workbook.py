"""An analysis's tables as a workbook, with their numbers unrounded."""

from pathlib import Path

import pandas as pd

from pseudoipd.display import prose
from pseudoipd.display.methods import methods
from pseudoipd.display.tables import TABLES
from pseudoipd.review import Analysis
from pseudoipd.trials.writing import write_workbook


def workbook(analysis: Analysis, title: str | None, scratch: Path) -> bytes:
    """A sheet of words, then one for each table that applies."""
    tables = {
        key.replace("_", " ").capitalize(): found
        for key, build in TABLES.items()
        if (found := build(analysis))
    }
    described = methods(analysis)
    words = [
        *([("Title", title)] if title else []),
        ("Finding", prose.headline(analysis)),
        ("Verdict", analysis.sensitivity.verdict),
        *(("Note", note) for note in prose.caveats(analysis)),
        *(("Methods", paragraph) for paragraph in described.paragraphs),
        *((f"Reference {number}", cited) for number, cited in enumerate(described.references, 1)),
        *((f"Sheet: {name}", " ".join([f"{table.title}.", *table.notes])) for name, table in tables.items()),
    ]
    sheets = {name: table.frame() for name, table in tables.items()}
    # A cell has no room for a mark, so each value's origin gets a row.
    sheets["Values by origin"] = analysis.trials.origins()
    summary = pd.DataFrame(words, columns=["Item", "Text"])
    return write_workbook({"Summary": summary, **sheets}, scratch / "tables.xlsx").read_bytes()
