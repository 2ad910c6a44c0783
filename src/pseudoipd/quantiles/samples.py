"""Arms and their reported quantiles, as arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.errors import DataError, SettingsError
from pseudoipd.notes import Note
from pseudoipd.wording import listed

Bounds = tuple[float, float]

_NAMES = {0: "minimum", 0.25: "lower quartile", 0.5: "median", 0.75: "upper quartile", 1: "maximum"}


@dataclass(frozen=True)
class Samples:
    """A batch of arms. NaN marks what an arm did not report."""

    n: Array  # (A,)
    p: Array  # (k,), ascending
    values: Array  # (A, k)
    mean: Array  # (A,)
    bounds: Bounds | None = None

    @classmethod
    def gather(
        cls,
        n: ArrayLike,
        quantiles: Mapping[float, ArrayLike],
        mean: ArrayLike | None,
        bounds: Bounds | None,
    ) -> Self:
        try:
            columns = {float(p): values for p, values in dict(quantiles).items()}
            p = np.array(sorted(columns))
            given = [np.atleast_1d(np.asarray(x, dtype=float)) for x in (n, mean, *map(columns.get, p))]
            table = np.stack(np.broadcast_arrays(*given), axis=-1)
        except (TypeError, ValueError) as error:
            raise DataError(
                Note(
                    "Give quantiles as {probability: value}, such as {0.25: 3, 0.5: 5, 0.75: 9}. Each value, n "
                    f"and the mean must be a number, or a list with one number per arm ({error}).",
                    code="quantiles",
                )
            ) from None
        if table.ndim != 2:
            raise DataError(
                Note(
                    "Each quantile must be a number, or a flat list with one number per arm.",
                    code="quantiles",
                )
            )
        if not np.all((p >= 0) & (p <= 1)):
            raise DataError(
                Note(
                    "A quantile's probability lies between 0 and 1: write the median as 0.5, not 50.",
                    code="quantiles",
                )
            )
        return cls(table[:, 0], p, table[:, 2:], table[:, 1], _checked(bounds))

    def __len__(self) -> int:
        return len(self.n)

    def take(self, rows: Index | Mask, columns: Mask | slice = slice(None)) -> Self:
        values = self.values[rows][:, columns]
        return replace(self, n=self.n[rows], p=self.p[columns], values=values, mean=self.mean[rows])

    def alike(self, among: Mask) -> Iterator[tuple[Index, Self]]:
        """Groups that report the same quantiles, without their empty columns: what the solvers take."""
        patterns, group = np.unique(~np.isnan(self.values), axis=0, return_inverse=True)
        for number, columns in enumerate(patterns):
            rows = np.flatnonzero(among & (group.ravel() == number))
            if len(rows):
                yield rows, self.take(rows, columns)

    def at(self, p: float) -> Array:
        found = np.flatnonzero(self.p == p)
        return self.values[:, found[0]] if len(found) else np.full(len(self), np.nan)

    @property
    def origin(self) -> float:
        """Where the skewed families start: the scale's lower bound if it has one, else 0."""
        return self.bounds[0] if self.bounds and np.isfinite(self.bounds[0]) else 0.0

    @property
    def width(self) -> float:
        """The length of the scale."""
        return self.bounds[1] - self.bounds[0] if self.bounds else np.inf

    @property
    def signed(self) -> bool:
        """Whether the scale is known to have no floor, as a change score has none."""
        return self.bounds is not None and self.bounds[0] == -np.inf

    @property
    def ranks(self) -> Array:
        """Each value's position in its sorted sample, fractions allowed: (A, k)."""
        return 1 + self.p * (self.n[:, None] - 1)

    @property
    def positions(self) -> Array:
        """Blom's plotting positions: about the probability below each value, and never 0 or 1."""
        return (self.ranks - 0.375) / (self.n[:, None] + 0.25)


def _checked(bounds: Bounds | None) -> Bounds | None:
    if bounds is None:
        return None
    try:
        low, high = map(float, bounds)
    except (TypeError, ValueError):
        low = high = np.nan
    if not low < high:
        raise SettingsError(
            Note(
                f"bounds = {bounds!r}: give the lowest and the highest possible value, in order.",
                code="quantile_option",
            )
        )
    return low, high


def quantile_name(p: float) -> str:
    return _NAMES.get(p, f"{100 * p:g}% quantile")


def describe(p: Array) -> str:
    """A set of quantiles in words, such as "the median and quartiles"."""
    left = p.tolist()
    parts = []
    for name, members in (("median", [0.5]), ("quartiles", [0.25, 0.75]), ("range", [0, 1])):
        if set(members) <= set(left):
            parts.append(name)
            left = [each for each in left if each not in members]
    if len(left) > 3:
        return f"{len(p)} quantiles"
    return f"the {listed([*parts, *map(quantile_name, left)])}"
