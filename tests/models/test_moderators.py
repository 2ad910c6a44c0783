import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pseudoipd as ipd
from pseudoipd.sensitivity import egger, leave_one_out

FOLDER = Path(__file__).parent / "reference"
METAFOR = json.loads((FOLDER / "moderators.json").read_text())
TABLE = pd.read_csv(FOLDER / "moderators.csv")
TRIALS = ipd.read(TABLE)


@pytest.mark.parametrize(
    "row", METAFOR["regressions"], ids=lambda row: "{moderators}-{method}-{test}".format(**row)
)
def test_meta_regression_equals_metafor(row):
    fit = ipd.meta_regression(
        TRIALS, row["moderators"], "followup", tau2_method=row["method"], test=row["test"]
    )
    for name in ("estimate", "se", "p"):
        assert fit.coefficients[name].tolist() == pytest.approx(row[name], rel=1e-6)
    names = ("tau2", "qm", "qm_p", "qe", "r2")
    assert [getattr(fit, name) for name in names] == pytest.approx(
        [row[name] for name in names], rel=1e-6, abs=1e-8
    )


def test_subgroups_equal_metafor():
    found, expected = ipd.subgroups(TRIALS, "setting", "followup", test="z"), METAFOR["subgroups"]
    assert [fit.estimate for fit in found.fits.values()] == pytest.approx(expected["estimate"])
    assert (found.q, found.df, found.p) == pytest.approx((expected["q"], 2, expected["p"]))


def test_egger_equals_metafor():
    found = egger(ipd.two_stage(TRIALS, "followup"))
    assert (found.estimate / found.se, found.p) == pytest.approx(
        (METAFOR["egger"]["t"], METAFOR["egger"]["p"])
    )


def test_influence_equals_metafor():
    found = leave_one_out(TRIALS, effect="followup", test="z")
    for name, expected in METAFOR["leave_one_out"].items():
        assert found[name].tolist() == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        ("hypertension", (-0.160, 0.051, -0.277, -0.042, 3.156)),
        ("hypertension_imbalanced", (0.195, 0.114, -0.069, 0.458, 47.846)),
    ],
)
def test_the_papers_regression_on_baseline(dataset, expected):
    fit = ipd.meta_regression(ipd.example(dataset), "baseline", "followup", test="t")
    slope = fit.coefficients.iloc[1]
    assert (slope.estimate, slope.se, slope.ci_low, slope.ci_high, fit.tau2) == pytest.approx(
        expected, abs=1e-3
    )


def test_the_regression_line_and_its_band():
    fit = ipd.meta_regression(TRIALS, "weeks", test="z")
    line = fit.line("weeks")
    design = np.column_stack([np.ones(len(line)), line.x])
    assert line.estimate.to_numpy() == pytest.approx(design @ fit.coefficients.estimate)
    variance = np.einsum("ni,ij,nj->n", design, fit.covariance, design)
    assert (line.ci_high - line.estimate).to_numpy() == pytest.approx(1.959964 * np.sqrt(variance))


def test_a_trial_with_no_value_is_named():
    trials = ipd.read(TABLE.assign(weeks=TABLE.weeks.mask(TABLE.study == "Trial 2")))
    fit = ipd.meta_regression(trials, "weeks")
    assert (fit.k, fit.set_aside_reasons) == (13, {"Trial 2": "no value of weeks"})


@pytest.mark.parametrize(
    ("moderators", "message"),
    [(["weeks", "days"], "repeat one another"), ("site", "differ in site"), ("colour", "colour")],
)
def test_unusable_moderators_are_refused(moderators, message):
    with pytest.raises(ipd.DataError, match=message):
        ipd.meta_regression(ipd.read(TABLE.assign(days=TABLE.weeks * 7, site="A")), moderators)
