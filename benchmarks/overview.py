"""A review of 20 outcomes of 20 trials in Chromium: the overview's slider, a switch of outcome, and its slider.

Each outcome is opened for the first time, from the menu or by a click on the overview's plot.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import generated, show
from painting import MOVE, Panel, chromium, painted, stand_alone, summarised, time_once

OUTCOMES = TRIALS = 20
NEXT = """const menu = panel.querySelector("[data-act=Analysis]");
    menu.selectedIndex += 1;
    menu.dispatchEvent(new Event("change", { bubbles: true }))"""
CLICK = """panel.querySelectorAll(".ipd-chart [data-name]")[{}]
    .dispatchEvent(new MouseEvent("click", {{ bubbles: true }}))"""


def main() -> None:
    seeds = np.random.default_rng().integers(2**31, size=OUTCOMES)
    tables = [
        generated(TRIALS, int(seed)).assign(outcome=f"Outcome {chr(65 + at)}")
        for at, seed in enumerate(seeds)
    ]
    with tempfile.TemporaryDirectory() as folder, chromium() as page:
        path = Path(folder, "review.csv")
        pd.concat(tables).to_csv(path, index=False)
        with stand_alone(Path(folder), str(path)) as server:
            page.goto(server.address)
            panel = Panel(page).says(f"{OUTCOMES} analyses")
            overview = painted(panel.type_value("r", 0.3), MOVE)
            half = OUTCOMES // 2
            clicks = [time_once(panel.click("The whole review"), CLICK.format(at)) for at in range(half)]
            switches = [time_once(panel.settle(), NEXT) for _ in range(half)]
            own = painted(panel.type_value("r", 0.65), MOVE)
            show(
                [
                    {"action": "the overview's slider", **overview, "target ms": 100},
                    {"action": "a click on an outcome", **summarised(panel, clicks), "target ms": 150},
                    {"action": "the next outcome", **summarised(panel, switches), "target ms": 150},
                    {"action": "an outcome's slider", **own, "target ms": 100},
                ]
            )


if __name__ == "__main__":
    main()
