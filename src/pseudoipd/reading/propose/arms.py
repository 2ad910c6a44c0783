"""The columns that name arms, and which arms are controls."""

import re
from collections.abc import Iterable
from statistics import median

import numpy as np

from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.roles import CODES, role_of, words_in
from pseudoipd.reading.headers.words import labels_in
from pseudoipd.reading.meaning import Meaning
from pseudoipd.reading.propose.draft import MODERATOR, Draft, Entry
from pseudoipd.trials.columnar import Values, anywhere, distinct, each, filled_down, groups, key_of

_ARM_IN_NAME = re.compile(r"(.+?)(?: ?[(\[]| [-–] |[_:] ?|(?<=\d{4}),? )([^\W\d_][^()\[\]]*)[)\]]?")
_SIZE = re.compile(r",? ?[(\[]?\bn ?= ?(\d+)[)\]]?", re.IGNORECASE)
_LEGEND = re.compile(r"(\w+) ?[=:] ?([^;,=()]+)")
_VERSUS = re.compile(r" (?:vs?\.?|versus) ", re.IGNORECASE)
_NAMING = frozenset({"arm", "name", "role", "code"})
_LONG_NAME = 60


def _is_about_arms(entry: Entry) -> bool:
    """Such as "Group", "Study arm" or "Treatment"."""
    text = re.sub(r"\(.*=.*\)", "", entry.text)
    labels, others = labels_in(text)
    parse = alone(" ".join(others))
    is_plain = not (parse.key or parse.statistics or parse.visit or parse.number) and labels <= _NAMING | {
        "study"
    }
    return is_plain and bool(labels & {"arm", "role"} or parse.arm)


def _roles_in(entry: Entry) -> dict[str, str]:
    """What a column's entries say of the roles, by whole words or by codes."""
    roles = {value: role_of(entry.codes.get(value, {}).get("arm", value)) for value in entry.entries}
    keys = set(map(key_of, entry.entries))
    if not entry.codes and (codes := next((codes for codes in CODES if keys == set(codes)), None)):
        control = codes[alone(entry.text).arm not in ("", "treatment")]
        return {value: "control" if key_of(value) == control else "treatment" for value in entry.entries}
    return roles


def _splits(draft: Draft, entry: Entry) -> float:
    """The fraction of trials in which a column marks some rows as a control's, and not others."""
    roles = _roles_in(entry)
    if "control" not in roles.values():
        return 0
    is_control = each(lambda value: roles.get(value) == "control", entry.cells, bool)
    return draft.share_of_trials(anywhere(draft.trial, is_control) & ~is_control & (entry.cells != ""))


def marks_controls(draft: Draft, entry: Entry) -> bool:
    return (_is_about_arms(entry) or not entry.is_free) and _splits(draft, entry) > 0


def arms_of_contrasts(draft: Draft) -> list[str]:
    """A difference is between two arms, even if the sheet gives nothing else of them."""
    numbers = {
        alone(entry.text).number for entry in draft.free if entry.is_text and not alone(entry.text).key
    }
    return ["arm 1", "arm 2"] if numbers >= {"1", "2"} else ["treatment", "control"]


def find_arms_down(draft: Draft) -> None:
    """In a sheet with a row for each arm: the column of names, and one of roles if it adds to that."""
    if not draft.of_kind("arm", "role"):
        _split_study_names(draft)
    headed = [entry for entry in draft.free if _is_about_arms(entry)]
    for entry in (*headed, *draft.of_kind("arm")):
        _decode(entry, draft.remarks)
    headed = [entry for entry in headed if draft.varies(entry)]
    others = [
        entry
        for entry in draft.free
        if entry.is_text and len(entry.values) < 100 and not _is_about_arms(entry)
    ]
    shares = {entry: _splits(draft, entry) for entry in (*headed, *others)}
    marking = [
        entry for entry in shares if shares[entry] > (0 if entry in headed else 0.4) and not entry.is_flag
    ]
    marking += [entry for entry in headed if shares[entry] and entry.is_flag]
    if not draft.of_kind("arm") and not any(
        "arm" in said for e in draft.of_kind("study") for said in e.codes.values()
    ):
        names = [entry for entry in headed if draft.varies(entry) >= 0.5 or shares[entry]] or marking
        if names:
            best = max(
                names,
                key=lambda e: (
                    e.text == "arm",
                    e.is_text and not e.is_flag,
                    not e.is_headed("code", "role", also=_NAMING),
                    draft.varies(e),
                    len(e.entries),
                ),
            )
            best.read_as(Meaning("arm"), "certain" if best in headed else "proposed")
    named = max((_splits(draft, entry) for entry in draft.of_kind("arm")), default=0)
    marking = [e for e in marking if e.is_free and not (e.is_flag and named >= 0.5 and not alone(e.text).arm)]
    if marking and not draft.of_kind("role"):
        max(marking, key=lambda entry: (entry.text == "role", shares[entry], -len(entry.entries))).read_as(
            Meaning("role")
        )
    for entry in draft.of_kind("arm"):
        entry.encode(
            lambda value: (size := _SIZE.search(value)) and {"arm": _SIZE.sub("", value), "n": size[1]}
        )
    for entry in draft.of_kind("moderator"):
        entry.codes.clear()


