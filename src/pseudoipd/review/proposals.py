"""The analyses that a sheet suggests, and what each is called."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count, product
from typing import Any

from pseudoipd.errors import DataError
from pseudoipd.review.data import ReviewData
from pseudoipd.review.model import tables_for
from pseudoipd.review.recipe import Recipe
from pseudoipd.trials.columnar import key_of, several
from pseudoipd.trials.measurements import Measurements, Outcome
from pseudoipd.trials.selection import Comparison
from pseudoipd.trials.times import time_in
from pseudoipd.wording import listed

Origin = tuple[str, str, str]


def with_proposals(
    recipes: Sequence[Recipe], declined: Collection[Origin], data: ReviewData, afresh: bool
) -> tuple[Recipe, ...]:
    """One analysis for each outcome, comparison and window, unless it has one or the user has removed it.

    `afresh` withdraws the earlier proposals that nobody has changed.
    """
    if not data.measurements:
        return tuple(recipes)
    renamed = data.groupings.outcome_names

    def current(origin: Origin | None) -> Origin | None:
        return origin and (key_of(renamed.get(origin[0], origin[0])), *origin[1:])

    kept = [recipe for recipe in recipes if not (afresh and recipe.proposed)]
    settled = {*map(current, declined), *(current(recipe.origin) for recipe in kept)}
    earlier = {recipe.origin: recipe for recipe in recipes}
    changed = [recipe for recipe in kept if recipe.origin and recipe.model == "pairwise"]
    unused = count(max((recipe.number for recipe in recipes), default=0) + 1)
    order: dict[Origin | None, int] = {}
    for origin, members in _origins(data, data.measurements):
        order[current(origin)] = len(order)
        if current(origin) not in settled:
            # One that is proposed again keeps what it began with, whatever has since been said of the others.
            siblings = (one for one in changed if one.choices.get("outcome", "") == origin[0])
            number = earlier[origin].number if origin in earlier else next(unused)
            start = earlier.get(origin) or next(siblings, None)
            kept.append(_proposal(data, origin, members, start, number))
    return tuple(sorted(kept, key=lambda recipe: order.get(current(recipe.origin), len(order))))


def _origins(data: ReviewData, measurements: Measurements) -> Iterator[tuple[Origin, list[Outcome]]]:
    groupings = data.groupings
    gathered = set(map(key_of, groupings.outcomes_in(list(groupings.domains))))
    outcomes = {name: data.named_by(name) for name in groupings.domains}
    outcomes |= {
        name: [outcome]
        for name, outcome in measurements.outcomes.items()
        if name not in outcomes and key_of(name) not in gathered and not _all_in(outcome.scales, gathered)
    }
    for name, comparison, window in product(
        outcomes, groupings.comparisons or [""], groupings.windows or [""]
    ):
        members = outcomes[name]
        arms = {key_of(arm) for outcome in members for arm in outcome.arms}
        sides = vars(groupings.comparisons[comparison]).values() if comparison else ()
        has_arms = all(arms & {key_of(groupings.arm_names.get(arm, arm)) for arm in side} for side in sides)
        if members and has_arms and not (window and _is_empty(data, name, window)):
            yield (name, comparison, window), members


def _all_in(names: Sequence[str], keys: set[str]) -> bool:
    return bool(names) and keys.issuperset(map(key_of, names))


def _is_empty(data: ReviewData, outcome: str, window: str) -> bool:
    tables = tables_for(data, Recipe(number=0, choices={"outcome": outcome, "time": window}))[0]
    return isinstance(tables, DataError) and tables.note.code == "no_visit"


def _visits_by_trial(measurements: Measurements, members: Sequence[Outcome]) -> list[set[str]]:
    visits: dict[str, set[str]] = {}
    for outcome in members:
        at = measurements.positions[outcome.name]
        later = at[~measurements.records["is_baseline"][at]]
        for study, visit in zip(
            *(measurements.records[name][later] for name in ("study", "visit")), strict=True
        ):
            visits.setdefault(study, set()).update([visit] if visit else [])
    return list(visits.values())


def _proposal(
    data: ReviewData, origin: Origin, members: list[Outcome], sibling: Recipe | None, number: int
) -> Recipe:
    """It starts from what the user has said of the same outcome. Its visit is one that loses no trial."""
    outcome, comparison, time = origin
    assert data.measurements is not None
    visits = _visits_by_trial(data.measurements, members)
    is_domain = len(data.groupings.domains.get(outcome, ())) > 1
    if not time and any(len(own) > 1 for own in visits):
        shared = [visit for visit in members[0].visits if all(visit in own for own in visits)]
        time = shared[-1] if shared else "last"
    inherited = {
        name: value for name, value in (sibling.choices if sibling else {}).items() if name != "time"
    }
    choices = inherited | {"outcome": outcome, "comparison": comparison, "time": time}
    settings = dict(sibling.settings if sibling else {})
    if (len(members) > 1 or is_domain) and members[0].kind == "continuous":
        settings.setdefault("measure", "SMD")
    choices = {name: value for name, value in choices.items() if value != ""}
    return Recipe(number=number, choices=choices, settings=settings, origin=origin, proposed=True)


def named(recipes: Sequence[Recipe], data: ReviewData) -> dict[str, Recipe]:
    """By name. A name that the user gave is never the one to yield."""
    taken = {recipe.name for recipe in recipes}
    found = {}
    for recipe in recipes:
        name = recipe.name
        if name is None:
            plain = ", ".join(filter(None, description(recipe, data).values()))
            candidates = (plain if number == 1 else f"{plain} ({number})" for number in count(1))
            taken.add(name := next(candidate for candidate in candidates if candidate not in taken))
        found[name] = recipe
    return found


def description(recipe: Recipe, data: ReviewData) -> Mapping[str, str]:
    """The outcome, comparison and visit, as the analysis's name gives them."""
    choices, renamed = recipe.choices, data.groupings.outcome_names
    chosen = [renamed.get(name, name) for name in several(choices.get("outcome"))] or data.outcomes[:1]
    if len(chosen) > 1 and len(members := data.named_by(chosen)) == 1:
        chosen = [members[0].name]  # a list of its scales
    outcome = recipe.settings.get("outcome_name") or listed(chosen, 3, "or") or "Outcome"
    visit = "all scales and visits" if recipe.model == "multilevel" else _visit(choices, data)
    comparison = "network" if recipe.model == "network" else choices.get("comparison", "")
    return {"outcome": outcome, "comparison": comparison, "visit": visit}


def _visit(choices: Mapping[str, Any], data: ReviewData) -> str:
    time = choices.get("time")
    if time in ("first", "last"):
        return f"{time} visit"
    if isinstance(time, Mapping):
        return "chosen visits"
    measured = [visit for outcome in data.named_by(choices.get("outcome")) for visit in outcome.visits]
    if time is None:
        everywhere = {visit for outcome in data.named_by(None) for visit in outcome.visits}
        # A sheet's only word for the follow-up, such as "post", says nothing.
        if len(everywhere) < 2 and not any(map(time_in, measured)):
            return ""
        visits = sorted(
            measured, key=lambda visit: found.days if (found := time_in(visit)) and found.unit else 0
        )
    else:
        # A bare number is in the sheet's own unit.
        units = {found.unit or "" for visit in measured if (found := time_in(visit))}
        unit = units.pop() if len(units) == 1 else ""
        visits = [end if isinstance(end, str) else f"{end:g} {unit}".rstrip() for end in several(time)]
    return time if time in data.groupings.windows else Comparison((), (), tuple(visits)).when
