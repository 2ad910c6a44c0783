import itertools

import numpy as np
import pytest
import statsmodels.formula.api as smf
from dense import Dense
from reviews import people, review, summarised
from scipy import optimize, stats

import pseudoipd as ipd
from pseudoipd.models.one_stage.blocks import Arms
from pseudoipd.models.one_stage.solution import solve
from pseudoipd.settings import choices

FIELDS = ("study", "variance", "method", "covariance")
MODELS = [
    dict(zip((*FIELDS, "interaction"), values, strict=True))
    for values in itertools.product(*map(choices, FIELDS), (False, True))
]
SOME_MODELS = MODELS[::5]


def named(model):
    return "-".join(map(str, model.values()))


def figures(fit):
    return np.array([fit.estimate, fit.se, *fit.ci, *fit.prediction, np.sqrt(fit.tau2)])


@pytest.mark.parametrize("model", MODELS, ids=named)
def test_likelihood_and_kenward_roger_equal_the_dense_ones(model):
    rows = people(MODELS.index(model))
    fit, dense = ipd.one_stage(ipd.read(summarised(rows)), **model, df="kenward-roger"), Dense(rows, **model)
    theta = dense.parameters_of(fit)
    loglik, beta, _, _ = dense.at(theta)
    assert fit.converged
    assert fit.loglik == pytest.approx(loglik, abs=1e-8)
    assert fit.parameters == len(theta) + (model["method"] == "ML") * len(beta)
    for position, term in enumerate([fit, fit.interaction, fit.across][: 3 if model["interaction"] else 1]):
        assert (term.estimate, term.se, term.df) == pytest.approx(
            (beta[position], *dense.kenward_roger(theta, position))
        )


@pytest.mark.parametrize("variance", choices("variance"))
@pytest.mark.parametrize("study", choices("study"))
@pytest.mark.parametrize("method", choices("method"))
def test_a_table_with_no_baseline_has_the_dense_likelihood(study, variance, method):
    rows, model = people(3), {"study": study, "variance": variance, "method": method}
    fit = ipd.one_stage(
        ipd.read(summarised(rows).drop(columns=["mean_baseline", "sd_baseline", "r"])), **model
    )
    dense = Dense(rows, **model, baseline=False)
    loglik, beta, _, _ = dense.at(dense.parameters_of(fit))
    assert (fit.loglik, fit.estimate) == pytest.approx((loglik, beta[0]))


@pytest.mark.parametrize("variance", choices("variance"))
@pytest.mark.parametrize("method", choices("method"))
def test_satterthwaite_equals_numerical_derivatives(variance, method):
    rows = people(5, k=4, tau=6)
    fit = ipd.one_stage(ipd.read(summarised(rows)), variance=variance, method=method, df="satterthwaite")
    dense = Dense(rows, variance=variance, method=method)
    assert not fit.boundary
    assert fit.df == pytest.approx(dense.satterthwaite(dense.parameters_of(fit), 0), rel=1e-4)


@pytest.mark.parametrize(
    "model", [{}, {"method": "ML", "variance": "group"}, {"study": "random", "variance": "common"}]
)
def test_the_profile_interval_ends_where_the_dense_likelihood_falls(model):
    rows = people(8, k=5, tau=6, largest=9)
    fit, dense = ipd.one_stage(ipd.read(summarised(rows)), **model), Dense(rows, **model)
    count = len(dense.pairs)
    entries = tuple(np.transpose(dense.pairs))

    def deviance(free, tau2):
        root = np.zeros((max(entries[0]) + 1,) * 2)
        root[entries] = [np.sqrt(tau2), *free[: count - 1]]
        return -2 * dense.at(np.concatenate([(root @ root.T)[entries], np.exp(free[count - 1 :])]))[0]

    assert 0 < fit.tau2_ci[0] < fit.tau2 < fit.tau2_ci[1]
    for end in fit.tau2_ci:
        best = optimize.minimize(deviance, np.ones(len(dense.parts) - 1), args=(end,)).fun
        assert best + 2 * fit.loglik == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-3)


def test_a_common_effect_with_one_variance_is_least_squares():
    rows = people(1)
    ols = smf.ols("y ~ x + C(study) * baseline", rows).fit()
    fit = ipd.one_stage(ipd.read(summarised(rows)), variance="common", random_treatment=False)
    assert (fit.estimate, fit.se, fit.df, fit.p) == pytest.approx(
        (ols.params.x, ols.bse.x, ols.df_resid, ols.pvalues.x)
    )
    assert (fit.tau2, fit.prediction, fit.tau2_ci) == (0, None, None)


