"""HTML to PDF, through Typst.

Text only ever reaches Typst inside string literals, so nothing that a user typed is read as markup.
"""

import base64
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import typst
from bs4 import BeautifulSoup, NavigableString, PageElement, Tag

from pseudoipd.errors import ReportError
from pseudoipd.reporting.templates import FONTS

if TYPE_CHECKING:
    from nbformat import NotebookNode

_UNPRINTED = "script, style, .screen-only"
_ESCAPES = {
    **dict.fromkeys([*range(32), *range(127, 160)], " "),
    ord("\\"): r"\\",
    ord('"'): r"\"",
    ord("\n"): r"\n",
}


def literal(text: str) -> str:
    """A Typst string."""
    return f'"{text.translate(_ESCAPES)}"'


class Typesetter:
    """Makes one PDF. Its pictures are kept in `folder`, and Typst can read nothing outside that."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pictures: list[str] = []
        self._text_in_charts: set[str] = set()

    def picture(self, output: "NotebookNode") -> str | None:
        """An output's figure as a vector picture with selectable text, if it can be had so."""
        if output.metadata.get("vega"):
            svg = output.data["image/svg+xml"]
            root = ElementTree.fromstring(svg)
            self._text_in_charts.update("".join(root.itertext()))
            name = self._keep(svg.encode(), "svg")
            return f'<img data-file="{name}" width="{root.attrib["width"]}">'
        if "application/pdf" in output.data:
            return f'<img data-file="{self._keep(base64.b64decode(output.data["application/pdf"]), "pdf")}">'
        return None

    def translate(self, html: str) -> str:
        """A Typst expression that calls the functions of the page layout."""
        soup = BeautifulSoup(html, "html.parser")
        for unprinted in soup.select(_UNPRINTED):
            unprinted.decompose()
        return f'element("div", (), {self._children(soup)})'

    def compile(self, source: str) -> bytes:
        fonts = typst.Fonts(font_paths=[FONTS])
        _require_glyphs(set(source) | self._text_in_charts, fonts)
        main = self._folder / "report.typ"
        main.write_text(source, encoding="utf-8")
        try:
            return typst.compile(main, root=self._folder, font_paths=fonts)
        except typst.TypstError as error:
            raise ReportError(f"The PDF could not be typeset: {error.message}") from None

    def _keep(self, content: bytes, extension: str) -> str:
        name = f"picture-{len(self._pictures)}.{extension}"
        (self._folder / name).write_bytes(content)
        self._pictures.append(name)
        return name

    def _children(self, tag: Tag) -> str:
        return _listed(filter(None, map(self._node, tag.children)))

    def _node(self, node: PageElement) -> str | None:
        if type(node) is NavigableString:  # its subclasses are comments and declarations
            return _running_text(node)
        if not isinstance(node, Tag):
            return None
        match node.name:
            case "table":
                return self._table(node)
            case "img":
                return self._image(node)
            case "svg":
                raise ReportError("A PDF cannot hold an <svg> inside HTML. Show it with IPython.display.SVG.")
            case "pre":
                return f"preformatted({literal(node.get_text().expandtabs())})"
            case "a" if str(node.get("href")).startswith(("https://", "http://", "mailto:")):
                return f'link({literal(str(node["href"]))}, element("a", (), {self._children(node)}))'
            case "ol" | "ul":
                items = (f'element("li", (), {self._children(li)})' for li in node("li", recursive=False))
                first = _whole(node, "start") if node.name == "ol" else "none"
                return f"items({_classes(node)}, {first}, {_listed(items)})"
        return f"element({literal(node.name)}, {_classes(node)}, {self._children(node)})"

    def _image(self, tag: Tag) -> str:
        if embedded := re.fullmatch(
            r"data:image/(svg|png|jpeg|gif|webp)[^,]*;base64,(.*)", str(tag.get("src")), re.S
        ):
            name = self._keep(base64.b64decode(embedded[2]), embedded[1])
        elif (name := str(tag.get("data-file"))) not in self._pictures:
            return literal(str(tag.get("alt", "")))
        if "math" in tag.get_attribute_list("class"):
            height, drop = float(str(tag["data-height"])), float(str(tag["data-drop"]))
            return f"formula({literal(name)}, {_classes(tag)}, {height}em, {drop}em)"
        width = str(tag.get("width", ""))
        return f"picture({literal(name)}, {f'{0.75 * int(width)}pt' if width.isdecimal() else 'auto'})"

    def _table(self, table: Tag) -> str:
        rows = table.select(":scope > tr, :scope > * > tr")
        if not rows:
            return "none"
        head = [row for row in rows if row.parent and row.parent.name == "thead"]
        body = rows[len(head) :]
        columns = max(sum(_whole(cell, "colspan") for cell in _cells(row)) for row in rows)
        caption = self._children(table.caption) if table.caption else ""
        return (
            f"data-table({_classes(table)}, {columns}, ({caption}), ({_listed(map(self._row, head))}), "
            f"({_listed(map(self._row, body))}))"
        )

    def _row(self, row: Tag) -> str:
        cells = (
            f"(span: ({_whole(cell, 'colspan')}, {_whole(cell, 'rowspan')}), align: {_alignment(cell)}, "
            f'body: element("{cell.name}", {_classes(cell)}, {self._children(cell)}))'
            for cell in _cells(row)
        )
        return f"(classes: {_classes(row)}, cells: ({_listed(cells)}))"


