"""The live explorer: a panel that edits a `Review` and shows its analyses. It computes no statistic."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pseudoipd.explorer.opening import Source
    from pseudoipd.explorer.panel import Explorer

STATIC = Path(__file__).parent / "static"


def explore(trials: "Source" = None, **settings: Any) -> "Explorer":
    """Open the explorer on a review, trials, an analysis, a file or an example's name; with none, it asks for data.

    The keywords are the fields of `Settings`.
    """
    from pseudoipd.explorer.opening import start
    from pseudoipd.explorer.panel import Explorer

    return Explorer(start(trials, settings))
