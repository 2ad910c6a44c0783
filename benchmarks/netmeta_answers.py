"""Rewrite the answers from netmeta that tests/models/contrasts/test_netmeta.py holds us to. Needs R."""

import json
from pathlib import Path

import pandas as pd
from harness import run_r

DATA = Path(__file__).parents[1] / "tests/models/contrasts/data"
R_ANSWERS = """
suppressMessages(library(netmeta))
pairs <- if (is.null(d$events)) {
  pairwise(arm, n = n, mean = mean_followup, sd = sd_followup, studlab = study, data = d, sm = "MD")
} else pairwise(arm, n = n, event = events, studlab = study, data = d, sm = "%s",
                RR.Cochrane = TRUE)  # a zero cell adds 1 to each n, as here
net <- netmeta(pairs, method.tau = "REML", small.values = "desirable", control = list(rel.tol = 1e-10))
split <- netsplit(net)
between <- netmeta:::decomp.tau(net, tau.preset = sqrt(%r))$Q.decomp["Between designs", ]
ends <- do.call(rbind, strsplit(split$comparison, ":"))
list(
  tau2 = net$tau2, q = between$Q, df = between$df, p_score = as.list(netrank(net)$ranking.random),
  comparisons = as.list(data.frame(
    first = ends[, 1], second = ends[, 2], network = split$random$TE, se = split$random$seTE,
    direct = split$direct.random$TE, direct_se = split$direct.random$seTE,
    indirect = split$indirect.random$TE, indirect_se = split$indirect.random$seTE, p = split$compare.random$p
  ))
)
"""

if __name__ == "__main__":
    from pseudoipd.models.contrasts.network import network

    answers = {}
    for name, measure in (
        ("network_k20", "MD"),
        ("network_k8", "MD"),
        ("stowe", "MD"),
        ("smoking", "OR"),
        ("smoking", "RR"),
    ):
        arms = pd.read_csv(DATA / f"{name}.csv")
        # netmeta estimates the variance within designs by moments, so it is given ours, which is by REML.
        within = network(arms, effect="followup", measure=measure).inconsistency
        answers[f"{name} {measure}"] = run_r(R_ANSWERS % (measure, within.tau2 if within else 0), d=arms)
    (DATA / "netmeta_answers.json").write_text(json.dumps(answers) + "\n")
