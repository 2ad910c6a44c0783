"""The sheet with one record for each arm, visit and outcome, whatever its layout was."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import groupby

import numpy as np

from pseudoipd.reading.account import Account
from pseudoipd.reading.arrays import Array, blank, first_where, groups, is_first
from pseudoipd.trials.provenance import Unused
from pseudoipd.wording import listed

_OUTCOMES = ("mean", "median", "q1", "min", "person")


@dataclass(frozen=True)
class Records:
    """Equal-length arrays. Labels are text, blank when absent; `row` points into the table."""

    labels: dict[str, Array]
    numbers: dict[str, Array]
    lines: Array  # of the table's rows
    account: Account
    line_word: str = "row"

    def __len__(self) -> int:
        return len(self.labels["row"])

    def __getitem__(self, name: str) -> Array:
        return self.labels[name]

    def number(self, field: str) -> Array:
        return self.numbers[field] if field in self.numbers else np.full(len(self), np.nan)

    def has(self, fields: Iterable[str]) -> Array:
        """Whether each record has any of these fields."""
        present = [~np.isnan(self.numbers[field]) for field in fields if field in self.numbers]
        return np.any(present, axis=0) if present else np.zeros(len(self), dtype=bool)

    @property
    def has_outcome(self) -> Array:
        """Whether each record says anything about how its arm ended."""
        return self.has(
            ["events", *(f"{name}_{visit}" for name in _OUTCOMES for visit in ("followup", "change"))]
        )

    @property
    def has_contrast(self) -> Array:
        return self.has(field for field in self.numbers if field.startswith("diff_"))

    @property
    def results(self) -> Array:
        """A code that is equal for records with equal results."""
        fields = (
            "events",
            *(f"{name}_{visit}" for name in ("mean", "median") for visit in ("followup", "change")),
        )
        return groups(*map(self.number, fields))

    @property
    def sample_size(self) -> Array:
        """The number analysed: at follow-up if that is given, and otherwise the best there is."""
        has_followup = self.has(["mean_followup", "median_followup", "events"])
        options = [self.number("n_followup"), np.where(has_followup, np.nan, self.number("n_change"))]
        options += [self.number("events") + self.number("nonevents")]
        options += map(self.number, ("n_", "n_change", "n_baseline", "n_enrolled"))
        return reduce(lambda best, other: np.where(np.isnan(best), other, best), options)

    def by(self, *names: str) -> Array:
        return groups(*(self.labels[name] for name in names))

    def replace(self, numbers: dict[str, Array] | None = None, **labels: Array) -> "Records":
        numbers = self.numbers if numbers is None else numbers
        return Records({**self.labels, **labels}, numbers, self.lines, self.account, self.line_word)

    def take(self, which: Array) -> "Records":
        if which.dtype == bool and which.all():
            return self
        labels = {name: values[which] for name, values in self.labels.items()}
        return self.replace({field: values[which] for field, values in self.numbers.items()}, **labels)

    def merged(self, group: Array) -> "Records":
        """One record for each group, with each field's first value."""
        numbers = {
            field: first_where(group, values, ~np.isnan(values)) for field, values in self.numbers.items()
        }
        is_later = self["visit"] != "baseline"
        labels = {
            name: first_where(group, values, values != "" if values.dtype == object else is_later)
            for name, values in self.labels.items()
        }
        return self.replace(numbers, **labels).take(is_first(group))

    def without(self, mask: Array, reason: str, name: str = "") -> "Records":
        """Drop records, and say so for each study. `name` is the label that tells the user which."""
        dropped = defaultdict(list)
        which = self[name] if name else blank(len(self))
        for study, row, label in zip(self["study"][mask], self["row"][mask], which[mask], strict=True):
            dropped[study].append((row, label))
        for study, entries in dropped.items():
            what = listed(label for _, label in entries if label)
            place = self.place(row for row, _ in entries)
            self.account.unused.append(Unused(place, f"{study}: {what}" if what else study, reason))
        return self.take(~mask)

    def set_aside(self, reasons: dict[str, str]) -> "Records":
        """Give up on whole trials, by name."""
        if not reasons:
            return self
        self.account.set_aside.update(reasons)
        mask = np.fromiter((study in reasons for study in self["study"]), bool, len(self))
        return self.without(mask, "its trial is set aside")

    def place(self, rows: Iterable[int]) -> str:
        """Such as "rows 3-5, 9"."""
        lines = sorted({int(self.lines[row]) for row in rows})
        runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda p: p[1] - p[0])]
        spans = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        return f"{self.line_word}{'s' * (len(lines) > 1)} {spans}"
