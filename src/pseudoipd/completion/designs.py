"""Cluster and cross-over trials, and differences between arms that a trial published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.completion.cells import DERIVED, REPORTED, Cells
from pseudoipd.completion.combining import Groups
from pseudoipd.completion.fields import CONTRAST_KINDS
from pseudoipd.completion.table import ArmTable, about_trials
from pseudoipd.errors import DataError
from pseudoipd.notes import Note, Remedy
from pseudoipd.settings import Settings
from pseudoipd.wording import counted, listed

DEFAULT_ICC = 0.05
_DESIGN_NUMBERS = ("clusters", "cluster_size", "icc", "r_paired")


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
    effect: Array  # (K, 2), the factor by which clustering inflates an arm's variance; NaN if it does not
    icc: Array
    icc_assumed: Mask  # the cluster trials that report none
    unsized: Mask  # the cluster trials that cannot be weighted until their clusters' size is known
    same_people: Mask  # the cross-over trials whose arms are all one group of people
    averaging: Array  # (K, 2), the factor by which averaging a person's periods shrinks an arm's variance
    r_paired: Array  # between the two roles' averages

    @property
    def marked(self) -> Mask:
        return self.cluster | self.crossover

    @cached_property
    def any_marked(self) -> bool:
        return bool(self.marked.any())


def _labelled(table: ArmTable, design: str) -> Mask:
    return table.text["design"] == design if "design" in table.text else np.zeros(len(table), bool)


def _trial_mean(table: ArmTable, field: str) -> Array:
    """An arm's own value, or else the mean of those that its trial gives."""
    given = table.has(field)
    with np.errstate(invalid="ignore"):
        mean = table.per_trial(np.where(given, table[field], 0)) / table.per_trial(given)
    return np.where(given, table[field], mean[table.trial])


def cluster_size(table: ArmTable) -> Array:
    n = np.where(table.has("n"), table["n"], table["n_baseline"])
    return np.where(
        table.has("cluster_size") | ~table.has("clusters"),
        _trial_mean(table, "cluster_size"),
        n / table["clusters"],
    )


def marked_cluster(table: ArmTable) -> Mask:
    grouped = (table["cluster_size"] > 1) | (table["clusters"] < np.fmin(table["n"], table["n_baseline"]))
    return table.anywhere_in_trial(_labelled(table, "cluster") | grouped | (table["icc"] > 0))


def marked_crossover(table: ArmTable) -> Mask:
    return table.anywhere_in_trial(_labelled(table, "crossover") | table.has("r_paired"))


def _gives_smd(cells: Cells) -> Mask:
    """The arms that have all that an SMD needs."""
    sets = (("n", f"mean_{visit}", f"sd_{visit}") for visit in ("followup", "change"))
    return np.any(
        [np.all([_is_known(cells, field, DERIVED) for field in own], axis=0) for own in sets], axis=0
    )


def has_published_se(cells: Cells) -> Mask:
    """By arm. An SMD beside the arm's own numbers is the reviewer's own sum, so its SE allows for no design."""
    known = {kind: cells.known(f"se_diff_{kind}") for kind in CONTRAST_KINDS}
    return np.any([own & ~_gives_smd(cells) if kind == "smd" else own for kind, own in known.items()], axis=0)


def _given(table: ArmTable, setting: float | Mapping[str, float] | None) -> Array:
    by_arm = [setting.get(name) for name in table.study] if isinstance(setting, Mapping) else [setting]
    return np.broadcast_to(np.array(by_arm, float), len(table))


def _first_known(*options: Array | float) -> Array:
    return np.asarray(reduce(lambda found, other: np.where(np.isnan(found), other, found), options))


def designs_of(cells: Cells, groups: Groups, settings: Settings, continuous: bool) -> Designs:
    """The design effect is 1 + (m - 1) ICC, for clusters of m people.

    The ICC is the trial's own; or else the settings'; or else the median of those reported; or else 0.05.
    The mean of p periods that correlate by r has r + (1 - r) / p times the variance of one.
    """
    table, first = cells.table, groups.first[:, 0]
    named = [
        name
        for given in (settings.icc, settings.cluster_size)
        if isinstance(given, Mapping)
        for name in given
    ]
    if not named and "design" not in table.text and table.numbers.keys().isdisjoint(_DESIGN_NUMBERS):
        no, blank, ones = np.zeros(len(first), bool), table.blank[first], np.ones(groups.first.shape)
        return Designs(no, no, np.nan * ones, blank, no, no, no, ones, blank)
    cluster, crossover = (marked_cluster(table) | table.arms_of(named))[first], marked_crossover(table)[first]
    published = groups.in_trial(has_published_se(cells))

    own = _trial_mean(table, "icc")
    lent = own[first][cluster & ~np.isnan(own[first])]
    icc = _first_known(own, _given(table, settings.icc), float(np.median(lent)) if len(lent) else DEFAULT_ICC)
    size = _first_known(cluster_size(table), _given(table, settings.cluster_size))
    effect = groups.total(cells["n"] * (1 + (np.maximum(size, 1) - 1) * icc)) / groups.total(cells["n"])
    effect[~cluster | ~(effect.max(axis=1) > 1 + 1e-12)] = np.nan

    r = _trial_mean(table, "r_paired")[first]
    shared = np.maximum(r, 0)[:, None] if continuous else np.nan
    averaging = np.where(groups.count > 1, np.nan_to_num(shared + (1 - shared) / groups.count, nan=1), 1)
    return Designs(
        cluster=cluster,
        crossover=crossover,
        effect=effect,
        icc=np.where(cluster, icc[first], np.nan),
        icc_assumed=cluster & np.isnan(own[first]),
        unsized=cluster & ~published & groups.in_trial(np.isnan(size) & (icc > 0)),
        same_people=~np.isnan(r) | (crossover & published),
        averaging=averaging,
        r_paired=r / np.sqrt(averaging.prod(axis=1)),
    )


