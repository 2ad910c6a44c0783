import numpy as np
import pytest
from counted import parsed
from scipy import optimize, special, stats

import pseudoipd as ipd
from pseudoipd.models.counts import binary_batch

RARE = parsed("0/40 v 5/41; 9/50 v 1/52; 1/30 v 0/30; 0/25 v 7/26; 3/60 v 4/58; 0/20 v 0/21; 14/70 v 2/66")


def restricted_deviance(fit, tau):
    """The random model on a plain grid, maximised by a general optimiser, with the effect's variance by differences."""
    first, second = np.linspace(-5, 5, 101)[:, None, None, None], np.linspace(-5, 5, 21)[:, None, None]
    weights = np.exp(-(first**2 + second**2) / 2)[..., 0]

    def deviance(parameters):
        effect, intercept, shared, own = parameters
        logits = intercept + shared * first + own * second + (effect + tau * first) * np.array([-0.5, 0.5])
        arms = fit.events * logits - fit.n * np.logaddexp(0, logits)
        return -2 * special.logsumexp(arms.sum(-1), (0, 1), weights).sum()

    top = optimize.minimize(deviance, [0, -3, 0, 0.5])
    steps = 1e-3 * np.eye(4)
    corners = [
        [
            deviance(top.x + a + b)
            - deviance(top.x + a - b)
            + deviance(top.x - a - b)
            - deviance(top.x - a + b)
            for a in steps
        ]
        for b in steps
    ]
    return top.fun - np.log(np.linalg.inv(np.array(corners) / 8e-6)[0, 0])


def test_the_limits_are_where_an_independent_profile_rises_by_chi_squared():
    fit = ipd.binary(RARE)
    lowest = min(restricted_deviance(fit, factor * np.sqrt(fit.tau2)) for factor in (1.1, 1.2, 1.3))
    assert fit.tau2_ci_rule == "profile"
    rise = restricted_deviance(fit, np.sqrt(fit.tau2_ci[0])) - lowest
    assert rise == pytest.approx(stats.chi2.ppf(0.95, 1), abs=0.15)


@pytest.mark.parametrize("model", ["random", "stratified"])
def test_huge_trials_give_the_restricted_profile_of_their_log_odds_ratios(model):
    fit = ipd.binary(
        parsed(
            "900/9000 v 2000/9000; 1500/9000 v 1400/9000; 700/9000 v 1900/9000; "
            "3000/9000 v 3300/9000; 2100/9000 v 4000/9000; 800/9000 v 900/9000"
        ),
        model,
    )
    y, v = fit.contributions.estimate, fit.contributions.variance

    def deviance(tau2):
        weight = 1 / (v + tau2)
        return weight @ (y - np.average(y, weights=weight)) ** 2 - np.log(weight).sum() + np.log(weight.sum())

    lowest = optimize.minimize_scalar(deviance, bounds=(0, 5)).fun
    assert [deviance(end) - lowest for end in fit.tau2_ci] == pytest.approx([3.84, 3.84], abs=0.1)


def test_the_interval_covers_when_most_arms_have_no_events():
    scenario = ipd.BinaryScenario(sizes=(98,) * 4 + (10,) * 11, sigma2=4, tau2=4, rho=0.5, intercept=-2.94)
    fits = binary_batch(*scenario.draw(np.random.default_rng(1), 100), ipd.Settings())
    low, high = fits.tau2_ci[fits.converged].T
    assert ((low <= 4) & (high >= 4)).mean() > 0.9
