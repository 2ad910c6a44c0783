"""From an analysis or a review to a file."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from pseudoipd.display.document import Document, Heading, words
from pseudoipd.errors import DestinationError, ReportError
from pseudoipd.files import HANDOVER_TAG, REPORT, check_destination, replacing
from pseudoipd.reporting.notebook.cells import Cell, Template, blocks_of, read_template
from pseudoipd.reporting.notebook.handover import first_cell
from pseudoipd.reporting.processes import tidy_if_terminated
from pseudoipd.reporting.templates import find_template, is_bundled

if TYPE_CHECKING:
    from pseudoipd.review import Analysis
    from pseudoipd.trials import Trials

Paper = Literal["A4", "Letter"]
Progress = Callable[[str, float], object]
# Each format's module in `writers`. A writer is imported only when it is needed.
_OF_A_DOCUMENT = {".docx": "word", ".pdf": "pdf", ".html": "html"}
_OF_THE_RESULTS = {".xlsx": "workbook"}
FORMATS = (*_OF_A_DOCUMENT, ".ipynb", *_OF_THE_RESULTS)


def report(
    analysis: "Analysis | Trials",
    path: str | PathLike[str],
    *,
    template: str | PathLike[str] | None = None,
    title: str | None = None,
    paper: Paper = "A4",
    progress: Progress | None = None,
) -> Path:
    """Write a report, in the format that the file's name ends in: .docx, .pdf, .html, .ipynb or .xlsx.

    `template` is one of `TEMPLATES` or the path of your own notebook; a workbook holds every table, and uses
    none. `progress` is called with a message and the fraction done. If anything fails, an earlier file at `path`
    is left as it was.
    """
    path = Path(path).expanduser()
    suffix = _format_of(path)
    if paper.capitalize() not in get_args(Paper):
        raise ReportError(f"There is no paper size {paper!r}. Choose {' or '.join(get_args(Paper))}.")
    tell = progress or (lambda message, fraction: None)
    source = find_template(template or "full")
    inputs = [source, *_inputs(analysis)]
    try:
        with tidy_if_terminated():
            check_destination(path, REPORT, inputs)
            tell("Starting", 0.0)
            subject = _analysed(analysis)
            if suffix in _OF_THE_RESULTS:
                content = _writer(_OF_THE_RESULTS[suffix])(subject, title)
            else:
                content = _from_template(subject, source, suffix, title, paper, tell)
            with replacing(path, REPORT, inputs) as draft:
                draft.write_bytes(content)
    except DestinationError as error:
        raise ReportError(error.note) from None
    except MemoryError:
        raise ReportError("There is not enough memory to make this report.") from None
    tell("Done", 1.0)
    return path


def _format_of(path: Path) -> str:
    for suffix in FORMATS:
        if path.suffix.lower() == suffix.lower():
            return suffix
    raise ReportError(f"Cannot write {path.name}: end its name in one of {', '.join(FORMATS)}.")


def _writer(module: str) -> Callable[..., bytes]:
    return import_module(f"{__package__}.writers.{module}").write


def _inputs(source: Any) -> tuple[Path, ...]:
    reading = getattr(getattr(source, "trials", source), "reading", None)
    return tuple(reading.paths) if reading else ()


def _analysed(source: "Analysis | Trials") -> "Analysis":
    from pseudoipd.review import Analysis, analyse
    from pseudoipd.trials import Trials

    if not isinstance(source, Analysis | Trials):
        raise TypeError(f"report() takes an Analysis or Trials, not {type(source).__name__}; see read().")
    analysis = analyse(source) if isinstance(source, Trials) else source
    _ = analysis.primary  # a fault in the data is raised here as itself, not as a failing cell
    return analysis


def _from_template(
    subject: Any, source: Path, suffix: str, title: str | None, paper: str, tell: Progress
) -> bytes:
    def advance(fraction: float) -> None:
        tell("Running the analysis", 0.1 + 0.7 * fraction)

    name = "analysis"
    if is_bundled(source) and suffix != ".ipynb":
        from pseudoipd.reporting.notebook.direct import run_directly

        template = read_template(source)
        run_directly(template, subject, name, title, advance)
    else:
        from pseudoipd.reporting.notebook.kernel import execute, kernel

        # Everything heavy is imported after the kernel has been launched, so that the two start side by side.
        with kernel(source) as manager:
            from pseudoipd.reporting.notebook.outputs import collect, executed

            template = read_template(source)
            hidden = {"tags": [HANDOVER_TAG], "jupyter": {"source_hidden": True}}
            opening = Cell("code", first_cell(subject.to_json(), title, name), metadata=hidden)
            template = replace(template, cells=[opening, *template.cells])
            outputs = execute(template, manager, advance)
        collect(template, outputs)
        if suffix == ".ipynb":
            return executed(template, outputs)
    tell("Laying out the pages", 0.8)
    return _writer(_OF_A_DOCUMENT[suffix])(document_of(template, title, paper))


def document_of(template: Template, title: str | None, paper: str) -> Document:
    """Of a template that has been run."""
    blocks = list(blocks_of(template))
    own = next(
        (words(block.text) for block in blocks if isinstance(block, Heading) and block.level == 1), None
    )
    if title and own is None:
        blocks.insert(0, Heading(title, 1))
    one_page, plain = (bool(template.metadata.get(option)) for option in ("one_page", "plain"))
    return Document(
        title or own or "Meta-analysis",
        blocks,
        "letter" if paper.lower() == "letter" else "a4",
        one_page,
        plain,
    )
