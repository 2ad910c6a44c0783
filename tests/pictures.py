"""Read a figure as a reader would: from its SVG alone, by its printed words and axes."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from pseudoipd.display.charts import CHARTS, Look
from pseudoipd.display.charts.parts.lettering import text_width
from pseudoipd.display.charts.parts.tones import palette
from pseudoipd.review.figure_options import FigureOptions

TONES = {colour: tone for tone, colour in palette().items()}
SVG = "{http://www.w3.org/2000/svg}"


class Text(NamedTuple):
    y: float
    x: float
    words: str
    anchor: str
    size: float
    bold: bool

    @property
    def box(self):
        width = text_width(self.words, "strong" if self.bold else "body") * self.size / 11
        left = self.x - width * {"start": 0, "middle": 0.5, "end": 1}[self.anchor]
        return self.y - 0.8 * self.size, self.y + 0.2 * self.size, left, left + width


class Mark(NamedTuple):
    """`corners` is 0 for a circle."""

    xs: np.ndarray
    ys: np.ndarray
    corners: int
    stroke: str | None
    fill: str | None
    width: float

    @property
    def x(self):
        return (self.xs.min() + self.xs.max()) / 2

    @property
    def y(self):
        return (self.ys.min() + self.ys.max()) / 2


class Picture:
    def __init__(self, drawing):
        root = ElementTree.fromstring(drawing.svg(tips=True))
        *_, self.width, self.height = map(float, root.get("viewBox").split())
        self.texts = sorted(map(_text, root.iter(f"{SVG}text")))
        self.all_marks = list(map(_mark, root[0]))
        self.tips = [title.text for title in root.iter(f"{SVG}title")]

    @property
    def lines(self):
        found = []
        for text in self.texts:
            if not found or text.y - found[-1][0].y > 1:
                found.append([])
            found[-1].append(text)
        joined = (" ".join(text.words for text in sorted(line, key=lambda text: text.x)) for line in found)
        return [line.replace("\u00a0", " ") for line in joined]

    @property
    def words(self):
        return " ".join(self.lines)

    def line(self, start):
        (found,) = [line for line in self.lines if line.startswith(start)]
        return found

    def marks(self, **look):
        return [mark for mark in self.all_marks if look.items() <= mark._asdict().items()]

    @property
    def squares(self):
        return self.marks(corners=4, stroke="ink")

    def ruler(self, along, log=False, which=0):
        """From a pixel to a value, by a run of tick labels along "x" or "y"."""
        runs = {}
        for text in self.texts:
            plain = text.words.replace("−", "-").replace(",", "").removesuffix("%")
            anchor, place, at = ("middle", text.y, text.x) if along == "x" else ("end", text.x, text.y - 3.4)
            if (text.size, text.anchor) == (10, anchor) and plain.strip("-").replace(".", "").isdigit():
                runs.setdefault(place, {}).setdefault(float(plain), at)
        ticks = list(runs.values())[which]
        line = stats.linregress(list(ticks.values()), np.log(list(ticks)) if log else list(ticks))
        assert abs(line.rvalue) > 0.99999
        return lambda pixels: pytest.approx(
            line.intercept + line.slope * np.array(pixels), abs=abs(line.slope) / 2
        )

    def assert_tidy(self):
        """No text overlaps another, and nothing lies off the picture."""
        for place, text in enumerate(self.texts):
            top, bottom, left, right = text.box
            assert left >= 0 and right <= self.width + 0.1 and top >= 0 and bottom <= self.height, text
            for other in self.texts[place + 1 : place + 30]:
                if other.y - 0.8 * other.size >= bottom:
                    break
                assert other.box[2] >= right - 0.1 or other.box[3] <= left + 0.1, (text, other)
        xs, ys = (np.concatenate([getattr(mark, axis) for mark in self.all_marks]) for axis in ("xs", "ys"))
        assert xs.min() >= 0 and xs.max() <= self.width and ys.min() >= 0 and ys.max() <= self.height


def picture(key, analysis, width=900, pinned=None, **options):
    drawing = CHARTS[key].drawing(analysis, width, Look(FigureOptions(**options), pinned=pinned))
    return drawing and Picture(drawing)


def _text(node):
    get = node.get
    size = float(get("font-size", 11))
    return Text(
        float(get("y")),
        float(get("x")),
        node.text,
        get("text-anchor", "start"),
        size,
        "font-weight" in node.attrib,
    )


def _mark(node):
    get = node.get
    numbers = np.array(re.findall(r"-?[\d.]+", get("d") or f"{get('cx')},{get('cy')}"), dtype=float)
    corners = len(numbers) // 2 if get("d") else 0
    look = TONES.get(get("stroke")), TONES.get(get("fill")), float(get("stroke-width", 0))
    return Mark(numbers[::2], numbers[1::2], corners, *look)
