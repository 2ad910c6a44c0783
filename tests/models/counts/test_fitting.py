import numpy as np
import pytest
from counted import counted, parsed
from scipy import stats

import pseudoipd as ipd
from pseudoipd.models.counts import absolute_risks, binary_batch, likelihood, trial_contrasts
from pseudoipd.models.counts.logistic import fit_random
from pseudoipd.models.counts.tables import log_binomial_coefficients
from pseudoipd.simulation import BINARY_METHODS, BinaryScenario

every_method = pytest.mark.parametrize("options", BINARY_METHODS.values(), ids=BINARY_METHODS)

ORDINARY = (
    "17/33 v 16/33; 7/18 v 5/20; 51/119 v 37/127; 14/17 v 6/23; 17/32 v 16/56; 5/19 v 13/21; 7/55 v 3/31; "
    "36/59 v 31/59; 73/120 v 14/26; 35/77 v 22/63"
)
AWKWARD = {
    "ordinary": ORDINARY,
    "rare": "0/200 v 1/200; 1/150 v 0/150; 0/90 v 0/95; 2/400 v 5/410; 0/30 v 0/30",
    "huge": "5200/9000000 v 6100/9000000; 2400/4000000 v 2900/4100000; 3/800 v 1/800; 310/500000 v 350/500000",
    "identical": "10/50 v 20/50; 10/50 v 20/50; 10/50 v 20/50",
    "everybody": "10/10 v 12/12; 9/10 v 7/10; 20/20 v 15/20; 4/9 v 5/9",
    "flat ridge": "147/1001 v 290/999; 15/58 v 14/42; 14/51 v 14/49; 10/54 v 11/46; 15/51 v 14/49",
    "two": "3/40 v 9/40; 12/60 v 11/55",
}


@every_method
@pytest.mark.parametrize("table", AWKWARD.values(), ids=AWKWARD)
def test_awkward_tables_fit_and_account_for_every_trial(table, options):
    trials = parsed(table)
    fit = ipd.binary(trials, **options)
    assert fit.ci[0] < fit.estimate < fit.ci[1] < np.inf
    assert sorted([*fit.studies.study, *fit.set_aside.study]) == sorted(trials.studies)
    assert fit.studies.weight.sum() == pytest.approx(100)
    assert all(sentence.endswith(".") and "nan" not in sentence for _, sentence in fit.reporting)


def test_the_ordinary_table_agrees_with_glmer():
    # lme4 1.1-31: glmer(cbind(events, n - events) ~ z + (z | study), family = binomial)
    fit = ipd.binary(parsed(ORDINARY), method="laplace")
    assert (fit.estimate, fit.se, fit.loglik) == pytest.approx((0.45850, 0.19936, -65.10663), abs=1e-3)


def test_identical_trials_land_on_the_boundary_with_the_common_effect_answer():
    fit = ipd.binary(parsed(AWKWARD["identical"]))
    assert (fit.tau2, fit.sigma2, fit.rho, fit.boundary) == (0, 0, None, True)
    assert fit.estimate == pytest.approx(np.log(10 * 30 / (40 * 20)))
    assert fit.se == pytest.approx(np.sqrt((1 / 10 + 1 / 40 + 1 / 20 + 1 / 30) / 3), rel=1e-4)


@every_method
@pytest.mark.parametrize("seed", range(2))
def test_labels_and_order_do_not_matter(seed, options):
    rng = np.random.default_rng(seed)
    (events,), (n,) = BinaryScenario(sizes=rng.integers(10, 200, 7).tolist(), tau2=2).draw(rng, 1)
    fit = ipd.binary(counted(events, n), **options)
    for sign, other in (
        (-1, (events[:, ::-1], n[:, ::-1])),
        (-1, (n - events, n)),
        (1, (events[::-1], n[::-1])),
    ):
        again = ipd.binary(counted(*other), **options)
        assert (sign * again.estimate, again.se, again.tau2) == pytest.approx(
            (fit.estimate, fit.se, fit.tau2), abs=2e-5
        )
        assert again.p == pytest.approx(fit.p, abs=1e-4)


@every_method
def test_a_batch_equals_single_fits_and_an_empty_trial_is_absent(options):
    events, n = BinaryScenario(sizes=[150, 60, 40, 12, 12, 90]).draw(np.random.default_rng(4), 3)
    kept = ~np.eye(3, 6, dtype=bool)
    batch = binary_batch(events * kept[..., None], n * kept[..., None], ipd.Settings(**options))
    for member, rows in enumerate(kept):
        fit = ipd.binary(counted(events[member, rows], n[member, rows]), **options)
        found = batch.effect.low[member], batch.effect.high[member], batch.tau2[member]
        assert found == pytest.approx((*fit.ci, fit.tau2), abs=1e-4)


