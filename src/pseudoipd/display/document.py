"""A report as typed blocks. Templates emit them, and each format has one writer.

Every string is plain text, and stays so in each format. Only `Markup` holds HTML.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

Emphasis = Literal["bold", "italic", "underline", "strike", "super", "sub", "code", "highlight"]
Alignment = Literal["left", "center", "right"]


class Drawing(Protocol):
    """A page of one of the package's own figures. Its size is in CSS pixels, and `width_mm` is for print."""

    @property
    def width(self) -> float: ...
    @property
    def height(self) -> float: ...
    @property
    def width_mm(self) -> float: ...
    def svg(self) -> str: ...
    def png(self, dpi: int = ...) -> bytes: ...


@dataclass(frozen=True)
class Image:
    """A picture from a user's notebook, in each form that it came in, by ending: "svg", "pdf", "png" and so on."""

    files: Mapping[str, bytes]
    description: str = ""
    width: float | None = None
    # Whether its SVG can go into a page as it is, where its text can be searched. Some carry styles that leak.
    contained: bool = False


@dataclass(frozen=True)
class Span:
    text: str
    emphasis: frozenset[Emphasis] = frozenset()
    link: str | None = None


@dataclass(frozen=True)
class Label:
    """The name of a table or figure, both in its caption and where the text mentions it."""

    kind: Literal["Table", "Figure"]
    number: int

    def __str__(self) -> str:
        return f"{self.kind} {self.number}"

    @property
    def anchor(self) -> str:
        return f"{self.kind.lower()}_{self.number}"


@dataclass(frozen=True)
class Formula:
    """An equation as drawn. Its height, and how far it drops below the baseline, are in em."""

    image: Image
    height: float
    drop: float


Inline = str | Span | Label | Formula
Text = str | tuple[Inline, ...]


def inlines(text: Text) -> tuple[Inline, ...]:
    return (text,) if isinstance(text, str) else text


def words(text: Text) -> str:
    """Without its emphasis."""
    return text if isinstance(text, str) else "".join(map(_inline_words, text))


def _inline_words(inline: Inline) -> str:
    if isinstance(inline, Formula):
        return inline.image.description
    return inline.text if isinstance(inline, Span) else str(inline)


class Entry(NamedTuple):
    """What is printed in one place of a table. `mark` is a superscript that refers to a note."""

    text: Text
    align: Alignment = "left"
    mark: str = ""
    across: int = 1
    down: int = 1


class Line(NamedTuple):
    """A row as printed. A "chosen" one is in bold, and a "heading" introduces those below it."""

    entries: Sequence[Entry]
    role: Literal["", "chosen", "heading"] = ""


@dataclass(frozen=True)
class Tabular:
    """A table as printed. `footnotes` gives the meaning of marks, and a `wide` table suits a landscape page."""

    head: Sequence[Line]
    body: Sequence[Line]
    preamble: Sequence[tuple[str, str]] = ()
    notes: Sequence[str] = ()
    footnotes: Sequence[tuple[str, str]] = ()
    wide: bool = False


@dataclass(frozen=True)
class Heading:
    """Level 1 is the document's title."""

    text: Text
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: Text
    role: Literal["body", "byline", "finding", "verdict", "small", "note", "quote", "centred"] = "body"


@dataclass(frozen=True)
class Items:
    """A list, numbered from `first` or else bulleted."""

    items: Sequence[Sequence["Block"]]
    first: int | None = None


@dataclass(frozen=True)
class References:
    """Works cited, which the text counts from 1."""

    works: Sequence[str]


@dataclass(frozen=True)
class KeyNumbers:
    numbers: Mapping[str, str]


@dataclass(frozen=True)
class Preformatted:
    text: str


@dataclass(frozen=True)
class Caption:
    """It stays with what follows it."""

    label: Label
    text: str


@dataclass(frozen=True)
class TableBlock:
    table: Tabular
    caption: Caption | None = None


@dataclass(frozen=True)
class FigureBlock:
    """One that `floats` lets the text after it fill a page that it cannot fit on. `folded` is for a phone."""

    pages: Sequence[Drawing | Image]
    caption: Caption | None = None
    note: str = ""
    floats: bool = False
    folded: Drawing | None = None


@dataclass(frozen=True)
class Markup:
    """HTML that a user's notebook made, or a control that works only on screen."""

    html: str
    screen_only: bool = False


Block = (
    Heading
    | Paragraph
    | Items
    | References
    | KeyNumbers
    | Preformatted
    | Caption
    | TableBlock
    | FigureBlock
    | Markup
)


@dataclass(frozen=True)
class Document:
    """`title` is for the window and the footer. A `plain` document is in black, as a journal wants a manuscript."""

    title: str
    blocks: Sequence[Block]
    paper: Literal["a4", "letter"] = "a4"
    one_page: bool = False
    plain: bool = False
