"""Cells that say something of their own: a label, a unit, a footnote, a code for a missing value."""

import re
from functools import partial

import numpy as np

from pseudoipd.notes import Remedy
from pseudoipd.reading.apply.account import shortened
from pseudoipd.reading.apply.numbers import (
    COUNTS,
    ENDS,
    GROUPED,
    ONE,
    PAIRS,
    THREE,
    TWO,
    holds_two,
    is_numeric,
    plain_numbers,
    tidy,
)
from pseudoipd.reading.headers.parsing import CENTRES, SPREADS, alone
from pseudoipd.reading.headers.words import pieces_at, words_of
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.trials.columnar import each

_WORDS = re.compile(r"[(\[]?(?:95 ?% ?)?[A-Za-z][A-Za-z. ]*(?:\([A-Za-z ]+\))?[)\]]? ?[=:]?")
_FOOTNOTE = re.compile(r"(?:^|(?<=[ ;.]))([*†‡§¶]+)[ =:]*([^*†‡§¶]+)")
_MARK = re.compile(r"[*†‡§¶]+")
_PREAMBLE = re.compile(r"\b(values?|are|were|given|presented|shown|as)\b", re.IGNORECASE)
_MISFIT = re.compile(
    r"\b(SEM?s?|IQRs?)\b(?![ =]*\d)|(?i:standard errors?|\bmedians?\b|(%|percent\w*) change|geometric)"
)
_DONE = re.compile(r"from|conver|calculat|comput|deriv|estimat|transform|imput|\bto SD|→|->", re.IGNORECASE)
_TELLING = frozenset({"se", "var", "median", "iqr", "range", "ci", "change", "reduction", "percent"})
_SUMMARIES = frozenset({"mean", "median", "sd", "se", *PAIRS})
_MISSING_CODES = re.compile(r"-?9{3,}|-99|-?888+|-?777+")
_PROOF = r"\d{0}(?:\d\d?(?![\d.,])|\d{{4}})|(?<![\d.,])(?:0|\d{{4,}}){0}\d"


def read_labels(draft: Draft) -> None:
    footnotes = {
        mark: note.strip(" ;.") for remark in draft.remarks for mark, note in _FOOTNOTE.findall(remark)
    }
    footnotes = {mark: note for mark, note in footnotes.items() if _is_telling(note)}
    for entry in (entry for entry in draft.of_kind("numbers") if "both" not in entry.meaning.marks):
        names = entry.meaning.statistics
        has_choice = sum(name in CENTRES for name in names) > 1 or (names[0] in SPREADS and len(names) > 1)
        if has_choice:
            entry.change(statistics=_by_shape("1 (1)", names)[: 1 + (names[0] in CENTRES and len(names) > 2)])
        if has_choice or plain_numbers(entry.cells) is None:
            unit = _shared_unit(entry)
            entry.encode(
                partial(_reading, entry.meaning.statistics, names if has_choice else (), unit, footnotes)
            )
        _drop_missing_codes(entry)
    _follow_spreads(draft)


def _is_telling(note: str) -> bool:
    words = words_of(note)
    return any(piece.meaning in _TELLING for at in range(len(words)) for piece in pieces_at(words, at))


def _summary(label: str) -> tuple[str, ...]:
    """The statistics of a label such as "SE" or "median (IQR)", if it says nothing else."""
    parse = alone(label)
    is_bare = not (parse.key or parse.visit or parse.arm or parse.effect) and len(label.strip("([]) =:")) > 1
    return parse.statistics if is_bare and _SUMMARIES.issuperset(parse.statistics) else ()


def _shared_unit(entry: Entry) -> str:
    """A unit that follows every number of a column."""
    numbers = [tidy(value) for value in entry.values if re.search(r"\d", value)]
    endings = {match[0] if (match := re.search(r"[A-Za-z/]+$", value)) else "" for value in numbers}
    unit = endings.pop() if len(endings) == 1 and len(numbers) > 1 else ""
    return "" if _summary(unit) else unit


def _reading(
    names: tuple[str, ...], choices: tuple[str, ...], unit: str, footnotes: dict[str, str], value: str
) -> dict[str, str] | None:
    if not (footnotes or choices) and is_numeric(value):
        return None
    text, labelled, said = tidy(value).removesuffix(unit).strip(), [], {}
    for match in reversed(list(_WORDS.finditer(text))):
        if found := _summary(match[0]):
            labelled += found
            opens = match[0][0] in "([" and not match[0].rstrip(" =:").endswith((")", "]"))
            text = (text[: match.start() + opens] + text[match.end() :]).strip(" ,")
    for note in (footnotes[mark] for mark in _MARK.findall(value) if mark in footnotes):
        found = _summary(_PREAMBLE.sub("", note).strip())
        labelled += found
        said["reason"] = f"footnoted {shortened(note)!r}" + (
            ", and read so" if found else "; check that it is what its header says"
        )
    own = _by_shape(text, choices) if choices else names
    if labelled and own[0] in CENTRES | SPREADS:
        centre, spread = (
            next((name for name in labelled if name in kind), "") for kind in (CENTRES, SPREADS)
        )
        kept = own[1:] if centre in ("", own[0]) else ()
        own = (
            (spread or own[0],) if own[0] in SPREADS else (centre or own[0], *([spread] if spread else kept))
        )
    if own != names and own[0] in CENTRES | SPREADS:
        said["statistics"] = " ".join(own)
    return said | {"text": text} if text != tidy(value) and re.search(r"\d", text) else said


