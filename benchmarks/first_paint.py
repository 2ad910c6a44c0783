"""From the command to the first painted result, beside importing pandas and starting a bare Voilà page.

The bare page's one cell imports pandas and shows a slider. The runs alternate, each in a new browser.
"""

import tempfile
import time
from pathlib import Path

import nbformat
import numpy as np
from harness import show
from painting import chromium, server, stand_alone

from pseudoipd.explorer.hosts.app import free_port

RUNS = 3


def ours(folder: Path) -> float:
    with chromium() as page:
        started = time.perf_counter()
        with stand_alone(folder, "calcium_weight") as running:
            page.goto(running.address, wait_until="commit")
            page.locator('[data-card="chart:estimators"] svg').wait_for()
            return time.perf_counter() - started


def bare(folder: Path) -> float:
    cell = nbformat.v4.new_code_cell("import pandas, ipywidgets\nipywidgets.FloatSlider()")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), folder / "bare.ipynb")
    with chromium() as page:
        page.route(
            "https://**", lambda route: route.abort()
        )  # its icons and mathematics, which ours does not fetch
        started = time.perf_counter()
        options = ["--no-browser", "--Voila.ip=127.0.0.1", f"--port={free_port()}", "--token"]
        with server("voila", str(folder / "bare.ipynb"), *options) as running:
            page.goto(running.address, wait_until="commit")
            page.locator(".noUi-handle").wait_for()
            return time.perf_counter() - started


def main() -> None:
    times: dict[object, list[float]] = {ours: [], bare: []}
    for _ in range(RUNS):
        for run in (ours, bare):
            with tempfile.TemporaryDirectory() as folder:
                times[run].append(run(Path(folder)))
    own, peer = np.median(times[ours]), np.median(times[bare])
    show([{"pseudoipd s": own, "bare page s": peer, "ratio": own / peer, "target": 2}])


if __name__ == "__main__":
    main()
