"""Whoever clicks on "SMD" may not know that its scales must run the same way, and so is asked."""

from pseudoipd.completion.scales import DIRECTED, plain_label
from pseudoipd.review import Review


def asking_directions(review: Review, before: Review | None) -> Review:
    """Each analysis that has just come to standardise several scales waits for their directions."""
    earlier = _undirected(before) if before else set()
    for number in _undirected(review) - earlier:
        review = review.with_changes(review.name_of(number) or "", direction={})
    return review


def _undirected(review: Review) -> set[int]:
    found = set()
    for name, recipe in review.recipes.items():
        said = {**review.methods, **recipe.settings}
        if said.get("measure") == "SMD" and "direction" not in said:
            own = [
                row for trials in review.tables(name) for row in zip(*trials.texts(*DIRECTED), strict=True)
            ]
            scales = {plain_label(scale or outcome) for _, scale, outcome in own}
            if len(scales) > 1 and not all(direction for direction, *_ in own):
                found.add(recipe.number)
    return found
