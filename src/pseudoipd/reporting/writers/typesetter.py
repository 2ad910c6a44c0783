"""Typst, as a program of its own: it ends its process when memory runs out, and cannot be interrupted.

It is given the source's path and the folder of the fonts, and prints the PDF or Typst's error.
"""

import sys

import typst

if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(typst.compile(sys.argv[1], font_paths=[sys.argv[2]]))
    except typst.TypstError as error:
        sys.stdout.buffer.write(error.message.encode())
        sys.exit(3)
