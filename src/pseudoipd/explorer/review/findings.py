"""The reviewer's GRADE judgements, each beside its evidence, and the columns that describe the trials."""

from functools import partial
from typing import Any

from pseudoipd.display.prose.certainty import evidence
from pseudoipd.errors import DataError
from pseudoipd.explorer.advice import words
from pseudoipd.explorer.elements import (
    Child,
    Element,
    caption,
    field,
    grid,
    menu,
    number_box,
    row,
    section,
    tag,
    text_box,
    ticks,
    toggled,
)
from pseudoipd.explorer.session import Session
from pseudoipd.explorer.view import View
from pseudoipd.review.certainty import CONCERNS, DOMAINS, GRADES, FamiliarScale, Judgement
from pseudoipd.review.findings import finding
from pseudoipd.review.headlines import Headline, headlines_of
from pseudoipd.settings import LABELS

_NO_SCALE = FamiliarScale(name="", sd=None, direction=None)


def _headlines(session: Session) -> dict[str, Headline]:
    return headlines_of(session.name or "", session.analysis, session.recipe)


def _rated(session: Session) -> Headline:
    """A network's comparisons are rated one by one."""
    headlines = _headlines(session)
    return headlines.get(session.draft("rated")) or next(iter(headlines.values()))


def _certain(part: str, session: Session, value: Any) -> Session:
    headline = _rated(session)
    return session.with_changes(**headline.rated(headline.certainty.replace(**{part: value})))


def _judge(domain: str, part: str, session: Session, value: str | None) -> Session:
    judged = vars(getattr(_rated(session).certainty, domain)) | {
        part: value or Judgement.model_fields[part].default
    }
    return _certain(domain, session, Judgement(**judged))


def certainty(view: View) -> Element | None:
    """For the chosen analysis."""
    review, session = view.review, view.session
    if session.name is None:
        return None
    chooser = menu(
        "Analysis to rate",
        review.recipes,
        session.name,
        lambda session, name: session.inside(name).at(session.place.tab),
    )
    if session.analysis is None:
        return section("Certainty of the evidence", row(chooser), caption("This analysis has no result yet."))
    headline = _rated(session)
    given, found = headline.certainty, evidence(finding(review, headline.title))
    comparisons = bool(headline.comparison) and menu(
        "Comparison to rate",
        _headlines(session),
        headline.comparison,
        lambda session, comparison: session.with_draft("rated", comparison),
    )

    def line(domain: Any, title: str) -> list[Child]:
        judged = given.judgements[domain]
        concern = menu(
            title,
            CONCERNS,
            judged.concern,
            partial(_judge, domain, "concern"),
            CONCERNS.__getitem__,
            "Unrated",
        )
        reason = text_box(f"{title}: reason", judged.reason, partial(_judge, domain, "reason"), rows=2)
        return [tag("b", title), found.get(domain), concern, reason]

    grade = menu("Certainty", GRADES, given.grade, partial(_certain, "grade"), GRADES.__getitem__, "Unrated")
    comment = text_box(
        "Comment", given.comment, lambda session, text: _certain("comment", session, text or ""), rows=2
    )
    return section(
        "Certainty of the evidence",
        row(
            chooser,
            comparisons,
            caption("The judgements are yours. Each reason becomes a footnote of the summary of findings."),
        ),
        grid(
            ["Domain", "The evidence", "Your judgement", "Your reason"],
            (line(*one) for one in DOMAINS.items()),
            "grade",
        ),
        tag("div.fields", field("Certainty", grade), field("Comment", comment), _familiar_scale(session)),
    )


def _familiar_scale(session: Session) -> list[Element]:
    if session.analysis.primary.scale != "SMD":
        return []

    def change(part: str, session: Session, value: Any) -> Session:
        parts = {**vars(session.recipe.familiar_scale or _NO_SCALE), part: value}
        if part != "name" and not parts["name"]:
            raise DataError("Name the familiar scale first.")
        return session.with_changes(familiar_scale=FamiliarScale(**parts) if parts["name"] else None)

    given, about = session.recipe.familiar_scale or _NO_SCALE, FamiliarScale.model_fields
    worded = partial(words, "direction")
    controls = {
        "name": text_box("Familiar scale", given.name, partial(change, "name")),
        "sd": number_box("Its SD", given.sd, partial(change, "sd")),
        "direction": menu(
            "Its direction",
            LABELS["direction"],
            given.direction,
            partial(change, "direction"),
            worded,
            "Not set",
        ),
    }
    return [
        field(about[name].title or name, one, about[name].description or "") for name, one in controls.items()
    ]


def characteristics(view: View) -> Element | None:
    def toggle(session: Session, change: tuple[str, bool]) -> Session:
        review = session.open_review
        return session.with_review(review.with_characteristics(toggled(review.characteristics, change)))

    columns, chosen = view.review.data.columns, view.review.characteristics
    if not (columns or chosen):
        return None
    explanation = caption("They are printed in the order ticked.")
    return section(
        "Columns that describe the trials", ticks("Characteristics", columns, chosen, toggle), explanation
    )
