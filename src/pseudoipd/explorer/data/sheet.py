"""The user's sheet: the reader's questions about it, and a newer copy of it."""

from pseudoipd.errors import DataError
from pseudoipd.explorer.elements import Element, button, caption, row, section, upload
from pseudoipd.explorer.questions import asking
from pseudoipd.explorer.session import Session
from pseudoipd.explorer.view import View


def questions(view: View) -> Element | None:
    review = view.review
    if review.question:
        return section("A question about the sheet", asking(review.question, (), view.session))
    if review.recipes:
        return row(
            "The sheet has been read.", button("See the results", Session.at_first_page, style="primary")
        )
    try:
        review.trials()
    except DataError as error:
        return section("Nothing could be read", asking(error, (), view.session))
    return None


def source(view: View) -> Element:
    return section(
        "Update the review",
        caption(
            "Your answers, corrections and analyses carry over, and a table shows what changed in each result."
        ),
        upload("Upload a newer sheet", Session.with_update, "or drop it here"),
    )