def test_the_higher_of_two_maxima_is_found():
    events, n = BinaryScenario(sizes=[40000] * 2 + [100] * 6, tau2=0.05, sigma2=0.3).draw(
        np.random.default_rng(3), 40
    )
    rng, best = np.random.default_rng(0), np.full(40, -np.inf)
    for _ in range(8):
        shared = np.column_stack([np.tile([0.2, -0.8], (40, 1)), rng.normal(size=(40, 3)) * [0.5, 0.2, 0.02]])
        start = likelihood.Point(shared, np.zeros((40, 8)), np.full(n.shape, -0.8))
        best = np.maximum(best, likelihood.maximise(likelihood.RANDOM, start, events, n, 1, 1e-4).loglik)
    found = fit_random(events, n, 1).loglik - log_binomial_coefficients(events, n)
    assert (found > best - 0.01).all()


@pytest.mark.parametrize(
    ("model", "dropping", "used"),
    [("random", False, 18), ("stratified", False, 17), ("bivariate", False, 18), ("bivariate", True, 17)],
)
def test_double_zeros(model, dropping, used):
    fit = ipd.binary(ipd.example("nielweise2007"), model, drop_double_zeros=dropping, test="t")
    assert (fit.k, fit.df) == (used, used - 1)
    assert dict(fit.set_aside_reasons) == ({} if used == 18 else {"Yucel_2004": "nobody had the event"})


@pytest.mark.parametrize(
    "model", ["random", "stratified", "bivariate", "two_stage", "common", "mantel_haenszel"]
)
def test_an_arm_without_events_has_no_finite_estimate(model):
    trials = parsed("0/50 v 3/50; 0/20 v 1/22; 0/80 v 0/80")
    with pytest.raises(ipd.DataError, match="no finite estimate, because no treated patient") as raised:
        ipd.binary(trials, model)
    assert "peto" in raised.value.choices["binary_model"]
    for keyword, (value, *_) in raised.value.choices.items():
        assert ipd.analyse(trials, **{"binary_model": model, keyword: value}).primary.estimate < 0
    assert ipd.binary(trials, measure="RD").estimate < 0
    assert "unreliable" in ipd.binary(trials, "peto").notes[0]


@pytest.mark.parametrize(
    ("table", "model", "reason"),
    [
        ("0/9 v 0/9; 0/5 v 0/6", "peto", "nobody had the event or everybody did"),
        ("0/9 v 3/9; 4/6 v 6/6", "stratified", "all point the same way"),
        ("0/9 v 3/9; 6/6 v 4/6", "random", "unbounded"),
        ("2/9 v 3/9", "random", "one usable trial"),
    ],
)
def test_other_tables_without_an_estimate(table, model, reason):
    with pytest.raises(ipd.DataError, match=reason):
        ipd.binary(parsed(table), model)


def test_a_fit_that_fails_says_so(monkeypatch):
    monkeypatch.setattr(likelihood, "_MAX_STEPS", 0)
    fit = ipd.binary(ipd.example("bcg"), "peto")
    with pytest.raises(ipd.DataError, match="did not converge"):
        ipd.binary(ipd.example("bcg"))
    batch = binary_batch(fit.events[None], fit.n[None], ipd.Settings())
    assert batch.exists[0] and not batch.converged[0] and np.isnan(batch.effect.estimate[0])


def test_a_rough_approximation_is_pointed_out():
    trials = parsed("0/60 v 1/60; 1/40 v 1/40; 14/50 v 2/50; 0/70 v 0/70; 0/30 v 9/30; 0/90 v 0/80")
    assert any("finer grid" in note for note in ipd.binary(trials, method="laplace").notes)
    assert not ipd.binary(trials, nodes=51).notes


