"""The reviewer's GRADE judgements. The package records them, and never makes one."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field

from pseudoipd.settings import Direction, Options

Domain = Literal["risk_of_bias", "inconsistency", "indirectness", "imprecision", "publication_bias"]
Concern = Literal["not_serious", "serious", "very_serious"]
Grade = Literal["high", "moderate", "low", "very_low"]

DOMAINS: Mapping[Domain, str] = {
    "risk_of_bias": "Risk of bias",
    "inconsistency": "Inconsistency",
    "indirectness": "Indirectness",
    "imprecision": "Imprecision",
    "publication_bias": "Publication bias",
}
CONCERNS: Mapping[Concern, str] = {
    "not_serious": "Not serious",
    "serious": "Serious",
    "very_serious": "Very serious",
}
GRADES: Mapping[Grade, str] = {"high": "High", "moderate": "Moderate", "low": "Low", "very_low": "Very low"}


class Judgement(Options):
    """One domain's. The reason becomes a footnote."""

    concern: Concern | None = None
    reason: str = ""


class Certainty(Options):
    """None is unrated."""

    grade: Grade | None = None
    risk_of_bias: Judgement = Judgement()
    inconsistency: Judgement = Judgement()
    indirectness: Judgement = Judgement()
    imprecision: Judgement = Judgement()
    publication_bias: Judgement = Judgement()
    comment: str = ""

    @property
    def judgements(self) -> dict[Domain, Judgement]:
        return {domain: getattr(self, domain) for domain in DOMAINS}

    def replace(self, **changes: object) -> Self:
        return type(self)(**{**vars(self), **changes})


class FamiliarScale(Options):
    """The scale on which a standardised difference is re-expressed."""

    name: str = Field(title="Familiar scale", description="One that your readers know.")
    sd: float | None = Field(
        default=None, title="Its SD", description="Unset: the pooled SD of the trials that used it.", gt=0
    )
    direction: Direction | None = Field(
        default=None,
        title="Its direction",
        description="Unset: as in the trials that used it, or as the result runs.",
    )
