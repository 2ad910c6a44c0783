"""A flag for every setting and every reading choice, made from their definitions."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, get_args, get_origin

import typer

from pseudoipd.errors import PseudoIPDError
from pseudoipd.notes import Remedy, adviser
from pseudoipd.settings import Settings, choices

_TWO = tuple[str, str]
_PARTS_OF_MEANING = ("kind", "statistics", "visit", "time", "arm", "outcome", "contrast", "marks", "level")


@dataclass(frozen=True)
class Flag:
    """How one keyword is typed at the command line, and how what was typed becomes its value."""

    name: str
    help: str
    kind: Any = str
    metavar: str | None = None
    parse: Callable[[Any], Any] = lambda typed: typed

    def read(self, typed: Any) -> Any:
        try:
            return self.parse(typed)
        except typer.BadParameter as error:
            raise typer.BadParameter(error.message, param_hint=self.name) from None


def whole_number(typed: str) -> int:
    try:
        return int(typed)
    except ValueError:
        raise typer.BadParameter(f"{typed} is not a whole number.") from None


def _number(typed: str) -> float:
    try:
        return float(typed)
    except ValueError:
        raise typer.BadParameter(f"{typed} is not a number such as 0.5.") from None


def _pairs(typed: Sequence[str]) -> list[tuple[str, str]]:
    if malformed := [item for item in typed if "=" not in item]:
        raise typer.BadParameter(f"{malformed[0]} needs a name, an equals sign and a value.")
    return [(name, value) for name, _, value in (item.rpartition("=") for item in typed)]


def _value_or_by_name(typed: Sequence[str]) -> Any:
    if not any("=" in item for item in typed):
        if typed[1:]:
            raise typer.BadParameter("give one value, or else a NAME=VALUE for each.")
        return typed[0]
    return _by_name(typed)


def _by_name(typed: Sequence[str]) -> dict[str, Any]:
    """NAME=VALUE pairs, of which NAME:treatment=VALUE and NAME:control=VALUE nest."""
    mapping: dict[str, Any] = {}
    for name, value in _pairs(typed):
        study, _, role = name.rpartition(":")
        if study and role in ("treatment", "control") and isinstance(mapping.setdefault(study, {}), dict):
            mapping[study][role] = value
        else:
            mapping[name] = value
    return mapping


def _one_or_list(typed: Sequence[str]) -> Any:
    return typed[0] if len(typed) == 1 else list(typed)


def _lists(typed: Sequence[str]) -> dict[str, list[str]]:
    pairs = _pairs(typed)
    return {name: [value for other, value in pairs if other == name] for name, _ in pairs}


def _labels(by_study: Callable[[Sequence[str]], Any]) -> Callable[[Sequence[str]], Any]:
    return lambda typed: by_study(typed) if all("=" in item for item in typed) else _one_or_list(typed)


def _mapping(typed: Sequence[str]) -> dict[str, str]:
    return dict(_pairs(typed))


def _legends(typed: Sequence[str]) -> dict[str, dict[str, str]]:
    legends: dict[str, dict[str, str]] = {}
    for place, words in _pairs(typed):
        [(header, code)] = _pairs([place])
        legends.setdefault(header, {})[code] = words
    return legends


def _rows(typed: Sequence[str]) -> dict[int | str, Any]:
    """Some answers are for one trial or outcome, as in repeated=Lee 2020=arms."""
    rows: dict[int | str, Any] = {}
    for place, answer in _pairs(typed):
        row, _, name = place.partition("=")
        earlier = own if isinstance(own := rows.get(row), dict) else {}
        rows[int(row) if row.isdigit() else row] = earlier | {name: answer} if name else answer
    return rows


def _columns(typed: Sequence[str]) -> dict[str, Any]:
    """A whole meaning is given part by part, as in Pain=statistics=mean."""
    columns: dict[str, Any] = {}
    for place, said in _lists(typed).items():
        header, _, part = place.rpartition("=")
        if header and part in _PARTS_OF_MEANING:
            earlier = own if isinstance(own := columns.get(header), dict) else {}
            columns[header] = earlier | {part: said if part in ("statistics", "marks") else said[-1]}
        else:
            columns[place] = said[-1]
    return columns


def _repeatable(name: str, help: str, metavar: str, parse: Callable[[Any], Any]) -> Flag:
    return Flag(name, f"{help} Repeatable.", list[str], metavar, parse)


READING = {
    "sheet": _repeatable("--sheet", "The worksheet to read.", "NAME", _one_or_list),
    "outcome": _repeatable(
        "--outcome", "The outcome, or several in order of priority.", "NAME", _one_or_list
    ),
    "time": _repeatable(
        "--time",
        "first, last, or a time; give two for the ends of a window.",
        "[STUDY=]TIME",
        _labels(_mapping),
    ),
    "control": _repeatable("--control", "The control arm's label.", "[STUDY=]LABEL", _labels(_mapping)),
    "arms": _repeatable("--arm", "An arm to keep.", "[STUDY=]LABEL", _labels(_lists)),
    "study": _repeatable("--study-column", "A column that names the study.", "HEADER", _one_or_list),
    "columns": _repeatable("--column", "What a column holds.", "HEADER=FIELD", _columns),
    "legend": _repeatable("--legend", "What a code stands for.", "HEADER=CODE=WORDS", _legends),
    "where": _repeatable("--where", "Keep only rows with this value.", "HEADER=VALUE", _lists),
    "rows": _repeatable(
        "--row",
        "Keep or drop a row by its number, or answer a question about rows.",
        "ROW=ANSWER",
        _rows,
    ),
    "cells": _repeatable("--cell", "Correct a cell, such as C7=46.6.", "CELL=VALUE", _mapping),
    "contrast": Flag("--contrast", "What a ready-made difference is: ancova, change or followup."),
    "only": Flag("--only", "Read only the columns named by --column; the rest describe the trials.", bool),
    "header": Flag(
        "--header-row", "The row that holds the headers, counted from 1.", metavar="ROW", parse=whole_number
    ),
    "encoding": Flag("--encoding", "A text file's encoding, such as cp1250."),
    "decimal": Flag("--decimal", "The decimal mark, a point or a comma."),
}
MODELS = {
    "multilevel": Flag("--multilevel", "Use every scale, visit and arm of each outcome.", bool),
    "rho": Flag(
        "--rho",
        "The correlation between effects in the same people. Default: 0.5.",
        metavar="VALUE",
        parse=_number,
    ),
    "effect_variances": Flag("--effect-variances", "For the SMDs of a multilevel model: own or averaged."),
    "network": Flag("--network", "Compare every treatment with every other, for each outcome.", bool),
    "reference": Flag("--reference", "What the others are compared with. Unset: the commonest control."),
    "treatment_column": Flag("--treatment-column", "A column that names each treated arm's treatment."),
}


def _setting_flag(field: str) -> Flag:
    definition = Settings.model_fields[field]
    name, default, options = f"--{field.replace('_', '-')}", definition.default, choices(field)
    kinds = (definition.annotation, *get_args(definition.annotation))
    help = f"{definition.title}. {definition.description}"
    help += f" One of: {', '.join(options)}." if options else ""
    help += f" Default: {default}." if default not in (None, (), {}) and not isinstance(default, bool) else ""
    if isinstance(default, bool):
        return Flag(f"{name}/--no-{name[2:]}", f"{help} Default: {'on' if default else 'off'}.", bool)
    if any(get_origin(kind) is dict for kind in kinds):
        if get_origin(definition.annotation) is dict:
            return _repeatable(name, help, "NAME=VALUE", _by_name)
        return _repeatable(name, help, "[NAME=]VALUE", _value_or_by_name)
    for kind in kinds:
        if get_origin(kind) is tuple:
            is_list = get_args(kind)[-1] is Ellipsis
            return _repeatable(name, help, "NAME", tuple) if is_list else Flag(name, help, _TWO, "LOW HIGH")
    return Flag(name, help, metavar="VALUE")


SETTINGS = {field: _setting_flag(field) for field in Settings.model_fields}


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `reading`, `model` and `settings` parameters into flags. It receives only those given."""
    own = inspect.signature(command).parameters
    panels = {
        "reading": (READING, "Reading a sheet"),
        "model": (MODELS, "Several effects or treatments"),
        "settings": (SETTINGS, "Settings"),
    }
    groups = {group: panel for group, panel in panels.items() if group in own}

    @wraps(command)
    def run(**typed: Any) -> None:
        for group, (flags, _) in groups.items():
            given = {keyword: typed.pop(f"{group}_{keyword}") for keyword in flags}
            typed[group] = {
                key: flags[key].read(value) for key, value in given.items() if value not in (None, [], ())
            }
        command(**typed)

    parameters = [parameter for name, parameter in own.items() if name not in groups]
    for group, (flags, panel) in groups.items():
        for keyword, flag in flags.items():
            option = typer.Option(
                flag.name, help=flag.help, metavar=flag.metavar, rich_help_panel=panel, show_default=False
            )
            annotation: Any = Annotated[flag.kind | None, option]
            name = f"{group}_{keyword}"
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            )
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _typed(value: Any) -> list[str]:
    """What follows a flag, for each time that it is repeated."""
    if isinstance(value, Mapping):
        return [f"{name}={item}" for name, own in value.items() for item in _typed(own)]
    return [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)]


