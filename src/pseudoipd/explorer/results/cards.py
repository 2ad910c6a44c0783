"""Which charts, tables and sentences each tab shows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any, NamedTuple

from pseudoipd.display.charts import CHARTS
from pseudoipd.display.prose import doubts, interaction
from pseudoipd.display.tables import TABLES, table
from pseudoipd.explorer.wording import for_panel
from pseudoipd.review import Analysis


class View(NamedTuple):
    """What a card is drawn from."""

    analysis: Analysis
    pinned: Analysis | None
    width: int
    dark: bool


Content = dict[str, Any]
Card = Callable[[View], Content | None]

_TABS = {
    "Data": "table:set_aside table:checks table:origins chart:quantiles table:reading table:edits",
    "Results": "chart:estimators text:doubts table:interaction chart:subgroups table:subgroups table:regression "
    "chart:regression table:absolute_risks chart:curve table:residual_structures chart:measures chart:forest "
    "table:estimators table:heterogeneity table:baseline_regression table:model table:trial_effects",
    "Sensitivity": "text:verdict chart:curve table:tipping_points table:robustness chart:structures "
    "chart:r_map chart:sd_ratios table:sd_ratios chart:specifications",
    "Diagnostics": "text:too_few chart:leave_one_out chart:influence table:leave_one_out chart:funnel "
    "chart:baseline_effect chart:quantiles",
}
USUALLY_SLOW = frozenset({"text:verdict", "chart:specifications"})
# These are for reports: the controls, the curve and the grid show the same things.
_OMITTED = {
    "table:settings",
    "table:correlation",
    "table:data",
    "table:contrasts",
    "table:other_values",
    "table:provenance",
}


def cards(tab: str) -> dict[str, Card]:
    """A tab's cards by key, in order. Charts and tables that no tab names come last."""
    homes = {f"chart:{key}": figure.section for key, figure in CHARTS.items()}
    homes |= {f"table:{key}": "results" for key in TABLES}
    placed = _OMITTED.union(*(keys.split() for keys in _TABS.values()))
    keys = _TABS[tab].split() + [key for key in homes if key not in placed and homes[key] == tab.lower()]
    return {key: _card(*key.split(":")) for key in keys}


def _card(kind: str, key: str) -> Card:
    special = {"verdict": _verdict, "doubts": _doubts, "interaction": _interaction, "too_few": _too_few}
    return partial(special.get(key, _chart if kind == "chart" else _table), key)


def _chart(key: str, view: View) -> Content | None:
    figure = CHARTS[key]
    rows = figure.rows(view.analysis, view.width, view.pinned)
    if rows is None:
        return None
    spec = figure.spec(view.width, view.dark)
    return {"title": figure.title, "caption": figure.caption(view.analysis), "spec": spec, "rows": rows}


def _table(key: str, view: View) -> Content | None:
    found = table(key, view.analysis)
    if not found:
        return None
    rows = [
        row._replace(cells=[for_panel(cell) if isinstance(cell, str) else cell for cell in row.cells])
        for row in found.rows
    ]
    worded = replace(found, rows=rows, notes=list(map(for_panel, found.notes)))
    return {"title": found.title, "html": worded.html()}


def _interaction(key: str, view: View) -> Content | None:
    """Shown on request, since it is a second fit; if there can be none, the sentence says why."""
    if not view.analysis.settings.interaction:
        return None
    card = _table(key, view) or {"title": "Treatment-by-baseline interaction", "html": ""}
    return card | {"html": _callout(interaction(view.analysis) or "") + card["html"]}


def _doubts(_: str, view: View) -> Content | None:
    """The small print in full, when there is more of it than fits under the headline."""
    sentences = list(map(for_panel, doubts(view.analysis)))
    if sum(map(len, sentences)) < view.width / 4:
        return None
    return {
        "title": "Keep in mind",
        "html": f"<ul>{''.join(f'<li>{escape(one)}</li>' for one in sentences)}</ul>",
    }


def _too_few(_: str, view: View) -> Content | None:
    """Stands in for the diagnostics, so that their tab is never blank."""
    if view.analysis.primary.k >= 3:
        return None
    why = "Leaving one trial out, influence and the funnel plot need at least three trials."
    return {"title": "Too few trials", "html": _callout(why)}


def _callout(sentences: str) -> str:
    return f'<p class="ipd-callout">{escape(for_panel(sentences))}</p>' if sentences else ""


def _verdict(_: str, view: View) -> Content:
    sensitivity = view.analysis.sensitivity
    alone = "These data have no correlation to vary. Diagnostics shows each trial left out in turn."
    caption = alone if sensitivity.curve is None else ""
    return {"title": "Does the conclusion hold?", "html": _callout(sensitivity.verdict), "caption": caption}
