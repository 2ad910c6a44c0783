"""A document as a Word file, with Word's own headings, captions, lists and tables."""

from pseudoipd.reporting.writers.word.body import write

__all__ = ["write"]
