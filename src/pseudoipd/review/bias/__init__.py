"""Risk of bias: the tools, the reviewer's ratings, and the table that they make."""

from pseudoipd.review.bias.ratings import Rating, Ratings
from pseudoipd.review.bias.table import BiasTable, bias_table
from pseudoipd.review.bias.tools import LEVELS, OVERALL, TOOLS, Level, Tool

# The trial-level column that holds each trial's overall rating, for a subgroup or a filter.
COLUMN = "Overall risk of bias"

__all__ = [
    "COLUMN",
    "LEVELS",
    "OVERALL",
    "TOOLS",
    "BiasTable",
    "Level",
    "Rating",
    "Ratings",
    "Tool",
    "bias_table",
]
