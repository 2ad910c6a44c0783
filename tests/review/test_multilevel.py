"""The multilevel model as one of a review's analyses."""

from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from whole_reviews import figures, long_sheet

import pseudoipd as ipd
from pseudoipd.display.charts import Look
from pseudoipd.display.methods import methods
from pseudoipd.display.presenter import presenter
from pseudoipd.review.planned import READY

DATA = Path(__file__).parents[1] / "models" / "contrasts" / "data"
SHEET = long_sheet(["Pain", "Mood"], trials=11, weeks=(4, 12, 26), arms=("Yoga", "Pilates"))
NAME = "Pain, all scales and visits"


@pytest.fixture(scope="module")
def review():
    return ipd.read_review(SHEET).with_changes("Pain, 26 weeks", model="multilevel", time=None)


def dense(fit):
    """The effects' sampling covariance, and which of them share a trial, as whole matrices."""
    own = fit.effects
    same = {
        name: np.equal.outer(*[own[name].to_numpy(object)] * 2)
        for name in ("study", "arm", "time", "outcome")
    }
    share = np.sqrt(own.n_treatment / (own.n_treatment + own.n_control)).to_numpy()
    correlation = np.where(same["time"] & same["outcome"], 1, fit.rho) * np.where(
        same["arm"], 1, np.outer(share, share)
    )
    return same["study"] * correlation * np.outer(own.se, own.se), same["study"]


@pytest.mark.parametrize("row", list(pd.read_csv(DATA / "multilevel_answers.csv").fillna("").itertuples()))
def test_a_sheet_gives_metafors_answer(row):
    review = ipd.read_review(DATA / f"{row.dataset}.csv")
    fit = ipd.multilevel(review, rho=row.rho, moderators=[row.moderator] * bool(row.moderator), test="cr2")
    term = fit.coefficients.iloc[-1]
    assert len(fit.effects) == row.effects
    assert term.estimate == pytest.approx(row.estimate, abs=0.002 * row.se_model)
    assert (term.se, term.df) == pytest.approx((row.se_robust, row.df_robust), rel=0.002)


def test_it_counts_people_once_and_is_saved(review):
    row = review.summary().set_index("analysis").loc[NAME]
    assert (row.trials, row.participants) == (11, SHEET.query("Outcome == 'Pain' and Week == 4").N.sum())
    assert len(review.analyses[NAME].primary.effects) == 11 * 2 * 3
    changed = review.with_changes(NAME, rho=0.8, r=0.3)
    expected = figures(ipd.multilevel(ipd.read_review(SHEET), outcome="Pain", rho=0.8, r=0.3))
    assert figures(ipd.Review.from_json(changed.to_json()).analyses[NAME].primary) == pytest.approx(expected)


def test_the_interval_of_i2_is_where_the_profile_likelihood_falls():
    fit = ipd.multilevel(ipd.read_review(DATA / "multilevel_k15.csv"))
    (sampling, trial), y = dense(fit), fit.effects.estimate.to_numpy()

    def deviance(share, total):
        inverse = np.linalg.inv(sampling + total * (share * trial + (1 - share) * np.eye(len(y))))
        residual = y - inverse.sum(0) @ y / inverse.sum()
        return residual @ inverse @ residual - np.linalg.slogdet(inverse)[1] + np.log(inverse.sum())

    def profile(total):
        return optimize.minimize_scalar(deviance, bounds=(0, 1), args=(total,)).fun

    total = fit.tau2 + fit.omega2
    typical = total * (100 / fit.i2 - 1)
    falls = [profile(typical * end / (100 - end)) - profile(total) for end in fit.i2_ci]
    assert falls == pytest.approx([stats.chi2.ppf(0.95, 1)] * 2, abs=0.02)


def test_the_small_study_slope_is_that_of_a_multilevel_regression_on_size(review):
    control = SHEET.query("Arm == 'Usual care'").groupby("Study").N.first()
    small = np.sqrt(1 / SHEET.N + 1 / SHEET.Study.map(control)).where(SHEET.Arm != "Usual care")
    slope = ipd.multilevel(ipd.read_review(SHEET.assign(small=small)), outcome="Pain", moderators="small")
    test = review.analyses[NAME].sensitivity.small_studies
    assert (test.estimate, test.p) == pytest.approx(
        tuple(slope.coefficients.iloc[1][["estimate", "p"]]), rel=1e-4
    )


