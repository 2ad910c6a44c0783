"""What the user asked for, and the questions that the reader asks in return."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from pseudoipd.completion.fields import CONTRAST_KINDS
from pseudoipd.errors import DataError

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


def ask(question: str, hint: str = "", /, **choices: Sequence[Any]) -> NoReturn:
    """Refuse to guess: list the choices, each as the exact argument to pass."""
    raise DataError(f"{question} {hint}".strip(), choices=choices)


def several(value: Any) -> list[Any]:
    """A keyword that takes one value or many, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]
