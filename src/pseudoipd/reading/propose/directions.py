"""Which way is better on each scale. Scales that run the other way have their signs reversed."""

import re

from pseudoipd.notes import Remedy
from pseudoipd.reading.answers import cell_key
from pseudoipd.reading.apply.account import shortened
from pseudoipd.reading.headers.entries import direction_of, way_named
from pseudoipd.reading.headers.vocabulary import YES
from pseudoipd.reading.headers.words import labels_in
from pseudoipd.reading.propose.draft import Draft, Entry

_WAY = re.compile(r"(?i)(high|low)(er)?.*(better|worse|more|less|good|bad|score)|(?-i:Dir\b)|_dir\b|\bsign\b")
_SAYS_BETTER = re.compile(r"(?i)(high|low).*(better|worse)")
_DIRECTIONS = ("direction", "higher_is_better", "lower_is_better")


def find_direction(draft: Draft) -> None:
    """Which way is better. A mark for reversed scales does not say, and is asked about."""
    for entry in draft.free:
        labels, others = labels_in(entry.text)
        is_headed = entry.is_headed("direction", also=("scale", "outcome"), others=2)
        is_headed &= {"effect", "result", "results", "finding"}.isdisjoint(others)
        if draft.of_kind(*_DIRECTIONS):
            break
        if entry.is_flag and entry.is_headed(*_DIRECTIONS[1:], others=2):
            entry.read_as("higher_is_better" if "higher_is_better" in labels else "lower_is_better")
        elif is_headed and (entry.share(way_named) == 1 or entry.share(_SAYS_BETTER.match)):
            entry.read_as("direction")
        elif (
            entry.is_flag
            and (is_headed or "reversed" in labels or _WAY.search(entry.text))
            and not entry.is_yes.all()
            and entry.is_yes.any()
        ):
            options = {
                f"if {way} is better there": {entry: f"{way}_is_better"} for way in ("higher", "lower")
            }
            options["if the numbers have been reversed already"] = {entry: "moderator"}
            question = "{} marks some scales as running the other way. What holds where it is 1, yes or true?"
            draft.ask("reversed", question, [entry], options, mixed=True, rows=slice(None))
            break
    for entry in draft.of_kind(*_DIRECTIONS):
        entry.codes = {
            v: {"direction": way} for v in (*entry.entries, "") if (way := _direction_in(entry, v))
        } | entry.codes
        _ask_about_unread(draft, entry)


def _direction_in(entry: Entry, value: str) -> str:
    if entry.kind == "direction":
        return direction_of(value, entry.text)
    is_higher = (value.lower() in YES) == (entry.kind == "higher_is_better")
    return ("higher" if is_higher else "lower") * bool(value or entry.told)


def _ask_about_unread(draft: Draft, entry: Entry) -> None:
    """An entry that does not say which way is better matters once it is pooled with other entries."""
    for value in (value for value in entry.entries if value not in entry.codes):
        rows = entry.cells == value
        cells = [cell_key(draft.table, row, entry.position) for row in draft.rows[rows].tolist()]
        options: dict[str, object] = {
            f"if {way} is better": Remedy("cells", dict.fromkeys(cells, f"{way} is better"))
            for way in ("higher", "lower")
        }
        options["if all the scales run the same way"] = {entry: "moderator"}
        question = f"Which way is better where {{}} says {shortened(value)!r}?"
        draft.ask("direction", question, [entry], options, mixed=True, rows=rows)
