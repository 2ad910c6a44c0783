"""One trial under several names, or one arm under several labels, so that its people would be counted twice."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from os.path import commonprefix
from typing import Any

import numpy as np

from pseudoipd.notes import Remedy
from pseudoipd.trials.columnar import (
    Records,
    Values,
    distinct,
    each,
    first_in,
    groups,
    least,
    members,
    total,
    variety,
)
from pseudoipd.trials.measurements import has_result
from pseudoipd.trials.selection.shared import POOLED, citations, cited, size_of
from pseudoipd.trials.selection.work import Work
from pseudoipd.wording import listed

_LIKE = 0.25  # how far the sizes of one trial's analyses or visits may differ
_TELLING_SIZES = (50, 300)
_COMMON_NAME = 10  # papers, among which two may have the same sizes by chance
_MEANS = ("mean_followup", "mean_change")
_FIRST_ARMS = 50  # that are enough to tell a column of registry numbers
_REGISTERED = re.compile(r"(NCT|ISRCTN|ACTRN|ChiCTR|DRKS|UMIN|IRCT|CTRI|NTR)[ /A-Z-]*\d[\w/-]+")
_FIRST_WORD = re.compile(r"(?m)^([^\W\d_]*).*")
_NO_AUTHOR = re.compile(r".?|study|trial|rct|exp|experiment|site|cent(re|er)|row|nct")
# "Lee 2020b" is another paper, and "Lee 2020, study 2" another experiment.
_LETTERED = re.compile(
    r"(?i)\d{4}\)?[ _-]*([a-z]|\(?\d\d?)(\b(?! ?(we|mo|da|ye))|_)|\b(exp\w*|study|trial)\W*\d"
)


def name_shared_controls(work: Work, arms: Records) -> Records:
    """Arms with the same results are one: under two labels, under "Lee 2020a" and "Lee 2020b", or if so answered."""
    fields = [
        f for f in arms.numbers if f.startswith(("mean_", "sd_", "se_", "median_")) and "diff_" not in f
    ]
    trial, is_control = arms.by("study"), arms["role"] == "control"
    # Across the sheet, a treated arm is repeated too, once for each of its trial's controls.
    paper = citations(arms)
    is_lettered = ~is_control & (variety(paper, trial) > 1)
    may_repeat = (
        is_control | is_lettered | ((arms["columns"] != "") & (variety(trial, arms["arm"], is_control) > 1))
    )
    may_repeat &= sum(~np.isnan(arms.numbers[field]) for field in fields) >= 2
    events = arms.number("events")
    if (
        is_counted := (is_control & (events >= 0))
        | (is_lettered & (events > 0) & (arms["arm"] != arms["columns"]))
    ).any():
        may_repeat, fields = is_counted, ["events", "n"]
    # Controls with no events agree so easily that they need one name, and are only ever asked about.
    is_empty = events == 0
    within = np.where(is_control, -1, paper), np.where(is_empty | is_lettered, arms["arm"], "")
    same = groups(may_repeat, *within, *map(arms.number, fields))
    # Treated arms may agree by chance, so their sizes must too, or be the halves of an odd one.
    n = size_of(arms)
    may_repeat &= ~(is_lettered & (-least(same, -n) - least(same, n) > 1))
    if not (is_twin := may_repeat & (total(same, may_repeat) > 1)).any():
        return arms
    papers = each(cited, arms["study"])
    stems = np.where(is_empty, arms["study"], papers)
    # Counts may agree by chance, so then the year must agree too.
    years = [each(partial(re.sub, r"\D", ""), arms["study"])] if "events" in fields else []
    alike = groups(same, _authors(arms["study"]), *years)
    # Means that other authors' controls have too are fillers, and no evidence.
    is_telling = (variety(same, alike) == 1) | ("events" in fields)
    doubted = members(alike, is_twin & is_telling & (variety(alike, stems) > 1))
    for rows in doubted if _are_one(work, arms, doubted, "same_control", "have the same control") else ():
        stems[rows] = _shared_start(distinct(papers[rows]))
    twins = defaultdict(list)
    for at in np.flatnonzero(is_twin).tolist():
        twins[same[at], stems[at]].append(at)
    twins_by_stem = [(stem, rows) for (_, stem), rows in twins.items() if len(rows) > 1]
    return _joined(work, arms, twins_by_stem) if twins_by_stem else arms


def _authors(names: Values) -> Values:
    """Each name's first word, unless that only says "Trial"."""
    firsts = np.array(_FIRST_WORD.findall("\n".join(names).lower()), dtype=object)
    return np.where(each(_NO_AUTHOR.fullmatch, firsts).astype(bool), names, firsts)


def _shared_start(names: list[str]) -> str:
    """Up to the end of a word."""
    start = commonprefix([f"{name} " for name in names])  # noqa: RUF071
    return re.sub(r"[\W_]*[^\W_]*$", "", start) or names[0]


