"""What repeats among a sheet's headers, so that one click can serve many columns. No word is interpreted."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

_WORD = re.compile(r"[^\W_]+%?|%")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")  # as in meanPre


class Block(NamedTuple):
    """Neighbouring columns. `name` is the words with which all of their headers begin or end."""

    positions: range
    name: str


def _words(header: str) -> list[str]:
    return _WORD.findall(_HUMP.sub(" ", header))


def _placed(header: str) -> Iterator[tuple[str, str]]:
    """One letter may mean two things, as c does in m_c.c, so it counts as the same only in the same place."""
    words = _words(header)
    for at, word in enumerate(words):
        yield (
            word,
            "" if len(word) > 1 else "first" if at == 0 else "last" if at == len(words) - 1 else "middle",
        )


def alike(headers: Sequence[str], position: int) -> list[tuple[str, list[int]]]:
    """Each word of one header that others have too, and the columns that have it."""
    keys = [{(word.casefold(), place) for word, place in _placed(header)} for header in headers]
    found = [
        (word, [at for at, own in enumerate(keys) if (word.casefold(), place) in own])
        for word, place in dict.fromkeys(_placed(headers[position]))
    ]
    return [(word, positions) for word, positions in found if len(positions) > 1]


def _split(headers: Sequence[str]) -> tuple[str, list[str]]:
    """The words that the headers share, and what is left of each."""

    def shared(lists: Sequence[Sequence[str]]) -> int:
        columns = zip(*lists, strict=False)
        return len(list(takewhile(lambda words: len({word.casefold() for word in words}) == 1, columns)))

    words = list(map(_words, headers))
    start = shared(words)
    end = shared([own[start:][::-1] for own in words])
    name = " ".join([*words[0][:start], *words[0][len(words[0]) - end :]])
    return name, [" ".join(own[start : len(own) - end]).casefold() for own in words]


def shared_name(headers: Sequence[str]) -> str:
    return _split(headers)[0] if len(headers) > 1 else ""


def common_words(headers: Sequence[str]) -> str:
    """Wherever they stand in each."""
    others = [{word.casefold() for word in _words(header)} for header in headers[1:]]
    return " ".join(word for word in _words(headers[0]) if all(word.casefold() in own for own in others))


def told_apart(names: Sequence[str]) -> Sequence[str]:
    """“Pain yoga” and “Pain rest” are “yoga” and “rest”, but “Test 1” and “Test 2” stay whole."""
    common = common_words(names).casefold().split()
    short = [" ".join(word for word in _words(name) if word.casefold() not in common) for name in names]
    return short if all(any(map(str.isalpha, name)) for name in short) else names


def repeats(headers: Sequence[str], block: range) -> list[Block]:
    """The later blocks whose headers mostly follow this one's; or, if none does, just the columns after it."""
    _, pattern = _split(headers[block.start : block.stop])
    width, start = len(block), block.stop
    found = []
    while start + width <= len(headers):
        name, own = _split(headers[start : start + width])
        if 2 * sum(bool(one) and one == other for one, other in zip(own, pattern, strict=True)) > width:
            found.append(Block(range(start, start + width), name))
            start += width
        else:
            start += 1
    following = headers[block.stop : block.stop + width]
    if found or len(following) < width:
        return found
    return [Block(range(block.stop, block.stop + width), shared_name(following))]
