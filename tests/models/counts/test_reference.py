"""Against R 4.2.2 (metafor 3.8-1, lme4 1.1-31), dense-grid integration and a separately written PQL.

In reference.csv, `exact` is maximum likelihood by the trapezoid rule, `laplace` and `aghq` are glmer's, and
`pql_reml` is PQL with REML in the working model. Closed forms must agree to 1e-6, REML and PQL to 1e-4, and
the rest to 1e-3, which is what the peers' own optimisers reach.
"""

from pathlib import Path

import pandas as pd
import pytest

import pseudoipd as ipd

ROWS = list(pd.read_csv(Path(__file__).with_name("reference.csv")).itertuples())
METHODS = {
    "exact": ({}, 1e-3),
    "aghq": ({"nodes": 25}, 1e-3),
    "laplace": ({"method": "laplace"}, 1e-3),
    "pql_reml": ({"method": "pql"}, 1e-4),
    "ml": ({}, 1e-6),
    "closed_form": ({}, 1e-6),
    "fixed": ({"tau2_method": "FE"}, 1e-6),
    "dl": ({"tau2_method": "DL", "test": "z"}, 1e-6),
    "dl_drop00": ({"tau2_method": "DL", "test": "z", "drop_double_zeros": True}, 1e-6),
    "reml": ({"test": "z"}, 1e-4),
    "reml_hk": ({"test": "knha"}, 1e-4),
    "reml_drop00": ({"test": "z", "drop_double_zeros": True}, 1e-4),
}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.dataset}-{row.model}-{row.method}")
def test_matches_the_reference(row):
    options, tolerance = METHODS[row.method]
    fit = ipd.binary(ipd.example(row.dataset), row.model, **options)
    for name in ("estimate", "se", "tau2", "sigma2", "rho", "loglik"):
        if pd.notna(expected := getattr(row, name)):
            assert getattr(fit, name) == pytest.approx(expected, abs=tolerance), name
    assert fit.converged
    assert fit.boundary == (row.status == "boundary")
