"""From reported quantiles to a mean and SD: for one arm, or for every arm of a table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from pseudoipd.arrays import Array, Mask
from pseudoipd.errors import ApproximationWarning, DataError, SettingsError, warn
from pseudoipd.notes import Note, Remedy
from pseudoipd.quantiles import checks
from pseudoipd.quantiles.boxcox import PowerNormal
from pseudoipd.quantiles.estimates import DISTRIBUTIONS, Estimates, estimate
from pseudoipd.quantiles.families import FamilyName
from pseudoipd.quantiles.formulas import sd_from_widths
from pseudoipd.quantiles.methods import METHODS, Combine, Options
from pseudoipd.quantiles.results import ArmConversion, TableConversion
from pseudoipd.quantiles.rounding import has_ties, rounding_unit
from pseudoipd.quantiles.samples import Bounds, Samples
from pseudoipd.settings import QuantileMethod

_SD_DOUBT = 0.5
_LONG_TAIL = 4
_LOST_TAILS = 0.1


def from_quantiles(
    n: ArrayLike,
    quantiles: Mapping[float, ArrayLike],
    *,
    method: QuantileMethod = "ir",
    mean: ArrayLike | None = None,
    bounds: Bounds | None = None,
    family: FamilyName | None = None,
    combine: Combine = "average",
    conditional: bool = True,
    share: bool = False,
    resolution: float | None = None,
) -> ArmConversion | TableConversion:
    """Estimate a sample's mean and SD from two or more of its quantiles.

    >>> arm = from_quantiles(64, {0.25: 3, 0.5: 5, 0.75: 9})
    >>> round(arm.mean, 2), round(arm.sd, 2)
    (6.68, 5.65)

    Args:
        n: The sample size, or one per arm.
        quantiles: {probability: value}, with 0 for the minimum and 1 for the maximum. For a table, each
            value is an array, with NaN where an arm lacks that quantile.
        method: "ir" (interval regression), "luo_wan", "luo_shi", "qe", "bc" or "mln".
        mean: A reported mean. It is returned unchanged, and constrains the fits of "ir" and "qe".
        bounds: The scale's lowest and highest possible values; either may be infinite. Two finite bounds
            make the beta a candidate. A lower bound of -inf, as for a change score, leaves only the normal.
        family: Fit this family alone ("ir" and "qe").
        combine: "average" the families by likelihood, or take the "best" ("ir").
        conditional: Estimate the sample's own moments, not those of the fitted distribution ("ir").
        share: Let a table's arms share their evidence about the family ("ir").
        resolution: The unit to which the data were rounded, for ties and values on a bound. By default it is
            the greatest common divisor of an arm's values; 0 takes them as exact.

    Raises:
        DataError: Naming every arm that is impossible, says too little, or does not suit the method.
    """
    options = Options(method, family, combine, conditional, share, resolution)
    arms = Samples.gather(n, quantiles, mean, bounds)
    if family == "beta" and np.isinf(arms.width):
        remedy = Remedy("bounds", None, "with the lowest and highest possible values")
        raise SettingsError(
            Note("The beta family needs the bounds of the scale.", code="bounds", remedies=[remedy])
        )
    table = _convert(arms, options, fall_back=False)
    single = all(np.asarray(given).ndim == 0 for given in (n, mean, *dict(quantiles).values()))

    def problem(row: int, message: str) -> Note:
        return Note(message, arm=None if single else f"arm at index {row}", code="quantiles")

    if refused := sorted({**table.unusable, **table.impossible}.items()):
        raise DataError(
            Note("These quantiles cannot be converted:", code="quantiles"),
            [problem(*each) for each in refused],
        )
    if doubts := [str(problem(row, text)) for row, texts in table.cautions.items() for text in texts]:
        more = [f"and {len(doubts) - 5} more, in .cautions"] if len(doubts) > 5 else []
        warn("\n".join(doubts[:5] + more), ApproximationWarning)
    return table.arm(0) if single else table


def convert_table(
    n: ArrayLike,
    quantiles: Mapping[float, ArrayLike],
    *,
    mean: ArrayLike | None = None,
    iqr: ArrayLike | None = None,
    span: ArrayLike | None = None,
    bounds: Bounds | None = None,
    **options: Any,
) -> TableConversion:
    """Like `from_quantiles`, but a bad arm is recorded in the result, and nothing is raised or warned.

    An arm that the method cannot take gets interval regression. One whose quantiles say too little gets
    Wan's SD from the width of its `iqr` or its range (`span`), and its median for a mean.
    """
    arms = Samples.gather(n, quantiles, mean, bounds)
    table = _convert(arms, Options(**options), fall_back=True)
    widths = (np.broadcast_to(np.asarray(width, dtype=float), len(arms)) for width in (iqr, span))
    return _with_widths(table, *widths)


@np.errstate(all="ignore")  # a trial step may overflow; every result is checked for being finite
def _convert(arms: Samples, options: Options, *, fall_back: bool) -> TableConversion:
    impossible = checks.impossible(arms)
    unusable = {}
    usable = ~np.isin(np.arange(len(arms)), list(impossible))
    for rows, alike in arms.alike(usable):
        unusable.update({int(rows[row]): text for row, text in checks.too_little(alike).items()})
    usable[list(unusable)] = False

    chosen = estimate(arms, usable, options)
    default = chosen if options.method == "ir" else estimate(arms, usable, Options(share=options.share))
    fell_back = usable & ~chosen.found & default.found & fall_back
    method = METHODS[options.method]
    refusal = f"method {options.method!r} needs {method.needs}"
    if options.family:
        refusal = f"no {options.family} distribution fits these values"
    unusable.update(dict.fromkeys(np.flatnonzero(usable & ~chosen.found & ~fell_back).tolist(), refusal))

    mean, sd = np.where(fell_back, [default.mean, default.sd], [chosen.mean, chosen.sd])
    given = ~np.isnan(arms.mean) & ~np.isnan(sd)
    mean = np.where(given, arms.mean, mean)
    # An efficient estimate's error is uncorrelated with its distance from another estimate, so they add.
    variance = np.where(given, 0, default.mean_variance + (mean - default.mean) ** 2)
    se = np.sqrt(np.fmax(variance, sd**2 / arms.n))

    methods, how = [""] * len(arms), [""] * len(arms)
    cautions = defaultdict(list)
    candidates = []
    for name, source, rows_used in ((options.method, chosen, chosen.found), ("ir", default, fell_back)):
        for row in np.flatnonzero(rows_used).tolist():
            methods[row], how[row] = name, source.how[row] + (", given the mean" if given[row] else "")
        for row, text in _doubts(arms, source, rows_used):
            cautions[row].append(text)
        candidates += [
            replace(fit, score=np.where(rows_used[fit.rows], fit.score, -np.inf))
            for fit in source.candidates
            if rows_used[fit.rows].any()
        ]
    for row in np.flatnonzero(fell_back).tolist():
        cautions[row].append(f"{refusal}, so interval regression was used")
    weights = np.where(fell_back[:, None], default.weights, chosen.weights)
    fitted = {fit.distribution.name for fit in candidates if np.isfinite(fit.score).any()}
    return TableConversion(
        mean,
        sd,
        se,
        tuple(how),
        tuple(methods),
        {name: column for name, column in zip(DISTRIBUTIONS, weights.T, strict=True) if name in fitted},
        impossible,
        unusable,
        {row: tuple(texts) for row, texts in sorted(cautions.items())},
        arms,
        tuple(candidates),
    )


def _doubts(arms: Samples, estimates: Estimates, among: Mask) -> Iterator[tuple[int, str]]:
    for rows, alike in arms.alike(among):
        if len(alike.p) < 5:
            for row in rows[has_ties(alike)].tolist():
                yield row, "so few quantiles, with a tie among them, give only a rough mean and SD"
        z = ndtri(alike.positions)
        normal_sd = np.ptp(alike.values, axis=1) / np.ptp(z, axis=1)
        for row in rows[estimates.sd[rows] > _LONG_TAIL * normal_sd].tolist():
            yield row, "the SD comes mostly from a fitted tail, far beyond the reported values"
        if not np.isnan(alike.mean).all():
            least, most = checks.possible_means(alike)
            rounding = rounding_unit(alike.values) / 2
            for row in rows[(alike.mean < least - rounding) | (alike.mean > most + rounding)].tolist():
                yield row, f"no sample with these quantiles has a mean of {arms.mean[row]:g}; check both"
    for row in np.flatnonzero(among & (estimates.sd_doubt > _SD_DOUBT)).tolist():
        yield row, "distributions that fit these quantiles about equally well have very different SDs"
    for fit in estimates.candidates:
        if isinstance(fit.distribution, PowerNormal):
            for row in fit.rows[among[fit.rows] & (fit.distribution.lost[:, 0] > _LOST_TAILS)].tolist():
                yield row, "the Box-Cox fit loses much of its tails, so the SD is probably too small"


@np.errstate(all="ignore")
def _with_widths(table: TableConversion, iqr: Array, span: Array) -> TableConversion:
    arms = table.reported
    span = np.where(np.isnan(span), arms.at(1) - arms.at(0), span)
    iqr, span = (np.where(width > 0, width, np.nan) for width in (iqr, span))
    sd = sd_from_widths(arms.n, iqr, span, shi=True)
    takes = np.isfinite(sd) & (arms.n >= 2) & np.isin(np.arange(len(arms)), list(table.unusable))
    given = ~np.isnan(arms.mean)
    mean = np.where(given, arms.mean, arms.at(0.5))
    # The median of normal data has pi / 2 times the variance of their mean.
    se = np.where(np.isnan(mean), np.nan, sd * np.sqrt(np.where(given, 1, np.pi / 2) / arms.n))
    how, methods, cautions = list(table.how), list(table.methods), dict(table.cautions)
    for row in np.flatnonzero(takes).tolist():
        names = [name for name, width in (("IQR", iqr), ("range", span)) if width[row] > 0]
        how[row], methods[row] = f"the width of the {' and '.join(names)}, assuming normal data", "width"
        if not given[row] and not np.isnan(mean[row]):
            cautions[row] = ("a width cannot show skew, so the median was taken as the mean",)
    mean, sd, se = np.where(takes, [mean, sd, se], [table.mean, table.sd, table.se])
    unusable = {row: text for row, text in table.unusable.items() if not takes[row]}
    return replace(
        table,
        mean=mean,
        sd=sd,
        se=se,
        how=tuple(how),
        methods=tuple(methods),
        cautions=cautions,
        unusable=unusable,
    )
