"""The Review record: a sheet, what the user has said about it, and every analysis of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from pseudoipd import files
from pseudoipd.errors import DataError, SettingsError
from pseudoipd.notes import Note
from pseudoipd.review import checking, overview, renaming, saving, stranding
from pseudoipd.review.analysis import Analysis
from pseudoipd.review.bias import BiasTable, Rating
from pseudoipd.review.data import ReviewData
from pseudoipd.review.figure_options import FigureOptions
from pseudoipd.review.groupings import Groupings
from pseudoipd.review.headlines import Headline, headlines_of
from pseudoipd.review.model import analysis_for, settings_for, suited, tables_for
from pseudoipd.review.planned import Planned, sensitivity_table, subgroup_table
from pseudoipd.review.proposals import Origin, named, with_proposals
from pseudoipd.review.recipe import OF_ONE_OUTCOME, Recipe, plain, updated
from pseudoipd.settings import Settings
from pseudoipd.settings.options import FrozenDict
from pseudoipd.trials import Trials
from pseudoipd.trials.measurements import Measurements

if TYPE_CHECKING:
    from pseudoipd.reading import Sheet
    from pseudoipd.review.findings import Finding


# What the reader calls an outcome that the sheet does not name.
_UNNAMED = ("", "means", "events", "unnamed outcome")


class _Analyses(dict[str, Any]):
    """Asking for one that waits raises its question."""

    def __init__(self, attempts: Mapping[str, Any]) -> None:
        super().__init__({name: one for name, one in attempts.items() if not isinstance(one, DataError)})
        self._attempts = attempts

    def __missing__(self, name: str) -> Any:
        raise self._attempts[name]


@dataclass(frozen=True, eq=False, repr=False)
class Review:
    """Immutable: each `with_...` gives a new review, which reuses whatever the change does not touch.

    Get one from `read_review`, `load` or `Review.of`. `methods` are the settings that all analyses share, and
    `characteristics` the columns of the table that describes the trials. `figure` has the options of the
    figures that cover the whole review.
    """

    data: ReviewData
    asked: tuple[Recipe, ...] = ()
    declined: tuple[Origin, ...] = ()
    methods: Mapping[str, Any] = field(default_factory=FrozenDict)
    planned: Planned = field(default_factory=Planned)
    characteristics: tuple[str, ...] = ()
    title: str | None = None
    figure: FigureOptions = field(default_factory=FigureOptions)
    # Of trials that may be renamed. They are not saved.
    first_rows: Mapping[str, renaming.Rows] = field(default_factory=dict)

    @classmethod
    def of(cls, source: "Sheet | Trials | Analysis") -> Self:
        """A sheet gives an analysis for each outcome. Trials, or an analysis, give a review of just that."""
        if not isinstance(source, Trials | Analysis):
            return cls(data := ReviewData(source))._with_data(data)
        trials = source.trials if isinstance(source, Analysis) else source
        own = trials.settings.changed() if trials.settings else {}
        return cls(ReviewData(trials.reported), (Recipe(number=1, settings=own),))

    # The data

    @property
    def sheet(self) -> "Sheet | None":
        return self.data.sheet

    @property
    def measurements(self) -> Measurements | None:
        return self.data.measurements

    @property
    def outcomes(self) -> tuple[str, ...]:
        """Their names, as typed. A sheet that names none has one, called ""."""
        return self.data.outcomes

    @property
    def groupings(self) -> Groupings:
        return self.data.groupings

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files that were read, which no output may replace."""
        source = self.data.source
        return (
            (source.reading.paths if source.reading else ()) if isinstance(source, Trials) else source.paths
        )

    @property
    def question(self) -> DataError | None:
        """What must be said about the sheet before anything can be analysed."""
        questions = self.sheet.questions if self.sheet else ()
        return next((DataError(one) for one in questions if not one.facts.get("outcomes")), None)

    def trials(self, **choices: Any) -> Trials:
        """What `read` gives with these keywords, after the review's corrections and groupings."""
        checking.require_choices(choices)
        return self.data.select(choices)

    def _with_data(self, data: ReviewData, afresh: bool = True) -> Self:
        return replace(self, data=data, asked=with_proposals(self.asked, self.declined, data, afresh))

    def with_sheet(self, sheet: "Sheet") -> Self:
        """The same sheet, read in another way. What was said of a trial follows it to a new name."""
        review = renaming.following(self, sheet)
        return review._with_data(review.data)

    @cached_property
    def stranded(self) -> tuple[Note, ...]:
        """Notes of the corrections, ratings and settings for which another reading of the sheet has left no place."""
        return tuple(Note(words, code="stranded", severity="warning") for words in stranding.stranded(self))

    def with_answers(self, **keywords: Any) -> Self:
        """Answers about the whole sheet, as keywords of `read`."""
        if self.sheet is None:
            raise DataError(Note("This review has no sheet to ask about.", code="no_sheet"))
        return self.with_sheet(self.sheet.with_answers(**keywords))

    def with_edit(self, name: str, study: str, arm: str, /, **cells: float | str | None) -> Self:
        """Correct cells of one arm, as analysis `name` shows them. It reaches every analysis that uses them."""
        tables = [one for one in self.tables(name) if study in one.names] or [
            self.trials(**self.recipe(name).choices)
        ]
        return replace(self, data=self.data.with_edit(tables[0], study, arm, cells))

    def with_groupings(self, **groupings: Mapping[str, Any]) -> Self:
        """Add or change spellings, domains, windows, treatments, comparisons or bands. A name given None goes."""
        changed = self.groupings.replace(**groupings)
        checking.require_members(self.data, changed, groupings)
        return self._with_data(replace(self.data, groupings=changed))

    def updated(self, source: Any, name: str | None = None) -> tuple[Self, tuple[Note, ...]]:
        """The same review of a newer sheet, and notes that name whatever no longer applies."""
        from pseudoipd.review.updating import carried, lapsed, recoded

        data, notes = carried(self.data, source, name)
        review = replace(self, asked=recoded(self, data), first_rows={})._with_data(data, afresh=False)
        return review, (
            *notes,
            *lapsed(self, review),
            *(own for own in review.stranded if own not in self.stranded),
        )

    # The analyses

    @cached_property
    def recipes(self) -> Mapping[str, Recipe]:
        return named(self.asked, self.data)

    def recipe(self, name: str) -> Recipe:
        if name not in self.recipes:
            unknown = Note(f"There is no analysis called {name}.", code="unknown_analysis")
            raise DataError(unknown, choices={"name": list(self.recipes)})
        return self.recipes[name]

    def name_of(self, number: int) -> str | None:
        """The present name of the analysis whose recipe has this number."""
        return next((name for name, recipe in self.recipes.items() if recipe.number == number), None)

    def attempt(self, name: str, /, **changes: Any) -> Any:
        """One analysis, or the DataError that holds it up. No other is computed."""
        recipe = self.recipe(name)
        return analysis_for(self.data, recipe.changed(**changes) if changes else recipe, self.methods)

    def by_subgroup(self, name: str, column: str) -> Any:
        """The same for a planned subgroup column. A cut-off belongs to the analysis's own column."""
        if self.settings(name).subgroup == column:
            return self.attempt(name)
        return self.attempt(name, subgroup=column, subgroup_cut=None)

    def alone(self, **keywords: Any) -> Any:
        """The analysis that `with_analysis` would add, without adding it. Raises its question, if it has one."""
        recipe = Recipe(number=0).changed(**keywords)
        checking.require_usable(self.data, recipe, keywords)
        if isinstance(found := analysis_for(self.data, recipe, self.methods), DataError):
            raise found
        return found

    @cached_property
    def analyses(self) -> Mapping[str, Any]:
        """Those that need no answer, by name."""
        return _Analyses({name: self.attempt(name) for name in self.recipes})

    @cached_property
    def headlines(self) -> Mapping[str, Headline]:
        """Their results, by title: one each, but for a network one for each treatment against its reference."""
        return {
            one.title: one
            for name, analysis in self.analyses.items()
            for one in headlines_of(name, analysis, self.recipes[name]).values()
        }

    @property
    def waiting(self) -> dict[str, DataError]:
        """The others, each with its question or its fault."""
        return {name: self.attempt(name) for name in self.recipes if name not in self.analyses}

    def tables(self, name: str) -> list[Trials]:
        """An analysis's trials, even while it waits for a setting; none if it waits for a choice of them."""
        tables = tables_for(self.data, self.recipe(name))[0]
        return tables if isinstance(tables, list) else []

    def settings(self, name: str) -> Settings:
        """Those in force for an analysis: its own, over the shared methods."""
        return settings_for(self.recipe(name), self.methods, self.tables(name), self.data.labels)

    def _with_recipe(self, recipe: Recipe, given: Mapping[str, Any]) -> Self:
        checking.require_usable(self.data, recipe, given)
        numbers = [one.number for one in self.asked]
        at = numbers.index(recipe.number) if recipe.number in numbers else len(numbers)
        return replace(self, asked=(*self.asked[:at], recipe, *self.asked[at + 1 :]))

    def with_analysis(self, name: str | None = None, /, **keywords: Any) -> Self:
        """Add an analysis, or replace the one of that name. The keywords are `read`'s choices, and any setting."""
        number = max((recipe.number for recipe in self.asked), default=0) + 1
        earlier = self.recipes.get(name or "")
        blank = Recipe(number=earlier.number, origin=earlier.origin) if earlier else Recipe(number=number)
        return self._with_recipe(blank.changed(name=name or None, **keywords), keywords)

    def with_changes(self, name: str, /, **keywords: Any) -> Self:
        """Change an analysis's choices, settings, `name`, `model`, `figure`, `certainty` or `familiar_scale`.

        None withdraws a choice or a setting. Another outcome does not keep the old one's unit, direction or certainty.
        """
        if keywords.get("name") in self.recipes.keys() - {name}:
            raise SettingsError(Note(f"Another analysis is called {keywords['name']}.", code="name_taken"))
        recipe = self.recipe(name)
        if keywords.get("name") and recipe.origin and recipe.origin[0] in _UNNAMED:
            keywords.setdefault("outcome_name", keywords["name"])
        if "outcome" in keywords and self._is_another(recipe.choices.get("outcome"), keywords["outcome"]):
            recipe = recipe.changed(**OF_ONE_OUTCOME)
        if "model" in keywords:
            recipe = suited(recipe.changed(model=keywords["model"]))
        return self._with_recipe(recipe.changed(**keywords), keywords) if keywords else self

    def _is_another(self, outcome: Any, other: Any) -> bool:
        old, new = ({one.name for one in self.data.named_by(own)} for own in (outcome, other))
        return bool(old and new) and old.isdisjoint(new)

    def without_analysis(self, name: str) -> Self:
        gone = self.recipe(name)
        declined = (*self.declined, gone.origin) if gone.origin else self.declined
        return replace(self, asked=tuple(one for one in self.asked if one is not gone), declined=declined)

    def with_methods(self, **settings: Any) -> Self:
        """Settings for every analysis that they suit and that has none of its own. None withdraws one."""
        methods = updated(self.methods, settings)
        checking.require_trials(self.data, Settings(**methods), settings)
        return replace(self, methods=methods)

    def with_planned(
        self,
        subgroups: Sequence[str] | None = None,
        sensitivity: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> Self:
        """The lists that are run for every outcome: columns, and {label: keywords of `with_changes`}."""
        given: dict[str, Any] = {"subgroups": subgroups, "sensitivity": sensitivity}
        planned = Planned(
            **vars(self.planned) | {kind: own for kind, own in given.items() if own is not None}
        )
        checking.require_columns(self.data, set(planned.subgroups) - set(self.planned.subgroups))
        for label, keywords in planned.sensitivity.items():
            if keywords != self.planned.sensitivity.get(label):
                checking.require_usable(self.data, Recipe(number=0).changed(**keywords), keywords)
        return replace(self, planned=planned)

    # The reviewer's judgements

    def bias(self, name: str | None = None) -> BiasTable:
        """Risk of bias in one analysis's trials, or in them all."""
        if name is None:
            return self.data.bias()
        studies = dict.fromkeys(study for trials in self.tables(name) for study in trials.studies)
        return self.data.bias(self.recipe(name).choices, studies)

    def with_bias(self, ratings: Iterable[Sequence[str]] = (), **options: Any) -> Self:
        """Ratings, each (study, domain, value) or (study, domain, value, outcome); `tool=`; and `meanings=`."""
        entries = [Rating(*one) for one in ratings]
        checking.require_rated(self.data, entries)
        changed = self.data.ratings.replace(**options).with_entries(entries)
        return replace(self, data=replace(self.data, ratings=changed))

    def with_bias_sheet(self, source: Any) -> tuple[Self, tuple[Note, ...]]:
        """Ratings from a sheet of their own, and notes that name the rows and trials that found no match."""
        from pseudoipd.review.bias.second_sheet import read_ratings

        ratings, notes = read_ratings(source, self.data.studies, self.outcomes)
        return self.with_bias(ratings), tuple(notes)

    def with_characteristics(self, columns: Iterable[str]) -> Self:
        chosen = plain([columns] if isinstance(columns, str) else list(columns))
        checking.require_columns(self.data, set(chosen) - set(self.characteristics))
        return replace(self, characteristics=chosen)

    def with_title(self, title: str | None) -> Self:
        return replace(self, title=title or None)

    def with_figure(self, **options: Any) -> Self:
        """`width_mm`, `dpi` and `grey`, for the overview, planned and risk-of-bias figures."""
        return replace(self, figure=FigureOptions(**vars(self.figure) | options))

    # The results

    def summary(self, verdicts: bool = False, i2_intervals: bool = True) -> pd.DataFrame:
        """One row for each of `headlines`. A ratio's numbers are logarithms, as in every fit.

        The verdicts and the intervals of I² each cost more than the fits themselves.
        """
        return overview.summary(self, verdicts, i2_intervals)

    def changes_since(self, earlier: "Review") -> pd.DataFrame:
        """One row for each analysis of either review, with its result before and after."""
        return overview.changes(earlier, self)

    def subgroup_table(self) -> pd.DataFrame:
        """One row for each analysis, planned column and subgroup."""
        return subgroup_table(self)

    def sensitivity_table(self) -> pd.DataFrame:
        """For each analysis, its own result and then one row for each planned sensitivity analysis."""
        return sensitivity_table(self)

    def findings(self) -> "list[Finding]":
        """For a summary of findings: each result, with the evidence for each GRADE domain."""
        from pseudoipd.review.findings import finding

        return [finding(self, title) for title in self.headlines]

    def __repr__(self) -> str:
        return overview.as_text(self)

    # Keeping it

    def to_json(self, whole_sheet: bool = True) -> str:
        return saving.encode(self if whole_sheet else replace(self, data=saving.trimmed(self)), whole_sheet)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """A saved review, or a saved analysis as a review of one."""
        return saving.decode(cls, text)

    def save(self, path: files.PathName, whole_sheet: bool = True) -> Path:
        """Write everything to one JSON file. For sharing, `whole_sheet=False` blanks what no analysis uses."""
        with files.replacing(path, files.REVIEW, self.paths) as scratch:
            scratch.write_text(self.to_json(whole_sheet), encoding="utf-8")
        return Path(path)

    def script(self) -> str:
        """Python that holds the data and makes this review again, wherever it is run."""
        from pseudoipd.review.script import script

        return script(self)