def icc_sources(designs: Designs, names: Sequence[str], settings: Settings) -> tuple[Note, ...]:
    """Where the ICCs that were not reported came from, if any corrects a trial."""
    lenders = int((designs.cluster & ~designs.icc_assumed).sum())
    unset = (
        f"the median of {counted(lenders, 'trial')}" if lenders else "the default, as there is none to borrow"
    )
    if lenders == 1:
        unset = "that of the one trial that reports it"
    trials: dict[tuple[float, str], list[str]] = {}
    for k in np.flatnonzero(designs.icc_assumed & ~np.isnan(designs.effect[:, 0])).tolist():
        given = names[k] in settings.icc if isinstance(settings.icc, Mapping) else settings.icc is not None
        trials.setdefault((designs.icc[k], "the value given" if given else unset), []).append(names[k])
    return tuple(
        about_trials(
            "icc_source", f"Where a cluster trial reports no ICC, it was set to {icc:.3g} ({source})", own
        )
        for (icc, source), own in trials.items()
    )


def require_cluster_sizes(designs: Designs, names: Sequence[str]) -> None:
    """A guessed size could change a trial's weight many times over, so it is asked for."""
    if designs.unsized.any():
        unsized = tuple(names[k] for k in np.flatnonzero(designs.unsized).tolist())
        raise DataError(
            Note(
                f"Clusters were randomised in {listed(unsized)}, but neither their number nor their size is "
                "given, and the weight depends on it.",
                code="cluster_size",
                facts={"studies": unsized},
                remedies=[
                    Remedy("cluster_size", None, "with the mean number of people in a cluster"),
                    Remedy("cluster_size", 1, "if the numbers already allow for clustering"),
                ],
            )
        )


def given_contrasts(cells: Cells, groups: Groups) -> dict[str, Contrast]:
    """Each kind of difference between arms that some trial published."""
    return {
        kind: Contrast(*_against_one_control(cells, groups, kind))
        for kind in CONTRAST_KINDS
        if not cells.values.keys().isdisjoint((f"diff_{kind}", f"se_diff_{kind}"))
    }


def contrasts_of(cells: Cells, groups: Groups, trust_se: Mask, overridden: Mask) -> dict[str, Contrast]:
    """Each kind of published difference, for the trials whose arms do not give it as directly.

    `trust_se` (K,) marks trials whose published SE beats their arms' SDs in any case, and `overridden` (K,)
    those whose change SDs the user has replaced.
    """
    contrasts = {}
    for kind, given in given_contrasts(cells, groups).items():
        estimate, variance = given.estimate, given.variance
        if kind in ("change", "followup"):
            own_means = _all_arms(cells, groups, f"mean_{kind}", REPORTED)
            own_sds = _all_arms(cells, groups, f"sd_{kind}", DERIVED) & _all_arms(cells, groups, "n", DERIVED)
            replaced = overridden & (kind == "change")
            # Several arms of one role cannot be combined without their means.
            several = groups.spread(groups.count) > 1
            needed = trust_se | groups.in_trial(several & ~cells.known(f"mean_{kind}"))
            estimate = np.where(own_means, np.nan, estimate)
            variance = np.where((own_sds | replaced) & ~needed, np.nan, variance)
        elif kind == "smd":
            is_spare = trust_se & ~groups.in_trial(~_gives_smd(cells))
            estimate, variance = np.where(is_spare, np.nan, [estimate, variance])
        contrasts[kind] = Contrast(estimate, variance)
    return contrasts


def _all_arms(cells: Cells, groups: Groups, field: str, at_most: int) -> Mask:
    return ~groups.in_trial(~_is_known(cells, field, at_most))


def _is_known(cells: Cells, field: str, at_most: int) -> Mask:
    return cells.known(field) & (cells.grade(field) <= at_most)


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
