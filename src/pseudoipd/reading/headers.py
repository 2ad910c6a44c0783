"""What one header says, read as a set of words: statistic, visit and arm."""

import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from pseudoipd.reading.vocabulary import DAYS, TIME_UNITS, WORDS

LOCATIONS = frozenset({"mean", "median", "events"})
SPREADS = frozenset({"sd", "se", "var", "spread", "ci", "ci_low", "ci_high", "iqr", "range", "q1", "min"})
_LONGEST_HEADER = 160
_LONGEST_PHRASE = max(map(len, WORDS))
_JOINED = {
    "".join(phrase): phrase
    for phrase in sorted(WORDS, key=len, reverse=True)
    if len(phrase) == 1 or min(map(len, phrase)) > 1
}
_LONG_UNITS = "|".join(unit for unit in TIME_UNITS if len(unit) > 1)
_AMOUNT = r"\d{1,4}(?:[.,]\d+)?"
_TIME = re.compile(
    rf"(?<![\d.])(?<!arm)(?<!grp)(?<!group)(?<!g)({_AMOUNT})(?:({_LONG_UNITS}|[hdwmy])|[ _.-]({_LONG_UNITS})(?![ _.]?\d))(?![a-z])"
    rf"|(?<![a-z])(?:({_LONG_UNITS})[ _.]?|(w))(-?\d{{1,3}}(?:\.\d)?)(?!\d)",
    re.IGNORECASE,
)
_WAVE = re.compile(r"(?<![a-z])(?:t|(?:time|visit|wave|timepoint)[ _.]?)(\d)(?!\d)", re.IGNORECASE)
_LEVEL = re.compile(r"(?<!\d)(80|90|95|97\.5|98|99)(?!\d)\s*%?")
# Short words that are a statistic only when no plainer word is.
_WEAK = frozenset({"m", "x", "s", "v", "l", "u", "p", "r", "min", "max", "count", "sample", "size", "pos"})
_ENDS = {"low": {"iqr": "q1", "range": "min"}, "high": {"iqr": "q3", "range": "max"}}


@dataclass(frozen=True)
class Meaning:
    """A header's words, sorted by what they tell."""

    statistics: tuple[str, ...] = ()  # several when they share a cell, as in "mean (SD)"
    visit: str = ""
    time: str = ""  # what the header calls its visit: "post", "fu2", "6 months"
    arm: str = ""  # "treatment", "control" or, once all headers are known, the sheet's own name
    number: str = ""  # a bare digit, which usually numbers the arm
    effect: str = ""  # the kind of ready-made contrast
    labels: tuple[str, ...] = ()
    marks: frozenset[str] = frozenset()
    rest: tuple[str, ...] = ()  # words that are not in the vocabulary
    unit: str = ""
    level: float | None = None

    @property
    def is_numeric(self) -> bool:
        """Whether it could head numbers about an arm."""
        return bool(self.statistics or self.effect or self.visit or self.arm)

    @property
    def is_known(self) -> bool:
        return (self.is_numeric or bool(self.labels)) and len(self.rest) <= 2

    @property
    def is_bare(self) -> bool:
        """Whether it does not say whose statistic it is."""
        is_placed = self.visit or self.arm or self.number or "difference" in self.marks
        return not (is_placed or self.rest or self.effect)


def plain(text: str) -> str:
    """Text without accents or odd forms of letters."""
    text = text.replace("Δ", " delta ").replace("∆", " delta ").replace("µ", "u").replace("μ", "u")
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def find_time(text: str) -> tuple[float, str, str] | None:
    """The amount and unit of a time such as "12 wk" or "Day 3", and the text around it."""
    if not (match := _TIME.search(text)):
        return None
    amount = float((match[1] or match[6]).replace(",", "."))
    unit = TIME_UNITS.get(next(filter(None, match.group(2, 3, 4, 5))).lower())
    return (amount, unit, f"{text[: match.start()]} {text[match.end() :]}") if unit else None


