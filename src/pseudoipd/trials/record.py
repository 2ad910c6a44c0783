"""The table of trials."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pseudoipd.completion.completer import Completer
from pseudoipd.completion.fields import FIELDS, SPREAD_FIELDS, SUMMARY_FIELDS
from pseudoipd.completion.summaries import Summaries
from pseudoipd.completion.table import Table
from pseudoipd.completion.validation import Kind, usable_arms
from pseudoipd.errors import DataError, SetAsideWarning, warn
from pseudoipd.notes import Note
from pseudoipd.settings import DEFAULTS, Direction, Settings
from pseudoipd.trials import frames
from pseudoipd.trials.findings import checks_frame
from pseudoipd.trials.moderators import trial_values
from pseudoipd.trials.people import summarise_people
from pseudoipd.trials.provenance import Reading, Unused

if TYPE_CHECKING:
    from pseudoipd.quantiles import TableConversion

Cell = float | str | None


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
    _given_up: Mapping[str, str]
    _flags: tuple[Note, ...] = ()
    reading: Reading | None = None
    edits: tuple[Edit, ...] = ()
    settings: Settings | None = None

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        *,
        set_aside: Mapping[str, str] | None = None,
        reading: Reading | None = None,
        context: pd.DataFrame | None = None,
        flags: Sequence[Note] = (),
    ) -> Self:
        """From a frame that already uses this package's column names; `read` takes any other.

        `set_aside` gives reasons for trials not to use, `context` the arms of the sheet's other outcomes,
        and `flags` doubts to list among the checks.
        """
        given_up = dict(set_aside or {})
        completer = Completer(Table.from_columns(frames.columns_of(frame)), _context(context), given_up)
        _warn(completer.set_aside)
        return cls(completer, given_up, tuple(flags), reading)

    @classmethod
    def from_people(cls, people: pd.DataFrame) -> Self:
        """From one row per person: study, treated (0/1) or role, and baseline and followup, or event."""
        frame, flags = summarise_people(people)
        return cls.from_frame(frame, flags=flags)

    def with_people(self, people: pd.DataFrame) -> Self:
        """A copy that also has these person-level trials. They replace any trial of the same name."""
        frame, flags = summarise_people(people)
        if ("events" in frame) != (self.kind == "binary"):
            raise DataError(f"The table's outcome is {self.kind}, but that of the person-level rows is not.")
        names = set(frame["study"])
        joined = frames.with_trials(self._table, frame)
        kept = replace(
            self,
            _given_up={name: reason for name, reason in self._given_up.items() if name not in names},
            _flags=(*(flag for flag in self._flags if flag.study not in names), *flags),
            edits=tuple(edit for edit in self.edits if edit.study not in names),
        )
        return kept._with_columns(frames.columns_of(joined))

    @property
    def _table(self) -> Table:
        return self._completer.table

    @property
    def kind(self) -> Kind:
        """ "continuous" or "binary"."""
        return self._completer.kind

    @cached_property
    def studies(self) -> tuple[str, ...]:
        """The trials that can be used."""
        return tuple(self._table.trials_of(self._completer.usable))

    @property
    def set_aside(self) -> pd.DataFrame:
        """The trials that cannot be used: study, reason."""
        return pd.DataFrame(list(self._completer.set_aside.items()), columns=["study", "reason"])

    @property
    def moderators(self) -> tuple[str, ...]:
        """The columns that subgroups or a meta-regression could use."""
        text = self._table.text
        varying = [
            field for field in ("design", "scale", "time", "outcome") if len(set(text.get(field, ()))) > 1
        ]
        return (*(name for name, values in self._table.extra.items() if not pd.isna(values).all()), *varying)

    def trial_values(self, column: str) -> pd.Series:
        """A column's value for each usable trial.

        Where arms differ, numbers are averaged with weights n, and text is that of the treated arms. A
        number that is 0 or empty in every control arm, such as a dose, comes from the treated arms alone.
        """
        return trial_values(self._table, self._completer.usable, column, self.moderators)

    def to_frame(self) -> pd.DataFrame:
        """One row per arm, with NaN where a value is absent. `read` takes it back.

        A completed table's last columns name the values in each row that were `derived`, and those that were
        `filled` by estimation or imputation.
        """
        if self.settings is None:
            return frames.arms_frame(self._table, self._table.numbers)
        frame = frames.arms_frame(self._table, self._completer.numbers(self.settings))
        lists: dict[str, list[list[str]]] = {
            name: [[] for _ in frame.index] for name in ("derived", "filled")
        }
        for arm, field, _, origin, _ in self._completer.origins(self.settings):
            if origin != "reported":
                lists["derived" if origin == "derived" else "filled"][arm].append(field)
        return frame.assign(**{name: list(map(" ".join, rows)) for name, rows in lists.items()})

    def origins(self) -> pd.DataFrame:
        """One row per value: study, arm, field, value, origin and how."""
        table = self._table
        values = sorted(self._completer.origins(self.settings), key=lambda value: value[0])
        rows = [(table.study[arm], table.arm[arm], *rest) for arm, *rest in values]
        return pd.DataFrame(rows, columns=["study", "arm", "field", "value", "origin", "how"])

    def checks(self) -> pd.DataFrame:
        """Likely extraction errors, warnings first: study, arm, severity, message, columns, check."""
        return checks_frame(self._completer, self.settings or DEFAULTS, self._flags)

    def edit(self, study: str, arm: str, /, **cells: Cell) -> Self:
        """A copy with some of one arm's cells corrected; None clears a cell. `arm` may be a unique role."""
        row = frames.find_arm(self._table, str(study), str(arm))
        columns = self._table.columns()
        unknown = [name for name in cells if name not in FIELDS and name not in columns]
        if unknown:
            raise DataError("There is no such column:", [Note("unknown", column=name) for name in unknown])
        edits = []
        for name, value in cells.items():
            columns[name] = np.array(columns.get(name, np.full(len(self._table), None)), dtype=object)
            old, columns[name][row] = columns[name][row], value
            edits.append(
                Edit(self._table.study[row], self._table.arm[row], name, *frames.plain([old, value]))
            )
        corrected = {(edit.study, edit.arm, edit.column) for edit in edits}
        flags = tuple(flag for flag in self._flags if (flag.study, flag.arm, flag.column) not in corrected)
        # A trial given up for a gap is judged afresh; one given up for another reason stays out.
        had_gap = usable_arms(self._table, self.kind, {})[1].keys() & {str(study)}
        given_up = {name: reason for name, reason in self._given_up.items() if name not in had_gap}
        edited = replace(self, edits=(*self.edits, *edits), _flags=flags, _given_up=given_up)
        return edited._with_columns(columns)

    def with_directions(self, better: Mapping[str, Direction]) -> Self:
        """A copy whose direction column says this of each trial named, and nothing of the others."""
        column = [better.get(study) for study in self._table.study]
        return self._with_columns({**self._table.columns(), "direction": column})

    def _with_columns(self, columns: Mapping[str, Any]) -> Self:
        before = self._completer
        completer = Completer(Table.from_columns(columns), before.context, self._given_up)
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
            "set_aside": dict(self._given_up),
            "flags": [{**flag.to_dict(), "value": frames.plain([flag.value])[0]} for flag in self._flags],
            "reading": self.reading and asdict(self.reading),
            "edits": [asdict(edit) for edit in self.edits],
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        context = saved["context"] and Table.from_columns(saved["context"])
        return cls(
            Completer(Table.from_columns(saved["arms"]), context, saved["set_aside"]),
            dict(saved["set_aside"]),
            tuple(Note.from_dict(flag) for flag in saved["flags"]),
            saved["reading"] and _reading(**saved["reading"]),
            tuple(Edit(**edit) for edit in saved["edits"]),
        )

    def save(self, path: str | PathLike[str]) -> Path:
        """Write `to_frame()` as .csv, .tsv or .xlsx."""
        from pseudoipd.trials.writing import write_trials

        return write_trials(self.to_frame(), path)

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


