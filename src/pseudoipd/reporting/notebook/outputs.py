"""What a kernel sent, as blocks; and the executed notebook."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from nbconvert.filters import strip_ansi
from nbformat import NotebookNode

from pseudoipd.display.document import Block, FigureBlock, Image, Markup, Preformatted
from pseudoipd.errors import PseudoIPDWarning, warn
from pseudoipd.reporting.notebook.cells import Template, kept
from pseudoipd.reporting.notebook.handover import BLOCK, unpack_block
from pseudoipd.reporting.notebook.kernel import node_of
from pseudoipd.reporting.notebook.markdown import markdown_blocks
from pseudoipd.reporting.notebook.stage import bundle
from pseudoipd.reporting.writers.html import MEDIA_TYPES

Outputs = Sequence[Sequence[NotebookNode]]


def collect(template: Template, outputs: Outputs) -> None:
    """Fill in what each cell shows."""
    for cell, own in zip(template.cells, outputs, strict=True):
        try:
            cell.shown = [block for output in own for block in _blocks(output, template.path.parent)]
        except ValueError as error:
            raise template.failure(cell, str(error)) from None
        # What a cell writes to stderr is for its author, and is kept off the page.
        if text := "".join(output.text for output in own if output.get("name") == "stderr"):
            warn(f"Cell {cell.number} of {template.path.name}: {text.strip()}", PseudoIPDWarning)


def _blocks(output: NotebookNode, folder: Path) -> Iterator[Block]:
    data = output.get("data", {})
    if output.get("name") == "stdout":
        yield _printed(output.text)
    elif output.output_type == "error":  # from a cell tagged "raises-exception"
        yield _printed(f"{output.ename}: {output.evalue}")
    elif BLOCK in data:
        yield unpack_block(data[BLOCK])
    elif any(media in data for media in MEDIA_TYPES.values()):
        files = {
            ending: data[media].encode() if ending == "svg" else base64.b64decode(data[media])
            for ending, media in {**MEDIA_TYPES, "pdf": "application/pdf"}.items()
            if media in data
        }
        yield FigureBlock([Image(files, data.get("text/plain", ""), contained="vega" in output.metadata)])
    elif "text/html" in data:
        yield Markup(data["text/html"])
    elif text := data.get("text/markdown") or data.get("text/latex"):
        yield from markdown_blocks(text, folder)
    elif "text/plain" in data:
        yield _printed(data["text/plain"])


def _printed(text: str) -> Preformatted:
    return Preformatted(strip_ansi(text).rstrip().expandtabs())


def executed(template: Template, outputs: Outputs) -> bytes:
    """The notebook with its outputs, and without the text that is not printed."""
    printed = set(map(id, kept(template.cells)))
    nodes: list[NotebookNode] = []
    for cell, own in zip(template.cells, outputs, strict=True):
        node = node_of(cell)
        if cell.kind == "code":
            node.execution_count = 1 + sum(earlier.cell_type == "code" for earlier in nodes)
            node.outputs = list(map(_for_jupyter, own))
        if cell.kind == "code" or id(cell) in printed:
            nodes.append(node)
    return nbformat.writes(nbformat.v4.new_notebook(cells=nodes, metadata=dict(template.metadata))).encode()


def _for_jupyter(output: NotebookNode) -> NotebookNode:
    if BLOCK not in output.get("data", {}):
        return output
    return nbformat.v4.new_output("display_data", bundle(unpack_block(output.data[BLOCK])))
