"""The line beside a result that says how the sheet was read, and leads to it."""

from pseudoipd.explorer.elements import Element, button, caption
from pseudoipd.explorer.session import SHEET
from pseudoipd.explorer.view import View


def how_read(view: View) -> Element | None:
    if (sheet := view.review.sheet) is None:
        return None
    link = button("See the sheet", lambda session: session.at(SHEET), "See or correct the sheet", "link")
    return caption(sheet.measurements.reading.summary, " ", link)
