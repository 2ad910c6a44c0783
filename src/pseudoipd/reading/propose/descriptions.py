"""Columns that say what a row is about: outcome, scale, design, direction, unit, and what its numbers are."""

import re
from functools import partial

from pseudoipd.reading.headers.parsing import CENTRES, alone
from pseudoipd.reading.headers.vocabulary import BIAS, YES, spellings
from pseudoipd.reading.headers.words import labels_in, words_of
from pseudoipd.reading.meaning import Meaning
from pseudoipd.reading.plan import HEADINGS
from pseudoipd.reading.propose.draft import Draft, Entry, choice
from pseudoipd.trials.columnar import key_of
from pseudoipd.trials.measurements import PERCENT

_BIAS = re.compile(BIAS)
_DESIGNS = {
    "cluster": r"(?<!non-)(?<!non )(?<!not )\bcluster|^c-?rct$",
    "crossover": r"cross[ -]?over|^x-?over$",
    "parallel": r"parallel",
}
_DIRECTIONS = {
    "higher": re.compile(r"(?:high(?:er)?|increased?s?|more|up|greater|larger)\b ?(.*)|↑(.*)"),
    "lower": re.compile(r"(?:low(?:er)?|decreased?s?|less|down|reduction|smaller)\b ?(.*)|↓(.*)"),
}
_BAD = re.compile(r"worse|bad|severe|poor|harm|symptom")
_OPPOSITE = {"higher": "lower", "lower": "higher"}
_RANKS = spellings(
    "primary, secondary, main, other, exploratory, continuous, binary, dichotomous, con, dic, arm level"
)
_NOT_SCALES = spellings("effect, citation, statistical, summary, dispersion, variance, analysis")
_CLUSTERS = re.compile("(?i)class|school|student|individual|cluster|patient|participant")
_MEASURES = spellings("md, wmd, smd, rr, or, rd, hr, rom")
_KNOWN_ROWS: dict[str, dict[str, str]] = {
    "msd": {},  # Metapsy's types of row
    "imsd": {"imputed": "yes"},
    "response": {"variant": "response"},
    "remission": {"variant": "remission"},
}


def find_bias(draft: Draft) -> None:
    for entry in draft.entries:
        words = " ".join(word.text for word in words_of(entry.text))
        if (
            entry.is_free
            and _BIAS.search(words)
            and len(entry.values) <= 12
            and not entry.holds_pairs
            and not any("." in v for v in entry.values if entry.has_numbers)
        ):
            entry.read_as(Meaning("bias"))


def find_statistics(draft: Draft) -> None:
    """Columns whose entries, read whole, say what the row's numbers are."""
    for entry in (entry for entry in draft.free if entry.is_text):
        if entry.is_flag:
            is_said = not {"se", "median", "change"}.isdisjoint((_flagged(entry) or {}).values())
        else:
            found = [_said(value) for value in entry.values[:16]]
            is_stated = any(
                said and said != {"visit": "baseline"} and "variant" not in said for said in found
            )
            is_other = (
                len(found) > 15 or entry.is_headed("visit", "unit") or all(map(_direction, entry.values))
            )
            is_said = (
                is_stated and not is_other and sum(said is not None for said in found) > 0.6 * len(found)
            )
        if is_said:
            entry.read_as(Meaning("statistic"))
    for entry in draft.of_kind("statistic"):
        entry.encode(partial(_if_yes, _flagged(entry)) if entry.is_flag else _said)


def _flagged(entry: Entry) -> dict[str, str] | None:
    """What a header such as "SE?" or "Change score?" says of the rows that it marks."""
    return _said(entry.text.strip("?").removeprefix("is_"))


def _if_yes(said: dict[str, str] | None, value: str) -> dict[str, str] | None:
    return said if value.lower() in YES else None


def _said(value: str) -> dict[str, str] | None:
    """None if the entry is not wholly about statistics."""
    key, parse = key_of(value), alone(value)
    if key in _KNOWN_ROWS:
        return _KNOWN_ROWS[key]
    if key in _MEASURES or (parse.effect in ("smd", "ratio") and not parse.key and len(key) > 1):
        measure = key.upper().removeprefix("W") if key in _MEASURES else "SMD" * (parse.effect == "smd")
        return {"measure": measure} | (
            {} if measure == "MD" else {"contrast": "smd" if measure == "SMD" else "ratio"}
        )
    if re.search(r"\bancova\b", key):
        return {"contrast": "ancova"}
    if parse.key or parse.arm or parse.number or (len(key) < 2 and key != "n") or parse.time[:1].isdecimal():
        return None
    names = parse.statistics
    centre = next((name for name in names if name in (*CENTRES, "n", "events")), "")
    spread = next((name for name in names if name in ("sd", "se", "var", "ci", "iqr", "range")), "")
    said = {"centre": centre, "spread": spread}
    if parse.visit in ("baseline", "change"):
        said["visit"] = parse.visit
        said["variant"] = "reduction" if "reduction" in parse.marks else PERCENT * ("percent" in parse.marks)
    return {label: text for label, text in said.items() if text} if parse.visit or centre or spread else None


