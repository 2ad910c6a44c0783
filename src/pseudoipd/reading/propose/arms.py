"""The columns that name arms, and which arms are controls."""

import re
from functools import partial
from itertools import product
from statistics import median

import numpy as np

from pseudoipd.reading.apply.numbers import is_numeric
from pseudoipd.reading.headers.parsing import alone
from pseudoipd.reading.headers.roles import CODES, is_matched_control, legend_in, lettered, role_of
from pseudoipd.reading.headers.words import labels_in
from pseudoipd.reading.propose.draft import Draft, Entry
from pseudoipd.trials.columnar import Values, anywhere, distinct, each, filled_down, groups, key_of

_ARM_IN_NAME = re.compile(r"(.+?)(?: ?[(\[]| [-–] |[_:] ?|(?<=\d{4}),? )([^\W\d_][^()\[\]]*)[)\]]?")
_SIZE = re.compile(r",? ?[(\[]?\bn ?= ?(\d+)[)\]]?", re.IGNORECASE)
_VERSUS = re.compile(r" (?:vs?\.?|versus) ", re.IGNORECASE)
_NAMING = frozenset({"arm", "name", "role", "code"})
_LONG_NAME = 60


def _arm_in(entry: Entry) -> tuple[str, str] | None:
    """The role and the number in a header such as "Group", "Comparator" or "treat1"; None if it says more."""
    labels, others = labels_in(re.sub(r"\(.*=.*\)", "", entry.text))
    parse = alone(" ".join(word for word in others if word != "multi"))
    is_plain = not (parse.key or parse.statistics or parse.visit or parse.effect) and labels <= _NAMING | {
        "study"
    }
    is_about_arms = labels & {"arm", "role"} or parse.arm or (labels and parse.number)
    return (role_of(parse.arm), parse.number) if is_plain and is_about_arms else None


def _roles_in(entry: Entry) -> dict[str, str]:
    """What a column's entries say of the roles, by whole words or by codes."""
    keys = set(map(key_of, entry.values))
    if not entry.codes and (codes := next((codes for codes in CODES if keys == set(codes)), None)):
        control = codes[role_of(alone(entry.text).arm) == "control"]
        return {value: "control" if key_of(value) == control else "treatment" for value in entry.entries}
    return {value: role_of(entry.codes.get(value, {}).get("arm", value)) for value in entry.entries}


def splits(draft: Draft, entry: Entry) -> float:
    """The fraction of trials in which a column marks some rows as a control's, and not others."""
    is_control = each(_roles_in(entry).get, entry.cells) == "control"
    return draft.share_of_trials(anywhere(draft.trial, is_control) & ~is_control & (entry.cells != ""))


def find_one_trial(draft: Draft, name: str) -> None:
    """Without a column of names, rows that have roles are one trial's, and other rows are a trial each."""
    named = draft.of_kind("study")
    if any(e.told or e.text.lower() != "id" or len(e.entries) < len(draft.rows) for e in named):
        return
    draft.trial = np.zeros(len(draft.rows), int)
    if any(_arm_in(entry) and splits(draft, entry) for entry in draft.free):
        draft.name = name
        for entry in named:
            entry.read_as("moderator")
    draft.find_trials()
    if not draft.of_kind("study"):
        draft.say("no_study", "No column names the trials.", "warning")