def _split_study_names(draft: Draft) -> None:
    """Rows named "Lee 2020 (yoga)" and "Lee 2020 (control)" are the arms of one trial."""
    entry = next(iter(draft.of_kind("study")), None)
    if not entry or not any(
        role_of(match[2]) == "control"
        for value in entry.values[:20]
        if (match := _ARM_IN_NAME.fullmatch(value))
    ):
        return
    parts = {value: match.groups() for value in entry.entries if (match := _ARM_IN_NAME.fullmatch(value))}
    trial = groups(each(lambda value: parts.get(value, (value,))[0], entry.cells))
    is_control = each(
        lambda value: value in parts and role_of(parts[value][1]) == "control", entry.cells, bool
    )
    if (anywhere(trial, is_control) & anywhere(trial, ~is_control)).mean() >= 0.6:
        entry.codes = {value: {"study": study, "arm": arm} for value, (study, arm) in parts.items()}
        draft.find_trials()


def _legend(text: str) -> dict[str, str]:
    """Codes and their names, from "0 = drug; 1 = placebo" or "drug = 0; placebo = 1"."""
    pairs = [
        (left, right.strip(" ."))
        for left, right in _LEGEND.findall(text.replace(":", " ", ":" in text.partition("=")[0][:-2]))
    ]
    return dict(pair[::-1] if pair[1].isdecimal() else pair for pair in pairs)


def _decode(entry: Entry, remarks: Iterable[str]) -> None:
    about_arms = (
        remark for remark in remarks if re.match(r"\W*(note\W*|key\W*)?(group|arm|\d)", remark, re.IGNORECASE)
    )
    for legend in map(_legend, (entry.text, *about_arms)):
        if entry.entries and set(entry.entries) <= legend.keys() and entry.meaning.kind != "role":
            entry.codes = {code: {"arm": legend[code]} for code in entry.entries}
            return


def find_arms_across(draft: Draft, arms: list[str]) -> None:
    """In a sheet with a row for each comparison: the columns that name the arms in each."""
    for entry in draft.of_kind("arm", "role"):
        if not entry.told and not entry.meaning.arm:
            entry.meaning, entry.codes = MODERATOR, {}
    by_role = {role: [arm for arm in arms if role_of(arm) == role] for role in ("treatment", "control")}
    taken = {entry.meaning.arm for entry in draft.of_kind("arm")}
    for entry in (
        entry for entry in draft.free if not entry.is_numbers and median(map(len, entry.values)) < _LONG_NAME
    ):
        labels, others = labels_in(entry.text)
        parse = alone(" ".join(word for word in others if word != "multi"))
        if parse.key or parse.statistics or parse.visit or not labels <= _NAMING or entry.is_flag:
            continue
        role = role_of(parse.arm) or "treatment" * (entry.text.lower() == "drug")
        arm = next((arm for arm in arms if parse.number and arm.endswith(f" {parse.number}")), None)
        arm = arm or (by_role[role][0] if len(by_role.get(role, ())) == 1 and not parse.number else None)
        if entry.share(_VERSUS.search) > 0.8 or (
            labels == {"arm"} and entry.share(lambda v: v.count("/") == 1) == 1
        ):
            _name_both(entry, arms, taken)
        elif arm and (arm not in taken or "multi" in others):
            entry.read_as(Meaning("arm", arm=arm, marks=("describes",)))
            taken.add(arm)
    _number_arms(draft, arms)


