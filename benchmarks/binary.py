"""The default binary model, with 9 nodes, beside lme4's Laplace fit of it. Needs R with lme4.

Both fit the same freshly drawn 15-trial reviews from their counts. Times are per fit.
"""

import numpy as np
import pandas as pd
from harness import run_r, seconds, show

import pseudoipd as ipd
from pseudoipd.models.counts import binary_batch
from pseudoipd.simulation import BinaryScenario

SINGLES, BATCH = 15, 500
SIZES = {"500 patients": (98,) * 4 + (10,) * 11, "3,000 patients": (588,) * 4 + (59,) * 11}

GLMER = """
suppressMessages(library(lme4))
arms$z <- ifelse(arms$arm == "treatment", 0.5, -0.5)
fit <- function(d) suppressMessages(suppressWarnings(
  glmer(cbind(events, n - events) ~ z + (z | study), family = binomial, data = d)
))
reviews <- unname(split(arms, arms$review))
list(
  estimate = sapply(reviews, function(d) fixef(fit(d))[["z"]]),
  seconds = sapply(reviews, function(d) seconds(function() fit(d), 0.2))
)
"""


def table(events: np.ndarray, n: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "study": np.repeat([f"Trial {number}" for number in range(len(n))], 2),
            "arm": ["control", "treatment"] * len(n),
            "n": n.ravel(),
            "events": events.ravel(),
        }
    )


def compare(label: str, scenario: BinaryScenario, rng: np.random.Generator) -> dict[str, object]:
    events, n = scenario.draw(rng, BATCH)
    tables = [table(events[review], n[review]) for review in range(SINGLES)]
    peer = run_r(GLMER, arms=pd.concat(frame.assign(review=review) for review, frame in enumerate(tables)))
    reviews = [ipd.read(frame) for frame in tables]
    single = np.median([seconds(lambda trials=trials: ipd.binary(trials), 0.2) for trials in reviews])
    batched = seconds(lambda: binary_batch(events, n, ipd.Settings())) / BATCH
    laplace = [ipd.binary(trials, method="laplace").estimate for trials in reviews]
    glmer = np.median(peer["seconds"])
    return {
        "reviews": label,
        "glmer ms": 1e3 * glmer,
        "single ms": 1e3 * single,
        "times faster": glmer / single,
        "batched ms": 1e3 * batched,
        "times faster, batched": glmer / batched,
        "median Laplace difference": np.median(np.abs(np.subtract(laplace, peer["estimate"]))),
    }


if __name__ == "__main__":
    rng = np.random.default_rng()
    show(
        compare(
            f"{name}, variances {size}", BinaryScenario(sizes=sizes, tau2=size, sigma2=size, rho=0.5), rng
        )
        for name, sizes in SIZES.items()
        for size in (1, 4)
    )
