"""The line beside a result that says how the sheet was read, and leads to it."""

from pseudoipd.errors import DataError
from pseudoipd.explorer.data.state import Mapper
from pseudoipd.explorer.elements import Element, button, caption, row
from pseudoipd.explorer.session import SHEET, Session
from pseudoipd.explorer.view import View
from pseudoipd.trials.measurements import Cell
from pseudoipd.wording import counted


def how_read(view: View) -> Element | None:
    session, sheet = view.session, view.review.sheet
    if sheet is None:
        return None
    problems = session.error.problems if session.is_inside and isinstance(session.error, DataError) else ()
    if cells := [Cell(*problem.facts["cell"]) for problem in problems if "cell" in problem.facts]:

        def shown(session: Session) -> Session:
            return Mapper(session.at(SHEET)).revealing(cells[0])

        return row(button("Correct the cells", shown, "Correct this in the sheet", "primary"))
    guesses = sum(column.status == "proposed" for table in sheet.plan.tables for column in table.columns)
    return caption(
        sheet.measurements.reading.summary,
        bool(guesses) and f" It rests on guesses about {counted(guesses, 'column')}.",
        " ",
        button("See the sheet", lambda session: session.at(SHEET), "See or correct the sheet", "link"),
    )
