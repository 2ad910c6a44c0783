"""The HTML of a user's notebook as blocks, for the formats that cannot print HTML."""

import base64
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from bs4 import BeautifulSoup, NavigableString, PageElement, Tag

from pseudoipd.display.document import (
    Alignment,
    Block,
    Emphasis,
    Entry,
    FigureBlock,
    Formula,
    Heading,
    Image,
    Inline,
    Items,
    Line,
    Paragraph,
    Preformatted,
    Span,
    TableBlock,
    Tabular,
    words,
)
from pseudoipd.errors import ReportError

_EMPHASIS: dict[str, Emphasis] = {
    "b": "bold", "strong": "bold", "dt": "bold", "i": "italic", "em": "italic", "u": "underline", "del": "strike",
    "s": "strike", "sup": "super", "sub": "sub", "code": "code", "mark": "highlight",
}  # fmt: skip
_IN_A_LINE = {*_EMPHASIS, "a", "br", "font", "img", "small", "span"} - {"dt"}
_PLAIN, _BOLD = Span(""), Span("", frozenset({"bold"}))
_EMBEDDED = re.compile(r"data:image/(svg|png|jpeg|gif|webp)[^,]*;base64,(.*)", re.S)


def printable(html: str) -> list[Block]:
    soup = BeautifulSoup(html, "html.parser")
    for unprinted in soup.select("script, style, .screen-only"):
        unprinted.decompose()
    if soup.svg:
        raise ReportError(
            "An <svg> inside HTML reaches only an HTML report. Show it with IPython.display.SVG."
        )
    return list(_blocks(soup))


def _blocks(parent: Tag) -> Iterator[Block]:
    for in_a_line, nodes in groupby(parent.children, _is_in_a_line):
        if not in_a_line:
            for tag in nodes:
                assert isinstance(tag, Tag)
                yield from _block(tag)
        elif text := _text(*nodes):
            yield Paragraph(text)


def _is_in_a_line(node: PageElement) -> bool:
    if not isinstance(node, Tag):
        return True
    pictures = [node] if node.name == "img" else node("img")
    return node.name in _IN_A_LINE and all(_classes(picture) == ["math"] for picture in pictures)


def _block(tag: Tag) -> Iterator[Block]:
    match tag.name:
        case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
            yield Heading(_text(tag), int(tag.name[1]))
        case "table":
            yield from _table(tag)
        case "pre":
            yield Preformatted(tag.get_text().expandtabs())
        case "ol" | "ul":
            items = [list(_blocks(item)) for item in tag("li", recursive=False)]
            yield Items(items, _whole(tag, "start") if tag.name == "ol" else None)
        case "img" if "math" not in _classes(tag) and (image := _image(tag)):
            yield FigureBlock([image])
        case "img" | "dt":
            yield Paragraph(_text(tag), "centred" if tag.name == "img" else "body")
        case "blockquote" | "dd":
            yield from (
                replace(one, role="quote") if isinstance(one, Paragraph) else one for one in _blocks(tag)
            )
        case _:
            yield from _blocks(tag)


def _text(*nodes: PageElement, style: Span = _PLAIN) -> tuple[Inline, ...]:
    """As in a browser, space counts once, and only between things on one line."""
    parts = [part for node in nodes for part in _inlines(node, style)]
    for end, strip in ((0, str.lstrip), (-1, str.rstrip)):
        while parts and isinstance(span := parts[end], Span):
            if kept := strip(span.text, " "):
                parts[end] = replace(span, text=kept)
                break
            del parts[end]
    return tuple(parts)


def _inlines(node: PageElement, style: Span) -> Iterator[Inline]:
    if type(node) is NavigableString:  # its subclasses are comments and declarations
        yield replace(style, text=re.sub(r"[ \t\r\n]+", " ", node))
    elif not isinstance(node, Tag):
        return
    elif node.name == "br":
        yield "\n"
    elif node.name == "img":
        image = _image(node)
        if image and "math" in _classes(node):
            yield Formula(image, float(str(node["data-height"])), float(str(node["data-drop"])))
        elif image:  # in a heading or a table, a picture is as tall as a line
            yield Formula(image, 1.2, 0.2)
        else:
            yield str(node.get("alt", ""))
    else:
        if emphasis := _EMPHASIS.get(node.name):
            style = replace(style, emphasis=style.emphasis | {emphasis})
        if str(node.get("href")).startswith(("https://", "http://", "mailto:")):
            style = replace(style, link=str(node["href"]))
        for child in node.children:
            yield from _inlines(child, style)


def _image(tag: Tag) -> Image | None:
    if not (embedded := _EMBEDDED.fullmatch(str(tag.get("src")))):
        return None
    width = _whole(tag, "width")
    return Image(
        {embedded[1]: base64.b64decode(embedded[2])}, str(tag.get("alt", "")), width if width > 1 else None
    )


def _table(table: Tag) -> Iterator[Block]:
    if table.caption and words(caption := _text(table.caption, style=_BOLD)):
        yield Paragraph(caption, "small")
    rows = table.select(":scope > tr, :scope > * > tr")
    lines = [Line(list(map(_entry, row(["th", "td"], recursive=False)))) for row in rows]
    headings = sum(row.parent is not None and row.parent.name == "thead" for row in rows)
    if any(line.entries for line in lines):
        yield TableBlock(Tabular(lines[:headings], lines[headings:]))


def _entry(cell: Tag) -> Entry:
    text = _text(cell, style=_BOLD if cell.name == "th" else _PLAIN)
    return Entry(text, _alignment(cell), across=_whole(cell, "colspan"), down=_whole(cell, "rowspan"))


def _alignment(cell: Tag) -> Alignment:
    style = str(cell.get("style", "")).replace(" ", "")
    if "text-align:center" in style:
        return "center"
    from_pandas = {"data", "col_heading"} & set(_classes(cell)) or cell.find_parent(
        "table", class_="dataframe"
    )
    return "right" if from_pandas or "number" in _classes(cell) or "text-align:right" in style else "left"


def _whole(tag: Tag, attribute: str) -> int:
    value = str(tag.get(attribute, ""))
    return max(int(value), 1) if value.isdecimal() else 1


def _classes(tag: Tag) -> list[str]:
    return list(filter(None, tag.get_attribute_list("class")))
