"""Algebra: the values that follow from what was reported. A new derivation is one entry in `RULES`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from pseudoipd.arrays import Array
from pseudoipd.completion.cells import ASSUMED, DERIVED, ESTIMATED, POOLED, Cells
from pseudoipd.completion.designs import marked_cluster, marked_crossover
from pseudoipd.completion.fields import CONTRAST_FIELDS, CONTRAST_KINDS, SIZE_AT, VISITS
from pseudoipd.completion.table import ArmTable

# In extraction sheets these nearly always stand for "p < ...", which fixes no SD.
P_BOUNDS = (0.05, 0.01, 0.001, 0.0001, 0.0)
CHANGE_SD_FROM_R = "from r and both visits' SDs"
R_FROM_THREE_SDS = "from the baseline, follow-up and change SDs"


@dataclass(frozen=True)
class Rule:
    """`formula` takes the `inputs`, then the fields that it `consults`, which alone may be missing.

    It gives NaN where nothing follows.
    """

    target: str
    inputs: tuple[str, ...]
    formula: Callable[..., Array]
    how: str
    grade: int = DERIVED
    consults: tuple[str, ...] = ()

    @cached_property
    def needs(self) -> frozenset[str]:
        return frozenset(name.rpartition(".")[2] for name in self.inputs)


def implied_r(baseline: Array, followup: Array, change: Array) -> Array:
    """The correlation that three SDs imply, which may lie outside (-1, 1)."""
    return (baseline**2 + followup**2 - change**2) / (2 * baseline * followup)


def change_sd(baseline: Array, followup: Array, r: Array) -> Array:
    return np.sqrt((baseline - followup) ** 2 + 2 * (1 - r) * baseline * followup)


def larger_root(known: Array, change: Array, r: Array) -> Array:
    """The larger x with change² = known² + x² - 2 r known x.

    The roots are centred on r known, which is below `known`, so this one is always the nearer to it.
    """
    return r * known + np.sqrt(change**2 - known**2 * (1 - r**2))


def equation_7(
    se: Array, b: Array, f: Array, n: Array, other_b: Array, other_f: Array, other_n: Array
) -> Array:
    """The correlation, taken to be the same in both arms, that gives the change score this SE."""
    independent = (b**2 + f**2) / n + (other_b**2 + other_f**2) / other_n
    return (independent - se**2) / (2 * b * f / n + 2 * other_b * other_f / other_n)


def _possible(r: Array) -> Array:
    # Three SDs in a straight line give 1 less a rounding error.
    return np.where(np.abs(r) < 1 - 1e-12, r, np.nan)


def _shared_r(*known: Array) -> Array:
    *inputs, _, own_change, other_change = known
    return np.where(np.isnan(own_change) & np.isnan(other_change), _possible(equation_7(*inputs)), np.nan)


def _se_from_interval(low: Array, high: Array, level: Array, df: Array) -> Array:
    return (high - low) / (2 * stdtrit(df, (1 + level) / 2))


def _t_from_p(p: Array, df: Array) -> Array:
    return np.where(np.isin(p, P_BOUNDS), np.nan, -stdtrit(df, p / 2))


def _from_own_spread(visit: str) -> Iterator[Rule]:
    sd, n = f"sd_{visit}", SIZE_AT[visit]
    yield Rule(sd, (f"var_{visit}",), np.sqrt, "square root of the variance")
    yield Rule(sd, (f"se_{visit}", n), lambda se, n: se * np.sqrt(n), "SE × √n")
    yield Rule(
        sd,
        (*_interval(visit), "_level", n),
        lambda low, high, level, n: _se_from_interval(low, high, level, n - 1) * np.sqrt(n),
        "from the confidence interval, with t on n − 1 df",
    )


def _interval(visit: str) -> tuple[str, str]:
    """The limits of a mean's interval. One given beside only a median or a geometric mean is that one's."""
    return f"_mean_low_{visit}", f"ci_high_{visit}"


def _sd_from_median_interval(visit: str) -> Rule:
    n = SIZE_AT[visit]
    return Rule(
        f"sd_{visit}",
        (f"ci_low_{visit}", f"ci_high_{visit}", "_level", n, f"median_{visit}"),
        lambda low, high, level, n, _: _se_from_interval(low, high, level, n - 1) * np.sqrt(2 * n / np.pi),
        "from the median's confidence interval, assuming normal data",
        ESTIMATED,
    )


def _midpoint(target: str, limits: tuple[str, str]) -> Rule:
    return Rule(target, limits, lambda low, high: (low + high) / 2, "midpoint of the confidence interval")


def _contrast_se(kind: str) -> Iterator[Rule]:
    diff, se, df = f"diff_{kind}", f"se_diff_{kind}", f"_df_{kind}"
    yield Rule(se, (f"var_{diff}",), np.sqrt, "square root of the variance")
    interval = (f"ci_low_{diff}", f"ci_high_{diff}", "_level", df)
    yield Rule(se, interval, _se_from_interval, "from the confidence interval")
    yield _midpoint(diff, interval[:2])
    yield Rule(se, (diff, f"t_{diff}"), lambda d, t: np.abs(d / t), "difference ÷ t")
    yield Rule(se, (diff, f"p_{diff}", df), lambda d, p, df: np.abs(d) / _t_from_p(p, df), "from the exact p")


def _from_contrast(visit: str) -> Iterator[Rule]:
    mean, diff, sd = f"mean_{visit}", f"diff_{visit}", f"sd_{visit}"
    yield Rule(
        mean,
        (f"other.{mean}", f"pair.{diff}", "_sign"),
        lambda other, d, sign: other + sign * d,
        "from the other arm's mean and the difference between arms",
    )
    yield Rule(
        f"se_{diff}",
        (mean, f"other.{mean}", f"t_{diff}"),
        lambda own, other, t: np.abs((own - other) / t),
        "difference in means ÷ t",
    )
    yield Rule(
        f"se_{diff}",
        (mean, f"other.{mean}", f"p_{diff}", f"_df_{visit}"),
        lambda own, other, p, df: np.abs(own - other) / _t_from_p(p, df),
        "from the difference in means and the exact p",
    )
    yield Rule(
        sd,
        (f"pair.se_{diff}", "n", f"other.{sd}", "other.n", "_parallel"),
        lambda se, n, other, other_n, _: np.sqrt(n * (se**2 - other**2 / other_n)),
        "from the SE of the difference between arms and the other arm's SD",
    )


def _roots(target: str, known: str) -> Iterator[Rule]:
    inputs = (known, "sd_change", "r")
    yield Rule(
        target,
        inputs,
        lambda sd, change, r: np.where(change >= sd, larger_root(sd, change, r), np.nan),
        "the one positive root, given r and the other two SDs",
    )
    yield Rule(
        target, inputs, larger_root, "of two positive roots, the nearer to the other visit's SD", ASSUMED
    )


def _pooled_sd(visit: str, *unless: str) -> Rule:
    """Both arms' SD from the SE of their difference, unless every one of some better inputs is known."""

    def formula(se: Array, n: Array, other_n: Array, _: Array, other: Array, *better: Array) -> Array:
        wanted = np.isnan(other) & (np.isnan(sum(better)) if better else True)
        return np.where(wanted, se / np.sqrt(1 / n + 1 / other_n), np.nan)

    inputs = (f"pair.se_diff_{visit}", "n", "other.n", "_first_pair")
    how = "from the SE of the difference between arms, taking their SDs to be equal"
    return Rule(f"sd_{visit}", inputs, formula, how, POOLED, (f"other.sd_{visit}", *unless))


