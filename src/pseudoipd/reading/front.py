"""`read`: from a source to one table of trials."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from pseudoipd.reading.meaning import Meaning
from pseudoipd.reading.plan import Plan
from pseudoipd.reading.sheet import Sheet
from pseudoipd.trials import Trials

Label = str | int | float


def read(
    source: Any,
    *,
    name: str | None = None,
    sheet: str | int | Sequence[str] | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    columns: Mapping[str, str | Meaning | None] | None = None,
    legend: Mapping[str, Mapping[Any, Label]] | None = None,
    study: str | Sequence[str] | None = None,
    control: Label | Sequence[Label] | Mapping[str, Any] | None = None,
    arms: Label | Sequence[Label] | Mapping[str, Any] | None = None,
    outcome: Label | Sequence[Label] | None = None,
    time: Label | Sequence[Label] | Mapping[str, Any] | None = None,
    where: Mapping[str, Any] | None = None,
    contrast: str | None = None,
    only: bool = False,
    header: int | Sequence[int] | None = None,
    rows: Mapping[int | str, str] | None = None,
    cells: Mapping[str, Any] | None = None,
    plan: Plan | Mapping[str, Any] | str | PathLike[str] | None = None,
) -> Trials:
    """Read an extraction sheet as it is. Display the result to see how it was read.

    What would change the answer is never guessed: a `DataError` lists the choices and the argument to pass.

    Args:
        source: a path, a DataFrame, pasted text, bytes or an open file; or a list of these, to be joined.
        name: what to call the source in the display.
        sheet: the worksheet's name or position, or several names, to be joined.
        encoding: of a text file that is not UTF-8, UTF-16 or Windows-1252.
        decimal: "." or ",", if cells such as 1,234 leave it open.
        columns: {"your header": "field"}; the field may also be "ignore" or "moderator".
        legend: {"your header": {code: words}}, such as {"Group": {1: "Yoga", 2: "Control"}}.
        study: the column, or columns, that name the study.
        control: the control's label, a list of labels, or {"study": label}.
        arms: the arms to keep, as a list or {"study": list}. Controls stay unless one is named.
        outcome: an outcome or scale, or a list from which each trial gives the first that it has.
        time: "first", "last", a visit's name, a time, a window such as (8, 16), or {"study": one of these}.
        where: {"your header": value or list}, to keep only some rows.
        contrast: what a ready-made difference is: "ancova", "change", "followup" or "smd".
        only: use only the columns that `columns` names; the rest are moderators.
        header: the number of the header row, or those of its first and last rows.
        rows: {7: "drop" or "keep"}; also for all "hidden" or "struck" rows. For an arm's several rows,
            {"repeated": "first", "last", "arms", "trials", "results" or "drop"}, or these by study. For trials that
            may be one, {"same_control" or "same_people": "one" or "separate"}. For ready-made differences
            that run against the arms' own numbers, {"opposed": "reverse", "drop" or "keep"}, or these by outcome.
            For two treatments that change places, {"swapped": {"Running and Yoga": the control, or "keep"}}.
        cells: corrections, such as {"C7": 46.6}.
        plan: an earlier `trials.plan`, or its JSON, to read the sheet in the same way.
    """
    opened = Sheet.open(
        source, name=name, sheet=sheet, encoding=encoding, decimal=decimal, columns=columns, study=study,
        control=control, arms=arms, outcome=outcome, time=time, where=where, contrast=contrast, only=only or None,
        header=header, rows=rows, cells=cells, legend=legend, plan=plan,
    )  # fmt: skip
    return opened.trials()
