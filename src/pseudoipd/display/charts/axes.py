from pseudoipd.display.charts.parts.axes import Axis, hull  # noqa: F401