def find_arms_down(draft: Draft) -> None:
    """In a sheet with a row for each arm: the column of names, and one of roles if it adds to that."""
    if not draft.of_kind("arm", "role") and draft.of_kind("study"):
        _split_study_names(draft, draft.of_kind("study")[0])
    headed = [e for e in draft.free if (said := _arm_in(e)) and not said[1] and draft.varies(e)]
    for entry in (*headed, *draft.of_kind("arm")):
        notes = (note for note in draft.remarks if re.match(r"(?i)\W*(note\W*|key\W*)?(group|arm|\d)", note))
        for legend in map(legend_in, (entry.text, *notes)):
            if legend and set(entry.values) <= legend.keys() and not entry.codes:
                entry.codes = {code: {"arm": legend[code]} for code in entry.values}
    others = [e for e in draft.free if e.is_text and not e.is_flag and len(e.values) < 100 and not _arm_in(e)]
    # A "comparator" may be another treatment beside a placebo.
    others = [
        e
        for e in others
        if not e.share(re.compile("(?i)compar|reference").match) and not draft.answers.get("only")
    ]
    shares = {entry: splits(draft, entry) for entry in (*headed, *others)}
    marking = [
        entry
        for entry, share in shares.items()
        if share > (0 if entry in headed or entry.is_headed("arm", also=["type"]) else 0.4)
    ]
    # A column of names that holds the controls comes before one that only numbers the arms.
    names = [entry for entry in headed if draft.varies(entry) >= 0.5 or shares[entry]]
    names = names if any(entry.is_text or entry.is_flag for entry in names) else marking or names
    if names and not draft.of_kind("arm") and not draft.said("arm", "study"):

        def merit(e: Entry) -> tuple[object, ...]:
            is_code = e.is_flag or not e.is_text
            return (
                e.text == "arm",
                not is_code,
                labels_in(e.text)[0] < {"arm", "name"},
                draft.varies(e),
                len(e.values),
            )

        best = max(names, key=merit)
        best.read_as("arm", doubt="" if best in headed else "Its entries look like arms' names.")
        for code in [entry for entry in headed if not (entry.is_text or entry.is_flag or best in headed)][:1]:
            code.read_as("arm", "if_shared")
    named = max((splits(draft, entry) for entry in draft.of_kind("arm")), default=0)
    marking = [
        e for e in marking if e.kind != "arm" and not (e.is_flag and named >= 0.5 and not alone(e.text).arm)
    ]
    if marking and not draft.of_kind("role"):
        max(marking, key=lambda e: (e.text == "role", shares[e], -len(e.values))).read_as("role")
    for entry in draft.of_kind("arm"):
        entry.encode(
            lambda value: (size := _SIZE.search(value)) and {"arm": _SIZE.sub("", value), "n": size[1]}
        )


def _split_study_names(draft: Draft, entry: Entry) -> None:
    """Rows named "Lee 2020 (yoga)" and "Lee 2020 (control)" are the arms of one trial."""
    if not any(
        role_of(m[2]) == "control" for value in entry.values[:20] if (m := _ARM_IN_NAME.fullmatch(value))
    ):
        return
    parts = {value: match.groups() for value in entry.entries if (match := _ARM_IN_NAME.fullmatch(value))}
    trial = groups(each(lambda value: parts.get(value, [value])[0], entry.cells))
    is_control = each(lambda value: role_of(parts.get(value, [""])[-1]), entry.cells) == "control"
    if (anywhere(trial, is_control) & anywhere(trial, ~is_control)).mean() >= 0.6:
        entry.codes = {value: {"study": study, "arm": arm} for value, (study, arm) in parts.items()}
        draft.find_trials()


def find_arms_across(draft: Draft) -> None:
    """In a sheet with a row for each comparison: the columns that name the arms in each."""
    arms = draft.arms
    for entry in draft.of_kind("arm", "role"):
        if not entry.told:
            entry.read_as("moderator")
            entry.codes = {}
    taken = {entry.arm for entry in draft.of_kind("arm")}
    texts = [e for e in draft.free if e.share(is_numeric) < 0.5 and median(map(len, e.values)) < _LONG_NAME]
    for entry in (e for e in texts if _arm_in(e) and not e.is_flag and "code" not in labels_in(e.text)[0]):
        role, number = _arm_in(entry) or ("", "")
        role = role or "treatment" * (entry.text.lower() == "drug")
        own = [
            arm for arm in arms if (arm.endswith(f" {number}") if number else role and role_of(arm) == role)
        ]
        is_both = entry.share(_VERSUS.search) > 0.8 or (
            not role and entry.share(lambda v: v.count("/") == 1) == 1
        )
        if is_both and len(arms) == 2 and not taken:
            entry.read_as("moderator", "describes")
            entry.encode(partial(_both_names, sorted(arms, key=lambda name: role_of(name) == "control")))
            taken.update(arms)
        elif len(own) == 1 and (own[0] not in taken or "multi" in entry.text.lower()):
            entry.read_as("arm", "describes")
            entry.arm = own[0]
            taken.update(own)
    if set(arms) in ({"arm 1", "arm 2"}, {"arm 0", "arm 1"}):
        _number_arms(draft)