def _warn(set_aside: Mapping[str, str]) -> None:
    if set_aside:
        reasons = "; ".join(f"{study} ({reason})" for study, reason in set_aside.items())
        warn(f"Set aside: {reasons}.", SetAsideWarning)


def _context(frame: pd.DataFrame | None) -> Table | None:
    """Only what can show an assumed correlation; a fault in another outcome is no reason to stop."""
    if frame is None or frame.columns.intersection(["sd_change", "se_change"]).empty:
        return None
    wanted = [
        field
        for field in (*SUMMARY_FIELDS, *SPREAD_FIELDS, "n_baseline")
        if field in frame and "mean" not in field
    ]
    numbers = frame[wanted].apply(pd.to_numeric, errors="coerce").astype(float)
    keep = numbers.filter(["sd_change", "se_change"]).notna().any(axis=1) & frame["study"].notna()
    if not keep.any():
        return None
    columns = frames.columns_of(numbers.where(np.isfinite(numbers))[keep])
    return Table.from_columns({"study": frame["study"][keep], "role": ["control"] * keep.sum(), **columns})


def _reading(
    columns: list[list[str]], unused: list[dict[str, str]], notes: list[str], **rest: str
) -> Reading:
    return Reading(
        columns=tuple((header, field) for header, field in columns),
        unused=tuple(Unused(**entry) for entry in unused),
        notes=tuple(notes),
        **rest,
    )
