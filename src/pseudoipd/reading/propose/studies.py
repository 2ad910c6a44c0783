"""The columns that name each row's trial."""

import re
from statistics import median

from pseudoipd.reading.apply.numbers import is_numeric
from pseudoipd.reading.headers.words import labels_in
from pseudoipd.reading.propose.banners import is_known
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.trials.columnar import Values, filled_down, groups, variety
from pseudoipd.wording import listed

_YEAR = re.compile(r"(19|20)\d\d[a-z]?\b")
_CITATION = re.compile(r"[^\W\d_].*(19|20)\d\d[a-z]?\)?|.* et al\.?")
_LONG_NAME = 60


def is_citation(text: str) -> bool:
    return len(text.split()) <= 8 and bool(_CITATION.fullmatch(text))


def name_trials(draft: Draft) -> None:
    headed = list(filter(_names_a_study, draft.free))
    texts = [entry for entry in draft.free if entry.is_text]
    cited = [entry for entry in texts if entry.share(is_citation) > 0.7]
    first = [e for e in draft.free if e.text or e.is_text][:1]
    first = [e for e in first if e.is_text and (not is_known(e.text) or e.is_headed("study", also=["arm"]))]
    candidates = [entry for entry in headed if entry.is_text] or cited[:1] or headed or first
    if candidates and not draft.of_kind("study"):
        best = min(candidates, key=_rank)
        best.read_as("study", doubt="" if best in headed else "Its header does not say that it names trials.")


def _names_a_study(entry: Entry) -> bool:
    if entry.is_headed("study", also=("name", "code", "year"), others=1):
        return entry.share(_YEAR.fullmatch) < 1 and set(labels_in(entry.text)[1]) <= {"and", "country", "s"}
    return entry.is_headed("code", "name") and entry.text.lower() not in ("first", "last", "short")


def _rank(entry: Entry) -> tuple[object, ...]:
    """Short names come before full references, and those before numbers. Of two citations, the coarser wins."""
    labels, is_cited = labels_in(entry.text)[0], entry.share(is_citation) > 0.7
    is_vague = "study" not in labels or bool(re.search("ref|cit|pub", entry.text.lower()))
    is_long = median(map(len, entry.values)) > _LONG_NAME
    variants = len(entry.entries) * is_cited
    return entry.share(is_numeric) == 1, is_long, is_vague, not is_cited, variants, "code" in labels


def tell_trials_apart(draft: Draft) -> None:
    """Where one name stands for several trials, its year is added. A rival grouping by numbers is asked about."""
    if len(named := draft.of_kind("study")) != 1 or (name := named[0]).told:
        return
    years = [e for e in draft.free if e.is_headed("year", also=["study"]) and e.share(_YEAR.match)]
    for entry in years[: name.share(_YEAR.search) < 0.7]:
        if (is_shared := _differs(draft.trial, filled_down(entry.cells, draft.trial))).any():
            names = listed(draft.study[is_shared], 5)
            draft.say("told_apart", f"{entry.header!r} tells apart the trials named {names}.")
            entry.read_as("study", "if_shared")
            draft.find_trials()
    for entry in [e for e in draft.free if e.is_headed("study", also=["code"]) and e.has_numbers][:1]:
        code = filled_down(entry.cells, draft.trial)
        splits, joins = _differs(draft.trial, code), _differs(groups(code), draft.trial) & (code != "")
        if splits.any() != joins.any() and 1 < len(entry.entries) < len(draft.rows):
            names = listed(draft.study[splits | joins], 4)
            by_code = {entry: "study"} | ({name: "study"} if splits.any() else {})
            options = {
                f"to go by {name.header!r}": {entry: "moderator"},
                f"to go by {entry.header!r}": by_code,
            }
            question = (
                f"{{}} groups the rows into trials in another way than {name.header!r} does, for {names}."
            )
            draft.ask("study", question, [entry], options, rows=splits | joins)


def _differs(group: Values, values: Values) -> Values:
    return variety(group, values, values != "") > 1
