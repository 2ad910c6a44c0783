"""A review as a Python script. Every label and value is written by `repr`, so a user's text stays a string."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pprint import pformat
from typing import TYPE_CHECKING, Any

from pseudoipd.review.groupings import Groupings
from pseudoipd.review.planned import Planned
from pseudoipd.review.recipe import PARTS, Recipe, plain
from pseudoipd.review.saving import dumped, trimmed

if TYPE_CHECKING:
    from pseudoipd.review.record import Review

_WIDTH = 100


def script(review: "Review") -> str:
    """The data come first, as saved; what was asked of them is spelt out, to be read and changed."""
    data = trimmed(review)
    # Its analyses are spelt out, so an update is not to propose them again.
    declined = (*review.declined, *filter(None, (recipe.origin for recipe in review.asked)))
    bare = type(review)(replace(data, groupings=Groupings()), declined=declined)
    saved = bare.to_json()
    lines = [
        "import pseudoipd as ipd",
        "",
        "# The columns of the sheet that are used, how they are read, and your corrections and ratings.",
        "DATA = (",
        *(f"    {saved[start : start + _WIDTH]!a}" for start in range(0, len(saved), _WIDTH)),
        ")",
        "",
        "review = ipd.Review.from_json(DATA)",
    ]
    if groupings := dumped(data.groupings):
        lines.append(_step("with_groupings", [], groupings))
        lines += ["for name in list(review.recipes):", "    review = review.without_analysis(name)"]
    if review.methods:
        lines.append(_step("with_methods", [], review.methods))
    lines += [_analysis(name, recipe) for name, recipe in review.recipes.items()]
    if review.planned != Planned():
        lines.append(_step("with_planned", [], dumped(review.planned)))
    if review.characteristics:
        lines.append(_step("with_characteristics", [review.characteristics], {}))
    if figure := dumped(review.figure):
        lines.append(_step("with_figure", [], figure))
    if review.title:
        lines.append(_step("with_title", [review.title], {}))
    return "\n".join([*lines, "", "print(review)", '# ipd.report(review, "review.docx")', ""])


def _analysis(name: str, recipe: Recipe) -> str:
    parts = {key: value for key, value in dumped(recipe).items() if key in PARTS and key != "name"}
    return _step("with_analysis", [name], {**recipe.choices, **recipe.settings, **parts})


def _step(method: str, arguments: list[Any], keywords: Mapping[str, Any]) -> str:
    def written(value: Any) -> str:
        return pformat(json.loads(json.dumps(plain(value))), width=_WIDTH, sort_dicts=False)

    parts = [*map(written, arguments), *(f"{name}={written(value)}" for name, value in keywords.items())]
    if len(line := f"review = review.{method}({', '.join(parts)})") <= _WIDTH:
        return line
    return f"review = review.{method}(\n" + "".join(f"    {part},\n" for part in parts) + ")"
