"""Interval regression on unusual quantiles, against a plain implementation built on scipy.stats."""

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from pseudoipd import from_quantiles

# Each family by its mean and the log of one more parameter, on a scale from 0 to 200.
PLAIN = {
    "normal": lambda mean, other: stats.norm(mean, 10 * other),
    "lognormal": lambda mean, other: stats.lognorm(other, scale=mean * np.exp(-(other**2) / 2)),
    "gamma": lambda mean, other: stats.gamma(other, scale=mean / other),
    "weibull": lambda mean, other: stats.weibull_min(other, scale=mean / special.gamma(1 + 1 / other)),
    "beta": lambda mean, other: stats.beta(other, other * (200 - mean) / mean, scale=200),
}
REPORTS = {
    "deciles": dict(zip(np.arange(1, 10) / 10, [11, 16, 19, 24, 28, 33, 39, 47, 62], strict=True)),
    "tails": {0.05: 9, 0.95: 74},
    "lopsided": {0: 4, 0.5: 28, 0.9: 61},
}
N = 83


def hidden(quantiles):
    return np.diff([0, *(1 + p * (N - 1) for p in quantiles), N + 1]) - 1


def plain_loglik(distribution, quantiles):
    x = list(quantiles.values())
    return distribution.logpdf(x).sum() + hidden(quantiles) @ np.log(np.diff([0, *distribution.cdf(x), 1]))


@pytest.mark.parametrize("family", PLAIN)
@pytest.mark.parametrize("report", REPORTS)
@pytest.mark.filterwarnings("ignore:divide by zero")  # Powell tries absurd parameters
def test_the_fit_is_the_maximum_of_the_likelihood(family, report):
    quantiles = REPORTS[report]
    found = optimize.minimize(
        lambda logs: -plain_loglik(PLAIN[family](*np.exp(logs)), quantiles),
        [np.log(30), 0.5],
        method="Powell",
        options={"xtol": 1e-5, "ftol": 1e-9},
    )
    expected = PLAIN[family](*np.exp(found.x))
    arm = from_quantiles(N, quantiles, family=family, bounds=(0, 200), conditional=False)
    assert (arm.mean, arm.sd) == pytest.approx((expected.mean(), expected.std()), rel=1e-4)
    assert arm.families[family].loglik == pytest.approx(-found.fun, abs=1e-6)


@pytest.mark.parametrize("family", PLAIN)
def test_a_reported_mean_constrains_the_fit(family):
    quantiles = REPORTS["tails"]
    found = optimize.minimize_scalar(
        lambda other: -plain_loglik(PLAIN[family](31, other), quantiles), bounds=(0.3, 4), method="bounded"
    )
    arm = from_quantiles(N, quantiles, mean=31, family=family, bounds=(0, 200), conditional=False)
    assert arm.mean == 31
    assert arm.sd == pytest.approx(PLAIN[family](31, found.x).std(), rel=1e-4)
    assert arm.se == pytest.approx(arm.sd / np.sqrt(N))


@pytest.mark.parametrize("family", PLAIN)
def test_conditional_moments_match_numerical_integration(family):
    quantiles = REPORTS["lopsided"]
    arm = from_quantiles(N, quantiles, family=family, bounds=(0, 200))
    x = np.array(list(quantiles.values()))
    gaps = [(4, 28), (28, 61), (61, 200 if family == "beta" else 5000)]

    def integral(power, gap):
        return integrate.quad(lambda at: at**power * arm.families[family].density(at), *gap)[0]

    first, second = (np.array([integral(power, gap) / integral(0, gap) for gap in gaps]) for power in (1, 2))
    counts = hidden(quantiles)[1:]
    mean = (x.sum() + counts @ first) / N
    # E[sum of squares] - n E[mean^2], where the hidden values are independent.
    squares = x @ x + counts @ second - N * mean**2 - counts @ (second - first**2) / N
    assert (arm.mean, arm.sd) == pytest.approx((mean, np.sqrt(squares / (N - 1))), rel=1e-6)


def test_a_fully_reported_sample_gives_its_own_moments():
    sample = [2.0, 3.5, 4.0, 7.0, 15.0]
    arm = from_quantiles(5, dict(zip([0, 0.25, 0.5, 0.75, 1], sample, strict=True)))
    assert (arm.mean, arm.sd) == pytest.approx((np.mean(sample), np.std(sample, ddof=1)))


def test_an_outlier_in_the_upper_tail_is_treated_like_one_in_the_lower():
    p = [0.25, 0.5, 0.75, 0.9999]
    x = np.array([-1, 0, 1, 60])
    upper = from_quantiles(10**5, dict(zip(p, x, strict=True)))
    lower = from_quantiles(10**5, dict(zip(1 - np.array(p), -x, strict=True)))
    assert (upper.mean, upper.sd) == pytest.approx((-lower.mean, lower.sd), rel=1e-5)


@pytest.mark.parametrize("method", ["ir", "luo_wan", "luo_shi", "qe", "bc", "mln"])
def test_curves_are_a_distribution_with_the_estimated_mean(method):
    arm = from_quantiles(200, {0.25: 22, 0.5: 28, 0.75: 36}, method=method, conditional=False)
    rows = [row for row in arm.curves(400) if row["family"] == "average"]
    x, density, cdf = (np.array([row[name] for row in rows]) for name in ("x", "density", "cdf"))
    assert integrate.cumulative_trapezoid(density, x) == pytest.approx(cdf[1:] - cdf[0], abs=1e-4)
    assert np.interp([22, 28, 36], x, cdf) == pytest.approx([0.25, 0.5, 0.75], abs=0.03)
    assert np.trapezoid(x * density, x) / np.trapezoid(density, x) == pytest.approx(arm.mean, rel=0.02)
    assert sum(arm.weights.values()) == pytest.approx(1)
