"""What the headers over numbers say, once each has been placed among the others."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from pseudoipd.reading.headers.fields import own_field
from pseudoipd.reading.headers.parsing import SPREADS, alone
from pseudoipd.reading.headers.pattern import read_together
from pseudoipd.reading.headers.roles import role_of
from pseudoipd.reading.headers.vocabulary import WEAK
from pseudoipd.reading.meaning import SHARED, VISITS, Meaning, field_of
from pseudoipd.reading.propose.draft import MODERATOR, Draft, Entry, choice
from pseudoipd.reading.propose.names import arm_of, is_location
from pseudoipd.trials.columnar import Values, key_of
from pseudoipd.trials.times import time_in
from pseudoipd.wording import listed

# As in "MD (control - drug)".
_ORDER = re.compile(r"[(\[]([^()]+?)(?: [-–−] | minus | vs\.? )([^()]+?)[)\]]")
_BOTH_ARMS = re.compile(r"[(\[]?\b([A-Za-z]+) ?(?:/|vs\.?|:) ?([A-Za-z]+)\b[)\]]?")
_SLASH = re.compile(r" ?(?:/|vs\.?|:) ?")
_LETTERS = {"b": "baseline", "p": "followup", "f": "followup", "c": "change"}


def read_headers(draft: Draft) -> list[Entry]:
    """The columns that may hold results, each with what its header says."""
    columns = [
        e
        for e in draft.entries
        if (e.is_free and not e.is_text and e.text) or (e.told and e.told.kind == "numbers")
    ]
    columns = [entry for entry in columns if not _holds_both_sizes(entry)]
    orders = {
        entry: _ORDER.search(entry.text) for entry in columns if alone(_ORDER.sub("", entry.text)).effect
    }
    texts = [_ORDER.sub("", entry.text) if orders.get(entry) else entry.text for entry in columns]
    spellings: dict[object, str] = {}
    for entry, parse in zip(columns, read_together(texts), strict=True):
        if order := orders.get(entry):
            is_backwards = role_of(order[1]) == "control" or alone(order[1]).visit == "baseline"
            is_within = bool(alone(order[1]).visit)
            marks = {"reduction" if is_within else "negated"} if is_backwards else set()
            parse = parse._replace(
                marks=parse.marks | marks,
                effect="difference" if is_within else parse.effect.replace("difference", "between"),
            )
        entry.parse = parse
        name = spellings.setdefault(parse.key, " · ".join(parse.names))
        arm = spellings.setdefault(key_of(arm_of(parse)), arm_of(parse))
        marks = tuple(sorted(parse.marks))
        entry.meaning = Meaning(
            "numbers", parse.statistics, parse.visit, parse.time, arm, name, "", marks, parse.level
        )
        if (own := own_field(entry.text)) and entry.text not in ("r", "events", "n", "clusters"):
            entry.meaning, entry.parse = (
                own,
                parse._replace(effect="between" if own.contrast else "", pieces=()),
            )
    return columns


def _holds_both_sizes(entry: Entry) -> bool:
    """A column such as "N (treatment/control)", with cells such as "20/21"."""
    match = _BOTH_ARMS.search(entry.text)
    roles = [role_of(word) for word in match.groups()] if match and not entry.told else []
    if sorted(roles) != ["control", "treatment"] or alone(_BOTH_ARMS.sub(" ", entry.text))[:4] != (
        ("n",),
        "",
        "",
        "",
    ):
        return False
    parts = {value: _SLASH.split(value) for value in entry.entries}
    if not parts or not all(len(own) == 2 and "".join(own).isdecimal() for own in parts.values()):
        return False
    entry.read_as(Meaning("numbers", ("n",), marks=("both",)))
    entry.codes = {
        value: {f"n@{role}": n for role, n in zip(roles, own, strict=True)} for value, own in parts.items()
    }
    return True


def number_visits(draft: Draft, columns: list[Entry]) -> None:
    """Where rows are arms, the 0 and 1 of "mean0" and "mean1" number visits."""
    numbered = [entry for entry in columns if entry.parse.number and not entry.parse.arm]
    numbers = sorted(
        {entry.parse.number for entry in numbered if entry.meaning.statistics[:1] in (("mean",), ("median",))}
    )
    for entry in columns:
        entry.change(arm="")
    numbered = [
        entry
        for entry in numbered
        if entry.parse.number in numbers and len(numbers) > 1 and entry.meaning.statistics
    ]

    def dated(entry: Entry, baseline: str) -> Meaning:
        is_first = entry.parse.number == baseline
        return replace(
            entry.meaning,
            visit="baseline" if is_first else "followup",
            time="" if is_first else f"T{entry.parse.number}",
        )

    if numbered and numbers[0] != "0" and not all(entry.told for entry in numbered):
        remedies = [
            choice(f"if {first} is the baseline", {e: field_of(dated(e, first)) for e in numbered})
            for first in numbers[:2]
        ]
        draft.ask(
            "visit_numbers",
            f"Each row is an arm, so {listed(numbers)} in the headers number visits. Which is the baseline?",
            numbered,
            remedies,
        )
    for entry in numbered:
        entry.meaning = dated(entry, numbers[0])


def _place(meaning: Meaning) -> tuple[str, ...]:
    return meaning.outcome, meaning.arm, meaning.visit, meaning.time


def _fits(part: Meaning, whole: Meaning) -> bool:
    return all(own in ("", other) for own, other in zip(_place(part), _place(whole), strict=True))


def _adopt(entry: Entry, head: Entry) -> None:
    own = head.meaning
    marks = {*entry.meaning.marks, *(set(own.marks) & {"percent", "adjusted", "negated"})}
    entry.change(
        outcome=own.outcome,
        arm=own.arm,
        visit=own.visit,
        time=own.time,
        contrast=own.contrast,
        marks=tuple(sorted(marks)),
    )
    entry.parse = entry.parse._replace(effect=head.parse.effect)


def place_repeated_sets(draft: Draft, columns: list[Entry]) -> None:
    """With "N, Mean, SD, N, Mean, SD", only its place tells whose each set is."""
    counts = Counter(entry.text for entry in columns)
    heads = [
        e
        for e in columns
        if counts[e.text] > 1
        and e.meaning.statistics
        and is_location(e.meaning)
        and not e.meaning.arm
        and not e.parse.effect
    ]
    if not heads or any(entry.meaning.arm for entry in columns if is_location(entry.meaning)):
        return
    size = counts[heads[0].text]
    starts = [entry.position for entry in heads if entry.text == heads[0].text]
    named = [e for e in draft.free if e.is_text and alone(e.text).arm and not alone(e.text).key]
    leads = [
        max((e for e in named if after < e.position < start), key=lambda e: e.position, default=None)
        for after, start in zip([-1, *starts], starts, strict=False)
    ]
    arms = [alone(lead.text).arm if lead else "" for lead in leads]
    if len(set(arms) - {""}) < size:
        arms = [f"column set {count}" for count in range(1, size + 1)]
    seen: Counter[str] = Counter()
    for entry in (entry for entry in columns if counts[entry.text] == size):
        entry.change(arm=arms[seen[entry.text]])
        seen[entry.text] += 1


def attach_spreads(draft: Draft, columns: list[Entry], is_long: bool, is_control: Values | None) -> None:
    """A bare "SD" belongs to the mean that lacks one. If its header is repeated, that is the mean on its left."""
    counts = Counter(entry.text for entry in columns)
    heads = [entry for entry in columns if is_location(entry.meaning) or _is_effect(entry)]
    if any(entry.meaning.statistics[:1] in (("mean",), ("median",)) for entry in heads):
        heads = [entry for entry in heads if entry.meaning.statistics != ("x",)]
    spreads = [
        e for e in columns if e not in heads and SPREADS.intersection(e.meaning.statistics[:1]) and not e.told
    ]
    served = {
        (_place(entry.meaning), bool(entry.parse.effect)) for entry in spreads if counts[entry.text] == 1
    }
    by_position = {entry.position: entry for entry in columns}
    unsure: dict[Entry, list[Entry]] = {}
    for entry in spreads:
        at = entry.position - 1
        while at in by_position and by_position[at] not in heads:
            at -= 1
        left = by_position.get(at)
        fitting = [
            head
            for head in heads
            if _fits(entry.meaning, head.meaning)
            and _is_head(head)
            and (head.parse.effect or not entry.parse.effect)
        ]
        effects = [head for head in fitting if head.parse.effect and not head.meaning.arm]
        own = [
            head
            for head in fitting
            if _place(head.meaning) == _place(entry.meaning)
            and bool(head.parse.effect) == bool(entry.parse.effect)
        ]
        lacking = [
            head
            for head in fitting
            if (_place(head.meaning), bool(head.parse.effect)) not in served and not head.holds_pairs
        ]
        if entry.meaning.statistics[0] in ("iqr", "q1", "q3", "range", "min", "max"):
            lacking = [head for head in lacking if "median" in head.meaning.statistics] or lacking
        is_of_controls = is_control is not None and bool((entry.is_filled & is_control).any())
        if left and _fits(entry.meaning, left.meaning) and counts[entry.text] > 1:
            _adopt(entry, left)
        elif (
            effects
            and not is_of_controls
            and not (entry.parse.effect and own)
            and (entry.parse.effect or not own or left in effects)
            and (not is_long or left in effects or entry.parse.effect or not lacking)
        ):
            _adopt(entry, left if left in effects else effects[0])
        elif own:
            _adopt(entry, next((head for head in own if head.meaning.marks == entry.meaning.marks), own[0]))
        elif len(lacking) == 1:
            _adopt(entry, lacking[0])
        elif lacking and entry.values and entry.parse.spelling("statistic") not in WEAK:
            _adopt(entry, left if left in lacking else lacking[0])
            unsure[entry] = lacking
    visits = [
        visit
        for visit in VISITS
        if any(head.meaning.visit == visit for heads in unsure.values() for head in heads)
    ]
    if unsure:
        remedies = [
            choice(
                f"if at {VISITS[visit].lower()}",
                {e: field_of(replace(e.meaning, visit=visit, arm="")) for e in unsure},
            )
            for visit in visits
        ]
        remedies.append(choice("to leave it out", dict.fromkeys(unsure, "ignore")))
        draft.ask(
            "spread_visit",
            f"The header does not say which mean this spread belongs to: {listed((e.header for e in unsure), 4)}.",
            list(unsure),
            remedies,
        )


def _is_effect(entry: Entry) -> bool:
    """Whether it holds the effect itself, perhaps with its interval."""
    return bool(entry.parse.effect) and (is_location(entry.meaning) or entry.holds_pairs)


def _is_head(entry: Entry) -> bool:
    meaning = entry.meaning
    return bool(
        meaning.statistics or meaning.visit or meaning.arm or entry.parse.effect
    ) and meaning.statistics[:1] != ("events",)


def attach_sizes(columns: list[Entry]) -> None:
    """A repeated "n" goes with the arms, or the means, in their order."""
    heads = [entry for entry in columns if is_location(entry.meaning) and _is_result(entry)]
    repeated = defaultdict(list)
    for entry in (e for e in columns if e.meaning.statistics and SHARED.issuperset(e.meaning.statistics)):
        repeated[entry.text, entry.meaning].append(entry)
    for (_, meaning), sizes in repeated.items():
        fitting = [head.meaning for head in heads if _fits(meaning, head.meaning)]
        for parts in (
            (("arm",), ("outcome",), ("outcome", "arm"), ("outcome", "arm", "visit", "time"))
            if len(sizes) > 1
            else ()
        ):
            places = list(dict.fromkeys(tuple(getattr(head, part) for part in parts) for head in fitting))
            if len(places) == len(sizes):
                for entry, place in zip(sizes, places, strict=True):
                    entry.change(**dict(zip(parts, place, strict=True)))
                break


def _is_result(entry: Entry) -> bool:
    meaning = entry.meaning
    return bool(meaning.statistics or meaning.visit or meaning.arm) and not entry.parse.effect


def take_answers(columns: list[Entry], only: bool) -> None:
    """What the user said. A field that names no arm, follow-up or outcome leaves these as the header has them."""
    others = [entry.meaning for entry in columns if not entry.told]
    headers = {entry: entry.meaning for entry in columns}
    for entry in columns:
        if not (told := entry.told):
            continue
        if set(told.marks) & {"whole", "divided"} and not entry.is_told_whole:
            entry.read_as(replace(entry.meaning, statistics=("n",), marks=told.marks))
            continue
        own, is_open = headers[entry], not entry.is_told_whole and not only
        is_same_arm = not told.arm or (
            any(m.arm == own.arm for m in others)
            and role_of(own.arm) in ("", told.arm)
            and not own.arm.startswith("arm ")
        )
        keeps = {
            "arm": is_same_arm and "each" not in told.marks and not told.contrast,
            "visit": not told.visit and not told.contrast,
            "time": told.visit != "baseline",
            "outcome": any(m.outcome == own.outcome and m.statistics for m in others),
            "level": not told.level,
        }
        entry.read_as(
            replace(
                told, **{part: getattr(own, part) for part, is_kept in keeps.items() if is_kept and is_open}
            )
        )
        entry.parse = entry.parse._replace(effect="between" if told.contrast else "")
    # Two outcomes that were given the same fields are still two.
    counts = Counter(entry.meaning for entry in columns if entry.told)
    if any(counts[entry.meaning] > 1 for entry in columns if entry.told and is_location(entry.meaning)):
        for entry in (entry for entry in columns if entry.told and not entry.is_told_whole):
            entry.change(outcome=headers[entry].outcome)


def settle_visits(draft: Draft, columns: list[Entry]) -> None:
    """A lone follow-up needs no name; several each need one. T1 is the baseline if there is no other."""
    by_outcome = defaultdict(list)
    for entry in columns:
        by_outcome[entry.meaning.outcome].append(entry)
    everywhere = _times(columns)
    for own in by_outcome.values():
        times = _times(own) or ([] if any(is_location(e.meaning) for e in own) else everywhere)
        if (
            "T1" in times
            and len(times) > 1
            and not any(e.meaning.visit == "baseline" and is_location(e.meaning) for e in own)
        ):
            times.remove("T1")
            for entry in (entry for entry in own if entry.meaning.time == "T1" and not entry.told):
                entry.change(visit="baseline", time="")
                entry.status, entry.reason = "proposed", "T1 is taken for the baseline, as there is no other."
        is_one = len(times) == 1 and not _has_untimed_twin(own)
        for entry in (
            entry for entry in own if entry.meaning.visit != "baseline" and not entry.is_told_whole
        ):
            if SHARED.issuperset(entry.meaning.statistics):
                is_own = (
                    entry.meaning.time in (everywhere if not entry.meaning.outcome else times)
                    and len(everywhere) > 1
                )
                entry.change(time=entry.meaning.time if is_own else "")
            elif is_one:
                entry.change(time=times[0] if time_in(times[0]) or len(everywhere) > 1 else "")
            elif times and not entry.meaning.time:
                entry.change(time="change" if entry.meaning.visit == "change" else "unnamed follow-up")


def _times(columns: Iterable[Entry]) -> list[str]:
    return list(
        dict.fromkeys(
            entry.meaning.time for entry in columns if entry.meaning.time and is_location(entry.meaning)
        )
    )


def _has_untimed_twin(columns: list[Entry]) -> bool:
    """As with "Mean" and "Mean FU", which are two follow-ups."""
    means = {
        e.meaning.time == ""
        for e in columns
        if is_location(e.meaning) and not e.meaning.contrast and e.meaning.visit in ("", "followup")
    }
    return len(means) > 1


def ask_about_letters(draft: Draft, columns: list[Entry]) -> None:
    """Names such as "b", "p" and "c" are more likely visits than outcomes."""
    lettered = [
        e for e in columns if e.meaning.outcome.lower() in _LETTERS and not e.told and not e.meaning.visit
    ]
    letters = list(dict.fromkeys(entry.meaning.outcome.lower() for entry in lettered))
    if "b" in letters and len(letters) > 1:
        visits = {
            e: replace(e.meaning, outcome="", visit=_LETTERS[e.meaning.outcome.lower()]) for e in lettered
        }
        words = listed(f"{letter} is {VISITS[_LETTERS[letter]].lower()}" for letter in letters)
        remedies = [
            choice(f"if {words}", {e: field_of(meaning) for e, meaning in visits.items()}),
            choice("if they are outcomes", {e: e.meaning for e in lettered}),
        ]
        draft.ask("letters", f"What do {listed(letters)} in the headers stand for?", lettered, remedies)
        for entry, meaning in visits.items():
            entry.meaning = meaning


def release(entry: Entry) -> None:
    """It describes the trial after all."""
    entry.meaning, entry.status, entry.reason = MODERATOR, "certain", ""
