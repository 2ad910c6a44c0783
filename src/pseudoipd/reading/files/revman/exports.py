"""The analyses in RevMan 5's export and in a data package."""

import re

from pseudoipd.reading.files.revman.analyses import Analysis, Kind
from pseudoipd.reading.files.revman.records import Record, measure_named

_KINDS: dict[str, Kind] = {
    "dic": "counts", "dichotomous": "counts", "con": "means", "continuous": "means",
    "iv": "effects", "contrast level": "effects", "generic inverse variance": "effects",
}  # fmt: skip
# The data package's name for each of version 5's columns.
_PACKAGE_NAMES = {
    "name": "study",
    "year of study": "study year",
    "effect estimate": "giv mean",
    "se": "giv se",
    **{
        f"{old} {number}": f"{arm} {new}"
        for number, arm in ((1, "experimental"), (2, "control"))
        for old, new in (("events", "cases"), ("mean", "mean"), ("sd", "sd"), ("total", "n"))
    },
}
_JUDGEMENT = re.compile(r"domain \(judgement\): (.+)|(.+) \(judgement\)")


def _kind(data_type: str) -> Kind | None:
    return _KINDS.get(data_type.lower(), "other") if data_type else None


def from_version_5(records: list[Record]) -> list[Analysis]:
    """Comparisons, outcomes, subgroups and studies are rows of one table: the first with a number names it."""
    comparisons: dict[str, str] = {}
    analyses: dict[tuple[str, str], Analysis] = {}
    subgroups: dict[tuple[str, str, str], str] = {}
    for record in records:
        comparison, outcome, subgroup = (
            record[f"{level} number"].lstrip("0") for level in ("comparison", "outcome", "subgroup")
        )
        if not outcome:
            comparisons[comparison] = record["name"]
        elif (comparison, outcome) not in analyses:
            analyses[comparison, outcome] = Analysis(
                f"{comparison}.{outcome}",
                record["name"],
                comparisons.get(comparison, ""),
                _kind(record["data type"]),
                measure_named(record["effect measure"]),
                (record["group label 1"], record["group label 2"]),
            )
        elif subgroup and (comparison, outcome, subgroup) not in subgroups:
            subgroups[comparison, outcome, subgroup] = record["name"]
        else:
            cells = {_PACKAGE_NAMES.get(header, header): cell for header, cell in record.cells.items()}
            cells["subgroup"] = subgroups.get((comparison, outcome, subgroup), "")
            cells["mean"] = record["effect estimate"]
            analyses[comparison, outcome].rows.append(Record(record.row, cells))
    return list(analyses.values())


def from_data_rows(rows: list[Record], settings: list[Record], bias: list[Record]) -> list[Analysis]:
    """The rows may come alone, without the package's other files."""
    setting_of = {_number(setting): setting for setting in settings}
    bias_of = {record["study"]: _judgements(record) for record in bias if not record["outcome"]}
    analyses: dict[tuple[str, str], Analysis] = {}
    for row in rows:
        key = number, name = _number(row), row["analysis name"]
        if key not in analyses:
            setting = setting_of.get(number, Record(0))
            analyses[key] = Analysis(
                number,
                name,
                setting["analysis group name"],
                _kind(setting["data type"]),
                measure_named(setting["effect measure"]),
                (
                    setting["experimental group label"] or setting["experimental intervention"],
                    setting["control group label"] or setting["control intervention"],
                ),
                has_total={"true": True, "false": False}.get(setting["overall estimates"].lower()),
                is_swapped=setting["swap event and non-event"].lower() == "true",
            )
        analyses[key].rows.append(row)
        analyses[key].bias[row.row] = bias_of.get(row["study"], {}) | _judgements(row)
    return list(analyses.values())


def _number(record: Record) -> str:
    return ".".join(filter(None, (record["analysis group"], record["analysis number"])))


def _judgements(record: Record) -> dict[str, str]:
    return {
        f"Risk of bias: {domain[1] or domain[2]}": cell
        for header, cell in record.cells.items()
        if cell not in ("", "Not applicable") and (domain := _JUDGEMENT.fullmatch(header))
    }
