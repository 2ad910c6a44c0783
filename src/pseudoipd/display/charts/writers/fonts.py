"""The fonts that print is set in, and the check that they have every letter."""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

from pseudoipd.display import TEMPLATE_FOLDER
from pseudoipd.errors import DataError
from pseudoipd.notes import Note

if TYPE_CHECKING:
    import typst

_MOST_NAMED = 3
_printable: set[str] = set()


@cache
def fonts() -> "typst.Fonts":
    """The package's own, and the computer's for other scripts."""
    import typst

    return typst.Fonts(font_paths=[TEMPLATE_FOLDER / "fonts"])


def require_glyphs(text: str) -> None:
    """Refuse a text that would print with empty boxes."""
    # Spaces, joiners and marks of direction have no glyph to lack.
    unusual = sorted(
        letter
        for letter in set(text) - _printable
        if not letter.isascii() and unicodedata.category(letter) not in ("Cf", "Zs")
    )
    if unusual and not _prints(" ".join(unusual)):
        missing = [letter for letter in unusual if not _prints(letter)]
        named = [f"{letter} ({unicodedata.name(letter, f'U+{ord(letter):04X}')})" for letter in missing]
        more = f" and {len(named) - _MOST_NAMED} more" if named[_MOST_NAMED:] else ""
        message = (
            f"No font on this computer has {', '.join(named[:_MOST_NAMED])}{more}, so empty boxes would be "
            "printed. Install a font for that script (the Noto fonts are free), or choose HTML or SVG, which "
            "use the reader's fonts."
        )
        raise DataError(Note(message, code="missing_glyph", facts={"letters": missing}))
    _printable.update(unusual)


def _prints(text: str) -> bool:
    """Typst prints a box for a letter that no font has, except under PDF/A, where it is an error."""
    import typst

    try:
        typst.compile(
            b"#sys.inputs.text", font_paths=fonts(), sys_inputs={"text": text}, pdf_standards="a-2b"
        )
    except typst.TypstError:
        return False
    return True
