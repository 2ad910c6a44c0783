"""The settings that name trials."""

from collections.abc import Container, Iterator, Mapping
from typing import Any, TypeVar

from pseudoipd.errors import SettingsError
from pseudoipd.notes import Note
from pseudoipd.settings import Settings
from pseudoipd.settings.options import FrozenDict

NAMING_TRIALS = ("exclude", "donors", "r_by_study", "routes", "icc", "cluster_size")
Chosen = TypeVar("Chosen", bound=Settings)


def trials_named(settings: Settings) -> Iterator[tuple[str, tuple[str, ...] | Mapping[str, Any]]]:
    """Each such setting, with the names that it holds."""
    for field in NAMING_TRIALS:
        if isinstance(names := getattr(settings, field), tuple | Mapping):
            yield field, names


def require_known_trials(settings: Settings, known: Container[str]) -> None:
    problems = [
        Note("no trial has this name", column=field, value=name, code="unknown_trial")
        for field, names in trials_named(settings)
        for name in names
        if name not in known
    ]
    if problems:
        summary = Note("These settings name trials that are not in the table:", code="unknown_trial")
        raise SettingsError(summary, problems)


def naming_only(settings: Chosen, studies: Container[str]) -> Chosen:
    """The settings without what they say of any other trial."""
    changes: dict[str, Any] = {}
    for field, names in trials_named(settings):
        kept = tuple(name for name in names if name in studies)
        changes[field] = (
            kept if isinstance(names, tuple) else FrozenDict({name: names[name] for name in kept})
        )
    return settings.model_copy(update=changes)
