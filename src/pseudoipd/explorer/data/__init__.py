"""Reading the sheet, and correcting its cells: the cards of the Sheet page, and of an analysis's Data tab."""

from collections.abc import Mapping

from pseudoipd.explorer.data import arms, bar, inspector, preview, table
from pseudoipd.explorer.data.line import how_read
from pseudoipd.explorer.view import Card

__all__ = ["SHEET_CARDS", "TRIAL_CARDS", "how_read"]

SHEET_CARDS: Mapping[str, Card] = {
    "sheet:bar": bar.bar,
    "sheet:table": table.table,
    "sheet:picked": inspector.inspector,
    "sheet:preview": preview.preview,
}
TRIAL_CARDS: Mapping[str, Card] = {"trials": arms.trials}
