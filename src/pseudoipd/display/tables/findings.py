"""The summary of findings, in Cochrane's layout, and the GRADE judgements behind it. They are the reviewer's own."""

from itertools import count, product
from string import ascii_lowercase

from pseudoipd.display.numbers import (
    MISSING,
    Format,
    coverage,
    decimals,
    decimals_of,
    is_posterior,
    number,
    per_thousand,
)
from pseudoipd.display.presenter import presenter
from pseudoipd.display.prose.certainty import evidence, on_assumptions
from pseudoipd.display.table import Cell, Column, Row, Table
from pseudoipd.display.tables import parts
from pseudoipd.review import Review
from pseudoipd.review.certainty import CONCERNS, DOMAINS, GRADES, Certainty, Judgement
from pseudoipd.review.findings import Finding, finding
from pseudoipd.wording import counted, listed

_FILLED = {"high": 4, "moderate": 3, "low": 2, "very_low": 1}
_GRADES_MEAN = (
    "Certainty (GRADE) says how sure the reviewers are that the true effect lies close to the estimate: high, very "
    "sure; moderate, fairly sure; low, it may be substantially different; very low, it probably is."
)


class _Footnotes:
    """Letters each reason in order of its first use."""

    def __init__(self) -> None:
        self._unused = (
            "".join(one) for length in count(1) for one in product(ascii_lowercase, repeat=length)
        )
        self._letters: dict[str, str] = {}

    def __call__(self, *reasons: str) -> str:
        for reason in reasons:
            if reason not in self._letters:
                self._letters[reason] = next(self._unused)
        return ",".join(self._letters[reason] for reason in reasons)

    def listed(self) -> list[tuple[str, str]]:
        return [(letter, reason) for reason, letter in self._letters.items()]


def _concern(judgement: Judgement) -> str:
    return CONCERNS[judgement.concern] if judgement.concern else "Unrated"


def _reasons(certainty: Certainty) -> dict[str, str]:
    """By domain, for those with a concern or a reason. The reason is printed as typed."""
    reasons: dict[str, str] = {}
    for domain, judgement in certainty.judgements.items():
        concern = _concern(judgement)
        if judgement.reason or judgement.concern in ("serious", "very_serious"):
            reasons[domain] = f"{DOMAINS[domain]}: {concern.lower()}. {judgement.reason}".strip()
    return reasons


def _grade(certainty: Certainty) -> str:
    if certainty.grade is None:
        return "Unrated"
    filled = _FILLED[certainty.grade]
    return f"{'⊕' * filled}{'⊖' * (4 - filled)}\n{GRADES[certainty.grade]}"


def findings(review: Review) -> Table | None:
    found, summary = review.findings(), review.summary().set_index("title")
    if not found:
        return None
    comparisons = list(summary.comparison.unique())
    # Arms that the trials merely spell differently make no separate comparison.
    chosen = {one.name: review.headlines[one.name].recipe.choices.get("comparison", "") for one in found}
    order = list(dict.fromkeys(chosen.values()))
    levels = list(summary.level.unique())
    footnote, rows = _Footnotes(), []
    for one in sorted(found, key=lambda one: order.index(chosen[one.name])):
        visit, fit = summary.visit[one.name], one.analysis.primary
        is_named = bool(review.headlines[one.name].comparison)
        outcome = [one.name]
        if visit and visit not in one.name:
            outcome.append(f"Follow-up: {visit}")
        if len(comparisons) > len(order) and not is_named:
            outcome.append(summary.comparison[one.name])
        if len(levels) > 1:
            outcome.append(f"{coverage(fit.level)} intervals")
        people = number(one.size.participants, 0)
        cells: list[Cell | str] = [
            "\n".join(outcome),
            *_absolute(one),
            parts.named_estimate(fit).text.replace(" (", "\n(") if fit.is_ratio else MISSING,
            f"{people}\n({counted(one.size.trials, 'trial')})",
            Cell(_grade(one.certainty), mark=footnote(*_reasons(one.certainty).values())),
            _comment(one),
        ]
        rows.append(Row(cells, section=chosen[one.name] if len(order) > 1 else ""))
    interval = f"{coverage(levels[0])} CI" if len(levels) == 1 else "CI"
    absolute = f"Anticipated absolute effects ({interval})"
    columns = [
        Column("Outcome"),
        Column("With control", group=absolute),
        Column("With treatment", group=absolute),
        *map(
            Column,
            (f"Relative effect ({interval})", "Participants (trials)", "Certainty (GRADE)", "Comments"),
        ),
    ]
    notes = [parts.measures_note(summary.scale.unique()), _GRADES_MEAN]
    if any(getattr(one.analysis, "absolute_risks", None) for one in found):
        notes.insert(
            0, "The risk with treatment, and its interval, follow from the risk with control and the effect."
        )
    notes += _credible(review)
    preamble = [("Comparison", comparisons[0])] if len(comparisons) == 1 and comparisons[0] else []
    return Table("Summary of findings", columns, rows, notes, preamble, footnote.listed(), wide=True)


