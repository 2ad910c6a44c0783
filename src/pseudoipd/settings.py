"""Every choice an analyst can make. The explorer, the command line and saved analyses are built from this."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from pseudoipd.errors import SettingsError
from pseudoipd.notes import Note

Role = Literal["treatment", "control"]
StudyEffect = Literal["stratified", "random"]
Variance = Literal["study", "arm", "group", "common"]
Covariance = Literal["unstructured", "diagonal"]
Likelihood = Literal["REML", "ML"]
DfMethod = Literal["capped-kr", "kenward-roger", "satterthwaite", "studies", "between-within", "normal"]
Effect = Literal["best", "ancova", "change", "followup", "baseline", "interaction"]
Route = Literal["reported_ancova", "ancova", "change", "followup"]
Tau2Method = Literal["REML", "ML", "DL", "PM", "HE", "SJ", "FE"]
PoolTest = Literal["capped-kr", "kenward-roger", "adhoc", "knha", "t", "z"]
Measure = Literal["MD", "SMD", "OR", "RR", "RD"]
Standardiser = Literal["followup", "baseline", "change"]
Direction = Literal["lower", "higher"]
QuantileMethod = Literal["ir", "luo_wan", "luo_shi", "qe", "bc", "mln"]
BinaryModel = Literal["random", "stratified", "bivariate", "two_stage", "common", "mantel_haenszel", "peto"]
BinaryMethod = Literal["aghq", "laplace", "pql"]

Correlation = Annotated[float, Field(gt=-1, lt=1)]
ArmCorrelations = Correlation | dict[Role, Correlation]
Proportion = Annotated[float, Field(ge=0, lt=1)]

_TWO_STAGE_TESTS = {"capped-kr": "Capped Kenward-Roger", "kenward-roger": "Kenward-Roger"}
LABELS: Mapping[str, Mapping[str, str]] = {
    "study": {"stratified": "Stratified", "random": "Random"},
    "variance": {
        "study": "One per trial",
        "arm": "One per arm of each trial",
        "group": "Treatment and control",
        "common": "One in all",
    },
    "covariance": {"unstructured": "Unstructured", "diagonal": "Diagonal"},
    "df": {
        **_TWO_STAGE_TESTS,
        "satterthwaite": "Satterthwaite",
        "studies": "t, df from the number of trials",
        "between-within": "t, residual df",
        "normal": "Normal",
    },
    "effect": {
        "best": "Best available",
        "ancova": "Two-stage ANCOVA",
        "change": "Change score",
        "followup": "Follow-up only",
        "baseline": "Baseline imbalance",
        "interaction": "Two-stage interaction",
    },
    "routes": {
        "reported_ancova": "Reported ANCOVA",
        "reported_smd": "Reported SMD",
        "ancova": "Recovered ANCOVA",
        "change": "Change score",
        "followup": "Follow-up only",
    },
    "tau2_method": {
        "DL": "DerSimonian-Laird",
        "PM": "Paule-Mandel",
        "HE": "Hedges",
        "SJ": "Sidik-Jonkman",
        "FE": "Common effect",
    },
    "test": {
        **_TWO_STAGE_TESTS,
        "adhoc": "Hartung-Knapp, floored",
        "knha": "Hartung-Knapp",
        "t": "t, df from the number of trials",
        "z": "Normal",
    },
    "measure": {
        "MD": "Mean difference",
        "SMD": "Standardised mean difference",
        "OR": "Odds ratio",
        "RR": "Risk ratio",
        "RD": "Risk difference",
    },
    "standardiser": {"followup": "Follow-up SD", "baseline": "Baseline SD", "change": "SD of the change"},
    "direction": {"lower": "Lower is better", "higher": "Higher is better"},
    "quantile_method": {
        "ir": "Interval regression",
        "luo_wan": "Luo/Wan",
        "luo_shi": "Luo/Shi",
        "qe": "Quantile estimation",
        "bc": "Box-Cox",
        "mln": "Maximum-likelihood Box-Cox (MLN)",
    },
    "binary_model": {
        "random": "Random intercept and slope",
        "stratified": "Stratified intercepts, random slope",
        "bivariate": "Bivariate two-step",
        "two_stage": "Two-stage",
        "common": "Common-effect logistic",
        "mantel_haenszel": "Mantel-Haenszel",
        "peto": "Peto",
    },
    "binary_method": {"aghq": "Adaptive quadrature", "laplace": "Laplace", "pql": "PQL"},
}


def _option(default: Any, title: str, description: str, **limits: Any) -> Any:
    return Field(default, title=title, description=description, **limits)


class Options(BaseModel):
    """An immutable record of choices, whose faults are raised as one readable `SettingsError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**options)
        except ValidationError as error:
            # A union reports once per member; the first complaint about a field is the readable one.
            first: dict[str, Note] = {}
            for fault in error.errors():
                name, message = str((*fault["loc"], "")[0]), fault["msg"].removeprefix("Value error, ")
                if fault["type"] == "extra_forbidden":
                    message = f"no such setting; choose from {', '.join(type(self).model_fields)}"
                given = repr(options[name]) if name in options else None
                first.setdefault(name, Note(message, column=name, value=given))
            raise SettingsError("These settings cannot be used:", first.values()) from None


class Settings(Options):
    """An analysis's options, flat and immutable. Each field's title and description are shown to users."""

    r: ArmCorrelations | None = _option(
        None, "Correlation", "Baseline to follow-up, for arms that report none. Unset: borrowed, or 0.5."
    )
    override: bool = _option(False, "Override reported correlations", "Put the given r in every arm.")
    sd_ratio: float = _option(1.0, "SD ratio", "Follow-up SD over baseline SD, where one is assumed.", gt=0)
    r_by_study: dict[str, ArmCorrelations] = _option({}, "Correlation by trial", "Replaces r for a trial.")
    donors: tuple[str, ...] | None = _option(None, "Donor trials", "The only trials that may lend their r.")
    exclude: tuple[str, ...] = _option((), "Excluded trials", "Trials to leave out of every result.")
    quantile_method: QuantileMethod = _option("ir", "Medians", "How a mean and SD come from quantiles.")
    bounds: tuple[float, float] | None = _option(
        None, "Scale bounds", "The lowest and highest possible score, which help to convert medians."
    )

    study: StudyEffect = _option(
        "stratified", "Study effect", "Each trial's own intercept and slope, or drawn from a distribution."
    )
    variance: Variance = _option("study", "Residual variance", "Which arms share a residual variance.")
    interaction: bool = _option(False, "Interaction", "Ask whether the effect varies with baseline.")
    covariance: Covariance = _option(
        "unstructured", "Random-effects covariance", "Whether the random effects may be correlated."
    )
    random_treatment: bool = _option(True, "Random treatment effect", "Let the effect vary between trials.")
    random_interaction: bool = _option(True, "Random interaction", "Let the interaction vary between trials.")
    method: Likelihood = _option("REML", "Likelihood", "ML underestimates heterogeneity with few trials.")
    df: DfMethod = _option(
        "capped-kr", "Interval method", "How the one-stage interval allows for few trials."
    )
    adjust_study_mean: bool = _option(
        True, "Adjust for trial mean", "Keep mean baseline's main effect in the random-study interaction."
    )

    effect: Effect = _option(
        "best", "Headline analysis", "Best: one-stage if every trial allows it, else each trial's best route."
    )
    routes: dict[str, Route] = _option({}, "Route by trial", "How a named trial's effect is computed.")
    tau2_method: Tau2Method = _option("REML", "Heterogeneity estimator", "How a two-stage pool estimates τ².")
    test: PoolTest = _option(
        "capped-kr", "Two-stage interval", "How a pool's interval allows for few trials."
    )
    measure: Measure | None = _option(
        None, "Effect measure", "Use SMD for trials on different scales. Unset: MD, or OR for counts."
    )
    standardiser: Standardiser = _option("followup", "Standardiser", "The pooled SD that an SMD divides by.")
    icc: Proportion | dict[str, Proportion] | None = _option(
        None, "Intracluster correlation", "For cluster trials that report none."
    )
    subgroup: str | None = _option(None, "Subgroups", "A trial-level column to split the trials by.")
    moderators: tuple[str, ...] = _option((), "Moderators", "Trial-level columns for a meta-regression.")

    binary_model: BinaryModel = _option("random", "Binary model", "The model for event counts.")
    binary_method: BinaryMethod = _option(
        "aghq", "Estimation method", "How a mixed logistic model is fitted."
    )
    nodes: int = _option(9, "Quadrature nodes", "Per random effect; more is slower and exacter.", ge=1, le=51)
    drop_double_zeros: bool = _option(
        False, "Drop double zeros", "Leave trials with no events, or only events, out of two-step models."
    )
    control_risk: float | None = _option(
        None, "Control risk", "The risk at which absolute effects are shown. Unset: the median.", gt=0, lt=1
    )

    level: float = _option(0.95, "Confidence level", "The coverage of every interval.", gt=0, lt=1)
    direction: Direction | dict[str, Direction] | None = _option(
        None, "Direction of benefit", "Whether lower or higher values are better, overall or by scale."
    )
    important_difference: float | None = _option(
        None, "Smallest important difference", "The size of effect that would matter to patients."
    )
    r_range: tuple[Correlation, Correlation] = _option(
        (0.0, 0.95),
        "Plausible correlations",
        "What the sensitivity analyses cover. The default stretches to the r in use.",
    )
    outcome_name: str | None = _option(None, "Outcome", "What was measured, for sentences and axes.")
    unit: str | None = _option(None, "Unit", "The outcome's unit, for sentences and axes.")

    @field_validator("exclude", "donors", "moderators", mode="before")
    @classmethod
    def _allow_one_name(cls, names: object) -> object:
        return (names,) if isinstance(names, str) else names

    @field_validator("r_range", "bounds")
    @classmethod
    def _low_then_high(cls, ends: tuple[float, float] | None) -> tuple[float, float] | None:
        if ends is not None and ends[0] >= ends[1]:
            raise ValueError("give the lower end first")
        return ends

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return type(self)(**{**self.__dict__, **changes}) if changes else self

    def changed(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        fields = type(self).model_fields
        return {name: value for name, value in self.__dict__.items() if value != fields[name].default}


DEFAULTS = Settings()


def choices(field: str) -> tuple[str, ...]:
    """The values that a multiple-choice field may take; empty for other fields."""
    annotation = Settings.model_fields[field].annotation
    literals = [kind for kind in (annotation, *get_args(annotation)) if get_origin(kind) is Literal]
    return get_args(literals[0]) if literals else ()


def label(field: str, value: str) -> str:
    """A choice as users read it."""
    return LABELS.get(field, {}).get(value, value)
