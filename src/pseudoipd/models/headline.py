"""Which estimator gives the headline result, and why."""

from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError
from pseudoipd.models.effects.trial import Effects
from pseudoipd.models.estimators import effects_for, preferred_route, without_interaction
from pseudoipd.models.one_stage.support import one_stage_support, supported_arms
from pseudoipd.settings import Settings, label
from pseudoipd.trials import Trials
from pseudoipd.wording import listed


def choose_primary(trials: Trials, settings: Settings) -> tuple[str, str]:
    """The headline estimator's key, and the reason for it. It never leaves out a usable trial."""
    if trials.kind == "binary":
        from pseudoipd.models.counts import headline_model

        model, reason = headline_model(settings, len(trials.summaries(settings).studies))
        return (
            model,
            reason
            or f"The chosen model for event counts gives the headline: {label('binary_model', model)}.",
        )
    summaries = trials.summaries(settings)
    best = effects_for(summaries, settings, "best")
    asked = preferred_route(settings)
    if asked:
        others = [name for name, route in zip(best.names, best.routes, strict=True) if route != asked]
        reason = f"{label('effect', asked)} was chosen as the headline analysis"
        if not others and effects_for(summaries, settings, asked).names == best.names:
            return asked, f"{reason}."
        return "best", f"{reason}; other routes are used for {listed(others)}." if others else f"{reason}."
    obstacle = _one_stage_obstacle(summaries, without_interaction(settings), best)
    if obstacle:
        return "best", f"Each trial enters by its best route, because {obstacle}."
    return "one_stage", "Every usable trial supports the one-stage model, so it gives the headline."


def _one_stage_obstacle(summaries: Summaries, settings: Settings, best: Effects) -> str | None:
    if settings.measure == "SMD":
        return "standardised differences are pooled in two stages"
    if len(best.names) == 1:
        return "there is only one trial"
    try:
        support = one_stage_support(summaries, settings)
    except DataError:
        return "no trial reported what the one-stage model needs"
    supported = {summaries.studies[index] for index in support.index}
    if by_hand := [name for name in support.better_elsewhere if name in settings.routes]:
        return f"a route was set for {listed(by_hand)}"
    if lacking := [name for name in best.names if name not in supported or name in support.better_elsewhere]:
        return f"the one-stage model cannot take {listed(lacking)} as reported"
    if converted := [
        name
        for name, is_estimated in zip(summaries.studies, summaries.estimated, strict=True)
        if is_estimated
    ]:
        return f"the one-stage model would treat what was estimated from medians as exact, in {listed(converted)}"
    try:
        supported_arms(summaries, support, settings)
    except DataError as error:
        return f"the one-stage model is not identified ({str(error).partition('. ')[0]})"
    return None