def test_a_common_interaction_gives_the_papers_table_4():
    fit = ipd.one_stage(ipd.example("sleep_apnea"), interaction=True, random_interaction=False)
    assert (fit.interaction.estimate, fit.interaction.se, fit.loglik) == pytest.approx(
        (-0.399, 0.074, -1313.441), abs=1e-3
    )


@pytest.mark.parametrize("model", SOME_MODELS, ids=named)
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_results_follow_a_change_of_unit(model, unit):
    rows = people(11)
    scaled = rows.assign(baseline=(rows.baseline + 300) * unit, y=(rows.y + 300) * unit)
    plain, other = (ipd.one_stage(ipd.read(summarised(each)), **model) for each in (rows, scaled))
    assert figures(other) / unit == pytest.approx(figures(plain), rel=1e-5, abs=1e-5)
    assert other.boundary == plain.boundary


@pytest.mark.parametrize("model", SOME_MODELS, ids=named)
def test_results_follow_a_reordering_and_a_swap_of_arms(model):
    rows = people(12)
    plain, shuffled, swapped = (
        ipd.one_stage(ipd.read(summarised(each)), **model)
        for each in (rows, rows.sample(frac=1, random_state=1), rows.assign(x=1 - rows.x))
    )
    assert figures(shuffled) == pytest.approx(figures(plain), rel=1e-5, abs=1e-5)
    assert (-swapped.estimate, swapped.se, swapped.loglik) == pytest.approx(
        (plain.estimate, plain.se, plain.loglik), rel=1e-5
    )


def test_the_cap_is_the_equal_weights_interval():
    table = summarised(people(2, tau=0))
    table.loc[:1, "n"] = 50_000
    trials = ipd.read(table)
    fit, uncapped = ipd.one_stage(trials), ipd.one_stage(trials, df="kenward-roger")
    se = np.sqrt((fit.studies.se**2 + fit.tau2).sum()) / 6
    assert fit.capped
    assert fit.ci[1] < uncapped.ci[1]
    assert (fit.se, fit.df) == pytest.approx((se, 5), rel=0.05)
    assert fit.ci[1] - fit.estimate == pytest.approx(stats.t.ppf(0.975, 5) * fit.se)
    assert fit.p == pytest.approx(2 * stats.t.sf(abs(fit.estimate) / fit.se, 5))
    assert fit.prediction[0] <= fit.ci[0] < fit.ci[1] <= fit.prediction[1]


@pytest.mark.parametrize(
    ("k", "options", "advice", "simpler"),
    [
        (1, {}, "random_treatment=False", {"random_treatment": False}),
        (2, {"interaction": True}, "effect='interaction'", {}),
        (2, {"study": "random"}, "covariance='diagonal'", {"study": "random", "covariance": "diagonal"}),
    ],
)
def test_too_few_trials_are_told_what_will_work(k, options, advice, simpler):
    trials = review(1, k=k)
    with pytest.raises(ipd.DataError, match=advice):
        ipd.one_stage(trials, **options)
    assert ipd.one_stage(trials, **simpler).converged


def test_equal_trial_means_have_no_across_slope():
    with pytest.raises(ipd.DataError, match="same mean baseline"):
        ipd.one_stage(ipd.read(summarised(people(1)).assign(mean_baseline=50.0)), interaction=True)


def test_a_failed_member_does_not_end_its_batch():
    arms = ipd.one_stage(review(4)).solution.arms
    batch = Arms(**vars(arms) | {"r": np.concatenate([arms.r, np.nan * arms.r, arms.r])})
    solution = solve(batch, ipd.Settings())
    assert solution.optimum.converged.tolist() == [True, False, True]
    assert solution.effect.estimate[[0, 2]] == pytest.approx(ipd.one_stage(review(4)).estimate)


@pytest.mark.parametrize("seed", range(4))
def test_arm_variances_reach_the_best_of_their_many_maxima(seed):
    table = summarised(people(seed, k=3))
    table["r"] = [0.98, -0.98] * 3
    rows = ipd.pseudo_ipd(ipd.read(table), seed=1).rename(columns={"treated": "x", "followup": "y"})
    dense = Dense(rows, variance="arm", method="ML")
    starts = ([1, *noisy, *(3 - np.array(noisy))] for noisy in itertools.product((0, 3), repeat=3))
    ends = [
        optimize.minimize(lambda t: -dense.at(np.r_[t[0] ** 2, np.exp(t[1:])])[0], start).fun
        for start in starts
    ]
    assert np.ptp(ends) > 0.1
    assert ipd.one_stage(ipd.read(table), variance="arm", method="ML").loglik >= -min(ends) - 1e-5
