"""A network's contrasts and design, ready to be solved."""

import re
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.errors import DataError, SettingsError
from pseudoipd.models.contrasts.inference import Test, infer
from pseudoipd.models.contrasts.multiarm import allows_one_stage, in_one_stage, in_two_stages
from pseudoipd.models.contrasts.options import NetworkSettings
from pseudoipd.models.contrasts.pairs import Pairs, pairs_of
from pseudoipd.models.contrasts.scales import aligned, on_one_scale
from pseudoipd.models.contrasts.solver import Solution, solve
from pseudoipd.models.contrasts.treatments import Naming, anchored, check_connected
from pseudoipd.models.contrasts.vectors import Vectors, turned
from pseudoipd.models.effects.conversion import by_treatment, with_sign
from pseudoipd.models.intervals import Inference
from pseudoipd.models.kinds import KINDS
from pseudoipd.notes import Note, Remedy
from pseudoipd.trials import Trials
from pseudoipd.trials.order import alphabetical

_NUMBERED = re.compile(r"(arm|column set) \d+")  # as the reader names sets of columns
_TESTS: dict[str, Test] = {
    "capped-kr": "capped-kr",
    "kenward-roger": "kenward-roger",
    "studies": "t",
    "normal": "z",
}


def _one_borrowed_r(pairs: Pairs, settings: NetworkSettings, merged: Mapping[str, str]) -> float | None:
    """Two treatments borrow r each from its own kind. Among more, an arm's role means nothing, so all take one mean."""
    anchors, others = ({merged[arm] for arm in side} for side in pairs.first_arms.T)
    if isinstance(settings.r, dict) and len(anchors) > 1:
        words = "These trials have no control in common, so one correlation must serve all their arms."
        remedy = Remedy("r", settings.r.get("treatment", 0.5), "for all arms")
        raise SettingsError(Note(words, code="r_by_role", remedies=[remedy]))
    whole = pairs.wholes[0]
    if settings.r is not None or len(anchors) == len(others) == 1 or not whole.r_free.any():
        return None
    return whole.donors.mean() if whole.donors.trials else None