def find_outcomes(draft: Draft) -> None:
    """A column of outcomes, and one of scales. Other headings count only if there is no plain one."""
    texts = [
        entry
        for entry in draft.free
        if (entry.is_text or entry.text.lower() == "outcome") and not entry.is_flag
    ]
    texts = [entry for entry in texts if not _RANKS.issuperset(map(key_of, entry.values))]
    if not draft.of_kind("scale"):
        scales = [
            e
            for e in texts
            if e.is_headed("scale", also=("name", "outcome"), other_words=1) and not e.is_headed("outcome")
        ]
        # "depr_scale" beside "depr_mean" is that column's scale.
        foreign = _NOT_SCALES | {
            word.text for entry in draft.free if entry.has_numbers for word in words_of(entry.text)[:1]
        }
        scales = [entry for entry in scales if foreign.isdisjoint(labels_in(entry.text)[1])]
        if scales:
            max(
                scales, key=lambda e: (e.is_filled.mean() > 0.5, e.is_headed("scale"), e.is_filled.sum())
            ).read_as(Meaning("scale"))
    if not draft.of_kind("outcome"):
        texts = [entry for entry in texts if entry.is_free]
        plain = [entry for entry in texts if entry.is_headed("outcome", also=("name", "unit"))]
        loose = [
            entry
            for entry in texts
            if entry.is_headed("outcome", "domain", also=("type", "name"), other_words=1)
            and len(entry.entries) > 1
        ]
        loose = [entry for entry in loose if draft.varies(entry) or not labels_in(entry.text)[1]]
        headings = [entry for entry in texts if entry.position == HEADINGS and draft.varies(entry)]
        if found := plain or loose or headings:
            found[0].read_as(Meaning("outcome"), "certain" if plain else "proposed")
    if not draft.of_kind("unit"):
        for entry in [
            entry
            for entry in draft.free
            if entry.is_text
            and not entry.share(_CLUSTERS.match)
            and entry.is_headed("unit", also=("name", "outcome", "scale"))
        ][:1]:
            entry.read_as(Meaning("unit"))
    for entry in draft.of_kind("unit"):
        entry.encode(
            lambda value: {"variant": PERCENT} if (_said(value) or {}).get("variant") == PERCENT else None
        )


def _design(value: str) -> str:
    return next((name for name, words in _DESIGNS.items() if re.search(words, key_of(value))), value)


def find_design(draft: Draft) -> None:
    flags = [
        e
        for e in draft.free
        if e.is_flag
        and len(e.text) < 30
        and _design(e.text.removeprefix("is_")) in ("cluster", "crossover")
        and not alone(e.text).visit
    ]
    named = [entry for entry in draft.free if entry.is_headed("design")]
    for entry in (*flags, *([] if draft.of_kind("design") else named[:1])):
        entry.read_as(Meaning("design"))
    for entry in draft.of_kind("design"):
        marked = _design(entry.text.removeprefix("is_")) if entry in flags else ""
        entry.encode(lambda value: {"design": marked * (value.lower() in YES) if marked else _design(value)})  # noqa: B023


def _direction(value: str) -> str:
    for direction, pattern in _DIRECTIONS.items():
        if match := pattern.match(key_of(value)):
            return _OPPOSITE[direction] if _BAD.search(match[1] or match[2] or "") else direction
    return ""


def find_direction(draft: Draft) -> None:
    """Which way is better. A mark for reversed scales does not say, and is asked about."""
    kinds = ("direction", "higher_is_better", "lower_is_better")
    for entry in draft.free if not draft.of_kind(*kinds) else ():
        is_finding = {"effect", "result", "results", "finding"} & set(labels_in(entry.text)[1])
        stated = next((kind for kind in kinds[1:] if entry.is_headed(kind, other_words=2)), None)
        is_headed = entry.is_headed("direction", also=("scale", "outcome"), other_words=2) and not is_finding
        if stated and entry.is_flag:
            entry.read_as(Meaning(stated))  # type: ignore[arg-type]
        elif is_headed and all(map(_direction, entry.values)):
            entry.read_as(Meaning("direction"))
        elif (
            entry.is_flag
            and (is_headed or "reversed" in labels_in(entry.text)[0])
            and 0 < entry.is_yes.mean() < 1
        ):
            remedies = [choice(f"if {way} is better there", {entry: f"{way}_is_better"}) for way in _OPPOSITE]
            question = (
                f"{entry.header!r} marks some scales as running the other way. What holds where it is 1, "
                "yes or true?"
            )
            draft.ask(
                "reversed",
                question,
                [entry],
                [*remedies, choice("if the numbers have been reversed already", {entry: "moderator"})],
                mixed=True,
                rows=draft.rows.tolist(),
            )
        else:
            continue
        break
    for entry in draft.of_kind(*kinds):
        entry.codes = {
            value: {"direction": way}
            for value in (*entry.entries, "")
            if (way := _direction_in(entry, value))
        }


def _direction_in(entry: Entry, value: str) -> str:
    if entry.meaning.kind == "direction":
        return _OPPOSITE.get(_direction(value), "") if _BAD.search(entry.text.lower()) else _direction(value)
    marked = entry.meaning.kind.removesuffix("_is_better")
    return marked if value.lower() in YES else _OPPOSITE[marked] * bool(value or entry.told)
