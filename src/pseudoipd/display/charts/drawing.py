"""A figure that has been laid out, and the files that it can become."""

from dataclasses import dataclass
from typing import Literal, get_args

from pseudoipd.display.charts.parts.canvas import Canvas
from pseudoipd.display.charts.parts.lettering import STYLES
from pseudoipd.display.charts.parts.tones import palette
from pseudoipd.display.charts.writers import printing
from pseudoipd.display.charts.writers.svg import svg
from pseudoipd.errors import SettingsError
from pseudoipd.notes import Note, Remedy

Kind = Literal["svg", "pdf", "png", "tiff"]
KINDS: tuple[Kind, ...] = get_args(Kind)
SMALLEST_TYPE = 5  # points


@dataclass(frozen=True)
class Drawing:
    """`width` is its size on a screen, in pixels, and `width_mm` its size in a file."""

    canvas: Canvas
    width: float
    width_mm: float
    grey: bool = False

    @property
    def height(self) -> float:
        return self.canvas.height * self.width / self.canvas.width

    @property
    def type_size(self) -> float:
        """Of the names and numbers in a file, in points."""
        return STYLES["body"].size * self.width_mm / self.canvas.width * 72 / printing.MM_PER_INCH

    def svg(self, dark: bool = False, tips: bool = False) -> str:
        """For a page, which shows through it."""
        size = f"{self.width:.0f}", f"{self.height:.1f}"
        return svg(self.canvas, palette(dark, self.grey), size, tips=tips)

    def png(self, dpi: int = 300) -> bytes:
        return printing.png(self.canvas, palette(grey=self.grey), self.width_mm, dpi)

    def file(self, kind: Kind, dpi: int = 300) -> bytes:
        """The contents of a file to send to a journal."""
        if kind not in KINDS:
            raise SettingsError(f"A figure can be saved as svg, png, pdf or tiff, not {kind!r}.")
        self._require_legible()
        colours = palette(grey=self.grey)
        if kind == "svg":
            size = f"{self.width_mm:.2f}mm", f"{self.width_mm * self.height / self.width:.2f}mm"
            return svg(self.canvas, colours, size, paper=True).encode()
        if kind == "pdf":
            return printing.pdf(self.canvas, colours, self.width_mm)
        return self.png(dpi) if kind == "png" else printing.tiff(self.png(dpi), dpi, self.grey)

    def _require_legible(self) -> None:
        if self.type_size < SMALLEST_TYPE:
            needed = int(self.width_mm * SMALLEST_TYPE / self.type_size) + 1
            message = (
                f"At {self.width_mm:.0f} mm wide this figure's type would be under {SMALLEST_TYPE} points. "
                f"It needs {needed} mm, or fewer columns."
            )
            raise SettingsError(Note(message, code="type_too_small", remedies=[Remedy("width_mm", needed)]))
