"""What an arm's label says about its role."""

import re
from functools import lru_cache

from pseudoipd.reading.vocabulary import CONTROL, CONTROLLED_THINGS, TREATMENT
from pseudoipd.reading.words import plain

_FILLER = re.compile(r"\b(the|groups?|arms?|conditions?|only|alone|grupo)\b|\d+\b")
_CONTROL = re.compile(rf"((active|passive|inactive|attention|matching|matched) )?({CONTROL})( ({CONTROL}))*")
_TREATMENT = re.compile(rf"({TREATMENT})( ({TREATMENT}))*")
_ADDED = re.compile(r"\+|&|\b(plus|and|with)\b", re.IGNORECASE)
_INERT = re.compile(r"\b(placebo|sham|pbo|pla|vehicle)\b")
_CONTROL_LIKE = re.compile(
    rf"(.* )?(?<!\S)(controls?|ctrl|con|wait(ing)? ?list|(usual|standard|routine) care|as usual|tau)|"
    rf"(controls?|ctrl|con|cg|wait(ing)? ?list|(usual|standard|routine) care|tau|no|without) .*|"
    rf"(?:{CONTROL}) (?:control|comparator).*"
)
_CONTROLLED = re.compile(rf"\b({CONTROLLED_THINGS}) control|control of\b")


def _words(label: str) -> str:
    return " ".join(_FILLER.sub(" ", re.sub(r"[\W_]+", " ", plain(label).lower())).split())


@lru_cache(maxsize=4096)
def stated_role(label: str) -> str:
    """The role, if the label, or its part before a bracket or colon, says nothing else."""
    if _ADDED.search(re.split(r"[(\[:]", label)[0]):
        return ""
    for part in (label, re.split(r"[(\[:]", label)[0]):
        if _CONTROL.fullmatch(_words(part)):
            return "control"
        if _TREATMENT.fullmatch(_words(part)):
            return "treatment"
    return ""


@lru_cache(maxsize=4096)
def control_strength(label: str) -> int:
    """How surely a label is a control's: 3 "Placebo", 2 "Stretching control", 1 "Diet + placebo" or "C"."""
    words = _words(label)
    if role := stated_role(label):
        return 0 if role == "treatment" else 1 if words == "c" else 3
    if _ADDED.search(label):
        return int(
            bool(_INERT.search(words)) or (words.endswith(" control") and not _CONTROLLED.search(words))
        )
    if _CONTROLLED.search(words):
        return 0
    if words.startswith(("no ", "without ")):
        return 1
    return 2 if _INERT.search(words) or _CONTROL_LIKE.fullmatch(words) else 0


def is_plainly_treated(label: str) -> bool:
    """Whether the other arm of a two-arm trial must be the control."""
    return _words(label) in ("treatment", "intervention", "experimental", "treated")
