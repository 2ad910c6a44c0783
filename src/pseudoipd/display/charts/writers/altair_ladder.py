"""A ladder as an Altair chart. It is a table, so the chart only places shapes and texts that are laid out."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pseudoipd.display.charts.parts.canvas import Canvas
from pseudoipd.display.charts.parts.lettering import FONT, STYLES
from pseudoipd.display.charts.parts.tones import DASHES

if TYPE_CHECKING:
    import altair as alt


def placed_chart(canvas: Canvas, colours: Mapping[str, str], width: float) -> "alt.LayerChart":
    import altair as alt

    shrink = width / canvas.width
    whole = _spec() | {"width": width, "height": canvas.height * shrink, "background": colours["paper"]}
    return alt.LayerChart.from_dict(whole | {"datasets": _datasets(canvas, colours, shrink)}, validate=False)


def _spec() -> dict[str, Any]:
    """Vega-Lite over named data sets. Labels are only ever data, and never part of an expression."""

    def unscaled(kind: str, *fields: str) -> dict[str, Any]:
        return {name: {"field": name, "type": kind, "scale": None} for name in fields}

    def layer(name: str, mark: dict[str, Any], numbers: str, words: str = "", **rest: Any) -> dict[str, Any]:
        encoding = unscaled("quantitative", "x", "y", *numbers.split()) | unscaled("nominal", *words.split())
        return {"data": {"name": name}, "mark": mark, "encoding": encoding | rest}

    def own(*fields: str) -> dict[str, Any]:
        return {name: {"expr": f"datum.{name}"} for name in fields}

    dashes = {"domain": list(DASHES), "range": [list(dash or (1, 0)) for dash in DASHES.values()]}
    corner: dict[str, Any] = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    painted = "strokeWidth fillOpacity"
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "padding": 0,
        "config": {"view": {"stroke": None}, "font": FONT},
        "layer": [
            layer(
                "shapes",
                {"type": "line", "strokeJoin": "round"},
                painted,
                "stroke fill",
                detail={"field": "shape", "type": "nominal"},
                order={"field": "step", "type": "quantitative"},
                strokeDash={"field": "dash", "type": "nominal", "scale": dashes, "legend": None},
            ),
            layer("circles", {"type": "point", "opacity": 1}, f"{painted} size", "stroke fill"),
            layer(
                "texts",
                {"type": "text", "baseline": "alphabetic", **own("align", "fontWeight")},
                "size",
                "fill",
                text={"field": "text", "type": "nominal"},
            ),
            layer(
                "tips",
                {"type": "rect", "fill": "transparent", "tooltip": {"expr": "datum.tip"}},
                "",
                **corner,
            ),
        ],
    }


def _datasets(canvas: Canvas, colours: Mapping[str, str], shrink: float) -> dict[str, list[dict[str, Any]]]:
    def scaled(**pixels: float) -> dict[str, Any]:
        return {name: round(value * shrink, 2) for name, value in pixels.items()}

    shapes, circles = [], []
    for number, (vertices, paint, radius) in enumerate(canvas.shapes):
        look = {
            "stroke": colours[paint.stroke] if paint.stroke else "transparent",
            "fill": colours[paint.fill] if paint.fill else "transparent",
            "fillOpacity": paint.opacity,
            **scaled(strokeWidth=paint.width),
        }
        if radius:
            circles += [{**scaled(x=x, y=y), "size": (2 * radius * shrink) ** 2, **look} for x, y in vertices]
        else:
            outline = enumerate([*vertices, vertices[0]] if paint.fill else vertices)
            look |= {"shape": number, "dash": paint.dash}
            shapes += [{**scaled(x=x, y=y), "step": step, **look} for step, (x, y) in outline]
    texts = [
        scaled(x=x, y=y, size=STYLES[style].size)
        | {"text": text, "align": align, "fill": colours[STYLES[style].tone]}
        | {"fontWeight": "bold" if STYLES[style].bold else "normal"}
        for x, y, text, align, style in canvas.texts
    ]
    tips = [{**scaled(x=x, y=y, x2=x2, y2=y2), "tip": dict(tip)} for x, y, x2, y2, tip, _ in canvas.hovers]
    return {"shapes": shapes, "circles": circles, "texts": texts, "tips": tips}
