"""The one Vega-Lite chart that every figure is shown through.

A figure is laid out in Python (see `canvas`) and reaches Vega as rows of marks, in pixels. The chart
therefore depends on nothing in an analysis: a live view is compiled once and then only fed rows, users'
labels are always data and never part of an expression, and a long figure can be cut into exact pages.

It is written in Altair's JSON form, since importing Altair takes longer than computing and laying out a
whole report. `output.chart` makes it an Altair chart, and the tests check it against Altair's schema.
"""

from functools import cache
from typing import Any

from pseudoipd.display.charts.lettering import FONT, STYLES

# Each tone on a light and on a dark page. The hues follow Okabe and Ito's, for colour-blind readers.
TONES = {
    "ink": ("#1b1f24", "#e8eaed"),
    "muted": ("#59626d", "#aab2bd"),
    "grid": ("#dfe3e8", "#3c424a"),
    "wash": ("#f3f5f8", "#24282e"),
    "paper": ("#ffffff", "#111111"),
    "accent": ("#0b5394", "#7cb8f2"),
    "blue": ("#0072b2", "#56b4e9"),
    "red": ("#c85200", "#f58a4b"),
    "green": ("#00875f", "#35c79a"),
    "purple": ("#a8508a", "#e0a0c6"),
    "amber": ("#b07a00", "#f0c04a"),
}
DASHES = {"solid": [1, 0], "dashed": [5, 3], "dotted": [1.5, 2.5], "dash-dot": [7, 2.5, 1.5, 2.5]}


@cache
def spec(width: int = 760, dark: bool = False) -> dict[str, Any]:
    """Vega-Lite over the named data sets of `canvas.LAYERS`. Shared between callers: do not change it."""
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "width": width,
        "height": 1,  # the view grows to hold its marks
        "autosize": "pad",
        "padding": 0,
        "background": "transparent",
        "config": {"view": {"stroke": None}, "font": FONT, "mark": {"invalid": None}},
        "layer": _layers(dark),
    }


def _layers(dark: bool) -> list[dict[str, Any]]:
    def pixels(*fields: str) -> dict[str, Any]:
        return {name: {"field": name, "type": "quantitative", "scale": None} for name in fields}

    def lookup(field: str, table: dict[str, Any]) -> dict[str, Any]:
        scale = {"type": "ordinal", "domain": list(table), "range": list(table.values())}
        return {"field": field, "type": "nominal", "scale": scale, "legend": None}

    def layer(name: str, mark: dict[str, Any], **encoding: Any) -> dict[str, Any]:
        if "detail" not in encoding:
            # Vega then moves the elements that it has instead of replacing them, which halves a repaint.
            encoding["key"] = {"field": "id", "type": "nominal"}
        return {"data": {"name": name}, "mark": {"aria": False, **mark}, "encoding": encoding}

    def own(*fields: str) -> dict[str, Any]:
        return {name: {"expr": f"datum.{name}"} for name in fields}

    colours = {name: pair[dark] for name, pair in TONES.items()}
    tone = lookup("tone", colours)
    corners = {**pixels("x", "y"), "x2": {"field": "x2"}, "y2": {"field": "y2"}}
    path = {
        **pixels("x", "y"),
        "detail": {"field": "path", "type": "nominal"},
        "order": {"field": "step", "type": "quantitative"},
    }
    stroke = {"stroke": tone, "strokeDash": lookup("dash", DASHES), **pixels("strokeWidth")}
    bold = [name for name, style in STYLES.items() if style.bold]
    text_mark = {
        "type": "text",
        "aria": True,
        "baseline": "middle",
        "fontWeight": {"expr": f"indexof({bold}, datum.style) < 0 ? 'normal' : 'bold'"},
        **own("align"),
    }
    words = {"field": "text", "type": "nominal"}
    text = {
        **pixels("x", "y"),
        "text": words,
        "description": words,
        "size": lookup("style", {name: style.size for name, style in STYLES.items()}),
        "color": lookup("style", {name: colours[style.tone] for name, style in STYLES.items()}),
    }
    hover = {"type": "rect", "fill": "transparent", "tooltip": {"expr": "datum.tip"}}
    return [
        layer("boxes", {"type": "rect"}, **corners, **pixels("opacity"), fill=tone),
        layer("bands", {"type": "line", "stroke": None}, **path, **pixels("opacity"), fill=tone),
        layer("rules", {"type": "rule"}, **corners, **stroke),
        layer("lines", {"type": "line", "strokeJoin": "round"}, **path, **stroke),
        layer("shapes", {"type": "line", "stroke": None}, **path, fill=tone),
        layer(
            "points",
            {"type": "point", "opacity": 1, "strokeWidth": 1.1, **own("shape", "size", "fillOpacity")},
            **pixels("x", "y"),
            stroke=tone,
            fill=lookup("fill", colours),
        ),
        layer("labels", text_mark, **text),
        layer("values", text_mark, **text),
        layer("tips", hover, **corners),
    ]
