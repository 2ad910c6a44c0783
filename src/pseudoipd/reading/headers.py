"""What one header says, read as a set of words: statistic, visit and arm."""

import re
from dataclasses import dataclass
from functools import lru_cache

from pseudoipd.reading.vocabulary import NAMES
from pseudoipd.reading.words import Word, find_time, plain, time_name, words_of

LOCATIONS = frozenset({"mean", "median", "events"})
SPREADS = frozenset({"sd", "se", "var", "spread", "ci", "ci_low", "ci_high", "iqr", "range", "q1", "min"})
_LONGEST_HEADER = 160
_WAVE = re.compile(r"(?<![a-z])(?:t|(?:time|visit|wave|timepoint)[ _.]?)(\d)(?!\d)", re.IGNORECASE)
_LEVEL = re.compile(r"(?<!\d)(80|90|95|97\.5|98|99)(?!\d)\s*%?")
_INTERVAL = re.compile(r"ci|cl\b|conf|low|upp|[lu][lb]\b", re.IGNORECASE)
_SHORT_UNIT = re.compile(r"[(\[]\s*(m|s|g|min|sec|l|d)\s*[)\]]")
_JOINS_TWO = re.compile(r"[(\[±,/;]|\+-|\band\b")
_BACKWARDS = re.compile(
    r"(pre|base\w*|before)( [-–−] |[ _]minus[ _])(post|fin|end|follow|after)", re.IGNORECASE
)
_COUNT_LAST = re.compile(r"% ?\([nN]\b|\b((?i:total)|N) ?/ ?((?i:events?|cases)|n)\b")
# Short words that are a statistic only when no plainer word is.
_WEAK = frozenset({"m", "x", "s", "v", "l", "u", "p", "r", "min", "max", "count", "sample", "size", "pos"})
_ENDS = {"low": {"iqr": "q1", "range": "min"}, "high": {"iqr": "q3", "range": "max"}}
_WIDTHS = {"iqr": {"q1", "q3"}, "range": {"min", "max"}, "ci": {"low", "high"}}
_FOLLOW_UP = ("fu", "fup", "followup", "follow up", "follow")
_VISIT_NAMES = dict.fromkeys(("posttest", "post test", "pos test", "after", "post baseline"), "post")
_VISIT_NAMES |= dict.fromkeys(_FOLLOW_UP, "follow-up")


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


class _Header:
    """A header's words while they are being weighed. Those that turn out to mean nothing join `rest`."""

    def __init__(self, words: list[Word]) -> None:
        self.words = [word for word in words if word.meaning != "filler"]
        self.marks = set(self.meanings("mark"))
        self.rest = self.spellings("rest")

    def meanings(self, kind: str) -> list[str]:
        return list(dict.fromkeys(word.meaning for word in self.words if word.kind == kind))

    def spellings(self, kind: str) -> list[str]:
        return list(dict.fromkeys(word.spelling for word in self.words if word.kind == kind))

    def pairs(self) -> list[tuple[Word, Word]]:
        """Each word, after the one before it."""
        return list(zip([Word("", "", ""), *self.words], self.words, strict=False))


@lru_cache(maxsize=8192)
def parse(text: str) -> Meaning:
    """Read a header, or a cell that names a visit or a statistic."""
    if len(text) > _LONGEST_HEADER:
        return Meaning(rest=(text,))
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|T\d)", " ", NAMES.sub(_as_one_word, plain(text)))
    spaced = re.sub(r"\b([nxm]|sd)([tc])i$", r"\1 \2", spaced, flags=re.IGNORECASE)  # metafor's "nTi"
    spaced, level = _take_level(spaced)
    spaced, dated_visit, time = _take_time(spaced)
    header = _Header(words_of(_SHORT_UNIT.sub(" ", spaced)))
    if _BACKWARDS.search(spaced):
        header.marks.add("reduction")
    if _COUNT_LAST.search(spaced):
        header.marks.add("count last")
    time = _take_follow_up_number(header) or time
    statistics = _statistics(header, text)
    visit, name = _visit(header, statistics)
    statistics = statistics or _take_t_statistic(header, visit)
    effect = "ratio" if text.lower() == "or" else _effect(header, statistics)
    numbers = header.spellings("number")
    arm = _arm(header)
    return Meaning(
        statistics=statistics,
        # In "24-h SBP at baseline" the time is part of the outcome's name.
        visit=visit if visit in ("change", "baseline") else dated_visit or visit,
        time="" if visit == "baseline" else time or name,
        arm=arm,
        number=numbers[0] if len(numbers) == 1 else "",
        effect=effect,
        labels=tuple(header.meanings("label")),
        marks=frozenset(header.marks),
        rest=(*header.rest, *(numbers if len(numbers) > 1 else ())),
        level=level,
    )


def _as_one_word(name: re.Match[str]) -> str:
    return re.sub(r"^\d+|[\W_]", "", name[0]).lower()


def _take_level(text: str) -> tuple[str, float | None]:
    if _INTERVAL.search(text) and (match := _LEVEL.search(text)):
        return _LEVEL.sub(" ", text), float(match[1]) / 100
    return text, None


def _take_time(text: str) -> tuple[str, str, str]:
    """The text without its time, the visit that this implies, and its name."""
    if found := find_time(text):
        amount, unit, text = found
        return (text, "followup", time_name(amount, unit)) if amount > 0 else (text, "baseline", "")
    if match := _WAVE.search(text):
        text = _WAVE.sub(" ", text)
        return (text, "baseline", "") if match[1] == "0" else (text, "followup", f"T{match[1]}")
    return text, "", ""


