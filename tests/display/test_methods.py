import re

import numpy as np
import pandas as pd
import pytest
from reports import arms, review
from scipy import stats
from sentences import holds, methods_of

import pseudoipd as ipd
from pseudoipd.display.methods import methods
from pseudoipd.display.methods.data import describe_data
from pseudoipd.display.methods.further import describe_further
from pseudoipd.display.methods.model import describe_model
from pseudoipd.display.references import REFERENCES, Citations
from pseudoipd.settings import choices
from pseudoipd.trials import Trials


def described(trials, **settings):
    return methods_of(ipd.analyse(trials, **settings))


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        (
            {},
            ["fixed intercept and baseline slope", "REML", "own rule", "for each trial, and"],
            ["Rubin", "Egger"],
        ),
        (
            {"method": "ML", "df": "satterthwaite"},
            ["fitted by maximum likelihood", "Satterthwaite FE"],
            ["The cap"],
        ),
        ({"variance": "arm", "level": 0.9}, ["each arm of each trial", "90% confidence"], ["95%"]),
        (
            {"study": "random", "covariance": "diagonal"},
            ["random intercept", "independent"],
            ["fixed intercept"],
        ),
        (
            {"random_treatment": False},
            ["common treatment effect", "t distribution"],
            ["prediction", "The cap"],
        ),
        ({"effect": "change", "tau2_method": "DL", "test": "z"}, ["DerSimonian R", "normal"], ["Kenward"]),
        ({"effect": "followup", "tau2_method": "FE"}, ["common-effect"], ["random-effects", "Kenward"]),
        (
            {"measure": "SMD", "standardiser": "baseline"},
            ["pooled baseline SD", "Hedges LV"],
            ["linear mixed"],
        ),
        ({"exclude": ["B"]}, ["5 trials", "We excluded B."], ["could not use"]),
        ({"routes": {"B": "change"}}, ["summaries [1] (5 trials)", "baseline (1 trial)"], ["linear mixed"]),
        ({"r": 0.3, "override": True}, ["Overriding", "0.3"], []),
    ],
)
def test_methods_follow_the_settings(settings, said, unsaid):
    text = described(review(), **settings)
    holds(text, said, unsaid)


def test_a_setting_that_had_no_effect_is_not_claimed():
    text = described(review(), r=0.33, sd_ratio=1.4, quantile_method="qe", icc=0.1)
    assert not re.search(r"0\.33|1\.4 times|quantile|Cluster", text)


@pytest.mark.parametrize("name", ["sleep_apnea", "hypertension", "iron"])
def test_methods_say_whether_the_cap_applied(name):
    capped = ipd.analyse(ipd.example(name)).primary.capped
    assert ("The cap applied here" if capped else "The cap did not apply") in described(ipd.example(name))


def test_methods_name_the_conversion_that_was_really_used():
    frame = arms()
    frame.loc[[0, 1], ["mean_followup", "sd_followup"]] = None
    frame.loc[[0, 1], ["q1_followup", "median_followup", "q3_followup"]] = np.array(
        [[-4, 45, 52], [43, 49, 56]]
    )
    text = described(Trials.from_frame(frame), quantile_method="bc")
    assert re.search(r"In 1 arm [^.]* interval regression", text)
    assert re.search(r"In 1 arm [^.]* Box-Cox", text)


@pytest.mark.parametrize("model", choices("binary_model"))
def test_each_model_for_counts_is_described(model):
    text = described(ipd.example("bcg"), binary_model=model, binary_method="pql")
    assert ("Breslow" in text) == (model in ("random", "stratified"))
    assert ("prediction interval" in text) == (model not in ("common", "mantel_haenszel", "peto"))
    assert "baseline" not in text


def test_assumed_sds_are_counted_by_trial():
    table = arms().drop(columns=["sd_followup", "r"]).assign(sd_change=4.0, role=lambda own: own.arm)
    table.loc[len(table)] = table.loc[0].to_dict() | {"arm": "high dose"}
    assert "In 6 trials where an arm had an SD at only one visit" in described(Trials.from_frame(table))


def test_one_degree_of_freedom_is_singular():
    trials = ipd.example("sleep_apnea")
    assert "1 degree of freedom" in described(trials, exclude=trials.studies[2:], df="studies")


@pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning")
def test_a_trial_set_aside_is_described_without_advice_on_keywords():
    rows = ["A,control", "A,drug", "B,blue", "B,red"]
    sheet = "study,arm,n,mean,sd\n" + "".join(f"{row},20,{5 + at},2\n" for at, row in enumerate(rows))
    assert "B (no control arm)." in described(ipd.read(sheet, control="control"))


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({}, "on 5 degrees of freedom, one fewer than the trials."),
        ({"prediction_rule": "k-2"}, "on 4 degrees of freedom, two fewer than the trials ["),
        ({"test": "z"}, "prediction interval uses the normal distribution."),
    ],
)
def test_the_prediction_interval_is_described_by_the_rule_that_gave_it(settings, said):
    fit, text = ipd.analyse(review(), **settings).primary, described(review(), **settings)
    df = re.search(r"prediction interval uses the t distribution on (\d+)", text)
    quantile = stats.t.ppf(0.975, int(df[1])) if df else stats.norm.ppf(0.975)
    assert fit.prediction[1] == pytest.approx(fit.estimate + quantile * np.hypot(fit.se, fit.tau2**0.5))
    assert said in text
    assert ("Riley RD, Higgins" in text) == ("two fewer" in said)


def test_a_cross_over_is_called_paired_only_if_it_was():
    counts = arms("ABC", design="crossover", r_paired=0.5, events=[3, 9, 5, 12, 4, 15])
    text = described(Trials.from_frame(counts[["study", "arm", "n", "events", "design", "r_paired"]]))
    assert "as if their arms were parallel (A, B and C)" in text and "as paired" not in text
    assert "as paired (A, B and C)" in described(review("ABC", design="crossover", r_paired=0.5))


def test_an_assumption_that_plays_no_part_is_not_claimed():
    assert "r was set to 0.5" in described(review(r=None))
    assert "r was set to 0.5" in described(review(r=None), effect="change")
    assert "was set to" not in described(review(r=None), effect="followup")


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        (
            {"tau2_method": "FE", "test": "z"},
            ["common-effect", "from the normal"],
            ["linear mixed", "prediction"],
        ),
        (
            {"preset": "revman5", "measure": "SMD"},
            ["Review Manager 5", "approximates", "test-based"],
            ["Kenward"],
        ),
        ({"preset": "revman5", "test": "knha"}, ["Hartung-Knapp"], ["Review Manager"]),
        ({"preset": "cochrane"}, ["from the normal distribution"], ["Hartung"]),  # τ² is 0 here
        (
            {"bayes": True},
            ["Jeffreys'", "Bodnar", "was flat", "credible"],
            ["confidence interval", "half-normal"],
        ),
        (
            {"bayes": True, "tau_scale": 2, "effect_prior_sd": 5},
            ["with scale 2,", "mean 0 and SD 5."],
            ["Jeffreys"],
        ),
        ({"measure": "ROM"}, ["treatment over control", "adjusted by regression", "Friedrich"], ["minus"]),
        ({"measure": "GMR"}, ["ratio of geometric means"], ["is the mean difference"]),
        (
            {"effect": "baseline"},
            ["result, treatment minus control, was the difference between"],
            ["trial's effect"],
        ),
        ({"subgroup": "dose", "subgroup_cut": 2}, ["dose (cut at 2)", "an F test"], ["Cochran's Q test"]),
        ({"subgroup": "dose", "test": "z"}, ["Cochran's Q test"], ["F test"]),
        ({"moderators": ["place"]}, ["compared with in in place"], ["Subgroups"]),
    ],
)
def test_methods_follow_presets_priors_and_moderators(settings, said, unsaid):
    text = described(review(dose=[1, 1, 2, 2, 3, 3] * 2, place=["in"] * 8 + ["out"] * 4), **settings)
    holds(text, said, unsaid)


def test_small_study_methods_are_those_that_were_run():
    text = described(ipd.example("bcg"))
    assert [name for name in ("Peters' test", "Duval", "Stanley", "Vevea", "Lau J") if name not in text] == []
    assert "Egger" not in text


def test_zero_cells_are_corrected_only_where_it_is_said():
    trials = ipd.example("nielweise2007")
    assert "In the 6 trials with a zero cell, we added 0.5" in described(trials, binary_model="two_stage")
    assert "needs no continuity correction for the 6 trials" in described(trials)


