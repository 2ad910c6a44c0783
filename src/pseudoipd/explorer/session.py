"""Everything that the explorer knows, as one immutable record. Each action returns a new one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from pseudoipd.completion.summaries import Summaries
from pseudoipd.errors import DataError, PseudoIPDError
from pseudoipd.explorer.wording import for_panel
from pseudoipd.reading import Survey, survey
from pseudoipd.reading.limits import check_bytes
from pseudoipd.review import Analysis, analyse
from pseudoipd.review.sources import file_named
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials, example

PASTED = "Pasted table"

# Choices of method carry over to other data. The rest name trials, or describe one outcome.
_PORTABLE = (
    "study", "variance", "covariance", "method", "df", "tau2_method", "test", "level", "quantile_method",
    "binary_model", "binary_method", "nodes",
)  # fmt: skip
# Reading options that pick other numbers from the sheet, to which earlier corrections do not belong.
_PICK_OTHER_NUMBERS = {"sheet", "outcome", "time", "where"}


def explain(error: Exception) -> str:
    """An error as the user should read it."""
    if isinstance(error, PseudoIPDError):
        return for_panel(str(error))
    return f"pseudoipd failed unexpectedly ({type(error).__name__}: {error}). Your data are unchanged."


class Edit(NamedTuple):
    """A corrected cell; None clears it."""

    study: str
    arm: str
    column: str
    value: float | str | None


@dataclass(frozen=True)
class Sheet:
    """The user's file or pasted text, their answers about it, and what the reader made of both."""

    name: str
    content: bytes
    options: Mapping[str, Any]
    survey: Survey

    @classmethod
    def read(cls, name: str, content: bytes, options: Mapping[str, Any]) -> Self:
        """Never raises for a bad sheet: the survey holds the error."""
        return cls(name, content, options, survey(content, name=name, **options))

    def matches(self, other: Self) -> bool:
        """Whether two sheets have the same columns, and raise the same questions."""
        return (self.survey.headers, self.survey.choices) == (other.survey.headers, other.survey.choices)