def time_name(amount: float, unit: str) -> str:
    return f"{amount:g} {unit}{'' if amount == 1 else 's'}"


def in_days(text: str, unit: str = "") -> float:
    """A time in days, or NaN. A bare number is in `unit`, or is left as it is."""
    if re.fullmatch(r"-?\d+([.,]\d+)?", text):
        return float(text.replace(",", ".")) * DAYS.get(unit, 1.0)
    return found[0] * DAYS[found[1]] if (found := find_time(text)) else math.nan


@lru_cache(maxsize=8192)
def parse(header: str) -> Meaning:
    """Read a header, or a cell that names a visit or a statistic."""
    if len(header) > _LONGEST_HEADER:
        return Meaning(rest=(header,))
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|T\d)", " ", plain(header))
    text = re.sub(r"\b([nxm]|sd)([tc])i$", r"\1 \2", text, flags=re.IGNORECASE)  # metafor's "nTi"
    text, level = _take_level(text)
    text, visit, time = _take_time(text)
    text = re.sub(r"[(\[]\s*(m|s|g|min|sec|l|d)\s*[)\]]", " ", text)
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    previous = ("", "")
    for kind, meaning, spelling in _phrases(_words(text)):
        if kind == "number" and previous == ("visit", "followup") and found["visit"][-1][1] in _NUMBERED:
            time = time or f"fu{spelling}"
        else:
            found[kind].append((meaning, spelling))
        # In "pre-treatment mean" and "sdi" the arm may be no arm at all.
        if kind == "arm" and (len(spelling) == 1 or (previous[0] == "visit" and meaning == "treatment")):
            found["unsure"].append((meaning, spelling))
        previous = previous if meaning == "filler" else (kind, meaning)
    rest = [spelling for _, spelling in found["rest"]]
    statistics = _statistics(found, rest, header)
    effect = _effect(found, statistics, rest)
    marks = {mark for mark, _ in found["mark"]} - {"filler"}
    if found["arm"] and len(found["unsure"]) == len(found["arm"]):
        marks.add("unsure arm")
    if (
        not statistics
        and not effect
        and [spelling for _, spelling in found["arm"]] == ["t"]
        and found["visit"]
    ):
        statistics, found["arm"] = (("t",), []) if found["visit"][0][0] != "followup" else ((), found["arm"])
    named_visit, name = _visit(found["visit"], statistics, marks)
    arms = {meaning for meaning, _ in found["arm"]}
    if (
        "difference" in marks
        and len(arms) != 1
        and ("adjusted" in marks or _names_a_later_visit(found["visit"]))
    ):
        effect = effect or "difference"
    if len(arms) == 2:
        marks.add("both arms")
    numbers = [spelling for _, spelling in found["number"]]
    return Meaning(
        statistics=statistics,
        visit=named_visit if named_visit == "change" else visit or named_visit,
        time=time or name,
        arm="control" if "control" in arms else next(iter(arms), ""),
        number=numbers[0] if len(set(numbers)) == 1 else "",
        effect=effect,
        labels=tuple(dict.fromkeys(meaning for meaning, _ in found["label"])),
        marks=frozenset(marks),
        rest=(*rest, *(numbers if len(set(numbers)) > 1 else ())),
        unit=next((spelling for _, spelling in found["unit"]), ""),
        level=level,
    )


_NUMBERED = frozenset({"fu", "fup", "followup", "follow up", "follow"})
_SAME_VISIT = {
    "post": ("posttest", "post test", "pos test", "after", "post baseline"),
    "follow-up": _NUMBERED,
}


def _names_a_later_visit(visits: list[tuple[str, str]]) -> bool:
    kinds = {meaning for meaning, _ in visits}
    return bool(kinds & {"followup", "change"}) and "baseline" not in kinds


def _take_level(text: str) -> tuple[str, float | None]:
    is_interval = re.search(r"ci|cl\b|conf|low|upp|[lu][lb]\b", text, re.IGNORECASE)
    if is_interval and (match := _LEVEL.search(text)):
        return _LEVEL.sub(" ", text), float(match[1]) / 100
    return text, None


