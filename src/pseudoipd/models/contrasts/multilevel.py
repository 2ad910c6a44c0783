"""Every effect of every trial in one model, with random effects for trials and for effects within them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pseudoipd.arrays import Array, Index, Mask
from pseudoipd.errors import ConvergenceWarning, DataError, SettingsError, warn
from pseudoipd.models.contrasts.inference import columns_of, infer
from pseudoipd.models.contrasts.multilevel_model import Multilevel
from pseudoipd.models.contrasts.options import MultilevelSettings, settings_of
from pseudoipd.models.contrasts.profile import total_interval
from pseudoipd.models.contrasts.solver import Solution
from pseudoipd.models.effects.conversion import SHARED_ERROR
from pseudoipd.models.fit import Contributions, Fit, IntervalRule, estimate_of
from pseudoipd.models.intervals import Inference, prediction_interval, wald
from pseudoipd.models.two_stage.heterogeneity import i_squared
from pseudoipd.models.two_stage.regression import Observations
from pseudoipd.notes import Note, Remedy, about, gathered
from pseudoipd.trials import Trials
from pseudoipd.wording import counted, listed

# Tipton (2015, doi:10.1037/met0000011) found robust tests unreliable below this.
FEWEST_DF = 4
_MOST_BIAS = 0.5  # SEs, which costs an interval about 3 points of its coverage


def _centre(solution: Solution) -> Array:
    """(B, 1, p), the design's weighted mean, at which the fitted value is the weighted mean of the effects."""
    fit = solution.fit
    sums = np.vecdot(fit.weigh(fit.data.design), fit.data.ones[:, None]) @ np.linalg.inv(fit.data.to_terms)
    return (sums / sums[:, :1])[:, None]


