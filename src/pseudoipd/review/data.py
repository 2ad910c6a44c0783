"""A review's data, and the tables of trials that its analyses choose from them."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pseudoipd.completion.scales import plain_label
from pseudoipd.errors import DataError, SetAsideWarning
from pseudoipd.memory import Memory
from pseudoipd.notes import Note
from pseudoipd.review.bias import COLUMN, BiasTable, Rating, Ratings, bias_table
from pseudoipd.review.bias.tools import TOOLS, is_about_bias, is_score, level_in
from pseudoipd.review.groupings import Groupings
from pseudoipd.trials import Trials, selection
from pseudoipd.trials.columnar import key_of, several
from pseudoipd.trials.measurements import Correction, Measurements, Outcome
from pseudoipd.trials.tracing import corrections_for

if TYPE_CHECKING:
    from pseudoipd.reading import Sheet

Result = TypeVar("Result")
_LEVELS = {key_of(word): level for tool in TOOLS.values() for level, word in tool.words.items()}


def attempted(compute: Callable[[], Result]) -> Result | DataError:
    """A review lists the trials set aside beside each result, so it does not warn of them too."""
    with warnings.catch_warnings(action="ignore", category=SetAsideWarning):
        try:
            return compute()
        except DataError as error:
            return error


@dataclass(frozen=True, eq=False)
class ReviewData:
    """Reviews that differ only in their analyses share one of these, and with it all that has been computed.

    `source` is a sheet, or a finished table of trials, which has one outcome and keeps its own edits.
    """

    source: "Sheet | Trials"
    corrections: tuple[Correction, ...] = ()
    groupings: Groupings = field(default_factory=Groupings)
    ratings: Ratings = field(default_factory=Ratings)
    _chosen: dict[Any, tuple[Any, Memory]] = field(default_factory=dict, init=False, repr=False)

    @property
    def sheet(self) -> "Sheet | None":
        return None if isinstance(self.source, Trials) else self.source

    @cached_property
    def corrected(self) -> Measurements | None:
        """The measurements under the sheet's own names."""
        return self.sheet.measurements.with_corrections(self.corrections) if self.sheet else None

    @cached_property
    def measurements(self) -> Measurements | None:
        outcomes, arms = self.groupings.outcome_names, self.groupings.arm_names
        return (
            self.corrected.with_names(outcomes, arms)
            if self.corrected and (outcomes or arms)
            else self.corrected
        )

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        if self.measurements:
            return tuple(self.measurements.outcomes)
        named = self.select({}).to_frame().get("outcome")
        return (named.iloc[0] if named is not None and named.nunique(dropna=False) == 1 else "",)

    @property
    def studies(self) -> tuple[str, ...]:
        return self.measurements.studies if self.measurements else self.select({}).names

    @cached_property
    def labels(self) -> frozenset[str]:
        """Every outcome, scale and trial that a direction could name."""
        outcomes = self.measurements.outcomes.values() if self.measurements else ()
        return frozenset(
            plain_label(name) for one in outcomes for name in (one.name, *one.scales, *one.studies)
        )

    @property
    def columns(self) -> tuple[str, ...]:
        """The trial-level columns, the review's own among them."""
        own = self.measurements.moderators if self.measurements else self.select({}).moderators
        if self.measurements and any(self.measurements.records["design"]):
            own = ("design", *own)
        return tuple(dict.fromkeys([*own, *self.groupings.bands, *([COLUMN] if self.bias().overall else [])]))

    def named_by(self, choice: Any) -> list[Outcome]:
        """The sheet's outcomes that a choice names, itself or by their scales. No choice names them all."""
        outcomes = list(self.measurements.outcomes.values()) if self.measurements else []
        found: dict[str, Outcome] = {}
        for wish in (wishes := self.groupings.outcomes_in(choice)):
            exact = [one for one in outcomes if key_of(one.name) == key_of(wish)]
            found |= {one.name: one for one in exact or [one for one in outcomes if one.is_named_by(wish)]}
        return list(found.values()) if wishes else outcomes

    def select(self, choices: Mapping[str, Any], **more: Any) -> Trials:
        """What `read` gives for these choices."""
        keywords = self.groupings.expanded(choices)
        if self.measurements:
            return selection.select(self.measurements, **keywords, **more)
        if chosen := [name for name, value in keywords.items() if value is not None and name != "outcome"]:
            message = f"This review has no sheet, so there is no choice of {chosen[0]}."
            raise DataError(Note(message, code="no_sheet"))
        assert isinstance(self.source, Trials)
        return self.source

    def described(self, trials: Trials, choices: Mapping[str, Any]) -> Trials:
        """With the review's own columns: bands, and the overall risk of bias."""
        columns: dict[str, Mapping[str, Any]] = {
            name: bands.of(trials.trial_values(bands.column))
            for name, bands in self.groupings.bands.items()
            if bands.column in trials.moderators
        }
        if self._in_sheet or self.ratings.entries:
            table = self.bias(choices, trials.names)
            columns |= {name: own for name, own in table.scores.items() if name not in trials.moderators}
            if table.overall:
                columns[COLUMN] = {study: table.tool.words[level] for study, level in table.overall.items()}
        return trials.with_trial_values(columns) if columns else trials

    def recall(self, key: Any, choose: Callable[[], Result]) -> tuple[Result | DataError, Memory]:
        """What was chosen under this key, and a memory for what is computed from it."""
        if key not in self._chosen:
            self._chosen[key] = attempted(choose), Memory()
        return self._chosen[key]

    def with_edit(self, trials: Trials, study: str, arm: str, cells: Mapping[str, Any]) -> Self:
        """`trials` is the table in which the user saw the cells. Raises DataError for an impossible value."""
        if isinstance(self.source, Trials):
            return replace(self, source=self.source.edit(study, arm, **cells))
        assert self.corrected is not None
        arm = trials.edit(study, arm, **cells).edits[-1].arm
        made = [
            one
            for cell in cells.items()
            for one in corrections_for(self.corrected, trials, study, arm, *cell)
        ]
        latest = {replace(one, value=None): one for one in (*self.corrections, *made)}
        return replace(self, corrections=tuple(latest.values()))

    @cached_property
    def bias_columns(self) -> tuple[str, ...]:
        if self.measurements:
            scores = filter(is_score, self.measurements.moderators)
            return tuple(dict.fromkeys([*self.measurements.bias, *scores]))
        trials = self.select({})
        return tuple(
            name
            for name in trials.moderators
            if is_about_bias(name) and all(map(level_in, trials.trial_values(name).dropna().astype(str)))
        )

    @cached_property
    def _in_sheet(self) -> list[Rating]:
        if measured := self.measurements:
            return [
                Rating(study, header, text, outcome)
                for header, outcome in product(self.bias_columns, measured.outcomes)
                for study, text in measured.trial_text(header, outcome).items()
            ]
        columns = {name: self.select({}).trial_values(name).dropna() for name in self.bias_columns}
        return [Rating(study, name, text) for name, own in columns.items() for study, text in own.items()]

    def bias(
        self, choices: Mapping[str, Any] | None = None, studies: Iterable[str] | None = None
    ) -> BiasTable:
        """For one analysis's choices and trials, or for the whole review."""
        studies = self.studies if studies is None else tuple(studies)
        wanted = list(map(self.named_by, self.groupings.outcomes_in((choices or {}).get("outcome"))))
        outcomes = {study: self._outcomes_of(study, wanted) for study in studies}
        renamed = self.groupings.outcome_names
        entries = [
            one._replace(outcome=renamed.get(one.outcome, one.outcome)) for one in self.ratings.entries
        ]
        return bias_table(
            studies, self._in_sheet, self.ratings.model_copy(update={"entries": entries}), outcomes
        )

    def _outcomes_of(self, study: str, wanted: list[list[Outcome]]) -> list[str]:
        """The first of the wanted outcomes that a trial has; or else all of its outcomes."""
        if not self.measurements:
            return list(self.outcomes)
        own = ([one.name for one in some if study in one.studies] for some in (*wanted, self.named_by(None)))
        return next(filter(None, own), [])


def trials_with(trials: Trials, values: Mapping[str, Any]) -> list[str]:
    """The trials that have one of the given values in any of the given columns."""

    def key(column: str, value: Any) -> str:
        """Each tool has its own words for a level of risk."""
        text = key_of(f"{value:.12g}" if isinstance(value, float) else value)
        return _LEVELS.get(text, text) if column == COLUMN else text

    columns = {column: attempted(partial(trials.trial_values, column)) for column in values}
    return [
        str(study)
        for column, own in columns.items()
        if not isinstance(own, DataError)  # this outcome's trials do not have it
        for study, value in own.dropna().items()
        if key(column, value) in {key(column, wanted) for wanted in several(values[column])}
    ]
