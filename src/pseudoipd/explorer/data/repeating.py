"""Copying one block's meanings over the blocks that follow it, for other arms, outcomes or visits."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from pseudoipd.explorer.data import patterns
from pseudoipd.explorer.data.chips import Chip, chips
from pseudoipd.explorer.data.parts import NAMES, can_have, with_part
from pseudoipd.explorer.data.patterns import Block
from pseudoipd.explorer.data.state import Mapper, letters
from pseudoipd.explorer.elements import Element, joined
from pseudoipd.explorer.session import Session
from pseudoipd.reading.meaning import Meaning

_NOUNS = {"arm": "arm", "outcome": "outcome", "time": "visit"}
_OTHER_ROLE = {"treatment": ("control", "the control arm"), "control": ("treatment", "the treated arm")}


def repeating(mapper: Mapper) -> Element | None:
    at = sorted(mapper.picked.at)
    block, headers = range(at[0], at[-1] + 1), [column.header for column in mapper.columns]
    results = [column.meaning for column in mapper.picked_columns if column.meaning.kind == "numbers"]
    if not results or not 1 < len(at) == len(block) or not (later := patterns.repeats(headers, block)):
        return None
    source = Block(block, patterns.shared_name(headers[block.start : block.stop]))
    # What already varies within the block cannot tell it from the next.
    parts = [part for part in NAMES if len({getattr(one, part) for one in results} - {""}) < 2]
    if all(meaning.visit == "baseline" for meaning in results):
        parts.remove("time")

    once = [Chip(f"another {_NOUNS[part]}", partial(_repeated, part, [source, later[0]])) for part in parts]
    if "arm" in parts and results[0].arm in _OTHER_ROLE:
        role, text = _OTHER_ROLE[results[0].arm]
        once.insert(
            0, Chip(text, partial(_repeated, "arm", [source, later[0]], names=[results[0].arm, role]))
        )
    every = (Chip(f"other {_NOUNS[part]}s", partial(_repeated, part, [source, *later])) for part in parts)
    return joined(
        chips("Repeat", once, heading=f"Repeat over {letters(later[0].positions)}, for"),
        len(later) > 1
        and chips("Repeat over all", every, heading=f"Or over all {len(later)} blocks like it, for"),
    )


def _repeated(part: str, blocks: Sequence[Block], session: Session, names: Sequence[str] = ()) -> Session:
    """The first block is the pattern. The last is left picked, to be repeated in its turn."""
    mapper = Mapper(session)
    pattern = [mapper.columns[at].meaning for at in blocks[0].positions]
    meanings = {
        at: _named(_renamed(meaning, blocks[0].name, block.name), part, name)
        for block, name in zip(blocks, names or _names(part, blocks, mapper), strict=True)
        for at, meaning in zip(block.positions, pattern, strict=True)
    }
    return Mapper(mapper.with_meanings(meanings)).picking("columns", blocks[-1].positions, reveal=True)


def _names(part: str, blocks: Sequence[Block], mapper: Mapper) -> list[str]:
    """The first block keeps any name that it has. The others are named by their headers, or else numbered."""
    said = [getattr(column.meaning, part) for column in mapper.columns]
    given = next(filter(None, (said[at] for at in blocks[0].positions)), "")
    first, *others = patterns.told_apart([block.name for block in blocks])
    numbered = (f"{_NOUNS[part].capitalize()} {number}" for number in count(1 + bool(given or first)))
    unused = (name for name in numbered if name not in said[: blocks[1].positions.start])
    names: list[str] = []
    for name in (given or first, *others):
        names.append(name if name and name not in names else next(unused))
    return names


def _renamed(meaning: Meaning, old: str, new: str) -> Meaning:
    """A part that was named after the first block's headers is named after this block's."""
    changes: dict[str, Any] = {part: new for part in NAMES if old and getattr(meaning, part) == old}
    return replace(meaning, **changes)


def _named(meaning: Meaning, part: str, name: str) -> Meaning:
    return with_part(meaning, part, name) if can_have(meaning, part) else meaning
