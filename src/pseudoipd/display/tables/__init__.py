"""Every table of an analysis, by name. The explorer, the reports and the command line all print these."""

from collections.abc import Callable

from pseudoipd.display.table import Table
from pseudoipd.display.tables import data, moderators, results, sensitivity
from pseudoipd.review import Analysis

TABLES: dict[str, Callable[[Analysis], Table | None]] = {
    "estimators": results.estimators,
    "trial_effects": results.trial_effects,
    "absolute_risks": results.absolute_risks,
    "model": results.model,
    "residual_structures": results.residual_structures,
    "heterogeneity": results.heterogeneity,
    "interaction": moderators.interaction,
    "baseline_regression": moderators.baseline_regression,
    "subgroups": moderators.subgroups,
    "regression": moderators.regression,
    "robustness": sensitivity.robustness,
    "correlation": sensitivity.correlation,
    "tipping_points": sensitivity.tipping_points,
    "sd_ratios": sensitivity.sd_ratios,
    "leave_one_out": sensitivity.leave_one_out,
    "data": data.arms,
    "other_values": data.other_values,
    "contrasts": data.contrasts,
    "origins": data.origins,
    "edits": data.edits,
    "set_aside": data.set_aside,
    "checks": data.checks,
    "reading": data.reading,
    "settings": data.settings,
    "provenance": data.provenance,
}


def table(key: str, analysis: Analysis) -> Table | None:
    """One of `TABLES`, or None if it does not apply to this analysis."""
    return TABLES[key](analysis)
