"""The names in headers over numbers: which are arms', and which outcomes'."""

from collections import Counter
from itertools import product

from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.roles import role_of
from pseudoipd.reading.headers.vocabulary import DESCRIPTORS
from pseudoipd.reading.headers.words import words_of
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.trials.columnar import groups
from pseudoipd.wording import listed

APART = " · "  # between two runs of a header's words that other words separate


def is_descriptor(name: str) -> bool:
    return bool(name) and all(word.text in DESCRIPTORS for word in words_of(name))


def is_result(entry: Entry) -> bool:
    """Whether its header places it as an arm's mean or count, and not as a description."""
    is_placed = entry.statistics or entry.visit or entry.arm
    return bool(is_placed and entry.is_location and not entry.effect and not is_descriptor(entry.outcome))


def _without(name: str, part: str) -> str | None:
    """What is left of a name without this part at either end, or None if it has no such part."""
    words, own = words_of(name), [word.text for word in words_of(part)]
    texts = [word.text for word in words]
    if not own or texts == own:
        return "" if own else name
    if texts[: len(own)] == own:
        return _trimmed(name[words[len(own)].start :])
    return _trimmed(name[: words[-len(own)].start]) if texts[-len(own) :] == own else None


def _trimmed(name: str) -> str:
    name = name.strip(" ·_.,:;-–/|()[]")
    return name + ")" * (name.count("(") > name.count(")"))


def _split(entry: Entry, arms: list[str]) -> dict[str, str]:
    rests = ((arm, _without(entry.outcome, arm)) for arm in sorted(arms, key=len, reverse=True))
    return next(
        (
            {"arm": (not alone(arm).key and alone(arm).arm) or arm, "outcome": rest}
            for arm, rest in rests
            if rest is not None and not entry.arm
        ),
        {},
    )


def find_named_arms(draft: Draft, columns: list[Entry]) -> None:
    """Move the arms' names out of `outcome` and into `arm`, in a sheet whose rows are not arms."""
    served = {entry.outcome for entry in columns if entry.is_spread}
    unplaced = [
        e for e in columns if not e.statistics and (e.outcome in served or e.share(lambda v: "/" in v))
    ]
    results = [
        e
        for e in columns
        if is_result(e) or (e in unplaced and not is_descriptor(e.outcome) and not e.effect)
    ]
    results += [
        entry
        for entry in columns
        if entry.effect == "difference" and entry.is_location and entry.arm + entry.outcome
    ]
    sized = [
        e.parse.spelling("arm") or e.outcome
        for e in columns
        if e.statistics == ("n",) and not (e.arm and e.outcome)
    ]
    sized = list(dict.fromkeys(filter(None, sized)))
    names = list(dict.fromkeys(entry.outcome for entry in results if entry.outcome and not entry.arm))
    outcomes = sorted(
        {
            entry.outcome
            for entry in results
            if entry.arm and (entry.statistics or entry.visit or not entry.outcome)
        },
        key=len,
        reverse=True,
    )
    arms = [
        arm for arm in sized if any(_without(name, arm) is not None for name in names if name not in outcomes)
    ]
    rows = groups(draft.trial, *(entry.cells for entry in draft.of_kind("outcome", "scale", "visit")))
    if outcomes:
        # Beside "Control", a name is an arm's if it has the same outcomes, and an n if that has one.
        rests = [
            rest
            for name in names
            for own in outcomes
            if name not in outcomes and (rest := _without(name, own))
        ]
        if any(entry.statistics == ("n",) and entry.arm for entry in columns):
            arms = [arm for arm in arms if arm not in names or "" in outcomes]
            arms = [rest for rest in rests if any(_without(name, rest) for name in sized)] or arms
        else:
            arms = rests * (len({entry.arm for entry in results} - {""}) == 1)
    elif (factors := _factors(names)) and (len(arms) < 2 or set(arms) == set(names)):
        arms = _arm_factor(draft, columns, factors)
    elif (
        len(arms) < 2
        and len(names) > 1
        and (len(set(rows)) > 0.6 * len(rows) or any(e.first == "nonevents" for e in results))
    ):
        # Names without an n of their own are outcomes if most trials have several rows, which are then the arms.
        parts = Counter(part for name in names for part in set(name.split(APART)))
        arms = [APART.join(part for part in name.split(APART) if parts[part] < len(names)) for name in names]
    spelt = {entry.arm.lower(): entry.arm for entry in columns}
    for entry in columns:
        vars(entry).update(_split(entry, list(filter(None, arms))))
        entry.arm = spelt.get(entry.arm.lower(), entry.arm)
    # Beside "mean_control", a plain "mean" is the treated arm's. Beside another name, it is some other arm's.
    if len(found := {entry.arm for entry in columns if is_result(entry)} - {""}) == 1:
        other = {"control": "treatment", "treatment": ""}.get(role_of(found.pop()), "unmarked columns")
        twins = {entry.but(arm="") for entry in columns if entry.arm}
        for entry in (entry for entry in columns if entry.meaning in twins and not entry.effect):
            entry.arm = other


def _factors(names: list[str]) -> tuple[list[str], list[str]] | None:
    """Two lists whose every pairing is one of the names."""
    for word in words_of(names[0])[1:] if names else ():
        head = _trimmed(names[0][: word.start])
        tails = [rest for name in names if name.startswith(head) and (rest := _without(name, head))]
        heads = [rest for name in names if tails and (rest := _without(name, tails[0]))]
        pairs = product(heads, tails)
        if min(len(heads), len(tails)) > 1 and all(
            any(_without(name, a) == b for name in names) for a, b in pairs
        ):
            return heads, tails
    return None


def _arm_factor(draft: Draft, columns: list[Entry], factors: tuple[list[str], list[str]]) -> list[str]:
    with_roles = [factor for factor in factors if "control" in map(role_of, factor)]
    named = [entry for entry in columns if _split(entry, factors[0]) and not entry.told]
    if len(with_roles) != 1 and named:
        options = {
            f"if the arms are {listed(arms)}": {
                e: e.but(**_split(e, arms), statistics=e.statistics or ("mean",)) for e in named
            }
            for arms in factors
        }
        draft.ask("arms", "The headers pair two lists of names. Which list names the arms?", [], options)
    return (with_roles or factors)[0]
