"""Running a bundled template in this process. It is plain Python, and a kernel would cost more than the report."""

from collections.abc import Callable
from typing import Any

from pseudoipd.errors import PseudoIPDError, ReportError
from pseudoipd.reporting import show
from pseudoipd.reporting.notebook.cells import Template
from pseudoipd.reporting.notebook.stage import STAGE, Stage


def run_directly(
    template: Template, subject: Any, title: str | None, suffix: str, advance: Callable[[float], object]
) -> None:
    """Fill in what each cell shows."""
    stage = Stage(for_browser=suffix == ".html")
    stage.begin(subject, title)
    names = {"show": show, "review": stage.review, "analysis": stage.analysis}
    earlier = STAGE.set(stage)
    try:
        for index, cell in enumerate(template.cells):
            if cell.kind == "code":
                advance(index / len(template.cells))
                stage.emit = cell.shown.append
                try:
                    exec(compile(cell.source, f"<cell {cell.number} of {template.path.name}>", "exec"), names)
                except PseudoIPDError as error:
                    raise ReportError(error.note, error.problems) from error
    finally:
        STAGE.reset(earlier)