@dataclass(frozen=True, kw_only=True, repr=False)
class MultilevelFit(Fit):
    """`tau2` is the variance between trials, and `omega2` that between a trial's effects.

    With moderators, `estimate` is the effect at their weighted means. `studies` has each trial's effects
    combined, and its whole weight. `prediction` is for one effect in a new trial.
    """

    omega2: float
    model: Multilevel
    solution: Solution
    terms: Inference
    reliable: Mask

    @property
    def rho(self) -> float:
        return self.model.settings.rho

    @property
    def prediction_df(self) -> float:
        return np.inf if self.settings.test == "z" else max(float(self.solution.df[0]), 1)

    @cached_property
    def prediction(self) -> tuple[float, float]:
        both = self.tau2 + self.omega2
        return prediction_interval(self.estimate, self.se, self.ci, both, self.prediction_df, self.level)

    @cached_property
    def tau2_ci(self) -> None:
        """No interval is given for either variance."""

    @property
    def tau2_ci_rule(self) -> None:
        return None

    def _summary(self) -> str:
        return f"{super()._summary()}, omega2 {self.omega2:.4g}, from {counted(len(self.model.design), 'effect')}"

    def _i2_at(self, both: float) -> float:
        data = Observations(self.model.y, self.model.pairs.variance, self.model.design.T[:, None])
        return float(i_squared(data, np.array([both]))[0]) if np.isfinite(both) else 100.0

    @cached_property
    def i2(self) -> float:
        """The percentage of an effect's variance that is at either level."""
        return self._i2_at(self.tau2 + self.omega2)

    @cached_property
    def i2_ci(self) -> tuple[float, float]:
        low, high = map(self._i2_at, total_interval(self.solution, self.level))
        return low, high

    @property
    def i2_between(self) -> float:
        return self.tau2 and self.i2 * self.tau2 / (self.tau2 + self.omega2)

    @property
    def i2_within(self) -> float:
        return self.i2 - self.i2_between

    @property
    def coefficients(self) -> pd.DataFrame:
        """term, estimate, se, ci_low, ci_high, p, df, and whether the df are enough for a `reliable` test."""
        terms = ["intercept", *(term for basis in self.model.bases for term in basis.terms)]
        return pd.DataFrame({"term": terms, **columns_of(self.terms), "reliable": self.reliable})

    @property
    def effects(self) -> pd.DataFrame:
        """One row per effect, by trial. `weight` is a percentage, and can be negative if effects correlate highly."""
        model, pairs = self.model, self.model.pairs
        own = wald(model.y[0], np.sqrt(pairs.variance[0]), np.inf, self.level)
        columns = {
            "study": pairs.trial,
            "arm": pairs.arms[:, 1],
            "control": pairs.arms[:, 0],
            **{field: pairs.text(field) for field in ("outcome", "scale", "time")},
            "n_treatment": pairs.n[:, 1],
            "n_control": pairs.n[:, 0],
            "estimate": own.estimate,
            "se": own.se,
            "ci_low": own.low,
            "ci_high": own.high,
            "weight": 100 * model.weights(self.tau2, self.omega2),
            "route": pairs.route,
            "fitted": model.design @ self.terms.estimate,
        }
        moderators = {
            name: values for name, values in model.values.items() if name not in columns or name == "time"
        }
        return pd.DataFrame(columns | moderators)

    def curve(self, moderator: str = "time", at: ArrayLike | None = None) -> pd.DataFrame:
        """The effect over one moderator, the others at their weighted means, with its pointwise band.

        `x` is `at`; by default each category or window, or 41 points over the observed range.
        """
        model, start = self.model, 1
        for basis in model.bases:
            if basis.name == moderator:
                break
            start += len(basis.terms)
        else:
            note = Note(f"{moderator} is not a moderator of this fit.", code="not_a_moderator")
            raise SettingsError(note, choices={"moderator": list(model.values)})
        values = model.values[moderator]
        x: Any
        if at is not None:
            x = points = np.atleast_1d(np.asarray(at, values.dtype))
        elif basis.shape == "categories":
            x = points = np.array(basis.knots, object)
        elif basis.shape == "window":
            x, points = basis.windows, np.array([*basis.knots, values.max()])
        else:
            x = points = np.linspace(values.min(), values.max(), 41)
        combinations = np.tile(_centre(self.solution)[0], (len(points), 1))
        combinations[:, start : start + len(basis.terms)] = basis.columns(points)
        return pd.DataFrame({"x": x, **columns_of(model.infer(self.solution, combinations)[0])})

    def sweep(self, *, r: ArrayLike | None = None, rho: ArrayLike | None = None) -> pd.DataFrame:
        """The result at each value of `r`, of `rho`, or of both, taken in pairs."""
        given = {
            name: np.atleast_1d(v).astype(float) for name, v in (("r", r), ("rho", rho)) if v is not None
        }
        for name, values in given.items():
            for end in (values.min(), values.max()):
                self.model.settings.replace(**{name: end})
        model = self.model if r is None else Multilevel(self.model.tables, self.model.settings, given["r"])
        labels = dict(zip(given, np.broadcast_arrays(*given.values()), strict=True))
        return _frame(model, labels, rho=given.get("rho"))

    def leave_one_out(self, trials: Index | None = None) -> pd.DataFrame:
        """The result without each trial, or each at these positions; NaN where the others cannot give one."""
        at = np.arange(self.k) if trials is None else trials
        names = np.array(self.contributions.names, object)[at]
        return _frame(self.model, {"study": names}, present=at[:, None] != np.arange(self.k))


def _frame(
    model: Multilevel, labels: dict[str, Any], rho: Array | None = None, present: Mask | None = None
) -> pd.DataFrame:
    solution = model.solve(rho, present)
    effect, (tau2, omega2) = model.infer(solution, _centre(solution))[:, 0], solution.theta
    columns = {**columns_of(effect), "tau2": tau2, "omega2": omega2}
    shape = np.broadcast_shapes(tau2.shape, *map(np.shape, labels.values()))
    known = np.broadcast_to(solution.free[0], shape)
    return pd.DataFrame(labels | {name: np.where(known, values, np.nan) for name, values in columns.items()})


def multilevel(tables: Trials | Sequence[Trials], **options: Any) -> MultilevelFit:
    """Pool every treated arm of every table. A table is one outcome, on one scale, at one visit.

    The options are fields of `MultilevelSettings`: chiefly `rho`, `test`, `measure`, `moderators` and `curves`.
    """
    tables = [tables] if isinstance(tables, Trials) else list(tables)
    if not tables:
        raise DataError(Note("There is no outcome to pool.", code="no_effects"))
    return fit_multilevel(tables, settings_of(MultilevelSettings, tables[0].settings, options))


