"""The tools for rating risk of bias, and how sheets word their domains and ratings."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

Level = Literal["low", "some", "high", "none"]  # "none": the report gives no information
ToolName = Literal["rob2", "rob1", "other"]
LEVELS: tuple[Level, ...] = get_args(Level)
OVERALL = "Overall"


@dataclass(frozen=True)
class Tool:
    """`domains` gives each title with a pattern that finds it in a header; `middle` is its word for "some"."""

    title: str
    middle: str
    domains: Mapping[str, str]

    @property
    def words(self) -> dict[Level, str]:
        return {"low": "Low", "some": self.middle, "high": "High", "none": "No information"}

    def domain_in(self, header: str) -> str | None:
        text = _words(header)
        return next((title for title, pattern in self.domains.items() if re.search(pattern, text)), None)


TOOLS: Mapping[ToolName, Tool] = {
    "rob2": Tool(
        "RoB 2",
        "Some concerns",
        {
            "Randomisation process": r"randomi[sz]ation|\b(d|domain) ?1\b",
            "Deviations from intended interventions": r"deviation|\b(d|domain) ?2\b",
            "Missing outcome data": r"missing|\b(d|domain) ?3\b",
            "Measurement of the outcome": r"measurement|\b(d|domain) ?4\b",
            "Selection of the reported result": r"reported result|selection of|\b(d|domain) ?5\b",
        },
    ),
    "rob1": Tool(
        "RoB 1",
        "Unclear",
        {
            "Random sequence generation": r"sequence",
            "Allocation concealment": r"conceal",
            "Blinding of participants and personnel": r"blind.*(participant|personnel|patient)|performance",
            "Blinding of outcome assessment": r"blind.*(outcome|assess)|assess.*blind|detection",
            "Incomplete outcome data": r"incomplete|attrition",
            "Selective reporting": r"selective|reporting bias",
            "Other bias": r"\bother\b",
        },
    ),
    "other": Tool("Risk of bias", "Moderate or unclear", {}),
}

# A bare "-", "yes" or 1 means different things in different sheets, so the reviewer says what it means.
_RATINGS: Mapping[Level, str] = {
    "low": r"low|lr?",
    "some": r"some( concerns?)?|sc|unclear|ur?|uncertain|moderate|medium",
    "high": r"high|hr?|serious|critical|very high",
    "none": r"no information|ni",
}


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def level_in(rating: str) -> Level | None:
    if rating.strip() == "?":
        return "some"
    text = re.sub(r" ?\b(risk( of bias)?|rob)$", "", _words(rating))
    return next((level for level, pattern in _RATINGS.items() if re.fullmatch(pattern, text)), None)


def is_overall(header: str) -> bool:
    text = _words(header)
    return bool(
        re.search(r"\b(overall|summary)\b", text) or re.fullmatch(r"rob ?[12]?|risk of bias|bias", text)
    )


def is_score(header: str) -> bool:
    named = r"pedro|jadad|testex|newcastle|downs (and )?black|(quality|bias|rob) (score|total)|(study|trial) quality"
    return bool(re.search(named, _words(header)))


def is_about_bias(header: str) -> bool:
    is_domain = any(tool.domain_in(header) for tool in TOOLS.values())
    return (
        is_domain
        or is_score(header)
        or is_overall(header)
        or bool(re.search(r"bias|\brob\b", _words(header)))
    )


def tool_of(headers: Collection[str]) -> ToolName:
    """The tool that has a different domain for most of these headers."""
    domains = [header for header in headers if not is_overall(header)]

    def matches(name: ToolName) -> int:
        return len(set(map(TOOLS[name].domain_in, domains)) - {None})

    # ROBINS-I and RoB 1 number their seven domains as RoB 2 numbers its five.
    has_more = any(re.search(r"\b(d|domain) ?[67]\b|confound", _words(header)) for header in domains)
    candidates: list[ToolName] = ["rob1"] if has_more else ["rob2", "rob1"]
    best = max(candidates, key=matches)
    return best if 2 * matches(best) > len(domains) else "other"