@dataclass(frozen=True)
class Session:
    """Either `analysis` answers the trials and settings, or it is None and `error` says why.

    With no trials and no error, the explorer is waiting for data. `source` is Python that gives the trials
    before `edits`, when they did not come from a sheet.
    """

    settings: Settings = field(default_factory=Settings)
    trials: Trials | None = None
    sheet: Sheet | None = None
    source: str = "trials"
    edits: tuple[Edit, ...] = ()
    analysis: Analysis | None = None
    error: Exception | None = None

    @property
    def summaries(self) -> Summaries | None:
        """What was completed and assumed, if that much succeeded."""
        if self.trials is None:
            return None
        try:
            return self.analysis.summaries if self.analysis else self.trials.summaries(self.settings)
        except DataError:
            return None

    @property
    def question(self) -> str | None:
        """The error's first sentences, if a menu can settle it. The rest is advice on keywords."""
        asked = getattr(self.error, "choices", {})
        if asked and (self.trials is None or asked.keys() <= Settings.model_fields.keys()):
            return for_panel(str(self.error).splitlines()[0].partition(" Pass ")[0])
        return None

    def with_settings(self, **changes: Any) -> Self:
        """Raises SettingsError for a value that no data could take."""
        changed = replace(self, settings=self.settings.replace(**changes))
        return changed._analysed(changes) if self.trials is not None else changed

    def with_file(self, name: str, content: bytes) -> Self:
        """A sheet or a saved analysis. Raises DataError if it is neither."""
        if name.lower().endswith(".json"):
            saved = Analysis.from_json(content)
            return type(self)(saved.settings, saved.trials, source=f"ipd.load({name!r}).trials")._analysed()
        sheet = Sheet.read(name, content, {})
        if sheet.survey.error and not (sheet.survey.headers or sheet.survey.choices):
            raise sheet.survey.error
        if (
            (old := self.sheet)
            and name == old.name != PASTED
            and Sheet.read(name, old.content, {}).matches(sheet)
        ):
            # The same sheet, corrected: the user should not have to answer everything again.
            return self._with_sheet(Sheet.read(name, content, old.options), self.settings)
        return self._with_sheet(sheet, self._portable_settings())

    def with_example(self, name: str) -> Self:
        """One of the bundled data sets."""
        source = f"ipd.example({name!r})"
        return type(self)(self._portable_settings(), example(name), source=source)._analysed()

    def with_reading(self, **answers: Any) -> Self:
        """The sheet read again with other options; None withdraws one."""
        assert self.sheet is not None
        earlier = {} if "sheet" in answers else self.sheet.options
        options = {name: value for name, value in {**earlier, **answers}.items() if value is not None}
        sheet = Sheet.read(self.sheet.name, self.sheet.content, options)
        if _PICK_OTHER_NUMBERS & set(answers):
            return self._with_sheet(sheet, self._portable_settings())
        return self._with_sheet(sheet, self.settings, self.edits)

    def with_edit(self, edit: Edit) -> Self:
        """Raises DataError for an impossible value."""
        assert self.trials is not None
        kept = tuple(earlier for earlier in self.edits if earlier[:3] != edit[:3])
        return replace(self, trials=_edited(self.trials, edit), edits=(*kept, edit))._analysed()

    def _portable_settings(self) -> Settings:
        if self.trials is None:
            return self.settings
        return Settings(**{name: getattr(self.settings, name) for name in _PORTABLE})

    def _with_sheet(self, sheet: Sheet, settings: Settings, edits: tuple[Edit, ...] = ()) -> Self:
        trials = sheet.survey.trials
        if trials is None:
            return type(self)(settings, sheet=sheet, edits=edits, error=sheet.survey.error)
        arms = set(trials.to_frame()[["study", "arm"]].itertuples(index=False, name=None))
        if self.trials is not None:
            settings = _without_lost_names(settings, {study for study, _ in arms}, trials.moderators)
        edits = tuple(edit for edit in edits if edit[:2] in arms)
        for edit in edits:
            trials = _edited(trials, edit)
        return type(self)(settings, trials, sheet, edits=edits)._analysed()

    def _analysed(self, changes: Mapping[str, Any] | None = None) -> Self:
        assert self.trials is not None
        try:
            if self.analysis is not None and changes is not None:
                analysis = self.analysis.replace(**changes)
            else:
                analysis = analyse(self.trials, **dict(self.settings))
            analysis.primary  # noqa: B018 - fitted here, so that a failure is this session's error
        except Exception as error:  # whatever went wrong, the data and the controls must survive it
            return replace(self, analysis=None, error=error)
        return replace(self, analysis=analysis, error=None)


def start(source: Trials | Analysis | str | Path | None, options: Mapping[str, Any]) -> Session:
    """The first session. A sheet that needs answers is opened, so that the explorer can ask for them."""
    session = Session()
    if isinstance(source, str | Path):
        if path := file_named(source):
            check_bytes(path.stat().st_size)
            session = session.with_file(path.name, path.read_bytes())
        else:
            session = session.with_example(str(source))
    elif isinstance(source, Analysis):
        session = Session(source.settings, source.trials, source="analysis.trials", analysis=source)
    elif isinstance(source, Trials):
        session = Session(source.settings or Settings(), source)
    elif source is not None:
        raise TypeError(f"explore() takes Trials, an Analysis or a path, not a {type(source).__name__}")
    return session.with_settings(**options)


def _without_lost_names(settings: Settings, studies: set[str], columns: tuple[str, ...]) -> Settings:
    """No control could undo a setting for a trial or a column that a new reading has taken away."""
    return settings.replace(
        exclude=[name for name in settings.exclude if name in studies],
        donors=[name for name in settings.donors or () if name in studies] or None,
        r_by_study={name: r for name, r in settings.r_by_study.items() if name in studies},
        routes={name: route for name, route in settings.routes.items() if name in studies},
        subgroup=settings.subgroup if settings.subgroup in columns else None,
        moderators=[name for name in settings.moderators if name in columns],
    )


def _edited(trials: Trials, edit: Edit) -> Trials:
    return trials.edit(edit.study, edit.arm, **{edit.column: edit.value})
