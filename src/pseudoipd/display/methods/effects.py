"""How each trial's own effect was measured."""

from collections.abc import Iterable, Iterator, Sequence

from pseudoipd.completion.summaries import READY_MADE
from pseudoipd.display.references import Citations
from pseudoipd.models.effects.routes import standardising_visit
from pseudoipd.models.fit import Fit
from pseudoipd.notes import Note
from pseudoipd.wording import counted, listed

_ROUTES = {
    "reported_ancova": "the ANCOVA estimate that it reported",
    "ancova": "the ANCOVA estimate recovered from its summaries",
    "change": "the difference in change from baseline",
    "followup": "the difference at follow-up",
    "reported_smd": "a ready-made standardised difference",
    "sheet": "the effect size that we had extracted",
    "counts": "the arms' counts",
    "baseline": "the difference between its arms at baseline",
    "interaction": "the difference between its arms' slopes of follow-up on baseline",
}
_STANDARDISERS = {"followup": "follow-up SD", "baseline": "baseline SD", "change": "SD of the change"}


def _route_words(route: str, scale: str, cite: Citations) -> str:
    if scale != "ROM":
        return _ROUTES[route] + (f" {cite('pseudo_ipd')}" if route == "ancova" else "")
    visit = "baseline" if route == "baseline" else "follow-up"
    adjusted = " adjusted by regression for the difference at baseline" if route == "ancova" else ""
    return f"the log ratio of its {visit} means {cite('ratio_of_means')}{adjusted}"


def _in_order(routes: Iterable[str]) -> list[str]:
    taken = set(routes)
    return [route for route in _ROUTES if route in taken]


def routes_taken(routes: Iterable[str], scale: str, cite: Citations) -> str:
    """Of each trial: "its this, or its that"."""
    return listed((_route_words(route, scale, cite) for route in _in_order(routes)), last="or")


def describe_effects(fit: Fit, cite: Citations, peers: Sequence[Fit] | None) -> Iterator[str]:
    """For a continuous outcome in two stages. Among `peers`, those that follow the same rule share a sentence."""
    routes, settings = fit.contributions.routes, fit.settings
    used, noun = _in_order(routes), "effect" if fit.estimand == "effect" else "result"
    if peers is None:
        ways = [_route_words(route, fit.scale, cite) for route in used]
        if len(used) > 1:
            ways = [
                f"{way} ({counted(routes.count(route), 'trial')})"
                for way, route in zip(ways, used, strict=True)
            ]
        subject, relation = "The" if fit.k == 1 else "Each", "over" if fit.scale == "ROM" else "minus"
        yield f"{subject} trial's {noun}, treatment {relation} control, was {listed(ways, last='or')}."
    else:
        alike = (peer for peer in peers if _rule_of(peer) == _rule_of(fit))
        taken = routes_taken(
            (route for peer in alike for route in peer.contributions.routes), fit.scale, cite
        )
        yield Note(f"Each trial's {noun} was {taken}.", code="routes")
    if by_hand := [
        study
        for study, route in zip(fit.contributions.names, routes, strict=True)
        if settings.routes.get(study) == route
    ]:
        yield f"We chose the route for {listed(by_hand)}."
    if fit.scale == "SMD" and (own := [route for route in used if route not in READY_MADE]):
        by = listed((_STANDARDISERS[standardising_visit(route, settings)] for route in own), last="or")
        rounded = ", as RevMan approximates it" if settings.smd_formula == "revman" else ""
        subject = "Each SMD" if own == used and peers is None else "Each SMD that we computed"
        yield Note(
            f"{subject} is the difference divided by the trial's pooled {by}, with Hedges' small-sample "
            f"correction {cite('hedges_g')}{rounded}.",
            code="standardising",
        )


def _rule_of(fit: Fit) -> tuple[str, bool, bool]:
    return fit.settings.effect, fit.scale == "ROM", "counts" in fit.contributions.routes


def describe_logs(fit: Fit, cite: Citations) -> Iterator[str]:
    if fit.scale == "GMR":
        yield (
            "We analysed the outcome's logarithm, converting any arithmetic mean and SD as for a log-normal "
            f"distribution {cite('log_scale')}, so the effect is a ratio of geometric means."
        )
