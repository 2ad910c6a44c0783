"""Every figure, drawn once for the explorer and the reports."""

from pseudoipd.display.charts.catalogue import CHARTS
from pseudoipd.display.charts.figure import Figure
from pseudoipd.display.charts.output import chart, image, vega_lite

__all__ = ["CHARTS", "Figure", "chart", "image", "vega_lite"]
