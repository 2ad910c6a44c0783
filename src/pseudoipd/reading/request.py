"""What the user asked for, and the account that the reader gives in return."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from pseudoipd.completion.fields import CONTRAST_KINDS
from pseudoipd.errors import DataError, Problem
from pseudoipd.trials.provenance import Unused

_MOST_LISTED = 40


@dataclass(frozen=True)
class Request:
    """The keywords of `read`."""

    name: str | None = None
    sheet: Any = None
    encoding: str | None = None
    decimal: str | None = None
    columns: Mapping[Any, str | None] | None = None
    study: Any = None
    control: Any = None
    arms: Any = None
    outcome: Any = None
    time: Any = None
    where: Mapping[Any, Any] | None = None
    contrast: str | None = None

    def __post_init__(self) -> None:
        for keyword, allowed in {"decimal": (".", ","), "contrast": CONTRAST_KINDS}.items():
            if (value := getattr(self, keyword)) is not None and value not in allowed:
                ask(f"{keyword}={value!r} is not a choice.", **{keyword: allowed})
        for keyword in ("columns", "where"):
            if not isinstance(getattr(self, keyword) or {}, Mapping):
                raise DataError(f'{keyword}= takes a dictionary, such as {{"your header": "..."}}.')


@dataclass
class Account:
    """Everything that the reader noticed on its way."""

    layout: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)  # in the terms that `columns=` takes
    details: dict[str, str] = field(default_factory=dict)  # a header's visit, outcome or named arm
    values: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, list[Any]] = field(default_factory=dict)
    unused: list[Unused] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    flags: list[Problem] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)

    def skip_column(self, header: str, reason: str) -> None:
        self.headers[header] = "ignore"
        self.unused.append(Unused(f"column {header}", "", reason))


def ask(question: str, hint: str = "", /, **choices: Sequence[Any]) -> NoReturn:
    """Refuse to guess: list the choices, each as the exact argument to pass."""
    arguments = [f"{keyword}={value!r}" for keyword, values in choices.items() for value in values]
    lines = [f"{question} Pass one of:", *(f"    {argument}" for argument in arguments[:_MOST_LISTED])]
    if len(arguments) > _MOST_LISTED:
        lines.append(f"    ... and {len(arguments) - _MOST_LISTED} more, in this error's .choices")
    raise DataError("\n".join([*lines, hint]).strip(), choices={k: list(v) for k, v in choices.items() if v})


def shortened(text: str, most: int = 100) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def several(value: Any) -> list[Any]:
    """A keyword that takes one value or many, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]
