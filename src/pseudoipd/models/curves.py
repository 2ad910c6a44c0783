"""The columns by which a moderator enters a regression: categories, windows, a line or a spline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pseudoipd.arrays import Array
from pseudoipd.errors import DataError
from pseudoipd.notes import Note, Remedy
from pseudoipd.settings import Shape

_KNOT_QUANTILES = (0.1, 0.5, 0.9)


@dataclass(frozen=True)
class Basis:
    """`knots` are a spline's knots, the upper ends of all windows but the last, or the categories."""

    name: str
    shape: Shape | Literal["categories"]
    knots: tuple[Any, ...] = ()

    @property
    def terms(self) -> list[str]:
        if self.shape == "categories":
            return [f"{self.name}: {category} vs {self.reference}" for category in self.knots[1:]]
        if self.shape == "window":
            return [f"{self.name}: {window} vs {self.reference}" for window in self.windows[1:]]
        return [self.name + "'" * bend for bend in range(max(len(self.knots) - 1, 1))]

    @property
    def reference(self) -> str | None:
        """The category or window with which the others are compared."""
        if self.shape == "categories":
            return str(self.knots[0])
        return self.windows[0] if self.shape == "window" else None

    @property
    def windows(self) -> list[str]:
        ends = [f"{end:g}" for end in self.knots]
        return [f"up to {ends[0]}", *map("over {} to {}".format, ends, ends[1:]), f"over {ends[-1]}"]

    def columns(self, values: NDArray[Any]) -> Array:
        """(N, terms). The spline is Harrell's restricted cubic, which is straight beyond its outer knots."""
        x, knots = values[:, None], np.array(self.knots)
        if self.shape == "categories":
            return (x == knots[1:]).astype(float)
        if self.shape == "window":
            return (np.searchsorted(knots, x) == np.arange(1, len(knots) + 1)).astype(float)
        if self.shape == "line":
            return x
        cubes = np.maximum(x - knots, 0) ** 3
        share = (knots[-1] - knots[:-2]) / (knots[-1] - knots[-2])
        bends = cubes[:, :-2] - cubes[:, -2:-1] * share + cubes[:, -1:] * (share - 1)
        return np.hstack([x, bends / (knots[-1] - knots[0]) ** 2])


def basis_for(name: str, values: NDArray[Any], shape: Shape = "line", knots: Sequence[float] = ()) -> Basis:
    """Text gives categories, from A to Z. Without `knots`, each value is a window, and a spline has three."""

    def refuse(reason: str, *remedies: Remedy) -> DataError:
        facts = {"moderator": name, "shape": shape}
        return DataError(Note(reason, code="unusable_moderator", facts=facts, remedies=remedies))

    distinct, knots = np.unique(values), sorted(set(knots))
    if len(distinct) < 2:
        raise refuse(f"Every effect has the same {name}, so it cannot be a moderator.")
    if values.dtype == object:
        if shape != "line":
            raise refuse(f"A {shape} needs numbers, and {name} holds text.")
        return Basis(name, "categories", tuple(sorted(distinct, key=lambda word: str(word).casefold())))
    if shape == "line":
        return Basis(name, shape)
    if shape == "window":
        basis = Basis(name, shape, tuple(knots or distinct[:-1].tolist()))
        used = set(np.searchsorted(basis.knots, distinct).tolist())
        if empty := [window for place, window in enumerate(basis.windows) if place not in used]:
            raise refuse(f"No effect has a {name} {' or '.join(empty)}.", Remedy("knots"))
        return basis
    if not knots:
        knots = np.quantile(values, _KNOT_QUANTILES).tolist()
        if len(set(knots)) < len(knots):  # most effects share one value
            knots = np.quantile(distinct, _KNOT_QUANTILES).tolist()
    if not 3 <= len(knots) <= len(distinct):
        raise refuse(f"A spline needs three or more knots, and as many values of {name}.", Remedy("curves"))
    return Basis(name, shape, tuple(knots))
