"""The verdict as data: what was tested, whether the conclusion held, and how far the estimate moved."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pseudoipd.models.fit import Fit
from pseudoipd.sensitivity import wording
from pseudoipd.sensitivity.small_studies import SmallStudyTest
from pseudoipd.sensitivity.tipping import TippingPoint

ProbeCode = Literal[
    "r", "r_by_study", "r_by_arm", "r_imputed", "sd_ratio", "icc", "specifications", "leave_one_out",
    "without_imputed", "without_estimated", "rho",
]  # fmt: skip


@dataclass(frozen=True)
class Probe:
    """One sensitivity analysis. It `holds` if every interval in it lies to no effect as the headline's does."""

    code: ProbeCode
    holds: bool
    estimates: tuple[float, float]
    facts: Mapping[str, Any]

    @property
    def phrase(self) -> str:
        """Where the conclusion holds or, if it does not, where it changes."""
        return wording.phrase(self)


@dataclass(frozen=True)
class Robustness:
    """`important` is the tipping point of the important difference, if one was set."""

    fit: Fit
    probes: tuple[Probe, ...]
    small_studies: SmallStudyTest | None
    important: TippingPoint | None = None

    @property
    def shows_difference(self) -> bool:
        return self.fit.ci[0] > 0 or self.fit.ci[1] < 0

    @property
    def small_studies_differ(self) -> bool:
        return self.small_studies is not None and self.small_studies.significant

    @property
    def holds(self) -> bool | None:
        """Whether every probe holds and there is no sign of small-study effects; None if nothing was tested."""
        if self.small_studies_differ:
            return False
        return all(probe.holds for probe in self.probes) if self.probes else None

    @property
    def estimates(self) -> tuple[float, float]:
        """The lowest and highest estimate, over the headline and every probe. Ratios are logarithms."""
        ends = [self.fit.estimate, *(end for probe in self.probes for end in probe.estimates)]
        return min(ends), max(ends)

    @property
    def text(self) -> str:
        """A few plain sentences. They describe the chosen analysis, and never recommend another."""
        return wording.in_full(self)

    @property
    def short(self) -> str:
        """A line for a table."""
        return wording.in_short(self)
