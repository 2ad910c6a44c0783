"""The explorer as a page of its own, served by Voilà to this machine only."""

import json
import secrets
import socket
import tempfile
import threading
import warnings
import webbrowser
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pseudoipd.errors import PseudoIPDError, PseudoIPDWarning
from pseudoipd.explorer import explore

LOOPBACK = "127.0.0.1"
_LAUNCH_FILE = "launch.json"


def serve(
    source: str | None = None,
    port: int | None = None,
    open_browser: bool = True,
    settings: dict[str, Any] | None = None,
) -> None:
    """Print the page's address, open it, and serve it until interrupted."""
    if find_spec("voila") is None:
        raise PseudoIPDError("The stand-alone explorer needs Voilà: install pseudoipd with its [app] extra.")
    import nbformat

    from pseudoipd.explorer.hosts.server import Server
    from pseudoipd.explorer.session import start
    from pseudoipd.review.sources import file_named

    # A missing file or a bad setting is reported here, in the terminal, before anything is served.
    with warnings.catch_warnings(action="ignore", category=PseudoIPDWarning):
        start(source, settings or {})
    if source is not None and (path := file_named(source)):
        source = str(path.resolve())

    def announce(address: str) -> None:
        print(f"The explorer is at {address}\nPress Ctrl-C to stop it.", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    with tempfile.TemporaryDirectory(prefix="pseudoipd-") as folder:
        # The request reaches the kernel as data, never as code.
        Path(folder, _LAUNCH_FILE).write_text(json.dumps({"source": source, "settings": settings or {}}))
        notebook = Path(folder, "pseudoipd.ipynb")
        cell = nbformat.v4.new_code_cell(f"from {__name__} import show_page\nshow_page()")
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), notebook)
        Server.run(notebook, LOOPBACK, free_port(port), secrets.token_hex(24), announce)


def show_page() -> None:
    """What the page's kernel runs."""
    from IPython.display import display

    from pseudoipd.display.charts import CHARTS
    from pseudoipd.explorer.results.board import vega

    # The panel lists every trial that is set aside, and the page has nowhere else to print.
    warnings.simplefilter("ignore", PseudoIPDWarning)
    launch = json.loads(Path(_LAUNCH_FILE).read_text())
    explorer = explore(launch["source"], **launch["settings"])
    explorer.add_class("ipd-whole-page")
    display(explorer._repr_mimebundle_(), raw=True)
    # Get the charts ready while the browser is still loading the page.
    threading.Thread(target=lambda: (CHARTS["forest"].spec(), vega())).start()


def free_port(wanted: int | None = None) -> int:
    """The wanted port if it is free, or any free one if none is wanted."""
    try:
        with socket.create_server((LOOPBACK, wanted or 0)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise PseudoIPDError(f"Port {wanted} cannot be used ({error}). Choose another, or none.") from None
