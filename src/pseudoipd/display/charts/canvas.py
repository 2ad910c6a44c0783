"""A figure as rows of marks, in pixels from its top left corner."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pseudoipd.display.charts.lettering import LINE, plain, text_width, wrap

# Back to front. Text that moves with the settings is in "values", so "labels" need not be sent again.
LAYERS = ("boxes", "bands", "rules", "lines", "shapes", "points", "labels", "values", "tips")
MARGIN = 4

Rows = dict[str, list[dict[str, Any]]]
Vertex = tuple[float, float]
# Keys are the package's own words: the tooltip gives "title" and "image" special meanings.
Tip = Mapping[str, str]


@dataclass(frozen=True)
class Pen:
    """How a series is drawn. Series always differ in shape, dash or fill as well as in tone."""

    tone: str = "ink"
    shape: str | None = "circle"
    dash: str | None = "solid"
    width: float = 1.2
    hollow: bool = False
    shade: float = 0.0  # the opacity of a legend's patch


GRID = Pen("grid", None, width=0.8)
AXIS = Pen("ink", None, width=0.9)
NO_EFFECT = Pen("muted", None, width=1.0)
PINNED = Pen("amber", "circle", "dashed", 1.4, hollow=True)


class Canvas:
    """Collects marks. `bottom` is how far down the figure has been filled."""

    def __init__(self, width: float) -> None:
        self.width = width
        self.bottom: float = MARGIN
        self._rows: Rows = {name: [] for name in LAYERS}

    def rows(self) -> Rows:
        """The finished figure. A clear box behind everything gives the view its size."""
        frame = {**_corners(0, 0, self.width, self.bottom + MARGIN), "tone": "paper", "opacity": 0}
        layers = {**self._rows, "boxes": [frame, *self._rows["boxes"]]}
        for rows in layers.values():
            for place, row in enumerate(rows):
                row["id"] = place
        return layers

    def text(
        self, x: float, y: float, text: str, align: str = "left", style: str = "body", live: bool = False
    ) -> None:
        if text:
            row = {"x": _snap(x), "y": _snap(y), "text": plain(text), "align": align, "style": style}
            self._rows["values" if live else "labels"].append(row)

    def box(self, x: float, y: float, x2: float, y2: float, tone: str, opacity: float = 1.0) -> None:
        self._rows["boxes"].append({**_corners(x, y, x2, y2), "tone": tone, "opacity": round(opacity, 3)})

    def rule(self, x: float, y: float, x2: float, y2: float, pen: Pen) -> None:
        self._rows["rules"].append({**_corners(x, y, x2, y2), **_stroke(pen)})

    def line(self, vertices: Iterable[Vertex], pen: Pen) -> None:
        self._path("lines", vertices, _stroke(pen))

    def band(self, vertices: Iterable[Vertex], tone: str, opacity: float) -> None:
        """A translucent polygon, behind the lines."""
        self._path("bands", vertices, {"tone": tone, "opacity": opacity})

    def shape(self, vertices: Iterable[Vertex], tone: str) -> None:
        """A solid polygon, in front of the lines."""
        self._path("shapes", vertices, {"tone": tone})

    def point(self, x: float, y: float, pen: Pen, across: float = 7, opacity: float = 1.0) -> None:
        self._rows["points"].append(
            {
                "x": _snap(x),
                "y": _snap(y),
                "shape": pen.shape,
                "size": _snap(across * across),
                "tone": pen.tone,
                "fill": "paper" if pen.hollow else pen.tone,
                "fillOpacity": opacity,
            }
        )

    def tip(self, x: float, y: float, x2: float, y2: float, tip: Tip) -> None:
        """Show a tooltip while the pointer is inside a box."""
        self._rows["tips"].append({**_corners(x, y, x2, y2), "tip": tip})

    def paragraph(self, text: str, style: str = "note") -> None:
        """Add wrapped text below what is there."""
        for line in wrap(text, self.width - 2 * MARGIN, style):
            self.text(MARGIN, self.bottom + LINE / 2, line, style=style, live=True)
            self.bottom += LINE

    def legend(self, entries: Sequence[tuple[str, Pen]]) -> None:
        """Add a key below what is there, on as many lines as it needs."""
        x: float = MARGIN
        y = self.bottom + LINE / 2 + 2
        for name, pen in entries:
            sample = 22 if pen.dash else 12
            length = sample + 5 + text_width(name, "key")
            if x > MARGIN and x + length > self.width - MARGIN:
                x, y = MARGIN, y + LINE + 3
            if pen.shade:
                self.box(x, y - 5, x + sample, y + 5, pen.tone, pen.shade)
            if pen.dash:
                self.rule(x, y, x + sample, y, pen)
            if pen.shape:
                self.point(x + sample / 2, y, pen)
            self.text(x + sample + 5, y, name, style="key", live=True)
            x += length + 16
        if entries:
            self.bottom = y + LINE / 2 + 3

    def _path(self, layer: str, vertices: Iterable[Vertex], look: dict[str, Any]) -> None:
        rows = self._rows[layer]
        path = rows[-1]["path"] + 1 if rows else 0
        rows.extend(
            {"x": _snap(x), "y": _snap(y), "path": path, "step": step, **look}
            for step, (x, y) in enumerate(vertices)
        )


def _snap(pixels: float) -> float:
    # Several times faster than round(), and gives a plain float for NumPy's too.
    return int(pixels * 10 + 0.5) / 10


def _corners(x: float, y: float, x2: float, y2: float) -> dict[str, Any]:
    return {"x": _snap(x), "y": _snap(y), "x2": _snap(x2), "y2": _snap(y2)}


def _stroke(pen: Pen) -> dict[str, Any]:
    return {"tone": pen.tone, "dash": pen.dash, "strokeWidth": pen.width}
