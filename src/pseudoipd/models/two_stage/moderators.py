"""Subgroups and meta-regression on trial-level columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.errors import DataError
from pseudoipd.models.estimators import fit_estimator
from pseudoipd.models.fit import Fit
from pseudoipd.models.request import settings_for
from pseudoipd.models.two_stage.fit import TwoStageFit, pool_by, pool_contributions
from pseudoipd.models.two_stage.pooling import Pooled
from pseudoipd.models.two_stage.regression import Observations
from pseudoipd.settings import Effect, Measure, Settings
from pseudoipd.trials import Trials

# Not a column: the treated arm's mean baseline, as in the paper's meta-regression.
BASELINE = "baseline"


@dataclass(frozen=True)
class MetaRegression:
    """`qm` tests all the moderators at once, `qe` the heterogeneity left; `r2` is the percentage explained.

    `coefficients` has term, estimate, se, ci_low, ci_high, p and df, the intercept first. `studies` has
    study, estimate, se, weight, fitted and the moderators' values.
    """

    coefficients: pd.DataFrame
    studies: pd.DataFrame
    design: Array
    covariance: Array
    tau2: float
    qm: float
    qm_p: float
    qe: float
    qe_p: float
    r2: float
    scale: Measure
    left_out: Mapping[str, str]

    @property
    def k(self) -> int:
        return len(self.studies)

    def line(self, moderator: str) -> pd.DataFrame:
        """The fit over one numeric moderator, the others at their weighted means: x, estimate, ci_low, ci_high."""
        term = self.coefficients.term.tolist().index(moderator, 1)
        slope, values = self.coefficients.iloc[term], self.design[term]
        # At the weighted centre of all the moderators the fitted value is uncorrelated with every slope.
        weight = 1 / (self.studies.se**2 + self.tau2)
        x = np.linspace(values.min(), values.max(), 41)
        offset = x - np.average(values, weights=weight)
        fitted = np.average(self.studies.fitted, weights=weight) + slope.estimate * offset
        margin = (slope.ci_high - slope.estimate) * np.sqrt(
            1 / (weight.sum() * self.covariance[term, term]) + offset**2
        )
        return pd.DataFrame(
            {"x": x, "estimate": fitted, "ci_low": fitted - margin, "ci_high": fitted + margin}
        )


@dataclass(frozen=True)
class Subgroups:
    """A pool for each value of `column`, each with its own tau2, and the test that they differ."""

    column: str
    fits: Mapping[str, TwoStageFit]
    q: float
    df: int
    p: float
    left_out: Mapping[str, str]


def meta_regression(
    trials: Trials, moderators: str | Sequence[str], effect: Effect = "best", **options: Any
) -> MetaRegression:
    """Regress the trials' effects on trial-level columns; "baseline" is the treated arm's mean baseline.

    A text column is compared with its first value in alphabetical order. The options are `two_stage`'s.
    """
    settings = settings_for(trials, effect=effect, moderators=moderators, **options)
    return regress(trials, settings, _overall(trials, settings), settings.moderators)


def subgroups(trials: Trials, column: str, effect: Effect = "best", **options: Any) -> Subgroups:
    """Pool the trials by the values of a trial-level column. The options are `two_stage`'s."""
    settings = settings_for(trials, effect=effect, **options)
    return split(trials, settings, _overall(trials, settings), column)


def _overall(trials: Trials, settings: Settings) -> Fit:
    return fit_estimator(trials, settings, "two_stage" if trials.kind == "binary" else settings.effect)


