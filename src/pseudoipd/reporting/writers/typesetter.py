"""Typst, as a program of its own: it ends its process when memory runs out, and cannot be interrupted.

It is given the folder of report.typ and that of the fonts, reads the characters to check, and prints the outcome.
"""

import json
import sys
from pathlib import Path

import typst


def missing_glyphs(characters: list[str], fonts: typst.Fonts) -> list[str]:
    """Typst prints a box for a character that no font has, except under PDF/A, where it is an error."""

    def prints(text: str) -> bool:
        try:
            typst.compile(f'#"{text}"'.encode(), font_paths=fonts, pdf_standards="a-2b")
        except typst.TypstError:
            return False
        return True

    return [] if prints(" ".join(characters)) else [one for one in characters if not prints(one)]


def typeset(folder: Path, fonts: typst.Fonts, characters: list[str]) -> dict[str, object]:
    if missing := missing_glyphs(characters, fonts):
        return {"missing": missing}
    try:
        typst.compile(folder / "report.typ", folder / "report.pdf", root=folder, font_paths=fonts)
    except typst.TypstError as error:
        return {"error": error.message}
    return {}


if __name__ == "__main__":
    print(json.dumps(typeset(Path(sys.argv[1]), typst.Fonts(font_paths=[sys.argv[2]]), json.load(sys.stdin))))