def test_each_reference_has_a_year_and_a_way_to_find_it():
    assert [key for key, work in REFERENCES.items() if not re.search(r"\b(19|20)\d\d\b", work)] == []
    assert REFERENCES["wan"].endswith("2014;14:135.")
    assert "ISPOR 2024" in REFERENCES["rand"]


FOLLOW_UP = review(mean_baseline=None, sd_baseline=None, r=None)
COUNTS = Trials.from_frame(arms("ABCD", events=[3, 9, 5, 12, 4, 15, 19, 11])[["study", "arm", "n", "events"]])
LOGISTIC = "Wald interval, from the t distribution on one degree of freedom fewer than the trials"


def model_of(trials, **settings):
    return " ".join(describe_model(ipd.analyse(trials, **settings), Citations()))


@pytest.mark.parametrize(
    ("trials", "settings", "said", "unsaid"),
    [
        (review(), {}, ["The intervals of τ² and I² are from the profile likelihood.", "variance τ² and by I²",
                        "is the mean difference, treatment minus", "a random treatment effect", "capped at"],
         ["random effects were", "converge", "Absolute", "conventions", "observed effects", "logarithm"]),
        (review(), {"study": "random"}, ["allowed to be correlated"], ["independent"]),
        (review(), {"study": "random", "random_treatment": False}, ["allowed to be correlated"], ["τ²"]),
        (FOLLOW_UP, {}, ["size, mean and SD", "a fixed intercept for each trial"], ["ANCOVA", "slope"]),
        (FOLLOW_UP, {"study": "random", "random_treatment": False}, ["random intercept"], ["random effects"]),
        (review(), {"df": "kenward-roger"}, ["Kenward-Roger method [2], on "], ["cap"]),
        (review(), {"stages": "two"}, ["I² are from the Q-profile method", "Each trial's effect, treatment minus"],
         ["profile likelihood", "(6 trials)", "We chose", "Mantel", "SMD", "Cochran"]),
        (review(), {"routes": {"B": "change"}}, ["We chose the route for B."], []),
        (review(), {"tau2_method": "FE", "test": "z"},
         ["described by I² [", "from the normal distribution.", "observed effects, with a Q-profile"], ["τ²"]),
        (review(), {"preset": "revman5"},
         ["The interval of τ² is from the Q-profile", "I² is from Cochran's Q, with a test-based interval.",
          "difference at follow-up"], ["Mantel", "approximates"]),
        (review(), {"preset": "metafor"}, ["follow the R package metafor ["], []),
        (review(), {"measure": "SMD"}, ["Each SMD is the difference divided by the trial's pooled follow-up SD"],
         ["RevMan", "we computed"]),
        (review(), {"measure": "ROM", "effect": "followup"}, ["log ratio of its follow-up means"], ["adjusted"]),
        (review(), {"measure": "ROM", "effect": "baseline"}, ["log ratio of its baseline means"], ["adjusted"]),
        (review("A"), {}, ["The trial's effect", "only one trial, so nothing was pooled"], ["Heterog", "Each"]),
        (review("AB"), {"stages": "two"}, ["Each trial's effect", "were pooled"], ["only one"]),
        (review(), {"bayes": True}, ["I² are from the posterior", "posterior predictive"], ["log scale", "averaged"]),
        (review(r=None), {"bayes": True, "average_over_r": True}, ["correlation from 0 to 0.95."], []),
        (COUNTS, {"bayes": True, "tau_scale": 0.5, "effect_prior_sd": 2, "effect_prior_mean": -0.5},
         ["odds ratio of its 2×2 table", "scale 0.5, on the log scale", "mean −0.5 and SD 2, on the log scale"], []),
        (COUNTS, {}, [LOGISTIC, "or on fewer still", "allowed to be correlated", "quadrature with 9 nodes",
                      "adjusted for the estimated effect", "observed effects", "Absolute effects"],
         ["zero cell", "Laplace", "penalised", "2×2"]),
        (COUNTS, {"nodes": 1}, ["Laplace's approximation"], ["Gauss"]),
        (COUNTS, {"test": "t"}, [f"{LOGISTIC}."], ["fewer still"]),
        (COUNTS, {"test": "z"}, ["confidence interval is from the normal"], ["Wald"]),
        (COUNTS, {"binary_model": "stratified"}, ["treatment effect was random."], ["correlated"]),
        (COUNTS, {"binary_model": "mantel_haenszel"}, ["common to all trials"], ["fitted by", "τ²"]),
        (COUNTS, {"binary_model": "bivariate"}, ["by REML, with each trial's own covariance"], ["quadrature"]),
        (COUNTS, {"binary_model": "two_stage"}, ["2×2 table", "τ² and I² are from the Q-profile"],
         ["Wald", "Mantel", "adjusted for"]),
        (COUNTS, {"binary_model": "two_stage", "test": "t"}, ["is from the t distribution, on 3 degrees"], ["Wald"]),
        (COUNTS, {"binary_model": "two_stage", "tau2_method": "DL"}, [], ["Mantel"]),
        (COUNTS, {"preset": "revman5"}, ["Q about the Mantel-Haenszel estimate"], []),
        (COUNTS, {"preset": "cochrane"}, [], ["Mantel"]),
        (COUNTS, {"exclude": list("BCD")}, ["2×2 table", "nothing was pooled"], ["logistic"]),
        (COUNTS, {"exclude": list("CD")}, ["logistic"], ["nothing was pooled"]),
    ],
)  # fmt: skip
def test_the_model_that_is_named_is_the_one_that_was_fitted(trials, settings, said, unsaid):
    holds(model_of(trials, **settings), said, unsaid)


