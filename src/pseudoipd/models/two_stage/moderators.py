"""Meta-regression on trial-level columns."""

from collections.abc import Iterable, Mapping, Sequence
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
from pseudoipd.models.two_stage.fit import pool_by
from pseudoipd.models.two_stage.pooling import Pooled
from pseudoipd.notes import Note, Remedy, offered
from pseudoipd.settings import Effect, Measure, PoolTest, Settings
from pseudoipd.trials import Trials
from pseudoipd.wording import listed

# Not a column: the treated arm's mean baseline, as in the paper's meta-regression.
BASELINE = "baseline"


@dataclass(frozen=True)
class MetaRegression:
    """`qm` tests all the moderators at once, `qe` the heterogeneity left; `r2` is the percentage explained.

    `coefficients` has term, estimate, se, ci_low, ci_high, p and df, the intercept first. `studies` has
    study, estimate, se, weight, fitted and the moderators' values. `references` has, for each text column,
    the category with which the others are compared.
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
    references: Mapping[str, str]
    notes: tuple[Note, ...]
    set_aside_reasons: Mapping[str, Note]

    @property
    def left_out(self) -> Mapping[str, Note]:
        return self.set_aside_reasons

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


def meta_regression(
    trials: Trials, moderators: str | Sequence[str], effect: Effect | None = None, **options: Any
) -> MetaRegression:
    """Regress the trials' effects on trial-level columns; "baseline" is the treated arm's mean baseline.

    A text column is compared with its first value in alphabetical order. The options are `two_stage`'s.
    """
    settings = settings_for(
        trials, moderators=moderators, **options, **({"effect": effect} if effect else {})
    )
    return regress(trials, settings, overall_pool(trials, settings), settings.moderators)


def require_columns(trials: Trials, columns: Iterable[str]) -> None:
    """Refuse a name that is no trial-level column."""
    for column in columns:
        if column != BASELINE and column not in trials.moderators:
            trials.moderator(column)


def notes_on_columns(trials: Trials, columns: Iterable[str]) -> tuple[Note, ...]:
    """How their cells were read."""
    return tuple(
        note for column in columns if column in trials.moderators for note in trials.moderator(column).notes
    )


def overall_pool(trials: Trials, settings: Settings) -> Fit:
    return fit_estimator(trials, settings, "two_stage" if trials.kind == "binary" else settings.effect)


def values_by_trial(
    trials: Trials, settings: Settings, fit: Fit, columns: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, Note]]:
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
        names[row]: Note(f"no value of {missing.loc[row].idxmax()}", code="no_moderator")
        for row in np.flatnonzero(missing.any(axis=1))
    }
    return values.dropna().infer_objects(), {**fit.set_aside_reasons, **lacking}


def _terms(values: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """Numbers as they are, and then an indicator for each category but a column's first, which is its reference."""
    terms, references = dict(values.select_dtypes("number").items()), {}
    for column in values.select_dtypes(exclude="number"):
        first, *others = sorted(values[column].unique(), key=lambda name: (str(name).casefold(), name))
        references[column] = str(first)
        terms |= {f"{column}: {other} vs {first}": values[column] == other for other in others}
    return pd.DataFrame(terms).astype(float), references


def regress(trials: Trials, settings: Settings, fit: Fit, moderators: Sequence[str]) -> MetaRegression:
    """Meta-regression of the per-trial effects in `fit`."""
    if not moderators:
        remedies = offered(moderators=trials.moderators)
        raise DataError(Note("A meta-regression needs a moderator.", code="no_moderator", remedies=remedies))
    values, reasons = values_by_trial(trials, settings, fit, moderators)
    if constant := [column for column in values if values[column].nunique() < 2]:
        raise DataError(
            Note(f"A meta-regression needs trials that differ in {listed(constant)}.", code="constant")
        )
    terms, references = _terms(values)
    k, p, fewer = len(terms), terms.shape[1] + 1, [Remedy("moderators", purpose="with fewer columns")]
    if k <= p:
        message = (
            f"{k} trials are too few for the {p} coefficients of a meta-regression on {listed(moderators)}."
        )
        raise DataError(Note(message, code="too_few_trials", remedies=fewer))
    design = np.vstack([np.ones(k), terms.to_numpy().T])
    centred = design[1:] - design[1:].mean(1, keepdims=True)
    if np.linalg.matrix_rank(centred / np.linalg.norm(centred, axis=1, keepdims=True), tol=1e-7) < p - 1:
        raise DataError(
            Note(f"The moderators {listed(moderators)} repeat one another.", code="collinear", remedies=fewer)
        )

    own, rows = fit.contributions, values.index.to_numpy()
    y, v = own.estimate[None, rows], own.variance[None, rows]
    pooled = pool_by(fit.settings, y, v, design[:, None])
    found = pooled.terms[:, 0]
    qm, _, qm_p = np.ravel(omnibus(pooled, fit.settings.test)).tolist()
    tau2, unmoderated, qe = (
        float(pooled.tau2[0]),
        float(pool_by(fit.settings, y, v).tau2[0]),
        float(pooled.q[0]),
    )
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
        references=references,
        notes=notes_on_columns(trials, moderators),
        set_aside_reasons=reasons,
    )


def omnibus(pooled: Pooled, test: PoolTest) -> tuple[Array, Array, Array]:
    """The statistic for all slopes at once, its residual df and p, each (B,).

    As in metafor, it is chi-squared under a normal test, where the df are infinite, and otherwise F.
    """
    slopes, slope = len(pooled.fit.scores) - 1, pooled.terms[1]
    if slopes == 1:
        return (slope.estimate / slope.se) ** 2, slope.df, slope.p
    wald, df = np.square(pooled.fit.scores[1:]).sum(axis=(0, 2)), pooled.data.df
    # Kenward-Roger is for one coefficient at a time; several are tested by floored Hartung-Knapp.
    scale = pooled.fit.q / df
    ratio = wald / slopes / {"t": 1, "knha": scale, "knha-or-z": scale}.get(test, np.maximum(scale, 1))
    normal = np.isinf(slope.df)
    p = np.where(normal, special.chdtrc(slopes, wald), special.fdtrc(slopes, df, ratio))
    return np.where(normal, wald, ratio), np.where(normal, np.inf, df), p


def __getattr__(name: str) -> Any:
    from pseudoipd.models.two_stage import subgroups

    if name in ("Subgroups", "subgroups"):
        return getattr(subgroups, name)
    raise AttributeError(name)
