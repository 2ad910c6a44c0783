"""Run one method over a table, and combine its candidate fits into a mean, an SD and a standard error."""

from dataclasses import dataclass, replace

import numpy as np

from pseudoipd.arrays import Array, Mask
from pseudoipd.quantiles.boxcox import PowerNormal
from pseudoipd.quantiles.candidates import Candidate
from pseudoipd.quantiles.families import FAMILIES
from pseudoipd.quantiles.methods import METHODS, Options
from pseudoipd.quantiles.samples import Samples, describe
from pseudoipd.quantiles.weights import own_weights, shared_weights, winner

DISTRIBUTIONS = (*FAMILIES, PowerNormal.name)


@dataclass(frozen=True)
class Estimates:
    """One method's results, (A,) with NaN where it had none."""

    mean: Array
    sd: Array
    mean_variance: Array  # interval regression only
    sd_doubt: Array  # how far the families disagree about the SD, as a coefficient of variation
    weights: Array  # (A, len(DISTRIBUTIONS))
    how: dict[int, str]
    candidates: list[Candidate]

    @property
    def found(self) -> Mask:
        return ~np.isnan(self.sd)


def estimate(arms: Samples, among: Mask, options: Options) -> Estimates:
    method = METHODS[options.method]
    candidates, how = [], {}
    for rows, alike in arms.alike(among):
        attempt = method.attempt(alike, options)
        for fit in attempt.candidates:
            sound = np.isfinite(fit.mean + fit.sd + fit.score) & (fit.sd > 0)
            candidates.append(replace(fit, rows=rows[fit.rows], score=np.where(sound, fit.score, -np.inf)))
        if attempt.used is not None:
            how.update(dict.fromkeys(rows.tolist(), f"{method.words} from {describe(attempt.used)}"))

    score = np.full((len(arms), len(DISTRIBUTIONS)), -np.inf)
    means, sds, variances = np.zeros((3, *score.shape))
    for fit in candidates:
        cells = fit.rows, DISTRIBUTIONS.index(fit.distribution.name)
        score[cells], means[cells], sds[cells], variances[cells] = (
            fit.score,
            fit.mean,
            fit.sd,
            fit.mean_variance,
        )

    found = np.isfinite(score).any(axis=1)
    plausible, weights = np.zeros((2, *score.shape))
    if options.method == "ir":
        plausible[found] = (shared_weights if options.share else own_weights)(score[found])
        weights[found] = plausible[found] if options.combine == "average" else winner(plausible[found])
    else:
        weights[found] = plausible[found] = winner(score[found])

    def average(values: Array, by: Array) -> Array:
        return np.where(found, np.where(by > 0, by * values, 0).sum(axis=1), np.nan)

    mean, sd = average(means, weights), average(sds, weights)
    # Doubt about the family adds to each family's own sampling variance.
    variance = average(variances + (means - mean[:, None]) ** 2, plausible)
    doubt = np.sqrt(average((sds - sd[:, None]) ** 2, plausible)) / sd
    return Estimates(mean, sd, variance, doubt, weights, how, candidates)
