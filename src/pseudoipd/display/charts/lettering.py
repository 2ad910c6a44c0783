from pseudoipd.display.charts.parts.lettering import STYLES, text_width, wrap  # noqa: F401
