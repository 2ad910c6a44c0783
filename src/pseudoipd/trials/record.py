"""The table of trials."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pseudoipd.completion.completer import Completer
from pseudoipd.completion.fields import FIELDS, NUMBER_FIELDS
from pseudoipd.completion.summaries import Summaries
from pseudoipd.completion.table import ArmTable
from pseudoipd.completion.validation import Kind, usable_arms, valid_table
from pseudoipd.errors import DataError, PseudoIPDWarning, SetAsideWarning, warn
from pseudoipd.notes import Note
from pseudoipd.settings import DEFAULTS, Settings
from pseudoipd.trials import completed, frames
from pseudoipd.trials.findings import checks_frame, findings_of
from pseudoipd.trials.moderators import Moderator, moderator, years
from pseudoipd.trials.people import summarise_people
from pseudoipd.trials.provenance import Reading

if TYPE_CHECKING:
    from pseudoipd.quantiles import TableConversion
    from pseudoipd.reading.plan import Plan

Cell = float | str | None
_REPORTED = ("reported", "")


@dataclass(frozen=True)
class Edit:
    """One correction made after the table was read. None is an empty cell."""

    study: str
    arm: str
    column: str
    old: Cell
    new: Cell


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """An immutable table with one row per arm. Get one from `read`, `example` or `Trials.from_frame`.

    It always keeps what was reported. `settings` is None until it is completed, and then says how.
    """

    _completer: Completer
    _flags: tuple[Note, ...] = ()
    reading: Reading | None = None
    edits: tuple[Edit, ...] = ()
    settings: Settings | None = None

    @classmethod
    def from_frame(
        cls,
        frame: frames.Columns,
        *,
        set_aside: Mapping[str, str] | None = None,
        reading: Reading | None = None,
        context: frames.Columns | None = None,
        flags: Sequence[Note] = (),
    ) -> Self:
        """From a frame that already uses this package's column names; `read` takes any other.

        `set_aside` gives reasons for trials not to use, `context` the arms of the sheet's other outcomes,
        and `flags` doubts to list among the checks.
        """
        columns = frames.arrays_of(frame)
        reasons = _as_notes({**completed.excluded_in(columns), **(set_aside or {})})
        completer = Completer(
            valid_table(completed.as_reported(columns)), frames.context_of(context), reasons
        )
        _warn(completer.set_aside)
        for note in (unset := completed.settings_in(columns)):
            warn(note, PseudoIPDWarning)
        return cls(completer, (*unset, *flags), reading)

    @classmethod
    def from_people(cls, people: pd.DataFrame) -> Self:
        """From one row per person: study, treated (0/1) or role, and baseline and followup, or event."""
        frame, flags = summarise_people(people)
        return cls.from_frame(frame, flags=flags)

    def with_people(self, people: pd.DataFrame) -> Self:
        """A copy that also has these person-level trials. They replace any trial of the same name."""
        frame, flags = summarise_people(people)
        if ("events" in frame) != (self.kind == "binary"):
            message = f"The table's outcome is {self.kind}, but that of the person-level rows is not."
            raise DataError(Note(message, code="other_kind"))
        names = set(frame["study"])
        joined = frames.with_trials(self._table, frame)
        kept = replace(
            self,
            _flags=(*(flag for flag in self._flags if flag.study not in names), *flags),
            edits=tuple(edit for edit in self.edits if edit.study not in names),
        )
        return kept._with_columns(frames.arrays_of(joined), names)

    @property
    def _table(self) -> ArmTable:
        return self._completer.table

    def texts(self, *fields: str) -> list[np.ndarray]:
        """For each text field, every trial's first entry or "", in the order of `studies`."""
        first = np.unique(self._table.trial, return_index=True)[1]
        return [self._table.trial_text(field)[first] for field in fields]

    @property
    def kind(self) -> Kind:
        """ "continuous" or "binary"."""
        return self._completer.kind

    @property
    def plan(self) -> "Plan | None":
        """How the sheet was read, for `read(path, plan=...)` to replay."""
        return self.reading.plan if self.reading else None

    @property
    def names(self) -> tuple[str, ...]:
        """Every trial in the table, set aside or not."""
        return self._table.names

    @cached_property
    def studies(self) -> tuple[str, ...]:
        """The trials that can be used."""
        return tuple(self._table.trials_of(self._completer.usable))

    @property
    def set_aside(self) -> pd.DataFrame:
        """The trials that cannot be used: study, reason."""
        return pd.DataFrame(
            [(study, str(why)) for study, why in self._completer.set_aside.items()],
            columns=["study", "reason"],
        )

    @cached_property
    def moderators(self) -> tuple[str, ...]:
        """The columns that subgroups or a meta-regression could use."""
        text = self._table.text
        varying = [
            field for field in ("design", "scale", "time", "outcome") if len(set(text.get(field, ()))) > 1
        ]
        return (*(name for name, values in self._table.extra.items() if not pd.isna(values).all()), *varying)

    def moderator(self, column: str) -> Moderator:
        """A column's value for each usable trial, with its unit and notes on how the cells were read.

        Where arms differ, numbers are averaged with weights n, and text is that of the treated arms. A
        number that most control arms lack, such as a dose, comes from the treated arms alone.
        """
        return moderator(self._table, self._completer.usable, column, self.moderators)

    def trial_values(self, column: str) -> pd.Series:
        """The values of `moderator`; or, where that refuses their units, the cells as text."""
        return moderator(self._table, self._completer.usable, column, self.moderators, strict=False).values

    def years(self) -> dict[str, int]:
        """Each usable trial's year: from a year column, or else from its name. Those with neither are absent."""
        return years(self._table, self._completer.usable)

    def to_frame(self) -> pd.DataFrame:
        """One row per arm, with NaN where a value is absent. `read` takes it back.

        A completed table's last columns name the values in each row that were `derived`, and those that were
        `filled` by estimation or imputation. Where there are any, they also give the reported values that were
        `replaced`, and why a trial is `excluded`.
        """
        completer = self._completer
        if self.settings is None:
            return frames.arms_frame(self._table, self._table.numbers)
        reasons = completer.layout(self.settings).set_aside.items()
        chosen = {*self.settings.exclude, *completer.set_aside_as_read}
        excluded = {study: why for study, why in reasons if study in chosen}
        return completed.completed_frame(self._table, *completer.completed(self.settings), excluded)

    def origins(self) -> pd.DataFrame:
        """One row per value: study, arm, field, value, origin and how."""
        table = self._table
        numbers, origins = self._completer.completed(self.settings) if self.settings else (table.numbers, {})
        fields = [field for field in NUMBER_FIELDS if field in numbers]
        values = np.transpose([numbers[field] for field in fields])
        rows = [
            (
                table.study[arm],
                table.arm[arm],
                fields[j],
                values[arm, j],
                *origins.get((arm, fields[j]), _REPORTED),
            )
            for arm, j in np.argwhere(~np.isnan(values)).tolist()
        ]
        return pd.DataFrame(rows, columns=["study", "arm", "field", "value", "origin", "how"])

    def findings(self) -> tuple[Note, ...]:
        """Likely extraction errors, warnings first. A note's `code` is its check, and `facts["columns"]` its cells."""
        settings = self.settings or DEFAULTS
        flags = [flag for flag in self._flags if not completed.is_set_again(flag, settings)]
        return findings_of(self._completer, settings, flags)

    def checks(self) -> pd.DataFrame:
        """The `findings` as a frame: study, arm, severity, message, columns, check."""
        return checks_frame(self.findings())

    def edit(self, study: str, arm: str, /, **cells: Cell) -> Self:
        """A copy with some of one arm's cells corrected; None clears a cell. `arm` may be a unique role."""
        row = frames.find_arm(self._table, str(study), str(arm))
        columns = self._table.columns()
        unknown = [name for name in cells if name not in FIELDS and name not in columns]
        if unknown:
            raise DataError(
                Note("There is no such column:", code="unknown_column"),
                [Note("unknown", column=name) for name in unknown],
            )
        edits = []
        for name, value in cells.items():
            columns[name] = np.array(columns.get(name, np.full(len(self._table), None)), dtype=object)
            old, columns[name][row] = columns[name][row], value
            edits.append(
                Edit(self._table.study[row], self._table.arm[row], name, *frames.plain([old, value]))
            )
        corrected = {(edit.study, edit.arm, edit.column) for edit in edits}
        flags = tuple(flag for flag in self._flags if (flag.study, flag.arm, flag.column) not in corrected)
        # A trial set aside for a gap is judged afresh; one set aside for another reason stays out.
        had_gap = usable_arms(self._table, self.kind, {})[1].keys() & {str(study)}
        return replace(self, edits=(*self.edits, *edits), _flags=flags)._with_columns(columns, had_gap)

    def with_trial_values(self, values: Mapping[str, Mapping[str, Cell]]) -> Self:
        """A copy with trial-level columns added or replaced: {column: {study: value}}."""
        added = {name: [own.get(study) for study in self._table.study] for name, own in values.items()}
        return self._with_columns({**self._table.columns(), **added}, ())

    def _with_columns(self, columns: Mapping[str, Any], judged_afresh: Collection[str]) -> Self:
        before = self._completer
        reasons = {
            study: why for study, why in before.set_aside_as_read.items() if study not in judged_afresh
        }
        completer = Completer(valid_table(columns), before.context, reasons)
        _warn({name: why for name, why in completer.set_aside.items() if name not in before.set_aside})
        return replace(self, _completer=completer)

    def complete(self, **options: Any) -> Self:
        """Fill the gaps, starting from what was reported. Takes r, override, sd_ratio or any setting."""
        settings = Settings(**options)
        self._completer.layout(settings)
        return self.completed(settings)

    def completed(self, settings: Settings) -> Self:
        """The same, from settings; nothing is computed until it is asked for."""
        return replace(self, settings=settings)

    @property
    def reported(self) -> Self:
        """The table before completion."""
        return replace(self, settings=None)

    def summaries(
        self,
        settings: Settings | None = None,
        *,
        r: ArrayLike | None = None,
        sd_ratio: ArrayLike | None = None,
    ) -> Summaries:
        """The completed trials as arrays, for a batch of B assumptions at once.

        `r` broadcasts to (B, K, 2) and replaces the settings' correlations wherever it is not NaN.
        `sd_ratio` has shape (B,).
        """
        return self._completer.summaries(settings or self.settings or DEFAULTS, r, sd_ratio)

    def conversions(
        self, settings: Settings | None = None
    ) -> dict[str, tuple[list[tuple[str, str]], "TableConversion"]]:
        """For each visit with converted quantiles, the arms as (study, arm) and their conversions."""
        table = self._table
        return {
            visit: (list(zip(table.study[done.rows], table.arm[done.rows], strict=True)), done.result)
            for visit, done in self._completer.derived(settings or self.settings or DEFAULTS)[1].items()
        }

    def to_dict(self) -> dict[str, Any]:
        """Everything but the settings, in plain values that JSON can hold."""
        context = self._completer.context
        return {
            "arms": frames.plain_columns(self._table),
            "context": context and frames.plain_columns(context),
            "set_aside": {study: str(why) for study, why in self._completer.set_aside_as_read.items()},
            "flags": [{**flag.to_dict(), "value": frames.plain([flag.value])[0]} for flag in self._flags],
            "reading": self.reading and self.reading.to_dict(),
            "edits": [asdict(edit) for edit in self.edits],
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        context = saved["context"] and ArmTable.from_columns(saved["context"])
        return cls(
            Completer(valid_table(saved["arms"]), context, _as_notes(saved["set_aside"])),
            tuple(Note.from_dict(flag) for flag in saved["flags"]),
            saved["reading"] and Reading.from_dict(saved["reading"]),
            tuple(Edit(**edit) for edit in saved["edits"]),
        )

    def save(self, path: str | PathLike[str]) -> Path:
        """Write `to_frame()` as .csv, .tsv or .xlsx, and in a last column any settings that were changed."""
        from pseudoipd.trials.writing import write_trials

        frame = self.to_frame()
        if self.settings:
            frame = completed.with_settings(frame, self.settings)
        return write_trials(frame, path, self.reading.paths if self.reading else ())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Trials):
            return NotImplemented
        return self.settings == other.settings and (self is other or self.to_dict() == other.to_dict())

    def __hash__(self) -> int:
        return hash(self.studies)

    def __repr__(self) -> str:
        from pseudoipd.trials.showing import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from pseudoipd.trials.showing import as_html

        return as_html(self)


def _as_notes(reasons: Mapping[str, str]) -> dict[str, Note]:
    return {
        study: why if isinstance(why, Note) else Note(why, code="as_read", severity="warning")
        for study, why in reasons.items()
    }


def _warn(set_aside: Mapping[str, str]) -> None:
    if set_aside:
        reasons = "; ".join(f"{study} ({reason})" for study, reason in set_aside.items())
        warn(f"Set aside: {reasons}.", SetAsideWarning)
