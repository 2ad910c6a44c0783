"""From the cells of a column to one value for each trial."""

import numpy as np
import pytest
from arms import VISITS, table, trial
from pytest import approx

from pseudoipd.errors import DataError

NAN = np.nan


def moderator(treated, controls=None, header="Dose"):
    pairs = enumerate(zip(treated, controls or treated, strict=True))
    return table(*(trial(f"T{i}", {header: t}, {header: c}, **VISITS) for i, (t, c) in pairs)).moderator(
        header
    )


@pytest.mark.parametrize(
    ("header", "treated", "controls", "expected", "unit"),
    [
        ("Dose", [500, None, 250], [0, 0, 0], [500, NAN, 250], None),
        ("Dose", [500, 100, 250], [0, 50, 0], [500, 100, 250], None),
        ("Dose", ["500", "NR", "250"], ["placebo", "Placebo", "none"], [500, NAN, 250], None),
        ("Dose", ["500", "1000", "250 mg"], ["0", "-", None], [500, 1000, 250], "mg"),
        ("Dose", ["0,5 g", "1,000mg", "250 MG", "500 µg"], None, [500, 1000, 250, 0.5], "mg"),
        ("Dose", ["1 g/day", "200 mg per day", "300 mg/d", "2 mg/kg"], None, [1000, 200, 300, NAN], "mg/day"),
        ("Duration", ["12 weeks", "8 wk", "6 months", "8-12 weeks"], None, [12, 8, 26.089, NAN], "weeks"),
        ("Duration (weeks)", ["12", "8", "1 year"], None, [12, 8, 52.179], "weeks"),
        ("Sessions", ["1 session", "8 sessions"], None, [1, 8], "session"),
        ("Age", ["40", None, "60"], ["42", "50", "60"], [41, 50, 60], None),
        ("Year", [None, None], [2011, 2012], [2011, 2012], None),
        ("Blind", [0, 1, 0], None, [0, 1, 0], None),
        ("Women", ["40%", "0%", "55 %"], ["50%", "0%", "45%"], [45, 0, 50], "%"),
    ],
)
def test_numbers(header, treated, controls, expected, unit):
    found = moderator(treated, controls, header)
    assert found.values.to_numpy() == approx(expected, nan_ok=True, rel=1e-4) and found.unit == unit


@pytest.mark.parametrize(
    ("treated", "controls", "expected"),
    [
        (["Community", "community ", "Community", "Hospital"], None, [*["Community"] * 3, "Hospital"]),
        (["Low", "Unclear", "not reported"], None, ["Low", "Unclear", None]),
        (["Yoga", None, "Tai chi"], ["Waiting", "Waiting", "Usual care"], ["Yoga", None, "Tai chi"]),
        (["UK", None], ["UK", "USA"], ["UK", "USA"]),
        (["<12 weeks", "≥12 weeks"], None, ["<12 weeks", "≥12 weeks"]),
        (["2a", "2b", "3"], None, ["2a", "2b", "3"]),
    ],
)
def test_categories(treated, controls, expected):
    assert moderator(treated, controls).values.tolist() == expected


@pytest.mark.parametrize(
    "cells", [["12", "8", "6 months"], ["500", "750", "1.2 g"], ["4", "8 weeks", "3 months"]]
)
def test_a_unit_that_could_change_the_numbers_is_not_guessed(cells):
    with pytest.raises(DataError) as refused:
        moderator(cells)
    assert refused.value.note.code == "moderator_units"
    trials = table(*(trial(f"T{i}", **VISITS, dose=cell) for i, cell in enumerate(cells)))
    assert trials.trial_values("dose").tolist() == cells


def test_what_was_done_to_the_cells_is_said():
    notes = moderator(["12 weeks", "8 weeks", "6 months", "varied"]).notes
    assert [(note.code, note.study) for note in notes] == [
        ("unit_converted", None),
        ("moderator_unread", "T3"),
    ]


def test_one_arms_dose_does_not_stand_for_anothers():
    arms = trial("A", {"dose": 10}, {"dose": 0}, **VISITS)
    for second, expected in ((30, 20), (None, NAN)):
        trials = table([*arms, arms[0] | {"arm": "high", "dose": second}])
        assert trials.trial_values("dose").item() == approx(expected, nan_ok=True)


def test_years_come_from_a_column_and_then_from_the_name():
    named = {"Abel 2019a": 2018, "Brandt 2020": None, "NCT02019456": None}
    trials = table(*(trial(name, **VISITS, **{"Publication year": year}) for name, year in named.items()))
    assert trials.years() == {"Abel 2019a": 2018, "Brandt 2020": 2020}