def test_a_giant_trial_widens_the_interval_and_nothing_else():
    trials = parsed("3000/10000 v 3300/10000; 12/50 v 17/50; 16/50 v 15/50; 14/50 v 18/50; 15/50 v 14/50")
    fit, plain = ipd.binary(trials), ipd.binary(trials, test="t")
    assert plain.ci[1] - plain.estimate == pytest.approx(stats.t.ppf(0.975, 4) * plain.se)
    assert ipd.binary(trials, df="studies").ci == plain.ci
    assert (fit.estimate, fit.se) == (plain.estimate, plain.se)
    assert np.ptp(fit.ci) > 3 * np.ptp(plain.ci) and fit.capped and "own rule" in fit.interval
    assert fit.ci[1] - fit.estimate == pytest.approx(stats.t.ppf(0.975, fit.df) * fit.se)
    assert fit.p == pytest.approx(2 * stats.t.sf(abs(fit.estimate) / fit.se, fit.df))
    uncapped = ipd.binary(trials, test="kenward-roger")
    assert 0 < uncapped.df < fit.df and fit.p < uncapped.p <= 1 and uncapped.ci[1] > fit.ci[1]
    assert fit.prediction[0] <= fit.ci[0] and fit.tau2_ci[0] <= fit.tau2 <= fit.tau2_ci[1]


@pytest.mark.parametrize(
    ("model", "measure", "expected"),
    [
        ("two_stage", "RR", (-0.915045979, 0.2288)),
        ("mantel_haenszel", "RR", (-1.17777194, 0.218167944)),
        ("two_stage", "RD", (-0.0180072886, 0.0055620025)),
        ("mantel_haenszel", "RD", (-0.0242621874, 0.00422430916)),
    ],
)
def test_risk_ratios_and_differences_agree_with_metafor(model, measure, expected):
    # metafor 3.8-1: rma(measure=, method="DL") and rma.mh(measure=)
    fit = ipd.binary(ipd.example("nielweise2007"), model, measure=measure, test="z", tau2_method="DL")
    assert (fit.estimate, fit.se, fit.scale) == (*map(pytest.approx, expected), measure)


def test_the_model_is_never_switched():
    trials = ipd.example("bcg")
    assert ipd.binary(trials, measure="RR").model == "two_stage"
    with pytest.raises(ipd.DataError, match="odds ratios only") as raised:
        ipd.binary(trials, "random", measure="RR")
    assert raised.value.choices == {"binary_model": ["two_stage", "mantel_haenszel"]}
    with pytest.raises(ipd.DataError, match="not a measure for event counts"):
        ipd.binary(trials, measure="SMD")
    with pytest.raises(ipd.DataError, match="this model is for event counts"):
        ipd.binary(ipd.example("sleep_apnea"))


def test_a_cluster_trial_counts_for_less():
    events, n = np.array([[30, 20], [12, 9], [40, 44]]), np.array([[100, 100], [50, 50], [120, 120]])
    trials = counted(events, n, cluster_size=[21, np.nan, np.nan])
    fit = ipd.binary(trials, icc=0.05)
    np.testing.assert_allclose(fit.studies.se**2, trial_contrasts(events, n)[1] * [2, 1, 1])
    assert fit.noted("design_effect") == ("T0",)


@pytest.mark.parametrize(
    ("measure", "treated"), [("OR", 0.2 * 0.375 / (0.8 + 0.2 * 0.375)), ("RR", 0.1), ("RD", 0)]
)
def test_absolute_risks(measure, treated):
    fit = ipd.binary(parsed(AWKWARD["identical"]), "mantel_haenszel", measure=measure)
    risks = absolute_risks(fit, 0.2)
    assert (risks.treated_risk, risks.nnt) == pytest.approx((treated, 1 / (0.2 - treated)))
    assert risks.difference_ci[0] <= risks.difference < risks.difference_ci[1]
    assert "If 400 in 1,000" in absolute_risks(fit).sentence and "200 fewer" in absolute_risks(fit).sentence
    with pytest.raises(ipd.DataError, match="proportion"):
        absolute_risks(fit, 20)


@pytest.mark.parametrize("options", [{}, {"binary_model": "stratified"}])
def test_one_trial_gives_its_own_result(options):
    trials = parsed("20/90 v 31/90; 1/9 v 2/9")
    analysis = ipd.analyse(trials, exclude="T1", **options)
    own = np.log(20 * 59 / (70 * 31)), np.sqrt(1 / 20 + 1 / 70 + 1 / 31 + 1 / 59)
    for fit in (analysis.primary, ipd.binary(trials, exclude="T1")):
        assert (fit.estimate, fit.se) == pytest.approx(own)
        assert "its own result" in fit.notes[0] and "τ²" not in str(fit.reporting)
    assert "only one trial" in analysis.primary_reason


def test_the_sentence_on_absolute_risks_rounds_once_and_says_when_it_is_cut_off():
    trials = parsed(AWKWARD["identical"])
    halved = absolute_risks(ipd.binary(trials, "mantel_haenszel", measure="RR"), 0.0126).sentence
    assert halved.startswith("If 13 in 1,000") and "with treatment 6 fewer would" in halved
    assert "cut off" not in halved
    assert "cut off" in absolute_risks(ipd.binary(trials, measure="RD"), 0.05).sentence


