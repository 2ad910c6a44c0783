"""The settings that only the multilevel model and the network have."""

from typing import Any, Literal, TypeVar, get_args

from pydantic import Field

from pseudoipd.errors import SettingsError
from pseudoipd.models.contrasts.inference import Test
from pseudoipd.models.kinds import ONE_STAGE_SETTINGS
from pseudoipd.notes import Note
from pseudoipd.settings import DEFAULTS, Settings
from pseudoipd.settings.options import FrozenDict

NetworkDf = Literal["capped-kr", "kenward-roger", "studies", "normal"]


class _OwnSettings(Settings):
    """A preset is for one effect per trial, so here a setting is changed if it is not its default."""

    def changed(self) -> dict[str, Any]:
        fields = type(self).model_fields
        return {name: value for name, value in vars(self).items() if value != fields[name].default}


class MultilevelSettings(_OwnSettings):
    rho: float = Field(
        0.5,
        ge=0,
        lt=1,
        title="Correlation between effects",
        description="Between two outcomes, scales or visits that are measured in the same people.",
    )
    effect_variances: Literal["own", "averaged"] | None = Field(
        None,
        title="An SMD's variance is from",
        description="Itself, or its trial's average SMD. Unset: itself, unless that biases the pool.",
    )
    test: Test = Field(  # type: ignore[assignment]
        "cr2-kr",
        title="Interval method",
        description="How the interval allows for few trials and a wrong rho.",
    )


class NetworkSettings(_OwnSettings):
    reference: str | None = Field(
        None,
        title="Reference",
        description="What the others are compared with. Unset: the commonest control.",
    )
    treatments: dict[str, str] = Field(
        FrozenDict(), title="Treatments", description="The treatment of each arm that is not named after it."
    )
    treatment_column: str | None = Field(
        None, title="Treatment column", description="A column that names each treated arm's treatment."
    )
    df: NetworkDf = Field(
        "capped-kr", title="Interval method", description="How the intervals allow for few trials."
    )


Chosen = TypeVar("Chosen", MultilevelSettings, NetworkSettings)
_MODEL_FIELDS = (
    *ONE_STAGE_SETTINGS,
    "preset", "tau2_method", "i2_method", "prediction_rule", "smd_formula", "zero_cells", "bayes", "binary_model",
    "binary_method", "nodes", "control_risk", "subgroup_cut", "tau_prior", "tau_scale", "effect_prior_sd",
    "effect_prior_mean", "average_over_r",
)  # fmt: skip
_MODERATING = ("subgroup", "moderators", "curves", "knots")


def not_offered(kind: type[Settings]) -> dict[str, Note]:
    """The settings that this model has no use for."""
    own: tuple[str, ...] = ("df", "stages") if kind is MultilevelSettings else ("test", *_MODERATING)
    return dict.fromkeys((*_MODEL_FIELDS, *own), Note("This model has no such choice.", code="not_offered"))


def settings_of(kind: type[Chosen], inherited: Settings | None, options: dict[str, Any]) -> Chosen:
    """The options, on top of the inherited settings less those that choose among the pairwise models."""
    given = (inherited or DEFAULTS).changed()
    if not isinstance(inherited, kind):
        shares_df: bool = kind is NetworkSettings and given.get("df") in get_args(NetworkDf)
        pairwise = {*not_offered(kind), "test"} if shares_df else {*not_offered(kind), "test", "df"}
        given = {name: given[name] for name in given if name in kind.model_fields and name not in pairwise}
    settings = kind(**{**given, **options})
    if fixed := [name for name in settings.changed() if name in not_offered(kind)]:
        problems = [Note("does not apply", column=name, value=getattr(settings, name)) for name in fixed]
        summary = Note(
            "This model has random effects, is fitted by REML, and has no such choice:", code="not_offered"
        )
        raise SettingsError(summary, problems)
    if settings.effect in ("baseline", "interaction"):
        raise SettingsError(Note("This model is for treatment effects only.", code="not_offered"))
    return settings
