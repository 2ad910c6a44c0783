"""A figure by its key, for a notebook or a file."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pseudoipd.display.charts.catalogue import REVIEW_CHARTS, figures_of
from pseudoipd.display.charts.drawing import Kind
from pseudoipd.display.charts.figure import PLAIN, WIDTH, Figure, Look, draw
from pseudoipd.display.charts.parts import Plot
from pseudoipd.display.charts.parts.tones import palette
from pseudoipd.display.charts.writers.altair_ladder import placed_chart
from pseudoipd.errors import DataError, SettingsError
from pseudoipd.notes import Note, offered
from pseudoipd.review import Review
from pseudoipd.review.figure_options import FigureOptions

if TYPE_CHECKING:
    import altair as alt


def chart(
    key: str, analysis: Any, width: int = WIDTH, *, name: str | None = None, **options: Any
) -> "alt.LayerChart | alt.ConcatChart | None":
    """The figure as an Altair chart; None where it does not apply.

    It may be a figure of a whole review or, with `name`, of one analysis in it. The other keywords are the
    fields of `FigureOptions`.
    """
    figure, subject, look = _find(key, analysis, name, options)
    described, colours = figure.describe(subject, look), palette(grey=look.options.grey)
    if described is None:
        return None
    if isinstance(described, Plot):
        from pseudoipd.display.charts.writers.altair_plot import plot_chart

        return plot_chart(described, colours, width)
    (drawing,) = draw(described, width, None, look.options)
    return placed_chart(drawing.canvas, colours, drawing.width)


def image(
    key: str, analysis: Any, kind: Kind, width: int = WIDTH, *, name: str | None = None, **options: Any
) -> bytes:
    """The figure as the contents of an "svg", "pdf", "png" or "tiff" file. The rest is as for `chart`."""
    figure, subject, look = _find(key, analysis, name, options)
    drawing = figure.drawing(subject, width, look)
    if drawing is None:
        raise DataError(f"The figure “{figure.title}” does not apply to this analysis.")
    return drawing.file(kind, look.options.dpi)


def _find(key: str, subject: Any, name: str | None, options: dict[str, Any]) -> tuple[Figure, Any, Look]:
    look = PLAIN
    if isinstance(subject, Review) and (name or key not in REVIEW_CHARTS):
        name = name or _only_analysis(subject, key)
        look, subject = Look.of(subject, name), subject.attempt(name)
        if isinstance(subject, DataError):
            raise subject
    elif isinstance(subject, Review):
        look = Look.of(subject)
    elif name:
        raise SettingsError(f"Only a review has analyses to choose from, so {name!r} names nothing here.")
    figures = figures_of(subject)
    if key not in figures:
        raise SettingsError(f"There is no figure called {key!r}. Choose from {', '.join(figures)}.")
    return figures[key], subject, replace(look, options=FigureOptions(**dict(look.options) | options))


def _only_analysis(review: Review, key: str) -> str:
    if len(review.recipes) != 1:
        message = (
            f"The figures of a whole review are {', '.join(REVIEW_CHARTS)}. Any other needs one analysis."
        )
        raise SettingsError(Note(message, value=key, column="figure", remedies=offered(name=review.recipes)))
    return next(iter(review.recipes))
