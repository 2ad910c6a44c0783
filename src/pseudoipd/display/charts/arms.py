"""What the forest plot says about each trial's two arms."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pseudoipd.completion.fields import VISIT_TITLES
from pseudoipd.completion.summaries import Summaries
from pseudoipd.display.charts.ladder import Column
from pseudoipd.display.numbers import MISSING, decimals, decimals_of, number

# Shown treatment first; the summaries' arm axis has control first.
_ARMS = (("Treatment", 1), ("Control", 0))


class TrialArms(NamedTuple):
    cells: list[str]
    tip: dict[str, str]


@dataclass(frozen=True)
class ArmTable:
    """`counted` gives, for each column, the trials' numbers to total, if it has a total."""

    columns: list[Column]
    trials: dict[str, TrialArms]
    counted: list[Mapping[str, float] | None]
    notes: Sequence[str] = ()

    def totals(self, studies: Sequence[str]) -> list[str]:
        """A total is left blank if a trial lacks its part."""
        sums = [sum(counts[study] for study in studies) if counts else math.nan for counts in self.counted]
        return ["" if math.isnan(total) else _count(total) for total in sums]


def count_table(summaries: Summaries) -> ArmTable:
    """Events and totals."""
    columns, counted = [], []
    for name, arm in _ARMS:
        for title, values in (("Events", summaries.events), ("Total", summaries.n)):
            columns.append(Column(title, name, after_plot=False))
            counted.append(dict(zip(summaries.studies, values[:, arm].tolist(), strict=True)))
    trials = {}
    for study in summaries.studies:
        cells = [_count(counts[study]) for counts in counted]
        tip = {"Treatment": f"{cells[0]} of {cells[1]}", "Control": f"{cells[2]} of {cells[3]}"}
        trials[study] = TrialArms(cells, tip)
    return ArmTable(columns, trials, list(counted))


def mean_table(summaries: Summaries, routes: Mapping[str, str], one_scale: bool) -> ArmTable:
    """Sizes, and means with SDs: at baseline, and at follow-up or as the change that the trial enters by."""
    rows = {study: row for row, study in enumerate(summaries.studies) if study in routes}
    means = {visit: getattr(summaries, f"mean_{visit}")[0].tolist() for visit in VISIT_TITLES}
    sds = {visit: getattr(summaries, f"sd_{visit}")[0].tolist() for visit in VISIT_TITLES}
    imputed = {
        (name, visit): summaries.is_imputed(f"{name}_{visit}").tolist()
        for name in ("mean", "sd")
        for visit in VISIT_TITLES
    }
    sizes, correlations = summaries.n.tolist(), summaries.r[0].tolist()
    outcomes = {
        study: "change" if routes[study] == "change" or math.isnan(means["followup"][row][0]) else "followup"
        for study, row in rows.items()
    }

    def digits_for(studies: Sequence[str]) -> int:
        shown = [(outcomes[study], rows[study]) for study in studies]
        spreads = sorted(sd for visit, row in shown for sd in sds[visit][row] if sd > 0)
        typical = spreads[len(spreads) // 2] if spreads else 10
        # What most trials typed, so that one trial's extra digit does not pad all the others with zeros.
        typed = sorted(decimals_of(means[visit][row]) for visit, row in shown)[len(shown) // 2]
        two_figures = 1 - math.floor(math.log10(typical))
        return max(min(typed, decimals(typical)), two_figures, 0)

    def summary(visit: str, row: int, arm: int, digits: int) -> str:
        mean, sd = means[visit][row][arm], sds[visit][row][arm]
        if math.isnan(mean):
            return MISSING
        mean_mark, sd_mark = ("†" * imputed[name, visit][row][arm] for name in ("mean", "sd"))
        return f"{number(mean, digits)}{mean_mark} ({number(sd, digits)}{sd_mark})"

    present = {visit for study, visit in outcomes.items() if not math.isnan(means[visit][rows[study]][0])}
    has_baseline = any(not math.isnan(means["baseline"][row][0]) for row in rows.values())
    shared_digits = digits_for(list(rows))
    trials = {}
    for study, row in rows.items():
        visit, digits = outcomes[study], shared_digits if one_scale else digits_for([study])
        cells, tip = [], {}
        for name, arm in _ARMS:
            size, r = _count(sizes[row][arm]), correlations[row][arm]
            before, after = summary("baseline", row, arm, digits), summary(visit, row, arm, digits)
            mark = "Δ " * (visit == "change" and len(present) > 1 and after != MISSING)
            cells += [size, *[before] * has_baseline, *[mark + after] * bool(present)]
            parts = {"n": size, "baseline": before, VISIT_TITLES[visit].lower(): after, "r": number(r, 2)}
            tip[name] = ", ".join([f"{part} {text}" for part, text in parts.items() if text != MISSING])
        trials[study] = TrialArms(cells, tip)

    outcome = VISIT_TITLES["change" if present == {"change"} else "followup"]
    columns: list[Column] = []
    counted: list[Mapping[str, float] | None] = []
    for name, arm in _ARMS:
        own = [Column("n", name, after_plot=False)]
        own += [Column("Baseline\nmean (SD)", name, "pair", after_plot=False, optional=True)] * has_baseline
        own += [Column(f"{outcome}\nmean (SD)", name, "pair", after_plot=False)] * bool(present)
        columns += own
        counted += [{study: sizes[row][arm] for study, row in rows.items()}, *[None] * (len(own) - 1)]
    return ArmTable(columns, trials, counted, ["Δ Change from baseline."] * (len(present) > 1))


def _count(value: float) -> str:
    return MISSING if math.isnan(value) else f"{value:,.1f}".removesuffix(".0")
