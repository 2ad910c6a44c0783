"""What a figure is: a function from its subject to a description, and the ways to have that drawn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

from pseudoipd.display.charts.drawing import Drawing
from pseudoipd.display.charts.parts import Ladder, Plot
from pseudoipd.display.charts.parts.ladder_layout import lay_out_ladder
from pseudoipd.display.charts.parts.plot_layout import lay_out_plot
from pseudoipd.display.numbers import coverage, is_posterior
from pseudoipd.review.bias import BiasTable
from pseudoipd.review.figure_options import FigureOptions

if TYPE_CHECKING:
    from pseudoipd.review import Analysis, Review

WIDTH = 760
# The text area of an A4 page: 740 pixels print as 170 mm, with type of 7.2 points.
PAGE_WIDTH, PAGE_HEIGHT = 740, 940
MM_PER_PIXEL = 170 / PAGE_WIDTH
_NARROWEST = 240


@dataclass(frozen=True)
class Look:
    """What a figure shows beyond its analysis. `pinned` is an earlier analysis, to set beside the live one."""

    options: FigureOptions = field(default_factory=FigureOptions)
    bias: BiasTable | None = None
    pinned: "Analysis | None" = None

    @classmethod
    def of(cls, review: "Review", name: str | None = None, pinned: "Analysis | None" = None) -> Self:
        """What the review has saved for one of its analyses, or for its own figures."""
        if name is None:
            return cls(review.figure)
        return cls(review.recipe(name).figure, review.bias(name), pinned)


PLAIN = Look()


@dataclass(frozen=True)
class Figure:
    """`describe` gives None where the figure does not apply."""

    title: str
    section: Literal["results", "sensitivity", "diagnostics"]
    describe: Callable[[Any, Look], Ladder | Plot | None]
    description: str

    def caption(self, subject: Any) -> str:
        """Plain text, to print under the figure."""
        fit = getattr(subject, "primary", None)  # a review has no one level, and its captions name none
        if fit is None:
            return self.description
        level = coverage(fit.level)
        kind = "confidence or credible" if is_posterior(fit) else "confidence"
        return self.description.format(level=level, interval=f"{level} {kind} interval")

    def drawing(self, subject: Any, width: float = WIDTH, look: Look = PLAIN) -> Drawing | None:
        """The whole figure in one piece."""
        return next(iter(self.pages(subject, width, None, look)), None)

    def pages(
        self,
        subject: Any,
        width: float = PAGE_WIDTH,
        page_height: float | None = PAGE_HEIGHT,
        look: Look = PLAIN,
    ) -> list[Drawing]:
        """The figure, cut to fit pages; empty where it does not apply."""
        described = self.describe(subject, look)
        return draw(described, width, page_height, look.options) if described else []


def draw(
    described: Ladder | Plot, width: float, page_height: float | None, options: FigureOptions
) -> list[Drawing]:
    """A printed width decides the layout, whatever room there is to show it in."""
    room = options.width_mm / MM_PER_PIXEL if options.width_mm else max(width, _NARROWEST)
    shown = min(room, width)
    height = page_height and page_height * room / shown
    if isinstance(described, Ladder):
        canvases = lay_out_ladder(described, room, height)
    else:
        canvases = lay_out_plot(described, room, height)
    return [Drawing(canvas, shown, room * MM_PER_PIXEL, options.grey) for canvas in canvases]
