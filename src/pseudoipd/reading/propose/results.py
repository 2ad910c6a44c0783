"""A column is a statistic only as part of a set, and with values that such a statistic could have."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from pseudoipd.reading.apply.numbers import ENDS, THREE, tidy
from pseudoipd.reading.headers.parsing import CENTRES, SPREADS, alone
from pseudoipd.reading.headers.vocabulary import PLAIN_COUNTS, WEAK, YES
from pseudoipd.reading.meaning import COUNTED, MARKS, SHARED, STATISTICS, Meaning
from pseudoipd.reading.propose.blocks import release
from pseudoipd.reading.propose.draft import Draft, Entry, choice
from pseudoipd.reading.propose.names import is_descriptor, is_location
from pseudoipd.trials.columnar import variety
from pseudoipd.wording import listed

_FRACTION = re.compile(r"\d+ ?/ ?\d+")


def unanswered(draft: Draft) -> list[Entry]:
    return [
        entry
        for entry in draft.of_kind("numbers")
        if not entry.told and not entry.meaning.contrast and not entry.codes
    ]


def of_arms(draft: Draft) -> list[Entry]:
    return [entry for entry in draft.of_kind("numbers") if not entry.meaning.contrast]


def is_spread(entry: Entry) -> bool:
    return not SPREADS.isdisjoint(entry.meaning.statistics)


def _is_weak(entry: Entry) -> bool:
    return entry.parse.spelling("statistic") in WEAK


def check_values(draft: Draft) -> None:
    for entry in unanswered(draft):
        names, marks = entry.meaning.statistics, entry.meaning.marks
        if "loose" in marks and not entry.holds_pairs:
            entry.change(statistics=(names := names[1:]))
        if (names == ("n",) and {"enrolled", "completed"} & set(marks)) or (
            not names and "enrolled" in marks and not entry.meaning.outcome
        ):
            entry.change(statistics=("n_enrolled",))
        elif not names and "analysed" in marks and not entry.meaning.outcome:
            entry.change(statistics=("n",))
        if entry.values and not _could_be(entry):
            release(entry)
    # Under one banner, "n" and "N" are the events and the total.
    texts = {entry.text for entry in draft.of_kind("numbers")}
    for entry in unanswered(draft) if not any(map(is_spread, draft.of_kind("numbers"))) else ():
        if (
            entry.meaning.statistics == ("n",)
            and (twin := re.sub(r"\bn\b", "N", entry.text)) != entry.text
            and twin in texts
        ):
            entry.change(statistics=("events",))


def _could_be(entry: Entry) -> bool:
    name, values = next(iter(entry.meaning.statistics), ""), entry.numbers[~np.isnan(entry.numbers)]
    if name in ("", "value", "events", "x", "r") or not len(values):
        return True
    if name in ("n", "n_enrolled", "clusters"):
        return "percent" not in entry.meaning.marks and (values.max() > 1 or len(values) < 2)
    if name in ("p", "icc"):
        return np.median(values) <= 1
    return not (_is_weak(entry) and entry.is_flag)


def _sets(columns: list[Entry]) -> dict[tuple[str, ...], list[Entry]]:
    found = defaultdict(list)
    for entry in columns:
        found[entry.meaning.outcome, entry.meaning.arm, entry.meaning.visit, entry.meaning.time].append(entry)
    return found


def name_locations(draft: Draft, rows_are_arms: bool) -> None:
    """Columns such as "Baseline" or "x" say no statistic. Their set, or their cells, must show it."""
    columns = of_arms(draft)
    has_sizes = any({"n", "n_enrolled", "nonevents"} & set(entry.meaning.statistics) for entry in columns)
    has_sizes |= any("n" in said for entry in draft.of_kind("arm") for said in entry.codes.values())
    if rows_are_arms and _find_people(draft, columns):
        return
    by_row = any(
        "centre" in said or "spread" in said for e in draft.of_kind("statistic") for said in e.codes.values()
    )
    stated = {
        e.meaning.outcome
        for e in columns
        if e.meaning.statistics[:1]
        and e.meaning.statistics[0] in CENTRES
        and not is_descriptor(e.meaning.outcome)
    }
    visits = defaultdict(set)
    for entry in (entry for entry in columns if is_location(entry.meaning)):
        visits[entry.meaning.outcome].add(entry.meaning.visit)
    for (outcome, arm, visit, _), own in _sets(columns).items():
        has_centre = any(CENTRES.intersection(entry.meaning.statistics) for entry in own)
        for entry in (
            e for e in own if not e.told and e.meaning.statistics in ((), ("value",), ("x",), ("r",))
        ):
            is_letter = entry.meaning.statistics in (("x",), ("r",))
            is_whole = not np.nansum(entry.numbers % 1) and bool(entry.values)
            if entry.meaning.statistics == ("r",) and (stated or not is_whole):
                continue
            if entry.share(_FRACTION.match) > 0.5 and (arm or (rows_are_arms and not stated)):
                entry.change(statistics=("events", "n"))
            elif not has_centre and (
                any(map(is_spread, own)) or (entry.holds_pairs and (visit or arm or not stated))
            ):
                entry.change(statistics=("mean",))
            elif is_letter and is_whole and not stated and len(visits[outcome]) <= 1:
                entry.change(statistics=("events",))
            elif (
                not has_centre
                and not is_letter
                and (has_sizes or by_row)
                and ((visit and len(visits[outcome] - {""}) > 1) or (by_row and entry.meaning.statistics))
            ):
                entry.change(statistics=("mean",))
                entry.status, entry.reason = "proposed", "Its header names no statistic."
            else:
                release(entry)


def _find_people(draft: Draft, columns: list[Entry]) -> bool:
    """Rows without an n, several to an arm, are people."""
    lone = np.ones(len(draft.rows), bool)
    for entry in columns:
        if {"n", "n_enrolled", *SPREADS, *CENTRES}.intersection(
            entry.meaning.statistics
        ) and not entry.meaning.outcome:
            lone &= ~entry.is_filled
    labels = draft.labels("arm", "role")
    arms = set(zip(labels.study[lone], labels.get("arm")[lone], labels.get("role")[lone], strict=True))
    if (
        lone.sum() < max(3 * len(arms), 1)
        or draft.of_kind("statistic")
        or any(entry.holds_pairs for entry in columns)
    ):
        return False
    values = [
        e
        for e in columns
        if e.meaning.statistics in ((), ("value",))
        and (e.meaning.visit or e.meaning.statistics)
        and e.is_filled[lone].any()
        and not is_descriptor(e.meaning.outcome)
    ]
    flags = [
        e
        for e in draft.entries
        if e.values
        and e.is_flag
        and e.meaning.kind in ("numbers", "moderator", "outcome")
        and not e.told
        and (alone(e.text).statistics == ("events",) or e.is_headed("outcome"))
    ]
    for entry in (entry for entry in values if not entry.told):
        entry.change(statistics=("value",))
    for entry in [] if values else flags:
        entry.read_as(Meaning("numbers", ("event",), outcome=entry.text if len(flags) > 1 else ""))
    if not (values or flags):
        return False
    for entry in columns:
        if not entry.meaning.statistics and entry.meaning.kind == "numbers":
            release(entry)
    return True


def link_people(draft: Draft) -> None:
    columns = [
        entry for entry in draft.of_kind("numbers") if entry.meaning.statistics in (("value",), ("event",))
    ]
    for entry in (entry for entry in columns if entry.meaning.statistics == ("event",) and entry.is_flag):
        entry.encode(lambda value: {"text": str(int(value.lower() in YES))})
    people = [entry for entry in draft.free if entry.is_headed("person", "code")]
    if columns and people and not draft.of_kind("person"):
        people[0].read_as(Meaning("person"))


def keep_whole_sets(draft: Draft, arms: list[str]) -> None:
    """An outcome needs a result after baseline, for two arms. Other columns describe the trial."""
    by_outcome = defaultdict(list)
    for entry in of_arms(draft):
        if (
            arms
            and not entry.meaning.arm
            and not SHARED.issuperset(entry.meaning.statistics)
            and not entry.told
        ):
            _give_up(draft, entry, "it does not say which arm it is about")
        else:
            by_outcome[entry.meaning.outcome].append(entry)
    ranks = {name: _rank(draft, name, own, arms) for name, own in by_outcome.items()}
    best = max([*ranks.values(), 3 * any(entry.meaning.contrast for entry in draft.of_kind("numbers"))])
    outcomes = [
        name
        for name, rank in ranks.items()
        if rank >= min(max(best, 1), 3) or any(e.told and is_location(e.meaning) for e in by_outcome[name])
    ]
    contrasted = {entry.meaning.outcome for entry in draft.of_kind("numbers") if entry.meaning.contrast}
    if len(outcomes) == 1 and not any(entry.meaning.visit == "baseline" for entry in by_outcome[outcomes[0]]):
        for entry in (
            entry for entry in by_outcome[""] if entry.meaning.visit == "baseline" and "" not in outcomes
        ):
            entry.change(outcome=outcomes[0])
    for entry in (entry for entry in unanswered(draft) if entry.meaning.outcome not in outcomes):
        if not SHARED.issuperset(entry.meaning.statistics) or (
            entry.meaning.outcome and entry.meaning.outcome not in contrasted
        ):
            _give_up(
                draft,
                entry,
                "it is not part of a result after baseline for both arms",
                ranks.get(entry.meaning.outcome) == 2,
            )
    _drop_strays(draft)


def _rank(draft: Draft, name: str, own: list[Entry], arms: list[str]) -> int:
    """3 for an outcome, 2 or 1 for what is one only if there is nothing better, and 0 for what never is."""
    locations = [entry for entry in own if is_location(entry.meaning) and entry.values]
    later = [entry for entry in locations if entry.meaning.visit != "baseline"]
    if not later or (arms and len({entry.meaning.arm for entry in later}) < 2):
        return 0
    if not name or len({entry.meaning.visit for entry in locations}) > 1:
        return 3
    is_whole = any(is_spread(e) or e.holds_pairs or COUNTED.intersection(e.meaning.statistics) for e in own)
    if is_descriptor(name) or not is_whole:
        return 1
    is_aside = alone(name).visit == "baseline" or (draft.of_kind("outcome") and not later[0].meaning.visit)
    return 2 if is_aside else 3


def _give_up(draft: Draft, entry: Entry, reason: str, is_caution: bool = False) -> None:
    """A plain statistic that goes unused is said beside the result."""
    is_plain = (
        not entry.meaning.outcome and not _is_weak(entry) and entry.meaning.statistics not in (("p",), ("t",))
    )
    if is_plain and (entry.parse.statistics or (entry.meaning.statistics and not entry.meaning.marks)):
        draft.skip(entry, reason, True)
        return
    release(entry)
    if is_caution and entry.values:
        entry.status, entry.reason = (
            "proposed",
            "It is taken to describe the trial, and not to be an outcome.",
        )
        draft.say(
            "unused_statistic",
            f"The column {entry.header!r} is taken to describe the trial.",
            True,
            header=entry.header,
        )


def _drop_strays(draft: Draft) -> None:
    """Tests and correlations count only where they can be about a change; a lone weak word never does."""
    columns = of_arms(draft)
    has_two_visits = any(entry.meaning.visit in ("baseline", "change") for entry in columns) or bool(
        draft.of_kind("visit", "statistic")
    )
    sets = _sets(columns)
    for entry in unanswered(draft):
        meaning, names = entry.meaning, entry.meaning.statistics
        others = [
            other
            for other in sets[meaning.outcome, meaning.arm, meaning.visit, meaning.time]
            if other is not entry
        ]
        if names in (("t",), ("p",)):
            is_stray = meaning.visit != "change" and "paired" not in entry.text.lower()
            entry.change(visit="change")
        elif names == ("r",):
            is_stray = not (has_two_visits or entry.text == "r") or _follows_from_d(draft, entry)
        else:
            is_weak = entry.parse.spelling("statistic").partition(" ")[0] in WEAK
            is_stray = is_spread(entry) and is_weak and not any(map(_goes_with(entry), others))
        if is_stray:
            release(entry)
        elif names == ("sd",) and [e.meaning.statistics[0] for e in others if is_location(e.meaning)] == [
            "gmean"
        ]:
            entry.change(statistics=("gsd",))


def _goes_with(entry: Entry) -> Callable[[Entry], bool]:
    """One end of a range needs the other; any other spread needs a mean."""
    end = {("min",): ("max",), ("max",): ("min",)}.get(entry.meaning.statistics)
    return lambda other: other.meaning.statistics == end if end else is_location(other.meaning)


def _follows_from_d(draft: Draft, entry: Entry) -> bool:
    """An effect size, r = d / √(d² + 4), is no correlation between visits."""
    effects = (
        other.numbers for other in draft.entries if other.parse.effect in ("smd", "estimate") and other.values
    )
    return any(
        np.nanmax(np.abs(np.abs(entry.numbers) - np.abs(d) / np.sqrt(d**2 + 4)), initial=0) < 0.03
        for d in effects
    )


def name_counts(draft: Draft) -> None:
    """ "Deaths" names its own outcome. A share of the people is not a count of them."""
    counts = [entry for entry in unanswered(draft) if "events" in entry.meaning.statistics]
    words = {entry: entry.parse.spelling("statistic") for entry in counts if not entry.meaning.outcome}
    own = {
        entry: next(
            (
                w
                for w in re.findall(r"[^\W\d_]+", entry.text)
                if alone(w).statistics == ("events",) and w.lower() not in PLAIN_COUNTS
            ),
            "",
        )
        for entry in words
    }
    for entry, name in own.items() if len({name.lower() for name in own.values()} - {""}) > 1 else ():
        entry.change(outcome=name)
    shares = [
        e
        for e in counts
        if e.meaning.statistics == ("events",)
        and not e.holds_pairs
        and not e.share(_FRACTION.match)
        and e.values
    ]
    shares = [
        e
        for e in shares
        if {"percent", "proportion"} & set(e.meaning.marks)
        or e.share(lambda v: "%" in v)
        or 0 < np.nanmax(e.numbers, initial=0) < 1
    ]
    for entry in counts:
        entry.unmark("percent")
        if re.search(r"% ?\([nN]\b", entry.text):
            entry.encode(lambda value: (count := re.search(r"\((.*)\)", value)) and {"text": count[1]})
    if len(shares) < len(counts):
        for entry in [
            e
            for e in shares
            if any(c.meaning.outcome == e.meaning.outcome for c in counts if c not in shares)
        ]:
            shares.remove(entry)
            release(entry)
    if shares and all(entry.share(lambda value: "%" in value) == 1 for entry in shares):
        for entry in shares:
            entry.change(statistics=("events_percent",))
    elif shares:
        ask_about_shares(draft, shares)


def ask_about_shares(draft: Draft, columns: list[Entry]) -> None:
    kinds = {"events_percent": "if percentages", "events_proportion": "if proportions", "events": "if counts"}
    remedies = [choice(purpose, dict.fromkeys(columns, field)) for field, purpose in kinds.items()]
    draft.ask(
        "shares",
        f"Are the numbers under {listed(e.header for e in columns)} counts of people, or shares?",
        columns,
        remedies,
    )


def settle_pairs(draft: Draft) -> None:
    """Cells such as "12.3 (4.5)" are split as their header, their row or a note says. Otherwise it is asked."""
    said = {
        own["spread"]
        for entry in draft.of_kind("statistic")
        for own in entry.codes.values()
        if "spread" in own
    }
    by_row = bool(said)
    noted = set(_pairs_named(draft.remarks))
    unnamed = []
    for entry in unanswered(draft):
        if entry.meaning.statistics == ("gmean", "sd"):
            entry.change(statistics=("gmean", "gsd"))
        names = entry.meaning.statistics
        is_open = names in (("mean",), ("median",)) and entry.holds_pairs
        if names == ("var",) and said and "var" not in said:
            names = ("spread",)
        if (
            "spread" in names
            or (is_open and by_row)
            or (names == ("mean",) and entry.parse.statistics == ("value",) and by_row)
        ):
            entry.change(
                statistics=(*names, "spread") if is_open else names if "spread" in names else ("any",)
            )
            entry.mark("by_row")
            unnamed += [] if by_row or not entry.values else [entry]
        elif is_open and len(noted) == 1:
            entry.change(statistics=next(iter(noted)))
        elif is_open:
            entry.change(statistics=(*names, "spread"))
            unnamed.append(entry)
    if unnamed:
        has_ends = any(
            entry.share(lambda v: THREE.fullmatch(tidy(v)) or ENDS.fullmatch(tidy(v))) > 0.5
            for entry in unnamed
        )
        pairs = (
            [("median", "iqr"), ("median", "range"), ("mean", "ci")]
            if has_ends
            else [("mean", "sd"), ("mean", "se"), ("median", "iqr")]
        )
        remedies = [
            choice(
                f"if {STATISTICS[centre].lower()} and {STATISTICS[spread]}",
                {e: f"{centre} ({spread})" if len(e.meaning.statistics) > 1 else spread for e in unnamed},
            )
            for centre, spread in pairs
        ]
        draft.ask(
            "spread_kind",
            f"Nothing says what kind of spread is under {listed((e.header for e in unnamed), 4)}.",
            unnamed,
            remedies,
        )


def _pairs_named(remarks: list[str]) -> Iterator[tuple[str, ...]]:
    for remark in remarks:
        for match in re.finditer(
            r"(?i)\b(means?|medians?) ?(\([^()]+\)|\[[^\[\]]+\]|(±|\+/-|and) ?\w+( deviations?| errors?)?)",
            remark,
        ):
            if len(names := alone(match[0]).statistics) == 2:
                yield names


def one_for_each_field(draft: Draft) -> None:
    """Of two columns for one field, a copy or a lesser one gives way. Otherwise it is asked which to use."""
    rivals = defaultdict(list)
    for entry in draft.of_kind("numbers"):
        meaning = entry.meaning
        visit = meaning.visit or (
            "" if draft.of_kind("visit", "statistic") or meaning.statistics == ("n",) else "followup"
        )
        rivals[
            replace(meaning, statistics=meaning.statistics[:1], visit=visit, marks=(), level=None),
            "percent" in meaning.marks,
        ].append(entry)
    has_counts = any(COUNTED.intersection(entry.meaning.statistics) for entry in draft.of_kind("numbers"))
    for own in (own for own in rivals.values() if len(own) > 1):

        def standing(entry: Entry) -> tuple[bool, ...]:
            marks = entry.meaning.marks
            is_vague = entry.parse.spelling("statistic") in WEAK - {"m"} or (
                not entry.parse.statistics and not entry.meaning.contrast
            )
            return (
                not entry.told,
                not entry.values,
                "adjusted" in marks,
                "analysed" not in marks,
                "total" in marks,
                "completed" in marks,
                is_vague,
            )

        best = min(own, key=standing)
        equals = [
            e
            for e in own
            if standing(e) == standing(best) and (e is best or not np.array_equal(e.cells, best.cells))
        ]
        if len(equals) > 1 and best.meaning.statistics != ("n_enrolled",) and best.values:
            remedies = [
                choice(f"to use {kept.header!r}", {e: "ignore" for e in equals if e is not kept})
                for kept in equals
            ]
            draft.ask(
                "rival_columns",
                f"{listed(repr(e.header) for e in equals)} seem to hold the same thing: {best.meaning.words}.",
                equals,
                remedies,
            )
        for entry in (
            entry
            for entry in own
            if entry is not best and not ("total" in entry.meaning.marks and has_counts)
        ):
            if SHARED.issuperset(entry.meaning.statistics) or not entry.parse.statistics:
                release(entry)
            else:
                draft.skip(
                    entry,
                    f"{best.header!r} is used instead",
                    not np.array_equal(entry.cells, best.cells) and entry not in equals,
                )


def check_sizes(draft: Draft, arms: list[str]) -> None:
    """A trial's total is not given to each of its arms."""
    sizes = [
        entry
        for entry in draft.of_kind("numbers")
        if entry.meaning.statistics[0] in ("n", "n_enrolled", "clusters")
    ]
    has_own = any(entry.meaning.arm or entry.codes for entry in sizes) or any(
        len(e.meaning.statistics) > 1 and "n" in e.meaning.statistics for e in draft.of_kind("numbers")
    )
    for entry in (
        entry
        for entry in sizes
        if not entry.told and not entry.meaning.arm and not entry.codes and "each" not in entry.meaning.marks
    ):
        is_total = (
            "total" in entry.meaning.marks
            and entry.text.lower() != "total"
            and (variety(draft.trial, entry.cells) == 1).all()
        )
        if not (arms or is_total) or not entry.values:
            continue
        if (
            has_own
            or entry.meaning.statistics != ("n",)
            or not of_arms_results(draft)
            or (not arms and len(sizes) > 1)
        ):
            release(entry)
        else:
            question = (
                f"{entry.header!r} gives one number for a trial's arms. A total cannot be used: "
                "each arm needs its own n."
            )
            draft.ask(
                "one_size", question, [entry], [choice("if it is the size of each arm", {entry: "n per arm"})]
            )


