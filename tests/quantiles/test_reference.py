"""Agreement with reference.csv: synthetic cases run through estmeansd 1.0.1 and metafor's conv.fivenum.

Its `qe_free` rows are estmeansd's least squares without parameter limits; its `bc` and `mln` rows replace
random draws by their integral; its `ir` rows come from a separate implementation of the likelihood.
"""

import csv
from pathlib import Path

import pytest

from pseudoipd import DataError, from_quantiles

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.ApproximationWarning")

COLUMNS = {0: "min", 0.25: "q1", 0.5: "median", 0.75: "q3", 1: "max"}
TOLERANCES = {"luo_wan": 1e-7, "luo_shi": 1e-7, "qe": 1e-4, "bc": 5e-3, "mln": 5e-3, "ir": 1e-4}
ROWS = list(csv.DictReader((Path(__file__).parent / "reference.csv").read_text().splitlines()))


def options_of(method):
    if not method.startswith("ir_"):
        return {"method": method.removesuffix("_free")}
    form = method.split("_")[1]
    choice = {"combine": form} if form in ("best", "average") else {"family": form}
    return {"method": "ir", "conditional": method.endswith("conditional"), **choice}


def convert(row):
    quantiles = {p: float(row[name]) for p, name in COLUMNS.items() if row[name]}
    bounds = (0, 1) if all(0 < value < 1 for value in quantiles.values()) else None
    # The reference leaves a minimum of 0 where it is; by default it is moved (see test_awkward.py).
    resolution = 0 if "zero_min" in row["case"] else None
    options = options_of(row["method"])
    return from_quantiles(int(row["n"]), quantiles, bounds=bounds, resolution=resolution, **options)


def cases(keep):
    return [pytest.param(row, id=f"{row['case']}-{row['method']}") for row in ROWS if keep(row)]


# estmeansd's Box-Cox power is arbitrary where quantiles tie.
@pytest.mark.parametrize(
    "row", cases(lambda row: row["mean"] and not (row["method"] == "bc" and "tie" in row["case"]))
)
def test_matches_the_reference(row):
    arm = convert(row)
    assert (arm.mean, arm.sd) == pytest.approx(
        (float(row["mean"]), float(row["sd"])), rel=TOLERANCES[arm.method]
    )
    if row["family"].isalpha():
        assert arm.weights[row["family"]] == 1


@pytest.mark.parametrize("row", cases(lambda row: row["family"] == "failed" and "negative" in row["case"]))
def test_power_methods_refuse_negative_values(row):
    with pytest.raises(DataError, match="no negative value"):
        convert(row)