def _take_time(text: str) -> tuple[str, str, str]:
    if found := find_time(text):
        amount, unit, text = found
        if amount <= 0:
            return text, "baseline", ""
        return text, "followup", time_name(amount, unit)
    if match := _WAVE.search(text):
        text = _WAVE.sub(" ", text)
        return (text, "baseline", "") if match[1] == "0" else (text, "followup", f"T{match[1]}")
    return text, "", ""


def _words(text: str) -> list[str]:
    """Lower-case words. A run such as "meanpre" is cut, if it is made of known words."""
    runs = []
    for name in re.findall(r"[^\W\d_]+-?\d+[^\W_]*|[^\W\d_]+|\d+|%", text):
        pieces = re.findall(r"[^\W\d_]+|\d+|%", name)
        has_humps = re.search("[a-z][A-Z]{2}|[a-z]{3}[A-Z]", name)
        if len(pieces) > 1 and not _cut(pieces[0].lower()) and not has_humps:
            # A number that is part of a name, as in HbA1c or PHQ-9, stays with it.
            pieces = ["".join(pieces).lower()]
        for piece in pieces:
            runs += [piece.lower()] if _cut(piece.lower()) else re.sub(_HUMP, " ", piece).lower().split()
    # Beside a statistic, two letters are an abbreviation: the "RT" of "RT mean" is not r for the treated.
    has_statistic = any(WORDS.get((run,), ("",))[0] == "statistic" for run in runs)
    return [
        word for run in runs for word in ((run,) if has_statistic and len(run) == 2 else _cut(run) or (run,))
    ]


_HUMP = r"(?<=[a-z]{2})(?=[A-Z])|(?<=^[nm])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
_IN_PHRASES = frozenset(word for phrase in WORDS for word in phrase)


@lru_cache(maxsize=8192)
def _cut(run: str) -> tuple[str, ...]:
    """A run of letters as known words, at most one of each kind; empty if there is no such cut."""
    if run in _JOINED:
        return _JOINED[run]
    if run in _IN_PHRASES or run in TIME_UNITS:
        return (run,)
    cuts = [cut for cut in _cuts(run, 3) if _is_sensible(cut)] if len(run) < 40 else []
    return tuple(word for phrase in min(cuts, key=len, default=()) for word in phrase)


def _cuts(run: str, most: int) -> list[tuple[tuple[str, ...], ...]]:
    if not run or not most:
        return [] if run else [()]
    return [
        (_JOINED[run[:end]], *tail)
        for end in range(len(run), 0, -1)
        if run[:end] in _JOINED
        for tail in _cuts(run[end:], most - 1)
    ]


def _is_sensible(cut: tuple[tuple[str, ...], ...]) -> bool:
    tags = [WORDS[phrase] for phrase in cut]
    spellings = ["".join(phrase) for phrase in cut]
    kinds = [kind for kind, meaning in tags if meaning != "total"]
    if len(set(kinds)) < len(kinds) or ("mark", "filler") in tags or "unit" in kinds:
        return False
    letters = [spelling for spelling in spellings if len(spelling) == 1]
    if {"label", "mark", "effect"} & set(kinds):
        return not letters and not {"es", "re", "con", "pre"} & set(spellings)
    return set(letters) <= set("nmsrvxtcei") and ("statistic" in kinds or len(letters) < 2)


def _phrases(words: list[str]) -> list[tuple[str, str, str]]:
    """(kind, meaning, spelling) for each phrase, the longest first."""
    phrases, at = [], 0
    while at < len(words):
        options = (tuple(words[at : at + size]) for size in range(_LONGEST_PHRASE, 0, -1))
        phrase = next((option for option in options if option in WORDS), (words[at],))
        unknown = ("number" if re.fullmatch("[0-9]", phrase[0]) else "rest", "")
        phrases.append((*WORDS.get(phrase, unknown), " ".join(phrase)))
        at += len(phrase)
    return phrases


