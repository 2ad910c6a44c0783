"""Exporting an executed notebook with nbconvert.

Every cell and output first becomes a piece of HTML. The HTML layout prints the pieces, and the Typst layout
translates them, so the two formats cannot say different things.
"""

import base64
from collections.abc import Callable
from html import escape
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup
from nbconvert.exporters import TemplateExporter
from nbconvert.filters import strip_ansi
from nbconvert.preprocessors import CoalesceStreamsPreprocessor
from nbformat import NotebookNode

from pseudoipd.display.table import TABLE_CSS
from pseudoipd.reporting.markup import data_address, markdown
from pseudoipd.reporting.running import cell_error
from pseudoipd.reporting.templates import LAYOUTS

# A Markdown cell with this tag heads a section, and goes when the code below it has nothing to show.
OPTIONAL = "if-output"
REMOVE = "remove-cell"


def export(
    notebook: NotebookNode, suffix: str, template: Path, title: str | None, paper: str, scratch: Path
) -> bytes:
    """The bytes of an .html, .pdf or .ipynb file."""
    CoalesceStreamsPreprocessor().preprocess(notebook, {})
    kept = _kept_cells(notebook.cells)
    if suffix == ".ipynb":
        notebook.cells = [
            cell for number, cell in enumerate(notebook.cells) if number in kept or "outputs" in cell
        ]
        return nbformat.writes(notebook).encode()

    if suffix == ".html":
        pieces = _Pieces(notebook, kept, template, _chart_in_page)
        return _lay_out(notebook, "html", pieces, title, paper, {}).encode()

    from pseudoipd.reporting.typesetting import Typesetter, literal

    typesetter = Typesetter(scratch)
    pieces = _Pieces(notebook, kept, template, typesetter.picture)
    filters = {"typst": typesetter.translate, "literal": literal}
    return typesetter.compile(_lay_out(notebook, "typst", pieces, title, paper, filters))


def _kept_cells(cells: list[NotebookNode]) -> set[int]:
    kept = set()
    shown_below = False
    for number, cell in reversed(list(enumerate(cells))):
        tags = cell.metadata.get("tags", ())
        if REMOVE in tags:
            continue
        if cell.cell_type == "code":
            kept.add(number)
            shown_below = shown_below or any(output.get("name") != "stderr" for output in cell.outputs)
        elif cell.cell_type == "markdown":
            if shown_below or OPTIONAL not in tags:
                kept.add(number)
            shown_below = False
    return kept


class _Pieces(dict[str, list[str]]):
    """The HTML of each cell that is shown, by the cell's id."""

    def __init__(
        self,
        notebook: NotebookNode,
        kept: set[int],
        template: Path,
        picture: Callable[[NotebookNode], str | None],
    ) -> None:
        self._folder, self._picture = template.parent, picture
        for number in sorted(kept):
            cell = notebook.cells[number]
            try:
                if cell.cell_type == "markdown":
                    self[cell.id] = [markdown(cell.source, self._folder, cell.get("attachments"))]
                else:
                    self[cell.id] = self._outputs(cell.outputs)
            except ValueError as error:
                raise cell_error(template.name, number, cell.source, str(error)) from None

    def heading(self) -> str | None:
        """The text of the first top-level heading."""
        for pieces in self.values():
            for piece in pieces:
                if "<h1" in piece and (heading := BeautifulSoup(piece, "html.parser").h1):
                    return heading.get_text()
        return None

    def _outputs(self, outputs: list[NotebookNode]) -> list[str]:
        """A figure that floats becomes one piece with the caption before it and any note after it."""
        pieces: list[str] = []
        waiting = iter(outputs)
        for output in waiting:
            html = self._output(output)
            if place := output.get("metadata", {}).get("float"):
                note = self._output(next(waiting)) if output.metadata["noted"] else ""
                html = f'<div class="ipd-float-{escape(place)}">{pieces.pop()}{html}{note}</div>'
            if html:
                pieces.append(html)
        return pieces

    def _output(self, output: NotebookNode) -> str | None:
        if output.output_type == "stream":
            return _preformatted(output.text) if output.name == "stdout" else None
        if output.output_type == "error":  # from a cell tagged "raises-exception"
            return _preformatted(f"{output.ename}: {output.evalue}")
        data = output.data
        if picture := self._picture(output) or _picture_file(output):
            style = "noted-picture" if output.metadata.get("noted") else "picture"
            return f'<figure class="{style}">{picture}</figure>'
        if "text/html" in data:
            return data["text/html"]
        if text := data.get("text/markdown") or data.get("text/latex"):
            return markdown(text, self._folder)
        return _preformatted(data["text/plain"]) if "text/plain" in data else None


def _chart_in_page(output: NotebookNode) -> str | None:
    # A chart's SVG goes in as it is, so that its text can be searched. Others may carry styles that leak.
    return output.data["image/svg+xml"] if output.metadata.get("vega") else None


def _picture_file(output: NotebookNode) -> str | None:
    for mime in ("image/svg+xml", "image/png", "image/jpeg"):
        if content := output.data.get(mime):
            raw = content.encode() if mime == "image/svg+xml" else base64.b64decode(content)
            return f'<img alt="{escape(output.data.get("text/plain", ""))}" src="{data_address(mime, raw)}">'
    return None


def _preformatted(text: str) -> str:
    return f"<pre>{escape(strip_ansi(text).rstrip())}</pre>"


def _lay_out(
    notebook: NotebookNode,
    layout: str,
    pieces: _Pieces,
    title: str | None,
    paper: str,
    filters: dict[str, Callable[..., str]],
) -> str:
    exporter = TemplateExporter(
        template_name=layout,
        template_file="index.j2",
        extra_template_basedirs=[str(LAYOUTS)],
        filters=filters,
        default_preprocessors=[],
    )
    heading = pieces.heading()
    resources = {
        "pieces": pieces,
        "title": title or heading or "Meta-analysis",
        "needs_heading": bool(title) and heading is None,
        "paper": paper,
        "table_css": TABLE_CSS,
    }
    return exporter.from_notebook_node(notebook, resources)[0]