def _values(
    trials: Trials, settings: Settings, fit: Fit, columns: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The columns for those of the fit's trials that have them all, indexed by position in the fit."""

    def values_of(column: str) -> pd.Series:
        if column == BASELINE and column not in trials.moderators:
            summaries = trials.summaries(settings)
            return pd.Series(summaries.mean_baseline[0, :, 1], index=summaries.studies)
        return trials.trial_values(column)

    names = fit.contributions.names
    values = pd.DataFrame({column: values_of(column).reindex(names).to_numpy() for column in columns})
    missing = values.isna()
    lacking = {
        names[row]: f"no value of {missing.loc[row].idxmax()}" for row in np.flatnonzero(missing.any(axis=1))
    }
    return values.dropna().infer_objects(), {**fit.left_out, **lacking}


def regress(trials: Trials, settings: Settings, fit: Fit, moderators: Sequence[str]) -> MetaRegression:
    """Meta-regression of the per-trial effects in `fit`."""
    if not moderators:
        raise DataError("Name at least one moderator.", choices={"moderators": trials.moderators})
    values, left_out = _values(trials, settings, fit, moderators)
    if constant := [column for column in values if values[column].nunique() < 2]:
        raise DataError(f"A meta-regression needs trials that differ in {', '.join(constant)}.")
    terms = pd.get_dummies(values, drop_first=True, prefix_sep=": ", dtype=float).astype(float)
    k, p = len(terms), terms.shape[1] + 1
    if k <= p:
        raise DataError(f"{k} trials are too few for {p} coefficients. Use fewer moderators or categories.")
    design = np.vstack([np.ones(k), terms.to_numpy().T])
    centred = design[1:] - design[1:].mean(1, keepdims=True)
    if np.linalg.matrix_rank(centred / np.linalg.norm(centred, axis=1, keepdims=True), tol=1e-7) < p - 1:
        raise DataError(f"The moderators {', '.join(moderators)} repeat one another. Leave one out.")

    own, rows = fit.contributions, values.index.to_numpy()
    y, v = own.estimate[None, rows], own.variance[None, rows]
    pooled = pool_by(settings, y, v, design[:, None])
    found = pooled.terms[:, 0]
    qm, qm_p = _omnibus(pooled, settings)
    tau2, unmoderated, qe = float(pooled.tau2[0]), float(pool_by(settings, y, v).tau2[0]), float(pooled.q[0])
    return MetaRegression(
        coefficients=pd.DataFrame(
            {
                "term": ["intercept", *terms.columns],
                "estimate": found.estimate,
                "se": found.se,
                "ci_low": found.low,
                "ci_high": found.high,
                "p": found.p,
                "df": found.df,
            }
        ),
        studies=fit.studies.loc[rows, ["study", "estimate", "se"]]
        .assign(weight=100 * pooled.weights[0] / pooled.weights.sum(), fitted=found.estimate @ design)
        .join(values.drop(columns=["study", "estimate", "se", "weight", "fitted"], errors="ignore"))
        .reset_index(drop=True),
        design=design,
        covariance=pooled.fit.covariance[..., 0],
        tau2=tau2,
        qm=qm,
        qm_p=qm_p,
        qe=qe,
        qe_p=float(special.chdtrc(k - p, qe)),
        r2=100 * max(0, 1 - tau2 / unmoderated) if unmoderated else 0.0,
        scale=fit.scale,
        left_out=left_out,
    )


def _omnibus(pooled: Pooled, settings: Settings) -> tuple[float, float]:
    """Chi-squared under a normal test, and otherwise F, as in metafor."""
    slopes, df = len(pooled.fit.scores) - 1, int(pooled.data.df[0])
    slope = pooled.terms[1, 0]
    if slopes == 1:
        return float((slope.estimate / slope.se) ** 2), float(slope.p)
    wald = float(np.square(pooled.fit.scores[1:]).sum())
    if np.isinf(slope.df):
        return wald, float(special.chdtrc(slopes, wald))
    # Kenward-Roger is for one coefficient at a time; several are tested by floored Hartung-Knapp.
    scale = float(pooled.fit.q[0]) / df
    ratio = wald / slopes / {"t": 1, "knha": scale}.get(settings.test, max(scale, 1))
    return ratio, float(special.fdtrc(slopes, df, ratio))


def split(trials: Trials, settings: Settings, fit: Fit, column: str) -> Subgroups:
    """Subgroups of the per-trial effects in `fit`."""
    values, left_out = _values(trials, settings, fit, [column])
    own = fit.contributions
    fits = {}
    for value, members in values.groupby(column).groups.items():
        name, rows = f"{value:.12g}" if isinstance(value, float) else str(value), members.to_numpy()
        names, routes = [own.names[row] for row in rows], [own.routes[row] for row in rows]
        fits[name] = pool_contributions(
            names, own.estimate[rows], own.variance[rows], routes, settings, name=name, scale=fit.scale
        )
    if len(fits) < 2:
        raise DataError(f"Subgroups need trials that differ in {column}.")
    estimates, variances = np.array([[part.estimate, part.se**2] for part in fits.values()]).T
    q = float(Observations(estimates[None], variances[None]).common.q[0])
    return Subgroups(column, fits, q, len(fits) - 1, float(special.chdtrc(len(fits) - 1, q)), left_out)
