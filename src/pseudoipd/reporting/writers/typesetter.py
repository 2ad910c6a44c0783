"""Typst, as a program of its own: it ends its process when memory runs out, and cannot be interrupted.

It is given the source's path and the folder of the fonts, and prints the PDF or Typst's error.
"""

import sys
from pathlib import Path

import typst

# Bytes. Tags help a screen reader, but those of a table with thousands of rows take much time and memory.
_LONGEST_TAGGED = 200_000

if __name__ == "__main__":
    source, fonts = map(Path, sys.argv[1:])
    try:
        tagged = source.stat().st_size <= _LONGEST_TAGGED
        sys.stdout.buffer.write(typst.compile(source, font_paths=[fonts], pdf_tags=tagged))
    except typst.TypstError as error:
        sys.stdout.buffer.write(error.message.encode())
        sys.exit(3)
