import math

import numpy as np
import pytest

from pseudoipd.display import numbers
from pseudoipd.display.numbers import Format
from pseudoipd.models.fit import Estimate


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        (-0.4712, 2, "−0.47"),
        (0.003, 2, "0.003"),
        (-0.00004, 2, "−0.00004"),
        (0.00098, 2, "0.001"),
        (0.005, 2, "0.005"),
        (-1e-17, 2, "0.00"),
        (-0.0, 2, "0.00"),
        (123456.7, None, "123,457"),
        (0.00312, None, "0.0031"),
        (2.5e25, 2, "2.50×10²⁵"),
        (-3e-9, None, "−3.00×10⁻⁹"),
        (-math.inf, 2, "−∞"),
        (math.nan, 2, "–"),
        (None, 2, "–"),
    ],
)
def test_number(value, digits, text):
    assert numbers.number(value, digits) == text


@pytest.mark.parametrize(
    ("p", "text"),
    [
        (0.0004, "p < 0.001"),
        (0.0123, "p = 0.012"),
        (0.04996, "p = 0.0499"),
        (0.234, "p = 0.23"),
        (1, "p > 0.99"),
    ],
)
def test_p(p, text):
    assert numbers.p_phrase(p) == text


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0%"), (0.2, "<1%"), (45.4, "45%"), (99.8, ">99%"), (100, "100%"), (None, "–")]
)
def test_only_none_and_all_print_as_such(value, text):
    assert numbers.percent(value) == text


@pytest.mark.parametrize(
    ("values", "digits"),
    [([12, 40], 0), ([56.1, 57.0], 1), ([13.71714, 9.4], 2), ([0.00312, 0.004], 5), ([math.nan], 0)],
)
def test_a_column_keeps_the_digits_that_were_typed(values, digits):
    assert numbers.decimals_of(values) == digits


def test_ratios_are_shown_unlogged():
    style = Format(log=True)
    assert style.estimate(math.log(0.5), (math.log(0.0123), math.log(250))) == "0.50 (0.012 to 250.0)"
    assert style.interval(-math.inf, 1e4) == "<0.0001 to >10,000"
    assert style.se(0.25) == "0.25"


def test_rounding_is_small_beside_the_standard_error_in_any_unit():
    rng = np.random.default_rng(1)
    for se in 10 ** rng.uniform(-4, 6, 300):
        value = se * rng.normal(0, 3)
        style = Format.of(Estimate(estimate=value, se=se, ci=(0, 0), p=1, df=1))
        printed = float(style.number(value).replace("−", "-").replace(",", ""))
        assert abs(printed - value) <= se / 10
        assert np.sign(printed) == np.sign(value)


def test_effect_name_gives_a_unit_only_to_a_difference():
    assert numbers.effect_name("MD", "weight", "kg") == "Mean difference in weight (kg)"
    assert numbers.effect_name("SMD", "pain", "mm") == "Standardised mean difference in pain"


def test_a_p_value_that_rounds_to_a_tenth_has_two_decimals():
    assert [numbers.p_value(p) for p in (0.0994, 0.0998, 0.1)] == ["0.099", "0.10", "0.10"]