def _credible(review: Review) -> list[str]:
    titles = [title for title, one in review.headlines.items() if is_posterior(one.analysis.primary)]
    return [f"The intervals for {listed(titles)} are credible intervals."] if titles else []


def _absolute(finding: Finding) -> tuple[str, str]:
    """With control, and with treatment."""
    analysis, fit = finding.analysis, finding.analysis.primary
    if risks := getattr(analysis, "absolute_risks", None):
        shown = per_thousand(risks.control_risk, risks.difference)
        low, high = map(shown, risks.treated_ci)
        return (
            f"{shown(risks.control_risk)} per 1,000",
            f"{shown(risks.treated_risk)} per 1,000\n({low} to {high})",
        )
    if fit.is_ratio:
        return MISSING, MISSING
    style, unit = Format.of(fit), f" {analysis.unit}" if analysis.unit else ""
    control = MISSING
    if means := finding.control_means:
        ends = dict.fromkeys(number(mean, decimals_of(means)) for mean in means)
        control = f"Mean{'s from' if len(ends) > 1 else ''} {' to '.join(ends)}{unit}"
    return control, f"{fit.scale} {_worded(style, fit.estimate, fit.ci, unit)}"


def _worded(style: Format, estimate: float, ci: tuple[float, float], unit: str = "", gap: str = "\n") -> str:
    """1.20 kg lower (2.00 lower to 0.40 higher)."""

    def words(value: float, unit: str = "") -> str:
        return f"{style.number(abs(value))}{unit} {'lower' if value < 0 else 'higher'}"

    return f"{words(estimate, unit)}{gap}({words(ci[0])} to {words(ci[1])})"


def _comment(finding: Finding) -> str:
    directness = presenter(finding.analysis).evidence(finding.analysis).get("indirectness", "")
    said = [finding.certainty.comment, directness]
    better = ""
    if direction := finding.analysis.direction:
        turned = f", with {listed(finding.reversed_scales, 4)} reversed" if finding.reversed_scales else ""
        better = f"{direction.capitalize()} is better{turned}."
    if again := finding.reexpressed:
        way = f", where {'lower' if direction == 'higher' else 'higher'} is better" * again.is_reversed
        style = Format(decimals((again.ci[1] - again.ci[0]) / 2))
        source = (
            f"pooled from {counted(len(again.studies), 'trial')}" if again.studies else "set by the reviewers"
        )
        said.append(
            f"On {again.scale}{way}, this is {_worded(style, again.estimate, again.ci, gap=' ')}, "
            f"with an SD of {number(again.sd)} {source}."
        )
    if risks := getattr(finding.analysis, "absolute_risks", None):
        said.append(f"The risk with control is {risks.source}.")
    said.insert(2 if again and again.is_reversed else len(said), better)
    return "\n".join(filter(None, said))


def grade_profile(review: Review) -> Table | None:
    """Each judgement, if the reviewer has made any."""
    certainties = {title: one.certainty for title, one in review.headlines.items()}
    if all(one == Certainty() for one in certainties.values()):
        return None
    footnote, rows = _Footnotes(), []
    for name, certainty in certainties.items():
        reasons = _reasons(certainty)
        judged = (
            Cell(
                _concern(one),
                mark=footnote(reasons[domain]) if one.reason else "",
            )
            for domain, one in certainty.judgements.items()
        )
        rows.append(
            Row(
                [
                    name,
                    parts.named_estimate(review.headlines[name].analysis.primary),
                    *judged,
                    _grade(certainty),
                ]
            )
        )
    levels = listed((coverage(analysis.primary.level) for analysis in review.analyses.values()), last="or")
    effect = parts.interval_column("Effect", f"{levels} CI")
    columns = [Column("Outcome"), effect, *map(Column, [*DOMAINS.values(), "Certainty"])]
    return Table("GRADE evidence profile", columns, rows, _credible(review), footnotes=footnote.listed())


def grade_evidence(review: Review, name: str | None = None) -> Table | None:
    """What bears on each domain, beside the reviewer's judgement: for one analysis, or for all."""
    rows = []
    for one in review.findings() if name is None else [finding(review, name)]:
        section = one.name if name is None else ""
        for domain, said in evidence(one).items():
            judgement = one.certainty.judgements[domain]
            concern = _concern(judgement)
            rows.append(
                Row([DOMAINS[domain], said, f"{concern}\n{judgement.reason}".strip()], section=section)
            )
        if assumed := on_assumptions(one):
            rows.append(Row(["Assumptions", assumed, ""], section=section))
    columns = [Column("Domain"), Column("Evidence"), Column("Judgement")]
    return Table("The evidence for each GRADE domain", columns, rows) if rows else None
