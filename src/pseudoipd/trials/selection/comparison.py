"""Which arms a table of trials compares, and when."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from pseudoipd.trials.record import Trials
from pseudoipd.trials.times import time_in
from pseudoipd.wording import listed

GROUP = "arm group"  # the column that names the arms, once the user has gathered them
_MOST_NAMED = 3
_CODES = frozenset({"0", "1", "true", "false", "yes", "no"})


@dataclass(frozen=True)
class Comparison:
    """Reads as "Tai Chi against Stretching, at 8 to 12 weeks". Arms are as typed, the commonest first."""

    treated: tuple[str, ...]
    control: tuple[str, ...]
    visits: tuple[str, ...]  # the earliest first; empty if the sheet names none

    @property
    def treated_name(self) -> str:
        return _name(self.treated, "treatment")

    @property
    def control_name(self) -> str:
        return _name(self.control, "control")

    @property
    def when(self) -> str:
        """Such as "8 to 12 weeks", or "" if the sheet names no visit."""
        times = [time for visit in self.visits if (time := time_in(visit))]
        if len(times) < len(self.visits) or not times:
            return listed(self.visits, _MOST_NAMED, "or")
        first, last = times[0], times[-1]
        span = f"{f'{first.amount:g}' if first.unit == last.unit else first} to " if first != last else ""
        return f"{'' if last.unit else 'time '}{span}{last}"

    def __str__(self) -> str:
        return f"{self.treated_name} against {self.control_name}" + (f", at {self.when}" if self.when else "")


def comparison(trials: Trials, studies: Collection[str] | None = None) -> Comparison:
    """Of the usable trials, or of those named."""
    table = trials._table
    wanted = set(trials.studies if studies is None else studies)
    used = np.array([study in wanted for study in table.study], dtype=bool)
    names = table.extra.get(GROUP, table.arm)
    visits = _commonest(table.text["time"][used]) if "time" in table.text else ()
    return Comparison(
        _commonest(names[used & table.treated]),
        _commonest(names[used & ~table.treated]),
        tuple(sorted(visits, key=_order)),
    )


def _commonest(names: Iterable[object]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    counts = Counter(
        spellings.setdefault(str(name).casefold(), str(name)) for name in names if name is not None
    )
    return tuple(name for name, _ in counts.most_common())


def _order(visit: str) -> float:
    time = time_in(visit)
    return np.inf if time is None else time.days if time.unit else time.amount


def _name(names: tuple[str, ...], role: str) -> str:
    is_coded = _CODES.issuperset(name.casefold() for name in names)
    return role if is_coded or len(names) > _MOST_NAMED else listed(names, last="or")