_VISIT_SDS = ("sd_baseline", "sd_followup")
_OTHER_SDS = ("other.sd_baseline", "other.sd_followup")
_ONE_ROOT, _TWO_ROOTS = zip(_roots(*_VISIT_SDS), _roots(*_VISIT_SDS[::-1]), strict=True)

# The rules among one arm's three SDs and r, which apply again once an SD has been borrowed.
_R = Rule("r", (*_VISIT_SDS, "sd_change"), lambda *sds: _possible(implied_r(*sds)), R_FROM_THREE_SDS)
_CHANGE_SD = Rule("sd_change", (*_VISIT_SDS, "r"), change_sd, CHANGE_SD_FROM_R)
SD_RULES = (_R, _CHANGE_SD, *_ONE_ROOT, *_TWO_ROOTS)

# Earlier rules take precedence.
RULES = (
    *(rule for visit in VISITS for rule in _from_own_spread(visit)),
    Rule("mean_change", ("mean_followup", "mean_baseline"), np.subtract, "follow-up − baseline"),
    Rule("mean_followup", ("mean_baseline", "mean_change"), np.add, "baseline + change"),
    Rule("mean_baseline", ("mean_followup", "mean_change"), np.subtract, "follow-up − change"),
    *(_midpoint(f"mean_{visit}", _interval(visit)) for visit in VISITS),
    _CHANGE_SD,
    Rule(
        "sd_change",
        ("mean_change", "t_change", "n"),
        lambda mean, t, n: np.abs(mean / t) * np.sqrt(n),
        "from the paired t",
    ),
    Rule(
        "sd_change",
        ("mean_change", "p_change", "n"),
        lambda mean, p, n: np.abs(mean) / _t_from_p(p, n - 1) * np.sqrt(n),
        "from the paired test's exact p",
    ),
    _R,
    *_ONE_ROOT,
    *(rule for kind in CONTRAST_KINDS for rule in _contrast_se(kind)),
    *(rule for visit in ("followup", "change") for rule in _from_contrast(visit)),
    Rule(
        "r",
        ("pair.se_diff_change", *_VISIT_SDS, "n", *_OTHER_SDS, "other.n", "_first_pair"),
        _shared_r,
        "from the SE of the difference in change, taking r to be equal in both arms (Eq. 7)",
        consults=("sd_change", "other.sd_change"),
    ),
)

