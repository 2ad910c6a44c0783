"""From an analysis to a file."""

from collections.abc import Callable
from importlib import import_module
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal, get_args

from pseudoipd.errors import PseudoIPDWarning, ReportError, warn
from pseudoipd.files import replacing
from pseudoipd.reporting.handover import first_cell
from pseudoipd.reporting.templates import FOLDER, find_template

if TYPE_CHECKING:
    from nbformat import NotebookNode

    from pseudoipd.review import Analysis
    from pseudoipd.trials import Trials

Paper = Literal["A4", "Letter"]
Progress = Callable[[str, float], object]
FORMATS = (".html", ".pdf", ".ipynb", ".xlsx")

# Everything heavy is imported after the kernel has been launched, so that the two start side by side.


def report(
    analysis: "Analysis | Trials",
    path: str | PathLike[str],
    *,
    template: str | PathLike[str] = "full",
    title: str | None = None,
    paper: Paper = "A4",
    progress: Progress | None = None,
) -> Path:
    """Write a report, in the format that the file's name ends in: .html, .pdf, .ipynb or .xlsx.

    `template` is "summary", "full", "sensitivity" or the path of your own notebook; a workbook holds every
    table, and uses none. `progress` is called with a message and the fraction done. If anything fails, an
    earlier file at `path` is left as it was.
    """
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    source = find_template(template)
    _check_request(path, source, paper)
    tell = progress or (lambda message, fraction: None)
    tell("Starting", 0.0)
    with TemporaryDirectory(prefix="pseudoipd-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        if suffix == ".xlsx":
            from pseudoipd.reporting.workbook import workbook

            content = workbook(_analysed(analysis), title, scratch)
        else:
            notebook = _run(analysis, source, title, scratch, tell)
            tell("Laying out the pages", 0.9)

            from pseudoipd.reporting.pages import export

            content = export(notebook, suffix, source, title, paper.lower(), scratch)
    _write(path, content)
    tell("Done", 1.0)
    return path


def _check_request(path: Path, template: Path, paper: str) -> None:
    if path.suffix.lower() not in FORMATS:
        raise ReportError(f"Cannot write {path.name}: end its name in one of {', '.join(FORMATS)}.")
    if paper.capitalize() not in get_args(Paper):
        raise ReportError(f"There is no paper size {paper!r}. Choose {' or '.join(get_args(Paper))}.")
    if not path.parent.is_dir():
        raise ReportError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.resolve() == template:
        raise ReportError(f"{path} is the template itself. Give the report another name.")


def _analysed(source: "Analysis | Trials") -> "Analysis":
    from pseudoipd.review import Analysis, analyse
    from pseudoipd.trials import Trials

    if not isinstance(source, Analysis | Trials):
        raise TypeError(f"report() takes an Analysis or Trials, not {type(source).__name__}; see read().")
    analysis = analyse(source) if isinstance(source, Trials) else source
    _ = analysis.primary  # a fault in the data is raised here as itself, not as a failing cell
    return analysis


def _run(
    source: "Analysis | Trials", template: Path, title: str | None, scratch: Path, tell: Progress
) -> "NotebookNode":
    from pseudoipd.reporting.running import execute, kernel

    # A user's notebook runs in its own folder, where its pictures and data are.
    with kernel(scratch if template.parent == FOLDER else template.parent, scratch) as manager:
        from pseudoipd.reporting.figures import draw, warm_up

        notebook = _read(template, first_cell(_analysed(source).to_json(), title))
        cells = notebook.cells
        warm_up()
        import_module("pseudoipd.reporting.pages")  # needed only later, but there is time to spare now

        def draw_earlier_cells(index: int) -> None:
            tell("Running the analysis", 0.2 + 0.7 * index / len(cells))
            for number, cell in enumerate(cells[:index]):
                draw(cell, number, template.name)

        execute(notebook, manager, template.name, draw_earlier_cells)
    draw_earlier_cells(len(cells))
    _pass_on_warnings(notebook, template.name)
    return notebook


def _read(template: Path, opening: str) -> "NotebookNode":
    import nbformat

    try:
        notebook = nbformat.v4.upgrade(nbformat.read(template, as_version=4))
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise ReportError(f"The template {template.name} is not a Jupyter notebook.") from None
    # An executed report can be a template too, but must not bring its old analysis along.
    cells = [cell for cell in notebook.cells if "handover" not in cell.metadata.get("tags", ())]
    for cell in cells:
        if cell.cell_type == "code":
            cell.outputs = []
    hidden = {"tags": ["handover"], "jupyter": {"source_hidden": True}}
    notebook.cells = [nbformat.v4.new_code_cell(opening, metadata=hidden), *cells]
    return notebook


def _pass_on_warnings(notebook: "NotebookNode", name: str) -> None:
    """What a cell writes to stderr is for its author, and is kept off the page."""
    for number, cell in enumerate(notebook.cells):
        if text := "".join(out.text for out in cell.get("outputs", ()) if out.get("name") == "stderr"):
            warn(f"Cell {number} of {name}: {text.strip()}", PseudoIPDWarning)


def _write(path: Path, content: bytes) -> None:
    try:
        with replacing(path) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise ReportError(f"Cannot write {path}: {error.strerror}. Is it open in another program?") from None
