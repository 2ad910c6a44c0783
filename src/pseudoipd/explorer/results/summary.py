"""The result in words, as HTML: above the tabs, beside a pinned analysis, and in a saved notebook."""

from html import escape

from pseudoipd.display.numbers import Format, coverage, p_value
from pseudoipd.display.prose import doubts, headline
from pseudoipd.display.table import TABLE_CSS, Column, Row, Table
from pseudoipd.display.tables import table
from pseudoipd.explorer.session import Session, explain
from pseudoipd.explorer.wording import for_panel
from pseudoipd.review import Analysis
from pseudoipd.settings import Settings, label

_NO_DATA = "No trials yet. On the Data tab, upload a sheet, paste a table or open an example."
# With no kernel, JupyterLab puts an error message in the widget's place, just above the summary.
_HIDE_DEAD_WIDGET = (
    ".jp-OutputArea-child:has(+ .jp-OutputArea-child > .jp-RenderedHTML > .ipd-static)"
    " > .jupyter-widgets:not(:has(> *)) { display: none; }"
)


def error_html(message: str) -> str:
    """A message that keeps its line breaks."""
    return f'<p class="ipd-error">{escape(message)}</p>'


def plain(session: Session) -> str:
    """The headline, or why there is none."""
    if session.analysis is not None:
        return headline(session.analysis)
    return explain(session.error) if session.error else _NO_DATA


def headline_html(session: Session) -> str:
    """The headline and what must be read with it, or the error that stands in its place."""
    analysis = session.analysis
    if analysis is None:
        if session.question:
            return '<p class="ipd-finding">No result yet: the Data tab has a question about your sheet.</p>'
        return error_html(plain(session)) if session.error else f'<p class="ipd-finding">{_NO_DATA}</p>'
    small_print = escape(for_panel(" ".join([*doubts(analysis), analysis.primary_reason])))
    return f'<p class="ipd-finding">{escape(plain(session))}</p><p class="ipd-caveats" tabindex="0">{small_print}</p>'


def comparison_html(pinned: Analysis | None, live: Analysis | None) -> str:
    """The pinned headline above the live one, with whatever sets them apart."""
    if pinned is None:
        return ""
    other = live or pinned
    differing = [name for name, value in pinned.settings if value != getattr(other.settings, name)]
    rows = []
    for name, analysis in (("Pinned", pinned), ("Live", live)):
        if analysis is not None:
            fit, form = analysis.primary, Format.of(analysis.primary)
            apart = [_setting(analysis.settings, field) for field in differing]
            if pinned.fingerprint != other.fingerprint:
                apart.append(f"data {analysis.fingerprint[:8]}")
            result = f"{fit.scale} {form.estimate(fit.estimate, fit.ci)}"
            numbers = [result, p_value(fit.p), form.variance(fit.tau2), str(fit.k)]
            rows.append(Row([name, *numbers, "; ".join(apart) or ("Nothing" if live else "")]))
    interval = f"{coverage(pinned.settings.level)} CI" if "level" not in differing else "CI"
    numeric = [Column(title, (title,)) for title in (f"Estimate ({interval})", "p", "τ²", "Trials")]
    return Table("", [Column("Analysis"), *numeric, Column("Differs in")], rows).html()


def static_html(session: Session, name: str) -> str:
    """What a saved notebook shows when there is no kernel to run the panel."""
    estimators = session.analysis and table("estimators", session.analysis)
    html = headline_html(session) + (estimators.html() if estimators else "")
    # A notebook would typeset whatever lies between two dollar signs in a trial's name.
    return (
        f'<div class="ipd-static mathjax_ignore tex2jax_ignore" data-summary-of="{name}">'
        f"<style>{TABLE_CSS}{_HIDE_DEAD_WIDGET}</style>{html}"
        "<p><em>Run this cell to explore the analysis.</em></p></div>"
    )


def _setting(settings: Settings, name: str) -> str:
    return f"{Settings.model_fields[name].title}: {_words(name, getattr(settings, name))}"


def _words(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = tuple(f"{key} {_words(name, one)}" for key, one in value.items())
    if isinstance(value, tuple):
        return ", ".join(map(str, value)) or "none"
    return "not set" if value is None else label(name, str(value))
