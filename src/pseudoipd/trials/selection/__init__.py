"""Choosing Trials from Measurements."""

from pseudoipd.trials.selection.comparison import Comparison, comparison

__all__ = ["Comparison", "comparison"]
