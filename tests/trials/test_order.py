import random

import pytest

from pseudoipd.trials.order import natural_order


@pytest.mark.parametrize(
    "expected",
    [
        ["Low", "Some concerns", "High", "No information"],
        ["Very low", "low", "Moderate", "High", "Very high"],
        ["Short term", "Medium term", "Long term"],
        ["Children", "Adolescents", "Adults", "Older adults", "Mixed"],
        ["No", "Yes", "Not reported"],
        ["<8 weeks", "8 to 12 weeks", ">12 weeks"],
        ["≤ 12", "> 12"],
        ["Under 65", "65 or more"],
        ["Less than 10", "10 to 19", "More than 19"],
        ["10 days", "2 weeks", "3 months", "1 year"],
        ["−2", "-0.5", "0.25", "5", "10"],
        ["50 mg", "250 mg", "1000 mg", "Other"],
        ["Asia", "Éire", "europe", "Site 2", "Site 10", "Unknown"],
        ["Highland", "Lowland", "Midland"],
    ],
)
def test_values_take_the_order_that_a_reader_expects(expected):
    for seed in range(4):
        assert natural_order(random.Random(seed).sample(expected, len(expected))) == expected
