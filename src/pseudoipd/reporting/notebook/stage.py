"""The report that a template is writing: what it is about, and where its blocks go."""

import os
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from pseudoipd.display.document import Block, Caption, Label, TableBlock
from pseudoipd.display.html import TABLE_CSS
from pseudoipd.reporting.notebook.handover import BLOCK, EXPORTING, pack_block
from pseudoipd.reporting.writers.html import block_html


def _display(block: Block) -> None:
    from IPython.display import display

    if EXPORTING in os.environ:
        display({BLOCK: pack_block(block)}, raw=True)
    else:
        display(bundle(block), raw=True)


def bundle(block: Block) -> dict[str, str]:
    """A block as a notebook's output."""
    style = f"<style>{TABLE_CSS}</style>" * isinstance(block, TableBlock)
    # The class keeps Jupyter from reading the dollar signs in a label as an equation.
    return {"text/html": f'<div class="tex2jax_ignore mathjax_ignore">{style}{block_html(block)}</div>'}


@dataclass
class Stage:
    """`subject` is None while a template is run by hand. `chapter` is the analysis that a review has reached."""

    subject: Any = None
    title: str | None = None
    emit: Callable[[Block], object] = _display
    review: Any = None
    chapter: Any = None
    numbers: Counter[str] = field(default_factory=Counter)

    def caption(self, kind: Literal["Table", "Figure"], text: str) -> Caption:
        self.numbers[kind] += 1
        return Caption(Label(kind, self.numbers[kind]), text)


# A kernel writes one report. A program may write several at once, each in its own thread.
_IN_KERNEL = Stage()
STAGE = ContextVar("stage", default=_IN_KERNEL)
