"""Numbers as a journal prints them, with as many digits as the data support."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

from pseudoipd.models.fit import Estimate
from pseudoipd.models.kinds import RATIOS
from pseudoipd.settings import label

MISSING = "–"

# A value this many places below the last printed digit is rounding noise, and may print as zero.
_NOISE_PLACES = 5
_MOST_DECIMALS = 8
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def decimals(spread: float) -> int:
    """Decimal places for values that are uncertain by `spread`: two, or whatever shows it to two figures."""
    if not 0 < spread < math.inf:
        return 2
    if spread >= 100:
        return 1 if spread < 1000 else 0
    return max(2, 1 - _exponent(spread))


def decimals_of(values: Iterable[float], most: int = 2) -> int:
    """Decimal places for a column of data: as typed, but derived values get `most` or three figures."""
    sizes = sorted(abs(float(value)) for value in values if value and math.isfinite(value))
    if not sizes:
        return 0
    exponent = _exponent(sizes[len(sizes) // 2])
    limit = max(min(most, 4 - exponent), 2 - exponent, 0)
    for places in range(limit):
        if all(abs(round(size, places) - size) <= 1e-9 * size for size in sizes):
            return places
    return limit


def number(value: float | None, digits: int | None = None) -> str:
    """A number with a true minus sign. One that would round to zero keeps its first figure instead."""
    if value is None or math.isnan(value):
        return MISSING
    size = abs(value)
    sign = "−" if value < 0 else ""
    if math.isinf(value):
        return f"{sign}∞"
    if digits is None:
        digits = decimals(size) if size > 1e-12 else 2
    if size < 10.0 ** -(digits + _NOISE_PLACES):
        return f"{0:.{min(digits, _MOST_DECIMALS)}f}"
    if size <= 0.5 * 10.0**-digits:
        digits = -_exponent(float(f"{size:.0e}"))
    if size >= 1e9 or (digits > _MOST_DECIMALS and size < 1e-4):
        return sign + _scientific(size)
    return f"{sign}{size:{',' if size >= 1e4 else ''}.{digits}f}"


def p_value(p: float | None) -> str:
    """For a table's cell: 0.23, 0.048 or <0.001."""
    if p is None or math.isnan(p):
        return MISSING
    if p < 0.001:
        return "<0.001"
    if p > 0.99:
        return ">0.99"
    if 0.0495 <= p < 0.05:  # rounding must not carry it across the threshold that readers look for
        return f"{math.floor(p * 1e4) / 1e4:.4f}"
    return f"{p:.3f}" if round(p, 3) < 0.1 else f"{p:.2f}"


def p_phrase(p: float | None) -> str:
    """For a sentence: p = 0.048 or p < 0.001."""
    text = p_value(p)
    return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


def percent(value: float | None, digits: int = 0) -> str:
    """A value that is already a percentage. Only none and all print as 0% and 100%."""
    if value is None or math.isnan(value):
        return MISSING
    step = 10.0**-digits
    if 1e-6 < value <= step / 2:
        return f"<{step:.{digits}f}%"
    if 100 - step / 2 <= value < 100 - 1e-6:
        return f">{100 - step:.{digits}f}%"
    return f"{number(round(value, digits), digits)}%"


def percent_within(value: float | None, ends: tuple[float, float] | None) -> str:
    """56% (0% to 90%)."""
    if ends is None or math.isnan(ends[0]):
        return percent(value)
    return f"{percent(value)} ({percent(ends[0])} to {percent(ends[1])})"


def per_thousand(*shares: float) -> Callable[[float], str]:
    """Prints a risk as events per 1,000, with a decimal if any of `shares` needs one."""
    digits = 0 if min(map(abs, shares)) >= 0.01 else 1
    return lambda share: number(1000 * share, digits)


def degrees(df: float) -> str:
    """Degrees of freedom: 7, 6.3 or ∞."""
    return number(df, 1).removesuffix(".0")


def coverage(level: float) -> str:
    """0.95 as 95%."""
    return f"{100 * level:g}%"


def is_posterior(result: object) -> bool:
    """Then its interval is a credible one, and it has no p value."""
    return getattr(result, "interval_rule", None) == "posterior"


def p_of(result: Estimate) -> str:
    return MISSING if is_posterior(result) else p_value(result.p)


def interval_name(result: object, level: float) -> str:
    """95% CI, or 95% CrI."""
    return f"{coverage(level)} {'CrI' if is_posterior(result) else 'CI'}"


def estimate_in(row: Any) -> Estimate:
    """From a row of a frame of coefficients."""
    return Estimate(estimate=row.estimate, se=row.se, ci=(row.ci_low, row.ci_high), p=row.p, df=row.df)


def effect_name(scale: str, outcome: str | None = None, unit: str | None = None) -> str:
    """An axis or column title, such as "Mean difference in weight (kg)"."""
    name = label("measure", scale)
    if outcome and outcome[0].isupper():  # it cannot be lower-cased: it may begin with a name
        name = f"{outcome}: {name.lower()}"
    elif outcome:
        name += f" {'in' if scale in ('MD', 'SMD') else 'for'} {outcome}"
    return f"{name} ({unit})" if unit and scale == "MD" else name


@dataclass(frozen=True)
class Format:
    """How one analysis prints its effects. Takes values as fitted, and shows a logarithm as its ratio."""

    digits: int = 2
    log: bool = False

    @classmethod
    def of(cls, fit: Estimate) -> Self:
        """The precision of a fit, or of one coefficient."""
        return cls(decimals(2 * fit.se), getattr(fit, "scale", None) in RATIOS)

    def shown(self, value: float) -> float:
        """The value on the reader's scale."""
        if not self.log:
            return value
        return math.inf if value > 700 else math.exp(value)

    def number(self, value: float | None) -> str:
        if value is None or not self.log:
            return number(value, self.digits)
        ratio = self.shown(value)
        if not ratio >= 1e-4:
            return "<0.0001" if ratio < 1e-4 else MISSING
        if ratio > 1e4:
            return ">10,000"
        return number(ratio, 1 if ratio >= 100 else max(self.digits, 2, 1 - _exponent(ratio)))

    def interval(self, low: float, high: float) -> str:
        return f"{self.number(low)} to {self.number(high)}"

    def estimate(self, value: float, ci: tuple[float, float]) -> str:
        """An estimate and its interval: −0.47 (−0.75 to −0.19)."""
        return f"{self.number(value)} ({self.interval(*ci)})"

    def se(self, value: float | None) -> str:
        """A standard error or τ, which stays on the fitted scale."""
        return number(value, self.digits)

    def variance(self, value: float | None) -> str:
        """τ², which stays on the fitted scale. One that is negligible beside the effect's digits is 0."""
        if value is not None and 0 <= value < 10.0 ** (-2 * self.digits - 2):
            return "0"
        return number(value, decimals(value or 0))


def _exponent(size: float) -> int:
    return math.floor(math.log10(size))


def _scientific(size: float) -> str:
    mantissa, exponent = f"{size:.2e}".split("e")
    return f"{mantissa}×10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
