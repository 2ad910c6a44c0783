"""The live explorer: a panel that edits `Settings` and shows an `Analysis`. It computes no statistic."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pseudoipd.explorer.panel import Explorer
    from pseudoipd.review import Analysis
    from pseudoipd.trials import Trials

STATIC = Path(__file__).parent / "static"


def explore(trials: "Trials | Analysis | str | Path | None" = None, **settings: Any) -> "Explorer":
    """Open the explorer on trials, an analysis, a file or an example's name; with none, it asks for data.

    The keywords are the fields of `Settings`.
    """
    from pseudoipd.explorer.panel import Explorer
    from pseudoipd.explorer.session import start

    return Explorer(start(trials, settings))
