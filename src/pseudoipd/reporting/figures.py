"""Drawing the charts that a kernel sends as Vega-Lite, so that no page needs scripts to show them."""

from typing import TYPE_CHECKING, Any

import vl_convert

from pseudoipd.reporting.handover import VEGA_LITE
from pseudoipd.reporting.running import cell_error

if TYPE_CHECKING:
    from nbformat import NotebookNode

_BLANK: dict[str, Any] = {"data": {"values": [{}]}, "mark": {"type": "text", "text": "a"}}


def warm_up() -> None:
    """The first chart starts a JavaScript engine, which is best done while waiting for the kernel."""
    vl_convert.vegalite_to_svg(_BLANK)


def draw(cell: "NotebookNode", number: int, name: str) -> None:
    """Replace each chart among a cell's outputs by its picture."""
    for output in cell.get("outputs", ()):
        if spec := output.get("data", {}).pop(VEGA_LITE, None):
            try:
                output.data["image/svg+xml"] = vl_convert.vegalite_to_svg(spec)
            except ValueError as error:
                raise cell_error(name, number, cell.source, f"Its chart cannot be drawn. {error}") from None
            output.metadata["vega"] = True
