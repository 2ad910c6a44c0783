"""What a report's notebook calls to put things on the page. Each shows nothing where it does not apply.

All of it also works in an ordinary Jupyter session, so that a template can be edited while it runs.
"""

import warnings
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

import pandas as pd

from pseudoipd import __version__
from pseudoipd.display.charts import vega_lite
from pseudoipd.display.document import (
    Block,
    Caption,
    FigureBlock,
    Heading,
    Image,
    Items,
    KeyNumbers,
    Markup,
    Paragraph,
    References,
    TableBlock,
)
from pseudoipd.display.methods import methods as describe_methods
from pseudoipd.display.presenter import presenter
from pseudoipd.display.table import Table
from pseudoipd.errors import PseudoIPDWarning, ReportError
from pseudoipd.reporting.notebook.handover import unpack
from pseudoipd.reporting.notebook.stage import STAGE
from pseudoipd.reporting.slider import slider_html
from pseudoipd.review import Analysis, analyse, open_source


def receive(parcel: str) -> Any:
    """Take what `report` hands over, and set the kernel up to print for a page."""
    from IPython import get_ipython

    stage = STAGE.get()
    saved, stage.title = unpack(parcel)
    # The report states in words whatever these would say.
    with warnings.catch_warnings(action="ignore", category=PseudoIPDWarning):
        stage.subject = Analysis.from_json(saved)
    stage.numbers.clear()
    for option in ("max_rows", "max_columns", "max_colwidth"):
        pd.set_option(f"display.{option}", None)
    # Going by name leaves Altair unimported until it is used.
    formatter = get_ipython().display_formatter.mimebundle_formatter
    formatter.for_type_by_name("altair.vegalite.v6.api", "TopLevelMixin", _drawn)
    return stage.subject


def _drawn(chart: Any) -> tuple[dict[str, str], dict[str, bool]]:
    """Altair's own output loads scripts from the internet."""
    import vl_convert

    return {"image/svg+xml": vl_convert.vegalite_to_svg(chart.to_dict())}, {"vega": True}


def analysis(otherwise: str = "sleep_apnea") -> Analysis:
    """The analysis being reported. Run by hand, a notebook gets `otherwise`: a file or an example's name."""
    stage = STAGE.get()
    if stage.subject is not None:
        return stage.chapter or stage.subject
    stage.numbers.clear()
    source = open_source(otherwise)
    return source if isinstance(source, Analysis) else analyse(source)


def title(analysis: Analysis, otherwise: str = "Meta-analysis") -> None:
    """The title given to `report`, or else `otherwise` and the outcome's name; then the size and the date."""
    today = date.today()
    made = f"{today.day} {today:%B %Y}"
    byline = [
        presenter(analysis).size(analysis),
        made,
        f"pseudoipd {__version__}",
        f"data {analysis.fingerprint}",
    ]
    heading(STAGE.get().title or ": ".join(filter(None, [otherwise, analysis.outcome_name])), 1)
    _emit(Paragraph(" · ".join(byline), "byline"))


def heading(words: str, level: int = 2) -> None:
    """A heading, printed as typed. `level` is the number of # signs that it would have in Markdown."""
    _emit(Heading(words, level))


def finding(analysis: Analysis) -> None:
    """The result in a sentence, and its key numbers."""
    own = presenter(analysis)
    _emit(Paragraph(own.headline(analysis), "finding"), KeyNumbers(own.key_numbers(analysis)))


def verdict(analysis: Analysis) -> None:
    """Whether the conclusion survives the assumptions."""
    if sentences := analysis.sensitivity.verdict:
        _emit(Paragraph(sentences, "verdict"))


def text(*sentences: str | None, small: bool = False) -> None:
    """A paragraph, printed as typed."""
    if joined := " ".join(filter(None, sentences)):
        _emit(Paragraph(joined, "small" if small else "body"))


def bullets(items: Iterable[str]) -> None:
    """A list in small type, printed as typed."""
    if items := list(items):
        _emit(Items([[Paragraph(str(item), "small")] for item in items]))


def table(
    what: str | Table | pd.DataFrame | None, analysis: Any = None, caption: str = "", *, text: str = ""
) -> None:
    """A numbered table: one of `display.tables.TABLES` by name, or a data frame of your own.

    `text` is a paragraph to print above it, which then ends with the table's number.
    """
    if isinstance(what, str):
        what = _chosen(what, analysis, "tables")(analysis)
    if isinstance(what, Table):
        _emit(TableBlock(what.tabular(), _introduced("Table", caption or what.title, text)))
    elif what is not None:
        _own(what, _introduced("Table", caption, text))


def figure(
    what: Any, analysis: Any = None, caption: str = "", *, floats: bool = False, text: str = ""
) -> None:
    """A numbered figure: one of `display.charts.CHARTS` by name, or an Altair or matplotlib one of your own.

    With `floats`, a tall figure from `CHARTS` lets the text after it fill the PDF page that it cannot fit on.
    `text` is as for a table.
    """
    if not isinstance(what, str):
        _own(what, _introduced("Figure", caption, text))
        if hasattr(what, "savefig"):  # or matplotlib would show it again when the cell ends
            from matplotlib import pyplot

            pyplot.close(what)
        return
    chosen = _chosen(what, analysis, "figures")
    import vl_convert

    specs = vega_lite(what, analysis) or ()
    if pages := [
        Image({"svg": vl_convert.vegalite_to_svg(spec).encode()}, width=740, contained=True) for spec in specs
    ]:
        above = _introduced("Figure", caption or chosen.title, text)
        _emit(FigureBlock(pages, above, chosen.caption(analysis), floats))


def slider(analysis: Analysis) -> None:
    """A correlation slider over precomputed results. It is live in HTML, and is left out of print."""
    if html := slider_html(analysis):
        _emit(Markup(html, screen_only=True))


def methods(analysis: Analysis) -> None:
    """The methods, ready to paste, and the works that they cite."""
    described = describe_methods(analysis)
    _emit(*map(Paragraph, described.paragraphs), Heading("References", 3), References(described.references))


def _emit(*blocks: Block) -> None:
    for block in blocks:
        STAGE.get().emit(block)


def _chosen(key: str, subject: Any, part: str) -> Any:
    if subject is None:
        raise ReportError(f"Say which analysis to show: ({key!r}, analysis).")
    offered: Mapping[str, Any] = getattr(presenter(subject), part)
    if key not in offered:
        raise ReportError(f"There is no {key!r}. Choose from {', '.join(offered)}.")
    return offered[key]


def _introduced(kind: Any, words: str, text: str) -> Caption:
    caption = STAGE.get().caption(kind, words)
    if text:
        _emit(Paragraph((f"{text.removesuffix('.')} (", caption.label, ").")))
    return caption


def _own(thing: object, caption: Caption) -> None:
    from IPython.display import display

    _emit(caption)
    display(thing)
