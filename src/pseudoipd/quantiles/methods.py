"""Each method as a function from arms that report the same quantiles to candidate fits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from pseudoipd.arrays import Array
from pseudoipd.errors import SettingsError
from pseudoipd.notes import Note
from pseudoipd.quantiles.boxcox import fit_bc, fit_mln
from pseudoipd.quantiles.candidates import Candidate
from pseudoipd.quantiles.families import FAMILIES, Beta, Family, FamilyName, Normal
from pseudoipd.quantiles.formulas import luo_mean, usual_columns, wan_sd
from pseudoipd.quantiles.likelihood import fit_family
from pseudoipd.quantiles.matching import match_family
from pseudoipd.quantiles.rounding import unrounded, untied
from pseudoipd.quantiles.samples import Samples
from pseudoipd.settings import QuantileMethod

Combine = Literal["average", "best"]


@dataclass(frozen=True)
class Options:
    """The keywords of `from_quantiles` that choose how to estimate."""

    method: QuantileMethod = "ir"
    family: FamilyName | None = None
    combine: Combine = "average"
    conditional: bool = True
    share: bool = False
    resolution: float | None = None

    def __post_init__(self) -> None:
        allowed = {"method": (*METHODS,), "family": (None, *FAMILIES), "combine": get_args(Combine)}
        for name, choices in allowed.items():
            if getattr(self, name) not in choices:
                raise SettingsError(
                    Note(f"{name} = {getattr(self, name)!r}: choose from {choices}.", code="quantile_option")
                )
        if self.family and self.method not in ("ir", "qe"):
            raise SettingsError(
                Note(f'Only "ir" and "qe" take a family; "{self.method}" does not.', code="quantile_option")
            )
        if self.resolution is not None and not 0 <= self.resolution < np.inf:
            raise SettingsError(
                Note(
                    f"resolution = {self.resolution!r}: give the rounding unit, such as 1 or 0.1.",
                    code="quantile_option",
                )
            )

    def families(self, arms: Samples) -> list[type[Family]]:
        if self.family:
            return [FAMILIES[self.family]]
        return [kind for kind in FAMILIES.values() if kind is not Beta or np.isfinite(arms.width)]


@dataclass(frozen=True)
class Attempt:
    """A method's fits, and the quantiles that it used."""

    candidates: list[Candidate] = field(default_factory=list)
    used: Array | None = None


def _interval_regression(arms: Samples, options: Options) -> Attempt:
    arms = unrounded(arms, options.resolution)
    fits = [fit_family(kind, arms, conditional=options.conditional) for kind in options.families(arms)]
    return Attempt(fits if options.family else [_within_reason(fit, arms) for fit in fits], arms.p)


def _within_reason(fit: Candidate, arms: Samples) -> Candidate:
    """Rule out a skewed family whose SD no sample on this scale could have, and cap the normal's.

    Fitted to quartiles alone, a lognormal can have an SD so vast that even a tiny weight ruins the average.
    """
    n, height = arms.n[fit.rows], fit.mean - arms.origin
    between_bounds = np.sqrt(height * (arms.width - height) * n / (n - 1)) if arms.width < np.inf else np.inf
    if isinstance(fit.distribution, Normal):
        return replace(fit, sd=np.minimum(fit.sd, between_bounds))
    possible = fit.sd <= np.minimum(height * np.sqrt(n), between_bounds)
    return replace(fit, score=np.where(possible, fit.score, -np.inf))


def _quantile_estimation(arms: Samples, options: Options) -> Attempt:
    return Attempt([match_family(kind, arms) for kind in options.families(arms)], arms.p)


def _luo(arms: Samples, options: Options, *, shi: bool) -> Attempt:
    columns = usual_columns(arms.p, need_median=False)
    if columns is None:
        return Attempt()
    rows, n, p, x = np.arange(len(arms)), arms.n, arms.p[columns], arms.values[:, columns]
    mean = np.where(np.isnan(arms.mean) & (0.5 in p), luo_mean(n, p, x), arms.mean)
    sd = wan_sd(n, p, x, shi=shi)
    return Attempt([Candidate(Normal(mean[:, None], sd[:, None]), rows, mean, sd, np.zeros(len(n)))], p)


def _box_cox(arms: Samples, options: Options, *, fit: Callable[[Samples], Candidate]) -> Attempt:
    columns = usual_columns(arms.p)
    if columns is None:
        return Attempt()
    rows = np.flatnonzero(arms.values[:, 0] >= 0)
    arms = untied(arms.take(rows, columns), options.resolution)
    return Attempt([replace(fit(arms), rows=rows)], arms.p)


@dataclass(frozen=True)
class Method:
    words: str
    attempt: Callable[[Samples, Options], Attempt]
    needs: str


_USUAL = "a median with both quartiles or with the minimum and maximum"
_POSITIVE = f"{_USUAL}, no negative value, and no 0 among very skewed values"
_SUPPORT = "values that a candidate distribution can take"
METHODS = {
    "ir": Method("interval regression", _interval_regression, _SUPPORT),
    "luo_wan": Method("the Luo/Wan formulas", partial(_luo, shi=False), _USUAL),
    "luo_shi": Method("the Luo/Shi formulas", partial(_luo, shi=True), _USUAL),
    "qe": Method("quantile estimation", _quantile_estimation, _SUPPORT),
    "bc": Method("the Box-Cox method", partial(_box_cox, fit=fit_bc), _POSITIVE),
    "mln": Method("the MLN method", partial(_box_cox, fit=fit_mln), _POSITIVE),
}
