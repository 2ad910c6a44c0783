"""The one-stage model against nlme, lmerTest and pbkrtest on expanded pseudo IPD; see reference/README.md."""

from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import pseudoipd as ipd

example = cache(ipd.example)
MODEL = ("study", "variance", "interaction", "covariance", "method")


def rows(name):
    table = pd.read_csv(Path(__file__).parent / "reference" / name)
    ids = table.iloc[:, :8].select_dtypes(exclude="number").astype(str).agg("-".join, axis=1)
    return pytest.mark.parametrize("row", table.to_dict("records"), ids=ids.tolist())


def fitted(row, df):
    options = {name: row[name] for name in MODEL}
    return ipd.one_stage(example(row["dataset"]), **options, df=df, adjust_study_mean=False)


@rows("one_stage.csv")
def test_nlme(row):
    fit = fitted(row, "normal")
    assert fit.converged
    assert fit.loglik >= row["loglik"] - 1e-6
    assert fit.boundary == (row["status"] == "boundary")
    assert (fit.estimate, fit.se) == pytest.approx((row["estimate"], row["se"]), rel=1e-5)
    assert fit.tau2 == pytest.approx(row["tau2"], rel=1e-4, abs=1e-6)
    if row["interaction"]:
        found = (fit.interaction.estimate, fit.interaction.se, fit.across.estimate, fit.across.se)
        names = ("interaction_estimate", "interaction_se", "across_estimate", "across_se")
        assert found == pytest.approx([row[name] for name in names], rel=1e-4)
        assert fit.interaction_tau2 == pytest.approx(row["interaction_tau2"], rel=1e-4, abs=1e-6)


@rows("small_sample.csv")
def test_lmertest_and_pbkrtest(row):
    fit = fitted(row, row["df_method"].lower())
    term = fit if row["term"] == "treatment" else fit.interaction
    found = (term.estimate, term.se, term.df, *term.ci)
    assert found == pytest.approx(
        [row[name] for name in ("estimate", "se", "df", "ci_low", "ci_high")], rel=1e-4
    )
    assert term.p == pytest.approx(row["p"], rel=1e-3)


@pytest.mark.parametrize(
    ("dataset", "options", "printed"),
    [
        ("hypertension", {"df": "studies"}, (-12.27, -8.06)),
        ("hypertension", {"df": "between-within", "variance": "arm"}, (-11.99, -8.34)),
        ("hypertension_imbalanced", {"df": "studies"}, (-18.31, -10.80)),
        ("sleep_apnea", {"df": "studies"}, (-54.77, -30.05)),
    ],
)
def test_the_papers_intervals(dataset, options, printed):
    assert ipd.one_stage(example(dataset), **options).ci == pytest.approx(printed, abs=0.01)


def test_the_papers_aics():
    assert ipd.one_stage(example("hypertension"), variance="arm", method="ML").aic == pytest.approx(
        243387.19, abs=0.01
    )
    assert ipd.one_stage(example("hypertension"), method="ML").aic == pytest.approx(243411.90, abs=0.01)
    assert ipd.one_stage(example("sleep_apnea"), variance="arm").aic == pytest.approx(2272.96, abs=0.01)


def test_the_trial_means_main_effect_keeps_the_across_slope_sensible():
    options = {"study": "random", "interaction": True}
    assert ipd.one_stage(example("hypertension"), **options).across.estimate == pytest.approx(-0.15, abs=0.02)
    assert ipd.one_stage(example("hypertension"), **options, adjust_study_mean=False).across.estimate > 0.4
