"""A canvas as PDF, PNG or TIFF.

Typst sets the shapes and texts itself. That is several times quicker than rasterising the SVG, since it draws
each letter once.
"""

import io
import json
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pseudoipd.display.charts.parts.canvas import Canvas
from pseudoipd.display.charts.parts.lettering import STYLES
from pseudoipd.display.charts.parts.tones import DASHES
from pseudoipd.display.charts.writers.fonts import fonts, require_glyphs
from pseudoipd.errors import SettingsError
from pseudoipd.notes import Note, Remedy

MM_PER_INCH = 25.4
MOST_PIXELS = 80_000_000
_PROGRAM = Path(__file__).with_name("canvas.typ")
_PNG_HEADER = 33  # the signature and the IHDR chunk


def pdf(canvas: Canvas, colours: Mapping[str, str], width_mm: float) -> bytes:
    return _typeset(canvas, colours, width_mm, pdf_tags=False)


def png(canvas: Canvas, colours: Mapping[str, str], width_mm: float, dpi: int) -> bytes:
    pixels = (width_mm / MM_PER_INCH * dpi) ** 2 * canvas.height / canvas.width
    if pixels > MOST_PIXELS:
        message = (
            f"At {dpi} dpi this figure would have {pixels / 1e6:,.0f} million pixels, and the limit is "
            f"{MOST_PIXELS // 10**6} million. A PDF or SVG has no such limit."
        )
        raise SettingsError(
            Note(message, code="too_many_pixels", remedies=[Remedy("dpi", purpose="to lower it")])
        )
    picture = _typeset(canvas, colours, width_mm, format="png", ppi=dpi)
    # Journals read the resolution from the file, where Typst does not record it.
    per_metre = round(1000 * dpi / MM_PER_INCH)
    density = b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1)
    chunk = struct.pack(">I", len(density) - 4) + density + struct.pack(">I", zlib.crc32(density))
    return picture[:_PNG_HEADER] + chunk + picture[_PNG_HEADER:]


def tiff(picture: bytes, dpi: int, grey: bool) -> bytes:
    """From a PNG, as journals ask for it: flattened, with LZW compression."""
    from PIL import Image

    file = io.BytesIO()
    flat = Image.open(io.BytesIO(picture)).convert("L" if grey else "RGB")
    flat.save(file, "tiff", compression="tiff_lzw", dpi=(dpi, dpi))
    return file.getvalue()


def _typeset(canvas: Canvas, colours: Mapping[str, str], width_mm: float, **output: Any) -> bytes:
    import typst

    require_glyphs("".join([text.text for text in canvas.texts]))
    shapes = canvas.shapes
    paints = {paint: place for place, paint in enumerate(dict.fromkeys(shape.paint for shape in shapes))}
    styles = {name: place for place, name in enumerate(STYLES)}
    data = {
        "width": canvas.width,
        "height": canvas.height,
        "points_per_pixel": 72 * width_mm / MM_PER_INCH / canvas.width,
        "paints": [
            (stroke and colours[stroke], fill and colours[fill], width, DASHES[dash], opacity)
            for stroke, fill, width, dash, opacity in paints
        ],
        "styles": [(size, colours[tone], bold) for size, tone, bold in STYLES.values()],
        "shapes": [(vertices, paints[paint], radius) for vertices, paint, radius in shapes],
        "texts": [(x, y, text, align, styles[style]) for x, y, text, align, style in canvas.texts],
    }
    files: Any = {"main.typ": _PROGRAM.read_bytes(), "canvas.json": json.dumps(data).encode()}
    return typst.compile(files, font_paths=fonts(), **output)
