"""Meta-regression on trial-level columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pseudoipd.arrays import Array
from pseudoipd.completion.scales import plain_label
from pseudoipd.errors import DataError
from pseudoipd.models.curves import Basis, basis_for
from pseudoipd.models.effects.conversion import without_allowance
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
    study, estimate, se, weight, fitted and the moderators' values.
    """

    coefficients: pd.DataFrame
    studies: pd.DataFrame
    values: pd.DataFrame
    design: Array
    covariance: Array
    tau2: float
    qm: float
    qm_p: float
    qe: float
    qe_p: float
    r2: float
    scale: Measure
    bases: Mapping[str, Basis]
    notes: tuple[Note, ...]
    set_aside_reasons: Mapping[str, Note]

    @property
    def k(self) -> int:
        return len(self.studies)

    @property
    def references(self) -> dict[str, str]:
        """For each text column or set of windows, the one with which the others are compared."""
        return {column: basis.reference for column, basis in self.bases.items() if basis.reference}

    def line(self, moderator: str) -> pd.DataFrame:
        """The fit over one numeric moderator, the others at their weighted means: x, estimate, ci_low, ci_high."""
        owners = np.array([None, *(column for column, basis in self.bases.items() for _ in basis.terms)])
        own, values = owners == moderator, self.values[moderator]
        x = np.linspace(values.min(), values.max(), 41)
        centre = np.average(self.design, axis=1, weights=1 / (self.studies.se**2 + self.tau2))
        rows = np.tile(centre, (len(x), 1))
        rows[:, own] = self.bases[moderator].columns(x)
        fitted = rows @ self.coefficients.estimate.to_numpy()
        # The band allows for few trials as the most cautious of the moderator's own coefficients does.
        margins = (self.coefficients.ci_high - self.coefficients.estimate).to_numpy()
        factor = (margins / np.sqrt(np.diag(self.covariance)))[own].max()
        margin = factor * np.sqrt(np.vecdot(rows @ self.covariance, rows))
        return pd.DataFrame(
            {"x": x, "estimate": fitted, "ci_low": fitted - margin, "ci_high": fitted + margin}
        )


def meta_regression(
    trials: Trials, moderators: str | Sequence[str], effect: Effect | None = None, **options: Any
) -> MetaRegression:
    """Regress the trials' effects on trial-level columns; "baseline" is the treated arm's mean baseline.

    A text column is compared with its first value in alphabetical order. A number enters as a line, unless
    `curves={column: "spline" or "window"}`, with optional `knots`. The other options are `two_stage`'s.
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


def require_one_scale(signs: Array, scales: Iterable[str]) -> None:
    """For the baselines to be one moderator."""
    named = {plain_label(scale): scale for scale in scales if scale}
    if len(set(signs)) > 1 or len(named) > 1:
        kind = (
            "scales that run opposite ways"
            if len(set(signs)) > 1
            else f"different scales ({listed(named.values())})"
        )
        message = f"The baselines are on {kind}, so they cannot be one moderator."
        raise DataError(
            Note(message, code="baselines_differ", remedies=[Remedy("moderators", purpose="without it")])
        )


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
            signs = pd.Series(np.where(summaries.flipped, -1, 1), index=summaries.studies)
            used = list(fit.contributions.names)
            scales = {study: scale for _, scale, _, study in summaries.directed if settings.measure != "MD"}
            require_one_scale(signs[used].to_numpy(), (scales.get(study, "") for study in used))
            return signs * summaries.mean_baseline[0, :, 1]
        return trials.trial_values(column)

    names = fit.contributions.names
    values = pd.DataFrame({column: values_of(column).reindex(names).to_numpy() for column in columns})
    missing = values.isna()
    lacking = {
        names[row]: Note(f"no value of {missing.loc[row].idxmax()}", code="no_moderator")
        for row in np.flatnonzero(missing.any(axis=1))
    }
    return values.dropna().infer_objects(), {**fit.set_aside_reasons, **lacking}


def _basis(values: pd.Series, settings: Settings) -> Basis:
    name, kind = str(values.name), float if pd.api.types.is_numeric_dtype(values) else object
    return basis_for(
        name, values.to_numpy(kind), settings.curves.get(name, "line"), settings.knots.get(name, ())
    )


def _design(values: pd.DataFrame, settings: Settings) -> tuple[dict[str, Basis], Array]:
    """Each moderator's basis, numbers before text, and the design (p, K), if these trials identify it."""
    named, fewer = listed(values.columns), [Remedy("moderators", purpose="with fewer columns")]
    if constant := [column for column in values if values[column].nunique() < 2]:
        raise DataError(
            Note(f"A meta-regression needs trials that differ in {listed(constant)}.", code="constant")
        )
    ordered = dict.fromkeys([*values.select_dtypes("number"), *values])
    bases = {column: _basis(values[column], settings) for column in ordered}
    terms = np.hstack([basis.columns(values[column].to_numpy()) for column, basis in bases.items()]).T
    k, p = len(values), len(terms) + 1
    if k <= p:
        message = f"{k} trials are too few for the {p} coefficients of a meta-regression on {named}."
        raise DataError(Note(message, code="too_few_trials", remedies=fewer))
    centred = terms - terms.mean(1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    if not lengths.all() or np.linalg.matrix_rank(centred / lengths, tol=1e-7) < p - 1:
        raise DataError(Note(f"The terms in {named} repeat one another.", code="collinear", remedies=fewer))
    return bases, np.vstack([np.ones(k), terms])


def regress(trials: Trials, settings: Settings, fit: Fit, moderators: Sequence[str]) -> MetaRegression:
    """Meta-regression of the per-trial effects in `fit`."""
    if not moderators:
        remedies = offered(moderators=trials.moderators)
        raise DataError(Note("A meta-regression needs a moderator.", code="no_moderator", remedies=remedies))
    values, reasons = values_by_trial(trials, settings, fit, moderators)
    bases, design = _design(values, settings)
    terms = [term for basis in bases.values() for term in basis.terms]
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
                "term": ["intercept", *terms],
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
        values=values,
        design=design,
        covariance=pooled.fit.covariance[..., 0],
        tau2=tau2,
        qm=qm,
        qm_p=qm_p,
        qe=qe,
        qe_p=float(special.chdtrc(pooled.data.df[0], qe)),
        r2=100 * max(0, 1 - tau2 / unmoderated) if unmoderated else 0.0,
        scale=fit.scale,
        bases=bases,
        notes=(
            *notes_on_columns(trials, moderators),
            *without_allowance(own.take(rows).converted, "A meta-regression"),
        ),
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