def _both_names(arms: list[str], value: str) -> dict[str, str] | None:
    """From "CBT vs waiting list". Under headers that give the roles, a control named first is still the control."""
    names = [name.strip() for name in (_VERSUS.split(value) if _VERSUS.search(value) else value.split("/"))]
    names = names[::-1] if role_of(arms[1]) and role_of(names[0]) == "control" else names
    return {f"arm@{arm}": name for arm, name in zip(arms, names, strict=True)} if len(names) == 2 else None


def _number_arms(draft: Draft) -> None:
    """Programs put the control in arm 2, or in arm 0. It is not assumed where the sheet hints at another order."""
    for remark in filter(re.compile("(?i)group|arm").search, draft.remarks):
        legend = {
            f"arm {code}": name for code, name in legend_in(re.sub(r"(?i)\b(group|arm) ", "", remark)).items()
        }
        if legend.keys() == set(draft.arms):
            draft.roles |= {arm: role_of(name) for arm, name in legend.items()}
            return
    order = [said[0] for entry in draft.free if entry.is_text and (said := _arm_in(entry)) and said[0]]
    first, second = (draft.labels("arm", "moderator").get("arm", arm) for arm in draft.arms)

    def only(names: Values, others: Values) -> set[str]:
        """The names that some trial has on this side alone. Those of a network are on either."""
        pairs = set(zip(draft.trial, names, strict=True)) - set(zip(draft.trial, others, strict=True))
        return {name for _, name in pairs if name and not role_of(name)}

    # The r1 and n1 of BUGS are the control's, as often as not.
    is_usual = draft.arms[0] != "arm 2" and not any(
        e.parse.statistics == ("r",) and e.is_count for e in draft.results
    )
    if is_usual and order[:2] != ["control", "treatment"] and not only(first, second) & only(second, first):
        draft.sides = {arm: "treatment" if arm == "arm 1" else "control" for arm in draft.arms}


def give_roles(draft: Draft) -> None:
    for entry in draft.of_kind("role"):
        roles, at = _roles_in(entry), f"@{entry.arm}" * bool(entry.arm)
        if "control" in roles.values():
            roles |= dict.fromkeys(lettered(roles), "unsure")
            entry.codes = {value: {f"role{at}": role or "treatment"} for value, role in roles.items()}
        elif not draft.of_kind("arm"):
            entry.encode(lambda value: {"arm": value})
    labels = draft.labels("arm", "role", "moderator")
    names = np.concatenate([labels.get("arm", arm) for arm in draft.arms or [""]])
    roles = {name: role_of(name) for name in (*draft.arms, *distinct(names))}
    for entry in (entry for entry in reversed(draft.of_kind("arm")) if "if_shared" not in entry.marks):
        # With a dose or the like added to it, a name keeps its role.
        own = each(_roles_in(entry).get, filled_down(entry.cells, draft.trial))
        roles |= {
            name: role
            for name, role in set(zip(labels.get("arm", entry.arm), own, strict=True))
            if name and role
        }
    roles |= dict.fromkeys(lettered(roles), "unsure")
    trial = np.resize(draft.trial, len(names))
    for name in [name for name, role in roles.items() if role == "unsure" and not draft.of_kind("role")]:
        if is_matched_control(name, distinct(names[anywhere(trial, names == name)]) or draft.arms):
            roles[name] = "control"
    draft.roles = dict(sorted(pair for pair in roles.items() if pair[1])) | draft.roles
    if not draft.is_long:
        return
    marked = labels.get("role")
    is_named = each(draft.roles.get, names) == "control"
    for entry, row in product(draft.of_kind("role"), np.flatnonzero(is_named & (marked == "treatment"))):
        if entry.text == "role" or entry.told:
            draft.roles.pop(names[row], None)
        else:
            draft.flag(
                "role", f"{names[row]!r} is marked as treated, but its name makes it a control", row, entry
            )
    draft.is_control = is_control if (is_control := is_named | (marked == "control")).any() else None
