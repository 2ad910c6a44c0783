"""Time from a slider's move to the painted result, in Chromium.

Each move is a key press that takes the slider to a value not seen before. The clock stops after the first
frame in which the headline and every card on screen answer that value. The tab is Results, on the
stand-alone page and in JupyterLab.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
from harness import generated, show
from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from explorer.rig import Panel, jupyter_lab, stand_alone

MOVES = 30
# The card at the top of the screen, and the r from which its moves begin.
STARTS = {"chart:estimators": 0.35, "chart:measures": 0.02, "chart:forest": 0.67}
TARGETS = {3: 100, 10: 100, 100: 200, 1000: None}  # trials: milliseconds

TIME_ONE_MOVE = """async panel => {
    const frame = () => new Promise(done => requestAnimationFrame(done));
    const afterPaint = () => new Promise(done => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = done;
        port2.postMessage(null);
    });
    const opening = panel.querySelector(".widget-tab-contents").getBoundingClientRect();
    const shown = [...panel.querySelectorAll(".ipd-card")].filter(card => {
        const box = card.getBoundingClientRect();
        return box.height && box.top < opening.bottom && box.bottom > opening.top + 1;
    });
    const headline = panel.querySelector(".ipd-headline");
    const before = headline.textContent;
    await new Promise(done => setTimeout(done, 50 + Math.random() * 17));

    const started = performance.now();
    const key = { key: "ArrowRight", bubbles: true };
    panel.querySelector(".ipd-set-r .noUi-handle").dispatchEvent(new KeyboardEvent("keydown", key));
    const answered = () => headline.textContent !== before && !panel.hasAttribute("data-waiting");
    await new Promise(done => {
        const watcher = new MutationObserver(() => {
            if (!answered() || shown.some(card => card.ariaBusy)) return;
            watcher.disconnect();
            done();
        });
        watcher.observe(panel, { subtree: true, attributeFilter: ["aria-busy", "data-waiting"] });
    });
    await frame();
    await afterPaint();
    return [performance.now() - started, shown.map(card => card.dataset.card.split(":")[1])];
}"""


def time_moves(page: Page, panel: Panel, card: str, start: float) -> dict[str, object]:
    panel.card(card).evaluate("card => card.scrollIntoView()")
    panel.type_value("r", start)
    moves = [page.evaluate(TIME_ONE_MOVE, panel.root.element_handle()) for _ in range(MOVES)]
    assert panel.root.locator(".ipd-error").count() == 0
    times = [taken for taken, _ in moves]
    return {
        "on screen": ", ".join(moves[0][1]),
        "median ms": np.median(times),
        "90% ms": np.quantile(times, 0.9),
    }


@contextmanager
def on_its_own_page(page: Page, path: Path) -> Iterator[None]:
    with stand_alone(path.parent, str(path)) as server:
        page.goto(server.address)
        yield


@contextmanager
def in_jupyter_lab(page: Page, path: Path) -> Iterator[None]:
    with jupyter_lab(page, path.parent) as run:
        run(f"import pseudoipd as ipd\nipd.explore({path.name!r})")
        yield


def main() -> None:
    rows = []
    hosts = {"page": on_its_own_page, "JupyterLab": in_jupyter_lab}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for (host, opened), (trials, target) in product(hosts.items(), TARGETS.items()):
            with (
                tempfile.TemporaryDirectory() as folder,
                browser.new_page(viewport={"width": 1280, "height": 900}) as page,
            ):
                path = Path(folder, "trials.csv")
                generated(trials, seed=int(np.random.default_rng().integers(2**31))).to_csv(path, index=False)
                page.set_default_timeout(120_000)
                with opened(page, path):
                    panel = Panel(page).settle()
                    for card, start in STARTS.items():
                        times = time_moves(page, panel, card, start)
                        rows.append({"in": host, "trials": trials, **times, "target ms": target})
    show(rows)


if __name__ == "__main__":
    main()