def _statistics(found: dict[str, list[tuple[str, str]]], rest: list[str], header: str) -> tuple[str, ...]:
    """The statistics that one cell can hold. Words that turn out to be none are added to `rest`."""
    spelling = dict(reversed(found["statistic"]))
    names = list(dict.fromkeys(name for name, _ in found["statistic"]))
    if re.search(r"\bn\s*/\s*N\b", header):
        return ("events", "n")
    for end, quantiles in _ENDS.items():
        is_bound = {"ci", "iqr", "range"} & set(names) or not {"mean", "median", "sd", "se", "n"} & set(names)
        if end in names and not set(_ENDS) <= set(names) and is_bound:
            width = next((name for name in names if name in quantiles), "")
            names = [quantiles.get(width, f"ci_{end}")]
    for pair, width in ((("q1", "q3"), "iqr"), (("min", "max"), "range"), (("low", "high"), "ci")):
        if set(pair) <= set(names):
            names = list(dict.fromkeys(width if name in pair else name for name in names))
    if "events" in names and {"n", "total"} & set(names):
        return ("events", "n")
    if len(names) > 1 and "value" in names:
        names.remove("value")
    if len(names) > 1 and "total" in names:
        names.remove("total")
        found["mark"].append(("total", "total"))
    plainer = [n for n in names if spelling.get(n) not in _WEAK and n not in ("low", "high")]
    is_centred = spelling.get("mean") == "m" or "x" in names
    if plainer and plainer != names and not (is_centred and set(plainer) <= SPREADS):
        rest += [spelling[name] for name in names if name not in plainer]
        names = plainer
    if spelling.get("n") in ("sample", "size"):
        found["mark"].append(("loose", ""))
    names = ["mean" if name == "x" and len(names) > 1 else name for name in names]
    if "mean" in names and len(names) == 2 and not re.search(r"[(\[±,/;]|\+-|\band\b", header):
        # "mean_sd" and "SD of the mean" may be an SD alone; the cells decide.
        return ("mean?", *(name for name in names if name != "mean"))
    names = ["n" if name == "total" else name for name in names]
    return tuple(sorted(names, key=lambda name: name not in LOCATIONS))


def _effect(found: dict[str, list[tuple[str, str]]], statistics: tuple[str, ...], rest: list[str]) -> str:
    effects = [
        meaning
        for meaning, spelling in found["effect"]
        if len(spelling) > 1
        or not (
            found["number"] or {"mean", "sd", "n"} & set(statistics) or found["arm"] or found["visit"] or rest
        )
    ]
    rest += [
        spelling for _, spelling in found["effect"] if spelling == "d" and not effects and not found["number"]
    ]
    if not effects and not statistics and [spelling for _, spelling in found["mark"]] == ["or"]:
        return "ratio"
    return next((kind for kind in ("ratio", "smd", "difference", "estimate") if kind in effects), "")


def _visit(visits: list[tuple[str, str]], statistics: tuple[str, ...], marks: set[str]) -> tuple[str, str]:
    """The visit, and the header's name for it."""
    kinds = {meaning for meaning, _ in visits}
    later = [spelling for meaning, spelling in visits if meaning == "followup"]
    name = " ".join(
        dict.fromkeys(next((n for n, same in _SAME_VISIT.items() if word in same), word) for word in later)
    )
    if "difference" in kinds and "baseline" not in kinds:
        marks.add("difference")
    if any(meaning == "reduction" for meaning, _ in visits):
        marks.add("reduction")
        kinds.add("change")
    if statistics == ("r",):
        return "", "" if "baseline" in kinds else name
    if "change" in kinds or {"baseline", "followup"} <= kinds or kinds == {"difference", "baseline"}:
        return "change", "" if "baseline" in kinds else name
    return next((kind for kind in ("baseline", "followup") if kind in kinds), ""), name