def test_absolute_risks_in_words_and_at_the_edges():
    fit = ipd.binary(
        parsed("40/1000 v 4/1000; 30/1000 v 2/500; 9/100 v 9/100"), "mantel_haenszel", measure="RD"
    )
    risks = absolute_risks(fit)
    low, high = (round(10_000 * end) for end in fit.ci)
    assert (risks.control_risk, risks.difference_ci) == (0.004, pytest.approx(fit.ci))
    assert risks.sentence == (
        "If 40 in 10,000 control patients have the event (the median of the trials), then with treatment "
        f"{10_000 * fit.estimate:.0f} more would (95% CI {low} more to {high} more)."
    )
    assert ipd.analyse(ipd.example("bcg"), control_risk=0.3).absolute_risks.control_risk == 0.3
    assert absolute_risks(fit, 0.99).cut and not risks.cut
    rare = ipd.binary(parsed("2/50 v 0/50; 3/50 v 0/50; 4/100 v 5/100"), "peto")
    assert absolute_risks(rare).control_risk == 5 / 200
    with pytest.raises(ipd.DataError, match="event counts"):
        absolute_risks(ipd.two_stage(ipd.example("sleep_apnea")))


@pytest.mark.parametrize(
    ("table", "options", "reason"),
    [
        ("9/9 v 3/9; 6/6 v 4/6", {"model": "two_stage"}, "every treated patient"),
        ("9/9 v 0/9; 0/6 v 6/6", {"model": "mantel_haenszel", "measure": "RR"}, "no arm has both"),
        ("9/9 v 0/9; 0/6 v 6/6", {"model": "stratified"}, "unbounded"),
    ],
)
def test_arms_of_only_events_can_leave_no_estimate(table, options, reason):
    with pytest.raises(ipd.DataError, match=reason):
        ipd.binary(parsed(table), **options)


def test_a_risk_ratio_needs_no_patient_without_the_event():
    assert ipd.binary(parsed("9/9 v 3/9; 6/6 v 4/6"), "mantel_haenszel", measure="RR").estimate > 0


def test_a_cross_over_of_counts_is_said_to_be_analysed_as_parallel():
    fit = ipd.binary(
        counted([[9, 4], [12, 5], [7, 8]], np.full((3, 2), 30), design=["crossover", "parallel", "parallel"])
    )
    assert (fit.noted("crossover_as_parallel"), fit.noted("paired")) == (("T0",), ())


def test_a_widened_interval_never_claims_the_df_that_it_left():
    rng = np.random.default_rng(1)
    n = np.array([[30, 30], [32, 32], [45, 45]])
    fits = [ipd.binary(counted(rng.binomial(n, 0.4), n), "bivariate") for _ in range(25)]
    widened = [fit for fit in fits if fit.interval_rule == "widened"]
    assert widened and all(fit.df < 2 and "on 2 df" not in fit.interval for fit in widened)
    assert all(fit.df == 2 for fit in fits if fit.interval_rule == "t")


def test_the_two_stage_pool_gives_its_plain_se_and_its_q_to_others():
    trials = ipd.example("bcg")
    pooled = ipd.binary(trials, "two_stage", test="z")
    batch = binary_batch(pooled.events[None], pooled.n[None], pooled.settings.replace(test="knha"))
    assert batch.model_se[0] == pytest.approx(pooled.se)
    assert ipd.binary(trials, "mantel_haenszel").q == pytest.approx(pooled.q)


def test_an_effect_at_a_risk_that_no_informative_trial_has_is_flagged():
    rare = [(0, 200, 0, 200)] * 40 + [(1, 200, 0, 200), (0, 200, 1, 200)]
    common = [(300, 1000, 290, 1000), (200, 1000, 185, 1000), (120, 1000, 100, 1000), (400, 1000, 405, 1000)]
    rows = (f"T{at},{','.join(map(str, own))}" for at, own in enumerate([*rare, *common]))
    trials = ipd.read("\n".join(["Study,events_t,n_t,events_c,n_c", *rows]))
    fit = ipd.binary(trials)
    assert fit.se > 3 * ipd.binary(trials, model="stratified").se
    assert "extrapolated" in [note.code for note in fit.notes]
    assert not [note for note in ipd.binary(ipd.example("bcg")).notes if note.code == "extrapolated"]
