"""Text and DataFrames, saved in every ordinary way, give the cells that were written."""

import csv
import io
import json
import random

import numpy as np
import pandas as pd
import pytest

from pseudoipd import DataError
from pseudoipd.reading.files import Grid, limits, load, name_of, path_of

ROWS = (
    ("Study", "Group", "N", "Pre mean", "Pre SD"),
    ("Abel 2019", "Tai Chi", "24", "31.5", "6.1"),
    ("Abel 2019", "Usual care", "26", "30.8", "5.9"),
    ("Muñoz 2020", "Tai Chi", "141", "-2.25", "15"),
    ("Muñoz 2020", "Usual care", "39", "0.5", "5.1"),
)
COMMAS = tuple(tuple(cell.replace(".", ",") for cell in row) for row in ROWS)
SUMMARIES = (
    ("Trial", "Drug", "Placebo"),
    ("A", "5.1 (2.2, 8)", "6 (3, 9)"),
    ("B", "4 (1, 7)", "6.5 (3, 9.5)"),
)
NOTES = tuple((*row, f"seen at 1 2 3 4 6 8 12 weeks; n = {row[2]}") for row in ROWS)
WITH_N = (("Study", "Drug n, mean (SD)", "Control n, mean (SD)"), ("A", "20, 5.1 (1.2)", "22, 5.1 (1.2)"))


def written(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def aligned(rows, pad):
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(pad, row, widths)) for row in rows)


def refusal(source, **keywords):
    with pytest.raises(DataError) as caught:
        load(source, **keywords)
    return caught.value


@pytest.mark.parametrize("rows", [ROWS, COMMAS, SUMMARIES, NOTES, WITH_N])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", ["", "Pain, sleep, and mood; by arm\n"])
def test_separators(rows, separator, title):
    (grid,) = load(title + written(rows, separator))
    assert tuple(row[: len(rows[0])] for row in grid.rows[bool(title) :]) == rows
    assert not grid.spaced and not grid.has_decimal_point.any()


@pytest.mark.parametrize("rows", [ROWS, COMMAS, (*ROWS, ("Cruz 2021", "Yoga", "", "7", "2"))])
@pytest.mark.parametrize("pad", [str.ljust, str.rjust])
@pytest.mark.parametrize("title", ["", "Table 2: pain at week 12\n\n"])
def test_aligned_columns(rows, pad, title):
    (grid,) = load(title + aligned(rows, pad))
    assert grid.spaced
    assert tuple(row[:5] for row in grid.rows[title.count("\n") :]) == rows


def test_row_names_from_r():
    text = written([ROWS[0], *((i, *row) for i, row in enumerate(ROWS[1:], 1))], " ", quoting=csv.QUOTE_ALL)
    assert tuple(row[1:] for row in load(text)[0].rows) == ROWS


def test_rows_keep_their_places_and_lengths():
    (grid,) = load("\ra,b,c\r\r1,2\r'=x, 3\u00a0,4,5\r\r")
    assert grid.lengths == (0, 3, 0, 2, 4)
    assert grid.rows[3:] == (("1", "2", "", ""), ("=x", "3", "4", "5"))


def test_an_open_quotation_does_not_swallow_trials():
    note = refusal(written(ROWS).replace("Muñoz", '"Muñoz', 1)).note
    assert (note.code, note.row) == ("open_quote", 4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_sources(encoding, tmp_path):
    path = tmp_path / "sheet.xlsx"
    path.write_bytes(written(ROWS).encode(encoding))
    with path.open("rb") as file:
        for source in (path, str(path), file, path.read_bytes(), io.StringIO(written(ROWS))):
            assert load(source)[0].rows == ROWS
        assert (name_of(file), path_of(file)) == ("sheet.xlsx", path)


def test_a_lone_minus_sign_in_utf_8():
    assert load("a,b,c\n1,−2,3".encode())[0].rows[1] == ("1", "−2", "3")


def test_another_encoding_can_be_named():
    content = "a,b,c\nОрлов,1,2".encode("cp1251")
    assert load(content, "cp1251")[0].rows[1][0] == "Орлов"
    choices = refusal(content, encoding="utf-8").choices["encoding"]
    assert "cp1251" in choices and "utf-8" not in choices
    assert "utf-16-le" in refusal(written(ROWS).encode("utf-16-le")).choices["encoding"]


@pytest.mark.parametrize(
    ("source", "code"),
    [
        (b"PK\x03\x04junk", "damaged"),
        (b"\xd0\xcf\x11\xe0junk", "damaged"),
        (b"%PDF-1.7\n", "not_a_table"),
        (7, "not_a_table"),
        ("no/such.csv", "cannot_open"),
        (".", "cannot_open"),
    ],
)
def test_what_is_no_table(source, code):
    assert refusal(source).note.code == code


@pytest.mark.parametrize("source", [b"", "\n", pd.DataFrame()])
def test_nothing(source):
    assert load(source)[0].cells.size == 0


def test_limits(monkeypatch):
    assert refusal("a,b\n" * 150_000).note.facts["unit"] == "rows"
    assert refusal("a," * 3000 + "\n1,2").note.facts["unit"] == "columns"
    assert refusal("a," * 1500 + "\n1,2,3" * 9000).note.facts["unit"] == "cells"
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    assert refusal(written(ROWS).encode()).note.facts["unit"] == "MB"


def test_a_frame_knows_its_numbers_from_its_text():
    frame = pd.DataFrame(
        {
            "mixed": [1.25, "1.250"],
            "small": np.float32([0.1, np.nan]),
            "whole": pd.array([3, None]),
            "day": pd.to_datetime(["2024-03-05", None]),
        },
        index=["A", "B"],
    )
    (grid,) = load(frame)
    assert grid.rows[1:] == (("A", "1.25", "0.1", "3", "2024-03-05"), ("B", "1.250", "", "", ""))
    assert grid.has_decimal_point[1:, 1].tolist() == [True, False]


@pytest.mark.parametrize("header", [0, [0, 1], None])
def test_a_frame_is_laid_out_as_its_file(header):
    text = ",Pre,,Post,Post\nStudy,Mean,SD,Mean,SD\nA,1.5,2,3,4\n"
    assert load(pd.read_csv(io.StringIO(text), header=header))[0].rows == load(text)[0].rows


def test_any_text_gives_a_grid_that_survives_saving_or_a_data_error():
    rng = random.Random(3)
    pieces = [*',,;\t| "\n\n', "  ", "12", "3,5", "Mean", "é", "(4)", "±"]
    grids = []
    for _ in range(500):
        try:
            grids += load("".join(rng.choices(pieces, k=40)) + "\n")
        except DataError as error:
            assert error.note.code == "open_quote"
    assert len(grids) > 250
    assert [Grid.from_dict(json.loads(json.dumps(grid.to_dict()))) for grid in grids] == grids


def test_two_columns():
    assert load("study;country\nAbel et al. 2019;Peru\n")[0].rows[1] == ("Abel et al. 2019", "Peru")
