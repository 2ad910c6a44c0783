"""In a multilevel model, who the trials and their controls are is settled once, for every visit and scale."""

import pytest

import pseudoipd as ipd

ACROSS = "Study,Intervention,Comparator,Week,Int n,Int mean,Int SD,Con n,Con mean,Con SD,Registration\n"
OTHERS = """Abel 2019,Yoga,Running,12,24,25.0,7.0,26,29.0,6.2,NCT01111111
Diaz 2022,Yoga,Running,12,30,27.1,6.0,31,30.9,5.7,NCT02222222
"""


def fitted(rows, /, **answers):
    fit = ipd.multilevel(ipd.read_review(ACROSS + OTHERS + rows, **answers))
    return pytest.approx((fit.estimate, fit.se))


def asked(rows):
    with pytest.raises(ipd.DataError) as error:
        fitted(rows)
    return error.value.note


def test_treatments_that_change_places_at_other_visits():
    rows = "Cruz 2020,Running,Yoga,8,40,26.0,6.1,42,22.0,5.6,\n"
    assert asked(rows).code == "swapped"
    right = fitted("Cruz 2020,Yoga,Running,8,42,22.0,5.6,40,26.0,6.1,\n").expected
    assert fitted(rows, rows={"swapped": {"Running and Yoga": "Running"}}) == right


@pytest.mark.parametrize(
    ("first", "second", "number"),
    [("Cruz 2018", "Lopez 2020", "NCT03333333"), ("Cruz 2018 (early)", "Cruz 2018 (late)", "")],
)
def test_two_reports_of_one_trial_are_nested_in_it(first, second, number):
    rows = f"{first},Yoga,Running,12,41,20.9,5.8,39,26.5,5.1,{number}\n"
    rows += f"{second},Yoga,Running,52,36,22.9,5.9,33,26.9,5.3,{number}\n"
    assert asked(rows).code == "same_people"
    right = fitted(rows.replace(second, first)).expected
    assert fitted(rows, rows={"same_people": "one"}) == right
    assert fitted(rows, rows={"same_people": "separate"}) != right
    review = ipd.read_review(ACROSS + OTHERS + rows, rows={"same_people": "one"})
    for at, name in enumerate((second, first)):
        fit = ipd.multilevel(review, exclude=[name])
        assert fitted(rows.splitlines()[at]) == (fit.estimate, fit.se)


def test_lettered_rows_that_share_a_control_are_one_trial_at_every_visit():
    rows = """Cruz 2020a,Yoga,Running,12,40,22.0,6.1,41,26.0,5.6,
Cruz 2020b,Pilates,Running,12,39,23.0,5.9,41,26.0,5.6,
Cruz 2020a,Yoga,Running,26,38,21.0,6.1,39,25.0,5.6,
"""
    assert fitted(rows) == fitted(rows.replace("2020a", "2020").replace("2020b", "2020")).expected


def test_a_visit_after_the_waiting_list_has_ended_compares_nothing():
    sheet = """Study,Arm,Week,N,Mean,SD
Abel 2019,CBT,12,24,25.0,7.0
Abel 2019,Waitlist,12,26,29.0,6.2
Cruz 2020,CBT,8,41,20.9,5.8
Cruz 2020,Relaxation,8,40,23.3,5.5
Cruz 2020,Waitlist,8,39,26.5,5.1
Cruz 2020,CBT,26,38,20.1,5.8
Cruz 2020,Relaxation,26,37,23.0,5.5
"""
    analysis = ipd.read_review(sheet).alone(model="multilevel")
    effects = analysis.primary.effects
    assert analysis.tables[0].reading.cautions == ("Not used: Cruz 2020, 26 weeks (no control arm).",)
    assert effects.estimate.tolist() == pytest.approx([-4, -5.6, -3.2])


def test_many_smds_from_small_trials_keep_their_sign():
    rows = [
        f"{study},Test {test},4,{20 - (test + shift) / 5},1,4,20,1"
        for shift, study in enumerate("ABCD", 1)
        for test in range(30)
    ]
    review = ipd.read_review("\n".join(["Study,Scale,n_e,mean_e,sd_e,n_c,mean_c,sd_c", *rows]))
    fit, own = (
        ipd.multilevel(review, measure="SMD", **settings) for settings in ({}, {"effect_variances": "own"})
    )
    by_trial = fit.effects.groupby("study").estimate.mean()
    assert fit.studies.estimate.tolist() == pytest.approx(by_trial.tolist())
    assert by_trial.min() < fit.estimate < by_trial.max() < 0 < own.estimate
    assert f"{own.estimate:.2f}" in next(note for note in fit.notes if note.code == "variances_averaged")
    assert fit.sweep(rho=[0.5]).estimate[0] == pytest.approx(fit.estimate)


def test_a_few_smds_keep_their_own_variances():
    review = ipd.read_review(
        ACROSS + OTHERS + "Abel 2019,Yoga,Running,26,20,24.0,7.0,22,29.0,6.2,NCT01111111"
    )
    fit, own = (
        ipd.multilevel(review, measure="SMD", **settings) for settings in ({}, {"effect_variances": "own"})
    )
    assert (
        fit.estimate
        == own.estimate
        != ipd.multilevel(review, measure="SMD", effect_variances="averaged").estimate
    )


def test_a_later_visit_with_few_people_keeps_its_lesser_weight():
    rows = [
        f"T{k},Yoga,Running,{week},{n + k},{mean},5,{n + k},20,5,"
        for k in range(8)
        for week, n, mean in ((8, 100, 17.5 + k / 20), (52, 30, 19.5 - k / 20))
    ]
    review = ipd.read_review(ACROSS + "\n".join(rows))
    averaged = ipd.multilevel(review, measure="SMD", effect_variances="averaged")
    assert averaged.estimate == pytest.approx(ipd.multilevel(review).estimate / 5, abs=0.005)


def test_each_report_of_a_trial_keeps_its_own_risk_of_bias():
    rows = "Cruz 2018,Yoga,Running,12,41,20.9,5.8,39,26.5,5.1,NCT03333333\n"
    rows += "Lopez 2020,Yoga,Running,52,36,22.9,5.9,33,26.9,5.3,NCT03333333"
    review = ipd.read_review(ACROSS + OTHERS + rows, rows={"same_people": "one"})
    review = review.with_changes(*review.recipes, name="All", model="multilevel", time=None)
    [finding] = review.with_bias([("Lopez 2020", "Overall", "high")]).findings()
    assert finding.weight_by_bias["high"] == pytest.approx(finding.analysis.primary.effects.weight.iloc[-1])
