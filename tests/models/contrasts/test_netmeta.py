"""Against netmeta 3.2 with REML; benchmarks/netmeta_answers.py has the R calls.

Two data sets are published, and are as netmeta gives them. stowe.csv: add-on drugs for Parkinson's disease (Stowe et
al. 2010, Cochrane Database of Systematic Reviews, CD007166). smoking.csv: counselling to stop smoking (Hasselblad 1998,
Medical Decision Making 18, 37-43).
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pseudoipd.models.contrasts.network import network

DATA = Path(__file__).parent / "data"
ANSWERS = json.loads((DATA / "netmeta_answers.json").read_text())


@pytest.mark.parametrize("case", ANSWERS)
def test_estimates_split_evidence_and_ranks(case):
    (name, measure), theirs = case.split(), ANSWERS[case]
    arms = pd.read_csv(DATA / f"{name}.csv")
    fit = network(arms, effect="followup", measure=measure, df="normal", direction="lower")
    assert fit.tau2 == pytest.approx(theirs["tau2"], rel=1e-3, abs=1e-5)
    assert fit.ranking.set_index("treatment").p_score.to_dict() == pytest.approx(theirs["p_score"], abs=1e-4)
    ours = fit.evidence.assign(se=fit.comparisons.se).set_index(["treatment", "versus"])
    backwards = ours.swaplevel()
    backwards[["network", "direct", "indirect"]] *= -1
    expected = pd.DataFrame(theirs["comparisons"]).set_index(["first", "second"]).astype(float)
    found = pd.concat([ours, backwards]).loc[expected.index, expected.columns]
    assert len(expected) == len(ours)
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)
    test = fit.inconsistency
    assert ((test.q, test.df) if test else (0, 0)) == pytest.approx(
        (theirs["q"], theirs["df"]), rel=1e-4, abs=1e-8
    )
