"""A table being filled in, which remembers where each value came from."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.completion.table import ArmTable

# How far a value is from what was reported. A computed value takes the highest grade of its inputs.
# POOLED is algebra that takes two arms' SDs to be equal. ASSUMED rests on an imputed r or SD ratio, which
# does not count against a route; BORROWED rests on an SD from elsewhere, which does.
REPORTED, DERIVED, POOLED, ESTIMATED, ASSUMED, BORROWED = range(6)
ORIGINS = ("reported", "derived", "derived", "estimated", "imputed", "imputed")

Grades = NDArray[np.int8]


@dataclass(eq=False)
class Cells:
    """Values by field, one entry per arm. Arrays are replaced, never written to, so a copy is cheap.

    A name such as "other.n" reads the arm that this one is compared with, and "pair.se_diff_change" the
    treated arm of the two. `log` holds each filling: the field, the arms, and how it was done.
    """

    table: ArmTable
    values: dict[str, Array]
    grades: dict[str, Grades] = field(default_factory=dict)
    log: list[tuple[str, Mask, str]] = field(default_factory=list)
    links: dict[str, Index] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Array:
        link, _, own = name.rpartition(".")
        values = self.values.get(own, self.table.blank)
        return np.append(values, np.nan)[self.links[link]] if link else values

    def known(self, name: str) -> Mask:
        return ~np.isnan(self[name])

    def grade(self, *names: str) -> Grades:
        """The highest grade among these fields."""
        highest = np.zeros(len(self.table), np.int8)
        for name in names:
            link, _, own = name.rpartition(".")
            if own in self.grades:
                highest = np.maximum(
                    highest, self.grades[own][self.links[link]] if link else self.grades[own]
                )
        return highest

    def fill(self, name: str, arms: Mask, values: Array, how: str, least: int, *inputs: str) -> None:
        """Put values in these arms, graded at least `least` and at least as high as their inputs."""
        if arms.any():
            self.values[name] = np.where(arms, values, self[name])
            self.mark(name, arms, how, least, *inputs)

    def mark(self, name: str, arms: Mask, how: str, least: int, *inputs: str) -> None:
        """Record the origin of values that are computed elsewhere."""
        if arms.any():
            self.grades[name] = np.where(arms, np.maximum(self.grade(*inputs), least), self.grade(name))
            self.log.append((name, arms, how))

    def filled_by(self, *hows: str) -> Mask:
        """The arms in which one of these rules filled a value."""
        found = np.zeros(len(self.table), bool)
        for _, arms, how in self.log:
            if how in hows:
                found |= arms
        return found

    def copy(self) -> Self:
        return type(self)(self.table, dict(self.values), dict(self.grades), list(self.log), self.links)