class Network:
    """`treatments` has the reference first, and `ends` (N, 2) numbers each contrast's anchor and other treatment.

    `trials` is the `source` with its anchors as controls. `r` (B,) replaces the settings' correlation.
    """

    def __init__(self, trials: Trials, settings: NetworkSettings, r: Array | None = None) -> None:
        stated = trials.reading.measure if trials.reading else None
        if not settings.measure and stated in KINDS[trials.kind].measures:
            settings = settings.replace(measure=stated)
        self.source, arms = trials, anchored(trials, Naming.of(settings))
        self.trials, merged, self.unnamed = arms.trials or trials, arms.treatment_of, arms.unnamed
        pairs, settings, self.scale = on_one_scale([self.trials], settings, r, merged)
        self.settings, self.test = settings, _TESTS[settings.df]
        self.borrowed_r = None if r is not None else _one_borrowed_r(pairs, settings, merged)
        if self.borrowed_r is not None:
            pairs = pairs_of([self.trials], settings.replace(r=self.borrowed_r), None, merged)
        if self.trials.kind == "binary" and settings.drop_double_zeros:
            events, clusters = pairs.events, pairs.clusters
            empty = clusters.total(events.sum(-1)) * clusters.total((pairs.n - events).sum(-1)) == 0
            pairs = pairs.without(
                empty[clusters.trial], "nobody had the event, or everybody did", "double_zero"
            )
        self.pairs = pairs
        named = [(merged[a], merged[b]) for a, b in pairs.first_arms]
        check_connected(pairs.study, named, settings.exclude)
        if all(_NUMBERED.fullmatch(name) for pair in named for name in pair):
            words = "The arms are only numbered, and a network needs to know which treatment each had."
            remedy = Remedy("columns", purpose="to say which columns name the arms")
            raise DataError(Note(words, code="numbered_arms", remedies=[remedy]))
        everything = sorted({name for pair in named for name in pair}, key=alphabetical)
        wanted = settings.reference or min(everything, key=arms.usual.index)
        reference = next((name for name in everything if name.casefold() == wanted.casefold()), None)
        if reference is None:
            note = Note(f"No treatment in this network is called {wanted!r}.", code="no_such_treatment")
            raise SettingsError(note, choices={"reference": everything})
        self.treatments = (reference, *(name for name in everything if name != reference))
        place = {name: i for i, name in enumerate(self.treatments)}
        self.ends: Index = np.array([(place[a], place[b]) for a, b in named])
        self.design = self.combinations(self.ends)

        self.adjusted = bool((pairs.route != "followup").any())
        self.one_stage = len(pairs.studies) > 1 and allows_one_stage(pairs, settings)
        self.contrasts = (
            in_one_stage(pairs, self.adjusted) if self.one_stage else in_two_stages(pairs, settings)
        )
        self.sign, self.direction, self.direction_notes = aligned(pairs, settings.direction)
        self.y = self.sign * self.contrasts.y
        allows = self.test == "capped-kr" and pairs.conversion.any()
        self.conversion = by_treatment(with_sign(pairs.conversion, self.sign), self.ends) if allows else None

    def combinations(self, ends: Index) -> Array:
        """(q, p): each second treatment minus the first, from the effects against the reference."""
        effects = np.eye(len(self.treatments))[:, 1:]
        return effects[ends[:, 1]] - effects[ends[:, 0]]

    @cached_property
    def every_pair(self) -> Index:
        """(q, 2), the comparisons with the reference first."""
        return np.transpose(np.triu_indices(len(self.treatments), 1))

    def labels(self, ends: Index) -> dict[str, np.ndarray]:
        names = np.array(self.treatments, object)
        return {"treatment": names[ends[:, 1]], "versus": names[ends[:, 0]]}

    def vectors(self, design: Array, present: Mask | None = None, conversion: Array | None = None) -> Vectors:
        own = self.contrasts
        return turned(
            self.pairs.clusters,
            self.y,
            own.covariances,
            design,
            network=True,
            residuals=own.residuals,
            present=present,
            conversion=conversion,
        )

    def solve(self, present: Mask | None = None) -> Solution:
        return solve(self.vectors(self.design, present, self.conversion))

    def compare(self, solution: Solution, ends: Index | None = None) -> Inference:
        """(B, q), for some `ends` or for `every_pair`."""
        ends = self.every_pair if ends is None else ends
        return infer(solution, self.combinations(ends), self.test, self.settings.level)

    def head_to_head(self, scale: Array) -> pd.DataFrame:
        """Every two arms of every trial, with its variances multiplied by `scale` (K,)."""
        pairs, parts = self.pairs, []
        for rows, block in zip(pairs.clusters.blocks, self.contrasts.covariances, strict=True):
            trial = pairs.clusters.trial[rows[:, :1]]
            # Each arm, the anchor too, as its pair and its side of the pair.
            row, side = np.hstack([rows[:, :1], rows]), np.minimum(np.arange(rows.shape[1] + 1), 1)
            treatment, n, y = self.ends[row, side], pairs.n[row, side], self.y[0, row] * side
            covariance = np.pad(block[0], ((0, 0), (1, 0), (1, 0))) * scale[trial, None]
            a, b = np.triu_indices(len(side), 1)
            columns = {
                "trial": trial,
                "first": np.minimum(treatment[:, a], treatment[:, b]),
                "second": np.maximum(treatment[:, a], treatment[:, b]),
                "estimate": (y[:, b] - y[:, a]) * np.sign(treatment[:, b] - treatment[:, a]),
                "variance": covariance[:, a, a] + covariance[:, b, b] - 2 * covariance[:, a, b],
                "n": n[:, a] + n[:, b],
            }
            flat = (values.ravel() for values in np.broadcast_arrays(*columns.values()))
            parts.append(dict(zip(columns, flat, strict=True)))
        whole = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        order = np.lexsort((whole["trial"], whole["second"], whole["first"]))
        return pd.DataFrame({name: values[order] for name, values in whole.items()})
