import re

import numpy as np
import pytest
from reports import arms, review
from scipy import stats

import pseudoipd as ipd
from pseudoipd.display.methods import methods
from pseudoipd.display.references import REFERENCES
from pseudoipd.settings import choices
from pseudoipd.trials import Trials


def described(trials, **settings):
    """The text and its references, once the two are known to agree."""
    found = methods(ipd.analyse(trials, **settings))
    cited = [int(number) for marks in re.findall(r"\[([\d, ]+)\]", found.text) for number in marks.split(",")]
    assert list(dict.fromkeys(cited)) == list(range(1, len(found.references) + 1))
    return "\n".join([found.text, *found.references])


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
    assert [words for words in said if words not in text] == []
    assert [words for words in unsaid if words in text] == []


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
    assert [words for words in said if words not in text] == []
    assert [words for words in unsaid if words in text] == []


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
