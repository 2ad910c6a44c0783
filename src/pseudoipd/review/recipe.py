"""What is asked of one analysis in a review."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import field_validator
from pydantic_core import to_jsonable_python

from pseudoipd.review.certainty import Certainty, FamiliarScale
from pseudoipd.review.figure_options import FigureOptions
from pseudoipd.settings import CONVENTIONS, Options
from pseudoipd.settings.options import FrozenDict

ModelName = Literal["pairwise", "multilevel", "network"]

# The keywords that choose data. `outcome` may name a domain, `time` a window and `comparison` a set of arms.
# `without` is {column: values}, and excludes the trials that have them.
CHOICES = ("outcome", "time", "comparison", "control", "arms", "where", "without")
# The parts of a recipe that are set by a keyword of their own name.
PARTS = ("name", "model", "figure", "certainty", "certainties", "familiar_scale")
# What an analysis says of its outcome, withdrawn.
OF_ONE_OUTCOME: Mapping[str, Any] = {
    **dict.fromkeys(
        ("outcome_name", "unit", "direction", "important_difference", "control_risk", "familiar_scale")
    ),
    "certainty": Certainty(),
    "certainties": {},
}
# Those that no fit depends on.
_COSMETIC = {"number", "name", "figure", "certainty", "certainties", "familiar_scale", "origin", "proposed"}


def plain(value: Any) -> Any:
    """As it will be after saving and loading, and hashable."""
    value = to_jsonable_python(value, fallback=lambda array: array.tolist())
    if isinstance(value, dict):
        return FrozenDict({key: plain(item) for key, item in value.items()})
    return tuple(map(plain, value)) if isinstance(value, list) else value


def updated(keywords: Mapping[str, Any], changes: Mapping[str, Any]) -> Mapping[str, Any]:
    """None withdraws a keyword. As in `Settings.replace`, another preset withdraws the conventions that it sets."""
    if changes.get("preset", keywords.get("preset")) != keywords.get("preset"):
        keywords = {name: value for name, value in keywords.items() if name not in CONVENTIONS - {"effect"}}
    return plain({name: value for name, value in {**keywords, **changes}.items() if value is not None})


class Recipe(Options):
    """`settings` are only the analysis's own; the review's methods lie beneath them.

    With no `name`, the analysis is named after its outcome and visit, and the name follows them. `number` stays
    the same whatever it is called. `origin` is the outcome, comparison and window for which it was proposed, and
    `proposed` says that nobody has changed it since.
    """

    number: int
    name: str | None = None
    model: ModelName = "pairwise"
    choices: dict[str, Any] = FrozenDict()
    settings: dict[str, Any] = FrozenDict()
    figure: FigureOptions = FigureOptions()
    certainty: Certainty = Certainty()
    certainties: dict[str, Certainty] = FrozenDict()  # a network's, by comparison
    familiar_scale: FamiliarScale | None = None
    origin: tuple[str, str, str] | None = None
    proposed: bool = False

    _plain = field_validator("choices", "settings")(plain)

    @property
    def fitted_from(self) -> tuple[Any, ...]:
        """Recipes that agree in this have the same analysis."""
        return tuple(value for name, value in vars(self).items() if name not in _COSMETIC)

    def changed(self, /, **keywords: Any) -> Self:
        """A keyword is a choice, one of this record's own parts, or a setting."""
        parts = {name: keywords.pop(name) for name in PARTS if name in keywords}
        choices = updated(self.choices, {name: keywords.pop(name) for name in CHOICES if name in keywords})
        own: dict[str, Any] = {
            "choices": choices,
            "settings": updated(self.settings, keywords),
            "proposed": False,
        }
        return type(self)(**{**vars(self), **parts, **own})
