"""Setting a plot's panels out in rows and on pages, with their axes and key."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from pseudoipd.display.charts.parts.axes import Axis
from pseudoipd.display.charts.parts.canvas import AXIS, GRID, MARGIN, Canvas
from pseudoipd.display.charts.parts.layers import Frame, heat_key
from pseudoipd.display.charts.parts.lettering import LINE, text_width, wrap
from pseudoipd.display.charts.parts.plot import Panel, Plot, Scale

_BETWEEN = 30
_RIGHT = 14
_SAMPLES: Mapping[str, Literal["stroke", "marker", "patch"]] = {
    "point": "marker", "line": "stroke", "rule": "stroke", "area": "patch", "rect": "patch",
}  # fmt: skip


def lay_out_plot(plot: Plot, width: float, page_height: float | None) -> list[Canvas]:
    """One canvas a page, each with the titles and the key."""
    layout = _Layout(plot, width)
    pages: list[list[Sequence[Panel]]] = [[]]
    if page_height is None or len(layout.rows) == 1:
        return [layout.page(layout.rows)]
    furniture = used = layout.page([]).height
    for row in layout.rows:
        height = layout.row_height(row)
        if pages[-1] and used + height > page_height:
            pages.append([])
            used = furniture
        pages[-1].append(row)
        used += height
    return list(map(layout.page, pages))


class _Layout:
    def __init__(self, plot: Plot, width: float) -> None:
        self.plot, self.width = plot, width
        panels = plot.panels
        ticks = {text for panel in panels for _, text in _axis(panel.y, panel.height, 0, upright=True).ticks}
        lines = (line for text in ticks for line in self._tick_lines(text))
        self.left = MARGIN + 8 + max((text_width(line, "key") for line in lines), default=0)
        room = width - self.left - _RIGHT + _BETWEEN
        across = max(int(room // (plot.narrowest + _BETWEEN)), 1) if plot.narrowest else 1
        across = math.ceil(len(panels) / math.ceil(len(panels) / across))  # the rows are evened out
        self.panel_width = room / across - _BETWEEN
        self.rows = [panels[first : first + across] for first in range(0, len(panels), across)]

    def _tick_lines(self, text: str) -> tuple[str, ...]:
        return wrap(text, 0.42 * self.width, "key")

    def _headings(self, panel: Panel) -> list[tuple[str, str]]:
        return [
            (line, style) for text, style in panel.headings for line in wrap(text, self.panel_width, style)
        ]

    def _heading_height(self, row: Sequence[Panel]) -> float:
        return 8 + LINE * max(len(self._headings(panel)) for panel in row) + 3 * bool(row[0].headings)

    def _panel_height(self, panel: Panel) -> float:
        lines = max((len(self._tick_lines(text)) for text in panel.y.categories), default=0)
        return max(panel.height, len(panel.y.categories) * lines * LINE)

    def row_height(self, row: Sequence[Panel]) -> float:
        return self._heading_height(row) + self._panel_height(row[0]) + 21 * (not row[0].x.hidden)

    def page(self, rows: Sequence[Sequence[Panel]]) -> Canvas:
        canvas, plot = Canvas(self.width), self.plot
        canvas.paragraph(plot.panels[0].y.title, "body")
        for row in rows:
            top = canvas.bottom + self._heading_height(row)
            for column, panel in enumerate(row):
                self._panel(canvas, panel, self.left + column * (self.panel_width + _BETWEEN), top)
            canvas.bottom += self.row_height(row)
        if title := plot.panels[-1].x.title:
            centre = (self.left + self.width - _RIGHT) / 2
            for text in wrap(title, 2 * (self.width - centre - MARGIN)):
                canvas.text(centre, canvas.bottom + LINE / 2, text, "center")
                canvas.bottom += LINE
        canvas.bottom += 6
        for layer in plot.panels[0].layers:
            if layer.mark == "heat":
                heat_key(canvas, layer)
        key = {
            name: samples
            for name, layers in plot.series.items()
            if (samples := [(_SAMPLES[each.mark], each.pen) for each in layers if each.mark in _SAMPLES])
        }
        canvas.footing(plot.statistics, key, plot.notes)
        return canvas

    def _panel(self, canvas: Canvas, panel: Panel, left: float, top: float) -> None:
        for rise, (text, style) in enumerate(reversed(self._headings(panel))):
            canvas.text(left, top - 5 - (rise + 0.5) * LINE, text, style=style)
        bottom = top + self._panel_height(panel)
        start, end = (top, bottom) if panel.y.falling else (bottom, top)
        upright = _axis(panel.y, start, end, upright=True)
        frame = Frame(canvas, _axis(panel.x, left, left + self.panel_width), upright)
        if not panel.y.hidden:
            self._upright_axis(frame, panel.grid, labelled=left == self.left)
        if not panel.x.hidden:
            _level_axis(frame)
        frame.draw(panel.layers)

    def _upright_axis(self, frame: Frame, grid: bool, labelled: bool) -> None:
        """As grid lines, or as a line with ticks."""
        canvas, x, y = frame.canvas, frame.x, frame.y
        for value, text in y.ticks:
            canvas.rule(x.start - 4, y(value), x.end if grid else x.start, y(value), GRID if grid else AXIS)
            lines = self._tick_lines(text) if labelled else ()
            for index, line in enumerate(lines):
                canvas.text(
                    x.start - 7, y(value) + LINE * (index - (len(lines) - 1) / 2), line, "right", "key"
                )
        if not grid:
            canvas.rule(x.start, frame.top, x.start, frame.bottom, AXIS)


def _level_axis(frame: Frame) -> None:
    canvas, x = frame.canvas, frame.x
    canvas.rule(x.start, frame.bottom, x.end, frame.bottom, AXIS)
    for value, text in x.thinned():
        canvas.rule(x(value), frame.bottom, x(value), frame.bottom + 4, AXIS)
        # A label at the very end stays out of the next panel's way.
        slack = text_width(text, "key") / 2 - (_BETWEEN / 2 - 2)
        centre = min(max(x(value), x.start + slack), x.end - slack)
        canvas.text(centre, frame.bottom + 12, text, "center", "key")


def _axis(scale: Scale, start: float, end: float, upright: bool = False) -> Axis:
    if scale.categories:
        return Axis(-0.5, len(scale.categories) - 0.5, start, end, list(enumerate(scale.categories)))
    axis = Axis.over(
        scale.span, start, end, log=scale.log, exact=scale.exact, upright=upright, ticks=scale.ticks
    )
    return replace(axis, ticks=[]) if scale.hidden else axis
