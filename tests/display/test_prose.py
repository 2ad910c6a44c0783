import math
import re

import pytest
from reports import arms, review

import pseudoipd as ipd
from pseudoipd.display import prose
from pseudoipd.trials import Trials


@pytest.mark.parametrize(
    ("effect", "direction", "way", "ending"),
    [
        (-4, "lower", "lower", "which favours treatment."),
        (-4, "higher", "lower", "which favours control."),
        (4, "lower", "higher", "which favours control."),
        (4, "higher", "higher", "which favours treatment."),
        (4, None, "higher", ")."),
        (0.3, "higher", "higher", "but the interval is compatible with no difference."),
    ],
)
def test_headline_follows_the_direction_of_benefit(effect, direction, way, ending):
    analysis = ipd.analyse(review(effect=effect), direction=direction, outcome_name="Pain", unit="mm")
    said = prose.headline(analysis)
    assert said.startswith("Pain: across 6 trials")
    assert f"{abs(analysis.primary.estimate):.2f} mm {way} with treatment" in said
    assert said.endswith(ending)


def test_a_tiny_effect_keeps_its_digits():
    frame = arms()
    scaled = [column for column in frame if column.startswith(("mean", "sd"))]
    frame[scaled] *= 0.001
    analysis = ipd.analyse(Trials.from_frame(frame))
    printed = re.search(r"was ([\d.]+) lower", prose.headline(analysis))[1]
    assert float(printed) == pytest.approx(-analysis.primary.estimate, rel=0.02)


def test_a_standardised_difference_has_no_unit():
    said = prose.headline(ipd.analyse(review(), measure="SMD", unit="mm"))
    assert "standard deviations lower" in said
    assert "mm" not in said


@pytest.mark.parametrize(("measure", "subject"), [("OR", "odds were"), ("RR", "risk was")])
def test_ratios_are_given_on_their_own_scale(measure, subject):
    analysis = ipd.analyse(ipd.example("bcg"), measure=measure)
    ratio = math.exp(analysis.primary.estimate)
    said = prose.headline(analysis)
    assert f"the {subject} {100 * (1 - ratio):.0f}% lower" in said
    assert f"ratio {ratio:.2f}, 95% CI" in said


def test_a_risk_difference_is_in_percentage_points():
    analysis = ipd.analyse(ipd.example("lee2004"), measure="RD")
    printed = re.search(r"was (\d+(?:\.\d)?) percentage points lower", prose.headline(analysis))[1]
    assert float(printed) == pytest.approx(-100 * analysis.primary.estimate, abs=0.5)


def test_one_trial_is_not_called_a_pool():
    analysis = ipd.analyse(review("A"))
    assert prose.headline(analysis).startswith("In the one trial")
    assert prose.heterogeneity(analysis) is None
    assert "I²" not in prose.key_numbers(analysis)


def test_caveats_name_what_was_assumed_and_left_out():
    said = " ".join(prose.caveats(ipd.analyse(review(r=None), r=0.65, exclude=["B"])))
    assert "0.65" in said
    assert "Not used: B" in said
    assert prose.caveats(ipd.analyse(review())) == []


def test_the_slope_across_trials_is_called_ecological():
    analysis = ipd.analyse(ipd.example("sleep_apnea"))
    within, across = prose.interaction(analysis).split("across trials")
    assert f"{-analysis.interaction.interaction.estimate:.2f}" in within
    assert f"{-analysis.interaction.across.estimate:.2f}" in across
    assert "ecological" in across


def test_an_interaction_is_not_manufactured():
    assert "not estimated" in prose.interaction(ipd.analyse(review(r=None)))
    assert "what-if" in prose.interaction(ipd.analyse(review(r=None), r=0.6))
    assert prose.interaction(ipd.analyse(ipd.example("iron"))) is None


def test_participants_of_cross_over_trials_are_not_counted_twice():
    assert prose.size(ipd.analyse(review("AB"))) == "2 trials, 136 participants"
    assert (
        prose.size(ipd.analyse(review("AB", design="crossover", r_paired=0.6))) == "2 trials, 69 participants"
    )


def test_a_given_r_is_not_blamed_for_a_missing_interaction():
    words = prose.interaction(ipd.analyse(review(r_paired=0.5), r=0.6))
    assert "parallel arms" in words and "manufacture" not in words


def test_the_headline_names_the_arms_and_the_visit():
    frame = arms(time="12 weeks", outcome="Pain", role=lambda own: own.arm)
    frame["arm"] = frame.arm.map({"treatment": "Tai Chi", "control": "without exercise"})
    words = prose.headline(ipd.analyse(ipd.read(frame), direction="lower"))
    assert words.startswith(
        "Pain at 12 weeks: across 6 trials, the mean was 3.90 lower with Tai Chi than without ex"
    )
    assert words.endswith("which favours Tai Chi.")
    assert prose.headline(ipd.analyse(ipd.read(frame), direction="higher")).endswith(
        "favours without exercise."
    )


@pytest.mark.parametrize(
    ("effect", "said"), [("baseline", "before treatment"), ("interaction", "the slope of")]
)
def test_what_is_no_treatment_effect_favours_nothing(effect, said):
    words = prose.headline(ipd.analyse(ipd.example("sleep_apnea"), effect=effect))
    assert said in words and "favours" not in words


def test_a_posterior_has_a_credible_interval_and_no_p_value():
    analysis = ipd.analyse(review(effect=-1), bayes=True, direction="lower", important_difference=1)
    assert "95% CrI" in prose.headline(analysis) and "p =" not in prose.headline(analysis)
    chances = [100 * analysis.primary.probability_below(value) for value in (0, -1)]
    assert prose.posterior(analysis).endswith(
        "any benefit is {:.1f}%, and of an important one {:.1f}%.".format(*chances)
    )
    assert prose.posterior(ipd.analyse(review())) is None


def test_warnings_about_no_one_trial_name_none():
    analysis = ipd.analyse(ipd.read(arms("AB", unit=["h", "h", "min", "min"])), measure="MD")
    assert prose.doubts(analysis)[-1] == "The data checks gave 1 warning."


def test_with_few_trials_the_common_effect_is_said_beside_the_headline():
    analysis = ipd.analyse(review("ABC"))
    assert (
        f"is {analysis.common_effect.estimate:.2f}, 95% CI".replace("-", "−") in prose.caveats(analysis)[-1]
    )
    assert prose.caveats(ipd.analyse(review("ABCD"))) == []
