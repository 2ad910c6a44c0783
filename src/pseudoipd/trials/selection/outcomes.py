"""Choosing rows by their cells, and one outcome and scale for each trial."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from pseudoipd.errors import DataError
from pseudoipd.notes import Note, Remedy, offered
from pseudoipd.trials.columnar import (
    Records,
    Values,
    anywhere,
    distinct,
    each,
    groups,
    is_first,
    key_of,
    least,
    several,
    variety,
)
from pseudoipd.trials.measurements import PERCENT, UNNAMED, has_result, is_named
from pseudoipd.trials.provenance import Unused
from pseudoipd.trials.selection.work import Work
from pseudoipd.wording import listed

_ABOUT_TIME = re.compile("time|visit|week|month|day|follow", re.IGNORECASE)


def _comparable(value: object) -> str:
    """A cell or a wanted value, such that 4, "4.0" and "4,00" are the same."""
    key = key_of(value)
    return f"{float(key.replace(',', '.')):.12g}" if re.fullmatch(r"-?\d+([.,]\d+)?", key) else key


def keep_where(work: Work, records: Records, where: Mapping[Any, Any]) -> Records:
    measurements = work.measurements
    for name, wanted in where.items():
        alike = (own for own in measurements.columns if key_of(own) == key_of(name))
        header = name if name in measurements.columns else next(alike, None)
        if header is None:
            raise DataError(Note(f"There is no column headed {name!r}.", code="no_column"))
        cells = measurements.columns[header]
        keys = {_comparable(value) for value in several(wanted) or [""]}
        legend = work.choices.get("legends", {}).get(header, {})
        keys |= {_comparable(words) for code, words in legend.items() if _comparable(code) in keys}
        matches = each(lambda cell: _comparable(cell) in keys, cells, bool)  # noqa: B023
        if not matches.any():
            work.ask(
                "no_row",
                f"No row has {wanted!r} under {header!r}.",
                offered(where=({header: cell} for cell in distinct(cells))),
            )
        found = set(map(_comparable, distinct(cells))) | {_comparable(code) for code in legend} | {""}
        if absent := [value for value in several(wanted) if _comparable(value) not in found]:
            message = f"No row has {listed(map(repr, absent), last='or')} under {header!r}."
            work.cautions.append(Note(message, code="no_row", severity="warning"))
        keep = matches[records["line"]]
        if measurements.kinds[header] == "visit" or _ABOUT_TIME.search(header):
            keep |= records["is_baseline"] & anywhere(records.by("study"), keep)
        if not keep.all():
            work.unused.append(
                Unused(
                    work.rows(records["line"][~keep]),
                    "",
                    f"{header} is not {listed(several(wanted) or ['blank'], last='or')}",
                )
            )
        records = records.take(keep)
    return records


def wanted_records(work: Work, wishes: list[Any]) -> Values:
    """The positions of the records that any wish names. A whole name is never also taken for a part of others."""
    measurements = work.measurements
    found = []
    for wish in wishes:
        exact = [name for name in measurements.positions if key_of(name) == key_of(wish)]
        others = measurements.outcomes.items()
        names = [
            name
            for name, own in others
            if own.is_named_by(wish) and (not exact or key_of(wish) in map(key_of, (name, *own.scales)))
        ]
        if not names and len(measurements.outcomes) == 1 and key_of(wish) in ("", UNNAMED, "events"):
            names = list(measurements.outcomes)
        if not names:
            work.ask(
                "no_outcome",
                f"The sheet has no outcome or scale called {wish!r}.",
                offered(outcome=_all_names(work)),
            )
        for at in map(measurements.positions.__getitem__, names):
            name, scales = measurements.records["outcome"][at[0]], measurements.records["scale"][at]
            is_wanted = each(lambda scale: is_named(wish, name, scale), scales, bool)  # noqa: B023
            found.append(at[is_wanted] if is_wanted.any() else at)
    return np.unique(np.concatenate(found))


def _all_names(work: Work) -> list[str]:
    outcomes = work.measurements.outcomes
    scales = [scale for outcome in outcomes.values() for scale in outcome.scales]
    return [name for name in outcomes if name] or scales


def choose_outcome(work: Work, records: Records, wishes: list[Any]) -> Records:
    """Each trial gives the first of the wishes that it reports."""
    records = _one_kind(work, records, wishes)
    trial, pair, counts = records.by("study"), records.by("outcome", "scale"), has_result(records)
    if not wishes:
        _ask_for_outcome(work, records)
    if not pair.any():
        return records
    firsts = np.flatnonzero(is_first(pair))
    misses = [
        [not is_named(wish, records["outcome"][at], records["scale"][at]) for wish in wishes] for at in firsts
    ]
    rank = np.array([sorted(misses).index(own) for own in misses], float)[pair]
    counts |= ~anywhere(trial, counts)
    is_chosen = rank == least(trial, np.where(counts, rank, np.nan))
    is_chosen &= anywhere(groups(trial, pair), counts) | (records["scale"] == "")
    is_lost = has_result(records) & ~anywhere(records.by("study", "arm"), is_chosen)
    records = work.leave(records, is_lost, "this arm lacks the scale that is used").take(is_chosen[~is_lost])
    trial, pair, counts = records.by("study"), records.by("outcome", "scale"), has_result(records)
    if (has_several := variety(trial, pair, counts) > 1).any():
        remedies = [*offered(outcome=distinct(_full_names(records)[counts])), _commonest(records)]
        remedies[:0] = _marking_one_scale(work, records.take(counts))
        work.ask(
            "scale",
            f"These trials have several scales: {listed(records['study'][has_several], 6)}.",
            remedies,
        )
    return records


def _marking_one_scale(work: Work, records: Records) -> list[Remedy]:
    """A column such as "primary" has an entry that leaves every trial with just one scale."""
    trial, pair, remedies = records.by("study"), records.by("outcome", "scale"), []
    for header in work.measurements.moderators:
        cells = work.measurements.columns[header][records["line"]]
        for entry in entries if len(entries := distinct(cells)) <= 2 else ():
            if (variety(trial, pair, cells == entry) == 1).all():
                where = {**work.choices.get("where", {}), header: entry}
                remedies.append(Remedy("where", where, "to take the one scale that is so marked"))
    return remedies


def _commonest(records: Records) -> Remedy:
    later = records.take(has_result(records))
    names = _full_names(later)[is_first(later.by("study", "outcome", "scale"))]
    by_use = [name for name, _ in Counter(names.tolist()).most_common()]
    return Remedy("outcome", by_use, "to take from each trial the commonest that it has")


def _are_trials_own(records: Records) -> bool:
    """Whether most outcomes are a single trial's, and so are rather the names of its tests."""
    outcome = records.by("outcome")
    return bool((variety(outcome, records.by("study")) == 1)[is_first(outcome)].mean() >= 0.5)