# Used only when nothing above applies, and after any medians have been converted.
WEAKER_RULES = (
    *map(_sd_from_median_interval, VISITS),
    *_TWO_ROOTS,
    Rule(
        "se_diff_smd",
        ("diff_smd", "n", "other.n", "_parallel"),
        lambda g, n, other_n, _: np.sqrt(1 / n + 1 / other_n + g**2 / (2 * (n + other_n))),
        "from the SMD and the arms' sizes",
    ),
    _pooled_sd("followup"),
    _pooled_sd("change", *_VISIT_SDS, *_OTHER_SDS),
)


def start(table: ArmTable) -> Cells:
    """The reported values, with the helper fields (named with an underscore) that rules take as inputs."""
    cells = Cells(table, dict(table.numbers))
    if "n_baseline" in table.numbers:
        unsized = ~table.has("n") & table.has("n_baseline")
        cells.fill("n", unsized, table["n_baseline"], "the baseline n, as no other is given", ASSUMED)
    cells.values["_n_baseline"] = np.where(table.has("n_baseline"), table["n_baseline"], table["n"])
    cells.values["_level"] = np.where(table.has("ci_level"), table["ci_level"], 0.95)
    for visit in VISITS:
        if f"ci_low_{visit}" in table.numbers:
            of_another = table.has(f"median_{visit}", f"gmean_{visit}") & ~table.has(f"mean_{visit}")
            cells.values[f"_mean_low_{visit}"] = np.where(of_another, np.nan, table[f"ci_low_{visit}"])
    if not table.numbers.keys().isdisjoint(CONTRAST_FIELDS):
        _link_arms(cells)
    return cells


def _link_arms(cells: Cells) -> None:
    """Pair each treated arm with its trial's only control, and that control with one treated arm."""
    table = cells.table
    arms = np.arange(len(table))
    control, first = np.full((2, len(table.names)), -1)
    only_control = ~table.treated & (table.per_trial(~table.treated) == 1)[table.trial]
    control[table.trial[only_control]] = arms[only_control]
    compared = arms[table.treated & table.has(*CONTRAST_FIELDS)]
    trials, at = np.unique(table.trial[compared], return_index=True)
    first[trials] = compared[at]
    other = np.where(table.treated, control[table.trial], np.where(only_control, first[table.trial], -1))
    cells.links.update(other=other, pair=np.where(table.treated, arms, other))

    # The published SE of a cluster or cross-over trial says nothing simple about its arms' SDs.
    crossover = marked_crossover(table)
    parallel = ~(crossover | marked_cluster(table))
    cells.values["_parallel"] = np.where(parallel, 1.0, np.nan)
    cells.values["_first_pair"] = np.where(
        parallel & (cells.links["pair"] == first[table.trial]), 1.0, np.nan
    )
    cells.values["_sign"] = np.where(table.treated, 1.0, -1.0)
    df = np.where(crossover, cells["n"] - 1, cells["n"] + cells["other.n"] - 2)
    df = np.where(np.isnan(df), np.inf, df)
    cells.values.update(
        _df_followup=df, _df_change=df, _df_ancova=np.maximum(df - 1, 1), _df_smd=np.full(len(table), np.inf)
    )


def apply(cells: Cells, rules: Sequence[Rule]) -> None:
    """Fill cells until nothing more follows, always by the earliest rule that applies."""
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        while any(_applied(cells, rule) for rule in rules if rule.needs <= cells.values.keys()):
            pass


def _applied(cells: Cells, rule: Rule) -> bool:
    gaps = np.isnan(cells[rule.target])
    if not gaps.any():
        return False
    inputs = [cells[name] for name in rule.inputs]
    for values in inputs:
        gaps &= ~np.isnan(values)
    if not gaps.any():
        return False
    values = rule.formula(*inputs, *(cells[name] for name in rule.consults))
    gaps &= np.isfinite(values)
    if rule.target.startswith(("sd_", "se_")):
        gaps &= values > 0
    cells.fill(rule.target, gaps, values, rule.how, rule.grade, *rule.inputs)
    return bool(gaps.any())
