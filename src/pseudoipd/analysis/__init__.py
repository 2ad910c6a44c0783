"""An analysis: trials, settings, and everything that follows from them."""

from pseudoipd.analysis.record import Analysis, analyse
from pseudoipd.analysis.sources import load, open_source

__all__ = ["Analysis", "analyse", "load", "open_source"]
