"""What a report's notebook calls to put things on the page. Each shows nothing where it does not apply.

All of it also works in an ordinary Jupyter session, so that a template can be edited while it runs.
"""

import os
import warnings
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date
from html import escape
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import display

from pseudoipd import __version__
from pseudoipd.display import prose, tables
from pseudoipd.display.charts import CHARTS, vega_lite
from pseudoipd.display.methods import methods as describe_methods
from pseudoipd.display.table import TABLE_CSS, Table
from pseudoipd.errors import PseudoIPDWarning, ReportError
from pseudoipd.reporting.handover import EXPORTING, VEGA_LITE, unpack
from pseudoipd.reporting.slider import slider_html
from pseudoipd.review import Analysis, analyse, open_source

_TALL = 560  # pixels; a little over half a page
_LONG = 20  # rows; a PDF need not measure such a table to know that it may be broken


@dataclass
class _Document:
    """The one report that this kernel is writing."""

    analysis: Analysis | None = None
    title: str | None = None
    numbers: Counter[str] = field(default_factory=Counter)


_document = _Document()


def receive(parcel: str) -> Analysis:
    """Take the analysis that `report` hands over, and set the kernel up to print for a page."""
    saved, _document.title = unpack(parcel)
    # The report states in words whatever these would say.
    with warnings.catch_warnings(action="ignore", category=PseudoIPDWarning):
        _document.analysis = Analysis.from_json(saved)
    for option in ("max_rows", "max_columns", "max_colwidth"):
        pd.set_option(f"display.{option}", None)
    # Altair's own output loads scripts from the internet. Going by name leaves Altair unimported until used.
    formatter = get_ipython().display_formatter.mimebundle_formatter
    formatter.for_type_by_name(
        "altair.vegalite.v6.api", "TopLevelMixin", lambda chart: _drawn(chart.to_dict())
    )
    return _document.analysis


def analysis(otherwise: str = "sleep_apnea") -> Analysis:
    """The analysis being reported. Run by hand, a notebook gets `otherwise`: a file or an example's name."""
    _document.numbers.clear()
    if _document.analysis is not None:
        return _document.analysis
    source = open_source(otherwise)
    return source if isinstance(source, Analysis) else analyse(source)


def title(analysis: Analysis, otherwise: str = "Meta-analysis") -> None:
    """The title given to `report`, or else `otherwise` and the outcome's name; then the size and the date."""
    heading = _document.title or ": ".join(filter(None, [otherwise, analysis.outcome_name]))
    today = date.today()
    made = f"{today.day} {today:%B %Y}"
    byline = [prose.size(analysis), made, f"pseudoipd {__version__}", f"data {analysis.fingerprint}"]
    _html(f"<h1>{escape(heading)}</h1>{_paragraph(' · '.join(byline), 'ipd-byline')}", heading)


def finding(analysis: Analysis) -> None:
    """The result in a sentence, and its key numbers."""
    sentence = prose.headline(analysis)
    numbers = "".join(
        f'<div><div class="ipd-key-value">{escape(value)}</div><div class="ipd-key-label">{escape(name)}</div></div>'
        for name, value in prose.key_numbers(analysis).items()
    )
    _html(f'{_paragraph(sentence, "ipd-finding")}<div class="ipd-key">{numbers}</div>', sentence)


def verdict(analysis: Analysis) -> None:
    """Whether the conclusion survives the assumptions."""
    if sentences := analysis.sensitivity.verdict:
        _html(_paragraph(sentences, "ipd-verdict"), sentences)


def text(*sentences: str | None, small: bool = False) -> None:
    """A paragraph, printed as typed."""
    if joined := " ".join(filter(None, sentences)):
        _html(_paragraph(joined, "ipd-small" if small else ""), joined)


def bullets(items: Iterable[str]) -> None:
    """A list in small type, printed as typed."""
    if items := list(items):
        _html(f'<ul class="ipd-small">{_items(items)}</ul>', "\n".join(items))


