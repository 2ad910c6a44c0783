"""Reports: a notebook is run on an analysis, and exported as HTML, PDF or a notebook."""

from pseudoipd.reporting.export import report
from pseudoipd.reporting.templates import TEMPLATES, copy_template

__all__ = ["TEMPLATES", "copy_template", "report"]
