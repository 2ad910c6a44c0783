"""Which arms cannot be converted, and why. Each check gives {row: message}."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from pseudoipd.arrays import Array
from pseudoipd.quantiles.samples import Bounds, Samples, describe, quantile_name


def faults(
    n: ArrayLike,
    quantiles: Mapping[float, ArrayLike],
    *,
    mean: ArrayLike | None = None,
    bounds: Bounds | None = None,
) -> dict[int, str]:
    """The arms whose numbers cannot all be true."""
    return impossible(Samples.gather(n, quantiles, mean, bounds))


def impossible(arms: Samples) -> dict[int, str]:
    found: dict[int, str] = {}
    numbers = np.column_stack([arms.values, arms.mean])
    for row in np.flatnonzero(np.isinf(numbers).any(axis=1) | np.isinf(arms.n)).tolist():
        found[row] = "a value is infinite"

    highest_yet = np.fmax.accumulate(arms.values, axis=1)
    for row, column in np.argwhere(arms.values < highest_yet).tolist():
        above = int(np.nanargmax(arms.values[row, :column]))
        pair = f"{_cell(arms, row, column)} is below {_cell(arms, row, above)}"
        found.setdefault(row, f"the quantiles are out of order: {pair}")

    low, high = arms.bounds or (-np.inf, np.inf)
    for row, column in np.argwhere((numbers < low) | (numbers > high)).tolist():
        found.setdefault(row, f"{_cell(arms, row, column)} is outside the scale, {low:g} to {high:g}")

    least, most = np.fmax(arms.at(0), low), np.fmin(arms.at(1), high)
    for row in np.flatnonzero((arms.mean < least) | (arms.mean > most)).tolist():
        side = "below the minimum" if arms.mean[row] < least[row] else "above the maximum"
        found.setdefault(row, f"the mean ({arms.mean[row]:g}) is {side}")
    return found


def too_little(arms: Samples) -> dict[int, str]:
    """Of arms that report the same quantiles, those that say too little for any method."""
    if len(arms.p) < 2:
        return dict.fromkeys(range(len(arms)), "an SD needs at least two quantiles")
    found = dict.fromkeys(np.flatnonzero(np.isnan(arms.n)).tolist(), "converting quantiles needs n")
    # Reported values must lie at least one observation apart.
    needed = int(np.ceil(1 + 1 / np.diff(arms.p).min() - 1e-9))
    for row in np.flatnonzero(arms.n < needed).tolist():
        found[row] = f"n = {arms.n[row]:g} is too few for {describe(arms.p)}; it takes at least {needed}"
    for row in np.flatnonzero(arms.values[:, 0] == arms.values[:, -1]).tolist():
        found.setdefault(row, f"every quantile is {arms.values[row, 0]:g}, which says nothing of the spread")
    return found


def possible_means(arms: Samples) -> tuple[Array, Array]:
    """The least and greatest mean of a sample with these quantiles, give or take one observation."""
    low, high = arms.bounds or (-np.inf, np.inf)
    share = np.diff(arms.p, prepend=0, append=1)
    edges = np.pad(arms.values, ((0, 0), (1, 1)), constant_values=((0, 0), (low, high)))
    slack = (arms.values[:, -1] - arms.values[:, 0]) / arms.n
    used = share > 0
    return edges[:, :-1][:, used] @ share[used] - slack, edges[:, 1:][:, used] @ share[used] + slack


def _cell(arms: Samples, row: int, column: int) -> str:
    if column == len(arms.p):
        return f"the mean ({arms.mean[row]:g})"
    return f"the {quantile_name(arms.p[column])} ({arms.values[row, column]:g})"
