"""The lines of statistics that stand in and under a figure."""

import math

from pseudoipd.display.charts.wording import Wording
from pseudoipd.display.numbers import coverage, degrees, i_squared, number, p_phrase, percent
from pseudoipd.models.fit import Fit
from pseudoipd.models.two_stage.moderators import Subgroups


def heterogeneity(fit: Fit, words: Wording) -> str:
    """Empty where a fit has nothing to say about it."""
    parts = []
    if fit.prediction is not None:
        parts.append(_unbroken(f"τ² = {words.format.variance(fit.tau2)}"))
    if (i2 := i_squared(fit)) is not None:
        ends = getattr(fit, "i2_ci", None)
        interval = f" ({coverage(fit.level)} CI {percent(ends[0])} to {percent(ends[1])})" if ends else ""
        parts.append(_unbroken(f"I² = {percent(i2)}{interval}"))
    if fit.k > 1 and (q := getattr(fit, "q", None)) is not None:
        parts.append(_test(f"Q = {q:.2f} on {fit.k - 1} df", getattr(fit, "q_p", math.nan)))
    return f"Heterogeneity: {'; '.join(parts)}" if parts else ""


def overall_test(fit: Fit) -> str:
    statistic = number(fit.estimate / fit.se, 2)
    test = f"z = {statistic}" if math.isinf(fit.df) else f"t = {statistic} on {degrees(fit.df)} df"
    return f"Overall effect: {_test(test, fit.p)}"


def subgroup_test(subgroups: Subgroups) -> str:
    return f"Subgroup differences: {_test(f'Q = {subgroups.q:.2f} on {subgroups.df} df', subgroups.p)}"


def _test(statistic: str, p: float) -> str:
    return f"{_unbroken(statistic)}, {_unbroken(p_phrase(p))}"


def _unbroken(text: str) -> str:
    return text.replace(" ", "\u00a0")
