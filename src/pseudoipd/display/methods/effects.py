"""How each trial's own effect was measured."""

from collections.abc import Iterator

from pseudoipd.display.references import Citations
from pseudoipd.models.effects.routes import READY_MADE, standardising_visit
from pseudoipd.models.fit import Fit
from pseudoipd.wording import counted, listed

_ROUTES = {
    "reported_ancova": "the ANCOVA estimate that it reported",
    "ancova": "the ANCOVA estimate recovered from its summaries",
    "change": "the difference in change from baseline",
    "followup": "the difference at follow-up",
    "reported_smd": "a ready-made standardised difference",
    "sheet": "the effect size that we had extracted",
    "baseline": "the difference between its arms at baseline",
    "interaction": "the difference between its arms' slopes of follow-up on baseline",
}
_STANDARDISERS = {"followup": "follow-up SD", "baseline": "baseline SD", "change": "SD of the change"}


def describe_effects(fit: Fit, cite: Citations, detailed: bool) -> Iterator[str]:
    """For a continuous outcome in two stages."""
    routes, settings = fit.contributions.routes, fit.settings
    used = [route for route in _ROUTES if route in routes]

    def words(route: str) -> str:
        if fit.scale == "ROM":
            visit = "baseline" if route == "baseline" else "follow-up"
            name = f"the log ratio of its {visit} means {cite('ratio_of_means')}"
            name += " adjusted by regression for the difference at baseline" * (route == "ancova")
        else:
            name = _ROUTES[route] + (f" {cite('pseudo_ipd')}" if route == "ancova" else "")
        return name + f" ({counted(routes.count(route), 'trial')})" * bool(detailed and used[1:])

    subject = "The trial's" if fit.k == 1 and detailed else "Each trial's"
    noun = "effect" if fit.estimand == "effect" else "result"
    relation = "over" if fit.scale == "ROM" else "minus"
    yield f"{subject} {noun}, treatment {relation} control, was {listed(map(words, used), last='or')}."
    if by_hand := [
        study
        for study, route in zip(fit.contributions.names, routes, strict=True)
        if settings.routes.get(study) == route
    ]:
        yield f"We chose the route for {listed(by_hand)}."
    if fit.scale == "SMD" and (own := [route for route in used if route not in READY_MADE]):
        by = listed((_STANDARDISERS[standardising_visit(route, settings)] for route in own), last="or")
        rounded = ", as RevMan approximates it" * (settings.smd_formula == "revman")
        yield (
            f"Differences{' that we computed' * (own != used)} were divided by the trial's pooled {by}, with Hedges' "
            f"small-sample correction {cite('hedges_g')}{rounded}."
        )


def describe_logs(fit: Fit, cite: Citations) -> Iterator[str]:
    if fit.scale == "GMR":
        yield (
            "We analysed the outcome's logarithm, converting any arithmetic mean and SD as for a log-normal "
            f"distribution {cite('log_scale')}, so the effect is a ratio of geometric means."
        )
