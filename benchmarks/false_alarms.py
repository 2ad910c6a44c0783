"""How often each check fires on clean simulated sheets, and how often it catches a planted error.

Run as `python benchmarks/false_alarms.py [SHEETS]`.
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
from harness import show

from pseudoipd.completion.checks import CHECKS
from pseudoipd.trials import Trials

VISITS = ["mean_baseline", "sd_baseline", "mean_followup", "sd_followup"]
CHANGE = ["mean_change", "sd_change"]
# What a trial reports, beside n.
STYLES = (
    [*VISITS, *CHANGE],
    [*VISITS, "r"],
    VISITS,
    VISITS[2:],
    [*VISITS[:2], *CHANGE],
    ["mean_baseline", "se_baseline", "mean_followup", "se_followup", "mean_change", "se_change"],
)


def clean_sheet(rng: np.random.Generator, spread: float) -> pd.DataFrame:
    """5 to 30 randomised trials of normal people, rounded as papers do. The first reports all three SDs.

    `spread` is the SD of the log of the trials' true SDs. Their mean levels vary half as much.
    """
    rows, typical_r = [], rng.uniform(0.5, 0.9)
    for trial in range(rng.integers(5, 31)):
        size = 10 + rng.lognormal(3.2, 0.9)
        level, sd = 60 * rng.lognormal(0, spread / 2), 10 * rng.lognormal(0, spread)
        r = np.tanh(rng.normal(np.arctanh(typical_r), 0.15))
        style = STYLES[rng.integers(len(STYLES)) if trial else 0]
        decimals = rng.choice([0, 1, 2], p=[0.1, 0.6, 0.3]) if trial else 1
        for role, effect in (("treatment", rng.normal(-4, 2)), ("control", 0)):
            n = round(size * rng.uniform(0.9, 1.1))
            first, second = rng.normal(size=(2, n))
            people = {"baseline": level + sd * first}
            people["followup"] = level + effect + sd * (r * first + np.sqrt(1 - r**2) * second)
            people["change"] = people["followup"] - people["baseline"]
            cells = {"r": round(np.corrcoef(people["baseline"], people["followup"])[0, 1], 2)}
            for visit, values in people.items():
                cells[f"mean_{visit}"] = round(values.mean(), decimals)
                cells[f"sd_{visit}"] = max(round(values.std(ddof=1), decimals), 10.0**-decimals)
                cells[f"se_{visit}"] = round(values.std(ddof=1) / np.sqrt(n), 2)
            sizes = (
                {"n": n, "n_baseline": n + rng.binomial(n, 0.03)} if "se_change" not in style else {"n": n}
            )
            rows.append({"study": f"T{trial}", "arm": role, **sizes, **{name: cells[name] for name in style}})
    return pd.DataFrame(rows)


def se_as_sd(sheet: pd.DataFrame) -> None:
    for sd in ("sd_baseline", "sd_followup", "sd_change"):
        sheet.loc[:1, sd] = (sheet[sd] / np.sqrt(sheet["n"])).round(2)


def round_r(sheet: pd.DataFrame) -> None:
    baseline, followup = sheet["sd_baseline"], sheet["sd_followup"]
    imputed = np.sqrt(baseline**2 + followup**2 - baseline * followup).round(2).dropna()
    rows = imputed.index[sheet.reindex(columns=["r"]).loc[imputed.index, "r"].isna()][:4]
    sheet.loc[rows, "sd_change"] = imputed


def change_disagrees(sheet: pd.DataFrame) -> None:
    sheet.loc[0, "mean_change"] *= -1


def duplicate(sheet: pd.DataFrame) -> None:
    numbers = sheet.columns.drop(["study", "arm"])
    sheet.loc[3, numbers] = sheet.loc[1, numbers]


def other_unit(sheet: pd.DataFrame) -> None:
    sheet.loc[:1, [*VISITS, *CHANGE]] *= 10


def baseline_imbalance(sheet: pd.DataFrame) -> None:
    sheet.loc[0, ["mean_baseline", "mean_followup"]] += round(1.5 * sheet.loc[0, "sd_baseline"], 1)


def slipped_point(sheet: pd.DataFrame) -> None:
    sheet.loc[0, "mean_baseline"] *= 10


def derived_sd(sheet: pd.DataFrame) -> None:
    """SDs typed as SEs."""
    sheet.loc[:1, "se_baseline"] = sheet["sd_baseline"]
    sheet.loc[:1, "sd_baseline"] = np.nan


# Each is named after the check that should catch it.
ERRORS: tuple[Callable[[pd.DataFrame], None], ...] = (
    se_as_sd, round_r, change_disagrees, duplicate, other_unit, baseline_imbalance, slipped_point, derived_sd,
)  # fmt: skip


def main(sheets: int) -> None:
    rows = {check.name: {"check": check.name} for check in CHECKS} | {"any": {"check": "any warning"}}
    for spread in (0.2, 0.4):
        rng = np.random.default_rng([2027, round(10 * spread)])
        alarms: Counter[str] = Counter()
        caught: Counter[str] = Counter()
        for _ in range(sheets):
            sheet = clean_sheet(rng, spread)
            found = Trials.from_frame(sheet).checks()
            alarms.update({*found["check"], *(["any"] if "warning" in set(found["severity"]) else [])})
            for plant in ERRORS:
                plant(spoiled := sheet.copy())
                found = Trials.from_frame(spoiled).checks()
                caught[plant.__name__] += plant.__name__ in set(
                    found["check"][found["study"].isin(["T0", "T1"])]
                )
        for name, row in rows.items():
            row[f"false alarms % (spread {spread})"] = f"{100 * alarms[name] / sheets:.1f}"
            row[f"caught % (spread {spread})"] = (
                f"{100 * caught[name] / sheets:.1f}" if name in caught else ""
            )
    print(f"Share of {sheets} sheets with at least one finding")
    show(rows.values())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
