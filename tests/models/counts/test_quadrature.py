import numpy as np
import pytest
from counted import counted
from scipy import optimize, special, stats

import pseudoipd as ipd
from pseudoipd.models.counts.quadrature import marginal
from pseudoipd.simulation import BinaryScenario


def trials_at_random(seed, largest):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, largest, (2, 12)).astype(float)
    events = rng.binomial(n.astype(int), rng.uniform(0, 0.6, n.shape)).astype(float)
    return rng.normal(0, 0.8, (5, 12)), events, n, np.zeros_like(n)


@pytest.mark.parametrize("nodes", [(1, 1), (2, 2), (3, 1), (9, 9)])
@pytest.mark.parametrize("largest", [10, 5000])
def test_the_gradient_is_that_of_the_approximation_itself(nodes, largest):
    coefficients, *data = trials_at_random(largest, largest)
    steps = 1e-5 * np.eye(5)[..., None]
    up, down = (
        [marginal(coefficients + sign * step, *data, nodes).loglik for step in steps] for sign in (1, -1)
    )
    numeric = np.subtract(up, down) / 2e-5
    np.testing.assert_allclose(marginal(coefficients, *data, nodes).gradient, numeric, rtol=1e-5, atol=1e-5)


def on_a_grid(first, second, events, n):
    """Each trial's log likelihood, less its binomial coefficients, from the arms' logits over a grid."""
    u = np.linspace(-8, 8, 129)
    u1, u2 = (axis.reshape(-1, 1) for axis in np.meshgrid(u, u))
    terms = stats.norm.logpdf(u1) + stats.norm.logpdf(u2) + 2 * np.log(u[1] - u[0])
    for logit, cases, size in zip((first(u1, u2), second(u1, u2)), events, n, strict=True):
        terms = terms + cases * logit - size * np.logaddexp(0, logit)
    return special.logsumexp(terms, axis=0)


def test_many_nodes_give_the_integral():
    coefficients, events, n, guess = trials_at_random(1, 30)
    mean1, mean2, a, b, c = coefficients
    exact = on_a_grid(lambda u, _: mean1 + a * u, lambda u, w: mean2 + b * u + c * w, events, n)
    np.testing.assert_allclose(marginal(coefficients, events, n, guess, (31, 31)).loglik, exact, atol=1e-6)


@pytest.mark.parametrize("seed", range(2))
def test_a_general_optimiser_on_a_dense_grid_finds_the_same_fit(seed):
    (events,), (n,) = BinaryScenario(sizes=[40] * 6, rho=0.5).draw(np.random.default_rng(seed), 1)

    def deviance(values):
        intercept, effect, sigma, along, apart = values

        def arm(z):
            return lambda u, w: intercept + sigma * u + z * (effect + along * u + apart * w)

        return -on_a_grid(arm(-0.5), arm(0.5), events.T, n.T).sum()

    best = optimize.minimize(deviance, [-1, 0, 1, 0.1, 1])
    fit = ipd.binary(counted(events, n), nodes=21)
    assert fit.estimate == pytest.approx(best.x[1], abs=1e-4)
    assert fit.tau2 == pytest.approx(best.x[3] ** 2 + best.x[4] ** 2, abs=1e-3)
    assert fit.loglik == pytest.approx(np.log(special.comb(n, events)).sum() - best.fun, abs=1e-5)
