"""A plot as an ordinary Altair chart: each layer has a data frame in the reader's units, and real encodings."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from pseudoipd.display.charts.parts.axes import Axis
from pseudoipd.display.charts.parts.lettering import FONT, wrap
from pseudoipd.display.charts.parts.plot import Layer, Panel, Plot, Scale
from pseudoipd.display.charts.parts.tones import DASHES

_AXIS_ROOM = 55
_SHAPES = {"x": "M-1,-1L1,1M-1,1L1,-1"}
_KEY_SYMBOLS = {"line": "stroke", "rule": "stroke", "area": "square", "rect": "square"}


def plot_chart(plot: Plot, colours: Mapping[str, str], width: float) -> alt.LayerChart | alt.ConcatChart:
    """Layers for one panel, and a concatenation of those for several."""
    fitting = int(width // (plot.narrowest + _AXIS_ROOM)) if plot.narrowest else 1
    across = min(max(fitting, 1), len(plot.panels))
    series = _Series(plot, colours)
    panels = [_panel(panel, series, width / across - _AXIS_ROOM, width / across) for panel in plot.panels]
    whole: Any = panels[0]
    if len(panels) > 1 or plot.panels[0].headings:
        whole = alt.concat(*panels, columns=across, spacing=12)
    if lines := [line for text in (*plot.statistics, *plot.notes) for line in wrap(text, width, "key")]:
        footing = alt.Title(lines, orient="bottom", anchor="start", fontSize=10, fontWeight="normal")
        whole = whole.properties(title=footing)
    return (
        whole.configure(font=FONT, background=colours["paper"])
        .configure_axis(titleFontWeight="normal", labelLimit=0)
        .configure_legend(orient="bottom", labelLimit=0, columns=max(int(width // 220), 1))
        .configure_view(stroke=None)
    )


class _Series:
    """The scales that give every named layer its colour and symbol, and so make the legend."""

    def __init__(self, plot: Plot, colours: Mapping[str, str]) -> None:
        self.colours = colours
        fronts = {name: layers[-1] for name, layers in plot.series.items() if layers[-1].mark != "heat"}
        pens = [layer.pen for layer in fronts.values()]
        symbols = [_KEY_SYMBOLS.get(layer.mark, layer.pen.shape) for layer in fronts.values()]
        self.colour = alt.Scale(domain=list(fronts), range=[colours[pen.tone] for pen in pens])
        self.shape = alt.Scale(domain=list(fronts), range=[_SHAPES.get(name, name) for name in symbols])


def _panel(panel: Panel, series: _Series, width: float, room: float) -> alt.LayerChart:
    layers = [chart for layer in panel.layers if len(layer) for chart in _layer(layer, panel, series)]
    chart = alt.LayerChart(layer=layers, width=round(width), height=panel.height)
    if not panel.headings:
        return chart
    (title, style), *rest = panel.headings
    subtitle = [line for text, _ in rest for line in wrap(text, room, "key")]
    heading = alt.Title(
        list(wrap(title, room, style)), subtitle=subtitle, anchor="start", fontSize=11, subtitleFontSize=10
    )
    return chart.properties(title=heading)


def _layer(layer: Layer, panel: Panel, series: _Series) -> list[alt.Chart]:
    data: dict[str, Any] = {}
    encoding: dict[str, Any] = {}
    for channel, scale, starts, ends in (
        ("x", panel.x, layer.x, layer.x2),
        ("y", panel.y, layer.y, layer.y2),
    ):
        if ends and scale.categories:
            starts, ends = [(start + end) / 2 for start, end in zip(starts, ends, strict=True)], ()
        if starts:
            field = scale.field + "_low" * bool(ends)
            data[field] = _shown(scale, starts)
            encoding[channel] = _position(field, scale, upright=channel == "y", grid=panel.grid)
        if ends:
            data[f"{scale.field}_high"] = _shown(scale, ends)
            encoding[f"{channel}2"] = {"field": f"{scale.field}_high"}
    if layer.values:
        data["estimate"] = layer.values
    if layer.tips:
        data["label"] = [tip["title"] for tip in layer.tips]
        encoding["tooltip"] = list(data)
    if layer.sizes:
        data["area"] = [size**2 for size in layer.sizes]
        encoding["size"] = alt.Size("area:Q", scale=None)
    if layer.texts:
        data["text"] = layer.texts
    places = {channel: encoding[channel] for channel in "xy" if channel in encoding}
    if layer.mark == "heat":
        encoding["color"] = alt.Color("estimate:Q", title=layer.name, scale=alt.Scale(scheme="lightgreyteal"))
    elif layer.name:
        data["series"] = layer.name
        encoding["color"] = alt.Color("series:N", title=None, scale=series.colour)
        if layer.mark == "point":
            encoding["shape"] = alt.Shape("series:N", title=None, scale=series.shape)
    frame = pd.DataFrame(data)
    marks = (
        []
        if layer.mark == "text"
        else [alt.Chart(frame, mark=_mark(layer, series.colours)).encode(**encoding)]
    )
    if layer.texts:
        beside: dict[str, Any] = {"align": "left", "dx": 7} if layer.mark == "point" else {}
        marks.append(alt.Chart(frame).mark_text(fontSize=10, **beside).encode(text="text:N", **places))
    return marks


def _shown(scale: Scale, values: Sequence[float]) -> list[Any]:
    if scale.categories:
        return [scale.categories[round(place)] for place in values]
    shown = [math.exp(min(value, 700)) for value in values] if scale.log else values
    return [value if math.isfinite(value) else math.nan for value in shown]


def _position(field: str, scale: Scale, upright: bool, grid: bool) -> dict[str, Any]:
    axis = None if scale.hidden else alt.Axis(title=scale.title or None, grid=grid and upright, labelAngle=0)
    if scale.categories:
        order = alt.Scale(domain=list(scale.categories), reverse=upright and not scale.falling)
        return {"field": field, "type": "ordinal", "scale": order, "axis": axis}
    ends = Axis.over(scale.span, 0, 500, log=scale.log, exact=scale.exact)
    domain = _shown(scale, (ends.low, ends.high))
    along = alt.Scale(type="log" if scale.log else "linear", domain=domain, nice=False, reverse=scale.falling)
    return {"field": field, "type": "quantitative", "scale": along, "axis": axis}


def _mark(layer: Layer, colours: Mapping[str, str]) -> alt.MarkDef:
    pen = layer.pen
    look: dict[str, Any] = {"color": colours[pen.tone], "opacity": pen.opacity, "clip": layer.mark != "point"}
    if layer.mark == "point":
        look |= {"shape": _SHAPES.get(pen.shape, pen.shape), "filled": not pen.hollow and pen.shape != "x"}
    elif layer.mark in ("line", "rule"):
        look |= {"strokeWidth": pen.width, "strokeDash": list(DASHES[pen.dash] or (1, 0))}
    elif layer.mark == "area":
        look["orient"] = "horizontal" if layer.x2 else "vertical"
    return alt.MarkDef(type="rect" if layer.mark == "heat" else layer.mark, **look)
