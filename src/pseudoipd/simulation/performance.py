"""Performance measures and their Monte Carlo standard errors. Rates are percentages."""

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.models.intervals import quantile
from pseudoipd.simulation.methods import FAILED, NO_ESTIMATE, Outcomes

_QUARTILES = {"abs_bias_q1": 0.25, "abs_bias_median": 0.5, "abs_bias_q3": 0.75}


def _rate(name: str, hits: Mask, out_of: int) -> dict[str, float]:
    share = hits.sum() / out_of if out_of else np.nan
    return {name: 100 * share, f"{name}_mcse": 100 * np.sqrt(share * (1 - share) / max(out_of, 1))}


def _accuracy(errors: Array) -> dict[str, float]:
    if len(errors) < 2:
        return {}
    root, size, rmse = np.sqrt(len(errors)), np.abs(errors), np.sqrt(np.mean(errors**2))
    measures = {
        "bias": errors.mean(),
        "bias_mcse": errors.std(ddof=1) / root,
        "abs_bias_mean": size.mean(),
        "abs_bias_mean_mcse": size.std(ddof=1) / root,
    }
    for name, share in _QUARTILES.items():
        # The quantiles one binomial standard error to each side lie one standard error from this one.
        reach = np.sqrt(share * (1 - share)) / root
        low, middle, high = np.quantile(size, np.clip([share - reach, share, share + reach], 0, 1))
        measures |= {name: middle, f"{name}_mcse": (high - low) / 2}
    return measures | {
        "rmse": rmse,
        "rmse_mcse": (errors**2).std(ddof=1) / (2 * rmse * root) if rmse else 0.0,
    }


def _measures(outcomes: Outcomes, estimate: Array, covered: Mask, truth: float) -> dict[str, float]:
    total, failed = len(estimate), int((outcomes.status == FAILED).sum())
    no_estimate, fitted = int((outcomes.status == NO_ESTIMATE).sum()), np.isfinite(estimate)
    return {
        "truth": truth,
        "replicates": total,
        "no_estimate": no_estimate,
        "failed": failed,
        **_rate("convergence", fitted, total - no_estimate),
        **_accuracy(estimate[fitted] - truth),
        **_rate("coverage", covered, total - no_estimate),
        **_rate("coverage_all", covered, total),
    }


def effect_measures(outcomes: Outcomes, truth: float, level: float) -> dict[str, float]:
    """A failed fit counts as a miss in every coverage; a review with no finite estimate, in `coverage_all`."""
    error, possible = np.abs(outcomes.estimate - truth), int((outcomes.status != NO_ESTIMATE).sum())
    margins = outcomes.margin[~np.isnan(outcomes.margin)]
    return {
        **_measures(outcomes, outcomes.estimate, error <= outcomes.margin, truth),
        **_rate("coverage_t", error <= quantile(outcomes.trials - 1, level) * outcomes.se, possible),
        **_rate("coverage_normal", error <= quantile(np.inf, level) * outcomes.se, possible),
        "width": 2 * float(np.median(margins)) if len(margins) else np.nan,
    }


def tau2_measures(outcomes: Outcomes, truth: float) -> dict[str, float]:
    """Without coverage, for a method that gives tau2 no interval."""
    measures = _measures(outcomes, outcomes.tau2, outcomes.tau2_covered == 1, truth)
    has_interval = np.isfinite(outcomes.tau2_covered).any()
    return {name: value for name, value in measures.items() if has_interval or "coverage" not in name}
