"""What figures are described with, and how a description becomes shapes on a canvas."""

from pseudoipd.display.charts.parts.axes import hull, readable_span, widened
from pseudoipd.display.charts.parts.canvas import NO_EFFECT, PINNED, Badge, Pen
from pseudoipd.display.charts.parts.intervals import Interval
from pseudoipd.display.charts.parts.ladder import Cell, Column, Ladder, Row, Ruler, Section
from pseudoipd.display.charts.parts.plot import Layer, Panel, Plot, Scale

__all__ = [
    "NO_EFFECT", "PINNED", "Badge", "Cell", "Column", "Interval", "Ladder", "Layer", "Panel", "Pen", "Plot",
    "Row", "Ruler", "Scale", "Section", "hull", "readable_span", "widened",
]  # fmt: skip
