"""A figure as shapes and texts, in pixels from its top left corner. Every writer starts from this."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from pseudoipd.display.charts.parts.lettering import LINE, STYLES, plain, text_width, wrap

MARGIN = 4

Vertex = tuple[float, float]
Align = Literal["left", "center", "right"]
# A tooltip's "title", then its names and values.
Tip = Mapping[str, str]

# The outlines of markers one pixel across, named as in Vega-Lite where it has them.
SYMBOLS: Mapping[str, Sequence[Vertex]] = {
    "square": ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)),
    "diamond": ((-0.6, 0), (0, -0.6), (0.6, 0), (0, 0.6)),
    "triangle-up": ((-0.55, 0.4), (0, -0.55), (0.55, 0.4)),
    "triangle-down": ((-0.55, -0.4), (0, 0.55), (0.55, -0.4)),
    "triangle-left": ((0.4, -0.55), (-0.55, 0), (0.4, 0.55)),
    "triangle-right": ((-0.4, -0.55), (0.55, 0), (-0.4, 0.55)),
    "x": ((-0.5, -0.5), (0.5, 0.5), (0, 0), (-0.5, 0.5), (0.5, -0.5), (0, 0)),
}


class Pen(NamedTuple):
    """How a series is drawn. Series always differ in shape, dash or fill as well as in tone.

    `opacity` is that of whatever the pen fills.
    """

    tone: str = "ink"
    shape: str = "circle"
    dash: str = "solid"
    width: float = 1.2
    hollow: bool = False
    opacity: float = 1.0


GRID = Pen("grid", width=0.8)
AXIS = Pen("ink", width=0.9)
NO_EFFECT = Pen("muted", width=1.0)
PINNED = Pen("amber", "circle", "dashed", 1.4, hollow=True)


class Badge(NamedTuple):
    """A traffic light: a disc of one tone, with a sign on it."""

    tone: str
    sign: str


# One part of an entry in a key.
Sample = tuple[Literal["stroke", "marker", "patch"], Pen] | Badge


class Paint(NamedTuple):
    stroke: str | None
    fill: str | None = None
    width: float = 1.1
    dash: str = "solid"
    opacity: float = 1.0


class Shape(NamedTuple):
    """A line through its vertices, closed if it is filled; or, with a radius, a circle about the only one."""

    vertices: Sequence[Vertex]
    paint: Paint
    radius: float = 0


class Text(NamedTuple):
    """`y` is its baseline."""

    x: float
    y: float
    text: str
    align: Align
    style: str


class Hover(NamedTuple):
    """A box that shows a tooltip. `link` names the analysis that a click on it opens."""

    x: float
    y: float
    x2: float
    y2: float
    tip: Tip
    link: str = ""


class Canvas:
    """Collects marks. `bottom` is how far down the figure has been filled."""

    def __init__(self, width: float) -> None:
        self.width = width
        self.bottom: float = MARGIN
        self.texts: list[Text] = []
        self.hovers: list[Hover] = []
        self._behind: list[Shape] = []
        self._in_front: list[Shape] = []

    @property
    def height(self) -> float:
        return self.bottom + MARGIN

    @property
    def shapes(self) -> list[Shape]:
        """From back to front."""
        return self._behind + self._in_front

    def text(self, x: float, y: float, text: str, align: Align = "left", style: str = "body") -> None:
        """One line, with its middle at `y`."""
        if text:
            self.texts.append(Text(x, y + 0.34 * STYLES[style].size, plain(text), align, style))

    def patch(self, vertices: Sequence[Vertex], pen: Pen) -> None:
        """A filled polygon, behind the lines."""
        self._behind.append(Shape(vertices, Paint(None, pen.tone, opacity=pen.opacity)))

    def box(self, x: float, y: float, x2: float, y2: float, pen: Pen) -> None:
        self.patch(((x, y), (x2, y), (x2, y2), (x, y2)), pen)

    def line(self, vertices: Sequence[Vertex], pen: Pen) -> None:
        self._in_front.append(Shape(vertices, Paint(pen.tone, None, pen.width, pen.dash)))

    def rule(self, x: float, y: float, x2: float, y2: float, pen: Pen) -> None:
        self.line(((x, y), (x2, y2)), pen)

    def polygon(self, vertices: Sequence[Vertex], pen: Pen) -> None:
        """An outlined polygon, in front of what is there."""
        self._in_front.append(Shape(vertices, _marker(pen)))

    def point(self, x: float, y: float, pen: Pen, across: float = 7) -> None:
        if pen.shape == "circle":
            self._in_front.append(Shape(((x, y),), _marker(pen), across / 2))
        else:
            self.polygon([(x + across * dx, y + across * dy) for dx, dy in SYMBOLS[pen.shape]], pen)

    def badge(self, x: float, y: float, badge: Badge) -> None:
        self._in_front.append(Shape(((x, y),), Paint("muted", badge.tone, 0.5), 7))
        self.text(x, y, badge.sign, "center", "sign")

    def paragraph(self, text: str, style: str = "note") -> None:
        """Add wrapped text below what is there."""
        for line in wrap(text, self.width - 2 * MARGIN, style) if text else ():
            self.text(MARGIN, self.bottom + LINE / 2, line, style=style)
            self.bottom += LINE

    def footing(
        self, statistics: Iterable[str], key: Mapping[str, Sequence[Sample]], notes: Iterable[str]
    ) -> None:
        """Add what stands under a figure."""
        for line in statistics:
            self.paragraph(line, "key")
        if key:
            self._key(key)
        for note in notes:
            self.paragraph(note)

    def _key(self, entries: Mapping[str, Sequence[Sample]]) -> None:
        x: float = MARGIN
        y = self.bottom + LINE / 2 + 3
        for name, samples in entries.items():
            room = 22 if any(sample[0] == "stroke" for sample in samples) else 14
            if x > MARGIN and x + room + 5 + text_width(name, "key") > self.width - MARGIN:
                x, y = MARGIN, y + LINE + 3
            for sample in samples:
                self._sample(x, x + room, y, sample)
            lines = wrap(name, self.width - MARGIN - x - room - 5, "key")
            for index, line in enumerate(lines):
                self.text(x + room + 5, y + index * LINE, line, style="key")
            x, y = x + room + 21 + text_width(name, "key"), y + (len(lines) - 1) * LINE
        self.bottom = y + LINE / 2 + 4

    def _sample(self, left: float, right: float, y: float, sample: Sample) -> None:
        if isinstance(sample, Badge):
            self.badge((left + right) / 2, y, sample)
        elif sample[0] == "patch":
            self.box(left, y - 5, right, y + 5, sample[1])
        elif sample[0] == "stroke":
            self.rule(left, y, right, y, sample[1])
        else:
            self.point((left + right) / 2, y, sample[1])


def _marker(pen: Pen) -> Paint:
    return Paint(pen.tone, "paper" if pen.hollow else pen.tone, opacity=pen.opacity)
