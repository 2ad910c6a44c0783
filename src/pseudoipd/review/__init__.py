"""An analysis: trials, settings, and everything that follows from them."""

from pseudoipd.review.analysis import Analysis, analyse
from pseudoipd.review.sources import load, open_source

__all__ = ["Analysis", "analyse", "load", "open_source"]