def _solved(model: Multilevel) -> tuple[Multilevel, Solution]:
    """A large SMD has a large variance, so among correlated ones it gets little or negative weight.

    The pool is then drawn to 0, or past it. Putting the trial's mean SMD in each variance mends that.
    """
    solution = model.solve()
    if model.settings.effect_variances or model.scale != "SMD" or model.pairs.clusters.sizes.max() < 2:
        return model, solution
    averaged = model.averaged()
    fits = solution, averaged.solve()
    own, other = (infer(fit, _centre(fit), "z", model.settings.level) for fit in fits)
    if not (np.abs(own.estimate - other.estimate) > _MOST_BIAS * other.se).any():
        return model, solution
    words = (
        "Each variance was worked out from its trial's average SMD. From each effect's own, large SMDs get too "
        f"little weight, and the estimate is {own.estimate.item():.2f}."
    ).replace("-", "−")
    averaged.notes = [*model.notes, Note(words, code="variances_averaged")]
    return averaged, fits[1]


def fit_multilevel(tables: Sequence[Trials], settings: MultilevelSettings) -> MultilevelFit:
    """`multilevel`, from settings that are already validated."""
    model, solution = _solved(Multilevel(tables, settings))
    pairs = model.pairs
    fit, (tau2, omega2) = solution.fit, solution.theta[:, 0].tolist()
    if not solution.valid[0]:
        words = (
            f"The arms' sizes differ too much between visits for effects to correlate at {settings.rho:g}."
        )
        raise DataError(
            Note(words, code="impossible_rho", remedies=[Remedy("rho", purpose="with a lower value")])
        )
    if not solution.free[0, 0]:
        besides = ", as well as the moderators" if model.bases else ""
        words = f"There are too few trials to estimate the variation between them{besides}."
        raise DataError(Note(words, code="too_few_trials", facts={"trials": len(pairs.studies)}))
    if not solution.converged[0]:
        warn("The multilevel fit did not converge.", ConvergenceWarning)
    found = model.infer(solution, np.vstack([_centre(solution)[0], np.eye(model.design.shape[1])]))
    reliable = found.df[0, 1:] >= FEWEST_DF
    if model.bases and settings.test == "cr2-kr":  # whichever interval is the wider
        reliable &= infer(solution, np.eye(len(reliable)), "cr2", settings.level).df[0] >= FEWEST_DF
    effect, precision = estimate_of(found, (0, 0)), fit.precision[0]
    return MultilevelFit(
        **vars(effect),
        name="Multilevel model",
        tau2=tau2,
        omega2=omega2,
        varies=True,
        scale=model.scale,
        settings=model.settings,
        interval_rule=cast(IntervalRule, settings.test),
        contributions=Contributions(
            names=pairs.studies,
            estimate=fit.total(fit.pull * fit.data.y)[0] / precision,
            variance=1 / precision,
            weight=precision * fit.shrinkage[0],
            routes=pairs.routes_by_trial,
        ),
        set_aside_reasons=pairs.set_aside_reasons,
        notes=tuple(gathered([*pairs.notes(), *model.notes, *_notes(model, solution, reliable)])),
        converged=bool(solution.converged[0]),
        boundary=bool((solution.theta == 0)[solution.free].any()),
        model=model,
        solution=solution,
        terms=found[0, 1:],
        reliable=reliable,
    )


def _notes(model: Multilevel, solution: Solution, reliable: Mask) -> Iterator[Note]:
    if not solution.free[1, 0]:
        words = (
            "Variation within trials cannot be told from variation between them, so all of it is put between."
        )
        yield Note(words, code="one_level")
    if model.conversion is not None:
        yield about(model.pairs.study[model.conversion[0].any(axis=1)], SHARED_ERROR)
    terms = [term for basis in model.bases for term in basis.terms]
    if doubtful := [term for term, enough in zip(terms, reliable[1:], strict=True) if not enough]:
        words = f"With fewer than {FEWEST_DF} degrees of freedom, the test cannot be trusted for {listed(doubtful)}."
        yield Note(words, code="few_df", severity="warning", facts={"terms": doubtful})
    if model.bases:
        yield Note(
            f"The overall effect is that at the weighted mean of {listed(model.values)}.", code="at_centre"
        )
