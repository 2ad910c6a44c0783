"""Find where costly functions change sign, with a few batched calls in place of many single ones."""

from collections.abc import Callable

import numpy as np

from pseudoipd.arrays import Array

_FRACTIONS = np.linspace(0, 1, 7)


def refine(function: Callable[[Array], Array], low: Array, high: Array, rounds: int = 4) -> Array:
    """A zero inside each bracket (n,). `function` maps points (n, m) to values (n, m)."""
    brackets = np.arange(len(low))
    for _ in range(rounds):
        points = low[:, None] + (high - low)[:, None] * _FRACTIONS
        values = function(points)
        first = np.diff(values > 0, axis=1).argmax(1)
        low, high = points[brackets, first], points[brackets, first + 1]
        below, above = values[brackets, first], values[brackets, first + 1]
    with np.errstate(all="ignore"):
        return low + (high - low) * np.clip(np.nan_to_num(below / (below - above), nan=0.5), 0, 1)
