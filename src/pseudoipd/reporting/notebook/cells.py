"""A template's cells, and the document that they make once they have run."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pseudoipd.display.document import Block, Heading, Markup
from pseudoipd.errors import ReportError
from pseudoipd.files import HANDOVER_TAG
from pseudoipd.reporting.templates import is_bundled

# A Markdown cell with this tag heads a section, and goes when the code below it has nothing to show.
OPTIONAL = "if-output"
REMOVE = "remove-cell"
_OTHER_KINDS = """show.finding(analysis)
show.verdict(analysis)
show.caveats(analysis)
show.results(analysis, everything=True)
show.methods(analysis)"""
_PLAIN_HEADING = re.compile(r"(#{1,6}) +([A-Za-z0-9][A-Za-z0-9 ,:?-]*)")


@dataclass
class Cell:
    """`number` counts all the template's cells from 1, and is 0 for one that was added to it."""

    kind: str
    source: str
    number: int = 0
    metadata: Mapping[str, Any] = field(default_factory=dict)
    attachments: Mapping[str, dict[str, str]] | None = None
    in_chapter: bool = False
    shown: list[Block] = field(default_factory=list)

    @property
    def tags(self) -> Sequence[str]:
        return self.metadata.get("tags", ())


@dataclass(frozen=True)
class Template:
    path: Path
    cells: Sequence[Cell]
    metadata: Mapping[str, Any]

    @property
    def covers_a_review(self) -> bool:
        """Any other template is about one analysis."""
        return any("show.review(" in cell.source for cell in self.cells if cell.kind == "code")

    def failure(self, cell: Cell, reason: str) -> ReportError:
        """Names the cell by its place among all the template's cells, and by its first line."""
        if cell.number == 0:
            return ReportError(f"The analysis could not be passed to {self.path.name}. {reason}")
        opening = cell.source.strip().partition("\n")[0]
        return ReportError(
            f"Cell {cell.number} of {self.path.name} failed (it starts: {opening[:70]})\n{reason[:600]}"
        )


def read_template(path: Path) -> Template:
    # nbformat takes a second to import, and the bundled notebooks need neither its checks nor its upgrades.
    notebook = json.loads(path.read_bytes()) if is_bundled(path) else _checked(path)
    # An executed report can be a template too, but must not bring its old analysis along.
    own = [cell for cell in notebook["cells"] if HANDOVER_TAG not in cell["metadata"].get("tags", ())]
    cells = [
        Cell(cell["cell_type"], "".join(cell["source"]), number, cell["metadata"], cell.get("attachments"))
        for number, cell in enumerate(own, 1)
    ]
    return Template(path, cells, notebook["metadata"])


def _checked(path: Path) -> Any:
    import nbformat

    try:
        return nbformat.v4.upgrade(nbformat.read(path, as_version=4))
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise ReportError(f"The template {path.name} is not a Jupyter notebook.") from None


def in_chapters(template: Template, pairwise: Sequence[bool]) -> Template:
    """A template about one analysis, made to cover a review: the overview, then its cells for each analysis."""
    cells = [Cell("code", "review = show.review()\nshow.opening(review)")]
    for index, repeats in enumerate(pairwise):
        # The empty cell ends the section above, which may then be left out.
        cells += [Cell("markdown", ""), Cell("code", f"analysis = show.chapter({index})")]
        own = template.cells if repeats else [Cell("code", _OTHER_KINDS)]
        cells += [replace(cell, in_chapter=True, shown=[]) for cell in own]
    return Template(template.path, cells, {**template.metadata, "one_page": False})


def kept(cells: Sequence[Cell]) -> list[Cell]:
    """The cells that are printed, once the code has run."""
    found = []
    shown_below = False
    for cell in reversed(cells):
        if REMOVE in cell.tags:
            continue
        if cell.kind == "code":
            found.append(cell)
            shown_below = shown_below or bool(cell.shown)
        elif cell.kind == "markdown":
            if shown_below or OPTIONAL not in cell.tags:
                found.append(cell)
            shown_below = False
    return found[::-1]


def blocks_of(template: Template) -> Iterator[Block]:
    for cell in kept(template.cells):
        for block in _text(cell, template) if cell.kind == "markdown" else cell.shown:
            yield _demoted(block) if cell.in_chapter else block


def _demoted(block: Block) -> Block:
    """A heading goes below that of its chapter."""

    def lower(level: int) -> int:
        return min(max(level + 1, 3), 6)

    if isinstance(block, Markup):
        return replace(
            block, html=re.sub(r"(</?h)([1-6])\b", lambda tag: f"{tag[1]}{lower(int(tag[2]))}", block.html)
        )
    return Heading(block.text, lower(block.level)) if isinstance(block, Heading) else block


def _text(cell: Cell, template: Template) -> list[Block]:
    if not cell.source.strip():
        return []
    # A plain heading needs no parser, whose import takes a second.
    if plain := _PLAIN_HEADING.fullmatch(cell.source.strip()):
        return [Heading(plain[2], len(plain[1]))]
    from pseudoipd.reporting.notebook.markdown import markdown_blocks

    try:
        return markdown_blocks(cell.source, template.path.parent, cell.attachments)
    except ValueError as error:
        raise template.failure(cell, str(error)) from None
