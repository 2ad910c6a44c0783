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
    printed = re.search(r"was ([\d.]+) percentage points lower", prose.headline(analysis))[1]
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
