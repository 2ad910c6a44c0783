"""The names in headers over numbers: which are arms', and which outcomes'."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import product

from pseudoipd.reading.headers.parsing import SPREADS, Parse
from pseudoipd.reading.headers.roles import role_of
from pseudoipd.reading.headers.vocabulary import DESCRIPTORS
from pseudoipd.reading.headers.words import words_of
from pseudoipd.reading.meaning import SHARED, Meaning
from pseudoipd.reading.propose.draft import Draft, Entry, choice
from pseudoipd.trials.columnar import key_of
from pseudoipd.wording import listed

_EDGES = " ·_.,:;-–/()[]"


def is_descriptor(name: str) -> bool:
    return bool(name) and all(word.text in DESCRIPTORS for word in words_of(name))


def is_location(meaning: Meaning) -> bool:
    """Whether it could say where an arm's values lie, as a mean or a count of events does."""
    first = next(iter(meaning.statistics), "mean")
    return first not in SPREADS | SHARED | {"t", "p"} or meaning.statistics == ("n", "events")


def arm_of(parse: Parse) -> str:
    return f"{parse.arm or 'arm'} {parse.number}" if parse.number else parse.arm


def _without(name: str, part: str) -> str | None:
    """What is left of a name without this part at either end, or None if it has no such part."""
    words, own = words_of(name), [word.text for word in words_of(part)]
    texts = [word.text for word in words]
    if not own or texts == own:
        return name if not own else ""
    if texts[: len(own)] == own:
        return _trimmed(name[words[len(own)].start :])
    return _trimmed(name[: words[-len(own) - 1].end + 1]) if texts[-len(own) :] == own else None


def _trimmed(name: str) -> str:
    name = name.strip(_EDGES)
    return name + ")" * (name.count("(") > name.count(")"))


def find_named_arms(draft: Draft, columns: list[Entry]) -> None:
    """Move the arms' names out of `outcome` and into `arm`, in a sheet whose rows are not arms."""
    results = [
        e
        for e in columns
        if is_location(e.meaning) and not e.parse.effect and not is_descriptor(e.meaning.outcome)
    ]
    results = [
        e
        for e in results
        if e.meaning.statistics
        or e.meaning.visit
        or e.meaning.arm
        or e.share(lambda v: "/" in v)
        or _has_spread(e, columns)
    ]
    sized = dict.fromkeys(
        e.meaning.outcome for e in columns if e.meaning.statistics == ("n",) and not e.meaning.arm
    )
    names = list(dict.fromkeys(e.meaning.outcome for e in results if not e.meaning.arm and e.meaning.outcome))
    if outcomes := {entry.meaning.outcome for entry in results if entry.meaning.arm}:
        arms = _beside_known_arms(columns, names, outcomes, sized)
    else:
        arms = [arm for arm in sized if arm and any(_without(name, arm) is not None for name in names)]
        factors = _factors(names)
        if factors and (len(arms) < 2 or set(arms) == set(names)):
            arms = _arm_factor(draft, columns, factors)
        elif len(arms) < 2:
            arms = _unshared(names) if len(names) > 1 else []
    for entry in columns:
        for arm in sorted(arms, key=len, reverse=True) if not entry.meaning.arm else ():
            if (rest := _without(entry.meaning.outcome, arm)) is not None:
                entry.change(arm=arm, outcome=rest)
                break


def _has_spread(entry: Entry, columns: list[Entry]) -> bool:
    return entry.holds_pairs or any(
        other.meaning.outcome == entry.meaning.outcome and not is_location(other.meaning) for other in columns
    )


def _beside_known_arms(
    columns: list[Entry], names: list[str], outcomes: Collection[str], sized: Collection[str]
) -> list[str]:
    """Beside "Control", a name is an arm's if it has the same columns."""
    rests = (
        _without(name, outcome)
        for name in names
        if name not in outcomes
        for outcome in sorted(outcomes, key=len, reverse=True)
    )
    candidates = [
        rest for rest in dict.fromkeys(rests) if rest and not any(_without(rest, o) for o in outcomes if o)
    ]
    if any(entry.meaning.statistics == ("n",) and entry.meaning.arm for entry in columns):
        return [arm for arm in candidates if any(_without(name, arm) is not None for name in sized)]
    return candidates if len({entry.meaning.arm for entry in columns} - {""}) == 1 else []


def _factors(names: list[str]) -> tuple[list[str], list[str]] | None:
    """Two lists whose every pairing is one of the names."""
    first = next(iter(names), "")
    for word in words_of(first)[:-1]:
        head = _trimmed(first[: word.end])
        tails = [
            rest for name in names if key_of(name).startswith(key_of(head)) and (rest := _without(name, head))
        ]
        heads = [rest for name in names if tails and (rest := _without(name, tails[0]))]
        pairs = product(heads, tails)
        if min(len(heads), len(tails)) > 1 and all(
            any(_without(name, a) == b for name in names) for a, b in pairs
        ):
            return heads, tails
    return None


def _arm_factor(draft: Draft, columns: list[Entry], factors: tuple[list[str], list[str]]) -> list[str]:
    with_roles = [factor for factor in factors if "control" in map(role_of, factor)]
    if len(with_roles) == 1:
        return with_roles[0]

    def split(arms: Iterable[str]) -> dict[Entry, str | Meaning]:
        rests = ((entry, arm, _without(entry.meaning.outcome, arm)) for entry in columns for arm in arms)
        return {
            entry: replace(
                entry.meaning, arm=arm, outcome=rest, statistics=entry.meaning.statistics or ("mean",)
            )
            for entry, arm, rest in rests
            if rest is not None
        }

    if not all(entry.told for entry in split(factors[0])):
        remedies = [choice(f"if the arms are {listed(factor)}", split(factor)) for factor in factors]
        draft.ask("arms", "The headers pair two lists of names. Which list names the arms?", [], remedies)
    return factors[0]


def _unshared(names: list[str]) -> list[str]:
    """Names without a part that all of them have, and that stands apart in their headers."""
    parts = Counter(part for name in names for part in set(name.split(" · ")))
    return [
        " · ".join(part for part in name.split(" · ") if parts[part] < len(names)) or name for name in names
    ]