def _as_flag(remedy: Remedy) -> str:
    # Both a setting and a reading choice are called "study", but only the choice is ever a remedy.
    flag = {"name": Flag("--analysis", ""), **SETTINGS, **MODELS, **READING}.get(remedy.keyword)
    if flag is None:
        return f"{remedy.keyword}= in Python"
    if isinstance(remedy.value, bool):
        return flag.name.split("/")[0 if remedy.value else -1]
    if remedy.value is None:
        return f"{flag.name} {flag.metavar or 'VALUE'}"
    if flag.kind == _TWO:
        return " ".join([flag.name, *_typed(remedy.value)])
    # Of the two kinds of quotation mark, Windows's command prompt knows only the double.
    items = (item.replace('"', r"\"") for item in _typed(remedy.value))
    quoted = (item if re.fullmatch(r"[\w.=:+-]+", item) else f'"{item}"' for item in items)
    return " ".join(f"{flag.name} {item}" for item in quoted)


as_flags = adviser("Add", _as_flag)


def worded(error: PseudoIPDError) -> str:
    """The whole message, in which a refused setting is named by its flag."""
    flags = SETTINGS | MODELS
    problems = [
        note.changed(column=flags[note.facts["setting"]].name, value=None)
        if note.facts.get("setting") in flags and note.code == "bad_setting"
        else note
        for note in error.problems
    ]
    return PseudoIPDError(error.note, problems).advised(as_flags)
