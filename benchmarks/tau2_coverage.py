"""How often the 95% interval for tau2 holds the true value, in simulated reviews of event counts.

python benchmarks/tau2_coverage.py [REPLICATES=400] [MODEL=random]      about a minute
"""

import sys

import numpy as np
from harness import show

import pseudoipd as ipd
from pseudoipd.models.counts import MODELS, binary_batch
from pseudoipd.models.two_stage.heterogeneity import tau2_interval
from pseudoipd.models.two_stage.regression import Observations
from pseudoipd.simulation.designs import coverage_grid

SMALL = [
    ipd.BinaryScenario(sizes=sizes, sigma2=0.3, tau2=tau2, rho=0.5, intercept=-2.94)
    for sizes in ((100,) * 10, (20000,) + (100,) * 9)
    for tau2 in (0.05, 1)
]


def row(scenario: ipd.BinaryScenario, settings: ipd.Settings, replicates: int) -> dict:
    events, n = scenario.draw(np.random.default_rng(1), replicates)
    fits = binary_batch(events, n, settings)
    used = fits.converged
    with np.errstate(all="ignore"):
        solution = MODELS[settings.binary_model].solve(1.0 * events[used], 1.0 * n[used], settings)
    alone = tau2_interval(Observations(solution.contrasts, solution.within), 0.95)

    def coverage(limits: np.ndarray) -> float:
        return 100 * np.mean((limits[:, 0] <= scenario.tau2) & (scenario.tau2 <= limits[:, 1]))

    return {
        "trials": len(scenario.sizes),
        "patients": sum(scenario.sizes),
        "events, %": round(100 / (1 + np.exp(-scenario.intercept))),
        "tau2": scenario.tau2,
        "Q-profile of the working contrasts": coverage(alone),
        "tau2_ci": coverage(fits.tau2_ci[used]),
    }


def main(replicates: str = "400", model: str = "random") -> None:
    settings = ipd.Settings(binary_model=model)
    show(row(scenario, settings, int(replicates)) for scenario in [*coverage_grid(), *SMALL])


if __name__ == "__main__":
    main(*sys.argv[1:])