def _running_text(node: NavigableString) -> str | None:
    text = re.sub(r"[ \t\r\n]+", " ", node)
    # As in a browser, space counts only between things on one line.
    if _breaks_line(node.previous_sibling or node.parent):
        text = text.lstrip(" ")
    if _breaks_line(node.next_sibling or node.parent):
        text = text.rstrip(" ")
    return literal(text) if text else None


def _breaks_line(neighbour: PageElement | None) -> bool:
    inline = ("a", "b", "code", "del", "em", "i", "img", "mark", "small", "span", "strong", "sub", "sup", "u")
    return isinstance(neighbour, Tag) and neighbour.name not in inline


def _cells(row: Tag) -> list[Tag]:
    return [cell for cell in row.children if isinstance(cell, Tag) and cell.name in ("th", "td")]


def _alignment(cell: Tag) -> str:
    classes, style = cell.get_attribute_list("class"), str(cell.get("style", "")).replace(" ", "")
    if classes == ["group"] or "text-align:center" in style:
        return "center"
    from_pandas = (
        "data" in classes or "col_heading" in classes or cell.find_parent("table", class_="dataframe")
    )
    return "right" if "number" in classes or "text-align:right" in style or from_pandas else "left"


def _whole(tag: Tag, attribute: str) -> int:
    value = str(tag.get(attribute, ""))
    return max(int(value), 1) if value.isdecimal() else 1


def _classes(tag: Tag) -> str:
    return f"({_listed(map(literal, filter(None, tag.get_attribute_list('class'))))})"


def _listed(expressions: Iterable[str]) -> str:
    return "".join(f"{expression}, " for expression in expressions)


def _require_glyphs(characters: set[str], fonts: typst.Fonts) -> None:
    """Typst prints a box for a character that no font has, except under PDF/A, where it is an error."""

    def prints(text: str) -> bool:
        try:
            typst.compile(f"#{literal(text)}".encode(), font_paths=fonts, pdf_standards="a-2b")
        except typst.TypstError:
            return False
        return True

    # Spaces, joiners and marks of direction have no glyph to lack.
    unusual = sorted(c for c in characters if not c.isascii() and unicodedata.category(c) not in ("Cf", "Zs"))
    if prints(" ".join(unusual)):
        return
    missing = [character for character in unusual if not prints(character)]
    named = ", ".join(f"{c} ({unicodedata.name(c, f'U+{ord(c):04X}')})" for c in missing[:3])
    raise ReportError(
        f"No font on this computer has {named}{f' and {len(missing) - 3} more' if missing[3:] else ''}, so the "
        "PDF would show empty boxes. Install a font for that script (the Noto fonts are free), or write the "
        "report as .html, which uses the reader's fonts."
    )
