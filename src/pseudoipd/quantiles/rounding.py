"""Undo the two effects of rounding that a continuous density cannot take: ties, and values on a bound."""

from dataclasses import replace

import numpy as np

from pseudoipd.quantiles.arms import Arms, Array, Mask


def rounding_unit(values: Array) -> Array:
    """Each row's greatest common divisor. Unlike a count of decimals, it follows a change of unit."""
    finest = 1e-4 * (values[:, -1] - values[:, 0])
    unit = np.zeros(len(values))
    for column in np.abs(values).T:
        remainder = column
        while (going := remainder > 1e-3 * finest).any():
            nearest = np.abs(unit - remainder * np.round(unit / remainder))
            unit, remainder = np.where(going, remainder, unit), np.where(going, nearest, 0)
    return np.maximum(unit, finest)


def has_ties(arms: Arms) -> Mask:
    return (np.diff(arms.values) == 0).any(axis=1)


def unrounded(arms: Arms, resolution: float | None, *, lift: bool = True) -> Arms:
    """Spread tied values evenly over their rounding interval, which ends at any bound of the scale.

    With `lift`, a lone value on a bound goes to the middle of that interval, a quarter of a unit inside.
    A minimum of 0 counts as a bound; a quartile of 0 alone may have negative values below it.
    """
    x = arms.values
    low, high = arms.bounds or (-np.inf, np.inf)
    floor = np.where((arms.bounds is None) & (arms.at(0) == 0), 0, low)[:, None]
    same = x[:, :, None] == x[:, None, :]
    count, place = same.sum(axis=2), np.tril(same, -1).sum(axis=2)
    moves = (count > 1) | (lift & ((x == floor) | (x == high)))
    if not moves.any():
        return arms
    unit = rounding_unit(x - arms.origin) if resolution is None else np.full(len(x), resolution)
    gaps = np.diff(x)
    half = np.minimum(unit, np.where(gaps > 0, gaps, np.inf).min(axis=1))[:, None] / 2
    start, end = np.maximum(x - half, floor), np.minimum(x + half, high)
    return replace(arms, values=np.where(moves, start + (end - start) * (place + 0.5) / count, x))