def _are_one(work: Work, arms: Records, doubted: list[list[int]], key: str, evidence: str) -> bool:
    """One answer holds for all the sets of trials that are doubted, so the question names them all."""
    if doubted and not work.choices.get(key):
        one = "the same people" if key == "same_people" else "one trial"
        ways = {"one": f"if they are {one}", "separate": "if they are different people"}
        remedies = [Remedy("rows", {key: way}, purpose) for way, purpose in ways.items()]
        first, *others = (listed(arms["study"][rows]) for rows in doubted)
        also = f" The same goes for {'; '.join(others)}. Is each set" if others else " Are they"
        work.ask(key, f"{first} {evidence}.{also} {one}?", remedies)
    return work.choices.get(key) == "one"


def _joined(work: Work, arms: Records, twins: list[tuple[str, list[int]]]) -> Records:
    """Each set of rows is one arm, and so their trials are one."""
    study, arm, studies = arms["study"].copy(), arms["arm"].copy(), set(arms["study"])
    stems = {name: stem for stem, rows in twins for name in arms["study"][rows]}
    for names in (
        names for names in _united(set(arms["study"][rows]) for _, rows in twins) if len(names) > 1
    ):
        rows = np.flatnonzero(np.isin(arms["study"], list(names)))
        stem = stems[first := arms["study"][rows[0]]]
        studies.add(whole := first if stem in studies - names else stem)
        for at in rows:
            suffix = arms["study"][at].removeprefix(stem).strip(" ()[].,:;_-")
            study[at], arm[at] = whole, _tagged(arms["arm"][at], suffix)
            work.parts[arms["study"][at]] = whole, suffix
    for _, same in twins:
        typed, whole = distinct(arms["study"][same]), study[same[0]]
        is_taken = (study == whole) & (arm == arms["arm"][same[0]])
        arm[same] = arm[same[0]] if is_taken.any() else arms["arm"][same[0]]
        joining = f", so {listed(typed)} are one trial" if len(typed) > 1 else ""
        message = f"{work.rows(arms['line'][same])} give the same arm, which is counted once{joining}"
        work.flag("shared_control", message, whole)
    # With three arms across, a treated arm may have been repeated with the control.
    is_own = np.isin(arms["study"], list(stems)) & arms.has(_MEANS)
    arm[is_own] = arm[first_in(groups(study, arms["arm"], *arms.numbers.values()), is_own)][is_own]
    return arms.labelled(study=study, arm=arm)


def _united(sets: Iterable[set[Any]]) -> list[set[Any]]:
    """With those that overlap made one."""
    found: list[set[Any]] = []
    for new in sets:
        found = [
            *(own for own in found if own.isdisjoint(new)),
            new.union(*(own for own in found if own & new)),
        ]
    return found


def _tagged(arm: str, suffix: str) -> str:
    return f"{arm} ({suffix})" if suffix else arm


def without_same_people(work: Work, arms: Records) -> Records:
    return _with_one_of_each(work, arms, _same_people(work, arms))


def named_alike(tables: list[tuple[Work, Records]]) -> list[tuple[Work, Records]]:
    """Each table is one scale at one visit. The names that are one trial's are found among them all."""
    if len(tables) < 2 or tables[0][0].choices.get("as_exported"):
        return tables
    parts = {name: whole for work, _ in tables for name, whole in work.parts.items()}
    tables = [(work, _as_parts(arms, parts)) for work, arms in tables]
    labels = ("study", "role", "line")
    every = Records.joined(
        [
            Records(
                {"table": np.full(len(arms), at), **{own: arms[own] for own in labels}},
                arms.numbers,
                arms.cells,
            )
            for at, (_, arms) in enumerate(tables)
        ]
    )
    sets = _same_people(
        tables[0][0], every.take(every["table"] == every["table"][first_in(every.by("study"))])
    )
    tables = [(work, _with_one_of_each(work, arms, sets)) for work, arms in tables]
    for work, _ in tables:
        work.namesakes = sets
    return tables


def _as_parts(arms: Records, parts: Mapping[str, tuple[str, str]]) -> Records:
    """Names that share a control in another table are one trial's here too."""
    if parts.keys().isdisjoint(arms["study"]):
        return arms
    study, suffix = np.array([parts.get(name, (name, "")) for name in arms["study"]], object).T
    is_only_control = (arms["role"] == "control") & (variety(groups(study), arms["study"]) == 1)
    names = map(_tagged, arms["arm"], np.where(is_only_control, "", suffix))
    return arms.labelled(study=study, arm=np.array([*names], object))