def test_the_verdict_varies_both_correlations_and_leaves_out_each_trial(review):
    probes = {probe.code: probe for probe in review.analyses[NAME].sensitivity.overview.probes}
    assert list(probes) == ["r", "rho", "leave_one_out"]
    without = [
        ipd.multilevel(review, outcome="Pain", exclude=study).estimate for study in SHEET.Study.unique()
    ]
    assert probes["leave_one_out"].estimates == pytest.approx((min(without), max(without)))
    ends = sorted(ipd.multilevel(review, outcome="Pain", rho=rho).estimate for rho in np.linspace(0, 0.9, 10))
    assert probes["rho"].estimates == pytest.approx((ends[0], ends[-1]))


def test_a_moderator_or_its_refusal_never_moves_the_headline(review):
    over_time = review.attempt(NAME, curves={"time": "window"})
    refused = review.attempt(NAME, moderators=["Contact"])
    assert figures(over_time.primary) == figures(refused.primary) == figures(review.analyses[NAME].primary)
    assert len(over_time.regression.curve("time")) == 3
    assert refused.regression is None and refused.refusals["moderators"] in presenter(refused).caveats(
        refused
    )


def test_a_setting_that_the_model_lacks_is_never_silently_ignored(review):
    with pytest.raises(ipd.DataError):
        review.with_changes(NAME, tau2_method="FE")
    row = review.with_planned(sensitivity={"Common": READY["Common effect"]}).sensitivity_table().iloc[1]
    assert np.isnan(row.estimate) and row.note.code == "not_offered"
    switched = ipd.read_review(SHEET).with_changes("Pain, 26 weeks", tau2_method="DL", r=0.7)
    assert switched.with_changes("Pain, 26 weeks", model="multilevel").asked[0].settings == {"r": 0.7}


def test_planned_subgroups_are_a_moderator_of_the_model(review):
    rows = review.with_planned(subgroups="Setting").subgroup_table().query("analysis == @NAME")
    fit = ipd.multilevel(review, outcome="Pain", moderators="Setting")
    intercept, difference = fit.coefficients.estimate
    assert rows.estimate.tolist() == pytest.approx([intercept, intercept + difference])
    assert (rows.trials.tolist(), rows.p_difference.iloc[0]) == ([6, 5], pytest.approx(fit.coefficients.p[1]))


def test_the_forest_plot_groups_effects_under_each_trials_whole_weight(review):
    rated = review.with_bias([("Trial 2", "Overall", "high")])
    analysis = rated.analyses[NAME]
    rows = presenter(analysis).figures["forest"].describe(analysis, Look.of(rated, NAME)).rows
    sampling, trial = dense(fit := analysis.primary)
    weights = np.linalg.inv(sampling + fit.tau2 * trial + fit.omega2 * np.eye(len(trial))).sum(0)
    assert (rows[7].label, rows[7].cells[2]) == (
        "Trial 2",
        f"{100 * weights[6:12].sum() / weights.sum():.1f}%",
    )
    assert rows[7].cells[3] and not rows[0].cells[3]
    assert [row.label.strip() for row in rows[1:3]] == ["Yoga, 4 weeks\u00a0†", "Pilates, 4 weeks\u00a0†"]


def test_the_methods_and_the_word_file_are_true_of_the_fit(review, tmp_path):
    changed = review.with_changes(NAME, rho=0.65, test="cr2", curves={"time": "line"})
    said = methods(changed.analyses[NAME]).text
    assert "correlation of 0.65" in said and "CR2" in said and "Kenward" not in said
    ipd.report(changed, tmp_path / "review.docx", only=NAME)
    text = "\n".join(paragraph.text for paragraph in docx.Document(tmp_path / "review.docx").paragraphs)
    assert f"{changed.analyses[NAME].primary.estimate:.2f}".replace("-", "−") in text
    assert changed.analyses[NAME].sensitivity.verdict in text


@pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")
def test_a_trial_that_loses_one_of_its_effects_is_not_said_to_be_unused():
    rows = [
        "Abel,A,20,5,2,20,6,2",
        "Abel,B,,4,2,,6,2",
        "Cruz,A,30,4,2,31,6,3",
        "Cruz,B,30,3,2,31,6,2",
        "Diaz,A,25,5,2,25,5.5,2",
    ]
    review = ipd.read_review("\n".join(["Study,Scale,n_e,mean_e,sd_e,n_c,mean_c,sd_c", *rows]))
    (note,) = [note for note in ipd.multilevel(review, measure="SMD").notes if note.study == "Abel"]
    assert note.message.startswith("not all of its results are used")