@pytest.mark.parametrize("name", ["bcg", "lee2004"])
def test_a_widened_interval_is_owned_up_to(name):
    fit = ipd.analyse(ipd.example(name)).primary
    said = "was not needed here" if fit.df == fit.k - 1 else f"gave {fit.df:.1f} degrees of freedom here"
    assert said in model_of(ipd.example(name))


NO_FINAL_SD = {"sd_followup": None, "r": None, "sd_change": 6.0}


def with_cells(rows, frame=None, **cells):
    frame = arms() if frame is None else frame
    for column, value in cells.items():
        frame.loc[rows, column] = value
    return frame


def from_medians():
    quartiles = {"q1_followup": 40, "median_followup": 45, "q3_followup": 52}
    return with_cells([0, 1], mean_followup=None, sd_followup=None, **quartiles)


def three_arms():
    frame = arms(role=lambda own: own.arm)
    frame.loc[len(frame)] = frame.loc[0].to_dict() | {"arm": "high dose"}
    return frame


@pytest.mark.parametrize(
    ("frame", "settings", "said", "unsaid"),
    [
        (arms(), {}, ["summary data from 6 trials (576 participants)."],
         ["combined", "reversed", "ICC", "quantiles", "correlation", "borrowed", "excluded"]),
        (arms(), {"exclude": "A"}, ["5 trials (515 participants)"], []),
        (arms(sd_followup=None, se_followup=1.3), {}, ["derived by algebra"], []),
        (FOLLOW_UP.to_frame(), {}, [], ["derived"]),
        (COUNTS.to_frame(), {}, ["event counts from 4 trials"], ["summary"]),
        (three_arms(), {}, ["they were combined"], []),
        (three_arms(), {"exclude": "A"}, [], ["combined"]),
        (arms(direction=["higher"] * 2 + ["lower"] * 10), {}, ["reversed, so that lower values are better"], []),
        (with_cells([0, 1], design="cluster", cluster_size=5), {"icc": 0.07}, ["cluster size (A).", "0.07"], []),
        (from_medians(), {}, ["In 2 arms with quantiles", "variances include the error", "values; this is"], []),
        (from_medians(), {"measure": "SMD"}, ["and from the estimated SDs"], []),
        (from_medians(), {"exclude": "A"}, [], ["quantiles", "error"]),
        (with_cells([0, 1], **NO_FINAL_SD), {}, ["In 1 trial where", "taken to equal the baseline SD"], []),
        (with_cells([0], **NO_FINAL_SD), {"sd_ratio": 1.2}, ["In 1 trial", "be 1.2 times the baseline"], []),
        (with_cells([0, 1], sd_followup=None, sd_baseline=None), {}, ["borrowed a missing SD for A from"], []),
        (arms(r=None), {}, ["needs each arm's correlation", "set to 0.5"], ["only one visit", "borrowed"]),
    ],
)  # fmt: skip
def test_what_was_done_to_the_data_is_said_and_nothing_else(frame, settings, said, unsaid):
    holds(
        " ".join(describe_data(ipd.analyse(Trials.from_frame(frame), **settings), Citations())), said, unsaid
    )