def _take_follow_up_number(header: _Header) -> str:
    """The 2 of "follow-up 2" numbers a visit, not an arm."""
    numbers = [
        word for before, word in header.pairs() if word.kind == "number" and before.spelling in _FOLLOW_UP
    ]
    header.words = [word for word in header.words if not any(word is number for number in numbers)]
    return f"fu{numbers[0].spelling}" if numbers else ""


def _take_t_statistic(header: _Header, visit: str) -> tuple[str, ...]:
    """The t of "t_change" is a test's, not the treated arm's."""
    is_tested = visit == "change" or ("difference" in header.marks and (visit or "adjusted" in header.marks))
    if not is_tested or not any(word.spelling == "t" for word in header.words):
        return ()
    header.words = [word for word in header.words if word.spelling != "t"]
    return ("t",)


def _arm(header: _Header) -> str:
    arms = header.meanings("arm")
    # In "pre-treatment mean" and "sdi" the arm may be no arm at all.
    doubts = [
        len(word.spelling) == 1 or (before.kind == "visit" and word.meaning == "treatment")
        for before, word in header.pairs()
        if word.kind == "arm"
    ]
    if doubts and all(doubts):
        header.marks.add("unsure arm")
    if len(arms) == 2:
        header.marks |= {"both arms", f"{arms[0]} first"}
    return min(arms, default="")


def _statistics(header: _Header, text: str) -> tuple[str, ...]:
    """The statistics that one cell can hold, the mean or median first."""
    names = _with_ends_named(header.meanings("statistic"))
    spelling = {word.meaning: word.spelling for word in reversed(header.words) if word.kind == "statistic"}
    if re.search(r"\bn\s*/\s*N\b", text) or ("events" in names and {"n", "total"} & set(names)):
        return ("events", "n")
    if len(names) > 1 and names[-1] == spelling.get("p") == "p":
        header.rest.append(names.pop())  # as in "x.p", for placebo
    if len(names) > 1 and "value" in names:
        names.remove("value")
    if len(names) > 1 and "total" in names:
        names.remove("total")
        header.marks.add("total")
    if spelling.get("n") in ("sample", "size"):
        header.marks.add("loose")
    plainer = [name for name in names if spelling.get(name) not in _WEAK and name not in _ENDS]
    is_short_pair = (spelling.get("mean") == "m" or "x" in names) and SPREADS.issuperset(plainer)
    if plainer and not is_short_pair:
        header.rest += [spelling[name] for name in names if name not in plainer]
        names = plainer
    names = ["n" if name == "total" else "mean" if name == "x" and len(names) > 1 else name for name in names]
    if "mean" in names and len(names) == 2 and not _JOINS_TWO.search(text):
        # "mean_sd" and "SD of the mean" may be an SD alone; the cells decide.
        return ("mean?", *(name for name in names if name != "mean"))
    return tuple(sorted(names, key=lambda name: name not in LOCATIONS))


def _with_ends_named(names: list[str]) -> list[str]:
    """Both ends make an interval; one end, as in "IQR low", is a quantile or a confidence limit."""
    for width, ends in _WIDTHS.items():
        if ends.issubset(names):
            names = list(dict.fromkeys(width if name in ends else name for name in names))
    widths = [name for name in names if name in _WIDTHS]
    # In "low dose mean" it is no end.
    if widths or not {"mean", "median", "sd", "se", "n"} & set(names):
        for end, quantiles in _ENDS.items():
            if end in names:
                return [quantiles.get(next(iter(widths), ""), f"ci_{end}")]
    return names


def _visit(header: _Header, statistics: tuple[str, ...]) -> tuple[str, str]:
    """The visit, and the header's name for it."""
    kinds = set(header.meanings("visit"))
    later = [word.spelling for word in header.words if (word.kind, word.meaning) == ("visit", "followup")]
    name = (
        "" if "baseline" in kinds else " ".join(dict.fromkeys(_VISIT_NAMES.get(word, word) for word in later))
    )
    header.marks |= kinds & ({"reduction"} if "baseline" in kinds else {"reduction", "difference"})
    if statistics == ("r",):
        return "", name
    if kinds & {"change", "reduction"} or ("baseline" in kinds and len(kinds) > 1):
        return "change", name
    return min(kinds & {"baseline", "followup"}, default=""), name


def _effect(header: _Header, statistics: tuple[str, ...]) -> str:
    """The kind of ready-made contrast. A lone g or d is one only if the header says little else."""
    says_more = header.rest or any(word.kind in ("number", "arm", "visit") for word in header.words)
    is_letter_effect = not says_more and not {"mean", "sd", "n"} & set(statistics)
    effects = [
        w.meaning for w in header.words if w.kind == "effect" and (len(w.spelling) > 1 or is_letter_effect)
    ]
    if not effects and "d" in header.spellings("effect") and not header.spellings("number"):
        header.rest.append("d")
    # A "difference" alone may be one arm's change; a "difference in change" is not.
    is_qualified = "adjusted" in header.marks or {"followup", "change"} & set(header.meanings("visit"))
    if "difference" in header.marks and (
        "versus" in header.marks or (is_qualified and len(header.meanings("arm")) != 1)
    ):
        effects.append("difference")
    return next((kind for kind in ("ratio", "smd", "difference", "estimate") if kind in effects), "")
