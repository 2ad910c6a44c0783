"""Saying what the picked columns mean. Every act works on the columns that are picked when it arrives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pseudoipd.display.prose.words import sentence
from pseudoipd.errors import DataError
from pseudoipd.explorer.data import patterns, words
from pseudoipd.explorer.data.chips import Chip, chips
from pseudoipd.explorer.data.entries import entries, legend, rows_to_use
from pseudoipd.explorer.data.joining import as_its_header_says, as_result, could_join
from pseudoipd.explorer.data.parts import NAMES, can_have, with_part
from pseudoipd.explorer.data.repeating import repeating
from pseudoipd.explorer.data.state import Mapper, letters
from pseudoipd.explorer.elements import (
    Child,
    Element,
    button,
    caption,
    field,
    fold,
    menu,
    number_box,
    tag,
    text_box,
    ticks,
    toggled,
)
from pseudoipd.explorer.session import Session
from pseudoipd.reading.meaning import CONTRASTS, KINDS, MARKS, SHARED_CELLS, STATISTICS, VISITS, Meaning
from pseudoipd.reading.plan import Column
from pseudoipd.trials.columnar import filled_down, groups, variety
from pseudoipd.trials.times import time_in
from pseudoipd.wording import listed

_EVERYTHING = [
    *(Meaning("numbers", ("mean",), contrast=kind) for kind in CONTRASTS),
    *(Meaning("numbers", (name,)) for name in STATISTICS),
    *(Meaning("numbers", names) for names in SHARED_CELLS),
    *(Meaning(kind) for kind in KINDS if kind != "numbers"),
]
_USUAL = [
    *(
        Meaning("numbers", names)
        for names in (("n",), ("mean",), ("sd",), ("se",), ("mean", "sd"), ("events",))
    ),
    *map(Meaning, ("study", "arm", "outcome", "visit", "moderator", "ignore")),  # type: ignore[arg-type]
]
_SIZE_MARKS = ("each", "paired", "whole", "divided", "first", "second", "summed")
_RESULT_MARKS = ("negated", "percent", "adjusted", "by_row", "fallback")
_ANSWERED_MARKS = ("own_size", "other_size")  # shown only so that the answer can be taken back
_MOST_NAMES = 6
_BY_ROW = "By row"


def about_columns(mapper: Mapper) -> list[Child]:
    picked = mapper.picked_columns
    meanings = [column.meaning for column in picked]
    results = [meaning for meaning in meanings if meaning.kind == "numbers"]
    has_numbers = bool(_reached(mapper, "visit"))
    has_arms_across = any(column.meaning.arm for column in mapper.columns)
    return [
        tag(
            "h4",
            f"Column{'s' * (len(picked) > 1)} {letters(mapper.picked.at)} ",
            tag("span", listed(filter(None, (column.header for column in picked)), 4)),
        ),
        _doubt(mapper),
        _also_changed(mapper),
        _alike(mapper),
        _holds(meanings),
        len(picked) == 1 and legend(mapper, picked[0]),
        len(picked) == 1 and entries(mapper, picked[0]),
        len(picked) == 1 and not results and rows_to_use(mapper, picked[0]),
        has_numbers and _visits(mapper),
        bool(_reached(mapper, "arm")) and (has_numbers or has_arms_across) and _arms(mapper),
        has_numbers and _names(mapper, "outcome", "Outcome", [], "Name it…"),
        _waiting(mapper),
        repeating(mapper),
        bool(results) and _more(results),
    ]


def _reached(mapper: Mapper, part: str) -> dict[int, Meaning]:
    """The picked columns that can have this part. Visit, arm and outcome may be said before what a column holds."""
    picked = mapper.picked_columns
    # Numbers that describe the trials, such as ages, are taken to be meant only in a block of their own.
    is_block = len(picked) > 1 and not _has_results(mapper)

    def is_early(column: Column) -> bool:
        is_meant = column.meaning.kind == "ignore" or is_block
        return part in ("visit", *NAMES) and is_meant and could_join(column, mapper)

    return {one.position: one.meaning for one in picked if can_have(one.meaning, part) or is_early(one)}


def _has_results(mapper: Mapper) -> bool:
    return any(column.meaning.kind == "numbers" for column in mapper.picked_columns)


def _changed(part: str, change: Callable[[Meaning], Meaning], session: Session) -> Session:
    mapper = Mapper(session)

    def used(column: Column) -> Meaning:
        """One that was plainly left out stays out when it is only swept up with the results around it."""
        is_meant = column.status == "proposed" or not _has_results(mapper)
        return (
            as_its_header_says(column, mapper) if is_meant and could_join(column, mapper) else column.meaning
        )

    return mapper.with_meanings({at: change(used(mapper.columns[at])) for at in _reached(mapper, part)})


def _with_part(part: str, session: Session, value: str | None) -> Session:
    return _changed(part, lambda meaning: with_part(meaning, part, value or ""), session)


def _waiting(mapper: Mapper) -> Element | None:
    at = [
        position
        for position, one in _reached(mapper, "visit").items()
        if one.kind != "numbers" and (one.visit or one.arm or one.outcome or one.time)
    ]
    return (
        tag("p.doubted", f"To use {letters(at)}, say what {'each' if at[1:] else 'it'} holds.")
        if at
        else None
    )


def _common(values: Sequence[Any]) -> Any:
    return values[0] if len(set(values)) == 1 else None


def _doubt(mapper: Mapper) -> Element | None:
    picked, clashes = mapper.picked_columns, words.clashes(mapper.columns)
    doubt = next(filter(None, (words.doubt(column, clashes) for column in picked)), None)
    if doubt is None:
        return caption(sentence(picked[0].reason)) if len(picked) == 1 and picked[0].reason else None

    def confirmed(session: Session) -> Session:
        now = Mapper(session)
        return now.with_meanings({column.position: column.meaning for column in now.picked_columns})

    is_guess = any(column.status == "proposed" for column in picked)
    return tag("p.doubted", doubt, " ", is_guess and button("It is right", confirmed, style="link"))


def _also_changed(mapper: Mapper) -> Element | None:
    if not (others := mapper.also_changed):
        return None
    shown = button(
        "Show the other columns",
        lambda now: Mapper(now).picking("columns", others, reveal=True),
        "Show",
        "link",
    )
    return tag("p.doubted", f"That also changed the reading of {letters(others)}. ", shown)


def _alike(mapper: Mapper) -> Element | None:
    """The clicked column stays first, so that its other words stay on offer."""
    first, picked = mapper.picked.at[0], set(mapper.picked.at)

    def pick(positions: list[int], session: Session) -> Session:
        return Mapper(session).picking("columns", dict.fromkeys([first, *positions]))

    offered = [
        Chip(f"“{word}” ({len(positions)})", partial(pick, positions), set(positions) == picked)
        for word, positions in patterns.alike([column.header for column in mapper.columns], first)
    ]
    return chips("Pick all with", offered[:_MOST_NAMES]) if offered else None


def _held(meaning: Meaning) -> Meaning:
    """Just what it holds. A difference between means is another thing than a mean, but its SE is still an SE."""
    return Meaning(
        meaning.kind, meaning.statistics, contrast=meaning.contrast * (meaning.statistics == ("mean",))
    )


def _holding(session: Session, new: Meaning | None) -> Session:
    """Results keep their visit, arm and outcome when the statistic changes."""
    mapper = Mapper(session)

    def changed(column: Column) -> Meaning | None:
        old = column.meaning
        if new is None or new.kind != "numbers":
            return new
        if old.kind != "numbers":
            return as_result(new, column, mapper)
        marks = tuple(mark for mark in old.marks if mark in MARKS)
        meaning = replace(old, statistics=new.statistics, marks=marks)
        return with_part(meaning, "contrast", new.contrast) if new.statistics == ("mean",) else meaning

    meanings = {one.position: changed(one) for one in mapper.picked_columns}
    return mapper.with_meanings(meanings | (_keeping_names(mapper) if new == Meaning("study") else {}))


def _keeping_names(mapper: Mapper) -> dict[int, Meaning]:
    """A column of codes that only tells namesakes apart is added to their names, and does not replace them."""
    (code, *more), named = mapper.picked_columns, [c for c in mapper.columns if c.meaning == Meaning("study")]
    if more or len(named) != 1 or named[0].status == "answered" or named[0] == code:
        return {}
    codes, names = (
        filled_down(mapper.grid.cells[slice(*mapper.table.body), c.position]) for c in (code, *named)
    )
    if any(variety(groups(codes), names) > 1) or not all(cell.isdecimal() for cell in codes):
        return {}
    return {named[0].position: Meaning("study"), code.position: Meaning("study", marks=("if_shared",))}


def _holds(meanings: Sequence[Meaning]) -> Element:
    def named(held: Meaning) -> str:
        return CONTRASTS.get(held.contrast) or words.what(held)

    now = _common(list(map(_held, meanings)))
    offered = (Chip(named(one), partial(_holding, new=one), one == now) for one in _USUAL)
    others = [one for one in _EVERYTHING if one not in _USUAL]
    chosen = None if now in _USUAL else now
    return chips(
        "Holds", offered, menu("Holds something else", others, chosen, _holding, named, "Something else…")
    )


def _has_column(mapper: Mapper, *kinds: str) -> bool:
    return any(column.meaning.kind in kinds for column in mapper.table.columns)


def _visits(mapper: Mapper) -> list[Child]:
    now = _common([meaning.visit for meaning in _reached(mapper, "visit").values()])
    visits = {**VISITS, "change": "Change", **({"": _BY_ROW} if _has_column(mapper, "visit") else {})}
    offered = (
        Chip(text, partial(_with_part, "visit", value=key), key == now) for key, text in visits.items()
    )
    return [
        chips("Visit", offered),
        now != "baseline" and _names(mapper, "time", "Time", [], "12 weeks…"),
    ]


def _arms(mapper: Mapper) -> Element:
    now = _common([meaning.arm or meaning.contrast for meaning in _reached(mapper, "arm").values()])
    roles = (
        Chip(text, partial(_with_part, "arm", value=role), role == now) for role, text in words.ROLES.items()
    )
    return _names(mapper, "arm", "Arm", list(roles), "Name it…")


def _names(mapper: Mapper, part: str, title: str, first: list[Chip], hint: str) -> Element:
    """The names that the sheet uses already, the words that the headers share, and a box for any other."""
    act = partial(_with_part, part)
    own = [getattr(meaning, part) for meaning in _reached(mapper, part).values()]
    now = _common(own)
    used = [name for name in _names_in_use(mapper, part) if name not in words.ROLES]
    is_long = len(used) > _MOST_NAMES
    names = dict.fromkeys(filter(None, [*([now] if is_long else used), _suggested(mapper, part)]))
    offered = [
        *first,
        *(Chip(name, partial(act, value=name), name == now) for name in names if name not in words.ROLES),
    ]
    is_by_row = _has_column(mapper, *{"arm": ("arm", "role"), "outcome": ("outcome", "scale")}.get(part, ()))
    if is_by_row or any(own):
        offered.append(Chip(_BY_ROW if is_by_row else "None", partial(act, value=""), now == ""))
    return chips(
        title,
        offered,
        is_long and menu(f"{title} in use", used, None, act, blank="Another…"),
        text_box(f"Name the {title.lower()}", None, act, placeholder=hint),
    )


def _suggested(mapper: Mapper, part: str) -> str:
    """What the picked headers have in common, unless that is only their statistic, or cannot be a time."""
    results = [column for column in mapper.picked_columns if column.meaning.kind == "numbers"]
    if len({column.meaning.statistics for column in results}) < 2:
        return ""
    said = " ".join(getattr(results[0].meaning, one) for one in NAMES if one != part).split()
    common = patterns.common_words([column.header for column in results]).split()
    # All of a name that is already given to another part is offered, so that it can be moved.
    name = " ".join([word for word in common if word not in said] or common)
    return name if part != "time" or time_in(name) else ""


def _names_in_use(mapper: Mapper, part: str) -> Iterator[str]:
    return filter(None, dict.fromkeys(getattr(column.meaning, part) for column in mapper.columns))


def _marked(session: Session, change: tuple[str, bool]) -> Session:
    return _changed("marks", lambda meaning: replace(meaning, marks=toggled(meaning.marks, change)), session)


def _with_level(session: Session, percent: float | None) -> Session:
    if percent is not None and not 50 <= percent < 100:
        raise DataError("The confidence level is a percentage, from 50 to 99.9.")
    return _changed("level", lambda meaning: replace(meaning, level=percent and percent / 100), session)


def _more(results: Sequence[Meaning]) -> Element:
    contrast, level = _common([one.contrast for one in results]), _common([one.level for one in results])
    statistics = {name for meaning in results for name in meaning.statistics}
    every = (*_SIZE_MARKS, *_RESULT_MARKS, *_ANSWERED_MARKS)
    ticked = [mark for mark in every if all(mark in meaning.marks for meaning in results)]
    marks = list(dict.fromkeys([*(_SIZE_MARKS if statistics == {"n"} else _RESULT_MARKS), *ticked]))
    act = partial(_with_part, "contrast")
    return fold(
        "More about these numbers",
        menu(
            "They describe",
            CONTRASTS,
            contrast if contrast in CONTRASTS else None,
            act,
            CONTRASTS.__getitem__,
            "One arm's results",
        ),
        ticks("They are", marks, ticked, _marked, MARKS.__getitem__),
        bool(statistics & {"ci", "ci_low", "ci_high"})
        and field(
            "Confidence level (%)",
            number_box("Confidence level", level and level * 100, _with_level, placeholder="95"),
        ),
    )
