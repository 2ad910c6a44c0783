"""Lists and counts, as a sentence needs them."""

from collections.abc import Iterable, Sequence


def listed(names: Iterable[object], most: int = 20, last: str = "and") -> str:
    """Distinct names as "A, B and C", or as `clauses` if that could be misread. Any beyond `most` are counted."""
    words = [str(name) for name in dict.fromkeys(names)]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    if len(words) < 2:
        return "".join(words)
    if any("," in word or f" {last} " in word for word in words):
        return clauses(words, last)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def clauses(phrases: Sequence[str], last: str = "and") -> str:
    """Phrases that may hold lists of their own, as "A; B; and C"."""
    return "; ".join([*phrases[:-1], f"{last} {phrases[-1]}"]) if len(phrases) > 1 else phrases[0]


def counted(count: float, noun: str) -> str:
    """1 trial, 2 trials, 28,580 participants."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"
