"""Heterogeneity as the trials' own effects show it: Cochran's Q, and I²."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from pseudoipd.models.fit import Fit, Interval
from pseudoipd.models.inconsistency import higgins_thompson_interval, i2_from_q, i2_from_tau2
from pseudoipd.models.two_stage.heterogeneity import tau2_interval
from pseudoipd.models.two_stage.regression import Observations


@dataclass(frozen=True, kw_only=True, repr=False)
class ObservedFit(Fit):
    """A fit that has a Q. Its I² has a meaning for a common effect too. With one trial, all are None."""

    @cached_property
    def _observations(self) -> Observations:
        return Observations(self.contributions.estimate[None], self.contributions.variance[None])

    @property
    def q(self) -> float | None:
        return float(self._observations.common.q[0]) if self.k > 1 else None

    @property
    def q_p(self) -> float | None:
        return None if self.q is None else float(special.chdtrc(self.k - 1, self.q))

    @property
    def _pools_observed(self) -> bool:
        """Whether `tau2` is the variance of these very effects."""
        return self.varies

    @property
    def i2(self) -> float | None:
        if self.q is None:
            return None
        from_tau2 = self._pools_observed and self.settings.i2_method == "tau2"
        return i2_from_tau2(self._within, self.tau2) if from_tau2 else i2_from_q(self.q, self.k)

    @property
    def i2_ci_rule(self) -> str:
        return "test-based" if self.settings.i2_method == "q" else "tau2"

    @property
    def i2_ci(self) -> Interval | None:
        """I² at the ends of the Q-profile interval, or Higgins and Thompson's interval."""
        if self.q is None:
            return None
        if self.settings.i2_method == "q":
            return higgins_thompson_interval(self.q, self.k, self.level)
        return i2_from_tau2(self._within, self._q_profile[0]), i2_from_tau2(self._within, self._q_profile[1])

    @cached_property
    def _q_profile(self) -> Interval:
        low, high = np.ravel(tau2_interval(self._observations, self.level)).tolist()
        return low, high

    def _tau2_interval(self) -> Interval:
        return self._q_profile
