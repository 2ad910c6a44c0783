"""Everything that the explorer knows, as one immutable record. Each action returns a new one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from pseudoipd.errors import DataError
from pseudoipd.explorer.directions import asking_directions
from pseudoipd.explorer.history import Pin, Snapshot
from pseudoipd.explorer.hosts.shelf import Shelf, Slot
from pseudoipd.review import Review
from pseudoipd.review.recipe import Recipe, updated
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials

if TYPE_CHECKING:
    from pseudoipd.reading import Sheet

HOME, OVERVIEW, SHEET, DATA, RESULTS = "Reviews", "Overview", "Sheet", "Data", "Results"
_MOST_UNDONE = 500


class Place(NamedTuple):
    """What is on screen: a tab of the review or, if `is_inside`, of the analysis whose recipe has this `number`.

    `drafts` hold what has been picked in forms that are not part of the review. They are saved, so they are
    plain JSON.
    """

    tab: str = HOME
    is_inside: bool = False
    number: int | None = None
    drafts: Mapping[str, Any] = {}


class Notice(NamedTuple):
    """Shown until the next step."""

    text: str
    is_refusal: bool = False


class Update(NamedTuple):
    """The review as it was before a newer sheet, and what no longer applies."""

    earlier: Review
    notes: tuple[str, ...]


class Moment(NamedTuple):
    """What Undo or Redo goes to."""

    snapshot: Snapshot
    place: Place
    update: Update | None = None


@dataclass(frozen=True, eq=False)
class Session:
    """With no `review`, the explorer is waiting for data, and `defaults` are the settings that it will begin with.

    `pinned` holds analyses to compare with, by their recipe's number. The review is kept in its `slot` on the
    `shelf`.
    """

    review: Review | None = None
    place: Place = field(default_factory=Place)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    pinned: Mapping[int, Pin] = field(default_factory=dict)
    update: Update | None = None
    notice: Notice | None = None
    shelf: Shelf = field(default_factory=Shelf)
    slot: Slot = field(default_factory=Slot)
    past: tuple[Moment, ...] = ()
    future: tuple[Moment, ...] = ()

    @property
    def open_review(self) -> Review:
        """For pages and steps that are offered only once there is a review."""
        assert self.review is not None
        return self.review

    # The chosen analysis: the one that is open, or was last, or else the first

    @cached_property
    def name(self) -> str | None:
        if self.review is None:
            return None
        return self.review.name_of(self.place.number or 0) or next(iter(self.review.recipes), None)

    @property
    def is_inside(self) -> bool:
        """Whether an analysis is open, and not a page of the whole review."""
        return self.place.is_inside and self.name is not None

    @property
    def recipe(self) -> Recipe:
        assert self.review is not None and self.name is not None
        return self.review.recipes[self.name]

    @cached_property
    def _attempt(self) -> Any:
        if self.review is None or self.name is None:
            return None
        try:
            return self.review.attempt(self.name)
        except Exception as error:  # whatever went wrong, the data and the controls must survive it
            return error

    @property
    def analysis(self) -> Any:
        """None while it is held up by `error`."""
        return None if self.error else self._attempt

    @property
    def error(self) -> Exception | None:
        return self._attempt if isinstance(self._attempt, Exception) else None

    @cached_property
    def tables(self) -> list[Trials]:
        """The open analysis's trials, as reported."""
        return self.review.tables(self.name) if self.review and self.name and self.is_inside else []

    @property
    def trials(self) -> Trials | None:
        return next(iter(self.tables), None)

    # The settings that the controls edit: the open analysis's, or else those that all analyses share

    @cached_property
    def settings(self) -> Settings:
        if not self.is_inside:
            return Settings(**self.own_settings)
        assert self.review is not None and self.name is not None
        return self.analysis.settings if self.analysis else self.review.settings(self.name)

    @property
    def own_settings(self) -> Mapping[str, Any]:
        if self.is_inside:
            return self.recipe.settings
        return self.review.methods if self.review else self.defaults

    def with_settings(self, **changes: Any) -> Self:
        """None withdraws a setting. Raises DataError for a value that cannot be used."""
        if self.review is None:
            Settings(**(defaults := updated(self.defaults, changes)))
            return replace(self, defaults=defaults)
        if self.is_inside:
            return self.with_changes(**changes)
        return self.with_review(self.review.with_methods(**changes)) if changes else self

    def with_setting(self, name: str, value: Any) -> Self:
        """One that is put back is withdrawn, so that the analysis follows the shared methods again."""
        withdrawn = self.with_settings(**{name: None})
        assert withdrawn.review is not None
        beneath = withdrawn.review.settings(withdrawn.name or "") if self.is_inside else withdrawn.settings
        return withdrawn if getattr(beneath, name) == value else self.with_settings(**{name: value})

    def with_changes(self, **keywords: Any) -> Self:
        """As `Review.with_changes`, for the chosen analysis."""
        assert self.review is not None and self.name is not None
        return self.with_review(self.review.with_changes(self.name, **keywords))

    def with_review(self, review: Review) -> Self:
        """The same review, changed."""
        return replace(self, review=asking_directions(review, self.review))

    def with_update(self, name: str, content: bytes) -> Self:
        """Raises DataError if the file cannot be read."""
        if is_saved(name):
            raise DataError(f"{name} is no sheet. To open a saved review, go to {HOME}.")
        review, notes = self.open_review.updated(content, name)
        return replace(self, review=review, update=Update(self.open_review, notes)).at(OVERVIEW)

    def beginning(self, review: Review) -> Self:
        """Another review. This one stays on the shelf."""
        begun = type(self)(review, shelf=self.shelf)
        return begun.at_first_page().with_settings(**self.defaults)

    # Getting about

    def at(self, tab: str) -> Self:
        """A page of the whole review."""
        return replace(self, place=self.place._replace(tab=tab, is_inside=False))

    def at_first_page(self) -> Self:
        """A sheet that was read with no doubt goes straight to its results."""
        sheet = self.open_review.sheet
        return (
            self.at(SHEET)
            if sheet and (self.open_review.question or not self.name or _is_doubtful(sheet))
            else self.at_results()
        )

    def at_results(self) -> Self:
        """The overview, unless there is only one analysis."""
        return (
            self.inside(self.name) if self.name and len(self.open_review.recipes) == 1 else self.at(OVERVIEW)
        )

    def inside(self, name: str, tab: str = RESULTS) -> Self:
        number = self.open_review.recipe(name).number
        return replace(self, place=self.place._replace(tab=tab, is_inside=True, number=number))

    def draft(self, key: str, default: Any = None) -> Any:
        return self.place.drafts.get(key, default)

    def with_draft(self, key: str, value: Any) -> Self:
        """None forgets it."""
        return replace(self, place=self.place._replace(drafts=updated(self.place.drafts, {key: value})))

    def saying(self, text: str, is_refusal: bool = False) -> Self:
        return replace(self, notice=Notice(text, is_refusal) if text else None)

    # Undo and Redo

    def after(self, before: Self, is_continued: bool = False) -> Self:
        """With `before` to go back to, if the review has changed. A drag that `is_continued` is one step."""
        is_travel = self.past is not before.past or self.future is not before.future
        if self.review is before.review or is_travel or self.slot is not before.slot:
            return self
        past = before.past if is_continued else (*before.past[1 - _MOST_UNDONE :], before._moment())
        return replace(self, past=past, future=())

    def undone(self) -> Self:
        if not self.past:
            return self
        return self._back_at(self.past[-1], past=self.past[:-1], future=(*self.future, self._moment()))

    def redone(self) -> Self:
        if not self.future:
            return self
        return self._back_at(self.future[-1], past=(*self.past, self._moment()), future=self.future[:-1])

    def _moment(self) -> Moment:
        return Moment(Snapshot(self.open_review), self.place, self.update)

    def _back_at(self, moment: Moment, **steps: Any) -> Self:
        review = moment.snapshot.review
        return replace(self, review=review, place=moment.place, update=moment.update, notice=None, **steps)


def is_saved(name: str) -> bool:
    """Whether a file of this name is a saved review or analysis, and not a sheet."""
    return name.lower().endswith(".json")


def _is_doubtful(sheet: "Sheet") -> bool:
    statuses = [
        status
        for table in sheet.plan.tables
        for status in (table.header_status, *(one.status for one in table.columns))
    ]
    return "proposed" in statuses or any(
        note.severity == "error" for notes in sheet.doubts().values() for note in notes
    )
