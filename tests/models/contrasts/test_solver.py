"""The solver against whole matrices and a general-purpose optimiser."""

import numpy as np
import pytest
from scipy import linalg, optimize

from pseudoipd.models.contrasts.inference import infer
from pseudoipd.models.contrasts.solver import solve
from pseudoipd.models.contrasts.vectors import Clusters, Residuals, turned


class Case:
    def __init__(self, seed, network):
        rng = np.random.default_rng(seed)
        self.network, k = network, rng.integers(5, 9)
        self.clusters = Clusters(np.repeat(np.arange(k), [3, *rng.integers(1, 4, k - 1)]))
        roots = [rng.normal(size=(m, m + 2)) * rng.lognormal(-1, 1) for m in self.clusters.sizes]
        self.v = linalg.block_diag(*(root @ root.T for root in roots))
        self.n = n = len(self.v)
        self.x = np.column_stack([np.ones(n), rng.normal(2000, 3, n)])
        same = 1.0 * (self.clusters.trial[:, None] == self.clusters.trial)
        self.parts = [(same + np.eye(n)) / 2] if network else [same, np.eye(n)]
        total = self.v + sum(rng.choice([0, 0.3, 3]) * part for part in self.parts)
        self.y = rng.multivariate_normal(np.zeros(n), total)
        df = rng.integers(6, 30, k).astype(float)
        self.own = Residuals(df, rng.chisquare(df)[None]) if network else None

    def solve(self, present=None):
        blocks = [self.v[rows[:, :, None], rows[:, None]][None] for rows in self.clusters.blocks]
        options = {"network": self.network, "residuals": self.own, "present": present}
        return solve(turned(self.clusters, self.y[None], blocks, self.x, **options))

    def matrices(self, theta, scale):
        total = self.v * scale[self.clusters.trial] + np.tensordot(theta, self.parts, 1)
        w = np.linalg.inv(total)
        phi = np.linalg.inv(self.x.T @ w @ self.x)
        return total, w, phi, w - w @ self.x @ phi @ self.x.T @ w

    def deviance(self, theta, scale):
        total, _, phi, p = self.matrices(theta, scale)
        own = (self.own.df * np.log(scale) + self.own.squares / scale).sum() if self.own else 0
        return np.linalg.slogdet(total)[1] - np.linalg.slogdet(phi)[1] + self.y @ p @ self.y + own

    def found(self, solution):
        return solution.theta[-len(self.parts) :, 0], solution.fit.scale[0]


@pytest.mark.parametrize("network", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_no_optimiser_finds_a_higher_likelihood(seed, network):
    case = Case(seed, network)
    solution, count, k = case.solve(), len(case.parts), len(case.clusters.sizes)

    def deviance(values):
        return case.deviance(values[:count] ** 2, np.exp(values[count:]) if network else np.ones(k))

    starts = (np.r_[[size] * count, np.zeros(k * network)] for size in (0.1, 2))
    best = min(optimize.minimize(deviance, start, method="L-BFGS-B").fun for start in starts)
    assert solution.converged[0]
    assert case.deviance(*case.found(solution)) < best + 1e-6


@pytest.mark.parametrize("network", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_kenward_roger_by_its_definition(seed, network):
    case = Case(seed, network)
    solution = case.solve()
    theta, scale = case.found(solution)
    _, w, phi, p = case.matrices(theta, scale)
    parts = case.parts + [case.v * (case.clusters.trial == i) for i in range(len(scale)) if network]
    information = np.array([[np.trace(p @ a @ p @ b) / 2 for a in parts] for b in parts])
    if network:
        information[1:, 1:] += np.diag(case.own.df / scale**2 / 2)
    inverse, loading = np.linalg.inv(information), w @ case.x @ phi[1]
    moved = np.array(parts) @ loading
    slopes = moved @ loading
    found = infer(solution, np.array([[0.0, 1.0]]), "kenward-roger", 0.95)[0, 0]
    assert found.estimate == pytest.approx(loading @ case.y, rel=1e-6)
    assert found.se**2 == pytest.approx(phi[1, 1] + 2 * (inverse * (moved @ p @ moved.T)).sum(), rel=1e-6)
    assert found.df == pytest.approx(2 * phi[1, 1] ** 2 / (slopes @ inverse @ slopes), rel=1e-6)


@pytest.mark.parametrize(("seed", "network"), [(46, True), (548, True), (972, False), (1297, False)])
def test_the_higher_of_two_close_maxima(seed, network):
    test_no_optimiser_finds_a_higher_likelihood(seed, network)
