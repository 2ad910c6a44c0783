"""What the headers over numbers say, once each has been placed among the others."""

import re
from collections import Counter, defaultdict

from pseudoipd.reading.headers.fields import own_field
from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.pattern import read_together
from pseudoipd.reading.headers.roles import role_of
from pseudoipd.reading.meaning import VISITS, Meaning, field_of
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.reading.propose.names import APART, is_result
from pseudoipd.trials.columnar import key_of
from pseudoipd.trials.times import time_in
from pseudoipd.wording import listed

_ORDER = re.compile(r"[(\[]([^()]+?)(?: [-–−] | minus | vs\.? )([^()]+?)[)\]]")  # as in "MD (control - drug)"
_BOTH_ARMS = re.compile(r"[(\[]?\b([A-Za-z]+) ?(?:/|vs\.?|:) ?([A-Za-z]+)\b[)\]]?")
_LETTERS = {"b": "baseline", "p": "followup", "f": "followup", "c": "change"}
_QUANTILES = ("iqr", "q1", "q3", "range", "min", "max")


def read_headers(columns: list[Entry], may_name_arms: bool) -> None:
    orders = {
        entry: _ORDER.search(entry.text) for entry in columns if alone(_ORDER.sub("", entry.text)).effect
    }
    texts = [_ORDER.sub("", entry.text) if orders.get(entry) else entry.text for entry in columns]
    spelt: dict[object, str] = {}
    for entry, parse in zip(columns, read_together(texts, may_name_arms), strict=True):
        arm = f"{parse.arm or 'arm'} {parse.number}" if parse.number else parse.arm
        arm, name = spelt.setdefault(key_of(arm), arm), spelt.setdefault(parse.key, APART.join(parse.names))
        entry.take(
            Meaning("numbers", parse.statistics, parse.visit, parse.time, arm, name, level=parse.level)
        )
        entry.parse, entry.effect, entry.marks = parse, parse.effect, set(parse.marks)
        if order := orders.get(entry):
            entry.effect = (
                "between" if entry.effect == "difference" and not alone(order[1]).visit else entry.effect
            )
            entry.marks |= {"negated"} if role_of(order[1]) == "control" else set()
            entry.marks |= {"reduction"} if alone(order[1]).visit == "baseline" else set()
        if "_" in entry.text and (own := own_field(entry.text)) and not entry.told:
            entry.take(own)
            entry.effect, entry.is_whole = (
                "between" * bool(own.contrast),
                bool(own.contrast) or own.visit == "",
            )


def find_both_sizes(draft: Draft) -> None:
    """A column such as "N (treatment/control)", with cells such as "20/21"."""
    for entry in (entry for entry in draft.of_kind("moderator") if entry.is_whole or not entry.told):
        roles = (
            [role_of(alone(word).arm) for word in match.groups()]
            if (match := _BOTH_ARMS.search(entry.text))
            else []
        )
        if sorted(roles) == ["control", "treatment"] and alone(_BOTH_ARMS.sub(" ", entry.text))[:2] == (
            ("n",),
            "",
        ):
            sizes = {value: re.findall(r"\d+", value) for value in entry.entries}
            entry.read_as("moderator", "sizes")
            entry.codes = {
                v: {f"n@{roles[0]}": own[0], f"n@{roles[1]}": own[1]}
                for v, own in sizes.items()
                if len(own) == 2
            }


def find_coded_visits(draft: Draft, columns: list[Entry]) -> None:
    """Where rows are arms, "mean0" and "mean1" number visits. The b and p of "m_b" and "m_p" may name them."""
    codes = {e: e.parse.number if draft.is_long and e.parse.number else e.outcome.lower() for e in columns}
    found = sorted({code for entry, code in codes.items() if entry.is_centre and not entry.visit})
    numbers, letters = (
        [code for code in found if code.isdecimal()],
        [code for code in found if code in _LETTERS],
    )
    if len(numbers) > 1:
        readings = [
            {code: "baseline" if code == first else "followup" for code in numbers} for first in numbers[:2]
        ]
    else:
        readings = [{code: _LETTERS[code] for code in letters}] if "b" in letters and len(letters) > 1 else []
    for entry in columns if draft.is_long else ():
        entry.arm = ""
    coded = [entry for entry in columns if readings and codes[entry] in readings[0] and entry.statistics]

    def dated(entry: Entry, visits: dict[str, str]) -> Meaning:
        visit, is_number = visits[codes[entry]], codes[entry].isdecimal()
        time = f"T{codes[entry]}" * (is_number and visit != "baseline")
        return entry.but(visit=visit, time=time, outcome=entry.outcome * is_number)

    if "0" not in numbers and not all(entry.told for entry in coded):
        purposes = (
            listed(f"{code} is {VISITS[visit].lower()}" for code, visit in own.items()) for own in readings
        )
        options = {
            f"if {words}": {e: field_of(dated(e, own)) for e in coded}
            for words, own in zip(purposes, readings, strict=True)
        }
        draft.ask("coded_visits", f"What do {listed(readings[0])} in the headers stand for?", coded, options)
    for entry in coded:
        entry.take(dated(entry, readings[0]))


