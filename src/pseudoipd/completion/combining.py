"""One control and one treated arm per trial, equal to what the arms' people would give if put together."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.fields import VISITS
from pseudoipd.completion.table import ArmTable


class Groups:
    """Takes arrays over a table's arms, (..., A), to arrays over trials and roles, (..., K, 2)."""

    def __init__(self, table: ArmTable, arms: Mask) -> None:
        rows = np.flatnonzero(arms)
        group = 2 * table.trial[rows] + table.treated[rows]
        order = np.argsort(group, kind="stable")
        group = group[order]
        is_first = np.concatenate([[True], group[1:] != group[:-1]])
        self._rows = rows[order]
        self._starts = np.flatnonzero(is_first)
        self.first = self._rows[self._starts].reshape(-1, 2)
        self.names = tuple(table.study[self.first[:, 0]])
        self.one_each = len(rows) == len(self._starts)
        self.count = self.total(np.ones(len(table)))
        # Each arm's place in a flattened (K, 2) array; 0 for arms that are not grouped.
        self.place = np.zeros(len(table), np.intp)
        self.place[self._rows] = np.cumsum(is_first) - 1

    def total(self, values: NDArray[Any]) -> NDArray[Any]:
        return self._reduce(np.add, values)

    def highest(self, values: NDArray[Any]) -> NDArray[Any]:
        """For a mask, whether any arm is in it."""
        return self._reduce(np.maximum, values)

    def in_trial(self, arms: Mask) -> Mask:
        """(..., K), whether a trial has any of these arms."""
        roles = self.highest(arms)
        return roles[..., 0] | roles[..., 1]

    def _reduce(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        if self.one_each:
            return values[..., self.first]
        reduced = operation.reduceat(values[..., self._rows], self._starts, axis=-1)
        return reduced.reshape(*values.shape[:-1], -1, 2)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Give each arm its group's value."""
        return values.reshape(*values.shape[:-2], -1)[..., self.place]

    def combine(self, n: Array, arms: Mapping[str, Array], same_people: Mask) -> dict[str, Array]:
        """Combine each visit's mean and SD, and r.

        Differences between the arms add to the (co)variances, except in trials (K,) whose arms are the `same_people`.
        """
        combined = {name: values[..., self.first] for name, values in arms.items()}
        if self.one_each:
            return combined
        size = self.total(n)
        df = size - np.where(same_people[:, None], self.count, 1)
        apart = self.spread(np.repeat(~same_people[:, None], 2, axis=1))
        merged, offsets = {}, {}
        for visit in VISITS:
            mean, sd = arms[f"mean_{visit}"], arms[f"sd_{visit}"]
            merged[f"mean_{visit}"] = self.total(n * mean) / size
            offsets[visit] = np.where(apart, mean - self.spread(merged[f"mean_{visit}"]), 0)
            squares = self.total((n - 1) * sd**2 + n * offsets[visit] ** 2)
            merged[f"sd_{visit}"] = np.sqrt(squares / df)
        within = (n - 1) * arms["r"] * arms["sd_baseline"] * arms["sd_followup"]
        products = self.total(within + n * offsets["baseline"] * offsets["followup"])
        merged["r"] = products / (df * merged["sd_baseline"] * merged["sd_followup"])
        return {name: np.where(self.count > 1, merged[name], alone) for name, alone in combined.items()}
