import math

import numpy as np
import pytest

from pseudoipd.display.charts.parts.axes import Axis, readable_span
from pseudoipd.display.charts.parts.lettering import text_width, wrap


@pytest.mark.parametrize("log", [False, True])
def test_any_span_gets_true_ticks(log):
    rng = np.random.default_rng(1)
    for _ in range(300):
        size = 10 ** rng.uniform(-2, 0.9) if log else 10 ** rng.uniform(-5, 5)
        span = (-size * rng.uniform(0.06, 1), size * rng.uniform(0.06, 1))
        axis = Axis.over(span, 0, rng.uniform(140, 700), log=log)
        assert axis.low < span[0] and span[1] < axis.high
        assert len(axis.ticks) >= 2
        for value, text in axis.ticks:
            shown = float(text.replace("−", "-").replace(",", ""))
            assert shown == pytest.approx(math.exp(value) if log else value, rel=1e-9, abs=1e-12)


def test_a_span_of_nothing_still_makes_an_axis():
    assert Axis.over((0, 0), 0, 100)(0) == 50
    assert Axis.over((-900, 900), 0, 200, log=True).ticks


def test_one_wild_interval_does_not_set_the_range():
    assert readable_span([(-3, -1), (-2, 1), (-math.inf, math.inf), (-500, 700)], [-1e25, 1e25]) == (-3, 1)
    assert readable_span([(-3, -1), (-2, 1)], [-9, 6]) == (-9, 6)


def test_the_pooled_estimate_is_always_in_view():
    assert readable_span([(-0.06, 0.04), (-4.7, -2.8)], [-25, 22], needed=[-1.85])[0] <= -3.75


def test_an_interval_that_is_wide_only_beside_giant_trials_is_shown():
    giants = [(-0.1, 0.1), (-2.1, -2.0), (-5.1, -5.0)]
    assert readable_span([*giants, (-17, -13)])[0] == -17


def test_wrapping_keeps_every_letter():
    rng = np.random.default_rng(1)
    for _ in range(100):
        text, width = "".join(rng.choice(list("Wiж漢 -_/é"), 60)), rng.uniform(20, 200)
        lines = wrap(text, width)
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert max(map(text_width, lines)) <= width