def place_repeated_sets(draft: Draft, columns: list[Entry]) -> None:
    """With "N, Mean, SD, N, Mean, SD", only its place tells whose each set is."""
    counts = Counter(entry.text for entry in columns)
    heads = [entry for entry in columns if counts[entry.text] > 1 and entry.statistics and is_result(entry)]
    if not heads or any(entry.arm for entry in columns if entry.is_location):
        return
    starts = [entry.position for entry in heads if entry.text == heads[0].text]
    leads = {
        e.position: alone(e.text).arm
        for e in draft.free
        if e.is_text and alone(e.text).arm and not alone(e.text).key
    }
    arms = [leads.get(max((at for at in leads if at < start), default=-1), "") for start in starts]
    if len(set(arms) - {""}) < len(starts):
        arms = [f"column set {count + 1}" for count in range(len(starts))]
    for text in (text for text, count in counts.items() if count == len(starts)):
        for entry, arm in zip((entry for entry in columns if entry.text == text), arms, strict=True):
            entry.arm = arm


def take_answers(draft: Draft, columns: list[Entry]) -> None:
    """What the user said. A field that names no arm, follow-up or outcome leaves these as the header has them."""
    others = [entry for entry in columns if not entry.told]
    names = {entry: entry.outcome for entry in columns if entry.told and not entry.is_whole}
    for entry, told in ((entry, entry.told) for entry in columns if entry.told):
        is_shared = (
            any(e.arm == entry.arm for e in others)
            and role_of(entry.arm) in ("", told.arm)
            and not entry.parse.number
        )
        keeps = {
            "arm": (is_shared or not told.arm) and "each" not in told.marks and not told.contrast,
            "visit": not told.visit and not told.contrast,
            "time": told.visit != "baseline",
            "outcome": any(e.outcome == entry.outcome and (e.statistics or e.visit) for e in others),
            "level": not told.level,
        }
        is_open = not entry.is_whole and not draft.answers.get("only")
        kept = {part: getattr(entry, part) for part, is_kept in keeps.items() if is_kept and is_open}
        entry.take(told)
        vars(entry).update(kept, effect="between" * bool(told.contrast))
    # Two outcomes that were given the same fields are still two.
    meanings = [entry.meaning for entry in names if entry.is_location]
    for entry, name in names.items() if len(set(meanings)) < len(meanings) else ():
        entry.outcome = name


def _fits(part: Entry, whole: Entry) -> bool:
    return all(own in ("", other) for own, other in zip(part.place, whole.place, strict=True))


