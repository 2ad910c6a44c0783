"""Questions that the numbers raise about what their headers say."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from pseudoipd.reading.headers.parsing import CENTRES, SPREADS, alone
from pseudoipd.reading.meaning import STATISTICS, field_of
from pseudoipd.reading.propose.draft import Draft, Entry, choice
from pseudoipd.reading.propose.names import is_location
from pseudoipd.reading.propose.results import ask_about_shares, is_spread, of_arms, unanswered
from pseudoipd.trials.columnar import Values
from pseudoipd.wording import listed


def _headers(columns: list[Entry]) -> str:
    return listed((repr(entry.header) for entry in columns), 4)


def _at(draft: Draft, entry: Entry, visit: str) -> Values | None:
    """The same arm's and outcome's means at a visit."""
    wanted = entry.meaning
    for other in of_arms(draft):
        own = other.meaning
        if (
            (own.outcome, own.arm, own.visit) == (wanted.outcome, wanted.arm, visit)
            and own.statistics[0] in CENTRES
            and own.time in ("", wanted.time)
        ):
            return other.numbers
    return None


def find_changes_in_names(draft: Draft) -> None:
    """An outcome that is given once, under a name such as "Weight change", is a change."""
    columns = unanswered(draft)
    dated = {entry.meaning.outcome for entry in columns if entry.meaning.visit}
    has_baseline = any(entry.meaning.visit == "baseline" and not entry.meaning.outcome for entry in columns)
    for entry in (entry for entry in columns if entry.meaning.outcome and entry.meaning.outcome not in dated):
        parse = alone(entry.meaning.outcome)
        is_reduction = "reduction" in parse.marks
        is_plain = parse.spelling("visit") in ("change", "changes", "delta", "cfb", "change from baseline")
        if parse.visit == "change" and (is_plain or has_baseline):
            entry.change(
                visit="change", marks=(*entry.meaning.marks, *(parse.marks & {"percent", "reduction"}))
            )
            entry.status, entry.reason = (
                "proposed",
                f"Its name says that it is a {'reduction' if is_reduction else 'change'}.",
            )


def ask_about_signs(draft: Draft) -> None:
    """A reduction, or a difference taken backwards, has the opposite sign to a change."""
    doubted = []
    for entry in (
        e for e in unanswered(draft) if e.meaning.visit == "change" and e.meaning.statistics[0] in CENTRES
    ):
        before, after = _at(draft, entry, "baseline"), _at(draft, entry, "followup")
        is_backwards = False
        if before is not None and after is not None:
            gaps = [np.abs(entry.numbers - sign * (after - before)) for sign in (1, -1)]
            is_backwards = (gaps[1] < 0.2 * gaps[0]).sum() > (gaps[0] < gaps[1]).sum()
        if is_backwards or ("reduction" in entry.meaning.marks and (before is not None or after is not None)):
            doubted.append(entry)
    if not doubted:
        return
    outcomes = {entry.meaning.outcome for entry in doubted}
    signed = [
        e
        for e in unanswered(draft)
        if e.meaning.visit == "change"
        and e.meaning.outcome in outcomes
        and e.meaning.statistics[0] in (*CENTRES, "ci", "ci_low", "ci_high", "q1", "q3", "iqr", "min", "max")
    ]
    is_simple = all(entry.meaning.statistics == ("mean",) for entry in signed)

    def answer(*marks: str) -> dict[Entry, object]:
        return {
            e: ("mean_reduction" if marks else "mean_change")
            if is_simple
            else replace(e.meaning, marks=marks)
            for e in signed
        }

    remedies = [
        choice("if it is baseline minus follow-up", answer("negated")),
        choice("if it is follow-up minus baseline", answer()),
    ]  # type: ignore[arg-type]
    draft.ask("sign", f"Which way round is the change under {_headers(doubted)}?", doubted, remedies)


def ask_about_bare_means(draft: Draft) -> None:
    """Beside a baseline, a mean that names no visit may be a change."""
    if any("visit" in said for entry in draft.of_kind("visit", "statistic") for said in entry.codes.values()):
        return
    doubted = set()
    for entry in (e for e in unanswered(draft) if not e.meaning.visit and e.meaning.statistics[0] in CENTRES):
        if (before := _at(draft, entry, "baseline")) is not None and _at(draft, entry, "change") is None:
            is_known = ~np.isnan(before + entry.numbers)
            is_small = np.abs(entry.numbers) < 0.25 * np.abs(before)
            if is_known.any() and (is_small | (entry.numbers * before < 0))[is_known].mean() > 0.5:
                doubted.add(entry.meaning.outcome)
    columns = [
        e
        for e in unanswered(draft)
        if e.meaning.outcome in doubted and not e.meaning.visit and (is_location(e.meaning) or is_spread(e))
    ]
    if columns:
        options = {"change": "if changes from baseline", "followup": "if values at follow-up"}
        remedies = [
            choice(why, {e: field_of(replace(e.meaning, visit=visit, arm="")) for e in columns})
            for visit, why in options.items()
        ]
        draft.ask(
            "bare_mean",
            f"The numbers under {_headers(columns)} are far from the baseline's. What are they?",
            columns,
            remedies,
        )


def ask_about_rows_statistics(draft: Draft) -> None:
    """A row marked SE or median, with its numbers under SD or mean, may or may not have been converted."""
    labels = draft.labels("statistic")
    columns = [entry for entry in unanswered(draft) if "by_row" not in entry.meaning.marks]
    present = {name for entry in of_arms(draft) for name in entry.meaning.statistics} | {"ci"}
    present |= {"iqr", "range"} if "median" in present else set()
    rows, doubted = np.zeros(len(draft.rows), bool), []
    for label, kind in (
        ("centre", CENTRES),
        ("spread", SPREADS - {"ci_low", "ci_high", "q1", "q3", "min", "max"}),
    ):
        is_other = np.isin(labels.get(label), list(kind - present))
        for entry in (
            entry for entry in columns if kind.intersection(entry.meaning.statistics) and is_other.any()
        ):
            if (is_other & entry.is_filled).any():
                rows |= is_other & entry.is_filled
                doubted.append(entry)
    marking = [
        entry
        for entry in draft.of_kind("statistic")
        if any({"centre", "spread"} & said.keys() for said in entry.codes.values())
    ]
    if doubted and all(entry.told for entry in marking):
        for entry in doubted:
            entry.mark("by_row")
    elif doubted:
        remedies = [
            choice("if the numbers are as the rows say", dict.fromkeys(marking, "statistic")),
            choice("if they have been converted", dict.fromkeys(marking, "moderator")),
        ]
        question = (
            f"{_headers(marking)} names another statistic for some rows than the header "
            f"{_headers(doubted[:1])} does."
        )
        draft.ask("row_statistic", question, marking, remedies, rows=draft.rows[rows].tolist())


def ask_about_uneven_arms(draft: Draft, arms: list[str]) -> None:
    """Arms that are not given at the same visits suggest that a header has been misread."""
    visits: dict[str, dict[str, set[tuple[str, str]]]] = defaultdict(lambda: defaultdict(set))
    columns = [entry for entry in of_arms(draft) if is_location(entry.meaning) and entry.meaning.arm]
    for meaning in (entry.meaning for entry in columns):
        visits[meaning.outcome][meaning.arm].add((meaning.visit or "followup", meaning.time))
    for outcome, by_arm in visits.items():
        own = [entry for entry in columns if entry.meaning.outcome == outcome]
        if len({frozenset(found) for found in by_arm.values()}) > 1 and not any(entry.told for entry in own):
            remedies = [choice("if they are read rightly", {own[0]: own[0].meaning})]
            draft.ask(
                "uneven",
                f"The arms {listed(by_arm)} do not have the same columns. Are the headers read rightly?",
                own,
                remedies,
            )


def ask_what_is_missing(draft: Draft, has_arms: bool) -> None:
    columns = draft.of_kind("numbers")
    numeric = [entry for entry in draft.free if entry.has_numbers]
    if not len(draft.rows):
        draft.ask("no_rows", "The sheet has headers, but no trials under them.", [], [])
    elif not any(
        entry.meaning.visit != "baseline" and (is_location(entry.meaning) or entry.meaning.contrast)
        for entry in columns
    ):
        shares = [entry for entry in numeric if "%" in entry.text]
        if shares and columns:
            ask_about_shares(draft, shares)
        else:
            why = [
                f" {entry.header!r} is not used: {entry.reason}."
                for entry in draft.of_kind("ignore")
                if entry.reason and entry.values
            ]
            question = (
                "No column was found that holds a result after baseline: a mean, a median, "
                "counts of events or a difference."
            )
            draft.ask(
                "no_results",
                question + "".join(why[:2]),
                [],
                [choice("to say what each column holds", {})],
                unread=[e.header for e in numeric],
            )
    elif not has_arms and not any(entry.meaning.contrast for entry in columns):
        varying = sorted(
            (
                entry
                for entry in draft.free
                if draft.varies(entry) >= 0.5 and len(entry.values) < len(draft.rows) + 1
            ),
            key=lambda e: (not e.is_text, -draft.varies(e)),
        )
        remedies = [choice(f"if it is {entry.header!r}", {entry: "arm"}) for entry in varying[:8]]
        draft.ask(
            "no_arms",
            "No column was found that says which arm each row is about.",
            [],
            remedies or [choice("to name it", {})],
        )
    elif not any(
        {"n", "n_enrolled", "nonevents", "value", "event", "any"} & set(e.meaning.statistics)
        or e.meaning.contrast
        for e in columns
    ):
        has_own = any(
            entry.share(lambda value: "/" in value or "=" in value)
            for entry in (*columns, *draft.of_kind("arm"))
        )
        whole = [
            entry
            for entry in numeric
            if not np.nansum(entry.numbers % 1) and np.nanmin(entry.numbers, initial=2) > 1
        ]
        if not has_own:
            remedies = [choice(f"if it is {entry.header!r}", {entry: "n"}) for entry in whole[:8]]
            draft.ask(
                "no_size",
                f"No column was found that gives each arm's {STATISTICS['n'].lower()}.",
                [],
                remedies or [choice("to name it", {})],
            )
