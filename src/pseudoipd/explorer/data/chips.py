"""A row of small buttons: one stop for Tab, with the arrow keys to move along it."""

from collections.abc import Iterable
from typing import NamedTuple

from pseudoipd.explorer.elements import Child, Element, Step, button, tag


class Chip(NamedTuple):
    """`is_on` is None for a chip that does something, and is no choice among others."""

    text: str
    step: Step
    is_on: bool | None = None


def chips(title: str, offered: Iterable[Chip], *more: Child, heading: Child = None) -> Element:
    """Each is labelled "title: text". Of two with the same text, the first is kept."""
    unique: dict[str, Chip] = {}
    for chip in offered:
        unique.setdefault(chip.text, chip)
    entry = next((text for text, chip in unique.items() if chip.is_on), next(iter(unique), None))
    buttons = (
        button(
            f"{title}: {text}",
            chip.step,
            text,
            "chip",
            aria_pressed=None if chip.is_on is None else str(chip.is_on).lower(),
            tabindex=0 if text == entry else -1,
        )
        for text, chip in unique.items()
    )
    return tag("div.chips", tag("b", heading or title), buttons, *more, role="toolbar", aria_label=title)