def of_arms_results(draft: Draft) -> list[Entry]:
    return [entry for entry in of_arms(draft) if is_location(entry.meaning)]


def tidy_marks(draft: Draft) -> None:
    """Keep only the marks that change a number. A change in a percentage is no percentage change."""
    columns = draft.of_kind("numbers")
    adjusted = [e.header for e in of_arms_results(draft) if "adjusted" in e.meaning.marks and e.values]
    if adjusted and not any(entry.meaning.statistics == ("r_covariate",) for entry in columns):
        message = (
            f"The means under {listed(adjusted, 4)} are adjusted ones. "
            "SDs that follow from their SEs are too small for an SMD."
        )
        draft.say("adjusted_means", message, is_caution=True)
    in_percent = {
        e.meaning.outcome
        for e in columns
        if e.meaning.visit != "change" and ("percent" in e.meaning.marks or e.share(lambda v: "%" in v))
    }
    for entry in columns:
        meaning = entry.meaning
        is_plain = (
            meaning.visit != "change"
            or meaning.outcome in in_percent
            or SHARED.issuperset(meaning.statistics)
        )
        if is_plain and not entry.told:
            entry.unmark("percent")
        if not is_plain and is_location(meaning) and "percent" not in meaning.marks:
            said = {f"variant@{meaning.outcome}": "percent change"}
            entry.codes |= {value: dict(said) for value in entry.entries if "%" in value}
        entry.change(marks=tuple(mark for mark in entry.meaning.marks if mark in (*MARKS, "both", "total")))