DOSES = np.repeat([1, 2, 3, 5, 8, 13], 2)


@pytest.mark.parametrize(
    ("frame", "settings", "said", "unsaid"),
    [
        (arms(), {},
         ["compared by AIC", "their intervals are by the same rule", "one-stage model of 6 trials",
          "as a random effect", "replaced every correlation by a common value from 0 to 0.95", "specifications",
          "left out each trial"],
         ["(one-stage", "Rubin", "ratio of SDs", "ICC", "imputed values", "medians", "arm by arm", "Small-study",
          "trim", "cumulatively", "meta-regressed", "Subgroups"]),
        (arms(), {"random_interaction": False, "df": "studies", "test": "knha", "stages": "one"},
         ["as a common effect", "intervals are by the Hartung-Knapp"], ["same rule"]),
        (arms(), {"preset": "paper"}, ["their intervals are from the t distribution"], ["same rule"]),
        (arms("AB"), {}, ["Two-stage analyses were"], []),
        (arms(), {"stages": "two"}, ["other analyses (one-stage"], ["Two-stage analyses were"]),
        (with_cells([0, 1], r=None), {},
         ["varied the assumed correlation from 0 to 0.95, jointly and arm by arm", "Rubin's", "with imputed values"],
         ["replaced every"]),
        (with_cells([0, 1], **NO_FINAL_SD), {}, ["ratio of SDs from 0.7 to 1.3"], []),
        (with_cells([0, 1], design="cluster", cluster_size=5), {}, ["varied the assumed ICC from 0 to 0.2"], []),
        (from_medians(), {}, ["left out the trials that reported medians"], []),
        (FOLLOW_UP.to_frame(), {}, [], ["interaction", "correlation"]),
        (arms("A", mean_baseline=None, sd_baseline=None, r=None), {}, [], ["left out", "Two-stage analyses"]),
        (arms(dose=DOSES), {"moderators": "dose"}, ["meta-regressed on dose."], ["We entered"]),
        (arms(dose=DOSES), {"moderators": "dose", "curves": {"dose": "window"}, "knots": {"dose": 3}},
         ["We entered dose as categories, cut at 3."], []),
        (arms(dose=DOSES), {"subgroup": "dose"}, ["dose (cut at 3)"], []),
        (arms(place=["in", "in", "out", "out"] * 3), {"subgroup": "place"}, ["Subgroups by place were"], []),
    ],
)  # fmt: skip
def test_the_further_analyses_are_those_that_were_run(frame, settings, said, unsaid):
    analysis = ipd.analyse(Trials.from_frame(frame), **settings)
    holds(" ".join(describe_further(analysis, Citations())), said, unsaid)


def test_only_the_conversions_that_a_result_uses_are_counted():
    frame = arms()
    frame.loc[:3, "sd_followup"] = None
    frame.loc[:3, ["min_followup", "max_followup"]] = np.array([[20, 70]] * 4)
    text = described(Trials.from_frame(frame), exclude="A", effect="followup")
    holds(text, ["In 2 arms with quantiles"], ["error of an estimated mean"])


def test_a_review_s_methods_include_the_checks_unless_told_not_to():
    whole = ipd.Review.of(review())
    assert "left out each trial" in methods(whole).text
    assert "left out each trial" not in methods(whole, checks=False).text


def test_two_trials_are_said_to_be_pooled_in_a_review_and_one_trial_s_counts_are_not_modelled():
    assert "pooled by inverse variance" in methods_of(
        ipd.Review.of(ipd.analyse(review("AB"), effect="change"))
    )
    one = ipd.example("bcg")
    assert "nothing was pooled" in described(one, exclude=one.studies[1:], binary_model="peto")
    assert "Peto" in "".join(methods(ipd.analyse(one, binary_model="peto")).references)


def test_another_outcomes_counts_are_no_route_to_a_difference_in_means():
    means = review().to_frame().assign(outcome="Pain")
    counts = means[["study", "role", "n"]].assign(outcome="Falls", events=[3, 5] * (len(means) // 2))
    whole = ipd.read_review(pd.concat([means, counts])).with_methods(stages="two")
    whole = whole.with_changes("Falls", binary_model="two_stage")
    assert len(whole.analyses) == 2 and "arms' counts" not in methods(whole).text
