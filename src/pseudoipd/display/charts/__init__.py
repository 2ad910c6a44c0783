"""Every figure, described once for the explorer, the reports and Altair."""

from pseudoipd.display.charts.catalogue import CHARTS, REVIEW_CHARTS, figures_of
from pseudoipd.display.charts.drawing import KINDS, Drawing
from pseudoipd.display.charts.figure import Figure, Look
from pseudoipd.display.charts.output import chart, image
from pseudoipd.display.charts.pinning import comparable

__all__ = [
    "CHARTS",
    "KINDS",
    "REVIEW_CHARTS",
    "Drawing",
    "Figure",
    "Look",
    "chart",
    "comparable",
    "figures_of",
    "image",
]
