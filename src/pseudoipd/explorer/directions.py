"""Whoever clicks on "SMD" may not know that its scales must run the same way, and so is asked."""

from typing import Any

from pseudoipd.completion.scales import DIRECTED, plain_label
from pseudoipd.review import Review


def asking_directions(review: Review, before: Review | None) -> Review:
    """An analysis that has just come to standardise several scales waits for their directions, until it stops."""
    for name, recipe in review.recipes.items():
        old = before.name_of(recipe.number) if before else None
        direction, earlier = (
            _said(review, name, "direction"),
            before and old and _said(before, old, "direction"),
        )
        was_mixing = before and old and _mixes_scales(before, old)
        if recipe.settings.get("direction") == {}:
            if was_mixing and not _mixes_scales(review, name):
                review = review.with_changes(name, direction=None)
        # One direction that was set earlier may have been meant for the commonest scale.
        elif not was_mixing and (direction is None or (isinstance(direction, str) and direction == earlier)):
            review = review.with_changes(name, direction={}) if _mixes_scales(review, name) else review
    return review


def _said(review: Review, name: str, setting: str) -> Any:
    return review.recipes[name].settings.get(setting, review.methods.get(setting))


def _mixes_scales(review: Review, name: str) -> bool:
    """Whether it is an SMD of several scales, to some of which the sheet gives no direction."""
    if _said(review, name, "measure") != "SMD":
        return False
    own = [row for trials in review.tables(name) for row in zip(*trials.texts(*DIRECTED), strict=True)]
    scales = {plain_label(scale or outcome) for _, scale, outcome in own}
    return len(scales) > 1 and not all(direction for direction, *_ in own)
