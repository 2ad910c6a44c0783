"""Choosing Trials from Measurements."""

from pseudoipd.trials.selection.comparison import Comparison, comparison
from pseudoipd.trials.selection.selecting import doubts, rows_of, select, select_each

__all__ = ["Comparison", "comparison", "doubts", "rows_of", "select", "select_each"]
