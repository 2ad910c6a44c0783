"""Each trial's level in each domain."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from pseudoipd.review.bias.ratings import Rating, Ratings
from pseudoipd.review.bias.tools import (
    LEVELS,
    OVERALL,
    TOOLS,
    Level,
    Tool,
    is_about_bias,
    is_overall,
    is_score,
    level_in,
    tool_of,
)

_SEVERITY: Sequence[Level] = ("low", "none", "some", "high")


@dataclass(frozen=True)
class BiasTable:
    """It is false if nothing is rated. `levels[study][domain]` is absent where unrated; `OVERALL` is a domain too.

    `derived` are the trials whose overall level is that of their worst domain, since none was given. `worst_of_several`
    says that some trial's ratings differ between outcomes. `unread` are the words that still need a meaning.
    """

    tool: Tool
    studies: tuple[str, ...]
    domains: tuple[str, ...]
    levels: Mapping[str, Mapping[str, Level]]
    scores: Mapping[str, Mapping[str, float]]  # by the score's name, then by trial
    derived: tuple[str, ...]
    worst_of_several: bool
    unread: tuple[str, ...]

    def __bool__(self) -> bool:
        return any(self.levels.values()) or bool(self.scores)

    @property
    def codes(self) -> dict[str, str]:
        """A short heading for each domain."""
        return {domain: f"D{number}" for number, domain in enumerate(self.domains, 1)} | {OVERALL: OVERALL}

    @property
    def overall(self) -> dict[str, Level]:
        return {study: own[OVERALL] for study, own in self.levels.items() if OVERALL in own}

    def frame(self) -> pd.DataFrame:
        """One row per trial, in the tool's own words."""
        words = self.tool.words
        rated = {
            domain: [words.get(self.levels[study].get(domain)) for study in self.studies]  # type: ignore[arg-type]
            for domain in self.codes
        }
        scored = {name: [own.get(study) for study in self.studies] for name, own in self.scores.items()}
        return pd.DataFrame({"study": self.studies, **rated, **scored})


def bias_table(
    studies: Iterable[str],
    in_sheet: Sequence[Rating],
    ratings: Ratings,
    outcomes: Mapping[str, Sequence[str]],
) -> BiasTable:
    """`outcomes` names, for each trial, those whose ratings count. Where they differ, the worst is taken."""
    studies, everything = tuple(studies), (*in_sheet, *ratings.entries)
    given = set(in_sheet)
    scores, headers = _columns(everything, ratings)
    tool = TOOLS[ratings.tool or (tool_of(headers) if headers else "rob2")]
    titles = _titles(headers, tool)

    # The later overrules: the sheet, then an entry for the whole trial, then one for the outcome.
    said: dict[str, dict[tuple[str, str], str]] = {study: {} for study in studies}
    for one in (*in_sheet, *sorted(ratings.entries, key=lambda one: bool(one.outcome))):
        for outcome in outcomes[one.study] if one.study in said else ():
            if one.outcome in ("", outcome) and (one.domain in titles or one.domain in scores):
                place = titles.get(one.domain, one.domain), outcome
                # A sheet may give a rating twice, in words and as a code.
                is_known = _level(said[one.study].get(place, ""), ratings)
                if not (one in given and is_known and not _level(one.value, ratings)):
                    said[one.study][place] = one.value

    domains = tuple(dict.fromkeys([*tool.domains, *(title for title in titles.values() if title != OVERALL)]))
    levels: dict[str, dict[str, Level]] = {study: {} for study in studies}
    numbers: dict[str, dict[str, float]] = {}
    unread: dict[str, None] = {}
    derived, differ = [], False
    for study, own in levels.items():
        for (domain, _), value in said[study].items():
            if value and domain in scores:
                numbers.setdefault(domain, {})[study] = _number(value) or 0.0
            elif level := _level(value, ratings):
                differ |= own.get(domain, level) != level
                own[domain] = max(own.get(domain, level), level, key=_SEVERITY.index)
            elif value:
                unread[value] = None
        # One high domain settles it; anything better needs them all.
        if OVERALL not in own and own and ("high" in own.values() or len(own) == len(domains)):
            own[OVERALL] = max(own.values(), key=_SEVERITY.index)
            derived.append(study)
    return BiasTable(tool, studies, domains, levels, numbers, tuple(derived), differ, tuple(unread))


def _level(value: str, ratings: Ratings) -> Level | None:
    return ratings.meanings.get(value) or (value if value in LEVELS else level_in(value))  # type: ignore[return-value]


def _titles(headers: Sequence[str], tool: Tool) -> dict[str, str]:
    """A header that the tool knows takes its title, unless the sheet has two such: then each is its own domain."""
    known = {header: OVERALL if is_overall(header) else tool.domain_in(header) for header in headers}
    typed = [title for header, title in known.items() if header != title != OVERALL]
    return {header: title if title and typed.count(title) < 2 else header for header, title in known.items()}


def _number(value: str) -> float | None:
    """Of "7", "6,5" or "7/10"."""
    try:
        return float(value.partition("/")[0].replace(",", "."))
    except ValueError:
        return None


def _columns(everything: Sequence[Rating], ratings: Ratings) -> tuple[list[str], list[str]]:
    """The headers of scores, and of ratings. One such as "Blinding: open-label" describes a trial, and is neither."""
    values: dict[str, set[str]] = {}
    for one in everything:
        values.setdefault(one.domain, set()).update([one.value] if one.value else [])
    scores = [
        header
        for header, own in values.items()
        if is_score(header) and all(_number(value) is not None for value in own)
    ]
    rated = [
        header
        for header, own in values.items()
        if header not in scores and (is_about_bias(header) or any(_level(value, ratings) for value in own))
    ]
    return scores, rated
