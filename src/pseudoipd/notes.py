"""Everything that the package has to say about data or a result: a fault, a doubt, an assumption, a question."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from types import MappingProxyType
from typing import Any, Literal, NoReturn, Self

from pseudoipd.wording import listed

Severity = Literal["error", "warning", "note"]
_MOST_OFFERED = 30


@dataclass(frozen=True)
class Remedy:
    """A setting, or a keyword of `read`, that would deal with a note. With no `value`, the user chooses one.

    `purpose` finishes the advice, as in "to standardise them".
    """

    keyword: str
    value: Any = None
    purpose: str = ""


# How a front end words remedies: as keywords, as flags, or as controls.
Adviser = Callable[[Sequence[Remedy]], str]


class Note(str):
    """Reads as a plain statement, true in any medium, so it can be printed as it is.

    Programs go by `code`, `severity`, the place and `facts`, and never by the words. Advice is no part of the
    statement: each front end words the `remedies` in its own way. `row` counts from 1, as a spreadsheet does.
    """

    message: str
    study: str | None
    arm: str | None
    column: str | None
    value: Any
    sheet: str | None
    row: int | None
    code: str
    severity: Severity
    facts: Mapping[str, Any]
    remedies: tuple[Remedy, ...]

    def __new__(
        cls,
        message: str,
        study: str | None = None,
        arm: str | None = None,
        column: str | None = None,
        value: Any = None,
        *,
        sheet: str | None = None,
        row: int | None = None,
        code: str = "",
        severity: Severity = "note",
        facts: Mapping[str, Any] | None = None,
        remedies: Iterable[Remedy] = (),
    ) -> Self:
        cell = column if value is None else f"{column or 'value'} = {value}"
        place = ", ".join(part for part in (sheet, row and f"row {row}", study, arm, cell) if part)
        note = super().__new__(cls, f"{place}: {message}" if place else message)
        vars(note).update(
            message=message, study=study, arm=arm, column=column, value=value, sheet=sheet, row=row, code=code,
            severity=severity, facts=MappingProxyType(dict(facts or {})), remedies=tuple(remedies),
        )  # fmt: skip
        return note

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A note cannot be changed. Make another with changed().")

    def __reduce__(self) -> tuple[Callable[[Mapping[str, Any]], Self], tuple[dict[str, Any]]]:
        return self.from_dict, (self.to_dict(),)

    def changed(self, **fields: Any) -> Self:
        """A copy with other values in some fields."""
        return type(self)(**{**vars(self), **fields})

    def advised(self, adviser: Adviser) -> str:
        """The statement, then what to do about it."""
        return f"{self} {adviser(self.remedies)}" if self.remedies else str(self)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "facts": dict(self.facts), "remedies": list(map(asdict, self.remedies))}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**{**saved, "remedies": [Remedy(**remedy) for remedy in saved.get("remedies", ())]})


def offered(**choices: Iterable[Any]) -> list[Remedy]:
    """A remedy for each value that each keyword may take."""
    return [Remedy(keyword, value) for keyword, values in choices.items() for value in values]


def about(studies: Iterable[str], note: Note) -> Note:
    """The note, ending in the trials of which it is true."""
    names = tuple(dict.fromkeys(studies))
    facts = {**note.facts, "statement": note.message, "studies": names}
    return note.changed(message=f"{note.message}: {listed(names).removesuffix('.')}.", facts=facts)


def gathered(notes: Iterable[Note]) -> list[Note]:
    """Each note once, and those that `about` made of one statement as one."""
    groups: dict[str, list[Note]] = {}
    for note in notes:
        groups.setdefault(note.facts.get("statement", note), []).append(note)
    return [
        about((study for note in own for study in note.facts["studies"]), own[0].changed(message=statement))
        if "statement" in own[0].facts
        else own[0]
        for statement, own in groups.items()
    ]


def choices_in(remedies: Iterable[Remedy]) -> dict[str, list[Any]]:
    """The inverse of `offered`."""
    choices: dict[str, list[Any]] = {}
    for remedy in remedies:
        if remedy.value is not None:
            choices.setdefault(remedy.keyword, []).append(remedy.value)
    return choices


def adviser(verb: str, phrase: Callable[[Remedy], str]) -> Adviser:
    """Advice in a front end's own terms: one sentence for a remedy or two, and a list for more."""

    def advise(remedies: Sequence[Remedy]) -> str:
        phrases = [f"{phrase(remedy)} {remedy.purpose}".rstrip() for remedy in remedies[:_MOST_OFFERED]]
        if len(remedies) <= 2:
            return f"{verb} {', or '.join(phrases)}."
        if len(remedies) > _MOST_OFFERED:
            phrases.append(f"... and {len(remedies) - _MOST_OFFERED} more")
        return "\n    ".join([f"{verb} one of:", *phrases])

    return advise


as_keywords = adviser(
    "Pass", lambda remedy: f"{remedy.keyword}={'...' if remedy.value is None else repr(remedy.value)}"
)
