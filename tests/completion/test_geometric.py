"""Geometric means, and other summaries beside them, on the log scale."""

import numpy as np
import pytest
from arms import VISITS, cell, effects, table, trial
from pytest import approx
from scipy import stats

from pseudoipd.errors import DataError
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials

GMR = Settings(measure="GMR")
ARDEN = trial(
    "Arden",
    {"gmean_followup": 2.1, "ci_low_followup": 1.5, "ci_high_followup": 2.94},
    {"gmean_followup": 3.0, "ci_low_followup": 2.1, "ci_high_followup": 4.29},
)


def test_an_interval_gives_the_sd_of_the_logs():
    logs = table(ARDEN).summaries(GMR)
    assert np.diff(logs.mean_followup).item() == approx(-0.357, abs=5e-4)
    assert logs.sd_followup[0, 0, 1] == approx(np.log(1.4) / stats.t.ppf(0.975, 39) * np.sqrt(40))
    assert logs.geometric.tolist() == [True] and table(ARDEN).checks().empty


def test_a_geometric_mean_is_never_taken_for_an_arithmetic_one():
    arithmetic = table(ARDEN).summaries()
    assert np.isnan([arithmetic.mean_followup, arithmetic.sd_followup]).all() and arithmetic.geometric.all()


def test_every_way_to_describe_one_lognormal_gives_its_logs():
    mu, sigma, rho = 1.2, 0.6, 0.7
    law = stats.lognorm(sigma, scale=np.exp(mu))
    r = np.expm1(rho * sigma**2) / np.expm1(sigma**2)

    def at_both_visits(**cells):
        return {
            f"{name}_{visit}": value for name, value in cells.items() for visit in ("baseline", "followup")
        }

    trials = table(
        trial("GSD", **at_both_visits(gmean=law.median(), gsd=np.exp(sigma)), r=rho),
        trial("CV", **at_both_visits(gmean=law.median(), gcv=100 * law.std() / law.mean())),
        trial("Moments", **at_both_visits(mean=law.mean(), se=law.std() / np.sqrt(40)), r=r),
        trial("Quartiles", **at_both_visits(q1=law.ppf(0.25), median=law.median(), q3=law.ppf(0.75)), n=4000),
    )
    logs = trials.summaries(GMR)
    for field, expected in (("mean_followup", mu), ("sd_baseline", sigma), ("r", rho)):
        assert getattr(logs, field)[0, :3] == approx(expected)
        assert getattr(logs, field)[0, 3] == approx(expected, rel=2e-3)
    assert [(note.code, note.facts["studies"]) for note in logs.notes] == [("lognormal", ("Moments",))]
    assert trials.summaries(Settings(measure="SMD")).sd_baseline[0, 0] == approx(sigma)

    completed = trials.completed(GMR)
    assert cell(completed, "CV", "gsd_followup") == (approx(np.exp(sigma)), "derived")
    assert cell(completed, "Moments", "mean_followup") == (law.mean(), "reported")
    again = Trials.from_frame(completed.to_frame()).summaries(GMR)
    assert again.r == approx(logs.r) and again.geometric.tolist() == [True, True, False, False]


def test_a_lopsided_interval_is_doubted_and_an_impossible_one_refused():
    assert table(ARDEN).edit("Arden", "control", ci_low_followup=1.2).checks().check.tolist() == [
        "off_centre"
    ]
    for cells in ({"ci_low_followup": -0.1}, {"gsd_followup": 0.8}, {"gmean_followup": 0}):
        with pytest.raises(DataError, match=next(iter(cells))):
            table(ARDEN).edit("Arden", "control", **cells)


def test_a_change_score_is_set_aside_because_it_has_no_logs():
    changed = trial("Changed", mean_baseline=50, sd_baseline=10, mean_change=-4, sd_change=9)
    found = effects(table(trial("Whole", **VISITS), changed), measure="GMR")
    assert found.set_aside_reasons["Changed"].code == "no_logs"
