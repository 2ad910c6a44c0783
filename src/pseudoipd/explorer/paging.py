"""A long list of trials, shown a page at a time."""

import math
from collections.abc import Sequence

from pseudoipd.explorer.elements import Element, button, row
from pseudoipd.explorer.session import Session

_A_PAGE = 25


def paged(session: Session, name: str, studies: Sequence[str]) -> tuple[Sequence[str], Element | None]:
    """Those to show, and the buttons that lead to the rest. `name` tells this list from others."""
    key, pages = f"page of {name}", math.ceil(len(studies) / _A_PAGE)
    if pages < 2:
        return studies, None
    page = min(session.draft(key, 0), pages - 1)

    def turn(words: str, to: int) -> Element:
        return button(
            f"{words} page", lambda session: session.with_draft(key, to), words, disabled=not 0 <= to < pages
        )

    shown = studies[page * _A_PAGE :][:_A_PAGE]
    return shown, row(turn("Previous", page - 1), f"Page {page + 1} of {pages}", turn("Next", page + 1))