def table(
    what: str | Table | pd.DataFrame | None, analysis: Analysis | None = None, caption: str = ""
) -> None:
    """A numbered table: one of `display.tables.TABLES` by name, or a data frame of your own."""
    if isinstance(what, str):
        what = tables.table(what, _checked(what, tables.TABLES, analysis))
    if what is None:
        return
    if isinstance(what, Table):
        style = "" if _exporting() else f"<style>{TABLE_CSS}</style>"
        _caption("Table", caption or what.title)
        long = "ipd-long " * (len(what.rows) > _LONG)
        _html(f'{style}<div class="{long}ipd-scroll">{what.html()}</div>', what.title)
    else:
        _caption("Table", caption)
        display(what)


def figure(what: Any, analysis: Analysis | None = None, caption: str = "", *, floats: bool = False) -> None:
    """A numbered figure: one of `display.charts.CHARTS` by name, or an Altair or matplotlib one of your own.

    With `floats`, a tall figure from `CHARTS` lets the text after it fill the PDF page that it cannot fit on.
    """
    if not isinstance(what, str):
        _caption("Figure", caption)
        display(what)
        if hasattr(what, "savefig"):  # or matplotlib would show it again when the cell ends
            from matplotlib import pyplot

            pyplot.close(what)
        return
    analysis = _checked(what, CHARTS, analysis)
    pages = vega_lite(what, analysis)
    if not pages:
        return
    floats = floats and (len(pages) > 1 or pages[0]["datasets"]["boxes"][0]["y2"] > _TALL)
    name = _caption("Figure", caption or CHARTS[what].title, floats)
    for index, page in enumerate(pages):
        if index:
            _html(f'<p class="ipd-caption"><b>{name},</b> continued</p>', f"{name}, continued")
        last = page is pages[-1]
        place = "page" if not last else "top" if index else "bottom"
        metadata = {"noted": last, "float": place if floats else None}
        display({**_drawn(page), "text/plain": name}, metadata=metadata, raw=True)
    note = CHARTS[what].caption(analysis)
    _html(_paragraph(note, "ipd-note"), note)


def slider(analysis: Analysis) -> None:
    """A correlation slider over precomputed results. It is live in HTML, and is left out of print."""
    if html := slider_html(analysis):
        _html(html, "A correlation slider")


def methods(analysis: Analysis) -> None:
    """The methods, ready to paste, and the works that they cite."""
    described = describe_methods(analysis)
    paragraphs = "".join(map(_paragraph, described.paragraphs))
    references = f'<h3>References</h3><ol class="ipd-references">{_items(described.references)}</ol>'
    _html(paragraphs + references, described.text)


def _exporting() -> bool:
    return EXPORTING in os.environ


def _checked(key: str, keys: Collection[str], analysis: Analysis | None) -> Analysis:
    if key not in keys:
        raise ReportError(f"There is no {key!r}. Choose from {', '.join(keys)}.")
    if analysis is None:
        raise ReportError(f"Say which analysis to show: ({key!r}, analysis).")
    return analysis


def _drawn(spec: dict[str, Any]) -> dict[str, Any]:
    """During an export the parent process draws each chart, while this one gets on with the next."""
    if _exporting():
        return {VEGA_LITE: spec}
    import vl_convert

    return {"image/svg+xml": vl_convert.vegalite_to_svg(spec)}


def _caption(kind: str, words: str, floats: bool = False) -> str:
    _document.numbers[kind] += 1
    name = f"{kind} {_document.numbers[kind]}"
    # A figure that stays put waits for any that floated, so that they appear in the order of their numbers.
    wait = '<div class="ipd-flush"></div>' if kind == "Figure" and not floats else ""
    _html(f'{wait}<p class="ipd-caption"><b>{name}.</b> {escape(words)}</p>', f"{name}. {words}")
    return name


def _paragraph(words: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(words)}</p>'


def _items(items: Iterable[str]) -> str:
    return "".join(f"<li>{escape(item)}</li>" for item in items)


def _html(html: str, plain: str) -> None:
    # The class keeps Jupyter from reading the dollar signs in a label as an equation.
    display(
        {"text/html": f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>', "text/plain": plain},
        raw=True,
    )
