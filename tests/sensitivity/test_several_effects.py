"""What holds for a pool of one effect from each trial holds for a multilevel one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pseudoipd as ipd
from pseudoipd.display.methods import methods

NAMES = ["Abel", "Bo", "Cruz", "Dunn", "Eze"]


def sheet():
    """The drug lowers every score."""
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "Study": study,
            "Arm": arm,
            "Outcome": "Mood",
            "Week": week,
            "N": 40,
            "Baseline mean": 50.0,
            "Baseline SD": 10.0,
            "Final mean": round(rng.normal(mean, 1), 1),
            "Final SD": round(rng.normal(10, 1), 1),
        }
        for study in NAMES
        for arm, mean in (("Drug", 44), ("Placebo", 49))
        for week in (4, 12)
    )


def analysis(frame, **settings):
    review = ipd.read_review(frame).with_analysis("All", outcome="Mood", model="multilevel", **settings)
    return review.analyses["All"]


@pytest.mark.parametrize(
    "settings",
    [
        {"exclude": NAMES[2:4]},
        {"exclude": NAMES[2:]},
        {"exclude": NAMES[2:], "direction": "lower"},
        {"exclude": NAMES[2:], "direction": {"WHO5": "higher", "PHQ": "lower"}},
        {"moderators": ["Age"]},
    ],
)
def test_leaving_trials_out_never_turns_the_others_round(settings):
    frame = sheet()
    up = frame.Study.isin(NAMES[:2])
    frame["Age"] = frame.Study.map({"Abel": 40, "Bo": 50, "Cruz": 45})
    turned = frame.assign(Scale=np.where(up, "WHO5", "PHQ"), Direction=np.where(up, "higher", "lower"))
    turned.loc[up, "Final mean"] = 100 - turned["Final mean"]
    alike = {name: value for name, value in settings.items() if name != "direction"}
    found, expected = analysis(turned, measure="SMD", **settings), analysis(frame, measure="SMD", **alike)
    assert found.direction == "lower"
    assert (found.regression or found.primary).estimate == approx(
        (expected.regression or expected.primary).estimate
    )


def test_an_assumed_icc_is_said_once_and_varied():
    frame = sheet()
    frame["Cluster size"] = frame.Study.map({"Abel": 20, "Bo": 20})
    found = analysis(frame[(frame.Study != "Bo") | (frame.Week == 4)])
    (note,) = (note for note in found.primary.notes if note.code == "icc_source")
    assert note.facts["studies"] == ("Abel", "Bo")
    assert note in methods(found).text
    (probe,) = (probe for probe in found.sensitivity.overview.probes if probe.code == "icc")
    assert probe.facts["range"] == (0, 0.2)
    ends = [
        analysis(frame[(frame.Study != "Bo") | (frame.Week == 4)], icc=icc).primary.estimate
        for icc in (0, 0.2)
    ]
    assert found.sensitivity.iccs.estimate.iloc[[0, -1]].tolist() == approx(ends)


def test_an_assumed_sd_is_said_and_varied():
    found = analysis(sheet().drop(columns="Final SD"))
    assert "at every SD ratio from 0.7 to 1.3" in found.sensitivity.verdict
    assert "taken to equal the baseline SD" in methods(found).text
    assert "shared controls" not in methods(found).text


def test_converted_medians_widen_the_interval_as_in_two_stages():
    frame = sheet().rename(columns={"Final mean": "Final median"})
    frame["Final Q1"] = frame["Final median"] - 5
    frame["Final Q3"] = frame["Final median"] + frame.pop("Final SD") * np.where(frame.Arm == "Drug", 2, 0.6)
    one = ipd.read(frame, time=4)
    assert ipd.multilevel(one, test="capped-kr").ci == approx(ipd.two_stage(one, "best").ci)
    fit = analysis(frame).primary
    assert fit.noted("shared_conversion") == tuple(NAMES)
    assert fit.sweep(rho=[0.5, 0.8]).ci_low[1] == approx(analysis(frame, rho=0.8).primary.ci[0])
    assert fit.sweep(r=[0.5, 0.8]).ci_low[1] == approx(analysis(frame, r=0.8).primary.ci[0])
    assert fit.leave_one_out().ci_low[0] == approx(analysis(frame, exclude=["Abel"]).primary.ci[0])


def test_a_files_own_measure_is_taken():
    trials = ipd.read(next(Path(__file__).parents[1].rglob("revman5_smd.csv")))
    fit = ipd.multilevel(trials)
    assert (fit.scale, fit.estimate) == ("SMD", approx(ipd.analyse(trials).primary.estimate))