def _by_shape(text: str, names: tuple[str, ...]) -> tuple[str, ...]:
    """Where a header offers a choice, as "Mean (SD) or median (IQR)" does, the cell's shape decides."""
    pairs = [name for name in names if name in PAIRS]
    singles = [name for name in names if name in SPREADS and name not in PAIRS]
    if names[0] in SPREADS:
        return (pairs[0],) if pairs and not ONE.fullmatch(text) and ENDS.fullmatch(text) else names[:1]
    if THREE.fullmatch(text) and not TWO.fullmatch(text):
        return ("mean" if pairs == ["ci"] else "median", *(pairs if len(pairs) == 1 else ()))
    return ("mean", *singles[:1]) if singles or not holds_two(text) else ("mean",)


def _follow_spreads(draft: Draft) -> None:
    """Under "Mean/median", a number is a median where the next cell holds quartiles."""
    by_position = {entry.position: entry for entry in draft.of_kind("numbers")}
    for entry in by_position.values():
        spread = by_position.get(entry.position + 1)
        if entry.parse.statistics == ("mean", "median") and spread and not entry.told:
            entry.mark("by_row")
            for said in spread.codes.values():
                if said.get("statistics") in ("iqr", "range"):
                    said[f"centre@{entry.position}"] = "median"


def _drop_missing_codes(entry: Entry) -> None:
    """999 is a code for a missing value if the rest of its column is far smaller."""
    codes = [
        value
        for value in entry.entries
        if len(value) > 2 and value[-1] in "789" and _MISSING_CODES.fullmatch(value)
    ]
    if not codes:
        return
    others = np.abs(entry.numbers[~np.isin(entry.cells, codes)])
    largest = np.nanmax(others, initial=0)
    for code in codes:
        is_impossible = code[0] == "-" and entry.meaning.statistics[0] in (*COUNTS, "sd", "se")
        is_odd = largest < abs(float(code)) / 5 or (
            code[0] == "-" and (entry.numbers[~np.isin(entry.cells, codes)] >= 0).all()
        )
        if is_impossible or (largest and is_odd):
            entry.codes[code] = {"text": "", "reason": "taken as a code for a missing value"}


def flag_comments(draft: Draft) -> None:
    """A remark such as "SE, not SD" cannot be acted on, but must not go unnoticed."""

    def is_doubt(text: str) -> bool:
        return bool(_MISFIT.search(text) and not _DONE.search(text))

    advice = "check that the numbers are what their headers say"
    for entry in (entry for entry in draft.of_kind("moderator") if entry.is_headed("comment", other_words=1)):
        for at in np.flatnonzero(each(is_doubt, entry.cells, bool)):
            draft.flag(
                "comment",
                f"{entry.header} says {shortened(entry.cells[at])!r} in row {draft.rows[at] + 1}; {advice}",
                at,
                entry,
            )
    by_position = {entry.position: entry for entry in draft.of_kind("numbers")}
    for row, column, text in draft.grid.comments:
        if column in by_position and row in draft.rows and is_doubt(text):
            message = f"a comment in row {row + 1} says {shortened(text)!r}; {advice}"
            draft.flag("comment", message, int(np.searchsorted(draft.rows, row)), by_position[column])


def decimal_mark(draft: Draft) -> str:
    """It matters only for a cell such as 1,234 or 1.234, and other cells usually show it."""
    if told := draft.answers.get("decimal"):
        return told
    columns = draft.of_kind("numbers")
    typed = {
        entry: " ".join(entry.cells[~draft.grid.has_decimal_point[draft.rows, entry.position]])
        for entry in columns
    }
    text = re.sub(r"[(\[]\d+,\d+[)\]]", "", " ".join(typed.values()))
    marks = [mark for mark in ".," if mark in text and re.search(_PROOF.format(re.escape(mark)), text)]
    if len(marks) == 1:
        return marks[0]
    numbers = re.findall(
        r"[\d.,]+", " ".join(own for entry, own in typed.items() if entry.meaning.statistics[0] not in COUNTS)
    )
    grouped = [number for number in numbers if GROUPED.fullmatch(number)]
    has_hundreds = not marks and any(len(number) == 3 and number.isdecimal() for number in numbers)
    if doubtful := next((number for number in grouped if "," in number or has_hundreds), None):
        remedies = [
            Remedy(
                "decimal",
                mark,
                f"if it is {'a little over ' + doubtful[:-4] if mark in doubtful else 'over a thousand'}",
            )
            for mark in ".,"
        ]
        draft.ask(
            "decimal",
            f"The mark in {doubtful} may set off decimals or thousands. Which is the decimal mark?",
            [],
            remedies,
        )
    return "."
