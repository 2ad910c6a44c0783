"""Lists and counts, as a sentence needs them."""

from collections.abc import Iterable, Sequence


def listed(names: Iterable[object], most: int = 20) -> str:
    """Distinct names as "A, B and C", with semicolons if a name has a comma, and a count of any beyond `most`."""
    words = [str(name) for name in dict.fromkeys(names)]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    between = "; " if any("," in word for word in words) else ", "
    return " and ".join([between.join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)


def clauses(phrases: Sequence[str]) -> str:
    """Phrases that may hold lists of their own, as "A; B; and C"."""
    return "; ".join([*phrases[:-1], f"and {phrases[-1]}"]) if len(phrases) > 1 else phrases[0]


def counted(count: float, noun: str) -> str:
    """1 trial, 2 trials, 28,580 participants."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"
