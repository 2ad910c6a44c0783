"""What a saved notebook shows when there is no kernel to run the panel.

JupyterLab shows no fallback for a widget. So a summary is a second output, which the live panel hides and keeps
up to date: from here, and in JupyterLab from the browser too (see bridge.js).
"""

import threading

from IPython.display import DisplayHandle, display

from pseudoipd.display.html import TABLE_CSS
from pseudoipd.display.presenter import presenter
from pseudoipd.display.tables.overview import results
from pseudoipd.explorer.advice import explain
from pseudoipd.explorer.board import PAUSE
from pseudoipd.explorer.bridge import Bridge
from pseudoipd.explorer.elements import Child, Element, tag
from pseudoipd.explorer.results import summary
from pseudoipd.explorer.results.cards import table_of
from pseudoipd.explorer.review import overview
from pseudoipd.explorer.session import Session

_NO_DATA = "No trials yet. Upload a sheet, paste a table or open an example."
# With no kernel, JupyterLab puts an error message in the widget's place, just above the summary.
_HIDE_DEAD_WIDGET = (
    ".jp-OutputArea-child:has(+ .jp-OutputArea-child > .jp-RenderedHTML > .ipd-static)"
    " > .jupyter-widgets:not(:has(> *)) { display: none; }"
)


def plain(session: Session) -> str:
    """The headline, or why there is none."""
    if not session.is_inside:
        return repr(session.review) if session.review else _NO_DATA
    return explain(session.error) if session.error else presenter(session.analysis).headline(session.analysis)


def bundle(session: Session, name: str, with_table: bool = True) -> dict[str, str]:
    body: Child = _NO_DATA
    if session.is_inside:
        estimators = with_table and session.analysis and presenter(session.analysis).tables.get("estimators")
        body = [summary.headline(session), estimators and table_of(estimators(session.analysis))]
    elif session.review:
        body = [overview.headline(session.review), with_table and table_of(results(session.review))]
    styles = tag("style", Element(TABLE_CSS + _HIDE_DEAD_WIDGET))
    # A notebook would typeset whatever lies between two dollar signs in a trial's name.
    marks = {"class": "ipd-static mathjax_ignore tex2jax_ignore", "data_summary_of": name}
    html = tag(
        "div", styles, body, tag("p", tag("em", "Run this cell to explore the analysis.")), **marks
    ).html
    return {"text/plain": plain(session), "text/html": html}


class Summaries:
    """The outputs that hold one explorer's summary. The headline follows at once, and its table after a pause."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._outputs: list[DisplayHandle] = []
        self._lock = threading.Lock()
        self._latest: Session | None = None

    def add(self, session: Session) -> None:
        self._bridge.summary = bundle(session, self._bridge.name)
        self._outputs.append(display(self._bridge.summary, raw=True, display_id=True))

    def show(self, session: Session) -> None:
        if not self._outputs:
            return
        with self._lock:
            self._latest, self._bridge.summary = session, bundle(session, self._bridge.name, with_table=False)
        threading.Timer(PAUSE, self._complete, [session]).start()

    def _complete(self, session: Session) -> None:
        whole = bundle(session, self._bridge.name) if session is self._latest else None
        with self._lock:
            if session is self._latest:
                self._bridge.summary = whole
                for output in filter(None, self._outputs):
                    output.update(whole, raw=True)