def _ask_for_outcome(work: Work, records: Records) -> None:
    counts, notes = has_result(records), work.measurements.notes
    outcomes, unread = distinct(records["outcome"][counts]), [n for n in notes if n.facts.get("is_rival")]
    if len(outcomes) < 2 and not unread:
        return
    remedies = offered(outcome=outcomes or ["events" if records["is_binary"].any() else UNNAMED])
    field = "scale" if (variety(records.by("study"), records["outcome"], counts) > 1).any() else "moderator"
    for header in work.choices.get("outcome_headers", ()) if len(outcomes) > 1 else ():
        if field != "scale" or not any(records["scale"]):
            kind = "scale" if "measure" in header.lower() else field
            remedies.append(Remedy("columns", {header: kind}, "if all are one outcome"))
        remedies += [
            Remedy("columns", {other: "outcome", header: "scale"}, f"if {other} sorts them into outcomes")
            for other in _sorting_columns(work, records)
        ]
    if (
        len(outcomes) > 2
        and _are_trials_own(records)
        and len(set(records.by("is_percent", "is_binary"))) == 1
    ):
        remedies.append(_commonest(records))
    if len(outcomes) > 1:
        work.ask("outcome", "The sheet holds several outcomes.", remedies)
    remedies.append(Remedy("columns", None, "to say what those columns hold"))
    work.ask(
        "outcome",
        " ".join(["The sheet may hold other outcomes than the one that was read.", *unread]),
        remedies,
    )


def _sorting_columns(work: Work, records: Records) -> list[str]:
    """Where most outcomes are a single trial's: the columns that put each of them into one of a few kinds."""
    trial, outcome, measurements = records.by("study"), records.by("outcome"), work.measurements
    if not _are_trials_own(records):
        return []
    cells = {header: measurements.columns[header][records["line"]] for header in measurements.moderators}
    few = {
        header: own
        for header, own in cells.items()
        if 1 < len(set(own)) < outcome.max() / 2 and max(own) >= "A"
    }
    fits = {
        header: (variety(outcome, own) == 1).mean()
        for header, own in few.items()
        if (variety(trial, own) > 1).any()
    }
    return sorted((header for header in fits if fits[header] > 0.5), key=fits.__getitem__, reverse=True)[:3]


def _full_names(records: Records) -> Values:
    outcome, scale = records["outcome"], records["scale"]
    return np.where((outcome != "") & (scale != ""), outcome + ": " + scale, outcome + scale)


def _one_kind(work: Work, records: Records, wishes: list[Any]) -> Records:
    """Means come before counts and percentage changes of the same thing, unless those are asked for by name."""
    counts = has_result(records)
    is_plain = ~records["is_percent"] & ~records["is_binary"]
    if (is_plain | ~counts).all() or len(set(records.by("is_percent", "is_binary")[counts])) == 1:
        return records
    keys = set(map(key_of, wishes))
    is_wanted = each(lambda name: key_of(name) in keys, records["outcome"], bool)
    if (is_wanted & ~is_plain & counts).any() or not (is_plain & counts).any():
        if not wishes:
            return records
        work.ask(
            "outcome",
            "These outcomes are of several kinds, and cannot be pooled.",
            offered(outcome=distinct(records["outcome"])),
        )
    stems = {name.removesuffix(PERCENT).rstrip(": ") or UNNAMED for name in records["outcome"]}
    if not wishes and (records["is_binary"].any() or len(stems) > 1):
        return records
    only = ~anywhere(records.by("study"), is_plain & counts) & records["is_percent"]
    records = work.set_aside(
        records,
        dict.fromkeys(records["study"][only], "it gives only a percentage change, which is another outcome"),
    )
    return records.take(~records["is_percent"] & ~records["is_binary"])


def named_as_one(work: Work, records: Records) -> Records:
    """The table gets one outcome's name. Outcomes that were taken from a list become its scales."""
    outcomes, scale = distinct(records["outcome"]), records["scale"]
    if len(outcomes) > 1:
        scale = np.where(scale == "", records["outcome"], scale)
        records = records.labelled(
            scale=scale, outcome=np.full(len(records), " / ".join(outcomes), dtype=object)
        )
    units = distinct(records["unit"])
    if len(set(map(key_of, units))) > 1 and len(distinct(scale)) < 2:
        work.flag(
            "units",
            f"The trials give different units ({listed(units)}); convert them if they are not the same.",
        )
    return records
