"""Which charts, tables and sentences each tab shows."""

from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

from pseudoipd.analysis import Analysis
from pseudoipd.display.charts import CHARTS
from pseudoipd.display.tables import TABLES, table


class View(NamedTuple):
    """What a card is drawn from."""

    analysis: Analysis
    pinned: Analysis | None
    width: int
    dark: bool


Content = dict[str, Any]
Card = Callable[[View], Content | None]

_TABS = {
    "Data": "table:set_aside table:checks table:origins chart:quantiles table:reading table:edits table:provenance",
    "Results": "chart:estimators table:interaction chart:subgroups table:subgroups table:regression "
    "chart:regression table:absolute_risks chart:curve chart:measures table:residual_structures chart:forest "
    "table:estimators table:heterogeneity table:baseline_regression table:model table:trial_effects",
    "Sensitivity": "text:verdict chart:curve table:tipping_points table:robustness chart:structures "
    "chart:r_map chart:sd_ratios table:sd_ratios chart:specifications",
    "Diagnostics": "chart:leave_one_out chart:influence table:leave_one_out chart:funnel "
    "chart:baseline_effect chart:quantiles",
}
# The controls, the curve and the grid already show these.
_OMITTED = {"table:settings", "table:correlation", "table:data", "table:contrasts"}


def cards(tab: str) -> dict[str, Card]:
    """A tab's cards by key, in order. Charts and tables that no tab names come last."""
    homes = {f"chart:{key}": figure.section for key, figure in CHARTS.items()}
    homes |= {f"table:{key}": "results" for key in TABLES}
    placed = _OMITTED.union(*(keys.split() for keys in _TABS.values()))
    keys = _TABS[tab].split() + [key for key in homes if key not in placed and homes[key] == tab.lower()]
    return {key: _card(*key.split(":")) for key in keys}


def _card(kind: str, key: str) -> Card:
    return lambda view: {"chart": _chart, "table": _table, "text": _verdict}[kind](key, view)


def _chart(key: str, view: View) -> Content | None:
    figure = CHARTS[key]
    rows = figure.rows(view.analysis, view.width, view.pinned)
    if rows is None:
        return None
    spec = figure.spec(view.width, view.dark)
    return {"title": figure.title, "caption": figure.caption(view.analysis), "spec": spec, "rows": rows}


def _table(key: str, view: View) -> Content | None:
    if key == "interaction" and not view.analysis.settings.interaction:
        return None
    found = table(key, view.analysis)
    return found and {"title": found.title, "html": found.html()}


def _verdict(_: str, view: View) -> Content:
    verdict = escape(view.analysis.sensitivity.verdict)
    return {"title": "Does the conclusion hold?", "html": f'<p class="ipd-verdict">{verdict}</p>'}
