"""Cluster and cross-over trials, and differences between arms that a trial published."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.cells import DERIVED, REPORTED, Cells
from pseudoipd.completion.combining import Groups
from pseudoipd.completion.fields import CONTRAST_KINDS
from pseudoipd.completion.table import Table

_DESIGN_NUMBERS = ("clusters", "cluster_size", "icc", "r_paired")
_NO_DESIGN_EFFECT = "Cluster-randomised, but given too much weight for want of an ICC or a cluster size"
_NOT_PAIRED = (
    "Marked as cross-over, but analysed as parallel for want of a paired SE or r_paired, "
    "which is right only for first-period data"
)


@dataclass(frozen=True)
class Contrast:
    """A published difference and its variance, each (K,). NaN where there is none, or the arms are better."""

    estimate: Array
    variance: Array


@dataclass(frozen=True)
class Designs:
    """`cluster` and `crossover` (K,) say how trials are marked; the rest is NaN where it is not known."""

    cluster: Mask
    crossover: Mask
    effect: Array  # (K, 2), the factor by which clustering inflates an arm's variance
    r_paired: Array

    @property
    def marked(self) -> Mask:
        return self.cluster | self.crossover

    @cached_property
    def any_marked(self) -> bool:
        return bool(self.marked.any())

    def cautions(self, uncorrected: Mask) -> list[tuple[Mask, str]]:
        """What to say, and of which trials, where marked trials are treated as ordinary ones."""
        return [(self.cluster & uncorrected, _NO_DESIGN_EFFECT), (self.crossover & uncorrected, _NOT_PAIRED)]


def _labelled(table: Table, design: str) -> Mask:
    return table.text["design"] == design if "design" in table.text else np.zeros(len(table), bool)


def _trial_mean(table: Table, field: str) -> Array:
    """An arm's own value, or else the mean of those that its trial gives."""
    given = table.has(field)
    with np.errstate(invalid="ignore"):
        mean = table.per_trial(np.where(given, table[field], 0)) / table.per_trial(given)
    return np.where(given, table[field], mean[table.trial])


def cluster_size(table: Table) -> Array:
    n = np.where(table.has("n"), table["n"], table["n_baseline"])
    return np.where(
        table.has("cluster_size") | ~table.has("clusters"),
        _trial_mean(table, "cluster_size"),
        n / table["clusters"],
    )


def marked_cluster(table: Table) -> Mask:
    grouped = (table["cluster_size"] > 1) | (table["clusters"] < np.fmin(table["n"], table["n_baseline"]))
    return table.anywhere_in_trial(_labelled(table, "cluster") | grouped | (table["icc"] > 0))


def marked_crossover(table: Table) -> Mask:
    return table.anywhere_in_trial(_labelled(table, "crossover") | table.has("r_paired"))


def designs_of(cells: Cells, groups: Groups, icc: float | dict[str, float] | None) -> Designs:
    """The design effect is 1 + (m - 1) ICC, for clusters of m people. A trial's own ICC comes first."""
    table, first = cells.table, groups.first[:, 0]
    by_trial = icc if isinstance(icc, dict) else {}
    if not by_trial and "design" not in table.text and table.numbers.keys().isdisjoint(_DESIGN_NUMBERS):
        plain = np.zeros(len(first), bool)
        return Designs(plain, plain, table.blank[groups.first], table.blank[first])
    given = [icc.get(name) for name in table.study] if isinstance(icc, dict) else [icc] * len(table)
    own = _trial_mean(table, "icc")
    effect = 1 + (np.maximum(cluster_size(table), 1) - 1) * np.where(
        np.isnan(own), np.array(given, float), own
    )
    cluster = marked_cluster(table)[first] | np.array([name in by_trial for name in groups.names])
    effect = groups.total(cells["n"] * effect) / groups.total(cells["n"])
    effect[~cluster | np.isnan(effect).any(axis=1)] = np.nan
    return Designs(cluster, marked_crossover(table)[first], effect, _trial_mean(table, "r_paired")[first])


def contrasts_of(cells: Cells, groups: Groups, trust_se: Mask, overridden: Mask) -> dict[str, Contrast]:
    """Each kind of published difference, for the trials whose arms do not give it as directly.

    `trust_se` (K,) marks trials whose published SE beats their arms' SDs in any case, and `overridden` (K,)
    those whose change SDs the user has replaced.
    """
    contrasts = {}
    for kind in CONTRAST_KINDS:
        if cells.values.keys().isdisjoint((f"diff_{kind}", f"se_diff_{kind}")):
            continue
        estimate, variance = _against_one_control(cells, groups, kind)
        if kind in ("change", "followup"):
            own_means = _all_arms(cells, groups, f"mean_{kind}", REPORTED)
            own_sds = _all_arms(cells, groups, f"sd_{kind}", DERIVED) & _all_arms(cells, groups, "n", DERIVED)
            replaced = overridden & (kind == "change")
            # Several arms of one role cannot be combined without their means.
            several = groups.spread(groups.total(np.ones(len(cells.table)))) > 1
            needed = trust_se | groups.in_trial(several & ~cells.known(f"mean_{kind}"))
            estimate = np.where(own_means, np.nan, estimate)
            variance = np.where((own_sds | replaced) & ~needed, np.nan, variance)
        contrasts[kind] = Contrast(estimate, variance)
    return contrasts


def _all_arms(cells: Cells, groups: Groups, field: str, at_most: int) -> Mask:
    return ~groups.in_trial(~cells.known(field) | (cells.grade(field) > at_most))


def _against_one_control(cells: Cells, groups: Groups, kind: str) -> tuple[Array, Array]:
    """The size-weighted mean of the treated arms' differences, which covary through their shared control.

    A difference with variance v owes v n / (n + n_control) of it to the control. Arms of unknown size are
    taken to be equal.
    """
    unsized = cells.table.anywhere_in_trial(~cells.known("n"))
    n = np.where(unsized, 1, cells["n"])
    control_n = np.where(unsized | ~cells.known("other.n"), n, cells["other.n"])
    weight = n / groups.spread(groups.total(n))
    se, shared = cells[f"se_diff_{kind}"], n / (n + control_n)
    own = groups.total((weight * se) ** 2 * (1 - shared))
    variance = own + groups.total(weight * se * np.sqrt(shared)) ** 2
    return groups.total(weight * cells[f"diff_{kind}"])[:, 1], variance[:, 1]
