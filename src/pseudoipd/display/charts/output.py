"""A figure with its data, for a report, a notebook or a file."""

from typing import TYPE_CHECKING, Any, Literal

from pseudoipd.display.charts.catalogue import CHARTS
from pseudoipd.display.charts.figure import WIDTH, Sheet
from pseudoipd.display.charts.spec import TONES, spec
from pseudoipd.errors import DataError, SettingsError

if TYPE_CHECKING:
    import altair as alt

    from pseudoipd.review import Analysis

_PRINT_DPI = 300


def vega_lite(
    key: str, analysis: "Analysis", width: int = 740, page_height: int | None = 940
) -> list[dict[str, Any]] | None:
    """Self-contained Vega-Lite, one a page; None where the figure does not apply.

    The defaults fill the text area of an A4 page. With no `page_height` the figure stays in one piece.
    """
    if key not in CHARTS:
        raise SettingsError(f"There is no figure called {key!r}. Choose from {', '.join(CHARTS)}.")
    pages = []
    for canvas in CHARTS[key].draw(analysis, Sheet(width, page_height)):
        shell = spec(width)
        datasets = {name: rows for name, rows in canvas.rows().items() if rows}
        layers = [layer for layer in shell["layer"] if layer["data"]["name"] in datasets]
        pages.append({**shell, "layer": layers, "datasets": datasets, "background": TONES["paper"][0]})
    return pages or None


def chart(key: str, analysis: "Analysis", width: int = WIDTH) -> "alt.LayerChart | None":
    """The figure as an Altair chart; None where it does not apply."""
    import altair as alt

    pages = vega_lite(key, analysis, width, page_height=None)
    return alt.LayerChart.from_dict(pages[0], validate=False) if pages else None


def image(key: str, analysis: "Analysis", kind: Literal["svg", "png", "pdf"], width: int = WIDTH) -> bytes:
    """The figure as a file's contents."""
    import vl_convert

    if kind not in ("svg", "png", "pdf"):
        raise SettingsError(f"A figure can be saved as svg, png or pdf, not {kind!r}.")
    pages = vega_lite(key, analysis, width, page_height=None)
    if pages is None:
        raise DataError(f"The figure “{CHARTS[key].title}” does not apply to this analysis.")
    svg = vl_convert.vegalite_to_svg(pages[0])
    if kind == "png":
        return vl_convert.svg_to_png(svg, ppi=_PRINT_DPI)
    return vl_convert.svg_to_pdf(svg) if kind == "pdf" else svg.encode()
