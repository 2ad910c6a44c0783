"""Time each preset's headline, with its heterogeneity, beside the R package that it matches. Needs meta and metafor.

python benchmarks/presets.py      under a minute
"""

from functools import partial

import numpy as np
import pandas as pd
from harness import generated, run_r, seconds, show

import pseudoipd as ipd

PEERS = """
suppressMessages({library(meta); library(metafor)}); settings.meta("RevMan5", quietly = TRUE)
a <- subset(arms, arm == "treatment"); b <- subset(arms, arm == "control")
effects <- function(measure) escalc(measure, m1i = a$mean_followup, sd1i = a$sd_followup, n1i = a$n,
                                    m2i = b$mean_followup, sd2i = b$sd_followup, n2i = b$n)
sapply(list(
  function() metacont(a$n, a$mean_followup, a$sd_followup, b$n, b$mean_followup, b$sd_followup, sm = "SMD"),
  function() metabin(a$events, a$n, b$events, b$n, sm = "RR", warn = FALSE),
  function() confint(rma(effects("MD"), test = "knha")),
  function() confint(rma(effects("ROM")))
), seconds, budget = 0.5)
"""
CASES = (("revman5", "SMD"), ("revman5", "RR"), ("cochrane", "MD"), ("metafor", "ROM"))


def headline(trials: ipd.Trials, preset: str, measure: str) -> object:
    fit = ipd.analyse(trials, preset=preset, measure=measure).primary
    return fit.ci, fit.tau2_ci, fit.i2, fit.i2_ci, fit.prediction


def rows(k: int) -> list[dict]:
    means = generated(k, seed=k)
    counts = means[["study", "arm", "n"]].assign(
        events=np.random.default_rng(k).binomial(means.n.astype(int), 0.04)
    )
    peers, found = run_r(PEERS, arms=pd.concat([means, counts.events], axis=1)), []
    for (preset, measure), peer in zip(CASES, peers, strict=True):
        ours = seconds(
            partial(headline, ipd.read(counts if measure == "RR" else means), preset, measure), 0.5
        )
        times = {"R, ms": 1e3 * peer, "ours, ms": 1e3 * ours, "times faster": peer / ours}
        found.append({"trials": k, "preset": preset, "measure": measure, **times})
    return found


if __name__ == "__main__":
    show(row for k in (5, 20, 200) for row in rows(k))
