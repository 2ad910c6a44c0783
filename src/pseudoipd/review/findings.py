"""The numbers of a summary of findings, and the evidence that bears on each GRADE domain."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pseudoipd.models.fit import Fit, Interval
from pseudoipd.models.kinds import important_size
from pseudoipd.review.analysis import Analysis
from pseudoipd.review.base import Size
from pseudoipd.review.bias import Level
from pseudoipd.review.certainty import Certainty, FamiliarScale
from pseudoipd.trials.columnar import key_of

if TYPE_CHECKING:
    from pseudoipd.review.record import Review

_ONE_SCORING = 5  # trials whose SDs differ by more have scored a scale in different ways


@dataclass(frozen=True)
class Reexpressed:
    """A standardised difference times a familiar scale's SD. `studies` gave that SD; none, if the reviewer did."""

    scale: str
    sd: float
    studies: tuple[str, ...]
    estimate: float
    ci: Interval
    is_reversed: bool  # the scale runs the other way from the pool


@dataclass(frozen=True)
class Finding:
    """Weights are percentages of the pool. `threshold` is the important difference, on the fit's own scale.

    `control_means` is the range of the control arms' follow-up means. The rest of the evidence is in the analysis:
    `primary.i2`, `primary.prediction`, `absolute_risks`, and `sensitivity.small_studies` and `.robustness`.
    """

    name: str
    analysis: Any
    size: Size
    certainty: Certainty
    control_means: Interval | None
    reversed_scales: tuple[str, ...]
    reexpressed: Reexpressed | None
    weight_by_bias: dict[Level | None, float]  # None: unrated
    weight_assuming_r: float
    threshold: float | None

    def thresholds_within(self, interval: Interval) -> tuple[str, ...]:
        """Which of "important decrease", "no effect" and "important increase" an interval holds."""
        marks = {"no effect": 0.0}
        if self.threshold is not None:
            marks = {"important decrease": -self.threshold, **marks, "important increase": self.threshold}
        return tuple(name for name, value in marks.items() if interval[0] <= value <= interval[1])


def finding(review: "Review", title: str) -> Finding:
    """For one of the review's `headlines`."""
    headline = review.headlines[title]
    analysis, recipe = headline.analysis, headline.recipe
    fit, size = analysis.primary, analysis.size
    # A trial's reports may be rated differently.
    shares = fit.effects.assign(study=analysis.pairs.study) if analysis.model == "multilevel" else fit.studies
    weights = shares.groupby("study", sort=False)["weight"].sum()
    overall = review.bias(headline.name).overall
    by_bias: dict[Level | None, float] = {}
    for study, weight in weights.items():
        by_bias[overall.get(study)] = by_bias.get(overall.get(study), 0.0) + weight
    arms = _arms_used(analysis)
    turned = arms["study"].isin(_reversed_trials(analysis))
    return Finding(
        name=title,
        analysis=analysis,
        size=size,
        certainty=headline.certainty,
        control_means=None if turned.any() else _control_means(fit, arms),
        reversed_scales=tuple(arms["scale"].fillna(arms["study"])[turned].unique()),
        reexpressed=_reexpressed(analysis, arms, recipe.familiar_scale) if fit.scale == "SMD" else None,
        weight_by_bias=by_bias,
        weight_assuming_r=float(weights.reindex(size.assuming_r).sum()),
        threshold=important_size(analysis.settings, fit.scale),
    )


def _arms_used(analysis: Any) -> pd.DataFrame:
    """Completed, and on each trial's own scale and direction."""
    columns = ["study", "role", "n", "mean_followup", "sd_followup", "scale", "outcome", "direction"]
    frame = analysis.trials.to_frame() if isinstance(analysis, Analysis) else pd.DataFrame()
    frame = frame.reindex(columns=columns)
    frame["scale"] = frame["scale"].astype(object).where(frame["scale"].notna(), frame["outcome"])
    return frame[frame["study"].isin(analysis.primary.contributions.names)]


def _reversed_trials(analysis: Any) -> list[str]:
    summaries = analysis.summaries if isinstance(analysis, Analysis) else None
    return list(compress(summaries.studies, summaries.flipped)) if summaries else []


def _control_means(fit: Fit, arms: pd.DataFrame) -> Interval | None:
    means = arms["mean_followup"][arms["role"] == "control"].dropna()
    return (float(means.min()), float(means.max())) if fit.scale == "MD" and len(means) else None


def _reexpressed(analysis: Any, arms: pd.DataFrame, chosen: FamiliarScale | None) -> Reexpressed | None:
    """Unless the reviewer has chosen, on the scale that most trials used."""
    arms = arms.dropna(subset=["scale", "n", "sd_followup"])
    if chosen is None:
        if arms["scale"].nunique() < 2:
            return None
        chosen = FamiliarScale(name=Counter(arms.drop_duplicates("study")["scale"]).most_common(1)[0][0])
    own = arms[[key_of(scale) == key_of(chosen.name) for scale in arms["scale"]]] if len(arms) else arms
    by_trial = own.groupby("study")["sd_followup"].mean()
    if chosen.sd is None and (own.empty or by_trial.max() > _ONE_SCORING * by_trial.min()):
        return None
    sd = chosen.sd or float(np.sqrt(np.average(own["sd_followup"] ** 2, weights=own["n"] - 1)))
    if chosen.direction and analysis.direction:
        is_reversed = chosen.direction != analysis.direction
    else:
        is_reversed = bool(own["study"][:1].isin(_reversed_trials(analysis)).any())
    fit, factor = analysis.primary, -sd if is_reversed else sd
    low, high = sorted(factor * end for end in fit.ci)
    studies = () if chosen.sd else tuple(own["study"].unique())
    return Reexpressed(chosen.name, sd, studies, factor * fit.estimate, (low, high), is_reversed)
