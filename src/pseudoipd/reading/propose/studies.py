"""The columns that name each row's trial."""

import re
from statistics import median

from pseudoipd.reading.apply.numbers import is_numeric
from pseudoipd.reading.headers.words import labels_in
from pseudoipd.reading.meaning import Meaning
from pseudoipd.reading.propose.banners import is_known
from pseudoipd.reading.propose.draft import Draft, Entry, choice
from pseudoipd.trials.columnar import filled_down, groups, variety
from pseudoipd.wording import listed

_YEAR = re.compile(r"(19|20)\d\d[a-z]?\b")
_CITATION = re.compile(r"[^\W\d_].*(19|20)\d\d[a-z]?\)?|.* et al\.?")
_LONG_NAME = 60


def is_citation(text: str) -> bool:
    return len(text.split()) <= 8 and bool(_CITATION.fullmatch(text))


def name_trials(draft: Draft) -> None:
    """Short names come before full references, and those before numbers."""
    if draft.of_kind("study"):
        return
    headed = [entry for entry in draft.free if _names_a_study(entry)]
    first = next((entry for entry in draft.free if entry.text or entry.is_text), None)
    cited = [entry for entry in draft.free if entry.is_text and entry.share(is_citation) > 0.7]
    unheaded = (
        [first]
        if first and first.is_text and (not is_known(first.text) or first.is_headed("study", also=("arm",)))
        else []
    )
    if candidates := [entry for entry in headed if entry.is_text] or cited[:1] or headed or unheaded:
        best = min(candidates, key=_rank)
        best.read_as(Meaning("study"), "certain" if best in headed else "proposed")


def _names_a_study(entry: Entry) -> bool:
    if entry.is_headed("study", also=("name", "code", "year"), other_words=1):
        others = labels_in(entry.text)[1]
        is_year = entry.share(_YEAR.fullmatch) == 1 and "year" in labels_in(entry.text)[0]
        return not is_year and set(others) <= {"and", "country", "s"}
    return entry.is_headed("code", "name") and entry.text.lower() not in ("first", "last", "short")


def _rank(entry: Entry) -> tuple[object, ...]:
    labels = labels_in(entry.text)[0]
    is_vague = "study" not in labels or bool(re.search("ref|cit|pub", entry.text.lower()))
    is_long = median(map(len, entry.values)) > _LONG_NAME
    is_uncited = entry.share(is_citation) < 0.7
    return (
        entry.share(is_numeric) == 1,
        is_long,
        is_vague,
        is_uncited,
        len(entry.entries) * (not is_uncited),
        "code" in labels,
    )


def tell_trials_apart(draft: Draft) -> None:
    """Add the year or the study's number where one name stands for several trials."""
    draft.find_trials()
    named = draft.of_kind("study")
    if len(named) != 1 or named[0].told or named[0].share(_YEAR.search) > 0.7:
        return
    years = [
        entry for entry in draft.free if entry.is_headed("year", also=("study",)) and entry.share(_YEAR.match)
    ]
    numbers = [entry for entry in draft.free if labels_in(entry.text) == (frozenset({"study", "code"}), ())]
    for entry in (*years[:1], *numbers[:1]):
        part = filled_down(entry.cells, draft.trial)
        is_shared = variety(draft.trial, part, part != "") > 1
        if not is_shared.any() or (entry in numbers and len(entry.entries) == len(draft.rows)):
            continue
        names = listed(draft.labels().study[is_shared], 5)
        if entry in years:
            entry.read_as(Meaning("study", marks=("if_shared",)))
            draft.say("told_apart", f"{entry.header!r} tells apart the trials named {names}.")
            draft.find_trials()
        elif (variety(groups(part), draft.trial) == 1).all():
            question = (
                f"Rows of {names} differ in {entry.header!r}. Are they different trials, of different people?"
            )
            apart = choice("if they are different trials", {named[0]: "study", entry: "study"})
            draft.ask(
                "study", question, [entry], [apart, choice("if they are one trial", {entry: "moderator"})]
            )
