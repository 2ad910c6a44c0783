"""Markdown as Jupyter reads it, turned into HTML that needs no script and no other file."""

from collections.abc import Mapping
from html import escape
from itertools import groupby
from pathlib import Path

from bs4 import BeautifulSoup, NavigableString, PageElement, Tag
from nbconvert.filters.markdown_mistune import InvalidNotebook, IPythonRenderer, MarkdownWithMath

from pseudoipd.display.document import Block, Heading, Markup
from pseudoipd.reporting.writers.html import data_address

_EM = 16  # the size at which equations are drawn; they are then scaled to the text around them
_UNNUMBERED = ("equation", "equation*", "displaymath")


class _Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return equation(body, inline=True)

    def block_math(self, body: str) -> str:
        return equation(body, inline=False)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(body if name in _UNNUMBERED else rf"\begin{{{name}}}{body}\end{{{name}}}")

    def inline_html(self, html: str) -> str:
        # Embedding pictures parses the fragment, which would close a lone <sub> before its text.
        return super().inline_html(html) if html.lower().startswith("<img") else html

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre>{escape(code.rstrip())}</pre>"


def markdown_blocks(
    source: str, folder: Path, attachments: Mapping[str, dict[str, str]] | None = None
) -> list[Block]:
    """With its equations and pictures inside. Raises ValueError if one of those cannot be had."""
    renderer = _Renderer(
        escape=False,
        embed_images=True,
        exclude_anchor_links=True,
        path=str(folder),
        attachments=dict(attachments or {}),
    )
    try:
        html = MarkdownWithMath(renderer).render(source)
    except InvalidNotebook as error:
        raise ValueError(str(error)) from None
    soup = BeautifulSoup(html, "html.parser")
    for picture in soup.select('img:not([src^="data:"])'):
        raise ValueError(
            f"The picture {picture.get('src')} is not a file in the notebook's folder or below it. "
            "A report holds all of its pictures, so save it there."
        )
    blocks: list[Block] = []
    for are_headings, nodes in groupby(soup.contents, _is_plain_heading):
        if are_headings:
            blocks += [Heading(node.get_text(), int(node.name[1])) for node in nodes if isinstance(node, Tag)]
        elif between := "".join(
            node.output_ready() if isinstance(node, NavigableString) else str(node) for node in nodes
        ).strip():
            blocks.append(Markup(between))
    return blocks


def _is_plain_heading(node: PageElement) -> bool:
    """As a block, it can be the title, or go down a level in a review's chapter."""
    return isinstance(node, Tag) and node.name in ("h1", "h2", "h3", "h4", "h5") and node.find() is None


def equation(latex: str, *, inline: bool) -> str:
    """An equation as a vector picture, sized in em and set on the baseline."""
    import ziamath

    try:
        drawn = ziamath.Latex(latex.strip(), inline=inline, size=_EM)
        svg = drawn.svgxml()
    except Exception as error:  # the LaTeX parser's errors share no base class
        raise ValueError(f"The equation {latex.strip()} cannot be read ({type(error).__name__}).") from None
    _, top, _, height = map(float, svg.attrib["viewBox"].split())
    size, drop = height / _EM, (top + height) / _EM
    return (
        f'<img class="{"math" if inline else "math display"}" alt="{escape(latex.strip())}" '
        f'src="{data_address("svg", drawn.svg().encode())}" '
        f'data-height="{size:.3f}" data-drop="{drop:.3f}" '
        f'style="height:{size:.3f}em;vertical-align:{-drop:.3f}em">'
    )
