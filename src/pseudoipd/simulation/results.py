"""What a simulation found."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pseudoipd.settings import Settings
from pseudoipd.simulation.methods import STATUSES, Outcomes, has_tau2, truth_of
from pseudoipd.simulation.performance import effect_measures, tau2_measures
from pseudoipd.simulation.scenarios import Scenario

_SUMMARY = {
    "bias": 3, "bias_mcse": 3, "abs_bias_median": 3, "rmse": 3, "coverage": 1, "coverage_mcse": 1,
    "convergence": 1, "no_estimate": 0,
}  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """`scenarios` by title and `methods` by name; `outcomes` holds the replicates of each such pair."""

    scenarios: Mapping[str, Scenario]
    methods: Mapping[str, Settings]
    outcomes: Mapping[tuple[str, str], Outcomes]
    seed: int
    notes: tuple[str, ...] = ()

    @cached_property
    def performance(self) -> pd.DataFrame:
        """One row per scenario, method and target ("effect" or "tau2"), with every measure."""
        rows: list[dict[str, Any]] = []
        for (title, name), outcomes in self.outcomes.items():
            scenario, settings = self.scenarios[title], self.methods[name]
            effect, tau2 = truth_of(scenario, settings)
            labels = {"scenario": title, **scenario.parameters(), "method": name, "level": settings.level}
            rows.append({**labels, "target": "effect", **effect_measures(outcomes, effect, settings.level)})
            if has_tau2(scenario, settings):
                rows.append({**labels, "target": "tau2", **tau2_measures(outcomes, tau2)})
        return pd.DataFrame(rows)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """One row per scenario, method and replicate, whether or not it could be fitted."""
        frames = [
            pd.DataFrame(
                {
                    "scenario": title,
                    "method": name,
                    "replicate": np.arange(len(found.status)),
                    "status": pd.Categorical.from_codes(found.status.astype(int), STATUSES),
                    "estimate": found.estimate,
                    "se": found.se,
                    "ci_low": found.estimate - found.margin,
                    "ci_high": found.estimate + found.margin,
                    "tau2": found.tau2,
                }
            )
            for (title, name), found in self.outcomes.items()
        ]
        return pd.concat(frames, ignore_index=True)

    def summary(self, target: str = "effect") -> pd.DataFrame:
        """The main measures, rounded. Beyond four scenarios, each method's range over them."""
        rows = self.performance[self.performance["target"] == target]
        rows = rows.reindex(columns=["scenario", "method", *_SUMMARY])
        if len(self.scenarios) <= 4:
            return rows.round(_SUMMARY).reset_index(drop=True)
        ranges = rows.groupby("method", sort=False).agg(
            scenarios=("scenario", "size"),
            largest_bias=("bias", lambda bias: round(bias.abs().max(), 3)),
            median_rmse=("rmse", lambda rmse: round(rmse.median(), 3)),
            lowest_coverage=("coverage", "min"),
            median_coverage=("coverage", "median"),
            highest_coverage=("coverage", "max"),
            largest_mcse=("coverage_mcse", "max"),
            lowest_convergence=("convergence", "min"),
            no_estimate=("no_estimate", "sum"),
        )
        return ranges.round(dict.fromkeys(ranges.columns[3:], 1)).reset_index()

    def __repr__(self) -> str:
        return "\n".join([self.summary().to_string(index=False), *self.notes])
