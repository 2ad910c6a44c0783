"""Reading the sheet, and correcting its cells: the cards of the Sheet page, and of an analysis's Data tab."""

from collections.abc import Mapping

from pseudoipd.explorer.data import grid, sheet
from pseudoipd.explorer.data.line import how_read
from pseudoipd.explorer.view import Card

__all__ = ["SHEET_CARDS", "TRIAL_CARDS", "how_read"]

SHEET_CARDS: Mapping[str, Card] = {"questions": sheet.questions, "source": sheet.source}
TRIAL_CARDS: Mapping[str, Card] = {"trials": grid.trials}
