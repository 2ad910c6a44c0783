import re

import numpy as np
import pytest
from reports import arms, review

import pseudoipd as ipd
from pseudoipd.display.methods import methods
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
    assert "B (no control arm among blue and red)." in described(ipd.read(sheet, control="control"))
