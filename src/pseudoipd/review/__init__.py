"""A review and its analyses: data, settings, judgements, and everything that follows from them."""

from pseudoipd.review.analysis import Analysis, analyse
from pseudoipd.review.record import Review
from pseudoipd.review.sources import load, open_source, read_review

__all__ = ["Analysis", "Review", "analyse", "load", "open_source", "read_review"]
