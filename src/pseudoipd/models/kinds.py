"""One description of each effect measure and each kind of outcome, for any layer to consult."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from pseudoipd.errors import SettingsError
from pseudoipd.notes import Note, offered
from pseudoipd.settings import Measure, Settings, choices, label

# Every number of a fit on one of these scales is a natural logarithm, and no effect is a ratio of 1.
RATIOS: frozenset[Measure] = frozenset({"ROM", "GMR", "OR", "RR"})

CORRELATION_SETTINGS = ("r", "override", "r_by_study", "donors", "r_range", "average_over_r")
ONE_STAGE_SETTINGS = (
    "study", "variance", "interaction", "covariance", "random_treatment", "random_interaction", "method",
    "adjust_study_mean",
)  # fmt: skip


@dataclass(frozen=True)
class OutcomeKind:
    """`measures` has the default first. `estimators` are set side by side; `fits` are all that may be asked for.

    `per_trial` is the estimator that pools each trial's own effect. `own_settings` mean nothing to the other kind.
    """

    name: str
    noun: str
    measures: tuple[Measure, ...]
    estimators: tuple[str, ...]
    fits: tuple[str, ...]
    per_trial: str
    own_settings: tuple[str, ...]
    has_correlation: bool
    has_risks: bool

    @property
    def settings(self) -> tuple[str, ...]:
        """The settings that can apply to this kind."""
        foreign = {name for kind in KINDS.values() if kind is not self for name in kind.own_settings}
        return tuple(name for name in Settings.model_fields if name not in foreign)


CONTINUOUS = OutcomeKind(
    name="continuous",
    noun="means",
    measures=("MD", "SMD", "ROM", "GMR"),
    estimators=("one_stage", "ancova", "change", "followup"),
    fits=("one_stage", *choices("effect"), "bayes"),
    per_trial="best",
    own_settings=(
        *CORRELATION_SETTINGS, *ONE_STAGE_SETTINGS,
        "sd_ratio", "quantile_method", "bounds", "effect", "routes", "standardiser", "smd_formula", "unit",
    ),
    has_correlation=True,
    has_risks=False,
)  # fmt: skip
BINARY = OutcomeKind(
    name="binary",
    noun="event counts",
    measures=("OR", "RR", "RD"),
    estimators=choices("binary_model"),
    fits=(*choices("binary_model"), "bayes"),
    per_trial="two_stage",
    own_settings=(
        "binary_model",
        "binary_method",
        "nodes",
        "drop_double_zeros",
        "zero_cells",
        "control_risk",
    ),
    has_correlation=False,
    has_risks=True,
)
KINDS: Mapping[str, OutcomeKind] = {kind.name: kind for kind in (CONTINUOUS, BINARY)}


def measure_for(kind: OutcomeKind, settings: Settings) -> Measure:
    """The effect measure, if it suits this kind of outcome."""
    measure = settings.measure or kind.measures[0]
    if measure not in kind.measures:
        message = f"The {label('measure', measure).lower()} ({measure}) is not a measure for {kind.noun}."
        raise SettingsError(Note(message, code="other_measure", remedies=offered(measure=kind.measures)))
    return measure


def important_size(settings: Settings, scale: str) -> float | None:
    """The smallest important effect on a fit's own scale, without its sign. For a ratio, 0.8 and 1.25 are alike."""
    size = abs(settings.important_difference or 0)
    return (abs(math.log(size)) if size and scale in RATIOS else size) or None
