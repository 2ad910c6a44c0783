"""Ready-made sets of scenarios."""

from collections.abc import Callable, Sequence
from itertools import product

from pseudoipd.simulation.scenarios import BinaryScenario, ContinuousScenario, Scenario

# Thomas (2015), Table 1. It gives the size of the large trials; the small ones follow from the totals.
_EQUAL = ((100,) * 5, (33,) * 15, (200,) * 15)
_UNEQUAL = ((357,) + (36,) * 4, (98,) * 4 + (10,) * 11, (588,) * 4 + (59,) * 11)
_FIFTY = (570,) * 12 + (57,) * 38
_VARIANCES = (0.05, 1.0, 4.0)
_COMMON, _RARE = -0.85, -2.94  # the logits of 30% and 5%

_GIANTS = (
    (2000,) + (100,) * 4,
    (20000,) + (100,) * 4,
    (20000,) + (100,) * 9,
    (5000,) + (100,) * 14,
    (20000,) * 2 + (100,) * 6,
)


def thesis_grid() -> list[BinaryScenario]:
    """Table 1 of Thomas (2015) under both generators, then its sensitivity run with 5% events."""
    cells = list(product((*_EQUAL, *_UNEQUAL), _VARIANCES, _VARIANCES))
    rare = product((*_UNEQUAL, _FIFTY), _VARIANCES, _VARIANCES)
    return [
        *(BinaryScenario(sizes=n, sigma2=s, tau2=t, rho=rho) for n, s, t in cells for rho in (0, 0.5)),
        *(BinaryScenario(sizes=n, sigma2=s, tau2=t, intercepts="uniform") for n, s, t in cells),
        *(BinaryScenario(sizes=n, sigma2=s, tau2=t, rho=0.5, intercept=_RARE) for n, s, t in rare),
    ]


def coverage_grid() -> list[BinaryScenario]:
    """The twelve of those with unequal sizes, correlated effects and both variances 4 or 1."""
    return [
        BinaryScenario(sizes=sizes, sigma2=variance, tau2=variance, rho=0.5, intercept=intercept)
        for intercept, sizes, variance in product((_COMMON, _RARE), _UNEQUAL, (4, 1))
    ]


def giant_grid() -> list[BinaryScenario]:
    """Reviews in which one or two trials hold most of the patients."""
    return [
        BinaryScenario(sizes=sizes, sigma2=0.3, tau2=tau2, rho=0.5, intercept=intercept)
        for sizes, intercept, tau2 in product(_GIANTS, (_COMMON, _RARE), (0.01, 0.05, 0.2, 1))
    ]


def continuous_grid() -> list[ContinuousScenario]:
    """Baseline and follow-up trials: alike, mixed or with a giant, and one complication at a time."""
    complications: tuple[dict[str, float], ...] = (
        {},
        {"imbalance": 0.3},
        {"variance_ratio": 3},
        {"interaction": 0.2},
        {"imputed_r": 0.2},
        {"imputed_r": 0.9},
    )
    layouts = ((60,) * 5, (20, 24, 30, 40, 50, 60, 90, 140, 260, 600), (4000,) + (40,) * 7)
    return [
        ContinuousScenario(sizes=sizes, tau2=tau2, **complication)
        for sizes, tau2, complication in product(layouts, (0.01, 0.1), complications)
    ]


DESIGNS: dict[str, Callable[[], Sequence[Scenario]]] = {
    "thesis": thesis_grid,
    "coverage": coverage_grid,
    "giant": giant_grid,
    "continuous": continuous_grid,
}
