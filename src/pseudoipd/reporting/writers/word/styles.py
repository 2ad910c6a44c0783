"""An empty Word document, with the styles that a report uses. A reader restyles the whole by changing these."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt, RGBColor

from pseudoipd.display.document import Document
from pseudoipd.files import REPORT_AUTHOR

_SERIF, _SANS, _MONO = "Times New Roman", "Arial", "Courier New"
_ACCENT, _MUTED, _BLACK = "1F4E79", "566070", "000000"
TABLE_STYLE = "ReportTable"
TABLE_TYPE_SIZE = 8


class _Style(NamedTuple):
    font: str
    size: float
    before: float = 0
    after: float = 6
    bold: bool = False
    colour: str = _BLACK
    keep_with_next: bool = False
    indent: float | None = None


_STYLES = {
    "Normal": _Style(_SERIF, 11, after=8),
    "Title": _Style(_SANS, 18, bold=True, keep_with_next=True),
    "Subtitle": _Style(_SANS, 9, after=12, colour=_MUTED),
    "Heading 1": _Style(_SANS, 13, 18, 6, True, _ACCENT, True),
    "Heading 2": _Style(_SANS, 11, 14, 4, True, keep_with_next=True),
    **{f"Heading {level}": _Style(_SANS, 10, 10, 4, True, keep_with_next=True) for level in (3, 4, 5)},
    "Caption": _Style(_SANS, 9, 12, 4, keep_with_next=True),
    "Quote": _Style(_SERIF, 11, indent=14),
    "Finding": _Style(_SERIF, 11.5, 4, 8, bold=True),
    "Small": _Style(_SERIF, 9.5),
    "Note": _Style(_SANS, 7.5, 3, 10, colour=_MUTED),
    "Figure": _Style(_SERIF, 11, 2, 2),
    "Table Text": _Style(_SANS, TABLE_TYPE_SIZE, 0, 0),
    "Table Note": _Style(_SANS, 7.5, 3, 2, colour=_MUTED),
    "List Bullet": _Style(_SERIF, 11, after=3),
    "List Number": _Style(_SERIF, 11, after=3),
    "Bibliography": _Style(_SERIF, 9.5, after=3),
    "Code": _Style(_MONO, 8),
    "Footer": _Style(_SANS, 7.5, after=0, colour=_MUTED),
}
_TABLE = f"""<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="{TABLE_STYLE}">
<w:name w:val="Report Table"/><w:basedOn w:val="TableNormal"/>
<w:tblPr><w:tblBorders><w:top w:val="single" w:sz="8" w:color="000000"/>
<w:bottom w:val="single" w:sz="8" w:color="000000"/><w:insideH w:val="single" w:sz="2" w:color="CFD6DF"/>
</w:tblBorders></w:tblPr></w:style>"""
_MOST_IN_A_PROPERTY = 255


def blank(document: Document, title: str) -> Any:
    word = docx.Document()
    for name, style in _STYLES.items():
        _define(word, name, style._replace(colour=_BLACK) if document.plain else style)
    word.styles["Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    word.styles.element.append(parse_xml(_TABLE))
    # python-docx's template is marked as Word 2010's, which opens in compatibility mode.
    for setting in word.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    properties = word.core_properties
    properties.title, properties.comments = title[:_MOST_IN_A_PROPERTY], ""
    properties.author = properties.last_modified_by = REPORT_AUTHOR
    properties.created = properties.modified = datetime.now(UTC)
    return word


def _define(word: Any, name: str, wanted: _Style) -> None:
    if name in word.styles:
        style = word.styles[name]
        for inherited in style.element.xpath(
            "w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing | w:pPr/w:tabs"
        ):
            inherited.getparent().remove(inherited)
    else:
        style = word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style = word.styles["Normal"]
    font, layout = style.font, style.paragraph_format
    font.name, font.size, font.bold = wanted.font, Pt(wanted.size), wanted.bold
    font.color.rgb = RGBColor.from_string(wanted.colour)
    layout.space_before, layout.space_after = Pt(wanted.before), Pt(wanted.after)
    layout.line_spacing = 1.1 if wanted.font == _SERIF and name != "Figure" else 1.0
    layout.keep_with_next, layout.widow_control = wanted.keep_with_next, True
    if wanted.indent:
        layout.left_indent = Pt(wanted.indent)
