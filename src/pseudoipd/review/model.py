"""What a review needs to know of each kind of analysis. Each has a module of its name, which defines `MODEL`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from pseudoipd.completion.naming import naming_only
from pseudoipd.completion.scales import DIRECTED, check_directions, plain_label
from pseudoipd.errors import DataError
from pseudoipd.memory import Memory
from pseudoipd.models.kinds import KINDS
from pseudoipd.review.base import BaseAnalysis
from pseudoipd.review.data import ReviewData, attempted, trials_with
from pseudoipd.review.recipe import Recipe, plain
from pseudoipd.settings import DEFAULTS, Settings
from pseudoipd.trials import Trials
from pseudoipd.trials.columnar import several
from pseudoipd.wording import listed


@dataclass(frozen=True)
class Model:
    """`configure` lays an analysis's own settings over the shared ones, and refuses any that the model has no use for.

    `choose` gives the tables for an analysis's choices, and `analyse` makes the analysis of them.
    """

    settings: type[Settings]
    configure: Callable[[Settings, dict[str, Any]], Settings]
    choose: Callable[[ReviewData, Mapping[str, Any]], list[Trials]]
    analyse: Callable[[list[Trials], Any, Memory], BaseAnalysis]


def suited(recipe: Recipe) -> Recipe:
    """Without the settings that its model has no use for, as when it has just been given another."""
    configure = model_named(recipe.model).configure
    kept = {
        name: value
        for name, value in recipe.settings.items()
        if not isinstance(attempted(partial(configure, DEFAULTS, {name: value})), DataError)
    }
    return recipe.model_copy(update={"settings": plain(kept)})


def model_named(name: str) -> Model:
    return import_module(f"{__package__}.{name}").MODEL


def tables_for(data: ReviewData, recipe: Recipe) -> tuple[Any, Memory]:
    """A list of Trials, or the DataError that asks for a choice; and their memory."""
    choices = plain({name: value for name, value in recipe.choices.items() if name != "without"})
    return data.recall((recipe.model, choices), lambda: model_named(recipe.model).choose(data, choices))


def settings_for(
    recipe: Recipe, methods: Mapping[str, Any], tables: list[Trials], labels: frozenset[str] = frozenset()
) -> Settings:
    """The recipe's own settings over those of the shared methods that suit its tables. `labels` are the sheet's."""
    foreign: set[str] = set()
    if tables:
        kind = KINDS[tables[0].kind]
        foreign = Settings.model_fields.keys() - set(kind.settings)
        if methods.get("measure") not in kind.measures:
            foreign.add("measure")
    shared = Settings(**{name: value for name, value in methods.items() if name not in foreign})
    settings = model_named(recipe.model).configure(shared, dict(recipe.settings))
    if not tables:
        return settings
    unwanted = [
        study for trials in tables for study in trials_with(trials, recipe.choices.get("without", {}))
    ]
    exclude = tuple(dict.fromkeys([*shared.exclude, *settings.exclude, *unwanted]))
    # A review keeps every name, and each analysis takes those of its own trials.
    present = {study for trials in tables for study in trials.names}
    direction = settings.direction
    if isinstance(direction, Mapping):
        texts = (text for trials in tables for own in trials.texts("outcome", "scale") for text in own)
        in_tables = set(map(plain_label, {*texts, *present}))
        # A name that the sheet no longer has is kept, so that it is refused and not passed over.
        own = {key: way for key, way in direction.items() if plain_label(key) not in labels - in_tables}
        direction = plain(own) or (direction if "direction" in recipe.settings else None)
    return naming_only(settings.model_copy(update={"exclude": exclude, "direction": direction}), present)


def _require_directions(tables: list[Trials]) -> None:
    """One direction for the whole review does not say that the scales of a domain all run that way."""
    said = [own for trials in tables for own in zip(*trials.texts(*DIRECTED), trials.studies, strict=True)]
    check_directions(said, may_differ=True, chosen={})


def analysis_for(data: ReviewData, recipe: Recipe, methods: Mapping[str, Any]) -> Any:
    """The analysis with its headline fitted, or the DataError that holds it up."""
    tables, memory = tables_for(data, recipe)
    if not isinstance(tables, list):
        return tables

    def fitted() -> Any:
        settings = settings_for(recipe, methods, tables, data.labels)
        domains = [name for name in several(recipe.choices.get("outcome")) if name in data.groupings.domains]
        is_directed = settings.direction and (
            "direction" in recipe.settings or isinstance(settings.direction, Mapping)
        )
        cautions = {note.code for trials in tables if trials.reading for note in trials.reading.cautions}
        if (domains or ("mixed_directions" in cautions and settings.effect != "sheet")) and not is_directed:
            memory.recall(_require_directions, lambda: _require_directions(tables))
        if domains and not settings.outcome_name:
            settings = settings.replace(outcome_name=listed(domains))
        analysis = model_named(recipe.model).analyse(tables, settings, memory)
        _ = analysis.primary
        return analysis

    return memory.recall((recipe.fitted_from, methods), lambda: attempted(fitted))
