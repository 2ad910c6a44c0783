"""Copying one block's meanings over the blocks that follow it, for other arms, outcomes or visits."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from pseudoipd.explorer.data import patterns
from pseudoipd.explorer.data.chips import Chip, chips
from pseudoipd.explorer.data.parts import NAMES, with_part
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
    parts = [part for part in _NOUNS if len({getattr(one, part) for one in results} - {""}) < 2]
    if all(meaning.visit == "baseline" for meaning in results):
        parts.remove("time")

    def once(part: str) -> Chip:
        if part == "arm" and results[0].arm in _OTHER_ROLE:
            role, text = _OTHER_ROLE[results[0].arm]
            return Chip(text, partial(_repeated, part, source, [later[0]._replace(name=role)]))
        return Chip(f"another {_NOUNS[part]}", partial(_repeated, part, source, later[:1]))

    every = (Chip(f"other {_NOUNS[part]}s", partial(_repeated, part, source, later)) for part in parts)
    return joined(
        chips("Repeat", map(once, parts), heading=f"Repeat over {letters(later[0].positions)}, for"),
        len(later) > 1
        and chips("Repeat over all", every, heading=f"Or over all {len(later)} blocks like it, for"),
    )


def _repeated(part: str, source: Block, later: Sequence[Block], session: Session) -> Session:
    """Each block is named by its headers, or else by a number. The last is left picked, to be repeated in turn."""
    mapper = Mapper(session)
    pattern = [mapper.columns[at].meaning for at in source.positions]
    given = next(filter(None, (getattr(meaning, part) for meaning in pattern)), "")
    in_use = {getattr(column.meaning, part) for column in mapper.columns[: later[0].positions.start]}
    numbered = (
        name
        for number in count(1 + bool(given))
        if (name := f"{_NOUNS[part].capitalize()} {number}") not in in_use
    )
    meanings: dict[int, Meaning] = {}
    names: list[str] = []
    for block in (source._replace(name=given or source.name), *later):
        names.append(block.name if block.name and block.name not in names else next(numbered))
        meanings |= {
            at: _named(meaning, part, names[-1], source.name, block.name)
            for at, meaning in zip(block.positions, pattern, strict=True)
        }
    return Mapper(mapper.with_meanings(meanings)).picking("columns", later[-1].positions, reveal=True)


def _named(meaning: Meaning, part: str, name: str, old: str, new: str) -> Meaning:
    """Any other part that holds the first block's name, `old`, takes this block's."""
    meaning = replace(meaning, **{one: new for one in NAMES if old and getattr(meaning, one) == old})  # type: ignore[arg-type]
    is_reached = meaning.kind == "numbers" or (part == "arm" and meaning.kind in ("arm", "role"))
    return with_part(meaning, part, name) if is_reached else meaning