def attach_spreads(draft: Draft) -> None:
    """A bare "SD" belongs to the mean that lacks one. If its header is repeated, that is the mean on its left."""
    columns = {entry.position: entry for entry in draft.of_kind("numbers")}
    counts = Counter(entry.text for entry in columns.values())
    heads = [e for e in columns.values() if e.is_location or (e.effect and e.holds_pairs)]
    placed = [e for e in heads if (e.effect or e.visit or e.arm or e.statistics) and not e.is_count]
    placed = [e for e in placed if e.first != "x" or not any(other.is_centre for other in heads)]
    spreads = [e for e in columns.values() if e.is_spread and e not in heads and not (e.told or e.is_whole)]
    served = {(e.place, bool(e.effect)) for e in columns.values() if e.is_spread and counts[e.text] == 1}
    unsure: dict[Entry, list[Entry]] = {}
    for entry in spreads:
        before = (columns.get(at) for at in range(entry.position - 1, -2, -1))
        left = next(other for other in before if not other or other in heads)
        fitting = [head for head in placed if _fits(entry, head) and (head.effect or not entry.effect)]
        own = [
            head for head in fitting if head.place == entry.place and bool(head.effect) == bool(entry.effect)
        ]
        lacking = [e for e in fitting if (e.place, bool(e.effect)) not in served and not e.holds_pairs]
        lacking = [e for e in lacking if e.first == "median" and entry.first in _QUANTILES] or lacking
        # An arm's spread names its arm, or is given for controls too. Any other is an effect's.
        is_of_arms = entry.arm or (
            draft.is_control is not None and (entry.is_filled & draft.is_control).any()
        )
        effects = [] if is_of_arms else [head for head in fitting if head.effect and not head.arm]
        if left and counts[entry.text] > 1 and _fits(entry, left):
            found = [left]
        elif effects and (left in effects or not (own or (draft.is_long and lacking))):
            found = [left] if left in effects else effects[:1]
        else:
            found = sorted(own, key=lambda head: head.marks != entry.marks)[:1] or lacking
        if len(found) > 1 and entry.values and not entry.is_weak:
            unsure[entry] = found
        if len(found) == 1 or entry in unsure:
            head = left if left in found else found[0]
            entry.outcome, entry.arm, entry.visit, entry.time = head.place
            entry.effect, entry.contrast = head.effect, head.contrast
            entry.marks |= head.marks & {"percent", "adjusted", "negated"}
    if unsure:
        visits = [
            visit
            for visit in VISITS
            if any(head.visit == visit for found in unsure.values() for head in found)
        ]
        options = {
            f"if at {VISITS[v].lower()}": {e: field_of(e.but(visit=v, arm="")) for e in unsure}
            for v in visits
        }
        options["to leave it out"] = dict.fromkeys(unsure, "ignore")
        draft.ask(
            "spread_visit", "The headers do not say which mean has the spread under {}.", [*unsure], options
        )


def attach_sizes(draft: Draft) -> None:
    """A repeated "n" goes with the arms, or the outcomes, or the means, in their order."""
    repeated = defaultdict(list)
    for entry in (entry for entry in draft.open if entry.is_shared):
        repeated[entry.text, entry.place].append(entry)
    for sizes in (sizes for sizes in repeated.values() if len(sizes) > 1):
        heads = [head for head in draft.results if is_result(head) and _fits(sizes[0], head)]
        for parts in (("arm",), ("outcome",), ("outcome", "arm"), ("outcome", "arm", "visit", "time")):
            places = dict.fromkeys(tuple(getattr(head, part) for part in parts) for head in heads)
            if len(places) == len(sizes):
                for entry, place in zip(sizes, places, strict=True):
                    vars(entry).update(zip(parts, place, strict=True))
                break


def name_follow_ups(draft: Draft) -> None:
    """A lone follow-up needs no name; several each need one. T1 is the baseline if there is no other."""
    columns = draft.of_kind("numbers")
    everywhere = {entry.time for entry in columns if entry.is_location} - {""}
    for outcome in dict.fromkeys(entry.outcome for entry in columns):
        own = [entry for entry in columns if entry.outcome == outcome]
        located = [entry for entry in own if entry.is_location] or [e for e in columns if e.is_location]
        times = {entry.time for entry in located} - {""}
        if "T1" in times and len(times) > 1 and not any(entry.visit == "baseline" for entry in located):
            times.remove("T1")
            for entry in (entry for entry in own if entry.time == "T1" and not entry.told):
                entry.visit, entry.time = "baseline", ""
                entry.doubt("T1 is taken for the baseline, as there is no other.")
        is_one = (
            len(times) == 1
            and len({e.time for e in located if e.visit in ("", "followup") and not e.contrast}) < 2
        )
        for entry in (entry for entry in own if entry.visit != "baseline" and not entry.is_whole):
            if entry.is_shared:
                entry.time *= len(everywhere - {"T1"} | times) > 1 and entry.time in everywhere
            elif is_one:
                entry.time = min(times) * bool(time_in(min(times)) or len(everywhere - {"T1"}) > 1)
            elif times and not entry.time:
                entry.time = "change" if entry.visit == "change" else "unnamed follow-up"