def _same_people(work: Work, arms: Records) -> list[list[str]]:
    """The "trials" that are one trial's outcomes, visits, analyses, subgroups or reports, each set's largest first."""
    paper = citations(arms)
    doubted = [*_under_one_citation(work, arms, paper), *_under_one_registration(work, arms)]
    doubted += [*_of_one_size(arms, paper), *_with_one_baseline(arms)]
    sets = _united(map(set, doubted))
    if not _are_one(work, arms, list(map(sorted, sets)), "same_people", "may overlap"):
        return []
    size = _sizes(arms).sum(axis=1)
    return [distinct(arms["study"][sorted(rows, key=lambda row: (-size[row], row))]) for rows in sets]


def _with_one_of_each(work: Work, arms: Records, sets: list[list[str]]) -> Records:
    studies = set(arms["study"]) if sets else set()
    present = ([name for name in names if name in studies] for names in sets)
    return work.set_aside(arms, {name: f"the same people as {own[0]}" for own in present for name in own[1:]})


def _under_one_citation(work: Work, arms: Records, paper: Values) -> Iterator[list[int]]:
    """Those with arms of like sizes, and those whose names add a remark to another's. Lettered ones are marked."""
    if paper is (trial := arms.by("study")):
        return
    sizes, columns = _sizes(arms), work.measurements.columns
    # Rows that differ in a further column which the user says names the trial are different people.
    told = groups(paper, *(columns[header][arms["line"]] for header in work.choices.get("separating", ())))
    for rows in members(paper, (variety(paper, trial) > 1) & (sizes[:, 0] > 0)):
        firsts = dict(zip(arms["study"][rows], sizes[rows], strict=True))
        plain = [name for name in firsts if not _LETTERED.search(name)]
        has_bare = any(cited(name) == name or POOLED.search(name.removeprefix(cited(name))) for name in plain)
        while plain:
            like = [own for own in plain if has_bare or np.allclose(firsts[own], firsts[plain[0]], _LIKE)]
            if len(like) > 1:
                alike = np.array([row for row in rows if arms["study"][row] in like])
                site = groups(told[alike])
                yield from (alike[own].tolist() for own in members(site, variety(site, trial[alike]) > 1))
            plain = [name for name in plain if name not in like]
        for twins in members(same := groups(*sizes[rows].T), variety(same, trial[rows]) > 1):
            if any(map(_LETTERED.search, names := distinct(arms["study"][rows][twins]))):
                why = "one citation and the same sample sizes. If they are the same people, they are counted twice"
                work.flag("same_people", f"{listed(names)} have {why}.", names[0])


def _with_one_baseline(arms: Records) -> list[list[int]]:
    """One author's, with the same baseline means and SDs in both arms. If others have them too, they are fillers."""
    if not arms.numbers.keys() >= {"mean_baseline", "sd_baseline"}:
        return []
    trial, fields = arms.by("study"), (arms.numbers["mean_baseline"], arms.numbers["sd_baseline"])
    firsts = [first_in(trial, arms["role"] == role) for role in ("control", "treatment")]
    values = [field[at] for field in fields for at in firsts]
    same = groups(*values)
    is_twin = np.isfinite(values).all(axis=0) & (values[0] != values[1]) & (variety(same, trial) > 1)
    return members(same, is_twin & (variety(same, _authors(arms["study"])) == 1)) if is_twin.any() else []


def _of_one_size(arms: Records, paper: Values) -> list[list[int]]:
    """Other papers with the same unequal arms, too large for chance: of 50 if one author's, or else of 300."""
    control, treated = _sizes(arms).T
    same = groups(control, treated)
    is_odd = (control != treated) & (control >= _TELLING_SIZES[0]) & (variety(same, paper) > 1)
    if not is_odd.any():
        return []
    author = groups(_authors(arms["study"]))
    is_large = control >= _TELLING_SIZES[1]
    is_odd &= is_large | (variety(author, paper) <= _COMMON_NAME)
    same = groups(same, np.where(is_large, -1, author))
    return members(same, is_odd & (variety(same, paper) > 1))


def _sizes(arms: Records) -> Values:
    """For each arm, its trial's number of controls and of treated people."""
    trial, n = arms.by("study"), np.where(has_result(arms), np.nan_to_num(size_of(arms)), 0)
    return np.transpose(
        [total(trial, np.where(arms["role"] == role, n, 0)) for role in ("control", "treatment")]
    )


def _under_one_registration(work: Work, arms: Records) -> Iterator[list[int]]:
    """Those with one registry's number."""
    for header in work.measurements.moderators:
        cells = work.measurements.columns[header][arms["line"]]
        if any(map(_REGISTERED.fullmatch, cells[:_FIRST_ARMS])):
            is_known, number = (
                each(lambda cell: bool(_REGISTERED.fullmatch(cell)), cells, bool),
                groups(cells),
            )
            yield from members(number, is_known & (variety(number, arms["study"]) > 1))
