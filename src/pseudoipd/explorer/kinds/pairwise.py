"""The cards of an analysis of one treatment against one control."""

from pseudoipd.display.prose import interaction
from pseudoipd.explorer.advice import advised
from pseudoipd.explorer.elements import Element, callout, caption, joined, section
from pseudoipd.explorer.kinds import Kind
from pseudoipd.explorer.results.cards import table_card
from pseudoipd.explorer.view import Slow, View

_TABS = {
    "Data": "table:set_aside table:checks table:origins chart:quantiles table:reading table:edits",
    "Results": "chart:estimators text:caveats text:refusals table:conventions table:posterior chart:posterior "
    "table:interaction chart:subgroups table:subgroups table:regression chart:regression table:absolute_risks "
    "chart:curve table:residual_structures chart:measures chart:forest table:estimators table:heterogeneity "
    "table:model_comparison table:baseline_regression table:model table:trial_effects",
    "Sensitivity": "text:verdict chart:curve table:tipping_points table:robustness chart:structures "
    "chart:r_map chart:sd_ratios table:sd_ratios chart:specifications",
    "Diagnostics": "text:too_few chart:leave_one_out chart:influence table:leave_one_out chart:funnel "
    "chart:baseline_effect chart:quantiles",
}
# These are for reports: the controls, the curve and the grid show the same things.
_OMITTED = "table:settings table:correlation table:data table:contrasts table:other_values table:provenance"


def _interaction(view: View) -> Element | None:
    """Shown on request, since it is a second fit; if there can be none, the sentence says why."""
    if not view.analysis.settings.interaction:
        return None
    sentence = interaction(view.analysis)
    found = table_card("interaction", view) or section("Treatment-by-baseline interaction")
    return joined(found, sentence and callout(advised(sentence)))


def _refusals(view: View) -> Element | None:
    """A column that cannot be used takes the place of its own result, and of no other."""
    notes = view.analysis.refusals.values()
    return section("Subgroups and moderators", (callout(advised(note)) for note in notes)) if notes else None


def _too_few(view: View) -> Element | None:
    """Stands in for the diagnostics, so that their tab is never blank."""
    why = "Leaving one trial out, influence and the funnel plot need at least three trials."
    return section("Too few trials", callout(why)) if view.analysis.primary.k < 3 else None


def _verdict(view: View) -> Element:
    sensitivity = view.analysis.sensitivity
    alone = "These data have no correlation to vary. Diagnostics shows each trial left out in turn."
    return section(
        "Does the conclusion hold?",
        callout(sensitivity.verdict),
        sensitivity.curve is None and caption(alone),
    )


KIND = Kind(
    title="One effect from each trial",
    tabs={tab: keys.split() for tab, keys in _TABS.items()},
    forest="forest",
    summaries=lambda analysis: [analysis.summaries],
    cards={
        "table:interaction": _interaction,
        "text:refusals": _refusals,
        "text:too_few": _too_few,
        "text:verdict": Slow(_verdict),
    },
    omitted=_OMITTED.split(),
)