def _name_both(entry: Entry, arms: list[str], taken: set[str]) -> None:
    """A cell such as "CBT vs waiting list"."""
    if len(arms) != 2 or taken:
        return
    order = sorted(arms, key=lambda arm: role_of(arm) == "control")
    entry.read_as(Meaning("moderator", marks=("names",)))
    for value in entry.entries:
        if len(names := _VERSUS.split(value) if _VERSUS.search(value) else value.split("/")) == 2:
            # Under headers that give the roles, a control that is named first is still the control.
            names = names[::-1] if role_of(order[1]) and role_of(names[0].strip()) == "control" else names
            entry.codes[value] = {f"arm@{arm}": name.strip() for arm, name in zip(order, names, strict=True)}
    taken.update(arms)


def _number_arms(draft: Draft, arms: list[str]) -> None:
    """Programs put the control in arm 2, or in arm 0. It is not assumed where the sheet hints at another order."""
    if set(arms) not in ({"arm 1", "arm 2"}, {"arm 0", "arm 1"}):
        return
    for remark in draft.remarks:
        legend = _legend(re.sub(r"(?i)\b(group|arm) ", "", remark))
        if re.search(r"(?i)group|arm", remark) and {f"arm {code}" for code in legend} == set(arms):
            draft.roles |= {f"arm {code}": role_of(name) for code, name in legend.items()}
            return
    roles = [
        role_of(alone(entry.text).arm) for entry in draft.free if entry.is_text and not alone(entry.text).key
    ]
    if [role for role in roles if role][:2] == ["control", "treatment"]:
        return
    labels = draft.labels("arm", "moderator")
    first, second = (labels.get("arm", arm) for arm in sorted(arms))
    if not _only(first, second, draft.trial) & _only(second, first, draft.trial):
        draft.sides = {arm: "treatment" if arm == "arm 1" else "control" for arm in arms}


def _only(names: Values, others: Values, trial: Values) -> set[str]:
    """The names that, in some trial, are only ever on this side. Those of a network are on either."""
    elsewhere = set(zip(trial, others, strict=True))
    return {
        name
        for at, name in zip(trial, names, strict=True)
        if name and not role_of(name) and (at, name) not in elsewhere
    }


def give_roles(draft: Draft, arms: list[str]) -> None:
    for entry in draft.of_kind("role"):
        roles = _roles_in(entry)
        key = f"role@{entry.meaning.arm}" if entry.meaning.arm else "role"
        if "control" in roles.values():
            entry.codes = {
                value: {key: role if role in ("control", "healthy") else "treatment"}
                for value, role in roles.items()
            }
    labels = draft.labels("arm", "role", "moderator")
    columns = [labels.get("arm", arm) for arm in arms or [""]]
    roles = {name: role_of(name) for name in (*arms, *distinct(np.concatenate(columns)))}
    for entry in draft.of_kind("arm"):
        if entry.is_flag:
            roles |= _roles_in(entry)
    # With a dose or the like added to it, a name keeps its role.
    for arm, names in zip(arms, columns, strict=False):
        if len(own := [entry for entry in draft.of_kind("arm") if entry.meaning.arm == arm]) > 1:
            roles |= {
                name: role_of(first)
                for name, first in zip(names, filled_down(own[0].cells), strict=True)
                if name
            }
    trials = np.tile(draft.trial, len(columns))
    for name in [name for name, role in roles.items() if role == "unsure"]:
        own = np.concatenate(columns)
        beside = distinct(own[anywhere(trials, own == name)]) if name not in arms else arms
        roles[name] = "control" if _is_matched_control(name, beside) else "unsure"
    draft.roles = {name: role for name, role in roles.items() if role} | draft.roles
    if not arms:
        _flag_contradictions(draft, columns[0], labels.get("role"))


def _is_matched_control(name: str, beside: list[str]) -> bool:
    """ "No drain" beside "Drain", or "Training + placebo" beside "Training + creatine"."""
    words, others = words_in(name), [words_in(other) for other in beside if other != name]
    if any(role_of(other) == "control" for other in others):
        return False
    if match := re.fullmatch(r"(?:no|non|without) (.+)", words):
        return match[1] in others
    match = re.fullmatch(r"(.+ (?:\+|plus|and|with)) (?:placebo|sham)\b.*", words)
    return bool(match and any(other.startswith(match[1]) for other in others))


def _flag_contradictions(draft: Draft, names: Values, said: Values) -> None:
    for entry in draft.of_kind("role"):
        for at in np.flatnonzero((said == "treatment") & (each(draft.roles.get, names) == "control")):
            if entry.text == "role" or entry.told:
                draft.roles.pop(names[at], None)
            else:
                message = f"row {draft.rows[at] + 1} marks {names[at]!r} as treated, but its name makes it a control"
                draft.flag("role", message, at, entry)
