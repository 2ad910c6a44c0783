"""Trials in different units, or on different ranges, are not pooled as if they shared one."""

import pytest
from reading.clinicians.typed import ABEL, ACROSS, CRUZ, lines

import pseudoipd as ipd


def with_columns(headers, first, second):
    return ipd.read(lines(f"{ACROSS},{headers}", f"Abel 2019,{ABEL},{first}", f"{CRUZ},{second}"))


@pytest.mark.parametrize(
    "columns",
    [
        ("Unit of measurement", "mg/dL", "mmol/L"),
        ("Unit of measure", "kg", "lb"),
        ("Reported units", "kg", "lb"),
        ("Weight unit", "kg", "lb"),
        ("Unit,Scale range", "points,0-10", "points,0-100"),
        ("Score range", "0-10", "0-24"),
        ("Scale", "0-10", "0-100"),
        ("Scale range", "0 to 10", "0 to 100"),
        ("Scale,Range", "VAS,0-10", "VAS,0-100 mm"),
    ],
)
def test_the_measure_is_asked_for(columns):
    with pytest.raises(ipd.DataError) as error:
        ipd.analyse(with_columns(*columns))
    assert error.value.note.code == "mixed_scales"


@pytest.mark.parametrize(
    "columns",
    [
        ("Unit of analysis", "knee", "person"),
        ("Dose unit", "mg/L", "ml"),
        ("Fluid,Fluid unit", "30,ml", "2,dl"),
        ("Scale range", "0-100", "0 to 100"),
        ("Age range", "1-10", "0-18"),
    ],
)
def test_the_units_of_other_things_say_nothing(columns):
    assert ipd.analyse(with_columns(*columns)).primary.scale == "MD"


def test_a_range_that_follows_the_scale_does_not_rename_it():
    assert list(with_columns("Scale,Range", "BDI,0-63", "HAMD,0-52").texts("scale")[0]) == ["BDI", "HAMD"]


def test_the_range_of_each_arms_results_is_no_unit():
    rows = "A,Drug,20,3,0-10", "A,Placebo,21,5,1-9", "B,Drug,30,2,0-7", "B,Placebo,31,4,0-10"
    assert ipd.read(lines("Study,Group,N,Median,Range", *rows)).to_frame().max_followup.tolist() == [
        10,
        9,
        7,
        10,
    ]


def test_ranges_leave_the_scales_their_names():
    assert list(with_columns("Scale,Range", "VAS,0-10", "VAS,0-100").texts("scale")[0]) == ["VAS", "VAS"]
